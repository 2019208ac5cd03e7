// SPDX-License-Identifier: GPL-2.0-only
/* Page lists, read as the device reads them: through its segments, from a command's words. */

#include "fake.h"

#define DEV	irdma_fake.dev
#define USER	0x7f1200000000ULL

static struct ib_mr *region(struct kunit *test, u64 address, u64 length)
{
	return hca_keep_mr(test, irdma_fake.pd,
			   IRDMA_VERBS_OPS.reg_user_mr(irdma_fake.pd, address, length, address,
						       IB_ACCESS_LOCAL_WRITE, NULL, NULL));
}

static u64 page_of(const struct irdma_cmd_mr *cmd, u32 size, u32 page)
{
	u32 first = le64_to_cpu(cmd->first_pble);

	switch (le64_get_bits(cmd->header, IRDMA_LIST_KIND)) {
	case IRDMA_LIST_FLAT:
		return irdma_fake_pble(first + page);
	case IRDMA_LIST_TREE:
		return irdma_fake_pble(irdma_fake_pble(first + page / IRDMA_PBLES_PER_LEAF) +
				       page % IRDMA_PBLES_PER_LEAF);
	}
	return le64_to_cpu(cmd->address) + (u64)page * size;
}

/* Looks at every @step-th page of a region, and at its last. */
static void expect_pages(struct kunit *test, const struct irdma_cmd_mr *cmd, u32 step)
{
	u32 size = SZ_4K << 9 * le64_get_bits(cmd->header, IRDMA_LIST_PAGE);
	u64 start = le64_to_cpu(cmd->start), first = round_down(start, size);
	u32 last = (start + le64_get_bits(cmd->extent, IRDMA_MR_LENGTH) - 1 - first) / size;

	for (u32 page = 0; page < last + step; page += step)
		KUNIT_ASSERT_EQ_MSG(test, page_of(cmd, size, min(page, last)),
				    hca_fake_user_bus(first + (u64)min(page, last) * size),
				    "page %u", page);
}

static struct irdma_cmd_mr expect_region(struct kunit *test, u64 address, u64 length,
					 enum irdma_list_kind kind, enum irdma_page_code page)
{
	const struct irdma_cmd_mr *cmd = &irdma_fake.last[IRDMA_CMD_REGISTER_MR].mr;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, region(test, address, length));
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->start), address);
	KUNIT_EXPECT_EQ(test, le64_get_bits(cmd->extent, IRDMA_MR_LENGTH), length);
	KUNIT_EXPECT_EQ(test, le64_get_bits(cmd->header, IRDMA_LIST_KIND), kind);
	KUNIT_EXPECT_EQ(test, le64_get_bits(cmd->header, IRDMA_LIST_PAGE), page);
	expect_pages(test, cmd, length > SZ_16M && page == IRDMA_PAGE_4K ? 127 : 1);
	return *cmd;
}

static void contiguous_memory_needs_no_list(struct kunit *test)
{
	expect_region(test, USER + SZ_4K + 5, 100, IRDMA_LIST_NONE, IRDMA_PAGE_4K);
	hca_fake.run = SZ_64K;
	expect_region(test, USER + SZ_64K + 5, SZ_32K, IRDMA_LIST_NONE, IRDMA_PAGE_4K);
}

static void flat_lists_do_not_overlap(struct kunit *test)
{
	static const u32 pages[] = { 2, 7, 8, 9, 511, 512, 513, 1200 };
	struct irdma_cmd_mr cmds[ARRAY_SIZE(pages)];

	for (int i = 0; i < ARRAY_SIZE(pages); i++)
		cmds[i] = expect_region(test, USER + i * SZ_16M + 4095, pages[i] * SZ_4K - 8190,
					IRDMA_LIST_FLAT, IRDMA_PAGE_4K);
	for (int i = 0; i < ARRAY_SIZE(pages); i++)
		expect_pages(test, &cmds[i], 1);
}

static void huge_pages_shorten_a_list(struct kunit *test)
{
	hca_fake.run = SZ_2M;
	expect_region(test, USER, SZ_8M, IRDMA_LIST_FLAT, IRDMA_PAGE_2M);
	hca_fake.run = SZ_1G;
	expect_region(test, USER, 3ULL * SZ_1G, IRDMA_LIST_FLAT, IRDMA_PAGE_1G);
}

/* Runs of 1 MiB give pages of 4 KiB, but keep the pin small. */
static void a_list_that_no_segment_holds_is_a_tree(struct kunit *test)
{
	hca_fake.run = SZ_1M;
	expect_region(test, USER, SZ_1G + SZ_4K, IRDMA_LIST_TREE, IRDMA_PAGE_4K);
}

static void a_segment_can_be_made_of_single_pages(struct kunit *test)
{
	struct irdma_pbl pbl;

	hca_fake.fail_in = 1;
	KUNIT_ASSERT_EQ(test, irdma_pbl_alloc(DEV, &pbl, IRDMA_MAX_FLAT, true), 0);
	KUNIT_EXPECT_EQ(test, irdma_fake.hw.segments[1] &
			      (IRDMA_SEGMENT_VALID | IRDMA_SEGMENT_DIRECT), IRDMA_SEGMENT_VALID);
	for (u32 i = 511; i < IRDMA_MAX_FLAT; i += 4087) {
		irdma_pbl_set(DEV, &pbl, i, (u64)i << 12);
		KUNIT_EXPECT_EQ(test, irdma_fake_pble(pbl.index + i), (u64)i << 12);
	}
	irdma_pbl_free(DEV, &pbl);
}

static void a_full_table_gives_nothing_and_loses_nothing(struct kunit *test)
{
	struct irdma_pbl big, other;

	KUNIT_EXPECT_EQ(test, irdma_pbl_alloc(DEV, &other, 0, false), -EINVAL);
	KUNIT_EXPECT_EQ(test, irdma_pbl_alloc(DEV, &other, IRDMA_FAKE_PBLES + 1, false), -ENOMEM);
	KUNIT_EXPECT_EQ(test, irdma_pbl_alloc(DEV, &other, IRDMA_MAX_FLAT + 1, true), -ENOMEM);

	for (int round = 0; round < 2; round++) {
		KUNIT_ASSERT_EQ(test, irdma_pbl_alloc(DEV, &big, IRDMA_FAKE_PBLES - 8000, false),
				0);
		KUNIT_EXPECT_EQ(test, irdma_pbl_alloc(DEV, &other, 8000, false), -ENOMEM);
		KUNIT_EXPECT_EQ(test, other.count, 0);
		irdma_pbl_free(DEV, &big);
	}
}

static void a_refused_segment_is_tried_again(struct kunit *test)
{
	struct irdma_pbl pbl;

	irdma_fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, irdma_pbl_alloc(DEV, &pbl, IRDMA_MAX_FLAT, true), -EREMOTEIO);
	KUNIT_ASSERT_EQ(test, irdma_pbl_alloc(DEV, &pbl, IRDMA_MAX_FLAT, true), 0);
	irdma_pbl_set(DEV, &pbl, 0, SZ_1G);
	KUNIT_EXPECT_EQ(test, irdma_fake_pble(pbl.index), SZ_1G);
	irdma_pbl_free(DEV, &pbl);
}

static void a_refused_region_keeps_neither_pages_nor_list(struct kunit *test)
{
	struct ib_mr *mr = region(test, USER, SZ_64K);
	__le64 first = irdma_fake.last[IRDMA_CMD_REGISTER_MR].mr.first_pble;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	hca_destroy_mr(test, mr);
	irdma_fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(region(test, USER, SZ_64K)), -EREMOTEIO);
	KUNIT_EXPECT_NULL(test, hca_fake_pinned(USER));
	KUNIT_EXPECT_EQ(test, le64_to_cpu(expect_region(test, USER, SZ_64K, IRDMA_LIST_FLAT,
							IRDMA_PAGE_4K).first_pble),
			le64_to_cpu(first));
}

/* To the device, a length of 0 means all of memory. */
static void ranges_that_no_region_can_have(struct kunit *test)
{
	unsigned int since = irdma_fake.commands;

	KUNIT_EXPECT_EQ(test, PTR_ERR(region(test, USER, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(region(test, 0, BIT_ULL(46))), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(region(test, U64_MAX - 10, 100)), -EINVAL);
	KUNIT_EXPECT_EQ(test, irdma_fake.commands, since);
}

static struct kunit_case pble_cases[] = {
	KUNIT_CASE(contiguous_memory_needs_no_list),
	KUNIT_CASE(flat_lists_do_not_overlap),
	KUNIT_CASE(huge_pages_shorten_a_list),
	KUNIT_CASE(a_list_that_no_segment_holds_is_a_tree),
	KUNIT_CASE(a_segment_can_be_made_of_single_pages),
	KUNIT_CASE(a_full_table_gives_nothing_and_loses_nothing),
	KUNIT_CASE(a_refused_segment_is_tried_again),
	KUNIT_CASE(a_refused_region_keeps_neither_pages_nor_list),
	KUNIT_CASE(ranges_that_no_region_can_have),
	{}
};

static struct kunit_suite pble_suite = {
	.name = "irdma_pble",
	.init = irdma_fake_init,
	.test_cases = pble_cases,
};

kunit_test_suite(pble_suite);
