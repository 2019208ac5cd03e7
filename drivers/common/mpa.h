/* SPDX-License-Identifier: GPL-2.0-only */
/* The request and reply frames that open an iWARP connection (RFC 5044 and 6581). */
#ifndef HCA_MPA_H
#define HCA_MPA_H

#include <linux/types.h>

#define HCA_MPA_MARKERS		0x80
#define HCA_MPA_CRC		0x40
#define HCA_MPA_REJECT		0x20
/* Revision 2: the private data follows the depths and the ready-to-receive bits. */
#define HCA_MPA_ENHANCED	0x10

/* The messages of no bytes by which the side that connects can say that it is ready. */
#define HCA_MPA_READY_READ	0x1
#define HCA_MPA_READY_WRITE	0x2

/* A depth that leaves the matter to the consumers. */
#define HCA_MPA_NO_DEPTH	0x3fff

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

/**
 * struct hca_mpa_terms - what a standard frame of either revision says
 * @revision: 1 or 2
 * @flags: HCA_MPA_MARKERS to HCA_MPA_ENHANCED; without the last, the next four are not sent
 * @ird: how many reads the sender can answer at once, up to HCA_MPA_NO_DEPTH
 * @ord: and how many it may start
 * @peer_to_peer: either end may send first, once the one that connects is ready
 * @ready: the HCA_MPA_READY_* bits, 0 without @peer_to_peer
 * @private_offset: of a frame that was received, where the private data is in its body
 * @private_length: and how long it is
 */
struct hca_mpa_terms {
	u8 revision;
	u8 flags;
	u16 ird;
	u16 ord;
	bool peer_to_peer;
	u8 ready;
	u8 private_offset;
	u8 private_length;
};

int hca_mpa_build(struct hca_mpa_frame *frame, const struct hca_mpa_dialect *dialect,
		  enum hca_mpa_kind kind, const void *private, size_t length);
int hca_mpa_missing(const struct hca_mpa_frame *frame, const struct hca_mpa_dialect *dialect,
		    enum hca_mpa_kind kind, size_t received);
int hca_mpa_compose(struct hca_mpa_frame *frame, enum hca_mpa_kind kind,
		    const struct hca_mpa_terms *terms, const void *private, size_t length);
int hca_mpa_inspect(const struct hca_mpa_frame *frame, enum hca_mpa_kind kind, size_t received,
		    struct hca_mpa_terms *terms);

#endif
