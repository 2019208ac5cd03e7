// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>

#include "common/ids.h"

static int ids_init(struct kunit *test)
{
	struct hca_ids *ids = kunit_kzalloc(test, sizeof(*ids), GFP_KERNEL);

	if (!ids)
		return -ENOMEM;
	hca_ids_init(ids, 5, 7);
	test->priv = ids;
	return 0;
}

static void ids_exit(struct kunit *test)
{
	if (test->priv)
		hca_ids_destroy(test->priv);
}

static int take(struct kunit *test)
{
	return hca_ids_alloc(test->priv, GFP_KERNEL);
}

static void both_ends_are_handed_out(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, take(test), 5);
	KUNIT_EXPECT_EQ(test, take(test), 6);
	KUNIT_EXPECT_EQ(test, take(test), 7);
	KUNIT_EXPECT_EQ(test, take(test), -ENOSPC);
}

static void a_freed_id_comes_back_last(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, take(test), 5);
	hca_ids_free(test->priv, 5);
	KUNIT_EXPECT_EQ(test, take(test), 6);
	KUNIT_EXPECT_EQ(test, take(test), 7);
	KUNIT_EXPECT_EQ(test, take(test), 5);
}

static void a_wrap_skips_ids_in_use(struct kunit *test)
{
	for (int id = 5; id <= 7; id++)
		KUNIT_ASSERT_EQ(test, take(test), id);
	hca_ids_free(test->priv, 6);
	KUNIT_EXPECT_EQ(test, take(test), 6);

	/* The search now starts at 7, which is taken. */
	hca_ids_free(test->priv, 5);
	KUNIT_EXPECT_EQ(test, take(test), 5);
	KUNIT_EXPECT_EQ(test, take(test), -ENOSPC);
}

static void an_empty_range_is_full(struct kunit *test)
{
	hca_ids_init(test->priv, 1, 0);
	KUNIT_EXPECT_EQ(test, take(test), -ENOSPC);
}

static void the_highest_range_wraps(struct kunit *test)
{
	hca_ids_init(test->priv, INT_MAX - 1, INT_MAX);
	KUNIT_ASSERT_EQ(test, take(test), INT_MAX - 1);
	KUNIT_ASSERT_EQ(test, take(test), INT_MAX);
	hca_ids_free(test->priv, INT_MAX - 1);
	KUNIT_EXPECT_EQ(test, take(test), INT_MAX - 1);
}

static struct kunit_case ids_cases[] = {
	KUNIT_CASE(both_ends_are_handed_out),
	KUNIT_CASE(a_freed_id_comes_back_last),
	KUNIT_CASE(a_wrap_skips_ids_in_use),
	KUNIT_CASE(an_empty_range_is_full),
	KUNIT_CASE(the_highest_range_wraps),
	{}
};

static struct kunit_suite ids_suite = {
	.name = "hca_ids",
	.init = ids_init,
	.exit = ids_exit,
	.test_cases = ids_cases,
};

kunit_test_suite(ids_suite);
