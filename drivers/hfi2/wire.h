/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Omni-Path's 9B packets. They have InfiniBand's headers, with a service class in
 * place of the lane, a longer length field, and sequence numbers of 31 bits.
 */
#ifndef HFI2_WIRE_H
#define HFI2_WIRE_H

#include <linux/types.h>

/* The longest header: LRH, GRH, BTH and an atomic request. */
#define HFI2_WIRE_MAX_HEADER	88
/* The chip appends it to what is sent, and counts it in the length of what arrives. */
#define HFI2_WIRE_ICRC_BYTES	4
/* The transports use only powers of two. */
#define HFI2_WIRE_MAX_PAYLOAD	8192

#define HFI2_WIRE_MULTICAST_LID	0xc000
#define HFI2_WIRE_PERMISSIVE_LID 0xffff

struct hfi2_lrh {
	u8 sc;			/* 7:4 are bits 3:0 of the SC; bit 4 travels beside the packet */
	u8 sl_next;		/* 7:4 SL, 1:0 what follows */
	__be16 dlid;
	__be16 words;		/* the whole packet, up to the end of the ICRC */
	__be16 slid;
};

#define HFI2_LRH_NEXT		0x3
#define HFI2_LRH_NEXT_BTH	2
#define HFI2_LRH_NEXT_GRH	3

struct hfi2_grh {
	__be32 flow;		/* 31:28 version, 27:20 traffic class, 19:0 flow label */
	__be16 bytes;		/* from the BTH to the end of the ICRC */
	u8 next;
	u8 hop_limit;
	u8 sgid[16];
	u8 dgid[16];
};

#define HFI2_GRH_VERSION	6
#define HFI2_GRH_NEXT_BTH	0x1b

struct hfi2_bth {
	u8 opcode;
	u8 flags;
	__be16 pkey;
	__be32 qpn;		/* the top byte has the congestion bits */
	__be32 psn;
};

#define HFI2_BTH_SOLICITED	0x80
#define HFI2_BTH_MIGRATED	0x40
#define HFI2_BTH_PAD		0x30
#define HFI2_BTH_PAD_SHIFT	4
#define HFI2_BTH_VERSION	0x0f
#define HFI2_BTH_FECN		0x80000000U	/* this packet has met congestion */
#define HFI2_BTH_BECN		0x40000000U	/* one that went the other way has */
#define HFI2_BTH_MARKS		(HFI2_BTH_FECN | HFI2_BTH_BECN)
#define HFI2_BTH_QPN		0x00ffffffU
#define HFI2_BTH_ACK_REQUEST	0x80000000U
#define HFI2_BTH_PSN		0x7fffffffU

struct hfi2_deth {
	__be32 qkey;
	__be32 source_qpn;
};

struct hfi2_reth {
	__be64 address;
	__be32 rkey;
	__be32 length;
} __packed;

struct hfi2_atomic_eth {
	__be64 address;
	__be32 rkey;
	__be64 operand;		/* to add, or to swap in */
	__be64 compare;
} __packed;

struct hfi2_atomic_ack {
	__be32 aeth;
	__be64 original;
} __packed;

/* An AETH is a syndrome, which is a type and five bits of detail, and then a message number. */
#define HFI2_AETH_SHIFT		24
#define HFI2_AETH_MSN		0x00ffffffU
#define HFI2_AETH_TYPE		0xe0
#define HFI2_AETH_ACK		0x00	/* with the count of receives */
#define HFI2_AETH_RNR		0x20	/* with the time to wait */
#define HFI2_AETH_NAK		0x60
#define HFI2_NAK_SEQUENCE	0x60
#define HFI2_NAK_INVALID	0x61
#define HFI2_NAK_ACCESS		0x62
#define HFI2_NAK_OPERATION	0x63

/* An opcode is a transport and an operation. */
#define HFI2_OP_TRANSPORT	0xe0
#define HFI2_OP_RC		0x00
#define HFI2_OP_UC		0x20
#define HFI2_OP_UD		0x60
/* A whole opcode, for a QP of any transport. The packet ends with its BTH. */
#define HFI2_OP_CNP		0x80

enum hfi2_operation {
	HFI2_OP_SEND_FIRST,
	HFI2_OP_SEND_MIDDLE,
	HFI2_OP_SEND_LAST,
	HFI2_OP_SEND_LAST_IMM,
	HFI2_OP_SEND_ONLY,
	HFI2_OP_SEND_ONLY_IMM,
	HFI2_OP_WRITE_FIRST,
	HFI2_OP_WRITE_MIDDLE,
	HFI2_OP_WRITE_LAST,
	HFI2_OP_WRITE_LAST_IMM,
	HFI2_OP_WRITE_ONLY,
	HFI2_OP_WRITE_ONLY_IMM,
	HFI2_OP_READ,
	HFI2_OP_DATA_FIRST,	/* the responses to a read */
	HFI2_OP_DATA_MIDDLE,
	HFI2_OP_DATA_LAST,
	HFI2_OP_DATA_ONLY,
	HFI2_OP_ACK,
	HFI2_OP_ATOMIC_ACK,
	HFI2_OP_COMPARE_SWAP,
	HFI2_OP_FETCH_ADD,
	HFI2_OP_SEND_LAST_INV = 0x16,
	HFI2_OP_SEND_ONLY_INV,
};

#endif
