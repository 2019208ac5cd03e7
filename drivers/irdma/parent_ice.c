// SPDX-License-Identifier: GPL-2.0-only
/*
 * The only file that looks into ice, the E810's Ethernet driver. It handles a reset
 * or a suspension by taking the auxiliary device away and adding it again.
 */

#include "compat/ice.h"
#include "parent.h"

/**
 * struct irdma_ice - a function of ice's that this driver is bound to
 * @parent: what the rest of the driver sees
 * @handle: what ice's calls and events name the function by
 * @link: in irdma_ices
 * @vectors: room for as many as are of use
 */
struct irdma_ice {
	struct irdma_parent parent;
	struct iidc_rdma_core_dev_info *handle;
	struct list_head link;
	struct msix_entry vectors[];
};

/* Guards the list. The lock of its auxiliary device keeps an entry alive. */
static DEFINE_MUTEX(irdma_ices_lock);
static LIST_HEAD(irdma_ices);

static struct iidc_rdma_core_dev_info *irdma_handle(struct irdma_parent *parent)
{
	return container_of(parent, struct irdma_ice, parent)->handle;
}

static u8 irdma_below(u8 value, u8 limit)
{
	return value < limit ? value : 0;
}

/* The link partner has a say in these values, and ice may be changing them. */
void irdma_ice_get_qos(struct irdma_parent *parent, struct irdma_qos *qos)
{
	struct iidc_rdma_qos_params port = {};
	int i;

	hca_ice_get_qos(irdma_handle(parent), &port);
	*qos = (struct irdma_qos) {
		.num_classes = clamp_t(u8, port.num_tc, 1, IRDMA_TRAFFIC_CLASSES),
		.by_dscp = port.pfc_mode == IIDC_DSCP_PFC_MODE,
	};
	for (i = 0; i < qos->num_classes; i++)
		qos->share[i] = port.tc_info[i].rel_bw;
	for (i = 0; i < IRDMA_PRIORITIES; i++)
		qos->class_of[i] = qos->by_dscp ? i : irdma_below(port.up2tc[i], qos->num_classes);
	for (i = 0; qos->by_dscp && i < IRDMA_DSCP_VALUES; i++)
		qos->priority_of[i] = irdma_below(port.dscp_map[i], IRDMA_PRIORITIES);
}

static struct iidc_rdma_qset_params irdma_qset_params(const struct irdma_parent *parent,
						      const struct irdma_qset *qset)
{
	return (struct iidc_rdma_qset_params) {
		.qs_handle = qset->handle,
		.vport_id = parent->vsi,
		.tc = qset->traffic_class,
	};
}

int irdma_ice_add_qset(struct irdma_parent *parent, struct irdma_qset *qset)
{
	struct iidc_rdma_qset_params params = irdma_qset_params(parent, qset);
	int err;

	/* ice indexes an array on its stack with this. */
	if (qset->traffic_class >= IRDMA_TRAFFIC_CLASSES)
		return -EINVAL;

	err = ice_add_rdma_qset(irdma_handle(parent), &params);
	qset->node = params.teid;
	return err;
}

int irdma_ice_del_qset(struct irdma_parent *parent, const struct irdma_qset *qset)
{
	struct iidc_rdma_qset_params params = irdma_qset_params(parent, qset);

	params.teid = qset->node;
	return ice_del_rdma_qset(irdma_handle(parent), &params);
}

/* Whether the port hands RDMA packets to the RDMA function, or to its interface. */
int irdma_ice_steer(struct irdma_parent *parent, bool to_rdma)
{
	return ice_rdma_update_vsi_filter(irdma_handle(parent), parent->vsi, to_rdma);
}

void irdma_ice_request_reset(struct irdma_parent *parent)
{
	int err = ice_rdma_request_reset(irdma_handle(parent), IIDC_FUNC_RESET);

	/* A reset that is under way serves as well. */
	if (err && err != -EBUSY)
		dev_err(&parent->pdev->dev, "ice refuses the reset: error %d\n", err);
}

static struct irdma_parent *irdma_ice_find(struct iidc_rdma_core_dev_info *handle)
{
	struct irdma_parent *found = NULL;
	struct irdma_ice *ice;

	mutex_lock(&irdma_ices_lock);
	list_for_each_entry(ice, &irdma_ices, link)
		if (ice->handle == handle)
			found = &ice->parent;
	mutex_unlock(&irdma_ices_lock);
	return found;
}

static void irdma_ice_event(struct iidc_rdma_core_dev_info *handle, struct iidc_rdma_event *event)
{
	struct irdma_parent *parent = irdma_ice_find(handle);

	if (!parent)
		return;

	if (test_bit(IIDC_RDMA_EVENT_CRIT_ERR, event->type))
		irdma_critical_error(parent, event->reg);
	if (test_bit(IIDC_RDMA_EVENT_AFTER_MTU_CHANGE, event->type))
		irdma_mtu_changed(parent);
	if (test_bit(IIDC_RDMA_EVENT_BEFORE_TC_CHANGE, event->type))
		irdma_classes_changing(parent);
	if (test_bit(IIDC_RDMA_EVENT_AFTER_TC_CHANGE, event->type))
		irdma_classes_changed(parent);
}

static int irdma_ice_attach(struct irdma_ice *ice, struct auxiliary_device *adev, u32 vectors)
{
	struct pci_dev *pdev = to_pci_dev(adev->dev.parent);
	struct irdma_parent *parent = &ice->parent;
	struct hca_ice_function function;
	const char *misplaced;

	ice->handle = hca_ice_of(adev);
	misplaced = hca_ice_describe(ice->handle, pdev, &function);
	if (misplaced) {
		dev_err(&adev->dev, "built for another ice: %s is not where BTF had it\n",
			misplaced);
		return -EPROTO;
	}

	*parent = (struct irdma_parent) {
		.adev = adev,
		.pdev = pdev,
		.netdev = function.netdev,
		.regs = function.regs,
		.gen = IRDMA_GEN2,
		.function = function.number,
		.vsi = function.vsi,
		.vectors = ice->vectors,
	};
	while (parent->num_vectors < vectors &&
	       !hca_ice_get_vector(ice->handle, parent->num_vectors,
				   &ice->vectors[parent->num_vectors]))
		parent->num_vectors++;
	if (parent->num_vectors < IRDMA_MIN_VECTORS) {
		dev_err(&adev->dev, "ice has %u interrupt vectors to spare, and RDMA needs %u\n",
			parent->num_vectors, IRDMA_MIN_VECTORS);
		return -ENOSPC;
	}
	return 0;
}

static void irdma_ice_free(struct irdma_ice *ice)
{
	for (u32 i = 0; i < ice->parent.num_vectors; i++)
		hca_ice_put_vector(ice->handle, &ice->vectors[i]);
	kfree(ice);
}

static int irdma_ice_probe(struct auxiliary_device *adev, const struct auxiliary_device_id *id)
{
	u32 vectors = num_online_cpus() + 1;
	struct irdma_ice *ice;
	int err;

	ice = kzalloc(struct_size(ice, vectors, vectors), GFP_KERNEL);
	if (!ice)
		return -ENOMEM;

	err = irdma_ice_attach(ice, adev, vectors);
	ice->parent.transport = id->driver_data;
	if (!err)
		err = irdma_probe(&ice->parent);
	if (err) {
		irdma_ice_free(ice);
		return err;
	}

	auxiliary_set_drvdata(adev, ice);
	mutex_lock(&irdma_ices_lock);
	list_add(&ice->link, &irdma_ices);
	mutex_unlock(&irdma_ices_lock);
	return 0;
}

static void irdma_ice_remove(struct auxiliary_device *adev)
{
	struct irdma_ice *ice = auxiliary_get_drvdata(adev);

	mutex_lock(&irdma_ices_lock);
	list_del(&ice->link);
	mutex_unlock(&irdma_ices_lock);

	irdma_remove(&ice->parent);
	irdma_ice_free(ice);
}

static const struct auxiliary_device_id irdma_ice_ids[] = {
	{ .name = "ice.roce", .driver_data = IRDMA_ROCE },
	{ .name = "ice.iwarp", .driver_data = IRDMA_IWARP },
	{ }
};
MODULE_DEVICE_TABLE(auxiliary, irdma_ice_ids);

static struct iidc_rdma_core_auxiliary_drv irdma_ice_driver = {
	.adrv.name = HCA_ICE_DRIVER_NAME,
	.adrv.id_table = irdma_ice_ids,
	.adrv.probe = irdma_ice_probe,
	.adrv.remove = irdma_ice_remove,
	.event_handler = irdma_ice_event,
};

int irdma_ice_register(void)
{
	return auxiliary_driver_register(&irdma_ice_driver.adrv);
}

void irdma_ice_unregister(void)
{
	auxiliary_driver_unregister(&irdma_ice_driver.adrv);
}
