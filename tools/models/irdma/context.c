// SPDX-License-Identifier: GPL-2.0-only
/* Decodes the context that the commands about a QP point to. */
#include "function.h"

#define SHORT_TIMEOUT_NS	(150 * NS_PER_MS)
/* They suit guests that stall for seconds, whatever the context says. */
#define TCP_TIMEOUT_NS		(200 * NS_PER_MS)
#define TCP_MAX_TIMEOUT_NS	(4000 * NS_PER_MS)
#define RNR_FOREVER		7
#define MIN_MTU			256

#define BITS(name, member, as, mask)	{ name, WORD_OF(struct irdma_qp_context, member), as, mask }
#define IWARP(name, word, as, mask) \
	{ name, WORD_OF(struct irdma_iwarp_context, word), as, mask }

#define QUEUE_FIELDS \
	BITS("sq", sq, AS_ADDRESS, WHOLE), \
	BITS("rq", rq, AS_ADDRESS, WHOLE), \
	BITS("sq_size", shape, AS_FIELD, IRDMA_CTX_SQ_SIZE), \
	BITS("rq_size", shape, AS_FIELD, IRDMA_CTX_RQ_SIZE), \
	BITS("mtu", link, AS_FIELD, IRDMA_CTX_MTU), \
	BITS("recv_cq", cqs, AS_ID, IRDMA_CTX_RECV_CQ), \
	BITS("send_cq", cqs, AS_ID, IRDMA_CTX_SEND_CQ), \
	BITS("privileged", rights, AS_FIELD, IRDMA_CTX_PRIVILEGED), \
	BITS("cookie", cookie, AS_ADDRESS, WHOLE), \
	BITS("qset", schedule, AS_ID, IRDMA_CTX_QSET)

#define PATH_FIELDS \
	BITS("pd_high", flags, AS_ID, IRDMA_CTX_PD_HIGH), \
	BITS("has_failed_rqe", flags, AS_FIELD, IRDMA_CTX_HAS_FAILED_RQE), \
	BITS("rqe_shift", flags, AS_FIELD, IRDMA_CTX_RQE_SHIFT), \
	BITS("tagged", flags, AS_FIELD, IRDMA_CTX_TAGGED), \
	BITS("ipv4", flags, AS_FIELD, IRDMA_CTX_IPV4), \
	BITS("source_port", shape, AS_ID, IRDMA_CTX_SOURCE_PORT), \
	BITS("traffic_class", shape, AS_FIELD, IRDMA_CTX_TRAFFIC_CLASS), \
	BITS("hop_limit", shape, AS_FIELD, IRDMA_CTX_HOP_LIMIT), \
	BITS("destination_low", destination.low, AS_ADDRESS, WHOLE), \
	BITS("destination_high", destination.high, AS_ADDRESS, WHOLE), \
	BITS("arp", link, AS_ID, IRDMA_CTX_ARP), \
	BITS("vlan_tag", link, AS_FIELD, IRDMA_CTX_VLAN_TAG), \
	BITS("pd", domain, AS_ID, IRDMA_CTX_PD_LOW), \
	BITS("flow_label", domain, AS_ID, IRDMA_CTX_FLOW_LABEL), \
	BITS("min_timeout", retries, AS_FIELD, IRDMA_CTX_MIN_TIMEOUT), \
	BITS("retries", retries, AS_FIELD, IRDMA_CTX_RETRIES), \
	BITS("failed_rqe", retries, AS_ID, IRDMA_CTX_FAILED_RQE), \
	BITS("mac", mac, AS_ADDRESS, IRDMA_SOURCE_MAC), \
	BITS("fast_reg", rights, AS_FIELD, IRDMA_CTX_FAST_REG), \
	BITS("bind", rights, AS_FIELD, IRDMA_CTX_BIND), \
	BITS("reads_in", rights, AS_FIELD, IRDMA_CTX_READS_IN), \
	BITS("writes_in", rights, AS_FIELD, IRDMA_CTX_WRITES_IN), \
	BITS("ird_code", rights, AS_FIELD, IRDMA_CTX_IRD), \
	BITS("ord", rights, AS_FIELD, IRDMA_CTX_ORD), \
	BITS("source_low", source.low, AS_ADDRESS, WHOLE), \
	BITS("source_high", source.high, AS_ADDRESS, WHOLE), \
	BITS("endpoint", endpoint, AS_ID, IRDMA_ARP_INDEX)

static const struct layout roce_layout[] = {
	QUEUE_FIELDS,
	PATH_FIELDS,
	BITS("destination_port", shape, AS_FIELD, IRDMA_CTX_DESTINATION_PORT),
	BITS("pkey", domain, AS_FIELD, IRDMA_CTX_PKEY),
	BITS("ack_credits", domain, AS_FIELD, IRDMA_CTX_ACK_CREDITS),
	BITS("qkey", peer, AS_FIELD, IRDMA_CTX_QKEY),
	BITS("peer_qpn", peer, AS_ID, IRDMA_CTX_PEER_QPN),
	BITS("send_limit", send_psn, AS_FIELD, IRDMA_CTX_PSN_HIGH),
	BITS("send_psn", send_psn, AS_ID, IRDMA_CTX_PSN),
	BITS("recv_psn", recv_psn, AS_ID, IRDMA_CTX_PSN),
	BITS("unacknowledged_psn", sent_psns, AS_ID, IRDMA_CTX_PSN_HIGH),
	BITS("highest_psn", sent_psns, AS_ID, IRDMA_CTX_PSN),
	BITS("window", congestion, AS_FIELD, IRDMA_CTX_WINDOW),
	BITS("rnr_retries", retries, AS_FIELD, IRDMA_CTX_RNR_RETRIES),
	BITS("ud_details", rights, AS_FIELD, IRDMA_CTX_UD_DETAILS),
	{}
};

static const struct layout iwarp_layout[] = {
	QUEUE_FIELDS,
	PATH_FIELDS,
	IWARP("rdmap_version", flags, AS_FIELD, IRDMA_IW_RDMAP_VERSION),
	IWARP("in_order_only", flags, AS_FIELD, IRDMA_IW_IN_ORDER_ONLY),
	IWARP("ecn", flags, AS_FIELD, IRDMA_IW_ECN),
	IWARP("timestamps", flags, AS_FIELD, IRDMA_IW_TIMESTAMPS),
	IWARP("no_nagle", flags, AS_FIELD, IRDMA_IW_NO_NAGLE),
	IWARP("read_scatter", flags, AS_FIELD, IRDMA_IW_READ_SCATTER),
	IWARP("ddp_version", flags, AS_FIELD, IRDMA_IW_DDP_VERSION),
	IWARP("destination_port", shape, AS_ID, IRDMA_CTX_DESTINATION_PORT),
	IWARP("mac_index", shape, AS_ID, IRDMA_IW_GEN1_MAC_INDEX),
	IWARP("send_scale", domain, AS_FIELD, IRDMA_IW_SEND_SCALE),
	IWARP("recv_scale", domain, AS_FIELD, IRDMA_IW_RECV_SCALE),
	IWARP("tcp_state", domain, AS_FIELD, IRDMA_IW_TCP_STATE),
	IWARP("ignore_unknown_options", domain, AS_FIELD, IRDMA_IW_IGNORE_UNKNOWN_OPTIONS),
	IWARP("ignore_options", domain, AS_FIELD, IRDMA_IW_IGNORE_OPTIONS),
	IWARP("scaled", domain, AS_FIELD, IRDMA_IW_SCALED),
	IWARP("timestamp_age", timestamp, AS_ID, IRDMA_IW_HIGH),
	IWARP("timestamp", timestamp, AS_ID, IRDMA_IW_LOW),
	IWARP("send_window", send, AS_ID, IRDMA_IW_HIGH),
	IWARP("send_next", send, AS_ID, IRDMA_IW_LOW),
	IWARP("recv_window", recv, AS_FIELD, IRDMA_IW_HIGH),
	IWARP("recv_next", recv, AS_ID, IRDMA_IW_LOW),
	IWARP("unacknowledged", sent, AS_ID, IRDMA_IW_HIGH),
	IWARP("highest_sent", sent, AS_ID, IRDMA_IW_LOW),
	IWARP("round_trip_variance", round_trip, AS_FIELD, IRDMA_IW_HIGH),
	IWARP("round_trip", round_trip, AS_FIELD, IRDMA_IW_LOW),
	IWARP("window", congestion, AS_FIELD, IRDMA_IW_HIGH),
	IWARP("slow_start_limit", congestion, AS_FIELD, IRDMA_IW_LOW),
	IWARP("updated_ack", updated, AS_ID, IRDMA_IW_HIGH),
	IWARP("updated_seq", updated, AS_ID, IRDMA_IW_LOW),
	IWARP("largest_window", retries, AS_ID, IRDMA_IW_LARGEST_WINDOW),
	IWARP("q2", q2, AS_ADDRESS, IRDMA_IW_Q2),
	IWARP("send_marker_offset", rights, AS_ID, IRDMA_IW_SEND_MARKER_OFFSET),
	IWARP("recv_marker_offset", rights, AS_ID, IRDMA_IW_RECV_MARKER_OFFSET),
	IWARP("no_crc_check", rights, AS_FIELD, IRDMA_IW_NO_CRC_CHECK),
	IWARP("aligned_headers", rights, AS_FIELD, IRDMA_IW_ALIGNED_HEADERS),
	IWARP("recv_markers", rights, AS_FIELD, IRDMA_IW_RECV_MARKERS),
	IWARP("iwarp", rights, AS_FIELD, IRDMA_IW_MODE),
	IWARP("send_markers", rights, AS_FIELD, IRDMA_IW_SEND_MARKERS),
	IWARP("exception_qpn", schedule, AS_FIELD, IRDMA_IW_EXCEPTION_QPN),
	{}
};

static const struct layout raw_layout[] = {
	QUEUE_FIELDS,
	IWARP("headers", raw, AS_FIELD, IRDMA_RAW_GEN1_HEADERS),
	{}
};

bool context_read(struct command *cmd, struct irdma_qp_context *context)
{
	bool raw = field_get(IRDMA_QP_KIND, cmd->header) == IRDMA_QP_RAW;
	const struct layout *layout = roce_layout;

	if (speaks_iwarp())
		layout = raw ? raw_layout : iwarp_layout;
	if (!dma_read(le64toh(cmd->in.qp.context), context, sizeof(*context), "a QP's context"))
		return false;
	put_hex(cmd->record, "raw_context", context, sizeof(*context));
	return layout_check(cmd->record, "a QP's context", layout, context, sizeof(*context));
}

struct range {
	u32 least, most;
};

static bool shape_wq(struct wq *wq, const char *name, u64 size, struct range quanta, u64 place,
		     bool listed)
{
	u64 header = listed ? IRDMA_RING_LISTED | field_put(IRDMA_LIST_KIND, IRDMA_LIST_FLAT) : 0;

	wq->ring = (struct ring){ .name = name, .slots = 4 << size, .slot_size = IRDMA_QUANTUM };
	if (wq->ring.slots < quanta.least || wq->ring.slots > quanta.most)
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
	struct range sq = { 0, IRDMA_GEN2_MAX_WQ_QUANTA }, rq = sq;

	qp->rqe_quanta = 1 << GET(IRDMA_CTX_RQE_SHIFT, context->flags);
	if (qp->kind != IRDMA_QP_RAW) {
		sq.least = IRDMA_SQ_SPARE;
		rq.least = OF_GENERATION(IRDMA_GEN2, MIN_WQ_ENTRIES) * qp->rqe_quanta;
	}
	if (qp->kind != IRDMA_QP_RAW && rdma_is_gen1()) {
		sq.most = IRDMA_GEN1_MAX_SQ_QUANTA;
		rq.most = IRDMA_GEN1_MAX_RQ_QUANTA;
	}
	qp->cookie = le64toh(context->cookie);
	qp->sq.cq = named_cq(GET(IRDMA_CTX_SEND_CQ, context->cqs));
	qp->rq.cq = named_cq(GET(IRDMA_CTX_RECV_CQ, context->cqs));
	return qp->sq.cq && qp->rq.cq &&
	       shape_wq(&qp->sq, "an SQ", GET(IRDMA_CTX_SQ_SIZE, context->shape), sq,
			le64toh(context->sq), listed) &&
	       shape_wq(&qp->rq, "an RQ", GET(IRDMA_CTX_RQ_SIZE, context->shape), rq,
			le64toh(context->rq), listed);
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

static bool take_reads_in(const struct irdma_qp_context *context, u32 *reads)
{
	static const u32 reads_in[] = {
		[IRDMA_IRD_2] = 2, [IRDMA_IRD_8] = 8, [IRDMA_IRD_32] = 32, [IRDMA_IRD_64] = 64,
		[IRDMA_IRD_128] = 128,
	};
	u64 ird = GET(IRDMA_CTX_IRD, context->rights);

	if (!in_range("the IRD's code", ird, 0, ARRAY_SIZE(reads_in) - 1))
		return false;
	*reads = reads_in[ird];
	return true;
}

static u32 pd_of(const struct irdma_qp_context *context)
{
	return GET(IRDMA_CTX_PD_HIGH, context->flags) << 16 |
	       GET(IRDMA_CTX_PD_LOW, context->domain);
}

static unsigned int access_of(const struct irdma_qp_context *context)
{
	return (GET(IRDMA_CTX_READS_IN, context->rights) ? ROCE_ACCESS_REMOTE_READ : 0) |
	       (GET(IRDMA_CTX_WRITES_IN, context->rights) ? ROCE_ACCESS_REMOTE_WRITE : 0);
}

static bool take_limits(const struct irdma_qp_context *context, struct roce_qp_attr *attr)
{
	attr->mtu = GET(IRDMA_CTX_MTU, context->link);
	if (!is_power_of_2(attr->mtu) || attr->mtu < MIN_MTU || attr->mtu > ROCE_MAX_MTU)
		return refuse("command-field", "a path MTU of %u", attr->mtu);
	if (!take_reads_in(context, &attr->max_dest_rd_atomic))
		return false;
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
	u64 psn = GET(IRDMA_CTX_PSN, context->send_psn);

	roce_qp_attr_init(attr);
	attr->pd = pd_of(context);
	attr->access = access_of(context);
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

static bool take_tcp(const struct irdma_iwarp_context *context, struct iwarp_attr *attr)
{
	bool scaled = GET(IRDMA_IW_SCALED, context->domain);

	attr->local_port = GET(IRDMA_CTX_SOURCE_PORT, context->shape);
	attr->remote_port = GET(IRDMA_CTX_DESTINATION_PORT, context->shape);
	attr->mss = GET(IRDMA_CTX_MTU, context->link);
	attr->send_next = GET(IRDMA_IW_LOW, context->send);
	attr->send_window = GET(IRDMA_IW_HIGH, context->send);
	attr->recv_next = GET(IRDMA_IW_LOW, context->recv);
	attr->recv_window = GET(IRDMA_IW_HIGH, context->recv);
	/* The peer chooses this one, and RFC 7323 has a larger shift taken as 14. */
	attr->send_scale = scaled * MIN(GET(IRDMA_IW_SEND_SCALE, context->domain), IWARP_MAX_SCALE);
	attr->recv_scale = scaled * GET(IRDMA_IW_RECV_SCALE, context->domain);
	attr->congestion_window = GET(IRDMA_IW_HIGH, context->congestion);
	attr->timestamps = GET(IRDMA_IW_TIMESTAMPS, context->flags);
	attr->peer_timestamp = GET(IRDMA_IW_LOW, context->timestamp);
	attr->retries = GET(IRDMA_CTX_RETRIES, context->retries);
	attr->timeout_ns = settings.short_retries ? SHORT_TIMEOUT_NS : TCP_TIMEOUT_NS;
	attr->max_timeout_ns = settings.short_retries ? SHORT_TIMEOUT_NS : TCP_MAX_TIMEOUT_NS;
	return in_range("the TCP state", GET(IRDMA_IW_TCP_STATE, context->domain),
			IRDMA_TCP_ESTABLISHED, IRDMA_TCP_ESTABLISHED) &&
	       in_range("the own window's scale", attr->recv_scale, 0, IWARP_MAX_SCALE) &&
	       in_range("the highest byte sent", GET(IRDMA_IW_LOW, context->sent), attr->send_next,
			attr->send_next) &&
	       in_range("the unacknowledged byte", GET(IRDMA_IW_HIGH, context->sent),
			attr->send_next, attr->send_next);
}

static bool take_source_mac(const struct irdma_iwarp_context *context, struct roce_av *path)
{
	u32 index = GET(IRDMA_IW_GEN1_MAC_INDEX, context->shape);

	if (!rdma_is_gen1())
		return in_range("the MAC index", index, 0, 0);
	return in_range("the MAC address", le64toh(context->mac), 0, 0) &&
	       local_mac(index, path->smac);
}

bool context_connection(const union context *both, struct iwarp_attr *attr)
{
	const struct irdma_iwarp_context *context = &both->iwarp;
	bool scatters = GET(IRDMA_IW_READ_SCATTER, context->flags);
	u64 rights = le64toh(context->rights);

	if (rights & (IRDMA_IW_SEND_MARKERS | IRDMA_IW_RECV_MARKERS | IRDMA_IW_ALIGNED_HEADERS))
		return refuse("not-offered", "this model has no MPA markers");
	attr->pd = pd_of(&both->common);
	attr->access = access_of(&both->common);
	attr->max_reads_out = field_get(IRDMA_CTX_ORD, rights);
	attr->sink_is_remote = !scatters;
	attr->immediate = !rdma_is_gen1();
	attr->ignore_crc = rights & IRDMA_IW_NO_CRC_CHECK;
	return in_range("the iWARP flag", field_get(IRDMA_IW_MODE, rights), 1, 1) &&
	       in_range("DDP's version", GET(IRDMA_IW_DDP_VERSION, context->flags), 1, 1) &&
	       in_range("RDMAP's version", GET(IRDMA_IW_RDMAP_VERSION, context->flags), 1, 1) &&
	       in_range("the flag for scattered reads", scatters, 0, !rdma_is_gen1()) &&
	       in_range("the exception queue", GET(IRDMA_IW_EXCEPTION_QPN, context->schedule),
			IRDMA_EXCEPTION_QPN, IRDMA_EXCEPTION_QPN) &&
	       take_reads_in(&both->common, &attr->max_reads_in) && take_tcp(context, attr) &&
	       take_path(&both->common, &attr->path) && take_source_mac(context, &attr->path);
}
