// SPDX-License-Identifier: GPL-2.0-only
/* What iWARP borrows from the host's network stack: addresses, routes and neighbours. */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "iwarp.h"

static struct net_device *irdma_below_vlan(struct net_device *netdev)
{
	return is_vlan_dev(netdev) ? vlan_dev_real_dev(netdev) : netdev;
}

/* Counts an interface's addresses on from @count, and lists those that there is room for. */
static u32 irdma_list_addresses(struct net_device *netdev, struct irdma_address *list, u32 room,
				u32 count)
{
	struct irdma_address address = {
		.ifindex = netdev->ifindex,
		.vlan = is_vlan_dev(netdev) ? vlan_dev_vlan_id(netdev) : 0,
	};
	struct in_device *ipv4 = __in_dev_get_rcu(netdev);
	struct inet6_dev *ipv6 = __in6_dev_get(netdev);
	const struct inet6_ifaddr *six;
	const struct in_ifaddr *four;

	if (ipv4) {
		in_dev_for_each_ifa_rcu(four, ipv4) {
			ipv6_addr_set_v4mapped(four->ifa_local, &address.ip);
			if (count++ < room)
				list[count - 1] = address;
		}
	}
	if (ipv6) {
		read_lock_bh(&ipv6->lock);
		list_for_each_entry(six, &ipv6->addr_list, if_list) {
			address.ip = six->addr;
			if (count++ < room)
				list[count - 1] = address;
		}
		read_unlock_bh(&ipv6->lock);
	}
	return count;
}

/* Returns how many addresses @port and its VLANs have, which may be more than @room. */
u32 irdma_host_addresses(struct net_device *port, struct irdma_address *list, u32 room)
{
	struct net_device *netdev;
	u32 count = 0;

	rcu_read_lock();
	for_each_netdev_rcu(dev_net(port), netdev)
		if (irdma_below_vlan(netdev) == port)
			count = irdma_list_addresses(netdev, list, room, count);
	rcu_read_unlock();
	return count;
}

static struct dst_entry *irdma_route(struct net *net, const struct irdma_address *from,
				     const struct in6_addr *to)
{
	struct flowi6 six = { .flowi6_oif = from->ifindex, .saddr = from->ip, .daddr = *to };
	struct flowi4 four = {
		.flowi4_oif = from->ifindex,
		.saddr = from->ip.s6_addr32[3],
		.daddr = to->s6_addr32[3],
	};
	struct rtable *route;

	if (!ipv6_addr_v4mapped(to))
		return IS_ENABLED(CONFIG_IPV6) ? ip6_route_output(net, NULL, &six) : NULL;

	route = ip_route_output_key(net, &four);
	return IS_ERR(route) ? NULL : &route->dst;
}

/* Does not wait for a neighbour that is unknown, but has the stack look for it. */
int irdma_host_next_hop(struct net_device *port, const struct irdma_address *from,
			const struct in6_addr *to, u8 *mac)
{
	const void *key = ipv6_addr_v4mapped(to) ? (const void *)&to->s6_addr32[3] : to;
	struct neighbour *neighbour = NULL;
	char found[MAX_ADDR_LEN] = {};
	struct dst_entry *dst;
	struct net *net;

	rcu_read_lock();
	net = dev_net(port);
	dst = irdma_route(net, from, to);
	if (dst && !dst->error)
		neighbour = dst_neigh_lookup(dst, key);
	dst_release(dst);
	rcu_read_unlock();
	if (!neighbour)
		return -ENETUNREACH;

	if (neighbour->dev->ifindex == from->ifindex) {
		if (READ_ONCE(neighbour->nud_state) & NUD_VALID)
			neigh_ha_snapshot(found, neighbour, neighbour->dev);
		neigh_event_send(neighbour, NULL);
	}
	neigh_release(neighbour);
	memcpy(mac, found, ETH_ALEN);
	return is_valid_ether_addr(mac) ? 0 : -EHOSTUNREACH;
}

/* A VLAN interface has its own map of priorities. */
u8 irdma_host_priority(struct net_device *port, const struct irdma_address *from, u8 priority)
{
	struct net_device *netdev;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(dev_net(port), from->ifindex);
	if (netdev && is_vlan_dev(netdev))
		priority = vlan_dev_get_egress_qos_mask(netdev, priority) >> VLAN_PRIO_SHIFT;
	rcu_read_unlock();
	return priority;
}

/* May be called in atomic context. */
static int irdma_address_event(struct net_device *netdev)
{
	struct ib_device *ibdev = ib_device_get_by_netdev(irdma_below_vlan(netdev),
							  RDMA_DRIVER_IRDMA);

	if (!ibdev)
		return NOTIFY_DONE;

	if (to_irdma_dev(ibdev)->iwarp)
		irdma_iwarp_refresh(to_irdma_dev(ibdev));
	ib_device_put(ibdev);
	return NOTIFY_OK;
}

static int irdma_ipv4_event(struct notifier_block *notifier, unsigned long what, void *address)
{
	return irdma_address_event(((struct in_ifaddr *)address)->ifa_dev->dev);
}

static int irdma_ipv6_event(struct notifier_block *notifier, unsigned long what, void *address)
{
	return irdma_address_event(((struct inet6_ifaddr *)address)->idev->dev);
}

static struct notifier_block irdma_ipv4_notifier = { .notifier_call = irdma_ipv4_event };
static struct notifier_block irdma_ipv6_notifier = { .notifier_call = irdma_ipv6_event };

int irdma_addresses_watch(void)
{
	int err = register_inetaddr_notifier(&irdma_ipv4_notifier);

	if (err)
		return err;

	err = register_inet6addr_notifier(&irdma_ipv6_notifier);
	if (err)
		unregister_inetaddr_notifier(&irdma_ipv4_notifier);
	return err;
}

void irdma_addresses_unwatch(void)
{
	unregister_inet6addr_notifier(&irdma_ipv6_notifier);
	unregister_inetaddr_notifier(&irdma_ipv4_notifier);
}
