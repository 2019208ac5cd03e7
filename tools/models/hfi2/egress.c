// SPDX-License-Identifier: GPL-2.0-only
/* Where PIO and SDMA meet: whether a packet may leave now, and whether it may at all. */
#include "hfi2.h"

#define HELD_MS				5	/* between looks at the hold-credits setting */

enum { ENABLE, VLS, PKEY, SLID, OPCODE };	/* from ROLE_SC_CHECKS or ROLE_SDMA_CHECKS */

/* A subnet manager can cause these, by a change while packets are queued. */
#define BLAMELESS			(HFI2_CHECK_SLID | HFI2_CHECK_VL_MAP | HFI2_CHECK_LONG)

static void run(struct timer *timer)
{
	pio_run();
	sdma_run();
}

static struct timer runner = { .expired = run }, retry = { .expired = run };

void egress_kick(void)
{
	if (!runner.pending)
		timer_set(&runner, 0);
}

void egress_write_ctrl(const struct access *access)
{
	*access->slot &= ~HFI2_SEND_RESET_CREDITS;
	egress_kick();
}

void egress_write_credits(const struct access *access)
{
	egress_kick();
}

static bool slid_fits(const struct packet *packet, u64 rule)
{
	u16 slid = packet_slid(packet);

	if (packet->vl == HFI2_MGMT_VL && slid == LID_PERMISSIVE)
		return true;
	return (slid & field_get(HFI2_CHECK_SLID_MASK, rule)) ==
	       field_get(HFI2_CHECK_SLID_VALUE, rule);
}

static u64 transport_faults(const struct packet *packet, enum role checks, unsigned int sender)
{
	u64 opcodes = *reg_of(checks + OPCODE, packet->port, sender);
	u64 prefix = field_get(HFI2_KDETH_PREFIX, *reg_of(ROLE_SEND_KDETH, packet->port, 0));
	const u8 *bth = packet_bth(packet);
	u64 faults = 0;

	if (!bth && packet_has_grh(packet))
		return HFI2_CHECK_SHORT;
	if (!bth)
		return packet->data[1] & 1 ? HFI2_CHECK_NO_RAW_IPV6 : HFI2_CHECK_NO_RAW;
	if (packet_header_bytes(packet) > packet->len)
		faults |= HFI2_CHECK_SHORT;
	if (packet_has_grh(packet))
		faults |= HFI2_CHECK_NO_GRH;
	if (bth_pkey(bth) != (u16)*reg_of(checks + PKEY, packet->port, sender))
		faults |= HFI2_CHECK_PKEY;
	if ((bth[0] & field_get(HFI2_CHECK_OPCODE_MASK, opcodes)) !=
	    field_get(HFI2_CHECK_OPCODE_VALUE, opcodes))
		faults |= HFI2_CHECK_OPCODE;
	if (has_reg(ROLE_SEND_KDETH) && bth_qpn(bth) >> 16 == prefix)
		return faults | HFI2_CHECK_NO_KDETH;
	return faults | HFI2_CHECK_ONLY_KDETH;
}

/* Every check that would object, enabled or not. */
static u64 all_faults(const struct packet *packet, enum role checks, unsigned int sender)
{
	u64 faults = packet->delay ? HFI2_CHECK_NO_RATE : 0;

	if (*reg_of(checks + VLS, packet->port, sender) & BIT(packet->vl))
		faults |= HFI2_CHECK_VL;
	if (packet->bypass)
		return faults | HFI2_CHECK_NO_BYPASS;
	if (!slid_fits(packet, *reg_of(checks + SLID, packet->port, sender)))
		faults |= HFI2_CHECK_SLID;
	if (has_reg(ROLE_SEND_SC_TO_VL) &&
	    reg_byte(ROLE_SEND_SC_TO_VL, packet->port, packet_sc(packet)) % 16 != packet->vl)
		faults |= HFI2_CHECK_VL_MAP;
	if (packet_dwords(packet) * 4 != packet_bytes(packet))
		faults |= HFI2_CHECK_LENGTH;
	if (chip->max_dwords && packet_bytes(packet) / 4 > chip->max_dwords(packet))
		faults |= HFI2_CHECK_LONG;
	return faults | transport_faults(packet, checks, sender);
}

static bool passes_checks(const struct packet *packet, enum role checks, unsigned int sender)
{
	u64 enabled = *reg_of(checks + ENABLE, packet->port, sender), faults;
	json_object *record;

	/* No receiver could take a packet whose lengths disagree, checked or not. */
	faults = all_faults(packet, checks, sender) &
		 ((enabled & HFI2_CHECK_ON ? enabled : 0) | HFI2_CHECK_LENGTH);
	if (!faults)
		return true;

	*reg_of(ROLE_EGRESS_ERR_INFO, packet->port, 0) |= faults;
	chip->tally(TALLY_DISCARDED, packet);
	if (checks == ROLE_SDMA_CHECKS && chip->engine_refused)
		chip->engine_refused(sender);
	count("packets", "refused");
	packet_trace("refused", packet, sender);
	record = trace_begin("event", "egress-check");
	trace_field(record, "checks", faults);
	trace_end(record);
	if (faults & ~BLAMELESS)
		violation("packet-check", "%s %u: %zu bytes on VL %u fail checks %#" PRIx64,
			  checks == ROLE_SC_CHECKS ? "send context" : "SDMA engine", sender,
			  packet->len, packet->vl, faults);
	return false;
}

static enum egress drop(const struct packet *packet, enum tally what, const char *name)
{
	chip->tally(what, packet);
	count("packets", name);
	return EGRESS_GONE;
}

static enum egress stall(const char *reason)
{
	count("stalls", reason);
	return EGRESS_WAIT;
}

static void trace_request(const char *name, u64 pbc, const struct packet *packet)
{
	json_object *record = trace_begin("request", name);

	trace_field(record, "vl", packet->vl);
	trace_field(record, "control", field_get(GENMASK_ULL(31, 16), pbc));
	trace_field(record, "paced", !!packet->delay);
	trace_end(record);
}

enum egress egress_offer(const u8 *bytes, size_t len, enum role checks, unsigned int sender)
{
	u64 pbc = load_le(bytes, HFI2_PBC_BYTES), ctrl;
	struct packet packet = {
		.data = bytes + HFI2_PBC_BYTES, .len = len - HFI2_PBC_BYTES,
		.vl = field_get(HFI2_PBC_VL, pbc),
	};
	bool data = packet.vl != HFI2_MGMT_VL;
	const struct port *port;

	if (len < HFI2_PBC_BYTES + MIN_PACKET || (data && packet.vl >= HFI2_DATA_VLS)) {
		violation("packet-format", "PBC %#" PRIx64 ": too short, or no such VL", pbc);
		return EGRESS_REFUSED;
	}
	if (!chip->decode_pbc(pbc, &packet))
		return EGRESS_REFUSED;
	if (trace_data_path)
		trace_request(checks == ROLE_SC_CHECKS ? "PIO" : "SDMA", pbc, &packet);
	port = &ports[packet.port];
	ctrl = has_reg(ROLE_SEND_CTRL) ? *reg_of(ROLE_SEND_CTRL, packet.port, 0) : HFI2_SEND_ENABLE;

	if (data && settings.hold_credits) {
		timer_set(&retry, loop_now() + HELD_MS * NS_PER_MS);
		return stall("held");
	}
	if (!packet.loopback) {
		if (port->state < (data ? HFI2_LINK_ACTIVE : HFI2_LINK_INIT))
			return drop(&packet, TALLY_DISCARDED, "dropped_link_state");
		if (field_get(HFI2_SEND_BLOCKED_VLS, ctrl) & BIT(packet.vl))
			return drop(&packet, TALLY_BLOCKED_VL, "dropped_blocked_vl");
		if (!(ctrl & HFI2_SEND_ENABLE))
			return stall("send_disabled");
		if (has_reg(ROLE_VL_CREDITS) && !*reg_of(ROLE_VL_CREDITS, packet.port, packet.vl))
			return stall("no_vl_credits");
		if (data && port_congested(port))
			return stall("congested");
	}
	if (checks == ROLE_SDMA_CHECKS && chip->pbc_checks ?
	    !passes_checks(&packet, ROLE_SC_CHECKS, field_get(chip->pbc_checks, pbc)) :
	    !passes_checks(&packet, checks, sender))
		return EGRESS_REFUSED;

	count("packets", checks == ROLE_SC_CHECKS ? "pio" : "sdma");
	if (trace_data_path)
		packet_trace(checks == ROLE_SC_CHECKS ? "pio" : "sdma", &packet, sender);
	congestion_transmit(&packet);
	return EGRESS_GONE;
}
