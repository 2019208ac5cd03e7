/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interface of the ice Ethernet driver, in its newest form for all kernels.
 * It is apart from compat.h because i40e and idpf reuse some of its names.
 */
#ifndef HCA_COMPAT_ICE_H
#define HCA_COMPAT_ICE_H

#include <linux/irq.h>
#include <linux/pci.h>
#include <linux/uaccess.h>

struct hca_ice_function {
	struct net_device *netdev;
	void __iomem *regs;
	u8 number;
	u16 vsi;
};

#ifdef HCA_HAVE_ICE_PUBLIC
#include <linux/net/intel/iidc_rdma.h>
#include <linux/net/intel/iidc_rdma_ice.h>

/* The driver's name in sysfs changed along with the interface. */
#define HCA_ICE_DRIVER_NAME "gen_2"

static inline struct iidc_rdma_core_dev_info *hca_ice_of(struct auxiliary_device *adev)
{
	return container_of(adev, struct iidc_rdma_core_auxiliary_dev, adev)->cdev_info;
}

/* Returns NULL, or the member of ice's private structs that is not where it should be. */
static inline const char *hca_ice_describe(struct iidc_rdma_core_dev_info *ice,
					   struct pci_dev *pdev, struct hca_ice_function *function)
{
	const struct iidc_rdma_priv_dev_info *info = ice->iidc_priv;

	function->netdev = info->netdev;
	function->regs = info->hw_addr;
	function->number = info->pf_id;
	function->vsi = info->vport_id;
	return NULL;
}

static inline void hca_ice_get_qos(struct iidc_rdma_core_dev_info *ice,
				   struct iidc_rdma_qos_params *qos)
{
	const struct iidc_rdma_priv_dev_info *info = ice->iidc_priv;

	*qos = info->qos_info;
}

/* @nth counts the vectors that the caller has already. */
static inline int hca_ice_get_vector(struct iidc_rdma_core_dev_info *ice, u32 nth,
				     struct msix_entry *vector)
{
	return ice_alloc_rdma_qvector(ice, vector);
}

#define hca_ice_put_vector ice_free_rdma_qvector
#else
/*
 * This ice hands over its private struct ice_pf, which no installed header
 * describes. The offsets come from the target kernel's BTF; see ice/layout.py.
 */
#include <linux/net/intel/iidc.h>

#include "hca-ice.h"

#define HCA_ICE_DRIVER_NAME NULL

#define iidc_rdma_core_dev_info			ice_pf
#define iidc_rdma_core_auxiliary_drv		iidc_auxiliary_drv
#define iidc_rdma_event				iidc_event
#define iidc_rdma_qos_params			iidc_qos_params
#define IIDC_RDMA_EVENT_AFTER_MTU_CHANGE	IIDC_EVENT_AFTER_MTU_CHANGE
#define IIDC_RDMA_EVENT_BEFORE_TC_CHANGE	IIDC_EVENT_BEFORE_TC_CHANGE
#define IIDC_RDMA_EVENT_AFTER_TC_CHANGE		IIDC_EVENT_AFTER_TC_CHANGE
#define IIDC_RDMA_EVENT_CRIT_ERR		IIDC_EVENT_CRIT_ERR
#define IIDC_FUNC_RESET				IIDC_PFR
#define hca_ice_get_qos				ice_get_qos_params

#define HCA_ICE_FUNCTIONS	8
#define HCA_ICE_VSIS		768

static inline struct ice_pf *hca_ice_of(struct auxiliary_device *adev)
{
	return container_of(adev, struct iidc_auxiliary_dev, adev)->pf;
}

/* Fails, where a plain load would fault, if an earlier offset has given a wild pointer. */
static inline bool hca_ice_peek(void *value, size_t size, const void *base, size_t offset)
{
	return base && !copy_from_kernel_nofault(value, base + offset, size);
}

static inline void *hca_ice_pointer(const void *base, size_t offset)
{
	void *pointer;

	return hca_ice_peek(&pointer, sizeof(pointer), base, offset) ? pointer : NULL;
}

/* ice has set some vectors aside. Where it got fewer than it counts, the rest are zero. */
static inline int hca_ice_get_vector(struct ice_pf *pf, u32 nth, struct msix_entry *vector)
{
	const void *table = hca_ice_pointer(pf, HCA_ICE_PF_MSIX_ENTRIES);
	struct pci_dev *pdev = hca_ice_pointer(pf, HCA_ICE_PF_PDEV);
	u16 first, count;

	if (!hca_ice_peek(&first, sizeof(first), pf, HCA_ICE_PF_RDMA_BASE_VECTOR) ||
	    !hca_ice_peek(&count, sizeof(count), pf, HCA_ICE_PF_NUM_RDMA_MSIX) ||
	    first + count > pci_msix_vec_count(pdev))
		return -EPROTO;
	if (nth >= count)
		return -ENOSPC;
	if (!hca_ice_peek(vector, sizeof(*vector), table, (first + nth) * sizeof(*vector)))
		return -EPROTO;
	if (!vector->vector)
		return -ENOSPC;
	if (pci_irq_vector(pdev, vector->entry) != vector->vector || irq_has_action(vector->vector))
		return -EPROTO;
	return 0;
}

static inline void hca_ice_put_vector(struct ice_pf *pf, struct msix_entry *vector)
{
}

static inline const char *hca_ice_describe_vsi(struct ice_pf *pf, struct pci_dev *pdev,
					       struct hca_ice_function *function)
{
	const void *vsi = hca_ice_pointer(hca_ice_pointer(pf, HCA_ICE_PF_VSI), 0);
	size_t parent = offsetof(struct net_device, dev.parent);

	if (hca_ice_pointer(vsi, HCA_ICE_VSI_BACK) != pf)
		return "ice_vsi.back";

	function->netdev = hca_ice_pointer(vsi, HCA_ICE_VSI_NETDEV);
	if (hca_ice_pointer(function->netdev, parent) != &pdev->dev)
		return "ice_vsi.netdev";
	if (!hca_ice_peek(&function->vsi, sizeof(function->vsi), vsi, HCA_ICE_VSI_VSI_NUM) ||
	    function->vsi >= HCA_ICE_VSIS)
		return "ice_vsi.vsi_num";
	return NULL;
}

/* Holds each value against what the PCI core knows, or else against its range. */
static inline const char *hca_ice_describe(struct ice_pf *pf, struct pci_dev *pdev,
					   struct hca_ice_function *function)
{
	const void *hw = (void *)pf + HCA_ICE_PF_HW;
	void __iomem *const *bars = pcim_iomap_table(pdev);
	struct msix_entry vector;
	int err = 0;

	if (pci_get_drvdata(pdev) != pf || hca_ice_pointer(pf, HCA_ICE_PF_PDEV) != pdev)
		return "ice_pf.pdev";

	function->regs = (__force void __iomem *)hca_ice_pointer(hw, HCA_ICE_HW_HW_ADDR);
	if (!bars || !bars[0] || function->regs != bars[0])
		return "ice_hw.hw_addr";
	if (!hca_ice_peek(&function->number, sizeof(function->number), hw, HCA_ICE_HW_PF_ID) ||
	    function->number >= HCA_ICE_FUNCTIONS)
		return "ice_hw.pf_id";

	for (u32 nth = 0; !err; nth++)
		err = hca_ice_get_vector(pf, nth, &vector);
	if (err != -ENOSPC)
		return "ice_pf.msix_entries";
	return hca_ice_describe_vsi(pf, pdev, function);
}
#endif

#endif /* HCA_COMPAT_ICE_H */
