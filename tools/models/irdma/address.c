// SPDX-License-Identifier: GPL-2.0-only
/* The ARP table, address handles and multicast groups. */
#include "function.h"

#define MAC_BITS	GENMASK_ULL(47, 0)

const struct layout arp_layout[] = {
	{ "mac", IN_CMD(arp.mac), AS_ADDRESS, MAC_BITS },
	{ "permanent", IN_HEADER, AS_FIELD, IRDMA_ARP_PERMANENT },
	{ "present", IN_HEADER, AS_FIELD, IRDMA_ARP_PRESENT },
	{ "arp", IN_HEADER, AS_ID, IRDMA_ARP_INDEX },
	{}
};

const struct layout ah_layout[] = {
	{ "mac", IN_CMD(ah.mac), AS_ADDRESS, IRDMA_SOURCE_MAC },
	{ "pd", IN_CMD(ah.link), AS_ID, IRDMA_AH_PD_LOW },
	{ "traffic_class", IN_CMD(ah.link), AS_FIELD, IRDMA_AH_TRAFFIC_CLASS },
	{ "vlan_tag", IN_CMD(ah.link), AS_FIELD, IRDMA_AH_VLAN_TAG },
	{ "arp", IN_CMD(ah.route), AS_ID, IRDMA_AH_ARP },
	{ "hop_limit", IN_CMD(ah.route), AS_FIELD, IRDMA_AH_HOP_LIMIT },
	{ "pd_high", IN_CMD(ah.route), AS_ID, IRDMA_AH_PD_HIGH },
	{ "flow_label", IN_CMD(ah.route), AS_ID, IRDMA_AH_FLOW_LABEL },
	{ "loopback", IN_HEADER, AS_FIELD, IRDMA_AH_LOOPBACK },
	{ "tagged", IN_HEADER, AS_FIELD, IRDMA_AH_TAGGED },
	{ "ipv4", IN_HEADER, AS_FIELD, IRDMA_AH_IPV4 },
	{ "ah", IN_HEADER, AS_ID, IRDMA_AH_NUMBER },
	{ "destination_low", IN_CMD(ah.destination.low), AS_ADDRESS, WHOLE },
	{ "destination_high", IN_CMD(ah.destination.high), AS_ADDRESS, WHOLE },
	{ "source_low", IN_CMD(ah.source.low), AS_ADDRESS, WHOLE },
	{ "source_high", IN_CMD(ah.source.high), AS_ADDRESS, WHOLE },
	{}
};

const struct layout group_layout[] = {
	{ "mac", IN_CMD(group.mac), AS_ADDRESS, MAC_BITS },
	{ "vlan", IN_CMD(group.link), AS_FIELD, IRDMA_GROUP_VLAN },
	{ "qset", IN_CMD(group.link), AS_ID, IRDMA_GROUP_QSET },
	{ "ipv4", IN_HEADER, AS_FIELD, IRDMA_GROUP_IPV4 },
	{ "tagged", IN_HEADER, AS_FIELD, IRDMA_GROUP_TAGGED },
	{ "group", IN_HEADER, AS_ID, IRDMA_GROUP_NUMBER },
	{ "members", IN_CMD(group.members), AS_ADDRESS, WHOLE },
	{ "address_low", IN_CMD(group.address.low), AS_ADDRESS, WHOLE },
	{ "address_high", IN_CMD(group.address.high), AS_ADDRESS, WHOLE },
	{}
};

void gid_from_ip(u8 gid[GID_LEN], const struct irdma_ip *ip, bool ipv4)
{
	u8 address[4];

	store_be(gid, sizeof(u64), le64toh(ip->high));
	store_be(gid + sizeof(u64), sizeof(u64), le64toh(ip->low));
	store_be(address, sizeof(address), le64toh(ip->low));
	if (ipv4)
		roce_gid_from_ipv4(gid, address);
}

/* An entry may go while it is in use. The next send then fails. */
bool cmd_set_arp(struct command *cmd)
{
	u32 index = field_get(IRDMA_ARP_INDEX, cmd->header);
	struct arp *arp = object_find(KIND_ARP, index);

	if (!(cmd->header & IRDMA_ARP_PRESENT))
		return object_destroy(object_named(KIND_ARP, index));
	if (!in_range("the permanent flag", field_get(IRDMA_ARP_PERMANENT, cmd->header), 1, 1) ||
	    (!arp && !object_is_new(KIND_ARP, index)))
		return false;
	arp = arp ?: object_new(KIND_ARP, index);
	store_be(arp->mac, MAC_LEN, le64toh(cmd->in.arp.mac));
	qp_follow_arp(arp);
	return true;
}

bool cmd_create_ah(struct command *cmd)
{
	const struct irdma_cmd_ah *in = &cmd->in.ah;
	u32 id = field_get(IRDMA_AH_NUMBER, cmd->header), arp = GET(IRDMA_AH_ARP, in->route);
	struct roce_av av = {
		.vlan_tci = cmd->header & IRDMA_AH_TAGGED ? GET(IRDMA_AH_VLAN_TAG, in->link) : 0,
		.flow_label = GET(IRDMA_AH_FLOW_LABEL, in->route),
		.traffic_class = GET(IRDMA_AH_TRAFFIC_CLASS, in->link),
		.hop_limit = GET(IRDMA_AH_HOP_LIMIT, in->route),
		.own_copy = cmd->header & IRDMA_AH_LOOPBACK,
	};
	struct ah *ah;

	gid_from_ip(av.sgid, &in->source, cmd->header & IRDMA_AH_IPV4);
	gid_from_ip(av.dgid, &in->destination, cmd->header & IRDMA_AH_IPV4);
	store_be(av.smac, MAC_LEN, GET(IRDMA_SOURCE_MAC, in->mac));
	if (!av.own_copy && !memcmp(av.sgid, av.dgid, GID_LEN))
		return refuse("command-field", "AH %u leads to itself without loopback", id);
	if (!object_named(KIND_ARP, arp) || !object_is_new(KIND_AH, id))
		return false;
	ah = object_new(KIND_AH, id);
	ah->pd = GET(IRDMA_AH_PD_HIGH, in->route) << 16 | GET(IRDMA_AH_PD_LOW, in->link);
	ah->arp = arp;
	ah->av = av;
	return true;
}

bool cmd_destroy_ah(struct command *cmd)
{
	return object_destroy(object_named(KIND_AH, field_get(IRDMA_AH_NUMBER, cmd->header)));
}

static struct group *find_group(const u8 gid[GID_LEN])
{
	for (struct group *group = NULL; (group = object_next(KIND_GROUP, group));)
		if (!memcmp(group->gid, gid, GID_LEN))
			return group;
	return NULL;
}

unsigned int group_members(void *dev, const u8 gid[GID_LEN], u32 qpns[ROCE_MAX_MEMBERS])
{
	const struct group *group = find_group(gid);

	if (!group)
		return 0;
	memcpy(qpns, group->qpns, sizeof(group->qpns));
	return group->count;
}

static bool add_member(struct group *group, u64 word)
{
	u32 qpn = field_get(IRDMA_MEMBER_QPN, word);
	const struct qp *qp = object_named(KIND_QP, qpn);

	if (!qp)
		return false;
	if ((word & ~IRDMA_MEMBER_QPN) != IRDMA_MEMBER_PRESENT || qp->kind != IRDMA_QP_UD)
		return refuse("command-field", "%#" PRIx64 " names no UD QP as a member", word);
	for (unsigned int i = 0; i < group->count; i++)
		if (group->qpns[i] == qpn)
			return refuse("command-field", "QP %u is a member twice", qpn);
	group->qpns[group->count++] = qpn;
	return true;
}

static bool read_group(struct command *cmd, struct group *group)
{
	__le64 words[IRDMA_GROUP_MEMBERS];

	*group = (struct group){};
	gid_from_ip(group->gid, &cmd->in.group.address, cmd->header & IRDMA_GROUP_IPV4);
	if (!dma_read(le64toh(cmd->in.group.members), words, sizeof(words), "a group's members"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words) && words[i]; i++)
		if (!add_member(group, le64toh(words[i])))
			return false;
	return in_range("the number of members", trace_field(cmd->record, "count", group->count), 1,
			IRDMA_GROUP_MEMBERS);
}

static void adopt(struct group *group, struct group *made)
{
	made->object = group->object;
	*group = *made;
}

bool cmd_create_group(struct command *cmd)
{
	u32 id = field_get(IRDMA_GROUP_NUMBER, cmd->header);
	struct group made;

	if (!read_group(cmd, &made))
		return false;
	if (find_group(made.gid))
		return refuse("object-exists", "another group has the address of group %u", id);
	if (!object_is_new(KIND_GROUP, id))
		return false;
	adopt(object_new(KIND_GROUP, id), &made);
	return true;
}

bool cmd_modify_group(struct command *cmd)
{
	struct group made, *group;

	group = object_named(KIND_GROUP, field_get(IRDMA_GROUP_NUMBER, cmd->header));
	if (!group || !read_group(cmd, &made))
		return false;
	if (find_group(made.gid) != group)
		return refuse("command-field", "group %u changes its address", group->object.id);
	adopt(group, &made);
	return true;
}

bool cmd_destroy_group(struct command *cmd)
{
	return object_destroy(object_named(KIND_GROUP, field_get(IRDMA_GROUP_NUMBER, cmd->header)));
}
