// SPDX-License-Identifier: GPL-2.0-only
/* The command queue, with a device that is quick, slow, wrong or dead. */

#include "erdma/cmdq.h"
#include "fake.h"

#define DEV to_erdma_dev(fake.ibdev)

/* A command whose caller is another thread. */
struct caller {
	struct work_struct work;
	struct erdma_cmd_word cmd;
	struct erdma_request req;
	int err;
};

static int run(enum erdma_cmd_mode mode)
{
	struct erdma_request req = { .opcode = ERDMA_CMD_QUERY_FW, .mode = mode };

	return erdma_cmdq_run(DEV, &req);
}

static void call(struct work_struct *work)
{
	struct caller *caller = container_of(work, struct caller, work);

	WRITE_ONCE(caller->err, erdma_cmdq_run(DEV, &caller->req));
}

static void join(void *caller)
{
	flush_work(&((struct caller *)caller)->work);
}

static struct caller *start_caller(struct kunit *test, u32 value)
{
	struct caller *caller = hca_test_alloc(test, sizeof(*caller));

	caller->cmd.value = cpu_to_le32(value);
	caller->req.opcode = ERDMA_CMD_SET_MTU;
	caller->req.cmd = &caller->cmd;
	caller->req.size = sizeof(caller->cmd);
	caller->err = -EINPROGRESS;
	INIT_WORK(&caller->work, call);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, join, caller), 0);
	queue_work(system_long_wq, &caller->work);
	return caller;
}

/* Starts a caller whose command the device leaves unanswered. Sets the command's index. */
static struct caller *start_held(struct kunit *test, u32 value, u16 *index)
{
	unsigned int before = fake.commands;
	struct caller *caller;

	WRITE_ONCE(fake.hold, true);
	caller = start_caller(test, value);
	FAKE_AWAIT(test, READ_ONCE(fake.commands) > before);
	WRITE_ONCE(fake.hold, false);
	*index = before * ERDMA_CMD_BLOCKS;
	return caller;
}

static int outcome(struct caller *caller)
{
	join(caller);
	return caller->err;
}

/* The reply ring is the longest, and its owner bit repeats after two laps. */
static void every_ring_wraps(struct kunit *test)
{
	u64 *result = fake_result(ERDMA_CMD_QUERY_FW);

	for (u64 i = 0; i <= 2 * ERDMA_CMD_DEPTH; i++) {
		struct erdma_request req = { .opcode = ERDMA_CMD_QUERY_FW };
		const __le64 *header;

		result[0] = i << 32 | 1;
		result[1] = 2ULL << 32 | i;
		KUNIT_ASSERT_EQ(test, erdma_cmdq_run(DEV, &req), 0);
		KUNIT_ASSERT_MEMEQ(test, req.result, result, sizeof(req.result));

		header = fake_command(fake.commands - 1);
		KUNIT_ASSERT_EQ(test, le64_get_bits(*header, ERDMA_CMD_END),
				fake.commands * ERDMA_CMD_BLOCKS);
	}
	/* They were announced, and did not just turn up in a poll. */
	KUNIT_EXPECT_GT(test, fake.eq[0].written, 2 * ERDMA_CMD_SLOTS);
}

static void a_slot_keeps_nothing_of_its_last_command(struct kunit *test)
{
	memset(hca_fake_bus(fake.cmd_sq.dma, ERDMA_CMD_SLOTS * ERDMA_CMD_SIZE), 0xff,
	       ERDMA_CMD_SLOTS * ERDMA_CMD_SIZE);
	KUNIT_ASSERT_EQ(test, run(ERDMA_CMD_SLEEP), 0);
	fake_expect_command(test, "....0201....3000");
}

static void each_event_is_answered_by_a_new_arm(struct kunit *test)
{
	for (int i = 0; i < 5; i++) {
		u64 before = fake.cmd_cq.doorbell, after;

		KUNIT_ASSERT_EQ(test, run(ERDMA_CMD_SLEEP), 0);
		after = fake.cmd_cq.doorbell;
		KUNIT_EXPECT_TRUE(test, fake.cmd_cq.armed && fake.eq[0].armed);
		KUNIT_EXPECT_EQ(test, FIELD_GET(ERDMA_CQ_DB_INDEX, after), fake.commands);
		KUNIT_EXPECT_NE(test, after & ERDMA_CQ_DB_ARM_COUNT,
				before & ERDMA_CQ_DB_ARM_COUNT);
		KUNIT_EXPECT_EQ(test, FIELD_GET(ERDMA_CQ_DB_EVENT_COUNT, after),
				fake.eq[0].written % 4);
	}
}

static void replies_may_come_in_any_order(struct kunit *test)
{
	u16 first_index, second_index;
	struct caller *first = start_held(test, 1, &first_index);
	struct caller *second = start_held(test, 2, &second_index);

	fake_reply(second_index, 0, 22, 0);
	KUNIT_EXPECT_EQ(test, outcome(second), 0);
	KUNIT_EXPECT_EQ(test, second->req.result[0], 22);
	KUNIT_EXPECT_EQ(test, READ_ONCE(first->err), -EINPROGRESS);

	fake_reply(first_index, 7, 0, 0);
	KUNIT_EXPECT_EQ(test, outcome(first), -EREMOTEIO);
}

static void a_full_ring_holds_callers_back(struct kunit *test)
{
	u16 index;
	struct caller *oldest = start_held(test, 1, &index), *late;
	unsigned int sent;

	for (int i = 1; i < ERDMA_CMD_SLOTS; i++)
		KUNIT_ASSERT_EQ(test, run(ERDMA_CMD_SLEEP), 0);

	/* The next slot is that of the oldest command, which the device may still read. */
	sent = fake.commands;
	late = start_caller(test, 2);
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_ATOMIC), -ETIMEDOUT);
	msleep(20);
	KUNIT_EXPECT_EQ(test, READ_ONCE(fake.commands), sent);

	fake_reply(index, 0, 0, 0);
	KUNIT_EXPECT_EQ(test, outcome(oldest), 0);
	KUNIT_EXPECT_EQ(test, outcome(late), 0);
	KUNIT_EXPECT_EQ(test, fake.commands, sent + 1);
	fake_expect_command(test, "....0301....3000 02000000");
}

static void a_refusal_fails_one_command(struct kunit *test)
{
	fake.refuse = ERDMA_CMD_QUERY_FW;
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_SLEEP), -EREMOTEIO);
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_ATOMIC), -EREMOTEIO);
	fake.refuse = FAKE_NO_COMMAND;
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_SLEEP), 0);
	KUNIT_EXPECT_EQ(test, fake.resets, 0);
}

static void expect_halted(struct kunit *test)
{
	unsigned int sent = fake.commands;

	/* The caller is about to free memory, so this cannot be left to another thread. */
	KUNIT_EXPECT_EQ(test, fake.resets, 1);
	KUNIT_EXPECT_FALSE(test, fake.master);

	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_SLEEP), -ENODEV);
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_ATOMIC), -ENODEV);
	KUNIT_EXPECT_EQ(test, fake.commands, sent);
	fake_await_halt(test);
}

static void a_vital_refusal_halts_the_device(struct kunit *test)
{
	fake.refuse = ERDMA_CMD_QUERY_FW;
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_VITAL), -EREMOTEIO);
	expect_halted(test);
}

static void a_time_out_halts_the_device_and_frees_all_waiters(struct kunit *test)
{
	u16 index;
	struct caller *other = start_held(test, 1, &index);

	fake.hold = true;
	erdma_fake_timeout_ms = 1;
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_SLEEP), -ETIMEDOUT);
	expect_halted(test);
	KUNIT_EXPECT_EQ(test, outcome(other), -ENODEV);
}

static void a_late_reply_touches_nothing_of_its_caller(struct kunit *test)
{
	struct erdma_request req = { .opcode = ERDMA_CMD_QUERY_FW, .mode = ERDMA_CMD_ATOMIC };
	u16 index = fake.commands * ERDMA_CMD_BLOCKS;

	fake.hold = true;
	KUNIT_EXPECT_EQ(test, erdma_cmdq_run(DEV, &req), -ETIMEDOUT);
	fake.hold = false;

	fake_reply(index, 0, 99, 99);
	/* A whole lap, which needs the slot again. */
	for (int i = 0; i < ERDMA_CMD_SLOTS; i++)
		KUNIT_ASSERT_EQ(test, run(ERDMA_CMD_ATOMIC), 0);
	KUNIT_EXPECT_EQ(test, req.result[0], 0);
	KUNIT_EXPECT_EQ(test, fake.resets, 0);
}

static void a_reply_to_no_command_is_dropped(struct kunit *test)
{
	u16 index;
	struct caller *caller = start_held(test, 1, &index);

	fake_reply(index + 1, 1, 11, 0);
	fake_reply(index + ERDMA_CMD_BLOCKS, 1, 12, 0);
	fake_reply(index - ERDMA_CMD_BLOCKS, 1, 13, 0);
	fake_reply(U32_MAX, 1, 14, 0);
	fake_reply(index, 0, 15, 0);
	fake_reply(index, 1, 16, 0);
	KUNIT_EXPECT_EQ(test, outcome(caller), 0);
	KUNIT_EXPECT_EQ(test, caller->req.result[0], 15);
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_SLEEP), 0);
}

static void a_lost_interrupt_is_no_time_out(struct kunit *test)
{
	fake.mute = true;
	KUNIT_EXPECT_EQ(test, run(ERDMA_CMD_SLEEP), 0);
	fake.mute = false;
	KUNIT_EXPECT_TRUE(test, fake.cmd_cq.armed && fake.eq[0].armed);
	KUNIT_EXPECT_EQ(test, fake.resets, 0);
}

static struct kunit_case cmdq_cases[] = {
	KUNIT_CASE(every_ring_wraps),
	KUNIT_CASE(a_slot_keeps_nothing_of_its_last_command),
	KUNIT_CASE(each_event_is_answered_by_a_new_arm),
	KUNIT_CASE(replies_may_come_in_any_order),
	KUNIT_CASE(a_full_ring_holds_callers_back),
	KUNIT_CASE(a_refusal_fails_one_command),
	KUNIT_CASE(a_vital_refusal_halts_the_device),
	KUNIT_CASE(a_time_out_halts_the_device_and_frees_all_waiters),
	KUNIT_CASE(a_late_reply_touches_nothing_of_its_caller),
	KUNIT_CASE(a_reply_to_no_command_is_dropped),
	KUNIT_CASE(a_lost_interrupt_is_no_time_out),
	{}
};

FAKE_SUITE(erdma_cmdq, fake_init_roce, cmdq_cases);
