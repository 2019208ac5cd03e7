// SPDX-License-Identifier: GPL-2.0-only
/* Turns the interrupts of WFR's link block into events for link.c, and into error records. */
#include <linux/delay.h>

#include "link.h"

/* A source interrupts again only after its status has been 0. */
#define MAX_ROUNDS		20

#define ACTION_CONFIG_SHIFT	16
#define CONFIG_ERRORS		0x017f	/* bit n: code n is defined */
#define CONFIG_UNUSED_VL	8
#define CONFIG_VL_MARKER	4
#define RECEIVE_ERRORS		0x1afe

static void raise_event(struct hfi2_link *link, enum hfi2_link_event event)
{
	set_bit(event, &link->events);
	if (READ_ONCE(link->started))
		queue_work(system_long_wq, &link->work);
}

static void serve_request(struct hfi2_dev *dev)
{
	u64 request = hfi2_read(dev, WFR_HOST_REQUEST);
	u8 status = WFR_CMD_SUCCESS;
	u16 data = 0;

	if (!(request & WFR_CMD_GO))
		return;
	hfi2_write(dev, WFR_HOST_REPLY, 0);

	switch (FIELD_GET(WFR_CMD_CODE, request)) {
	case WFR_HOST_LCB_RESET:
		hfi2_write(dev, WFR_DCC_RESET, WFR_DCC_RESET_CLOCK_ON | WFR_DCC_RESET_LINK);
		hfi2_read(dev, WFR_DCC_RESET);
		udelay(1);
		hfi2_write(dev, WFR_DCC_RESET, WFR_DCC_RESET_CLOCK_ON);
		break;
	case WFR_HOST_ECHO:
		data = FIELD_GET(WFR_CMD_DATA, request);
		break;
	case WFR_HOST_CONFIG_DONE:
		break;
	default:
		status = WFR_HOST_UNSUPPORTED;
	}
	hfi2_write(dev, WFR_HOST_REPLY,
		   WFR_CMD_GO | FIELD_PREP(WFR_CMD_CODE, status) | FIELD_PREP(WFR_CMD_DATA, data));
}

static void hear_8051(struct hfi2_link *link)
{
	static const u16 causes[HFI2_EVENTS] = {
		[HFI2_EVENT_LOST] = WFR_MSG_LINK_DOWN,
		[HFI2_EVENT_VERIFY] = WFR_MSG_VERIFY_CAP,
		[HFI2_EVENT_UP] = WFR_MSG_LINK_UP,
		[HFI2_EVENT_MESSAGE] = WFR_MSG_SMA,
		[HFI2_EVENT_NARROWED] = WFR_MSG_DOWNGRADED,
	};
	u64 info = hfi2_read(link->dev, WFR_8051_INFO);
	u32 failures = FIELD_GET(WFR_8051_FAILURES, info);
	u16 messages = FIELD_GET(WFR_8051_MESSAGES, info);

	if (messages & WFR_MSG_HOST_REQUEST)
		serve_request(link->dev);
	for (int event = 0; event < HFI2_EVENTS; event++)
		if (messages & causes[event])
			raise_event(link, event);

	if (failures & WFR_FAIL_UNKNOWN_FRAME)
		hfi2_port_count(link->port, HFI2_PORT_UNKNOWN_FRAME);
	if (failures & ~WFR_FAIL_UNKNOWN_FRAME)
		dev_info_ratelimited(hfi2_device(link->dev), "the 8051 reports failures %#x\n",
				     failures);
	if (failures & WFR_FAIL_TRAINING && READ_ONCE(link->port->state) == IB_PORT_DOWN)
		raise_event(link, HFI2_EVENT_LOST);
}

static void on_8051(struct hfi2_link *link, u64 status)
{
	if (status & WFR_8051_ERR_INFO)
		hear_8051(link);
	if (status & WFR_8051_ERR_HEARTBEAT && READ_ONCE(link->controller_runs))
		hfi2_fail(link->dev, "the 8051 has lost its heartbeat");
	if (status & ~(WFR_8051_ERR_INFO | WFR_8051_ERR_HEARTBEAT))
		dev_warn_ratelimited(hfi2_device(link->dev), "8051 errors %#llx\n", status);
}

static bool record(u8 *first, u64 code)
{
	if (*first & HFI2_RECORD_VALID)
		return false;
	*first = HFI2_RECORD_VALID | (code & HFI2_RECORD_CODE);
	return true;
}

static void act_on(struct hfi2_link *link, unsigned int action, u8 reason)
{
	if (!(link->error_actions & BIT(action)))
		return;
	link->error_reason = reason;
	raise_event(link, HFI2_EVENT_ERROR);
}

static void on_config_error(struct hfi2_link *link)
{
	u64 code = hfi2_read(link->dev, WFR_DCC_INFO_CONFIG);

	record(&link->records.config, code);
	if (code > HFI2_RECORD_CODE || !(CONFIG_ERRORS & BIT(code)))
		return;
	if (code == CONFIG_UNUSED_VL)
		code = CONFIG_VL_MARKER;
	act_on(link, ACTION_CONFIG_SHIFT + code, OPA_LINKDOWN_REASON_BAD_HEAD_DIST + code);
}

static void on_receive_error(struct hfi2_link *link)
{
	u64 code = hfi2_read(link->dev, WFR_DCC_INFO_RECV);

	if (record(&link->records.receive, code))
		for (int i = 0; i < ARRAY_SIZE(link->records.receive_flits); i++)
			link->records.receive_flits[i] =
				cpu_to_le64(hfi2_read(link->dev, WFR_DCC_INFO_HEADER(i)));
	if (code <= HFI2_RECORD_CODE && RECEIVE_ERRORS & BIT(code))
		act_on(link, code, OPA_LINKDOWN_REASON_RCV_ERROR_0 + code);
}

static void on_port_error(struct hfi2_link *link, u64 status)
{
	if (status & WFR_DCC_ERR_UNCORRECTABLE)
		record(&link->records.uncorrectable,
		       hfi2_read(link->dev, WFR_DCC_INFO_UNCORRECTABLE));
	if (status & WFR_DCC_ERR_CONFIG)
		on_config_error(link);
	if (status & WFR_DCC_ERR_RECEIVE)
		on_receive_error(link);
	if (status & WFR_DCC_ERR_LINK)
		hfi2_port_count(link->port, HFI2_PORT_LINK_DOWNED);
	if (status & ~WFR_DCC_ERR_LINK)
		dev_info_ratelimited(hfi2_device(link->dev), "link errors %#llx\n", status);
}

static void drain(struct hfi2_link *link, unsigned int source)
{
	const bool is_8051 = source == WFR_IRQ_8051;
	const u32 status_reg = is_8051 ? WFR_8051_ERR_STATUS : WFR_DCC_ERR + HFI2_ERR_STATUS;
	const u32 clear_reg = is_8051 ? WFR_8051_ERR_CLEAR : WFR_DCC_ERR + HFI2_ERR_CLEAR;
	unsigned long flags;

	spin_lock_irqsave(&link->irq_lock, flags);
	for (int round = 0; round < MAX_ROUNDS; round++) {
		u64 status = hfi2_read(link->dev, status_reg);

		if (!status || status == U64_MAX)
			break;
		hfi2_write(link->dev, clear_reg, status);
		if (is_8051)
			on_8051(link, status);
		else
			on_port_error(link, status);
	}
	spin_unlock_irqrestore(&link->irq_lock, flags);
}

/* Takes what an interrupt has yet to bring, or has lost. */
void hfi2_link_collect(struct hfi2_link *link)
{
	drain(link, WFR_IRQ_8051);
	drain(link, WFR_IRQ_DCC_ERR);
}

bool hfi2_link_interrupt(struct hfi2_link *link, unsigned int source)
{
	switch (source) {
	case WFR_IRQ_8051:
	case WFR_IRQ_DCC_ERR:
		drain(link, source);
		return true;
	case WFR_IRQ_OVERHEAT:
		hfi2_fail_for_good(link->dev, "the chip is too hot");
		return true;
	default:
		return false;
	}
}

void hfi2_link_enable_irqs(struct hfi2_link *link, bool enable)
{
	struct hfi2_dev *dev = link->dev;

	if (enable) {
		/* The loader deals with signatures itself. */
		hfi2_write(dev, WFR_MISC_ERR + HFI2_ERR_ENABLE,
			   ~(WFR_MISC_ERR_KEY | WFR_MISC_ERR_SIGNATURE));
		hfi2_write(dev, WFR_DCC_ERR + HFI2_ERR_ENABLE, U64_MAX);
		hfi2_write(dev, WFR_8051_ERR_ENABLE, U64_MAX);
	}
	hfi2_irq_enable(dev, WFR_IRQ_8051, enable);
	hfi2_irq_enable(dev, WFR_IRQ_DCC_ERR, enable);
	hfi2_irq_enable(dev, WFR_IRQ_OVERHEAT, enable);
}
