// SPDX-License-Identifier: GPL-2.0-only
/* Users' objects, and every released length of the ABI's structs. */

#include <linux/mman.h>

#include "fake.h"

#define RING(n) (SZ_1G + (n) * SZ_1M)

static struct ib_ucontext *open_context(struct kunit *test, u64 comp_mask)
{
	struct irdma_alloc_ucontext_req req = { .userspace_ver = 5, .comp_mask = comp_mask };

	test->priv = hca_make_context(test, irdma_fake.pd->device,
				      hca_fake_call(test, NULL, &req, sizeof(req), 80));
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, test->priv);
	return test->priv;
}

static struct uverbs_attr_bundle *call(struct kunit *test, const void *in, size_t inlen,
				       size_t outlen)
{
	return hca_fake_call(test, test->priv ?: open_context(test, IRDMA_ALLOC_UCTX_USE_RAW_ATTR),
			     in, inlen, outlen);
}

static void expect_reply(struct kunit *test, struct uverbs_attr_bundle *attrs, const char *hex)
{
	hca_expect_hex(test, hca_fake_reply(test, &attrs->driver_udata),
		       attrs->driver_udata.outlen, hex);
}

/* Derived: the first 64 bytes of the reply, from the in-tree limits, with the CQ's halved. */
#define LIMITS	"00000000 00000000 00000000 05000000 03000000 00000000 00100000 00000000" \
		"0d000000 0d000000 65000000 00800000 00800000 01000000 ffff0700 08000200"

static void context_requests(struct kunit *test)
{
	static const struct {
		const char *request;
		size_t inlen, outlen;
		int err;
		const char *reply;
	} cases[] = {
		/* rdma-core 44 leaves the reserved bytes as it finds them. */
		{ "a5a5a5a5 05a5a5a5", 8, 64, 0, LIMITS },
		{ "00000000 04", 8, 64, 0, LIMITS },
		{ "00000000 05000000 01", 16, 72, 0, LIMITS "07" },
		{ "00000000 05000000 00", 16, 80, 0, LIMITS "06000000 00000000 08" },
		{ "00000000 05000000 09", 16, 80, 0, LIMITS "07000000 00000000 08" },
		{ "00000000 05000000 09", 24, 88, 0, LIMITS "07000000 00000000 08" },
		{ "00000000 05", 5, 64, -EINVAL },
		{ "00000000 05", 8, 56, -EINVAL },
		{ "00000000 03", 8, 64, -EINVAL },
		{ "00000000 06", 8, 64, -EINVAL },
		{ "00000000 05000000 10", 16, 80, -EOPNOTSUPP },
		{ "00000000 05000000 00000000 00000000 01", 24, 80, -EOPNOTSUPP },
		/* libi40iw */
		{ "00000000 05", 8, 16, -EOPNOTSUPP },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct uverbs_attr_bundle *attrs;
		u8 request[24];
		int err;

		hca_unhex(test, request, sizeof(request), cases[i].request);
		attrs = hca_fake_call(test, NULL, request, cases[i].inlen, cases[i].outlen);
		err = PTR_ERR_OR_ZERO(hca_make_context(test, irdma_fake.pd->device, attrs));
		KUNIT_EXPECT_EQ_MSG(test, err, cases[i].err, "case %d", i);
		if (cases[i].reply)
			expect_reply(test, attrs, cases[i].reply);
	}
}

static int map(struct kunit *test, struct ib_ucontext *context, u64 offset, size_t size)
{
	return IRDMA_VERBS_OPS.mmap(context, hca_fake_vma(test, offset, size,
							  VM_WRITE | VM_READ | VM_SHARED));
}

static void only_the_doorbell_page_can_be_mapped(struct kunit *test)
{
	struct ib_ucontext *context = open_context(test, 0);

	KUNIT_EXPECT_EQ(test, map(test, context, SZ_4K, SZ_4K), 0);
	KUNIT_EXPECT_EQ(test, hca_fake.mapped_pfn, PHYS_PFN(IRDMA_FAKE_BAR + 0x7f0000));
	KUNIT_EXPECT_LT(test, map(test, context, SZ_4K, SZ_8K), 0);
	KUNIT_EXPECT_LT(test, map(test, context, 0, SZ_4K), 0);
}

static void pd_and_ah_replies(struct kunit *test)
{
	struct rdma_ah_attr path = hca_fake_path(irdma_fake.parent.netdev);
	struct ib_device *ibdev = irdma_fake.pd->device;
	struct uverbs_attr_bundle *attrs = call(test, NULL, 0, 8);
	struct ib_udata *tight = &call(test, NULL, 0, 4)->driver_udata;
	struct ib_pd *pd = hca_make_pd(test, ibdev, &attrs->driver_udata);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pd);
	expect_reply(test, attrs, "04");
	KUNIT_EXPECT_EQ(test, PTR_ERR(hca_make_pd(test, ibdev, tight)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(hca_make_ah(test, pd, path, tight)), -EINVAL);

	/* Equal handles share a number, but only within a PD. */
	for (int i = 0; i < 3; i++) {
		attrs = call(test, NULL, 0, 8 + 8 * i);
		KUNIT_EXPECT_NOT_ERR_OR_NULL(test, hca_make_ah(test, i < 2 ? pd : irdma_fake.pd,
							       path, &attrs->driver_udata));
		expect_reply(test, attrs, i < 2 ? "01" : "02");
	}
}

static struct ib_mr *reg(struct kunit *test, u64 address, u64 length, const void *req, size_t inlen)
{
	struct ib_udata *udata = &call(test, req, inlen, 0)->driver_udata;

	return hca_keep_mr(test, irdma_fake.pd,
			   IRDMA_VERBS_OPS.reg_user_mr(irdma_fake.pd, address, length, address, 0,
						       NULL, udata));
}

static void region_requests(struct kunit *test)
{
	static const struct {
		u16 words[6];
		size_t inlen;
		u32 offset, length;
		int err;
	} cases[] = {
		/* Providers leave the counts of an ordinary region as they find them. */
		{ { IRDMA_MEMREG_TYPE_MEM, 0xa5a5, 0xa5a5, 0xa5a5 }, 8, 5, 100, 0 },
		{ { IRDMA_MEMREG_TYPE_MEM }, 12, 0, SZ_4K, 0 },
		{ { IRDMA_MEMREG_TYPE_CQ, 2 }, 8, 0, SZ_8K, 0 },
		{ { IRDMA_MEMREG_TYPE_CQ, 1 }, 8, 0, 64, 0 },
		{ { IRDMA_MEMREG_TYPE_QP, 0, 1, 4 }, 8, 0, 5 * SZ_4K + 64, 0 },
		{ { IRDMA_MEMREG_TYPE_MEM }, 6, 0, SZ_4K, -EINVAL },
		{ { IRDMA_MEMREG_TYPE_MEM, 0, 0, 0, 1 }, 12, 0, SZ_4K, -EOPNOTSUPP },
		{ { IRDMA_MEMREG_TYPE_CQ, 3 }, 8, 0, SZ_8K, -EINVAL },
		{ { IRDMA_MEMREG_TYPE_CQ, 0 }, 8, 0, SZ_4K, -EINVAL },
		{ { IRDMA_MEMREG_TYPE_CQ, 1 }, 8, 64, SZ_4K, -EINVAL },
		{ { IRDMA_MEMREG_TYPE_QP, 0, 1, 4 }, 8, 0, 5 * SZ_4K, -EINVAL },
		{ { IRDMA_MEMREG_TYPE_QP, 0, 0xffff, 1 }, 8, 0, SZ_64K, -EINVAL },
		{ { IRDMA_MEMREG_TYPE_SRQ, 0, 1 }, 8, 0, SZ_8K, -EINVAL },
		{ { 4 }, 8, 0, SZ_4K, -EINVAL },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 address = RING(i) + cases[i].offset;
		struct ib_mr *mr = reg(test, address, cases[i].length, cases[i].words,
				       cases[i].inlen);
		const struct ib_umem *pin = hca_fake_pinned(address);

		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR_OR_ZERO(mr), cases[i].err, "case %d", i);
		KUNIT_ASSERT_EQ_MSG(test, !pin, IS_ERR(mr), "case %d", i);
		/* The device writes to a queue's memory, whatever rights were asked for. */
		if (pin)
			KUNIT_EXPECT_EQ(test, !!pin->writable, !!cases[i].words[0]);
	}
}

static struct ib_mr *offer(struct kunit *test, u64 address, u64 length,
			   struct irdma_mem_reg_req req)
{
	struct ib_mr *mr = reg(test, address, length, &req, sizeof(req));

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	return mr;
}

static void offer_cq(struct kunit *test, u64 address, u16 pages)
{
	offer(test, address, pages * SZ_4K,
	      (struct irdma_mem_reg_req) { IRDMA_MEMREG_TYPE_CQ, pages });
}

/* Its ring has two pages, which hold 256 slots. */
static struct ib_cq *user_cq(struct kunit *test, u32 slots, size_t inlen, size_t outlen,
			     const char *reply)
{
	struct irdma_create_cq_req req[2] = { { RING(0), RING(1) } };
	struct uverbs_attr_bundle *attrs = call(test, req, inlen, outlen);
	struct ib_cq *cq;

	offer_cq(test, RING(0), 2);
	offer_cq(test, RING(1), 1);
	cq = hca_make_cq(test, irdma_fake.pd->device, slots, &irdma_fake.cq_events, attrs);
	if (reply)
		expect_reply(test, attrs, reply);
	return cq;
}

static void cq_requests(struct kunit *test)
{
	const struct irdma_cmd_cq *cmd = &irdma_fake.last[IRDMA_CMD_CREATE_CQ].cq;
	struct irdma_create_cq_req taken = { RING(0), RING(1) };

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, user_cq(test, 256, 16, 8, "03000000 0001"));
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->shadow), hca_fake_user_bus(RING(1)));
	KUNIT_EXPECT_EQ(test, irdma_fake_pble(le64_to_cpu(cmd->first_pble) + 1),
			hca_fake_user_bus(RING(0) + SZ_4K));
	KUNIT_EXPECT_EQ(test, PTR_ERR(hca_make_cq(test, irdma_fake.pd->device, 256, NULL,
						  call(test, &taken, 16, 8))), -EINVAL);

	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, user_cq(test, 64, 24, 16, "..000000 40"));
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, 64, 8, 8, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, 64, 16, 4, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, 65, 16, 8, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_cq(test, 258, 16, 8, NULL)), -EINVAL);
}

static int resize(struct kunit *test, struct ib_cq *cq, u32 slots, size_t inlen)
{
	struct irdma_resize_cq_req req[2] = { { RING(2) } };

	offer_cq(test, RING(2), 4);
	return IRDMA_VERBS_OPS.resize_user_cq(cq, slots, &call(test, req, inlen, 0)->driver_udata);
}

static void resize_requests(struct kunit *test)
{
	const struct irdma_cmd_cq *cmd = &irdma_fake.last[IRDMA_CMD_MODIFY_CQ].cq;
	struct ib_cq *cq = user_cq(test, 64, 16, 8, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	KUNIT_EXPECT_EQ(test, resize(test, cq, 512, 4), -EINVAL);
	KUNIT_EXPECT_EQ(test, resize(test, cq, 514, 8), -EINVAL);
	irdma_fake.refuse = IRDMA_CMD_MODIFY_CQ;
	KUNIT_EXPECT_EQ(test, resize(test, cq, 512, 8), -EREMOTEIO);
	KUNIT_EXPECT_EQ(test, cq->cqe, 64);

	irdma_fake.refuse = IRDMA_FAKE_NO_COMMAND;
	KUNIT_EXPECT_EQ(test, resize(test, cq, 32, 16), 0);
	KUNIT_EXPECT_EQ(test, resize(test, cq, 512, 8), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->slots), 512);
	KUNIT_EXPECT_EQ(test, irdma_fake_pble(le64_to_cpu(cmd->first_pble) + 3),
			hca_fake_user_bus(RING(2) + 3 * SZ_4K));
}

/* Its memory has 512 quanta for sends and 128 for receives. */
static struct ib_qp *user_qp(struct kunit *test, struct ib_qp_cap cap, size_t inlen, size_t outlen,
			     const char *reply)
{
	struct irdma_create_qp_req req[2] = { { RING(3), 0x1122334455667788 } };
	struct ib_cq *cq = user_cq(test, 64, 16, 8, NULL);
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC, .send_cq = cq, .recv_cq = cq, .cap = cap,
	};
	struct uverbs_attr_bundle *attrs = call(test, req, inlen, outlen);
	struct ib_mr *mr = offer(test, RING(3), 5 * SZ_4K + 64,
				 (struct irdma_mem_reg_req) { IRDMA_MEMREG_TYPE_QP, 0, 1, 4 });
	struct ib_qp *qp;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	qp = hca_make_qp(test, irdma_fake.pd, &init, &attrs->driver_udata);
	if (reply)
		expect_reply(test, attrs, reply);

	/* Only a QP keeps the memory after this. */
	hca_destroy_mr(test, mr);
	return qp;
}

static const struct ib_qp_cap small = { 4, 4, 1, 1 };

static void qp_requests(struct kunit *test)
{
	const struct irdma_qp_context *context;
	struct ib_qp *qp;

	KUNIT_EXPECT_EQ(test, PTR_ERR(user_qp(test, small, 8, 24, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_qp(test, small, 16, 20, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_qp(test, (struct ib_qp_cap) { 128, 4, 1, 1 }, 16, 24,
					      NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_qp(test, (struct ib_qp_cap) { 4, 128, 1, 1 }, 16, 24,
					      NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_qp(test, (struct ib_qp_cap) { BIT(31), 4, 1, 1 }, 16, 24,
					      NULL)), -EINVAL);
	KUNIT_EXPECT_NULL(test, hca_fake_pinned(RING(3)));

	for (size_t inlen = 16; inlen <= 40; inlen += 8) {
		qp = user_qp(test, (struct ib_qp_cap) { 127, 127, 1, 1 }, inlen, 24 + inlen - 16,
			     "..000000 00010000 80000000 00000000 00000000 07");
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	}
	KUNIT_EXPECT_NOT_NULL(test, hca_fake_pinned(RING(3)));

	context = irdma_fake_context(test, qp);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(context->cookie), 0x1122334455667788);
	KUNIT_EXPECT_EQ(test, irdma_fake_pble(le64_to_cpu(context->sq)),
			hca_fake_user_bus(RING(3)));
	KUNIT_EXPECT_EQ(test, irdma_fake_pble(le64_to_cpu(context->rq)),
			hca_fake_user_bus(RING(3) + 4 * SZ_4K));
	KUNIT_EXPECT_EQ(test, le64_to_cpu(irdma_fake.last[IRDMA_CMD_CREATE_QP].qp.shadow),
			hca_fake_user_bus(RING(3) + 5 * SZ_4K));
	KUNIT_EXPECT_EQ_MSG(test, le64_to_cpu(context->rights) &
			    (IRDMA_CTX_PRIVILEGED | IRDMA_CTX_FAST_REG), 0,
			    "a process could reach all of memory");
}

static void an_older_provider_sends_the_sizes_of_its_rings(struct kunit *test)
{
	open_context(test, 0);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test,
				     user_qp(test, (struct ib_qp_cap) { 256, 128, 1, 1 }, 16, 24,
					     "..000000 00010000 80000000 00000000 00000000 07"));
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_qp(test, (struct ib_qp_cap) { 200, 128, 1, 1 }, 16, 24,
					      NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(user_qp(test, small, 16, 24, NULL)), -EINVAL);
}

static int move(struct kunit *test, struct ib_qp *qp, enum ib_qp_state state, const char *request,
		size_t inlen, size_t outlen)
{
	struct ib_qp_attr attr = irdma_fake_attr(state);
	struct uverbs_attr_bundle *attrs;
	u8 req[16];
	int err;

	hca_unhex(test, req, sizeof(req), request);
	attrs = call(test, req, inlen, outlen);
	err = IRDMA_VERBS_OPS.modify_qp(qp, &attr, hca_required_attrs(IB_QPT_RC, state),
					&attrs->driver_udata);
	if (!err)
		expect_reply(test, attrs, "");
	return err;
}

static void modify_requests(struct kunit *test)
{
	const struct irdma_cmd_flush *cmd = &irdma_fake.last[IRDMA_CMD_FLUSH].flush;
	struct ib_qp *qp = user_qp(test, small, 16, 24, NULL);
	u64 both = IRDMA_FLUSH_SQ | IRDMA_FLUSH_RQ;
	unsigned int since;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_INIT, "", 0, 0), 0);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_RTR, "", 8, 24), 0);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_RTS, "", 16, 32), 0);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_ERR, "", 4, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_ERR, "000001", 8, 0), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_ERR, "", 8, 24), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->header) & both, both);

	/* The provider asks again for what it has posted since. */
	since = irdma_fake.commands;
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_ERR, "0100", 8, 0), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->header) & both, IRDMA_FLUSH_SQ);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_ERR, "0001", 8, 0), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(cmd->header) & both, IRDMA_FLUSH_RQ);
	irdma_fake_expect_history(test, since, "22 22");
}

/* A provider does not rewind its rings, so the device would carry out old requests again. */
static void a_used_qp_does_not_start_again(struct kunit *test)
{
	struct ib_qp *qp = user_qp(test, small, 16, 24, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_INIT, "", 0, 0), 0);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_RESET, "", 0, 0), 0);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_INIT, "", 0, 0), 0);
	irdma_fake.user_byte = 0x80;
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_RESET, "", 0, 0), 0);
	KUNIT_EXPECT_EQ(test, move(test, qp, IB_QPS_INIT, "", 0, 0), -EINVAL);
}

static struct kunit_case user_cases[] = {
	KUNIT_CASE(context_requests),
	KUNIT_CASE(only_the_doorbell_page_can_be_mapped),
	KUNIT_CASE(pd_and_ah_replies),
	KUNIT_CASE(region_requests),
	KUNIT_CASE(cq_requests),
	KUNIT_CASE(resize_requests),
	KUNIT_CASE(qp_requests),
	KUNIT_CASE(an_older_provider_sends_the_sizes_of_its_rings),
	KUNIT_CASE(modify_requests),
	KUNIT_CASE(a_used_qp_does_not_start_again),
	{}
};

static struct kunit_suite user_suite = {
	.name = "irdma_user",
	.init = irdma_fake_init,
	.test_cases = user_cases,
};

kunit_test_suite(user_suite);
