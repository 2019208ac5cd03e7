/* SPDX-License-Identifier: GPL-2.0-only */
/* The request and reply frames that open an iWARP connection (RFC 5044, 7.1). */
#ifndef HCA_MPA_H
#define HCA_MPA_H

#include <linux/types.h>

#define HCA_MPA_MARKERS		0x80
#define HCA_MPA_CRC		0x40
#define HCA_MPA_REJECT		0x20

/* The RFC allows 512 bytes, but the connection manager counts them in a u8. */
#define HCA_MPA_MAX_PRIVATE	255
#define HCA_MPA_MAX_EXTENSION	8

enum hca_mpa_kind {
	HCA_MPA_REQUEST,
	HCA_MPA_REPLY,
};

/**
 * struct hca_mpa_dialect - how a kind of device speaks MPA
 * @revision: the revision that both ends must use
 * @extension: bytes between the header and the private data that the length
 *	field does not count, at most HCA_MPA_MAX_EXTENSION
 */
struct hca_mpa_dialect {
	u8 revision;
	u8 extension;
};

/**
 * struct hca_mpa_frame - a frame as it travels
 * @key: says which kind of frame this is
 * @flags: HCA_MPA_MARKERS, HCA_MPA_CRC and HCA_MPA_REJECT
 * @revision: the sender's revision
 * @length: bytes of private data
 * @body: the dialect's extension, then the private data
 */
struct hca_mpa_frame {
	char key[16] __nonstring;
	u8 flags;
	u8 revision;
	__be16 length;
	u8 body[HCA_MPA_MAX_EXTENSION + HCA_MPA_MAX_PRIVATE];
};

int hca_mpa_build(struct hca_mpa_frame *frame, const struct hca_mpa_dialect *dialect,
		  enum hca_mpa_kind kind, const void *private, size_t length);
int hca_mpa_missing(const struct hca_mpa_frame *frame, const struct hca_mpa_dialect *dialect,
		    enum hca_mpa_kind kind, size_t received);

#endif
