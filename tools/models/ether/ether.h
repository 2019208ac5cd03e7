/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stateless offloads of an Ethernet adapter, for any model that has one:
 * checksums, segmentation, VLAN tags and the hash for receive-side scaling.
 * Frames have no FCS, and are not trusted.
 */
#ifndef ETHER_H
#define ETHER_H

#include <linux/if_ether.h>

#include "core/util.h"

#define ETHER_TAG_LEN		4
#define ETHER_HASH_KEY_LEN	40

/**
 * struct ether_layout - where a frame's headers are
 * @version: of IP; 0 if the frame has no whole IP header, and the rest is 0 too
 * @protocol: IPPROTO_TCP or IPPROTO_UDP if such a header is whole and the packet
 *	is no fragment; otherwise 0
 * @network: offset of the IP header
 * @transport: offset of what follows it and its options or extension headers
 * @payload: offset of what follows the TCP or UDP header
 * @end: of the IP packet. A length of 0, as in a frame to be segmented, reaches
 *	to the frame's end.
 */
struct ether_layout {
	u8 version;
	u8 protocol;
	size_t network, transport, payload, end;
};

enum ether_verdict {
	ETHER_UNCHECKED,
	ETHER_GOOD,
	ETHER_BAD,
};

/* frame.c */
struct ether_layout ether_parse(const u8 *frame, size_t len);
/* Both return the new length. The first needs room; the second leaves an untagged frame alone. */
size_t ether_insert_tag(u8 *frame, size_t len, u16 tci);
size_t ether_strip_tag(u8 *frame, size_t len, u16 *tci);

/* checksum.c. Each does nothing to a frame that lacks its header. */
void ether_fill_ip_checksum(u8 *frame, const struct ether_layout *layout);
/* The field holds the sum of the pseudo-header, less @missing. */
void ether_finish_checksum(u8 *frame, const struct ether_layout *layout, u16 missing);
/* Whatever the field holds. */
void ether_fill_transport_checksum(u8 *frame, const struct ether_layout *layout);
enum ether_verdict ether_check_ip(const u8 *frame, const struct ether_layout *layout);
enum ether_verdict ether_check_transport(const u8 *frame, const struct ether_layout *layout);

/*
 * segment.c. Writes segment @index of a TCP or UDP frame, whose checksum field
 * holds the sum of a pseudo-header with length 0. Returns its length, which is at
 * most that of the headers and @mss, or 0 past the last one.
 */
size_t ether_segment(u8 *segment, const u8 *frame, const struct ether_layout *layout, size_t mss,
		     size_t index);

/* hash.c. The Toeplitz hash of an IP frame's addresses, and of its ports if asked. */
u32 ether_hash(const u8 *frame, const struct ether_layout *layout,
	       const u8 key[ETHER_HASH_KEY_LEN], bool with_ports);

/* Both addresses of an IP header, which stand side by side. */
static inline size_t ether_addresses_at(const struct ether_layout *layout)
{
	return layout->network + (layout->version == 4 ? 12 : 8);
}

static inline size_t ether_addresses_len(const struct ether_layout *layout)
{
	return layout->version == 4 ? 8 : 32;
}

#endif
