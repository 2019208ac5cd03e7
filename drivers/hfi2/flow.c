// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which queues run. Link changes, pauses and errors only change flags, and
 * settle() then brings a port's queues into line with them.
 */

#include "chip.h"

#define FREEZE_TIMEOUT_US	100000
#define DRAIN_TIMEOUT_US	500000

static u8 port_index(const struct hfi2_dev *dev, const struct hfi2_queues *queues)
{
	return queues - dev->queues;
}

static void change_bits(struct hfi2_dev *dev, u32 reg, u64 clear, u64 set)
{
	lockdep_assert_held(&dev->chip_lock);
	if (!dev->halted)
		hfi2_write(dev, reg, (hfi2_read(dev, reg) & ~clear) | set);
}

static void set_receiving(struct hfi2_dev *dev, struct hfi2_queues *queues, bool on)
{
	change_bits(dev, hfi2_reg_at(dev, HFI2_REG_RECV_CTRL, port_index(dev, queues), 0),
		    HFI2_RECV_ENABLE, on ? HFI2_RECV_ENABLE : 0);
}

static void set_gates(struct hfi2_queues *queues, enum hfi2_gate gate)
{
	hfi2_each_pio(pio, queues)
		hfi2_waitq_set_gate(&pio->q, gate);
	hfi2_each_sdma(sdma, queues)
		hfi2_waitq_set_gate(&sdma->q, gate);
}

/* An engine that does not halt keeps its packets, until the chip is cut off from memory. */
static void stop_engine(struct hfi2_sdma *sdma, bool frozen)
{
	if (hfi2_sdma_stop(sdma, frozen))
		hfi2_fail(sdma->unit.dev, "an SDMA engine does not halt");
	else if (!hfi2_has_failed(sdma->unit.dev))
		hfi2_sdma_flush(sdma);
}

static void stop_sending(struct hfi2_queues *queues, bool frozen)
{
	hfi2_each_pio(pio, queues)
		hfi2_pio_stop(pio);
	hfi2_each_sdma(sdma, queues)
		stop_engine(sdma, frozen);
}

static int start_sending(struct hfi2_queues *queues)
{
	enum hfi2_gate data_gate = queues->paused ? HFI2_GATE_HELD : HFI2_GATE_OPEN;
	const struct hfi2_pio *vl15 = &queues->pio[HFI2_DATA_QUEUES];
	int err;

	hfi2_each_pio(pio, queues) {
		if (READ_ONCE(pio->broken)) {
			hfi2_waitq_set_gate(&pio->q, HFI2_GATE_HELD);
			hfi2_pio_stop(pio);
		}
		err = pio->running ? 0 : hfi2_pio_start(pio);
		if (err)
			return err;
		hfi2_waitq_set_gate(&pio->q, pio == vl15 ? HFI2_GATE_OPEN : data_gate);
	}

	hfi2_each_sdma(sdma, queues) {
		if (READ_ONCE(sdma->broken)) {
			hfi2_waitq_set_gate(&sdma->q, HFI2_GATE_HELD);
			stop_engine(sdma, false);
		}
		if (hfi2_has_failed(sdma->unit.dev))
			return -EIO;

		err = sdma->running ? 0 : hfi2_sdma_start(sdma);
		if (err)
			return err;
		hfi2_waitq_set_gate(&sdma->q, data_gate);
		hfi2_sdma_resume(sdma);
	}
	return 0;
}

static bool can_flow(const struct hfi2_dev *dev)
{
	lockdep_assert_held(&dev->chip_lock);
	return dev->flowing && !hfi2_has_failed(dev);
}

static void settle(struct hfi2_dev *dev, struct hfi2_queues *queues)
{
	if (!can_flow(dev) || !queues->num_pio)
		return;

	hfi2_each_rcv(rcv, queues)
		hfi2_rcv_start(rcv);

	switch (dev->chip) {
	case HFI2_WFR:
		set_receiving(dev, queues, queues->link_is_up);
		break;
	case HFI2_JKR:
		/* The firmware listens too, and hears of a link before we do. */
		set_receiving(dev, queues, true);
		break;
	}

	if (!queues->link_is_up) {
		set_gates(queues, HFI2_GATE_SHUT);
		stop_sending(queues, false);
	} else if (start_sending(queues)) {
		hfi2_fail(dev, "a send queue does not start");
	}
}

static int await_frozen(struct hfi2_dev *dev, u64 wanted)
{
	u64 status;

	return read_poll_timeout(hfi2_read, status, (status & HFI2_CORE_FROZEN) == wanted, 100,
				 FREEZE_TIMEOUT_US, false, dev, HFI2_CORE_STATUS);
}

/* A freeze empties every path through the chip, even one that the link has stalled. */
static void freeze_and_thaw(struct hfi2_dev *dev, bool frozen_already)
{
	hfi2_each_port(queues, dev)
		set_gates(queues, queues->link_is_up ? HFI2_GATE_HELD : HFI2_GATE_SHUT);

	if (!frozen_already)
		hfi2_write(dev, HFI2_CORE_CTRL, HFI2_CORE_FREEZE);
	if (await_frozen(dev, HFI2_CORE_FROZEN)) {
		hfi2_fail(dev, "the chip does not freeze");
		return;
	}

	hfi2_each_port(queues, dev) {
		if (!queues->num_pio)
			continue;
		stop_sending(queues, true);
		set_receiving(dev, queues, false);
		hfi2_each_rcv(rcv, queues)
			hfi2_rcv_stop(rcv);
	}

	hfi2_write(dev, HFI2_CORE_CTRL, HFI2_CORE_UNFREEZE);
	if (await_frozen(dev, 0))
		hfi2_fail(dev, "the chip does not thaw");
}

static void repair(struct work_struct *work)
{
	struct hfi2_dev *dev = container_of(work, struct hfi2_dev, repair);
	u64 status;

	guard(mutex)(&dev->chip_lock);
	if (!can_flow(dev))
		return;

	status = hfi2_read(dev, HFI2_CORE_STATUS);
	if (status == U64_MAX) {
		hfi2_fail(dev, "the chip does not answer");
	} else if (status & HFI2_CORE_FROZEN) {
		dev_warn(hfi2_device(dev), "an error has frozen the chip; packets are lost\n");
		freeze_and_thaw(dev, true);
	}

	hfi2_each_port(queues, dev)
		settle(dev, queues);
}

/* Any context. */
void hfi2_request_repair(struct hfi2_dev *dev)
{
	queue_work(system_highpri_wq, &dev->repair);
}

/* Makes up for lost interrupts, and bounds the time for which an engine keeps a packet. */
static void watch(struct work_struct *work)
{
	struct hfi2_dev *dev = container_of(work, struct hfi2_dev, watchdog.work);

	guard(mutex)(&dev->chip_lock);
	if (!can_flow(dev))
		return;

	hfi2_irqs_watch(dev);
	hfi2_each_port(queues, dev) {
		hfi2_each_rcv(rcv, queues)
			hfi2_rcv_watch(rcv);

		hfi2_each_sdma(sdma, queues) {
			if (!sdma->running || !hfi2_sdma_is_stuck(sdma))
				continue;
			dev_warn(hfi2_device(dev), "SDMA engine %u is stuck; dropping its packets\n",
				 sdma->unit.index);
			WRITE_ONCE(sdma->broken, true);
			hfi2_request_repair(dev);
		}
	}
	queue_delayed_work(system_long_wq, &dev->watchdog, HZ);
}

void hfi2_chip_link_up(struct hfi2_port *port)
{
	guard(mutex)(&port->dev->chip_lock);
	hfi2_queues_of(port)->link_is_up = true;
	settle(port->dev, hfi2_queues_of(port));
}

void hfi2_chip_link_down(struct hfi2_port *port)
{
	struct hfi2_queues *queues = hfi2_queues_of(port);
	struct hfi2_dev *dev = port->dev;

	guard(mutex)(&dev->chip_lock);
	if (!queues->link_is_up)
		return;

	queues->link_is_up = false;
	switch (dev->chip) {
	case HFI2_WFR:
		if (can_flow(dev))
			freeze_and_thaw(dev, false);
		break;
	case HFI2_JKR:
		/* It drops the packets of a dead link by itself. */
		break;
	}
	settle(dev, queues);
}

static void apply_lid(struct hfi2_port *port)
{
	/* A LID that needs 16B packets cannot be checked, and neither can none. */
	bool check = port->lid && port->lid < be16_to_cpu(IB_MULTICAST_LID_BASE);
	u64 mask = check ? GENMASK_ULL(23, port->lmc) : 0, value = 0;
	struct hfi2_queues *queues = hfi2_queues_of(port);
	struct hfi2_dev *dev = port->dev;

	if (!can_flow(dev))
		return;

	switch (dev->chip) {
	case HFI2_WFR:
		value = FIELD_PREP(HFI2_CHECK_SLID_MASK, mask & U16_MAX) | (port->lid & mask);
		hfi2_each_sdma(sdma, queues)
			hfi2_write(dev, WFR_SDMA_CHECKS + WFR_CHECK_SLID +
				   WFR_SDMA_STRIDE * sdma->unit.index, value);
		break;
	case HFI2_JKR:
		value = FIELD_PREP(JKR_CHECK_SLID_MASK, mask) | (port->lid & mask);
		break;
	}

	hfi2_each_pio(pio, queues)
		hfi2_unit_write(&pio->unit, HFI2_REG_SC_SLID, value);
}

void hfi2_chip_set_lid(struct hfi2_port *port)
{
	guard(mutex)(&port->dev->chip_lock);
	apply_lid(port);
}

static void change_send_ctrl(struct hfi2_dev *dev, u64 clear, u64 set)
{
	switch (dev->chip) {
	case HFI2_WFR:
		change_bits(dev, WFR_SEND_CTRL, clear, set);
		break;
	case HFI2_JKR:
		/* That register is the firmware's. */
		break;
	}
}

static void apply_mtus(struct hfi2_port *port)
{
	u64 blocked = 0;

	for (u32 vl = 0; vl < HFI2_DATA_VLS; vl++)
		if (!port->vl_mtu[vl])
			blocked |= BIT(vl);
	change_send_ctrl(port->dev, HFI2_SEND_BLOCKED_VLS,
			 FIELD_PREP(HFI2_SEND_BLOCKED_VLS, blocked));
}

void hfi2_chip_set_mtus(struct hfi2_port *port)
{
	guard(mutex)(&port->dev->chip_lock);
	apply_mtus(port);
}

void hfi2_chip_send_ctrl(struct hfi2_port *port, u64 clear, u64 set)
{
	struct hfi2_dev *dev = port->dev;
	u64 ctrl;

	guard(mutex)(&dev->chip_lock);
	change_send_ctrl(dev, clear, set);

	/* That bit clears itself. The next change must not write it back. */
	if (set & HFI2_SEND_RESET_CREDITS && !dev->halted &&
	    read_poll_timeout(hfi2_read, ctrl, !(ctrl & HFI2_SEND_RESET_CREDITS), 10, 10000, false,
			      dev, WFR_SEND_CTRL))
		hfi2_fail(dev, "the link's credits do not reset");
}

void hfi2_chip_rcv_ctrl(struct hfi2_port *port, u64 clear, u64 set)
{
	struct hfi2_dev *dev = port->dev;

	guard(mutex)(&dev->chip_lock);
	change_bits(dev, hfi2_reg_at(dev, HFI2_REG_RECV_CTRL, port->num - 1, 0), clear, set);
}

static bool has_packets(const struct hfi2_unit *unit, enum hfi2_reg reg)
{
	u64 status = hfi2_unit_read(unit, reg);

	return status & HFI2_EGRESS_PACKETS && !(status & HFI2_EGRESS_HALTED);
}

static bool is_drained(struct hfi2_queues *queues)
{
	for (u32 i = 0; i < HFI2_DATA_QUEUES; i++)
		if (has_packets(&queues->pio[i].unit, HFI2_REG_SC_EGRESS))
			return false;

	hfi2_each_sdma(sdma, queues)
		if (readq(sdma->head_reg) != READ_ONCE(sdma->rung) % HFI2_SDMA_DESCS ||
		    has_packets(&sdma->unit, HFI2_REG_SDMA_EGRESS))
			return false;
	return true;
}

int hfi2_chip_pause(struct hfi2_port *port)
{
	struct hfi2_queues *queues = hfi2_queues_of(port);
	bool drained;

	guard(mutex)(&port->dev->chip_lock);
	queues->paused = true;
	settle(port->dev, queues);
	if (!can_flow(port->dev) || !queues->num_pio || !queues->link_is_up)
		return 0;

	return read_poll_timeout(is_drained, drained, drained, 100, DRAIN_TIMEOUT_US, false,
				 queues);
}

void hfi2_chip_resume(struct hfi2_port *port)
{
	guard(mutex)(&port->dev->chip_lock);
	hfi2_queues_of(port)->paused = false;
	settle(port->dev, hfi2_queues_of(port));
}

void hfi2_flow_init(struct hfi2_dev *dev)
{
	mutex_init(&dev->chip_lock);
	INIT_WORK(&dev->repair, repair);
	INIT_DELAYED_WORK(&dev->watchdog, watch);
}

/* Once the queues exist and have their interrupts. */
void hfi2_flow_start(struct hfi2_dev *dev)
{
	guard(mutex)(&dev->chip_lock);
	if (dev->halted)
		return;

	dev->flowing = true;
	change_send_ctrl(dev, 0, HFI2_SEND_ENABLE);
	for (u32 i = 0; i < dev->num_ports; i++) {
		apply_mtus(&dev->ports[i]);
		if (dev->ports[i].lid)
			apply_lid(&dev->ports[i]);
		settle(dev, &dev->queues[i]);
	}
	queue_delayed_work(system_long_wq, &dev->watchdog, HZ);
}

void hfi2_cut_off(struct hfi2_dev *dev)
{
	pci_clear_master(dev->pdev);
	/* Reading the status also pushes out the writes that the chip has begun. */
	if (!pci_channel_offline(dev->pdev) && pci_device_is_present(dev->pdev) &&
	    !pci_wait_for_pending_transaction(dev->pdev))
		dev_warn(hfi2_device(dev), "reads of memory are still pending\n");
}

/*
 * Stops the queues for good, and completes every packet. A sound chip keeps its access
 * to memory, since its interrupts are needed for a while yet. May be called again.
 */
void hfi2_flow_halt(struct hfi2_dev *dev)
{
	u32 ports;

	guard(mutex)(&dev->chip_lock);
	ports = dev->flowing ? dev->num_ports : 0;
	dev->flowing = false;
	dev->halted = true;

	for (u32 i = 0; i < ports; i++) {
		set_gates(&dev->queues[i], HFI2_GATE_SHUT);
		stop_sending(&dev->queues[i], false);
		hfi2_each_rcv(rcv, &dev->queues[i])
			hfi2_rcv_stop(rcv);
	}

	if (!hfi2_has_failed(dev))
		return;

	hfi2_cut_off(dev);
	for (u32 i = 0; i < ports; i++)
		hfi2_each_sdma(sdma, &dev->queues[i])
			hfi2_sdma_flush(sdma);
}

/* Once no interrupt can come. */
void hfi2_flow_exit(struct hfi2_dev *dev)
{
	cancel_delayed_work_sync(&dev->watchdog);
	cancel_work_sync(&dev->repair);
	mutex_destroy(&dev->chip_lock);
}
