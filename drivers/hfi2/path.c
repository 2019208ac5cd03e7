// SPDX-License-Identifier: GPL-2.0-only
/* Addresses: the headers that reach one, and whether a packet came from the right one. */

#include <rdma/opa_addr.h>

#include "qp.h"

#define DEFAULT_PREFIX	0xfe80000000000000ULL

/* Returns the LID as a 9B packet carries it, or -EINVAL if it needs more than 16 bits. */
int hfi2_wire_dlid(const struct rdma_ah_attr *attr)
{
	const union ib_gid *dgid = &rdma_ah_read_grh(attr)->dgid;
	u32 lid = rdma_ah_get_dlid(attr);

	if (rdma_ah_get_ah_flags(attr) & IB_AH_GRH && ib_is_opa_gid(dgid))
		lid = opa_get_lid_from_gid(dgid);

	if (lid == be32_to_cpu(OPA_LID_PERMISSIVE))
		return HFI2_WIRE_PERMISSIVE_LID;
	if (lid >= opa_get_mcast_base(OPA_MCAST_NR))
		lid += HFI2_WIRE_MULTICAST_LID - opa_get_mcast_base(OPA_MCAST_NR);
	return lid <= U16_MAX ? lid : -EINVAL;
}

static union ib_gid own_gid(const struct hfi2_port *port, u8 index)
{
	return (union ib_gid) { .global = {
		.subnet_prefix = port->rvp.gid_prefix,
		.interface_id = port->guids[index < HFI2_PORT_GUIDS ? index : 0],
	} };
}

static void fill_grh(struct hfi2_grh *grh, const struct hfi2_port *port,
		     const struct ib_global_route *route)
{
	union ib_gid sgid = own_gid(port, route->sgid_index);

	grh->flow = cpu_to_be32(HFI2_GRH_VERSION << 28 | route->traffic_class << 20 |
				(route->flow_label & IB_GRH_FLOWLABEL_MASK));
	grh->next = HFI2_GRH_NEXT_BTH;
	grh->hop_limit = route->hop_limit;
	memcpy(grh->sgid, sgid.raw, sizeof(grh->sgid));
	memcpy(grh->dgid, route->dgid.raw, sizeof(grh->dgid));
}

static enum hfi2_route find_route(const struct hfi2_path *path, enum ib_qp_type type, u16 pkey)
{
	const struct hfi2_port *port = path->port;
	u16 partition = pkey & ~HFI2_PKEY_MEMBER;

	/* The permissive LID lets tools reach their port's agents before it has a LID. */
	if (hfi2_port_owns_lid(port, path->dlid) ||
	    (type == IB_QPT_GSI && path->dlid == HFI2_WIRE_PERMISSIVE_LID))
		return HFI2_ROUTE_LOCAL;

	if (type != IB_QPT_SMI &&
	    (path->sc == HFI2_PORT_SC15 || path->vl >= port->vls || !port->vl_mtu[path->vl]))
		return HFI2_ROUTE_NO_VL;

	if (port->enforce_pkey_out &&
	    (type == IB_QPT_SMI ? partition != HFI2_PKEY_LIMITED_MGMT : !partition))
		return HFI2_ROUTE_BAD_PKEY;

	return HFI2_ROUTE_WIRE;
}

static u16 source_lid(const struct rvt_qp *qp, const struct hfi2_path *path, u8 path_bits)
{
	const struct hfi2_port *port = path->port;

	if (qp->ibqp.qp_num <= 1 &&
	    (!port->lid ||
	     (path->dlid == HFI2_WIRE_PERMISSIVE_LID && path->route != HFI2_ROUTE_LOCAL)))
		return HFI2_WIRE_PERMISSIVE_LID;

	return port->lid | (path_bits & (BIT(port->lmc) - 1));
}

/* Under s_lock. @attr has passed check_ah(). */
void hfi2_path_init(struct rvt_qp *qp, const struct rdma_ah_attr *attr, u16 pkey_index, u32 qpn)
{
	struct hfi2_path *path = &hfi2_qp(qp)->path;
	struct hfi2_port *port = hfi2_qp_port(qp);
	bool smi = qp->ibqp.qp_type == IB_QPT_SMI;
	u8 sl = rdma_ah_get_sl(attr) % OPA_MAX_SLS;
	u16 pkey;

	/* First, so that a change in the midst of this is noticed by the next packet. */
	path->epoch = atomic_read_acquire(&port->dev->verbs.epoch);
	pkey = pkey_index < port->num_pkeys ? port->pkeys[pkey_index] : 0;

	path->port = port;
	path->dlid = hfi2_wire_dlid(attr);
	path->sc = smi ? HFI2_PORT_SC15 : port->sl_to_sc[sl];
	path->vl = smi ? HFI2_PORT_VL15 : port->sc_to_vl[path->sc];
	path->rate = rdma_ah_get_static_rate(attr);
	path->route = find_route(path, qp->ibqp.qp_type, pkey);
	path->global = rdma_ah_get_ah_flags(attr) & IB_AH_GRH;
	if (path->global)
		fill_grh(&path->grh, port, rdma_ah_read_grh(attr));

	path->lrh = (struct hfi2_lrh) {
		.sc = path->sc << 4,
		.sl_next = sl << 4 | (path->global ? HFI2_LRH_NEXT_GRH : HFI2_LRH_NEXT_BTH),
		.dlid = cpu_to_be16(path->dlid),
		.slid = cpu_to_be16(source_lid(qp, path, rdma_ah_get_path_bits(attr))),
	};
	path->bth = (struct hfi2_bth) {
		.pkey = cpu_to_be16(pkey),
		.qpn = cpu_to_be32(qpn & HFI2_BTH_QPN),
	};
	if (qp->allowed_ops != HFI2_OP_UD && qp->s_mig_state == IB_MIG_MIGRATED)
		path->bth.flags = HFI2_BTH_MIGRATED;
}

/* The way back to where a unicast packet came from, on the SC by which it came. */
void hfi2_path_back(struct hfi2_path *path, struct hfi2_port *port,
		    const struct hfi2_packet *packet, u8 sc, u16 pkey, u32 qpn)
{
	const struct hfi2_grh *grh = packet->grh;

	*path = (struct hfi2_path) {
		.lrh.sc = sc << 4,
		.lrh.sl_next = port->sc_to_sl[sc] << 4 |
			       (grh ? HFI2_LRH_NEXT_GRH : HFI2_LRH_NEXT_BTH),
		.lrh.dlid = packet->lrh->slid,
		.lrh.slid = packet->lrh->dlid,
		.bth.pkey = cpu_to_be16(pkey),
		.bth.qpn = cpu_to_be32(qpn),
		.port = port,
		.dlid = be16_to_cpu(packet->lrh->slid),
		.sc = sc,
		.vl = port->sc_to_vl[sc],
		.global = grh,
	};
	path->route = find_route(path, IB_QPT_UD, pkey);
	if (grh) {
		path->grh = *grh;
		path->grh.hop_limit = U8_MAX;
		memcpy(path->grh.sgid, grh->dgid, sizeof(grh->dgid));
		memcpy(path->grh.dgid, grh->sgid, sizeof(grh->sgid));
	}
}

/* Under both locks, after a change of the QP's attributes. */
void hfi2_path_changed(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	own->path.epoch = atomic_read(&own->dev->verbs.epoch) - 1;
	own->peer_lid = hfi2_wire_dlid(&qp->remote_ah_attr);
}

void hfi2_verbs_port_changed(struct hfi2_port *port)
{
	atomic_inc_return_release(&port->dev->verbs.epoch);
}

/* Under both locks. The QP is armed, which takes an alternate path. */
void hfi2_migrate(struct rvt_qp *qp)
{
	rdma_replace_ah_attr(&qp->remote_ah_attr, &qp->alt_ah_attr);
	qp->s_pkey_index = qp->s_alt_pkey_index;
	qp->port_num = rdma_ah_get_port_num(&qp->alt_ah_attr);
	qp->s_mig_state = IB_MIG_MIGRATED;
	hfi2_path_changed(qp);
	hfi2_qp_raise(qp, IB_EVENT_PATH_MIG);
}

/* The chip knows only that the port is in the packet's partition. The QP must be, too. */
bool hfi2_check_pkey(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet,
		     u16 index, u32 source_qpn)
{
	u16 pkey = be16_to_cpu(packet->bth->pkey);
	const struct hfi2_lrh *lrh = packet->lrh;

	if (likely(hfi2_pkeys_match(pkey, port->pkeys[index])))
		return true;

	hfi2_port_bad_pkey(port, pkey, lrh->sl_next >> 4, source_qpn, qp->ibqp.qp_num,
			   be16_to_cpu(lrh->slid), be16_to_cpu(lrh->dlid));
	return false;
}

/* A port also answers to the default prefix. */
static bool same_gid(const u8 *seen, const union ib_gid *wanted)
{
	union ib_gid fallback = *wanted;

	fallback.global.subnet_prefix = cpu_to_be64(DEFAULT_PREFIX);
	return !memcmp(seen, wanted, sizeof(*wanted)) || !memcmp(seen, &fallback, sizeof(fallback));
}

static bool check_grh(const struct hfi2_port *port, const struct hfi2_grh *grh,
		      const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *route = rdma_ah_read_grh(attr);
	union ib_gid own;

	if (!grh || !(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return false;

	own = own_gid(port, route->sgid_index);
	return same_gid(grh->dgid, &own) && same_gid(grh->sgid, &route->dgid);
}

static __always_inline bool came_by(struct rvt_qp *qp, struct hfi2_port *port,
				    const struct hfi2_packet *packet,
				    const struct rdma_ah_attr *attr, u16 lid, u16 pkey_index)
{
	if (be16_to_cpu(packet->lrh->slid) != lid)
		return false;
	if (unlikely(packet->grh || rdma_ah_get_ah_flags(attr) & IB_AH_GRH) &&
	    !check_grh(port, packet->grh, attr))
		return false;
	return hfi2_check_pkey(qp, port, packet, pkey_index, qp->remote_qpn);
}

static noinline bool follow_peer(struct rvt_qp *qp, struct hfi2_port *port,
				 const struct hfi2_packet *packet)
{
	const struct rdma_ah_attr *attr = &qp->alt_ah_attr;

	if (port->num != rdma_ah_get_port_num(attr) ||
	    !came_by(qp, port, packet, attr, hfi2_wire_dlid(attr), qp->s_alt_pkey_index))
		return false;

	spin_lock(&qp->s_lock);
	hfi2_migrate(qp);
	spin_unlock(&qp->s_lock);
	return true;
}

/* Under r_lock, for RC and UC. Returns whether the packet is from the QP's peer. */
bool hfi2_check_peer(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet)
{
	bool migrated = packet->bth->flags & HFI2_BTH_MIGRATED;

	if (unlikely(qp->s_mig_state == IB_MIG_ARMED && migrated))
		return follow_peer(qp, port, packet);

	if (port->num != qp->port_num ||
	    !came_by(qp, port, packet, &qp->remote_ah_attr, hfi2_qp(qp)->peer_lid,
		     qp->s_pkey_index))
		return false;

	if (unlikely(qp->s_mig_state == IB_MIG_REARM && !migrated)) {
		spin_lock(&qp->s_lock);
		qp->s_mig_state = IB_MIG_ARMED;
		spin_unlock(&qp->s_lock);
	}
	return true;
}
