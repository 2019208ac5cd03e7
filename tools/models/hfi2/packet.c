// SPDX-License-Identifier: GPL-2.0-only
/* What the chip reads in a 9B packet. It knows the headers' lengths, and no transport. */
#include "hfi2.h"

#define LRH_BYTES			8
#define GRH_BYTES			40
#define BTH_BYTES			12
#define NEXT_BTH			2
#define NEXT_GRH			3

enum { DETH = 8, RETH = 16, AETH = 4, IMMEDIATE = 4, ATOMIC = 28, ORIGINAL = 8 };
enum { RC, UC, RD, UD };

/* What follows the BTH, by the low five bits of an opcode. */
static const u8 extension_bytes[32] = {
	[0x03] = IMMEDIATE, [0x05] = IMMEDIATE, [0x06] = RETH, [0x09] = IMMEDIATE, [0x0a] = RETH,
	[0x0b] = RETH + IMMEDIATE, [0x0c] = RETH, [0x0d] = AETH, [0x0f] = AETH, [0x10] = AETH,
	[0x11] = AETH, [0x12] = AETH + ORIGINAL, [0x13] = ATOMIC, [0x14] = ATOMIC,
	[0x16] = IMMEDIATE, [0x17] = IMMEDIATE,
};

size_t packet_bytes(const struct packet *packet)
{
	return packet->len + (packet->bypass ? 0 : ICRC_BYTES);
}

unsigned int packet_sc(const struct packet *packet)
{
	return packet->sc4 << 4 | packet->data[0] >> 4;
}

u16 packet_dlid(const struct packet *packet)
{
	return load_be(packet->data + 2, 2);
}

unsigned int packet_dwords(const struct packet *packet)
{
	return load_be(packet->data + 4, 2) & 0xfff;
}

u16 packet_slid(const struct packet *packet)
{
	return load_be(packet->data + 6, 2);
}

bool packet_is_multicast(const struct packet *packet)
{
	return packet_dlid(packet) >= LID_MULTICAST && packet_dlid(packet) != LID_PERMISSIVE;
}

bool packet_has_grh(const struct packet *packet)
{
	return (packet->data[1] & 3) == NEXT_GRH;
}

const u8 *packet_bth(const struct packet *packet)
{
	size_t start = LRH_BYTES + (packet_has_grh(packet) ? GRH_BYTES : 0);

	if ((packet->data[1] & 3) < NEXT_BTH || packet->len < start + BTH_BYTES)
		return NULL;
	return packet->data + start;
}

u16 bth_pkey(const u8 *bth)
{
	return load_be(bth + 2, 2);
}

u32 bth_qpn(const u8 *bth)
{
	return load_be(bth + 5, 3);
}

size_t packet_header_bytes(const struct packet *packet)
{
	const u8 *bth = packet_bth(packet);
	size_t len;

	if (!bth)
		return LRH_BYTES;
	len = bth - packet->data + BTH_BYTES;
	switch (bth[0] >> 5) {
	case RC:
	case UC:
		return len + extension_bytes[bth[0] % 32];
	case UD:
		return len + DETH + extension_bytes[bth[0] % 32];
	default:
		return len;
	}
}

void packet_trace(const char *name, const struct packet *packet, unsigned int queue)
{
	const u8 *bth = packet->bypass ? NULL : packet_bth(packet);
	json_object *record = trace_begin("packet", name);

	trace_id(record, "queue", queue);
	trace_field(record, "vl", packet->vl);
	trace_field(record, "bytes", packet->len);
	if (bth) {
		trace_field(record, "opcode", bth[0]);
		trace_field(record, "pkey", bth_pkey(bth));
		trace_id(record, "slid", packet_slid(packet));
		trace_id(record, "dlid", packet_dlid(packet));
		trace_id(record, "qpn", bth_qpn(bth));
		trace_id(record, "psn", load_be(bth + 8, 4) & INT32_MAX);
	}
	trace_end(record);
}
