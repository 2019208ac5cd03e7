// SPDX-License-Identifier: GPL-2.0-only

#include <linux/delay.h>

#include "common/table.h"
#include "fake.h"

#define FIRST 2
#define COUNT 3

struct fixture {
	struct hca_table table;
	struct hca_entry entries[COUNT + 1];
	struct work_struct withdraw;
	bool withdrawn;
};

static int table_init(struct kunit *test)
{
	struct fixture *f = hca_test_alloc(test, sizeof(*f));

	hca_table_init(&f->table, FIRST, FIRST + COUNT - 1);
	test->priv = f;
	return 0;
}

static void table_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	/* Releasing an entry that holds no number erases nothing. */
	for (int i = 0; i < ARRAY_SIZE(f->entries); i++)
		hca_table_release(&f->table, &f->entries[i]);
	hca_table_destroy(&f->table);
}

static int reserve(struct fixture *f, int i)
{
	return hca_table_reserve(&f->table, &f->entries[i]) ?: f->entries[i].id;
}

static struct hca_entry *peek(struct fixture *f, u32 id)
{
	struct hca_entry *entry = hca_table_get(&f->table, id);

	if (entry)
		hca_table_put(entry);
	return entry;
}

static void only_a_published_entry_is_found(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, reserve(f, 0), FIRST);
	KUNIT_EXPECT_NULL(test, peek(f, FIRST));

	hca_table_publish(&f->entries[0]);
	KUNIT_EXPECT_PTR_EQ(test, peek(f, FIRST), &f->entries[0]);
	KUNIT_EXPECT_NULL(test, peek(f, 0));
	KUNIT_EXPECT_NULL(test, peek(f, FIRST + 1));
	KUNIT_EXPECT_NULL(test, peek(f, U32_MAX));

	hca_table_withdraw(&f->table, &f->entries[0]);
	KUNIT_EXPECT_NULL(test, peek(f, FIRST));
}

static void numbers_rotate(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 0; i < 2 * COUNT + 1; i++) {
		KUNIT_EXPECT_EQ(test, reserve(f, 0), FIRST + i % COUNT);
		hca_table_release(&f->table, &f->entries[0]);
	}
}

static void a_number_is_taken_until_it_is_released(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 0; i < COUNT; i++)
		KUNIT_ASSERT_EQ(test, reserve(f, i), FIRST + i);
	hca_table_publish(&f->entries[1]);
	hca_table_withdraw(&f->table, &f->entries[1]);
	KUNIT_EXPECT_EQ(test, reserve(f, COUNT), -ENOSPC);

	hca_table_release(&f->table, &f->entries[1]);
	KUNIT_EXPECT_EQ(test, reserve(f, COUNT), FIRST + 1);
}

static void a_well_known_number_has_one_owner(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, hca_table_reserve_id(&f->table, &f->entries[0], 1), 0);
	KUNIT_EXPECT_EQ(test, hca_table_reserve_id(&f->table, &f->entries[1], 1), -EBUSY);
	hca_table_publish(&f->entries[0]);
	KUNIT_EXPECT_PTR_EQ(test, peek(f, 1), &f->entries[0]);

	KUNIT_ASSERT_EQ(test, hca_table_reserve_id(&f->table, &f->entries[2], FIRST), 0);
	KUNIT_EXPECT_EQ(test, reserve(f, 3), FIRST + 1);
}

static void withdraw_work(struct work_struct *work)
{
	struct fixture *f = container_of(work, struct fixture, withdraw);

	hca_table_withdraw(&f->table, &f->entries[0]);
	WRITE_ONCE(f->withdrawn, true);
}

static void withdrawing_waits_for_users(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, reserve(f, 0), FIRST);
	hca_table_publish(&f->entries[0]);
	KUNIT_ASSERT_NOT_NULL(test, hca_table_get(&f->table, FIRST));

	INIT_WORK(&f->withdraw, withdraw_work);
	queue_work(system_long_wq, &f->withdraw);
	while (peek(f, FIRST))
		msleep(20);
	/* Time for a withdrawal that does not wait to show itself. */
	msleep(20);
	KUNIT_EXPECT_FALSE(test, READ_ONCE(f->withdrawn));

	hca_table_put(&f->entries[0]);
	flush_work(&f->withdraw);
	KUNIT_EXPECT_TRUE(test, f->withdrawn);
}

static struct kunit_case table_cases[] = {
	KUNIT_CASE(only_a_published_entry_is_found),
	KUNIT_CASE(numbers_rotate),
	KUNIT_CASE(a_number_is_taken_until_it_is_released),
	KUNIT_CASE(a_well_known_number_has_one_owner),
	KUNIT_CASE(withdrawing_waits_for_users),
	{}
};

static struct kunit_suite table_suite = {
	.name = "hca_table",
	.init = table_init,
	.exit = table_exit,
	.test_cases = table_cases,
};

kunit_test_suite(table_suite);
