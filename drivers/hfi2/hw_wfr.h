/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * WFR, the 100 Gb/s chip: its register map, its link controller (an 8051) and its
 * firmware files. Fields that JKR shares are in hw.h.
 */
#ifndef HFI2_HW_WFR_H
#define HFI2_HW_WFR_H

#include "hw.h"

#define WFR_PCI_VENDOR			0x8086
#define WFR_PCI_DEVICE			0x24f0
#define WFR_PCI_DEVICE_PACKAGE		0x24f1	/* in a CPU's package; it has no EPROM */
#define WFR_BAR_BYTES			0x4000000
#define WFR_DMA_BITS			48
#define WFR_UNITS			2	/* adapters in a package, at most */
#define WFR_CONTEXTS			160
#define WFR_VECTORS			256
#define WFR_PKEYS			16
#define WFR_RSM_RULES			4
#define WFR_MAX_EAGER			2048	/* entries of one context */
#define WFR_TID_FLOWS			32
#define WFR_CLOCK_PS			1242
#define WFR_CLOCK_MHZ			805
#define WFR_MINOR_B0			0x10	/* earlier steppings need workarounds */

/* The core. */
#define WFR_CORE_COUNTER(n)		(0x000060 + 8 * (n))
#define WFR_CORE_COUNTERS		3
#define WFR_CORE_CNT_TARGET_STALLS	0
#define WFR_CORE_CNT_PIO_STALLS		1
#define WFR_CORE_CNT_CREDIT_STALLS	2	/* for PCIe's posted credits */
#define WFR_DC_CTRL			0x0000b8
#define WFR_DC_CTRL_RESET		BIT_ULL(0)	/* holds the link block in reset */
#define WFR_PCIE_CTRL			0x0000c0
#define WFR_PCIE_SKEW			GENMASK_ULL(5, 0)
#define WFR_PCIE_FAST_MARGIN		GENMASK_ULL(11, 8)	/* at 8 GT/s; bit 0 enables it */
#define WFR_PCIE_SLOW_MARGIN		GENMASK_ULL(15, 12)
#define WFR_MSIX_TABLE			0x100000
#define WFR_MSIX_PENDING		0x110000
#define WFR_MSIX_GRANTED		0x110200
#define WFR_MSIX_CLEAR			0x110400
#define WFR_INT_MAP(n)			(0x110500 + 8 * (n))
#define WFR_INT_BLOCKED(n)		(0x110c00 + 8 * (n))
#define WFR_INT_COUNTER(n)		(0x110d00 + 8 * (n))
#define WFR_INT_COUNTERS		6
#define WFR_INT_CNT_ERROR		0
#define WFR_INT_CNT_SDMA		1
#define WFR_INT_CNT_OTHER		2
#define WFR_INT_CNT_RECV_AVAIL		3
#define WFR_INT_CNT_RECV_URGENT		4
#define WFR_INT_CNT_SEND_CREDIT		5

#define WFR_IRQ_SOURCES			768
#define WFR_IRQ_RECV_ERR		1
#define WFR_IRQ_MISC_ERR		2
#define WFR_IRQ_PIO_ERR			4
#define WFR_IRQ_SDMA_ERR		5
#define WFR_IRQ_EGRESS_ERR		6
#define WFR_IRQ_SEND_ERR		7
#define WFR_IRQ_SDMA_DONE		192
#define WFR_IRQ_SDMA_PROGRESS		208
#define WFR_IRQ_SDMA_IDLE		224
#define WFR_IRQ_PBC			240
#define WFR_IRQ_QSFP(unit)		(242 + (unit))
#define WFR_IRQ_OVERHEAT		244
#define WFR_IRQ_DCC_ERR			248
#define WFR_IRQ_LCB_ERR			249
#define WFR_IRQ_8051			250
#define WFR_IRQ_RECV_AVAIL		256
#define WFR_IRQ_RECV_URGENT		416
#define WFR_IRQ_SEND_CREDIT		576

/* The block that a package's two adapters share. A function reset leaves it alone. */
#define WFR_SBUS_REQUEST		0x400000
#define WFR_SBUS_RECEIVER		GENMASK_ULL(7, 0)
#define WFR_SBUS_ADDRESS		GENMASK_ULL(15, 8)
#define WFR_SBUS_COMMAND		GENMASK_ULL(23, 16)
#define WFR_SBUS_DATA			GENMASK_ULL(63, 32)	/* of the result too */
#define WFR_SBUS_RESET			0x20
#define WFR_SBUS_WRITE			0x21
#define WFR_SBUS_READ			0x22
#define WFR_SBUS_EXECUTE		0x400008
#define WFR_SBUS_EXECUTE_NOW		BIT_ULL(0)
#define WFR_SBUS_EXECUTE_FAST		BIT_ULL(1)	/* each request runs as it is written */
#define WFR_SBUS_RESULT			0x400010
#define WFR_SBUS_DONE			BIT_ULL(0)
#define WFR_SBUS_VALID			BIT_ULL(1)
#define WFR_SBUS_CODE			GENMASK_ULL(4, 2)
#define WFR_SBUS_CODE_READ		4
#define WFR_SBUS_COUNTS			0x400018
#define WFR_SBUS_STARTED		GENMASK_ULL(15, 0)
#define WFR_SBUS_FINISHED		GENMASK_ULL(31, 16)
#define WFR_MUTEX			0x400040	/* write BIT(unit), read it back; 0 frees */
#define WFR_DRIVE_STRENGTH		0x400048
#define WFR_THERM_POLL			0x400050
#define WFR_THERM			0x400058	/* in quarters of a degree */
#define WFR_THERM_NOW			GENMASK_ULL(12, 2)
#define WFR_THERM_ALARMS		GENMASK_ULL(15, 13)
#define WFR_THERM_CRITICAL		GENMASK_ULL(28, 18)
#define WFR_THERM_LOW			GENMASK_ULL(44, 34)
#define WFR_THERM_HIGH			GENMASK_ULL(60, 50)

/* Claims in HFI2_ASIC_SCRATCH(0), changed under WFR_MUTEX. Unit 1's are 8 bits higher. */
#define WFR_CLAIM_SBUS			BIT_ULL(0)
#define WFR_CLAIM_EPROM			BIT_ULL(1)
#define WFR_CLAIM_I2C(unit)		BIT_ULL(2 + (unit))
#define WFR_CLAIM_UNIT_SHIFT		8
#define WFR_CLAIM_THERM_READY		BIT_ULL(16)	/* for both units */

/* Receivers on the SBus. */
#define WFR_SBUS_FABRIC(unit, lane)	(0x01 + 0x27 * (unit) + (lane))
#define WFR_SBUS_PCIE(unit, lane)	(0x08 + 0x27 * (unit) + 2 * (lane))
#define WFR_SBUS_PCIE_CODER(unit, lane)	(0x09 + 0x27 * (unit) + 2 * (lane))
#define WFR_SBUS_THERM			0x4f
#define WFR_SBUS_ALL_PCIE		0xe0
#define WFR_SBUS_ALL_FABRIC		0xe1
#define WFR_SBUS_PCIE_GROUP(unit)	(0xe2 + (unit))
#define WFR_SBUS_FABRIC_GROUP(unit)	(0xe4 + (unit))
#define WFR_SBUS_MASTER			0xfd
#define WFR_LANES			4
#define WFR_PCIE_LANES			16

/* Addresses in a fabric SerDes, and what is written to them. */
#define WFR_SERDES_IMEM			0x00
#define WFR_SERDES_IMEM_OPEN		0x40000000
#define WFR_SERDES_CTRL			0x07
#define WFR_SERDES_CTRL_RESET		0x11
#define WFR_SERDES_CTRL_STOPPED		0x10
#define WFR_SERDES_CTRL_RUN		0x02
#define WFR_SERDES_INT_OFF		0x08
#define WFR_SERDES_CODE			0x0a	/* 4 bytes of firmware a write */
#define WFR_SERDES_ECC			0x0b
#define WFR_SERDES_ECC_ON		0x000c0000
#define WFR_SERDES_GROUPS		0xfd
#define WFR_SERDES_GROUP1		GENMASK(11, 4)
#define WFR_SERDES_GROUP2		GENMASK(23, 16)

/* Addresses in the SBus's master. It keeps the PCIe SerDes' next code in its data memory. */
#define WFR_MASTER_CTRL			0x01
#define WFR_MASTER_CTRL_STOPPED		0x040
#define WFR_MASTER_CTRL_RESET		0x0c0
#define WFR_MASTER_CTRL_RUN		0x140
#define WFR_MASTER_CTRL_OPEN_CODE	0x240
#define WFR_MASTER_CTRL_OPEN_DATA	0xd40
#define WFR_MASTER_ADDRESS		0x03
#define WFR_MASTER_ADDRESS_START	0x80000000
#define WFR_MASTER_DATA			0x04	/* each word of the file has its own address */
#define WFR_MASTER_PAUSE		0x05
#define WFR_MASTER_CODE			0x14
#define WFR_MASTER_ECC			0x16	/* takes WFR_SERDES_ECC_ON */

/* In a PCIe lane's coder. The value spares it a false framing error. */
#define WFR_CODER_CTRL			0x03
#define WFR_CODER_CTRL_8GT		0x00022132

/* The logic that gives the PCIe SerDes their code, and then a list of orders that ends with 0. */
#define WFR_SWAP			0x400100
#define WFR_SWAP_UNITS			GENMASK_ULL(1, 0)	/* in the status: done */
#define WFR_SWAP_RECEIVER		GENMASK_ULL(9, 2)
#define WFR_SWAP_AT_RESET		BIT_ULL(10)	/* of the PCI bus */
#define WFR_SWAP_US			GENMASK_ULL(31, 12)
#define WFR_SWAP_STATUS			0x400108
#define WFR_SWAP_ERROR			GENMASK_ULL(4, 2)
#define WFR_SWAP_ERROR_SIGNATURE	3
#define WFR_SWAP_ORDER(n)		(0x400180 + 8 * (n))
#define WFR_SWAP_ORDERS			8	/* that are known to exist */
#define WFR_ORDER_BIT_RATE		0x060050	/* 80 times the reference clock */
#define WFR_ORDER_FIXED_GAINS		0x265b09
#define WFR_ORDER_CALIBRATE		0x265202
#define WFR_ORDER_HIGH_GAIN		0x260000	/* these four take a byte */
#define WFR_ORDER_LOW_GAIN		0x260100
#define WFR_ORDER_DC_GAIN		0x260200
#define WFR_ORDER_BANDWIDTH		0x265500

/* The PCIe controller's own part of the configuration space. */
#define WFR_PCI_LANE_ERRORS		0x150
#define WFR_PCI_FORCE_LINK		0x708
#define WFR_PCI_FORCE_LINK_QUIET	0x10000000	/* fewer power messages */
#define WFR_PCI_GEN3			0x890
#define WFR_PCI_GEN3_EIEOS		BIT(10)
#define WFR_PCI_EQ_RANGE		0x894
#define WFR_PCI_EQ_LOW_FREQUENCY	GENMASK(5, 0)
#define WFR_PCI_EQ_FULL_SWING		GENMASK(11, 6)
#define WFR_PCI_EQ_CURSORS		0x898	/* of the preset in WFR_PCI_EQ_INDEX */
#define WFR_PCI_EQ_PRE			GENMASK(5, 0)
#define WFR_PCI_EQ_MAIN			GENMASK(11, 6)
#define WFR_PCI_EQ_POST			GENMASK(17, 12)
#define WFR_PCI_EQ_INDEX		0x89c
#define WFR_PCI_EQ_PRESETS		11
#define WFR_PCI_EQ_STATUS		0x8a4
#define WFR_PCI_EQ_ILLEGAL		BIT(0)
#define WFR_PCI_EQ_CTRL			0x8a8
#define WFR_PCI_EQ_CTRL_MODE		0x30	/* how phases 2 and 3 time out */
#define WFR_PCI_EQ_REQUESTS		GENMASK(18, 8)	/* a bit for each preset */

/* The pins of a cable's cage. An I2C line is pulled low by making it an output. */
#define WFR_QSFP(unit)			(0x400240 + 0x40 * (unit))
#define WFR_QSFP_IN			0x00
#define WFR_QSFP_DRIVE			0x08
#define WFR_QSFP_INVERT			0x10	/* the status notes a pin's fall, not its rise */
#define WFR_QSFP_OUT			0x18
#define WFR_QSFP_ENABLE			0x20
#define WFR_QSFP_STATUS			0x28
#define WFR_QSFP_CLEAR			0x30
#define WFR_QSFP_FORCE			0x38
#define WFR_QSFP_SCL			BIT_ULL(0)
#define WFR_QSFP_SDA			BIT_ULL(1)
#define WFR_QSFP_RESET_N		BIT_ULL(2)
#define WFR_QSFP_INT_N			BIT_ULL(3)
#define WFR_QSFP_PRESENT_N		BIT_ULL(4)
#define WFR_QSFP_PINS			GENMASK_ULL(4, 0)

#define WFR_EPROM_CTRL			0x400300
#define WFR_EPROM_RESET			BIT_ULL(2)
#define WFR_EPROM_RATE			GENMASK_ULL(9, 8)
#define WFR_EPROM_RATE_FULL		2
#define WFR_EPROM_COMMAND		0x400308
#define WFR_EPROM_ADDRESS		GENMASK_ULL(23, 0)
#define WFR_EPROM_OPCODE		GENMASK_ULL(31, 24)
#define WFR_EPROM_NOP			0x00	/* ends a read */
#define WFR_EPROM_READ			0x03
#define WFR_EPROM_WAKE			0xab
#define WFR_EPROM_DATA			0x400310	/* the next 4 bytes */
#define WFR_EPROM_PAGE			256
#define WFR_EPROM_BOARD			0x20000	/* the board's data */
#define WFR_EPROM_BOARD_BYTES		4096
#define WFR_EPROM_SEGMENT		0x20000

/* Later EPROMs end their first segment with a directory of files, and then this. */
struct wfr_eprom_footer {
	__le32 rom_bytes;		/* of the option ROM that starts each segment */
	__le16 files;
	__le16 version;
	__le32 magic;
};

struct wfr_eprom_file {
	__le32 type;
	__le32 address;
	__le32 bytes;
};

#define WFR_EPROM_MAGIC			0x6d727065
#define WFR_EPROM_FILE_BOARD		2

/* The board's data is the magic, its length in words, and records. */
#define WFR_BOARD_MAGIC			0x3d4f5041
#define WFR_BOARD_FORMAT4_WORDS		132
#define WFR_RECORD_INDEX		GENMASK(5, 0)	/* 0: the places of the table's fields */
#define WFR_RECORD_WORDS		GENMASK(27, 16)
#define WFR_RECORD_TABLE		GENMASK(31, 28)
#define WFR_PLACE_FIRST_BIT		GENMASK(14, 0)
#define WFR_PLACE_BITS			GENMASK(31, 16)
#define WFR_TABLE_SYSTEM		1
#define WFR_SYSTEM_FORMAT		6
#define WFR_SYSTEM_POWER_CLASS		9
#define WFR_SYSTEM_CABLE_LOSS		11
#define WFR_TABLE_PORT			2
#define WFR_PORT_TABLE_WORDS		4	/* for each unit */
#define WFR_PORT_FIELD_TYPE		1
#define WFR_PORT_FIELD_LOCAL_LOSS	3
#define WFR_PORT_FIELD_REMOTE_LOSS	13
#define WFR_PORT_FIELD_TX_PRESET	14	/* and 15, for a module with an equalizer */
#define WFR_PORT_FIELD_RX_PRESET	16
/* Presets for active modules, a word each. These tables' fields are numbered from 1. */
#define WFR_TABLE_RX_PRESETS		3
#define WFR_TABLE_TX_PRESETS		4
#define WFR_TABLES			5

enum wfr_rx_preset_field {
	WFR_RX_SET_RETIMER,
	WFR_RX_SET_EMPHASIS,
	WFR_RX_SET_AMPLITUDE,
	WFR_RX_RETIMER,
	WFR_RX_EMPHASIS,
	WFR_RX_AMPLITUDE,
	WFR_RX_FIELDS
};

/* The first three are for our own SerDes. */
enum wfr_tx_preset_field {
	WFR_TX_PRE,
	WFR_TX_ATTENUATION,
	WFR_TX_POST,
	WFR_TX_SET_RETIMER,
	WFR_TX_SET_EQUALIZER,
	WFR_TX_RETIMER,
	WFR_TX_EQUALIZER,
	WFR_TX_FIELDS
};

enum wfr_port_type {
	WFR_PORT_UNKNOWN,
	WFR_PORT_DISCONNECTED,
	WFR_PORT_FIXED,
	WFR_PORT_VARIABLE,
	WFR_PORT_QSFP,
};

/* In a CPU's package, scratch registers 0 and 1 have it. The fields are unit 0's. */
#define WFR_SCRATCH_VERSION		GENMASK_ULL(47, 44)
#define WFR_SCRATCH_CHECKSUM		GENMASK_ULL(63, 48)
#define WFR_SCRATCH_PORT_TYPE		GENMASK_ULL(3, 0)	/* unit 1: 16 bits higher */
#define WFR_SCRATCH_LOCAL_LOSS		GENMASK_ULL(9, 4)
#define WFR_SCRATCH_REMOTE_LOSS		GENMASK_ULL(15, 10)
#define WFR_SCRATCH_CABLE_LOSS		GENMASK_ULL(39, 32)	/* unit 1: 8 bits higher */
/* Register 2 + unit has the rest. Each preset's fields are given as masks, in their order. */
#define WFR_SCRATCH_POWER_CLASS		GENMASK_ULL(3, 0)
#define WFR_SCRATCH_TX_PRESET		GENMASK_ULL(24, 4)
#define WFR_SCRATCH_TX_PRESET_EQ	GENMASK_ULL(45, 25)
#define WFR_SCRATCH_RX_PRESET		GENMASK_ULL(61, 46)
#define WFR_SCRATCH_TX_FIELDS		{ 0xf, 0x1f0, 0x1f0000, 0x200, 0x400, 0x800, 0xf000 }
#define WFR_SCRATCH_RX_FIELDS		{ 0x1, 0x2, 0x4, 0x8, 0xf0, 0x300 }

/* The engine that checks firmware's signature. */
#define WFR_RSA_R2			0x500000
#define WFR_RSA_SIGNATURE		0x500200
#define WFR_RSA_MODULUS			0x500400
#define WFR_RSA_BYTES			256
#define WFR_SHA_PRELOAD			0x500a00	/* takes the file's header */
#define WFR_RSA_COMMAND			0x500a08
#define WFR_RSA_INIT			1
#define WFR_RSA_START			2
#define WFR_RSA_MU			0x500a10
#define WFR_FW_CTRL			0x501000
#define WFR_FW_8051_LOADED		BIT_ULL(1)
#define WFR_FW_RSA_STATUS		GENMASK_ULL(3, 2)
#define WFR_MISC_ERR			0x502000
#define WFR_MISC_ERR_KEY		BIT_ULL(4)
#define WFR_MISC_ERR_SIGNATURE		BIT_ULL(5)

enum wfr_rsa_status {
	WFR_RSA_IDLE,
	WFR_RSA_BUSY,
	WFR_RSA_DONE,
	WFR_RSA_FAILED,
};

/* A firmware file. The code follows. */
struct wfr_firmware {
	__le32 type;
	__le32 header_dwords;		/* up to r2 */
	__le32 version;
	__le32 id;
	__le32 vendor;
	__le32 date;
	__le32 dwords;			/* of the file, without r2 and mu */
	__le32 key_dwords;
	__le32 modulus_dwords;
	__le32 exponent_dwords;
	__le32 reserved[22];
	u8 modulus[WFR_RSA_BYTES];
	u8 exponent[4];
	u8 signature[WFR_RSA_BYTES];
	u8 r2[WFR_RSA_BYTES];
	u8 mu[8];
};

#define WFR_FIRMWARE_TYPE		6
#define WFR_FIRMWARE_HEADER_DWORDS	0xa1
#define WFR_FIRMWARE_VERSION		0x10000
#define WFR_FIRMWARE_PRELOAD		128	/* bytes that are signed with the code */

/* The link block's port logic. */
#define WFR_DCC_RESET			0x600000
#define WFR_DCC_RESET_LINK		GENMASK_ULL(2, 0)	/* the LCB and the packet engines */
#define WFR_DCC_RESET_LCB		BIT_ULL(0)
#define WFR_DCC_RESET_RECEIVE		BIT_ULL(2)
#define WFR_DCC_RESET_8051		BIT_ULL(3)
#define WFR_DCC_RESET_CLOCK_ON		BIT_ULL(4)
#define WFR_PORT_CONFIG			0x600008
#define WFR_PORT_MTU			GENMASK_ULL(34, 32)	/* enum opa_mtu */
#define WFR_PORT_STATE			GENMASK_ULL(50, 48)	/* enum hfi2_link_state */
#define WFR_PORT_LID			0x600010
#define WFR_PORT_LID_VALUE		GENMASK_ULL(15, 0)
#define WFR_PORT_LID_MASK		GENMASK_ULL(31, 16)
#define WFR_RECV_SC_TO_VL(n)		(0x600028 + 8 * (n))	/* 2, with 4 bits an SC */
#define WFR_LED				0x600040
#define WFR_LED_RATE			GENMASK_ULL(3, 0)
#define WFR_LED_MANUAL			BIT_ULL(4)
#define WFR_DCC_ERR			0x600050
#define WFR_DCC_ERR_UNCORRECTABLE	BIT_ULL(13)
#define WFR_DCC_ERR_LINK		BIT_ULL(19)
#define WFR_DCC_ERR_HOST_BLOCKED	BIT_ULL(39)
#define WFR_DCC_ERR_8051_BLOCKED	BIT_ULL(40)
#define WFR_DCC_ERR_CONFIG		BIT_ULL(54)
#define WFR_DCC_ERR_RECEIVE		BIT_ULL(55)
#define WFR_DCC_INFO_RECV		0x600078
#define WFR_DCC_INFO_HEADER(n)		(0x600080 + 8 * (n))
#define WFR_DCC_INFO_CONFIG		0x600090
#define WFR_DCC_INFO_UNCORRECTABLE	0x600098

/* Its counters. Data is in flits of 8 bytes. Those by VL have 0 to 7, then VL15 as 8. */
#define WFR_CNT_UNCORRECTABLE		0x600100
#define WFR_CNT_RECV_ERRORS		0x600108
#define WFR_CNT_CONFIG_ERRORS		0x600110
#define WFR_CNT_REMOTE_ERRORS		0x600118
#define WFR_CNT_DROPPED			0x600120
#define WFR_CNT_SENT_MULTICAST		0x600128
#define WFR_CNT_RECV_MULTICAST		0x600130
#define WFR_CNT_SENT_CORRECTED		0x600138
#define WFR_CNT_RECV_CORRECTED		0x600140
#define WFR_CNT_RECV_FLOW_CONTROL	0x600180
#define WFR_CNT_SENT_FLOW_CONTROL	0x600188
#define WFR_CNT_SENT_DATA		0x600190
#define WFR_CNT_RECV_DATA		0x600198
#define WFR_CNT_SENT_PACKETS		0x6001a0
#define WFR_CNT_RECV_PACKETS		0x6001a8
#define WFR_CNT_VL_RECV_DATA(n)		(0x6001b0 + 8 * (n))
#define WFR_CNT_VL_RECV_PACKETS(n)	(0x6001f8 + 8 * (n))
#define WFR_CNT_RECV_FECN		0x600240
#define WFR_CNT_VL_RECV_FECN(n)		(0x600248 + 8 * (n))
#define WFR_CNT_RECV_BECN		0x600290
#define WFR_CNT_VL_RECV_BECN(n)		(0x600298 + 8 * (n))
#define WFR_CNT_RECV_BUBBLE		0x6002e0
#define WFR_CNT_VL_RECV_BUBBLE(n)	(0x6002e8 + 8 * (n))
#define WFR_CNT_MARK_FECN		0x600330
#define WFR_CNT_VL_MARK_FECN(n)		(0x600338 + 8 * (n))
#define WFR_CNT_VLS			9

/* The link control block. The host may touch it only while WFR_ACCESS_LCB is set. */
#define WFR_LCB				0x601000
#define WFR_LCB_BYTES			0x1000
#define WFR_LCB_RUN			0x601000
#define WFR_LCB_TX_FIFO_RESET		0x601008
#define WFR_LCB_TX_FIFO_ADDRESS		0x601010
#define WFR_LCB_RX_FIFO_ADDRESS		0x601018
#define WFR_LCB_IGNORE_LOST_CLOCK	0x601020
#define WFR_LCB_REINIT_FOLLOWER		0x601030
#define WFR_LCB_SKIP_STALL		0x601040
#define WFR_LCB_CRC_MODE		0x601058
#define WFR_LCB_LANE_CLOCK		0x601060
#define WFR_LCB_LOOPBACK		0x6010f8
#define WFR_LCB_LANE_WIDTH		0x601100
#define WFR_LCB_CLOCK_COUNTER		0x601110
#define WFR_LCB_KILL_ENABLE		0x601120
#define WFR_LCB_KILL_ON_ECC		(BIT_ULL(20) | BIT_ULL(22))
#define WFR_LCB_ALLOW_UP		0x601128
#define WFR_LCB_ERR_STATUS		0x601300
#define WFR_LCB_ERR_CLEAR		0x601308
#define WFR_LCB_ERR_ENABLE		0x601310
#define WFR_LCB_CRC_ERRORS		0x601320
#define WFR_LCB_LANE_CRC_ERRORS(lane)	(0x601328 + 8 * (lane))
#define WFR_LCB_MULTI_CRC_ERRORS	0x601348	/* on several lanes at once */
#define WFR_LCB_TX_REPLAYS		0x601350
#define WFR_LCB_RX_REPLAYS		0x601358
#define WFR_LCB_SEQ_CRC_ERRORS		0x601360
#define WFR_LCB_ESCAPES(n)		(0x601368 + 8 * (n))	/* 3 */
#define WFR_LCB_PEER_REINITS		0x601380
#define WFR_LCB_CORRECTED		0x601388
#define WFR_LCB_OTHER_ERRORS		0x601390
#define WFR_LCB_GOOD_TRANSFERS		0x601400
#define WFR_LCB_ACCEPTED_TRANSFERS	0x601408
#define WFR_LCB_RECV_FLITS		0x601410
#define WFR_LCB_SENT_FLITS		0x601418
#define WFR_LCB_CLOCKS			0x601420
#define WFR_LCB_TRANSFER_ACTIVE		0x601468
#define WFR_LCB_ROUND_TRIP		0x6014b0
#define WFR_LCB_FLIT_CREDITS		0x601580
#define WFR_LCB_PAUSES			0x6015f8
#define WFR_LCB_TX_CORRECTED		0x601600
#define WFR_LCB_TX_UNCORRECTABLE	0x601608

enum wfr_crc_mode {
	WFR_CRC_16,
	WFR_CRC_14,
	WFR_CRC_48,
	WFR_CRC_BY_LANE,
};

/* The 8051. */
#define WFR_RAM_SETUP			0x602000
#define WFR_RAM_CODE			BIT_ULL(0)	/* else data */
#define WFR_RAM_ADVANCE			BIT_ULL(8)
#define WFR_RAM_CTRL			0x602008
#define WFR_RAM_ADDRESS			GENMASK_ULL(14, 0)
#define WFR_RAM_READ			BIT_ULL(16)
#define WFR_RAM_WRITE			BIT_ULL(24)
#define WFR_RAM_WRITE_DATA		0x602010
#define WFR_RAM_STATUS			0x602018
#define WFR_RAM_DONE			BIT_ULL(16)
#define WFR_RAM_READ_DATA		0x602020
#define WFR_RAM_CODE_BYTES		0x8000
#define WFR_RAM_DATA_BYTES		0x1000
/* Write the command, write it again with WFR_CMD_GO, await the reply, then write 0. */
#define WFR_CMD				0x602028
#define WFR_REPLY			0x602030
#define WFR_CMD_GO			BIT_ULL(0)	/* in the reply: done */
#define WFR_CMD_CODE			GENMASK_ULL(15, 8)	/* in the reply: the status */
#define WFR_CMD_DATA			GENMASK_ULL(63, 16)
#define WFR_CMD_SUCCESS			2
#define WFR_LOCAL_GUID			0x602038
#define WFR_REMOTE_GUID			0x602040
#define WFR_REMOTE_NODE_TYPE		0x602048	/* 0: an adapter, 1: a switch */
#define WFR_LOCAL_SECURITY		0x602050
#define WFR_REMOTE_SECURITY		0x602058
#define WFR_8051_STATE			0x602060
#define WFR_8051_PHY			GENMASK_ULL(7, 0)
#define WFR_8051_FIRMWARE		GENMASK_ULL(23, 16)
#define WFR_8051_READY			0xa0
#define WFR_8051_RESET			0x602068
#define WFR_8051_RESET_CPU		BIT_ULL(0)
#define WFR_8051_RESET_ALL		GENMASK_ULL(4, 0)
#define WFR_8051_MODE			0x602070
#define WFR_8051_INFO			0x6020d8	/* read once for each WFR_8051_ERR_INFO */
#define WFR_8051_MESSAGES		GENMASK_ULL(15, 0)
#define WFR_8051_FAILURES		GENMASK_ULL(47, 16)
#define WFR_8051_ERR_STATUS		0x6020e0
#define WFR_8051_ERR_CLEAR		0x6020e8
#define WFR_8051_ERR_ENABLE		0x6020f0
#define WFR_8051_ERR_INFO		BIT_ULL(0)
#define WFR_8051_ERR_HEARTBEAT		BIT_ULL(1)
#define WFR_ACCESS			0x602110
#define WFR_ACCESS_LCB			BIT_ULL(0)
#define WFR_ACCESS_DCC			BIT_ULL(1)
/* The 8051's requests to the host, laid out like commands, with 16 bits of data. */
#define WFR_HOST_REPLY			0x602118
#define WFR_HOST_REQUEST		0x602120
#define WFR_HOST_LCB_RESET		0x07
#define WFR_HOST_CONFIG_DONE		0xfe
#define WFR_HOST_ECHO			0xff
#define WFR_HOST_UNSUPPORTED		3	/* a status */
#define WFR_REMOTE_PORT			0x602130

enum wfr_command {
	WFR_CMD_LOAD_CONFIG = 1,
	WFR_CMD_READ_CONFIG,
	WFR_CMD_SET_PHY,
	WFR_CMD_SEND_IDLE,
	WFR_CMD_LCB_OWNER,
	WFR_CMD_READ_IDLE,
	WFR_CMD_READ_LCB,		/* the data is (address - WFR_LCB) / 8 */
	WFR_CMD_WRITE_LCB,
};

#define WFR_CONFIG_VALUE		GENMASK_ULL(31, 0)
#define WFR_CONFIG_LANE			GENMASK_ULL(39, 32)
#define WFR_CONFIG_FIELD		GENMASK_ULL(47, 40)
#define WFR_SET_PHY_STATE		GENMASK_ULL(7, 0)
#define WFR_SET_PHY_REASON		GENMASK_ULL(15, 8)	/* told to the neighbour */
#define WFR_LCB_TO_HOST			BIT_ULL(40)
#define WFR_LCB_TO_8051			BIT_ULL(41)
#define WFR_IDLE_TYPE			GENMASK_ULL(3, 0)
#define WFR_IDLE_PAYLOAD		GENMASK_ULL(47, 8)
#define WFR_IDLE_SMA			3
#define WFR_IDLE_SMA_ARMED		1
#define WFR_IDLE_SMA_ACTIVE		2

/* Physical states. The low 4 bits are a substate. */
#define WFR_PHY_MAJOR			0xf0
#define WFR_PHY_POLLING			0x20
#define WFR_PHY_DISABLED		0x30
#define WFR_PHY_TRAINING		0x40
#define WFR_PHY_VERIFY_CAP		0x46
#define WFR_PHY_UP			0x50
#define WFR_PHY_OFFLINE			0x90

/* WFR_8051_MESSAGES */
#define WFR_MSG_REQUEST_DONE		BIT(0)
#define WFR_MSG_SMA			BIT(2)
#define WFR_MSG_HOST_REQUEST		BIT(5)
#define WFR_MSG_VERIFY_CAP		BIT(6)
#define WFR_MSG_LINK_UP			BIT(7)
#define WFR_MSG_LINK_DOWN		BIT(8)
#define WFR_MSG_DOWNGRADED		BIT(9)
/* WFR_8051_FAILURES */
#define WFR_FAIL_UNKNOWN_FRAME		BIT(1)
#define WFR_FAIL_TRAINING		GENMASK(13, 5)
#define WFR_FAIL_VERIFY_CAP		BIT(9)

/* Settings of 32 bits, by lane or general. They can also be read from the data RAM. */
#define WFR_GENERAL			4	/* as the lane */
#define WFR_GENERAL_FIELDS		0x17
#define WFR_LANE_FIELDS			8
#define WFR_GENERAL_ADDRESS(field)	(4 * (field))
#define WFR_LANE_ADDRESS(lane, field)	(0x5c + 32 * (lane) + 4 * (field))

#define WFR_LANE_TX_EQ			0x00
#define WFR_TX_EQ_PRE			GENMASK(7, 0)
#define WFR_TX_EQ_ATTENUATION		GENMASK(15, 8)
#define WFR_TX_EQ_POST			GENMASK(23, 16)
#define WFR_TX_EQ_LOW_POWER		0x0e000000	/* for a module below class 4 */
#define WFR_LANE_LOSS			0x05
#define WFR_LOSS_OUT			GENMASK(23, 16)	/* dB */
#define WFR_LOSS_IN			GENMASK(31, 24)
#define WFR_CFG_OPTIMIZE		0x00
#define WFR_CFG_TUNING			0x02
#define WFR_TUNING_METHOD		GENMASK(31, 24)
#define WFR_CFG_CABLE			0x03
#define WFR_CABLE_FEATURES		GENMASK(7, 0)
#define WFR_CABLE_EQUALIZER		BIT(2)
#define WFR_CABLE_RETIMER		BIT(5)
#define WFR_CFG_TX			0x06
#define WFR_TX_LANES			GENMASK(7, 0)
#define WFR_TX_RATE			GENMASK(31, 24)	/* 1: 12.5 Gb/s a lane, 2: 25, 3: both */
#define WFR_CFG_LOCAL_PHY		0x07
#define WFR_PHY_POWER			GENMASK(3, 0)
#define WFR_PHY_UPDATES			BIT(4)
#define WFR_CFG_LOCAL_FABRIC		0x08
#define WFR_FABRIC_AU			GENMASK(2, 0)	/* a credit is 8 << n bytes */
#define WFR_FABRIC_Z			BIT(3)
#define WFR_FABRIC_CU			GENMASK(6, 4)
#define WFR_FABRIC_VL15_CREDITS		GENMASK(19, 8)
#define WFR_FABRIC_CRCS			GENMASK(22, 20)	/* 14 bits, 48 bits, by lane */
#define WFR_OFFER_CRC_14		BIT(0)
#define WFR_OFFER_CRC_48		BIT(1)
#define WFR_CFG_LOCAL_WIDTH		0x09
#define WFR_WIDTH_OFFERED		GENMASK(7, 0)	/* bit n: n + 1 lanes */
#define WFR_WIDTH_RX			GENMASK(11, 8)	/* lanes in use, once trained */
#define WFR_WIDTH_TX			GENMASK(15, 12)
#define WFR_WIDTH_REMOTE_RATE		GENMASK(23, 16)
#define WFR_WIDTH_LCB_RESET		BIT(27)	/* the host serves WFR_HOST_LCB_RESET */
#define WFR_CFG_LOCAL_DEVICE		0x0a
#define WFR_DEVICE_REVISION		GENMASK(7, 0)
#define WFR_DEVICE_ID			GENMASK(23, 8)
#define WFR_CFG_HOST			0x0b
#define WFR_HOST_VERSION		GENMASK(23, 16)	/* 1 */
#define WFR_CFG_LOCAL_LNI		0x0c
#define WFR_LNI_RX_LANES		GENMASK(23, 16)
#define WFR_CFG_REMOTE_LNI		0x0d
#define WFR_LNI_MGMT_ALLOWED		BIT(23)
#define WFR_CFG_VERSION			0x0e
#define WFR_VERSION_MINOR		GENMASK(23, 16)
#define WFR_VERSION_MAJOR		GENMASK(31, 24)
#define WFR_CFG_REMOTE_PHY		0x0f
#define WFR_CFG_REMOTE_FABRIC		0x10
#define WFR_CFG_REMOTE_WIDTH		0x11
#define WFR_CFG_LOCAL_LAST_STATE	0x12
#define WFR_CFG_REMOTE_LAST_STATE	0x13
#define WFR_CFG_QUALITY			0x14
#define WFR_QUALITY_REMOTE_REASON	GENMASK(23, 16)
#define WFR_QUALITY			GENMASK(26, 24)
#define WFR_CFG_REMOTE_DEVICE		0x15
#define WFR_CFG_DOWN			0x16
#define WFR_DOWN_REASON			GENMASK(7, 0)
#define WFR_DOWN_LOST			0x0a
#define WFR_DOWN_BY_NEIGHBOUR		0x0b
#define WFR_DOWN_BY_HOST		0x0c
#define WFR_VERSION_PATCH		GENMASK(31, 24)	/* in WFR_CFG_DOWN */

enum wfr_tuning {
	WFR_TUNING_PASSIVE,
	WFR_TUNING_ACTIVE,
	WFR_TUNING_UNKNOWN,
};

/* Receiving. */
#define WFR_RECV_CTRL			0x1000000
#define WFR_RECV_STATUS			0x1000008
#define WFR_RECV_KDETH			0x1000028
#define WFR_RECV_MULTICAST		0x1000030	/* the context for these */
#define WFR_RECV_BYPASS			0x1000038
#define WFR_RECV_BYPASS_CTXT		GENMASK_ULL(7, 0)
#define WFR_RECV_BYPASS_DWORDS		GENMASK_ULL(20, 16)
#define WFR_RECV_VL15			0x1000048	/* the context for these */
#define WFR_RECV_ERR_INFO		0x1000050
#define WFR_RECV_ERR_INFO_OVERRUN	BIT_ULL(5)
#define WFR_RECV_ERR_INFO_SC		GENMASK_ULL(4, 0)
#define WFR_RECV_ERR			0x1000060
#define WFR_QP_MAP(n)			(0x1000100 + 8 * (n))
#define WFR_RECV_PKEYS(n)		(0x1000200 + 8 * (n))	/* 4 to a register */
#define WFR_RECV_COUNTER32(n)		(0x1000400 + 8 * (n))
#define WFR_RECV_COUNTERS32		24
#define WFR_RECV_CNT_LENGTH		0
#define WFR_RECV_CNT_SHORT		2
#define WFR_RECV_CNT_ICRC		6
#define WFR_RECV_CNT_BAD_END		9
#define WFR_RECV_CNT_BUFFER_FULL	10
#define WFR_RECV_CNT_EAGER_FULL		18
#define WFR_RECV_CNT_BAD_ENTRY		19	/* of the receive array */
#define WFR_RECV_CNT_FLOW_GENERATION	20
#define WFR_RECV_CNT_EAGER_STALLS	22
#define WFR_RECV_CNT_FLOW_SEQUENCE	23
#define WFR_RECV_PACKETS		0x1000500
#define WFR_RECV_DWORDS			0x1000508
#define WFR_RSM_CFG(rule)		(0x1000600 + 8 * (rule))
#define WFR_RSM_SELECT(rule)		(0x1000700 + 8 * (rule))
#define WFR_RSM_MATCH(rule)		(0x1000800 + 8 * (rule))
#define WFR_RSM_MAP(n)			(0x1000900 + 8 * (n))

/* A receive context. Add its number times the stride. */
#define WFR_RC_STRIDE			0x100
#define WFR_RC_CTRL			0x1100000
#define WFR_RC_STATUS			0x1100008
#define WFR_RC_EAGER			0x1100010
#define WFR_RC_EAGER_FIRST		GENMASK_ULL(12, 0)
#define WFR_RC_EAGER_COUNT		GENMASK_ULL(40, 32)
#define WFR_RC_EXPECTED			0x1100018
#define WFR_RC_JOB_KEY			0x1100020
#define WFR_RC_HEADER_ADDRESS		0x1100028
#define WFR_RC_HEADER_COUNT		0x1100030
#define WFR_RC_ENTRY_SIZE		0x1100038
#define WFR_RC_KDETH_DWORDS		0x1100040
#define WFR_RC_TAIL_ADDRESS		0x1100048
#define WFR_RC_TIMEOUT			0x1100050
#define WFR_RC_OVERFLOWS		0x1100058
#define WFR_RC_USER_STRIDE		0x1000
#define WFR_RC_TAIL			0x1300000
#define WFR_RC_HEAD			0x1300008
#define WFR_RC_EAGER_TAIL		0x1300010
#define WFR_RC_EAGER_HEAD		0x1300018
#define WFR_RC_EAGER_OFFSET		0x1300020
#define WFR_RC_FLOW(n)			(0x1300800 + 8 * (n))

#define WFR_ARRAY(n)			(0x1200000 + 8 * (n))
#define WFR_ARRAY_PAGE			GENMASK_ULL(35, 0)
#define WFR_ARRAY_SIZE			GENMASK_ULL(39, 36)	/* 0: no buffer */

#define WFR_RHF_EAGER_INDEX		GENMASK_ULL(26, 16)
#define WFR_RHF_SC4			BIT_ULL(27)
#define WFR_RHF_SEQ			GENMASK_ULL(31, 28)
#define WFR_RHF_ERRORS			GENMASK_ULL(63, 53)
#define WFR_RHF_ERR_LINK		BIT_ULL(55)
#define WFR_RHF_ERR_TYPE		GENMASK_ULL(58, 56)
#define WFR_RHF_ERR_NO_BUFFER		BIT_ULL(59)	/* the header came, the payload did not */
#define WFR_RHF_ERR_LENGTH		BIT_ULL(60)
#define WFR_RHF_ERR_ICRC		BIT_ULL(63)

/* Sending. */
#define WFR_SEND_CTRL			0x1800000
#define WFR_SEND_HIGH_LIMIT		0x1800030
#define WFR_PIO_INIT			0x1800038
#define WFR_PIO_ERR			0x1800040
#define WFR_SDMA_ERR			0x1800060
#define WFR_EGRESS_ERR			0x1800080
#define WFR_SEND_KDETH			0x18000a0
#define WFR_SEND_RATE			0x18000a8
#define WFR_SEND_RATE_GAP		GENMASK_ULL(15, 0)	/* clocks between packets */
#define WFR_SEND_SC_TO_VL(n)		(0x18000b0 + 8 * (n))	/* 4, with a byte an SC */
/* The longest packet in dwords: 12 bits for each of four VLs, and VL15 in the second. */
#define WFR_SEND_LENGTHS(n)		(0x18000d0 + 8 * (n))
#define WFR_SEND_LENGTH_BITS		12
#define WFR_SEND_LENGTH_VL15		GENMASK_ULL(59, 48)
#define WFR_SEND_ERR			0x18000e0
#define WFR_ARB_LOW(n)			(0x1800100 + 8 * (n))
#define WFR_ARB_HIGH(n)			(0x1800180 + 8 * (n))
#define WFR_ARB_ENTRIES			16
#define WFR_ARB_WEIGHT			GENMASK_ULL(7, 0)
#define WFR_ARB_VL			GENMASK_ULL(18, 16)
#define WFR_SEND_CTXT_SET(n)		(0x1800200 + 8 * (n))	/* 8 contexts' credit grouping */
#define WFR_SEND_COUNTER32(n)		(0x1800300 + 8 * (n))
#define WFR_SEND_COUNTERS32		7
#define WFR_SEND_CNT_BAD_VL		0
#define WFR_SEND_CNT_LENGTH		1
#define WFR_SEND_CNT_SIZE		2
#define WFR_SEND_CNT_UNDERRUN		3
#define WFR_SEND_CNT_STALL		4
#define WFR_SEND_CNT_DROPPED		5
#define WFR_SEND_CNT_HEADER		6
#define WFR_SEND_PACKETS		0x1800400
#define WFR_SEND_DWORDS			0x1800408
#define WFR_SEND_WAITS			0x1800410
#define WFR_SEND_VL_DWORDS(n)		(0x1800418 + 8 * (n))
#define WFR_SEND_VL_PACKETS(n)		(0x1800460 + 8 * (n))
#define WFR_SEND_VL_WAITS(n)		(0x18004a8 + 8 * (n))
#define WFR_SEND_COUNTERS64		30

/* Credits for the neighbour's receive buffer. */
#define WFR_CM_CTRL			0x1800500
#define WFR_CM_CTRL_DEFAULT		0x20
#define WFR_CM_CTRL_SIDEBAND		BIT_ULL(3)	/* with the 14-bit CRC */
#define WFR_CM_GLOBAL			0x1800508
#define WFR_CM_GLOBAL_SHARED		GENMASK_ULL(15, 0)
#define WFR_CM_GLOBAL_AU		GENMASK_ULL(18, 16)
#define WFR_CM_GLOBAL_TOTAL		GENMASK_ULL(47, 32)
#define WFR_CM_GLOBAL_DEFAULT		0x94000030000ULL
#define WFR_CM_USED			0x1800510
#define WFR_CM_USED_VL(vl)		BIT_ULL(48 + (vl))
#define WFR_CM_TIMER			0x1800518
#define WFR_CM_LOCAL_AU(n)		(0x1800520 + 8 * (n))	/* 2, with four of 16 bits */
#define WFR_CM_REMOTE_AU(n)		(0x1800530 + 8 * (n))
#define WFR_CM_VL(vl)			(0x1800600 + 8 * (vl))
#define WFR_CM_VL_DEDICATED		GENMASK_ULL(15, 0)
#define WFR_CM_VL_SHARED		GENMASK_ULL(31, 16)
#define WFR_CM_CREDITS			0x880	/* of our own buffer */
#define WFR_CM_AU			3

#define WFR_EGRESS_CTXT(n)		(0x1800800 + 8 * (n))
#define WFR_EGRESS_ENGINE(n)		(0x1800e00 + 8 * (n))
#define WFR_EGRESS_ERR_INFO		0x1800f00
#define WFR_EGRESS_ERR_SOURCE		0x1800f08

/* A send context. */
#define WFR_SC_STRIDE			0x100
#define WFR_SC_CTRL			0x1900000
#define WFR_SC_CTRL_FIRST		GENMASK_ULL(45, 32)	/* block */
#define WFR_SC_STATUS			0x1900008
#define WFR_SC_CREDIT_CTRL		0x1900010
#define WFR_SC_CREDIT_STATUS		0x1900018
#define WFR_SC_CREDIT_ADDRESS		0x1900020
#define WFR_SC_CREDIT_FORCE		0x1900028
#define WFR_SC_ERR			0x1900040
#define WFR_SC_CHECKS			0x1900080

/* From WFR_SC_CHECKS or WFR_SDMA_CHECKS. */
#define WFR_CHECK_ENABLE		0x00
#define WFR_CHECK_VLS			0x08	/* a bit for each VL that is forbidden */
#define WFR_CHECK_JOB_KEY		0x10
#define WFR_CHECK_PKEY			0x18
#define WFR_CHECK_SLID			0x20
#define WFR_CHECK_OPCODE		0x28

/* An SDMA engine. */
#define WFR_SDMA_STRIDE			0x100
#define WFR_SDMA_CTRL			0x1a00000
#define WFR_SDMA_STATUS			0x1a00008
#define WFR_SDMA_RING_ADDRESS		0x1a00010
#define WFR_SDMA_RING			0x1a00018
#define WFR_SDMA_TAIL			0x1a00020
#define WFR_SDMA_HEAD			0x1a00028
#define WFR_SDMA_HEAD_ADDRESS		0x1a00030
#define WFR_SDMA_PRIORITY		0x1a00038
#define WFR_SDMA_IDLE_COUNT		0x1a00040
#define WFR_SDMA_IDLE_RELOAD		0x1a00048	/* clocks to the idle interrupt, or 0 */
#define WFR_SDMA_PROGRESS		0x1a00050	/* descriptors between such interrupts */
#define WFR_SDMA_FETCHED		0x1a00058
#define WFR_SDMA_ENGINE_ERR		0x1a00060
#define WFR_SDMA_CHECKS			0x1a00080
#define WFR_SDMA_MEMORY			0x1a000b0

/* In a descriptor's qw[0]. */
#define WFR_DESC_ADDRESS		GENMASK_ULL(47, 0)
#define WFR_DESC_BYTES			GENMASK_ULL(61, 48)
#define WFR_DESC_LAST			BIT_ULL(62)
#define WFR_DESC_FIRST			BIT_ULL(63)

#define WFR_PBC_BYPASS			BIT_ULL(28)
#define WFR_PBC_BAD_PACKET		BIT_ULL(29)
#define WFR_PBC_SC4			BIT_ULL(30)
#define WFR_PBC_RATE			GENMASK_ULL(47, 32)

#endif
