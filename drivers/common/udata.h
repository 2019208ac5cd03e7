/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The only way driver data enters or leaves a verb. Either side may be the
 * older one: what the other lacks reads as zero, and must be zero.
 *
 * Verbs that destroy must leave their udata alone. They have none of their own,
 * and are handed that of a creation which the core is undoing.
 */
#ifndef HCA_UDATA_H
#define HCA_UDATA_H

#include <linux/stddef.h>
#include <linux/types.h>

struct ib_udata;

int __hca_udata_read(struct ib_udata *udata, void *req, size_t size, size_t least);
int __hca_udata_write(struct ib_udata *udata, const void *resp, size_t size);
int hca_udata_none(struct ib_udata *udata);

/**
 * hca_udata_read() - read a verb's request
 * @udata: the verb's driver data
 * @req: points to the request struct, all of which is written
 * @last: the last member of the struct's first released form
 *
 * Return: as __hca_udata_read().
 */
#define hca_udata_read(udata, req, last) \
	__hca_udata_read(udata, req, sizeof(*(req)), offsetofend(typeof(*(req)), last))

/**
 * hca_udata_write() - write a verb's reply
 * @udata: the verb's driver data
 * @resp: points to the reply struct, which was initialised to zero
 *
 * Return: as __hca_udata_write().
 */
#define hca_udata_write(udata, resp) __hca_udata_write(udata, resp, sizeof(*(resp)))

#endif
