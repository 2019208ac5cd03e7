// SPDX-License-Identifier: GPL-2.0-only
/* User contexts, with the negotiation of the ABI, and protection domains. */

#include "common/mmap.h"
#include "common/udata.h"
#include "verbs.h"

#define IRDMA_OLDEST_ABI	4
#define IRDMA_KNOWN_REQUESTS	(IRDMA_ALLOC_UCTX_USE_RAW_ATTR | IRDMA_SUPPORT_WQE_FORMAT_V2)

/* The bits of feature_flags. The second also gives a CQ's shadow area its own registration. */
#define IRDMA_HAS_RTS_EVENT	BIT(0)
#define IRDMA_HAS_CQ_RESIZE	BIT(1)

static struct irdma_context *to_irdma_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct irdma_context, ibcontext);
}

static int irdma_negotiate(struct irdma_context *context, struct ib_udata *udata)
{
	struct ib_device *ibdev = context->ibcontext.device;
	struct irdma_alloc_ucontext_req req;
	int err;

	if (udata->outlen == offsetofend(struct irdma_alloc_ucontext_resp, rsvd)) {
		ibdev_dbg(ibdev, "libi40iw is not supported; use rdma-core's irdma provider\n");
		return -EOPNOTSUPP;
	}
	if (udata->outlen < offsetofend(struct irdma_alloc_ucontext_resp, rsvd2))
		return -EINVAL;

	/* The reserved members go unchecked, since rdma-core 44 sends its stack in them. */
	err = hca_udata_read(udata, &req, rsvd8);
	if (err)
		return err;
	if (req.comp_mask & ~(u64)IRDMA_KNOWN_REQUESTS)
		return -EOPNOTSUPP;
	if (req.userspace_ver < IRDMA_OLDEST_ABI || req.userspace_ver > IRDMA_ABI_VER) {
		ibdev_dbg(ibdev, "a provider asks for ABI %u\n", req.userspace_ver);
		return -EINVAL;
	}

	context->raw_sizes = req.comp_mask & IRDMA_ALLOC_UCTX_USE_RAW_ATTR;
	return 0;
}

int irdma_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct irdma_context *context = to_irdma_context(ibcontext);
	struct irdma_dev *dev = to_irdma_dev(ibcontext->device);
	phys_addr_t page = pci_resource_start(dev->parent->pdev, 0) + dev->reg->user_page;
	const struct irdma_limits *limits = dev->limits;
	struct irdma_alloc_ucontext_resp resp = {
		.kernel_ver = IRDMA_ABI_VER,
		.hw_rev = dev->gen,
		.comp_mask = IRDMA_ALLOC_UCTX_MIN_HW_WQ_SIZE | IRDMA_ALLOC_UCTX_MAX_HW_SRQ_QUANTA,
		.max_hw_wq_frags = limits->sges,
		.max_hw_read_sges = limits->read_sges,
		.max_hw_inline = limits->inline_size,
		.max_hw_wq_quanta = limits->sq_quanta,
		.max_hw_rq_quanta = limits->rq_quanta,
		.max_hw_sq_chunk = limits->quanta_per_wr,
		.min_hw_wq_size = limits->min_wq_size,
		.min_hw_cq_size = limits->min_cqes,
		/* A provider checks a CQ's size first, and then works out and pins the ring. */
		.max_hw_cq_size = irdma_most_completions(limits) + 1,
	};
	int err = irdma_negotiate(context, udata);

	if (err)
		return err;
	if (context->raw_sizes)
		resp.comp_mask |= IRDMA_ALLOC_UCTX_USE_RAW_ATTR;

	switch (dev->gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		resp.feature_flags = IRDMA_HAS_RTS_EVENT | IRDMA_HAS_CQ_RESIZE;
		break;
	}

	xa_init(&context->buffers);
	context->doorbells = hca_mmap_offer(ibcontext, page);
	if (IS_ERR(context->doorbells))
		return PTR_ERR(context->doorbells);

	resp.db_mmap_key = rdma_user_mmap_get_offset(context->doorbells);
	err = hca_udata_write(udata, &resp);
	if (err)
		rdma_user_mmap_entry_remove(context->doorbells);
	return err;
}

void irdma_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct irdma_context *context = to_irdma_context(ibcontext);

	rdma_user_mmap_entry_remove(context->doorbells);
	xa_destroy(&context->buffers);
}

/* Only for a driver that has this verb does the core take contexts away at an unbind. */
void irdma_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

/* The device has no object for a PD: it only compares the numbers. */
int irdma_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibpd->device);
	struct irdma_alloc_pd_resp resp = {};
	int ret;

	if (udata && udata->outlen < sizeof(resp))
		return -EINVAL;
	ret = hca_udata_none(udata) ?: hca_ids_alloc(&dev->pds, GFP_KERNEL);
	if (ret < 0)
		return ret;

	resp.pd_id = ret;
	container_of(ibpd, struct irdma_pd, ibpd)->number = ret;
	ret = udata ? hca_udata_write(udata, &resp) : 0;
	if (ret)
		hca_ids_free(&dev->pds, resp.pd_id);
	return ret;
}

int irdma_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	hca_ids_free(&to_irdma_dev(ibpd->device)->pds, irdma_pd_number(ibpd));
	return 0;
}
