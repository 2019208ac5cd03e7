// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer target: an Ethernet driver gone wild, on an X722 port with a queue each way. */
#include <assert.h>

#include "irdma/x722.h"
#include "port/rig.h"

#define SEGMENT_COMMAND	0x0c0000
#define RX_TABLE	2	/* in units of 512 bytes */

const enum port_chip_name rig_chip = CHIP_X722;
const u32 rig_tx_tail = 0x108000;

void set_up(void)
{
	static const u8 all_frames[8] = { 7, 0, 7, 0, X722_VSI_ID % 256, X722_VSI_ID / 256 };
	u8 *tx = ram + AT(CONTEXTS), *rx = tx + RX_TABLE * 512;

	command(0x0254, all_frames, zeroes, 0);
	assert(!last_status());
	put(X722_SEGMENT_LOW, AT(CONTEXTS) | 3);
	put(SEGMENT_COMMAND, BIT(31));
	put(X722_TX_CONTEXTS + X722_CONTEXT_COUNT, 8);
	put(X722_RX_CONTEXTS, RX_TABLE);
	put(X722_RX_CONTEXTS + X722_CONTEXT_COUNT, 8);

	store_le(tx + 4, 4, AT(TX_RING) >> 7);
	store_le(tx + 20, 4, SLOTS << 1 | 1);
	store_le(tx + 24, 8, AT(TX_RING) + SLOTS * 16);
	store_le(tx + 120, 4, X722_QSET << 20);
	put(X722_TX_ENABLE, 1);
	assert(port_reg_get(X722_TX_ENABLE));

	store_le(rx + 4, 4, AT(RX_RING) >> 7);
	store_le(rx + 8, 4, SLOTS << 25);
	store_le(rx + 12, 4, 1 << 6 | 1 << 21);
	store_le(rx + 20, 4, PORT_MAX_FRAME << 14);
	put(X722_RX_ENABLE, 1);
	put(X722_RX_TAIL, SLOTS - 1);
	assert(port_reg_get(X722_RX_ENABLE));
	for (int slot = 0; slot < SLOTS; slot++)
		store_le(ram + AT(RX_RING) + slot * 16, 8, AT(DATA));
}
