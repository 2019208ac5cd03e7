/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What both Omni-Path chips look like from the host. Addresses and fields that
 * differ are in hw_wfr.h and hw_jkr.h. Every register is 64 bits wide, and
 * registers and ring entries are little-endian.
 *
 * The device model compiles this file too, so it holds no code.
 */
#ifndef HFI2_HW_H
#define HFI2_HW_H

#include <linux/bits.h>
#include <linux/types.h>

#define HFI2_BAR			0
#define HFI2_SDMA_ENGINES		16
#define HFI2_DATA_VLS			8
#define HFI2_MGMT_VL			15
#define HFI2_SCS			32

/* The core. */
#define HFI2_REVISION			0x000000
#define HFI2_REVISION_MINOR		GENMASK_ULL(7, 0)
#define HFI2_REVISION_MAJOR		GENMASK_ULL(15, 8)
#define HFI2_REVISION_ARCH		GENMASK_ULL(23, 16)
#define HFI2_REVISION_SOFTWARE		GENMASK_ULL(31, 24)
#define HFI2_REVISION_BOARD		GENMASK_ULL(35, 32)
#define HFI2_REVISION2			0x000008
#define HFI2_REVISION2_UNIT		BIT_ULL(0)	/* which of a package's two adapters */
#define HFI2_REVISION2_KIND		GENMASK_ULL(15, 8)	/* 0 is silicon */
#define HFI2_REVISION2_STEP		GENMASK_ULL(31, 16)
#define HFI2_CORE_CTRL			0x000010
#define HFI2_CORE_FREEZE		BIT_ULL(8)
#define HFI2_CORE_UNFREEZE		BIT_ULL(9)
#define HFI2_CORE_RX_RESUME		BIT_ULL(11)
#define HFI2_CORE_TX_RESUME		BIT_ULL(13)
#define HFI2_CORE_STATUS		0x000018
#define HFI2_CORE_FROZEN		GENMASK_ULL(3, 0)	/* SDMA, receive, send, PIO */
#define HFI2_CORE_PAUSED		GENMASK_ULL(7, 4)
#define HFI2_CORE_SCRATCH(n)		(0x000020 + 8 * (n))
#define HFI2_CORE_ERR			0x000040
#define HFI2_ASIC_SCRATCH(n)		(0x400020 + 8 * (n))
#define HFI2_SCRATCHES			4

/* Each *_ERR is three registers. A bit interrupts if it is set in the first two. */
#define HFI2_ERR_STATUS			0x00
#define HFI2_ERR_ENABLE			0x08
#define HFI2_ERR_CLEAR			0x10

/*
 * Interrupt sources, 64 to a register. A source sends its vector when it becomes
 * both set and enabled, and not again until it has been cleared.
 */
#define HFI2_INT_STATUS(n)		(0x110800 + 8 * (n))
#define HFI2_INT_ENABLE(n)		(0x110900 + 8 * (n))
#define HFI2_INT_CLEAR(n)		(0x110a00 + 8 * (n))
#define HFI2_INT_FORCE(n)		(0x110b00 + 8 * (n))
/* A register of the map has a byte for each of 8 sources: its vector. */
#define HFI2_INT_MAP_SOURCES		8
#define HFI2_IRQ_CORE_ERR		0
#define HFI2_IRQ_SDMA_ENGINE_ERR	16	/* plus the engine */
#define HFI2_IRQ_SEND_CTXT_ERR		32	/* plus the context */

/* Sizes, as the chip reports them. */
#define HFI2_RECV_CONTEXTS		0x1000010
#define HFI2_RECV_ARRAY_ENTRIES		0x1000018
#define HFI2_SEND_CONTEXTS		0x1800010
#define HFI2_SEND_ENGINES		0x1800018
#define HFI2_PIO_MEMORY_BYTES		0x1800020
#define HFI2_SDMA_MEMORY_BYTES		0x1800028

/* The control word in front of every packet that is sent. */
#define HFI2_PBC_BYTES			8
#define HFI2_PBC_DWORDS			GENMASK_ULL(11, 0)	/* with itself, without the ICRC */
#define HFI2_PBC_VL			GENMASK_ULL(15, 12)
#define HFI2_PBC_FECN			BIT_ULL(22)
#define HFI2_PBC_BAD_ICRC		BIT_ULL(23)
#define HFI2_PBC_BYPASS_ICRC		BIT_ULL(24)
#define HFI2_PBC_RETURN_CREDIT		BIT_ULL(25)
#define HFI2_PBC_HCRC			GENMASK_ULL(27, 26)
#define HFI2_PBC_HCRC_NONE		2
#define HFI2_PBC_INTERRUPT		BIT_ULL(31)

/*
 * PIO. A context is a ring of blocks in the chip. A packet's first block is written
 * through the start-of-packet alias, and its last block is filled to the end.
 */
#define HFI2_PIO_WINDOW			0x2000000
#define HFI2_PIO_SOP			0x1000000	/* added to an address in the window */
#define HFI2_PIO_CTXT_SHIFT		16
#define HFI2_PIO_BLOCK			64
#define HFI2_PIO_MAX_BLOCKS		1024

#define HFI2_PIO_INIT_ALL		BIT_ULL(0)
#define HFI2_PIO_INIT_ONE		BIT_ULL(1)
#define HFI2_PIO_INIT_BUSY		BIT_ULL(2)
#define HFI2_PIO_INIT_FAILED		BIT_ULL(3)
#define HFI2_PIO_INIT_CTXT		GENMASK_ULL(15, 8)

/* Fields of a send context's registers. */
#define HFI2_SC_CTRL_ENABLE		BIT_ULL(0)
#define HFI2_SC_CTRL_BLOCKS		GENMASK_ULL(58, 48)
#define HFI2_SC_STATUS_HALTED		BIT_ULL(0)
#define HFI2_SC_CREDIT_THRESHOLD	GENMASK_ULL(10, 0)
#define HFI2_SC_CREDIT_EARLY		BIT_ULL(16)
#define HFI2_SC_CREDIT_INTERRUPT	BIT_ULL(17)	/* with each return */
#define HFI2_SC_CREDIT_RETURNED		GENMASK_ULL(10, 0)
#define HFI2_SC_CREDIT_CURRENT		GENMASK_ULL(42, 32)
#define HFI2_SC_CREDIT_FORCE_NOW	BIT_ULL(0)
#define HFI2_SC_ERR_SOP			BIT_ULL(0)
#define HFI2_SC_ERR_DISALLOWED		BIT_ULL(1)
#define HFI2_SC_ERR_BOUNDARY		BIT_ULL(2)
#define HFI2_SC_ERR_OVERFLOW		BIT_ULL(3)
#define HFI2_SC_ERR_BOUNDS		BIT_ULL(4)
#define HFI2_EGRESS_PACKETS		GENMASK_ULL(13, 0)
#define HFI2_EGRESS_HALTED		BIT_ULL(16)

/* The word that returns credits: number (context % 8) of the line at the given address. */
#define HFI2_CREDIT_ALIGN		64
#define HFI2_CREDIT_COUNT		GENMASK_ULL(10, 0)	/* blocks freed; it wraps */
#define HFI2_CREDIT_HALTED		BIT_ULL(11)
#define HFI2_CREDIT_BY_PBC		BIT_ULL(12)
#define HFI2_CREDIT_BY_THRESHOLD	BIT_ULL(13)
#define HFI2_CREDIT_BY_ERROR		BIT_ULL(14)
#define HFI2_CREDIT_BY_FORCE		BIT_ULL(15)

/* Checks on what a context or an engine sends; also the bits of the egress error's detail. */
#define HFI2_CHECK_ON			BIT_ULL(0)
#define HFI2_CHECK_VL			BIT_ULL(1)
#define HFI2_CHECK_JOB_KEY		BIT_ULL(2)
#define HFI2_CHECK_PKEY			BIT_ULL(3)
#define HFI2_CHECK_SLID			BIT_ULL(4)
#define HFI2_CHECK_OPCODE		BIT_ULL(5)
#define HFI2_CHECK_VL_MAP		BIT_ULL(6)
#define HFI2_CHECK_BYPASS_VL_MAP	BIT_ULL(7)
#define HFI2_CHECK_NO_RAW		BIT_ULL(8)
#define HFI2_CHECK_NO_RAW_IPV6		BIT_ULL(9)
#define HFI2_CHECK_NO_GRH		BIT_ULL(10)
#define HFI2_CHECK_NO_BYPASS		BIT_ULL(11)
#define HFI2_CHECK_NO_KDETH		BIT_ULL(12)
#define HFI2_CHECK_ONLY_KDETH		BIT_ULL(13)
#define HFI2_CHECK_SHORT		BIT_ULL(14)
#define HFI2_CHECK_BYPASS_SHORT		BIT_ULL(15)
#define HFI2_CHECK_NO_TEST		BIT_ULL(16)
#define HFI2_CHECK_LENGTH		BIT_ULL(17)
#define HFI2_CHECK_LONG			BIT_ULL(18)
#define HFI2_CHECK_BYPASS_LONG		BIT_ULL(19)
#define HFI2_CHECK_NO_RATE		BIT_ULL(20)
#define HFI2_CHECK_BYPASS_LENGTH	BIT_ULL(21)
#define HFI2_CHECK_SLID_VALUE		GENMASK_ULL(15, 0)
#define HFI2_CHECK_SLID_MASK		GENMASK_ULL(31, 16)
#define HFI2_CHECK_OPCODE_VALUE		GENMASK_ULL(7, 0)
#define HFI2_CHECK_OPCODE_MASK		GENMASK_ULL(15, 8)

/* Fields of an SDMA engine's registers. */
#define HFI2_SDMA_CTRL_ENABLE		BIT_ULL(0)
#define HFI2_SDMA_CTRL_HALT		BIT_ULL(1)
#define HFI2_SDMA_CTRL_CLEAN		BIT_ULL(2)	/* once halted; head and tail become 0 */
#define HFI2_SDMA_CTRL_INTERRUPT	BIT_ULL(3)
#define HFI2_SDMA_STATUS_HALTED		BIT_ULL(56)
#define HFI2_SDMA_STATUS_CLEAN		BIT_ULL(57)
#define HFI2_SDMA_RING_ENTRIES		GENMASK_ULL(15, 0)	/* a multiple of 64 */
#define HFI2_SDMA_RING_GENERATION	GENMASK_ULL(17, 16)
#define HFI2_SDMA_RING_CHECK		BIT_ULL(18)	/* its rise loads the generation */
#define HFI2_SDMA_MEMORY_FIRST		GENMASK_ULL(15, 0)	/* in blocks of 64 bytes */
#define HFI2_SDMA_MEMORY_BLOCKS		GENMASK_ULL(31, 16)
#define HFI2_SDMA_ERR_DWORDS		BIT_ULL(0)
#define HFI2_SDMA_ERR_GENERATION	BIT_ULL(1)
#define HFI2_SDMA_ERR_TOO_LONG		BIT_ULL(2)
#define HFI2_SDMA_ERR_TAIL		BIT_ULL(3)
#define HFI2_SDMA_ERR_FIRST		BIT_ULL(4)
#define HFI2_SDMA_ERR_READ		BIT_ULL(5)
#define HFI2_SDMA_ERR_HALT		BIT_ULL(6)	/* also after a halt that was asked for */
#define HFI2_SDMA_ERR_LENGTH		BIT_ULL(7)
#define HFI2_SDMA_ERR_DESCS		BIT_ULL(8)
#define HFI2_SDMA_ERR_AHG_SELECT	BIT_ULL(10)
#define HFI2_SDMA_ERR_AHG_ADDRESS	BIT_ULL(11)
#define HFI2_SDMA_ERR_AHG_LENGTH	BIT_ULL(12)
#define HFI2_SDMA_ERR_ALL		GENMASK_ULL(18, 0)

#define HFI2_SDMA_MAX_DESCS		64	/* of one packet */
#define HFI2_SDMA_MAX_BYTES		16383

struct hfi2_sdma_desc {
	__le64 qw[2];
};

/* In qw[1]. Address, length and the first and last flags are placed by chip. */
#define HFI2_DESC_WRITE_HEAD		BIT_ULL(0)
#define HFI2_DESC_INTERRUPT		BIT_ULL(1)
#define HFI2_DESC_GENERATION		GENMASK_ULL(3, 2)	/* laps of the ring */
#define HFI2_DESC_AHG_DWORDS		GENMASK_ULL(7, 4)
#define HFI2_DESC_AHG_SLOT		GENMASK_ULL(12, 8)
#define HFI2_DESC_AHG_MODE		GENMASK_ULL(15, 13)
#define HFI2_DESC_AHG_EDIT		GENMASK_ULL(63, 32)

/* Header generation: an engine keeps headers, and edits one for each later packet. */
enum hfi2_ahg_mode {
	HFI2_AHG_OFF,
	HFI2_AHG_STORE,
	HFI2_AHG_EDIT_1,
	HFI2_AHG_EDIT_5,	/* the next descriptor is four more edits */
	HFI2_AHG_EDIT_9,	/* the next two are */
};

#define HFI2_AHG_SLOTS			32
#define HFI2_AHG_VALUE			GENMASK(15, 0)
#define HFI2_AHG_DWORD			GENMASK(19, 16)
#define HFI2_AHG_BITS			GENMASK(23, 20)	/* 0 means 16 */
#define HFI2_AHG_FIRST_BIT		GENMASK(28, 24)
#define HFI2_AHG_VALID			BIT(31)

/* Fields of a port's send and receive controls. */
#define HFI2_SEND_ENABLE		BIT_ULL(0)
#define HFI2_SEND_ARBITER		BIT_ULL(1)
#define HFI2_SEND_RESET_CREDITS		BIT_ULL(2)
#define HFI2_SEND_BLOCKED_VLS		GENMASK_ULL(10, 3)
#define HFI2_RECV_ENABLE		BIT_ULL(0)
#define HFI2_RECV_QP_MAP		BIT_ULL(1)
#define HFI2_RECV_CHECK_PKEY		BIT_ULL(2)
#define HFI2_RECV_BYPASS		BIT_ULL(4)
#define HFI2_RECV_RSM			BIT_ULL(5)
#define HFI2_RECV_LONG_PSN		BIT_ULL(6)
#define HFI2_RECV_INIT_BUFFER		BIT_ULL(9)
#define HFI2_RECV_STATUS_BUSY		(BIT_ULL(0) | BIT_ULL(6))
#define HFI2_RECV_STATUS_INIT_DONE	BIT_ULL(9)
/* QP numbers with this value in bits 23:16 carry KDETH, not verbs. */
#define HFI2_KDETH_PREFIX		GENMASK_ULL(23, 16)
/* A byte for each value of bits 8:1 of the QP number: the context. */
#define HFI2_QP_MAP_ENTRIES		256
#define HFI2_QP_MAP_QPN			GENMASK(8, 1)

/* Fields of a receive context's registers. */
#define HFI2_RC_CTRL_ENABLE		BIT_ULL(0)	/* its rise sets both tails to 0 */
#define HFI2_RC_CTRL_ONE_PER_BUFFER	BIT_ULL(1)
#define HFI2_RC_CTRL_WAIT_EAGER		BIT_ULL(2)	/* if full, stall and do not drop */
#define HFI2_RC_CTRL_WAIT_HEADER	BIT_ULL(3)
#define HFI2_RC_CTRL_FLOWS		BIT_ULL(4)
#define HFI2_RC_CTRL_INTERRUPT		BIT_ULL(5)
#define HFI2_RC_CTRL_WRITE_TAIL		BIT_ULL(6)
#define HFI2_RC_CTRL_BUFFER_SIZE	GENMASK_ULL(10, 8)
#define HFI2_RC_EAGER_UNIT		8	/* of the first entry and the count */
#define HFI2_RC_HEADER_UNIT		32	/* of the header queue's count */
#define HFI2_RC_ENTRY_2			1	/* entry sizes, by dwords */
#define HFI2_RC_ENTRY_32		4
#define HFI2_RC_ENTRY_16		2
#define HFI2_RC_HEAD_DWORDS		GENMASK_ULL(18, 0)
#define HFI2_RC_HEAD_COUNT		GENMASK_ULL(39, 32)	/* packets until an interrupt */
#define HFI2_RC_TIMEOUT			GENMASK_ULL(7, 0)	/* in units of 64 clocks */

/* An entry of the receive array has an address >> 12. Size code n means 2048 << n bytes. */
#define HFI2_ARRAY_WRITE		BIT_ULL(63)
#define HFI2_ARRAY_SHIFT		12
#define HFI2_BUFFER_BYTES(code)		(2048U << (code))
#define HFI2_EAGER_ALIGN		64

/* The flags in the last 8 bytes of a header queue entry. The header ends where they start. */
#define HFI2_RHF_BYTES			8
#define HFI2_RHF_DWORDS			GENMASK_ULL(11, 0)	/* of the packet, with its ICRC */
#define HFI2_RHF_TYPE			GENMASK_ULL(14, 12)
#define HFI2_RHF_EAGER			BIT_ULL(15)
#define HFI2_RHF_EAGER_OFFSET		GENMASK_ULL(43, 32)	/* in units of 64 bytes */
#define HFI2_RHF_HEADER_OFFSET		GENMASK_ULL(52, 44)	/* dwords from the entry's start */
#define HFI2_RHF_LAST_SEQ		13	/* the first is 1 */

enum hfi2_rhf_type {
	HFI2_RHF_TYPE_EXPECTED,
	HFI2_RHF_TYPE_EAGER,
	HFI2_RHF_TYPE_IB,
	HFI2_RHF_TYPE_ERROR,
	HFI2_RHF_TYPE_BYPASS,
};

/*
 * A rule of receive side mapping. If two bytes of the header match, two fields of it
 * index a table of contexts. Offsets are in bits: 64 for each big-endian quadword, plus
 * the position of the field's lowest bit in it.
 */
#define HFI2_RSM_MAP_ENTRIES		256
#define HFI2_RSM_CFG_ENABLE		GENMASK_ULL(3, 0)	/* rule n sets bit n */
#define HFI2_RSM_CFG_OFFSET		GENMASK_ULL(39, 32)
#define HFI2_RSM_CFG_TYPE		GENMASK_ULL(62, 60)
#define HFI2_RSM_FIELD1			GENMASK_ULL(8, 0)
#define HFI2_RSM_FIELD2			GENMASK_ULL(24, 16)
#define HFI2_RSM_INDEX1			GENMASK_ULL(40, 32)
#define HFI2_RSM_WIDTH1			GENMASK_ULL(47, 44)
#define HFI2_RSM_INDEX2			GENMASK_ULL(56, 48)
#define HFI2_RSM_WIDTH2			GENMASK_ULL(63, 60)
#define HFI2_RSM_MASK1			GENMASK_ULL(7, 0)
#define HFI2_RSM_VALUE1			GENMASK_ULL(15, 8)
#define HFI2_RSM_MASK2			GENMASK_ULL(23, 16)
#define HFI2_RSM_VALUE2			GENMASK_ULL(31, 24)

/* Logical states of a link. */
enum hfi2_link_state {
	HFI2_LINK_DOWN = 1,
	HFI2_LINK_INIT,
	HFI2_LINK_ARMED,
	HFI2_LINK_ACTIVE,
};

#endif
