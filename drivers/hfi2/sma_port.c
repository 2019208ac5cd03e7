// SPDX-License-Identifier: GPL-2.0-only
/* PortInfo and PortStateInfo on WFR. A Set with an invalid field changes nothing. */
#include <rdma/opa_addr.h>

#include "link.h"

#define INTERLEAVE_MODE_1	0x1400	/* supported and enabled; no nesting */
#define RESPONSE_TIME		3	/* 4.096 us << n */
#define REPLAY_DEPTH		128
#define CRC_SUPPORTED		OPA_PI_MASK_PORT_LINK_CRC_SUPPORTED
#define CRC_ENABLED		OPA_PI_MASK_PORT_LINK_CRC_ENABLED

enum move {
	MOVE_INVALID,
	MOVE_NONE,
	MOVE_BOUNCE,
	MOVE_DISABLE,
	MOVE_ARM,
	MOVE_ACTIVATE,
};

static enum move move_for(const struct hfi2_link *link, const struct opa_port_states *states)
{
	u8 phys = FIELD_GET(OPA_PI_MASK_PORT_PHYSICAL_STATE, states->portphysstate_portstate);
	u8 state = FIELD_GET(OPA_PI_MASK_PORT_STATE, states->portphysstate_portstate);
	enum ib_port_state now = link->port->state;

	if (phys == HFI2_PHYS_POLLING || phys == HFI2_PHYS_DISABLED) {
		if (state > IB_PORT_DOWN)
			return MOVE_INVALID;
		return phys == HFI2_PHYS_POLLING ? MOVE_BOUNCE : MOVE_DISABLE;
	}
	if (phys != HFI2_PHYS_NOP && phys != link->port->phys_state)
		return MOVE_INVALID;

	if (state == IB_PORT_NOP || state == now ||
	    (state == IB_PORT_ARMED && now == IB_PORT_ACTIVE))
		return MOVE_NONE;
	if (state == IB_PORT_DOWN)
		return MOVE_BOUNCE;
	/* A link that has bounced since the manager began has lost part of its setup. */
	if (state == IB_PORT_ARMED && now == IB_PORT_INIT && link->sm_started)
		return MOVE_ARM;
	if (state == IB_PORT_ACTIVE && now == IB_PORT_ARMED)
		return MOVE_ACTIVATE;
	return MOVE_INVALID;
}

static u16 make_move(struct hfi2_link *link, enum move move)
{
	switch (move) {
	case MOVE_INVALID:
		return HFI2_MAD_INVALID;
	case MOVE_NONE:
		break;
	case MOVE_BOUNCE:
		hfi2_link_bounce(link, OPA_LINKDOWN_REASON_FM_BOUNCE);
		break;
	case MOVE_DISABLE:
		hfi2_link_disable(link);
		break;
	case MOVE_ARM:
		return hfi2_link_arm(link) ? HFI2_MAD_INVALID : 0;
	case MOVE_ACTIVATE:
		return hfi2_link_activate(link) ? HFI2_MAD_INVALID : 0;
	}
	return 0;
}

static void note_start(const struct hfi2_smp_call *call)
{
	if (call->modifier & HFI2_MOD_SM_STARTS && call->port->state == IB_PORT_INIT)
		hfi2_link_of(call->port)->sm_started = true;
}

static struct opa_port_states get_states(const struct hfi2_link *link)
{
	u8 reason = link->offline_reason & OPA_PI_MASK_OFFLINE_REASON;
	u8 flags = (link->neighbor_normal ? HFI2_STATES_NEIGHBOR_NORMAL : 0) |
		   (link->sm_started ? HFI2_STATES_SM_STARTED : 0) |
		   (link->beacon ? OPA_PI_MASK_LED_ENABLE : 0);

	return (struct opa_port_states){
		.ledenable_offlinereason = flags | reason,
		.portphysstate_portstate = link->port->phys_state << 4 | link->port->state,
	};
}

u16 hfi2_sma_port_states(struct hfi2_smp_call *call)
{
	struct hfi2_link *link = hfi2_link_of(call->port);
	struct opa_port_state_info *info = call->data;
	u16 status = 0;

	note_start(call);
	if (call->set)
		status = make_move(link, move_for(link, &info->port_states));

	info->port_states = get_states(link);
	info->link_width_downgrade_tx_active = cpu_to_be16(link->tx_width);
	info->link_width_downgrade_rx_active = cpu_to_be16(link->rx_width);
	return status;
}

static void get_subnet(const struct hfi2_port *port, struct opa_port_info *info)
{
	const struct rvt_ibport *rvp = &port->rvp;

	info->lid = cpu_to_be32(port->lid);
	info->mkeyprotect_lmc = FIELD_PREP(OPA_PI_MASK_MKEY_PROT_BIT, rvp->mkeyprot) | port->lmc;
	info->collectivemask_multicastmask =
		FIELD_PREP(OPA_PI_MASK_COLLECT_MASK, OPA_COLLECTIVE_NR) |
		FIELD_PREP(OPA_PI_MASK_MULTICAST_MASK, OPA_MCAST_NR);
	info->subnet_prefix = rvp->gid_prefix;
	info->sm_lid = cpu_to_be32(rvp->sm_lid);
	info->smsl = rvp->sm_sl;
	info->sm_trap_qp = cpu_to_be32(port->sm_trap_qp);
	info->sa_qp = cpu_to_be32(port->sa_qp);
	info->clientrereg_subnettimeout = rvp->subnet_timeout;
	info->resptimevalue = RESPONSE_TIME;
	info->local_port_num = port->num;
	info->ib_cap_mask = cpu_to_be32(rvp->port_cap_flags);
	info->opa_cap_mask = cpu_to_be16(rvp->port_cap3_flags);

	info->mkey = rvp->mkey;
	info->mkey_lease_period = cpu_to_be16(rvp->mkey_lease_period);
	info->mkey_violations = cpu_to_be16(rvp->mkey_violations);
	info->pkey_violations = cpu_to_be16(rvp->pkey_violations);
	info->qkey_violations = cpu_to_be16(rvp->qkey_violations);
	if (port->enforce_pkey_in)
		info->partenforce_filterraw |= OPA_PI_MASK_PARTITION_ENFORCE_IN;
	if (port->enforce_pkey_out)
		info->partenforce_filterraw |= OPA_PI_MASK_PARTITION_ENFORCE_OUT;
}

static void get_lanes(const struct hfi2_port *port, struct opa_port_info *info)
{
	info->vl.cap = port->vls;
	info->vl.high_limit = cpu_to_be16(port->rvp.vl_high_limit);
	info->vl.arb_high_cap = WFR_ARB_ENTRIES;
	info->vl.arb_low_cap = WFR_ARB_ENTRIES;
	info->operational_vls = port->operational_vls;
	info->mtucap = opa_mtu_int_to_enum(HFI2_PORT_MAX_MTU);
	for (int vl = 0; vl < OPA_MAX_VLS; vl++)
		if (port->vl_mtu[vl])
			info->neigh_mtu.pvlx_to_mtu[vl / 2] |=
				opa_mtu_int_to_enum(port->vl_mtu[vl]) << (vl % 2 ? 0 : 4);

	info->overall_buffer_space = cpu_to_be16(WFR_CM_CREDITS);
	info->buffer_units =
		cpu_to_be32(FIELD_PREP(OPA_PI_MASK_BUF_UNIT_BUF_ALLOC, WFR_CM_AU) |
			    FIELD_PREP(OPA_PI_MASK_BUF_UNIT_VL15_INIT, HFI2_LINK_VL15_CREDITS));
	info->port_packet_format.supported = cpu_to_be16(OPA_PORT_PACKET_FORMAT_9B);
	info->port_packet_format.enabled = cpu_to_be16(OPA_PORT_PACKET_FORMAT_9B);
	info->flit_control.interleave = cpu_to_be16(INTERLEAVE_MODE_1);
}

static void get_link(const struct hfi2_link *link, struct opa_port_info *info)
{
	const struct hfi2_port *port = link->port;

	info->port_states = get_states(link);
	info->port_phys_conf = link->board.port_type & OPA_PI_MASK_PORT_PHYSICAL_CONF;
	info->partenforce_filterraw |= link->init_reason;
	info->link_down_reason = link->down_reason;
	info->neigh_link_down_reason = link->neighbor_down_reason;
	info->port_error_action = cpu_to_be32(link->error_actions);
	info->port_mode = cpu_to_be16(link->follow_neighbor ? OPA_PI_MASK_PORT_ACTIVE_OPTOMIZE : 0);
	info->replay_depth.buffer = REPLAY_DEPTH;
	info->replay_depth.wire = link->round_trip;

	info->link_speed.supported = cpu_to_be16(port->speed.supported);
	info->link_speed.enabled = cpu_to_be16(port->speed.enabled);
	info->link_speed.active = cpu_to_be16(port->speed.active);
	info->link_width.supported = cpu_to_be16(port->width.supported);
	info->link_width.enabled = cpu_to_be16(port->width.enabled);
	info->link_width.active = cpu_to_be16(port->width.active);
	info->link_width_downgrade.supported = cpu_to_be16(port->width.supported);
	info->link_width_downgrade.enabled = cpu_to_be16(link->narrow_widths);
	info->link_width_downgrade.tx_active = cpu_to_be16(link->tx_width);
	info->link_width_downgrade.rx_active = cpu_to_be16(link->rx_width);
	info->port_link_mode =
		cpu_to_be16(FIELD_PREP(OPA_PI_MASK_PORT_LINK_SUPPORTED, OPA_PORT_LINK_MODE_OPA) |
			    FIELD_PREP(OPA_PI_MASK_PORT_LINK_ENABLED, OPA_PORT_LINK_MODE_OPA) |
			    FIELD_PREP(OPA_PI_MASK_PORT_LINK_ACTIVE, OPA_PORT_LINK_MODE_OPA));
	info->port_ltp_crc_mode = cpu_to_be16(FIELD_PREP(CRC_SUPPORTED, HFI2_LINK_CRCS) |
					      FIELD_PREP(CRC_ENABLED, link->crcs_enabled) |
					      link->crc_active);

	info->neigh_node_guid = cpu_to_be64(link->neighbor_guid);
	info->neigh_port_num = link->neighbor_port;
	info->port_neigh_mode = port->neighbor_type |
				(link->mgmt_allowed ? OPA_PI_MASK_NEIGH_MGMT_ALLOWED : 0) |
				(link->neighbor_unchecked ? OPA_PI_MASK_NEIGH_FW_AUTH_BYPASS : 0);
}

static u16 widths_of(__be16 field)
{
	u16 widths = be16_to_cpu(field);

	if (widths == HFI2_WIDTHS_ALL || widths == HFI2_WIDTHS_ALL_OLD)
		return HFI2_LINK_WIDTHS;
	return widths;
}

/* Higher LIDs need packets of the 16B format. */
static bool lid_is_valid(const struct hfi2_port *port, __be32 lid)
{
	return be32_to_cpu(lid) < be16_to_cpu(IB_MULTICAST_LID_BASE) &&
	       (lid || port->state <= IB_PORT_INIT);
}

static const char *invalid_field(const struct hfi2_port *port, const struct opa_port_info *info)
{
	u32 path_bits = BIT(info->mkeyprotect_lmc & OPA_PI_MASK_LMC) - 1;
	u16 speeds = be16_to_cpu(info->link_speed.enabled);

	if (!lid_is_valid(port, info->lid))
		return "LID";
	if ((be32_to_cpu(info->lid) | path_bits) >= be16_to_cpu(IB_MULTICAST_LID_BASE))
		return "LMC";
	if (!lid_is_valid(port, info->sm_lid))
		return "manager's LID";
	if ((widths_of(info->link_width.enabled) | widths_of(info->link_width_downgrade.enabled)) &
	    ~port->width.supported)
		return "width";
	if (speeds && !(speeds & port->speed.supported))
		return "speed";
	if ((info->operational_vls & OPA_PI_MASK_OPERATIONAL_VL) > port->vls)
		return "number of VLs";
	for (int vl = 0; vl < port->vls; vl++)
		if (hfi2_port_vl_mtu(info, vl) < 0)
			return "MTU";
	if (move_for(hfi2_link_of(port), &info->port_states) == MOVE_INVALID)
		return "state";
	return NULL;
}

static void set_mtus(struct hfi2_link *link, const struct opa_port_info *info)
{
	struct hfi2_port *port = link->port;
	bool differs = false;

	for (int vl = 0; vl < port->vls; vl++)
		differs |= hfi2_port_vl_mtu(info, vl) != port->vl_mtu[vl];

	/* If packets of the old size do not leave in time, the chip drops them. */
	if (differs)
		hfi2_chip_pause(port);
	if (hfi2_port_set_mtus(port, info))
		hfi2_lanes_write_mtus(link);
	if (differs)
		hfi2_chip_resume(port);
}

/* In most of these, 0 asks for no change. Widths and CRCs count from the next training on. */
static void set_link(struct hfi2_link *link, const struct opa_port_info *info)
{
	u8 crcs = FIELD_GET(CRC_ENABLED, be16_to_cpu(info->port_ltp_crc_mode));
	u8 init_reason = info->partenforce_filterraw & OPA_PI_MASK_LINKINIT_REASON;
	struct hfi2_port *port = link->port;

	port->width.enabled = widths_of(info->link_width.enabled) ?: port->width.enabled;
	link->narrow_widths = widths_of(info->link_width_downgrade.enabled);
	link->init_reason = init_reason ?: link->init_reason;
	link->follow_neighbor = be16_to_cpu(info->port_mode) & OPA_PI_MASK_PORT_ACTIVE_OPTOMIZE;
	if (crcs)
		link->crcs_enabled = (crcs & HFI2_LINK_CRCS) | OPA_PORT_LTP_CRC_MODE_16;
	if (!info->link_down_reason)
		link->down_reason = 0;
	if (!info->neigh_link_down_reason)
		link->neighbor_down_reason = 0;

	spin_lock_irq(&link->irq_lock);
	link->error_actions = be32_to_cpu(info->port_error_action);
	spin_unlock_irq(&link->irq_lock);
}

static u16 set_port_info(struct hfi2_link *link, const struct opa_port_info *info)
{
	const char *invalid = invalid_field(link->port, info);
	struct hfi2_port *port = link->port;
	u16 status;

	if (invalid) {
		dev_info_ratelimited(hfi2_device(link->dev), "bad %s in PortInfo\n", invalid);
		return HFI2_MAD_INVALID;
	}
	hfi2_port_set_security(port, info);
	hfi2_port_set_addresses(port, info);
	hfi2_lanes_write_lid(link);
	port->rvp.vl_high_limit = min_t(u16, be16_to_cpu(info->vl.high_limit), U8_MAX);
	hfi2_lanes_write_high_limit(link);
	set_mtus(link, info);
	set_link(link, info);
	if (info->clientrereg_subnettimeout & OPA_PI_MASK_CLIENT_REREGISTER)
		hfi2_port_event(port, IB_EVENT_CLIENT_REREGISTER);

	status = make_move(link, move_for(link, &info->port_states));
	hfi2_link_police_width(link);
	return status;
}

u16 hfi2_sma_port_info(struct hfi2_smp_call *call)
{
	struct hfi2_link *link = hfi2_link_of(call->port);
	struct opa_port_info *info = call->data;
	u8 reregister = info->clientrereg_subnettimeout & OPA_PI_MASK_CLIENT_REREGISTER;
	u16 status;

	note_start(call);
	status = call->set ? set_port_info(link, info) : 0;

	memset(info, 0, sizeof(*info));
	get_subnet(call->port, info);
	get_lanes(call->port, info);
	get_link(link, info);
	info->clientrereg_subnettimeout |= reregister;
	if (call->hide_mkey)
		info->mkey = 0;
	return status;
}
