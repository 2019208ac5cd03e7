// SPDX-License-Identifier: GPL-2.0-only
/* TCP segments in Ethernet frames. */
#include <netinet/in.h>

#include "segment.h"

#define IPV4_LEN		20
#define IPV4_DONT_FRAGMENT	0x4000
#define IPV6_LEN		40
#define IPV4_IN_GID		12
#define DEFAULT_HOP_LIMIT	64

#define OPTION_END		0
#define OPTION_NOP		1
#define OPTION_TIMESTAMP	8
#define OPTION_TIMESTAMP_LEN	10

static void parse_path(struct roce_av *path, const u8 *frame, const struct ether_layout *layout)
{
	const u8 *ip = frame + layout->network, *addresses = frame + ether_addresses_at(layout);

	memcpy(path->dmac, frame, MAC_LEN);
	memcpy(path->smac, frame + MAC_LEN, MAC_LEN);
	if (layout->network > ETH_HLEN)
		path->vlan_tci = load_be(frame + ETH_HLEN, 2);
	if (layout->version == 4) {
		path->traffic_class = ip[1];
		path->hop_limit = ip[8];
		roce_gid_from_ipv4(path->sgid, addresses);
		roce_gid_from_ipv4(path->dgid, addresses + 4);
	} else {
		path->traffic_class = load_be(ip, 2) >> 4;
		path->flow_label = load_be(ip + 1, 3) & GENMASK(19, 0);
		path->hop_limit = ip[7];
		memcpy(path->sgid, addresses, sizeof(path->sgid));
		memcpy(path->dgid, addresses + sizeof(path->sgid), sizeof(path->dgid));
	}
}

/* An option that runs past the header ends the list, as it does in Linux. */
static void parse_options(struct iwarp_segment *segment, const u8 *option, const u8 *end)
{
	while (option < end && *option != OPTION_END) {
		if (*option == OPTION_NOP) {
			option++;
			continue;
		}
		if (end - option < 2 || option[1] < 2 || option[1] > end - option)
			return;
		if (option[0] == OPTION_TIMESTAMP && option[1] == OPTION_TIMESTAMP_LEN) {
			segment->has_timestamp = true;
			segment->timestamp = load_be(option + 2, 4);
			segment->echo = load_be(option + 6, 4);
		}
		option += option[1];
	}
}

static bool is_plain_tcp(const u8 *frame, const struct ether_layout *layout)
{
	bool ipv4 = layout->version == 4;

	if (layout->protocol != IPPROTO_TCP || layout->end - layout->payload > IWARP_MAX_MSS ||
	    layout->transport - layout->network != (ipv4 ? IPV4_LEN : IPV6_LEN))
		return false;
	if (layout->network != ETH_HLEN &&
	    (layout->network != ETH_HLEN + ETHER_TAG_LEN ||
	     load_be(frame + 2 * MAC_LEN, 2) != ETH_P_8021Q))
		return false;
	/* A length of 0 belongs to a frame on its way to be segmented, never to one on a wire. */
	return load_be(frame + layout->network + (ipv4 ? 2 : 4), 2) &&
	       ether_check_ip(frame, layout) != ETHER_BAD &&
	       ether_check_transport(frame, layout) == ETHER_GOOD;
}

bool iwarp_segment_parse(struct iwarp_segment *segment, const u8 *frame, size_t len)
{
	struct ether_layout layout = ether_parse(frame, len);
	const u8 *tcp = frame + layout.transport;

	if (!is_plain_tcp(frame, &layout))
		return false;
	*segment = (struct iwarp_segment){
		.source_port = load_be(tcp, 2),
		.dest_port = load_be(tcp + 2, 2),
		.seq = load_be(tcp + 4, 4),
		.ack = load_be(tcp + 8, 4),
		.flags = tcp[13],
		.window = load_be(tcp + 14, 2),
		.payload = frame + layout.payload,
		.len = layout.end - layout.payload,
	};
	parse_path(&segment->path, frame, &layout);
	parse_options(segment, tcp + IWARP_TCP_LEN, segment->payload);
	/* An IPv6 header with mapped addresses must not pass for an IPv4 connection. */
	return layout.version == 4 ||
	       (!roce_gid_is_ipv4(segment->path.sgid) && !roce_gid_is_ipv4(segment->path.dgid));
}

size_t iwarp_frame_seal(u8 frame[IWARP_MAX_FRAME], size_t len)
{
	struct ether_layout layout = ether_parse(frame, len);

	ether_fill_ip_checksum(frame, &layout);
	ether_fill_transport_checksum(frame, &layout);
	if (len < ETH_ZLEN)
		memset(frame + len, 0, ETH_ZLEN - len);
	return MAX(len, ETH_ZLEN);
}

static size_t put_ipv4(u8 *ip, const struct roce_av *path, size_t len)
{
	memset(ip, 0, IPV4_LEN);
	ip[0] = 4 << 4 | IPV4_LEN / 4;
	ip[1] = path->traffic_class;
	store_be(ip + 2, 2, IPV4_LEN + len);
	store_be(ip + 6, 2, IPV4_DONT_FRAGMENT);
	ip[8] = path->hop_limit ?: DEFAULT_HOP_LIMIT;
	ip[9] = IPPROTO_TCP;
	memcpy(ip + 12, path->sgid + IPV4_IN_GID, 4);
	memcpy(ip + 16, path->dgid + IPV4_IN_GID, 4);
	return IPV4_LEN;
}

static size_t put_ipv6(u8 *ip, const struct roce_av *path, size_t len)
{
	store_be(ip, 4, 6U << 28 | path->traffic_class << 20 | path->flow_label);
	store_be(ip + 4, 2, len);
	ip[6] = IPPROTO_TCP;
	ip[7] = path->hop_limit ?: DEFAULT_HOP_LIMIT;
	memcpy(ip + 8, path->sgid, sizeof(path->sgid));
	memcpy(ip + 24, path->dgid, sizeof(path->dgid));
	return IPV6_LEN;
}

/* Returns where the @len bytes of TCP go. */
static size_t put_outer(u8 *frame, const struct roce_av *path, size_t len)
{
	bool ipv4 = roce_gid_is_ipv4(path->sgid);
	size_t at = ETH_HLEN;

	memcpy(frame, path->dmac, MAC_LEN);
	memcpy(frame + MAC_LEN, path->smac, MAC_LEN);
	store_be(frame + 2 * MAC_LEN, 2, ipv4 ? ETH_P_IP : ETH_P_IPV6);
	if (path->vlan_tci)
		at = ether_insert_tag(frame, at, path->vlan_tci);
	return at + (ipv4 ? put_ipv4 : put_ipv6)(frame + at, path, len);
}

size_t iwarp_segment_wrap(const struct roce_av *path, const u8 *tcp, size_t len,
			  u8 frame[IWARP_MAX_FRAME])
{
	size_t at = put_outer(frame, path, len);

	memcpy(frame + at, tcp, len);
	return iwarp_frame_seal(frame, at + len);
}

size_t iwarp_segment_build(const struct iwarp_segment *segment, u8 frame[IWARP_MAX_FRAME])
{
	size_t header = IWARP_TCP_LEN + (segment->has_timestamp ? IWARP_TIMESTAMP_LEN : 0);
	size_t at = put_outer(frame, &segment->path, header + segment->len);
	u8 *tcp = frame + at, *option = tcp + IWARP_TCP_LEN;

	memset(tcp, 0, IWARP_TCP_LEN);
	store_be(tcp, 2, segment->source_port);
	store_be(tcp + 2, 2, segment->dest_port);
	store_be(tcp + 4, 4, segment->seq);
	store_be(tcp + 8, 4, segment->ack);
	tcp[12] = header / 4 << 4;
	tcp[13] = segment->flags;
	store_be(tcp + 14, 2, segment->window);
	if (segment->has_timestamp) {
		option[0] = OPTION_NOP;
		option[1] = OPTION_NOP;
		option[2] = OPTION_TIMESTAMP;
		option[3] = OPTION_TIMESTAMP_LEN;
		store_be(option + 4, 4, segment->timestamp);
		store_be(option + 8, 4, segment->echo);
	}
	if (segment->len)
		memcpy(tcp + header, segment->payload, segment->len);
	return iwarp_frame_seal(frame, at + header + segment->len);
}
