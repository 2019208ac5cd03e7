// SPDX-License-Identifier: GPL-2.0-only
static int depth;
static int sizes[4];

module_param(depth, int, 0444); /* bad */
module_param_named(queue_depth, depth, int, 0444); /* bad */
module_param_array(sizes, int, NULL, 0444); /* bad */
module_param_cb(mode, &mode_ops, &depth, 0644); /* bad */
module_pci_driver(sample_driver);
MODULE_LICENSE("GPL");
