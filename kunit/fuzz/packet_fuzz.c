// SPDX-License-Identifier: GPL-2.0-only
/*
 * Feeds a frame to irdma's parser of TCP segments. The sanitizers see any read outside
 * it. What the parser accepts is held against the system's own structs for the headers.
 */

#include <assert.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/tcp.h>
#include <stdlib.h>

#include "irdma/packet.h"

#define PROTOCOL_TCP	6
#define TAG_BYTES	4

/* Returns where TCP starts, and sets @end to where the datagram says that it ends. */
static size_t check_ip(const struct irdma_packet *packet, const u8 *ip, size_t *end)
{
	struct ipv6hdr six;
	struct iphdr four;

	if (packet->ipv4) {
		memcpy(&four, ip, sizeof(four));
		assert(four.version == 4 && four.ihl >= 5 && four.protocol == PROTOCOL_TCP);
		assert(!(be16toh(four.frag_off) & 0x3fff));
		assert(!memcmp(packet->source.s6_addr + 12, &four.saddr, 4));
		assert(!memcmp(packet->destination.s6_addr + 12, &four.daddr, 4));
		assert(packet->tos == four.tos && packet->hop_limit == four.ttl);
		*end = be16toh(four.tot_len);
		return four.ihl * 4;
	}

	memcpy(&six, ip, sizeof(six));
	assert(six.version == 6 && six.nexthdr == PROTOCOL_TCP);
	assert(!memcmp(&packet->source, &six.saddr, sizeof(six.saddr)));
	assert(!memcmp(&packet->destination, &six.daddr, sizeof(six.daddr)));
	assert(packet->tos == (six.priority << 4 | six.flow_lbl[0] >> 4));
	*end = sizeof(six) + be16toh(six.payload_len);
	return sizeof(six);
}

static void check(const struct irdma_packet *packet, const u8 *ip, size_t size, bool cut)
{
	size_t end, start = check_ip(packet, ip, &end);
	struct tcphdr tcp;

	if (cut && end > size)
		end = size;
	memcpy(&tcp, ip + start, sizeof(tcp));
	start += tcp.doff * 4;
	assert(tcp.doff >= 5 && start <= end && end <= size);
	assert(packet->data == ip + start && packet->length == end - start);

	assert(packet->source_port && packet->source_port == be16toh(tcp.source));
	assert(packet->destination_port && packet->destination_port == be16toh(tcp.dest));
	assert(packet->seq == be32toh(tcp.seq) && packet->ack == be32toh(tcp.ack_seq));
	assert(packet->window == be16toh(tcp.window));
	assert(packet->flags == (tcp.fin * IRDMA_FIN | tcp.syn * IRDMA_SYN | tcp.rst * IRDMA_RST |
				 tcp.psh * IRDMA_PSH | tcp.ack * IRDMA_ACK));
	assert(packet->scale <= 14 && (packet->scaled || !packet->scale));
	assert((tcp.syn && tcp.doff > 5) || (!packet->mss && !packet->scaled));
}

static void check_frame(const struct irdma_packet *packet, const u8 *frame, size_t size, bool cut)
{
	size_t start = ETH_HLEN + packet->tagged * TAG_BYTES;

	assert(!memcmp(packet->mac, frame + ETH_ALEN, ETH_ALEN));
	assert(packet->tagged == (frame[12] == 0x81 && frame[13] == 0));
	assert(packet->tag == (packet->tagged ? frame[14] << 8 | frame[15] : 0));
	assert((frame[start - 2] << 8 | frame[start - 1]) ==
	       (packet->ipv4 ? ETH_P_IP : ETH_P_IPV6));
	check(packet, frame + start, size - start, cut);
}

int LLVMFuzzerTestOneInput(const u8 *frame, size_t size)
{
	struct irdma_packet packet;
	bool whole = irdma_parse_frame(&packet, frame, size);

	if (whole)
		check_frame(&packet, frame, size, false);

	if (irdma_parse_excerpt(&packet, frame, size))
		check_frame(&packet, frame, size, true);
	else
		assert(!whole);

	/* As generation 2 delivers it. */
	if (size >= ETH_HLEN && irdma_parse_ip(&packet, frame + ETH_HLEN, size - ETH_HLEN))
		check(&packet, frame + ETH_HLEN, size - ETH_HLEN, false);
	return 0;
}
