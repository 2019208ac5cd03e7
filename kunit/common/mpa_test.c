// SPDX-License-Identifier: GPL-2.0-only
/* The frames here are not traced, but derived from the layout of RFC 5044, 7.1. */

#include "common/mpa.h"
#include "fake.h"

#define REQUEST	"4d504120 49442052 65712046 72616d65"
#define REPLY	"4d504120 49442052 65702046 72616d65"
#define HEADER	20

static const struct hca_mpa_dialect plain = { .revision = 1 };
static const struct hca_mpa_dialect extended = { .revision = 129, .extension = 8 };

static const struct frame_case {
	const char *name;
	const struct hca_mpa_dialect *dialect;
	enum hca_mpa_kind kind;
	const char *private;
	const char *frame;
} frame_cases[] = {
	{ "bare request", &plain, HCA_MPA_REQUEST, NULL, REQUEST "00 01 0000" },
	{ "reply with data", &plain, HCA_MPA_REPLY, "abc", REPLY "00 01 0003 616263" },
	{ "extension alone", &extended, HCA_MPA_REPLY, NULL, REPLY "00 81 0000 0000000000000000" },
	{ "extension and data", &extended, HCA_MPA_REQUEST, "abc",
	  REQUEST "00 81 0003 0000000000000000 616263" },
};

KUNIT_ARRAY_PARAM_DESC(frame, frame_cases, name);

static void building(struct kunit *test)
{
	const struct frame_case *c = test->param_value;
	struct hca_mpa_frame frame, expected;
	int size = hca_unhex(test, &expected, sizeof(expected), c->frame);

	memset(&frame, 0xff, sizeof(frame));
	KUNIT_ASSERT_EQ(test, hca_mpa_build(&frame, c->dialect, c->kind, c->private,
					    c->private ? strlen(c->private) : 0), size);
	KUNIT_EXPECT_MEMEQ(test, &frame, &expected, size);
}

static void arriving_a_byte_at_a_time(struct kunit *test)
{
	const struct frame_case *c = test->param_value;
	struct hca_mpa_frame frame, sent;
	int size = hca_unhex(test, &sent, sizeof(sent), c->frame);

	memset(&frame, 0xff, sizeof(frame));
	for (int got = 0; got <= size; got++) {
		memcpy(&frame, &sent, got);
		KUNIT_EXPECT_EQ(test, hca_mpa_missing(&frame, c->dialect, c->kind, got),
				(got < HEADER ? HEADER : size) - got);
	}
}

static const struct header_case {
	const char *name;
	const char *header;
	int missing;
} header_cases[] = {
	{ "the other kind", REPLY "00 81 0000", -EPROTO },
	{ "last byte of the key", "4d504120 49442052 65712046 72616d45 00 81 0000", -EPROTO },
	{ "another revision", REQUEST "00 01 0000", -EPROTO },
	{ "flags are the caller's", REQUEST "ff 81 0000", 8 },
	{ "most data", REQUEST "00 81 00ff", 8 + 255 },
	{ "a byte too much", REQUEST "00 81 0100", -EMSGSIZE },
	{ "longest length", REQUEST "00 81 ffff", -EMSGSIZE },
};

KUNIT_ARRAY_PARAM_DESC(header, header_cases, name);

static void judging_a_header(struct kunit *test)
{
	const struct header_case *c = test->param_value;
	struct hca_mpa_frame frame;

	hca_unhex(test, &frame, sizeof(frame), c->header);
	KUNIT_EXPECT_EQ(test, hca_mpa_missing(&frame, &extended, HCA_MPA_REQUEST, HEADER),
			c->missing);
}

static void private_data_has_a_limit(struct kunit *test)
{
	struct hca_mpa_frame *frame = hca_test_alloc(test, sizeof(*frame));
	u8 data[256];

	memset(data, 'x', sizeof(data));
	KUNIT_EXPECT_EQ(test, hca_mpa_build(frame, &extended, HCA_MPA_REPLY, data, 256), -EINVAL);
	KUNIT_ASSERT_EQ(test, hca_mpa_build(frame, &extended, HCA_MPA_REPLY, data, 255),
			HEADER + 8 + 255);
	KUNIT_EXPECT_MEMEQ(test, frame->body + 8, data, 255);
}

static void enhanced_frames(struct kunit *test)
{
	struct hca_mpa_terms sent = {
		2, HCA_MPA_CRC | HCA_MPA_ENHANCED, 0x123, 0x2456, true, HCA_MPA_READY_WRITE
	};
	struct hca_mpa_frame *frame = hca_test_alloc(test, sizeof(*frame));
	struct hca_mpa_terms seen = {};
	u8 data[255] = { 0x78 };

	KUNIT_ASSERT_EQ(test, hca_mpa_compose(frame, HCA_MPA_REQUEST, &sent, data, 255),
			HEADER + 259);
	hca_expect_hex(test, &frame->flags, 9, "50020103 8123a456 78");
	KUNIT_EXPECT_EQ(test, hca_mpa_inspect(frame, HCA_MPA_REQUEST, HEADER, &seen), 259);
	KUNIT_EXPECT_EQ(test, hca_mpa_inspect(frame, HCA_MPA_REPLY, HEADER, &seen), -EPROTO);
	KUNIT_ASSERT_EQ(test, hca_mpa_inspect(frame, HCA_MPA_REQUEST, HEADER + 259, &seen), 0);
	KUNIT_EXPECT_TRUE(test, seen.ird == 0x123 && seen.ord == 0x2456 && seen.peer_to_peer);
	KUNIT_EXPECT_EQ(test, seen.ready, HCA_MPA_READY_WRITE);
	KUNIT_EXPECT_TRUE(test, seen.private_offset == 4 && seen.private_length == 255);

	/* In revision 1 the flag is reserved, so all of the body is private data. */
	frame->revision = 1;
	KUNIT_EXPECT_EQ(test, hca_mpa_inspect(frame, HCA_MPA_REQUEST, HEADER, &seen), -EMSGSIZE);
	frame->revision = 3;
	KUNIT_EXPECT_EQ(test, hca_mpa_inspect(frame, HCA_MPA_REQUEST, HEADER, &seen), -EPROTO);
	frame->revision = 2;
	frame->length = cpu_to_be16(3);
	KUNIT_EXPECT_EQ(test, hca_mpa_inspect(frame, HCA_MPA_REQUEST, HEADER, &seen), -EPROTO);
}

static struct kunit_case mpa_cases[] = {
	KUNIT_CASE_PARAM(building, frame_gen_params),
	KUNIT_CASE_PARAM(arriving_a_byte_at_a_time, frame_gen_params),
	KUNIT_CASE_PARAM(judging_a_header, header_gen_params),
	KUNIT_CASE(private_data_has_a_limit),
	KUNIT_CASE(enhanced_frames),
	{}
};

static struct kunit_suite mpa_suite = {
	.name = "hca_mpa",
	.test_cases = mpa_cases,
};

kunit_test_suite(mpa_suite);
