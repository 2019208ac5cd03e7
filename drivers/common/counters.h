/* SPDX-License-Identifier: GPL-2.0-only */
/* What every get_hw_stats verb has to know of the core. */
#ifndef HCA_COUNTERS_H
#define HCA_COUNTERS_H

#include <rdma/ib_verbs.h>

/**
 * hca_counters_result() - the return value of a get_hw_stats verb
 * @ibdev: the device
 * @stats: the verb's counters
 * @err: 0, or why they could not be read
 *
 * The core asks once while it registers the device, and leaks its counters if that
 * fails. Nobody can see the values yet, so an error is left for the next query.
 *
 * Return: the number of counters, or @err.
 */
static inline int hca_counters_result(struct ib_device *ibdev, const struct rdma_hw_stats *stats,
				      int err)
{
	if (!err || !ib_device_try_get(ibdev))
		return stats->num_counters;

	ib_device_put(ibdev);
	return err;
}

#endif
