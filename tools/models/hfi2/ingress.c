// SPDX-License-Identifier: GPL-2.0-only
/* Which packets a port takes in, and which receive context gets each. */
#include "hfi2.h"

#define PKEY_FULL			0x8000
#define NO_CONTEXT			0xff
#define BYPASS_CONTEXT			GENMASK_ULL(7, 0)
#define BYPASS_DWORDS			GENMASK_ULL(20, 16)

void ingress_write_ctrl(const struct access *access)
{
	if (access->value & HFI2_RECV_INIT_BUFFER)
		*reg_of(ROLE_RECV_STATUS, access->outer, 0) |= HFI2_RECV_STATUS_INIT_DONE;
	*access->slot &= ~HFI2_RECV_INIT_BUFFER;
}

static u64 port_reg(enum role role, const struct packet *packet)
{
	return *reg_of(role, packet->port, 0);
}

static bool pkey_known(const struct packet *packet, u16 pkey)
{
	for (unsigned int i = 0; i < 4 * reg_count(ROLE_RECV_PKEYS); i++) {
		u16 entry = *reg_of(ROLE_RECV_PKEYS, packet->port, i / 4) >> i % 4 * 16;

		if (entry % PKEY_FULL && entry % PKEY_FULL == pkey % PKEY_FULL &&
		    (entry | pkey) & PKEY_FULL)
			return true;
	}
	return false;
}

static u64 header_bits(const struct packet *packet, unsigned int offset)
{
	size_t at = offset / 64 * sizeof(u64);
	u8 word[sizeof(u64)] = {};

	if (at < packet->len)
		memcpy(word, packet->data + at, MIN(sizeof(word), packet->len - at));
	return (packet->bypass ? load_le : load_be)(word, sizeof(word)) >> offset % 64;
}

static unsigned int by_rule(const struct packet *packet, unsigned int rule)
{
	u64 cfg = *reg(ROLE_RSM_CFG, rule), select = *reg(ROLE_RSM_SELECT, rule);
	u64 match = *reg(ROLE_RSM_MATCH, rule), index;

	if (!(cfg & HFI2_RSM_CFG_ENABLE) ||
	    (chip->rule_applies && !chip->rule_applies(rule, packet)) ||
	    field_get(HFI2_RSM_CFG_TYPE, cfg) !=
	    (packet->bypass ? HFI2_RHF_TYPE_BYPASS : HFI2_RHF_TYPE_IB) ||
	    (header_bits(packet, field_get(HFI2_RSM_FIELD1, select)) &
	     field_get(HFI2_RSM_MASK1, match)) != field_get(HFI2_RSM_VALUE1, match) ||
	    (header_bits(packet, field_get(HFI2_RSM_FIELD2, select)) &
	     field_get(HFI2_RSM_MASK2, match)) != field_get(HFI2_RSM_VALUE2, match))
		return NO_CONTEXT;
	index = (header_bits(packet, field_get(HFI2_RSM_INDEX1, select)) %
		 BIT(field_get(HFI2_RSM_WIDTH1, select))) ^
		(header_bits(packet, field_get(HFI2_RSM_INDEX2, select)) %
		 BIT(field_get(HFI2_RSM_WIDTH2, select)));
	return reg_byte(ROLE_RSM_MAP, 0,
			(field_get(HFI2_RSM_CFG_OFFSET, cfg) + index) % HFI2_RSM_MAP_ENTRIES);
}

unsigned int ingress_by_rules(const struct packet *packet, unsigned int otherwise)
{
	if (!(port_reg(ROLE_RECV_CTRL, packet) & HFI2_RECV_RSM))
		return otherwise;
	for (unsigned int rule = reg_count(ROLE_RSM_CFG); rule--;) {
		unsigned int context = by_rule(packet, rule);

		if (context != NO_CONTEXT)
			return context;
	}
	return otherwise;
}

static unsigned int context_for(const struct packet *packet, u32 qpn)
{
	unsigned int mapped = 0, manager = (u8)port_reg(ROLE_RECV_VL15, packet);

	/* A chip that intercepts VL15 has let this one through because of a rule. */
	if (packet->vl == HFI2_MGMT_VL)
		return chip->intercept ? ingress_by_rules(packet, manager) : manager;
	if (packet_is_multicast(packet))
		return (u8)port_reg(ROLE_RECV_MULTICAST, packet);
	if (port_reg(ROLE_RECV_CTRL, packet) & HFI2_RECV_QP_MAP)
		mapped = reg_byte(ROLE_QP_MAP, packet->port, field_get(HFI2_QP_MAP_QPN, qpn));
	return ingress_by_rules(packet, mapped);
}

static void steer_9b(const struct packet *packet, u64 ctrl)
{
	u64 prefix = field_get(HFI2_KDETH_PREFIX, port_reg(ROLE_RECV_KDETH, packet));
	size_t header = packet_header_bytes(packet);
	const u8 *bth = packet_bth(packet);

	if (!bth || header > packet->len || packet_dwords(packet) * 4 != packet_bytes(packet)) {
		count("packets", "dropped_malformed");
	} else if (has_reg(ROLE_RECV_KDETH) && bth_qpn(bth) >> 16 == prefix) {
		count("packets", "dropped_kdeth");
		if (!prefix)
			violation("device-state", "RECV_KDETH is 0, so QP %u is taken for KDETH",
				  bth_qpn(bth));
	} else if (ctrl & HFI2_RECV_CHECK_PKEY && has_reg(ROLE_RECV_PKEYS) &&
		   packet->vl != HFI2_MGMT_VL && !pkey_known(packet, bth_pkey(bth))) {
		chip->tally(TALLY_BAD_PKEY, packet);
		count("packets", "dropped_pkey");
	} else {
		recv_deliver(context_for(packet, bth_qpn(bth)), packet, header);
	}
}

void ingress_steer(const struct packet *packet)
{
	u64 ctrl = port_reg(ROLE_RECV_CTRL, packet), bypass = port_reg(ROLE_RECV_BYPASS, packet);

	if (frozen() || !(ctrl & HFI2_RECV_ENABLE))
		count("packets", "dropped_port_disabled");
	else if (!packet->bypass)
		steer_9b(packet, ctrl);
	else if (!(ctrl & HFI2_RECV_BYPASS))
		count("packets", "dropped_bypass");
	else
		recv_deliver(ingress_by_rules(packet, field_get(BYPASS_CONTEXT, bypass)), packet,
			     MIN(4 * field_get(BYPASS_DWORDS, bypass), packet->len));
}

static bool lid_fits(const struct port *port, const struct packet *packet)
{
	if (packet->bypass || packet_is_multicast(packet))
		return true;
	if (packet_dlid(packet) == LID_PERMISSIVE)
		return packet->vl == HFI2_MGMT_VL;
	return !((packet_dlid(packet) ^ port->lid) & port->lid_mask);
}

void ingress_receive(const struct packet *packet)
{
	const struct port *port = &ports[packet->port];

	if (!packet->loopback) {
		if (packet->vl != HFI2_MGMT_VL && port->state < HFI2_LINK_ARMED) {
			count("packets", "dropped_link_state");
			return;
		}
		if (!lid_fits(port, packet)) {
			chip->tally(TALLY_BAD_LID, packet);
			count("packets", "dropped_lid");
			return;
		}
		chip->tally(TALLY_RECEIVED, packet);
		congestion_receive(packet);
	}
	count("packets", "received");
	if (!chip->intercept || !chip->intercept(packet))
		ingress_steer(packet);
}
