// SPDX-License-Identifier: GPL-2.0-only
/* The rules, on a struct that has grown. Each driver's suite has its own structs. */

#include "common/udata.h"
#include "fake.h"

#define UNMAPPED ((void __user *)PAGE_SIZE)

/* Released with 4 bytes, and then with 8. */
struct grown {
	u32 first;
	u32 later;
};

static const struct read_case {
	const char *name;
	const char *sent;
	int err;
	const char *read;
} read_cases[] = {
	{ "nothing", "", -EINVAL },
	{ "a byte short", "010203", -EINVAL },
	{ "first release", "01020304", 0, "01020304 00000000" },
	{ "between releases", "01020304 05", 0, "01020304 05000000" },
	{ "second release", "01020304 05060708", 0, "01020304 05060708" },
	{ "zero tail", "01020304 05060708 0000000000", 0, "01020304 05060708" },
	{ "first byte of the tail set", "01020304 05060708 0100000000", -EOPNOTSUPP },
	{ "last byte of the tail set", "01020304 05060708 0000000001", -EOPNOTSUPP },
};

KUNIT_ARRAY_PARAM_DESC(read, read_cases, name);

static struct ib_udata *call(struct kunit *test, const char *sent, size_t outlen)
{
	u8 in[16];
	size_t inlen = hca_unhex(test, in, sizeof(in), sent);

	return &hca_fake_call(test, NULL, in, inlen, outlen)->driver_udata;
}

static void requests(struct kunit *test)
{
	const struct read_case *c = test->param_value;
	struct grown req = { U32_MAX, U32_MAX };

	KUNIT_ASSERT_EQ(test, hca_udata_read(call(test, c->sent, 0), &req, first), c->err);
	if (!c->err)
		hca_expect_hex(test, &req, sizeof(req), c->read);
}

static const struct write_case {
	const char *name;
	size_t room;
	const char *written;
} write_cases[] = {
	{ "first release", 4, "01020304" },
	{ "a byte short", 7, "01020304 050607" },
	{ "second release", 8, "01020304 05060708" },
	{ "a byte more", 9, "01020304 05060708 00" },
	{ "much more", 300, "01020304 05060708" },
};

KUNIT_ARRAY_PARAM_DESC(write, write_cases, name);

static void replies(struct kunit *test)
{
	const struct write_case *c = test->param_value;
	struct ib_udata *udata = call(test, "", c->room);
	struct grown resp;

	hca_unhex(test, &resp, sizeof(resp), "01020304 05060708");
	KUNIT_ASSERT_EQ(test, hca_udata_write(udata, &resp), 0);
	hca_expect_hex(test, hca_fake_reply(test, udata), c->room, c->written);
}

static void a_caller_may_want_no_reply(struct kunit *test)
{
	struct grown resp = { 1, 2 };

	KUNIT_EXPECT_EQ(test, hca_udata_write(call(test, "", 0), &resp), 0);
}

static void a_verb_without_data_checks_and_clears(struct kunit *test)
{
	struct ib_udata *udata = call(test, "000000", 12);

	KUNIT_EXPECT_EQ(test, hca_udata_none(NULL), 0);
	KUNIT_EXPECT_EQ(test, hca_udata_none(call(test, "", 0)), 0);
	KUNIT_EXPECT_EQ(test, hca_udata_none(call(test, "01", 0)), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, hca_udata_none(call(test, "000001", 8)), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, hca_udata_none(udata), 0);
	hca_expect_hex(test, hca_fake_reply(test, udata), 12, "");
}

static void bad_addresses_are_faults(struct kunit *test)
{
	struct ib_udata *udata = call(test, "00", 1);
	struct grown data = {};

	*udata = (struct ib_udata) { .inbuf = UNMAPPED, .inlen = sizeof(data) };
	KUNIT_EXPECT_EQ(test, hca_udata_read(udata, &data, first), -EFAULT);
	KUNIT_EXPECT_EQ(test, hca_udata_none(udata), -EFAULT);

	*udata = (struct ib_udata) { .outbuf = UNMAPPED, .outlen = sizeof(data) };
	KUNIT_EXPECT_EQ(test, hca_udata_write(udata, &data), -EFAULT);
	KUNIT_EXPECT_EQ(test, hca_udata_none(udata), -EFAULT);
}

static struct kunit_case udata_cases[] = {
	KUNIT_CASE_PARAM(requests, read_gen_params),
	KUNIT_CASE_PARAM(replies, write_gen_params),
	KUNIT_CASE(a_caller_may_want_no_reply),
	KUNIT_CASE(a_verb_without_data_checks_and_clears),
	KUNIT_CASE(bad_addresses_are_faults),
	{}
};

static struct kunit_suite udata_suite = {
	.name = "hca_udata",
	.test_cases = udata_cases,
};

kunit_test_suite(udata_suite);
