// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the RoCE ports in step with their interfaces. On Azure each is usually
 * the slave of a synthetic one, which then has the addresses.
 */

#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>

#include "verbs.h"

/**
 * struct mana_ib_address - an address that the device answers to
 * @link: in the device's list
 * @is_mac: @mac counts, and not @gid
 * @users: the GID table entries with this address, on any port or interface
 * @gid: an IP address
 * @mac: a MAC address. No shipped driver removes one, so neither does this.
 */
struct mana_ib_address {
	struct list_head link;
	bool is_mac;
	unsigned int users;
	union {
		union ib_gid gid;
		u8 mac[ETH_ALEN];
	};
};

/* Returns the device's entry that is like @wanted, adding one if need be. */
static struct mana_ib_address *mana_ib_get_address(struct mana_ib_dev *dev,
						   const struct mana_ib_address *wanted)
{
	size_t size = wanted->is_mac ? sizeof(wanted->mac) : sizeof(wanted->gid);
	struct mana_ib_address *address;
	int err;

	lockdep_assert_held(&dev->address_lock);
	list_for_each_entry(address, &dev->addresses, link)
		if (address->is_mac == wanted->is_mac && !memcmp(&address->gid, &wanted->gid, size))
			return address;

	address = kmemdup(wanted, sizeof(*wanted), GFP_KERNEL);
	if (!address)
		return ERR_PTR(-ENOMEM);

	err = address->is_mac ? mana_ib_cmd_add_mac(dev, address->mac) :
				mana_ib_cmd_set_ip(dev, MANA_HW_ADDRESS_ADD, &address->gid);
	if (err) {
		kfree(address);
		return ERR_PTR(err);
	}
	list_add(&address->link, &dev->addresses);
	return address;
}

int mana_ib_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct mana_ib_dev *dev = to_mana_dev(attr->device);
	struct mana_ib_address wanted = { .gid = attr->gid };
	struct mana_ib_address *address;

	guard(mutex)(&dev->address_lock);
	address = mana_ib_get_address(dev, &wanted);
	if (IS_ERR(address))
		return PTR_ERR(address);

	address->users++;
	*context = address;
	return 0;
}

int mana_ib_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct mana_ib_dev *dev = to_mana_dev(attr->device);
	struct mana_ib_address *address = *context;
	int err;

	guard(mutex)(&dev->address_lock);
	if (--address->users)
		return 0;

	/* An address that the device keeps stays in the list, to be used again. */
	err = mana_ib_cmd_set_ip(dev, MANA_HW_ADDRESS_REMOVE, &address->gid);
	if (err)
		return err;

	list_del(&address->link);
	kfree(address);
	return 0;
}

static int mana_ib_answer_to(struct mana_ib_dev *dev, const struct net_device *netdev)
{
	struct mana_ib_address wanted = { .is_mac = true };

	/* A bridge or bond has no address of its own until it has a slave. */
	if (netdev->addr_len != ETH_ALEN || !is_valid_ether_addr(netdev->dev_addr))
		return 0;

	memcpy(wanted.mac, netdev->dev_addr, ETH_ALEN);
	guard(mutex)(&dev->address_lock);
	return PTR_ERR_OR_ZERO(mana_ib_get_address(dev, &wanted));
}

/* Changes nothing if nothing has changed, so any event may call it. */
static int mana_ib_follow(struct mana_ib_dev *dev, u32 number)
{
	struct mana_ib_port *port = mana_ib_port(dev, number);
	struct net_device *upper = netdev_master_upper_dev_get(port->netdev) ?: port->netdev;

	WRITE_ONCE(port->mtu, ib_mtu_enum_to_int(mana_ib_roce_mtu(port->netdev)));
	port->upper = upper;
	return ib_device_set_netdev(&dev->ibdev, upper, number) ?: mana_ib_answer_to(dev, upper);
}

static void mana_ib_report_state(struct mana_ib_dev *dev, u32 number)
{
	struct mana_ib_port *port = mana_ib_port(dev, number);
	enum ib_port_state state = ib_get_curr_port_state(port->netdev);
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = number,
		.event = state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	if (state != port->state)
		ib_dispatch_event(&event);
	port->state = state;
}

static int mana_ib_netdev_event(struct notifier_block *notifier, unsigned long event, void *info)
{
	struct mana_ib_dev *dev = container_of(notifier, struct mana_ib_dev, notifier);
	const struct net_device *netdev = netdev_notifier_info_to_dev(info);
	u32 number;
	int err;

	for (number = 1; number <= dev->roce_ports; number++) {
		const struct mana_ib_port *port = mana_ib_port(dev, number);

		if (netdev != port->netdev && netdev != port->upper)
			continue;

		switch (event) {
		case NETDEV_REGISTER:
		case NETDEV_CHANGEUPPER:
		case NETDEV_CHANGEADDR:
		case NETDEV_CHANGEMTU:
			err = mana_ib_follow(dev, number);
			if (err)
				ibdev_warn(&dev->ibdev, "port %u cannot follow %s: %d\n", number,
					   netdev->name, err);
			break;
		case NETDEV_UP:
		case NETDEV_DOWN:
		case NETDEV_CHANGE:
			if (!HCA_CORE_SENDS_PORT_EVENTS)
				mana_ib_report_state(dev, number);
			break;
		}
	}
	return NOTIFY_DONE;
}

/* On failure too, mana_ib_netdev_detach() has to follow. */
int mana_ib_netdev_attach(struct mana_ib_dev *dev)
{
	int err = 0;
	u32 number;

	mutex_init(&dev->address_lock);
	INIT_LIST_HEAD(&dev->addresses);

	rtnl_lock();
	for (number = 1; !err && number <= dev->roce_ports; number++) {
		struct mana_ib_port *port = mana_ib_port(dev, number);

		port->state = ib_get_curr_port_state(port->netdev);
		err = mana_ib_follow(dev, number);
	}
	rtnl_unlock();
	return err;
}

/* The addresses that are left go with the adapter. */
void mana_ib_netdev_detach(struct mana_ib_dev *dev)
{
	struct mana_ib_address *address, *next;

	list_for_each_entry_safe(address, next, &dev->addresses, link)
		kfree(address);
}

/* For a registered device. The replay of NETDEV_REGISTER makes up for the gap. */
int mana_ib_netdev_watch(struct mana_ib_dev *dev)
{
	dev->notifier.notifier_call = mana_ib_netdev_event;
	/* The core picks the GIDs for an event by the port's interface, so it must come second. */
	dev->notifier.priority = 1;
	return register_netdevice_notifier(&dev->notifier);
}

void mana_ib_netdev_unwatch(struct mana_ib_dev *dev)
{
	unregister_netdevice_notifier(&dev->notifier);
}
