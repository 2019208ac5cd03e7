// SPDX-License-Identifier: GPL-2.0-only
/* JKR's mailbox, and our copy of a port. The words are derived from the vendor's driver. */

#include "fake_port.h"

#define WHOLE		0x0000007ec0000000ULL
#define SMP_HEAD	32

static unsigned int fragments;
static u64 first_fragment;

static struct hfi2_cport *cport(void)
{
	return fake.dev->mgmt.cport;
}

/* The firmware takes each fragment at once. Its grant is found by the driver's poll. */
static void written(u32 reg, u64 value)
{
	if (reg == JKR_REG_MBOX_ACK)
		hfi2_fake_set(JKR_REG_MBOX_PENDING, hfi2_fake_get(JKR_REG_MBOX_PENDING) & ~value);
	if (reg != JKR_REG_MBOX_RING || value != CPORT_FULL)
		return;
	if (!fragments++)
		first_fragment = hfi2_fake_get(JKR_REG_FRAGMENT_OUT);
	hfi2_fake_set(JKR_REG_MBOX_PENDING, CPORT_EMPTY);
}

static int init(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, hfi2_fake_jkr_port(test), 0);
	fragments = 0;
	fake.written = written;
	cport()->open = true;
	cport()->in_session = true;
	cport()->may_send = true;
	return 0;
}

static void arrive(u64 fragment, u64 header, u64 word)
{
	hfi2_fake_set(JKR_REG_FRAGMENT_IN, fragment);
	hfi2_fake_set(JKR_REG_MBOX_IN(0), header);
	hfi2_fake_set(JKR_REG_MBOX_IN(1), word);
	hfi2_fake_set(JKR_REG_MBOX_PENDING, hfi2_fake_get(JKR_REG_MBOX_PENDING) | CPORT_FULL);
	hfi2_mgmt_interrupt(fake.dev, JKR_INT_CPORT);
	drain_workqueue(cport()->wq);
}

static void echoes_a_ping(struct kunit *test)
{
	arrive(WHOLE | 12ULL << 48, 0x000000420015000cULL, 0x1122334455667788ULL);
	KUNIT_EXPECT_EQ(test, fragments, 1);
	KUNIT_EXPECT_EQ(test, first_fragment, WHOLE | 12ULL << 48);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_MBOX_OUT(0)), 0x000000420000000cULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_MBOX_OUT(1)), 0x55667788);
}

static void refuses_an_unknown_request(struct kunit *test)
{
	arrive(WHOLE | 8ULL << 48, 0x6300000100010008ULL, 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_MBOX_OUT(0)), 0x6300000102000008ULL);
}

static void drops_malformed_messages(struct kunit *test)
{
	arrive(WHOLE | 4ULL << 48, 0x10008, 0);
	arrive(WHOLE | 4095ULL << 48, 0x10008, 0);
	arrive(WHOLE | 8ULL << 48, 0x10004, 0);
	arrive(WHOLE | 8ULL << 48, 0x17fff, 0);
	arrive((WHOLE & ~CPORT_FRAGMENT_FIRST) | 8ULL << 48, 0x10008, 0);
	/* A reply that nobody waits for. */
	arrive(WHOLE | 8ULL << 48, 0x00008, 0);
	KUNIT_EXPECT_EQ(test, fragments, 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_MBOX_RING), CPORT_EMPTY);
}

static void splits_a_long_message(struct kunit *test)
{
	u8 *payload = hca_test_alloc(test, 2048);

	payload[2040] = 0x5a;
	KUNIT_ASSERT_EQ(test, hfi2_mailbox_send(cport(), 0, payload, 2048), 0);
	KUNIT_EXPECT_EQ(test, fragments, 2);
	KUNIT_EXPECT_EQ(test, first_fragment, 0x0800007e80000000ULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_FRAGMENT_OUT), 0x0008007e50000000ULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_MBOX_OUT(0)), 0x5a);
}

static void gives_up_when_too_hot(struct kunit *test)
{
	arrive(WHOLE | 16ULL << 48, 0x0500000000030010ULL, CPORT_TRAP_TOO_HOT);
	KUNIT_EXPECT_TRUE(test, hfi2_has_failed(fake.dev));
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_MBOX_OUT(0)), 0x0600000000030010ULL);
}

static enum cport_status show(struct opa_smp *smp, __be16 id, u32 modifier, size_t bytes)
{
	smp->base_version = OPA_MGMT_BASE_VERSION;
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	smp->method = IB_MGMT_METHOD_SET;
	smp->attr_id = id;
	smp->attr_mod = cpu_to_be32(modifier);
	return hfi2_cport_learn(fake.port, smp, SMP_HEAD + bytes);
}

static void copies_port_info(struct kunit *test)
{
	struct opa_smp *smp = hca_test_alloc(test, sizeof(*smp));
	struct opa_port_info *info = (void *)smp->route.lid.data;
	const __be16 id = OPA_ATTRIB_ID_PORT_INFO;

	info->lid = cpu_to_be32(9);
	info->port_neigh_mode = OPA_PI_MASK_NEIGH_MGMT_ALLOWED;
	info->port_states.portphysstate_portstate = 0x57;
	KUNIT_EXPECT_EQ(test, show(smp, id, BIT(24), sizeof(*info)), CPORT_BAD_STATE);
	info->port_states.portphysstate_portstate = 0x54;
	KUNIT_EXPECT_EQ(test, show(smp, id, BIT(24), sizeof(*info) - 1), CPORT_BAD_STATE);
	KUNIT_EXPECT_EQ(test, fake.port->lid, 0);

	KUNIT_ASSERT_EQ(test, show(smp, id, BIT(24), sizeof(*info)), CPORT_OK);
	KUNIT_EXPECT_EQ(test, smp->method, IB_MGMT_METHOD_GET_RESP);
	KUNIT_EXPECT_EQ(test, fake.port->lid, 9);
	KUNIT_EXPECT_EQ(test, fake.port->state, IB_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, fake.port->pkeys[2], HFI2_PKEY_FULL_MGMT);

	info->port_states.portphysstate_portstate = 0x52;
	KUNIT_ASSERT_EQ(test, show(smp, id, BIT(24), sizeof(*info)), CPORT_OK);
	KUNIT_EXPECT_EQ(test, atomic64_read(&fake.port->events[HFI2_PORT_LINK_DOWNED]), 1);
}

static void keeps_pkeys_within_the_table(struct kunit *test)
{
	struct opa_smp *smp = hca_test_alloc(test, sizeof(*smp));
	const __be16 id = OPA_ATTRIB_ID_PARTITION_TABLE;

	memset(smp->route.lid.data, 0x81, 128);
	KUNIT_EXPECT_EQ(test, show(smp, id, 2 << 24 | 31, 128), CPORT_BAD_STATE);
	KUNIT_EXPECT_EQ(test, show(smp, id, 2 << 24 | 30, 127), CPORT_BAD_STATE);
	KUNIT_EXPECT_EQ(test, fake.port->pkeys[1023], 0);
	KUNIT_EXPECT_EQ(test, show(smp, id, 2 << 24 | 30, 128), CPORT_OK);
	KUNIT_EXPECT_EQ(test, fake.port->pkeys[1023], 0x8181);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(echoes_a_ping),
	KUNIT_CASE(refuses_an_unknown_request),
	KUNIT_CASE(drops_malformed_messages),
	KUNIT_CASE(splits_a_long_message),
	KUNIT_CASE(gives_up_when_too_hot),
	KUNIT_CASE(copies_port_info),
	KUNIT_CASE(keeps_pkeys_within_the_table),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_cport",
	.init = init,
	.test_cases = cases,
};

kunit_test_suite(suite);
