// SPDX-License-Identifier: GPL-2.0-only
/* Send queue entries of UD QPs and the GSI QP, and their address vectors. */
#include "mana.h"

#define IPV4_AT		12
#define IPV4_LEN	4
#define MIN_MTU		256
#define ROUTE_BITS	(MANA_HW_AV_HOP_LIMIT | MANA_HW_AV_DSCP | MANA_HW_AV_IPV6)

static void decode_ip(u8 gid[16], const u8 field[16], bool ipv6)
{
	u8 address[IPV4_LEN];

	if (ipv6) {
		reverse_bytes(gid, field, 16);
		return;
	}
	reverse_bytes(address, field + IPV4_AT, IPV4_LEN);
	roce_gid_from_ipv4(gid, address);
}

static enum mana_hw_error read_vector(const struct qp *qp, const struct wqe *wqe,
				      struct roce_av *av)
{
	struct mana_hw_av vector;
	u32 route;

	if (roce_buffer_read(engine, qp->pd->object.id, wqe->sge, &vector))
		return MANA_HW_ERR_TX_DATA_RIGHTS;
	route = LOAD(vector.route);
	if (route & ~ROUTE_BITS || vector.reserved) {
		wqe_refuse(&qp->wq[MANA_HW_RC_SQ], wqe, "has reserved bits in its address vector");
		return MANA_HW_ERR_TX_ENTRY_FIELD;
	}
	*av = (struct roce_av){
		.udp_sport = LOAD(vector.src_port),
		.hop_limit = field_get(MANA_HW_AV_HOP_LIMIT, route),
		.traffic_class = field_get(MANA_HW_AV_DSCP, route) << 2,
	};
	decode_ip(av->sgid, vector.src_ip, route & MANA_HW_AV_IPV6);
	decode_ip(av->dgid, vector.dest_ip, route & MANA_HW_AV_IPV6);
	reverse_bytes(av->dmac, vector.dest_mac, MAC_LEN);
	memcpy(av->smac, port_mac, MAC_LEN);
	return MANA_HW_ERR_NONE;
}

static bool is_datagram(const struct wq *wq, const struct wqe *wqe, u32 mtu)
{
	u32 op = field_get(MANA_HW_SEND_OP, LOAD(wqe->send.request));

	if (op != MANA_HW_OP_UD_SEND || wqe->client != MANA_HW_CLIENT_24 ||
	    wqe->format & ~MANA_HW_WQE_PADDING || LOAD(wqe->send.qpn) & ~MANA_HW_ID)
		return wqe_refuse(wq, wqe, "is no datagram: opcode %u, header %#x, %#x", op,
				  wqe->format, wqe->control);
	if (!(wqe->control & MANA_HW_WQE_METADATA) || wqe->count < 2 ||
	    wqe->sge[0].length != sizeof(struct mana_hw_av))
		return wqe_refuse(wq, wqe, "is not an address vector and at least one more buffer");
	return (is_power_of_2(mtu) && mtu >= MIN_MTU && mtu <= ROCE_MAX_MTU) ||
	       wqe_refuse(wq, wqe, "has an MTU of %u", mtu);
}

enum mana_hw_error datagram_decode(const struct qp *qp, const struct wqe *wqe,
				   struct roce_send_wr *wr)
{
	u32 mtu = field_get(MANA_HW_WQE_MTU, wqe->control);
	enum mana_hw_error error;

	if (!is_datagram(&qp->wq[MANA_HW_RC_SQ], wqe, mtu))
		return MANA_HW_ERR_TX_ENTRY_FIELD;
	if (wqe->total - sizeof(struct mana_hw_av) > mtu)
		return MANA_HW_ERR_TX_MTU;
	error = read_vector(qp, wqe, &wr->av);
	if (error)
		return error;
	/* An address handle can outlive its address, and an error would end the GSI QP. */
	if (!adapter_has_gid(NULL, wr->av.sgid)) {
		count("dropped", "datagrams_from_unknown_address");
		wr->op = ROCE_OP_LOCAL;
		return MANA_HW_ERR_NONE;
	}
	wr->op = ROCE_OP_SEND;
	wr->dest_qpn = LOAD(wqe->send.qpn);
	wr->qkey = LOAD(wqe->send.qkey);
	wr->num_sge = wqe->count - 1;
	memcpy(wr->sge, wqe->sge + 1, wr->num_sge * sizeof(*wr->sge));
	return MANA_HW_ERR_NONE;
}
