// SPDX-License-Identifier: GPL-2.0-only

#include "common/mmap.h"
#include "fake.h"

#define BAR 0x38000000000ULL

struct fixture {
	struct ib_device ibdev;
	struct ib_ucontext *context;
	struct rdma_user_mmap_entry *offers[2];
	u64 offsets[2];
};

static int offers_init(struct kunit *test)
{
	struct fixture *f = hca_test_alloc(test, sizeof(*f));

	test->priv = f;
	f->ibdev.ops.mmap_free = hca_mmap_free;
	f->context = hca_fake_context(test, &f->ibdev, sizeof(*f->context));
	for (int i = 0; i < ARRAY_SIZE(f->offers); i++) {
		struct rdma_user_mmap_entry *offer = hca_mmap_offer(f->context, BAR + i * SZ_64K);

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, offer);
		f->offers[i] = offer;
		f->offsets[i] = rdma_user_mmap_get_offset(offer);
	}
	return hca_fake_init(test);
}

static void offers_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(f->offers); i++)
		rdma_user_mmap_entry_remove(f->offers[i]);
	/* An entry stays for as long as anything holds a reference to it. */
	KUNIT_EXPECT_TRUE(test, xa_empty(&f->context->mmap_xa));
}

static int map(struct kunit *test, u64 offset, size_t size, vm_flags_t flags)
{
	struct fixture *f = test->priv;

	return hca_mmap(f->context, hca_fake_vma(test, offset, size, VM_WRITE | flags));
}

static void each_offer_maps_its_own_page_uncached(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(f->offers); i++) {
		struct vm_area_struct *vma = hca_fake_vma(test, f->offsets[i], PAGE_SIZE,
							  VM_WRITE | VM_SHARED);
		pgprot_t uncached = pgprot_noncached(vma->vm_page_prot);

		KUNIT_ASSERT_EQ(test, hca_mmap(f->context, vma), 0);
		KUNIT_EXPECT_EQ(test, hca_fake.mapped_pfn, PHYS_PFN(BAR + i * SZ_64K));
		KUNIT_EXPECT_EQ(test, pgprot_val(vma->vm_page_prot), pgprot_val(uncached));
	}
}

static void only_what_was_offered_can_be_mapped(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, map(test, f->offsets[1] + PAGE_SIZE, PAGE_SIZE, VM_SHARED), -EINVAL);
	KUNIT_EXPECT_EQ(test, map(test, BAR, PAGE_SIZE, VM_SHARED), -EINVAL);
	KUNIT_EXPECT_EQ(test, map(test, f->offsets[0], 2 * PAGE_SIZE, VM_SHARED), -EINVAL);
	KUNIT_EXPECT_EQ(test, map(test, f->offsets[0], PAGE_SIZE, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, hca_fake.mapped_pfn, 0);
}

static void an_offer_ends(struct kunit *test)
{
	struct fixture *f = test->priv;

	rdma_user_mmap_entry_remove(f->offers[0]);
	f->offers[0] = NULL;
	KUNIT_EXPECT_EQ(test, map(test, f->offsets[0], PAGE_SIZE, VM_SHARED), -EINVAL);
	KUNIT_EXPECT_EQ(test, map(test, f->offsets[1], PAGE_SIZE, VM_SHARED), 0);
}

static struct kunit_case mmap_cases[] = {
	KUNIT_CASE(each_offer_maps_its_own_page_uncached),
	KUNIT_CASE(only_what_was_offered_can_be_mapped),
	KUNIT_CASE(an_offer_ends),
	{}
};

static struct kunit_suite mmap_suite = {
	.name = "hca_mmap",
	.init = offers_init,
	.exit = offers_exit,
	.test_cases = mmap_cases,
};

kunit_test_suite(mmap_suite);
