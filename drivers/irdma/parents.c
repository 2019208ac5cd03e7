// SPDX-License-Identifier: GPL-2.0-only
/* Each generation has its own Ethernet driver. Kbuild says which of them the kernel has. */

#include <linux/pci.h>

#include "parent.h"

#define IRDMA_HAS_ICE	__is_defined(IRDMA_PARENT_ICE)
#define IRDMA_HAS_I40E	__is_defined(IRDMA_PARENT_I40E)

void irdma_parent_get_qos(struct irdma_parent *parent, struct irdma_qos *qos)
{
	switch (parent->gen) {
	case IRDMA_GEN1:
		if (IRDMA_HAS_I40E)
			irdma_i40e_get_qos(parent, qos);
		break;
	case IRDMA_GEN2:
		if (IRDMA_HAS_ICE)
			irdma_ice_get_qos(parent, qos);
		break;
	}
}

/* i40e makes the queue sets and steers the packets without being asked. */
static __always_inline bool irdma_is_on_ice(const struct irdma_parent *parent)
{
	switch (parent->gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		return true;
	}
	return false;
}

int irdma_parent_add_qset(struct irdma_parent *parent, struct irdma_qset *qset)
{
	return IRDMA_HAS_ICE && irdma_is_on_ice(parent) ? irdma_ice_add_qset(parent, qset) : 0;
}

int irdma_parent_del_qset(struct irdma_parent *parent, const struct irdma_qset *qset)
{
	return IRDMA_HAS_ICE && irdma_is_on_ice(parent) ? irdma_ice_del_qset(parent, qset) : 0;
}

int irdma_parent_steer(struct irdma_parent *parent, bool to_rdma)
{
	return IRDMA_HAS_ICE && irdma_is_on_ice(parent) ? irdma_ice_steer(parent, to_rdma) : 0;
}

void irdma_parent_request_reset(struct irdma_parent *parent, const char *cause)
{
	dev_warn(&parent->pdev->dev, "irdma requests a reset: %s\n", cause);
	switch (parent->gen) {
	case IRDMA_GEN1:
		if (IRDMA_HAS_I40E)
			irdma_i40e_request_reset(parent);
		break;
	case IRDMA_GEN2:
		if (IRDMA_HAS_ICE)
			irdma_ice_request_reset(parent);
		break;
	}
}

int irdma_parent_register(void)
{
	int err = IRDMA_HAS_ICE ? irdma_ice_register() : 0;

	if (err || !IRDMA_HAS_I40E)
		return err;

	err = irdma_i40e_register();
	if (err && IRDMA_HAS_ICE)
		irdma_ice_unregister();
	return err;
}

void irdma_parent_unregister(void)
{
	if (IRDMA_HAS_I40E)
		irdma_i40e_unregister();
	if (IRDMA_HAS_ICE)
		irdma_ice_unregister();
}
