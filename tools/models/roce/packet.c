// SPDX-License-Identifier: GPL-2.0-only
/* Frame layouts. Nothing here has state, and no input is trusted. */
#include <net/ethernet.h>
#include <netinet/in.h>
#include <string.h>

#include "packet.h"

#define ETHERTYPE_QINQ		0x88a8
#define MAX_VLAN_TAGS		2
#define IPV4_NO_OPTIONS		0x45
#define IPV4_DONT_FRAGMENT	0x4000
#define IPV4_FRAGMENT_BITS	0x3fff
#define DEFAULT_HOP_LIMIT	64

#define BTH_SOLICITED		0x80
#define BTH_PAD_SHIFT		4
#define BTH_VERSION		0x0f
#define BTH_ACK_REQUEST		0x80
#define RC_OPCODES		0x20
/* UC has RC's first opcodes, the sends and writes, at an offset. */
#define UC_FIRST_OPCODE		0x20
#define UC_OPCODES		12

/* What follows the BTH, in wire order; immediate data or a key precedes the payload. */
enum part {
	DETH		= 1 << 0,
	RETH		= 1 << 1,
	ATOMIC_ETH	= 1 << 2,
	AETH		= 1 << 3,
	ORIGINAL	= 1 << 4,
	PAYLOAD		= 1 << 5,
};

static const struct format {
	uint8_t opcode;
	uint8_t kind;
	uint8_t shape;
	uint8_t parts;
} formats[] = {
	{ 0x00, ROCE_KIND_SEND,		ROCE_FIRST,		PAYLOAD },
	{ 0x01, ROCE_KIND_SEND,		0,			PAYLOAD },
	{ 0x02, ROCE_KIND_SEND,		ROCE_LAST,		PAYLOAD },
	{ 0x03, ROCE_KIND_SEND,		ROCE_LAST | ROCE_IMM,	PAYLOAD },
	{ 0x04, ROCE_KIND_SEND,		ROCE_ONLY,		PAYLOAD },
	{ 0x05, ROCE_KIND_SEND,		ROCE_ONLY | ROCE_IMM,	PAYLOAD },
	{ 0x06, ROCE_KIND_WRITE,	ROCE_FIRST,		RETH | PAYLOAD },
	{ 0x07, ROCE_KIND_WRITE,	0,			PAYLOAD },
	{ 0x08, ROCE_KIND_WRITE,	ROCE_LAST,		PAYLOAD },
	{ 0x09, ROCE_KIND_WRITE,	ROCE_LAST | ROCE_IMM,	PAYLOAD },
	{ 0x0a, ROCE_KIND_WRITE,	ROCE_ONLY,		RETH | PAYLOAD },
	{ 0x0b, ROCE_KIND_WRITE,	ROCE_ONLY | ROCE_IMM,	RETH | PAYLOAD },
	{ 0x0c, ROCE_KIND_READ,		ROCE_ONLY,		RETH },
	{ 0x0d, ROCE_KIND_READ_DATA,	ROCE_FIRST,		AETH | PAYLOAD },
	{ 0x0e, ROCE_KIND_READ_DATA,	0,			PAYLOAD },
	{ 0x0f, ROCE_KIND_READ_DATA,	ROCE_LAST,		AETH | PAYLOAD },
	{ 0x10, ROCE_KIND_READ_DATA,	ROCE_ONLY,		AETH | PAYLOAD },
	{ 0x11, ROCE_KIND_ACK,		ROCE_ONLY,		AETH },
	{ 0x12, ROCE_KIND_ATOMIC_ACK,	ROCE_ONLY,		AETH | ORIGINAL },
	{ 0x13, ROCE_KIND_CMP_SWAP,	ROCE_ONLY,		ATOMIC_ETH },
	{ 0x14, ROCE_KIND_FETCH_ADD,	ROCE_ONLY,		ATOMIC_ETH },
	{ 0x16, ROCE_KIND_SEND,		ROCE_LAST | ROCE_INV,	PAYLOAD },
	{ 0x17, ROCE_KIND_SEND,		ROCE_ONLY | ROCE_INV,	PAYLOAD },
	{ 0x64, ROCE_KIND_DATAGRAM,	ROCE_ONLY,		DETH | PAYLOAD },
	{ 0x65, ROCE_KIND_DATAGRAM,	ROCE_ONLY | ROCE_IMM,	DETH | PAYLOAD },
	{ 0x81, ROCE_KIND_CNP,		ROCE_ONLY,		PAYLOAD },
	/* Ends the table, and stands for every other RC opcode: those get a NAK. */
	{ 0x1f, ROCE_KIND_UNKNOWN,	ROCE_ONLY,		PAYLOAD },
};

static bool opcode_is_uc(uint8_t opcode)
{
	return opcode >= UC_FIRST_OPCODE && opcode < UC_FIRST_OPCODE + UC_OPCODES;
}

static const struct format *format_of_opcode(uint8_t opcode)
{
	const struct format *f = formats;

	if (opcode_is_uc(opcode))
		opcode -= UC_FIRST_OPCODE;
	for (; f->kind != ROCE_KIND_UNKNOWN; f++)
		if (f->opcode == opcode)
			return f;
	return opcode < RC_OPCODES ? f : NULL;
}

static const struct format *format_of_packet(const struct roce_packet *pkt)
{
	for (size_t i = 0; i < sizeof(formats) / sizeof(*formats); i++)
		if (formats[i].kind == pkt->kind && formats[i].shape == pkt->shape)
			return !pkt->unreliable || formats[i].opcode < UC_OPCODES ? &formats[i] :
										    NULL;
	return NULL;
}

static const uint8_t ipv4_prefix[12] = { [10] = 0xff, [11] = 0xff };

void roce_gid_from_ipv4(uint8_t gid[16], const uint8_t addr[4])
{
	memcpy(gid, ipv4_prefix, sizeof(ipv4_prefix));
	memcpy(gid + sizeof(ipv4_prefix), addr, 4);
}

bool roce_gid_is_ipv4(const uint8_t gid[16])
{
	return !memcmp(gid, ipv4_prefix, sizeof(ipv4_prefix));
}

bool roce_gid_is_multicast(const uint8_t gid[16])
{
	return roce_gid_is_ipv4(gid) ? (gid[12] & 0xf0) == 0xe0 : gid[0] == 0xff;
}

static uint16_t ipv4_checksum(const uint8_t *ip)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < ROCE_IPV4_LEN; i += 2)
		sum += ip[i] << 8 | ip[i + 1];
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

/* Parsing. Reading past the end yields zeroes and sets @cut_short. */

struct reader {
	const uint8_t *at;
	size_t left;
	bool cut_short;
};

static void get_bytes(struct reader *r, void *out, size_t len)
{
	if (len > r->left) {
		memset(out, 0, len);
		r->left = 0;
		r->cut_short = true;
		return;
	}
	memcpy(out, r->at, len);
	r->at += len;
	r->left -= len;
}

static uint64_t get(struct reader *r, size_t len)
{
	uint64_t value = 0;
	uint8_t bytes[8];

	get_bytes(r, bytes, len);
	for (size_t i = 0; i < len; i++)
		value = value << 8 | bytes[i];
	return value;
}

static uint16_t parse_ethernet(struct reader *r, struct roce_av *path)
{
	uint16_t type;

	get_bytes(r, path->dmac, ETH_ALEN);
	get_bytes(r, path->smac, ETH_ALEN);
	type = get(r, 2);
	for (int tags = 0; tags < MAX_VLAN_TAGS; tags++) {
		if (type != ETHERTYPE_VLAN && type != ETHERTYPE_QINQ)
			break;
		path->vlan_tci = get(r, 2);
		type = get(r, 2);
	}
	return type;
}

/* The IP parsers return the length that the header gives its UDP datagram, or 0. */
static size_t parse_ipv4(struct reader *r, struct roce_av *path)
{
	uint8_t addr[4];
	size_t total;

	if (get(r, 1) != IPV4_NO_OPTIONS)
		return 0;
	path->traffic_class = get(r, 1);
	total = get(r, 2);
	get(r, 2);
	if (total < ROCE_IPV4_LEN || get(r, 2) & IPV4_FRAGMENT_BITS)
		return 0;
	path->hop_limit = get(r, 1);
	if (get(r, 1) != IPPROTO_UDP)
		return 0;
	get(r, 2);
	get_bytes(r, addr, sizeof(addr));
	roce_gid_from_ipv4(path->sgid, addr);
	get_bytes(r, addr, sizeof(addr));
	roce_gid_from_ipv4(path->dgid, addr);
	return total - ROCE_IPV4_LEN;
}

static size_t parse_ipv6(struct reader *r, struct roce_av *path)
{
	uint32_t word = get(r, 4);
	size_t len = get(r, 2);

	if (word >> 28 != 6 || get(r, 1) != IPPROTO_UDP)
		return 0;
	path->traffic_class = word >> 20;
	path->flow_label = word & 0xfffff;
	path->hop_limit = get(r, 1);
	get_bytes(r, path->sgid, sizeof(path->sgid));
	get_bytes(r, path->dgid, sizeof(path->dgid));
	return len;
}

/* Reads up to the UDP ports. Returns the datagram's length if it is for us, or 0. */
static size_t parse_route(struct reader *r, struct roce_packet *pkt)
{
	uint16_t type = parse_ethernet(r, &pkt->path);
	size_t len;

	pkt->ip = r->at;
	pkt->ipv6 = type == ETHERTYPE_IPV6;
	if (!pkt->ipv6 && type != ETHERTYPE_IP)
		return 0;
	len = pkt->ipv6 ? parse_ipv6(r, &pkt->path) : parse_ipv4(r, &pkt->path);
	pkt->path.udp_sport = get(r, 2);
	return get(r, 2) == ROCE_UDP_PORT ? len : 0;
}

bool roce_frame_is_roce(const void *frame, size_t len)
{
	struct reader r = { .at = frame, .left = len };
	struct roce_packet pkt;

	return parse_route(&r, &pkt);
}

static bool ip_header_is_sound(const struct roce_packet *pkt)
{
	if (!pkt->ipv6)
		return !ipv4_checksum(pkt->ip);
	/* A mapped address in an IPv6 header would pass for an IPv4 peer. */
	return !roce_gid_is_ipv4(pkt->path.sgid) && !roce_gid_is_ipv4(pkt->path.dgid);
}

static void parse_extensions(struct reader *r, struct roce_packet *pkt, unsigned int parts)
{
	if (parts & DETH) {
		pkt->qkey = get(r, 4);
		pkt->src_qpn = get(r, 4) & ROCE_24_BITS;
	}
	if (parts & (RETH | ATOMIC_ETH)) {
		pkt->addr = get(r, 8);
		pkt->rkey = get(r, 4);
	}
	if (parts & RETH)
		pkt->dma_len = get(r, 4);
	if (parts & ATOMIC_ETH) {
		pkt->swap_add = get(r, 8);
		pkt->compare = get(r, 8);
	}
	if (parts & AETH) {
		pkt->syndrome = get(r, 1);
		pkt->msn = get(r, 3);
	}
	if (parts & ORIGINAL)
		pkt->original = get(r, 8);
	if (pkt->shape & (ROCE_IMM | ROCE_INV))
		pkt->imm_or_key = get(r, 4);
}

static bool parse_transport(struct reader *r, struct roce_packet *pkt)
{
	uint8_t opcode = get(r, 1);
	const struct format *format = format_of_opcode(opcode);
	uint8_t flags = get(r, 1);
	size_t pad = flags >> BTH_PAD_SHIFT & 3;

	if (!format || flags & BTH_VERSION)
		return false;
	pkt->kind = format->kind;
	pkt->shape = format->shape;
	pkt->unreliable = opcode_is_uc(opcode);
	pkt->solicited = flags & BTH_SOLICITED;
	pkt->pkey = get(r, 2);
	pkt->dest_qpn = get(r, 4) & ROCE_24_BITS;
	pkt->ack_request = get(r, 1) & BTH_ACK_REQUEST;
	pkt->psn = get(r, 3);
	parse_extensions(r, pkt, format->parts);

	if (r->cut_short || r->left % 4 || r->left < pad ||
	    r->left > (format->parts & PAYLOAD ? ROCE_MAX_MTU : 0))
		return false;
	pkt->payload = r->at;
	pkt->payload_len = r->left - pad;
	return true;
}

enum roce_parse_result roce_packet_parse(struct roce_packet *pkt, const uint8_t *frame, size_t len)
{
	struct reader r = { .at = frame, .left = len };
	const uint8_t *end;
	size_t udp_len;
	uint32_t icrc;

	memset(pkt, 0, sizeof(*pkt));
	udp_len = parse_route(&r, pkt);
	if (udp_len < ROCE_UDP_LEN + ROCE_BTH_LEN + ROCE_ICRC_LEN || get(&r, 2) != udp_len)
		return ROCE_PARSE_MALFORMED;
	/* The ICRC does the UDP checksum's job, and senders leave that zero. */
	get(&r, 2);
	if (r.left < udp_len - ROCE_UDP_LEN || !ip_header_is_sound(pkt))
		return ROCE_PARSE_MALFORMED;

	/* This also cuts off any Ethernet padding. */
	r.left = udp_len - ROCE_UDP_LEN - ROCE_ICRC_LEN;
	end = r.at + r.left;
	icrc = end[0] | end[1] << 8 | end[2] << 16 | (uint32_t)end[3] << 24;
	if (icrc != roce_icrc(pkt->ip, end - pkt->ip, pkt->ipv6))
		return ROCE_PARSE_BAD_ICRC;
	return parse_transport(&r, pkt) ? ROCE_PARSE_OK : ROCE_PARSE_MALFORMED;
}

/* Building. Each function returns the end of what it wrote. */

static uint8_t *put(uint8_t *at, size_t len, uint64_t value)
{
	for (size_t i = len; i--; value >>= 8)
		at[i] = value;
	return at + len;
}

static uint8_t *put_bytes(uint8_t *at, const void *bytes, size_t len)
{
	if (len)
		memcpy(at, bytes, len);
	return at + len;
}

static uint8_t *build_ethernet(uint8_t *at, const struct roce_av *path, bool ipv6)
{
	at = put_bytes(at, path->dmac, ETH_ALEN);
	at = put_bytes(at, path->smac, ETH_ALEN);
	if (path->vlan_tci) {
		at = put(at, 2, ETHERTYPE_VLAN);
		at = put(at, 2, path->vlan_tci);
	}
	return put(at, 2, ipv6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP);
}

static uint8_t *build_ipv4(uint8_t *ip, const struct roce_av *path, size_t udp_len)
{
	uint8_t *at = put(ip, 1, IPV4_NO_OPTIONS), *checksum;

	at = put(at, 1, path->traffic_class);
	at = put(at, 2, ROCE_IPV4_LEN + udp_len);
	at = put(at, 2, 0);
	at = put(at, 2, IPV4_DONT_FRAGMENT);
	at = put(at, 1, path->hop_limit ?: DEFAULT_HOP_LIMIT);
	checksum = put(at, 1, IPPROTO_UDP);
	at = put(checksum, 2, 0);
	at = put_bytes(at, path->sgid + sizeof(ipv4_prefix), 4);
	at = put_bytes(at, path->dgid + sizeof(ipv4_prefix), 4);
	put(checksum, 2, ipv4_checksum(ip));
	return at;
}

static uint8_t *build_ipv6(uint8_t *at, const struct roce_av *path, size_t udp_len)
{
	at = put(at, 4, 6U << 28 | path->traffic_class << 20 | (path->flow_label & 0xfffff));
	at = put(at, 2, udp_len);
	at = put(at, 1, IPPROTO_UDP);
	at = put(at, 1, path->hop_limit ?: DEFAULT_HOP_LIMIT);
	at = put_bytes(at, path->sgid, sizeof(path->sgid));
	return put_bytes(at, path->dgid, sizeof(path->dgid));
}

static uint8_t *build_extensions(uint8_t *at, const struct roce_packet *pkt, unsigned int parts)
{
	if (parts & DETH) {
		at = put(at, 4, pkt->qkey);
		at = put(at, 4, pkt->src_qpn & ROCE_24_BITS);
	}
	if (parts & (RETH | ATOMIC_ETH)) {
		at = put(at, 8, pkt->addr);
		at = put(at, 4, pkt->rkey);
	}
	if (parts & RETH)
		at = put(at, 4, pkt->dma_len);
	if (parts & ATOMIC_ETH) {
		at = put(at, 8, pkt->swap_add);
		at = put(at, 8, pkt->compare);
	}
	if (parts & AETH) {
		at = put(at, 1, pkt->syndrome);
		at = put(at, 3, pkt->msn);
	}
	if (parts & ORIGINAL)
		at = put(at, 8, pkt->original);
	if (pkt->shape & (ROCE_IMM | ROCE_INV))
		at = put(at, 4, pkt->imm_or_key);
	return at;
}

static uint8_t *build_transport(uint8_t *at, const struct roce_packet *pkt,
				const struct format *format)
{
	size_t pad = -pkt->payload_len & 3;

	at = put(at, 1, format->opcode + (pkt->unreliable ? UC_FIRST_OPCODE : 0));
	at = put(at, 1, (pkt->solicited ? BTH_SOLICITED : 0) | pad << BTH_PAD_SHIFT);
	at = put(at, 2, pkt->pkey);
	at = put(at, 4, pkt->dest_qpn & ROCE_24_BITS);
	at = put(at, 1, pkt->ack_request ? BTH_ACK_REQUEST : 0);
	at = put(at, 3, pkt->psn);
	at = build_extensions(at, pkt, format->parts);
	at = put_bytes(at, pkt->payload, pkt->payload_len);
	return put(at, pad, 0);
}

size_t roce_packet_build(const struct roce_packet *pkt, uint8_t frame[ROCE_MAX_FRAME])
{
	const struct format *format = format_of_packet(pkt);
	bool ipv6 = !roce_gid_is_ipv4(pkt->path.dgid);
	uint8_t *ip, *udp, *end, *at;
	size_t udp_len;
	uint32_t icrc;

	if (!format || pkt->payload_len > (format->parts & PAYLOAD ? ROCE_MAX_MTU : 0))
		return 0;

	ip = build_ethernet(frame, &pkt->path, ipv6);
	udp = ip + (ipv6 ? ROCE_IPV6_LEN : ROCE_IPV4_LEN);
	end = build_transport(udp + ROCE_UDP_LEN, pkt, format);
	udp_len = end + ROCE_ICRC_LEN - udp;

	at = ipv6 ? build_ipv6(ip, &pkt->path, udp_len) : build_ipv4(ip, &pkt->path, udp_len);
	at = put(at, 2, pkt->path.udp_sport);
	at = put(at, 2, ROCE_UDP_PORT);
	at = put(at, 2, udp_len);
	put(at, 2, 0);

	/* Like Ethernet's FCS, and unlike every other field, it is sent low byte first. */
	icrc = roce_icrc(ip, end - ip, ipv6);
	for (int i = 0; i < ROCE_ICRC_LEN; i++)
		*end++ = icrc >> 8 * i;
	return end - frame;
}
