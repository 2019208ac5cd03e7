// SPDX-License-Identifier: GPL-2.0-only
/* The first look at a packet, which anyone on the fabric may have made. */

#include "parse.h"

#define ONLY	(HFI2_IS_FIRST | HFI2_IS_LAST)
#define WORD	sizeof(__be32)
#define RETH	sizeof(struct hfi2_reth)
#define ATOMIC	sizeof(struct hfi2_atomic_eth)

#define TRANSPORT_BIT(opcode)	(1 << ((opcode) >> 5))
#define RC	TRANSPORT_BIT(HFI2_OP_RC)
#define RC_UC	(RC | TRANSPORT_BIT(HFI2_OP_UC))
#define ALL	(RC_UC | TRANSPORT_BIT(HFI2_OP_UD))

static const struct hfi2_opcode {
	u8 transports;
	u8 extension;		/* bytes of header after the BTH, and after UD's DETH */
	u16 traits;
} opcodes[32] = {
	[HFI2_OP_SEND_FIRST] = { RC_UC, 0, HFI2_IS_SEND | HFI2_IS_FIRST },
	[HFI2_OP_SEND_MIDDLE] = { RC_UC, 0, HFI2_IS_SEND },
	[HFI2_OP_SEND_LAST] = { RC_UC, 0, HFI2_IS_SEND | HFI2_IS_LAST },
	[HFI2_OP_SEND_LAST_IMM] = { RC_UC, WORD, HFI2_IS_SEND | HFI2_IS_LAST | HFI2_HAS_IMM },
	[HFI2_OP_SEND_LAST_INV] = { RC, WORD, HFI2_IS_SEND | HFI2_IS_LAST | HFI2_HAS_INV },
	[HFI2_OP_SEND_ONLY] = { ALL, 0, HFI2_IS_SEND | ONLY },
	[HFI2_OP_SEND_ONLY_IMM] = { ALL, WORD, HFI2_IS_SEND | ONLY | HFI2_HAS_IMM },
	[HFI2_OP_SEND_ONLY_INV] = { RC, WORD, HFI2_IS_SEND | ONLY | HFI2_HAS_INV },

	[HFI2_OP_WRITE_FIRST] = { RC_UC, RETH, HFI2_IS_WRITE | HFI2_IS_FIRST },
	[HFI2_OP_WRITE_MIDDLE] = { RC_UC, 0, HFI2_IS_WRITE },
	[HFI2_OP_WRITE_LAST] = { RC_UC, 0, HFI2_IS_WRITE | HFI2_IS_LAST },
	[HFI2_OP_WRITE_LAST_IMM] = { RC_UC, WORD, HFI2_IS_WRITE | HFI2_IS_LAST | HFI2_HAS_IMM },
	[HFI2_OP_WRITE_ONLY] = { RC_UC, RETH, HFI2_IS_WRITE | ONLY },
	[HFI2_OP_WRITE_ONLY_IMM] = { RC_UC, RETH + WORD, HFI2_IS_WRITE | ONLY | HFI2_HAS_IMM },

	[HFI2_OP_READ] = { RC, RETH, HFI2_IS_READ | ONLY },
	[HFI2_OP_COMPARE_SWAP] = { RC, ATOMIC, HFI2_IS_ATOMIC | ONLY },
	[HFI2_OP_FETCH_ADD] = { RC, ATOMIC, HFI2_IS_ATOMIC | ONLY },

	[HFI2_OP_DATA_FIRST] = { RC, WORD, HFI2_IS_DATA | HFI2_IS_FIRST | HFI2_HAS_AETH },
	[HFI2_OP_DATA_MIDDLE] = { RC, 0, HFI2_IS_DATA },
	[HFI2_OP_DATA_LAST] = { RC, WORD, HFI2_IS_DATA | HFI2_IS_LAST | HFI2_HAS_AETH },
	[HFI2_OP_DATA_ONLY] = { RC, WORD, HFI2_IS_DATA | ONLY | HFI2_HAS_AETH },
	[HFI2_OP_ACK] = { RC, WORD, HFI2_IS_ACK | ONLY | HFI2_HAS_AETH },
	[HFI2_OP_ATOMIC_ACK] = {
		RC, sizeof(struct hfi2_atomic_ack), HFI2_IS_ATOMIC_ACK | ONLY | HFI2_HAS_AETH },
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
	opcode = opcodes[bth->opcode & ~HFI2_OP_TRANSPORT];
	if (!(opcode.transports & TRANSPORT_BIT(bth->opcode))) {
		if (bth->opcode != HFI2_OP_CNP)
			return false;
		opcode = (struct hfi2_opcode) { .traits = HFI2_IS_CNP };
	}

	used += opcode.extension;
	if ((bth->opcode & HFI2_OP_TRANSPORT) == HFI2_OP_UD)
		used += sizeof(struct hfi2_deth);
	if (header_room < used || bth->flags & HFI2_BTH_VERSION)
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
