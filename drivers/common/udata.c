// SPDX-License-Identifier: GPL-2.0-only

#include <linux/export.h>
#include <linux/uaccess.h>
#include <rdma/ib_verbs.h>

#include "udata.h"

static int hca_udata_check_surplus(struct ib_udata *udata, size_t known)
{
	int zeroed;

	if (udata->inlen <= known)
		return 0;

	zeroed = check_zeroed_user(udata->inbuf + known, udata->inlen - known);
	if (zeroed < 0)
		return zeroed;
	return zeroed ? 0 : -EOPNOTSUPP;
}

/**
 * __hca_udata_read() - read a request of any released length
 * @udata: the verb's driver data
 * @req: where to put the request; bytes that the caller did not send are zeroed
 * @size: the length of @req
 * @least: the shortest length that was ever released
 *
 * Return: 0, -EINVAL if the request is shorter than @least, -EOPNOTSUPP if it
 * has non-zero bytes past @size, or -EFAULT.
 */
int __hca_udata_read(struct ib_udata *udata, void *req, size_t size, size_t least)
{
	size_t sent = min(udata->inlen, size);

	if (sent < least)
		return -EINVAL;
	if (copy_from_user(req, udata->inbuf, sent))
		return -EFAULT;
	memset(req + sent, 0, size - sent);
	return hca_udata_check_surplus(udata, size);
}
EXPORT_SYMBOL_NS_GPL(__hca_udata_read, "HCA_COMMON");

/**
 * __hca_udata_write() - fill a reply buffer of any length
 * @udata: the verb's driver data
 * @resp: the reply; it is cut to a short buffer, and zeroes fill up a long one
 * @size: the length of @resp
 *
 * Return: 0, or -EFAULT.
 */
int __hca_udata_write(struct ib_udata *udata, const void *resp, size_t size)
{
	size_t fits = min(udata->outlen, size);

	if (fits && copy_to_user(udata->outbuf, resp, fits))
		return -EFAULT;
	if (udata->outlen > fits && clear_user(udata->outbuf + fits, udata->outlen - fits))
		return -EFAULT;
	return 0;
}
EXPORT_SYMBOL_NS_GPL(__hca_udata_write, "HCA_COMMON");

/**
 * hca_udata_none() - begin a verb that has no request, and clear its reply
 * @udata: the verb's driver data, or NULL for a kernel caller
 *
 * Return: 0, -EOPNOTSUPP if the caller sent anything but zeroes, or -EFAULT.
 */
int hca_udata_none(struct ib_udata *udata)
{
	if (!udata)
		return 0;
	return hca_udata_check_surplus(udata, 0) ?: __hca_udata_write(udata, NULL, 0);
}
EXPORT_SYMBOL_NS_GPL(hca_udata_none, "HCA_COMMON");
