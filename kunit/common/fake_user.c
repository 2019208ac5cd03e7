// SPDX-License-Identifier: GPL-2.0-only
/* What the uverbs layer hands to a driver. The buffers are in real user memory. */

#include <linux/mman.h>
#include <linux/uaccess.h>

#include "fake.h"
#include "rdma_core.h"
#include "uverbs.h"

/* @size is that of the driver's struct, which starts with the core's. */
struct ib_ucontext *hca_fake_context(struct kunit *test, struct ib_device *ibdev, size_t size)
{
	struct ib_ucontext *context = hca_test_alloc(test, size);

	context->device = ibdev;
	context->ufile = hca_test_alloc(test, sizeof(*context->ufile));
	mutex_init(&context->ufile->umap_lock);
	xa_init(&context->mmap_xa);
	return context;
}

/* A page of user memory that starts with @bytes. The rest is not zero. */
static void __user *user_page(struct kunit *test, const void *bytes, size_t size)
{
	unsigned long addr = kunit_vm_mmap(test, NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE,
					   MAP_ANONYMOUS | MAP_PRIVATE, 0);
	u8 *content = hca_test_alloc(test, PAGE_SIZE);

	KUNIT_ASSERT_TRUE(test, addr && !IS_ERR_VALUE(addr));
	memset(content, HCA_FAKE_UNWRITTEN, PAGE_SIZE);
	if (size)
		memcpy(content, bytes, size);
	KUNIT_ASSERT_EQ(test, copy_to_user((void __user *)addr, content, PAGE_SIZE), 0);
	return (void __user *)addr;
}

/* The arguments of one verb. As in the core, an empty buffer has no address. */
struct uverbs_attr_bundle *hca_fake_call(struct kunit *test, struct ib_ucontext *context,
					 const void *in, size_t inlen, size_t outlen)
{
	struct uverbs_attr_bundle *attrs = hca_test_alloc(test, sizeof(*attrs));

	attrs->context = context;
	attrs->driver_udata = (struct ib_udata) {
		.inbuf = inlen ? user_page(test, in, inlen) : NULL,
		.inlen = inlen,
		.outbuf = outlen ? user_page(test, NULL, 0) : NULL,
		.outlen = outlen,
	};
	return attrs;
}

/* A copy of the reply buffer. The test fails if anything was written behind it. */
const void *hca_fake_reply(struct kunit *test, const struct ib_udata *udata)
{
	u8 *page = hca_test_alloc(test, PAGE_SIZE);

	if (!udata->outlen)
		return page;

	KUNIT_ASSERT_EQ(test, copy_from_user(page, udata->outbuf, PAGE_SIZE), 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(page + udata->outlen, HCA_FAKE_UNWRITTEN,
					   PAGE_SIZE - udata->outlen));
	return page;
}

struct vm_area_struct *hca_fake_vma(struct kunit *test, u64 offset, size_t size, vm_flags_t flags)
{
	struct vm_area_struct *vma = hca_test_alloc(test, sizeof(*vma));

	vma->vm_start = SZ_1G;
	vma->vm_end = SZ_1G + size;
	vma->vm_pgoff = offset >> PAGE_SHIFT;
	vma->vm_page_prot = vm_get_page_prot(flags);
	vm_flags_init(vma, flags);
	return vma;
}

int hca_fake_mmap_io(struct ib_ucontext *context, struct vm_area_struct *vma, unsigned long pfn,
		     unsigned long size, pgprot_t prot, struct rdma_user_mmap_entry *entry)
{
	KUNIT_EXPECT_EQ(hca_fake.test, size, vma->vm_end - vma->vm_start);
	/* Without its entry, a mapping would not keep the offer alive. */
	KUNIT_EXPECT_NOT_NULL(hca_fake.test, entry);
	vma->vm_page_prot = prot;
	hca_fake.mapped_pfn = pfn;
	return 0;
}
