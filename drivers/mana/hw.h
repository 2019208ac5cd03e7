/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a Microsoft Azure Network Adapter looks like from the host: doorbells,
 * ring entries and commands. All of it is little-endian.
 *
 * The Ethernet driver's headers describe part of this, but which part depends
 * on the kernel, so the names here are our own. The device model compiles this
 * file too: it holds no code, and needs only the integer types, the bit macros
 * and static_assert().
 */
#ifndef MANA_HW_H
#define MANA_HW_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

#define MANA_HW_PCI_VENDOR		0x1414
#define MANA_HW_PCI_VF			0x00ba

/* The smallest ring, and the base of every page size field. */
#define MANA_HW_PAGE_SHIFT		12
#define MANA_HW_PAGE_SIZE		BIT(MANA_HW_PAGE_SHIFT)
#define MANA_HW_PAGE_SIZES		GENMASK(21, 12)
/* With MANA_HW_CAP_HUGE_PAGES. */
#define MANA_HW_HUGE_PAGE_SIZES		(BIT(22) | BIT(30) | BIT(31))

/* Limits that no command reports. */
#define MANA_HW_MAX_MESSAGE		4096	/* of a command or a reply */
#define MANA_HW_MAX_TRANSFER		BIT(24)	/* bytes in one work request */
#define MANA_HW_MAX_FAST_REG_PAGES	504
#define MANA_HW_GIDS			16
#define MANA_HW_ACK_DELAY		16	/* as in a CM message: 268 ms */
#define MANA_HW_RAW_PDS			0x6000
#define MANA_HW_RAW_RING_SIZE		BIT(20)

/* Queue ids, QP numbers and sequence numbers are all this wide. */
#define MANA_HW_ID			GENMASK(23, 0)
#define MANA_HW_SEQ			GENMASK(23, 0)

/*
 * Send and receive queues are numbered apart. The queues of one RDMA QP share
 * all but these bits, and the responder's receive queue gives the QP its
 * number. The GSI QP's receive queue is number 1, whatever its role says.
 */
#define MANA_HW_ID_ROLE			GENMASK(1, 0)
#define MANA_HW_ROLE_SQ_REQUESTER	0
#define MANA_HW_ROLE_SQ_RESPONDER	1
#define MANA_HW_ROLE_SQ_MEMORY		2
#define MANA_HW_ROLE_RQ_RESPONDER	0
#define MANA_HW_ROLE_RQ_REQUESTER	1
#define MANA_HW_GSI_QPN			1

/* Doorbells: 64-bit registers, at these offsets in a doorbell page. */
#define MANA_HW_DB_SQ			0x000
#define MANA_HW_DB_RQ			0x400
#define MANA_HW_DB_PSN			0x408	/* takes the id of the requester's RQ */
#define MANA_HW_DB_CQ			0x800
#define MANA_HW_DB_MODERATION		0x820
#define MANA_HW_DB_EQ			0xff8

#define MANA_HW_DB_ID			GENMASK_ULL(23, 0)
#define MANA_HW_DB_EQ_ID		GENMASK_ULL(15, 0)
/* Work queues: the bytes posted so far, and for an RQ the new entries or 0. */
#define MANA_HW_DB_WQ_TAIL		GENMASK_ULL(63, 32)
#define MANA_HW_DB_RQ_COUNT		GENMASK_ULL(31, 24)
/* Asks for one MANA_HW_CQE_ACKED, once the peer has acknowledged this PSN. */
#define MANA_HW_DB_PSN_VALUE		GENMASK_ULL(63, 32)
#define MANA_HW_DB_PSN_ARM		BIT_ULL(24)
/* CQs and EQs: the consumer's index, modulo MANA_HW_LAPS rounds of the ring. */
#define MANA_HW_DB_INDEX		GENMASK_ULL(62, 32)
#define MANA_HW_DB_ARM			BIT_ULL(63)

/*
 * The last word of a CQ or EQ entry says in which lap it was written. Both
 * sides start in lap 1, so that a zeroed ring is empty.
 */
#define MANA_HW_LAP			GENMASK(31, 29)
#define MANA_HW_LAPS			8

/*
 * Work queues are made of blocks. An entry is a header, some bytes that its
 * client defines, and at least one buffer; it may wrap between two blocks.
 */
#define MANA_HW_BLOCK_SIZE		32
#define MANA_HW_MAX_SQE_SIZE		512
#define MANA_HW_MAX_RQE_SIZE		256
#define MANA_HW_MAX_SEND_SGE		30
#define MANA_HW_MAX_RECV_SGE		15

#define MANA_HW_WQE_PADDING		GENMASK(4, 0)	/* unused buffers at the end */
#define MANA_HW_WQE_EXTENDED		BIT(5)		/* struct mana_hw_send_ext is valid */
#define MANA_HW_WQE_LAST_BYTES		GENMASK(31, 24)	/* Ethernet only */

#define MANA_HW_WQE_BUFFERS		GENMASK(7, 0)	/* the padding included */
#define MANA_HW_WQE_CLIENT		GENMASK(10, 8)	/* enum mana_hw_client_size */
#define MANA_HW_WQE_METADATA		BIT(11)		/* the first buffer is no payload */
#define MANA_HW_WQE_CHECK_READS		BIT(12)		/* on a read, if extended */
#define MANA_HW_WQE_FENCE		BIT(13)
#define MANA_HW_WQE_FENCE_BOTH		BIT(14)		/* for memory entries and for reads */
#define MANA_HW_WQE_MTU			GENMASK(29, 16)	/* in bytes; for Ethernet the MSS */
#define MANA_HW_WQE_CHECK_SEQ		BIT(30)

enum mana_hw_client_size {
	MANA_HW_CLIENT_8 = 2,
	MANA_HW_CLIENT_24 = 6,
	MANA_HW_CLIENT_40 = 7,
};

/**
 * struct mana_hw_wqe - how every work queue entry starts
 * @format: MANA_HW_WQE_PADDING to MANA_HW_WQE_LAST_BYTES
 * @control: MANA_HW_WQE_BUFFERS to MANA_HW_WQE_CHECK_SEQ
 */
struct mana_hw_wqe {
	__le32 format;
	__le32 control;
};

struct mana_hw_sge {
	__le64 addr;
	__le32 key;
	__le32 length;
};

/* An empty list is sent as one buffer at this address, with key and length 0. */
#define MANA_HW_EMPTY_SGE_ADDR		1

enum mana_hw_op {
	MANA_HW_OP_UD_SEND = 0,
	MANA_HW_OP_SEND = 2,
	MANA_HW_OP_SEND_IMM = 3,
	MANA_HW_OP_SEND_INV = 4,
	MANA_HW_OP_WRITE = 5,
	MANA_HW_OP_WRITE_IMM = 6,
	MANA_HW_OP_READ = 7,
	MANA_HW_OP_FAST_REG = 10,
	MANA_HW_OP_LOCAL_INV = 12,
};

#define MANA_HW_SEND_OP			GENMASK(4, 0)
/* If extended: wait for the memory entries before mana_hw_send_ext.other_seq. */
#define MANA_HW_SEND_FENCE		BIT(5)
#define MANA_HW_SEND_SIGNALLED		BIT(6)
#define MANA_HW_SEND_SOLICITED		BIT(7)
/* The first PSN. Memory entries have a sequence of their own, from 1. */
#define MANA_HW_SEND_SEQ		GENMASK(31, 8)

/**
 * struct mana_hw_send - the first block of an RDMA send queue entry
 * @wqe: the header
 * @request: MANA_HW_SEND_*
 * @msn: on a connection, the number of this or the next message, from 1
 * @qpn: where a datagram goes. Its first buffer is a &struct mana_hw_av.
 * @qkey: of a datagram
 * @imm: of a send, as a number
 * @key: to invalidate, here or at the peer, or to register
 * @rdma: the remote buffer. A read has an empty list here; its buffers are in
 *	an entry of the requester's receive queue.
 */
struct mana_hw_send {
	struct mana_hw_wqe wqe;
	__le32 request;
	union {
		__le32 msn;
		__le32 qpn;
	};
	union {
		__le32 qkey;
		__le32 imm;
		__le32 key;
		struct {
			__le32 addr_high;
			__le32 addr_low;
			__le32 key;
			__le32 length;
		} rdma;
	};
};

/**
 * struct mana_hw_send_ext - what follows with MANA_HW_CLIENT_40
 * @imm: of a write, as a number
 * @read_seq: the number of this read, from 1, in 16 bits
 * @other_seq: in a memory entry the next PSN; in a fenced send the next
 *	sequence number of the memory queue
 * @reserved: zero
 */
struct mana_hw_send_ext {
	union {
		__le32 imm;
		__le32 read_seq;
	};
	__le32 other_seq;
	__le64 reserved;
};

/**
 * struct mana_hw_recv - an RDMA receive queue entry, up to its buffers
 * @wqe: the header
 * @psn: for the response to a read, its first PSN; otherwise 0
 * @msn: likewise the read's message number, if the QP is extended
 */
struct mana_hw_recv {
	struct mana_hw_wqe wqe;
	__le32 psn;
	__le32 msn;
};

static_assert(sizeof(struct mana_hw_send) == MANA_HW_BLOCK_SIZE);
static_assert(sizeof(struct mana_hw_send_ext) == sizeof(struct mana_hw_sge));
static_assert(sizeof(struct mana_hw_recv) == sizeof(struct mana_hw_sge));

#define MANA_HW_ROLLBACK_MAGIC		0x4b424c52	/* "RLBK" */

/**
 * struct mana_hw_rollback - follows an RC send ring whose entries vary in size
 * @magic: MANA_HW_ROLLBACK_MAGIC
 * @size: of this struct
 * @retired: the block after the last completed entry
 * @newest: the first block of the last posted entry
 */
struct mana_hw_rollback {
	__le32 magic;
	__le32 size;
	__le32 retired;
	__le32 newest;
};

#define MANA_HW_AV_HOP_LIMIT		GENMASK(7, 0)
#define MANA_HW_AV_DSCP			GENMASK(25, 20)
#define MANA_HW_AV_IPV6			BIT(31)
#define MANA_HW_AV_ALIGN		64

/*
 * Where a datagram goes. The MAC and IPv6 addresses are stored last byte
 * first. An IPv4 address is reversed within the last four bytes of its field,
 * and only the destination has the two 0xff bytes before it.
 */
struct mana_hw_av {
	u8 dest_ip[16];
	u8 dest_mac[6];
	__le16 src_port;
	u8 src_ip[16];
	__le32 route;
	__le32 reserved;
};

static_assert(sizeof(struct mana_hw_av) == 48);

#define MANA_HW_ACCESS_LOCAL_READ	BIT(0)
#define MANA_HW_ACCESS_LOCAL_WRITE	BIT(1)
#define MANA_HW_ACCESS_REMOTE_READ	BIT(2)
#define MANA_HW_ACCESS_REMOTE_WRITE	BIT(3)
#define MANA_HW_ACCESS_ATOMIC		BIT(4)
#define MANA_HW_ACCESS_BIND		BIT(5)
/* Both are set in every fast registration. */
#define MANA_HW_ACCESS_INVALIDATE	BIT(6)
#define MANA_HW_ACCESS_FAST_REG		BIT(7)

/*
 * The one buffer of a fast registration holds the page addresses, each with
 * MANA_HW_PAGE_VALID, and at the next multiple of its own size this struct.
 */
#define MANA_HW_PAGE_VALID		BIT_ULL(0)
#define MANA_HW_FAST_REG_PAGE_ORDER	GENMASK(12, 8)
#define MANA_HW_FAST_REG_ACCESS		GENMASK(23, 16)
#define MANA_HW_FAST_REG_TYPE		GENMASK(25, 24)	/* MANA_HW_MR_GVA */

struct mana_hw_fast_reg {
	__le32 reserved0;
	__le32 attrs;
	__le64 reserved1;
	__le64 iova;
	__le64 length;
	__le64 reserved2[4];
};

static_assert(sizeof(struct mana_hw_fast_reg) == 64);

enum mana_hw_cqe_type {
	MANA_HW_CQE_UD = 1,		/* a datagram in either direction, or a UC send */
	MANA_HW_CQE_UD_IMM = 2,
	MANA_HW_CQE_RECV = 3,
	MANA_HW_CQE_RECV_IMM = 4,
	MANA_HW_CQE_RECV_INV = 5,
	MANA_HW_CQE_WRITE_IMM = 6,
	MANA_HW_CQE_ACKED = 7,		/* see MANA_HW_DB_PSN */
	MANA_HW_CQE_MEMORY = 8,		/* a signalled entry of the memory queue */
	MANA_HW_CQE_ERROR = 34,
};

#define MANA_HW_CQE_TYPE		GENMASK(7, 0)
#define MANA_HW_CQE_UD_CODE		GENMASK(16, 8)	/* of MANA_HW_CQE_UD on an SQ */
#define MANA_HW_CQE_CODE		GENMASK(17, 8)	/* of MANA_HW_CQE_ERROR */

/* The entry's first block, counted from the creation or reset of the queue. */
#define MANA_HW_CQE_SENT_BLOCK		GENMASK(31, 5)
#define MANA_HW_CQE_MSN			GENMASK(23, 0)
#define MANA_HW_CQE_SYNDROME		GENMASK(31, 24)	/* as in an AETH */

#define MANA_HW_CQE_QUEUE		GENMASK(23, 0)
#define MANA_HW_CQE_IS_SQ		BIT(24)

/**
 * struct mana_hw_cqe - an entry of an RDMA CQ
 * @kind: MANA_HW_CQE_TYPE, and an error code
 * @length: received, a datagram's 40 bytes of network header included
 * @sent: MANA_HW_CQE_SENT_BLOCK
 * @ack: MANA_HW_CQE_MSN and MANA_HW_CQE_SYNDROME
 * @seq: in MANA_HW_SEQ, the PSN or memory sequence number that is done or failed
 * @src_qpn: of a received datagram, in MANA_HW_ID
 * @imm: received immediate data, as a number, or the invalidated key
 * @recv_offset: of the receive entry, in bytes, not reduced to the ring's size
 * @reserved: unused by RDMA
 * @source: MANA_HW_CQE_QUEUE, MANA_HW_CQE_IS_SQ and MANA_HW_LAP; written last
 */
struct mana_hw_cqe {
	__le32 kind;
	union {
		__le32 length;
		__le32 sent;
		__le32 ack;
	};
	union {
		__le32 seq;
		__le32 src_qpn;
	};
	__le32 imm;
	__le32 recv_offset;
	__le32 reserved[10];
	__le32 source;
};

static_assert(sizeof(struct mana_hw_cqe) == 64);

/* RING: while fetching an entry. DATA: at a local buffer. RKEY: at a peer's request. */
enum mana_hw_error {
	MANA_HW_ERR_NONE = 0,
	MANA_HW_ERR_RX_OPCODE = 0x003,
	MANA_HW_ERR_RX_PACKET_LENGTH = 0x005,
	MANA_HW_ERR_RX_RKEY_INVALID = 0x043,
	MANA_HW_ERR_RX_RKEY_RIGHTS = 0x083,
	MANA_HW_ERR_RX_RKEY_RANGE = 0x0c3,
	MANA_HW_ERR_RX_TOO_LONG = 0x102,
	MANA_HW_ERR_RX_CLIENT = 0x108,
	MANA_HW_ERR_RX_BAD_ENTRY = 0x109,
	MANA_HW_ERR_RX_CLIENT_ID = 0x10a,
	MANA_HW_ERR_RX_FUNCTION = 0x10b,
	MANA_HW_ERR_RX_BUS = 0x10c,
	MANA_HW_ERR_RX_READ_LENGTH = 0x10f,
	MANA_HW_ERR_RX_NO_ENTRY = 0x111,
	MANA_HW_ERR_RX_DATA_KEY = 0x143,
	MANA_HW_ERR_RX_RING_KEY = 0x145,
	MANA_HW_ERR_NAK_INVALID = 0x161,
	MANA_HW_ERR_NAK_ACCESS = 0x162,
	MANA_HW_ERR_NAK_OPERATION = 0x163,
	MANA_HW_ERR_RNR_RETRIES = 0x164,
	MANA_HW_ERR_RX_DATA_RIGHTS = 0x183,
	MANA_HW_ERR_RX_RING_RIGHTS = 0x185,
	MANA_HW_ERR_RX_DATA_RANGE = 0x1c3,
	MANA_HW_ERR_RX_RING_RANGE = 0x1c5,
	MANA_HW_ERR_RETRIES = 0x1c6,
	MANA_HW_ERR_RX_DISABLED = 0x1c7,
	MANA_HW_ERR_TX_BAD_ENTRY = 0x201,
	MANA_HW_ERR_TX_RING_RIGHTS = 0x202,
	MANA_HW_ERR_TX_RING_RANGE = 0x203,
	MANA_HW_ERR_TX_RING_KEY = 0x204,
	MANA_HW_ERR_TX_RING_BUS = 0x205,
	MANA_HW_ERR_TX_DATA_RIGHTS = 0x206,
	MANA_HW_ERR_TX_DATA_RANGE = 0x207,
	MANA_HW_ERR_TX_DATA_KEY = 0x208,
	MANA_HW_ERR_TX_DATA_BUS = 0x209,
	MANA_HW_ERR_TX_QUEUE_STATE = 0x20a,
	MANA_HW_ERR_TX_CLIENT = 0x20b,
	MANA_HW_ERR_TX_ENTRY_SIZE = 0x210,
	MANA_HW_ERR_TX_ENTRY_FIELD = 0x211,
	MANA_HW_ERR_TX_QP_STATE = 0x212,
	MANA_HW_ERR_TX_NETWORK_TYPE = 0x213,
	MANA_HW_ERR_TX_SOURCE_GID = 0x214,
	MANA_HW_ERR_TX_OPCODE = 0x215,
	MANA_HW_ERR_TX_LENGTH = 0x216,
	MANA_HW_ERR_TX_MTU = 0x217,
	MANA_HW_ERR_TX_FUNCTION = 0x218,
	MANA_HW_ERR_MEMORY_MISSING = 0x220,
	MANA_HW_ERR_MEMORY_INDEX = 0x221,
	MANA_HW_ERR_MEMORY_TAG = 0x222,
	MANA_HW_ERR_MEMORY_PD = 0x223,
	MANA_HW_ERR_MEMORY_RIGHTS = 0x224,
	MANA_HW_ERR_MEMORY_PAGES = 0x225,
	MANA_HW_ERR_MEMORY_LENGTH = 0x226,
	MANA_HW_ERR_MEMORY_OPCODE = 0x227,
};

enum mana_hw_eqe_type {
	MANA_HW_EQE_CQ = 3,		/* the CQ's id in data[0] */
	MANA_HW_EQE_THROTTLE = 4,
	MANA_HW_EQE_TEST = 64,
	MANA_HW_EQE_INIT_EQ = 129,
	MANA_HW_EQE_INIT_DATA = 130,
	MANA_HW_EQE_INIT_DONE = 131,
	MANA_HW_EQE_RECONFIGURE = 132,
	MANA_HW_EQE_SETTING = 133,
	MANA_HW_EQE_SERVICE = 134,
	MANA_HW_EQE_RESET = 135,
	MANA_HW_EQE_QP_FATAL = 176,	/* the QP's number in data[0] */
};

#define MANA_HW_EQE_TYPE		GENMASK(7, 0)

struct mana_hw_eqe {
	__le32 data[3];
	__le32 kind;			/* MANA_HW_EQE_TYPE and MANA_HW_LAP */
};

static_assert(sizeof(struct mana_hw_eqe) == 16);

/*
 * Commands. Request and reply have a version each, which is 1 where nothing
 * else is said. A newer version appends fields.
 */
enum mana_hw_command {
	/* Of the function as a whole. Most name no device. */
	MANA_HW_CMD_VERIFY_VERSION = 1,
	MANA_HW_CMD_QUERY_RESOURCES = 2,
	MANA_HW_CMD_LIST_DEVICES = 3,
	MANA_HW_CMD_REGISTER_DEVICE = 4,
	MANA_HW_CMD_DEREGISTER_DEVICE = 5,
	MANA_HW_CMD_TEST_EQ = 10,
	MANA_HW_CMD_CREATE_EQ = 12,
	MANA_HW_CMD_DISABLE_EQ = 13,
	MANA_HW_CMD_ALLOC_RESOURCE = 22,
	MANA_HW_CMD_FREE_RESOURCE = 24,
	MANA_HW_CMD_CREATE_REGION = 25,
	MANA_HW_CMD_EXTEND_REGION = 26,
	MANA_HW_CMD_DESTROY_REGION = 27,
	MANA_HW_CMD_CREATE_PD = 29,
	MANA_HW_CMD_DESTROY_PD = 30,
	MANA_HW_CMD_CREATE_MR = 31,
	MANA_HW_CMD_DESTROY_MR = 32,
	MANA_HW_CMD_QUERY_TIMEOUT = 84,
	MANA_HW_CMD_ALLOC_DM = 96,
	MANA_HW_CMD_FREE_DM = 97,

	/* Of the Ethernet device. */
	MANA_HW_CMD_QUERY_ETHERNET = 0x20001,
	MANA_HW_CMD_QUERY_STATISTICS = 0x20002,
	MANA_HW_CMD_BIND_VPORT = 0x20003,
	MANA_HW_CMD_CREATE_WQ = 0x20004,
	MANA_HW_CMD_DESTROY_WQ = 0x20005,
	MANA_HW_CMD_FENCE_RQ = 0x20006,
	MANA_HW_CMD_STEER = 0x20007,
	MANA_HW_CMD_QUERY_VPORT = 0x20008,

	/* Of the RDMA device. */
	MANA_HW_CMD_QUERY_CAPS = 0x30001,
	MANA_HW_CMD_CREATE_ADAPTER = 0x30002,
	MANA_HW_CMD_DESTROY_ADAPTER = 0x30003,
	MANA_HW_CMD_SET_IP = 0x30004,
	MANA_HW_CMD_SET_MAC = 0x30005,
	MANA_HW_CMD_CREATE_UD_QP = 0x30006,
	MANA_HW_CMD_DESTROY_UD_QP = 0x30007,
	MANA_HW_CMD_CREATE_CQ = 0x30008,
	MANA_HW_CMD_DESTROY_CQ = 0x30009,
	MANA_HW_CMD_CREATE_RC_QP = 0x3000a,
	MANA_HW_CMD_DESTROY_QP = 0x3000b,	/* RC or UC */
	MANA_HW_CMD_MODIFY_QP = 0x3000d,
	MANA_HW_CMD_CREATE_UC_QP = 0x30020,
	MANA_HW_CMD_PORT_COUNTERS = 0x30022,
	MANA_HW_CMD_DEVICE_COUNTERS = 0x30023,
};

/* Any other status is a failure. */
#define MANA_HW_STATUS_OK		0
#define MANA_HW_STATUS_MORE_PAGES	0x105
#define MANA_HW_STATUS_UNSUPPORTED	0xffffffff

enum mana_hw_device_type {
	MANA_HW_DEVICE_NONE = 0,
	MANA_HW_DEVICE_CHANNEL = 1,
	MANA_HW_DEVICE_ETHERNET = 2,
	MANA_HW_DEVICE_RDMA = 3,
};

enum mana_hw_queue_type {
	MANA_HW_QUEUE_SQ = 1,
	MANA_HW_QUEUE_RQ = 2,
	MANA_HW_QUEUE_CQ = 3,
	MANA_HW_QUEUE_EQ = 4,
};

struct mana_hw_device {
	__le16 type;
	__le16 instance;
};

struct mana_hw_message {
	__le32 reserved;
	__le32 command;
	__le16 version;
	__le16 id;			/* chosen by the channel's owner */
	__le32 size;			/* with the header */
};

/* Also the whole of a request that has no arguments. */
struct mana_hw_request {
	struct mana_hw_message request;
	struct mana_hw_message reply;	/* the newest that the caller can take */
	struct mana_hw_device device;
	__le32 activity;
};

/* Also the whole of a reply that has no results. */
struct mana_hw_reply {
	struct mana_hw_message reply;
	struct mana_hw_device device;
	__le32 activity;
	__le32 status;
	__le32 reserved;
};

static_assert(sizeof(struct mana_hw_request) == 40);
static_assert(sizeof(struct mana_hw_reply) == 32);

/*
 * DESTROY_REGION, DESTROY_PD, DESTROY_MR, FREE_DM and FENCE_RQ; with the
 * adapter's handle, DESTROY_ADAPTER and both counter queries.
 */
struct mana_hw_handle_req {
	struct mana_hw_request hdr;
	__le64 handle;
};

/* CREATE_REGION, ALLOC_DM and CREATE_ADAPTER. */
struct mana_hw_handle_reply {
	struct mana_hw_reply hdr;
	__le64 handle;
};

/* DESTROY_CQ, DESTROY_QP and DESTROY_UD_QP. */
struct mana_hw_destroy_req {
	struct mana_hw_request hdr;
	__le64 adapter;
	__le64 handle;
};

/* In the first word of capabilities, the device's or the Ethernet driver's. */
#define MANA_HW_CAP_QUERY_TIMEOUT	BIT_ULL(3)
#define MANA_HW_CAP_HUGE_PAGES		BIT_ULL(4)

struct mana_hw_verify_version_req {
	struct mana_hw_request hdr;
	__le64 min_protocol;
	__le64 max_protocol;
	__le64 caps[4];
	u8 about_the_driver[552];
};

struct mana_hw_verify_version_reply {
	struct mana_hw_reply hdr;
	__le64 protocol;
	__le64 caps[4];
};

struct mana_hw_resources_reply {
	struct mana_hw_reply hdr;
	__le32 status;
	__le32 sqs;
	__le32 rqs;
	__le32 cqs;
	__le32 eqs;
	__le32 doorbell_pages;
	__le32 mrs;
	__le32 moderation_contexts;
	__le32 moderated_cqs;
	__le32 vectors;
};

struct mana_hw_list_devices_reply {
	struct mana_hw_reply hdr;
	__le32 count;
	__le32 reserved;
	struct mana_hw_device devices[64];	/* older drivers leave room for 16 */
};

struct mana_hw_register_device_reply {
	struct mana_hw_reply hdr;
	__le32 pdn;
	__le32 key;			/* reaches all memory */
	__le32 doorbell_page;
};

struct mana_hw_test_eq_req {
	struct mana_hw_request hdr;
	__le32 id;
};

struct mana_hw_create_eq_req {
	struct mana_hw_request hdr;
	__le32 type;			/* MANA_HW_QUEUE_EQ */
	__le32 reserved0;
	__le32 pdn;
	__le32 doorbell_page;
	__le64 region;
	__le32 reserved1;
	__le32 size;
	__le32 throttle_order;
	__le32 vector;
	__le32 reserved2[4];
};

/* CREATE_EQ and ALLOC_RESOURCE. */
struct mana_hw_id_reply {
	struct mana_hw_reply hdr;
	__le32 id;
};

struct mana_hw_disable_eq_req {
	struct mana_hw_request hdr;
	__le32 type;
	__le32 id;
	__le32 free_id;			/* 1 */
};

/* The request to QUERY_TIMEOUT, and its reply. */
struct mana_hw_timeout_req {
	struct mana_hw_request hdr;
	__le32 milliseconds;
	__le32 reserved;
};

struct mana_hw_timeout_reply {
	struct mana_hw_reply hdr;
	__le32 milliseconds;
	__le32 reserved;
};

#define MANA_HW_RESOURCE_DOORBELL_PAGE	27

struct mana_hw_alloc_resource_req {
	struct mana_hw_request hdr;
	__le32 type;
	__le32 count;
	__le32 alignment;
	__le32 search_from;
};

struct mana_hw_free_resource_req {
	struct mana_hw_request hdr;
	__le32 type;
	__le32 count;
	__le32 id;
};

/*
 * A region is a list of pages. Each message but the one that completes the
 * list is answered with MANA_HW_STATUS_MORE_PAGES. The queue or MR that is
 * made from a region takes it over, and ends it with its own life.
 */
#define MANA_HW_NO_REGION		0

struct mana_hw_create_region_req {
	struct mana_hw_request hdr;
	__le64 length;
	__le32 offset;			/* in the first page */
	__le32 page_order;
	__le32 total_pages;
	__le32 count;
	__le64 pages[];
};

struct mana_hw_extend_region_req {
	struct mana_hw_request hdr;
	__le64 region;
	__le32 count;
	__le32 reserved;
	__le64 pages[];
};

#define MANA_HW_PD_ALLOW_GPA		BIT(0)
#define MANA_HW_PD_ALLOW_FMR		BIT(1)
#define MANA_HW_PD_SHORT_NUMBER		BIT(2)

struct mana_hw_create_pd_req {
	struct mana_hw_request hdr;
	__le32 flags;
	__le32 reserved;
};

struct mana_hw_create_pd_reply {
	struct mana_hw_reply hdr;
	__le64 handle;
	__le32 pdn;
	__le32 reserved;
};

enum mana_hw_mr_type {
	MANA_HW_MR_GPA = 1,		/* all memory, by bus address; local access only */
	MANA_HW_MR_GVA = 2,		/* a region, from a given address */
	MANA_HW_MR_FMR = 3,		/* empty until MANA_HW_OP_FAST_REG */
	MANA_HW_MR_ZERO_BASED = 4,	/* a region, from address 0 */
	MANA_HW_MR_DM = 5,		/* device memory */
	MANA_HW_MR_WINDOW_1 = 6,
	MANA_HW_MR_WINDOW_2 = 7,
};

/* Versions 1 and 2 are equally long. Version 2 gives a meaning to @dm.length. */
#define MANA_HW_CREATE_MR_VERSION	2

struct mana_hw_create_mr_req {
	struct mana_hw_request hdr;
	__le64 pd;
	__le32 type;
	__le32 reserved;
	union {
		struct {
			__le64 region;
			__le64 iova;
			__le32 access;
		} gva;
		struct {
			__le32 reserved;
			__le32 max_pages;
		} fmr;
		struct {
			__le64 region;
			__le32 access;
		} zero_based;
		struct {
			__le64 handle;
			__le64 offset;
			__le32 access;
			__le32 reserved;
			__le64 length;
		} dm;
	};
};

struct mana_hw_create_mr_reply {
	struct mana_hw_reply hdr;
	__le64 handle;
	__le32 lkey;
	__le32 rkey;
};

struct mana_hw_alloc_dm_req {
	struct mana_hw_request hdr;
	__le64 length;
	__le32 alignment;
	__le32 flags;
};

static_assert(sizeof(struct mana_hw_verify_version_req) == 640);
static_assert(sizeof(struct mana_hw_resources_reply) == 72);
static_assert(sizeof(struct mana_hw_create_eq_req) == 96);
static_assert(sizeof(struct mana_hw_create_region_req) == 64);
static_assert(sizeof(struct mana_hw_extend_region_req) == 56);
static_assert(sizeof(struct mana_hw_create_mr_req) == 88);

/* Gives a port to the queues of one PD and one doorbell page. */
struct mana_hw_bind_vport_req {
	struct mana_hw_request hdr;
	__le64 vport;
	__le32 pdn;
	__le32 doorbell_page;
};

struct mana_hw_bind_vport_reply {
	struct mana_hw_reply hdr;
	__le16 tx_offset;
	u8 short_form;
	u8 reserved;
};

/* An Ethernet work queue comes with a CQ of its own. */
#define MANA_HW_CREATE_WQ_V1_SIZE	88
#define MANA_HW_CREATE_WQ_REPLY_V1_SIZE	48

struct mana_hw_create_wq_req {
	struct mana_hw_request hdr;
	__le64 vport;
	__le32 type;			/* MANA_HW_QUEUE_SQ or MANA_HW_QUEUE_RQ */
	__le32 reserved0;
	__le64 wq_region;
	__le64 cq_region;
	__le32 wq_size;
	__le32 cq_size;
	__le32 moderation_context;
	__le32 eq_id;
	/* Version 2 */
	u8 chain_receives;
	/* Version 3 */
	u8 moderate;
	__le16 moderation_count;
	__le16 moderation_usecs;
	__le16 reserved1;
};

struct mana_hw_create_wq_reply {
	struct mana_hw_reply hdr;
	__le32 wq_id;
	__le32 cq_id;
	__le64 handle;
	/* Version 2 */
	__le16 moderation_count;
	__le16 moderation_usecs;
	u8 moderated;
	u8 reserved[3];
};

struct mana_hw_destroy_wq_req {
	struct mana_hw_request hdr;
	__le32 type;
	__le32 reserved;
	__le64 handle;
};

#define MANA_HW_RSS_KEY_SIZE		40
#define MANA_HW_RSS_TABLE_SIZE		64
#define MANA_HW_STEER_VERSION		2
#define MANA_HW_STEER_V1_SIZE		112
/* For @receive and @rss, which are otherwise 0 or 1. */
#define MANA_HW_STEER_UNCHANGED		0xffffffff

/* The table, of handles of receive queues, starts @table_offset into the message. */
struct mana_hw_steer_req {
	struct mana_hw_request hdr;
	__le64 vport;
	__le16 table_size;
	__le16 table_offset;
	__le32 receive;
	__le32 rss;
	u8 set_default;
	u8 set_key;
	u8 set_table;
	u8 reserved0;
	__le64 default_wq;
	u8 key[MANA_HW_RSS_KEY_SIZE];
	/* Version 2 */
	u8 coalesce_4;
	u8 reserved1[3];
	/* Up to version 5 */
	__le16 hash_types;
	u8 coalesce_8;
	u8 reserved2;
	__le64 table[];
};

/* Version 1 is the header alone, though some drivers leave room for this. */
struct mana_hw_steer_reply {
	struct mana_hw_reply hdr;
	__le32 coalesce_ns;
	__le32 reserved;
};

static_assert(sizeof(struct mana_hw_create_wq_req) == 96);
static_assert(sizeof(struct mana_hw_steer_req) == 120);

#define MANA_HW_FEATURE_ERROR_CQES	BIT_ULL(4)
#define MANA_HW_FEATURE_DEVICE_COUNTERS	BIT_ULL(5)
#define MANA_HW_FEATURE_PORTS		BIT_ULL(6)	/* one for each netdev */
#define MANA_HW_FEATURE_MSN_IN_WQE	BIT_ULL(7)
#define MANA_HW_FEATURE_FMR_METADATA	BIT_ULL(8)	/* MANA_HW_WQE_METADATA on FAST_REG */
#define MANA_HW_FEATURE_EXTENDED_WQE	BIT_ULL(9)
#define MANA_HW_FEATURE_PLAIN_SQ	BIT_ULL(14)	/* no struct mana_hw_rollback */
#define MANA_HW_FEATURE_GSI_PER_PORT	BIT_ULL(15)

#define MANA_HW_CAPS_VERSION		4
#define MANA_HW_CAPS_OLD_VERSION	3
#define MANA_HW_CAPS_OLD_SIZE		104

struct mana_hw_caps_reply {
	struct mana_hw_reply hdr;
	__le32 max_sq_id;
	__le32 max_rq_id;
	__le32 max_cq_id;
	__le32 qps;
	__le32 cqs;
	__le32 mrs;
	__le32 pds;
	__le32 inbound_reads;
	__le32 outbound_reads;
	__le32 mws;
	__le32 srqs;
	__le32 requester_sq_size;	/* this and the next three in bytes */
	__le32 responder_sq_size;
	__le32 requester_rq_size;
	__le32 responder_rq_size;
	__le32 send_sges;
	__le32 recv_sges;
	__le32 inline_size;
	/* Version 4 */
	__le64 features;
};

#define MANA_HW_CREATE_ADAPTER_VERSION	2
#define MANA_HW_ADAPTER_ERROR_CQES	BIT_ULL(1)

struct mana_hw_create_adapter_req {
	struct mana_hw_request hdr;
	__le32 eq_id;			/* for MANA_HW_EQE_QP_FATAL */
	__le32 reserved;
	__le64 flags;
};

enum mana_hw_address_op {
	MANA_HW_ADDRESS_ADD = 1,
	MANA_HW_ADDRESS_REMOVE = 2,
};

enum mana_hw_ip_type {
	MANA_HW_IPV4 = 1,
	MANA_HW_IPV6 = 2,
};

/* In commands, GIDs and MAC addresses are stored last byte first. */
struct mana_hw_set_ip_req {
	struct mana_hw_request hdr;
	__le64 adapter;
	__le32 op;
	__le32 type;
	u8 gid[16];
};

struct mana_hw_set_mac_req {
	struct mana_hw_request hdr;
	__le64 adapter;
	__le32 op;
	u8 mac[6];
	u8 reserved[6];
};

struct mana_hw_create_cq_req {
	struct mana_hw_request hdr;
	__le64 adapter;
	__le64 region;
	__le32 eq_id;
	__le32 doorbell_page;
};

struct mana_hw_create_cq_reply {
	struct mana_hw_reply hdr;
	__le64 handle;
	__le32 id;
	__le32 reserved;
};

/* The order of regions and ids in each kind of QP. A ring is as long as its region. */
enum mana_hw_rc_queue {
	MANA_HW_RC_SQ,
	MANA_HW_RC_RESPONDER_SQ,	/* one page, which only the device uses */
	MANA_HW_RC_MEMORY_SQ,
	MANA_HW_RC_READ_RQ,		/* the requester's */
	MANA_HW_RC_RQ,
	MANA_HW_RC_QUEUES
};

enum mana_hw_uc_queue {
	MANA_HW_UC_SQ,
	MANA_HW_UC_RQ,
	MANA_HW_UC_MEMORY_SQ,
	MANA_HW_UC_QUEUES
};

enum mana_hw_ud_queue {
	MANA_HW_UD_SQ,
	MANA_HW_UD_RQ,
	MANA_HW_UD_QUEUES
};

struct mana_hw_qp_owners {
	__le64 adapter;
	__le64 pd;
	__le64 send_cq;
	__le64 recv_cq;
};

struct mana_hw_qp_limits {
	__le32 doorbell_page;
	__le32 send_wrs;
	__le32 recv_wrs;
	__le32 send_sges;
	__le32 recv_sges;
};

#define MANA_HW_RC_NO_MEMORY_SQ		BIT_ULL(1)
#define MANA_HW_RC_FIXED_SQE		BIT_ULL(3)	/* of @sqe_blocks, a power of two */
#define MANA_HW_RC_MSN_IN_WQE		BIT_ULL(4)

struct mana_hw_create_rc_qp_req {
	struct mana_hw_request hdr;
	struct mana_hw_qp_owners owners;
	__le64 regions[MANA_HW_RC_QUEUES];
	__le64 reserved0[2];
	__le64 flags;
	struct mana_hw_qp_limits limits;
	u8 sqe_blocks;
	u8 reserved1[3];
};

struct mana_hw_create_uc_qp_req {
	struct mana_hw_request hdr;
	struct mana_hw_qp_owners owners;
	__le64 regions[MANA_HW_UC_QUEUES];
	__le64 flags;
	struct mana_hw_qp_limits limits;
	__le32 reserved;
};

/* The values of enum ib_qp_type. */
enum mana_hw_ud_type {
	MANA_HW_UD_GSI = 1,
	MANA_HW_UD_PLAIN = 4,
};

struct mana_hw_create_ud_qp_req {
	struct mana_hw_request hdr;
	struct mana_hw_qp_owners owners;
	__le64 regions[MANA_HW_UD_QUEUES];
	__le32 type;
	struct mana_hw_qp_limits limits;
};

/* The reply ends at the first multiple of 8 bytes that holds the QP's ids. */
#define MANA_HW_RC_REPLY_SIZE		64
#define MANA_HW_UC_REPLY_SIZE		56
#define MANA_HW_UD_REPLY_SIZE		48

struct mana_hw_create_qp_reply {
	struct mana_hw_reply hdr;
	__le64 handle;
	__le32 ids[MANA_HW_RC_QUEUES];
	__le32 reserved;
};

struct mana_hw_path {
	u8 src_gid[16];
	u8 dest_gid[16];
	u8 src_mac[6];
	u8 dest_mac[6];
	u8 src_type;			/* enum mana_hw_ip_type */
	u8 dest_type;
	u8 hop_limit;
	u8 dscp;
	__le16 src_port;
	__le16 dest_port;
	__le32 flow_label;		/* from version 3 */
};

#define MANA_HW_MODIFY_QP_VERSION	3
#define MANA_HW_MODIFY_QP_V1_SIZE	160

/*
 * @mask, @state, @path_mtu and @access hold the values of the kernel's enums
 * ib_qp_attr_mask, ib_qp_state, ib_mtu and ib_access_flags.
 */
struct mana_hw_modify_qp_req {
	struct mana_hw_request hdr;
	__le64 adapter;
	__le64 handle;
	__le64 mask;
	__le32 state;
	__le32 path_mtu;
	__le32 rq_psn;
	__le32 sq_psn;
	__le32 dest_qpn;
	__le32 max_dest_rd_atomic;
	__le32 retry_count;
	__le32 rnr_retry;
	__le32 min_rnr_timer;
	__le32 rate_limit;		/* from version 3 */
	struct mana_hw_path path;
	/* Version 3 */
	__le64 reserved0;
	__le32 qkey;
	__le32 access;
	u8 ack_timeout;
	u8 max_rd_atomic;
	u8 reserved1[6];
};

static_assert(sizeof(struct mana_hw_caps_reply) == 112);
static_assert(sizeof(struct mana_hw_set_ip_req) == 72);
static_assert(sizeof(struct mana_hw_set_mac_req) == 64);
static_assert(sizeof(struct mana_hw_create_rc_qp_req) == 160);
static_assert(sizeof(struct mana_hw_create_uc_qp_req) == 128);
static_assert(sizeof(struct mana_hw_create_ud_qp_req) == 112);
static_assert(sizeof(struct mana_hw_create_qp_reply) == MANA_HW_RC_REPLY_SIZE);
static_assert(sizeof(struct mana_hw_modify_qp_req) == 184);

enum mana_hw_port_counter {
	MANA_HW_REQUESTER_TIMEOUTS,
	MANA_HW_REQUESTER_SEQUENCE_NAKS,
	MANA_HW_REQUESTER_RNR_NAKS,
	MANA_HW_RESPONDER_RNR_NAKS,
	MANA_HW_RESPONDER_OUT_OF_SEQUENCE,
	MANA_HW_RESPONDER_DUPLICATES,
	MANA_HW_REQUESTER_IMPLICIT_NAKS,
	MANA_HW_REQUESTER_READ_PSN_ERRORS,
	MANA_HW_INVALID_REQUEST_NAKS,
	MANA_HW_ACCESS_NAKS,
	MANA_HW_OPERATION_NAKS,
	MANA_HW_INVALID_READ_NAKS,
	MANA_HW_RESPONDER_LENGTH_ERRORS,
	MANA_HW_REQUESTER_PROTECTION_ERRORS,
	MANA_HW_RESPONDER_ACCESS_ERRORS,
	MANA_HW_RESPONDER_QP_ERRORS,
	MANA_HW_RESPONDER_BAD_ENTRIES,
	MANA_HW_GENERAL_ERRORS,
	MANA_HW_RNR_RETRIES_EXCEEDED,
	MANA_HW_RETRIES_EXCEEDED,
	MANA_HW_FATAL_ERRORS,
	MANA_HW_CNPS,
	MANA_HW_QPS_CONGESTED,
	MANA_HW_RATE_INCREASES,
	MANA_HW_QPS_RECOVERED,
	MANA_HW_CURRENT_RATE,
	/* Version 2 of the reply */
	MANA_HW_RX_DUPLICATES,
	MANA_HW_TX_BYTES,
	MANA_HW_RX_BYTES,
	MANA_HW_RX_SENDS,
	MANA_HW_RX_WRITES,
	MANA_HW_RX_READS,
	MANA_HW_TX_PACKETS,
	MANA_HW_RX_PACKETS,
	MANA_HW_PORT_COUNTERS
};

#define MANA_HW_PORT_COUNTERS_VERSION	2
#define MANA_HW_PORT_COUNTERS_V1_SIZE	240

struct mana_hw_port_counters_reply {
	struct mana_hw_reply hdr;
	__le64 values[MANA_HW_PORT_COUNTERS];
};

enum mana_hw_device_counter {
	MANA_HW_DEVICE_CNPS_SENT = 0,
	MANA_HW_DEVICE_ECN_MARKS = 1,
	MANA_HW_DEVICE_CNPS_RECEIVED = 3,
	MANA_HW_DEVICE_QPS_CONGESTED = 4,
	MANA_HW_DEVICE_QPS_RECOVERED = 5,
	MANA_HW_DEVICE_RATE_INCREASES = 6,
};

struct mana_hw_device_counters_reply {
	struct mana_hw_reply hdr;
	__le32 values[8];
};

static_assert(sizeof(struct mana_hw_port_counters_reply) == 304);

#endif
