// SPDX-License-Identifier: GPL-2.0-only
/* The bytes of an FPDU. */
#include "fpdu.h"

#define CASTAGNOLI	0x82f63b78	/* reflected */

#define DDP_TAGGED	BIT(7)
#define DDP_LAST	BIT(6)
#define DDP_VERSION	GENMASK(1, 0)
#define RDMAP_VERSION	GENMASK(7, 6)
#define RDMAP_OPCODE	GENMASK(3, 0)

u32 iwarp_crc32c(const u8 *bytes, size_t len)
{
	static u32 table[256];
	u32 crc = UINT32_MAX;

	for (u32 i = table[1] ? ARRAY_SIZE(table) : 0; i < ARRAY_SIZE(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? CASTAGNOLI : 0);
	}
	while (len--)
		crc = crc >> 8 ^ table[(u8)crc ^ *bytes++];
	return ~crc;
}

bool iwarp_fpdu_crc_is_good(const u8 *bytes)
{
	u32 covered = iwarp_fpdu_size(load_be(bytes, IWARP_LENGTH_LEN)) - IWARP_CRC_LEN;

	return load_le(bytes + covered, IWARP_CRC_LEN) == iwarp_crc32c(bytes, covered);
}

bool iwarp_fpdu_parse(struct iwarp_fpdu *fpdu, const u8 *bytes)
{
	u32 length = load_be(bytes, IWARP_LENGTH_LEN);
	const u8 *ddp = bytes + IWARP_LENGTH_LEN;
	bool tagged = ddp[0] & DDP_TAGGED;
	u32 header = tagged ? IWARP_TAGGED_LEN : IWARP_UNTAGGED_LEN;

	if (length < header)
		return false;
	*fpdu = (struct iwarp_fpdu){
		.tagged = tagged,
		.last = ddp[0] & DDP_LAST,
		.ddp_version = field_get(DDP_VERSION, ddp[0]),
		.rdmap_version = field_get(RDMAP_VERSION, ddp[1]),
		.opcode = field_get(RDMAP_OPCODE, ddp[1]),
		.stag = load_be(ddp + 2, 4),
		.offset = tagged ? load_be(ddp + 6, 8) : load_be(ddp + 14, 4),
		.queue = tagged ? 0 : load_be(ddp + 6, 4),
		.msn = tagged ? 0 : load_be(ddp + 10, 4),
		.payload = ddp + header,
		.len = length - header,
	};
	return true;
}

u32 iwarp_fpdu_build(const struct iwarp_fpdu *fpdu, u8 *bytes)
{
	u32 header = fpdu->tagged ? IWARP_TAGGED_LEN : IWARP_UNTAGGED_LEN;
	u32 covered = iwarp_fpdu_size(header + fpdu->len) - IWARP_CRC_LEN;
	u8 *ddp = bytes + IWARP_LENGTH_LEN;

	/* The padding is in the last word. */
	store_be(bytes + covered - 4, 4, 0);
	store_be(bytes, IWARP_LENGTH_LEN, header + fpdu->len);
	ddp[0] = field_put(DDP_TAGGED, fpdu->tagged) | field_put(DDP_LAST, fpdu->last) |
		 field_put(DDP_VERSION, fpdu->ddp_version);
	ddp[1] = field_put(RDMAP_VERSION, fpdu->rdmap_version) |
		 field_put(RDMAP_OPCODE, fpdu->opcode);
	store_be(ddp + 2, 4, fpdu->stag);
	if (fpdu->tagged) {
		store_be(ddp + 6, 8, fpdu->offset);
	} else {
		store_be(ddp + 6, 4, fpdu->queue);
		store_be(ddp + 10, 4, fpdu->msn);
		store_be(ddp + 14, 4, fpdu->offset);
	}
	if (fpdu->len)
		memcpy(ddp + header, fpdu->payload, fpdu->len);
	store_le(bytes + covered, IWARP_CRC_LEN, iwarp_crc32c(bytes, covered));
	return covered + IWARP_CRC_LEN;
}

struct iwarp_read iwarp_read_parse(const u8 bytes[IWARP_READ_LEN])
{
	return (struct iwarp_read){
		.sink_stag = load_be(bytes, 4),
		.sink = load_be(bytes + 4, 8),
		.len = load_be(bytes + 12, 4),
		.source_stag = load_be(bytes + 16, 4),
		.source = load_be(bytes + 20, 8),
	};
}

void iwarp_read_build(const struct iwarp_read *read, u8 bytes[IWARP_READ_LEN])
{
	store_be(bytes, 4, read->sink_stag);
	store_be(bytes + 4, 8, read->sink);
	store_be(bytes + 12, 4, read->len);
	store_be(bytes + 16, 4, read->source_stag);
	store_be(bytes + 20, 8, read->source);
}
