// SPDX-License-Identifier: GPL-2.0-only
/* Finding a frame's headers, and its VLAN tag. */
#include <netinet/in.h>

#include "ether.h"

#define TYPE_AT		(2 * MAC_LEN)
#define MAX_TAGS	2
#define IPV4_LEN	20
#define IPV4_FRAGMENT	0x3fff
#define IPV6_LEN	40
#define TCP_LEN		20
#define UDP_LEN		8

/* Both IP parsers return the next protocol, or -1 if the header is not whole. */
static int parse_ipv4(struct ether_layout *layout, const u8 *frame, size_t len)
{
	const u8 *ip = frame + layout->network;
	size_t total;

	if (len < layout->network + IPV4_LEN || ip[0] >> 4 != 4 || (ip[0] & 15) * 4 < IPV4_LEN)
		return -1;
	total = load_be(ip + 2, 2);
	layout->transport = layout->network + (ip[0] & 15) * 4;
	layout->end = total ? layout->network + total : len;
	return load_be(ip + 6, 2) & IPV4_FRAGMENT ? IPPROTO_FRAGMENT : ip[9];
}

/* A routing header would change the pseudo-header, so it ends the search like a fragment's. */
static int parse_ipv6(struct ether_layout *layout, const u8 *frame, size_t len)
{
	const u8 *ip = frame + layout->network;
	size_t payload;
	u8 next;

	if (len < layout->network + IPV6_LEN || ip[0] >> 4 != 6)
		return -1;
	payload = load_be(ip + 4, 2);
	layout->transport = layout->network + IPV6_LEN;
	layout->end = payload ? layout->transport + payload : len;
	for (next = ip[6]; next == IPPROTO_HOPOPTS || next == IPPROTO_DSTOPTS;) {
		if (len < layout->transport + 2)
			return -1;
		next = frame[layout->transport];
		layout->transport += (frame[layout->transport + 1] + 1) * 8;
	}
	return next;
}

static void parse_transport(struct ether_layout *layout, const u8 *frame, int protocol)
{
	size_t room = layout->end - layout->transport, header;

	if (protocol == IPPROTO_TCP && room >= TCP_LEN && frame[layout->transport + 12] >= 0x50)
		header = (frame[layout->transport + 12] >> 4) * 4;
	else if (protocol == IPPROTO_UDP)
		header = UDP_LEN;
	else
		return;
	if (header > room)
		return;
	layout->protocol = protocol;
	layout->payload = layout->transport + header;
}

struct ether_layout ether_parse(const u8 *frame, size_t len)
{
	struct ether_layout layout = { .network = ETH_HLEN };
	int protocol = -1;
	u16 type = 0;

	for (int tags = 0; tags <= MAX_TAGS && layout.network <= len; tags++) {
		type = load_be(frame + layout.network - 2, 2);
		if (type != ETH_P_8021Q && type != ETH_P_8021AD)
			break;
		layout.network += ETHER_TAG_LEN;
	}
	if (type == ETH_P_IP)
		protocol = parse_ipv4(&layout, frame, len);
	else if (type == ETH_P_IPV6)
		protocol = parse_ipv6(&layout, frame, len);
	if (protocol < 0 || layout.transport > layout.end || layout.end > len)
		return (struct ether_layout){};
	layout.version = type == ETH_P_IP ? 4 : 6;
	parse_transport(&layout, frame, protocol);
	return layout;
}

size_t ether_insert_tag(u8 *frame, size_t len, u16 tci)
{
	memmove(frame + TYPE_AT + ETHER_TAG_LEN, frame + TYPE_AT, len - TYPE_AT);
	store_be(frame + TYPE_AT, ETHER_TAG_LEN, (u32)ETH_P_8021Q << 16 | tci);
	return len + ETHER_TAG_LEN;
}

size_t ether_strip_tag(u8 *frame, size_t len, u16 *tci)
{
	if (len < ETH_HLEN + ETHER_TAG_LEN || load_be(frame + TYPE_AT, 2) != ETH_P_8021Q)
		return len;
	*tci = load_be(frame + TYPE_AT + 2, 2);
	len -= ETHER_TAG_LEN;
	memmove(frame + TYPE_AT, frame + TYPE_AT + ETHER_TAG_LEN, len - TYPE_AT);
	return len;
}
