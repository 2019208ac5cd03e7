/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an Elastic RDMA Adapter looks like from the host: registers, ring
 * entries and commands.
 *
 * The device model compiles this file too, so it holds no code, and needs only
 * the integer types, the bit macros and static_assert().
 */
#ifndef ERDMA_HW_H
#define ERDMA_HW_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

#define ERDMA_PCI_VENDOR		0x1ded
#define ERDMA_PCI_DEVICE		0x107f
#define ERDMA_BAR_REGS			0
#define ERDMA_BAR_MSIX			2
/* Vector 0 serves the command and asynchronous EQs, vector n serves EQ n. */
#define ERDMA_MAX_VECTORS		32

/* The unit of ring offsets, and the base of the page size fields of rings. */
#define ERDMA_PAGE_SHIFT		12
#define ERDMA_PAGE_SIZE			BIT(ERDMA_PAGE_SHIFT)

/* Limits that no command reports. */
#define ERDMA_MAX_CONTEXTS		131072
#define ERDMA_MAX_PDS			131072
#define ERDMA_MAX_SEND_WR		8192
#define ERDMA_MAX_SEND_SGE		6
#define ERDMA_MAX_RECV_SGE		1
#define ERDMA_MAX_READ_SGE		1
#define ERDMA_MAX_INLINE		96
#define ERDMA_MAX_RD_ATOMIC		128
#define ERDMA_MAX_FAST_REG_PAGES	512
/* QP, CQ and MR numbers all travel in 20-bit fields. */
#define ERDMA_MAX_IDS			BIT(20)
#define ERDMA_GSI_QPN			1

#define ERDMA_MR_PAGE_SIZES		GENMASK(30, 12)
#define ERDMA_QP_PAGE_SIZES		GENMASK(19, 12)
#define ERDMA_CQ_PAGE_SIZES		GENMASK(25, 12)
/*
 * A ring that is contiguous on the bus is described as one page of this size,
 * whatever its alignment: the device adds offsets to the address.
 */
#define ERDMA_FLAT_QP_SHIFT		20
#define ERDMA_FLAT_CQ_SHIFT		25

/*
 * Registers, little-endian. A ring address is two 32-bit registers, the low
 * half first. Record addresses and doorbells are 64 bits wide.
 */
#define ERDMA_REG_VERSION		0x00	/* 0: the function is not in service */
#define ERDMA_REG_PROTOCOL		0x0c
#define ERDMA_REG_CONTROL		0x10
#define ERDMA_REG_STATUS		0x14
#define ERDMA_REG_MAC_LOW		0x18
#define ERDMA_REG_MAC_HIGH		0x1c	/* 15:8 is the first octet */
#define ERDMA_REG_CMD_SQ_ADDR		0x20
#define ERDMA_REG_CMD_CQ_ADDR		0x28
#define ERDMA_REG_CMD_DEPTH		0x30	/* entries, of both the SQ and the CQ */
#define ERDMA_REG_CMD_EQ_DEPTH		0x34
#define ERDMA_REG_CMD_EQ_ADDR		0x38
#define ERDMA_REG_AEQ_ADDR		0x40
#define ERDMA_REG_AEQ_DEPTH		0x48
#define ERDMA_REG_DIRECT_GROUPS		0x4c	/* below 4: no direct WQEs */
#define ERDMA_REG_AEQ_DB		0x50
#define ERDMA_REG_CMD_SQ_RECORD		0x60
#define ERDMA_REG_CMD_CQ_RECORD		0x68
#define ERDMA_REG_CMD_EQ_RECORD		0x70
#define ERDMA_REG_AEQ_RECORD		0x78
#define ERDMA_REG_EQ_DB(eqn)		(0x100 + 8 * (eqn))	/* 0: the command EQ */
#define ERDMA_REG_CMD_SQ_DB		0x200
#define ERDMA_REG_CMD_CQ_DB		0x300

/* A request in ERDMA_REG_CONTROL is confirmed by the same bit of the status. */
#define ERDMA_CONTROL_RESET		BIT(0)
#define ERDMA_CONTROL_INIT		BIT(1)

enum erdma_protocol {
	ERDMA_PROTOCOL_IWARP = 0,
	ERDMA_PROTOCOL_ROCE = 1,
};

/* Doorbell space that serves any queue. Allocated pages lie above it. */
#define ERDMA_SHARED_SQ_DB		0x01000
#define ERDMA_KERNEL_SQ_DB		0x5f000
#define ERDMA_SHARED_RQ_DB		0x61000
#define ERDMA_SHARED_CQ_DB		0x79000
#define ERDMA_SHARED_DB_END		0x7a000

/* Doorbell values. Each is first copied to the queue's record in memory. */
#define ERDMA_RECORD_SIZE		8

/* Send, receive and command queues; the last has QPN 0. */
#define ERDMA_WQ_DB_QPN			GENMASK_ULL(51, 32)
#define ERDMA_WQ_DB_INDEX		GENMASK_ULL(15, 0)

#define ERDMA_CQ_DB_ARM_COUNT		GENMASK_ULL(63, 56)
#define ERDMA_CQ_DB_CQN			GENMASK_ULL(55, 32)
#define ERDMA_CQ_DB_ARM			BIT_ULL(31)
#define ERDMA_CQ_DB_SOLICITED		BIT_ULL(30)
#define ERDMA_CQ_DB_EVENT_COUNT		GENMASK_ULL(29, 28)
#define ERDMA_CQ_DB_INDEX		GENMASK_ULL(23, 0)

#define ERDMA_EQ_DB_ARM			BIT_ULL(31)
#define ERDMA_EQ_DB_INDEX		GENMASK_ULL(15, 0)

/*
 * Work queues. Send and command rings are made of blocks, and an entry may
 * wrap between any two of its blocks. Indices count blocks and run free.
 */
#define ERDMA_BLOCK_SIZE		32
#define ERDMA_SQE_MAX_BLOCKS		4

enum erdma_op {
	ERDMA_OP_WRITE = 0,
	ERDMA_OP_READ = 1,
	ERDMA_OP_SEND = 2,
	ERDMA_OP_SEND_IMM = 3,
	ERDMA_OP_RECV = 4,
	ERDMA_OP_RECV_WRITE_IMM = 5,
	ERDMA_OP_RECV_INV = 6,
	ERDMA_OP_WRITE_IMM = 9,
	ERDMA_OP_RECV_SEND_IMM = 12,
	ERDMA_OP_SEND_INV = 13,
	ERDMA_OP_FAST_REG = 14,
	ERDMA_OP_LOCAL_INV = 15,
	ERDMA_OP_READ_INV = 16,
	ERDMA_OP_CMP_SWAP = 17,
	ERDMA_OP_FETCH_ADD = 18,
};

#define ERDMA_SQE_COUNT			GENMASK_ULL(63, 56)	/* SGEs, or inline bytes */
#define ERDMA_SQE_MORE_BLOCKS		GENMASK_ULL(54, 52)	/* after the first */
#define ERDMA_SQE_QPN			GENMASK_ULL(51, 32)
#define ERDMA_SQE_OP			GENMASK_ULL(31, 27)
#define ERDMA_SQE_DIRECT		BIT_ULL(26)
#define ERDMA_SQE_INLINE		BIT_ULL(25)
#define ERDMA_SQE_FENCE			BIT_ULL(24)
#define ERDMA_SQE_SOLICITED		BIT_ULL(23)
#define ERDMA_SQE_SIGNALLED		BIT_ULL(22)
#define ERDMA_SQE_END			GENMASK_ULL(15, 0)	/* the index after this entry */

struct erdma_buf {
	__le64 addr;
	__le32 length;
	__le32 key;
};

/* Bytes of a connected send before its buffers or inline data begin. */
#define ERDMA_SQE_SEND_HEAD		16

#define ERDMA_FAST_REG_PAGES		GENMASK(31, 12)
#define ERDMA_FAST_REG_LEVEL		GENMASK(7, 6)
#define ERDMA_FAST_REG_RIGHTS		GENMASK(5, 1)

/**
 * struct erdma_sqe - the first block of a send queue entry
 * @header: ERDMA_SQE_*
 * @msg: sends, writes and reads. A write's @msg.rdma names the remote buffer
 *	and local ones follow. A read's names the local buffer, the remote one
 *	follows, and the count in the header is 0.
 * @reg: fast registration and, with the key alone, local invalidation. At
 *	level 0 the page addresses follow; at level 1 they are in the table
 *	that the region was created with.
 * @atomic: the remote buffer, whose length is ignored, and the local one follow
 */
struct erdma_sqe {
	__le64 header;
	union {
		struct {
			union {
				__be32 imm;
				__le32 invalidate_key;
			};
			__le32 length;
			union {
				struct erdma_buf first;
				struct {
					__le32 key;
					__le32 addr_low;
					__le32 addr_high;
					__le32 reserved;
				} rdma;
				struct {
					__le32 qkey;
					__le32 qpn;
					__le32 ah;
					__le32 reserved;
				} ud;
			};
		} msg;
		struct {
			__le64 iova;
			__le32 length;
			__le32 key;
			__le32 attrs;
			__le32 reserved;
		} reg;
		struct {
			__le64 reserved;
			__le64 operand;
			__le64 compare;
		} atomic;
	};
};

struct erdma_rqe {
	__le64 doorbell;	/* the value that announces this entry */
	__le64 reserved;
	struct erdma_buf buf;
};

static_assert(sizeof(struct erdma_sqe) == ERDMA_BLOCK_SIZE);
static_assert(sizeof(struct erdma_rqe) == ERDMA_BLOCK_SIZE);

/*
 * Completions and events. Their rings start zeroed. The device sets the owner
 * bit on its first lap, clears it on the second, and writes that word last.
 */
#define ERDMA_OWNER			BIT(31)

#define ERDMA_CQE_OP			GENMASK(23, 16)
#define ERDMA_CQE_QUEUE			GENMASK(15, 8)
#define ERDMA_CQE_STATUS		GENMASK(7, 0)

#define ERDMA_CQE_UD_IPV6		BIT(31)
#define ERDMA_CQE_UD_SL			GENMASK(27, 20)
#define ERDMA_CQE_UD_QPN		GENMASK(19, 0)

enum erdma_cqe_queue {
	ERDMA_QUEUE_SEND = 0,
	ERDMA_QUEUE_RECV = 1,
	ERDMA_QUEUE_CMD = 2,
};

enum erdma_status {
	ERDMA_STATUS_OK = 0,
	ERDMA_STATUS_GENERAL = 1,
	ERDMA_STATUS_RQ_FORMAT = 2,
	ERDMA_STATUS_RQ_KEY = 3,
	ERDMA_STATUS_RQ_RANGE = 4,
	ERDMA_STATUS_RQ_RIGHTS = 5,
	ERDMA_STATUS_RQ_PD = 6,
	ERDMA_STATUS_RQ_WRAP = 7,
	ERDMA_STATUS_SQ_FORMAT = 8,
	ERDMA_STATUS_SQ_ORD = 9,
	ERDMA_STATUS_SQ_KEY = 10,
	ERDMA_STATUS_SQ_RANGE = 11,
	ERDMA_STATUS_SQ_RIGHTS = 12,
	ERDMA_STATUS_SQ_PD = 13,
	ERDMA_STATUS_SQ_WRAP = 14,
	ERDMA_STATUS_FLUSHED = 15,
	ERDMA_STATUS_RETRIES = 16,
};

struct erdma_cqe {
	__be32 header;
	__be32 index;		/* of the request's first block, 16 bits */
	__be32 qpn;
	union {
		__le32 imm;	/* the sender's bytes, reversed */
		__be32 invalidated_key;
	};
	__be32 length;
	__be32 reserved[2];
	__be32 ud;
};

#define ERDMA_EQE_CQN			GENMASK(19, 0)	/* completion events */
#define ERDMA_EQE_TYPE			GENMASK(23, 16)	/* asynchronous events */
#define ERDMA_EQE_SUBTYPE		GENMASK(7, 0)

enum erdma_event {
	ERDMA_EVENT_QP_FATAL = 0,
	ERDMA_EVENT_QP_RQ = 1,
	ERDMA_EVENT_QP_ACCESS = 2,
	ERDMA_EVENT_CQ = 3,
	ERDMA_EVENT_OTHER = 4,
};

struct erdma_eqe {
	__le32 header;
	__le32 queue;		/* asynchronous events: the QPN or CQN */
	__le32 reserved[2];
};

static_assert(sizeof(struct erdma_cqe) == 32);
static_assert(sizeof(struct erdma_eqe) == 16);

#define ERDMA_EQ_DEPTH			4096

/* Commands. */
#define ERDMA_CMD_BLOCKS		4
#define ERDMA_CMD_SIZE			(ERDMA_CMD_BLOCKS * ERDMA_BLOCK_SIZE)
#define ERDMA_CMD_SLOTS			128
#define ERDMA_CMD_DEPTH			(ERDMA_CMD_SLOTS * ERDMA_CMD_BLOCKS)
#define ERDMA_CMD_TIMEOUT_MS		15000
#define ERDMA_CONTROL_TIMEOUT_MS	10000

#define ERDMA_CMD_MORE_BLOCKS		GENMASK_ULL(54, 52)
#define ERDMA_CMD_COOKIE		GENMASK_ULL(47, 32)
#define ERDMA_CMD_OPCODE		GENMASK_ULL(25, 16)
#define ERDMA_CMD_END			GENMASK_ULL(15, 0)

/* The upper byte selects a firmware module: 0 is RDMA, 1 the function itself. */
enum erdma_opcode {
	ERDMA_CMD_QUERY_DEVICE = 0x000,
	ERDMA_CMD_CREATE_QP = 0x001,
	ERDMA_CMD_DESTROY_QP = 0x002,
	ERDMA_CMD_MODIFY_QP = 0x003,
	ERDMA_CMD_CREATE_CQ = 0x004,
	ERDMA_CMD_DESTROY_CQ = 0x005,
	ERDMA_CMD_REFLUSH = 0x006,
	ERDMA_CMD_REG_MR = 0x008,
	ERDMA_CMD_DEREG_MR = 0x009,
	ERDMA_CMD_SET_GID = 0x00e,
	ERDMA_CMD_CREATE_AH = 0x00f,
	ERDMA_CMD_DESTROY_AH = 0x010,
	ERDMA_CMD_QUERY_QP = 0x011,
	ERDMA_CMD_CREATE_EQ = 0x100,
	ERDMA_CMD_DESTROY_EQ = 0x101,
	ERDMA_CMD_QUERY_FW = 0x102,
	ERDMA_CMD_SET_MTU = 0x103,
	ERDMA_CMD_GET_STATS = 0x104,
	ERDMA_CMD_CONFIGURE = 0x105,
	ERDMA_CMD_ALLOC_DB = 0x108,
	ERDMA_CMD_FREE_DB = 0x109,
};

/* An entry of the command CQ. It carries two 64-bit results, low word first. */
struct erdma_reply {
	__be32 header;		/* as in a CQE; any status but 0 is a failure */
	__be32 index;		/* of the command's first block */
	struct {
		__be32 low;
		__be32 high;
	} result[2];
	__be32 reserved[2];
};

static_assert(sizeof(struct erdma_reply) == sizeof(struct erdma_cqe));

/* QUERY_DEVICE, result 0 */
#define ERDMA_CAP0_LOG_GIDS		GENMASK_ULL(51, 48)
#define ERDMA_CAP0_LOG_CQES		GENMASK_ULL(47, 40)
#define ERDMA_CAP0_ATOMICS		BIT_ULL(31)
#define ERDMA_CAP0_TABLE_TREES		BIT_ULL(29)	/* page tables of level 2 and 3 */
#define ERDMA_CAP0_PRIVATE_DB		BIT_ULL(27)	/* CONFIGURE, ALLOC_DB, FREE_DB */
#define ERDMA_CAP0_LOG_RECV_WRS		GENMASK_ULL(23, 16)
#define ERDMA_CAP0_LOG_AHS		GENMASK_ULL(15, 8)
#define ERDMA_CAP0_LOG_MR_SIZE		GENMASK_ULL(7, 0)
/* QUERY_DEVICE, result 1. There are twice as many CQs and MRs as QPs. */
#define ERDMA_CAP1_DMA_LKEY		GENMASK_ULL(63, 32)
#define ERDMA_CAP1_CONGESTION		GENMASK_ULL(31, 28)
#define ERDMA_CAP1_KILO_QPS		GENMASK_ULL(27, 16)	/* in units of 1024 */
#define ERDMA_CAP1_LOG_MWS		GENMASK_ULL(7, 0)

/* QUERY_FW, result 0: major, medium and minor number, a byte each */
#define ERDMA_FW_VERSION		GENMASK_ULL(31, 0)

/* The congestion control that two iWARP ends use when they prefer different ones. */
#define ERDMA_CONGESTION_CUBIC		1

/* DESTROY_QP, QUERY_QP, DESTROY_CQ, DEREG_MR, SET_MTU and CONFIGURE */
struct erdma_cmd_word {
	__le64 header;
	__le32 value;
	__le32 reserved;
};

#define ERDMA_CONFIGURE_SET_PAGE_SHIFT	BIT(31)
#define ERDMA_CONFIGURE_PAGE_SHIFT	GENMASK(4, 0)

#define ERDMA_EQ_KIND_COMPLETION	1

/* CREATE_EQ, and DESTROY_EQ without the addresses and the depth */
struct erdma_cmd_eq {
	__le64 header;
	__le64 ring;
	__u8 vector;
	__u8 eqn;
	__u8 log_depth;
	__u8 kind;
	__le32 record_low;
	__le32 record_high;
	__le32 reserved;
};

/*
 * ALLOC_DB returns three page numbers in BAR 0, in host pages. Commands quote
 * the second for CQs and the third for receive queues, yet CQ doorbells are
 * rung on the third and receive doorbells on the second.
 */
#define ERDMA_DB_PAGE_SQ		GENMASK_ULL(15, 0)
#define ERDMA_DB_PAGE_CQ		GENMASK_ULL(47, 32)
#define ERDMA_DB_PAGE_RQ		GENMASK_ULL(63, 48)
#define ERDMA_DB_KINDS_ALL		GENMASK(2, 0)

/* FREE_DB, and ALLOC_DB without the pages */
struct erdma_cmd_db {
	__le64 header;
	__le32 kinds;
	__le16 rq_page;
	__le16 sq_page;
	__le16 reserved0;
	__le16 cq_page;
	__le32 reserved1;
};

#define ERDMA_STATS_SIZE		256
#define ERDMA_STATS_MAGIC		0x5566

struct erdma_cmd_stats {
	__le64 header;
	__le32 reserved0;
	__le32 index;
	__le64 addr;
	__le32 length;
	__le32 reserved1;
};

enum erdma_stat {
	ERDMA_STAT_TX_REQUESTS,
	ERDMA_STAT_TX_PACKETS,
	ERDMA_STAT_TX_BYTES,
	ERDMA_STAT_TX_DROPS,
	ERDMA_STAT_TX_BYTE_RATE_DROPS,
	ERDMA_STAT_TX_PACKET_RATE_DROPS,
	ERDMA_STAT_RX_PACKETS,
	ERDMA_STAT_RX_BYTES,
	ERDMA_STAT_RX_DROPS,
	ERDMA_STAT_RX_BYTE_RATE_DROPS,
	ERDMA_STAT_RX_PACKET_RATE_DROPS,
	ERDMA_STAT_COUNT
};

struct erdma_stats {
	__le16 magic;
	__u8 version;
	__u8 length;
	__le32 index;
	__le64 reserved;
	__le64 value[ERDMA_STAT_COUNT];
};

/*
 * Page lists hold bare __le64 bus addresses. At level 0 they stand in the
 * command, at level 1 in one contiguous table, and at levels 2 and 3 in a tree
 * of page-sized tables.
 */
#define ERDMA_INLINE_PAGES		4
#define ERDMA_MAX_LEVEL			3

#define ERDMA_CQ_LOG_DEPTH		GENMASK(31, 24)	/* .id */
#define ERDMA_CQ_PAGE_ORDER		GENMASK(23, 20)
#define ERDMA_CQ_CQN			GENMASK(19, 0)
#define ERDMA_CQ_PAGES			GENMASK(31, 16)	/* .layout */
#define ERDMA_CQ_LEVEL			BIT(15)		/* one page never has a table */
#define ERDMA_CQ_PRIVATE_DB		BIT(11)
#define ERDMA_CQ_EQN			GENMASK(9, 0)

struct erdma_cmd_create_cq {
	__le64 header;
	__le32 id;
	__le32 addr_low;
	__le32 addr_high;
	__le32 layout;
	__le64 record;
	__le32 offset;		/* bytes into the first page */
	__le16 db_page;
	__le16 reserved;
};

/* Arrays in CREATE_QP are indexed by ERDMA_QUEUE_SEND and ERDMA_QUEUE_RECV. */
#define ERDMA_QP_LOG_DEPTH		GENMASK(31, 20)	/* .id[] */
#define ERDMA_QP_NUMBER			GENMASK(19, 0)	/* the QPN in [0], the PD in [1] */
#define ERDMA_QP_PAGE_ORDER		GENMASK(31, 28)	/* .cq[] */
#define ERDMA_QP_PRIVATE_DB		BIT(25)		/* in [0], for both queues */
#define ERDMA_QP_CQN			GENMASK(23, 0)
#define ERDMA_QP_OFFSET			GENMASK(31, 12)	/* .layout[], in ERDMA_PAGE_SIZE */
#define ERDMA_QP_PAGES			GENMASK(11, 1)
#define ERDMA_QP_LEVEL			BIT(0)
#define ERDMA_QP_TYPE			GENMASK(3, 0)	/* .type */
/* Result 0: what an iWARP peer must quote to reach this QP */
#define ERDMA_QP_COOKIE			GENMASK_ULL(31, 0)

enum erdma_qp_type {
	ERDMA_QP_RC = 0,
	ERDMA_QP_UD = 1,
};

struct erdma_cmd_create_qp {
	__le64 header;
	__le32 id[2];
	__le32 cq[2];
	__le64 addr[2];		/* the first page, or the table */
	__le32 layout[2];
	__le64 record[2];
	__le64 more_pages[2][ERDMA_INLINE_PAGES - 1];
	__le16 rq_db_page;
	__le16 sq_db_page;
	__le32 type;
};

static_assert(sizeof(struct erdma_cmd_create_qp) == 120);

/* Completes, as flushed, what was posted up to these indices. */
struct erdma_cmd_reflush {
	__le64 header;
	__le32 qpn;
	__le32 sq_index;
	__le32 rq_index;
	__le32 reserved;
};

/* A key is its region's index above one byte that the driver chooses. */
#define ERDMA_KEY_INDEX			GENMASK(27, 8)
#define ERDMA_KEY_BYTE			GENMASK(7, 0)

#define ERDMA_RIGHT_ATOMIC		BIT(0)
#define ERDMA_RIGHT_LOCAL_READ		BIT(1)
#define ERDMA_RIGHT_LOCAL_WRITE		BIT(2)
#define ERDMA_RIGHT_REMOTE_READ		BIT(3)
#define ERDMA_RIGHT_REMOTE_WRITE	BIT(4)

#define ERDMA_MR_VALID			BIT(31)		/* .id */
#define ERDMA_MR_VERSION		GENMASK(30, 28)	/* 1 at levels 2 and 3 */
#define ERDMA_MR_KEY_BYTE		GENMASK(27, 20)	/* with the index, all of DEREG_MR */
#define ERDMA_MR_INDEX			GENMASK(19, 0)
#define ERDMA_MR_PD			GENMASK(31, 12)	/* .access */
#define ERDMA_MR_TYPE			GENMASK(7, 6)
#define ERDMA_MR_RIGHTS			GENMASK(5, 1)
#define ERDMA_MR_PAGE_SHIFT		GENMASK(31, 27)	/* .layout */
#define ERDMA_MR_TABLE_ORDER		GENMASK(26, 24)	/* version 1 */
#define ERDMA_MR_LEVEL			GENMASK(21, 20)
#define ERDMA_MR_PAGES			GENMASK(19, 0)
#define ERDMA_MR_PAGES_BITS		20

enum erdma_mr_type {
	ERDMA_MR_USER = 0,
	ERDMA_MR_FAST_REG = 1,
	ERDMA_MR_DMA = 2,
};

struct erdma_cmd_reg_mr {
	__le64 header;
	__le32 id;
	__le32 access;
	__le64 iova;
	__le32 length;
	__le32 layout;
	union {
		__le64 pages[ERDMA_INLINE_PAGES];
		struct {
			__le64 table;
			/* Version 1 only. */
			__le32 length_high;
			__le32 pages_high;
		};
	};
};

static_assert(sizeof(struct erdma_cmd_reg_mr) == 64);

/* MODIFY_QP has one layout for each protocol, and this first word in both. */
#define ERDMA_MODIFY_STATE		GENMASK(31, 24)
#define ERDMA_MODIFY_CONGESTION		GENMASK(23, 20)	/* iWARP */
#define ERDMA_MODIFY_QPN		GENMASK(19, 0)

enum erdma_iwarp_state {
	ERDMA_IWARP_RTS = 2,
	ERDMA_IWARP_CLOSING = 3,
	ERDMA_IWARP_TERMINATE = 4,
	ERDMA_IWARP_ERROR = 5,
};

/* Only the move to RTS has the fields after .id. */
struct erdma_cmd_modify_iwarp {
	__le64 header;
	__le32 id;
	__le32 peer_cookie;
	__be32 peer_addr;
	__be32 local_addr;
	__be16 local_port;
	__be16 peer_port;
	__le32 send_seq;
	__le32 recv_seq;
	__le32 reserved;
};

/* What stands between the MPA header and the private data, outside the length. */
#define ERDMA_MPA_REVISION		129
#define ERDMA_MPA_CONGESTION		GENMASK(3, 0)

struct erdma_mpa_ext {
	__be32 cookie;
	__be32 options;
};

enum erdma_roce_state {
	ERDMA_ROCE_RESET = 0,
	ERDMA_ROCE_INIT = 1,
	ERDMA_ROCE_RTR = 2,
	ERDMA_ROCE_RTS = 3,
	ERDMA_ROCE_SQD = 4,
	ERDMA_ROCE_SQE = 5,
	ERDMA_ROCE_ERROR = 6,
};

#define ERDMA_PATH_IPV6			BIT(20)		/* .flow */
#define ERDMA_PATH_FLOW_LABEL		GENMASK(19, 0)

struct erdma_path {
	__le32 flow;
	__u8 traffic_class;
	__u8 hop_limit;
	__u8 sl;
	__u8 reserved0;
	__le16 udp_port;
	__le16 gid_index;
	__u8 dmac[6];
	__le16 reserved1;
	__u8 dgid[16];
};

static_assert(sizeof(struct erdma_path) == 36);

#define ERDMA_SET_STATE			BIT(0)		/* .mask */
#define ERDMA_SET_QKEY			BIT(1)
#define ERDMA_SET_PATH			BIT(2)
#define ERDMA_SET_SQ_PSN		BIT(3)
#define ERDMA_SET_RQ_PSN		BIT(4)
#define ERDMA_SET_DEST_QPN		BIT(5)
#define ERDMA_DEST_QPN			GENMASK(19, 0)	/* .dest_qpn */

struct erdma_cmd_modify_roce {
	__le64 header;
	__le32 id;
	__le32 dest_qpn;
	__le32 mask;
	__le32 qkey;
	__le32 rq_psn;
	__le32 sq_psn;
	struct erdma_path path;
	__le32 reserved;
};

/* QUERY_QP, result 0 */
#define ERDMA_QUERY_DRAINING		BIT_ULL(56)
#define ERDMA_QUERY_STATE		GENMASK_ULL(55, 48)
#define ERDMA_QUERY_RQ_PSN		GENMASK_ULL(47, 24)
#define ERDMA_QUERY_SQ_PSN		GENMASK_ULL(23, 0)

/* CREATE_AH, and DESTROY_AH without the path */
struct erdma_cmd_ah {
	__le64 header;
	__le32 pd;
	__le32 ah;
	struct erdma_path path;
	__le32 reserved;
};

#define ERDMA_GID_DELETE		BIT(31)		/* .id */
#define ERDMA_GID_IPV6			BIT(16)
#define ERDMA_GID_INDEX			GENMASK(15, 0)

struct erdma_cmd_gid {
	__le64 header;
	__le32 id;
	__u8 gid[16];
	__le32 reserved;
};

#endif
