// SPDX-License-Identifier: GPL-2.0-only
/* WFR's subnet and performance agents, through process_mad. */

#include "fake_port.h"

#define GET		IB_MGMT_METHOD_GET
#define SET		IB_MGMT_METHOD_SET
#define ONE		BIT(24)
#define NO_ANSWER	(-1)

static struct opa_smp in, out;
static size_t out_size;

static void *const request = in.route.lid.data;
static void *const reply = out.route.lid.data;

/* Returns the answer's status. */
static int ask(u8 class, u8 method, __be16 id, u32 modifier)
{
	struct ib_wc wc = { .byte_len = sizeof(struct ib_grh) + sizeof(in), .pkey_index = 2 };
	u16 pkey_index;
	int result;

	in.base_version = OPA_MGMT_BASE_VERSION;
	in.class_version = OPA_SM_CLASS_VERSION;
	in.mgmt_class = class;
	in.method = method;
	in.attr_id = id;
	in.attr_mod = cpu_to_be32(modifier);
	out_size = sizeof(out);
	result = hfi2_process_mad(&fake.dev->rdi.ibdev, 0, 1, &wc, NULL, (void *)&in, (void *)&out,
				  &out_size, &pkey_index);
	return result & IB_MAD_RESULT_REPLY ? be16_to_cpu(out.status) : NO_ANSWER;
}

static int smp(u8 method, __be16 id, u32 modifier)
{
	return ask(IB_MGMT_CLASS_SUBN_LID_ROUTED, method, id, modifier);
}

static int init(struct kunit *test)
{
	memset(&in, 0, sizeof(in));
	hfi2_fake_wfr_port(test);
	hfi2_fake_train(test);
	return 0;
}

/* Returns a request that changes nothing but gives the port LID 5 and VL0 alone. */
static struct opa_port_info *port_info(struct kunit *test)
{
	struct opa_port_info *info = request;

	KUNIT_ASSERT_EQ(test, smp(GET, OPA_ATTRIB_ID_PORT_INFO, ONE), 0);
	memcpy(info, reply, sizeof(*info));
	info->port_states.portphysstate_portstate = 0;
	info->lid = cpu_to_be32(5);
	info->sm_lid = cpu_to_be32(1);
	memset(&info->neigh_mtu, 0, sizeof(info->neigh_mtu));
	info->neigh_mtu.pvlx_to_mtu[0] = OPA_MTU_8192 << 4;
	return info;
}

static int move_to(u8 states, u32 modifier)
{
	struct opa_port_state_info *info = request;

	info->port_states.portphysstate_portstate = states;
	return smp(SET, OPA_ATTRIB_ID_PORT_STATE_INFO, ONE | modifier);
}

static void describes_the_node(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, smp(GET, OPA_ATTRIB_ID_NODE_INFO, 0), 0);
	KUNIT_EXPECT_EQ(test, out_size, 32 + 48);
	hca_expect_hex(test, reply + 16, 18, "0011750101234567 0011750101234567 0010");
	KUNIT_EXPECT_EQ(test, smp(GET, OPA_ATTRIB_ID_NODE_INFO, 1), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_NODE_INFO, 0), HFI2_MAD_UNSUPPORTED);
	KUNIT_EXPECT_EQ(test, smp(GET, cpu_to_be16(0x1234), 0), HFI2_MAD_UNSUPPORTED);
}

static void takes_a_lid_and_mtus(struct kunit *test)
{
	port_info(test)->mkeyprotect_lmc = 2;
	KUNIT_ASSERT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), 0);
	KUNIT_EXPECT_EQ(test, fake.port->mtu, 8192);
	KUNIT_EXPECT_EQ(test, fake.port->vl_mtu[1], 0);
	KUNIT_EXPECT_EQ(test, fake.port->vl_mtu[15], 2048);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_PORT_LID), 0xfffc0005);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SEND_LENGTHS(0)), 0x01f01f01f81fULL);
}

static void one_bad_field_changes_nothing(struct kunit *test)
{
	port_info(test)->neigh_mtu.pvlx_to_mtu[1] = 0x08;
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), HFI2_MAD_INVALID);
	port_info(test)->sm_lid = cpu_to_be32(0xc000);
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), HFI2_MAD_INVALID);
	port_info(test)->mkeyprotect_lmc = 15;
	((struct opa_port_info *)request)->lid = cpu_to_be32(0x8000);
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), HFI2_MAD_INVALID);
	port_info(test)->operational_vls = 9;
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, fake.port->lid, 0);
	KUNIT_EXPECT_EQ(test, fake.port->mtu, HFI2_PORT_MAX_MTU);
}

static void becomes_active_step_by_step(struct kunit *test)
{
	struct hfi2_buffer_table *table = request;

	port_info(test);
	KUNIT_ASSERT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), 0);
	KUNIT_EXPECT_EQ(test, move_to(IB_PORT_ARMED, 0), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, move_to(IB_PORT_ARMED, HFI2_MOD_SM_STARTS), HFI2_MAD_INVALID);

	memset(table, 0, sizeof(*table));
	table->shared = cpu_to_be16(0x100);
	table->vl[0].dedicated = cpu_to_be16(0x20);
	table->vl[0].shared = cpu_to_be16(0x80);
	table->vl[15].dedicated = cpu_to_be16(0x10);
	KUNIT_ASSERT_EQ(test, smp(SET, OPA_ATTRIB_ID_BUFFER_CONTROL_TABLE, ONE), 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_CM_VL(0)), 0x00800020);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_CM_GLOBAL), 0x13000030100ULL);

	KUNIT_EXPECT_EQ(test, move_to(IB_PORT_ACTIVE, 0), HFI2_MAD_INVALID);
	KUNIT_ASSERT_EQ(test, move_to(IB_PORT_ARMED, 0), 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_8051.message_out, WFR_IDLE_SMA_ARMED);
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_SC_TO_VLT_MAP, ONE), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, move_to(IB_PORT_ACTIVE, 0), HFI2_MAD_INVALID);

	hfi2_fake_8051.message_in = WFR_IDLE_SMA_ARMED;
	hfi2_fake_8051_says(WFR_MSG_SMA);
	KUNIT_EXPECT_EQ(test, move_to(IB_PORT_ACTIVE, 0), 0);
	KUNIT_EXPECT_EQ(test, fake.port->state, IB_PORT_ACTIVE);
}

static void is_disabled_and_enabled(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, move_to(HFI2_PHYS_DISABLED << 4, 0), 0);
	KUNIT_EXPECT_EQ(test, fake.port->phys_state, HFI2_PHYS_DISABLED);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_8051_RESET), WFR_8051_RESET_CPU);
	KUNIT_ASSERT_EQ(test, move_to(HFI2_PHYS_POLLING << 4, 0), 0);
	hfi2_fake_train(test);
}

static void guards_itself_with_the_mkey(struct kunit *test)
{
	struct opa_port_info *info = port_info(test), *seen = reply;

	info->mkey = cpu_to_be64(7);
	info->mkeyprotect_lmc = 1 << 6;
	KUNIT_ASSERT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), 0);
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), NO_ANSWER);
	KUNIT_ASSERT_EQ(test, smp(GET, OPA_ATTRIB_ID_PORT_INFO, ONE), 0);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(seen->mkey), 0);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(seen->mkey_violations), 1);

	in.mkey = info->mkey;
	info->mkeyprotect_lmc = 2 << 6;
	KUNIT_ASSERT_EQ(test, smp(SET, OPA_ATTRIB_ID_PORT_INFO, ONE), 0);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(seen->mkey), 7);
	in.mkey = 0;
	KUNIT_EXPECT_EQ(test, smp(GET, OPA_ATTRIB_ID_NODE_INFO, 0), NO_ANSWER);
}

static void keeps_the_management_pkey(struct kunit *test)
{
	__be16 *keys = request;

	keys[0] = cpu_to_be16(0x8005);
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_PARTITION_TABLE, ONE), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, fake.port->pkeys[0], HFI2_PKEY_DEFAULT);
	keys[15] = cpu_to_be16(HFI2_PKEY_LIMITED_MGMT);
	KUNIT_EXPECT_EQ(test, smp(SET, OPA_ATTRIB_ID_PARTITION_TABLE, ONE), 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_RECV_PKEYS(0)), 0x8005);
	KUNIT_EXPECT_EQ(test, hfi2_port_find_pkey(fake.port, HFI2_PKEY_FULL_MGMT), 15);
	KUNIT_EXPECT_LT(test, hfi2_port_find_pkey(fake.port, 0x8000), 0);
}

static void lets_only_sc15_use_vl15(struct kunit *test)
{
	memset(request, 0xef, OPA_MAX_SCS);
	KUNIT_ASSERT_EQ(test, smp(SET, OPA_ATTRIB_ID_SC_TO_VLT_MAP, ONE), 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(reply, 15, OPA_MAX_SCS));
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SEND_SC_TO_VL(1)), 0x0f0c0c0c0c0c0c0cULL);
}

static void keeps_an_aggregate_within_its_mad(struct kunit *test)
{
	struct hfi2_member *members = request;

	members[0] = (struct hfi2_member){ OPA_ATTRIB_ID_SL_TO_SC_MAP, cpu_to_be16(4) };
	members[5] = (struct hfi2_member){ OPA_ATTRIB_ID_NODE_INFO, cpu_to_be16(1) };
	KUNIT_EXPECT_EQ(test, smp(GET, OPA_ATTRIB_ID_AGGREGATE, 1), 0);
	KUNIT_EXPECT_EQ(test, out_size, 32 + 40);
	hca_expect_hex(test, reply + 8, 4, "00010203");

	KUNIT_EXPECT_EQ(test, smp(GET, OPA_ATTRIB_ID_AGGREGATE, 2), HFI2_MAD_INVALID);
	hca_expect_hex(test, reply + 40, 4, "0011 8001");

	members[0].size = cpu_to_be16(127);
	members[128] = members[0];
	KUNIT_EXPECT_EQ(test, smp(GET, OPA_ATTRIB_ID_AGGREGATE, 2), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, out_size, 32 + 1024);
}

static void reports_and_clears_counters(struct kunit *test)
{
	struct hfi2_pm_status *asked = (void *)&in + sizeof(struct ib_mad_hdr);
	struct hfi2_pm_status *status = (void *)&out + sizeof(struct ib_mad_hdr);
	struct hfi2_pm_select *select = (void *)asked;

	hfi2_fake_set(WFR_CNT_SENT_DATA, 1000);
	hfi2_fake_set(WFR_CNT_VL_RECV_PACKETS(8), 3);
	hfi2_fake_set(WFR_CNT_UNCORRECTABLE, 300);
	asked->vl_mask = cpu_to_be32(0x8001);
	KUNIT_ASSERT_EQ(test, ask(IB_MGMT_CLASS_PERF_MGMT, GET, HFI2_PM_PORT_STATUS, ONE), 0);
	KUNIT_EXPECT_EQ(test, out_size, 24 + 216 + 2 * 112);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(status->traffic[0]), 1000);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(status->vl[1].traffic[3]), 3);
	KUNIT_EXPECT_EQ(test, status->errors.uncorrectable, 255);

	select->ports[3] = cpu_to_be64(2);
	select->mask = cpu_to_be32(BIT(31));
	KUNIT_ASSERT_EQ(test, ask(IB_MGMT_CLASS_PERF_MGMT, SET, HFI2_PM_CLEAR_PORT_STATUS, ONE), 0);
	hfi2_fake_set(WFR_CNT_SENT_DATA, 1010);
	KUNIT_ASSERT_EQ(test, ask(IB_MGMT_CLASS_PERF_MGMT, GET, HFI2_PM_PORT_STATUS, ONE), 0);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(status->traffic[0]), 10);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(status->vl[1].traffic[3]), 3);

	asked->vl_mask = cpu_to_be32(U32_MAX);
	KUNIT_EXPECT_EQ(test, ask(IB_MGMT_CLASS_PERF_MGMT, GET, HFI2_PM_PORT_STATUS, ONE),
			HFI2_MAD_INVALID);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(describes_the_node),
	KUNIT_CASE(takes_a_lid_and_mtus),
	KUNIT_CASE(one_bad_field_changes_nothing),
	KUNIT_CASE(becomes_active_step_by_step),
	KUNIT_CASE(is_disabled_and_enabled),
	KUNIT_CASE(guards_itself_with_the_mkey),
	KUNIT_CASE(keeps_the_management_pkey),
	KUNIT_CASE(lets_only_sc15_use_vl15),
	KUNIT_CASE(keeps_an_aggregate_within_its_mad),
	KUNIT_CASE(reports_and_clears_counters),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_agents",
	.init = init,
	.test_cases = cases,
};

kunit_test_suite(suite);
