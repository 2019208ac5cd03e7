// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pci.h>

#include "common/standin.h"

static int standin_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	return hca_standin();
}

static const struct pci_device_id standin_ids[] = {
	{ PCI_DEVICE(0x1ded, 0x107f) },
	{}
};
MODULE_DEVICE_TABLE(pci, standin_ids);

static struct pci_driver standin_driver = {
	.name = "erdma",
	.id_table = standin_ids,
	.probe = standin_probe,
};
module_pci_driver(standin_driver);

MODULE_DESCRIPTION("Stand-in that binds to the adapter and does nothing");
MODULE_IMPORT_NS("HCA_COMMON");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
