// SPDX-License-Identifier: GPL-2.0-only
/* The switch between the wire and the VSIs, and its rules. No frame goes from VSI to VSI. */
#include "e810.h"

#define MAX_RULES		1024
#define TYPE_AT			(2 * MAC_LEN)
#define VLAN_ID			GENMASK(11, 0)

enum entry_type {
	ENTRY_RX_RULE = 0,
	ENTRY_TX_RULE = 1,
	ENTRY_JOIN = 3,
	ENTRY_LEAVE = 4,
	ENTRY_JOIN_PRUNING = 5,
	ENTRY_LEAVE_PRUNING = 6,
};

/* A rule ends with a sample frame, of which its recipe compares some fields. */
#define RULE_RECIPE_AT		4
#define RULE_ACTION_AT		8
#define RULE_ID_AT		12
#define RULE_SAMPLE_LEN_AT	14
#define RULE_LEN		16
#define SAMPLE_LEN		16

#define LIST_ID_AT		4
#define LIST_COUNT_AT		6
#define LIST_LEN		8

enum recipe {
	BY_TYPE = 0,
	BY_MAC = 1,
	BY_MAC_AND_VLAN = 2,
	BY_CAST = 3,
	BY_VLAN = 4,
	BY_NOTHING = 5,
	BY_TYPE_AND_MAC = 8,
	BY_CAST_AND_VLAN = 9,
};

#define ACTION_KIND		GENMASK(1, 0)
#define ACTION_FORWARD		0
#define ACTION_PRUNE		2
#define ACTION_TARGET		GENMASK(13, 4)
#define ACTION_TO_LIST		BIT(14)
#define ACTION_DROP		BIT(18)

static struct rule {
	bool used;
	bool for_tx;
	enum recipe recipe;
	u32 action;
	u8 sample[SAMPLE_LEN];
} rules[MAX_RULES];

/* No rule from here on has been used. */
static struct rule *rules_end = rules;
static u32 lists[E810_VSI_LISTS];

enum change {
	ADD,
	UPDATE,
	REMOVE,
};

static enum admin_status add_rule(u8 *entry)
{
	u16 recipe = load_le(entry + RULE_RECIPE_AT, 2);
	u32 action = load_le(entry + RULE_ACTION_AT, 4);
	struct rule *rule = rules;

	if (recipe > BY_NOTHING && recipe != BY_TYPE_AND_MAC && recipe != BY_CAST_AND_VLAN)
		return admin_refuse("not-offered", "a switch rule with recipe %u", recipe);
	if (field_get(ACTION_KIND, action) != (recipe == BY_VLAN ? ACTION_PRUNE : ACTION_FORWARD))
		return admin_refuse("not-offered", "a switch rule with action %#x", action);
	while (rule < rules_end && rule->used)
		rule++;
	if (rule == rules + MAX_RULES)
		return ADMIN_FULL;
	rules_end = MAX(rules_end, rule + 1);
	*rule = (struct rule){ true, load_le(entry, 2) == ENTRY_TX_RULE, recipe, action, {} };
	memcpy(rule->sample, entry + RULE_LEN,
	       MIN(SAMPLE_LEN, load_le(entry + RULE_SAMPLE_LEN_AT, 2)));
	store_le(entry + RULE_ID_AT, 2, rule - rules);
	return ADMIN_OK;
}

static enum admin_status change_rule(u8 *entry, enum change change)
{
	u16 id = load_le(entry + RULE_ID_AT, 2);

	if (change == ADD)
		return add_rule(entry);
	if (id >= MAX_RULES || !rules[id].used)
		return ADMIN_NOT_FOUND;
	rules[id].used = change == UPDATE;
	rules[id].action = load_le(entry + RULE_ACTION_AT, 4);
	return ADMIN_OK;
}

static enum admin_status change_list(const u8 *entry, bool join)
{
	u16 id = load_le(entry + LIST_ID_AT, 2);

	if (id >= E810_VSI_LISTS)
		return admin_refuse("command-field", "the switch has no VSI list %u", id);
	for (u16 i = 0; i < load_le(entry + LIST_COUNT_AT, 2); i++) {
		u32 bit = e810_vsi_bit(load_le(entry + LIST_LEN + 2 * i, 2));

		lists[id] = join ? lists[id] | bit : lists[id] & ~bit;
	}
	return ADMIN_OK;
}

/* Moves @at past the entry. */
static enum admin_status change_entry(struct admin_command *cmd, size_t *at, enum change change)
{
	u8 *entry = cmd->buffer + *at;
	u16 type;

	if (!admin_holds(cmd, *at + LIST_LEN))
		return ADMIN_INVALID;
	type = load_le(entry, 2);
	if (type >= ENTRY_JOIN && type <= ENTRY_LEAVE_PRUNING) {
		*at += LIST_LEN + 2 * load_le(entry + LIST_COUNT_AT, 2);
		return admin_holds(cmd, *at) ?
		       change_list(entry, type == ENTRY_JOIN || type == ENTRY_JOIN_PRUNING) :
		       ADMIN_INVALID;
	}
	if (type > ENTRY_TX_RULE)
		return admin_refuse("not-offered", "a switch rule of type %u", type);
	if (!admin_holds(cmd, *at + RULE_LEN))
		return ADMIN_INVALID;
	*at += RULE_LEN + load_le(entry + RULE_SAMPLE_LEN_AT, 2);
	return admin_holds(cmd, *at) ? change_rule(entry, change) : ADMIN_INVALID;
}

static enum admin_status change_entries(struct admin_command *cmd, enum change change)
{
	u16 count = trace_field(cmd->record, "count", load_le(cmd->params, 2));
	enum admin_status status = ADMIN_OK;

	for (size_t at = 0; count && status == ADMIN_OK; count--)
		status = change_entry(cmd, &at, change);
	return status;
}

enum admin_status e810_add_rules(struct admin_command *cmd)
{
	return change_entries(cmd, ADD);
}

enum admin_status e810_update_rules(struct admin_command *cmd)
{
	return change_entries(cmd, UPDATE);
}

enum admin_status e810_remove_rules(struct admin_command *cmd)
{
	return change_entries(cmd, REMOVE);
}

void e810_forget_vsi_list(u16 id)
{
	lists[id] = 0;
}

static bool is_tagged(const u8 *frame, size_t len)
{
	return len >= ETH_HLEN + ETHER_TAG_LEN && load_be(frame + TYPE_AT, 2) == ETH_P_8021Q;
}

static bool matches(const struct rule *rule, const u8 *frame, size_t len)
{
	bool tagged = is_tagged(frame, len);
	u16 vlan = tagged ? load_be(frame + ETH_HLEN, 2) & VLAN_ID : 0;
	bool same_vlan = vlan == (load_be(rule->sample + ETH_HLEN, 2) & VLAN_ID);
	u16 type = load_be(frame + TYPE_AT + tagged * ETHER_TAG_LEN, 2);
	bool same_type = type == load_be(rule->sample + TYPE_AT, 2);
	bool same_mac = !memcmp(frame, rule->sample, MAC_LEN);
	bool same_cast = port_cast_of(frame) == port_cast_of(rule->sample);
	const bool verdicts[] = {
		[BY_TYPE] = same_type,
		[BY_MAC] = same_mac,
		[BY_MAC_AND_VLAN] = same_mac && same_vlan,
		[BY_CAST] = same_cast,
		[BY_VLAN] = same_vlan,
		[BY_NOTHING] = true,
		[BY_TYPE_AND_MAC] = same_type && same_mac,
		[BY_CAST_AND_VLAN] = same_cast && same_vlan,
	};

	return rule->used && verdicts[rule->recipe];
}

static u32 targets(const struct rule *rule)
{
	u16 target = field_get(ACTION_TARGET, rule->action);

	return rule->action & ACTION_TO_LIST ? lists[target] : e810_vsi_bit(target);
}

/* Rules that look at an address or a VLAN hold in both directions. */
static bool holds_on_receive(const struct rule *rule)
{
	return !rule->for_tx || rule->recipe == BY_MAC || rule->recipe == BY_MAC_AND_VLAN ||
	       rule->recipe == BY_VLAN;
}

static void deliver(const struct e810_vsi *vsi, const u8 *frame, size_t len)
{
	u32 own = vsi->number * sizeof(u64);

	port_count_frame(E810_VSI_RX_BYTES + own, E810_VSI_RX_FRAMES + own, E810_VSI_CAST_STRIDE,
			 frame, len);
	if (!e810_steers_rdma(vsi->number) || !rdma_receive(frame, len))
		e810_vsi_deliver(vsi, frame, len);
}

void e810_switch_receive(const u8 *frame, size_t len)
{
	u32 chosen = 0, in_vlan = 0;
	bool dropped = false;
	bool delivered = false;

	if (!port_link_admits(len))
		return;
	port_count_frame(E810_PORT_RX_BYTES, E810_PORT_RX_FRAMES, E810_PORT_CAST_STRIDE, frame,
			 len);
	for (const struct rule *rule = rules; rule < rules_end; rule++) {
		if (!holds_on_receive(rule) || !matches(rule, frame, len))
			continue;
		if (rule->recipe == BY_VLAN)
			in_vlan |= targets(rule);
		else if (rule->action & ACTION_DROP)
			dropped = true;
		else
			chosen |= targets(rule);
	}
	for (unsigned int bit = 0; !dropped && bit < E810_VSIS; bit++) {
		const struct e810_vsi *vsi = chosen & BIT(bit) ? e810_vsi_of_bit(bit) : NULL;

		if (vsi && (in_vlan & BIT(bit) || !e810_vsi_prunes_vlans(vsi))) {
			deliver(vsi, frame, len);
			delivered = true;
		}
	}
	if (!delivered)
		count("port", "dropped_by_switch");
}

void e810_switch_send(u16 vsi, const u8 *frame, size_t len)
{
	u32 own = vsi * sizeof(u64);

	for (const struct rule *rule = rules; rule < rules_end; rule++) {
		if (rule->for_tx && rule->action & ACTION_DROP && matches(rule, frame, len)) {
			count("port", "dropped_by_switch");
			return;
		}
	}
	if (!port_link_is_up()) {
		count("port", "dropped_link_down");
		return;
	}
	port_count_frame(E810_VSI_TX_BYTES + own, E810_VSI_TX_FRAMES + own, E810_VSI_CAST_STRIDE,
			 frame, len);
	port_count_frame(E810_PORT_TX_BYTES, E810_PORT_TX_FRAMES, E810_PORT_CAST_STRIDE, frame,
			 len);
	count("port", "sent");
	net_send(frame, len);
}

void e810_switch_reset(void)
{
	memset(rules, 0, sizeof(rules));
	memset(lists, 0, sizeof(lists));
	rules_end = rules;
}
