// SPDX-License-Identifier: GPL-2.0-only
/*
 * The device's table of peers' MAC addresses. The core resolves a MAC address for
 * each path, so an entry never changes: a peer that has moved gets another. Unused
 * entries stay for a while, which spares a returning peer two commands.
 */

#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/random.h>

#include "control.h"

#define IRDMA_ARP_HASH_BITS	12
#define IRDMA_ARP_MAX_UNUSED	1024

struct irdma_arp {
	struct hlist_node bucket;
	struct list_head unused;
	union ib_gid gid;
	u8 mac[ETH_ALEN];
	u16 index;
	u32 users;
};

/**
 * struct irdma_arps - the table
 * @ids: the device's indices
 * @seed: of the hash, since users choose the addresses
 * @max_unused: how many entries may be kept without a user
 * @lock: guards the rest, and each entry's links and users; disables interrupts
 * @unused_count: the length of @unused
 * @unused: entries without a user, the oldest first
 * @buckets: every entry that the device has
 */
struct irdma_arps {
	struct hca_ids ids;
	u32 seed;
	u32 max_unused;
	spinlock_t lock; /* see above */
	u32 unused_count;
	struct list_head unused;
	DECLARE_HASHTABLE(buckets, IRDMA_ARP_HASH_BITS);
};

int irdma_arps_start(struct irdma_dev *dev)
{
	struct irdma_arps *arps = kvzalloc(sizeof(*arps), GFP_KERNEL);

	if (!arps)
		return -ENOMEM;

	hca_ids_init(&arps->ids, 1, dev->caps.arps - 1);
	arps->seed = get_random_u32();
	arps->max_unused = min_t(u32, IRDMA_ARP_MAX_UNUSED, dev->caps.arps / 8);
	spin_lock_init(&arps->lock);
	INIT_LIST_HEAD(&arps->unused);
	dev->arps = arps;
	return 0;
}

/* The device's entries go with the memory that they are in. */
void irdma_arps_stop(struct irdma_dev *dev)
{
	struct irdma_arps *arps = dev->arps;
	struct irdma_arp *arp, *next;

	if (!arps)
		return;

	list_for_each_entry_safe(arp, next, &arps->unused, unused)
		kfree(arp);
	hca_ids_destroy(&arps->ids);
	kvfree(arps);
}

static u32 irdma_arp_hash(const struct irdma_arps *arps, const union ib_gid *gid, const u8 *mac)
{
	return jhash(mac, ETH_ALEN, jhash(gid, sizeof(*gid), arps->seed));
}

static struct irdma_arp *irdma_arp_find(struct irdma_arps *arps, const union ib_gid *gid,
					const u8 *mac)
{
	u32 hash = irdma_arp_hash(arps, gid, mac);
	struct irdma_arp *arp;
	unsigned long flags;

	spin_lock_irqsave(&arps->lock, flags);
	hash_for_each_possible(arps->buckets, arp, bucket, hash)
		if (!memcmp(&arp->gid, gid, sizeof(*gid)) && !memcmp(arp->mac, mac, ETH_ALEN))
			break;
	if (arp && !arp->users++) {
		list_del(&arp->unused);
		arps->unused_count--;
	}
	spin_unlock_irqrestore(&arps->lock, flags);
	return arp;
}

/* Two callers that race each get an entry, so nobody ever finds one that is half made. */
static struct irdma_arp *irdma_arp_add(struct irdma_dev *dev, const union ib_gid *gid,
				       const u8 *mac, bool may_sleep)
{
	gfp_t gfp = may_sleep ? GFP_KERNEL : GFP_ATOMIC;
	struct irdma_arps *arps = dev->arps;
	struct irdma_arp *arp;
	unsigned long flags;
	int err;

	arp = kzalloc_obj(*arp, gfp);
	if (!arp)
		return ERR_PTR(-ENOMEM);

	err = hca_ids_alloc(&arps->ids, gfp);
	if (err < 0)
		goto free;
	arp->index = err;

	err = irdma_cmd_add_arp(dev, arp->index, mac, may_sleep);
	if (err)
		goto free_index;

	arp->gid = *gid;
	memcpy(arp->mac, mac, ETH_ALEN);
	arp->users = 1;
	spin_lock_irqsave(&arps->lock, flags);
	hash_add(arps->buckets, &arp->bucket, irdma_arp_hash(arps, gid, mac));
	spin_unlock_irqrestore(&arps->lock, flags);
	return arp;

free_index:
	hca_ids_free(&arps->ids, arp->index);
free:
	kfree(arp);
	return ERR_PTR(err);
}

struct irdma_arp *irdma_arp_get(struct irdma_dev *dev, const union ib_gid *gid, const u8 *mac,
				bool may_sleep)
{
	return irdma_arp_find(dev->arps, gid, mac) ?: irdma_arp_add(dev, gid, mac, may_sleep);
}

void irdma_arp_put(struct irdma_dev *dev, struct irdma_arp *arp)
{
	struct irdma_arps *arps = dev->arps;
	struct irdma_arp *oldest = NULL;
	unsigned long flags;

	if (!arp)
		return;

	spin_lock_irqsave(&arps->lock, flags);
	if (!--arp->users) {
		list_add_tail(&arp->unused, &arps->unused);
		arps->unused_count++;
	}
	if (arps->unused_count > arps->max_unused) {
		oldest = list_first_entry(&arps->unused, struct irdma_arp, unused);
		list_del(&oldest->unused);
		hash_del(&oldest->bucket);
		arps->unused_count--;
	}
	spin_unlock_irqrestore(&arps->lock, flags);

	if (oldest) {
		/* Commands run in order, so the index can be used again at once. */
		irdma_cmd_delete_arp(dev, oldest->index);
		hca_ids_free(&arps->ids, oldest->index);
		kfree(oldest);
	}
}

u16 irdma_arp_index(const struct irdma_arp *arp)
{
	return arp->index;
}
