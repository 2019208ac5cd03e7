// SPDX-License-Identifier: GPL-2.0-only
/* Every list is read back as a device reads it: from the top, by bus address. */

#include <linux/sizes.h>

#include "common/pages.h"
#include "fake.h"

#define ADDR	0x7e0000000000ULL
#define TABLE	HCA_PAGES_PER_TABLE
#define PAGES(n) ((u64)(n) << PAGE_SHIFT)

static const struct hca_pages_format small = { PAGE_SIZE, 4, TABLE, 3 };
static const struct hca_pages_format shallow = { PAGE_SIZE, 4, TABLE, 2 };
static const struct hca_pages_format flat = { PAGE_SIZE, 1, 3 * TABLE, 1 };
static const struct hca_pages_format short_flat = { PAGE_SIZE, 1, 8, 3 };
static const struct hca_pages_format any_size = { GENMASK(30, 12), 4, TABLE, 3 };

static const struct list_case {
	const char *name;
	const struct hca_pages_format *format;
	u64 offset, length;
	u64 run;
	u8 level;
	u8 shift;
	size_t count;	/* 0: refused */
} list_cases[] = {
	{ "one byte", &small, 5, 1, PAGE_SIZE, 0, PAGE_SHIFT, 1 },
	{ "two bytes on two pages", &small, PAGE_SIZE - 1, 2, PAGE_SIZE, 0, PAGE_SHIFT, 2 },
	{ "last of level 0", &small, 0, PAGES(4), PAGE_SIZE, 0, PAGE_SHIFT, 4 },
	{ "first of level 1", &small, 0, PAGES(4) + 1, PAGE_SIZE, 1, PAGE_SHIFT, 5 },
	{ "level 1 by its offset", &small, 1, PAGES(4), PAGE_SIZE, 1, PAGE_SHIFT, 5 },
	{ "last of level 1", &small, 0, PAGES(TABLE), PAGE_SIZE, 1, PAGE_SHIFT, TABLE },
	{ "first of level 2", &small, 0, PAGES(TABLE + 1), PAGE_SIZE, 2, PAGE_SHIFT, TABLE + 1 },
	{ "full leaves", &small, 0, PAGES(2 * TABLE), PAGE_SIZE, 2, PAGE_SHIFT, 2 * TABLE },
	{ "last of level 2", &shallow, 0, PAGES(TABLE * TABLE), SZ_16M, 2, PAGE_SHIFT,
	  TABLE * TABLE },
	{ "first of level 3", &small, 0, PAGES(TABLE * TABLE + 1), SZ_16M, 3, PAGE_SHIFT,
	  TABLE * TABLE + 1 },
	{ "past level 2", &shallow, 0, PAGES(TABLE * TABLE + 1), SZ_1G },
	{ "past level 3", &small, 0, PAGES(TABLE * TABLE * TABLE + 1), SZ_1G },
	{ "past one direct page", &flat, 0, PAGES(2), PAGE_SIZE, 1, PAGE_SHIFT, 2 },
	{ "longest flat table", &flat, 0, PAGES(3 * TABLE), PAGE_SIZE, 1, PAGE_SHIFT, 3 * TABLE },
	{ "past the flat table", &flat, 0, PAGES(3 * TABLE + 1), SZ_1G },
	{ "too few for a tree", &short_flat, 0, PAGES(9), PAGE_SIZE },
	{ "scattered pages", &any_size, 0, PAGES(8), PAGE_SIZE, 1, PAGE_SHIFT, 8 },
	{ "2 MiB pages", &any_size, SZ_1M + 8, SZ_4M, SZ_2M, 0, 21, 3 },
	{ "1 GiB pages", &any_size, 0, 5ULL * SZ_1G, SZ_1G, 1, 30, 5 },
	{ "empty", &small, 5, 0, PAGE_SIZE },
};

KUNIT_ARRAY_PARAM_DESC(list, list_cases, name);

static int pin(struct kunit *test, struct hca_pages *pages, const struct hca_pages_format *format,
	       u64 addr, u64 length, u64 iova)
{
	/* The caller's struct need not be clean. */
	memset(pages, 0xa5, sizeof(*pages));
	return hca_pages_pin(pages, test->priv, format, addr, length, iova, 0);
}

static int pages_init(struct kunit *test)
{
	test->priv = hca_test_alloc(test, sizeof(struct ib_device));
	return hca_fake_init(test);
}

static void check_leaf(struct kunit *test, const __le64 *entries, size_t count, u64 addr, u8 shift)
{
	KUNIT_ASSERT_NOT_NULL(test, entries);
	for (size_t i = 0; i < count; i++, addr += BIT_ULL(shift))
		if (le64_to_cpu(entries[i]) != hca_fake_user_bus(addr))
			KUNIT_FAIL_AND_ABORT(test, "%#llx is listed as %#llx", addr,
					     le64_to_cpu(entries[i]));
}

/* Checks the table that lists @count pages from @addr on, and all below it. */
static void check_table(struct kunit *test, dma_addr_t dma, u8 level, size_t count, u64 addr,
			u8 shift)
{
	size_t span = int_pow(TABLE, level - 1), used = DIV_ROUND_UP(count, span);
	const __le64 *entries = hca_fake_bus(dma, used * sizeof(*entries));

	/* A table that fits a page does not straddle two. */
	KUNIT_EXPECT_LE(test, offset_in_page(dma) + min(used, TABLE) * sizeof(*entries), PAGE_SIZE);
	if (level == 1) {
		check_leaf(test, entries, count, addr, shift);
		return;
	}

	KUNIT_ASSERT_NOT_NULL(test, entries);
	for (size_t i = 0; i < used; i++)
		check_table(test, le64_to_cpu(entries[i]), level - 1, min(span, count - i * span),
			    addr + (i * span << shift), shift);
}

static void the_list_is_the_shallowest_that_fits(struct kunit *test)
{
	const struct list_case *c = test->param_value;
	u64 addr = ADDR + c->offset, first = round_down(addr, BIT_ULL(c->shift));
	struct hca_pages pages;

	hca_fake.run = c->run;
	KUNIT_ASSERT_EQ(test, pin(test, &pages, c->format, addr, c->length, addr),
			c->count ? 0 : -EINVAL);
	if (!c->count)
		return;

	KUNIT_ASSERT_EQ(test, pages.level, c->level);
	KUNIT_ASSERT_EQ(test, pages.shift, c->shift);
	KUNIT_ASSERT_EQ(test, pages.count, c->count);
	if (c->level) {
		check_table(test, hca_pages_start(&pages), c->level, c->count, first, c->shift);
	} else {
		check_leaf(test, pages.direct, c->count, first, c->shift);
		KUNIT_EXPECT_EQ(test, hca_pages_start(&pages), hca_fake_user_bus(first));
		for (size_t i = c->count; i < HCA_PAGES_DIRECT; i++)
			KUNIT_EXPECT_EQ(test, le64_to_cpu(pages.direct[i]), 0);
	}
	hca_pages_unpin(&pages);
}

static void the_iova_limits_the_page_size(struct kunit *test)
{
	struct hca_pages pages;

	hca_fake.run = SZ_2M;
	KUNIT_ASSERT_EQ(test, pin(test, &pages, &any_size, ADDR, SZ_2M, SZ_64K), 0);
	KUNIT_EXPECT_EQ(test, pages.shift, 16);
	KUNIT_EXPECT_EQ(test, pages.count, 32);
	check_table(test, hca_pages_start(&pages), 1, 32, ADDR, 16);
	hca_pages_unpin(&pages);
}

static void an_iova_that_no_page_size_fits_is_refused(struct kunit *test)
{
	struct hca_pages pages;

	KUNIT_EXPECT_EQ(test, pin(test, &pages, &any_size, ADDR, PAGES(2), 8), -EINVAL);
	KUNIT_EXPECT_EQ(test, pin(test, &pages, &any_size, ADDR, PAGES(2), -PAGES(1)), -EINVAL);
}

static void each_failure_leaves_nothing(struct kunit *test)
{
	/* A pin, and then: no table; one; three leaves and a root. */
	static const struct { size_t count, steps; } lists[] = {
		{ 4, 1 }, { 5, 2 }, { 2 * TABLE + 1, 5 },
	};
	struct hca_pages pages;

	for (int i = 0; i < ARRAY_SIZE(lists); i++) {
		for (size_t step = 1; step <= lists[i].steps; step++) {
			hca_fake.fail_in = step;
			KUNIT_ASSERT_EQ(test, pin(test, &pages, &small, ADDR, PAGES(lists[i].count),
						  ADDR), -ENOMEM);
			KUNIT_EXPECT_EQ(test, hca_fake_held(), 0);
			hca_pages_unpin(&pages);
		}
	}
}

static void a_failure_above_the_leaves_leaves_nothing(struct kunit *test)
{
	struct hca_pages pages;

	/* The pin, the leaves, and the second table of the level above them. */
	hca_fake.fail_in = 1 + (TABLE + 1) + 2;
	hca_fake.run = SZ_1G;
	KUNIT_EXPECT_EQ(test, pin(test, &pages, &small, ADDR, PAGES(TABLE * TABLE + 1), ADDR),
			-ENOMEM);
}

static struct kunit_case pages_cases[] = {
	KUNIT_CASE_PARAM(the_list_is_the_shallowest_that_fits, list_gen_params),
	KUNIT_CASE(the_iova_limits_the_page_size),
	KUNIT_CASE(an_iova_that_no_page_size_fits_is_refused),
	KUNIT_CASE(each_failure_leaves_nothing),
	KUNIT_CASE(a_failure_above_the_leaves_leaves_nothing),
	{}
};

static struct kunit_suite pages_suite = {
	.name = "hca_pages",
	.init = pages_init,
	.test_cases = pages_cases,
};

kunit_test_suite(pages_suite);
