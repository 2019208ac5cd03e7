// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the context that the commands about a QP point to. */
#include "function.h"

#define SHORT_TIMEOUT_NS	(150 * NS_PER_MS)
#define RNR_FOREVER		7
#define MIN_MTU			256

#define BITS(name, member, as, mask)	{ name, WORD_OF(struct irdma_qp_context, member), as, mask }

static const struct layout context_layout[] = {
	BITS("pd_high", flags, AS_ID, IRDMA_CTX_PD_HIGH),
	BITS("has_failed_rqe", flags, AS_FIELD, IRDMA_CTX_HAS_FAILED_RQE),
	BITS("rqe_shift", flags, AS_FIELD, IRDMA_CTX_RQE_SHIFT),
	BITS("tagged", flags, AS_FIELD, IRDMA_CTX_TAGGED),
	BITS("ipv4", flags, AS_FIELD, IRDMA_CTX_IPV4),
	BITS("sq", sq, AS_ADDRESS, WHOLE),
	BITS("rq", rq, AS_ADDRESS, WHOLE),
	BITS("destination_port", shape, AS_FIELD, IRDMA_CTX_DESTINATION_PORT),
	BITS("source_port", shape, AS_ID, IRDMA_CTX_SOURCE_PORT),
	BITS("traffic_class", shape, AS_FIELD, IRDMA_CTX_TRAFFIC_CLASS),
	BITS("sq_size", shape, AS_FIELD, IRDMA_CTX_SQ_SIZE),
	BITS("rq_size", shape, AS_FIELD, IRDMA_CTX_RQ_SIZE),
	BITS("hop_limit", shape, AS_FIELD, IRDMA_CTX_HOP_LIMIT),
	BITS("destination_low", destination.low, AS_ADDRESS, WHOLE),
	BITS("destination_high", destination.high, AS_ADDRESS, WHOLE),
	BITS("arp", link, AS_ID, IRDMA_CTX_ARP),
	BITS("vlan_tag", link, AS_FIELD, IRDMA_CTX_VLAN_TAG),
	BITS("mtu", link, AS_FIELD, IRDMA_CTX_MTU),
	BITS("pd", domain, AS_ID, IRDMA_CTX_PD_LOW),
	BITS("pkey", domain, AS_FIELD, IRDMA_CTX_PKEY),
	BITS("ack_credits", domain, AS_FIELD, IRDMA_CTX_ACK_CREDITS),
	BITS("flow_label", domain, AS_ID, IRDMA_CTX_FLOW_LABEL),
	BITS("qkey", peer, AS_FIELD, IRDMA_CTX_QKEY),
	BITS("peer_qpn", peer, AS_ID, IRDMA_CTX_PEER_QPN),
	BITS("send_limit", send_psn, AS_FIELD, IRDMA_CTX_PSN_HIGH),
	BITS("send_psn", send_psn, AS_ID, IRDMA_CTX_PSN),
	BITS("recv_psn", recv_psn, AS_ID, IRDMA_CTX_PSN),
	BITS("unacknowledged_psn", sent_psns, AS_ID, IRDMA_CTX_PSN_HIGH),
	BITS("highest_psn", sent_psns, AS_ID, IRDMA_CTX_PSN),
	BITS("window", congestion, AS_FIELD, IRDMA_CTX_WINDOW),
	BITS("min_timeout", retries, AS_FIELD, IRDMA_CTX_MIN_TIMEOUT),
	BITS("rnr_retries", retries, AS_FIELD, IRDMA_CTX_RNR_RETRIES),
	BITS("retries", retries, AS_FIELD, IRDMA_CTX_RETRIES),
	BITS("failed_rqe", retries, AS_ID, IRDMA_CTX_FAILED_RQE),
	BITS("recv_cq", cqs, AS_ID, IRDMA_CTX_RECV_CQ),
	BITS("send_cq", cqs, AS_ID, IRDMA_CTX_SEND_CQ),
	BITS("mac", mac, AS_ADDRESS, IRDMA_SOURCE_MAC),
	BITS("privileged", rights, AS_FIELD, IRDMA_CTX_PRIVILEGED),
	BITS("fast_reg", rights, AS_FIELD, IRDMA_CTX_FAST_REG),
	BITS("bind", rights, AS_FIELD, IRDMA_CTX_BIND),
	BITS("reads_in", rights, AS_FIELD, IRDMA_CTX_READS_IN),
	BITS("writes_in", rights, AS_FIELD, IRDMA_CTX_WRITES_IN),
	BITS("ud_details", rights, AS_FIELD, IRDMA_CTX_UD_DETAILS),
	BITS("ird_code", rights, AS_FIELD, IRDMA_CTX_IRD),
	BITS("ord", rights, AS_FIELD, IRDMA_CTX_ORD),
	BITS("cookie", cookie, AS_ADDRESS, WHOLE),
	BITS("qset", schedule, AS_ID, IRDMA_CTX_QSET),
	BITS("source_low", source.low, AS_ADDRESS, WHOLE),
	BITS("source_high", source.high, AS_ADDRESS, WHOLE),
	BITS("endpoint", endpoint, AS_ID, IRDMA_ARP_INDEX),
	{}
};

bool context_read(struct command *cmd, struct irdma_qp_context *context)
{
	if (!dma_read(le64toh(cmd->in.qp.context), context, sizeof(*context), "a QP's context"))
		return false;
	put_hex(cmd->record, "raw_context", context, sizeof(*context));
	return layout_check(cmd->record, "a QP's context", context_layout, context,
			    sizeof(*context));
}

static bool shape_wq(struct wq *wq, const char *name, u64 size, u32 least, u64 place, bool listed)
{
	u64 header = listed ? IRDMA_RING_LISTED | field_put(IRDMA_LIST_KIND, IRDMA_LIST_FLAT) : 0;

	wq->ring = (struct ring){ .name = name, .slots = 4 << size, .slot_size = IRDMA_QUANTUM };
	if (wq->ring.slots < least || wq->ring.slots > IRDMA_GEN2_MAX_WQ_QUANTA)
		return refuse("queue-layout", "%s of %u quanta", name, wq->ring.slots);
	return ring_place(&wq->ring, header, listed ? 0 : place, listed ? place : 0,
			  IRDMA_WQ_ALIGN);
}

static struct cq *named_cq(u32 id)
{
	return in_range("a QP's CQ", id, 1, UINT32_MAX) ? object_named(KIND_CQ, id) : NULL;
}

bool context_shape(const struct irdma_qp_context *context, bool listed, struct qp *qp)
{
	qp->rqe_quanta = 1 << GET(IRDMA_CTX_RQE_SHIFT, context->flags);
	qp->cookie = le64toh(context->cookie);
	qp->sq.cq = named_cq(GET(IRDMA_CTX_SEND_CQ, context->cqs));
	qp->rq.cq = named_cq(GET(IRDMA_CTX_RECV_CQ, context->cqs));
	return qp->sq.cq && qp->rq.cq &&
	       shape_wq(&qp->sq, "an SQ", GET(IRDMA_CTX_SQ_SIZE, context->shape), IRDMA_SQ_SPARE,
			le64toh(context->sq), listed) &&
	       shape_wq(&qp->rq, "an RQ", GET(IRDMA_CTX_RQ_SIZE, context->shape),
			IRDMA_GEN2_MIN_WQ_ENTRIES * qp->rqe_quanta, le64toh(context->rq), listed);
}

static bool take_path(const struct irdma_qp_context *context, struct roce_av *av)
{
	const struct arp *arp = object_named(KIND_ARP, GET(IRDMA_CTX_ARP, context->link));
	bool ipv4 = GET(IRDMA_CTX_IPV4, context->flags);

	if (!arp)
		return false;
	gid_from_ip(av->sgid, &context->source, ipv4);
	gid_from_ip(av->dgid, &context->destination, ipv4);
	store_be(av->smac, MAC_LEN, GET(IRDMA_SOURCE_MAC, context->mac));
	memcpy(av->dmac, arp->mac, MAC_LEN);
	if (GET(IRDMA_CTX_TAGGED, context->flags))
		av->vlan_tci = GET(IRDMA_CTX_VLAN_TAG, context->link);
	av->udp_sport = GET(IRDMA_CTX_SOURCE_PORT, context->shape);
	av->flow_label = GET(IRDMA_CTX_FLOW_LABEL, context->domain);
	av->traffic_class = GET(IRDMA_CTX_TRAFFIC_CLASS, context->shape);
	av->hop_limit = GET(IRDMA_CTX_HOP_LIMIT, context->shape);
	return roce_gid_is_ipv4(av->sgid) == roce_gid_is_ipv4(av->dgid) ||
	       refuse("command-field", "a path mixes IPv4 and IPv6");
}

static bool take_limits(const struct irdma_qp_context *context, struct roce_qp_attr *attr)
{
	static const u32 reads_in[] = {
		[IRDMA_IRD_2] = 2, [IRDMA_IRD_8] = 8, [IRDMA_IRD_32] = 32, [IRDMA_IRD_64] = 64,
		[IRDMA_IRD_128] = 128,
	};
	u64 ird = GET(IRDMA_CTX_IRD, context->rights);

	attr->mtu = GET(IRDMA_CTX_MTU, context->link);
	if (!is_power_of_2(attr->mtu) || attr->mtu < MIN_MTU || attr->mtu > ROCE_MAX_MTU)
		return refuse("command-field", "a path MTU of %u", attr->mtu);
	if (!in_range("the IRD's code", ird, 0, ARRAY_SIZE(reads_in) - 1))
		return false;
	attr->max_dest_rd_atomic = reads_in[ird];
	attr->max_rd_atomic = GET(IRDMA_CTX_ORD, context->rights);
	attr->retry_count = GET(IRDMA_CTX_RETRIES, context->retries);
	attr->rnr_retry = GET(IRDMA_CTX_RNR_RETRIES, context->retries);
	if (attr->rnr_retry == RNR_FOREVER)
		attr->rnr_retry = ROCE_RETRY_FOREVER;
	if (settings.short_retries)
		attr->max_ack_timeout_ns = SHORT_TIMEOUT_NS;
	return true;
}

bool context_attr(const struct irdma_qp_context *context, const struct qp *qp,
		  enum irdma_hw_state state, struct roce_qp_attr *attr)
{
	u64 rights = le64toh(context->rights), psn = GET(IRDMA_CTX_PSN, context->send_psn);

	roce_qp_attr_init(attr);
	attr->pd = GET(IRDMA_CTX_PD_HIGH, context->flags) << 16 |
		   GET(IRDMA_CTX_PD_LOW, context->domain);
	attr->access = (rights & IRDMA_CTX_READS_IN ? ROCE_ACCESS_REMOTE_READ : 0) |
		       (rights & IRDMA_CTX_WRITES_IN ? ROCE_ACCESS_REMOTE_WRITE : 0);
	attr->dest_qpn = GET(IRDMA_CTX_PEER_QPN, context->peer);
	attr->qkey = GET(IRDMA_CTX_QKEY, context->peer);
	attr->rq_psn = GET(IRDMA_CTX_PSN, context->recv_psn);
	attr->sq_psn = psn;
	attr->send_error_is_fatal = true;
	return in_range("the highest PSN", GET(IRDMA_CTX_PSN, context->sent_psns), psn, psn) &&
	       in_range("the unacknowledged PSN", GET(IRDMA_CTX_PSN_HIGH, context->sent_psns), psn,
			psn) &&
	       in_range("the UDP port", GET(IRDMA_CTX_DESTINATION_PORT, context->shape),
			ROCE_UDP_PORT, ROCE_UDP_PORT) &&
	       take_limits(context, attr) &&
	       (qp->kind == IRDMA_QP_UD || state == IRDMA_STATE_INIT ||
		take_path(context, &attr->av));
}
