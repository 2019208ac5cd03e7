// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probe, removal and the parent's events. The Ethernet driver takes the function
 * away for a reset and offers it anew afterwards, so recovery is no more than
 * removal and probe.
 */

#include <linux/dma-mapping.h>

#include "common/quarantine.h"
#include "control.h"

/* How often the watchdog looks, in service and during a slow unregistration. */
#define IRDMA_WATCHDOG_PERIOD (15 * HZ)
#define IRDMA_LEAVING_PERIOD (2 * HZ)

/**
 * struct irdma_memo - what is remembered of a PCI function until the module goes
 * @node: in irdma_memos
 * @name: the function's address
 * @qps: the limit that was last put into effect
 * @next_qp: the number that the last device would have given to its next QP
 * @reset_asked: a probe has found the function running, and asked for a reset
 * @failed: the last device was out of service, and none has started since
 *
 * Only the function's one binding uses the last four.
 */
struct irdma_memo {
	struct list_head node;
	char name[32];
	u32 qps;
	u32 next_qp;
	bool reset_asked;
	bool failed;
};

static LIST_HEAD(irdma_memos);
static DEFINE_MUTEX(irdma_memos_lock); /* guards the list */

static struct irdma_memo *irdma_memo_get(const struct irdma_parent *parent)
{
	struct pci_dev *pdev = parent->pdev;
	struct irdma_memo *memo;

	mutex_lock(&irdma_memos_lock);
	list_for_each_entry(memo, &irdma_memos, node)
		if (!strcmp(memo->name, pci_name(pdev)))
			goto unlock;

	memo = kzalloc_obj(*memo);
	if (memo) {
		strscpy(memo->name, pci_name(pdev), sizeof(memo->name));
		memo->qps = irdma_default_qps(parent);
		list_add(&memo->node, &irdma_memos);
	}
unlock:
	mutex_unlock(&irdma_memos_lock);
	return memo;
}

/*
 * A device that failed while it was idle has not been reset, and still has its
 * objects. Whoever binds it again wants RDMA, so now is the time. Asking only
 * once keeps a status that outlives resets from causing them without end.
 */
static int irdma_demand_fresh_function(struct irdma_binding *binding)
{
	struct irdma_memo *memo = binding->memo;

	memo->reset_asked = irdma_is_running(binding->parent) && !memo->reset_asked;
	if (!memo->reset_asked)
		return 0;

	irdma_parent_request_reset(binding->parent, "RDMA was left running after a failure");
	return -EBUSY;
}

static void irdma_watch(struct irdma_dev *dev)
{
	if (rdma_cap_ib_mad(&dev->ibdev, IRDMA_PORT))
		queue_delayed_work(system_long_wq, &dev->watchdog,
				   test_bit(IRDMA_LEAVING, &dev->state) ? IRDMA_LEAVING_PERIOD :
									  IRDMA_WATCHDOG_PERIOD);
}

/*
 * The core's clients wait for sends on QP 1. As they leave, no command of theirs
 * would show the device dead.
 */
static void irdma_watchdog(struct work_struct *work)
{
	struct irdma_dev *dev = container_of(work, struct irdma_dev, watchdog.work);
	bool leaving = test_bit(IRDMA_LEAVING, &dev->state);

	if (leaving)
		irdma_cmd_query_features(dev);
	irdma_verbs_hurry(dev, !leaving && irdma_sched_is_changing(dev));
	if (!irdma_has_failed(dev))
		irdma_watch(dev);
}

static void irdma_report_failure(struct work_struct *work)
{
	struct irdma_dev *dev = container_of(work, struct irdma_dev, failure);
	struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_DEVICE_FATAL };

	if (ib_device_try_get(&dev->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ibdev);
	}
	if (test_bit(IRDMA_HAS_VERBS, &dev->state)) {
		/* Flushed receives are freed, so no packet may come for them, reset or not. */
		irdma_parent_steer(dev->parent, false);
		irdma_verbs_abort(dev);
		if (dev->iwarp)
			irdma_iwarp_abort(dev);
	}
}

static void irdma_withdraw_verbs(struct irdma_dev *dev)
{
	clear_bit(IRDMA_HAS_VERBS, &dev->state);
	flush_work(&dev->failure);
	irdma_verbs_stop(dev);
}

static int irdma_register(struct irdma_dev *dev)
{
	struct irdma_parent *parent = dev->parent;
	int err;

	dev->ibdev.phys_port_cnt = 1;
	dev->ibdev.num_comp_vectors = dev->caps.ceqs;
	dev->ibdev.dev.parent = irdma_device(dev);
	dev->port_state = ib_get_curr_port_state(parent->netdev);
	dma_set_max_seg_size(irdma_device(dev), UINT_MAX);

	err = irdma_verbs_start(dev);
	if (err)
		return err;
	set_bit(IRDMA_HAS_VERBS, &dev->state);

	err = ib_device_set_netdev(&dev->ibdev, parent->netdev, IRDMA_PORT) ?:
	      irdma_parent_steer(parent, true);
	if (err)
		goto withdraw;

	err = ib_register_device(&dev->ibdev, "irdma%d", irdma_device(dev));
	if (err)
		goto unsteer;

	set_bit(IRDMA_IN_SERVICE, &dev->state);
	irdma_watch(dev);
	return 0;

unsteer:
	irdma_parent_steer(parent, false);
withdraw:
	irdma_withdraw_verbs(dev);
	return err;
}

static void irdma_unregister(struct irdma_dev *dev)
{
	/* The parent hears of a reset of the whole chip only as it happens. */
	if (!irdma_is_running(dev->parent)) {
		set_bit(IRDMA_RESET_ASKED, &dev->state);
		irdma_fail(dev, "the device has been reset");
	}

	/* A consumer that has not heard of the failure would wait out its time-outs. */
	if (irdma_has_failed(dev)) {
		flush_work(&dev->failure);
		flush_workqueue(ib_wq);
	}

	cancel_delayed_work_sync(&dev->watchdog);
	set_bit(IRDMA_LEAVING, &dev->state);
	irdma_watch(dev);
	ib_unregister_device(&dev->ibdev);
	cancel_delayed_work_sync(&dev->watchdog);

	irdma_parent_steer(dev->parent, false);
	irdma_withdraw_verbs(dev);
}

static void irdma_free(struct irdma_binding *binding, struct irdma_dev *dev)
{
	irdma_device_stop(dev);
	if (irdma_has_failed(dev))
		binding->memo->failed = true;
	cancel_work_sync(&dev->failure);

	switch (dev->gen) {
	case IRDMA_GEN1:
		/* Unlike ice, i40e does not reset the function as it leaves. */
		hca_quarantine_seal(irdma_device(dev));
		break;
	case IRDMA_GEN2:
		break;
	}
	ib_dealloc_device(&dev->ibdev);
}

/* Makes the RDMA device, with room for @qps or for as many as the hardware has. */
int irdma_binding_up(struct irdma_binding *binding, u32 qps)
{
	struct irdma_dev *dev;
	int err;

	err = irdma_demand_fresh_function(binding);
	if (err)
		return err;

	dev = ib_alloc_device(irdma_dev, ibdev);
	if (!dev)
		return -ENOMEM;
	irdma_device_init(dev, binding->parent);
	INIT_WORK(&dev->failure, irdma_report_failure);
	INIT_DELAYED_WORK(&dev->watchdog, irdma_watchdog);

	err = irdma_device_start(dev, qps);
	if (err)
		goto free;

	/* A peer that has not heard of a reset rejects the numbers that it knows as stale. */
	dev->qps.next = binding->memo->next_qp;
	err = irdma_register(dev);
	if (err)
		goto free;

	if (binding->memo->failed)
		dev_info(irdma_device(dev), "RDMA is in service again\n");
	binding->memo->failed = false;
	binding->memo->qps = dev->caps.qps;
	binding->most_qps = dev->caps.most_qps;
	mutex_lock(&binding->lock);
	binding->dev = dev;
	mutex_unlock(&binding->lock);
	return 0;

free:
	irdma_free(binding, dev);
	return err;
}

void irdma_binding_down(struct irdma_binding *binding)
{
	struct irdma_dev *dev;

	mutex_lock(&binding->lock);
	dev = binding->dev;
	binding->dev = NULL;
	mutex_unlock(&binding->lock);

	if (dev) {
		irdma_unregister(dev);
		binding->memo->next_qp = dev->qps.next;
		irdma_free(binding, dev);
	}
}

/* Memory may be more fragmented now than when the limit was raised. */
static int irdma_binding_restore(struct irdma_binding *binding)
{
	u32 qps = binding->memo->qps, usual = irdma_default_qps(binding->parent);
	int err = irdma_binding_up(binding, qps);

	if (err != -ENOMEM || qps <= usual)
		return err;

	dev_warn(&binding->parent->pdev->dev, "no memory for %u QPs; going back to %u\n", qps,
		 usual);
	return irdma_binding_up(binding, usual);
}

int irdma_probe(struct irdma_parent *parent)
{
	struct irdma_binding *binding = irdma_devlink_alloc(parent);
	int err;

	if (!binding)
		return -ENOMEM;
	binding->parent = parent;
	mutex_init(&binding->lock);

	binding->memo = irdma_memo_get(parent);
	err = binding->memo ? irdma_binding_restore(binding) : -ENOMEM;
	if (err)
		goto free;

	err = irdma_devlink_register(binding);
	if (err)
		goto down;

	parent->binding = binding;
	return 0;

down:
	irdma_binding_down(binding);
free:
	irdma_devlink_free(binding);
	return err;
}

void irdma_remove(struct irdma_parent *parent)
{
	irdma_devlink_unregister(parent->binding);
	irdma_binding_down(parent->binding);
	irdma_devlink_free(parent->binding);
}

void irdma_mtu_changed(struct irdma_parent *parent)
{
	struct irdma_binding *binding = parent->binding;

	mutex_lock(&binding->lock);
	if (binding->dev) {
		irdma_port_check_mtu(binding->dev);
		if (binding->dev->iwarp)
			irdma_iwarp_refresh(binding->dev);
	}
	mutex_unlock(&binding->lock);
}

void irdma_classes_changing(struct irdma_parent *parent)
{
	struct irdma_binding *binding = parent->binding;

	mutex_lock(&binding->lock);
	if (binding->dev)
		irdma_sched_suspend(binding->dev);
	mutex_unlock(&binding->lock);
}

void irdma_classes_changed(struct irdma_parent *parent)
{
	struct irdma_binding *binding = parent->binding;

	mutex_lock(&binding->lock);
	if (binding->dev)
		irdma_sched_resume(binding->dev);
	mutex_unlock(&binding->lock);
}

void irdma_critical_error(struct irdma_parent *parent, u32 causes)
{
	struct irdma_binding *binding = parent->binding;

	mutex_lock(&binding->lock);
	if (binding->dev)
		irdma_device_error(binding->dev, causes);
	mutex_unlock(&binding->lock);
}

static int __init irdma_init(void)
{
	int err = irdma_ports_watch();

	if (err)
		return err;

	err = irdma_addresses_watch();
	if (err)
		goto unwatch_ports;

	err = irdma_parent_register();
	if (!err)
		return 0;

	irdma_addresses_unwatch();
unwatch_ports:
	irdma_ports_unwatch();
	return err;
}
module_init(irdma_init);

static void __exit irdma_exit(void)
{
	struct irdma_memo *memo, *next;

	irdma_parent_unregister();
	irdma_addresses_unwatch();
	irdma_ports_unwatch();
	list_for_each_entry_safe(memo, next, &irdma_memos, node)
		kfree(memo);
}
module_exit(irdma_exit);

MODULE_ALIAS("i40iw");
MODULE_DESCRIPTION("Intel Ethernet RDMA driver");
MODULE_IMPORT_NS("HCA_COMMON");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
