// SPDX-License-Identifier: GPL-2.0-only
/* Brings the chip to a known state, and finds out how much of it is ours. */

#include "chip.h"

/* WFR's first block of PIO memory is faulty. */
#define WFR_FIRST_BLOCK 1

static u64 read_size(struct hfi2_dev *dev, enum hfi2_reg reg)
{
	return hfi2_read(dev, hfi2_reg_at(dev, reg, 0, 0));
}

int hfi2_chip_identify(struct hfi2_dev *dev)
{
	struct device *device = hfi2_device(dev);

	dev->revision = hfi2_read(dev, HFI2_REVISION);
	if (dev->revision == U64_MAX)
		return dev_err_probe(device, -ENODEV, "the chip does not answer\n");
	dev->revision2 = hfi2_read(dev, HFI2_REVISION2);

	switch (dev->chip) {
	case HFI2_WFR:
		if (FIELD_GET(HFI2_REVISION_MINOR, dev->revision) < WFR_MINOR_B0)
			return dev_err_probe(device, -ENODEV,
					     "steppings before B0 need the hfi1 driver\n");
		break;
	case HFI2_JKR:
		break;
	}
	return 0;
}

/* The firmware's contexts come first, and so do their blocks and their eager entries. */
static void jkr_skip_firmware(struct hfi2_dev *dev, struct hfi2_supply *supply)
{
	for (u32 i = 0; i < supply->send_ctxts && hfi2_read(dev, JKR_REG_SEND_OWNER(i)); i++) {
		u64 ctrl = hfi2_read(dev, JKR_REG_SEND_CTXT_CTRL(i));
		u32 end = FIELD_GET(JKR_SEND_CTXT_BASE, ctrl) +
			  FIELD_GET(HFI2_SC_CTRL_BLOCKS, ctrl);

		supply->send_ctxt = i + 1;
		supply->block = max(supply->block, end);
	}

	for (u32 i = 0; i < supply->recv_ctxts && hfi2_read(dev, JKR_REG_RCV_OWNER(i)); i++) {
		u64 ctrl = hfi2_read(dev, JKR_REG_RCV_EGR_CTRL(i));
		u32 end = FIELD_GET(JKR_EGR_CTRL_BASE, ctrl) + FIELD_GET(JKR_EGR_CTRL_COUNT, ctrl);

		supply->recv_ctxt = i + 1;
		supply->entry = max(supply->entry, end * HFI2_RC_EAGER_UNIT);
	}
}

int hfi2_chip_survey(struct hfi2_dev *dev, struct hfi2_supply *supply)
{
	u64 engines = read_size(dev, HFI2_REG_SEND_ENGINES);
	u64 sdma_blocks = read_size(dev, HFI2_REG_SDMA_MEMORY) / HFI2_PIO_BLOCK;
	u64 blocks = read_size(dev, HFI2_REG_PIO_MEMORY) / HFI2_PIO_BLOCK;
	u64 entries = hfi2_read(dev, HFI2_RECV_ARRAY_ENTRIES);
	u64 send = read_size(dev, HFI2_REG_SEND_CONTEXTS);
	u64 recv = hfi2_read(dev, HFI2_RECV_CONTEXTS);

	if (engines != HFI2_SDMA_ENGINES || sdma_blocks < engines || sdma_blocks > U16_MAX ||
	    send > dev->info->contexts || recv > dev->info->contexts ||
	    blocks > dev->info->pio_blocks || entries > dev->info->array_entries) {
		dev_err(hfi2_device(dev),
			"impossible sizes: %llu engines with %llu blocks, %llu send contexts with %llu blocks, %llu receive contexts with %llu entries\n",
			engines, sdma_blocks, send, blocks, recv, entries);
		return -ENODEV;
	}

	*supply = (struct hfi2_supply) {
		.send_ctxts = send,
		.blocks = blocks,
		.recv_ctxts = recv,
		.entries = entries,
		.sdma_blocks = (u32)sdma_blocks / HFI2_SDMA_ENGINES,
	};

	switch (dev->chip) {
	case HFI2_WFR:
		supply->block = WFR_FIRST_BLOCK;
		break;
	case HFI2_JKR:
		jkr_skip_firmware(dev, supply);
		break;
	}
	return 0;
}

/* Whoever had the chip before may have left it running, on memory that is not ours. */
static void silence(struct hfi2_dev *dev, const struct hfi2_supply *supply)
{
	for (u32 i = supply->send_ctxt; i < supply->send_ctxts; i++)
		hfi2_write(dev, hfi2_reg_at(dev, HFI2_REG_SC_CTRL, 0, i), 0);
	for (u32 i = 0; i < HFI2_SDMA_ENGINES; i++)
		hfi2_write(dev, hfi2_reg_at(dev, HFI2_REG_SDMA_CTRL, 0, i), 0);
	for (u32 i = supply->recv_ctxt; i < supply->recv_ctxts; i++)
		hfi2_write(dev, hfi2_reg_at(dev, HFI2_REG_RC_CTRL, 0, i), 0);
	for (u32 i = 0; i < DIV_ROUND_UP(dev->info->irq_sources, 64); i++)
		hfi2_write(dev, HFI2_INT_ENABLE(i), 0);
}

/* No reset touches these memories, and reading one that was never written is an ECC error. */
static void wfr_write_memories(struct hfi2_dev *dev, const struct hfi2_supply *supply)
{
	for (u32 i = 0; i < supply->send_ctxts; i++)
		hfi2_write(dev, hfi2_reg_at(dev, HFI2_REG_SC_CREDIT_ADDRESS, 0, i), 0);

	for (u32 i = 0; i < supply->recv_ctxts; i++) {
		hfi2_write(dev, hfi2_reg_at(dev, HFI2_REG_RC_HEADER_ADDRESS, 0, i), 0);
		hfi2_write(dev, hfi2_reg_at(dev, HFI2_REG_RC_TAIL_ADDRESS, 0, i), 0);
		for (u32 flow = 0; flow < WFR_TID_FLOWS; flow++)
			hfi2_write(dev, WFR_RC_FLOW(flow) + WFR_RC_USER_STRIDE * i, 0);
	}

	for (u32 i = 0; i < supply->entries; i++) {
		hfi2_write(dev, WFR_ARRAY(i), HFI2_ARRAY_WRITE);
		cond_resched();
	}
}

static int wfr_reset(struct hfi2_dev *dev, const struct hfi2_supply *supply)
{
	int err;

	hfi2_write(dev, WFR_SEND_CTRL, 0);
	hfi2_write(dev, WFR_RECV_CTRL, 0);
	silence(dev, supply);

	/* The link block has a reset of its own, which has to span the function's. */
	hfi2_write(dev, WFR_DC_CTRL, WFR_DC_CTRL_RESET);
	hfi2_read(dev, WFR_DC_CTRL);
	err = pcie_flr(dev->pdev);
	hfi2_restore_config(dev->pdev);
	if (err || hfi2_read(dev, HFI2_REVISION) != dev->revision)
		return dev_err_probe(hfi2_device(dev), err ?: -EIO,
				     "the chip does not return from its reset\n");

	hfi2_write(dev, WFR_DC_CTRL, 0);
	wfr_write_memories(dev, supply);
	return 0;
}

/* The chip gets access to memory only once it is silent. */
int hfi2_chip_reset(struct hfi2_dev *dev)
{
	struct hfi2_supply supply;
	int err;

	err = hfi2_chip_survey(dev, &supply);
	if (err)
		return err;

	switch (dev->chip) {
	case HFI2_WFR:
		err = wfr_reset(dev, &supply);
		break;
	case HFI2_JKR:
		/* The firmware resets the rest of our share, when it is told to stop. */
		silence(dev, &supply);
		break;
	}
	if (!err)
		pci_set_master(dev->pdev);
	return err;
}

/* To the state that probe saved. */
void hfi2_restore_config(struct pci_dev *pdev)
{
	pci_restore_state(pdev);
	/* Older kernels restore a saved state only once. */
	pci_save_state(pdev);
}
