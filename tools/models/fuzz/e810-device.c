// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: an Ethernet driver gone wild, on an E810 port with a VSI and a
 * queue each way.
 */
#include <assert.h>

#include "irdma/e810.h"
#include "port/rig.h"

#define VSI		12
#define LEAF_PARENT	8

const enum port_chip_name rig_chip = CHIP_E810;
const u32 rig_tx_tail = 0x2c0000;

void set_up(void)
{
	/* All frames go to the VSI. */
	const u8 rule[BODY_LEN] = { [4] = 5, [8] = VSI << 4 };
	const u8 queue[BODY_LEN] = {
		LEAF_PARENT, [4] = 1, [16] = AT(TX_RING) >> 7, [26] = VSI, [33] = SLOTS >> 1,
	};
	u8 node[BODY_LEN] = { [4] = 1 };

	command(0x0210, NULL, zeroes, BODY_LEN);
	command(0x02a0, NULL, rule, BODY_LEN);
	/* The firmware's own nodes end at 3, which is in layer 2. */
	for (node[0] = 3; node[0] < LEAF_PARENT; node[0]++)
		command(0x0401, NULL, node, BODY_LEN);
	command(0x0c30, NULL, queue, BODY_LEN);
	assert(!last_status());

	put(E810_RX_CONTEXT(1), AT(RX_RING) >> 7);
	put(E810_RX_CONTEXT(2), SLOTS << 25);
	put(E810_RX_CONTEXT(3), 1 << 6 | 3 << 20);
	put(E810_RX_CONTEXT(5), PORT_MAX_FRAME << 14);
	put(E810_RX_ENABLE, 1);
	put(E810_RX_TAIL, SLOTS - 1);
	assert(port_reg_get(E810_RX_ENABLE));
	for (int slot = 0; slot < SLOTS; slot++)
		store_le(ram + AT(RX_RING) + slot * 32, 8, AT(DATA));
}
