// SPDX-License-Identifier: GPL-2.0-only
/* The parser of TCP segments. */

#include "../common/fake.h"
#include "irdma/packet.h"

/* A SYN with 12 bytes of options, two of payload and four of Ethernet's padding. */
#define FOUR	"02000000 00010200 00000002 0800" \
		"45680036 00004000 3f060000 c0000202 c0000201" \
		"80001d2f 01020304 05060708 80c203e8 00000000 02040578 01030307 04020000" \
		"6869 00000000"
#define SIX	"02000000 00010200 00000002 8100a007 86dd" \
		"66800000 0016063f 20010db8 00000000 00000000 00000002" \
		"20010db8 00000000 00000000 00000001" \
		"80001d2f 01020304 05060708 501803e8 00000000 6869"

/* In memory of exactly @size, so that KASAN sees a read beyond it. */
static u8 *new_frame(struct kunit *test, const char *hex, u32 size)
{
	u8 all[128], *frame = hca_test_alloc(test, size);

	KUNIT_ASSERT_GE(test, hca_unhex(test, all, sizeof(all), hex), size);
	return memcpy(frame, all, size);
}

static void syn_over_ipv4(struct kunit *test)
{
	const u8 *frame = new_frame(test, FOUR, 72);
	struct irdma_packet packet;

	KUNIT_ASSERT_TRUE(test, irdma_parse_frame(&packet, frame, 72));
	hca_expect_hex(test, &packet.source, 16, "00000000 00000000 0000ffff c0000202");
	hca_expect_hex(test, &packet.destination, 16, "00000000 00000000 0000ffff c0000201");
	hca_expect_hex(test, packet.mac, 6, "02000000 0002");
	KUNIT_EXPECT_TRUE(test, packet.ipv4 && !packet.tagged && packet.scaled);
	KUNIT_EXPECT_EQ(test, packet.tos, 0x68);
	KUNIT_EXPECT_EQ(test, packet.hop_limit, 63);
	KUNIT_EXPECT_EQ(test, packet.source_port, 0x8000);
	KUNIT_EXPECT_EQ(test, packet.destination_port, 7471);
	KUNIT_EXPECT_EQ(test, packet.seq, 0x01020304);
	KUNIT_EXPECT_EQ(test, packet.ack, 0x05060708);
	KUNIT_EXPECT_EQ(test, packet.flags, IRDMA_SYN);
	KUNIT_EXPECT_EQ(test, packet.window, 1000);
	KUNIT_EXPECT_EQ(test, packet.mss, 1400);
	KUNIT_EXPECT_EQ(test, packet.scale, 7);
	KUNIT_EXPECT_PTR_EQ(test, packet.data, frame + 66);
	KUNIT_EXPECT_EQ(test, packet.length, 2);
}

static void data_over_ipv6_in_a_vlan(struct kunit *test)
{
	const u8 *frame = new_frame(test, SIX, 80);
	struct irdma_packet packet;

	KUNIT_ASSERT_TRUE(test, irdma_parse_frame(&packet, frame, 80));
	hca_expect_hex(test, &packet.source, 16, "20010db8 00000000 00000000 00000002");
	KUNIT_EXPECT_TRUE(test, !packet.ipv4 && packet.tagged && !packet.scaled && !packet.mss);
	KUNIT_EXPECT_EQ(test, packet.tag, 0xa007);
	KUNIT_EXPECT_EQ(test, packet.tos, 0x68);
	KUNIT_EXPECT_EQ(test, packet.flags, IRDMA_PSH | IRDMA_ACK);
	KUNIT_EXPECT_PTR_EQ(test, packet.data, frame + 78);
	KUNIT_EXPECT_EQ(test, packet.length, 2);

	KUNIT_ASSERT_TRUE(test, irdma_parse_ip(&packet, frame + 18, 62));
	KUNIT_EXPECT_FALSE(test, packet.tagged);
	KUNIT_EXPECT_PTR_EQ(test, packet.data, frame + 78);
}

static void cut_anywhere(struct kunit *test)
{
	struct irdma_packet packet;

	for (u32 size = 1; size < 80; size++) {
		const u8 *four = new_frame(test, FOUR, min(size, 72U));
		const u8 *six = new_frame(test, SIX, size);

		KUNIT_EXPECT_EQ(test, irdma_parse_frame(&packet, four, min(size, 72U)), size >= 68);
		KUNIT_EXPECT_FALSE(test, irdma_parse_frame(&packet, six, size));
		KUNIT_EXPECT_EQ(test, irdma_parse_excerpt(&packet, six, size), size >= 78);
	}
	KUNIT_EXPECT_EQ(test, packet.length, 1);
}

static const struct damage {
	const char *name;
	bool ipv6;
	u8 offset;
	const char *bytes;
} damages[] = {
	{ "not IP", false, 12, "0806" },
	{ "the other version's type", false, 12, "86dd" },
	{ "version 5", false, 14, "55" },
	{ "short IP header", false, 14, "44" },
	{ "IP header beyond the datagram", false, 14, "4f" },
	{ "datagram beyond the frame", false, 16, "003b" },
	{ "datagram within its header", false, 16, "0010" },
	{ "first fragment", false, 20, "2000" },
	{ "later fragment", false, 20, "0001" },
	{ "UDP", false, 23, "11" },
	{ "from a group", false, 26, "e0" },
	{ "from port 0", false, 34, "0000" },
	{ "to port 0", false, 36, "0000" },
	{ "short TCP header", false, 46, "40" },
	{ "TCP header beyond the datagram", false, 46, "90" },
	{ "option of no length", false, 55, "00" },
	{ "option of one byte", false, 55, "01" },
	{ "option beyond the header", false, 63, "05" },
	{ "option without a length", false, 64, "0108" },
	{ "extension header", true, 24, "2c" },
	{ "payload beyond the frame", true, 22, "0017" },
	{ "from an IPv6 group", true, 26, "ff" },
	{ "from a mapped address", true, 26, "00000000 00000000 0000ffff" },
	{ "to a mapped address", true, 42, "00000000 00000000 0000ffff" },
};

KUNIT_ARRAY_PARAM_DESC(damage, damages, name);

static void damaged(struct kunit *test)
{
	const struct damage *damage = test->param_value;
	u32 size = damage->ipv6 ? 80 : 72;
	u8 *frame = new_frame(test, damage->ipv6 ? SIX : FOUR, size), bytes[16];
	size_t count = hca_unhex(test, bytes, sizeof(bytes), damage->bytes);
	struct irdma_packet packet;

	memcpy(frame + damage->offset, bytes, count);
	KUNIT_EXPECT_FALSE(test, irdma_parse_frame(&packet, frame, size));
}

static void scale_has_a_limit(struct kunit *test)
{
	u8 *frame = new_frame(test, FOUR, 72);
	struct irdma_packet packet;

	frame[61] = 255;
	KUNIT_ASSERT_TRUE(test, irdma_parse_frame(&packet, frame, 72));
	KUNIT_EXPECT_EQ(test, packet.scale, 14);
}

static struct kunit_case packet_cases[] = {
	KUNIT_CASE(syn_over_ipv4),
	KUNIT_CASE(data_over_ipv6_in_a_vlan),
	KUNIT_CASE(cut_anywhere),
	KUNIT_CASE_PARAM(damaged, damage_gen_params),
	KUNIT_CASE(scale_has_a_limit),
	{}
};

static struct kunit_suite packet_suite = {
	.name = "irdma_packet",
	.test_cases = packet_cases,
};

kunit_test_suite(packet_suite);
