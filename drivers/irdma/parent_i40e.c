// SPDX-License-Identifier: GPL-2.0-only
/*
 * The only file that looks into i40e, the X722's Ethernet driver. The auxiliary
 * device stays through a reset. i40e's service task opens its client some time
 * after the probe, closes it when the function has been reset, and opens it again.
 */

#include <linux/module.h>
#include <linux/net/intel/i40e_client.h>
#include <linux/pci.h>

#include "parent.h"

/**
 * struct irdma_i40e - a function of i40e's that this driver is bound to
 * @parent: what the rest of the driver sees, while the client is open
 * @client: what i40e's calls name this by
 * @info: i40e's description of the function
 */
struct irdma_i40e {
	struct irdma_parent parent;
	struct i40e_client client;
	struct i40e_info *info;
};

static_assert(I40E_CLIENT_MAX_USER_PRIORITY == IRDMA_PRIORITIES);

void irdma_i40e_get_qos(struct irdma_parent *parent, struct irdma_qos *qos)
{
	const struct i40e_info *info = container_of(parent, struct irdma_i40e, parent)->info;

	*qos = (struct irdma_qos) { .num_classes = 1 };
	for (int i = 0; i < IRDMA_PRIORITIES; i++) {
		const struct i40e_prio_qos_params *priority = &info->params.qos.prio_qos[i];

		qos->qset_of[i] = priority->qs_handle;
		qos->class_of[i] = priority->tc % IRDMA_TRAFFIC_CLASSES;
		qos->num_classes = max_t(u8, qos->num_classes, qos->class_of[i] + 1);
	}
}

void irdma_i40e_request_reset(struct irdma_parent *parent)
{
	struct irdma_i40e *i40e = container_of(parent, struct irdma_i40e, parent);

	i40e->info->ops->request_reset(i40e->info, &i40e->client, I40E_CLIENT_RESET_LEVEL_PF);
}

static struct irdma_parent *irdma_i40e_parent(struct i40e_client *client)
{
	return &container_of(client, struct irdma_i40e, client)->parent;
}

static int irdma_i40e_open(struct i40e_info *info, struct i40e_client *client)
{
	struct irdma_parent *parent = irdma_i40e_parent(client);
	int err = -ENOSPC;

	*parent = (struct irdma_parent) {
		.adev = parent->adev,
		.pdev = info->pcidev,
		.netdev = info->netdev,
		.regs = info->hw_addr,
		.gen = IRDMA_GEN1,
		.transport = IRDMA_IWARP,
		.function = info->fid,
		.num_vectors = min_t(u32, info->msix_count, num_online_cpus() + 1),
		.vectors = info->msix_entries,
	};
	if (parent->num_vectors)
		err = irdma_probe(parent);

	/* i40e says nothing, and tries again when the interface next changes. */
	if (err)
		dev_err(&parent->adev->dev, "RDMA does not start: error %d\n", err);
	return err;
}

/* Removal finds out for itself whether there has been a reset. */
static void irdma_i40e_close(struct i40e_info *info, struct i40e_client *client, bool reset)
{
	irdma_remove(irdma_i40e_parent(client));
}

static void irdma_i40e_changed(struct i40e_info *info, struct i40e_client *client,
			       struct i40e_params *params)
{
	irdma_mtu_changed(irdma_i40e_parent(client));
}

static const struct i40e_client_ops irdma_i40e_ops = {
	.open = irdma_i40e_open,
	.close = irdma_i40e_close,
	.l2_param_change = irdma_i40e_changed,
};

static int irdma_i40e_probe(struct auxiliary_device *adev, const struct auxiliary_device_id *id)
{
	struct irdma_i40e *i40e = kzalloc_obj(*i40e);

	if (!i40e)
		return -ENOMEM;

	i40e->parent.adev = adev;
	i40e->info = container_of(adev, struct i40e_auxiliary_device, aux_dev)->ldev;
	i40e->client.type = I40E_CLIENT_IWARP;
	i40e->client.ops = &irdma_i40e_ops;
	strscpy(i40e->client.name, "irdma", sizeof(i40e->client.name));
	auxiliary_set_drvdata(adev, i40e);
	i40e_client_device_register(i40e->info, &i40e->client);
	return 0;
}

static void irdma_i40e_remove(struct auxiliary_device *adev)
{
	struct irdma_i40e *i40e = auxiliary_get_drvdata(adev);

	i40e_client_device_unregister(i40e->info);
	kfree(i40e);
}

static const struct auxiliary_device_id irdma_i40e_ids[] = {
	{ .name = "i40e.iwarp" },
	{ }
};
MODULE_DEVICE_TABLE(auxiliary, irdma_i40e_ids);

static struct auxiliary_driver irdma_i40e_driver = {
	.name = "gen_1",
	.id_table = irdma_i40e_ids,
	.probe = irdma_i40e_probe,
	.remove = irdma_i40e_remove,
};

int irdma_i40e_register(void)
{
	return auxiliary_driver_register(&irdma_i40e_driver);
}

void irdma_i40e_unregister(void)
{
	auxiliary_driver_unregister(&irdma_i40e_driver);
}
