// SPDX-License-Identifier: GPL-2.0-only
/*
 * The states of a WFR link. Events move it between these, under the port's lock:
 *
 *   Offline -> Polling -> Training -> LinkUp, in which Init -> Armed -> Active
 *
 * Each can fall back to Offline, and only the subnet manager enters and leaves Disabled.
 */
#include <linux/firmware.h>

#include "counters.h"
#include "link.h"

#define TICK		HZ
#define STATE_MS	1000
#define DISABLE_MS	10000
#define OFFLINE_MS	40000
#define COOLDOWN_MS	7000

static int await_phy(struct hfi2_link *link, u8 state, unsigned int ms)
{
	return hfi2_await(link->dev, WFR_8051_STATE, WFR_8051_PHY, state, ms);
}

static int await_logical(struct hfi2_link *link, enum hfi2_link_state state)
{
	return hfi2_await(link->dev, WFR_PORT_CONFIG, WFR_PORT_STATE,
			  FIELD_PREP(WFR_PORT_STATE, state), STATE_MS);
}

static void allow_mgmt(struct hfi2_link *link, bool allow)
{
	if (hfi2_port_allow_mgmt(link->port, allow))
		hfi2_lanes_write_pkeys(link);
}

static int silence(struct hfi2_link *link, u8 reason, bool was_up)
{
	struct hfi2_dev *dev = link->dev;
	int err;

	err = hfi2_8051_set_phy(link, WFR_PHY_OFFLINE, reason);
	if (err)
		return err;
	hfi2_cable_darken(link, was_up);
	err = await_phy(link, WFR_PHY_OFFLINE, OFFLINE_MS);
	if (err)
		return err;

	hfi2_write(dev, WFR_ACCESS, WFR_ACCESS_DCC | WFR_ACCESS_LCB);
	if (await_logical(link, HFI2_LINK_DOWN) == -ETIMEDOUT)
		hfi2_lcb_force_down(link);

	/* The 8051 stays away for long enough that the neighbor sees the link end. */
	return hfi2_await(dev, WFR_8051_STATE, WFR_8051_FIRMWARE,
			  FIELD_PREP(WFR_8051_FIRMWARE, WFR_8051_READY), COOLDOWN_MS);
}

static void forget_neighbor(struct hfi2_link *link)
{
	link->sm_started = false;
	link->neighbor_normal = false;
	link->neighbor_guid = 0;
	link->neighbor_port = 0;
	link->neighbor_unchecked = false;
	link->port->neighbor_type = 0;
	link->port->width.active = 0;
	link->tx_width = 0;
	link->rx_width = 0;
}

/* Tells the neighbor @reason. If the 8051 does not obey, only a reset helps. */
static void go_offline(struct hfi2_link *link, u8 reason)
{
	struct hfi2_port *port = link->port;
	bool was_up = port->phys_state == HFI2_PHYS_LINK_UP;

	if (port->phys_state == HFI2_PHYS_OFFLINE || port->phys_state == HFI2_PHYS_DISABLED)
		return;
	WRITE_ONCE(port->phys_state, HFI2_PHYS_OFFLINE);
	link->offline_reason = OPA_LINKDOWN_REASON_TRANSIENT;
	hfi2_port_set_state(port, IB_PORT_DOWN);

	if (silence(link, reason, was_up))
		hfi2_fail(link->dev, "the link does not go offline");
	if (was_up) {
		hfi2_lanes_reset_credits(link);
		hfi2_chip_link_down(port);
	}
	forget_neighbor(link);

	/* What has come until now is about the link that has ended. */
	hfi2_link_collect(link);
	xchg(&link->events, 0);
}

/* Stays offline if the cable does not allow a link or a step fails. The next tick tries again. */
static void go_polling(struct hfi2_link *link)
{
	struct hfi2_port *port = link->port;
	int result;

	if (!link->started || hfi2_has_failed(link->dev))
		return;
	WRITE_ONCE(port->phys_state, HFI2_PHYS_OFFLINE);
	if (!link->controller_runs && hfi2_8051_start(link)) {
		hfi2_fail(link->dev, "the 8051 does not start again");
		return;
	}
	result = hfi2_cable_tune(link);
	if (result > 0) {
		if (link->offline_reason != result)
			dev_info(hfi2_device(link->dev), "no usable cable (reason %d)\n", result);
		link->offline_reason = result;
		return;
	}
	allow_mgmt(link, false);
	spin_lock_irq(&link->irq_lock);
	link->error_actions = 0;
	spin_unlock_irq(&link->irq_lock);

	if (result || hfi2_train_offer(link) || hfi2_8051_set_phy(link, WFR_PHY_POLLING, 0))
		return;
	link->offline_reason = OPA_LINKDOWN_REASON_NONE;
	WRITE_ONCE(port->phys_state, HFI2_PHYS_POLLING);
}

/* The subnet manager learns of the first cause since it last cleared them. */
static void note_reasons(struct hfi2_link *link, u8 ours, u8 theirs)
{
	if (link->down_reason || link->neighbor_down_reason)
		return;
	link->down_reason = ours;
	link->neighbor_down_reason = theirs;
}

void hfi2_link_bounce(struct hfi2_link *link, u8 reason)
{
	if (link->port->phys_state == HFI2_PHYS_LINK_UP) {
		dev_info(hfi2_device(link->dev), "bouncing the link (reason %u)\n", reason);
		note_reasons(link, reason, 0);
	}
	go_offline(link, reason);
	go_polling(link);
}

void hfi2_link_disable(struct hfi2_link *link)
{
	if (link->port->phys_state == HFI2_PHYS_DISABLED)
		return;
	go_offline(link, 0);
	/* Halting the 8051 ends the link in any case. */
	if (!hfi2_8051_set_phy(link, WFR_PHY_DISABLED, 0))
		await_phy(link, WFR_PHY_DISABLED, DISABLE_MS);
	hfi2_8051_stop(link);
	link->offline_reason = OPA_LINKDOWN_REASON_SMA_DISABLED;
	WRITE_ONCE(link->port->phys_state, HFI2_PHYS_DISABLED);
}

static int enter_init(struct hfi2_link *link)
{
	struct hfi2_port *port = link->port;
	int err;

	err = await_phy(link, WFR_PHY_UP, STATE_MS) ?: await_logical(link, HFI2_LINK_INIT) ?:
	      hfi2_train_finish(link);
	if (err)
		return err;

	if (link->init_reason >= OPA_LINKINIT_REASON_CLEAR)
		link->init_reason = OPA_LINKINIT_REASON_LINKUP;
	port->sm_trap_qp = 0;
	port->sa_qp = 1;
	allow_mgmt(link, link->mgmt_allowed);
	WRITE_ONCE(port->phys_state, HFI2_PHYS_LINK_UP);
	hfi2_counters_link_up(port);
	hfi2_lanes_open_vl15(link);
	hfi2_chip_link_up(port);
	hfi2_port_set_state(port, IB_PORT_INIT);
	return 0;
}

static int advance(struct hfi2_link *link, enum hfi2_link_state state)
{
	struct hfi2_dev *dev = link->dev;
	int err;

	hfi2_write(dev, WFR_PORT_CONFIG,
		   u64_replace_bits(hfi2_read(dev, WFR_PORT_CONFIG), state, WFR_PORT_STATE));
	err = await_logical(link, state);
	if (err)
		dev_err(hfi2_device(dev), "the port does not enter state %u: %d\n", state, err);
	else
		hfi2_port_set_state(link->port,
				    state == HFI2_LINK_ARMED ? IB_PORT_ARMED : IB_PORT_ACTIVE);
	return err;
}

static void hear_neighbor(struct hfi2_link *link)
{
	int message = hfi2_8051_read_message(link);

	if (message < 0)
		set_bit(HFI2_EVENT_MESSAGE, &link->events);
	/* A neighbor that is active has been armed, though we may have missed that message. */
	if (message == WFR_IDLE_SMA_ARMED || message == WFR_IDLE_SMA_ACTIVE)
		link->neighbor_normal = true;
	if (message == WFR_IDLE_SMA_ACTIVE && link->follow_neighbor &&
	    link->port->state == IB_PORT_ARMED)
		advance(link, HFI2_LINK_ACTIVE);
}

/* A neighbor that has not heard of our state would wait for good. */
static int announce(struct hfi2_link *link, u8 message)
{
	int err = hfi2_8051_send_message(link, message);

	if (err)
		hfi2_link_bounce(link, OPA_LINKDOWN_REASON_UNKNOWN);
	return err;
}

int hfi2_link_arm(struct hfi2_link *link)
{
	if (!hfi2_lanes_have_credits(link)) {
		dev_warn_ratelimited(hfi2_device(link->dev),
				     "not arming: a data VL lacks credits, or none has an MTU\n");
		return -EINVAL;
	}
	return advance(link, HFI2_LINK_ARMED) ?: announce(link, WFR_IDLE_SMA_ARMED);
}

int hfi2_link_activate(struct hfi2_link *link)
{
	/* The manager's request can overtake our worker. */
	hfi2_link_collect(link);
	if (test_and_clear_bit(HFI2_EVENT_MESSAGE, &link->events))
		hear_neighbor(link);
	if (!link->neighbor_normal) {
		dev_warn_ratelimited(hfi2_device(link->dev),
				     "not activating: the neighbor is not armed\n");
		return -EINVAL;
	}
	return advance(link, HFI2_LINK_ACTIVE) ?: announce(link, WFR_IDLE_SMA_ACTIVE);
}

void hfi2_link_police_width(struct hfi2_link *link)
{
	u16 allowed = link->narrow_widths ?: link->port->width.active;

	/* A width of 0 means that the link is down, or is about to be. */
	if (link->tx_width && link->rx_width && (link->tx_width | link->rx_width) & ~allowed)
		hfi2_link_bounce(link, OPA_LINKDOWN_REASON_WIDTH_POLICY);
}

static void recover(struct hfi2_link *link)
{
	u32 cause = 0, theirs = 0;

	go_offline(link, 0);
	hfi2_8051_get(link, WFR_CFG_DOWN, &cause);
	cause = FIELD_GET(WFR_DOWN_REASON, cause);
	if (cause == WFR_DOWN_BY_NEIGHBOUR)
		hfi2_8051_get(link, WFR_CFG_QUALITY, &theirs);
	theirs = FIELD_GET(WFR_QUALITY_REMOTE_REASON, theirs);

	dev_info(hfi2_device(link->dev), "link lost (cause %#x, neighbor's reason %u)\n", cause,
		 theirs);
	note_reasons(link, theirs ? 0 : OPA_LINKDOWN_REASON_NEIGHBOR_UNKNOWN, theirs);
	go_polling(link);
}

/* Waiting for the tick paces a link that fails again and again. */
static void give_up_training(struct hfi2_link *link)
{
	u32 ours, theirs;

	go_offline(link, 0);
	hfi2_8051_get(link, WFR_CFG_LOCAL_LAST_STATE, &ours);
	hfi2_8051_get(link, WFR_CFG_REMOTE_LAST_STATE, &theirs);
	dev_info_ratelimited(hfi2_device(link->dev),
			     "training failed (last state here %#x, there %#x)\n", ours, theirs);
}

static void while_polling(struct hfi2_link *link, enum hfi2_link_event event)
{
	if (event == HFI2_EVENT_VERIFY) {
		WRITE_ONCE(link->port->phys_state, HFI2_PHYS_TRAINING);
		if (hfi2_train_agree(link))
			give_up_training(link);
	} else if (event == HFI2_EVENT_LOST) {
		give_up_training(link);
	}
}

static void while_training(struct hfi2_link *link, enum hfi2_link_event event)
{
	if (event == HFI2_EVENT_LOST || (event == HFI2_EVENT_UP && enter_init(link)))
		give_up_training(link);
}

/* The chip leaves Armed by itself when data arrives. */
static void notice_active(struct hfi2_link *link)
{
	if (link->port->state == IB_PORT_ARMED &&
	    FIELD_GET(WFR_PORT_STATE, hfi2_read(link->dev, WFR_PORT_CONFIG)) == HFI2_LINK_ACTIVE)
		hfi2_port_set_state(link->port, IB_PORT_ACTIVE);
}

static void while_up(struct hfi2_link *link, enum hfi2_link_event event)
{
	if (event == HFI2_EVENT_LOST)
		recover(link);
	else if (event == HFI2_EVENT_ERROR)
		hfi2_link_bounce(link, READ_ONCE(link->error_reason));
	else if (event == HFI2_EVENT_MESSAGE)
		hear_neighbor(link);
	else if (event == HFI2_EVENT_NARROWED && !hfi2_train_read_lanes(link))
		hfi2_link_police_width(link);
	else if (event == HFI2_EVENT_TICK)
		notice_active(link);
}

static void handle(struct hfi2_link *link, enum hfi2_link_event event)
{
	if (event == HFI2_EVENT_TICK && !hfi2_cable_watch(link))
		go_offline(link, 0);

	switch (link->port->phys_state) {
	case HFI2_PHYS_OFFLINE:
		if (event == HFI2_EVENT_TICK)
			go_polling(link);
		break;
	case HFI2_PHYS_POLLING:
		while_polling(link, event);
		break;
	case HFI2_PHYS_TRAINING:
		while_training(link, event);
		break;
	case HFI2_PHYS_LINK_UP:
		while_up(link, event);
		break;
	case HFI2_PHYS_DISABLED:
	case HFI2_PHYS_NOP:
		break;
	}
}

/* Always takes the first event that is pending, since a later one may depend on it. */
static void handle_events(struct work_struct *work)
{
	struct hfi2_link *link = container_of(work, struct hfi2_link, work);
	unsigned long pending;

	mutex_lock(&link->port->lock);
	for (int i = 0; i < HFI2_EVENTS && link->started; i++) {
		pending = READ_ONCE(link->events);
		if (!pending)
			break;
		clear_bit(__ffs(pending), &link->events);
		handle(link, __ffs(pending));
	}
	mutex_unlock(&link->port->lock);
}

static void write_led(struct hfi2_link *link)
{
	u64 manual = WFR_LED_MANUAL | (link->led_is_on ? WFR_LED_RATE : 0);

	hfi2_write(link->dev, WFR_LED, link->beacon ? manual : 0);
}

void hfi2_link_set_beacon(struct hfi2_link *link, bool on)
{
	link->beacon = on;
	write_led(link);
}

static void tick(struct work_struct *work)
{
	struct hfi2_link *link = container_of(to_delayed_work(work), struct hfi2_link, tick);

	mutex_lock(&link->port->lock);
	if (link->started && !hfi2_has_failed(link->dev)) {
		link->led_is_on = !link->led_is_on;
		if (link->beacon)
			write_led(link);
		hfi2_link_collect(link);
		set_bit(HFI2_EVENT_TICK, &link->events);
		queue_work(system_long_wq, &link->work);
		queue_delayed_work(system_long_wq, &link->tick, TICK);
	}
	mutex_unlock(&link->port->lock);
}

/* From 1, the worst, to 5. Without a link it is 0. */
u8 hfi2_link_quality(struct hfi2_link *link)
{
	u32 quality = 0;

	if (link->port->phys_state == HFI2_PHYS_LINK_UP)
		hfi2_8051_get(link, WFR_CFG_QUALITY, &quality);
	return FIELD_GET(WFR_QUALITY, quality);
}

/* An earlier driver may have left the link block in reset. */
void hfi2_link_read_guid(struct hfi2_dev *dev)
{
	hfi2_write(dev, WFR_DC_CTRL, 0);
	hfi2_read(dev, WFR_DC_CTRL);
	dev->mgmt.node_guid = cpu_to_be64(hfi2_read(dev, WFR_LOCAL_GUID));
}

int hfi2_link_init(struct hfi2_dev *dev)
{
	struct hfi2_link *link = kzalloc_obj(*link);
	int err;

	if (!link)
		return -ENOMEM;
	link->dev = dev;
	link->port = &dev->ports[0];
	link->unit = FIELD_GET(HFI2_REVISION2_UNIT, dev->revision2);
	link->crcs_enabled = HFI2_LINK_CRCS;
	link->narrow_widths = HFI2_LINK_WIDTHS;
	link->init_reason = OPA_LINKINIT_REASON_LINKUP;
	spin_lock_init(&link->irq_lock);
	mutex_init(&link->claim_lock);
	INIT_WORK(&link->work, handle_events);
	INIT_DELAYED_WORK(&link->tick, tick);
	dev->mgmt.link = link;

	link->port->guids[0] = dev->mgmt.node_guid;
	link->port->width.supported = HFI2_LINK_WIDTHS;
	link->port->width.enabled = OPA_LINK_WIDTH_4X;
	link->port->speed = (struct hfi2_link_choice){
		OPA_LINK_SPEED_25G, OPA_LINK_SPEED_25G, OPA_LINK_SPEED_25G
	};

	err = hfi2_asic_init(link) ?: hfi2_pcie_retrain(link);
	if (err)
		return err;
	hfi2_write(dev, WFR_LED, WFR_LED_MANUAL);
	return hfi2_board_read(link) ?: hfi2_cable_init(link);
}

int hfi2_link_load(struct hfi2_link *link)
{
	int err;

	mutex_lock(&link->port->lock);
	hfi2_lanes_init(link);
	err = hfi2_firmware_load(link);
	if (err) {
		hfi2_8051_stop(link);
	} else {
		if (hfi2_thermal_init(link))
			dev_warn(hfi2_device(link->dev), "the thermal sensor does not start\n");
		hfi2_lcb_init(link);
		hfi2_link_enable_irqs(link, true);
	}
	mutex_unlock(&link->port->lock);
	return err;
}

void hfi2_link_start(struct hfi2_link *link)
{
	mutex_lock(&link->port->lock);
	WRITE_ONCE(link->started, true);
	write_led(link);
	go_polling(link);
	queue_delayed_work(system_long_wq, &link->tick, TICK);
	mutex_unlock(&link->port->lock);
}

void hfi2_link_stop(struct hfi2_link *link)
{
	mutex_lock(&link->port->lock);
	spin_lock_irq(&link->irq_lock);
	WRITE_ONCE(link->started, false);
	spin_unlock_irq(&link->irq_lock);
	go_offline(link, OPA_LINKDOWN_REASON_REBOOT);
	hfi2_link_set_beacon(link, false);
	mutex_unlock(&link->port->lock);

	cancel_delayed_work_sync(&link->tick);
	cancel_work_sync(&link->work);
}

void hfi2_link_unload(struct hfi2_link *link)
{
	hfi2_link_enable_irqs(link, false);
	mutex_lock(&link->port->lock);
	hfi2_8051_stop(link);
	mutex_unlock(&link->port->lock);
}

void hfi2_link_free(struct hfi2_link *link)
{
	hfi2_cage_free(link);
	release_firmware(link->serdes_code);
	kfree(link);
}
