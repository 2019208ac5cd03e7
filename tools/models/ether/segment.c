// SPDX-License-Identifier: GPL-2.0-only
/* Segmentation of TCP and UDP. */
#include <netinet/in.h>

#include "ether.h"

#define IPV4_LENGTH_AT	2
#define IPV4_ID_AT	4
#define IPV6_LENGTH_AT	4
#define IPV6_LEN	40
#define TCP_SEQUENCE_AT	4
#define TCP_FLAGS_AT	13
#define UDP_LENGTH_AT	4

#define ONLY_IN_FIRST	0x80	/* CWR */
#define ONLY_IN_LAST	0x09	/* PSH and FIN */

static void advance(u8 *field, size_t size, u64 by)
{
	store_be(field, size, load_be(field, size) + by);
}

size_t ether_segment(u8 *segment, const u8 *frame, const struct ether_layout *layout, size_t mss,
		     size_t index)
{
	size_t total = layout->end - layout->payload, offset = index * mss, part;
	u8 *ip = segment + layout->network, *header = segment + layout->transport;
	struct ether_layout cut = *layout;

	if (index && offset >= total)
		return 0;
	part = MIN(mss, total - offset);
	cut.end = layout->payload + part;
	memcpy(segment, frame, layout->payload);
	memcpy(segment + layout->payload, frame + layout->payload + offset, part);

	if (layout->version == 4) {
		store_be(ip + IPV4_LENGTH_AT, 2, cut.end - cut.network);
		advance(ip + IPV4_ID_AT, 2, index);
	} else {
		store_be(ip + IPV6_LENGTH_AT, 2, cut.end - cut.network - IPV6_LEN);
	}
	if (layout->protocol == IPPROTO_UDP) {
		store_be(header + UDP_LENGTH_AT, 2, cut.end - cut.transport);
	} else {
		advance(header + TCP_SEQUENCE_AT, 4, offset);
		if (index)
			header[TCP_FLAGS_AT] &= ~ONLY_IN_FIRST;
		if (offset + part < total)
			header[TCP_FLAGS_AT] &= ~ONLY_IN_LAST;
	}
	ether_fill_ip_checksum(segment, &cut);
	ether_finish_checksum(segment, &cut, cut.end - cut.transport);
	return cut.end;
}
