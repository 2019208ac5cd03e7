/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the RDMA function adds to hw.h when it speaks iWARP, on the E810
 * (generation 2) and the X722 (generation 1). Include hw.h, not this file.
 *
 * The host opens each TCP connection and exchanges the MPA frames itself, on
 * the listen queue. It then hands the connection to a QP, and from there the
 * device does TCP, MPA, DDP and RDMAP. The device takes only segments that hold
 * whole FPDUs. It passes others to the exception queue, where the host joins
 * them and sends them back.
 */
#ifndef IRDMA_HW_IWARP_H
#define IRDMA_HW_IWARP_H

#include "hw.h"

/* Beside enum irdma_cmd_op. */
#define IRDMA_CMD_SET_PORT		0x23
#define IRDMA_CMD_SET_FLOW		0x25

/* Beside enum irdma_qp_kind. */
#define IRDMA_QP_IWARP			1
#define IRDMA_QP_RAW			2	/* the listen and exception queues */

/* Beside enum irdma_hw_state. There is no RTR, and IRDMA_STATE_INIT is the idle state. */
#define IRDMA_STATE_CLOSING		3
#define IRDMA_STATE_TERMINATE		5

/* Each of the two raw QPs has the CQ of its own number. Their contexts name PD 0. */
#define IRDMA_LISTEN_QPN		1
#define IRDMA_EXCEPTION_QPN		2

/* The reorder table has this many entries for each QP, if the device has any at all. */
#define IRDMA_REORDER_PER_QP		32

/*
 * SET_PORT: the table of accelerated ports (APBVT), one bit for each local TCP
 * port. Only segments to a port whose bit is set are looked up as flows. The
 * device keeps no count of a port's users.
 */
#define IRDMA_PORT_ADD			BIT_ULL(62)	/* otherwise the bit is cleared */
#define IRDMA_PORT_NUMBER		GENMASK_ULL(15, 0)

struct irdma_cmd_port {
	__le64 reserved0[2];
	__le64 port;		/* IRDMA_PORT_NUMBER */
	__le64 header;		/* IRDMA_PORT_ADD */
	__le64 reserved1[4];
};

static_assert(sizeof(struct irdma_cmd_port) == 64);

/*
 * SET_FLOW: the quad hash, which steers segments to the listen queue. Those
 * that match no flow go to the Ethernet driver. A listener's flow has no remote
 * half, and matches a SYN without ACK. So a connection needs its own flow
 * before the host sends SYN or SYN-ACK.
 *
 * The move of a QP to RTS takes the flow of its connection over. The host does
 * not remove it then: it goes with IRDMA_QP_UNHASH.
 */
#define IRDMA_FLOW_QPN			GENMASK_ULL(49, 32)	/* ports */
#define IRDMA_FLOW_REMOTE_PORT		GENMASK_ULL(31, 16)
#define IRDMA_FLOW_LOCAL_PORT		GENMASK_ULL(15, 0)

#define IRDMA_FLOW_VLAN			GENMASK_ULL(43, 32)	/* link */
#define IRDMA_FLOW_QSET			GENMASK_ULL(9, 0)

#define IRDMA_FLOW_ACTION		GENMASK_ULL(62, 61)	/* header */
#define IRDMA_FLOW_IPV4			BIT_ULL(60)
#define IRDMA_FLOW_TAGGED		BIT_ULL(59)
#define IRDMA_FLOW_KIND			GENMASK_ULL(44, 42)

enum irdma_flow_action {
	IRDMA_FLOW_REMOVE = 0,
	IRDMA_FLOW_ADD = 1,
};

enum irdma_flow_kind {
	IRDMA_FLOW_CONNECTION = 1,
	IRDMA_FLOW_LISTENER = 2,
};

/* A removal repeats what the addition said. */
struct irdma_cmd_flow {
	__le64 mac;		/* the port's own, in bits 47:0 */
	__le64 ports;
	__le64 link;
	__le64 header;
	struct irdma_ip remote;
	struct irdma_ip local;
};

static_assert(sizeof(struct irdma_cmd_flow) == 64);

/*
 * More of the header of MODIFY_QP. CREATE_QP is as for RoCEv2, and then:
 *
 *   to RTS        with _SET_TCP, _SET_ORD, _SET_ARP and _SET_CQS. The device
 *                 starts on the SQ without a doorbell.
 *   to CLOSING    sends FIN. Once both sides have, IRDMA_AE_CLOSED follows.
 *                 With unfinished sends, IRDMA_AE_BAD_CLOSE does instead.
 *   to TERMINATE  sends the terminate message in the QP's irdma_q2, or FIN,
 *                 or both. IRDMA_AE_TERMINATE_SENT follows a message alone.
 *   to ERROR      with _RESET sends RST, and IRDMA_AE_RESET_SENT follows, or
 *                 _RESET_NOT_SENT if the connection was gone. May be repeated.
 *
 * Moves that answer an event also have _SET_ARP and _SET_CQS, and those to
 * ERROR _UNHASH. FLUSH is allowed in every state.
 */
#define IRDMA_QP_RESET			BIT_ULL(58)
#define IRDMA_QP_NO_TERMINATE		BIT_ULL(57)	/* these two only to TERMINATE */
#define IRDMA_QP_NO_FIN			BIT_ULL(56)
#define IRDMA_QP_SET_TCP		BIT_ULL(43)

/* In the second word of the command: the length of the terminate message, modulo 16. */
#define IRDMA_QP_TERMINATE_WORD		1
#define IRDMA_QP_TERMINATE_BYTES	GENMASK_ULL(51, 48)

/*
 * The context of an iWARP QP. A word that struct irdma_qp_context has too keeps
 * its IRDMA_CTX_* fields, and IRDMA_CTX_MTU is the largest TCP payload here.
 * What follows is in addition.
 */
#define IRDMA_IW_RDMAP_VERSION		GENMASK_ULL(63, 62)	/* flags; 1 */
#define IRDMA_IW_IN_ORDER_ONLY		BIT_ULL(15)	/* drop segments after a gap */
#define IRDMA_IW_ECN			BIT_ULL(14)
#define IRDMA_IW_TIMESTAMPS		BIT_ULL(7)
#define IRDMA_IW_NO_NAGLE		BIT_ULL(4)
#define IRDMA_IW_READ_SCATTER		BIT_ULL(2)	/* set on generation 2 */
#define IRDMA_IW_DDP_VERSION		GENMASK_ULL(1, 0)	/* 1 */

#define IRDMA_IW_GEN1_MAC_INDEX		GENMASK_ULL(21, 16)	/* shape; instead of @mac */

#define IRDMA_IW_SEND_SCALE		GENMASK_ULL(43, 40)	/* domain; of the peer's windows */
#define IRDMA_IW_RECV_SCALE		GENMASK_ULL(35, 32)
#define IRDMA_IW_TCP_STATE		GENMASK_ULL(31, 28)	/* enum irdma_tcp_state */
#define IRDMA_IW_IGNORE_UNKNOWN_OPTIONS	BIT_ULL(23)
#define IRDMA_IW_IGNORE_OPTIONS		BIT_ULL(22)
#define IRDMA_IW_SCALED			BIT_ULL(20)

/* The halves of the words from @timestamp to @updated. Windows are in bytes. */
#define IRDMA_IW_HIGH			GENMASK_ULL(63, 32)
#define IRDMA_IW_LOW			GENMASK_ULL(31, 0)

#define IRDMA_IW_LARGEST_WINDOW		GENMASK_ULL(31, 0)	/* retries; that the peer gave */

#define IRDMA_IW_Q2			GENMASK_ULL(63, 8)	/* in place, not shifted */

/* The two offsets are the low bits of the first sequence numbers, even without markers. */
#define IRDMA_IW_SEND_MARKER_OFFSET	GENMASK_ULL(56, 48)	/* rights */
#define IRDMA_IW_RECV_MARKER_OFFSET	GENMASK_ULL(40, 32)
#define IRDMA_IW_NO_CRC_CHECK		BIT_ULL(31)
#define IRDMA_IW_ALIGNED_HEADERS	BIT_ULL(30)	/* with _RECV_MARKERS */
#define IRDMA_IW_RECV_MARKERS		BIT_ULL(29)
#define IRDMA_IW_MODE			BIT_ULL(28)	/* always set */
#define IRDMA_IW_SEND_MARKERS		BIT_ULL(22)

#define IRDMA_IW_EXCEPTION_QPN		GENMASK_ULL(43, 32)	/* schedule */

/*
 * Values that are known to work, with IRDMA_USUAL_MIN_TIMEOUT, a congestion
 * window of two segments, and _ECN, _IN_ORDER_ONLY, _SCALED and both _IGNORE_*.
 */
#define IRDMA_USUAL_HOP_LIMIT		64
#define IRDMA_USUAL_RTT_VARIANCE	6
#define IRDMA_USUAL_SLOW_START_LIMIT	0x3fffffff
#define IRDMA_USUAL_TCP_RETRIES		8
#define IRDMA_USUAL_RECV_WINDOW		0x3fffc
#define IRDMA_USUAL_RECV_SCALE		2
#define IRDMA_USUAL_ECN_CODE		2	/* in a traffic class whose low two bits are 0 */

enum irdma_tcp_state {
	IRDMA_TCP_NONE = 0,
	IRDMA_TCP_CLOSED = 1,
	IRDMA_TCP_ESTABLISHED = 5,
	IRDMA_TCP_CLOSE_WAIT = 6,
	IRDMA_TCP_FIN_WAIT_1 = 7,
	IRDMA_TCP_CLOSING = 8,
	IRDMA_TCP_LAST_ACK = 9,
	IRDMA_TCP_FIN_WAIT_2 = 10,
	IRDMA_TCP_TIME_WAIT = 11,
};

/* Until the move to RTS, the PD and all that is about the connection may be 0. */
struct irdma_iwarp_context {
	__le64 flags;
	__le64 sq;
	__le64 rq;
	__le64 shape;
	struct irdma_ip destination;
	__le64 link;
	__le64 domain;		/* without IRDMA_CTX_PKEY and _ACK_CREDITS */
	__le64 raw;		/* IRDMA_RAW_GEN1_HEADERS */
	__le64 timestamp;	/* high: its age; low: the peer's latest */
	__le64 send;		/* high: SND.WND; low: SND.NXT */
	__le64 recv;		/* high: RCV.WND; low: RCV.NXT */
	__le64 sent;		/* high: SND.UNA; low: the highest sent, so SND.NXT */
	__le64 round_trip;	/* high: its variance; low: its mean */
	__le64 congestion;	/* high: the window; low: the slow start limit */
	__le64 updated;		/* high: SND.WL2; low: SND.WL1 */
	__le64 retries;		/* without IRDMA_CTX_RNR_RETRIES */
	__le64 cqs;
	__le64 q2;		/* IRDMA_IW_Q2: the address of a struct irdma_q2 */
	__le64 mac;		/* 0 on generation 1 */
	__le64 rights;
	__le64 cookie;
	__le64 schedule;
	struct irdma_ip source;
	__le64 reserved0;
	__le64 endpoint;	/* 0 works */
	__le64 reserved1[5];
};

static_assert(sizeof(struct irdma_iwarp_context) == 256);

#define IRDMA_Q2_ALIGN			256
/* The host finds the FPDU in @frame by taking it for untagged IPv4. */
#define IRDMA_Q2_MAC_BYTES		14

/**
 * struct irdma_q2 - where host and device exchange a QP's exceptions
 * @terminate: from the host: what follows the DDP header in a terminate message
 *	of RFC 5040. Its header control bits say how long it is.
 * @first_partial: from the device, before the first segment of a run goes to
 *	the exception queue: the sequence number of the first FPDU that it did
 *	not take. A new value means that what the host still holds is stale.
 * @reserved: unused
 * @frame: from the device, with IRDMA_AEQE_Q2: the start of the Ethernet frame
 *	that caused the event, without a tag, and with the FPDU as its first payload
 */
struct irdma_q2 {
	u8 terminate[64];
	__le32 first_partial;
	__le32 reserved;
	u8 frame[184];
};

static_assert(sizeof(struct irdma_q2) == 256);

/*
 * The first quanta of the SQ are the kernel's, in a process's QP too. It writes
 * them before the move to RTS, not signalled:
 *
 *   0  The side that accepts: IRDMA_OP_SEND of the MPA reply with _STREAM and
 *      _AWAIT_PEER. The side that connects: IRDMA_OP_READ or _WRITE of no
 *      bytes, the read with the two STags below.
 *   1  Generation 2: IRDMA_OP_NOP with IRDMA_WQE_LOCAL_FENCE.
 *   2  Generation 2: IRDMA_OP_ANNOUNCE.
 */
#define IRDMA_GEN1_OPENING_QUANTA	1
#define IRDMA_GEN2_OPENING_QUANTA	3

#define IRDMA_OP_ANNOUNCE		0x30		/* raises IRDMA_AE_ESTABLISHED */

#define IRDMA_WQE_AWAIT_PEER		BIT_ULL(59)	/* later WQEs wait for the peer's FPDU */
#define IRDMA_WQE_STREAM		BIT_ULL(58)	/* plain TCP payload, no FPDU */

#define IRDMA_OPENING_LOCAL_STAG	0xabcd
#define IRDMA_OPENING_REMOTE_STAG	0x1234

/*
 * A raw QP is created in IRDMA_STATE_RTS with IRDMA_QP_SET_CQS alone, and never
 * modified or flushed. Its context has @sq, @rq, the two sizes, the size of a
 * buffer in IRDMA_CTX_MTU, @cqs, IRDMA_CTX_PRIVILEGED, @cookie and
 * IRDMA_CTX_QSET. Every WQE is one quantum with one fragment at a bus address,
 * under IRDMA_STAG_PHYSICAL. A send is a signalled IRDMA_OP_SEND, and the device
 * fills in the checksums. No quanta are spare or wiped: one of the SQ stays
 * unused, and the RQ may be full.
 *
 * Generation 2 sends a TCP segment through the AH in IRDMA_WQE_AH. It receives
 * one at IRDMA_RAW_TCP_OFFSET, right after its IP header, and the CQE's length
 * counts from the start of the buffer. The CQE has IRDMA_CQE_IPV4. On the
 * listen queue it has a struct irdma_cqe_extra, so that CQ needs two slots for
 * each receive. On the exception queue it has one only for a tagged frame.
 *
 * Generation 1 sends and receives whole Ethernet frames, VLAN tag included.
 *
 * The exception queue sends whole FPDUs behind the headers of the segment that
 * the first began in, with that FPDU's sequence number. They are looped back:
 * by IRDMA_RAW_GEN1_LOOPBACK, or by an AH from the peer's address to the own
 * with IRDMA_AH_LOOPBACK, whose MAC address means nothing. Its ARP entry is
 * that of the own address.
 *
 * The device may have acknowledged the bytes that it passes to the exception
 * queue, so the host must not lose any. The receive window bounds how many.
 */
#define IRDMA_RAW_GEN1_HEADERS		BIT_ULL(0)	/* context: the host writes them all */

#define IRDMA_RAW_TCP_OFFSET		40
#define IRDMA_LISTEN_BUFFER_BYTES	1024		/* known to work */

#define IRDMA_RAW_TCP_WORDS		GENMASK_ULL(45, 42)	/* header; units of 4 bytes */
#define IRDMA_RAW_GEN1_LOOPBACK		BIT_ULL(44)		/* header */

#define IRDMA_RAW_GEN1_MAC_WORDS	GENMASK_ULL(62, 56)	/* target; units of 2 bytes */
#define IRDMA_RAW_GEN1_IP_WORDS		GENMASK_ULL(54, 48)	/* units of 4 bytes */
#define IRDMA_RAW_GEN1_TRANSPORT	GENMASK_ULL(31, 30)
#define IRDMA_RAW_GEN1_NETWORK		GENMASK_ULL(29, 28)
#define IRDMA_RAW_GEN1_TCP_WORDS	GENMASK_ULL(27, 24)	/* units of 4 bytes */

#define IRDMA_RAW_TRANSPORT_TCP		1
#define IRDMA_RAW_NETWORK_IPV6		1
#define IRDMA_RAW_NETWORK_IPV4		3

#define IRDMA_RAW_GEN1_CQE_TAGGED	BIT_ULL(50)		/* header */
#define IRDMA_RAW_GEN1_CQE_IPV6		GENMASK_ULL(1, 0)	/* detail; 0 for IPv4 */

/* More of an AEQE's header. Both states are those after the event. */
#define IRDMA_AEQE_Q2			GENMASK_ULL(62, 61)	/* not 0: irdma_q2 has a frame */
#define IRDMA_AEQE_TCP_STATE		GENMASK_ULL(60, 57)	/* enum irdma_tcp_state */

/*
 * Beside enum irdma_ae. After an error in a WQE or an FPDU the QP is in
 * IRDMA_STATE_TERMINATE with its connection open, and the host builds the
 * terminate message. IRDMA_AE_RETRIES closes the connection.
 */
enum irdma_iwarp_ae {
	IRDMA_AE_BAD_CLOSE = 0x201,		/* CLOSING with work left, or data after it */
	IRDMA_AE_BAD_PEER_CLOSE = 0x202,	/* FIN inside a message or before a response */
	IRDMA_AE_STREAM_TOO_LONG = 0x220,
	IRDMA_AE_DDP_MSN = 0x301,
	IRDMA_AE_DDP_VERSION = 0x304,
	IRDMA_AE_DDP_NO_BUFFER = 0x306,
	IRDMA_AE_DDP_QUEUE = 0x307,
	IRDMA_AE_DDP_NOT_LAST = 0x308,
	IRDMA_AE_RDMAP_VERSION = 0x311,
	IRDMA_AE_TCP_OPTION = 0x402,
	IRDMA_AE_CLOSED = 0x501,		/* no error */
	IRDMA_AE_RESET_RECEIVED = 0x502,
	IRDMA_AE_FIN_RECEIVED = 0x503,		/* no error: the host is to ask for CLOSING */
	IRDMA_AE_MARKER = 0x504,
	IRDMA_AE_SYN_RECEIVED = 0x508,
	IRDMA_AE_TERMINATE_RECEIVED = 0x509,	/* with the message in irdma_q2 */
	IRDMA_AE_KEEPALIVES = 0x50b,
	IRDMA_AE_ESTABLISHED = 0x50e,		/* no error */
	IRDMA_AE_RESET_SENT = 0x601,
	IRDMA_AE_TERMINATE_SENT = 0x602,
	IRDMA_AE_RESET_NOT_SENT = 0x603,
};

#endif
