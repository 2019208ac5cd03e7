// SPDX-License-Identifier: GPL-2.0-only
/* Changes to a port's state, whether our own agent makes them or JKR's firmware reports them. */
#include <rdma/opa_addr.h>

#include "mgmt.h"

#define FULL_MGMT_INDEX	2
/* The manager drops an SC by mapping it to VL15, on which the chip would send it. */
#define DROP_VL		12

void hfi2_port_event(struct hfi2_port *port, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &port->dev->rdi.ibdev,
		.element.port_num = port->num,
		.event = type,
	};

	lockdep_assert_held(&port->lock);
	if (port->registered)
		ib_dispatch_event(&event);
}

void hfi2_port_set_state(struct hfi2_port *port, enum ib_port_state state)
{
	static const char * const names[] = {
		[IB_PORT_DOWN] = "down",
		[IB_PORT_INIT] = "up, and waits for a subnet manager",
		[IB_PORT_ARMED] = "armed",
		[IB_PORT_ACTIVE] = "active",
	};
	enum ib_port_state old = port->state;

	if (state == old)
		return;
	WRITE_ONCE(port->state, state);
	dev_info(hfi2_device(port->dev), "port %u is %s\n", port->num, names[state]);

	if (old == IB_PORT_DOWN)
		hfi2_port_count(port, HFI2_PORT_LINK_UP);
	if (state == IB_PORT_ACTIVE)
		hfi2_port_event(port, IB_EVENT_PORT_ACTIVE);
	else if (state == IB_PORT_DOWN)
		hfi2_port_event(port, IB_EVENT_PORT_ERR);
}

static void set_lid(struct hfi2_port *port, u32 lid, u8 lmc)
{
	if (lid == port->lid && lmc == port->lmc)
		return;
	WRITE_ONCE(port->lid, lid);
	WRITE_ONCE(port->lmc, lmc);
	/* By Omni-Path's convention, the second GID spells the LID. */
	WRITE_ONCE(port->guids[1], OPA_MAKE_ID(lid));
	hfi2_chip_set_lid(port);
	hfi2_verbs_port_changed(port);
	hfi2_port_event(port, IB_EVENT_LID_CHANGE);
	hfi2_port_event(port, IB_EVENT_GID_CHANGE);
}

/* Takes the addresses of the port and of its managers. */
void hfi2_port_set_addresses(struct hfi2_port *port, const struct opa_port_info *info)
{
	u32 sm_lid = be32_to_cpu(info->sm_lid);
	u8 sm_sl = info->smsl & OPA_PI_MASK_SMSL;
	struct rvt_ibport *rvp = &port->rvp;

	if (rvp->gid_prefix != info->subnet_prefix) {
		WRITE_ONCE(rvp->gid_prefix, info->subnet_prefix);
		hfi2_verbs_port_changed(port);
		hfi2_port_event(port, IB_EVENT_GID_CHANGE);
	}
	set_lid(port, be32_to_cpu(info->lid), info->mkeyprotect_lmc & OPA_PI_MASK_LMC);
	if (rvp->sm_lid != sm_lid || rvp->sm_sl != sm_sl) {
		WRITE_ONCE(rvp->sm_lid, sm_lid);
		WRITE_ONCE(rvp->sm_sl, sm_sl);
		hfi2_port_event(port, IB_EVENT_SM_CHANGE);
	}
	WRITE_ONCE(port->sm_trap_qp, be32_to_cpu(info->sm_trap_qp) & OPA_PI_MASK_SM_TRAP_QP);
	WRITE_ONCE(port->sa_qp, be32_to_cpu(info->sa_qp) & OPA_PI_MASK_SA_QP);
	rvp->subnet_timeout = info->clientrereg_subnettimeout & OPA_PI_MASK_SUBNET_TIMEOUT;
}

void hfi2_port_set_security(struct hfi2_port *port, const struct opa_port_info *info)
{
	struct rvt_ibport *rvp = &port->rvp;

	rvp->mkey = info->mkey;
	rvp->mkeyprot = FIELD_GET(OPA_PI_MASK_MKEY_PROT_BIT, info->mkeyprotect_lmc);
	rvp->mkey_lease_period = be16_to_cpu(info->mkey_lease_period);
	if (!info->mkey_violations)
		rvp->mkey_violations = 0;
	if (!info->pkey_violations)
		rvp->pkey_violations = 0;
	if (!info->qkey_violations)
		rvp->qkey_violations = 0;
}

/* Returns bytes, 0 for a VL that is not in use, or -EINVAL. */
int hfi2_port_vl_mtu(const struct opa_port_info *info, unsigned int vl)
{
	u8 code = info->neigh_mtu.pvlx_to_mtu[vl / 2] >> (vl % 2 ? 0 : 4) & 0xf;

	if (code > OPA_MTU_10240)
		return -EINVAL;
	return code ? opa_mtu_enum_to_int(code) : 0;
}

/* Returns whether any has changed. VL15 keeps the size of a MAD. */
bool hfi2_port_set_mtus(struct hfi2_port *port, const struct opa_port_info *info)
{
	u8 in_use = info->operational_vls & OPA_PI_MASK_OPERATIONAL_VL;
	bool changed = false;
	u16 largest = 0;

	if (in_use)
		WRITE_ONCE(port->operational_vls, min(in_use, port->vls));
	for (int vl = 0; vl < port->vls; vl++) {
		u16 mtu = max(hfi2_port_vl_mtu(info, vl), 0);

		changed |= mtu != port->vl_mtu[vl];
		WRITE_ONCE(port->vl_mtu[vl], mtu);
		largest = max(largest, mtu);
	}
	if (!changed)
		return false;

	WRITE_ONCE(port->mtu, largest);
	hfi2_chip_set_mtus(port);
	hfi2_verbs_port_changed(port);
	return true;
}

/* Returns whether any has changed. Keys beyond the table are ignored. */
bool hfi2_port_set_pkeys(struct hfi2_port *port, unsigned int first, const __be16 *keys,
			 unsigned int count)
{
	bool changed = false;

	for (unsigned int i = 0; i < count && first + i < port->num_pkeys; i++) {
		changed |= port->pkeys[first + i] != be16_to_cpu(keys[i]);
		WRITE_ONCE(port->pkeys[first + i], be16_to_cpu(keys[i]));
	}
	if (changed) {
		hfi2_verbs_port_changed(port);
		hfi2_port_event(port, IB_EVENT_PKEY_CHANGE);
	}
	return changed;
}

/* Until a manager sets the table, the neighbor decides whether this host may be one. */
bool hfi2_port_allow_mgmt(struct hfi2_port *port, bool allow)
{
	__be16 key = cpu_to_be16(allow ? HFI2_PKEY_FULL_MGMT : 0);

	return hfi2_port_set_pkeys(port, FULL_MGMT_INDEX, &key, 1);
}

/* Returns the index of @pkey, else that of its partition's other key, else -ENOENT. */
int hfi2_port_find_pkey(const struct hfi2_port *port, u16 pkey)
{
	int other = -ENOENT;

	if (!(pkey & ~HFI2_PKEY_MEMBER))
		return other;
	for (int i = 0; i < port->num_pkeys; i++) {
		u16 difference = READ_ONCE(port->pkeys[i]) ^ pkey;

		if (!difference)
			return i;
		if (difference == HFI2_PKEY_MEMBER && other < 0)
			other = i;
	}
	return other;
}

static void set_sl(struct hfi2_port *port, u8 sl, u8 sc)
{
	if (port->sl_to_sc[sl] == sc)
		return;
	WRITE_ONCE(port->sl_to_sc[sl], sc);
	/* Its packets could overtake each other on the way to the new SC. */
	hfi2_verbs_fail_sl(port, sl);
}

/* @id is that of the SL-to-SC, the SC-to-SL or the sending SC-to-VL map. */
void hfi2_port_set_map(struct hfi2_port *port, __be16 id, const u8 *map)
{
	for (int i = 0; i < OPA_MAX_SCS; i++) {
		u8 entry = map[i] & HFI2_MAP_ENTRY;

		if (id == OPA_ATTRIB_ID_SL_TO_SC_MAP)
			set_sl(port, i, entry);
		else if (id == OPA_ATTRIB_ID_SC_TO_SL_MAP)
			WRITE_ONCE(port->sc_to_sl[i], entry);
		else if (entry == HFI2_PORT_VL15 && i != HFI2_PORT_SC15)
			WRITE_ONCE(port->sc_to_vl[i], DROP_VL);
		else
			WRITE_ONCE(port->sc_to_vl[i], entry);
	}
	hfi2_verbs_port_changed(port);
}

void hfi2_port_get_map(const struct hfi2_port *port, __be16 id, u8 *map)
{
	for (int i = 0; i < OPA_MAX_SCS; i++) {
		if (id == OPA_ATTRIB_ID_SL_TO_SC_MAP)
			map[i] = port->sl_to_sc[i];
		else if (id == OPA_ATTRIB_ID_SC_TO_SL_MAP)
			map[i] = port->sc_to_sl[i];
		else
			map[i] = port->sc_to_vl[i] == DROP_VL ? HFI2_PORT_VL15 : port->sc_to_vl[i];
	}
}

static void record_pkey(struct hfi2_port *port, struct hfi2_bad_pkey *record, u16 pkey, u32 slid)
{
	unsigned long flags;

	spin_lock_irqsave(&port->bad_pkey_lock, flags);
	if (!record->valid)
		*record = (struct hfi2_bad_pkey){ true, pkey, slid };
	spin_unlock_irqrestore(&port->bad_pkey_lock, flags);
}

void hfi2_port_bad_mad_pkey(struct hfi2_port *port, u16 pkey, u32 slid)
{
	hfi2_port_count(port, HFI2_PORT_RCV_CONSTRAINT);
	record_pkey(port, &port->bad_pkey_in, pkey, slid);
}

void hfi2_port_bad_pkey(struct hfi2_port *port, u16 pkey, u8 sl, u32 src_qp, u32 dest_qp,
			u32 slid, u32 dlid)
{
	u16 count = READ_ONCE(port->rvp.pkey_violations);

	if (count < U16_MAX)
		WRITE_ONCE(port->rvp.pkey_violations, count + 1);
	hfi2_port_bad_mad_pkey(port, pkey, slid);
	hfi2_trap_bad_pkey(port, pkey, sl, src_qp, dest_qp, slid, dlid);
}

void hfi2_port_bad_egress_pkey(struct hfi2_port *port, u16 pkey, u32 slid)
{
	hfi2_port_count(port, HFI2_PORT_XMIT_CONSTRAINT);
	record_pkey(port, &port->bad_pkey_out, pkey, slid);
}

/* What a port is before any manager has seen it. */
void hfi2_port_init(struct hfi2_port *port, struct hfi2_dev *dev, u8 num, u16 num_pkeys, u8 vls)
{
	port->dev = dev;
	port->num = num;
	mutex_init(&port->lock);
	spin_lock_init(&port->bad_pkey_lock);
	spin_lock_init(&port->rvp.lock);
	port->rvp.gid_prefix = cpu_to_be64(0xfe80ULL << 48);
	port->rvp.port_cap_flags = IB_PORT_AUTO_MIGR_SUP | IB_PORT_CAP_MASK_NOTICE_SUP;
	port->rvp.port_cap3_flags = OPA_CAP_MASK3_IsSharedSpaceSupported;

	port->state = IB_PORT_DOWN;
	port->phys_state = HFI2_PHYS_OFFLINE;
	port->sa_qp = 1;
	port->enforce_pkey_in = true;
	port->num_pkeys = num_pkeys;
	port->pkeys[0] = HFI2_PKEY_DEFAULT;
	port->pkeys[1] = HFI2_PKEY_LIMITED_MGMT;

	port->vls = vls;
	port->operational_vls = vls;
	port->mtu = HFI2_PORT_MAX_MTU;
	port->vl_mtu[HFI2_PORT_VL15] = HFI2_PORT_VL15_MTU;
	port->sc_to_vl[HFI2_PORT_SC15] = HFI2_PORT_VL15;
	for (int vl = 0; vl < vls; vl++) {
		port->vl_mtu[vl] = HFI2_PORT_MAX_MTU;
		port->sc_to_vl[vl] = vl;
	}
	for (int i = 0; i < OPA_MAX_SLS; i++) {
		port->sl_to_sc[i] = i;
		port->sc_to_sl[i] = i;
	}
}
