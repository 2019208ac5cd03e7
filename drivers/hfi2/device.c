// SPDX-License-Identifier: GPL-2.0-only
/* The life of an RDMA device, from one reset of the chip to the next. */

#include "chip.h"

/* A chip that keeps failing right after its start is left alone. */
#define EARLY_FAILURE		(10 * HZ)
#define MAX_EARLY_FAILURES	8

void hfi2_fail(struct hfi2_dev *dev, const char *cause)
{
	if (xchg(&dev->failed, true))
		return;

	dev_err(hfi2_device(dev), "giving the device up: %s\n", cause);
	queue_work(system_long_wq, &dev->func->restart);
}

void hfi2_fail_for_good(struct hfi2_dev *dev, const char *cause)
{
	set_bit(HFI2_HOLD_FOR_GOOD, &dev->func->holds);
	hfi2_fail(dev, cause);
}

static void set_device(struct hfi2_function *func, struct hfi2_dev *dev)
{
	guard(mutex)(&func->dev_lock);
	func->dev = dev;
}

static struct hfi2_dev *alloc_device(struct hfi2_function *func)
{
	const struct hfi2_info *info = &hfi2_infos[func->chip];
	struct rvt_dev_info *rdi = rvt_alloc_device(sizeof(struct hfi2_dev), info->ports);
	struct hfi2_dev *dev;

	if (!rdi)
		return NULL;

	dev = container_of(rdi, struct hfi2_dev, rdi);
	dev->func = func;
	dev->pdev = func->pdev;
	dev->chip = func->chip;
	dev->info = info;
	dev->regs = func->regs;
	dev->unit = func->unit;
	dev->num_ports = info->ports;
	for (u32 i = 0; i < dev->num_ports; i++) {
		dev->ports[i].dev = dev;
		dev->ports[i].num = i + 1;
	}
	hfi2_flow_init(dev);
	set_device(func, dev);
	return dev;
}

static void free_device(struct hfi2_dev *dev)
{
	set_device(dev->func, NULL);
	hfi2_flow_exit(dev);
	hfi2_irqs_free(dev);
	rvt_dealloc_device(&dev->rdi);
}

/* Everything that the chip can reach is freed only after it has been cut off. */
static void take_down(struct hfi2_dev *dev)
{
	hfi2_flow_halt(dev);
	hfi2_mgmt_unload(dev);
	hfi2_irqs_detach_queues(dev);
	hfi2_irqs_destroy(dev);
	hfi2_cut_off(dev);
	hfi2_mgmt_free(dev);
	hfi2_queues_destroy(dev);
}

static int bring_up(struct hfi2_dev *dev)
{
	int err;

	/* A hold that comes after this finds the device. */
	if (READ_ONCE(dev->func->holds) & ~BIT(HFI2_HOLD_RELOAD))
		return -EBUSY;

	err = hfi2_chip_identify(dev);
	if (err)
		return err;

	hfi2_mgmt_quiesce(dev);
	err = hfi2_chip_reset(dev) ?: hfi2_mgmt_init(dev);
	if (err)
		goto err_cut_off;

	err = hfi2_irqs_create(dev);
	if (err)
		goto err_mgmt;

	/* JKR's firmware resets our contexts as it greets us, so they come after. */
	err = hfi2_mgmt_load(dev);
	if (err)
		goto err_irqs;

	hfi2_errors_enable(dev);
	err = hfi2_queues_create(dev) ?: hfi2_irqs_attach_queues(dev);
	if (err)
		goto err_take_down;

	hfi2_flow_start(dev);
	err = hfi2_has_failed(dev) ? -EIO : hfi2_verbs_register(dev);
	if (err)
		goto err_take_down;

	hfi2_mgmt_start(dev);
	return 0;

err_take_down:
	take_down(dev);
	return err;
err_irqs:
	hfi2_irqs_destroy(dev);
err_mgmt:
	hfi2_mgmt_free(dev);
err_cut_off:
	hfi2_cut_off(dev);
	return err;
}

/* Programs and the fabric's tools look for hfi1's names. */
static int set_name(struct hfi2_dev *dev)
{
	switch (dev->chip) {
	case HFI2_WFR:
		/* hfi1 may still have other cards, so the RDMA core picks a free number. */
		return dev_set_name(&dev->rdi.ibdev.dev, "hfi1_%%d");
	case HFI2_JKR:
		break;
	}
	return dev_set_name(&dev->rdi.ibdev.dev, "hfi1_%d", dev->unit);
}

int hfi2_start(struct hfi2_function *func)
{
	struct hfi2_dev *dev;
	int err;

	lockdep_assert_held(&func->lock);
	dev = alloc_device(func);
	if (!dev)
		return -ENOMEM;

	err = set_name(dev) ?: bring_up(dev);
	if (err) {
		free_device(dev);
		return dev_err_probe(&func->pdev->dev, err, "cannot start the adapter\n");
	}

	func->started = jiffies;
	dev_info(hfi2_device(dev), "%s revision %llu.%llu is %s\n", dev->info->name,
		 FIELD_GET(HFI2_REVISION_MAJOR, dev->revision),
		 FIELD_GET(HFI2_REVISION_MINOR, dev->revision), dev_name(&dev->rdi.ibdev.dev));
	return 0;
}

/*
 * rdmavt cannot take a context away from its process. So the chip stops first, then the
 * users are told, and only then does this wait for the last of them to leave.
 */
void hfi2_stop(struct hfi2_function *func)
{
	struct hfi2_dev *dev = func->dev;

	lockdep_assert_held(&func->lock);
	if (!dev)
		return;

	if (hfi2_has_failed(dev))
		hfi2_flow_halt(dev);
	hfi2_mgmt_stop(dev);
	hfi2_flow_halt(dev);

	hfi2_verbs_fail(dev);
	/* Kernel clients must have heard of it before they are removed. */
	flush_workqueue(ib_wq);
	hfi2_verbs_unregister(dev);

	take_down(dev);
	free_device(dev);
}

/* Silences the chip at once, without waiting for users, and keeps a new device from starting. */
void hfi2_hold(struct hfi2_function *func, enum hfi2_hold reason, const char *cause)
{
	set_bit(reason, &func->holds);

	guard(mutex)(&func->dev_lock);
	if (!func->dev)
		return;

	if (cause)
		hfi2_fail(func->dev, cause);
	hfi2_flow_halt(func->dev);

	/* The device lasts until its users go, but after a reset some registers are off limits. */
	if (reason == HFI2_HOLD_PCI) {
		WRITE_ONCE(func->dev->disowned, true);
		synchronize_rcu();
	}
}

static bool keeps_failing(struct hfi2_function *func)
{
	if (time_after(jiffies, func->started + EARLY_FAILURE))
		func->early_failures = 0;
	return ++func->early_failures > MAX_EARLY_FAILURES;
}

void hfi2_restart_work(struct work_struct *work)
{
	struct hfi2_function *func = container_of(work, struct hfi2_function, restart);
	struct device *device = &func->pdev->dev;

	guard(mutex)(&func->lock);
	if (func->dev) {
		if (!hfi2_has_failed(func->dev))
			return;
		if (!READ_ONCE(func->holds) && keeps_failing(func)) {
			dev_err(device, "the adapter keeps failing; bind the driver again to retry\n");
			set_bit(HFI2_HOLD_FOR_GOOD, &func->holds);
		}
		hfi2_stop(func);
	}

	if (READ_ONCE(func->holds) || !hfi2_start(func))
		return;

	/* Unless a PCI error was the cause, whose recovery tries again. */
	if (!test_bit(HFI2_HOLD_PCI, &func->holds)) {
		dev_err(device, "restart failed; bind the driver again to retry\n");
		set_bit(HFI2_HOLD_FOR_GOOD, &func->holds);
	}
}
