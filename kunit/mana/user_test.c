// SPDX-License-Identifier: GPL-2.0-only
/* Users' objects, and the released lengths of the ABI's structs. */

#include <rdma/mana-abi.h>

#include "fake.h"

#define RING(n) (SZ_1G + (n) * SZ_64K)

static struct uverbs_attr_bundle *call(struct kunit *test, const void *in, size_t inlen,
				       size_t outlen)
{
	struct ib_ucontext *context = test->priv;

	if (!context) {
		context = mana_fake_context(test, hca_fake_call(test, NULL, NULL, 0, 0));
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, context);
		test->priv = context;
	}
	return hca_fake_call(test, context, in, inlen, outlen);
}

static void expect_reply(struct kunit *test, struct uverbs_attr_bundle *attrs, const char *hex)
{
	hca_expect_hex(test, hca_fake_reply(test, &attrs->driver_udata),
		       attrs->driver_udata.outlen, hex);
}

static struct ib_pd *user_pd(struct kunit *test)
{
	struct ib_pd *pd = mana_fake_pd(test, &call(test, NULL, 0, 0)->driver_udata);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pd);
	return pd;
}

static void a_context_whose_reply_fails_takes_no_page(struct kunit *test)
{
	struct uverbs_attr_bundle *attrs = hca_fake_call(test, NULL, NULL, 0, 16);
	unsigned int before;

	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, mana_fake_context(test, attrs));
	expect_reply(test, attrs, "01");

	before = mana_fake.commands;
	attrs->driver_udata.outbuf = (void __user *)8;
	KUNIT_EXPECT_EQ(test, PTR_ERR(mana_fake_context(test, attrs)), -EFAULT);
	KUNIT_EXPECT_EQ(test, mana_fake.commands, before);
}

static void pd_requests(struct kunit *test)
{
	static const struct {
		u32 words[3];
		size_t length;
		int err;
		u32 flags;
	} cases[] = {
		{ {}, 0, 0, 0 },
		{ { MANA_IB_PD_SHORT_PDN }, 8, 0, MANA_HW_PD_SHORT_NUMBER },
		{ { 0, 0, 0 }, 12, 0, 0 },
		{ {}, 4, -EINVAL },
		{ { 2 }, 8, -EOPNOTSUPP },
		{ { 0, 1 }, 8, -EOPNOTSUPP },
		{ { 0, 0, 1 }, 12, -EOPNOTSUPP },
	};
	const struct mana_hw_create_pd_req *req = (void *)mana_fake.last;

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct uverbs_attr_bundle *attrs = call(test, cases[i].words, cases[i].length, 8);
		struct ib_udata *udata = &attrs->driver_udata;
		int err = PTR_ERR_OR_ZERO(mana_fake_pd(test, udata));
		const struct mana_ib_alloc_pd_resp *resp = hca_fake_reply(test, udata);

		KUNIT_EXPECT_EQ_MSG(test, err, cases[i].err, "case %d", i);
		if (err)
			continue;
		KUNIT_EXPECT_EQ(test, le32_to_cpu(req->flags), cases[i].flags);
		KUNIT_EXPECT_EQ(test, resp->pdn, mana_fake.handles);
	}
}

static void a_users_pd_gets_no_region_of_all_memory(struct kunit *test)
{
	struct ib_pd *pd = user_pd(test);
	unsigned int before = mana_fake.commands;

	KUNIT_EXPECT_EQ(test, PTR_ERR(MANA_OPS.get_dma_mr(pd, 0)), -EPERM);
	KUNIT_EXPECT_EQ(test, PTR_ERR(MANA_OPS.alloc_mr(pd, IB_MR_TYPE_MEM_REG, 1)), -EPERM);
	KUNIT_EXPECT_EQ(test, PTR_ERR(MANA_OPS.get_dma_mr(mana_fake.pd, IB_ACCESS_REMOTE_READ)),
			-EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, mana_fake.commands, before);
}

static struct ib_cq *user_cq(struct kunit *test, u32 depth, u16 flags, size_t inlen,
			     const char *reply)
{
	struct mana_ib_create_cq req = { .buf_addr = RING(9), .comp_mask = flags };
	struct uverbs_attr_bundle *attrs = call(test, &req, inlen, reply ? 8 : 0);
	struct ib_cq *cq = mana_fake_cq(test, depth, attrs);

	if (reply)
		expect_reply(test, attrs, reply);
	return cq;
}

static void cq_requests(struct kunit *test)
{
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, user_cq(test, 64, 0, 8, NULL));
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, user_cq(test, 64, 0, 16, "ffffffff"));
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, user_cq(test, 64, 1, 16, ".."));
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, 64, 0, 4, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, 64, 2, 16, NULL)), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, 96, 1, 16, NULL)), -EINVAL);
	/* Its size in bytes is 0 in 32 bits. */
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, BIT(26), 1, 16, NULL)), -EINVAL);
}

static int user_qp(struct kunit *test, enum ib_qp_type type, struct ib_cq *cq, const void *req,
		   size_t inlen, const char *reply)
{
	struct ib_qp_init_attr init = { .qp_type = type, .send_cq = cq, .recv_cq = cq };
	struct uverbs_attr_bundle *attrs = call(test, req, inlen, 16);
	int err = PTR_ERR_OR_ZERO(hca_make_qp(test, user_pd(test), &init, &attrs->driver_udata));

	if (reply)
		expect_reply(test, attrs, reply);
	return err;
}

static void qp_requests(struct kunit *test)
{
	struct ib_cq *cq = user_cq(test, 64, 1, 16, NULL), *raw_cq = user_cq(test, 64, 0, 8, NULL);
	struct mana_ib_create_rc_qp rc = {
		{ RING(0), RING(1), RING(2), RING(3) }, { SZ_8K + 16, SZ_4K, SZ_4K, SZ_4K },
	};
	struct mana_ib_create_uc_qp uc = { { RING(4), RING(5), RING(6) }, { SZ_4K, SZ_4K, SZ_4K } };
	struct mana_ib_create_qp raw = { RING(7), SZ_4K, 1 };
	unsigned int held;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, raw_cq);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RC, cq, &rc, 48,
				      "40000000 41000000 81000000 80000000"), 0);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_UC, cq, &uc, 40, "44000000 84000000 46"), 0);

	held = hca_fake_held();
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RC, cq, &rc, 44, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_UC, cq, &uc, 36, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RC, raw_cq, &rc, 48, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_UD, cq, &rc, 48, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RAW_PACKET, cq, &raw, 16, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RAW_PACKET, raw_cq, &raw, 12, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RAW_PACKET, raw_cq, &raw, 16, NULL), -EBUSY);
	raw.port = 2;
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RAW_PACKET, raw_cq, &raw, 16, NULL), -EINVAL);
	rc.queue_size[3] = SZ_4K + 16;
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RC, cq, &rc, 48, NULL), -EINVAL);
	rc.queue_size[3] = SZ_4K;
	rc.queue_buf[3] += 64;
	KUNIT_EXPECT_EQ(test, user_qp(test, IB_QPT_RC, cq, &rc, 48, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
}

static void each_allocation_of_a_kernel_qp_can_fail(struct kunit *test)
{
	struct ib_cq *cq = mana_fake_cq(test, 64, NULL);
	struct ib_qp_init_attr init = { .qp_type = IB_QPT_RC, .send_cq = cq, .recv_cq = cq };
	unsigned int held = hca_fake_held();

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	for (int nth = 1; nth <= MANA_HW_RC_QUEUES; nth++) {
		hca_fake.fail_in = nth;
		KUNIT_EXPECT_EQ(test, PTR_ERR(hca_make_qp(test, mana_fake.pd, &init, NULL)),
				-ENOMEM);
		KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
	}
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, hca_make_qp(test, mana_fake.pd, &init, NULL));
}

static struct kunit_case user_cases[] = {
	KUNIT_CASE(a_context_whose_reply_fails_takes_no_page),
	KUNIT_CASE(pd_requests),
	KUNIT_CASE(a_users_pd_gets_no_region_of_all_memory),
	KUNIT_CASE(cq_requests),
	KUNIT_CASE(qp_requests),
	KUNIT_CASE(each_allocation_of_a_kernel_qp_can_fail),
	{}
};

static struct kunit_suite user_suite = {
	.name = "mana_user",
	.init = mana_fake_init,
	.test_cases = user_cases,
};

kunit_test_suite(user_suite);
