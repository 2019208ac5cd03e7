/* SPDX-License-Identifier: GPL-2.0-only */
/* The tests' side of the fakes that every driver needs: a bus, and a user. */
#ifndef HCA_KUNIT_FAKE_H
#define HCA_KUNIT_FAKE_H

#include <kunit/test.h>
#include <rdma/uverbs_ioctl.h>

/* What a reply buffer, and the bytes behind it, hold before a verb runs. */
#define HCA_FAKE_UNWRITTEN 0xee

/**
 * struct hca_fake - the state of the fakes, which each test starts afresh
 * @test: the running test
 * @fail_in: if not 0, counts mappings and pins down, and the last one fails
 * @run: how many bytes of user memory are contiguous on the bus; a power of two
 * @mapped_pfn: the page that was last mapped into user space
 */
struct hca_fake {
	struct kunit *test;
	unsigned int fail_in;
	u64 run;
	unsigned long mapped_pfn;
};

extern struct hca_fake hca_fake;

/* Fails the test. Unlike KUNIT_FAIL(), it may be used under a driver's spinlock. */
#define hca_fake_fail(format, ...) do {			\
	pr_err("# " format "\n", ##__VA_ARGS__);	\
	kunit_set_failure(hca_fake.test);		\
} while (0)

/* fake_bus.c */
int hca_fake_init(struct kunit *test);
void *hca_fake_bus(dma_addr_t dma, size_t size);
unsigned int hca_fake_held(void);
dma_addr_t hca_fake_user_bus(u64 addr);
const struct ib_umem *hca_fake_pinned(u64 addr);

/* fake_user.c */
struct ib_ucontext *hca_fake_context(struct kunit *test, struct ib_device *ibdev, size_t size);
struct uverbs_attr_bundle *hca_fake_call(struct kunit *test, struct ib_ucontext *context,
					 const void *in, size_t inlen, size_t outlen);
const void *hca_fake_reply(struct kunit *test, const struct ib_udata *udata);
struct vm_area_struct *hca_fake_vma(struct kunit *test, u64 offset, size_t size, vm_flags_t flags);

/* objects.c; what these make lasts until the test ends, and a failure gives an ERR_PTR() */
struct ib_ucontext *hca_make_context(struct kunit *test, struct ib_device *ibdev,
				     struct uverbs_attr_bundle *attrs);
struct ib_pd *hca_make_pd(struct kunit *test, struct ib_device *ibdev, struct ib_udata *udata);
struct ib_cq *hca_make_cq(struct kunit *test, struct ib_device *ibdev, u32 depth,
			  unsigned int *events, struct uverbs_attr_bundle *attrs);
struct ib_qp *hca_make_qp(struct kunit *test, struct ib_pd *pd, struct ib_qp_init_attr *init,
			  struct ib_udata *udata);
struct ib_ah *hca_make_ah(struct kunit *test, struct ib_pd *pd, struct rdma_ah_attr attr,
			  struct ib_udata *udata);
struct ib_mr *hca_keep_mr(struct kunit *test, struct ib_pd *pd, struct ib_mr *mr);
void hca_destroy_qp(struct kunit *test, struct ib_qp *qp);
void hca_destroy_mr(struct kunit *test, struct ib_mr *mr);
int hca_required_attrs(enum ib_qp_type type, enum ib_qp_state state);
struct rdma_ah_attr hca_fake_path(struct net_device *netdev);

/* hex.c */
size_t hca_unhex(struct kunit *test, void *bytes, size_t size, const char *hex);
void hca_expect_hex(struct kunit *test, const void *bytes, size_t size, const char *hex);

/* Memory that lasts until the test ends. */
static inline void *hca_test_alloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

#endif
