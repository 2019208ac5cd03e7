// SPDX-License-Identifier: GPL-2.0-only

#include <asm/byteorder.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/stddef.h>
#include <linux/string.h>

#include "mpa.h"

#define HCA_MPA_HEADER offsetof(struct hca_mpa_frame, body)

static const char *const hca_mpa_keys[] = {
	[HCA_MPA_REQUEST] = "MPA ID Req Frame",
	[HCA_MPA_REPLY] = "MPA ID Rep Frame",
};

/**
 * hca_mpa_build() - compose a frame
 * @frame: filled in, with no flags and a zeroed extension
 * @dialect: the sender's dialect
 * @kind: request or reply
 * @private: the consumer's private data; may be NULL if there is none
 * @length: its length
 *
 * Return: the bytes to send, or -EINVAL if @length is over HCA_MPA_MAX_PRIVATE.
 */
int hca_mpa_build(struct hca_mpa_frame *frame, const struct hca_mpa_dialect *dialect,
		  enum hca_mpa_kind kind, const void *private, size_t length)
{
	if (length > HCA_MPA_MAX_PRIVATE)
		return -EINVAL;

	memcpy(frame->key, hca_mpa_keys[kind], sizeof(frame->key));
	frame->flags = 0;
	frame->revision = dialect->revision;
	frame->length = cpu_to_be16(length);
	memset(frame->body, 0, dialect->extension);
	if (length)
		memcpy(frame->body + dialect->extension, private, length);
	return HCA_MPA_HEADER + dialect->extension + length;
}
EXPORT_SYMBOL_NS_GPL(hca_mpa_build, "HCA_COMMON");

/**
 * hca_mpa_missing() - check a frame as it arrives, and say how much to read next
 * @frame: the bytes so far, straight from the peer
 * @dialect: the dialect to expect
 * @kind: the kind to expect
 * @received: how many bytes there are
 *
 * A caller that reads no more than it is told stays inside @frame, and leaves
 * whatever follows the frame in the stream.
 *
 * Return: 0 once the frame is whole, the number of bytes to read next, -EPROTO
 * if it is not the frame expected, or -EMSGSIZE for too much private data.
 */
int hca_mpa_missing(const struct hca_mpa_frame *frame, const struct hca_mpa_dialect *dialect,
		    enum hca_mpa_kind kind, size_t received)
{
	size_t total;

	if (received < HCA_MPA_HEADER)
		return HCA_MPA_HEADER - received;

	if (memcmp(frame->key, hca_mpa_keys[kind], sizeof(frame->key)) ||
	    frame->revision != dialect->revision)
		return -EPROTO;
	if (be16_to_cpu(frame->length) > HCA_MPA_MAX_PRIVATE)
		return -EMSGSIZE;

	total = HCA_MPA_HEADER + dialect->extension + be16_to_cpu(frame->length);
	return received < total ? total - received : 0;
}
EXPORT_SYMBOL_NS_GPL(hca_mpa_missing, "HCA_COMMON");
