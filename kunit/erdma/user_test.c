// SPDX-License-Identifier: GPL-2.0-only
/*
 * Users' objects, and every released length of the ABI's structs. The lengths and
 * layouts are spelt out here, so that a change to the header cannot hide itself.
 */

#include <linux/unaligned.h>

#include "fake.h"

#define OPS		(fake.ibdev->ops)
#define RECORD		0x7e0000000fe0ULL
#define RING		0x7e0000100000ULL

#define CONTEXT_REPLY	40
#define QUEUE_REQUEST	24
#define CQ_REPLY	8
#define QP_REPLY	16
#define TAIL		9

/* What creates a CQ or a QP, with room for a tail. */
struct request {
	u64 record;
	u64 ring;
	u32 length;
	u32 reserved;
	u8 tail[TAIL];
};

static const struct request good = { RECORD, RING, SZ_1M };

static struct ib_ucontext *open(struct kunit *test, size_t outlen, const void **reply)
{
	struct uverbs_attr_bundle *attrs = hca_fake_call(test, NULL, NULL, 0, outlen);
	struct ib_ucontext *context = fake_try_context(test, attrs);

	if (reply)
		*reply = hca_fake_reply(test, &attrs->driver_udata);
	return context;
}

static struct uverbs_attr_bundle *call(struct kunit *test, const void *in, size_t inlen,
				       size_t outlen)
{
	/* All calls of a test share one context. */
	test->priv = test->priv ?: open(test, CONTEXT_REPLY, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, test->priv);
	return hca_fake_call(test, test->priv, in, inlen, outlen);
}

/* The offset in BAR 0 that a context gets by mapping @offset. */
static u64 doorbell(struct kunit *test, struct ib_ucontext *context, const void *offset)
{
	struct vm_area_struct *vma = hca_fake_vma(test, get_unaligned((const u64 *)offset),
						  PAGE_SIZE, VM_WRITE | VM_SHARED);

	KUNIT_ASSERT_EQ(test, OPS.mmap(context, vma), 0);
	return PFN_PHYS(hca_fake.mapped_pfn) - FAKE_BAR;
}

static void context_lengths(struct kunit *test)
{
	static const u8 tail[TAIL] = { [TAIL - 1] = 1 };
	struct uverbs_attr_bundle *attrs;
	const void *reply;

	KUNIT_EXPECT_EQ(test, PTR_ERR(open(test, CONTEXT_REPLY - 1, NULL)), -EINVAL);
	for (size_t size = CONTEXT_REPLY; size <= CONTEXT_REPLY + TAIL; size += TAIL) {
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, open(test, size, &reply));
		hca_expect_hex(test, reply, size, "7f100000 00000000 00000000 00000000"
			       "................ ................ ................");
	}

	attrs = hca_fake_call(test, NULL, tail, TAIL - 1, CONTEXT_REPLY);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, fake_try_context(test, attrs));
	attrs = hca_fake_call(test, NULL, tail, TAIL, CONTEXT_REPLY);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fake_try_context(test, attrs)), -EOPNOTSUPP);
}

static void a_context_maps_its_own_doorbells(struct kunit *test)
{
	const void *reply;
	struct ib_ucontext *context = open(test, CONTEXT_REPLY, &reply);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, context);
	/* The device's "CQ" page takes receive doorbells: see ERDMA_DB_PAGE_CQ. */
	KUNIT_EXPECT_EQ(test, doorbell(test, context, reply + 16), 0x80000);
	KUNIT_EXPECT_EQ(test, doorbell(test, context, reply + 24), 0x81000);
	KUNIT_EXPECT_EQ(test, doorbell(test, context, reply + 32), 0x82000);

	fake_destroy(test, context);
	fake_expect_command(test, "....0901....3000 0700000082008000 00008100");
}

static void doorbells_outside_the_bar_are_refused(struct kunit *test)
{
	/* The registers' own page, and the first page past the end, for each kind. */
	static const u64 results[] = {
		0x0082008100000000, 0x0082000000000080, 0x0000008100000080,
		0x0082008100001000, 0x0082100000000080, 0x1000008100000080,
	};

	for (int i = 0; i < ARRAY_SIZE(results); i++) {
		fake_result(ERDMA_CMD_ALLOC_DB)[0] = results[i];
		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(open(test, CONTEXT_REPLY, NULL)), -EPROTO,
				    "%#llx", results[i]);
	}
}

static const struct queue_case {
	const char *name;
	bool qp;
	size_t reply_size;
	const char *reply;	/* after the queue's number */
	u32 ring_size;
	u32 alignment;
} queue_cases[] = {
	{ "cq", false, CQ_REPLY, "80000000", 128 * 32, 32 },
	{ "qp", true, QP_REPLY, "40000000 10000000 00100000", 4096 + 16 * 32, 4096 },
};

KUNIT_ARRAY_PARAM_DESC(queue, queue_cases, name);

/* Creates a CQ of 100 entries, or a QP of 10 each way, and destroys it. Returns the error. */
static int try_queue(struct kunit *test, struct uverbs_attr_bundle *attrs)
{
	const struct queue_case *c = test->param_value;
	struct ib_cq *cq = c->qp ? fake_try_cq(test, 1, call(test, &good, QUEUE_REQUEST, 0)) : NULL;
	struct ib_qp_init_attr attr = fake_qp_attr(IB_QPT_RC, cq, 10);
	unsigned int held = hca_fake_held();
	void *queue;

	KUNIT_ASSERT_FALSE(test, IS_ERR(cq));
	queue = c->qp ? (void *)fake_try_qp(test, &attr, &attrs->driver_udata) :
			(void *)fake_try_cq(test, 100, attrs);
	if (!IS_ERR(queue))
		fake_destroy(test, queue);
	KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
	if (cq)
		fake_destroy(test, cq);
	return PTR_ERR_OR_ZERO(queue);
}

static int try_request(struct kunit *test, struct request req, size_t size)
{
	return try_queue(test, call(test, &req, size, QP_REPLY));
}

static void request_lengths(struct kunit *test)
{
	struct request req = good;

	KUNIT_EXPECT_EQ(test, try_request(test, req, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, try_request(test, req, QUEUE_REQUEST - 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, try_request(test, req, QUEUE_REQUEST), 0);
	KUNIT_EXPECT_EQ(test, try_request(test, req, QUEUE_REQUEST + TAIL), 0);

	req.tail[TAIL - 1] = 1;
	KUNIT_EXPECT_EQ(test, try_request(test, req, QUEUE_REQUEST + TAIL), -EOPNOTSUPP);
	req.tail[0] = 1;
	KUNIT_EXPECT_EQ(test, try_request(test, req, QUEUE_REQUEST + 1), -EOPNOTSUPP);
	req.reserved = 1;
	KUNIT_EXPECT_EQ(test, try_request(test, req, QUEUE_REQUEST), -EOPNOTSUPP);
}

static void reply_lengths(struct kunit *test)
{
	const struct queue_case *c = test->param_value;
	const size_t sizes[] = { c->reply_size - 1, c->reply_size, c->reply_size + TAIL };
	u8 expected[QP_REPLY + TAIL];
	struct uverbs_attr_bundle *attrs;

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		attrs = call(test, &good, QUEUE_REQUEST, sizes[i]);
		KUNIT_ASSERT_EQ(test, try_queue(test, attrs), 0);

		put_unaligned(i + (c->qp ? 2 : 1), (u32 *)expected);
		hca_unhex(test, expected + 4, sizeof(expected) - 4, c->reply);
		KUNIT_EXPECT_MEMEQ(test, hca_fake_reply(test, &attrs->driver_udata), expected,
				   sizes[i]);
	}

	attrs->driver_udata.outbuf = (void __user *)PAGE_SIZE;
	KUNIT_EXPECT_EQ(test, try_queue(test, attrs), -EFAULT);
}

static void buffers_are_checked(struct kunit *test)
{
	const struct queue_case *c = test->param_value;
	const struct { struct request req; int err; } rows[] = {
		{ { RECORD, RING + c->alignment, c->ring_size }, 0 },
		{ { RECORD, RING, c->ring_size - 1 }, -EINVAL },
		{ { RECORD, RING + c->alignment / 2, SZ_1M }, -EINVAL },
		{ { RECORD + 4, RING, SZ_1M }, -EINVAL },
		/* The last 8 bytes of a page: a QP has two records. */
		{ { RING - 8, RING, SZ_1M }, c->qp ? -EINVAL : 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++)
		KUNIT_EXPECT_EQ_MSG(test, try_request(test, rows[i].req, QUEUE_REQUEST),
				    rows[i].err, "row %d", i);
}

static void a_cq_is_described_where_it_was_pinned(struct kunit *test)
{
	struct request req = { RECORD, RING + 0x40, SZ_4K };
	const struct erdma_cmd_create_cq *cmd;
	const __le64 *table;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test,
				     fake_try_cq(test, 128, call(test, &req, QUEUE_REQUEST, 8)));
	fake_expect_command(test, "....0400....3000 01000007........ ........01880200"
				  "................ 4000000081000000");
	cmd = fake_last(ERDMA_CMD_CREATE_CQ);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->record), hca_fake_user_bus(RECORD));

	table = hca_fake_bus(fake.cq[1].dma, 2 * sizeof(*table));
	KUNIT_ASSERT_NOT_NULL(test, table);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(table[0]), hca_fake_user_bus(RING));
	KUNIT_EXPECT_EQ(test, le64_to_cpu(table[1]), hca_fake_user_bus(RING + PAGE_SIZE));

	KUNIT_ASSERT_NOT_NULL(test, hca_fake_pinned(req.ring + SZ_4K - 1));
	KUNIT_EXPECT_TRUE(test, (bool)hca_fake_pinned(req.ring)->writable);
}

static void a_qp_is_described_where_it_was_pinned(struct kunit *test)
{
	struct request cq_req = { RECORD + 16, RING + SZ_1M, SZ_4K };
	struct ib_cq *cq = fake_try_cq(test, 1, call(test, &cq_req, QUEUE_REQUEST, 0));
	struct ib_qp_init_attr attr = fake_qp_attr(IB_QPT_RC, cq, 64);
	const struct erdma_cmd_create_qp *cmd;
	struct ib_qp *qp;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	qp = fake_try_qp(test, &attr, &call(test, &good, QUEUE_REQUEST, 0)->driver_udata);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);

	cmd = fake_last(ERDMA_CMD_CREATE_QP);
	KUNIT_EXPECT_EQ(test, fake.sq[2].dma, hca_fake_user_bus(RING));
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->more_pages[0][0]), hca_fake_user_bus(RING + SZ_4K));
	KUNIT_EXPECT_EQ(test, fake.rq[2].dma, hca_fake_user_bus(RING + SZ_8K));
	KUNIT_EXPECT_EQ(test, fake.sq[2].record, hca_fake_user_bus(RECORD));
	KUNIT_EXPECT_EQ(test, fake.rq[2].record, hca_fake_user_bus(RECORD + 8));
	KUNIT_EXPECT_EQ(test, le16_to_cpu(cmd->sq_db_page), 0x80);

	/* The CQ's record is on the same page. */
	fake_destroy(test, qp);
	KUNIT_EXPECT_NOT_NULL(test, hca_fake_pinned(RECORD));
	fake_destroy(test, cq);
	KUNIT_EXPECT_NULL(test, hca_fake_pinned(RECORD));
}

static struct ib_mr *reg(struct kunit *test, u64 length)
{
	return OPS.reg_user_mr(fake.pd, RING & -(u64)SZ_1G, length, 0, IB_ACCESS_LOCAL_WRITE, NULL,
			       &call(test, NULL, 0, 0)->driver_udata);
}

static void a_region_has_the_level_that_its_size_needs(struct kunit *test)
{
	static const struct { u64 run, length; u32 level, shift; } rows[] = {
		{ SZ_4K, 4 * SZ_4K, 0, 12 },
		{ SZ_4K, 4 * SZ_4K + 1, 1, 12 },
		{ SZ_4K, SZ_2M, 1, 12 },
		{ SZ_4K, SZ_2M + 1, 2, 12 },
		{ SZ_1G, SZ_4G - 1, 0, 30 },
		/* Only a tree carries the upper half of a length, so the pages shrink. */
		{ SZ_1G, SZ_4G, 2, 22 },
		{ SZ_1G, SZ_4G + 1, 2, 23 },
		{ SZ_1G, 1ULL << 37, 2, 27 },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct erdma_cmd_reg_mr *cmd;
		u64 length;

		hca_fake.run = rows[i].run;
		fake_keep_mr(test, reg(test, rows[i].length));
		cmd = fake_last(ERDMA_CMD_REG_MR);
		length = le32_to_cpu(cmd->length);
		if (le32_get_bits(cmd->id, ERDMA_MR_VERSION))
			length |= (u64)le32_to_cpu(cmd->length_high) << 32;

		KUNIT_EXPECT_EQ(test, length, rows[i].length);
		KUNIT_EXPECT_EQ_MSG(test, le32_to_cpu(cmd->layout),
				    rows[i].shift << 27 | rows[i].level << 20 |
				    DIV_ROUND_UP(length, BIT_ULL(rows[i].shift)), "row %d", i);
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(reg(test, (1ULL << 37) + 1)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(reg(test, 0)), -EINVAL);
}

static void a_refused_object_pins_nothing(struct kunit *test)
{
	struct uverbs_attr_bundle *attrs = call(test, &good, QUEUE_REQUEST, 0);
	struct ib_qp_init_attr attr = fake_qp_attr(IB_QPT_RC, fake_try_cq(test, 1, attrs), 512);
	unsigned int held = hca_fake_held();

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.send_cq);
	fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(reg(test, SZ_4M)), -EREMOTEIO);
	fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(fake_try_cq(test, 1024, attrs)), -EREMOTEIO);
	fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(fake_try_qp(test, &attr, &attrs->driver_udata)), -EREMOTEIO);
	KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
}

static void verbs_without_a_request_refuse_one(struct kunit *test)
{
	struct ib_udata *udata = &call(test, "\0\0\1", 3, 0)->driver_udata;
	struct ib_qp *qp = fake_qp(test, IB_QPT_RC, fake_cq(test, 1), 1);
	struct ib_device_attr *device = hca_test_alloc(test, sizeof(*device));
	struct ib_pd *pd = hca_test_alloc(test, OPS.size_ib_pd);
	struct ib_qp_attr attr = {};

	pd->device = fake.ibdev;
	KUNIT_EXPECT_EQ(test, OPS.alloc_pd(pd, udata), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, OPS.query_device(fake.ibdev, device, udata), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, OPS.modify_qp(qp, &attr, IB_QP_STATE, udata), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, PTR_ERR(OPS.reg_user_mr(fake.pd, RING, 1, RING, 0, NULL, udata)),
			-EOPNOTSUPP);
}

static struct kunit_case user_cases[] = {
	KUNIT_CASE(context_lengths),
	KUNIT_CASE(a_context_maps_its_own_doorbells),
	KUNIT_CASE(doorbells_outside_the_bar_are_refused),
	KUNIT_CASE_PARAM(request_lengths, queue_gen_params),
	KUNIT_CASE_PARAM(reply_lengths, queue_gen_params),
	KUNIT_CASE_PARAM(buffers_are_checked, queue_gen_params),
	KUNIT_CASE(a_cq_is_described_where_it_was_pinned),
	KUNIT_CASE(a_qp_is_described_where_it_was_pinned),
	KUNIT_CASE(a_region_has_the_level_that_its_size_needs),
	KUNIT_CASE(a_refused_object_pins_nothing),
	KUNIT_CASE(verbs_without_a_request_refuse_one),
	{}
};

FAKE_SUITE(erdma_user, fake_init_roce, user_cases);
