/* SPDX-License-Identifier: GPL-2.0-only */
/* RoCEv2: what roce.c, ah.c and multicast.c share. */
#ifndef IRDMA_ROCE_H
#define IRDMA_ROCE_H

#include <linux/hashtable.h>
#include <net/ipv6.h>

#include "verbs.h"

/**
 * struct irdma_roce - the transport's part of a device
 * @routes_lock: guards @routes and their use counts
 * @routes: the device's address handles that processes share
 * @groups_lock: guards @groups and their members, and nests outside the flows' lock
 * @groups: the multicast groups
 */
struct irdma_roce {
	struct mutex routes_lock; /* see above */
	DECLARE_HASHTABLE(routes, 8);
	struct mutex groups_lock; /* see above */
	DECLARE_HASHTABLE(groups, 6);
};

/**
 * struct irdma_path - the way to a peer, for an address handle or a connected QP
 * @desc: its headers, with zeroed padding; only a handle has a number and a PD
 * @arp: the entry for the peer's MAC address, held; NULL while there is no path
 * @dmac: that address
 * @priority: its user priority
 * @sgid_index: for queries
 * @sl: for queries
 */
struct irdma_path {
	struct irdma_ah_desc desc;
	struct irdma_arp *arp;
	u8 dmac[ETH_ALEN];
	u8 priority;
	u8 sgid_index;
	u8 sl;
};

struct irdma_route;

struct irdma_roce_ah {
	struct irdma_ah ah;
	struct irdma_path path;
	struct irdma_route *route;
};

static inline bool irdma_gid_is_ipv4(const union ib_gid *gid)
{
	return ipv6_addr_v4mapped((const struct in6_addr *)gid->raw);
}

/* roce.c */
int irdma_roce_add(struct irdma_dev *dev);
void irdma_roce_remove(struct irdma_dev *dev);

/* ah.c */
int irdma_path_find(struct irdma_dev *dev, struct irdma_path *path, const struct rdma_ah_attr *attr,
		    bool may_sleep);
void irdma_path_query(const struct irdma_path *path, struct rdma_ah_attr *attr);
int irdma_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int irdma_create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			 struct ib_udata *udata);
int irdma_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int irdma_destroy_ah(struct ib_ah *ibah, u32 flags);

/* multicast.c */
void irdma_group_mac(const union ib_gid *gid, u8 *mac);
int irdma_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int irdma_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);

#endif
