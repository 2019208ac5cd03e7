// SPDX-License-Identifier: GPL-2.0-only
static int sample_create(struct ib_udata *udata, struct uverbs_attr_bundle *attrs)
{
	struct sample_request request;
	struct sample_reply reply = {};

	if (ib_copy_from_udata(&request, udata, sizeof(request))) /* bad */
		return -EFAULT;
	if (copy_from_user(&request, udata->inbuf, udata->inlen)) /* bad */
		return -EFAULT;
	if (copy_to_user(attrs->driver_udata.outbuf, &reply, sizeof(reply))) /* bad */
		return -EFAULT;
	if (!udata->outlen)
		return sample_helper(udata, &reply);
	return ib_copy_to_udata(udata, &reply, sizeof(reply)); /* bad */
}
