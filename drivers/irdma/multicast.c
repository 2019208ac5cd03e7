// SPDX-License-Identifier: GPL-2.0-only
/* Multicast groups: the device copies a group's datagrams to each of its few QPs. */

#include <linux/jhash.h>
#include <net/if_inet6.h>
#include <net/ip.h>

#include "roce.h"

#define IRDMA_NO_VLAN 0xffff

/**
 * struct irdma_group - a multicast group that has members
 * @node: in the device's table
 * @desc: what the device has been told
 * @table: the list that it reads during a command
 * @members: the QPs' numbers
 * @count: how many there are
 */
struct irdma_group {
	struct hlist_node node;
	struct irdma_group_desc desc;
	struct hca_ring table;
	u32 members[IRDMA_GROUP_MEMBERS];
	u32 count;
};

void irdma_group_mac(const union ib_gid *gid, u8 *mac)
{
	const struct in6_addr *address = (const struct in6_addr *)gid->raw;

	if (irdma_gid_is_ipv4(gid))
		ip_eth_mc_map(address->s6_addr32[3], mac);
	else
		ipv6_eth_mc_map(address, mac);
}

static u32 irdma_group_hash(const union ib_gid *gid)
{
	return jhash(gid, sizeof(*gid), 0);
}

static struct irdma_group *irdma_group_find(struct irdma_roce *roce, const union ib_gid *gid)
{
	struct irdma_group *group;

	lockdep_assert_held(&roce->groups_lock);
	hash_for_each_possible(roce->groups, group, node, irdma_group_hash(gid))
		if (!memcmp(&group->desc.gid, gid, sizeof(*gid)))
			return group;
	return NULL;
}

/* Returns the group's count of members if @qpn is none of them. */
static u32 irdma_group_place(const struct irdma_group *group, u32 qpn)
{
	u32 i;

	for (i = 0; i < group->count && group->members[i] != qpn; i++)
		;
	return i;
}

static void irdma_group_write(const struct irdma_group *group)
{
	__le64 *table = group->table.entries;
	u32 i;

	memset(table, 0, IRDMA_GROUP_MEMBERS * sizeof(*table));
	for (i = 0; i < group->count; i++)
		table[i] = cpu_to_le64(IRDMA_MEMBER_PRESENT |
				       FIELD_PREP(IRDMA_MEMBER_QPN, group->members[i]));
}

static void irdma_group_free(struct irdma_dev *dev, struct irdma_group *group)
{
	irdma_dma_free(dev, &group->table);
	hca_ids_free(&dev->groups, group->desc.id);
	kfree(group);
}

static int irdma_group_create(struct irdma_dev *dev, const union ib_gid *gid, struct irdma_qp *qp)
{
	struct irdma_group *group = kzalloc_obj(*group);
	int ret;

	if (!group)
		return -ENOMEM;
	ret = irdma_check_number(dev, hca_ids_alloc(&dev->groups, GFP_KERNEL), "multicast groups");
	if (ret < 0) {
		kfree(group);
		return ret;
	}

	group->desc = (struct irdma_group_desc) { .id = ret, .gid = *gid, .vlan = IRDMA_NO_VLAN };
	irdma_group_mac(gid, group->desc.mac);
	ret = irdma_dma_alloc(dev, &group->table, IRDMA_GROUP_MEMBERS * sizeof(__le64));
	if (!ret) {
		group->desc.members = group->table.dma;
		group->members[group->count++] = qp->desc.id;
		irdma_group_write(group);

		irdma_flows_lock(dev);
		group->desc.qset = qp->flow.qset;
		ret = irdma_cmd_create_group(dev, &group->desc);
		irdma_flows_unlock(dev);
	}
	if (ret)
		irdma_group_free(dev, group);
	else
		hash_add(dev->roce->groups, &group->node, irdma_group_hash(gid));
	return ret;
}

/* The core has checked that the QP is UD and that the address is a group's. */
int irdma_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct irdma_dev *dev = to_irdma_dev(ibqp->device);
	struct irdma_group *group;
	int err;

	guard(mutex)(&dev->roce->groups_lock);
	group = irdma_group_find(dev->roce, gid);
	if (!group)
		return irdma_group_create(dev, gid, to_irdma_qp(ibqp));
	if (irdma_group_place(group, ibqp->qp_num) < group->count)
		return 0;
	if (group->count == IRDMA_GROUP_MEMBERS)
		return -ENOMEM;

	group->members[group->count++] = ibqp->qp_num;
	irdma_group_write(group);
	err = irdma_cmd_modify_group(dev, &group->desc);
	if (err) {
		group->count--;
		irdma_group_write(group);
	}
	return err;
}

/* This cannot fail, since the core would never let the QP be destroyed. */
int irdma_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct irdma_dev *dev = to_irdma_dev(ibqp->device);
	struct irdma_group *group;
	u32 place;

	guard(mutex)(&dev->roce->groups_lock);
	group = irdma_group_find(dev->roce, gid);
	if (!group)
		return 0;
	place = irdma_group_place(group, ibqp->qp_num);
	if (place == group->count)
		return 0;

	group->members[place] = group->members[--group->count];
	irdma_group_write(group);
	if (!group->count) {
		hash_del(&group->node);
		irdma_cmd_destroy_group(dev, &group->desc);
		irdma_group_free(dev, group);
	} else if (irdma_cmd_modify_group(dev, &group->desc)) {
		/* The next QP of that number would get the group's datagrams. */
		irdma_fail(dev, "a QP could not leave a multicast group");
	}
	return 0;
}
