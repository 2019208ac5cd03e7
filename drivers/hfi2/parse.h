/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the parts of a packet. This also builds in user space, to be fuzzed. */
#ifndef HFI2_PARSE_H
#define HFI2_PARSE_H

#include "wire.h"

/* What an opcode says. Each but a CNP has exactly one of the first seven. */
enum hfi2_trait {
	HFI2_IS_SEND		= 0x0001,
	HFI2_IS_WRITE		= 0x0002,
	HFI2_IS_READ		= 0x0004,
	HFI2_IS_ATOMIC		= 0x0008,
	HFI2_IS_DATA		= 0x0010,
	HFI2_IS_ACK		= 0x0020,
	HFI2_IS_ATOMIC_ACK	= 0x0040,
	HFI2_IS_FIRST		= 0x0080,
	HFI2_IS_LAST		= 0x0100,
	HFI2_HAS_IMM		= 0x0200,
	HFI2_HAS_INV		= 0x0400,
	HFI2_HAS_AETH		= 0x0800,
	HFI2_IS_CNP		= 0x1000,

	HFI2_IS_MESSAGE		= HFI2_IS_SEND | HFI2_IS_WRITE,
	HFI2_IS_RESPONSE	= HFI2_IS_DATA | HFI2_IS_ACK | HFI2_IS_ATOMIC_ACK,
};

struct hfi2_packet {
	const struct hfi2_lrh *lrh;
	const struct hfi2_grh *grh;	/* or NULL */
	const struct hfi2_bth *bth;
	const __be32 *last_word;	/* of the headers: immediate data, or a key to invalidate */
	const void *payload;		/* left to the caller */
	u32 length;			/* of the payload, without padding */
	u32 traits;
};

/* The header that follows the BTH. Which it is depends on the traits. */
static inline const void *hfi2_extension(const struct hfi2_packet *packet)
{
	return packet->bth + 1;
}

bool hfi2_parse(struct hfi2_packet *packet, const void *header, u32 header_room,
		u32 payload_room, u32 length);

#endif
