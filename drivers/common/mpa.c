// SPDX-License-Identifier: GPL-2.0-only

#include <asm/byteorder.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/stddef.h>
#include <linux/string.h>

#include "mpa.h"

#define HCA_MPA_HEADER offsetof(struct hca_mpa_frame, body)

/* An enhanced frame's body begins with two big-endian words, each a depth below two flags. */
#define HCA_MPA_DEPTHS_BYTES	4
#define HCA_MPA_PEER_TO_PEER	0x80	/* in the first byte */
#define HCA_MPA_OFFERS_WRITE	0x80	/* in the third */
#define HCA_MPA_OFFERS_READ	0x40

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

/**
 * hca_mpa_compose() - compose a standard frame
 * @frame: filled in
 * @kind: request or reply
 * @terms: what it is to say
 * @private: the consumer's private data; may be NULL if there is none
 * @length: its length
 *
 * Return: as hca_mpa_build().
 */
int hca_mpa_compose(struct hca_mpa_frame *frame, enum hca_mpa_kind kind,
		    const struct hca_mpa_terms *terms, const void *private, size_t length)
{
	struct hca_mpa_dialect dialect = {
		.revision = terms->revision,
		.extension = terms->flags & HCA_MPA_ENHANCED ? HCA_MPA_DEPTHS_BYTES : 0,
	};
	int size = hca_mpa_build(frame, &dialect, kind, private, length);

	if (size < 0)
		return size;

	frame->flags = terms->flags;
	frame->length = cpu_to_be16(dialect.extension + length);
	if (dialect.extension) {
		frame->body[0] = terms->ird >> 8 | (terms->peer_to_peer ? HCA_MPA_PEER_TO_PEER : 0);
		frame->body[1] = terms->ird & 0xff;
		frame->body[2] = terms->ord >> 8 |
				 (terms->ready & HCA_MPA_READY_WRITE ? HCA_MPA_OFFERS_WRITE : 0) |
				 (terms->ready & HCA_MPA_READY_READ ? HCA_MPA_OFFERS_READ : 0);
		frame->body[3] = terms->ord & 0xff;
	}
	return size;
}
EXPORT_SYMBOL_NS_GPL(hca_mpa_compose, "HCA_COMMON");

static void hca_mpa_read_depths(struct hca_mpa_terms *terms, const u8 *body)
{
	terms->ird = (body[0] << 8 | body[1]) & HCA_MPA_NO_DEPTH;
	terms->ord = (body[2] << 8 | body[3]) & HCA_MPA_NO_DEPTH;
	terms->peer_to_peer = body[0] & HCA_MPA_PEER_TO_PEER;
	if (terms->peer_to_peer)
		terms->ready = (body[2] & HCA_MPA_OFFERS_WRITE ? HCA_MPA_READY_WRITE : 0) |
			       (body[2] & HCA_MPA_OFFERS_READ ? HCA_MPA_READY_READ : 0);
}

/**
 * hca_mpa_inspect() - check a standard frame as it arrives, and say how much to read next
 * @frame: the bytes so far, straight from the peer
 * @kind: the kind to expect
 * @received: how many bytes there are
 * @terms: written once the frame is whole, and not before
 *
 * Return: as hca_mpa_missing().
 */
int hca_mpa_inspect(const struct hca_mpa_frame *frame, enum hca_mpa_kind kind, size_t received,
		    struct hca_mpa_terms *terms)
{
	size_t length, offset;
	u8 flags;

	if (received < HCA_MPA_HEADER)
		return HCA_MPA_HEADER - received;

	/* The other bits are reserved, and must be ignored. */
	flags = frame->flags & (HCA_MPA_MARKERS | HCA_MPA_CRC |
				(kind == HCA_MPA_REPLY ? HCA_MPA_REJECT : 0) |
				(frame->revision == 2 ? HCA_MPA_ENHANCED : 0));
	offset = flags & HCA_MPA_ENHANCED ? HCA_MPA_DEPTHS_BYTES : 0;
	length = be16_to_cpu(frame->length);
	if (memcmp(frame->key, hca_mpa_keys[kind], sizeof(frame->key)) || frame->revision < 1 ||
	    frame->revision > 2 || length < offset)
		return -EPROTO;
	if (length - offset > HCA_MPA_MAX_PRIVATE)
		return -EMSGSIZE;
	if (received < HCA_MPA_HEADER + length)
		return HCA_MPA_HEADER + length - received;

	*terms = (struct hca_mpa_terms) {
		.revision = frame->revision,
		.flags = flags,
		.private_offset = offset,
		.private_length = length - offset,
	};
	if (offset)
		hca_mpa_read_depths(terms, frame->body);
	return 0;
}
EXPORT_SYMBOL_NS_GPL(hca_mpa_inspect, "HCA_COMMON");
