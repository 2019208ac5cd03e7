/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lets code that is written for the newest kernel build on older ones. Every
 * driver file gets this header first, from the command line. HCA_HAVE_NAME is
 * defined where probes/name.c compiles; macros are tested for directly.
 */
#ifndef HCA_COMPAT_H
#define HCA_COMPAT_H

/* Has to precede the kernel's headers, so a driver file would come too late. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/slab.h>

#ifndef HCA_HAVE_NAMESPACE_STRING
#undef MODULE_IMPORT_NS
#define MODULE_IMPORT_NS(ns) MODULE_INFO(import_ns, ns)
#undef EXPORT_SYMBOL_NS_GPL
#ifdef HCA_HAVE_EXPORT_LICENSE
#define EXPORT_SYMBOL_NS_GPL(sym, ns) __EXPORT_SYMBOL(sym, "GPL", ns)
#else
#define EXPORT_SYMBOL_NS_GPL(sym, ns) __EXPORT_SYMBOL(sym, "_gpl", ns)
#endif
#endif

#ifndef HCA_HAVE_SOCKADDR_UNSIZED
#define sockaddr_unsized sockaddr
#endif

#ifndef HCA_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/* Without these, no exporter takes pinned memory back, so there is nothing to guard. */
#ifndef HCA_HAVE_REVOCABLE_DMABUF
#include <rdma/ib_umem.h>

#define ib_umem_dmabuf_get_pinned_revocable_and_lock ib_umem_dmabuf_get_pinned
#define ib_umem_dmabuf_set_revoke_locked(umem, revoke, data) \
	((void)(umem), (void)(revoke), (void)(data))
#define ib_umem_dmabuf_revoke_lock(umem) ((void)(umem))
#define ib_umem_dmabuf_revoke_unlock(umem) ((void)(umem))
#endif

/* The function of that name was in a module of its own, which nothing may have loaded. */
#ifndef HCA_HAVE_CRC32C
#include <linux/crc32.h>
#include <linux/crc32c.h>

#define crc32c __crc32c_le
#endif

#ifndef HCA_HAVE_HRTIMER_SETUP
#include <linux/hrtimer.h>

#define hrtimer_setup(timer, expired, clock, mode) do {	\
	struct hrtimer *hca_timer = (timer);		\
							\
	hrtimer_init(hca_timer, clock, mode);		\
	hca_timer->function = (expired);		\
} while (0)
#endif

/* The type of a binary file in sysfs, which older kernels do not take as const. */
#ifdef HCA_HAVE_CONST_BIN_ATTRIBUTE
#define HCA_BIN_ATTRIBUTE const struct bin_attribute
#else
#include <linux/sysfs.h>

#define HCA_BIN_ATTRIBUTE typeof(**((const struct attribute_group *)NULL)->bin_attrs)
#endif

#ifndef kzalloc_obj
#define hca_kzalloc_obj(object, gfp, ...) kzalloc(sizeof(object), gfp)
#define kzalloc_obj(object, ...) hca_kzalloc_obj(object, ##__VA_ARGS__, GFP_KERNEL)
#endif

#ifndef HCA_HAVE_PCIM_IOMAP_REGION
#include <linux/pci.h>

static inline void __iomem *pcim_iomap_region(struct pci_dev *pdev, int bar, const char *name)
{
	int err = pcim_iomap_regions(pdev, BIT(bar), name);

	return err ? IOMEM_ERR_PTR(err) : pcim_iomap_table(pdev)[bar];
}
#endif

#ifndef HCA_HAVE_CURR_PORT_STATE
#include <rdma/ib_verbs.h>

static inline enum ib_port_state ib_get_curr_port_state(struct net_device *netdev)
{
	if (netif_running(netdev) && netif_carrier_ok(netdev))
		return IB_PORT_ACTIVE;
	return IB_PORT_DOWN;
}
#endif

/* An entry of struct ib_device_ops; it brings its own comma. */
#ifdef HCA_HAVE_ROBUST_UDATA
#define HCA_OPS_ROBUST_UDATA .uverbs_robust_udata = true,
#else
#define HCA_OPS_ROBUST_UDATA
#endif

/* Whether the core turns a netdev's link changes into port events. */
#ifdef HCA_HAVE_CORE_PORT_EVENTS
#define HCA_CORE_SENDS_PORT_EVENTS true
#else
#define HCA_CORE_SENDS_PORT_EVENTS false
#endif

#ifndef HCA_HAVE_MANA_DRIVER_ID
#define RDMA_DRIVER_MANA 20
#endif

/*
 * Whether the mana Ethernet driver makes one auxiliary device for raw packet and
 * another for RoCE. The names in sysfs changed when it began to.
 */
#ifdef HCA_HAVE_MANA_RDMA_PROBE
#define HCA_MANA_SPLITS_DEVICES true
#else
#define HCA_MANA_SPLITS_DEVICES false
#endif

/* Whether it lets a child use the RDMA device at all. */
#ifdef HCA_HAVE_MANA_RDMA_DEVICE
#define HCA_MANA_HAS_ROCE true
#else
#define HCA_MANA_HAS_ROCE false
#endif

/*
 * A verb whose signature has changed is written in its newest form. Ahead of
 * the ops table, HCA_ADAPT_VERB(fn) defines fn_op in the form that this kernel
 * calls, and the table takes that.
 */
#ifdef HCA_HAVE_CREATE_CQ_BUNDLE
#define HCA_ADAPT_CREATE_CQ(fn)							\
static int fn##_op(struct ib_cq *cq, const struct ib_cq_init_attr *attr,	\
		   struct uverbs_attr_bundle *attrs)				\
{										\
	return fn(cq, attr, attrs);						\
}
#else
#include <rdma/uverbs_ioctl.h>

/* A verb's udata always sits in a bundle; a kernel caller has neither. */
static inline struct uverbs_attr_bundle *hca_udata_bundle(struct ib_udata *udata)
{
	return udata ? container_of(udata, struct uverbs_attr_bundle, driver_udata) : NULL;
}

#define HCA_ADAPT_CREATE_CQ(fn)							\
static int fn##_op(struct ib_cq *cq, const struct ib_cq_init_attr *attr,	\
		   struct ib_udata *udata)					\
{										\
	return fn(cq, attr, hca_udata_bundle(udata));				\
}
#endif

#ifdef HCA_HAVE_RESIZE_USER_CQ
#define HCA_ADAPT_RESIZE_CQ(fn)							\
static int fn##_op(struct ib_cq *cq, unsigned int entries, struct ib_udata *udata) \
{										\
	return fn(cq, entries, udata);						\
}
#else
#include <rdma/ib_verbs.h>

/* Here the kernel can call it too, without udata. */
#define resize_user_cq resize_cq
#define HCA_ADAPT_RESIZE_CQ(fn)							\
static int fn##_op(struct ib_cq *cq, int entries, struct ib_udata *udata)	\
{										\
	return fn(cq, entries, udata);						\
}
#endif

#ifdef HCA_HAVE_REG_USER_MR_DMAH
#define HCA_ADAPT_REG_USER_MR(fn)						\
static struct ib_mr *fn##_op(struct ib_pd *pd, u64 start, u64 length, u64 iova,	\
			     int access, struct ib_dmah *dmah,			\
			     struct ib_udata *udata)				\
{										\
	return fn(pd, start, length, iova, access, dmah, udata);		\
}
#else
struct ib_dmah;

#define HCA_ADAPT_REG_USER_MR(fn)						\
static struct ib_mr *fn##_op(struct ib_pd *pd, u64 start, u64 length, u64 iova,	\
			     int access, struct ib_udata *udata)		\
{										\
	return fn(pd, start, length, iova, access, NULL, udata);		\
}
#endif

/* The driver's form takes no bundle and no udata, since this verb has no driver data. */
#if defined(HCA_HAVE_REG_USER_MR_DMAH)
#define HCA_ADAPT_REG_DMABUF(fn)						\
static struct ib_mr *fn##_op(struct ib_pd *pd, u64 offset, u64 length, u64 iova, \
			     int fd, int access, struct ib_dmah *dmah,		\
			     struct uverbs_attr_bundle *attrs)			\
{										\
	return fn(pd, offset, length, iova, fd, access, dmah);			\
}
#elif defined(HCA_HAVE_REG_DMABUF_UDATA)
#define HCA_ADAPT_REG_DMABUF(fn)						\
static struct ib_mr *fn##_op(struct ib_pd *pd, u64 offset, u64 length, u64 iova, \
			     int fd, int access, struct ib_udata *udata)	\
{										\
	return fn(pd, offset, length, iova, fd, access, NULL);			\
}
#else
#define HCA_ADAPT_REG_DMABUF(fn)						\
static struct ib_mr *fn##_op(struct ib_pd *pd, u64 offset, u64 length, u64 iova, \
			     int fd, int access, struct uverbs_attr_bundle *attrs) \
{										\
	return fn(pd, offset, length, iova, fd, access, NULL);			\
}
#endif

#endif /* HCA_COMPAT_H */
