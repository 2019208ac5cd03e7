// SPDX-License-Identifier: GPL-2.0-only
/*
 * The transmit scheduler. The device has a root, one node for the port, and a leaf
 * for each traffic class in use; the Ethernet driver hangs each leaf into its own
 * tree as a queue set. Nodes stay until the classes change or the device goes.
 * On generation 1 the Ethernet driver does all of that, and never announces a change.
 */

#include <net/route.h>

#include "control.h"

#define IRDMA_ROOT_NODE		0
#define IRDMA_PORT_NODE		1
#define IRDMA_FIRST_LEAF	2

#define IRDMA_SUSPEND_TIMEOUT	(5 * HZ)
/* The parent does not say so when it gives a change up. */
#define IRDMA_CHANGE_TIMEOUT	(30 * HZ)

struct irdma_leaf {
	bool exists;
	struct irdma_node_desc node;
	struct irdma_qset qset;
};

/**
 * struct irdma_sched - the scheduler
 * @dev: its device
 * @change: held for writing to change @changing and @qos, which senders also
 *	read without it, a byte at a time
 * @changing: the QPs are suspended, and there are no nodes
 * @qos: the port's classes
 * @overdue: ends a change that the parent never ends
 * @lock: guards the next three against other readers of @change
 * @trunk: how many of irdma_trunk the device has
 * @leaves: by traffic class
 * @flows: every QP
 * @suspended: woken as @awaited empties
 * @awaited: a bit for each QP whose suspension the device has yet to confirm
 */
struct irdma_sched {
	struct irdma_dev *dev;
	struct rw_semaphore change;
	bool changing;
	struct irdma_qos qos;
	struct delayed_work overdue;
	struct mutex lock; /* see above */
	u32 trunk;
	struct irdma_leaf leaves[IRDMA_TRAFFIC_CLASSES];
	struct hlist_head flows;
	wait_queue_head_t suspended;
	unsigned long awaited[];
};

static const struct irdma_node_desc irdma_trunk[] = {
	{ .id = IRDMA_ROOT_NODE, .parent = IRDMA_ROOT_NODE, .enabled = true, .weight = 1 },
	{ .id = IRDMA_PORT_NODE, .parent = IRDMA_ROOT_NODE, .enabled = true, .weight = 1 },
};

static int irdma_trunk_add(struct irdma_sched *sched)
{
	u16 unused;
	int err;

	for (; sched->trunk < ARRAY_SIZE(irdma_trunk); sched->trunk++) {
		err = irdma_cmd_add_node(sched->dev, &irdma_trunk[sched->trunk], &unused);
		if (err)
			return err;
	}
	return 0;
}

/* A leaf may send only once the parent knows of it. */
static int irdma_leaf_add(struct irdma_sched *sched, u8 class)
{
	struct irdma_leaf *leaf = &sched->leaves[class];
	struct irdma_dev *dev = sched->dev;
	int err;

	leaf->node = (struct irdma_node_desc) {
		.id = IRDMA_FIRST_LEAF + class,
		.parent = IRDMA_PORT_NODE,
		.leaf = true,
		.traffic_class = class,
		.weight = sched->qos.share[class] ?: 1,
	};
	leaf->qset.traffic_class = class;
	err = irdma_trunk_add(sched) ?: irdma_cmd_add_node(dev, &leaf->node, &leaf->qset.handle);
	if (err)
		return err;

	err = irdma_parent_add_qset(dev->parent, &leaf->qset);
	if (err)
		goto delete;

	leaf->node.enabled = true;
	err = irdma_cmd_modify_node(dev, &leaf->node);
	if (err)
		goto unhook;

	leaf->exists = true;
	return 0;

unhook:
	irdma_parent_del_qset(dev->parent, &leaf->qset);
delete:
	irdma_cmd_delete_node(dev, &leaf->node);
	return err;
}

static int irdma_leaf_qset(struct irdma_sched *sched, u8 class, u16 *qset)
{
	int err = sched->leaves[class].exists ? 0 : irdma_leaf_add(sched, class);

	if (!err)
		*qset = sched->leaves[class].qset.handle;
	return err;
}

static int irdma_find_qset(struct irdma_sched *sched, u8 priority, u16 *qset)
{
	switch (sched->dev->gen) {
	case IRDMA_GEN1:
		*qset = sched->qos.qset_of[priority];
		break;
	case IRDMA_GEN2:
		return irdma_leaf_qset(sched, sched->qos.class_of[priority], qset);
	}
	return 0;
}

static void irdma_nodes_delete(struct irdma_sched *sched)
{
	struct irdma_leaf *leaf;

	for (leaf = sched->leaves; leaf < sched->leaves + IRDMA_TRAFFIC_CLASSES; leaf++) {
		if (!leaf->exists)
			continue;
		irdma_cmd_delete_node(sched->dev, &leaf->node);
		irdma_parent_del_qset(sched->dev->parent, &leaf->qset);
		leaf->exists = false;
	}
	while (sched->trunk)
		irdma_cmd_delete_node(sched->dev, &irdma_trunk[--sched->trunk]);
}

void irdma_flows_lock(struct irdma_dev *dev)
{
	down_read(&dev->sched->change);
}

void irdma_flows_unlock(struct irdma_dev *dev)
{
	up_read(&dev->sched->change);
}

int irdma_priority_qset(struct irdma_dev *dev, u8 priority, u16 *qset)
{
	struct irdma_sched *sched = dev->sched;

	lockdep_assert_held(&sched->change);
	if (priority >= IRDMA_PRIORITIES)
		return -EINVAL;
	if (sched->changing)
		return -EBUSY;

	guard(mutex)(&sched->lock);
	return irdma_find_qset(sched, priority, qset);
}

int irdma_flow_join(struct irdma_dev *dev, struct irdma_flow *flow, u32 qpn, u8 priority)
{
	struct irdma_sched *sched = dev->sched;
	int err = irdma_priority_qset(dev, priority, &flow->qset);

	if (err)
		return err;

	mutex_lock(&sched->lock);
	flow->qpn = qpn;
	flow->priority = priority;
	if (hlist_unhashed(&flow->node))
		hlist_add_head(&flow->node, &sched->flows);
	mutex_unlock(&sched->lock);
	return 0;
}

void irdma_flow_leave(struct irdma_dev *dev, struct irdma_flow *flow)
{
	lockdep_assert_held(&dev->sched->change);
	mutex_lock(&dev->sched->lock);
	hlist_del_init(&flow->node);
	mutex_unlock(&dev->sched->lock);
}

u8 irdma_priority(struct irdma_dev *dev, u8 tos)
{
	const struct irdma_qos *qos = &dev->sched->qos;

	if (READ_ONCE(qos->by_dscp))
		return READ_ONCE(qos->priority_of[tos >> 2]);
	return rt_tos2priority(tos);
}

bool irdma_needs_tag(struct irdma_dev *dev)
{
	const struct irdma_qos *qos = &dev->sched->qos;

	return READ_ONCE(qos->num_classes) > 1 && !READ_ONCE(qos->by_dscp);
}

bool irdma_sched_is_changing(struct irdma_dev *dev)
{
	bool changing;

	irdma_flows_lock(dev);
	changing = dev->sched->changing;
	irdma_flows_unlock(dev);
	return changing;
}

/* The device says that a QP has stopped sending, perhaps unasked. */
void irdma_sched_take_suspension(struct irdma_dev *dev, u32 qpn)
{
	struct irdma_sched *sched = dev->sched;

	if (qpn < dev->caps.qps && test_and_clear_bit(qpn, sched->awaited))
		wake_up(&sched->suspended);
}

static void irdma_flows_suspend(struct irdma_sched *sched)
{
	struct irdma_dev *dev = sched->dev;
	struct irdma_flow *flow;

	hlist_for_each_entry(flow, &sched->flows, node) {
		set_bit(flow->qpn, sched->awaited);
		if (irdma_cmd_suspend_qp(dev, flow->qpn))
			clear_bit(flow->qpn, sched->awaited);
	}

	if (!wait_event_timeout(sched->suspended, bitmap_empty(sched->awaited, dev->caps.qps),
				IRDMA_SUSPEND_TIMEOUT))
		dev_warn(irdma_device(dev), "%u QPs did not stop for the change of classes\n",
			 bitmap_weight(sched->awaited, dev->caps.qps));
	bitmap_zero(sched->awaited, dev->caps.qps);
	irdma_nodes_delete(sched);
}

/*
 * The parent may report a class that it has failed to set up, but it always has
 * class 0. A QP that gets no queue set at all stays suspended, and is flushed.
 */
static void irdma_flow_resume(struct irdma_sched *sched, struct irdma_flow *flow)
{
	u8 class = sched->qos.class_of[flow->priority];
	int err = irdma_find_qset(sched, flow->priority, &flow->qset);
	struct hca_entry *entry;

	if (err && class) {
		dev_warn_ratelimited(irdma_device(sched->dev),
				     "class %u is not usable, so QP %u sends in class 0\n",
				     class, flow->qpn);
		err = irdma_leaf_qset(sched, 0, &flow->qset);
	}
	if (!err && !irdma_cmd_resume_qp(sched->dev, flow->qpn, flow->qset))
		return;

	entry = hca_table_get(&sched->dev->qps, flow->qpn);
	if (entry) {
		irdma_qp_stranded(entry);
		hca_table_put(entry);
	}
}

void irdma_sched_suspend(struct irdma_dev *dev)
{
	struct irdma_sched *sched = dev->sched;

	down_write(&sched->change);
	if (!sched->changing)
		irdma_flows_suspend(sched);
	sched->changing = true;
	mod_delayed_work(system_long_wq, &sched->overdue, IRDMA_CHANGE_TIMEOUT);
	up_write(&sched->change);
}

void irdma_sched_resume(struct irdma_dev *dev)
{
	struct irdma_sched *sched = dev->sched;
	struct irdma_qos qos = {};
	struct irdma_flow *flow;

	down_write(&sched->change);
	cancel_delayed_work(&sched->overdue);
	irdma_parent_get_qos(dev->parent, &qos);

	/* A change can also come unannounced. */
	if (!sched->changing && memcmp(&qos, &sched->qos, sizeof(qos))) {
		irdma_flows_suspend(sched);
		sched->changing = true;
	}

	if (sched->changing) {
		sched->qos = qos;
		hlist_for_each_entry(flow, &sched->flows, node)
			irdma_flow_resume(sched, flow);
		sched->changing = false;
	}
	up_write(&sched->change);
}

static void irdma_change_overdue(struct work_struct *work)
{
	irdma_sched_resume(container_of(work, struct irdma_sched, overdue.work)->dev);
}

int irdma_sched_start(struct irdma_dev *dev)
{
	struct irdma_sched *sched;

	sched = kvzalloc(struct_size(sched, awaited, BITS_TO_LONGS(dev->caps.qps)), GFP_KERNEL);
	if (!sched)
		return -ENOMEM;

	sched->dev = dev;
	init_rwsem(&sched->change);
	irdma_parent_get_qos(dev->parent, &sched->qos);
	INIT_DELAYED_WORK(&sched->overdue, irdma_change_overdue);
	mutex_init(&sched->lock);
	init_waitqueue_head(&sched->suspended);
	dev->sched = sched;
	return 0;
}

/* The memory stays for irdma_device_stop() to free, once no interrupt can look at it. */
void irdma_sched_stop(struct irdma_dev *dev)
{
	if (!dev->sched)
		return;

	cancel_delayed_work_sync(&dev->sched->overdue);
	irdma_nodes_delete(dev->sched);
}
