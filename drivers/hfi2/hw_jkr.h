/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the JKR chip (Cornelis CN5000) keeps its registers, which fields it
 * lays out in its own way, and how to talk to CPORT, its firmware. A register
 * that WFR has too keeps the fields of hw.h unless others are given here.
 *
 * All of it is inferred from the vendor's public driver. No manual is public.
 *
 * Registers are 64 bits wide and little-endian. @port counts from 0 in an
 * address or a PBC, and from 1 in a message.
 */
#ifndef HFI2_HW_JKR_H
#define HFI2_HW_JKR_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

#define JKR_PCI_VENDOR			0x434e
#define JKR_PCI_DEVICE			0x0001

/* The subsystem id. On any other board, only the second port has a connector. */
#define JKR_BOARD_DUAL			2
#define JKR_BOARD_SINGLE_SWAPPED	3	/* only the first port */
#define JKR_BOARD_DUAL_SWAPPED		4

#define JKR_BAR_SIZE			0x8000000
#define JKR_DMA_BITS			58
#define JKR_CLOCK_PS			602
#define JKR_PORTS			2
#define JKR_CONTEXTS			240	/* each way */
#define JKR_SDMA_ENGINES		16
#define JKR_PIO_MEMORY			0x400000
#define JKR_SDMA_MEMORY			401408
#define JKR_RCV_ARRAY_ENTRIES		131072
#define JKR_EAGER_ENTRIES		16384	/* of one context */
#define JKR_PKEYS			1024
#define JKR_RSM_RULES			32

/* Errors of the whole chip. Each group is three registers: status, mask and clear. */
#define JKR_REG_CCE_ERR			0x000040
#define JKR_REG_FREEZE_ERR		0x000128
#define JKR_REG_PIO_ERR			0x110f08
#define JKR_REG_SDMA_ERR		0x110f28
#define JKR_REG_CSR_ERR			0x110f48
#define JKR_REG_ASIC_ERR		0x402000

/*
 * Interrupts. Status, mask, clear and force are where WFR has them. A source
 * reaches the host only if its bit is also set in JKR_REG_INT_ENABLE.
 */
#define JKR_REG_INT_ENABLE(word)	(0x080000 + 8 * (word))
#define JKR_REG_INT_MAP(word)		(0x120000 + 8 * (word))
#define JKR_INT_SOURCES			1344

#define JKR_INT_CCE_ERR			0
#define JKR_INT_FREEZE			1
#define JKR_INT_ASIC_ERR		2
#define JKR_INT_CPORT			4
#define JKR_INT_SDMA_ENGINE_ERR(engine)	(16 + (engine))
#define JKR_INT_SEND_CTXT_ERR(ctxt)	(32 + (ctxt))
#define JKR_INT_SDMA_DONE(engine)	(272 + (engine))
#define JKR_INT_SDMA_PROGRESS(engine)	(288 + (engine))
#define JKR_INT_SDMA_IDLE(engine)	(304 + (engine))
#define JKR_INT_TOO_HOT			323
#define JKR_INT_EGRESS_ERR(port)	(328 + 8 * (port))
#define JKR_INT_RCV_ERR(port)		(329 + 8 * (port))
#define JKR_INT_RCV_AVAIL(ctxt)		(356 + (ctxt))
#define JKR_INT_RCV_URGENT(ctxt)	(596 + (ctxt))
#define JKR_INT_SEND_CREDIT(ctxt)	(836 + (ctxt))
#define JKR_INT_PIO_ERR			1316
#define JKR_INT_SDMA_ERR		1325
#define JKR_INT_CSR_ERR			1334

/*
 * Receive, by port. The firmware keeps the P_Keys and JKR_REG_RCV_VL15 to itself.
 * It gets every packet of VL15 that no RSM rule steers to the host.
 */
#define JKR_PORT_STRIDE			0x10000
#define JKR_INGRESS(port, offset)	(0x1020000 + JKR_PORT_STRIDE * (port) + (offset))
#define JKR_REG_RCV_CTRL(port)		JKR_INGRESS(port, 0x000)
#define JKR_REG_RCV_STATUS(port)	JKR_INGRESS(port, 0x008)
#define JKR_REG_RCV_BTH_QP(port)	JKR_INGRESS(port, 0x028)
#define JKR_REG_RCV_MULTICAST(port)	JKR_INGRESS(port, 0x030)
#define JKR_REG_RCV_BYPASS(port)	JKR_INGRESS(port, 0x038)
#define JKR_REG_RCV_VL15(port)		JKR_INGRESS(port, 0x048)
#define JKR_REG_RCV_ERR_INFO(port)	JKR_INGRESS(port, 0x050)
#define JKR_REG_RCV_ERR(port)		JKR_INGRESS(port, 0x060)	/* a group of three */
#define JKR_REG_RCV_QP_MAP(port, word)	JKR_INGRESS(port, 0x100 + 8 * (word))
#define JKR_REG_RCV_COUNTER32(port, n)	JKR_INGRESS(port, 0x400 + 8 * (n))
#define JKR_REG_RCV_COUNTER64(port, n)	JKR_INGRESS(port, 0x500 + 8 * (n))
#define JKR_REG_RCV_PKEY(port, word)	JKR_INGRESS(port, 0x8000 + 8 * (word))

/* Receive side mapping. A rule that is not 0 when the host starts is the firmware's. */
#define JKR_REG_RSM_CONFIG(rule)	(0x1000600 + 8 * (rule))
#define JKR_REG_RSM_SELECT(rule)	(0x1000700 + 8 * (rule))
#define JKR_REG_RSM_MATCH(rule)		(0x1000800 + 8 * (rule))
#define JKR_REG_RSM_MAP(word)		(0x1000900 + 8 * (word))
#define JKR_RSM_CFG_ENABLE(rule)	BIT_ULL((rule) % 4)
#define JKR_RSM_CFG_PORTS		GENMASK_ULL(43, 40)	/* a bit for each */

/* Where rules find the fields by which a subnet manager's responses and traps are told. */
#define JKR_RSM_VL			60
#define JKR_RSM_MAD_METHOD		192
#define JKR_RSM_MAD_RESPONSE		199

/* Receive, by port and context. A context hears only the ports that enable it here. */
#define JKR_REG_RCV_PKT_CTRL(port, ctxt)	JKR_INGRESS(port, 0x2000 + 8 * (ctxt))
#define JKR_REG_RCV_JKEY(port, ctxt)		JKR_INGRESS(port, 0x3000 + 8 * (ctxt))
#define JKR_REG_RCV_TID_PAIRS(port, ctxt)	JKR_INGRESS(port, 0x4000 + 8 * (ctxt))

#define JKR_PKT_CTRL_PORT_ENABLE	BIT_ULL(63)
#define JKR_PKT_CTRL_CTXT_ENABLE	BIT_ULL(61)
#define JKR_PKT_CTRL_9B			BIT_ULL(59)
#define JKR_PKT_CTRL_16B		BIT_ULL(58)
#define JKR_PKT_CTRL_HDR_SIZE		GENMASK_ULL(28, 24)	/* WFR's RcvHdrSize */

/*
 * Receive, by context. WFR's one control register is two here, with the same
 * bits. The interrupt enable, the TID flow enable and the two "do not drop" bits
 * are in JKR_REG_RCV_PRIV_CTRL, and all others in JKR_REG_RCV_CTXT_CTRL.
 *
 * A context whose owner is not 0 is the firmware's, as are the RcvArray entries
 * that its JKR_REG_RCV_EGR_CTRL names. Those come first.
 */
#define JKR_RCV_PRIV_STRIDE		0x100
#define JKR_RCV_PRIV(ctxt, offset)	(0x1010000 + JKR_RCV_PRIV_STRIDE * (ctxt) + (offset))
#define JKR_REG_RCV_PRIV_CTRL(ctxt)	JKR_RCV_PRIV(ctxt, 0x00)
#define JKR_REG_RCV_EGR_CTRL(ctxt)	JKR_RCV_PRIV(ctxt, 0x08)
#define JKR_REG_RCV_TID_CTRL(ctxt)	JKR_RCV_PRIV(ctxt, 0x10)
#define JKR_REG_RCV_OWNER(ctxt)		JKR_RCV_PRIV(ctxt, 0x30)

#define JKR_CTXT_STRIDE			0x2000
#define JKR_RCV_KERNEL(ctxt, offset)	(0x1200000 + JKR_CTXT_STRIDE * (ctxt) + (offset))
#define JKR_REG_RCV_CTXT_CTRL(ctxt)	JKR_RCV_KERNEL(ctxt, 0x00)
#define JKR_REG_RCV_HDR_ADDR(ctxt)	JKR_RCV_KERNEL(ctxt, 0x28)
#define JKR_REG_RCV_HDR_COUNT(ctxt)	JKR_RCV_KERNEL(ctxt, 0x30)
#define JKR_REG_RCV_HDR_ENT_SIZE(ctxt)	JKR_RCV_KERNEL(ctxt, 0x38)
#define JKR_REG_RCV_HDR_TAIL_ADDR(ctxt)	JKR_RCV_KERNEL(ctxt, 0x48)
#define JKR_REG_RCV_TIMEOUT(ctxt)	JKR_RCV_KERNEL(ctxt, 0x50)
#define JKR_REG_RCV_HDR_OVERFLOWS(ctxt)	JKR_RCV_KERNEL(ctxt, 0x58)
#define JKR_REG_RCV_ERR_ADDR(ctxt)	JKR_RCV_KERNEL(ctxt, 0x60)	/* a word for each header */

#define JKR_RCV_USER(ctxt, offset)	(0x1600000 + JKR_CTXT_STRIDE * (ctxt) + (offset))
#define JKR_REG_RCV_HDR_TAIL(ctxt)	JKR_RCV_USER(ctxt, 0x00)
#define JKR_REG_RCV_HDR_HEAD(ctxt)	JKR_RCV_USER(ctxt, 0x08)
#define JKR_REG_RCV_EGR_TAIL(ctxt)	JKR_RCV_USER(ctxt, 0x10)
#define JKR_REG_RCV_EGR_HEAD(ctxt)	JKR_RCV_USER(ctxt, 0x18)
#define JKR_REG_RCV_CTXT_STATUS(ctxt)	JKR_RCV_USER(ctxt, 0x28)

#define JKR_RCV_CTXT_NO_CUT_THROUGH	BIT_ULL(11)	/* set whenever the context is enabled */
#define JKR_EGR_CTRL_COUNT		GENMASK_ULL(43, 32)	/* both in groups of 8 entries */
#define JKR_EGR_CTRL_BASE		GENMASK_ULL(13, 0)

/* Eager buffers. @index counts from the context's first entry. */
#define JKR_RCV_ARRAY			0x4000000
#define JKR_RCV_ARRAY_STRIDE		0x20000
#define JKR_RCV_ARRAY_EXPECTED		0x2000000
#define JKR_REG_RCV_ARRAY(ctxt, index) \
	(JKR_RCV_ARRAY + JKR_RCV_ARRAY_STRIDE * (ctxt) + 8 * (index))
#define JKR_RCV_ARRAY_SIZE_CODE		GENMASK_ULL(49, 46)
#define JKR_RCV_ARRAY_PAGE		GENMASK_ULL(45, 0)

/* The receive header flags that are not where WFR has them. */
#define JKR_RHF_EGR_INDEX		GENMASK_ULL(29, 16)
#define JKR_RHF_KDETH_LENGTH_ERR	BIT_ULL(31)
#define JKR_RHF_SC4			BIT_ULL(53)
#define JKR_RHF_L2			GENMASK_ULL(55, 54)	/* JKR_L2_* */
#define JKR_RHF_SEQ			GENMASK_ULL(59, 56)
#define JKR_RHF_PORT			GENMASK_ULL(61, 60)
#define JKR_RHF_ERROR			BIT_ULL(63)	/* the slot's error word says which */

/* An error word has WFR's error flags in the same places. */
#define JKR_RHE_ERRORS			GENMASK_ULL(63, 53)
#define JKR_RHE_NO_BUFFER		BIT_ULL(59)

#define JKR_L2_16B			2
#define JKR_L2_9B			3

/* Send, for the whole chip. */
#define JKR_REG_SEND_CONTEXTS		0x1b00010
#define JKR_REG_SDMA_ENGINES		0x1b00018
#define JKR_REG_PIO_MEM_SIZE		0x1b00020
#define JKR_REG_SDMA_MEM_SIZE		0x1b00028
#define JKR_REG_PIO_INIT		0x1b00038

/*
 * Send, by context. The PIO window is as on WFR. Credits cannot be returned
 * early. A context whose owner is not 0 is the firmware's, as are the blocks
 * that its JKR_REG_SEND_CTXT_CTRL names. Those come first.
 */
#define JKR_REG_SEND_CTXT_CTRL(ctxt)	(0x1b40000 + 8 * (ctxt))
#define JKR_REG_SEND_OWNER(ctxt)	(0x1b41000 + 8 * (ctxt))
#define JKR_SEND_CTXT_BASE		GENMASK_ULL(47, 32)

#define JKR_SEND_CTXT(ctxt, offset)	(0x1800000 + JKR_CTXT_STRIDE * (ctxt) + (offset))
#define JKR_REG_SEND_CTXT_STATUS(ctxt)	JKR_SEND_CTXT(ctxt, 0x08)
#define JKR_REG_CREDIT_CTRL(ctxt)	JKR_SEND_CTXT(ctxt, 0x10)
#define JKR_REG_CREDIT_STATUS(ctxt)	JKR_SEND_CTXT(ctxt, 0x18)
#define JKR_REG_CREDIT_ADDR(ctxt)	JKR_SEND_CTXT(ctxt, 0x20)
#define JKR_REG_CREDIT_FORCE(ctxt)	JKR_SEND_CTXT(ctxt, 0x28)
#define JKR_REG_SEND_CTXT_ERR(ctxt)	JKR_SEND_CTXT(ctxt, 0x30)	/* a group of three */

/* Send, by engine. An engine has no checks of its own: see JKR_PBC_CTXT. */
#define JKR_SDMA(engine, offset)	(0x1a00000 + JKR_CTXT_STRIDE * (engine) + (offset))
#define JKR_REG_SDMA_CTRL(engine)	JKR_SDMA(engine, 0x00)
#define JKR_REG_SDMA_STATUS(engine)	JKR_SDMA(engine, 0x08)
#define JKR_REG_SDMA_BASE(engine)	JKR_SDMA(engine, 0x10)
#define JKR_REG_SDMA_LEN_GEN(engine)	JKR_SDMA(engine, 0x18)
#define JKR_REG_SDMA_TAIL(engine)	JKR_SDMA(engine, 0x20)
#define JKR_REG_SDMA_HEAD(engine)	JKR_SDMA(engine, 0x28)
#define JKR_REG_SDMA_HEAD_ADDR(engine)	JKR_SDMA(engine, 0x30)
#define JKR_REG_SDMA_PRIORITY(engine)	JKR_SDMA(engine, 0x38)
#define JKR_REG_SDMA_IDLE_COUNT(engine)	JKR_SDMA(engine, 0x40)
#define JKR_REG_SDMA_RELOAD(engine)	JKR_SDMA(engine, 0x48)
#define JKR_REG_SDMA_DESC_COUNT(engine)	JKR_SDMA(engine, 0x50)
#define JKR_REG_SDMA_FETCHED(engine)	JKR_SDMA(engine, 0x58)
#define JKR_REG_SDMA_ENGINE_ERR(engine)	JKR_SDMA(engine, 0x60)	/* a group of three */
#define JKR_REG_SDMA_MEMORY(engine)	(0x1b00b00 + 8 * (engine))

/* A descriptor's first word is all address; these join WFR's fields in the second. */
#define JKR_SDMA_DESC0_ADDR		GENMASK_ULL(57, 0)
#define JKR_SDMA_DESC1_FIRST		BIT_ULL(31)
#define JKR_SDMA_DESC1_LAST		BIT_ULL(30)
#define JKR_SDMA_DESC1_LENGTH		GENMASK_ULL(29, 16)

/*
 * Send, by port. The firmware sets JKR_REG_SEND_CTRL, and with it the SC-to-VL
 * table, the length limits, the arbiter and the link's credits.
 */
#define JKR_EGRESS(port, offset)	(0x1b80000 + JKR_PORT_STRIDE * (port) + (offset))
#define JKR_REG_SEND_CTRL(port)		JKR_EGRESS(port, 0x000)
#define JKR_REG_EGRESS_ERR(port)	JKR_EGRESS(port, 0x010)	/* a group of three */
#define JKR_REG_SEND_BTH_QP(port)	JKR_EGRESS(port, 0x030)
#define JKR_REG_SEND_SC_TO_VL(port, word)	JKR_EGRESS(port, 0x040 + 8 * (word))
#define JKR_REG_SEND_LEN_CHECK(port, word)	JKR_EGRESS(port, 0x060 + 8 * (word))
#define JKR_REG_SEND_COUNTER32(port, n)	JKR_EGRESS(port, 0x300 + 8 * (n))
#define JKR_REG_SEND_COUNTER64(port, n)	JKR_EGRESS(port, 0x400 + 8 * (n))
#define JKR_REG_EGRESS_ERR_INFO(port)	JKR_EGRESS(port, 0xf00)
#define JKR_REG_EGRESS_ERR_SOURCE(port)	JKR_EGRESS(port, 0xf08)

/* Send, by port and context or engine. */
#define JKR_REG_CHECK_ENABLE(port, ctxt)	JKR_EGRESS(port, 0x1000 + 8 * (ctxt))
#define JKR_REG_CHECK_VL(port, ctxt)		JKR_EGRESS(port, 0x2000 + 8 * (ctxt))
#define JKR_REG_CHECK_JKEY(port, ctxt)		JKR_EGRESS(port, 0x3000 + 8 * (ctxt))
#define JKR_REG_CHECK_PKEY(port, ctxt)		JKR_EGRESS(port, 0x4000 + 8 * (ctxt))
#define JKR_REG_CHECK_SLID(port, ctxt)		JKR_EGRESS(port, 0x5000 + 8 * (ctxt))
#define JKR_REG_CHECK_OPCODE(port, ctxt)	JKR_EGRESS(port, 0x6000 + 8 * (ctxt))
#define JKR_REG_EGRESS_CTXT_STATUS(port, ctxt)	JKR_EGRESS(port, 0x8000 + 8 * (ctxt))
#define JKR_REG_EGRESS_SDMA_STATUS(port, engine) JKR_EGRESS(port, 0x9000 + 8 * (engine))

/* JKR_REG_CHECK_ENABLE, for 9B packets. The same for 16B lie 16 bits lower. */
#define JKR_CHECK_ALLOW			BIT_ULL(48)	/* without it, none is sent */
#define JKR_CHECK_VL			BIT_ULL(49)
#define JKR_CHECK_JKEY			BIT_ULL(50)
#define JKR_CHECK_PKEY			BIT_ULL(51)
#define JKR_CHECK_SLID			BIT_ULL(52)
#define JKR_CHECK_OPCODE		BIT_ULL(53)
#define JKR_CHECK_VL_MAPPING		BIT_ULL(54)
#define JKR_CHECK_NO_TEST		BIT_ULL(55)
#define JKR_CHECK_NO_RAW		BIT_ULL(56)
#define JKR_CHECK_NO_RAW_IPV6		BIT_ULL(57)
#define JKR_CHECK_NO_GRH		BIT_ULL(58)
#define JKR_CHECK_NO_BAD_LENGTH		BIT_ULL(59)
#define JKR_CHECK_NO_KDETH		BIT_ULL(60)
#define JKR_CHECK_ONLY_KDETH		BIT_ULL(61)
#define JKR_CHECK_NO_SHORT		BIT_ULL(62)
#define JKR_CHECK_NO_LONG		BIT_ULL(63)
#define JKR_CHECK_16B_SHIFT		16

#define JKR_CHECK_SLID_VALUE		GENMASK_ULL(23, 0)
#define JKR_CHECK_SLID_MASK		GENMASK_ULL(55, 32)

/* JKR_REG_EGRESS_ERR_INFO, for 9B packets. */
#define JKR_EGRESS_INFO_L2		BIT_ULL(3)
#define JKR_EGRESS_INFO_VL		BIT_ULL(7)
#define JKR_EGRESS_INFO_PKEY		BIT_ULL(15)
#define JKR_EGRESS_INFO_SLID		BIT_ULL(19)
#define JKR_EGRESS_INFO_OPCODE		BIT_ULL(23)
#define JKR_EGRESS_INFO_VL_MAPPING	BIT_ULL(27)
#define JKR_EGRESS_INFO_SHORT		BIT_ULL(31)
#define JKR_EGRESS_INFO_LONG		BIT_ULL(35)
#define JKR_EGRESS_INFO_BAD_LENGTH	BIT_ULL(47)

/* The PBC has these in place of WFR's bypass bit and static rate. SC bit 4 is as on WFR. */
#define JKR_PBC_PORT			GENMASK_ULL(17, 16)	/* 2 and 3 loop back */
#define JKR_PBC_L2			GENMASK_ULL(21, 20)	/* JKR_L2_* */
#define JKR_PBC_DLID			GENMASK_ULL(55, 32)	/* a copy of the header's */
#define JKR_PBC_CTXT			GENMASK_ULL(63, 56)	/* SDMA: whose checks apply */

/*
 * The mailbox. To send, wait for CPORT_EMPTY in JKR_REG_MBOX_STATUS, write the
 * fragment word and the bytes, and ring CPORT_FULL. To receive, wait for
 * CPORT_FULL there, read both, and ring CPORT_EMPTY.
 *
 * The firmware grants CPORT_EMPTY once for each fragment. Writing a bit to the
 * status sets it, by which a driver that leaves passes its grant on to the
 * next. JKR_INT_CPORT comes only when the pending bits stop being 0.
 */
#define CPORT_MBOX_SIZE			2048
#define JKR_REG_MBOX_OUT(word)		(0x200000 + 8 * (word))	/* to the firmware */
#define JKR_REG_MBOX_IN(word)		(0x202000 + 8 * (word))
#define JKR_REG_MBOX_RING		0x204000
#define JKR_REG_MBOX_STATUS		0x204020
#define JKR_REG_MBOX_ENABLE		0x204028
#define JKR_REG_MBOX_PENDING		0x204030	/* status and enable */
#define JKR_REG_MBOX_ACK		0x204038
#define JKR_REG_FRAGMENT_OUT		0x400020
#define JKR_REG_FRAGMENT_IN		0x400028

#define CPORT_EMPTY			BIT_ULL(0)
#define CPORT_FULL			BIT_ULL(1)

/* Every fragment but a message's last fills the mailbox. */
#define CPORT_FRAGMENT_INDEX		GENMASK_ULL(29, 28)
#define CPORT_FRAGMENT_LAST		BIT_ULL(30)
#define CPORT_FRAGMENT_FIRST		BIT_ULL(31)
#define CPORT_FRAGMENT_TYPE		GENMASK_ULL(39, 32)
#define CPORT_FRAGMENT_LENGTH		GENMASK_ULL(59, 48)
#define CPORT_TYPE_MESSAGE		0x7e

/*
 * A message's first word. Each side numbers all that it sends, replies too. A
 * reply repeats the request's id, port and opcode.
 */
#define CPORT_HDR_LENGTH		GENMASK_ULL(14, 0)	/* in bytes, with this word */
#define CPORT_HDR_REQUEST		BIT_ULL(16)
#define CPORT_HDR_NO_REPLY		BIT_ULL(17)
#define CPORT_HDR_SEQ			GENMASK_ULL(23, 18)
#define CPORT_HDR_STATUS		GENMASK_ULL(31, 24)
#define CPORT_HDR_ID			GENMASK_ULL(47, 32)
#define CPORT_HDR_PORT			GENMASK_ULL(55, 48)	/* for MADs; else 0 */
#define CPORT_HDR_OPCODE		GENMASK_ULL(63, 56)

enum cport_opcode {
	CPORT_PING = 0,		/* echoes; with CPORT_HDR_NO_REPLY it restarts the numbering */
	CPORT_WHO = 1,
	CPORT_HOW = 2,
	CPORT_START = 3,	/* may be repeated, to change the traps */
	CPORT_STOP = 4,		/* carries one word of 0 */
	CPORT_TRAP = 5,
	CPORT_TRAP_REPRESS = 6,	/* wants no reply */
	CPORT_MAD_9B = 7,
	CPORT_MAD_16B = 8,
	CPORT_UMAD_9B = 9,
	CPORT_UMAD_16B = 10,
};

enum cport_status {
	CPORT_OK = 0,
	CPORT_BAD_SEQUENCE = 1,
	CPORT_UNSUPPORTED = 2,
	CPORT_BAD_STATE = 3,
	CPORT_RETRY = 4,
	CPORT_DENIED = 5,
};

#define CPORT_OPTION_BARE_METAL		BIT(0)

#define CPORT_TRAP_PORT_STATE		BIT(0)
#define CPORT_TRAP_TOO_HOT		BIT(10)

#define CPORT_VERSION_BUILD		GENMASK_ULL(31, 0)
#define CPORT_VERSION_PATCH		GENMASK_ULL(35, 32)
#define CPORT_VERSION_QUALITY		GENMASK_ULL(39, 36)
#define CPORT_VERSION_MAINTENANCE	GENMASK_ULL(47, 40)
#define CPORT_VERSION_MINOR		GENMASK_ULL(55, 48)
#define CPORT_VERSION_MAJOR		GENMASK_ULL(63, 56)

/* A port's GUID is the node's, with the port's number here. */
#define CPORT_GUID_PORT			GENMASK_ULL(34, 32)

/* The reply to CPORT_WHO. */
struct cport_who {
	u8 reserved0;
	u8 level;
	__le16 fixed_options;
	__le16 options;
	__le16 max_message;
	__le64 version;
	__le64 node_guid;
	__le32 traps;
	__le32 reserved1;
};

static_assert(sizeof(struct cport_who) == 32);

/* The reply to CPORT_HOW. */
struct cport_how {
	__le16 logical_states;	/* 4 bits a port */
	__le16 options;
	u8 physical_states[4];
	__le32 traps;
	__le32 raised_traps;
	__le64 level;
	u8 started;
	u8 valid_temperatures;	/* a bit for each */
	__le16 temperatures[3];	/* the chip's, then the cables' */
};

static_assert(sizeof(struct cport_how) == 32);

/* CPORT_START, and its reply, which has what was granted. */
struct cport_start {
	u8 function;		/* 0 */
	u8 level;		/* 0 */
	__le16 options;
	__le32 traps;
};

/* CPORT_TRAP and CPORT_TRAP_REPRESS. A trap does not come again until it is repressed. */
struct cport_trap {
	__le32 traps;
	__le32 reserved;
};

/*
 * A 9B MAD follows the headers of a UD packet: LRH, BTH and DETH.
 *
 * The host sends CPORT_MAD_9B to ask the firmware's subnet or performance
 * agent. Its headers are 0 but for the source QP, and it cuts headers and MAD
 * to CPORT_MAD_MAX bytes. A reply without a MAD means that there is no answer.
 *
 * The firmware sends CPORT_MAD_9B to show each answer of its subnet agent before
 * it goes out, with the method still Get or Set, and also while the host waits
 * for that very answer. The host learns from it, fills in the node description
 * and the system image GUID, and returns all of it as a GetResp.
 *
 * CPORT_UMAD_9B brings a request that is for a manager on the host, such as SMInfo.
 */
#define CPORT_MAD_OFFSET		28
#define CPORT_MAD_SOURCE_QP_OFFSET	24	/* a big-endian 32-bit word */
#define CPORT_MAD_SOURCE_QP		2
#define CPORT_MAD_MAX			2048
#define CPORT_MESSAGE_MAX		(8 + CPORT_MAD_OFFSET + 2048)

#endif
