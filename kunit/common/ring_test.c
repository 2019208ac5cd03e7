// SPDX-License-Identifier: GPL-2.0-only

#include "common/ring.h"
#include "fake.h"

#define DEPTH 8

static void a_ring_is_the_memory_that_the_device_sees(struct kunit *test)
{
	struct hca_ring ring;

	KUNIT_ASSERT_EQ(test, hca_ring_alloc(&ring, NULL, DEPTH, 24), 0);
	KUNIT_EXPECT_EQ(test, hca_ring_depth(&ring), DEPTH);
	KUNIT_EXPECT_EQ(test, ring.size, DEPTH * 24);
	KUNIT_EXPECT_PTR_EQ(test, hca_fake_bus(ring.dma, DEPTH * 24), ring.entries);
	hca_ring_free(&ring, NULL);
}

static void indices_wrap(struct kunit *test)
{
	struct hca_ring ring;
	u64 *first;

	KUNIT_ASSERT_EQ(test, hca_ring_alloc(&ring, NULL, DEPTH, sizeof(u64)), 0);
	first = ring.entries;
	KUNIT_EXPECT_PTR_EQ(test, hca_ring_entry(&ring, u64, 0), first);
	KUNIT_EXPECT_PTR_EQ(test, hca_ring_entry(&ring, u64, DEPTH - 1), first + DEPTH - 1);
	KUNIT_EXPECT_PTR_EQ(test, hca_ring_entry(&ring, u64, DEPTH), first);
	KUNIT_EXPECT_PTR_EQ(test, hca_ring_entry(&ring, u64, U32_MAX), first + DEPTH - 1);
	hca_ring_free(&ring, NULL);
}

static const struct lap_case {
	const char *name;
	u32 depth;
	u32 start;
} lap_cases[] = {
	{ "from the start", DEPTH, 0 },
	{ "one entry", 1, 0 },
	{ "across 16 bits", DEPTH, BIT(16) - 2 * DEPTH },
	{ "across 32 bits", DEPTH, -2 * DEPTH },
};

KUNIT_ARRAY_PARAM_DESC(lap, lap_cases, name);

/* A producer fills the ring, lap after lap, and the consumer must find just that much. */
static void a_full_ring_differs_from_an_empty_one(struct kunit *test)
{
	const struct lap_case *c = test->param_value;
	struct hca_ring ring;
	u32 index = c->start;

	KUNIT_ASSERT_EQ(test, hca_ring_alloc(&ring, NULL, c->depth, 1), 0);
	for (int lap = 0; lap < 4; lap++) {
		u32 found = 0;

		KUNIT_EXPECT_FALSE(test, hca_ring_is_new(&ring, index,
							 *hca_ring_entry(&ring, u8, index)));
		memset(ring.entries, lap % 2 == 0, c->depth);
		for (; found <= c->depth; found++, index++)
			if (!hca_ring_is_new(&ring, index, *hca_ring_entry(&ring, u8, index)))
				break;
		KUNIT_EXPECT_EQ(test, found, c->depth);
	}
	hca_ring_free(&ring, NULL);
}

static void impossible_geometry_is_refused(struct kunit *test)
{
	struct hca_ring ring = {};

	KUNIT_EXPECT_EQ(test, hca_ring_alloc(&ring, NULL, 0, 32), -EINVAL);
	KUNIT_EXPECT_EQ(test, hca_ring_alloc(&ring, NULL, 6, 32), -EINVAL);
	KUNIT_EXPECT_EQ(test, hca_ring_alloc(&ring, NULL, BIT(27), 32), -EINVAL);
}

static void a_ring_without_memory_can_be_freed(struct kunit *test)
{
	struct hca_ring ring = {};

	hca_fake.fail_in = 1;
	KUNIT_EXPECT_EQ(test, hca_ring_alloc(&ring, NULL, DEPTH, 32), -ENOMEM);
	hca_ring_free(&ring, NULL);

	KUNIT_ASSERT_EQ(test, hca_ring_alloc(&ring, NULL, DEPTH, 32), 0);
	hca_ring_free(&ring, NULL);
	hca_ring_free(&ring, NULL);
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(a_ring_is_the_memory_that_the_device_sees),
	KUNIT_CASE(indices_wrap),
	KUNIT_CASE_PARAM(a_full_ring_differs_from_an_empty_one, lap_gen_params),
	KUNIT_CASE(impossible_geometry_is_refused),
	KUNIT_CASE(a_ring_without_memory_can_be_freed),
	{}
};

static struct kunit_suite ring_suite = {
	.name = "hca_ring",
	.init = hca_fake_init,
	.test_cases = ring_cases,
};

kunit_test_suite(ring_suite);
