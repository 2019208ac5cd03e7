// SPDX-License-Identifier: GPL-2.0-only
/*
 * The network interface that the device shares its addresses and link with. It
 * belongs to another driver and another PCI function, and only the MAC address
 * ties the two together.
 */

#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>

#include "cmd.h"

static bool erdma_is_parent(const struct erdma_function *func, const struct net_device *netdev)
{
	return net_eq(dev_net(netdev), &init_net) &&
	       ether_addr_equal_unaligned(netdev->perm_addr, func->mac);
}

static bool erdma_parent_is_up(const struct erdma_dev *dev)
{
	return ib_get_curr_port_state(dev->netdev) == IB_PORT_ACTIVE;
}

static void erdma_parent_send_mtu(struct erdma_dev *dev)
{
	if (erdma_cmd_set_mtu(dev, dev->netdev->mtu) == -EREMOTEIO)
		dev_warn(erdma_device(dev), "MTU %u refused\n", dev->netdev->mtu);
}

static void erdma_parent_report_link(struct erdma_dev *dev)
{
	struct ib_event event = { .device = &dev->ibdev, .element.port_num = ERDMA_PORT };
	bool active = erdma_parent_is_up(dev);

	if (active == dev->port_active)
		return;
	dev->port_active = active;

	if (!ib_device_try_get(&dev->ibdev))
		return;
	event.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR;
	ib_dispatch_event(&event);
	ib_device_put(&dev->ibdev);
}

static int erdma_parent_event(struct notifier_block *notifier, unsigned long event, void *info)
{
	struct erdma_function *func = container_of(notifier, struct erdma_function, notifier);
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct erdma_dev *dev = func->attached;

	if (event == NETDEV_REGISTER && erdma_is_parent(func, netdev))
		queue_work(system_long_wq, &func->restart);
	if (!dev || netdev != dev->netdev)
		return NOTIFY_DONE;

	switch (event) {
	case NETDEV_CHANGEMTU:
		erdma_parent_send_mtu(dev);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
		if (!HCA_CORE_SENDS_PORT_EVENTS)
			erdma_parent_report_link(dev);
		break;
	case NETDEV_UNREGISTER:
		/*
		 * The core holds the interface for as long as the device is
		 * registered. One that only changes namespace stays registered.
		 */
		if (netdev->reg_state != NETREG_REGISTERED) {
			WRITE_ONCE(dev->orphaned, true);
			queue_work(system_long_wq, &func->restart);
		}
		break;
	}
	return NOTIFY_OK;
}

int erdma_parent_watch(struct erdma_function *func)
{
	func->notifier.notifier_call = erdma_parent_event;
	return register_netdevice_notifier(&func->notifier);
}

void erdma_parent_unwatch(struct erdma_function *func)
{
	unregister_netdevice_notifier(&func->notifier);
}

/* Sets dev->netdev, for the caller to put, or returns -EPROBE_DEFER. */
int erdma_parent_find(struct erdma_dev *dev)
{
	struct net_device *netdev;

	rtnl_lock();
	for_each_netdev(&init_net, netdev) {
		if (erdma_is_parent(dev->func, netdev)) {
			dev_hold(netdev);
			dev->netdev = netdev;
			break;
		}
	}
	rtnl_unlock();
	return dev->netdev ? 0 : -EPROBE_DEFER;
}

/* From here on, a running device follows the interface's MTU, link and life. */
int erdma_parent_attach(struct erdma_dev *dev)
{
	int err = -EPROBE_DEFER;

	rtnl_lock();
	if (dev->netdev->reg_state == NETREG_REGISTERED)
		err = ib_device_set_netdev(&dev->ibdev, dev->netdev, ERDMA_PORT);
	if (!err) {
		dev->func->attached = dev;
		dev->port_active = erdma_parent_is_up(dev);
		erdma_parent_send_mtu(dev);
	}
	rtnl_unlock();
	return err;
}

void erdma_parent_detach(struct erdma_dev *dev)
{
	rtnl_lock();
	dev->func->attached = NULL;
	rtnl_unlock();
}
