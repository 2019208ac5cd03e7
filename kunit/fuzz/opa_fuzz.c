// SPDX-License-Identifier: GPL-2.0-only
/*
 * Feeds headers to hfi2's parser, behind two 16-bit numbers: the length that the chip
 * reports, and the room for the payload. The sanitizers see any read outside the headers.
 * Both verdicts are held against a second reading of the formats, which has no table.
 */

#include <assert.h>
#include <stdlib.h>

#include "hfi2/parse.h"

#define LRH	8
#define GRH	40
#define BTH	12
#define ICRC	4
#define CNP	0x80

/* Returns the bytes behind the BTH, or -1 for an opcode that is not RC's, UC's, UD's or a CNP. */
static int extension(u8 opcode)
{
	int transport = opcode >> 5, op = opcode & 0x1f;
	bool imm = op == 3 || op == 5 || op == 9 || op == 11;

	if (opcode == CNP)
		return 0;
	if (transport == 3)
		return op == 4 || op == 5 ? 8 + 4 * imm : -1;
	if (transport > 1 || (transport == 1 && op > 11) || op == 21 || op > 23)
		return -1;

	if (op <= 12)
		return 16 * (op == 6 || op >= 10) + 4 * imm;
	if (op == 19 || op == 20)
		return 28;
	return op == 14 ? 0 : op == 18 ? 12 : 4;
}

static bool may_have_payload(u8 opcode)
{
	int op = opcode & 0x1f;

	return opcode != CNP && op != 12 && (op < 17 || op > 20);
}

static void check(const u8 *header, size_t size, long room, long length)
{
	struct hfi2_packet packet;
	bool accepted = hfi2_parse(&packet, header, size, room, length);
	bool global = size > 1 && (header[1] & 3) == 3;
	size_t bth = LRH + global * GRH, end;
	long payload;

	if (size < bth + BTH || (header[1] & 3) < 2 || header[bth + 1] & 0xf ||
	    (global && (header[LRH] >> 4 != 6 || header[LRH + 6] != 0x1b)) ||
	    extension(header[bth]) < 0) {
		assert(!accepted);
		return;
	}

	end = bth + BTH + extension(header[bth]);
	payload = length - end - (header[bth + 1] >> 4 & 3) - ICRC;
	assert(accepted == (end <= size && payload >= 0 &&
			    payload <= (may_have_payload(header[bth]) ? room : 0)));
	if (!accepted)
		return;

	assert(!!(packet.traits & HFI2_IS_CNP) == (header[bth] == CNP));
	assert(end <= HFI2_WIRE_MAX_HEADER && packet.length == payload);
	assert((const u8 *)packet.lrh == header && (const u8 *)packet.bth == header + bth);
	assert((const u8 *)packet.grh == (global ? header + LRH : NULL));
	assert((const u8 *)(packet.last_word + 1) == header + end);
	assert(!(packet.traits & (HFI2_HAS_IMM | HFI2_HAS_INV | HFI2_HAS_AETH)) || end > bth + BTH);
}

int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	u8 *header;

	if (size <= 4)
		return 0;

	/* Aligned, as the chip's are, and with nothing readable behind it. */
	header = memcpy(malloc(size - 4), input + 4, size - 4);
	check(header, size - 4, input[2] << 8 | input[3], input[0] << 8 | input[1]);
	free(header);
	return 0;
}
