/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface of the mana Ethernet driver, in one form for all kernels. It is
 * apart from compat.h because only a kernel with that driver has the headers.
 */
#ifndef HCA_COMPAT_MANA_H
#define HCA_COMPAT_MANA_H

#include <net/mana/mana_auxiliary.h>

#ifdef HCA_HAVE_MANA_RDMA_DEVICE
static inline struct gdma_queue *hca_mana_create_eq(struct gdma_dev *gd,
						    struct gdma_queue_spec *spec, int vector)
{
	struct gdma_queue *eq;
	int err;

	spec->eq.msix_index = vector;
	err = mana_gd_create_mana_eq(gd, spec, &eq);
	return err ? ERR_PTR(err) : eq;
}
#else
/* No device of this kernel gets as far as calling these, which it does not export. */
static inline struct gdma_queue *hca_mana_create_eq(struct gdma_dev *gd,
						    struct gdma_queue_spec *spec, int vector)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static inline void hca_mana_destroy_queue(struct gdma_context *gc, struct gdma_queue *queue)
{
}

#define mana_gd_destroy_queue hca_mana_destroy_queue
#endif

/*
 * Where the Ethernet device's child serves the RDMA device too, it also has to
 * register it. Returns that device, NULL if there is none for it, or an ERR_PTR().
 */
#if defined(HCA_HAVE_MANA_RDMA_DEVICE) && !defined(HCA_HAVE_MANA_RDMA_PROBE)
static inline struct gdma_dev *hca_mana_adopt_rdma(struct gdma_context *gc)
{
	int err;

	if (gc->mana_ib.dev_id.type != GDMA_DEVICE_MANA_IB)
		return NULL;
	err = mana_gd_register_device(&gc->mana_ib);
	return err ? ERR_PTR(err) : &gc->mana_ib;
}

static inline void hca_mana_disown_rdma(struct gdma_dev *gd)
{
	mana_gd_deregister_device(gd);
}
#else
static inline struct gdma_dev *hca_mana_adopt_rdma(struct gdma_context *gc)
{
	return NULL;
}

static inline void hca_mana_disown_rdma(struct gdma_dev *gd)
{
}
#endif

/* Without these calls, each vector has its interrupt for as long as the function. */
#ifndef HCA_HAVE_MANA_GET_GIC
static inline struct gdma_irq_context *mana_gd_get_gic(struct gdma_context *gc, bool exclusive,
						       int *vector)
{
	return NULL;
}

static inline void mana_gd_put_gic(struct gdma_context *gc, bool exclusive, int vector)
{
}
#endif

#ifndef HCA_HAVE_MANA_CFG_VPORT_CHECK
static inline int hca_mana_cfg_vport(struct mana_port_context *port, u32 pdn, u32 doorbell,
				     bool check_channels)
{
	return mana_cfg_vport(port, pdn, doorbell);
}

#define mana_cfg_vport hca_mana_cfg_vport
#endif

#ifdef HCA_HAVE_MANA_PORT_EQS
static inline struct gdma_queue *hca_mana_port_eq(struct mana_port_context *port, u32 vector)
{
	return port->eqs[vector % port->num_queues].eq;
}
#else
/* All ports share one set of EQs, which is always there. */
static inline struct gdma_queue *hca_mana_port_eq(struct mana_port_context *port, u32 vector)
{
	return port->ac->eqs[vector].eq;
}

static inline int mana_create_eq(struct mana_port_context *port)
{
	return 0;
}

static inline void mana_destroy_eq(struct mana_port_context *port)
{
}
#endif

/* The first word of the device's capabilities, where the Ethernet driver keeps it. */
static inline u64 hca_mana_device_caps(const struct gdma_context *gc)
{
#ifdef HCA_HAVE_MANA_DEVICE_CAPS
	return gc->pf_cap_flags1;
#else
	return 0;
#endif
}

/* Whether the Ethernet driver is taking the function through a reset. */
static inline bool hca_mana_in_reset(const struct gdma_context *gc)
{
#ifdef HCA_HAVE_MANA_IN_SERVICE
	return test_bit(GC_IN_SERVICE, &gc->flags);
#else
	return false;
#endif
}

#endif /* HCA_COMPAT_MANA_H */
