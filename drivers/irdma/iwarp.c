// SPDX-License-Identifier: GPL-2.0-only
/* iWARP: the port, the transport's life with the device, and where its segments go. */

#include <linux/if_vlan.h>
#include <linux/random.h>

#include "iwarp.h"

/* After so many segments of a tap, verbs and timers get their turn. */
#define IRDMA_POLL_BUDGET	32
#define IRDMA_REFRESH_PAUSE	HZ

static_assert(IRDMA_HEADROOM >= VLAN_ETH_HLEN);

static void irdma_deliver(struct irdma_iwarp *iwarp, const struct irdma_tap *tap,
			  struct irdma_packet *packet)
{
	struct irdma_tuple tuple = {
		.local = packet->destination,
		.remote = packet->source,
		.local_port = packet->destination_port,
		.remote_port = packet->source_port,
		.vlan = packet->tag & VLAN_VID_MASK,
	};
	struct irdma_conn *conn = irdma_conn_find(iwarp, &tuple);

	if (tap == &iwarp->exceptions) {
		if (conn && irdma_conn_is_offloaded(conn))
			irdma_reassemble(conn, packet);
	} else if (!conn) {
		irdma_handshake_open(iwarp, &tuple, packet);
	} else if (!irdma_conn_is_offloaded(conn)) {
		irdma_handshake_segment(conn, packet);
	}
}

/* Returns whether there is more to do. */
static bool irdma_serve(struct irdma_iwarp *iwarp, struct irdma_tap *tap)
{
	struct irdma_packet packet;

	irdma_tap_collect(tap);
	for (u32 budget = IRDMA_POLL_BUDGET; budget && irdma_tap_is_ready(tap); budget--) {
		if (irdma_tap_parse(tap, &packet))
			irdma_deliver(iwarp, tap, &packet);
		irdma_tap_repost(tap);
	}
	return irdma_tap_is_ready(tap) || irdma_tap_rearm(tap);
}

static void irdma_poll(struct work_struct *work)
{
	struct irdma_iwarp *iwarp = container_of(work, struct irdma_iwarp, poll);
	bool more;

	guard(mutex)(&iwarp->lock);
	more = irdma_serve(iwarp, &iwarp->listen);
	more |= irdma_serve(iwarp, &iwarp->exceptions);
	irdma_conns_reap(iwarp, false);
	if (more)
		queue_work(iwarp->dev->verbs->wq, &iwarp->poll);
}

/* An interface with a small MTU still receives frames of the usual one. */
static u32 irdma_exception_bytes(const struct irdma_dev *dev)
{
	return IRDMA_HEADROOM + max_t(u32, READ_ONCE(dev->parent->netdev->mtu), ETH_DATA_LEN);
}

static void irdma_refresh(struct work_struct *work)
{
	struct irdma_iwarp *iwarp = container_of(work, struct irdma_iwarp, refresh.work);
	u32 bytes = irdma_exception_bytes(iwarp->dev);
	int err;

	guard(mutex)(&iwarp->lock);
	if (irdma_has_failed(iwarp->dev))
		return;

	err = irdma_addresses_update(iwarp);
	if (bytes != iwarp->exceptions.pool.size)
		err = irdma_tap_resize(&iwarp->exceptions, bytes) ?: err;
	if (!err)
		return;

	dev_warn_ratelimited(irdma_device(iwarp->dev),
			     "iWARP cannot follow the interface's change yet: error %d\n", err);
	queue_delayed_work(iwarp->dev->verbs->wq, &iwarp->refresh, IRDMA_REFRESH_PAUSE);
}

void irdma_iwarp_refresh(struct irdma_dev *dev)
{
	mod_delayed_work(dev->verbs->wq, &dev->iwarp->refresh, 0);
}

void irdma_iwarp_abort(struct irdma_dev *dev)
{
	guard(mutex)(&dev->iwarp->lock);
	irdma_conns_abort(dev->iwarp);
}

static int irdma_iwarp_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct irdma_dev *dev = to_irdma_dev(ibdev);

	irdma_query_link(dev, attr);
	attr->active_mtu = ib_mtu_int_to_enum(READ_ONCE(dev->parent->netdev->mtu));
	attr->gid_tbl_len = 1;
	return 0;
}

static int irdma_iwarp_port_immutable(struct ib_device *ibdev, u32 port,
				      struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable) {
		.core_cap_flags = RDMA_CORE_PORT_IWARP,
		.gid_tbl_len = 1,
	};
	return 0;
}

/* The core finds an iWARP port by a GID that is its MAC address. */
static int irdma_iwarp_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	memset(gid, 0, sizeof(*gid));
	memcpy(gid->raw, to_irdma_dev(ibdev)->parent->netdev->dev_addr, ETH_ALEN);
	return 0;
}

static const struct ib_device_ops irdma_iwarp_ops = {
	.query_port = irdma_iwarp_query_port,
	.query_gid = irdma_iwarp_query_gid,
	.get_port_immutable = irdma_iwarp_port_immutable,

	.iw_create_listen = irdma_create_listen,
	.iw_destroy_listen = irdma_destroy_listen,
	.iw_connect = irdma_connect,
	.iw_accept = irdma_accept,
	.iw_reject = irdma_reject,
};

static void irdma_iwarp_init(struct irdma_dev *dev, struct irdma_iwarp *iwarp)
{
	iwarp->dev = dev;
	INIT_WORK(&iwarp->poll, irdma_poll);
	INIT_DELAYED_WORK(&iwarp->tick, irdma_conns_tick);
	INIT_DELAYED_WORK(&iwarp->refresh, irdma_refresh);
	iwarp->mac_index = -1;
	iwarp->seed = get_random_u32();
	/* Strangers leave most of the device's ARP entries and address handles to consumers. */
	iwarp->crowd_limit = clamp_t(u32, min_not_zero(dev->caps.arps, dev->caps.ahs) / 8, 1,
				     IRDMA_MAX_CROWD);

	mutex_init(&iwarp->lock);
	xa_init(&iwarp->ports);
	INIT_LIST_HEAD(&iwarp->listeners);
	xa_init_flags(&iwarp->tickets, XA_FLAGS_ALLOC1);
	for (int i = 0; i < IRDMA_CROWDS; i++)
		INIT_LIST_HEAD(&iwarp->crowds[i].conns);
	INIT_LIST_HEAD(&iwarp->timed);
	INIT_LIST_HEAD(&iwarp->dead);
}

static int irdma_iwarp_start(struct irdma_dev *dev, struct irdma_iwarp *iwarp)
{
	int err;

	guard(mutex)(&iwarp->lock);
	err = irdma_tap_start(dev, &iwarp->listen, IRDMA_LISTEN_QPN, IRDMA_LISTEN_BUFFER_BYTES) ?:
	      irdma_tap_start(dev, &iwarp->exceptions, IRDMA_EXCEPTION_QPN,
			      irdma_exception_bytes(dev));
	if (err)
		return err;

	switch (dev->gen) {
	case IRDMA_GEN1:
		iwarp->mac_index = irdma_cmd_add_mac(dev, dev->parent->netdev->dev_addr);
		return min(iwarp->mac_index, 0);
	case IRDMA_GEN2:
		break;
	}
	return 0;
}

int irdma_iwarp_add(struct irdma_dev *dev)
{
	struct irdma_iwarp *iwarp = kvzalloc(sizeof(*iwarp), GFP_KERNEL);
	int err;

	if (!iwarp)
		return -ENOMEM;
	irdma_iwarp_init(dev, iwarp);
	dev->iwarp = iwarp;

	err = irdma_iwarp_start(dev, iwarp);
	if (err) {
		irdma_iwarp_remove(dev);
		return err;
	}

	dev->ibdev.node_type = RDMA_NODE_RNIC;
	/* For the port mapper, which keeps the host's TCP off the ports that iWARP uses. */
	strscpy(dev->ibdev.iw_ifname, dev->parent->netdev->name, sizeof(dev->ibdev.iw_ifname));
	ib_set_device_ops(&dev->ibdev, &irdma_iwarp_ops);
	ib_set_device_ops(&dev->ibdev, &irdma_iwarp_qp_ops);
	return 0;
}

/* Listeners and QPs are gone, but a rejection or an offer that the core dropped may be left. */
void irdma_iwarp_remove(struct irdma_dev *dev)
{
	struct irdma_iwarp *iwarp = dev->iwarp;

	cancel_delayed_work_sync(&iwarp->refresh);
	mutex_lock(&iwarp->lock);
	irdma_conns_abort(iwarp);
	if (iwarp->mac_index >= 0)
		irdma_cmd_delete_mac(dev, iwarp->mac_index);
	irdma_tap_stop(&iwarp->exceptions);
	irdma_tap_stop(&iwarp->listen);
	irdma_conns_reap(iwarp, true);
	mutex_unlock(&iwarp->lock);

	cancel_delayed_work_sync(&iwarp->tick);
	cancel_work_sync(&iwarp->poll);
	xa_destroy(&iwarp->tickets);
	xa_destroy(&iwarp->ports);
	kvfree(iwarp->addresses);
	dev->iwarp = NULL;
	kvfree(iwarp);
}
