// SPDX-License-Identifier: GPL-2.0-only
/* The checksums of IPv4, TCP and UDP. */
#include <netinet/in.h>

#include "ether.h"

#define IPV4_CHECKSUM_AT	10
#define TCP_CHECKSUM_AT		16
#define UDP_CHECKSUM_AT		6

/* The ones' complement sum of RFC 1071. */
static u16 add(u64 sum, const u8 *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum >> 16)
		sum = (sum >> 16) + (u16)sum;
	return sum;
}

static u16 sum_ip_header(const u8 *frame, const struct ether_layout *layout)
{
	return add(0, frame + layout->network, layout->transport - layout->network);
}

static u16 sum_transport(u64 start, const u8 *frame, const struct ether_layout *layout)
{
	return add(start, frame + layout->transport, layout->end - layout->transport);
}

static u16 sum_pseudo_header(const u8 *frame, const struct ether_layout *layout)
{
	return add(layout->protocol + layout->end - layout->transport,
		   frame + ether_addresses_at(layout), ether_addresses_len(layout));
}

void ether_fill_ip_checksum(u8 *frame, const struct ether_layout *layout)
{
	if (layout->version != 4)
		return;
	store_be(frame + layout->network + IPV4_CHECKSUM_AT, 2, 0);
	store_be(frame + layout->network + IPV4_CHECKSUM_AT, 2, ~sum_ip_header(frame, layout));
}

void ether_finish_checksum(u8 *frame, const struct ether_layout *layout, u16 missing)
{
	u16 checksum = ~sum_transport(missing, frame, layout);

	if (layout->protocol == IPPROTO_TCP)
		store_be(frame + layout->transport + TCP_CHECKSUM_AT, 2, checksum);
	/* In UDP, 0 says that there is no checksum. */
	else if (layout->protocol == IPPROTO_UDP)
		store_be(frame + layout->transport + UDP_CHECKSUM_AT, 2, checksum ?: UINT16_MAX);
}

void ether_fill_transport_checksum(u8 *frame, const struct ether_layout *layout)
{
	size_t at = layout->protocol == IPPROTO_TCP ? TCP_CHECKSUM_AT : UDP_CHECKSUM_AT;

	if (!layout->protocol)
		return;
	store_be(frame + layout->transport + at, 2, sum_pseudo_header(frame, layout));
	ether_finish_checksum(frame, layout, 0);
}

enum ether_verdict ether_check_ip(const u8 *frame, const struct ether_layout *layout)
{
	if (layout->version != 4)
		return ETHER_UNCHECKED;
	return sum_ip_header(frame, layout) == UINT16_MAX ? ETHER_GOOD : ETHER_BAD;
}

enum ether_verdict ether_check_transport(const u8 *frame, const struct ether_layout *layout)
{
	u16 pseudo_header;

	if (!layout->protocol || (layout->protocol == IPPROTO_UDP &&
				  !load_be(frame + layout->transport + UDP_CHECKSUM_AT, 2)))
		return ETHER_UNCHECKED;
	pseudo_header = sum_pseudo_header(frame, layout);
	return sum_transport(pseudo_header, frame, layout) == UINT16_MAX ? ETHER_GOOD : ETHER_BAD;
}
