// SPDX-License-Identifier: GPL-2.0-only
/* Error interrupts. They are logged and counted here, and repaired in flow.c. */

#include "chip.h"

/* After so many, an error is taken to be permanent, and masked. */
#define MAX_CLEARS 20

/* Packets that were sent while the link was down, or not yet Active. */
#define EGRESS_WRONG_STATE	GENMASK_ULL(5, 4)
/* A packet failed a check. There is a bit for each engine. */
#define EGRESS_DISALLOWED	GENMASK_ULL(31, 16)

void hfi2_errors_reset(struct hfi2_dev *dev, u32 group, u64 enabled)
{
	hfi2_write(dev, group + HFI2_ERR_CLEAR, U64_MAX);
	hfi2_write(dev, group + HFI2_ERR_ENABLE, enabled);
}

void hfi2_errors_enable(struct hfi2_dev *dev)
{
	for (u32 i = 0; i < dev->info->num_errors; i++) {
		const struct hfi2_error_group *group = &dev->info->errors[i];

		if (group->ignored != U64_MAX)
			hfi2_errors_reset(dev, group->reg, ~group->ignored);
		hfi2_irq_enable(dev, group->source, true);
	}
}

/* A group interrupts again only after it has been empty. Returns all that it held. */
static u64 take_errors(struct hfi2_dev *dev, u32 group)
{
	u64 all = 0, status = 0;

	for (u32 i = 0; i < MAX_CLEARS; i++) {
		status = hfi2_read(dev, group + HFI2_ERR_STATUS);
		/* The interrupt's handler notices a chip that is gone. */
		if (!status || status == U64_MAX)
			return all;
		hfi2_write(dev, group + HFI2_ERR_CLEAR, status);
		all |= status;
	}

	dev_err_ratelimited(hfi2_device(dev), "errors %#llx at %#x do not end; masking them\n",
			    status, group);
	hfi2_write(dev, group + HFI2_ERR_ENABLE, hfi2_read(dev, group + HFI2_ERR_ENABLE) & ~status);
	return all;
}

static void count_errors(struct hfi2_dev *dev, enum hfi2_error_kind kind, u64 errors)
{
	hfi2_count(&dev->events, HFI2_DEV_ERROR_IRQ);
	hfi2_count_errors(&dev->events, kind, errors);
}

static void count_refusal(struct hfi2_dev *dev, u8 port, unsigned int vl)
{
	hfi2_count(&dev->events, HFI2_DEV_REFUSAL);
	hfi2_port_count_discard(&dev->ports[port], vl);
}

static void report_refusal(struct hfi2_dev *dev, u8 port)
{
	u32 reg = hfi2_reg_at(dev, HFI2_REG_EGRESS_INFO, port, 0);
	u64 checks = hfi2_read(dev, reg);

	hfi2_write(dev, reg, checks);
	dev_warn_ratelimited(hfi2_device(dev), "port %u refused to send a packet: checks %#llx\n",
			     port + 1, checks);
}

static void serve_group(struct hfi2_dev *dev, const struct hfi2_error_group *group)
{
	u64 errors = take_errors(dev, group->reg);

	if (!errors)
		return;

	count_errors(dev, group->kind, errors);
	if (group->egress) {
		unsigned long engines = FIELD_GET(EGRESS_DISALLOWED, errors), engine;

		/* Each port's engines start at a multiple of the number of VLs. */
		for_each_set_bit(engine, &engines, HFI2_SDMA_ENGINES)
			count_refusal(dev, group->port, engine % HFI2_DATA_VLS);
		if (errors & EGRESS_WRONG_STATE)
			hfi2_port_count(&dev->ports[group->port], HFI2_PORT_XMIT_DISCARD);
		if (errors & EGRESS_DISALLOWED)
			report_refusal(dev, group->port);
		errors &= ~(EGRESS_WRONG_STATE | EGRESS_DISALLOWED);
	}
	if (!errors)
		return;

	hfi2_count(&dev->events, HFI2_DEV_FAULT);
	dev_err_ratelimited(hfi2_device(dev), "%s error %#llx\n", group->name, errors);
	/* The worse ones freeze the chip. */
	hfi2_request_repair(dev);
}

bool hfi2_chip_error(struct hfi2_dev *dev, unsigned int source)
{
	for (u32 i = 0; i < dev->info->num_errors; i++) {
		if (dev->info->errors[i].source == source) {
			serve_group(dev, &dev->info->errors[i]);
			return true;
		}
	}
	return false;
}

/* Until the repair, packets would be lost. */
static void hold(struct hfi2_waitq *q, bool *broken)
{
	scoped_guard(spinlock_irqsave, &q->lock) {
		WRITE_ONCE(*broken, true);
		if (q->gate == HFI2_GATE_OPEN)
			q->gate = HFI2_GATE_HELD;
	}
}

/* The error stays set until the context starts again. */
void hfi2_pio_error(struct hfi2_pio *pio)
{
	struct hfi2_dev *dev = pio->unit.dev;
	u64 errors = hfi2_unit_read(&pio->unit, HFI2_REG_SC_ERR);

	if (!errors || errors == U64_MAX)
		return;

	count_errors(dev, HFI2_ERRORS_CONTEXT, errors);
	dev_err_ratelimited(hfi2_device(dev), "send context %u has halted: error %#llx\n",
			    pio->unit.index, errors);
	if (errors & HFI2_SC_ERR_DISALLOWED) {
		count_refusal(dev, pio->unit.port, FIELD_GET(HFI2_PBC_VL, pio->pbc));
		report_refusal(dev, pio->unit.port);
	}
	hold(&pio->q, &pio->broken);
	hfi2_request_repair(dev);
}

void hfi2_sdma_error(struct hfi2_sdma *sdma)
{
	struct hfi2_dev *dev = sdma->unit.dev;
	/* Stopping and starting raise an error too, which is gone once this is true. */
	bool running = READ_ONCE(sdma->running);
	u64 errors = take_errors(dev, hfi2_unit_reg(&sdma->unit, HFI2_REG_SDMA_ERR));

	if (!running || !errors || !READ_ONCE(sdma->running))
		return;

	count_errors(dev, HFI2_ERRORS_ENGINE, errors);
	hfi2_count(&dev->events, HFI2_DEV_ENGINE_ERROR + sdma->unit.index);
	dev_err_ratelimited(hfi2_device(dev), "SDMA engine %u: error %#llx\n", sdma->unit.index,
			    errors);
	/* The bits above these are errors that the chip has corrected. */
	if (errors & HFI2_SDMA_ERR_ALL) {
		hold(&sdma->q, &sdma->broken);
		hfi2_request_repair(dev);
	}
}
