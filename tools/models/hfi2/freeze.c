// SPDX-License-Identifier: GPL-2.0-only
/* A freeze stops the whole data path, and loses what it held. */
#include "hfi2.h"

bool frozen(void)
{
	return *reg(ROLE_CORE_STATUS, 0) & HFI2_CORE_FROZEN;
}

void freeze(void)
{
	if (frozen())
		return;
	count("resets", "freeze");
	trace_end(trace_begin("reset", "freeze"));
	*reg(ROLE_CORE_STATUS, 0) |= HFI2_CORE_FROZEN;
	pio_freeze();
	recv_stop();
}

void freeze_write_ctrl(const struct access *access)
{
	u64 both = HFI2_CORE_FREEZE | HFI2_CORE_UNFREEZE;

	if (access->value & ~(both | HFI2_CORE_RX_RESUME | HFI2_CORE_TX_RESUME) ||
	    (access->value & both) == both) {
		violation("register-value", "CORE_CTRL: %#" PRIx64, access->value);
	} else if (access->value & HFI2_CORE_FREEZE) {
		freeze();
	} else if (access->value & HFI2_CORE_UNFREEZE && frozen()) {
		*reg(ROLE_CORE_STATUS, 0) &= ~HFI2_CORE_FROZEN;
		sdma_thaw();
	}
}
