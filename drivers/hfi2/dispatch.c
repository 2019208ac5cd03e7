// SPDX-License-Identifier: GPL-2.0-only
/* Takes a packet to its QP, or to those of its multicast group. */

#include "qp.h"

static bool take_connected(struct rvt_qp *qp, struct hfi2_port *port,
			   const struct hfi2_packet *packet, struct hfi2_rx *rx)
{
	if (unlikely(!hfi2_check_peer(qp, port, packet)))
		return false;
	if (unlikely(qp->state == IB_QPS_RTR) && !(qp->r_flags & RVT_R_COMM_EST))
		rvt_comm_est(qp);

	if (packet->traits & HFI2_IS_RESPONSE)
		hfi2_rc_response(qp, packet);
	else if (qp->allowed_ops == HFI2_OP_RC)
		hfi2_rc_request(qp, packet, rx);
	else
		hfi2_uc_receive(qp, packet);
	return true;
}

/* Under r_lock. Returns false if the packet is not for such a QP. */
static __always_inline bool take(struct rvt_qp *qp, struct hfi2_port *port,
				 const struct hfi2_packet *packet, struct hfi2_rx *rx)
{
	if (unlikely(hfi2_is_marked(packet, HFI2_BTH_MARKS)))
		hfi2_heed_marks(qp, port, packet, rx, false);

	/* A CNP brings nothing but its mark. */
	if (unlikely(!hfi2_qp_can(qp, RVT_PROCESS_RECV_OK) ||
		     (packet->bth->opcode & HFI2_OP_TRANSPORT) != qp->allowed_ops))
		return packet->traits & HFI2_IS_CNP && hfi2_marks_count(qp, port, packet, rx);

	/* SC15 has no flow control and is open before the port is. It is QP0's alone. */
	if (unlikely((hfi2_packet_sc(packet, rx) == HFI2_PORT_SC15) != !qp->ibqp.qp_num))
		return false;

	if (qp->allowed_ops != HFI2_OP_UD)
		return take_connected(qp, port, packet, rx);
	if (qp->port_num != port->num)
		return false;

	hfi2_ud_receive(qp, packet, rx);
	return true;
}

static noinline bool to_group(struct hfi2_port *port, const struct hfi2_packet *packet,
			      struct hfi2_rx *rx)
{
	struct rvt_mcast_qp *member;
	struct rvt_mcast *group;
	bool taken = false;
	union ib_gid gid;

	if (!packet->grh || (packet->bth->opcode & HFI2_OP_TRANSPORT) != HFI2_OP_UD)
		return false;

	memcpy(gid.raw, packet->grh->dgid, sizeof(gid));
	group = rvt_mcast_find(&port->rvp, &gid, be16_to_cpu(packet->lrh->dlid));
	if (!group)
		return false;

	list_for_each_entry_rcu(member, &group->qp_list, list) {
		spin_lock(&member->qp->r_lock);
		taken |= take(member->qp, port, packet, rx);
		spin_unlock(&member->qp->r_lock);
	}

	/* A QP that leaves the group waits until only the port's reference is left. */
	if (atomic_dec_return(&group->refcount) < 2)
		wake_up(&group->wait);
	return taken;
}

static bool to_qp(struct hfi2_port *port, const struct hfi2_packet *packet, struct hfi2_rx *rx)
{
	u32 qpn = be32_to_cpu(packet->bth->qpn) & HFI2_BTH_QPN;
	struct rvt_qp *qp = rvt_lookup_qpn(&port->dev->rdi, &port->rvp, qpn);
	bool taken;

	if (unlikely(!qp))
		return false;

	rx->owed_port = port;
	spin_lock(&qp->r_lock);
	taken = take(qp, port, packet, rx);
	spin_unlock(&qp->r_lock);
	return taken;
}

void hfi2_verbs_receive(struct hfi2_port *port, struct hfi2_rx *rx)
{
	struct hfi2_packet packet __uninitialized;
	bool taken = false;

	/* Pairs with the release in hfi2_verbs_register(). */
	if (likely(smp_load_acquire(&port->dev->verbs.registered) &&
		   hfi2_parse(&packet, rx->header, rx->header_room, rx->payload_room,
			      rx->length))) {
		packet.payload = rx->payload;
		if (unlikely(hfi2_is_multicast(be16_to_cpu(packet.lrh->dlid))))
			taken = to_group(port, &packet, rx);
		else
			taken = to_qp(port, &packet, rx);
	}

	if (unlikely(!taken))
		port->rvp.n_pkt_drops++;
}

void hfi2_verbs_prescan(struct hfi2_port *port, void *header, u32 room, u32 length, bool sc4)
{
	const struct hfi2_rx rx = { .sc4 = sc4 };
	struct hfi2_packet packet;
	struct hfi2_bth *bth;
	struct rvt_qp *qp;

	/* Pairs with the release in hfi2_verbs_register(). */
	if (!smp_load_acquire(&port->dev->verbs.registered) ||
	    !hfi2_parse(&packet, header, room, HFI2_PORT_MAX_MTU, length) ||
	    !hfi2_is_marked(&packet, HFI2_BTH_MARKS))
		return;

	bth = header + ((const void *)packet.bth - header);
	qp = rvt_lookup_qpn(&port->dev->rdi, &port->rvp, be32_to_cpu(bth->qpn) & HFI2_BTH_QPN);
	if (!qp)
		return;

	spin_lock(&qp->r_lock);
	if (hfi2_heed_marks(qp, port, &packet, &rx, true))
		bth->qpn &= ~cpu_to_be32(HFI2_BTH_MARKS);
	spin_unlock(&qp->r_lock);
}

/* The batch has the QPs' numbers, so it need hold no references. */
void hfi2_verbs_receive_done(struct hfi2_rx *rx)
{
	struct hfi2_port *port = rx->owed_port;

	while (rx->num_owed) {
		struct rvt_qp *qp;

		qp = rvt_lookup_qpn(&port->dev->rdi, &port->rvp, rx->owed[--rx->num_owed]);
		if (unlikely(!qp))
			continue;

		spin_lock(&qp->r_lock);
		hfi2_rc_pay_acks(qp);
		spin_unlock(&qp->r_lock);
	}
}
