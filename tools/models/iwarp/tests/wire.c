// SPDX-License-Identifier: GPL-2.0-only
/* The bytes on the wire, against those that the RFCs give. */
#include "stream.h"

/* RFC 3720, appendix B.4. */
static void crc32c_vectors(void)
{
	u8 bytes[32] = {};

	CHECK_EQ(iwarp_crc32c(bytes, sizeof(bytes)), 0x8a9136aa);
	memset(bytes, 0xff, sizeof(bytes));
	CHECK_EQ(iwarp_crc32c(bytes, sizeof(bytes)), 0x62a8ab43);
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i;
	CHECK_EQ(iwarp_crc32c(bytes, sizeof(bytes)), 0x46dd794e);
}

static void check_last_fpdu(const char *expected, u32 len)
{
	CHECK_EQ(last_sent.len, len + IWARP_CRC_LEN);
	CHECK(!memcmp(last_sent.payload, expected, len));
	CHECK_EQ(load_le(last_sent.payload + len, 4), iwarp_crc32c((const u8 *)expected, len));
}

static void fpdu_layouts(void)
{
	struct roce_send_wr wr = {
		.op = ROCE_OP_SEND_INV, .flags = ROCE_SEND_INLINE | ROCE_SEND_SOLICITED,
		.invalidate_key = 0x01020304, .rkey = 0x05060708, .remote_addr = 0x1112131415161718,
		.data_len = 1, .data = "x",
	};

	prepare();
	connect_streams();
	submit(A, wr);
	check_last_fpdu("\0\x13\x41\x46\1\2\3\4\0\0\0\0\0\0\0\1\0\0\0\0x\0\0\0", 24);
	wr.op = ROCE_OP_WRITE;
	submit(A, wr);
	check_last_fpdu("\0\x0f\xc1\x40\5\6\7\x08\x11\x12\x13\x14\x15\x16\x17\x18\x78\0\0\0", 20);
	submit(A, request(ROCE_OP_READ, 1, 2, 3));
	check_last_fpdu("\0\x2e\x41\x41\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\0"
			"\0\0\1\xa5\0\0\x7f\x12\0\0\1\x39\0\0\0\3"
			"\0\0\1\xa5\0\0\x7f\x12\0\0\1\x3a", 48);
	CHECK(iwarp_qp_terminate(A->qp, (const u8 *)"\x12\x02\0\0", 4));
	check_last_fpdu("\0\x16\x41\x47\0\0\0\0\0\0\0\2\0\0\0\1\0\0\0\0\x12\2\0\0", 24);
}

static void ipv6_with_a_tag_and_timestamps(void)
{
	rig->ipv6 = true;
	rig->attr.av = (struct roce_av){
		.vlan_tci = 0x6007, .flow_label = 0xabcde, .traffic_class = 0xb8,
	};
	prepare();
	A->attr.timestamps = true;
	B->attr.timestamps = true;
	connect_streams();
	run_for(5 * MSEC);
	submit(A, request(ROCE_OP_WRITE, 0, 0, 9000));
	CHECK(!memcmp(last_frame + 12, "\x81\0\x60\x07\x86\xdd\x6b\x8a\xbc\xde", 10));
	CHECK(!memcmp(last_frame + 18 + 40 + 20, "\1\1\x08\x0a\0\0\0\5", 8));
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 9000));
	CHECK_EQ(last_sent.echo, 5);
}

static void damaged_frames_are_no_segments(void)
{
	struct iwarp_segment segment;

	prepare();
	connect_streams();
	submit(A, request(ROCE_OP_WRITE, 0, 0, 40));
	for (size_t len = 0; len < last_frame_len; len++)
		CHECK(!iwarp_segment_parse(&segment, last_frame, len));
	for (size_t at = 2 * MAC_LEN; at < last_frame_len; at++) {
		last_frame[at] ^= 0x10;
		CHECK(!iwarp_segment_parse(&segment, last_frame, last_frame_len));
		last_frame[at] ^= 0x10;
	}
}

const struct test wire_tests[] = {
	TEST(crc32c_vectors),
	TEST(fpdu_layouts),
	TEST(ipv6_with_a_tag_and_timestamps),
	TEST(damaged_frames_are_no_segments),
	{}
};
