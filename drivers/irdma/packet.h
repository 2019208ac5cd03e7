/* SPDX-License-Identifier: GPL-2.0-only */
/* TCP segments from the network. A fuzzer compiles this file and packet.c in user space. */
#ifndef IRDMA_PACKET_H
#define IRDMA_PACKET_H

#include <linux/in6.h>
#include <linux/types.h>

#define IRDMA_FIN		0x01
#define IRDMA_SYN		0x02
#define IRDMA_RST		0x04
#define IRDMA_PSH		0x08
#define IRDMA_ACK		0x10

#define IRDMA_IPV4_BYTES	20
#define IRDMA_IPV6_BYTES	40
#define IRDMA_TCP_BYTES		20

#define IRDMA_OPTION_END	0
#define IRDMA_OPTION_PAD	1
#define IRDMA_OPTION_MSS	2
#define IRDMA_OPTION_SCALE	3
#define IRDMA_MAX_SCALE		14

/**
 * struct irdma_packet - a TCP segment; numbers are in host order
 * @source: the sender, a mapped address for IPv4
 * @destination: the receiver, likewise
 * @source_port: never 0
 * @destination_port: never 0
 * @mac: the last hop's MAC address, or zero if it is unknown
 * @tagged: it has a VLAN tag
 * @tag: that tag, else 0
 * @ipv4: or else IPv6
 * @tos: its type of service, or traffic class
 * @hop_limit: or time to live
 * @seq: its sequence number
 * @ack: what it acknowledges
 * @window: before scaling
 * @flags: IRDMA_FIN to IRDMA_ACK
 * @scaled: it is a SYN that offers to scale windows
 * @scale: by this shift, at most IRDMA_MAX_SCALE
 * @mss: what a SYN gives as its largest segment, else 0
 * @length: of the payload
 * @data: the payload, within the bytes that were parsed
 */
struct irdma_packet {
	struct in6_addr source;
	struct in6_addr destination;
	u16 source_port;
	u16 destination_port;
	u8 mac[6];
	bool tagged;
	u16 tag;
	bool ipv4;
	u8 tos;
	u8 hop_limit;
	u32 seq;
	u32 ack;
	u16 window;
	u8 flags;
	bool scaled;
	u8 scale;
	u16 mss;
	u32 length;
	const u8 *data;
};

/*
 * Each returns whether @bytes begin with one unfragmented TCP segment, and then has
 * written all of @packet. They read nothing else and check no checksum, which is the
 * device's task. The last takes a frame whose payload has been cut short, too.
 */
bool irdma_parse_ip(struct irdma_packet *packet, const u8 *bytes, u32 size);
bool irdma_parse_frame(struct irdma_packet *packet, const u8 *bytes, u32 size);
bool irdma_parse_excerpt(struct irdma_packet *packet, const u8 *bytes, u32 size);

#endif
