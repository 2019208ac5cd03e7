// SPDX-License-Identifier: GPL-2.0-only
/* The filters that decide which frames reach the X722's VSI. */
#include "x722.h"

#define MAX_FILTERS		1024
#define VLANS			4096
#define ANY_VLAN		VLANS

/* A command lists filters: an address, a VLAN and flags, then the firmware's answer. */
#define FILTER_LEN		16
#define FILTER_VLAN_AT		6
#define FILTER_FLAGS_AT		8
#define FILTER_ANSWER_AT	12
#define FILTER_EXACT		BIT(0)
#define ADD_ANY_VLAN		BIT(2)
#define REMOVE_ANY_VLAN		BIT(3)
#define ANSWER_REMOVED		0
#define ANSWER_ADDED		1
#define ANSWER_FAILED		0xff

#define ALL_CASTS		(BIT(PORT_UNICAST) | BIT(PORT_MULTICAST) | BIT(PORT_BROADCAST))
#define MODE_HAS_VLAN		BIT(15)

static struct filter {
	u8 mac[MAC_LEN];
	u16 vlan;
} filters[MAX_FILTERS];

static size_t filter_count;
/* For each VLAN, a bit for each cast that passes whatever its address. */
static u8 promiscuous[VLANS + 1];

static struct filter *find(const u8 *mac, u16 vlan)
{
	for (struct filter *filter = filters; filter < filters + filter_count; filter++)
		if (filter->vlan == vlan && !memcmp(filter->mac, mac, MAC_LEN))
			return filter;
	return NULL;
}

static bool add(const u8 *mac, u16 vlan)
{
	if (find(mac, vlan))
		return true;
	if (filter_count == MAX_FILTERS)
		return false;
	memcpy(filters[filter_count].mac, mac, MAC_LEN);
	filters[filter_count++].vlan = vlan;
	return true;
}

static bool drop(const u8 *mac, u16 vlan)
{
	struct filter *filter = find(mac, vlan);

	if (filter)
		*filter = filters[--filter_count];
	return filter;
}

static enum admin_status change_filters(struct admin_command *cmd, bool adding)
{
	size_t total = trace_field(cmd->record, "count", load_le(cmd->params, 2));
	enum admin_status status = ADMIN_OK;

	if (!x722_vsi_named(cmd, 2) || !admin_holds(cmd, total * FILTER_LEN))
		return ADMIN_INVALID;
	for (u8 *entry = cmd->buffer; total--; entry += FILTER_LEN) {
		u8 flags = entry[FILTER_FLAGS_AT];
		u16 vlan = load_le(entry + FILTER_VLAN_AT, 2) % VLANS;

		if (!(flags & FILTER_EXACT))
			return admin_refuse("not-offered", "a filter by the hash of an address");
		if (flags & (adding ? ADD_ANY_VLAN : REMOVE_ANY_VLAN))
			vlan = ANY_VLAN;
		/* The driver reads each filter's answer, and also removes some on suspicion. */
		if (adding)
			entry[FILTER_ANSWER_AT] = add(entry, vlan) ? ANSWER_ADDED : ANSWER_FAILED;
		else if (drop(entry, vlan))
			entry[FILTER_ANSWER_AT] = ANSWER_REMOVED;
		else
			status = ADMIN_NOT_FOUND;
	}
	return status;
}

enum admin_status x722_add_filters(struct admin_command *cmd)
{
	return change_filters(cmd, true);
}

enum admin_status x722_remove_filters(struct admin_command *cmd)
{
	return change_filters(cmd, false);
}

enum admin_status x722_set_promiscuous(struct admin_command *cmd)
{
	u8 wanted = trace_field(cmd->record, "wanted", cmd->params[0]);
	u8 changed = trace_field(cmd->record, "changed", cmd->params[2]) & ALL_CASTS;
	u16 vlan = load_le(cmd->params + 6, 2);
	u8 *casts = &promiscuous[vlan & MODE_HAS_VLAN ? vlan % VLANS : ANY_VLAN];

	if (!x722_vsi_named(cmd, 4))
		return ADMIN_NOT_FOUND;
	*casts = (*casts & ~changed) | (wanted & changed);
	return ADMIN_OK;
}

static bool passes(const u8 *frame, u16 vlan)
{
	return promiscuous[vlan] & BIT(port_cast_of(frame)) || find(frame, vlan);
}

void x722_switch_receive(const u8 *frame, size_t len)
{
	bool tagged = len >= ETH_HLEN + ETHER_TAG_LEN &&
		      load_be(frame + 2 * MAC_LEN, 2) == ETH_P_8021Q;

	if (!port_link_admits(len))
		return;
	port_count_frame(X722_PORT_RX_BYTES, X722_PORT_RX_FRAMES, X722_PORT_CAST_STRIDE, frame,
			 len);
	if (!passes(frame, ANY_VLAN) &&
	    !passes(frame, tagged ? load_be(frame + ETH_HLEN, 2) % VLANS : 0)) {
		count("port", "dropped_by_switch");
		return;
	}
	port_count_frame(X722_OF_VSI(X722_VSI_RX_BYTES), X722_OF_VSI(X722_VSI_RX_FRAMES),
			 X722_VSI_CAST_STRIDE, frame, len);
	x722_vsi_deliver(frame, len);
}

void x722_switch_send(u16 vsi, const u8 *frame, size_t len)
{
	if (!port_link_is_up()) {
		count("port", "dropped_link_down");
		return;
	}
	port_count_frame(X722_OF_VSI(X722_VSI_TX_BYTES), X722_OF_VSI(X722_VSI_TX_FRAMES),
			 X722_VSI_CAST_STRIDE, frame, len);
	port_count_frame(X722_PORT_TX_BYTES, X722_PORT_TX_FRAMES, X722_PORT_CAST_STRIDE, frame,
			 len);
	count("port", "sent");
	net_send(frame, len);
}

/* The firmware starts the VSI with a filter for the port's own address. */
void x722_switch_reset(void)
{
	memset(promiscuous, 0, sizeof(promiscuous));
	filter_count = 0;
	add(port_mac, ANY_VLAN);
}
