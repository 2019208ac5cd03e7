// SPDX-License-Identifier: GPL-2.0-only
/* The first look at a packet, which anyone on the fabric may have made. */

#include "parse.h"

#define ONLY	(HFI2_IS_FIRST | HFI2_IS_LAST)
#define WORD	sizeof(__be32)
#define RETH	sizeof(struct hfi2_reth)
#define DETH	sizeof(struct hfi2_deth)

#define MESSAGES(transport)									\
	[(transport) | HFI2_OP_SEND_FIRST] = { HFI2_IS_SEND | HFI2_IS_FIRST, 0 },		\
	[(transport) | HFI2_OP_SEND_MIDDLE] = { HFI2_IS_SEND, 0 },				\
	[(transport) | HFI2_OP_SEND_LAST] = { HFI2_IS_SEND | HFI2_IS_LAST, 0 },			\
	[(transport) | HFI2_OP_SEND_LAST_IMM] = {						\
		HFI2_IS_SEND | HFI2_IS_LAST | HFI2_HAS_IMM, WORD },				\
	[(transport) | HFI2_OP_SEND_ONLY] = { HFI2_IS_SEND | ONLY, 0 },				\
	[(transport) | HFI2_OP_SEND_ONLY_IMM] = { HFI2_IS_SEND | ONLY | HFI2_HAS_IMM, WORD },	\
	[(transport) | HFI2_OP_WRITE_FIRST] = { HFI2_IS_WRITE | HFI2_IS_FIRST, RETH },		\
	[(transport) | HFI2_OP_WRITE_MIDDLE] = { HFI2_IS_WRITE, 0 },				\
	[(transport) | HFI2_OP_WRITE_LAST] = { HFI2_IS_WRITE | HFI2_IS_LAST, 0 },		\
	[(transport) | HFI2_OP_WRITE_LAST_IMM] = {						\
		HFI2_IS_WRITE | HFI2_IS_LAST | HFI2_HAS_IMM, WORD },				\
	[(transport) | HFI2_OP_WRITE_ONLY] = { HFI2_IS_WRITE | ONLY, RETH },			\
	[(transport) | HFI2_OP_WRITE_ONLY_IMM] = {						\
		HFI2_IS_WRITE | ONLY | HFI2_HAS_IMM, RETH + WORD }

static const struct hfi2_opcode {
	u16 traits;		/* 0 if we do not speak it */
	u16 extension;		/* bytes of header after the BTH */
} opcodes[256] = {
	MESSAGES(HFI2_OP_RC),
	[HFI2_OP_SEND_LAST_INV] = { HFI2_IS_SEND | HFI2_IS_LAST | HFI2_HAS_INV, WORD },
	[HFI2_OP_SEND_ONLY_INV] = { HFI2_IS_SEND | ONLY | HFI2_HAS_INV, WORD },
	[HFI2_OP_READ] = { HFI2_IS_READ | ONLY, RETH },
	[HFI2_OP_COMPARE_SWAP] = { HFI2_IS_ATOMIC | ONLY, sizeof(struct hfi2_atomic_eth) },
	[HFI2_OP_FETCH_ADD] = { HFI2_IS_ATOMIC | ONLY, sizeof(struct hfi2_atomic_eth) },
	[HFI2_OP_DATA_FIRST] = { HFI2_IS_DATA | HFI2_IS_FIRST | HFI2_HAS_AETH, WORD },
	[HFI2_OP_DATA_MIDDLE] = { HFI2_IS_DATA, 0 },
	[HFI2_OP_DATA_LAST] = { HFI2_IS_DATA | HFI2_IS_LAST | HFI2_HAS_AETH, WORD },
	[HFI2_OP_DATA_ONLY] = { HFI2_IS_DATA | ONLY | HFI2_HAS_AETH, WORD },
	[HFI2_OP_ACK] = { HFI2_IS_ACK | ONLY | HFI2_HAS_AETH, WORD },
	[HFI2_OP_ATOMIC_ACK] = {
		HFI2_IS_ATOMIC_ACK | ONLY | HFI2_HAS_AETH, sizeof(struct hfi2_atomic_ack) },

	MESSAGES(HFI2_OP_UC),

	[HFI2_OP_UD | HFI2_OP_SEND_ONLY] = { HFI2_IS_SEND | ONLY, DETH },
	[HFI2_OP_UD | HFI2_OP_SEND_ONLY_IMM] = { HFI2_IS_SEND | ONLY | HFI2_HAS_IMM, DETH + WORD },
};

/*
 * The chip has put the headers in one place and the payload in another, and says that
 * the two had @length bytes on the wire. If this returns true, every header that the
 * traits name lies within @header_room, and the payload within @payload_room.
 */
bool hfi2_parse(struct hfi2_packet *packet, const void *header, u32 header_room,
		u32 payload_room, u32 length)
{
	u32 used = sizeof(struct hfi2_lrh) + sizeof(struct hfi2_bth);
	const struct hfi2_lrh *lrh = header;
	const struct hfi2_grh *grh = NULL;
	const struct hfi2_bth *bth;
	struct hfi2_opcode opcode;

	if (header_room < used)
		return false;

	if ((lrh->sl_next & HFI2_LRH_NEXT) != HFI2_LRH_NEXT_BTH) {
		grh = header + sizeof(*lrh);
		used += sizeof(*grh);
		if ((lrh->sl_next & HFI2_LRH_NEXT) != HFI2_LRH_NEXT_GRH || header_room < used ||
		    be32_to_cpu(grh->flow) >> 28 != HFI2_GRH_VERSION ||
		    grh->next != HFI2_GRH_NEXT_BTH)
			return false;
	}

	bth = header + used - sizeof(*bth);
	opcode = opcodes[bth->opcode];
	used += opcode.extension;
	if (!opcode.traits || header_room < used || bth->flags & HFI2_BTH_VERSION)
		return false;

	packet->lrh = lrh;
	packet->grh = grh;
	packet->bth = bth;
	packet->last_word = header + used - WORD;
	packet->traits = opcode.traits;

	used += ((bth->flags & HFI2_BTH_PAD) >> HFI2_BTH_PAD_SHIFT) + HFI2_WIRE_ICRC_BYTES;
	if (!(opcode.traits & (HFI2_IS_MESSAGE | HFI2_IS_DATA)))
		payload_room = 0;
	packet->length = length - used;
	return length >= used && packet->length <= payload_room;
}
