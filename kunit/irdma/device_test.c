// SPDX-License-Identifier: GPL-2.0-only
/* Probe and removal, the command queue, failures and resets, and changes of traffic classes. */

#include "fake.h"

#define DEV irdma_fake.dev

static void probe(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, irdma_fake_probe(), 0);
	irdma_fake.pd = hca_make_pd(test, &DEV->ibdev, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, irdma_fake.pd);
}

/* The driver does not sit out its time-out for a function that has gone. */
static void go_silent(void)
{
	irdma_fake.hold = true;
	irdma_fake.parent.pdev->error_state = pci_channel_io_perm_failure;
}

static void probe_and_removal(struct kunit *test)
{
	unsigned int since;

	KUNIT_ASSERT_EQ(test, irdma_fake_probe(), 0);
	irdma_fake_expect_history(test, 0, "12 20 21 1f 2b 03 16 19");
	KUNIT_EXPECT_TRUE(test, irdma_fake.steered);
	KUNIT_EXPECT_EQ(test, DEV->caps.qps, IRDMA_FAKE_QPS);
	KUNIT_EXPECT_EQ_MSG(test, irdma_fake.hw.segments[1], 0, "page lists have memory too early");

	since = irdma_fake.commands;
	irdma_fake_remove();
	irdma_fake_expect_history(test, since, "1b 18 05 1f");
	hca_expect_hex(test, &irdma_fake.last[IRDMA_CMD_DESTROY_CQ], sizeof(union irdma_cmd),
		       "02080000 00000000 00000000 00000000 00000000 00000000 00000000 05000280"
		       "00000000 00000000 ........ ........");
	KUNIT_EXPECT_EQ(test, irdma_fake.hw.status, 0);
	KUNIT_EXPECT_EQ(test, hca_fake_held(), 0);
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 0);
}

/* Fails each step in turn, until there is none left to fail. Returns how many there are. */
static unsigned int sweep(struct kunit *test, unsigned int *countdown, int expected)
{
	for (unsigned int nth = 1;; nth++) {
		int err;

		*countdown = nth;
		err = irdma_fake_probe();
		if (*countdown) {
			*countdown = 0;
			KUNIT_EXPECT_EQ(test, err, 0);
			return nth - 1;
		}
		KUNIT_EXPECT_EQ_MSG(test, err, expected, "step %u", nth);
		irdma_fake_remove();
		KUNIT_ASSERT_EQ_MSG(test, hca_fake_held(), 0, "step %u", nth);
		KUNIT_ASSERT_EQ_MSG(test, irdma_fake.hw.status, 0, "step %u", nth);
		KUNIT_EXPECT_EQ(test, irdma_fake.resets, 0);
	}
}

static void each_command_of_probe_can_fail(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, sweep(test, &irdma_fake.refuse_in, -EREMOTEIO), 8);
}

static void each_mapping_of_probe_can_fail(struct kunit *test)
{
	unsigned int steps = sweep(test, &hca_fake.fail_in, -ENOMEM);

	KUNIT_EXPECT_EQ(test, steps, hca_fake_held());
}

static void tables_that_make_no_sense(struct kunit *test)
{
	static const struct {
		unsigned int word;
		u64 value;
	} cases[] = {
		{ IRDMA_FPM_QUERY_SEGMENTS, 0 },
		{ IRDMA_FPM_MISC, 0 },
		{ IRDMA_FPM_QUERY_WORD(IRDMA_FPM_QP), 9ULL << 32 | 2 },
		{ IRDMA_FPM_QUERY_WORD(IRDMA_FPM_QP), 63ULL << 32 | IRDMA_FAKE_QPS },
		{ IRDMA_FPM_QUERY_WORD(IRDMA_FPM_CQ), 6ULL << 32 | 1 },
		{ IRDMA_FPM_XMIT_FREE, SZ_64K },
		{ IRDMA_FPM_PBLE, 8 },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		irdma_fake_device_init();
		irdma_fake.memory[cases[i].word] = cpu_to_le64(cases[i].value);
		KUNIT_EXPECT_EQ_MSG(test, irdma_fake_probe(), -EPROTO, "case %d", i);
		irdma_fake_remove();
		KUNIT_EXPECT_EQ(test, hca_fake_held(), 0);
	}
}

/* The fake checks the valid bit of each command. */
static void the_command_queue_goes_round(struct kunit *test)
{
	probe(test);
	while (irdma_fake.commands < 2 * IRDMA_CMD_MAX_SLOTS + 10) {
		for (int i = 0; i < 500; i++)
			irdma_cmd_delete_arp(DEV, 1);
		KUNIT_ASSERT_EQ(test, irdma_cmd_suspend_qp(DEV, 3), 0);
	}
	irdma_fake.refuse = IRDMA_CMD_SUSPEND_QP;
	KUNIT_EXPECT_EQ(test, irdma_cmd_suspend_qp(DEV, 3), -EREMOTEIO);
	KUNIT_EXPECT_FALSE(test, irdma_has_failed(DEV));
}

static void a_full_command_queue_overwrites_nothing(struct kunit *test)
{
	static const u8 mac[ETH_ALEN] = { 2 };
	unsigned int since;

	probe(test);
	since = irdma_fake.commands;
	irdma_fake.hold = true;
	for (int i = 1; i < IRDMA_CMD_MAX_SLOTS; i++)
		irdma_cmd_delete_arp(DEV, 1);
	KUNIT_EXPECT_EQ(test, irdma_cmd_add_arp(DEV, 2, mac, false), -EBUSY);

	irdma_fake_resume();
	KUNIT_EXPECT_EQ(test, irdma_fake.commands - since, IRDMA_CMD_MAX_SLOTS - 1);
	KUNIT_EXPECT_EQ(test, irdma_cmd_add_arp(DEV, 2, mac, false), 0);
	KUNIT_EXPECT_FALSE(test, irdma_has_failed(DEV));
}

static void a_handle_that_comes_too_late_is_taken_back(struct kunit *test)
{
	struct irdma_ah_desc ah = { .id = 1 };
	unsigned int since;

	probe(test);
	since = irdma_fake.commands;
	irdma_fake.hold = true;
	KUNIT_EXPECT_EQ(test, irdma_cmd_create_ah(DEV, &ah, false), -ETIMEDOUT);
	irdma_fake_resume();
	irdma_fake_expect_history(test, since, "1c 1e");
	KUNIT_EXPECT_FALSE(test, irdma_has_failed(DEV));
}

static void an_answer_to_no_command_is_ignored(struct kunit *test)
{
	static const u32 slots[] = { 0, 100, IRDMA_CMD_MAX_SLOTS, 0x7fff };

	probe(test);
	for (int i = 0; i < ARRAY_SIZE(slots); i++)
		irdma_fake_push_cqe(IRDMA_CMD_CQN, &(struct irdma_cqe) {
			.header = cpu_to_le64(IRDMA_CQE_FAILED | (u64)slots[i] << 32),
		});
	KUNIT_EXPECT_EQ(test, irdma_cmd_suspend_qp(DEV, 3), 0);
}

static void an_idle_device_that_fails_is_reset_only_once_it_is_wanted(struct kunit *test)
{
	unsigned int events;

	probe(test);
	go_silent();
	KUNIT_EXPECT_EQ(test, irdma_cmd_query_features(DEV), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, irdma_cmd_query_features(DEV), -ENODEV);
	irdma_fake_settle();
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 0);

	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_EQ(test, PTR_ERR(hca_make_cq(test, &DEV->ibdev, 1, &events, NULL)),
				-ENODEV);
		KUNIT_EXPECT_EQ(test, irdma_fake.resets, 1);
	}
}

static void memory_is_kept_until_the_reset(struct kunit *test)
{
	unsigned int held;

	KUNIT_ASSERT_EQ(test, irdma_fake_probe(), 0);
	held = hca_fake_held();
	irdma_critical_error(&irdma_fake.parent, IRDMA_ALARM_CRITICAL);
	irdma_fake_remove();
	KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 0);

	KUNIT_EXPECT_EQ(test, irdma_fake_probe(), -EBUSY);
	KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 1);

	memset(&irdma_fake.hw, 0, sizeof(irdma_fake.hw));
	KUNIT_EXPECT_EQ(test, irdma_fake_probe(), 0);
	irdma_fake_remove();
	KUNIT_EXPECT_EQ(test, hca_fake_held(), 0);
}

static void only_a_critical_error_resets_a_device_in_use(struct kunit *test)
{
	struct irdma_fake_qp *end;

	probe(test);
	end = irdma_fake_qp(test, IB_QPT_RC, 1);
	KUNIT_EXPECT_EQ(test, irdma_fake_send(end, 1, IB_SEND_SIGNALED), 0);

	irdma_fake.critical = IRDMA_CRITICAL_HARMLESS;
	irdma_critical_error(&irdma_fake.parent, IRDMA_ALARM_HMC | IRDMA_ALARM_CRITICAL);
	irdma_fake_settle();
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 0);
	irdma_fake_expect_no_wc(test, end);

	irdma_fake.critical = 1;
	irdma_critical_error(&irdma_fake.parent, IRDMA_ALARM_CRITICAL);
	irdma_critical_error(&irdma_fake.parent, IRDMA_ALARM_PUSH);
	irdma_fake_settle();
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 1);
	irdma_fake_expect_wc(test, end, 1, IB_WC_WR_FLUSH_ERR);
}

static void lost_events_fail_the_device(struct kunit *test)
{
	probe(test);
	irdma_fake_raise_event(IRDMA_AEQE_OVERFLOW);
	KUNIT_EXPECT_TRUE(test, irdma_has_failed(DEV));
}

static void a_ring_that_the_device_will_not_give_up_is_kept(struct kunit *test)
{
	struct irdma_fake_qp *end;
	unsigned int held;

	probe(test);
	end = irdma_fake_qp(test, IB_QPT_RC, 1);
	held = hca_fake_held();
	irdma_fake.refuse = IRDMA_CMD_DESTROY_QP;
	hca_destroy_qp(test, end->ibqp);
	KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 1);
}

/* The device refuses to suspend the QP, so the driver has no event to wait for. */
static void a_change_of_classes_moves_a_qp_to_a_new_queue_set(struct kunit *test)
{
	struct irdma_fake_qp *end;
	unsigned int since;

	probe(test);
	end = irdma_fake_qp(test, IB_QPT_RC, 1);
	irdma_fake.refuse = IRDMA_CMD_SUSPEND_QP;
	since = irdma_fake.commands;
	irdma_classes_changing(&irdma_fake.parent);
	irdma_classes_changing(&irdma_fake.parent);
	irdma_fake_expect_history(test, since, "29 2c 2c 2c");
	KUNIT_EXPECT_EQ(test, irdma_fake.qsets, 0);

	irdma_fake.qos.num_classes = 3;
	memset(irdma_fake.qos.class_of, 2, sizeof(irdma_fake.qos.class_of));
	since = irdma_fake.commands;
	irdma_classes_changed(&irdma_fake.parent);
	irdma_classes_changed(&irdma_fake.parent);
	irdma_fake_expect_history(test, since, "2c 2c 2c 2c 2a");
	KUNIT_EXPECT_EQ(test, le64_to_cpu(irdma_fake.last[IRDMA_CMD_RESUME_QP].pause.qset),
			IRDMA_FAKE_QSET + 2);
	KUNIT_EXPECT_EQ(test, irdma_fake.qsets, 1);
	KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_RTS);
}

static struct kunit_case device_cases[] = {
	KUNIT_CASE(probe_and_removal),
	KUNIT_CASE(each_command_of_probe_can_fail),
	KUNIT_CASE(each_mapping_of_probe_can_fail),
	KUNIT_CASE(tables_that_make_no_sense),
	KUNIT_CASE(the_command_queue_goes_round),
	KUNIT_CASE(a_full_command_queue_overwrites_nothing),
	KUNIT_CASE(a_handle_that_comes_too_late_is_taken_back),
	KUNIT_CASE(an_answer_to_no_command_is_ignored),
	KUNIT_CASE(an_idle_device_that_fails_is_reset_only_once_it_is_wanted),
	KUNIT_CASE(memory_is_kept_until_the_reset),
	KUNIT_CASE(only_a_critical_error_resets_a_device_in_use),
	KUNIT_CASE(lost_events_fail_the_device),
	KUNIT_CASE(a_ring_that_the_device_will_not_give_up_is_kept),
	KUNIT_CASE(a_change_of_classes_moves_a_qp_to_a_new_queue_set),
	{}
};

static struct kunit_suite device_suite = {
	.name = "irdma_device",
	.init = irdma_fake_init_unbound,
	.test_cases = device_cases,
};

kunit_test_suite(device_suite);
