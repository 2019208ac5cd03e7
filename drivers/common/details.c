// SPDX-License-Identifier: GPL-2.0-only

#include <linux/export.h>
#include <net/netlink.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_netlink.h>
#include <rdma/restrack.h>

#include "details.h"

/**
 * hca_put_details() - describe an object, for a fill_res verb
 * @msg: the verb's message
 * @details: names and values
 * @count: how many of them
 *
 * Return: 0, or -EMSGSIZE with @msg as it was.
 */
int hca_put_details(struct sk_buff *msg, const struct hca_detail *details, size_t count)
{
	struct nlattr *nest = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);

	if (!nest)
		return -EMSGSIZE;

	for (; count; count--, details++) {
		if (rdma_nl_put_driver_u32(msg, details->name, details->value)) {
			nla_nest_cancel(msg, nest);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(msg, nest);
	return 0;
}
EXPORT_SYMBOL_NS_GPL(hca_put_details, "HCA_COMMON");
