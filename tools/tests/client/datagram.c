// SPDX-License-Identifier: GPL-2.0-only
/* UD QPs and address handles on a RoCEv2 port. */

#include <rdma/ib_cache.h>

#include "client.h"

#define QKEY		0x1234
#define GRH_SIZE	sizeof(struct ib_grh)

/* Whether the running case also wants immediate data, query_ah and the header's type. */
static bool extras;

static struct ib_qp *open_datagram_qp(struct end *end)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_UD, .send_cq = end->cq, .recv_cq = end->cq,
		.cap = { .max_send_wr = DEPTH, .max_recv_wr = DEPTH, .max_send_sge = 1,
			 .max_recv_sge = 1 },
	};
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1, .qkey = QKEY };
	struct ib_qp *qp = ib_create_qp(end->pd, &init);

	if (IS_ERR(qp))
		return NULL;
	expect(!ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY));
	attr.qp_state = IB_QPS_RTR;
	expect(!ib_modify_qp(qp, &attr, IB_QP_STATE));
	attr.qp_state = IB_QPS_RTS;
	expect(!ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN));
	return qp;
}

static struct ib_ah *open_path_to_self(struct end *end, u32 flags)
{
	struct ib_device *device = end->id->device;
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(device, 1), .port_num = 1 }, seen;
	bool roce = rdma_protocol_roce(device, 1);
	const struct ib_gid_attr *entry;
	struct ib_port_attr port;
	union ib_gid gid;
	struct ib_ah *ah;

	rdma_read_gids(end->id, &gid, NULL);
	entry = rdma_find_gid_by_port(device, &gid,
				      roce ? IB_GID_TYPE_ROCE_UDP_ENCAP : IB_GID_TYPE_IB, 1, NULL);
	if (IS_ERR(entry))
		return NULL;
	rdma_ah_set_grh(&attr, &gid, 0, entry->index, 64, 0);
	if (roce)
		expect(!rdma_read_gid_l2_fields(entry, NULL, attr.roce.dmac));
	else if (expect(!ib_query_port(device, 1, &port)))
		rdma_ah_set_dlid(&attr, port.lid);
	rdma_put_gid_attr(entry);

	ah = rdma_create_ah(end->pd, &attr, flags);
	if (IS_ERR(ah))
		return NULL;
	if (extras && expect(!rdma_query_ah(ah, &seen)))
		expect(!memcmp(&seen.grh.dgid, &gid, sizeof(gid)) && seen.grh.hop_limit == 64);
	return ah;
}

static void send_datagram(struct end *end, struct ib_qp *qp, struct ib_ah *ah, u32 qpn, u32 qkey,
			  u32 length)
{
	struct ib_sge sge = piece(end, 0, length);
	struct ib_ud_wr wr = {
		.wr = { .opcode = extras ? IB_WR_SEND_WITH_IMM : IB_WR_SEND,
			.sg_list = &sge, .num_sge = 1,
			.send_flags = IB_SEND_SIGNALED, .ex.imm_data = cpu_to_be32(length) },
		.ah = ah, .remote_qpn = qpn, .remote_qkey = qkey,
	};

	fill(end, 0, length, length);
	post(qp, &wr.wr);
	expect(!next(end).status);
}

/* The datagram with the wrong Q_Key is dropped, so the receive is left for the next. */
static void exchange_datagrams(struct pair *pair, struct ib_qp *from, struct ib_qp *to, u32 flags)
{
	struct ib_ah *ah = open_path_to_self(&pair->a, flags);
	struct ib_wc wc;

	expect(ah);
	if (!ah)
		return;

	receive(to, 9, piece(&pair->b, 0, PAGE_SIZE));
	send_datagram(&pair->a, from, ah, to->qp_num, QKEY + 1, 100);
	send_datagram(&pair->a, from, ah, to->qp_num, QKEY, 700);
	wc = next(&pair->b);
	expect(!wc.status && wc.wr_id == 9 && wc.byte_len == GRH_SIZE + 700);
	expect(wc.src_qp == from->qp_num && wc.wc_flags & IB_WC_GRH);
	if (extras)
		expect(wc.ex.imm_data == cpu_to_be32(700));
	if (extras && rdma_protocol_roce(to->device, 1)) {
		expect(wc.wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE);
		expect(wc.network_hdr_type == RDMA_NETWORK_IPV4);
	}
	expect(holds(&pair->b, GRH_SIZE, 700, 700));
	rdma_destroy_ah(ah, flags ? RDMA_DESTROY_AH_SLEEPABLE : 0);
}

static void exchange_twice(struct pair *pair)
{
	struct ib_qp *from = open_datagram_qp(&pair->a), *to = open_datagram_qp(&pair->b);

	if (expect(from && to)) {
		exchange_datagrams(pair, from, to, RDMA_CREATE_AH_SLEEPABLE);
		exchange_datagrams(pair, from, to, 0);
	}
	if (from)
		ib_destroy_qp(from);
	if (to)
		ib_destroy_qp(to);
}

void case_datagram(struct pair *pair)
{
	extras = true;
	exchange_twice(pair);
}

void case_plain_datagram(struct pair *pair)
{
	extras = false;
	exchange_twice(pair);
}

/* The core marks the end of any send queue with a write, and gives up if that is refused. */
void case_datagram_drain(struct pair *pair)
{
	struct ib_qp *qp = open_datagram_qp(&pair->a);

	expect(qp);
	if (!qp)
		return;
	ib_drain_qp(qp);
	ib_destroy_qp(qp);
}
