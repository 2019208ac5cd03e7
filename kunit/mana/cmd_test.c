// SPDX-License-Identifier: GPL-2.0-only
/* The bytes of commands, their versions, and a device that refuses or is silent. */

#include "common/quarantine.h"
#include "fake.h"

#define DEV mana_fake.dev

static const struct mana_ib_mr_params gva = {
	.type = MANA_HW_MR_GVA, .pd = 0x2300000005, .source = 0x240000000a,
	.start = 0x55b2640f4000, .access = MANA_HW_ACCESS_LOCAL_READ | MANA_HW_ACCESS_LOCAL_WRITE,
};

static const struct mana_hw_request *last(void)
{
	return (void *)mana_fake.last;
}

static void adapter_and_addresses(struct kunit *test)
{
	const union ib_gid ipv4 = { .raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 } };
	const union ib_gid ipv6 = { .raw = { 0xfe, 0x80, [11] = 0xff, 0xfe, 0, 0, 1 } };
	struct mana_ib_caps caps;

	KUNIT_EXPECT_EQ(test, mana_ib_cmd_query_caps(DEV, &caps), 0);
	mana_fake_expect_command(test, "00000000 01000300 01000000 28000000 00000000 01000300"
				       "04000000 70000000 03000000");
	KUNIT_EXPECT_EQ(test, caps.wrs, 2048);

	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_adapter(DEV, 3), 0);
	mana_fake_expect_command(test, "00000000 02000300 02000000 38000000 00000000 02000300"
				       "01000000 28000000 03000000 00000000 03000000 00000000 02");
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_add_mac(DEV, mana_fake.netdev->dev_addr), 0);
	mana_fake_expect_command(test, "00000000 05000300 01000000 40000000 00000000 05000300"
				       "01000000 20000000 03000000 00000000 00000000 1a000000"
				       "01000000 01000000 00020000");
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_set_ip(DEV, MANA_HW_ADDRESS_ADD, &ipv4), 0);
	mana_fake_expect_command(test, "00000000 04000300 01000000 48000000 00000000 04000300"
				       "01000000 20000000 03000000 00000000 00000000 1a000000"
				       "01000000 01000000 010200c0 ffff0000");
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_set_ip(DEV, MANA_HW_ADDRESS_ADD, &ipv6), 0);
	mana_fake_expect_command(test, "00000000 04000300 01000000 48000000 00000000 04000300"
				       "01000000 20000000 03000000 00000000 00000000 1a000000"
				       "01000000 02000000 010000fe ff000000 00000000 000080fe");
}

static void queues(struct kunit *test)
{
	const struct ib_qp_cap rc_cap = { 1, 500, 1, 1 }, gsi_cap = { 128, 512, 2, 1 };
	const struct mana_ib_qp_params rc = {
		.type = IB_QPT_RC, .pd = 0x2300000005, .send_cq = 0x2700000005,
		.recv_cq = 0x2700000005, .doorbell_page = 4, .cap = &rc_cap,
		.regions = { 0x280000000c, 0x290000000d, 0, 0x2a0000000e, 0x2b0000000f },
		.rc_flags = MANA_HW_RC_NO_MEMORY_SQ,
	};
	const struct mana_ib_qp_params gsi = {
		.type = IB_QPT_GSI, .pd = 0x1b00000004, .send_cq = 0x1e00000004,
		.recv_cq = 0x1e00000004, .doorbell_page = 3, .cap = &gsi_cap,
		.regions = { 0x1f00000008, 0x2000000009 },
	};
	u32 ids[MANA_HW_RC_QUEUES];
	u64 handle;

	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_cq(DEV, 0x1d00000007, 4, 3, &handle, ids), 0);
	mana_fake_expect_command(test, "00000000 08000300 01000000 40000000 00000000 08000300"
				       "01000000 30000000 03000000 00000000 00000000 1a000000"
				       "07000000 1d000000 04000000 03000000");
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_qp(DEV, &rc, &handle, ids), 0);
	mana_fake_expect_command(test, "00000000 0a000300 01000000 a0000000 00000000 0a000300"
				       "01000000 40000000 03000000 00000000 00000000 1a000000"
				       "05000000 23000000 05000000 27000000 05000000 27000000"
				       "0c000000 28000000 0d000000 29000000 00000000 00000000"
				       "0e000000 2a000000 0f000000 2b000000 00000000 00000000"
				       "00000000 00000000 02000000 00000000 04000000 01000000"
				       "f4010000 01000000 01000000");
	KUNIT_EXPECT_EQ(test, ids[MANA_HW_RC_RQ], MANA_FAKE_RQ);
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_qp(DEV, &gsi, &handle, ids), 0);
	mana_fake_expect_command(test, "00000000 06000300 01000000 70000000 00000000 06000300"
				       "01000000 30000000 03000000 00000000 00000000 1a000000"
				       "04000000 1b000000 04000000 1e000000 04000000 1e000000"
				       "08000000 1f000000 09000000 20000000 01000000 03000000"
				       "80000000 00020000 02000000 01000000");
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_destroy_qp(DEV, IB_QPT_RC, 0x2c00000001), 0);
	mana_fake_expect_command(test, "00000000 0b000300 01000000 38000000 00000000 0b000300"
				       "01000000 20000000 03000000 00000000 00000000 1a000000"
				       "01000000 2c000000");
}

static int move_to_rtr(u8 traffic_class)
{
	const struct ib_gid_attr source = { .gid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 } };
	const struct ib_qp_attr attr = {
		.qp_state = IB_QPS_RTR, .path_mtu = IB_MTU_1024, .rq_psn = 0xee57f6,
		.dest_qp_num = 0x11, .max_dest_rd_atomic = 1, .min_rnr_timer = 12,
		/* Not in the mask. */
		.sq_psn = 7, .qkey = 7, .timeout = 7,
		.ah_attr.roce.dmac = { 2, 0, 0, 0, 0, 2 },
		.ah_attr.grh = { .sgid_attr = &source, .hop_limit = 64,
				 .traffic_class = traffic_class,
				 .dgid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 2 } },
	};

	return mana_ib_cmd_modify_qp(DEV, 0x2c00000001, 4, &attr, 0x129181,
				     mana_fake.netdev->dev_addr);
}

static void a_path(struct kunit *test)
{
	const struct mana_hw_modify_qp_req *req = (void *)mana_fake.last;

	KUNIT_EXPECT_EQ(test, move_to_rtr(0), 0);
	mana_fake_expect_command(test, "00000000 0d000300 03000000 b8000000 00000000 0d000300"
				       "01000000 20000000 03000000 00000000 00000000 1a000000"
				       "01000000 2c000000 81911200 00000000 02000000 03000000"
				       "f657ee00 00000000 11000000 01000000 00000000 00000000"
				       "0c000000 00000000 010200c0 ffff0000 00000000 00000000"
				       "020200c0 ffff0000 00000000 00000000 01000000 00020200"
				       "00000002 01014000 44c0b712");
	KUNIT_EXPECT_EQ(test, move_to_rtr(0x68), 0);
	KUNIT_EXPECT_EQ(test, req->path.dscp, 26);
}

#define CREATE_MR "00000000 1f000000 02000000 58000000 00000000 1f000000 01000000 30000000" \
		  "00000000 00000000"

static void each_type_of_region(struct kunit *test)
{
	static const struct {
		enum mana_hw_mr_type type;
		const char *hex;
	} types[] = {
		{ MANA_HW_MR_GPA, CREATE_MR "05000000 23000000 01" },
		{ MANA_HW_MR_GVA, CREATE_MR "05000000 23000000 02000000 00000000 0a000000 24000000"
					    "00400f64 b2550000 03" },
		/* Derived, as are all below. */
		{ MANA_HW_MR_FMR, CREATE_MR "05000000 23000000 03000000 00000000 00000000 f801" },
		{ MANA_HW_MR_ZERO_BASED, CREATE_MR "05000000 23000000 04000000 00000000 0a000000"
						   "24000000 03" },
		{ MANA_HW_MR_DM, CREATE_MR "05000000 23000000 05000000 00000000 0a000000 24000000"
					   "00400f64 b2550000 03000000 00000000 0010" },
		{ MANA_HW_MR_WINDOW_1, CREATE_MR "05000000 23000000 06" },
		{ MANA_HW_MR_WINDOW_2, CREATE_MR "05000000 23000000 07" },
	};
	struct mana_ib_mr_params params = gva;
	struct mana_ib_mr_keys keys;
	unsigned int sent;

	params.length = 0x1000;
	params.max_pages = 504;
	for (int i = 0; i < ARRAY_SIZE(types); i++) {
		params.type = types[i].type;
		KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_mr(DEV, &params, &keys), 0);
		mana_fake_expect_command(test, types[i].hex);
	}

	sent = mana_fake.commands;
	params.type = 8;
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_mr(DEV, &params, &keys), -EINVAL);
	KUNIT_EXPECT_EQ(test, mana_fake.commands, sent);
}

static void page_lists_span_messages(struct kunit *test)
{
	static const u32 cases[][2] = {
		{ 1, 1 }, { 504, 1 }, { 505, 2 }, { 1009, 2 }, { 1010, 3 },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 length = cases[i][0] * PAGE_SIZE, last_page = SZ_1G + length - PAGE_SIZE;
		unsigned int before = mana_fake.commands;
		struct mana_ib_buffer buffer = {};
		const __le64 *end;

		KUNIT_ASSERT_EQ(test, mana_ib_buffer_pin(DEV, &buffer, SZ_1G, length), 0);
		KUNIT_EXPECT_EQ(test, mana_ib_buffer_describe(DEV, &buffer, 0), 0);
		KUNIT_EXPECT_EQ(test, mana_fake.commands - before, cases[i][1]);
		end = (void *)mana_fake.last + le32_to_cpu(last()->request.size);
		KUNIT_EXPECT_EQ(test, le64_to_cpu(end[-1]), hca_fake_user_bus(last_page));
		mana_ib_buffer_free(DEV, &buffer);
		KUNIT_EXPECT_EQ(test, le32_to_cpu(last()->request.command),
				MANA_HW_CMD_DESTROY_REGION);
	}
}

static void only_an_unknown_version_falls_back(struct kunit *test)
{
	unsigned int before = mana_fake.commands;

	mana_fake.refuse = MANA_HW_CMD_MODIFY_QP;
	mana_fake.refuse_above = 1;
	mana_fake.status = 1;
	KUNIT_EXPECT_EQ(test, move_to_rtr(0), -EPROTO);
	KUNIT_EXPECT_EQ(test, mana_fake.commands, before + 1);

	mana_fake.status = MANA_HW_STATUS_UNSUPPORTED;
	KUNIT_EXPECT_EQ(test, move_to_rtr(0), 0);
	KUNIT_EXPECT_EQ(test, le16_to_cpu(last()->request.version), 1);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(last()->request.size), 160);
	KUNIT_EXPECT_EQ(test, move_to_rtr(0), 0);
	KUNIT_EXPECT_EQ(test, mana_fake.commands, before + 4);
}

static void a_newer_type_of_region_does_not_fall_back(struct kunit *test)
{
	struct mana_ib_mr_params params = gva;
	struct mana_ib_mr_keys keys;

	mana_fake.refuse = MANA_HW_CMD_CREATE_MR;
	mana_fake.refuse_above = 1;
	mana_fake.status = MANA_HW_STATUS_UNSUPPORTED;
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_mr(DEV, &params, &keys), 0);
	params.type = MANA_HW_MR_DM;
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_mr(DEV, &params, &keys), -EOPNOTSUPP);
}

/* The MR may exist, so its memory outlasts the verb. */
static void a_silent_device_keeps_its_memory(struct kunit *test)
{
	struct mana_ib_buffer buffer = {};
	struct mana_ib_mr_keys keys;
	unsigned int sent;

	KUNIT_ASSERT_EQ(test, mana_ib_buffer_pin(DEV, &buffer, SZ_1G, PAGE_SIZE), 0);
	KUNIT_EXPECT_EQ(test, mana_ib_buffer_describe(DEV, &buffer, 0), 0);
	mana_fake.silent = true;
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_mr(DEV, &gva, &keys), -ETIMEDOUT);

	sent = mana_fake.commands;
	mana_ib_buffer_free(DEV, &buffer);
	KUNIT_EXPECT_EQ(test, mana_ib_cmd_create_mr(DEV, &gva, &keys), -ENODEV);
	KUNIT_EXPECT_EQ(test, mana_fake.commands, sent);
	KUNIT_EXPECT_NOT_NULL(test, hca_fake_pinned(SZ_1G));
	KUNIT_EXPECT_EQ(test, hca_quarantine_lift(mana_fake.function), 1);
	KUNIT_EXPECT_NULL(test, hca_fake_pinned(SZ_1G));
}

static struct kunit_case cmd_cases[] = {
	KUNIT_CASE(adapter_and_addresses),
	KUNIT_CASE(queues),
	KUNIT_CASE(a_path),
	KUNIT_CASE(each_type_of_region),
	KUNIT_CASE(page_lists_span_messages),
	KUNIT_CASE(only_an_unknown_version_falls_back),
	KUNIT_CASE(a_newer_type_of_region_does_not_fall_back),
	KUNIT_CASE(a_silent_device_keeps_its_memory),
	{}
};

static struct kunit_suite cmd_suite = {
	.name = "mana_cmd",
	.init = mana_fake_init,
	.test_cases = cmd_cases,
};

kunit_test_suite(cmd_suite);
