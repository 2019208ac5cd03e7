// SPDX-License-Identifier: GPL-2.0-only
/* A PCIe link that starts at 5 GT/s, and all that must precede the reset that speeds it up. */
#include <linux/pci_regs.h>

#include "core/pci.h"
#include "wfr.h"

#define LINK_STATUS			(CAP_EXPRESS + PCI_EXP_LNKSTA)
#define LINK_TARGET			(CAP_EXPRESS + PCI_EXP_LNKCTL2)
#define ALL_LANES			(BIT(WFR_PCIE_LANES) - 1)

static struct {
	bool fast, has_failed_once;
	u8 target;		/* 0 until it is written; no reset clears it */
} pcie;

/* Since the last reset of the bus. */
static struct {
	u32 grouped, coders;	/* a bit for each lane */
	u32 range, index, requests;
	u32 presets;		/* a bit for each that is legal */
	bool illegal;		/* the last one */
} steps;

static bool is_simulated(void)
{
	if (chip == &wfr_chip && settings.pcie != PCIE_FAST)
		return true;
	memset(&pcie, 0, sizeof(pcie));
	return false;
}

static void show(u64 offset, u8 *data, size_t len, u64 at, u8 mask, u8 value)
{
	if (at - offset < len)
		data[at - offset] = (data[at - offset] & ~mask) | value;
}

void pcie_config_read(u64 offset, u8 *data, size_t len)
{
	if (!is_simulated())
		return;
	show(offset, data, len, LINK_STATUS, PCI_EXP_LNKSTA_CLS,
	     pcie.fast ? PCI_EXP_LNKSTA_CLS_8_0GB : PCI_EXP_LNKSTA_CLS_5_0GB);
	show(offset, data, len, LINK_TARGET, PCI_EXP_LNKCTL2_TLS,
	     pcie.target ?: PCI_EXP_LNKCTL2_TLS_5_0GT);
	show(offset, data, len, WFR_PCI_EQ_STATUS, WFR_PCI_EQ_ILLEGAL, steps.illegal);
}

/* PCI Express has these three rules. */
static void take_preset(u32 cursors)
{
	int pre = field_get(WFR_PCI_EQ_PRE, cursors), post = field_get(WFR_PCI_EQ_POST, cursors);
	int swing = field_get(WFR_PCI_EQ_FULL_SWING, steps.range);
	int low = field_get(WFR_PCI_EQ_LOW_FREQUENCY, steps.range);
	int middle = field_get(WFR_PCI_EQ_MAIN, cursors);

	steps.illegal = pre > swing / 4 || pre + middle + post != swing ||
			middle - pre - post < low;
	if (steps.index >= WFR_PCI_EQ_PRESETS)
		violation("register-value", "no PCIe preset %u", steps.index);
	else if (steps.illegal)
		steps.presets &= ~BIT(steps.index);
	else
		steps.presets |= BIT(steps.index);
}

void pcie_config_write(u64 offset, const u8 *data, size_t len)
{
	json_object *record;
	u32 value;

	if (!is_simulated())
		return;
	if (LINK_TARGET - offset < len)
		pcie.target = data[LINK_TARGET - offset] & PCI_EXP_LNKCTL2_TLS;
	if (offset < PCI_CFG_SPACE_SIZE || len != sizeof(value))
		return;

	value = load_le(data, len);
	record = trace_begin("pcie", "config-write");
	trace_field(record, "offset", offset);
	trace_field(record, "value", value);
	trace_end(record);
	if (offset == WFR_PCI_EQ_RANGE)
		steps.range = value;
	else if (offset == WFR_PCI_EQ_INDEX)
		steps.index = value;
	else if (offset == WFR_PCI_EQ_CURSORS)
		take_preset(value);
	else if (offset == WFR_PCI_EQ_CTRL)
		steps.requests = field_get(WFR_PCI_EQ_REQUESTS, value);
}

void pcie_sbus_write(u8 receiver, u8 address, u32 data)
{
	for (unsigned int lane = 0; lane < WFR_PCIE_LANES; lane++) {
		if (receiver == WFR_SBUS_PCIE(0, lane) && address == WFR_SERDES_GROUPS &&
		    field_get(WFR_SERDES_GROUP2, data) == WFR_SBUS_PCIE_GROUP(0))
			steps.grouped |= BIT(lane);
		if (receiver == WFR_SBUS_PCIE_CODER(0, lane) && address == WFR_CODER_CTRL &&
		    data == WFR_CODER_CTRL_8GT)
			steps.coders |= BIT(lane);
	}
}

static const char *omission(u64 swap)
{
	if (!(*reg_at(HFI2_ASIC_SCRATCH(0)) & WFR_CLAIM_SBUS) || *reg_at(WFR_THERM_POLL))
		return "the SBus is not claimed, or the sensor is polled";
	if (!(*reg_at(WFR_DC_CTRL) & WFR_DC_CTRL_RESET))
		return "the link block is not in reset";
	if (field_get(WFR_SWAP_RECEIVER, swap) != WFR_SBUS_PCIE_GROUP(0) ||
	    steps.grouped != ALL_LANES || steps.coders != ALL_LANES)
		return "a lane is not prepared";
	if (steps.presets != BIT(WFR_PCI_EQ_PRESETS) - 1 || !steps.requests)
		return "the equalizer lacks a preset";
	if (*reg_at(WFR_SWAP_ORDER(0)) != WFR_ORDER_BIT_RATE ||
	    *reg_at(WFR_SWAP_ORDER(WFR_SWAP_ORDERS - 1)))
		return "the orders lack the bit rate, or an end";
	if (pcie.target != PCI_EXP_LNKCTL2_TLS_8_0GT)
		return "the target is not 8 GT/s";
	return NULL;
}

static bool retrains(u64 swap)
{
	*reg_at(WFR_SWAP_STATUS) = field_put(WFR_SWAP_UNITS, 1);
	if (!firmware_pcie_is_staged()) {
		*reg_at(WFR_SWAP_STATUS) |= field_put(WFR_SWAP_ERROR, WFR_SWAP_ERROR_SIGNATURE);
		return refuse("pcie-retraining", "there is no checked code for the SerDes");
	}
	if (omission(swap))
		return refuse("pcie-retraining", "%s", omission(swap));
	if (settings.pcie == PCIE_SLOW_RETRY && !pcie.has_failed_once) {
		pcie.has_failed_once = true;
		count("pcie", "stayed_slow");
		return false;
	}
	count("pcie", "retrained");
	return true;
}

/* Without a swap, the SerDes return to the code in their ROM. */
void pcie_bus_reset(void)
{
	u64 swap = *reg_at(WFR_SWAP);

	*reg_at(WFR_SWAP) = 0;
	*reg_at(WFR_SWAP_STATUS) = 0;
	if (is_simulated())
		pcie.fast = swap & WFR_SWAP_AT_RESET && swap & field_put(WFR_SWAP_UNITS, 1) &&
			    retrains(swap);
	memset(&steps, 0, sizeof(steps));
}
