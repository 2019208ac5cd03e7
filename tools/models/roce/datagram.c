// SPDX-License-Identifier: GPL-2.0-only
/* Receiving on UD QPs and QP1. */
#include <string.h>

#include "internal.h"

#define MAD_LEN		256

/* The GRH area holds the IPv6 header, or the IPv4 header at its end. */
static enum roce_status place(struct roce_qp *qp, const struct roce_packet *pkt, const char **why)
{
	size_t ip_len = pkt->ipv6 ? ROCE_IPV6_LEN : ROCE_IPV4_LEN;
	uint8_t buf[ROCE_GRH_LEN + ROCE_MAX_MTU];

	memset(buf, 0, ROCE_GRH_LEN);
	memcpy(buf + ROCE_GRH_LEN - ip_len, pkt->ip, ip_len);
	memcpy(buf + ROCE_GRH_LEN, pkt->payload, pkt->payload_len);
	return roce_rq_fill(qp, 0, buf, ROCE_GRH_LEN + pkt->payload_len, why);
}

static void receive(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_wc wc = {
		.op = pkt->shape & ROCE_IMM ? ROCE_OP_RECV_IMM : ROCE_OP_RECV,
		.byte_len = ROCE_GRH_LEN + pkt->payload_len,
		.imm = pkt->imm_or_key,
		.solicited = pkt->solicited,
		.psn = pkt->psn,
		.src_qpn = pkt->src_qpn,
		.ipv6 = pkt->ipv6,
		.vlan_tci = pkt->path.vlan_tci,
	};
	enum roce_status status;
	const char *why;

	status = place(qp, pkt, &why);
	if (status) {
		roce_rq_fail(qp, status, why);
		/* Anyone can send a long datagram, so that must not stop the QP. */
		if (status != ROCE_WC_LOC_LEN_ERR)
			roce_qp_fail(qp, ROCE_EVENT_FAILED, why);
		return;
	}
	memcpy(wc.smac, pkt->path.smac, sizeof(wc.smac));
	qp->engine->count.rx_requests++;
	qp->engine->count.rx_sends++;
	roce_rq_complete(qp, &wc);
}

void roce_datagram_arrived(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_counters *count = &qp->engine->count;
	bool gsi = qp->qpn == ROCE_GSI_QPN;

	if (pkt->qkey != (gsi ? ROCE_GSI_QKEY : qp->attr.qkey))
		count->drop_qkey++;
	/* Linux never reposts a QP1 buffer that completes in error. */
	else if (gsi && pkt->payload_len > MAD_LEN)
		count->drop_malformed++;
	else if (!roce_rq_claim(qp))
		count->drop_no_recv++;
	else
		receive(qp, pkt);
}
