// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel has one of the forms that compat.h can bridge. Without this, a
 * form newer than we know would pass for the oldest one.
 */
#include <rdma/ib_verbs.h>

struct ib_dmah;

int cq_udata(struct ib_cq *cq, const struct ib_cq_init_attr *attr, struct ib_udata *udata);
int cq_bundle(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
	      struct uverbs_attr_bundle *attrs);
struct ib_mr *mr_plain(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
		       struct ib_udata *udata);
struct ib_mr *mr_dmah(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
		      struct ib_dmah *dmah, struct ib_udata *udata);

extern struct ib_device_ops ops;

static_assert(__same_type(*ops.create_cq, cq_udata) || __same_type(*ops.create_cq, cq_bundle));
static_assert(__same_type(*ops.reg_user_mr, mr_plain) || __same_type(*ops.reg_user_mr, mr_dmah));
static_assert(RDMA_DRIVER_ERDMA);
