/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzzers of the two Intel ports share. */
#ifndef FUZZ_PORT_RIG_H
#define FUZZ_PORT_RIG_H

#include "irdma/port.h"

#define PAGE		4096
#define AT(page)	((page) * PAGE)
#define SLOTS		32
#define BODY_LEN	320

/* Guest memory, by page. Bus addresses are small, so that mutations find them. */
enum {
	UNMAPPED,
	DATA,
	BUFFER,
	COMMAND_RING,
	TX_RING,
	RX_RING,
	CONTEXTS,
	READ_ONLY,
	PAGES
};

extern const u8 zeroes[PAGE];
extern u8 *ram;

void put(u32 offset, u32 value);
/* Without @params, a command that takes a count is given 1. */
void command(u16 opcode, const u8 *params, const u8 body[BODY_LEN], u16 len);
u16 last_status(void);

/* Each target has these. With the admin queue open, set_up() opens queue 0 each way. */
extern const enum port_chip_name rig_chip;
extern const u32 rig_tx_tail;
void set_up(void);

#endif
