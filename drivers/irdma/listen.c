// SPDX-License-Identifier: GPL-2.0-only
/*
 * Listeners, and what steers segments away from the host's TCP. The device knows no
 * wildcard address, so a listener has a filter for each of the port's that it covers.
 */

#include <net/ipv6.h>

#include "iwarp.h"

struct irdma_door {
	struct list_head link;
	struct irdma_address address;
	struct irdma_filter_desc filter;
};

/* Returns the port. The interface is set only where the address needs one. */
u16 irdma_read_sockaddr(const struct sockaddr_storage *from, struct irdma_address *address)
{
	const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)from;
	const struct sockaddr_in *four = (const struct sockaddr_in *)from;

	memset(address, 0, sizeof(*address));
	if (from->ss_family == AF_INET) {
		ipv6_addr_set_v4mapped(four->sin_addr.s_addr, &address->ip);
		return ntohs(four->sin_port);
	}

	address->ip = six->sin6_addr;
	if (ipv6_addr_type(&address->ip) & IPV6_ADDR_LINKLOCAL)
		address->ifindex = six->sin6_scope_id;
	return ntohs(six->sin6_port);
}

static bool irdma_address_is(const struct irdma_address *address, const struct irdma_address *like)
{
	return ipv6_addr_equal(&address->ip, &like->ip) &&
	       (!like->ifindex || like->ifindex == address->ifindex);
}

/* Finds one of the port's addresses. The result lasts until irdma_addresses_update(). */
const struct irdma_address *irdma_address_find(const struct irdma_iwarp *iwarp,
					       const struct irdma_address *like, bool by_vlan)
{
	for (u32 i = 0; i < iwarp->address_count; i++) {
		const struct irdma_address *address = &iwarp->addresses[i];

		if (irdma_address_is(address, like) && (!by_vlan || address->vlan == like->vlan))
			return address;
	}
	return NULL;
}

int irdma_port_get(struct irdma_iwarp *iwarp, u16 port)
{
	unsigned long users = xa_to_value(xa_load(&iwarp->ports, port));
	int err = xa_err(xa_store(&iwarp->ports, port, xa_mk_value(users + 1), GFP_KERNEL));

	if (err || users)
		return err;

	err = irdma_cmd_set_port(iwarp->dev, port, true);
	if (err)
		xa_erase(&iwarp->ports, port);
	return err;
}

void irdma_port_put(struct irdma_iwarp *iwarp, u16 port)
{
	unsigned long users = xa_to_value(xa_load(&iwarp->ports, port)) - 1;

	if (users) {
		/* The entry exists, so this allocates nothing. */
		xa_store(&iwarp->ports, port, xa_mk_value(users), GFP_KERNEL);
	} else {
		xa_erase(&iwarp->ports, port);
		irdma_cmd_set_port(iwarp->dev, port, false);
	}
}

/* A listener's @tuple has no remote half. Fills in @filter, which its removal needs. */
int irdma_filter_add(struct irdma_dev *dev, struct irdma_filter_desc *filter,
		     const struct irdma_tuple *tuple, u8 priority)
{
	int err;

	*filter = (struct irdma_filter_desc) {
		.local_port = tuple->local_port,
		.remote_port = tuple->remote_port,
		.vlan = tuple->vlan,
		.tagged = tuple->vlan || irdma_needs_tag(dev),
		.listener = !tuple->remote_port,
	};
	memcpy(&filter->local, &tuple->local, sizeof(filter->local));
	memcpy(&filter->remote, &tuple->remote, sizeof(filter->remote));
	memcpy(filter->mac, dev->parent->netdev->dev_addr, ETH_ALEN);

	irdma_flows_lock(dev);
	err = irdma_priority_qset(dev, priority, &filter->qset) ?:
	      irdma_cmd_set_filter(dev, filter, true);
	irdma_flows_unlock(dev);
	return err;
}

static bool irdma_listener_covers(const struct irdma_listener *listener,
				  const struct irdma_address *address)
{
	const struct in6_addr *own = &listener->address.ip;

	if (ipv6_addr_v4mapped(own) != ipv6_addr_v4mapped(&address->ip))
		return false;
	if (ipv6_addr_v4mapped(own) ? !own->s6_addr32[3] : ipv6_addr_any(own))
		return true;
	return irdma_address_is(address, &listener->address);
}

struct irdma_listener *irdma_listener_find(struct irdma_iwarp *iwarp,
					   const struct irdma_address *address, u16 port)
{
	struct irdma_listener *listener;

	list_for_each_entry(listener, &iwarp->listeners, link)
		if (listener->port == port && irdma_listener_covers(listener, address))
			return listener;
	return NULL;
}

static int irdma_door_open(struct irdma_dev *dev, struct irdma_listener *listener,
			   const struct irdma_address *address)
{
	struct irdma_tuple tuple = {
		.local = address->ip,
		.local_port = listener->port,
		.vlan = address->vlan,
	};
	struct irdma_door *door;
	u8 priority;
	int err;

	list_for_each_entry(door, &listener->doors, link)
		if (ipv6_addr_equal(&door->address.ip, &address->ip) &&
		    door->address.vlan == address->vlan)
			return 0;

	door = kzalloc_obj(*door);
	if (!door)
		return -ENOMEM;

	door->address = *address;
	priority = irdma_host_priority(dev->parent->netdev, address,
				       irdma_priority(dev, listener->id->tos));
	err = irdma_filter_add(dev, &door->filter, &tuple, priority);
	if (err)
		kfree(door);
	else
		list_add(&door->link, &listener->doors);
	return err;
}

static void irdma_doors_close(struct irdma_iwarp *iwarp, struct irdma_listener *listener, bool all)
{
	struct irdma_door *door, *next;

	list_for_each_entry_safe(door, next, &listener->doors, link) {
		if (!all && irdma_address_find(iwarp, &door->address, true))
			continue;
		irdma_cmd_set_filter(iwarp->dev, &door->filter, false);
		list_del(&door->link);
		kfree(door);
	}
}

static int irdma_doors_update(struct irdma_iwarp *iwarp, struct irdma_listener *listener)
{
	int err = 0;

	irdma_doors_close(iwarp, listener, false);
	for (u32 i = 0; i < iwarp->address_count && !err; i++)
		if (irdma_listener_covers(listener, &iwarp->addresses[i]))
			err = irdma_door_open(iwarp->dev, listener, &iwarp->addresses[i]);
	return err;
}

/* Addresses can be added between counting and listing them. */
static int irdma_addresses_read(struct irdma_iwarp *iwarp)
{
	struct net_device *port = iwarp->dev->parent->netdev;
	u32 room = irdma_host_addresses(port, NULL, 0);
	struct irdma_address *list;
	u32 count;

	for (;; room = count) {
		list = kvcalloc(room, sizeof(*list), GFP_KERNEL);
		if (!list)
			return -ENOMEM;
		count = irdma_host_addresses(port, list, room);
		if (count <= room)
			break;
		kvfree(list);
	}

	kvfree(iwarp->addresses);
	iwarp->addresses = list;
	iwarp->address_count = count;
	return 0;
}

/* Listeners follow the port's addresses, and a connection ends with its own. */
int irdma_addresses_update(struct irdma_iwarp *iwarp)
{
	struct irdma_listener *listener;
	struct hlist_node *next;
	struct irdma_conn *conn;
	int err = irdma_addresses_read(iwarp);
	unsigned int i;

	if (err)
		return err;

	hash_for_each_safe(iwarp->conns, i, next, conn, bucket) {
		struct irdma_address local = { .ip = conn->tuple.local, .vlan = conn->tuple.vlan };

		if (!irdma_address_find(iwarp, &local, true))
			irdma_conn_input(conn, IRDMA_IN_ABORT, NULL);
	}
	list_for_each_entry(listener, &iwarp->listeners, link)
		err = irdma_doors_update(iwarp, listener) ?: err;
	return err;
}

static int irdma_listener_start(struct irdma_iwarp *iwarp, struct irdma_listener *listener)
{
	struct irdma_listener *other;
	int err;

	list_for_each_entry(other, &iwarp->listeners, link)
		if (other->port == listener->port &&
		    (irdma_listener_covers(other, &listener->address) ||
		     irdma_listener_covers(listener, &other->address)))
			return -EADDRINUSE;

	err = irdma_addresses_read(iwarp) ?: irdma_doors_update(iwarp, listener) ?:
	      irdma_port_get(iwarp, listener->port);
	if (err)
		irdma_doors_close(iwarp, listener, true);
	else
		list_add(&listener->link, &iwarp->listeners);
	return err;
}

/* With the port mapper running, the address is the one that it has reserved. */
int irdma_create_listen(struct iw_cm_id *id, int backlog)
{
	struct irdma_iwarp *iwarp = to_irdma_dev(id->device)->iwarp;
	struct irdma_listener *listener = kzalloc_obj(*listener);
	int err;

	if (!listener)
		return -ENOMEM;
	listener->id = id;
	listener->port = irdma_read_sockaddr(&id->m_local_addr, &listener->address);
	listener->backlog = max(backlog, 1);
	INIT_LIST_HEAD(&listener->doors);

	guard(mutex)(&iwarp->lock);
	err = listener->port ? irdma_listener_start(iwarp, listener) : -EINVAL;
	if (err) {
		kfree(listener);
		return err;
	}

	id->provider_data = listener;
	id->add_ref(id);
	return 0;
}

/* What has been offered can still be answered. */
int irdma_destroy_listen(struct iw_cm_id *id)
{
	struct irdma_iwarp *iwarp = to_irdma_dev(id->device)->iwarp;
	struct irdma_listener *listener = id->provider_data;
	struct irdma_conn *conn, *next;

	mutex_lock(&iwarp->lock);
	list_del(&listener->link);
	irdma_doors_close(iwarp, listener, true);

	/* Every state in which a connection has a listener has a time limit. */
	list_for_each_entry_safe(conn, next, &iwarp->timed, timed) {
		if (conn->listener != listener)
			continue;
		conn->listener = NULL;
		if (conn->state != IRDMA_CONN_OFFERED)
			irdma_conn_input(conn, IRDMA_IN_ABORT, NULL);
	}
	irdma_port_put(iwarp, listener->port);
	mutex_unlock(&iwarp->lock);

	kfree(listener);
	id->rem_ref(id);
	return 0;
}
