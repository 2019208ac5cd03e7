// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parser of TCP segments. Anybody can send these bytes, and the device can
 * still write to them, so no length is read twice.
 */

#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/string.h>

#include "packet.h"

#define IRDMA_TAG_BYTES		4
/* "More fragments" and the offset. */
#define IRDMA_IPV4_FRAGMENT	0x3fff
#define IRDMA_FLAGS		(IRDMA_FIN | IRDMA_SYN | IRDMA_RST | IRDMA_PSH | IRDMA_ACK)

static const u8 irdma_mapped_prefix[12] = { [10] = 0xff, [11] = 0xff };

static u16 irdma_get16(const u8 *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static u32 irdma_get32(const u8 *bytes)
{
	return (u32)irdma_get16(bytes) << 16 | irdma_get16(bytes + 2);
}

static bool irdma_parse_options(struct irdma_packet *packet, const u8 *option, u32 left)
{
	u32 size;

	for (; left; option += size, left -= size) {
		u8 kind = option[0];

		if (kind == IRDMA_OPTION_END)
			break;
		size = 1;
		if (kind == IRDMA_OPTION_PAD)
			continue;

		size = left > 1 ? option[1] : 0;
		if (size < 2 || size > left)
			return false;
		if (kind == IRDMA_OPTION_MSS && size == 4) {
			packet->mss = irdma_get16(option + 2);
		} else if (kind == IRDMA_OPTION_SCALE && size == 3) {
			packet->scaled = true;
			packet->scale = option[2];
			/* RFC 7323, 2.3 */
			if (packet->scale > IRDMA_MAX_SCALE)
				packet->scale = IRDMA_MAX_SCALE;
		}
	}
	return true;
}

static bool irdma_parse_tcp(struct irdma_packet *packet, const u8 *tcp, u32 size)
{
	u32 header = size < IRDMA_TCP_BYTES ? 0 : (tcp[12] >> 4) * 4;

	if (header < IRDMA_TCP_BYTES || header > size)
		return false;

	packet->source_port = irdma_get16(tcp);
	packet->destination_port = irdma_get16(tcp + 2);
	packet->seq = irdma_get32(tcp + 4);
	packet->ack = irdma_get32(tcp + 8);
	packet->flags = tcp[13] & IRDMA_FLAGS;
	packet->window = irdma_get16(tcp + 14);
	packet->data = tcp + header;
	packet->length = size - header;
	if (!packet->source_port || !packet->destination_port)
		return false;

	/* No option that may come later has been agreed on. */
	return !(packet->flags & IRDMA_SYN) ||
	       irdma_parse_options(packet, tcp + IRDMA_TCP_BYTES, header - IRDMA_TCP_BYTES);
}

static void irdma_map_address(struct in6_addr *address, const u8 *ipv4)
{
	memcpy(address->s6_addr, irdma_mapped_prefix, sizeof(irdma_mapped_prefix));
	memcpy(address->s6_addr + sizeof(irdma_mapped_prefix), ipv4, 4);
}

/* These two return the header's length, or 0, and set @total to the datagram's. */
static u32 irdma_parse_ipv4(struct irdma_packet *packet, const u8 *ip, u32 *total)
{
	u32 header = (ip[0] & 0xf) * 4;

	packet->ipv4 = true;
	packet->tos = ip[1];
	packet->hop_limit = ip[8];
	irdma_map_address(&packet->source, ip + 12);
	irdma_map_address(&packet->destination, ip + 16);
	*total = irdma_get16(ip + 2);

	/* From 224 on, addresses are for groups or reserved. */
	if (header < IRDMA_IPV4_BYTES || ip[9] != IPPROTO_TCP ||
	    (irdma_get16(ip + 6) & IRDMA_IPV4_FRAGMENT) || packet->source.s6_addr[12] >= 224)
		return 0;
	return header;
}

static bool irdma_is_mapped(const struct in6_addr *address)
{
	return !memcmp(address->s6_addr, irdma_mapped_prefix, sizeof(irdma_mapped_prefix));
}

static u32 irdma_parse_ipv6(struct irdma_packet *packet, const u8 *ip, u32 *total)
{
	packet->tos = irdma_get16(ip) >> 4;
	packet->hop_limit = ip[7];
	memcpy(&packet->source, ip + 8, sizeof(packet->source));
	memcpy(&packet->destination, ip + 24, sizeof(packet->destination));
	*total = IRDMA_IPV6_BYTES + irdma_get16(ip + 4);

	/* A mapped address would pass for one of an IPv4 connection. */
	if (ip[6] != IPPROTO_TCP || packet->source.s6_addr[0] == 0xff ||
	    irdma_is_mapped(&packet->source) || irdma_is_mapped(&packet->destination))
		return 0;
	return IRDMA_IPV6_BYTES;
}

static bool irdma_parse_datagram(struct irdma_packet *packet, const u8 *ip, u32 size, bool cut)
{
	u32 version = size ? ip[0] >> 4 : 0, header = 0, total = 0;

	memset(packet, 0, sizeof(*packet));
	if (version == 4 && size >= IRDMA_IPV4_BYTES)
		header = irdma_parse_ipv4(packet, ip, &total);
	else if (version == 6 && size >= IRDMA_IPV6_BYTES)
		header = irdma_parse_ipv6(packet, ip, &total);

	if (cut && total > size)
		total = size;
	return header && header <= total && total <= size &&
	       irdma_parse_tcp(packet, ip + header, total - header);
}

static bool irdma_parse_ethernet(struct irdma_packet *packet, const u8 *frame, u32 size, bool cut)
{
	u32 header = ETH_HLEN;
	u16 type;

	if (size < ETH_HLEN + IRDMA_TAG_BYTES)
		return false;

	type = irdma_get16(frame + 2 * ETH_ALEN);
	if (type == ETH_P_8021Q) {
		type = irdma_get16(frame + ETH_HLEN + 2);
		header += IRDMA_TAG_BYTES;
	}
	if (!irdma_parse_datagram(packet, frame + header, size - header, cut))
		return false;

	memcpy(packet->mac, frame + ETH_ALEN, sizeof(packet->mac));
	packet->tagged = header > ETH_HLEN;
	if (packet->tagged)
		packet->tag = irdma_get16(frame + ETH_HLEN);
	return type == (packet->ipv4 ? ETH_P_IP : ETH_P_IPV6);
}

bool irdma_parse_ip(struct irdma_packet *packet, const u8 *bytes, u32 size)
{
	return irdma_parse_datagram(packet, bytes, size, false);
}

bool irdma_parse_frame(struct irdma_packet *packet, const u8 *bytes, u32 size)
{
	return irdma_parse_ethernet(packet, bytes, size, false);
}

bool irdma_parse_excerpt(struct irdma_packet *packet, const u8 *bytes, u32 size)
{
	return irdma_parse_ethernet(packet, bytes, size, true);
}
