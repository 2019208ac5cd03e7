// SPDX-License-Identifier: GPL-2.0-only
/* Paths to RoCEv2 peers, and address handles. */

#include <linux/if_vlan.h>
#include <linux/jhash.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "common/udata.h"
#include "roce.h"

#define IRDMA_NO_TAG 0xffff

/*
 * Programs make a handle for each QP that they talk to, and the device has few.
 * So equal handles of one PD share one of the device's. Its @key has no number.
 */
struct irdma_route {
	struct hlist_node node;
	struct irdma_ah_desc key;
	u32 number;
	u32 users;
};

static struct irdma_roce_ah *to_roce_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct irdma_roce_ah, ah.ibah);
}

/* A VLAN interface has its own map of priorities. */
static u8 irdma_egress_priority(const struct ib_gid_attr *source, u8 priority)
{
	struct net_device *netdev;

	rcu_read_lock();
	netdev = rcu_dereference(source->ndev);
	if (netdev && is_vlan_dev(netdev))
		priority = vlan_dev_get_egress_qos_mask(netdev, priority) >> VLAN_PRIO_SHIFT;
	rcu_read_unlock();
	return priority;
}

static bool irdma_is_own_address(const struct irdma_ah_desc *desc)
{
	const struct in6_addr *peer = (const struct in6_addr *)desc->dgid.raw;

	return !memcmp(&desc->sgid, &desc->dgid, sizeof(desc->dgid)) || ipv6_addr_loopback(peer) ||
	       ipv6_addr_v4mapped_loopback(peer);
}

/*
 * The core has checked that there is a GRH, and found the source GID. On success the
 * caller holds path->arp.
 */
int irdma_path_find(struct irdma_dev *dev, struct irdma_path *path, const struct rdma_ah_attr *attr,
		    bool may_sleep)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	bool group = rdma_is_multicast_addr((struct in6_addr *)grh->dgid.raw);
	struct irdma_ah_desc *desc = &path->desc;
	struct irdma_arp *arp;
	u16 vlan;
	int err;

	memset(path, 0, sizeof(*path));
	if (!grh->sgid_attr || grh->flow_label > IB_GRH_FLOWLABEL_MASK ||
	    irdma_gid_is_ipv4(&grh->sgid_attr->gid) != irdma_gid_is_ipv4(&grh->dgid))
		return -EINVAL;
	err = rdma_read_gid_l2_fields(grh->sgid_attr, &vlan, desc->smac);
	if (err)
		return err;

	path->sgid_index = grh->sgid_index;
	path->sl = rdma_ah_get_sl(attr);
	path->priority = irdma_egress_priority(grh->sgid_attr,
					       irdma_priority(dev, grh->traffic_class));
	desc->sgid = grh->sgid_attr->gid;
	desc->dgid = grh->dgid;
	desc->flow_label = grh->flow_label;
	desc->traffic_class = grh->traffic_class;
	desc->hop_limit = grh->hop_limit;
	desc->loopback = group || irdma_is_own_address(desc);

	if (vlan >= VLAN_N_VID && irdma_needs_tag(dev))
		vlan = 0;
	desc->tagged = vlan < VLAN_N_VID;
	desc->tag = desc->tagged ? vlan | FIELD_PREP(VLAN_PRIO_MASK, path->priority) : IRDMA_NO_TAG;

	if (group)
		irdma_group_mac(&desc->dgid, path->dmac);
	else
		memcpy(path->dmac, attr->roce.dmac, ETH_ALEN);
	arp = irdma_arp_get(dev, &desc->dgid, path->dmac, may_sleep);
	if (IS_ERR(arp))
		return PTR_ERR(arp);
	path->arp = arp;
	desc->arp = irdma_arp_index(arp);
	return 0;
}

void irdma_path_query(const struct irdma_path *path, struct rdma_ah_attr *attr)
{
	union ib_gid dgid = path->desc.dgid;

	memset(attr, 0, sizeof(*attr));
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	memcpy(attr->roce.dmac, path->dmac, ETH_ALEN);
	rdma_ah_set_grh(attr, &dgid, path->desc.flow_label, path->sgid_index, path->desc.hop_limit,
			path->desc.traffic_class);
	rdma_ah_set_sl(attr, path->sl);
	rdma_ah_set_port_num(attr, IRDMA_PORT);
}

static int irdma_handle_add(struct irdma_dev *dev, struct irdma_ah_desc *desc, bool may_sleep)
{
	int ret = hca_ids_alloc(&dev->ahs, may_sleep ? GFP_KERNEL : GFP_ATOMIC);

	if (irdma_check_number(dev, ret, "address handles") < 0)
		return ret;

	desc->id = ret;
	ret = irdma_cmd_create_ah(dev, desc, may_sleep);
	if (ret)
		hca_ids_free(&dev->ahs, desc->id);
	return ret;
}

static void irdma_handle_remove(struct irdma_dev *dev, const struct irdma_ah_desc *desc)
{
	irdma_cmd_destroy_ah(dev, desc);
	hca_ids_free(&dev->ahs, desc->id);
}

/* Gives @desc the number of an equal handle, which is made if there is none. */
static struct irdma_route *irdma_route_get(struct irdma_dev *dev, struct irdma_ah_desc *desc)
{
	u32 hash = jhash(desc, sizeof(*desc), 0);
	struct irdma_route *route;
	int err;

	guard(mutex)(&dev->roce->routes_lock);
	hash_for_each_possible(dev->roce->routes, route, node, hash) {
		if (!memcmp(&route->key, desc, sizeof(*desc))) {
			route->users++;
			desc->id = route->number;
			return route;
		}
	}

	route = kzalloc_obj(*route);
	if (!route)
		return ERR_PTR(-ENOMEM);
	memcpy(&route->key, desc, sizeof(*desc));

	err = irdma_handle_add(dev, desc, true);
	if (err) {
		kfree(route);
		return ERR_PTR(err);
	}
	route->number = desc->id;
	route->users = 1;
	hash_add(dev->roce->routes, &route->node, hash);
	return route;
}

static void irdma_route_put(struct irdma_dev *dev, struct irdma_route *route,
			    const struct irdma_ah_desc *desc)
{
	guard(mutex)(&dev->roce->routes_lock);
	if (--route->users)
		return;

	hash_del(&route->node);
	kfree(route);
	irdma_handle_remove(dev, desc);
}

static int irdma_ah_init(struct irdma_roce_ah *ah, const struct rdma_ah_init_attr *init, bool share)
{
	struct irdma_dev *dev = to_irdma_dev(ah->ah.ibah.device);
	bool may_sleep = init->flags & RDMA_CREATE_AH_SLEEPABLE;
	int err = irdma_path_find(dev, &ah->path, init->ah_attr, may_sleep);

	if (err)
		return err;

	ah->path.desc.pd = irdma_pd_number(ah->ah.ibah.pd);
	if (share) {
		ah->route = irdma_route_get(dev, &ah->path.desc);
		err = PTR_ERR_OR_ZERO(ah->route);
	} else {
		err = irdma_handle_add(dev, &ah->path.desc, may_sleep);
	}
	if (err)
		irdma_arp_put(dev, ah->path.arp);
	ah->ah.number = ah->path.desc.id;
	return err;
}

int irdma_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	return irdma_ah_init(to_roce_ah(ibah), init, false);
}

int irdma_create_user_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct irdma_roce_ah *ah = to_roce_ah(ibah);
	struct irdma_create_ah_resp resp = {};
	int err;

	if (udata->outlen < sizeof(resp))
		return -EINVAL;
	err = hca_udata_none(udata) ?: irdma_ah_init(ah, init, true);
	if (err)
		return err;

	resp.ah_id = ah->ah.number;
	err = hca_udata_write(udata, &resp);
	if (err)
		irdma_destroy_ah(ibah, RDMA_DESTROY_AH_SLEEPABLE);
	return err;
}

int irdma_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	irdma_path_query(&to_roce_ah(ibah)->path, attr);
	return 0;
}

/* Sleeps only for a handle of a process, whose caller always may. */
int irdma_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct irdma_dev *dev = to_irdma_dev(ibah->device);
	struct irdma_roce_ah *ah = to_roce_ah(ibah);

	if (ah->route)
		irdma_route_put(dev, ah->route, &ah->path.desc);
	else
		irdma_handle_remove(dev, &ah->path.desc);
	irdma_arp_put(dev, ah->path.arp);
	return 0;
}
