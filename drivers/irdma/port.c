// SPDX-License-Identifier: GPL-2.0-only
/* The port's link and MTU, which are those of the Ethernet interface. */

#include <rdma/ib_addr.h>

#include "control.h"

/*
 * One notifier serves every device: adding one takes the RTNL, which the parent
 * holds while it waits for a probe or a removal to end.
 */
static int irdma_link_event(struct notifier_block *notifier, unsigned long what, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct ib_event event = { .element.port_num = IRDMA_PORT };
	enum ib_port_state state;
	struct irdma_dev *dev;

	if (what != NETDEV_UP && what != NETDEV_DOWN && what != NETDEV_CHANGE)
		return NOTIFY_DONE;

	event.device = ib_device_get_by_netdev(netdev, RDMA_DRIVER_IRDMA);
	if (!event.device)
		return NOTIFY_DONE;

	dev = to_irdma_dev(event.device);
	state = ib_get_curr_port_state(netdev);
	if (state != dev->port_state) {
		dev->port_state = state;
		event.event = state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR;
		ib_dispatch_event(&event);
	}
	ib_device_put(event.device);
	return NOTIFY_OK;
}

static struct notifier_block irdma_link_notifier = { .notifier_call = irdma_link_event };

int irdma_ports_watch(void)
{
	return HCA_CORE_SENDS_PORT_EVENTS ? 0 : register_netdevice_notifier(&irdma_link_notifier);
}

void irdma_ports_unwatch(void)
{
	if (!HCA_CORE_SENDS_PORT_EVENTS)
		unregister_netdevice_notifier(&irdma_link_notifier);
}

/* The device has no MTU of its own: each QP brings one, and the verbs read the interface's. */
void irdma_port_check_mtu(struct irdma_dev *dev)
{
	unsigned int mtu = READ_ONCE(dev->parent->netdev->mtu);

	if (dev->transport == IRDMA_ROCE && !iboe_get_mtu(mtu))
		dev_warn(irdma_device(dev), "an MTU of %u has no room for a RoCE packet\n", mtu);
}
