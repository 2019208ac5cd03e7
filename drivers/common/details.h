/* SPDX-License-Identifier: GPL-2.0-only */
/* A driver's own part of what "rdma resource show -dd" prints. */
#ifndef HCA_DETAILS_H
#define HCA_DETAILS_H

#include <linux/types.h>

struct sk_buff;

struct hca_detail {
	const char *name;
	u32 value;
};

int hca_put_details(struct sk_buff *msg, const struct hca_detail *details, size_t count);

#endif
