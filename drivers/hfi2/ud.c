// SPDX-License-Identifier: GPL-2.0-only
/* Datagrams, and the rules for those of QP0 and QP1. */

#include <rdma/ib_mad.h>

#include "qp.h"

/* A request with this bit in its Q_Key gets that of its QP. */
#define OWN_QKEY	BIT(31)

/* Under s_lock. There is a request at s_cur. Returns false if it has to wait. */
bool hfi2_send_datagram(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp, qp->s_cur);
	bool imm = wqe->wr.opcode == IB_WR_SEND_WITH_IMM;
	u32 qkey = rvt_get_swqe_remote_qkey(wqe);
	struct hfi2_qp *own = hfi2_qp(qp);
	struct hfi2_tx *tx = &burst->tx;
	struct hfi2_deth *deth;

	if (unlikely(qp->state != IB_QPS_RTS))
		return false;

	hfi2_path_init(qp, rvt_get_swqe_ah_attr(wqe),
		       qp->ibqp.qp_num <= 1 ? rvt_get_swqe_pkey_index(wqe) : qp->s_pkey_index,
		       rvt_get_swqe_remote_qpn(wqe));
	deth = hfi2_build(tx, &own->path,
			  HFI2_OP_UD | (imm ? HFI2_OP_SEND_ONLY_IMM : HFI2_OP_SEND_ONLY),
			  wqe->wr.send_flags & IB_SEND_SOLICITED ? HFI2_BTH_SOLICITED : 0,
			  wqe->psn & HFI2_BTH_PSN, sizeof(*deth) + imm * sizeof(__be32),
			  wqe->length);
	deth->qkey = cpu_to_be32(qkey & OWN_QKEY ? qp->qkey : qkey);
	deth->source_qpn = cpu_to_be32(qp->ibqp.qp_num);
	if (imm)
		*(__be32 *)(deth + 1) = wqe->wr.ex.imm_data;

	hfi2_wqe_data(&qp->s_sge, wqe);
	tx->payload = &qp->s_sge;
	tx->mr = NULL;
	if (!hfi2_transmit(qp, burst, &own->requests))
		return false;

	wqe->priv = (void *)own->requests.dma_mark;
	qp->s_cur = rvt_qp_swqe_incr(qp, qp->s_cur);
	qp->s_tail = qp->s_cur;
	qp->s_acked = qp->s_cur;
	hfi2_retire(qp);
	return true;
}

static bool has_permissive_lid(const struct hfi2_packet *packet)
{
	return packet->lrh->dlid == IB_LID_PERMISSIVE || packet->lrh->slid == IB_LID_PERMISSIVE;
}

/* Any node may answer, or report to a manager. Only a full member may manage this one. */
static bool may_send_smp(const struct hfi2_port *port, u8 method, u16 pkey)
{
	bool is_manager = port->rvp.port_cap_flags & IB_PORT_SM;
	bool full = pkey == HFI2_PKEY_FULL_MGMT;

	if (port->enforce_pkey_in && !full && pkey != HFI2_PKEY_LIMITED_MGMT)
		return false;
	if (method == IB_MGMT_METHOD_GET_RESP || method == IB_MGMT_METHOD_REPORT_RESP)
		return true;
	if (method == IB_MGMT_METHOD_GET || method == IB_MGMT_METHOD_SET ||
	    method == IB_MGMT_METHOD_REPORT || method == IB_MGMT_METHOD_TRAP_REPRESS)
		return full;
	return full || is_manager;
}

static bool check_smp(struct hfi2_port *port, const struct hfi2_packet *packet)
{
	const struct ib_mad_hdr *mad = packet->payload;

	if (packet->length < sizeof(*mad))
		return false;
	if (mad->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE &&
	    (mad->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED || has_permissive_lid(packet)))
		return false;
	if (mad->method == IB_MGMT_METHOD_TRAP && !(port->rvp.port_cap_flags & IB_PORT_SM))
		return false;
	if (may_send_smp(port, mad->method, be16_to_cpu(packet->bth->pkey)))
		return true;

	hfi2_port_bad_mad_pkey(port, be16_to_cpu(packet->bth->pkey),
			       be16_to_cpu(packet->lrh->slid));
	return false;
}

/* These serve every partition of the port. Returns the P_Key's index, or a negative number. */
static int check_management(struct rvt_qp *qp, const struct hfi2_packet *packet, bool local)
{
	struct hfi2_port *port = hfi2_qp_port(qp);

	if (packet->length > OPA_MGMT_MAD_SIZE || packet->traits & HFI2_HAS_IMM)
		return -EINVAL;
	if (!local && (qp->ibqp.qp_num ? has_permissive_lid(packet) : !check_smp(port, packet)))
		return -EINVAL;
	return hfi2_port_find_pkey(port, be16_to_cpu(packet->bth->pkey));
}

static bool check_keys(struct rvt_qp *qp, const struct hfi2_packet *packet, bool local,
		       struct ib_wc *wc)
{
	const struct hfi2_deth *deth = hfi2_extension(packet);
	struct hfi2_port *port = hfi2_qp_port(qp);

	wc->src_qp = be32_to_cpu(deth->source_qpn) & HFI2_BTH_QPN;
	if (qp->ibqp.qp_num <= 1) {
		int index = check_management(qp, packet, local);

		if (index < 0)
			return false;
		wc->pkey_index = index;
	} else if (has_permissive_lid(packet) ||
		   !hfi2_check_pkey(qp, port, packet, qp->s_pkey_index, wc->src_qp)) {
		return false;
	}

	if (likely(be32_to_cpu(deth->qkey) == qp->qkey) || !qp->ibqp.qp_num)
		return true;
	if (port->rvp.qkey_violations != U16_MAX)
		port->rvp.qkey_violations++;
	return false;
}

/* A receive starts with room for a GRH, whether the packet has one or not. */
static void fill_receive(struct rvt_qp *qp, const struct hfi2_packet *packet, struct ib_wc *wc)
{
	struct rvt_sge_state cursor = qp->r_sge;

	if (packet->grh) {
		rvt_copy_sge(qp, &cursor, (void *)packet->grh, sizeof(*packet->grh), false, false);
		wc->wc_flags = IB_WC_GRH;
	} else {
		rvt_skip_sge(&cursor, sizeof(*packet->grh), false);
	}
	rvt_copy_sge(qp, &cursor, (void *)packet->payload, packet->length, false, false);
}

/* Under r_lock. */
void hfi2_ud_receive(struct rvt_qp *qp, const struct hfi2_packet *packet,
		     const struct hfi2_rx *rx)
{
	struct hfi2_port *port = hfi2_qp_port(qp);
	u16 dlid = be16_to_cpu(packet->lrh->dlid);
	enum hfi2_verdict verdict = HFI2_INVALID;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(*packet->grh) + packet->length,
		.sl = port->sc_to_sl[hfi2_packet_sc(packet, rx)],
		.dlid_path_bits = hfi2_is_multicast(dlid) ? 0 : dlid & (BIT(port->lmc) - 1),
	};

	if (likely(check_keys(qp, packet, rx->local, &wc)))
		verdict = hfi2_take_receive(qp, false);

	if (likely(verdict == HFI2_ACCEPTED && wc.byte_len <= qp->r_len)) {
		fill_receive(qp, packet, &wc);
		hfi2_complete_receive(qp, packet, &wc);
	} else if (verdict == HFI2_BAD_RECEIVE) {
		hfi2_qp_receive_error(qp, IB_WC_LOC_QP_OP_ERR);
	} else if (verdict == HFI2_NO_RECEIVE && !qp->ibqp.qp_num) {
		port->rvp.n_vl15_dropped++;
	} else {
		port->rvp.n_pkt_drops++;
	}
}
