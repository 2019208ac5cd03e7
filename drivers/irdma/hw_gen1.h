/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the RDMA function of an Intel X722 (generation 1) differs from that of
 * generation 2, which hw.h describes. It speaks only iWARP. Like hw.h, which
 * includes it, this file holds no code, and the device model compiles it too.
 *
 * Generation 1 has none of these commands: QUERY_FEATURES, MODIFY_CQ, those of
 * AHs and groups, SCHED_NODE and READ_STATS. It is never sent SUSPEND_QP or
 * RESUME_QP. The parent has a queue set ready for each priority, and the VSI
 * in every command is 0. There is no immediate data, and no CQE has an extra
 * slot. In struct irdma_cmd_setup the protocol and the profile are 0.
 */
#ifndef IRDMA_HW_GEN1_H
#define IRDMA_HW_GEN1_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

/* Limits that no command reports. */
#define IRDMA_GEN1_MAX_PDS		32768
#define IRDMA_GEN1_MAX_SGE		3	/* send, write and receive */
#define IRDMA_GEN1_MAX_READ_SGE		1
#define IRDMA_GEN1_MAX_INLINE		48
#define IRDMA_GEN1_MAX_IRD		63
#define IRDMA_GEN1_MAX_ORD		127
#define IRDMA_GEN1_MAX_SQ_QUANTA	2048	/* the listen and exception queues may be longer */
#define IRDMA_GEN1_MAX_RQ_QUANTA	16384
#define IRDMA_GEN1_MIN_WQ_ENTRIES	4	/* of the largest size that the queue takes */
#define IRDMA_GEN1_CHUNK_QUANTA		2	/* no send WQE crosses a multiple of this */
#define IRDMA_GEN1_PAGE_SIZES		(BIT(12) | BIT(21))

/* What stands for the first word of QUERY_FEATURES: firmware 0.2. */
#define IRDMA_GEN1_FIRMWARE		2

/*
 * Registers in the parent's BAR 0, with the bits of their namesakes. There are
 * none for HMC errors. A vector is an entry of the MSI-X table, and entry 0 is
 * the parent's.
 */
#define IRDMA_GEN1_REG_CMD_DB		0x008000
#define IRDMA_GEN1_REG_CMD_TAIL		0x008080
#define IRDMA_GEN1_REG_CMD_STATUS	0x008100
#define IRDMA_GEN1_REG_CMD_SETUP_LOW	0x008180
#define IRDMA_GEN1_REG_CMD_SETUP_HIGH	0x008200
#define IRDMA_GEN1_REG_CMD_ERROR	0x008880
#define IRDMA_GEN1_REG_CPU_STATUS(n)	(0x00d040 + 4 * (n))
#define IRDMA_GEN1_REG_VECTOR(index)	(0x034800 + 4 * ((index) - 1))
#define IRDMA_GEN1_REG_CHAIN(index)	(0x035000 + 4 * ((index) - 1))	/* IRDMA_GEN1_CHAIN_* */
#define IRDMA_GEN1_REG_CEQ_IRQ(ceqn)	(0x036800 + 4 * (ceqn))
#define IRDMA_GEN1_REG_AEQ_IRQ		0x038700
#define IRDMA_GEN1_REG_CRITICAL		0x0b4000
#define IRDMA_GEN1_REG_BAR_LAYOUT	0x0be484
#define IRDMA_GEN1_REG_PAGE_FORGET	0x0c0300
#define IRDMA_GEN1_REG_CQ_ARM		0x131080
#define IRDMA_GEN1_REG_CQ_ACK		0x131100
#define IRDMA_GEN1_REG_AEQ_RETURN	0x131180
#define IRDMA_GEN1_REG_SQ_DB		0x138c00

#define IRDMA_GEN1_USER_PAGE		0x3f0000

/*
 * A vector serves a chain of queues, and a CEQ interrupts only from the chain
 * of the vector that its cause names. To route a CEQ, or to stop it, write the
 * vector's CHAIN with the CEQ's number and IRDMA_GEN1_CHAIN_CEQ; then VECTOR
 * with IRDMA_VECTOR_ENABLE and IRDMA_THROTTLE_NONE; then CEQ_IRQ, with
 * IRDMA_GEN1_CHAIN_END as the next queue. The AEQ is in no chain.
 *
 * IRDMA_VECTOR_INTERVAL is left 0, and the throttle is IRDMA_THROTTLE_NONE.
 */
#define IRDMA_GEN1_CHAIN_KIND		GENMASK(12, 11)
#define IRDMA_GEN1_CHAIN_QUEUE		GENMASK(10, 0)
#define IRDMA_GEN1_CHAIN_CEQ		2
#define IRDMA_GEN1_CHAIN_END		0x7ff

#define IRDMA_GEN1_CAUSE_NEXT_KIND	GENMASK(28, 27)
#define IRDMA_GEN1_CAUSE_NEXT_QUEUE	GENMASK(26, 16)
#define IRDMA_GEN1_CAUSE_VECTOR		GENMASK(7, 0)

/* Fields of commands that are narrower than their namesakes, or lie elsewhere. */
#define IRDMA_GEN1_MR_PD		GENMASK_ULL(62, 48)
#define IRDMA_GEN1_CQ_CEQ		GENMASK_ULL(30, 24)
#define IRDMA_GEN1_CQ_NUMBER		GENMASK_ULL(15, 0)
#define IRDMA_GEN1_FPM_CQ_COUNT		GENMASK_ULL(17, 0)

/*
 * The words of GROUP, AH and all after MISC mean nothing in a query, and are 0
 * in a commit. With q QPs, these counts differ from those of generation 2:
 *
 *   XMIT     the power of two at or above q * IRDMA_GEN1_XMIT_PER_QP
 *   READ_IN  the power of two at or above 2q * IRDMA_GEN1_MAX_IRD
 */
#define IRDMA_GEN1_XMIT_PER_QP		2048

/*
 * A QP names its source MAC address by an index into a table of the chip.
 * ALLOC_MAC has nothing but its opcode, and returns a free index. SET_MAC fills
 * that entry, or with IRDMA_GEN1_MAC_FREE and no address gives it back.
 */
enum irdma_gen1_cmd_op {
	IRDMA_GEN1_CMD_SET_MAC = 0x0e,
	IRDMA_GEN1_CMD_ALLOC_MAC = 0x14,
};

#define IRDMA_GEN1_MAC_FREE		BIT_ULL(62)
#define IRDMA_GEN1_MAC_INDEX		GENMASK_ULL(5, 0)

struct irdma_gen1_cmd_mac {
	__le64 reserved0[3];
	__le64 header;		/* IRDMA_GEN1_MAC_* */
	__le64 mac;
	__le64 reserved1[3];
};

static_assert(sizeof(struct irdma_gen1_cmd_mac) == 64);

/*
 * A fragment has no valid bit, and no empty one fills a WQE. LOCAL_INV has its
 * STag in such a fragment. A send WQE of one quantum in an even slot first
 * writes the header of the slot after it as not valid, and otherwise 0.
 */
#define IRDMA_GEN1_FRAGMENT_STAG	GENMASK_ULL(63, 32)
#define IRDMA_GEN1_FRAGMENT_LENGTH	GENMASK_ULL(31, 0)

/* Inline data: 16 bytes in place of the first fragment, and the rest in the second quantum. */
#define IRDMA_GEN1_INLINE_FIRST		16

#define IRDMA_GEN1_BIND_WINDOW		GENMASK_ULL(63, 32)
#define IRDMA_GEN1_BIND_REGION		GENMASK_ULL(31, 0)

/* From version 5 of the ABI on, every receive WQE has four quanta, whatever it needs. */
#define IRDMA_GEN1_RQE_SHIFT		2

/*
 * The counters are registers that run free and wrap. Each is an array, indexed
 * by the PF's number. One of more than 32 bits is read as 64 at once.
 */
#define IRDMA_GEN1_STAT_SETS		16
#define IRDMA_GEN1_STAT_BYTES(bits)	((bits) > 32 ? 8 : 4)

/* X(name, offset of the first register, bits) */
#define IRDMA_GEN1_STATS(X)			\
	X(RX_VLAN_ERRORS, 0x10000, 24)		\
	X(IP4_RX_BYTES, 0x10200, 48)		\
	X(IP4_RX_PACKETS, 0x10400, 48)		\
	X(IP4_RX_DISCARDS, 0x10600, 32)		\
	X(IP4_RX_TRUNCATED, 0x10700, 32)	\
	X(IP4_RX_FRAGMENTS, 0x10800, 48)	\
	X(IP4_RX_MCAST_BYTES, 0x10a00, 48)	\
	X(IP4_RX_MCAST_PACKETS, 0x10c00, 48)	\
	X(IP6_RX_BYTES, 0x10e00, 48)		\
	X(IP6_RX_PACKETS, 0x11000, 48)		\
	X(IP6_RX_DISCARDS, 0x11200, 32)		\
	X(IP6_RX_TRUNCATED, 0x11300, 32)	\
	X(IP6_RX_FRAGMENTS, 0x11400, 48)	\
	X(IP6_RX_MCAST_BYTES, 0x11600, 48)	\
	X(IP6_RX_MCAST_PACKETS, 0x11800, 48)	\
	X(IP4_TX_BYTES, 0x11a00, 48)		\
	X(IP4_TX_PACKETS, 0x11c00, 48)		\
	X(IP4_TX_FRAGMENTS, 0x11e00, 48)	\
	X(IP4_TX_MCAST_BYTES, 0x12000, 48)	\
	X(IP4_TX_MCAST_PACKETS, 0x12200, 48)	\
	X(IP6_TX_BYTES, 0x12400, 48)		\
	X(IP6_TX_PACKETS, 0x12600, 48)		\
	X(IP6_TX_FRAGMENTS, 0x12800, 48)	\
	X(IP6_TX_MCAST_BYTES, 0x12a00, 48)	\
	X(IP6_TX_MCAST_PACKETS, 0x12c00, 48)	\
	X(IP4_TX_NO_ROUTE, 0x12e00, 24)		\
	X(IP6_TX_NO_ROUTE, 0x12f00, 24)		\
	X(TCP_RX_SEGMENTS, 0x13000, 48)		\
	X(TCP_RX_OPTION_ERRORS, 0x13200, 24)	\
	X(TCP_RX_PROTOCOL_ERRORS, 0x13300, 24)	\
	X(TCP_TX_SEGMENTS, 0x13400, 48)		\
	X(TCP_RETRANSMITS, 0x13600, 32)		\
	X(UDP_RX_PACKETS, 0x13800, 48)		\
	X(UDP_TX_PACKETS, 0x13a00, 48)		\
	X(RX_WRITES, 0x13c00, 48)		\
	X(RX_READS, 0x13e00, 48)		\
	X(RX_SENDS, 0x14000, 48)		\
	X(TX_WRITES, 0x14200, 48)		\
	X(TX_READS, 0x14400, 48)		\
	X(TX_SENDS, 0x14600, 48)		\
	X(BINDS, 0x14800, 48)			\
	X(INVALIDATIONS, 0x14a00, 48)

#endif
