/* SPDX-License-Identifier: GPL-2.0-only */
/* RoCEv2 frames, to and from a decoded form. */
#ifndef ROCE_PACKET_H
#define ROCE_PACKET_H

#include "roce.h"

#define ROCE_24_BITS		0xffffffU
#define ROCE_DEFAULT_PKEY	0xffff

#define ROCE_IPV4_LEN		20
#define ROCE_IPV6_LEN		40
#define ROCE_UDP_LEN		8
#define ROCE_BTH_LEN		12
#define ROCE_ICRC_LEN		4

enum roce_kind {
	ROCE_KIND_UNKNOWN,	/* an RC opcode that we do not implement */
	ROCE_KIND_SEND,
	ROCE_KIND_WRITE,
	ROCE_KIND_READ,
	ROCE_KIND_CMP_SWAP,
	ROCE_KIND_FETCH_ADD,
	ROCE_KIND_READ_DATA,
	ROCE_KIND_ACK,
	ROCE_KIND_ATOMIC_ACK,
	ROCE_KIND_DATAGRAM,
	ROCE_KIND_CNP,
};

/* A kind and these bits make an opcode. A lone packet is first and last. */
enum roce_shape {
	ROCE_FIRST	= 1 << 0,
	ROCE_LAST	= 1 << 1,
	ROCE_ONLY	= ROCE_FIRST | ROCE_LAST,
	ROCE_IMM	= 1 << 2,
	ROCE_INV	= 1 << 3,
};

/* The AETH syndrome: a class in the top bits, a credit, delay or code below. */
enum roce_syndrome {
	ROCE_SYN_CLASS		= 0xe0,
	ROCE_SYN_VALUE		= 0x1f,
	ROCE_SYN_ACK		= 0x00,
	ROCE_SYN_RNR		= 0x20,
	ROCE_SYN_NAK		= 0x60,
	ROCE_ACK_NO_CREDITS	= 0x1f,	/* end-to-end flow control is not in use */
	ROCE_NAK_SEQUENCE	= 0x60,
	ROCE_NAK_INVALID	= 0x61,
	ROCE_NAK_ACCESS		= 0x62,
	ROCE_NAK_OPERATION	= 0x63,
};

/* Fields of headers that the opcode lacks are zero when parsed, ignored when built. */
struct roce_packet {
	struct roce_av path;	/* as the sender sees it */
	const uint8_t *ip;	/* when parsed: the IP header within the frame */
	bool ipv6;		/* when parsed */

	enum roce_kind kind;
	unsigned int shape;
	bool unreliable;	/* a send or write of the UC service */
	bool solicited;
	bool ack_request;
	uint16_t pkey;
	uint32_t dest_qpn;
	uint32_t psn;

	uint32_t qkey;
	uint32_t src_qpn;
	uint64_t addr;
	uint32_t rkey;
	uint32_t dma_len;
	uint64_t swap_add;
	uint64_t compare;
	uint8_t syndrome;
	uint32_t msn;
	uint64_t original;
	uint32_t imm_or_key;

	const uint8_t *payload;
	uint32_t payload_len;
};

enum roce_parse_result {
	ROCE_PARSE_OK,
	ROCE_PARSE_MALFORMED,
	ROCE_PARSE_BAD_ICRC,
};

/* @pkt points into @frame afterwards. */
enum roce_parse_result roce_packet_parse(struct roce_packet *pkt, const uint8_t *frame, size_t len);

/* Returns the frame's length, or 0 if no opcode has this kind and shape. */
size_t roce_packet_build(const struct roce_packet *pkt, uint8_t frame[ROCE_MAX_FRAME]);

/* @len runs from the IP header up to the ICRC, and covers at least the BTH. */
uint32_t roce_icrc(const uint8_t *ip, size_t len, bool ipv6);

#endif /* ROCE_PACKET_H */
