/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the RDMA function of an Intel E810 (generation 2) looks like from the
 * host when it speaks RoCEv2: registers, commands and ring entries. The two
 * files at the end add iWARP, and the X722 (generation 1).
 *
 * The device model compiles this file too, so it holds no code, and needs only
 * the integer types, the bit macros and static_assert().
 *
 * Everything in memory is made of little-endian 64-bit words. Every ring entry
 * has IRDMA_VALID in its header word, which is written last: it is 1 on the
 * first lap of a ring and changes on each lap. A MAC address in a word is a
 * 48-bit number whose top byte is the first octet.
 */
#ifndef IRDMA_HW_H
#define IRDMA_HW_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

#define IRDMA_VALID			BIT_ULL(63)

#define IRDMA_PAGE_SHIFT		12
#define IRDMA_PAGE_SIZE			BIT(IRDMA_PAGE_SHIFT)

/* An IPv6 address as one 128-bit number, or an IPv4 address in bits 31:0 of @low. */
struct irdma_ip {
	__le64 low;
	__le64 high;
};

/* Limits of generation 2 that no command reports. */
#define IRDMA_GEN2_MAX_PDS		262144
#define IRDMA_GEN2_MAX_SGE		13	/* send, receive and read alike */
#define IRDMA_GEN2_MAX_INLINE		101
#define IRDMA_GEN2_MAX_IRD		127
#define IRDMA_GEN2_MAX_ORD		255
#define IRDMA_GEN2_MAX_WQ_QUANTA	32768
#define IRDMA_GEN2_MIN_WQ_ENTRIES	8	/* of the largest size that the queue takes */
#define IRDMA_GEN2_CHUNK_QUANTA		8	/* no send WQE crosses a multiple of this */
#define IRDMA_GEN2_PAGE_SIZES		(BIT(12) | BIT(21) | BIT(30))
#define IRDMA_CQ_MAX_SLOTS		1048575
#define IRDMA_CEQ_MAX_SLOTS		262143
#define IRDMA_AEQ_MAX_SLOTS		524287
#define IRDMA_MESSAGE_MAX		0x7fffffff
#define IRDMA_MR_MAX_BYTES		BIT_ULL(45)
#define IRDMA_FAST_REG_MAX_PAGES	262144

/* Numbers with a fixed use. Index 0 of PDs, STags, AHs, groups and ARP entries is left unused. */
#define IRDMA_GSI_QPN			1
#define IRDMA_FIRST_QPN			3
#define IRDMA_CMD_CQN			0
#define IRDMA_FIRST_CQN			3
#define IRDMA_FIRST_PDN			3

/* Registers in the parent's BAR 0. All are 32 bits wide and little-endian. */
#define IRDMA_GEN2_REG_BAR_LAYOUT	0x09de74
#define IRDMA_GEN2_REG_CEQ_IRQ(ceqn)	(0x15c000 + 4 * (ceqn))	/* IRDMA_CAUSE_* */
#define IRDMA_GEN2_REG_VECTOR(index)	(0x160000 + 4 * (index))	/* IRDMA_VECTOR_* */
#define IRDMA_GEN2_REG_AEQ_IRQ		0x16cb00	/* IRDMA_CAUSE_* */
#define IRDMA_GEN2_REG_CMD_DB		0x500800	/* the slot after the last command */
#define IRDMA_GEN2_REG_CMD_TAIL		0x500880
#define IRDMA_GEN2_REG_CQ_ARM		0x502c00	/* a CQN, after its shadow was updated */
#define IRDMA_GEN2_REG_CQ_ACK		0x502c80	/* a CQN, for each of its CEQEs */
#define IRDMA_GEN2_REG_AEQ_RETURN	0x502d00	/* how many AEQEs were consumed */
#define IRDMA_GEN2_REG_SQ_DB		0x504400	/* a QPN */
#define IRDMA_GEN2_REG_CMD_STATUS	0x50a000
#define IRDMA_GEN2_REG_CMD_SETUP_LOW	0x50a080
#define IRDMA_GEN2_REG_CMD_SETUP_HIGH	0x50a100
#define IRDMA_GEN2_REG_CMD_ERROR	0x50a200	/* IRDMA_CODE_* of the last failure */
#define IRDMA_GEN2_REG_CPU_STATUS(n)	(0x50ba5c + 4 * (n))
#define IRDMA_GEN2_REG_PAGE_FORGET	0x520300
#define IRDMA_GEN2_REG_HMC_ERROR_INFO	0x520400
#define IRDMA_GEN2_REG_HMC_ERROR_DATA	0x520500
#define IRDMA_GEN2_REG_CRITICAL		0x534000

/* The one page that processes map. Its two doorbells are the SQ_DB and CQ_ARM above. */
#define IRDMA_GEN2_USER_PAGE		0x7f0000
#define IRDMA_USER_SQ_DB		0x00
#define IRDMA_USER_CQ_ARM		0x40

#define IRDMA_CPUS			3
#define IRDMA_CPU_READY			0x80

/* The BAR has room for doorbells only if this field is one of these two values. */
#define IRDMA_BAR_DOORBELLS		GENMASK(5, 4)
#define IRDMA_BAR_DOORBELLS_4M		1
#define IRDMA_BAR_DOORBELLS_8M		2

/* Routes an event queue to an entry of the function's MSI-X table. */
#define IRDMA_CAUSE_ENABLE		BIT(30)
#define IRDMA_CAUSE_THROTTLE		GENMASK(12, 11)
#define IRDMA_CAUSE_VECTOR		GENMASK(10, 0)
#define IRDMA_THROTTLE_NONE		3	/* 0 to 2 are the vector's three timers */

/* A vector disables itself when it fires. */
#define IRDMA_VECTOR_INTERVAL		GENMASK(16, 5)	/* units of 2 us, for the timer below */
#define IRDMA_VECTOR_THROTTLE		GENMASK(4, 3)
#define IRDMA_VECTOR_CLEAR_PENDING	BIT(1)
#define IRDMA_VECTOR_ENABLE		BIT(0)

/* Causes that the parent passes on with its critical error event. */
#define IRDMA_ALARM_HMC			BIT(26)
#define IRDMA_ALARM_PUSH		BIT(27)
#define IRDMA_ALARM_CRITICAL		BIT(28)
/* The one value of IRDMA_GEN2_REG_CRITICAL that needs no reset: inbound reads ran short. */
#define IRDMA_CRITICAL_HARMLESS		0x0001024d

/*
 * The command queue. Zero CMD_TAIL, CMD_DB and CMD_STATUS, then write the
 * address of a struct irdma_cmd_setup to SETUP_HIGH and SETUP_LOW, in this
 * order, and wait for a status. An address of 0 stops the queue and clears
 * IRDMA_CMD_STATUS_UP.
 *
 * Every command moves CMD_TAIL. While CQ IRDMA_CMD_CQN exists each also
 * completes there, beginning with the command that creates that CQ and ending
 * before the one that destroys it. One slot of the ring stays empty.
 */
#define IRDMA_CMD_STATUS_UP		BIT(0)
#define IRDMA_CMD_STATUS_FAILED		BIT(31)

#define IRDMA_CMD_TAIL_FAILED		BIT(31)
#define IRDMA_CMD_TAIL_SLOT		GENMASK(10, 0)

#define IRDMA_CMD_MIN_SLOTS		4
#define IRDMA_CMD_MAX_SLOTS		2048
#define IRDMA_CMD_RING_ALIGN		512

#define IRDMA_SETUP_LOG_SLOTS		GENMASK_ULL(11, 8)	/* log2(slots) - 1 */
#define IRDMA_SETUP_PROTOCOL		GENMASK_ULL(4, 3)
#define IRDMA_SETUP_PROFILE		GENMASK_ULL(2, 0)
#define IRDMA_SETUP_GENERATION		GENMASK_ULL(31, 16)	/* less one */

/* How the function shares the chip's tables with its virtual functions. */
#define IRDMA_PROFILE_DEFAULT		1

enum irdma_protocol {
	IRDMA_PROTOCOL_IWARP = 1,
	IRDMA_PROTOCOL_ROCE = 2,
};

struct irdma_cmd_setup {
	__le64 config;		/* IRDMA_SETUP_LOG_SLOTS and _PROTOCOL */
	__le64 ring;
	__le64 profile;		/* IRDMA_SETUP_PROFILE */
	__le64 cookie;		/* returned in the CQE of every command */
	__le64 version;		/* IRDMA_SETUP_GENERATION */
	__le64 reserved;
	__le64 congestion[2];	/* 0: the firmware's own DCQCN settings */
};

static_assert(sizeof(struct irdma_cmd_setup) == 64);

enum irdma_cmd_op {
	IRDMA_CMD_CREATE_QP = 0x00,
	IRDMA_CMD_MODIFY_QP = 0x01,
	IRDMA_CMD_DESTROY_QP = 0x02,
	IRDMA_CMD_CREATE_CQ = 0x03,
	IRDMA_CMD_MODIFY_CQ = 0x04,
	IRDMA_CMD_DESTROY_CQ = 0x05,
	IRDMA_CMD_ALLOC_STAG = 0x09,
	IRDMA_CMD_REGISTER_MR = 0x0a,
	IRDMA_CMD_FREE_STAG = 0x0d,
	IRDMA_CMD_SET_ARP = 0x0f,
	IRDMA_CMD_QUERY_FEATURES = 0x12,
	IRDMA_CMD_CREATE_CEQ = 0x16,
	IRDMA_CMD_DESTROY_CEQ = 0x18,
	IRDMA_CMD_CREATE_AEQ = 0x19,
	IRDMA_CMD_DESTROY_AEQ = 0x1b,
	IRDMA_CMD_CREATE_AH = 0x1c,
	IRDMA_CMD_DESTROY_AH = 0x1e,
	IRDMA_CMD_SET_SEGMENTS = 0x1f,
	IRDMA_CMD_QUERY_FPM = 0x20,
	IRDMA_CMD_COMMIT_FPM = 0x21,
	IRDMA_CMD_FLUSH = 0x22,
	IRDMA_CMD_CREATE_GROUP = 0x26,
	IRDMA_CMD_MODIFY_GROUP = 0x27,
	IRDMA_CMD_DESTROY_GROUP = 0x28,
	IRDMA_CMD_SUSPEND_QP = 0x29,
	IRDMA_CMD_RESUME_QP = 0x2a,
	IRDMA_CMD_HMC_READY = 0x2b,
	IRDMA_CMD_SCHED_NODE = 0x2c,
	IRDMA_CMD_READ_STATS = 0x2e,
};

/* The fourth word of every command is its header. */
#define IRDMA_CMD_OP			GENMASK_ULL(37, 32)
#define IRDMA_CMD_HEADER_WORD		3

/* How a command or a WQE ended: in a CQE's header and in IRDMA_GEN2_REG_CMD_ERROR. */
#define IRDMA_CODE_MAJOR		GENMASK_ULL(31, 16)
#define IRDMA_CODE_MINOR		GENMASK_ULL(15, 0)

#define IRDMA_MAJOR_FLUSHED		0x0001	/* of WQEs; the minor is an irdma_flush_code */
#define IRDMA_MAJOR_OBJECT		0xf000
#define IRDMA_MAJOR_CONTEXT		0xf001
#define IRDMA_MAJOR_COMMAND		0xffff
/* A UD send that ends with this in the top four bits of its major code counts as sent. */
#define IRDMA_MAJOR_CLASS		GENMASK(15, 12)
#define IRDMA_MAJOR_CLASS_DROPPED	0xe

/* Minor codes of IRDMA_MAJOR_COMMAND that a healthy device gives. */
#define IRDMA_MINOR_WRONG_STATE		0x8002
#define IRDMA_MINOR_NOTHING_TO_FLUSH	0x8006
/* And the one that calls for a reset. */
#define IRDMA_MINOR_FATAL		0x8029

/*
 * QUERY_FEATURES, QUERY_FPM, COMMIT_FPM, READ_STATS and HMC_READY. The first
 * four name a buffer. QUERY_FEATURES and COMMIT_FPM give its size.
 */
#define IRDMA_BUFFER_BYTES		GENMASK_ULL(31, 0)

struct irdma_cmd_buffer {
	__le64 reserved0[2];
	__le64 function;	/* the PF's number, for the FPM commands and HMC_READY */
	__le64 header;		/* IRDMA_BUFFER_BYTES */
	__le64 address;
	__le64 reserved1[3];
};

/* Features are words. The first is IRDMA_FEATURE_FIRMWARE, and there are two at least. */
#define IRDMA_FEATURES_ALIGN		16
#define IRDMA_FEATURE_KIND		GENMASK_ULL(63, 48)
#define IRDMA_FEATURE_COUNT		GENMASK_ULL(47, 32)	/* in the first */
#define IRDMA_FEATURE_MAJOR		GENMASK_ULL(31, 16)
#define IRDMA_FEATURE_MINOR		GENMASK_ULL(15, 0)

#define IRDMA_FEATURE_FIRMWARE		0
#define IRDMA_FEATURE_HARDWARE		1

/*
 * The device keeps its tables in host memory, behind a cache (HMC). They lie
 * in a private address space (FPM) that the host backs in segments of 2 MiB.
 *
 * QUERY_FPM and COMMIT_FPM each use a buffer of words, indexed as follows.
 * The two agree from IRDMA_FPM_MR on. Before it, see IRDMA_FPM_QUERY_*.
 *
 * With q QPs, a power of two, the counts known to work for RoCEv2 are:
 *
 *   CQ     2q                        HEADER    q
 *   HASH   the multiplier times the power of two at or above q + GROUP,
 *          which is first rounded up to a multiple of 512
 *   XMIT   4q times its block        READ_IN   the power of two at or above
 *                                              2q * IRDMA_GEN2_MAX_IRD + 512
 *   READ_OUT  32q, if there are any  TIMER     (q / 512 rounded up + 1) * bucket
 *   each free list: the count of its table divided by the block
 *   ARP, MR, GROUP, AH, PBLE and METADATA: up to their maximum
 *   SRQ, PORT_MAP and the two REORDER tables: 0
 */
enum irdma_fpm_object {
	IRDMA_FPM_QP = 0,
	IRDMA_FPM_CQ = 1,
	IRDMA_FPM_SRQ = 2,
	IRDMA_FPM_HASH = 3,
	IRDMA_FPM_ARP = 4,
	IRDMA_FPM_PORT_MAP = 5,		/* always one, whatever the host asks for */
	IRDMA_FPM_MR = 6,
	IRDMA_FPM_XMIT = 7,
	IRDMA_FPM_XMIT_FREE = 8,
	IRDMA_FPM_READ_IN = 9,
	IRDMA_FPM_READ_IN_FREE = 10,
	IRDMA_FPM_TIMER = 11,
	IRDMA_FPM_GROUP = 12,
	IRDMA_FPM_AH = 13,
	IRDMA_FPM_PBLE = 14,
	IRDMA_FPM_MISC = 15,		/* no table; 0 in a commit */
	IRDMA_FPM_READ_OUT = 16,
	IRDMA_FPM_READ_OUT_FREE = 17,
	IRDMA_FPM_HEADER = 18,
	IRDMA_FPM_METADATA = 19,
	IRDMA_FPM_REORDER = 20,		/* iWARP only */
	IRDMA_FPM_REORDER_FREE = 21,
	IRDMA_FPM_OBJECTS
};

#define IRDMA_FPM_BUFFER_BYTES		208
#define IRDMA_FPM_BUFFER_ALIGN		4

/* A query starts with the segments, so QP to ARP are one word later, and PORT_MAP has none. */
#define IRDMA_FPM_QUERY_SEGMENTS	0
#define IRDMA_FPM_QUERY_WORD(object)	((object) + ((object) < IRDMA_FPM_PORT_MAP))

#define IRDMA_FPM_SEGMENT_COUNT		GENMASK_ULL(44, 32)
#define IRDMA_FPM_SEGMENT_FIRST		GENMASK_ULL(13, 0)

/* A word of a query. A free list has its block there instead of a size, and a PBLE nothing. */
#define IRDMA_FPM_LOG_SIZE		GENMASK_ULL(63, 32)
#define IRDMA_FPM_BLOCK			GENMASK_ULL(63, 32)
#define IRDMA_FPM_MAX			GENMASK_ULL(31, 0)

#define IRDMA_FPM_MISC_TIMER_BUCKET	GENMASK_ULL(47, 32)
#define IRDMA_FPM_MISC_HASH_MULTIPLIER	GENMASK_ULL(19, 16)
#define IRDMA_FPM_MISC_CEQS		GENMASK_ULL(9, 0)

#define IRDMA_FPM_FREE_LIST_SIZE	4
#define IRDMA_FPM_PORT_MAP_SIZE		8192

/* A word of a commit: the host writes a count, and the device the count and the base. */
#define IRDMA_FPM_BASE			GENMASK_ULL(63, 32)	/* units of IRDMA_FPM_ALIGN */
#define IRDMA_FPM_COUNT			GENMASK_ULL(31, 0)
#define IRDMA_FPM_QP_COUNT		GENMASK_ULL(20, 0)
#define IRDMA_FPM_CQ_COUNT		GENMASK_ULL(19, 0)
#define IRDMA_FPM_ALIGN			512

/*
 * A direct segment is 2 MiB that are contiguous on the bus. A paged one names
 * a page of 512 words, each the address of a page with IRDMA_SEGMENT_VALID.
 * After a change to such a word, write IRDMA_GEN2_REG_PAGE_FORGET.
 *
 * Every table but the PBLEs is backed before HMC_READY, and that comes before
 * the first CQ. PBLEs are backed as they are needed.
 */
#define IRDMA_SEGMENT_SHIFT		21
#define IRDMA_SEGMENT_SIZE		BIT(IRDMA_SEGMENT_SHIFT)
#define IRDMA_SEGMENT_PAGES		512

#define IRDMA_SEGMENT_PRESENT		BIT_ULL(63)	/* in @second and @third alone */
#define IRDMA_SEGMENT_WRITE		(BIT_ULL(31) | BIT_ULL(15))	/* always set */
#define IRDMA_SEGMENT_INDEX		GENMASK_ULL(11, 0)

#define IRDMA_SEGMENT_ADDRESS		GENMASK_ULL(63, 12)	/* in place, not shifted */
#define IRDMA_SEGMENT_PAGE_COUNT	GENMASK_ULL(11, 2)	/* always IRDMA_SEGMENT_PAGES */
#define IRDMA_SEGMENT_DIRECT		BIT_ULL(1)
#define IRDMA_SEGMENT_VALID		BIT_ULL(0)

#define IRDMA_FORGET_PAGE		GENMASK(24, 16)
#define IRDMA_FORGET_ALWAYS		BIT(15)
#define IRDMA_FORGET_SEGMENT		GENMASK(11, 0)

struct irdma_segment {
	__le64 select;		/* IRDMA_SEGMENT_PRESENT, _WRITE and _INDEX */
	__le64 value;		/* IRDMA_SEGMENT_ADDRESS to _VALID */
};

#define IRDMA_SEGMENTS_LIST		GENMASK_ULL(63, 7)	/* in place, not shifted */
#define IRDMA_SEGMENTS_FUNCTION		GENMASK_ULL(5, 0)
#define IRDMA_SEGMENTS_LISTED		GENMASK_ULL(3, 0)
#define IRDMA_SEGMENTS_MAX_LISTED	8

/* Up to three segments are in the command. Only then may more follow in a list. */
struct irdma_cmd_segments {
	struct irdma_segment first;
	__le64 list;		/* IRDMA_SEGMENTS_LIST and _FUNCTION */
	__le64 header;		/* IRDMA_SEGMENTS_LISTED */
	struct irdma_segment second;
	struct irdma_segment third;
};

/*
 * A page list entry (PBLE) is a word of the table IRDMA_FPM_PBLE, which the
 * host fills with plain stores. A list may begin at any index.
 */
#define IRDMA_PBLE_SIZE			8
#define IRDMA_PBLE_INDEX		GENMASK_ULL(27, 0)
#define IRDMA_PBLES_PER_LEAF		512

enum irdma_list_kind {
	IRDMA_LIST_NONE = 0,		/* contiguous on the bus */
	IRDMA_LIST_FLAT = 1,		/* PBLEs hold the addresses of pages */
	IRDMA_LIST_TREE = 3,		/* PBLEs hold the first index of each leaf */
};

/* These two are at the same place in all commands and WQEs that have them. */
#define IRDMA_LIST_KIND			GENMASK_ULL(45, 44)
#define IRDMA_LIST_PAGE			GENMASK_ULL(47, 46)	/* of regions; rings have 4 KiB */

enum irdma_page_code {
	IRDMA_PAGE_4K = 0,
	IRDMA_PAGE_2M = 1,
	IRDMA_PAGE_1G = 2,
};

/*
 * CQs, CEQs and the AEQ, of any number of slots. A ring is at @address, or
 * with IRDMA_RING_LISTED and IRDMA_LIST_FLAT in the pages from @first_pble on.
 * To destroy one, send what created it without @address, @threshold, @vsi and
 * IRDMA_CQ_CHECK_OVERFLOW.
 */
#define IRDMA_RING_ALIGN		256
#define IRDMA_RING_LISTED		BIT_ULL(47)
#define IRDMA_RING_VSI			GENMASK_ULL(23, 8)	/* not for the AEQ */

#define IRDMA_CEQ_NUMBER		GENMASK_ULL(9, 0)

struct irdma_cmd_eq {
	__le64 reserved0[2];
	__le64 slots;
	__le64 header;		/* IRDMA_RING_LISTED, IRDMA_LIST_KIND, IRDMA_CEQ_NUMBER */
	__le64 address;
	__le64 reserved1;
	__le64 first_pble;
	__le64 vsi;		/* IRDMA_RING_VSI */
};

#define IRDMA_CQ_WIDE_SLOTS		BIT_ULL(61)	/* 64 bytes; not on generation 2 */
#define IRDMA_CQ_HAS_CEQ		BIT_ULL(49)	/* not in MODIFY_CQ */
#define IRDMA_CQ_ONE_EVENT		BIT_ULL(48)	/* no second CEQE before CQ_ACK */
#define IRDMA_CQ_CHECK_OVERFLOW		BIT_ULL(46)
#define IRDMA_CQ_RESIZE			BIT_ULL(43)	/* MODIFY_CQ */
#define IRDMA_CQ_CEQ			GENMASK_ULL(31, 22)
#define IRDMA_CQ_NUMBER			GENMASK_ULL(18, 0)

#define IRDMA_CQ_THRESHOLD		GENMASK_ULL(17, 0)

/*
 * A resize takes effect at once: later CQEs go to slot 0 of the new ring, on
 * its first lap, and the host drains the old ring itself. The command CQ has
 * no IRDMA_CQ_ONE_EVENT, and is created before its CEQ.
 */
struct irdma_cmd_cq {
	__le64 slots;
	__le64 cookie;		/* 63 bits, returned in CEQEs */
	__le64 threshold;	/* half the ring: with fewer slots free, the shadow is read */
	__le64 header;		/* IRDMA_CQ_*, IRDMA_RING_LISTED, IRDMA_LIST_KIND */
	__le64 address;
	__le64 shadow;
	__le64 first_pble;
	__le64 vsi;		/* IRDMA_RING_VSI */
};

#define IRDMA_SHADOW_ALIGN		64

/* A request sets SOLICITED, and ANY too for every CQE, and counts SEQUENCE up. */
#define IRDMA_ARM_SEQUENCE		GENMASK_ULL(17, 16)
#define IRDMA_ARM_SOLICITED		BIT_ULL(15)
#define IRDMA_ARM_ANY			BIT_ULL(14)
/* How many old rings the host has left. Until it has left all, @consumed is about an old one. */
#define IRDMA_ARM_RESIZES		GENMASK_ULL(13, 0)

#define IRDMA_CQ_CONSUMED		GENMASK_ULL(19, 0)

/* Written by the host alone. */
struct irdma_cq_shadow {
	__le64 consumed;	/* the next slot that the host will read */
	__le64 reserved0[3];
	__le64 arm;		/* IRDMA_ARM_* */
	__le64 reserved1[3];
};

static_assert(sizeof(struct irdma_cq_shadow) == 64);

/* An STag is a key of a region or window. Bits of the index above the table's size are free. */
#define IRDMA_STAG_INDEX		GENMASK_ULL(31, 8)
#define IRDMA_STAG_KEY			GENMASK_ULL(7, 0)
#define IRDMA_STAG_MIN_INDEX_BITS	14
/* On a privileged QP this local key stands for bus addresses. */
#define IRDMA_STAG_PHYSICAL		0

/* Local reading is always granted, and remote writing comes with local writing. */
#define IRDMA_RIGHT_LOCAL_READ		BIT(0)
#define IRDMA_RIGHT_LOCAL_WRITE		BIT(1)
#define IRDMA_RIGHT_REMOTE_READ		BIT(2)
#define IRDMA_RIGHT_REMOTE_WRITE	BIT(3)
#define IRDMA_RIGHT_BIND		BIT(4)

#define IRDMA_MR_PD			GENMASK_ULL(63, 46)
#define IRDMA_MR_LENGTH			GENMASK_ULL(45, 0)

#define IRDMA_MR_BY_ADDRESS		BIT_ULL(59)	/* otherwise the first byte is at 0 */
#define IRDMA_MR_REMOTE			BIT_ULL(53)	/* has, or may be given, remote rights */
#define IRDMA_MR_RIGHTS			GENMASK_ULL(52, 48)
#define IRDMA_MR_REGION			BIT_ULL(43)	/* otherwise a window */
#define IRDMA_MR_WINDOW_TYPE_1		BIT_ULL(42)

/*
 * REGISTER_MR uses all of this; a length of 0 at address 0 is all of memory.
 * ALLOC_STAG, for fast registration, gives the PD, the largest length, the
 * index, IRDMA_MR_REGION and IRDMA_MR_REMOTE. FREE_STAG gives the PD, the
 * index and IRDMA_MR_REGION.
 */
struct irdma_cmd_mr {
	__le64 start;		/* its low bits are the offset into the first page */
	__le64 extent;		/* IRDMA_MR_PD and _LENGTH */
	__le64 stag;
	__le64 header;		/* IRDMA_MR_*, IRDMA_LIST_KIND, IRDMA_LIST_PAGE */
	__le64 address;		/* of the first page, with IRDMA_LIST_NONE */
	__le64 reserved0;
	__le64 first_pble;
	__le64 reserved1;
};

/* QPs and AHs find the MAC address of their peer in this table. */
#define IRDMA_ARP_PERMANENT		BIT_ULL(43)
#define IRDMA_ARP_PRESENT		BIT_ULL(42)	/* otherwise the entry is removed */
#define IRDMA_ARP_INDEX			GENMASK_ULL(15, 0)

struct irdma_cmd_arp {
	__le64 reserved0[2];
	__le64 mac;
	__le64 header;		/* IRDMA_ARP_* */
	__le64 reserved1[4];
};

#define IRDMA_SOURCE_MAC		GENMASK_ULL(63, 16)

#define IRDMA_AH_PD_LOW			GENMASK_ULL(63, 48)
#define IRDMA_AH_TRAFFIC_CLASS		GENMASK_ULL(39, 32)
#define IRDMA_AH_VLAN_TAG		GENMASK_ULL(15, 0)	/* with the priority */

#define IRDMA_AH_ARP			GENMASK_ULL(63, 48)
#define IRDMA_AH_HOP_LIMIT		GENMASK_ULL(39, 32)
#define IRDMA_AH_PD_HIGH		GENMASK_ULL(27, 20)
#define IRDMA_AH_FLOW_LABEL		GENMASK_ULL(19, 0)

#define IRDMA_AH_LOOPBACK		BIT_ULL(62)	/* for an own address, and for multicast */
#define IRDMA_AH_TAGGED			BIT_ULL(60)
#define IRDMA_AH_IPV4			BIT_ULL(59)
#define IRDMA_AH_NUMBER			GENMASK_ULL(16, 0)

/* DESTROY_AH repeats what CREATE_AH said. */
struct irdma_cmd_ah {
	__le64 mac;		/* IRDMA_SOURCE_MAC */
	__le64 link;		/* IRDMA_AH_PD_LOW to _VLAN_TAG */
	__le64 route;		/* IRDMA_AH_ARP to _FLOW_LABEL */
	__le64 header;		/* IRDMA_AH_LOOPBACK to _NUMBER */
	struct irdma_ip destination;
	struct irdma_ip source;
};

/* A multicast group's members are IRDMA_GROUP_MEMBERS words in a page, the used ones first. */
#define IRDMA_GROUP_MEMBERS		8
#define IRDMA_MEMBER_PRESENT		BIT_ULL(31)
#define IRDMA_MEMBER_QPN		GENMASK_ULL(17, 0)

#define IRDMA_GROUP_VLAN		GENMASK_ULL(43, 32)
#define IRDMA_GROUP_QSET		GENMASK_ULL(9, 0)

#define IRDMA_GROUP_IPV4		BIT_ULL(60)
#define IRDMA_GROUP_TAGGED		BIT_ULL(59)
#define IRDMA_GROUP_NUMBER		GENMASK_ULL(12, 0)

/* The same for all three commands. */
struct irdma_cmd_group {
	__le64 mac;
	__le64 function;
	__le64 link;		/* IRDMA_GROUP_VLAN and _QSET */
	__le64 header;		/* IRDMA_GROUP_IPV4 to _NUMBER */
	__le64 members;
	__le64 reserved;
	struct irdma_ip address;
};

/*
 * The transmit scheduler is a tree: node 0, which is its own parent, then a
 * node for the VSI, then a leaf for each traffic class. The upper two are
 * added enabled. A leaf is added disabled, which returns the handle of a queue
 * set; that is registered with the parent, and then the leaf is changed to
 * enabled. A leaf is removed before its queue set is given back.
 */
#define IRDMA_NODE_MAX			1023

#define IRDMA_NODE_ENABLE		BIT_ULL(62)
#define IRDMA_NODE_LEAF			BIT_ULL(61)
#define IRDMA_NODE_POLICY		GENMASK_ULL(60, 59)
#define IRDMA_NODE_CLASS		GENMASK_ULL(58, 56)
#define IRDMA_NODE_ACTION		GENMASK_ULL(55, 52)
#define IRDMA_NODE_PARENT		GENMASK_ULL(29, 16)
#define IRDMA_NODE_NUMBER		GENMASK_ULL(13, 0)

#define IRDMA_NODE_VSI			GENMASK_ULL(63, 48)
#define IRDMA_NODE_WEIGHT		GENMASK_ULL(38, 32)	/* 1 at least */

#define IRDMA_POLICY_ROUND_ROBIN	1

enum irdma_node_action {
	IRDMA_NODE_ADD = 0,
	IRDMA_NODE_CHANGE = 1,
	IRDMA_NODE_REMOVE = 2,
};

struct irdma_cmd_node {
	__le64 reserved0[3];
	__le64 header;		/* IRDMA_NODE_ENABLE to _NUMBER */
	__le64 share;		/* IRDMA_NODE_VSI and _WEIGHT */
	__le64 reserved1[3];
};

enum irdma_qp_kind {
	IRDMA_QP_RC = 3,
	IRDMA_QP_UD = 4,		/* QP 1 too, which its number alone marks */
};

/* Nothing leads out of IRDMA_STATE_ERROR. */
enum irdma_hw_state {
	IRDMA_STATE_NONE = 0,
	IRDMA_STATE_INIT = 1,
	IRDMA_STATE_RTS = 2,
	IRDMA_STATE_SQD = 3,		/* answered by IRDMA_AE_SUSPENDED */
	IRDMA_STATE_RTR = 4,
	IRDMA_STATE_ERROR = 6,
};

/*
 * CREATE_QP sets IRDMA_QP_SET_MAC and _SET_CQS and asks for IRDMA_STATE_INIT.
 * MODIFY_QP sets _SET_ARP and _SET_CQS for RTR, those and _SET_ORD for RTS,
 * and none for the other states. DESTROY_QP gives the number, the kind and
 * _UNHASH. All three name the context and the shadow.
 */
#define IRDMA_QP_STATE			GENMASK_ULL(62, 60)
#define IRDMA_QP_SET_ARP		BIT_ULL(59)
#define IRDMA_QP_UNHASH			BIT_ULL(55)
#define IRDMA_QP_SET_MAC		BIT_ULL(51)
#define IRDMA_QP_KIND			GENMASK_ULL(50, 48)
#define IRDMA_QP_SET_CQS		BIT_ULL(47)
#define IRDMA_QP_LOOPBACK		BIT_ULL(46)	/* not needed for RoCEv2 */
#define IRDMA_QP_LISTED			BIT_ULL(45)	/* the context names PBLEs, not addresses */
#define IRDMA_QP_SET_ORD		BIT_ULL(42)
#define IRDMA_QP_NUMBER			GENMASK_ULL(23, 0)	/* FLUSH, SUSPEND and RESUME too */

struct irdma_cmd_qp {
	__le64 reserved0[2];
	__le64 context;		/* the address of a struct irdma_qp_context */
	__le64 header;		/* IRDMA_QP_* */
	__le64 reserved1;
	__le64 shadow;
	__le64 reserved2[2];
};

/* SUSPEND_QP, which IRDMA_AE_SUSPENDED answers, and RESUME_QP. */
struct irdma_cmd_pause {
	__le64 reserved0[2];
	__le64 qset;		/* RESUME_QP */
	__le64 header;		/* IRDMA_QP_NUMBER */
	__le64 reserved1[4];
};

/*
 * An error in a WQE makes no CQE. The device stops the QP and raises an event.
 * The host then moves the QP to IRDMA_STATE_ERROR and flushes it, and each
 * queue that holds unfinished WQEs gets one CQE with the codes given here. It
 * stands for all WQEs that the host has not seen complete: the first has its
 * code and the others IRDMA_FLUSH_PLAIN. A queue may be flushed again.
 */
#define IRDMA_FLUSH_RQ			BIT_ULL(62)
#define IRDMA_FLUSH_SQ			BIT_ULL(61)
#define IRDMA_FLUSH_WITH_CODES		BIT_ULL(60)
#define IRDMA_FLUSH_RAISE		BIT_ULL(59)	/* raise the event in @event */

#define IRDMA_FLUSH_EVENT_SOURCE	GENMASK_ULL(19, 16)
#define IRDMA_FLUSH_EVENT_CODE		GENMASK_ULL(15, 0)

#define IRDMA_FLUSH_SQ_CODES		GENMASK_ULL(63, 32)	/* each IRDMA_CODE_* */
#define IRDMA_FLUSH_RQ_CODES		GENMASK_ULL(31, 0)

/* The minor code of a FLUSH that succeeds says which queues got a CQE. Any other means both. */
enum irdma_flushed {
	IRDMA_FLUSHED_NEITHER = 0,
	IRDMA_FLUSHED_RQ = 2,
	IRDMA_FLUSHED_SQ = 3,
};

/* The device only passes these on. Their meaning is agreed with the provider library. */
enum irdma_flush_code {
	IRDMA_FLUSH_PLAIN = 1,
	IRDMA_FLUSH_PROTECTION = 2,
	IRDMA_FLUSH_REMOTE_ACCESS = 3,
	IRDMA_FLUSH_QP_OPERATION = 4,
	IRDMA_FLUSH_REMOTE_OPERATION = 5,
	IRDMA_FLUSH_LENGTH = 6,
	IRDMA_FLUSH_FATAL = 7,
	IRDMA_FLUSH_RETRIES = 8,
	IRDMA_FLUSH_BIND = 9,
	IRDMA_FLUSH_REMOTE_INVALID = 10,
	IRDMA_FLUSH_RNR_RETRIES = 11,	/* older providers call it a general error */
};

struct irdma_cmd_flush {
	__le64 reserved0;
	__le64 event;		/* IRDMA_FLUSH_EVENT_* */
	__le64 codes;		/* IRDMA_FLUSH_SQ_CODES and _RQ_CODES */
	__le64 header;		/* IRDMA_FLUSH_RQ to _RAISE, IRDMA_QP_NUMBER */
	__le64 reserved1[4];
};

union irdma_cmd {
	__le64 words[8];
	struct irdma_cmd_buffer buffer;
	struct irdma_cmd_segments segments;
	struct irdma_cmd_eq eq;
	struct irdma_cmd_cq cq;
	struct irdma_cmd_mr mr;
	struct irdma_cmd_arp arp;
	struct irdma_cmd_ah ah;
	struct irdma_cmd_group group;
	struct irdma_cmd_node node;
	struct irdma_cmd_qp qp;
	struct irdma_cmd_pause pause;
	struct irdma_cmd_flush flush;
};

static_assert(sizeof(union irdma_cmd) == 64);

/* The context of a RoCEv2 QP, word by word. The device reads it during a command. */
#define IRDMA_CTX_PD_HIGH		GENMASK_ULL(21, 20)	/* flags */
#define IRDMA_CTX_HAS_FAILED_RQE	BIT_ULL(19)
#define IRDMA_CTX_RQE_SHIFT		GENMASK_ULL(9, 8)	/* log2 of an RQE's quanta */
#define IRDMA_CTX_TAGGED		BIT_ULL(5)
#define IRDMA_CTX_IPV4			BIT_ULL(3)

#define IRDMA_CTX_DESTINATION_PORT	GENMASK_ULL(63, 48)	/* shape */
#define IRDMA_CTX_SOURCE_PORT		GENMASK_ULL(47, 32)
#define IRDMA_CTX_TRAFFIC_CLASS		GENMASK_ULL(31, 24)
#define IRDMA_CTX_SQ_SIZE		GENMASK_ULL(15, 12)	/* log2(quanta) - 2 */
#define IRDMA_CTX_RQ_SIZE		GENMASK_ULL(11, 8)	/* likewise */
#define IRDMA_CTX_HOP_LIMIT		GENMASK_ULL(7, 0)

#define IRDMA_CTX_ARP			GENMASK_ULL(63, 48)	/* link */
#define IRDMA_CTX_VLAN_TAG		GENMASK_ULL(47, 32)	/* with the priority */
#define IRDMA_CTX_MTU			GENMASK_ULL(29, 16)	/* bytes */

#define IRDMA_CTX_PD_LOW		GENMASK_ULL(63, 48)	/* domain */
#define IRDMA_CTX_PKEY			GENMASK_ULL(47, 32)
#define IRDMA_CTX_ACK_CREDITS		GENMASK_ULL(24, 20)
#define IRDMA_CTX_FLOW_LABEL		GENMASK_ULL(19, 0)

#define IRDMA_CTX_QKEY			GENMASK_ULL(63, 32)	/* peer */
#define IRDMA_CTX_PEER_QPN		GENMASK_ULL(23, 0)

/* The first send PSN goes into both halves of @sent_psns and the low half of @send_psn. */
#define IRDMA_CTX_PSN_HIGH		GENMASK_ULL(55, 32)
#define IRDMA_CTX_PSN			GENMASK_ULL(23, 0)

#define IRDMA_CTX_WINDOW		GENMASK_ULL(55, 32)	/* congestion */

#define IRDMA_CTX_MIN_TIMEOUT		GENMASK_ULL(63, 57)	/* retries */
#define IRDMA_CTX_RNR_RETRIES		GENMASK_ULL(56, 54)
#define IRDMA_CTX_RETRIES		GENMASK_ULL(53, 48)
#define IRDMA_CTX_FAILED_RQE		GENMASK_ULL(46, 32)	/* from an event about the RQ */

#define IRDMA_CTX_RECV_CQ		GENMASK_ULL(56, 32)	/* cqs */
#define IRDMA_CTX_SEND_CQ		GENMASK_ULL(24, 0)

#define IRDMA_CTX_PRIVILEGED		BIT_ULL(25)		/* rights: IRDMA_STAG_PHYSICAL */
#define IRDMA_CTX_FAST_REG		BIT_ULL(24)
#define IRDMA_CTX_BIND			BIT_ULL(23)
#define IRDMA_CTX_READS_IN		BIT_ULL(21)
#define IRDMA_CTX_WRITES_IN		BIT_ULL(20)		/* and responses to own reads */
#define IRDMA_CTX_UD_DETAILS		BIT_ULL(19)		/* source MAC and VLAN in CQEs */
#define IRDMA_CTX_IRD			GENMASK_ULL(18, 16)	/* enum irdma_ird_code */
#define IRDMA_CTX_ORD			GENMASK_ULL(7, 0)

#define IRDMA_CTX_QSET			GENMASK_ULL(25, 16)	/* schedule */

/* Values of the fields above that are known to work. */
#define IRDMA_USUAL_ACK_CREDITS		30
#define IRDMA_USUAL_SEND_LIMIT		0xffff	/* the high half of @send_psn */
#define IRDMA_USUAL_WINDOW		1024
#define IRDMA_USUAL_MIN_TIMEOUT		5
#define IRDMA_USUAL_SOURCE_PORT		0xc000	/* until there is a path, and so for UD */

/* Named after the most reads that the peer may have outstanding. */
enum irdma_ird_code {
	IRDMA_IRD_2 = 0,
	IRDMA_IRD_8 = 1,
	IRDMA_IRD_32 = 2,
	IRDMA_IRD_64 = 3,
	IRDMA_IRD_128 = 4,
};

struct irdma_qp_context {
	__le64 flags;
	__le64 sq;		/* an address, or with IRDMA_QP_LISTED the first PBLE */
	__le64 rq;
	__le64 shape;
	struct irdma_ip destination;
	__le64 link;
	__le64 domain;
	__le64 peer;
	__le64 reserved0;
	__le64 send_psn;
	__le64 recv_psn;	/* IRDMA_CTX_PSN */
	__le64 sent_psns;
	__le64 reserved1;
	__le64 congestion;
	__le64 reserved2;
	__le64 retries;
	__le64 cqs;
	__le64 reserved3;
	__le64 mac;		/* IRDMA_SOURCE_MAC */
	__le64 rights;
	__le64 cookie;		/* returned in CQEs and AEQEs */
	__le64 schedule;
	struct irdma_ip source;
	__le64 reserved4;
	__le64 endpoint;	/* the ARP index again */
	__le64 reserved5[5];
};

static_assert(sizeof(struct irdma_qp_context) == 256);

#define IRDMA_SQ_FETCHED		GENMASK_ULL(14, 0)

/* Written by the device alone. It follows the RQ. */
struct irdma_qp_shadow {
	__le64 fetched;		/* the next quantum of the SQ that the device will read */
	__le64 reserved[7];
};

static_assert(sizeof(struct irdma_qp_shadow) == 64);

/*
 * Work queues are a power of two of quanta. A send WQE takes as many as it
 * needs, and NOPs fill a chunk that it does not fit. All receive WQEs of a
 * queue have the same size, and that queue has no doorbell.
 *
 * The device reads ahead. So the host leaves IRDMA_SQ_SPARE quanta unused,
 * and when a WQE begins at a multiple of IRDMA_SQ_WIPE it fills the next such
 * block with bytes of 0x00 or 0xff, whichever is not valid there.
 */
#define IRDMA_QUANTUM			32
#define IRDMA_WQE_MAX_QUANTA		8
#define IRDMA_WQ_ALIGN			128
#define IRDMA_SQ_SPARE			258
#define IRDMA_SQ_WIPE			128
#define IRDMA_RQ_SPARE			1

enum irdma_op {
	IRDMA_OP_WRITE = 0x00,
	IRDMA_OP_READ = 0x01,
	IRDMA_OP_SEND = 0x03,
	IRDMA_OP_SEND_INV = 0x04,
	IRDMA_OP_SEND_SOLICITED = 0x05,
	IRDMA_OP_SEND_SOLICITED_INV = 0x06,
	IRDMA_OP_BIND = 0x08,
	IRDMA_OP_FAST_REG = 0x09,
	IRDMA_OP_LOCAL_INV = 0x0a,
	IRDMA_OP_READ_INV = 0x0b,
	IRDMA_OP_NOP = 0x0c,
	IRDMA_OP_WRITE_SOLICITED = 0x0d,
};

#define IRDMA_WQE_SIGNALLED		BIT_ULL(62)
#define IRDMA_WQE_LOCAL_FENCE		BIT_ULL(61)	/* set on FAST_REG and LOCAL_INV */
#define IRDMA_WQE_READ_FENCE		BIT_ULL(60)
#define IRDMA_WQE_INLINE		BIT_ULL(57)
#define IRDMA_WQE_PUSHED		BIT_ULL(56)
#define IRDMA_WQE_INLINE_BYTES		GENMASK_ULL(55, 48)
#define IRDMA_WQE_IMMEDIATE		BIT_ULL(47)
#define IRDMA_WQE_MORE_FRAGMENTS	GENMASK_ULL(41, 38)	/* after the first quantum */
#define IRDMA_WQE_OP			GENMASK_ULL(37, 32)
#define IRDMA_WQE_STAG			GENMASK_ULL(31, 0)	/* remote, or to register */
#define IRDMA_WQE_AH			GENMASK_ULL(16, 0)

/* In the header of FAST_REG and BIND, with IRDMA_LIST_KIND and _PAGE for the former. */
#define IRDMA_WQE_WINDOW_TYPE_1		BIT_ULL(54)
#define IRDMA_WQE_BY_ADDRESS		BIT_ULL(53)
#define IRDMA_WQE_RIGHTS		GENMASK_ULL(52, 48)

#define IRDMA_UD_QPN			GENMASK_ULL(55, 32)
#define IRDMA_UD_QKEY			GENMASK_ULL(31, 0)

/* The first page's address is there with any list kind, and so is the first PBLE. */
#define IRDMA_FAST_REG_ADDRESS		GENMASK_ULL(63, 12)	/* in place, not shifted */
#define IRDMA_FAST_REG_PBLE_HIGH	GENMASK_ULL(11, 0)
#define IRDMA_FAST_REG_PBLE_LOW		GENMASK_ULL(63, 48)
#define IRDMA_FAST_REG_LENGTH		GENMASK_ULL(40, 0)

#define IRDMA_BIND_REGION		GENMASK_ULL(63, 32)
#define IRDMA_BIND_WINDOW		GENMASK_ULL(31, 0)

/* With IRDMA_VALID, as in the header. LOCAL_INV has its STag in a fragment without it. */
#define IRDMA_FRAGMENT_LENGTH		GENMASK_ULL(62, 32)
#define IRDMA_FRAGMENT_STAG		GENMASK_ULL(31, 0)

struct irdma_fragment {
	__le64 address;
	__le64 extent;
};

/* Inline data: 8 bytes in the first quantum, then 31 and a byte whose top bit is the valid bit. */
#define IRDMA_INLINE_FIRST		8
#define IRDMA_INLINE_PER_QUANTUM	31
#define IRDMA_INLINE_VALID		BIT(7)

/**
 * struct irdma_wqe - the first quantum of a send or receive WQE
 * @first: the first fragment, empty if there is none. Each further quantum
 *	holds two more, and an empty one fills the last and is counted.
 * @immediate: a number, not bytes in network order. It takes the place of the
 *	first fragment, so that all of them follow.
 * @data: the start of inline data
 * @target: the remote address; IRDMA_UD_*; for FAST_REG, _PBLE_LOW and _LENGTH;
 *	for BIND, the length; 0 in a receive
 * @header: IRDMA_WQE_*. A receive has only IRDMA_WQE_MORE_FRAGMENTS.
 * @start: the address that a region or window is to have
 * @source: IRDMA_FAST_REG_ADDRESS and _PBLE_HIGH, or IRDMA_BIND_*
 */
struct irdma_wqe {
	union {
		struct irdma_fragment first;
		struct {
			__le64 immediate;
			u8 data[IRDMA_INLINE_FIRST];
		};
		struct {
			__le64 start;
			__le64 source;
		};
	};
	__le64 target;
	__le64 header;
};

static_assert(sizeof(struct irdma_wqe) == IRDMA_QUANTUM);

#define IRDMA_CQE_SEND			BIT_ULL(62)
#define IRDMA_CQE_OP			GENMASK_ULL(61, 56)	/* of a receive: see below */
#define IRDMA_CQE_FAILED		BIT_ULL(55)		/* with IRDMA_CODE_* */
#define IRDMA_CQE_SOLICITED		BIT_ULL(54)
#define IRDMA_CQE_INVALIDATED		BIT_ULL(53)		/* RC */
#define IRDMA_CQE_IPV4			BIT_ULL(53)		/* UD */
#define IRDMA_CQE_EXTENDED		BIT_ULL(50)
#define IRDMA_CQE_INDEX			GENMASK_ULL(46, 32)	/* in quanta, or a command's slot */

#define IRDMA_CQE_LENGTH		GENMASK_ULL(31, 0)

#define IRDMA_CQE_QPN			GENMASK_ULL(55, 32)

/* The opcode of a receive is that of its last packet. These two are writes with immediate data. */
#define IRDMA_RECV_WRITE_LAST		0x09
#define IRDMA_RECV_WRITE_ONLY		0x0b

/* The invalidated STag, the QPN that sent a datagram, or what a command returns. */
#define IRDMA_CQE_VALUE			GENMASK_ULL(31, 0)

/* A datagram is received after 40 bytes for its IP header, and the length counts them. */
struct irdma_cqe {
	__le64 length;		/* IRDMA_CQE_LENGTH */
	__le64 cookie;		/* of the QP, or of the command queue */
	__le64 detail;		/* IRDMA_CQE_QPN and _VALUE */
	__le64 header;
};

#define IRDMA_EXTRA_HAS_IMMEDIATE	BIT_ULL(62)
#define IRDMA_EXTRA_HAS_MAC		BIT_ULL(61)
#define IRDMA_EXTRA_HAS_VLAN		BIT_ULL(60)

#define IRDMA_EXTRA_VLAN_TAG		GENMASK_ULL(63, 48)
#define IRDMA_EXTRA_MAC			GENMASK_ULL(47, 0)

/* The slot after a CQE with IRDMA_CQE_EXTENDED. Its valid bit is that of its own lap. */
struct irdma_cqe_extra {
	__le64 immediate;	/* a number in bits 31:0 */
	__le64 reserved;
	__le64 source;		/* IRDMA_EXTRA_VLAN_TAG and _MAC */
	__le64 header;		/* IRDMA_EXTRA_HAS_* */
};

static_assert(sizeof(struct irdma_cqe) == 32);
static_assert(sizeof(struct irdma_cqe_extra) == 32);

/* A CEQE is one word. The device never learns how far the host has read: a slot for each CQ. */
#define IRDMA_CEQE_SIZE			8
#define IRDMA_CEQE_COOKIE		GENMASK_ULL(62, 0)

#define IRDMA_AEQE_STATE		GENMASK_ULL(56, 54)	/* enum irdma_hw_state */
#define IRDMA_AEQE_SOURCE		GENMASK_ULL(53, 50)
#define IRDMA_AEQE_NUMBER_HIGH		BIT_ULL(46)		/* bit 18 of the number */
#define IRDMA_AEQE_CODE			GENMASK_ULL(45, 34)
#define IRDMA_AEQE_OVERFLOW		BIT_ULL(33)		/* events were lost: reset */
#define IRDMA_AEQE_INDEX		GENMASK_ULL(32, 18)	/* of the WQE, in quanta */
#define IRDMA_AEQE_NUMBER		GENMASK_ULL(17, 0)	/* of the QP or CQ */

struct irdma_aeqe {
	__le64 cookie;		/* of the QP or CQ */
	__le64 header;
};

static_assert(sizeof(struct irdma_aeqe) == 16);

/*
 * What an event is about. An odd source is a QP, and its bit 1 is to be
 * ignored. Any source whose low two bits are 2 is a CQ. With IRDMA_SOURCE_NONE
 * the code alone tells.
 */
#define IRDMA_SOURCE_NONE		0x0
#define IRDMA_SOURCE_RQ			0x1
#define IRDMA_SOURCE_CQ			0x2
#define IRDMA_SOURCE_SQ			0x5
#define IRDMA_SOURCE_INBOUND		0x9	/* a peer's write, or the response to a read */
#define IRDMA_SOURCE_PEER_READ		0xd
#define IRDMA_SOURCE_IS_QP		BIT(0)
#define IRDMA_SOURCE_QP_MASK		0xd
#define IRDMA_SOURCE_CQ_MASK		0x3

/* Unless noted, an event is about a QP and has stopped it. */
enum irdma_ae {
	/* An STag does not allow the access. */
	IRDMA_AE_STAG_FREE = 0x102,
	IRDMA_AE_STAG_INVALID = 0x103,
	IRDMA_AE_STAG_OTHER_QP = 0x104,
	IRDMA_AE_STAG_OTHER_PD = 0x105,
	IRDMA_AE_STAG_KEY = 0x106,
	IRDMA_AE_STAG_INDEX = 0x107,
	IRDMA_AE_STAG_BOUNDS = 0x108,
	IRDMA_AE_STAG_RIGHTS = 0x109,
	IRDMA_AE_STAG_WRAP = 0x10a,
	/* Fast registration, invalidation and binding. */
	IRDMA_AE_REG_STILL_VALID = 0x10c,
	IRDMA_AE_REG_WINDOW = 0x10d,
	IRDMA_AE_REG_RIGHTS = 0x10e,
	IRDMA_AE_REG_LENGTH = 0x110,
	IRDMA_AE_INV_SHARED = 0x111,
	IRDMA_AE_INV_NOT_REMOTE = 0x112,
	IRDMA_AE_INV_HAS_WINDOWS = 0x113,
	IRDMA_AE_BIND_STILL_VALID = 0x114,
	IRDMA_AE_BIND_NOT_WINDOW = 0x115,
	IRDMA_AE_BIND_ZERO_BASED = 0x116,
	IRDMA_AE_BIND_TO_WINDOW = 0x117,
	IRDMA_AE_BIND_RIGHTS = 0x118,
	IRDMA_AE_BIND_BOUNDS = 0x119,
	IRDMA_AE_BIND_REGION_INVALID = 0x11a,
	IRDMA_AE_BIND_DISABLED = 0x11b,
	IRDMA_AE_NOT_PRIVILEGED = 0x11c,
	IRDMA_AE_INV_TYPE_1 = 0x11d,
	IRDMA_AE_BIND_TYPE_1_ZERO_BASED = 0x11e,
	IRDMA_AE_REG_PAGE_SIZE = 0x11f,
	IRDMA_AE_BIND_TYPE = 0x120,
	IRDMA_AE_REG_LIST = 0x121,
	/* Sending a datagram. */
	IRDMA_AE_UD_TOO_LONG = 0x132,
	IRDMA_AE_UD_OTHER_PD = 0x133,
	IRDMA_AE_UD_TOO_SHORT = 0x134,
	IRDMA_AE_UD_HEADER_LENGTH = 0x135,
	IRDMA_AE_CQ_ERROR = 0x203,		/* a CQ overflowed */
	IRDMA_AE_READ_WITHOUT_ORD = 0x205,
	IRDMA_AE_STAG_ZERO = 0x206,
	IRDMA_AE_TOO_MANY_READS_IN = 0x207,
	IRDMA_AE_INVALID_REQUEST = 0x208,	/* the peer's NAK, or the peer's request */
	IRDMA_AE_WQE_OPCODE = 0x20a,
	IRDMA_AE_WQE_PARAMETER = 0x20b,
	IRDMA_AE_WQE_FRAGMENT = 0x20c,
	IRDMA_AE_NAK_ACCESS = 0x20d,
	IRDMA_AE_NAK_OPERATION = 0x20e,
	IRDMA_AE_RECV_TOO_LONG = 0x303,
	IRDMA_AE_RECV_OFFSET = 0x305,
	IRDMA_AE_PACKET_OPCODE = 0x312,
	IRDMA_AE_BAD_READ_IN = 0x313,
	IRDMA_AE_BAD_WRITE_IN = 0x314,
	IRDMA_AE_RESPONSE_LENGTH = 0x316,
	IRDMA_AE_GROUP_EMPTY = 0x380,
	IRDMA_AE_GROUP_ADDRESS = 0x381,
	IRDMA_AE_GROUP_QPN = 0x382,
	IRDMA_AE_GROUP_QP_KIND = 0x383,
	IRDMA_AE_NO_ARP_ENTRY = 0x401,
	IRDMA_AE_STALE_ARP_ENTRY = 0x403,
	IRDMA_AE_NO_AH = 0x406,
	IRDMA_AE_BAD_CRC = 0x505,
	IRDMA_AE_PACKET_TOO_SHORT = 0x507,
	IRDMA_AE_RETRIES = 0x50a,
	IRDMA_AE_PEER_SLOW = 0x50c,		/* a hint: the QP goes on */
	IRDMA_AE_RNR_RETRIES = 0x50f,
	IRDMA_AE_SHORT_OF_RESOURCES = 0x520,	/* a hint */
	IRDMA_AE_QP_FATAL = 0x700,
	IRDMA_AE_FUNCTION_FATAL = 0x701,	/* about no object */
	IRDMA_AE_CQ_FATAL = 0x702,		/* a CQ, whatever the source */
	IRDMA_AE_SUSPENDED = 0x900,		/* no error: the SQ has drained */
};

/* READ_STATS fills a buffer of this size with counters that run free and wrap. */
#define IRDMA_STATS_BYTES		1024

/* X(name, byte offset of the word, lowest bit, bits) */
#define IRDMA_GEN2_STATS(X)			\
	X(RX_VLAN_ERRORS, 0, 32, 24)		\
	X(IP4_RX_BYTES, 8, 0, 48)		\
	X(IP4_RX_PACKETS, 16, 0, 48)		\
	X(IP4_RX_TRUNCATED, 24, 0, 32)		\
	X(IP4_RX_DISCARDS, 24, 32, 32)		\
	X(IP4_RX_FRAGMENTS, 32, 0, 48)		\
	X(IP4_RX_MCAST_BYTES, 40, 0, 48)	\
	X(IP4_RX_MCAST_PACKETS, 48, 0, 48)	\
	X(IP6_RX_BYTES, 56, 0, 48)		\
	X(IP6_RX_PACKETS, 64, 0, 48)		\
	X(IP6_RX_TRUNCATED, 72, 0, 32)		\
	X(IP6_RX_DISCARDS, 72, 32, 32)		\
	X(IP6_RX_FRAGMENTS, 80, 0, 48)		\
	X(IP6_RX_MCAST_BYTES, 88, 0, 48)	\
	X(IP6_RX_MCAST_PACKETS, 96, 0, 48)	\
	X(IP4_TX_BYTES, 104, 0, 48)		\
	X(IP4_TX_PACKETS, 112, 0, 48)		\
	X(IP4_TX_FRAGMENTS, 120, 0, 48)		\
	X(IP4_TX_MCAST_BYTES, 128, 0, 48)	\
	X(IP4_TX_MCAST_PACKETS, 136, 0, 48)	\
	X(IP6_TX_BYTES, 144, 0, 48)		\
	X(IP6_TX_PACKETS, 152, 0, 48)		\
	X(IP6_TX_FRAGMENTS, 160, 0, 48)		\
	X(IP6_TX_MCAST_BYTES, 168, 0, 48)	\
	X(IP6_TX_MCAST_PACKETS, 176, 0, 48)	\
	X(IP6_TX_NO_ROUTE, 184, 0, 24)		\
	X(IP4_TX_NO_ROUTE, 184, 32, 24)		\
	X(TCP_RX_SEGMENTS, 192, 32, 32)		\
	X(TCP_RX_PROTOCOL_ERRORS, 200, 0, 24)	\
	X(TCP_RX_OPTION_ERRORS, 200, 32, 24)	\
	X(TCP_TX_SEGMENTS, 208, 0, 48)		\
	X(TCP_RETRANSMITS, 216, 32, 32)		\
	X(UDP_RX_PACKETS, 224, 0, 48)		\
	X(UDP_TX_PACKETS, 232, 0, 48)		\
	X(RX_WRITES, 240, 0, 48)		\
	X(RX_READS, 248, 0, 48)			\
	X(RX_SENDS, 256, 0, 48)			\
	X(TX_WRITES, 264, 0, 48)		\
	X(TX_READS, 272, 0, 48)			\
	X(TX_SENDS, 280, 0, 48)			\
	X(BINDS, 288, 0, 48)			\
	X(INVALIDATIONS, 296, 0, 48)		\
	X(RX_ECN_MARKED, 304, 0, 56)		\
	X(CNPS_HANDLED, 312, 0, 32)		\
	X(CNPS_IGNORED, 312, 32, 24)		\
	X(CNPS_SENT, 320, 0, 32)

#include "hw_gen1.h"
#include "hw_iwarp.h"

#endif
