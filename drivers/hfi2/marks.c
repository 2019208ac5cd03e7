// SPDX-License-Identifier: GPL-2.0-only
/*
 * The congestion marks of packets that arrive, under r_lock. A switch sets FECN, and the
 * receiver returns a BECN: in RC's next response, or else in a packet of its own, a CNP.
 *
 * A BECN slows the whole port down, so it must come from where the QP's traffic may. The
 * checks here change and count nothing, since they may run ahead of earlier packets.
 */

#include "congestion.h"
#include "qp.h"

/* Returns the port's key that admits the packet to the QP, or 0. */
static u16 own_pkey(const struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	const struct hfi2_port *port = hfi2_qp_port(qp);
	u16 theirs = be16_to_cpu(packet->bth->pkey), ours;
	int index = qp->ibqp.qp_num == 1 ? hfi2_port_find_pkey(port, theirs) : qp->s_pkey_index;

	ours = index < 0 ? 0 : READ_ONCE(port->pkeys[index]);
	return hfi2_pkeys_match(theirs, ours) ? ours : 0;
}

/* Whether the QP heeds the marks of this packet, which may be a CNP. */
bool hfi2_marks_count(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet,
		      const struct hfi2_rx *rx)
{
	const struct hfi2_deth *deth = hfi2_extension(packet);
	u16 slid = be16_to_cpu(packet->lrh->slid);
	bool cnp = packet->traits & HFI2_IS_CNP;

	if (!hfi2_qp_can(qp, RVT_PROCESS_RECV_OK) || qp->port_num != port->num ||
	    (!cnp && (packet->bth->opcode & HFI2_OP_TRANSPORT) != qp->allowed_ops))
		return false;
	/* Neither subnet management nor multicast has congestion control. */
	if (!qp->ibqp.qp_num || hfi2_packet_sc(packet, rx) == HFI2_PORT_SC15 ||
	    !hfi2_port_owns_lid(port, be16_to_cpu(packet->lrh->dlid)) || !own_pkey(qp, packet))
		return false;

	if (qp->allowed_ops != HFI2_OP_UD)
		return slid == hfi2_qp(qp)->peer_lid;
	return slid && slid < HFI2_WIRE_MULTICAST_LID &&
	       (cnp || be32_to_cpu(deth->qkey) == qp->qkey);
}

/* A CNP does not say which QP it is from. */
static u32 remote_qpn(const struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	const struct hfi2_deth *deth = hfi2_extension(packet);

	if (qp->allowed_ops != HFI2_OP_UD)
		return qp->remote_qpn;
	return packet->traits & HFI2_IS_CNP ? 0 : be32_to_cpu(deth->source_qpn) & HFI2_BTH_QPN;
}

static void report(struct rvt_qp *qp, const struct hfi2_packet *packet, u8 sc)
{
	struct hfi2_port *port = hfi2_qp_port(qp);
	struct hfi2_becn becn = {
		.time = ktime_get_ns(),
		.qpn = qp->ibqp.qp_num,
		.remote_qpn = remote_qpn(qp, packet),
		.remote_lid = be16_to_cpu(packet->lrh->slid),
		.sl = READ_ONCE(port->sc_to_sl[sc]),
		.service = qp->allowed_ops == HFI2_OP_RC ? HFI2_SERVICE_RC :
			   qp->allowed_ops == HFI2_OP_UC ? HFI2_SERVICE_UC : HFI2_SERVICE_UD,
	};

	hfi2_congestion_report(port, &becn);
}

/* A CNP that finds no room is lost. If the congestion lasts, so do the marks. */
static void send_cnp(struct rvt_qp *qp, const struct hfi2_packet *packet, u8 sc)
{
	struct hfi2_tx tx = { .selector = qp->ibqp.qp_num >> 1 };
	u32 qpn = remote_qpn(qp, packet);
	struct hfi2_path path;

	/* A datagram names its own source. To the chip, some numbers mean another protocol. */
	if (!qpn || qpn >> 16 == RVT_KDETH_QP_PREFIX)
		return;

	hfi2_path_back(&path, hfi2_qp_port(qp), packet, sc, own_pkey(qp, packet), qpn);
	if (path.route != HFI2_ROUTE_WIRE)
		return;

	path.bth.qpn |= cpu_to_be32(HFI2_BTH_BECN);
	hfi2_build(&tx, &path, HFI2_OP_CNP, 0, 0, 0, 0);
	tx.dlid = path.dlid;
	tx.sc = path.sc;
	tx.vl = path.vl;
	hfi2_pio_send(path.port, &tx);
}

/* Returns whether the marks have counted. If @early, the packet's turn is yet to come. */
bool hfi2_heed_marks(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet,
		     const struct hfi2_rx *rx, bool early)
{
	u8 sc = hfi2_packet_sc(packet, rx);

	if (!hfi2_marks_count(qp, port, packet, rx))
		return false;
	if (hfi2_is_marked(packet, HFI2_BTH_BECN))
		report(qp, packet, sc);

	/* Answers to these two could go back and forth without end. */
	if (!hfi2_is_marked(packet, HFI2_BTH_FECN) || packet->traits & (HFI2_IS_ACK | HFI2_IS_CNP))
		return true;

	if (early || qp->allowed_ops != HFI2_OP_RC || packet->traits & HFI2_IS_RESPONSE) {
		send_cnp(qp, packet, sc);
	} else {
		spin_lock(&qp->s_lock);
		qp->s_flags |= RVT_S_ECN;
		spin_unlock(&qp->s_lock);
	}
	return true;
}
