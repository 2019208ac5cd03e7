// SPDX-License-Identifier: GPL-2.0-only
/* Handing a connection to a QP: the context, and the WQEs that open the stream. */

#include <linux/etherdevice.h>
#include <linux/highmem.h>
#include <net/inet_ecn.h>
#include <net/ipv6.h>
#include <rdma/ib_umem.h>

#include "iwarp.h"

#define IRDMA_MARKER_INTERVAL	512

static_assert(IRDMA_QP_HOST_EXTRA % IRDMA_Q2_ALIGN == 0);
static_assert(IRDMA_QP_HOST_EXTRA + sizeof(struct irdma_iwarp_host) <= IRDMA_PAGE_SIZE);

static dma_addr_t irdma_host_dma(const struct irdma_qp *qp, size_t offset)
{
	return qp->host.dma + IRDMA_QP_HOST_EXTRA + offset;
}

/* All that an idle QP has. Under the flows' lock, for the command that follows. */
void irdma_iwarp_write_context(struct irdma_iwarp_qp *iqp, u16 qset)
{
	const struct irdma_qp *qp = &iqp->qp;
	struct irdma_dev *dev = to_irdma_dev(qp->ibqp.device);
	struct irdma_iwarp_context *context = qp->host.entries;
	u64 rights = IRDMA_IW_MODE | IRDMA_CTX_READS_IN | IRDMA_CTX_WRITES_IN;
	u32 send_cq = to_irdma_cq(qp->ibqp.send_cq)->entry.id;
	u32 recv_cq = to_irdma_cq(qp->ibqp.recv_cq)->entry.id;

	if (!qp->context)
		rights |= IRDMA_CTX_PRIVILEGED | IRDMA_CTX_FAST_REG;

	*context = (struct irdma_iwarp_context) {
		.flags = cpu_to_le64(FIELD_PREP(IRDMA_IW_RDMAP_VERSION, 1) |
				     FIELD_PREP(IRDMA_IW_DDP_VERSION, 1) | IRDMA_IW_ECN |
				     FIELD_PREP(IRDMA_CTX_RQE_SHIFT, qp->rq.shift)),
		.sq = cpu_to_le64(qp->sq.start),
		.rq = cpu_to_le64(qp->rq.start),
		.shape = cpu_to_le64(FIELD_PREP(IRDMA_CTX_SQ_SIZE, ilog2(qp->sq.quanta) - 2) |
				     FIELD_PREP(IRDMA_CTX_RQ_SIZE, ilog2(qp->rq.quanta) - 2)),
		.retries = le64_encode_bits(IRDMA_USUAL_MIN_TIMEOUT, IRDMA_CTX_MIN_TIMEOUT),
		.cqs = cpu_to_le64(FIELD_PREP(IRDMA_CTX_SEND_CQ, send_cq) |
				   FIELD_PREP(IRDMA_CTX_RECV_CQ, recv_cq)),
		.q2 = cpu_to_le64(irdma_host_dma(qp, offsetof(struct irdma_iwarp_host, q2))),
		.rights = cpu_to_le64(rights),
		.cookie = cpu_to_le64(qp->cookie),
		.schedule = cpu_to_le64(FIELD_PREP(IRDMA_CTX_QSET, qset) |
					FIELD_PREP(IRDMA_IW_EXCEPTION_QPN, IRDMA_EXCEPTION_QPN)),
	};

	switch (dev->gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		context->flags |= cpu_to_le64(IRDMA_IW_READ_SCATTER);
		context->mac = le64_encode_bits(ether_addr_to_u64(dev->parent->netdev->dev_addr),
						IRDMA_SOURCE_MAC);
		break;
	}
}

static void irdma_context_path(struct irdma_iwarp_context *context, const struct irdma_conn *conn)
{
	const struct irdma_ah_desc *path = &conn->out.ah;
	bool ipv4 = irdma_encode_ip(&path->sgid, &context->source);
	u8 class = path->traffic_class;

	if (!(class & INET_ECN_MASK))
		class |= IRDMA_USUAL_ECN_CODE;

	irdma_encode_ip(&path->dgid, &context->destination);
	context->flags |= cpu_to_le64(FIELD_PREP(IRDMA_CTX_IPV4, ipv4) |
				      FIELD_PREP(IRDMA_CTX_TAGGED, path->tagged));
	context->shape |= le64_encode_bits(conn->tuple.local_port, IRDMA_CTX_SOURCE_PORT) |
			  le64_encode_bits(conn->tuple.remote_port, IRDMA_CTX_DESTINATION_PORT) |
			  le64_encode_bits(class, IRDMA_CTX_TRAFFIC_CLASS) |
			  le64_encode_bits(path->hop_limit, IRDMA_CTX_HOP_LIMIT);
	context->link = cpu_to_le64(FIELD_PREP(IRDMA_CTX_ARP, path->arp) |
				    FIELD_PREP(IRDMA_CTX_VLAN_TAG, path->tagged ? path->tag : 0) |
				    FIELD_PREP(IRDMA_CTX_MTU, conn->tcb.mss));

	switch (conn->iwarp->dev->gen) {
	case IRDMA_GEN1:
		context->shape |= le64_encode_bits(conn->iwarp->mac_index, IRDMA_IW_GEN1_MAC_INDEX);
		break;
	case IRDMA_GEN2:
		break;
	}
}

static __le64 irdma_halves(u32 high, u32 low)
{
	return cpu_to_le64(FIELD_PREP(IRDMA_IW_HIGH, high) | FIELD_PREP(IRDMA_IW_LOW, low));
}

static void irdma_context_tcp(struct irdma_iwarp_context *context, const struct irdma_tcb *tcb)
{
	u8 scale = tcb->scaled ? IRDMA_USUAL_RECV_SCALE : 0;

	context->flags |= cpu_to_le64(IRDMA_IW_IN_ORDER_ONLY);
	context->domain |= cpu_to_le64(FIELD_PREP(IRDMA_IW_SEND_SCALE, tcb->peer_scale) |
				       FIELD_PREP(IRDMA_IW_RECV_SCALE, scale) |
				       FIELD_PREP(IRDMA_IW_TCP_STATE, IRDMA_TCP_ESTABLISHED) |
				       IRDMA_IW_IGNORE_UNKNOWN_OPTIONS | IRDMA_IW_IGNORE_OPTIONS |
				       IRDMA_IW_SCALED);
	context->send = irdma_halves(tcb->window, tcb->next);
	context->recv = irdma_halves(IRDMA_USUAL_RECV_WINDOW >> (IRDMA_USUAL_RECV_SCALE - scale),
				     tcb->due);
	context->sent = irdma_halves(tcb->next, tcb->next);
	context->round_trip = irdma_halves(IRDMA_USUAL_RTT_VARIANCE, 0);
	context->congestion = irdma_halves(2 * tcb->mss, IRDMA_USUAL_SLOW_START_LIMIT);
	context->updated = irdma_halves(tcb->next, tcb->due);
	context->retries |= cpu_to_le64(FIELD_PREP(IRDMA_IW_LARGEST_WINDOW, tcb->largest_window) |
					FIELD_PREP(IRDMA_CTX_RETRIES, IRDMA_USUAL_TCP_RETRIES));
}

static void irdma_context_mpa(struct irdma_iwarp_context *context, const struct irdma_conn *conn)
{
	bool markers = conn->peer.flags & HCA_MPA_MARKERS;
	u32 pd = irdma_pd_number(conn->qp->qp.ibqp.pd);
	u32 first = conn->tcb.next;

	/* Markers count from the first FPDU, which follows a reply that the QP sends. */
	if (markers && !conn->active)
		first += conn->sent_bytes;

	context->flags |= le64_encode_bits(upper_16_bits(pd), IRDMA_CTX_PD_HIGH);
	context->domain |= le64_encode_bits(lower_16_bits(pd), IRDMA_CTX_PD_LOW);
	context->rights |=
		le64_encode_bits(conn->own.ord, IRDMA_CTX_ORD) |
		le64_encode_bits(irdma_ird_code(conn->own.ird), IRDMA_CTX_IRD) |
		le64_encode_bits(markers, IRDMA_IW_SEND_MARKERS) |
		le64_encode_bits(first % IRDMA_MARKER_INTERVAL, IRDMA_IW_SEND_MARKER_OFFSET) |
		le64_encode_bits(conn->tcb.due % IRDMA_MARKER_INTERVAL,
				 IRDMA_IW_RECV_MARKER_OFFSET);
}

/* The side that accepts sends its reply from the QP, which then hears the peer's first FPDU. */
static int irdma_reply_wqe(struct irdma_conn *conn, struct irdma_wqe *wqe)
{
	struct irdma_iwarp_qp *iqp = conn->qp;
	dma_addr_t dma = irdma_host_dma(&iqp->qp, offsetof(struct irdma_iwarp_host, reply));
	struct ib_mr *mr = iqp->reply ?: irdma_reg_own(iqp->qp.ibqp.pd, dma, sizeof(conn->sent));

	if (IS_ERR(mr))
		return PTR_ERR(mr);
	iqp->reply = mr;

	memcpy(&irdma_iwarp_host(iqp)->reply, &conn->sent, conn->sent_bytes);
	wqe->first.address = cpu_to_le64(mr->iova);
	wqe->first.extent = irdma_fragment_extent(conn->iwarp->dev->gen, conn->sent_bytes, mr->lkey,
						  IRDMA_VALID);
	wqe->header = cpu_to_le64(FIELD_PREP(IRDMA_WQE_OP, IRDMA_OP_SEND) | IRDMA_WQE_STREAM |
				  IRDMA_WQE_AWAIT_PEER | IRDMA_VALID);
	return 0;
}

static void irdma_ready_wqe(const struct irdma_conn *conn, struct irdma_wqe *wqe)
{
	u64 header = FIELD_PREP(IRDMA_WQE_OP, IRDMA_OP_WRITE);
	u32 key = 0;

	if (conn->own.ready == HCA_MPA_READY_READ) {
		header = FIELD_PREP(IRDMA_WQE_OP, IRDMA_OP_READ) | IRDMA_OPENING_REMOTE_STAG;
		key = IRDMA_OPENING_LOCAL_STAG;
	}
	wqe->first.extent = irdma_fragment_extent(conn->iwarp->dev->gen, 0, key, IRDMA_VALID);
	wqe->header = cpu_to_le64(header | IRDMA_VALID);
}

/* The device does not look at the ring before the command that follows. */
static void irdma_write_opening(struct irdma_qp *qp, const struct irdma_wqe *wqes)
{
	size_t bytes = qp->opening * sizeof(*wqes);
	struct ib_umem *umem;

	if (!qp->buffer) {
		memcpy(qp->kernel.sq.ring.entries, wqes, bytes);
		return;
	}

	umem = qp->buffer->pages.umem;
	memcpy_to_page(sg_page(umem->sgt_append.sgt.sgl), ib_umem_offset(umem), (const char *)wqes,
		       bytes);
}

/* For a connection that is bound to an idle QP. After an error, both are as they were. */
int irdma_offload(struct irdma_conn *conn)
{
	struct irdma_wqe wqes[IRDMA_GEN2_OPENING_QUANTA] = {
		[1].header = cpu_to_le64(FIELD_PREP(IRDMA_WQE_OP, IRDMA_OP_NOP) |
					 IRDMA_WQE_LOCAL_FENCE | IRDMA_VALID),
		[2].header = cpu_to_le64(FIELD_PREP(IRDMA_WQE_OP, IRDMA_OP_ANNOUNCE) | IRDMA_VALID),
	};
	struct irdma_dev *dev = conn->iwarp->dev;
	struct irdma_iwarp_qp *iqp = conn->qp;
	struct irdma_qp *qp = &iqp->qp;
	int err = 0;

	if (conn->active)
		irdma_ready_wqe(conn, wqes);
	else
		err = irdma_reply_wqe(conn, wqes);
	if (err)
		return err;

	/* Before the command, since its first event can overtake the answer. */
	WRITE_ONCE(iqp->tcp_state, IRDMA_TCP_ESTABLISHED);

	guard(mutex)(&qp->lock);
	irdma_flows_lock(dev);
	err = irdma_flow_join(dev, &qp->flow, qp->desc.id, conn->priority);
	if (!err) {
		irdma_write_opening(qp, wqes);
		irdma_iwarp_write_context(iqp, qp->flow.qset);
		irdma_context_path(qp->host.entries, conn);
		irdma_context_tcp(qp->host.entries, &conn->tcb);
		irdma_context_mpa(qp->host.entries, conn);
		err = irdma_cmd_modify_qp(dev, &qp->desc, IRDMA_STATE_RTS,
					  IRDMA_QP_SET_TCP | IRDMA_QP_SET_ORD | IRDMA_QP_SET_ARP |
					  IRDMA_QP_SET_CQS);
	}
	if (err)
		irdma_flow_leave(dev, &qp->flow);
	irdma_flows_unlock(dev);
	if (err) {
		WRITE_ONCE(iqp->tcp_state, IRDMA_TCP_NONE);
		return err;
	}

	conn->has_filter = false;
	iqp->hashed = true;
	qp->hw_state = IRDMA_STATE_RTS;
	irdma_qp_set_state(qp, IB_QPS_RTS);
	return 0;
}
