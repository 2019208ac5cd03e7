// SPDX-License-Identifier: GPL-2.0-only
/* The parser, the builder and the ICRC. */
#include <stdlib.h>

#include "rig.h"

#define ETH_LEN		14
#define SAMPLE_IPV4	0
#define SAMPLE_IPV6	3

/* Frames captured between two Linux 7.3 rxe devices, and their fields as tshark decodes them. */
static const struct sample {
	const char *hex[4];
	struct roce_packet fields;
} samples[] = {
	{
		{ "0200000000010200000000020800450000448df74000401128aec0000202c0000201c121",
		  "12b7003000000a30ffff0000001180bfe941000055cb0a14a0000000020e000000050000",
		  "00000100000053f3cac4" },
		{ .kind = ROCE_KIND_WRITE, .dest_qpn = 0x11, .psn = 12577089,
		  .addr = 0x55cb0a14a000, .rkey = 0x20e, .dma_len = 5, .payload_len = 5 },
	},
	{
		{ "020000000002020000000001080045000030d0da40004011e5dec0000201c0000202c121",
		  "12b7001c00001100ffff0000001100bfe9411f000001d003bd5e" },
		{ .kind = ROCE_KIND_ACK, .dest_qpn = 0x11, .psn = 12577089,
		  .syndrome = 31, .msn = 1 },
	},
	{
		{ "02000000000202000000000186dd600000000028114020010db800000000000000000000",
		  "000120010db8000000000000000000000002c14412b7002800000c00ffff000000128027",
		  "63250000561a78ebb0000000039e00000005c3d189f5" },
		{ .kind = ROCE_KIND_READ, .dest_qpn = 0x12, .psn = 2581285,
		  .addr = 0x561a78ebb000, .rkey = 0x39e, .dma_len = 5 },
	},
	{
		{ "02000000000102000000000286dd600000000024114020010db800000000000000000000",
		  "000220010db8000000000000000000000001c14412b7002400001030ffff000000120027",
		  "63251f0000017e44657ddf000000cd0367bf" },
		{ .kind = ROCE_KIND_READ_DATA, .dest_qpn = 0x12, .psn = 2581285,
		  .syndrome = 31, .msn = 1, .payload_len = 5 },
	},
	{
		{ "020000000002020000000001080045000048d40740004011e299c0000201c0000202c169",
		  "12b7003400001300ffff0000001380281f6b000056263a86a000000004cb000000000000",
		  "00000000000000000000c2438d28" },
		{ .kind = ROCE_KIND_CMP_SWAP, .dest_qpn = 0x13, .psn = 2629483,
		  .addr = 0x56263a86a000, .rkey = 0x4cb },
	},
	{
		{ "0200000000010200000000020800450000388f98400040112719c0000202c0000201c169",
		  "12b7002400001200ffff0000001300281f6b1f000001c84109fd5777aa8294996fd3" },
		{ .kind = ROCE_KIND_ATOMIC_ACK, .dest_qpn = 0x13, .psn = 2629483,
		  .syndrome = 31, .msn = 1, .original = 14429825664770615938ULL },
	},
	{
		{ "02000000000202000000000186dd600000000028114020010db800000000000000000000",
		  "000120010db8000000000000000000000002e8ea12b7002800006420ffff00000014000d",
		  "c00e1111111100000014f1733603001200003ab09fff" },
		{ .kind = ROCE_KIND_DATAGRAM, .dest_qpn = 0x14, .psn = 901134,
		  .qkey = 0x11111111, .src_qpn = 0x14, .payload_len = 6 },
	},
};

struct bytes {
	uint8_t at[ROCE_MAX_FRAME + 8];
	size_t len;
};

static struct bytes sample(size_t index)
{
	struct bytes frame = {};

	for (const char * const *line = samples[index].hex; *line; line++)
		for (const char *hex = *line; *hex; hex += 2)
			frame.at[frame.len++] = strtoul((char []){ hex[0], hex[1], 0 }, NULL, 16);
	return frame;
}

/* From a buffer of the exact size, so that a sanitizer sees any overrun. */
static enum roce_parse_result parse(const struct bytes *frame)
{
	uint8_t *copy = malloc(frame->len);
	enum roce_parse_result result;
	struct roce_packet pkt;

	CHECK(copy);
	memcpy(copy, frame->at, frame->len);
	result = roce_packet_parse(&pkt, copy, frame->len);
	free(copy);
	return result;
}

static void parses_rxe_frames(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		const struct roce_packet *want = &samples[i].fields;
		struct bytes frame = sample(i);
		struct roce_packet got;

		CHECK(roce_frame_is_roce(frame.at, frame.len));
		CHECK_EQ(roce_packet_parse(&got, frame.at, frame.len), ROCE_PARSE_OK);
		CHECK_EQ(got.kind, want->kind);
		CHECK_EQ(got.shape, ROCE_ONLY);
		CHECK_EQ(got.dest_qpn, want->dest_qpn);
		CHECK_EQ(got.psn, want->psn);
		CHECK_EQ(got.addr, want->addr);
		CHECK_EQ(got.rkey, want->rkey);
		CHECK_EQ(got.dma_len, want->dma_len);
		CHECK_EQ(got.syndrome, want->syndrome);
		CHECK_EQ(got.msn, want->msn);
		CHECK_EQ(got.original, want->original);
		CHECK_EQ(got.qkey, want->qkey);
		CHECK_EQ(got.src_qpn, want->src_qpn);
		CHECK_EQ(got.payload_len, want->payload_len);
	}
}

static void builds_the_same_frames(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		struct bytes want = sample(i), got;
		struct roce_packet pkt;

		roce_packet_parse(&pkt, want.at, want.len);
		got.len = roce_packet_build(&pkt, got.at);
		CHECK_EQ(got.len, want.len);
		CHECK_EQ(parse(&got), ROCE_PARSE_OK);
		if (!pkt.ipv6) {
			/* Linux numbers its IPv4 packets, which changes both checksums too. */
			memcpy(got.at + ETH_LEN + 4, want.at + ETH_LEN + 4, 2);
			memcpy(got.at + ETH_LEN + 10, want.at + ETH_LEN + 10, 2);
			got.len -= ROCE_ICRC_LEN;
		}
		CHECK(!memcmp(got.at, want.at, got.len));
	}
}

static void icrc_ignores_exactly_the_variant_bits(void)
{
	static const uint8_t variant[2][128] = {
		{ [1] = 0xff, [8] = 0xff, [10] = 0xff, 0xff, [26] = 0xff, 0xff, [32] = 0xff },
		{ 0x0f, 0xff, 0xff, 0xff, [7] = 0xff, [46] = 0xff, 0xff, [52] = 0xff },
	};

	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		struct bytes frame = sample(ipv6 ? SAMPLE_IPV6 : SAMPLE_IPV4);
		size_t len = frame.len - ETH_LEN - ROCE_ICRC_LEN;
		uint8_t *ip = frame.at + ETH_LEN;
		uint32_t icrc = roce_icrc(ip, len, ipv6);

		for (size_t bit = 0; bit < 8 * len; bit++) {
			ip[bit / 8] ^= 1 << bit % 8;
			CHECK_EQ(roce_icrc(ip, len, ipv6) == icrc,
				 variant[ipv6][bit / 8] >> bit % 8 & 1);
			ip[bit / 8] ^= 1 << bit % 8;
		}
	}
}

static void cut_frames_fail_and_padded_ones_pass(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		struct bytes frame = sample(i);
		size_t whole = frame.len;

		for (frame.len = 1; frame.len < whole + 8; frame.len++)
			CHECK_EQ(parse(&frame),
				 frame.len < whole ? ROCE_PARSE_MALFORMED : ROCE_PARSE_OK);
	}
}

static void vlan_tags_are_skipped(void)
{
	static const uint8_t tags[][4] = { { 0x81, 0, 0, 5 }, { 0x88, 0xa8, 0, 6 }, { 0x81 } };
	struct bytes frame = sample(SAMPLE_IPV4);

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		memmove(frame.at + 16, frame.at + 12, frame.len - 12);
		memcpy(frame.at + 12, tags[i], 4);
		frame.len += 4;
		CHECK_EQ(parse(&frame), i < 2 ? ROCE_PARSE_OK : ROCE_PARSE_MALFORMED);
	}
}

static void seal(struct bytes *frame, bool ipv6)
{
	size_t end = frame->len - ROCE_ICRC_LEN;
	uint32_t icrc = roce_icrc(frame->at + ETH_LEN, end - ETH_LEN, ipv6);

	for (int i = 0; i < ROCE_ICRC_LEN; i++)
		frame->at[end + i] = icrc >> 8 * i;
}

static void bad_headers_with_a_good_icrc(void)
{
	static const struct {
		bool ipv6;
		size_t offset;
		uint8_t value;
		bool is_roce;
	} cases[] = {
		{ false, 13, 0x06, false },	/* ARP */
		{ false, 14, 0x46, false },	/* IP options */
		{ false, 20, 0x20, false },	/* a fragment */
		{ false, 23, 6, false },	/* TCP */
		{ false, 37, 0xb8, false },	/* another port */
		{ false, 25, 0, true },		/* IP checksum */
		{ false, 39, 0x2c, true },	/* UDP length */
		{ false, 42, 0x2c, true },	/* a read, which UC lacks */
		{ false, 42, 0x0c, true },	/* a read with a payload */
		{ false, 42, 0x13, true },	/* an atomic, cut short */
		{ false, 43, 0x31, true },	/* transport version */
		{ true, 14, 0x40, false },	/* IP version */
		{ true, 20, 0, false },		/* an extension header */
		{ true, 62, 0x12, true },	/* padding but no payload */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		bool ipv6 = cases[i].ipv6;
		struct bytes frame = sample(ipv6 ? SAMPLE_IPV6 : SAMPLE_IPV4);

		frame.at[cases[i].offset] = cases[i].value;
		seal(&frame, ipv6);
		CHECK_EQ(parse(&frame), ROCE_PARSE_MALFORMED);
		CHECK_EQ(roce_frame_is_roce(frame.at, frame.len), cases[i].is_roce);
	}
}

static void ipv6_cannot_pose_as_ipv4(void)
{
	struct bytes frame = sample(SAMPLE_IPV6);

	roce_gid_from_ipv4(frame.at + ETH_LEN + 8, (uint8_t []){ 192, 0, 2, 1 });
	seal(&frame, true);
	CHECK_EQ(parse(&frame), ROCE_PARSE_MALFORMED);
}

static void damaged_frames_are_counted(void)
{
	struct bytes frame = sample(SAMPLE_IPV4);

	roce_receive(a->host->engine, frame.at, frame.len - 1);
	CHECK_EQ(a->host->count->drop_malformed, 1);
	frame.at[frame.len - 8] ^= 1;
	roce_receive(a->host->engine, frame.at, frame.len);
	CHECK_EQ(a->host->count->drop_icrc, 1);
}

const struct test packet_tests[] = {
	TEST(parses_rxe_frames),
	TEST(builds_the_same_frames),
	TEST(icrc_ignores_exactly_the_variant_bits),
	TEST(cut_frames_fail_and_padded_ones_pass),
	TEST(vlan_tags_are_skipped),
	TEST(bad_headers_with_a_good_icrc),
	TEST(ipv6_cannot_pose_as_ipv4),
	TEST(damaged_frames_are_counted),
	{}
};
