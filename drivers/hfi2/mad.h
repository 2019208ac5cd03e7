/* SPDX-License-Identifier: GPL-2.0-only */
/* Omni-Path management attributes that the kernel's headers lack. */
#ifndef HFI2_MAD_H
#define HFI2_MAD_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <rdma/opa_port_info.h>
#include <rdma/opa_smi.h>

#define HFI2_ATTR_CONGESTION_INFO	cpu_to_be16(0x008b)
#define HFI2_ATTR_CONGESTION_LOG	cpu_to_be16(0x008f)
#define HFI2_ATTR_CONGESTION_SETTING	cpu_to_be16(0x0090)
#define HFI2_ATTR_CONGESTION_TABLE	cpu_to_be16(0x0091)

#define HFI2_PM_PORT_STATUS		cpu_to_be16(0x0040)
#define HFI2_PM_CLEAR_PORT_STATUS	cpu_to_be16(0x0041)
#define HFI2_PM_DATA_COUNTERS		cpu_to_be16(0x0042)
#define HFI2_PM_ERROR_COUNTERS		cpu_to_be16(0x0043)
#define HFI2_PM_ERROR_INFO		cpu_to_be16(0x0044)

/* Attribute modifiers. */
#define HFI2_MOD_COUNT			GENMASK(31, 24)	/* of ports or of blocks */
#define HFI2_MOD_SM_STARTS		BIT(9)
#define HFI2_MOD_ASYNC			BIT(12)
#define HFI2_MOD_PKEY_BLOCK		GENMASK(10, 0)
#define HFI2_MOD_ARB_SECTION		GENMASK(23, 16)
#define HFI2_MOD_CABLE_ADDRESS		GENMASK(30, 19)
#define HFI2_MOD_CABLE_LAST		GENMASK(18, 13)	/* the length less 1 */
#define HFI2_MOD_DELAY_BLOCK		GENMASK(7, 0)
#define HFI2_MOD_MEMBERS		GENMASK(7, 0)

/* In PortInfo and PortStateInfo. */
#define HFI2_STATES_NEIGHBOR_NORMAL	BIT(4)
#define HFI2_STATES_SM_STARTED		BIT(5)
#define HFI2_WIDTHS_ALL			0xffff
#define HFI2_WIDTHS_ALL_OLD		0x0fff
#define HFI2_NEIGHBOR_HFI		0
#define HFI2_SPEED_50G			BIT(2)
#define HFI2_SPEED_100G			BIT(3)

#define HFI2_MAP_ENTRY			GENMASK(4, 0)	/* an SL, SC or VL */

/* One attribute of an Aggregate. Its data follows. */
struct hfi2_member {
	__be16 id;
	__be16 size;
	__be32 modifier;
};

#define HFI2_MEMBER_QWORDS		GENMASK(6, 0)
#define HFI2_MEMBER_FAILED		BIT(15)

struct hfi2_buffer_table {
	__be16 reserved;
	__be16 shared;
	struct {
		__be16 dedicated;
		__be16 shared;
	} vl[OPA_MAX_VLS];
};

enum hfi2_arb_section {
	HFI2_ARB_LOW,
	HFI2_ARB_HIGH,
	HFI2_ARB_PREEMPT,
	HFI2_ARB_MATRIX,
};

#define HFI2_ARB_BYTES			256

struct hfi2_led_info {
	__be32 on;
	__be32 reserved;
};

#define HFI2_LED_ON			BIT(31)

struct hfi2_congestion_info {
	__be16 flags;
	u8 table_blocks;
	u8 log_entries;
};

struct hfi2_congestion_entry {
	u8 increase;
	u8 reserved;
	__be16 period;
	u8 threshold;
	u8 floor;
};

struct hfi2_congestion_setting {
	__be32 sl_mask;
	__be16 control;
	struct hfi2_congestion_entry sl[OPA_MAX_SLS];
} __packed;

#define HFI2_CONGESTION_BY_SL		BIT(0)

/* An entry is a delay: a packet's time on the wire, shifted right and then multiplied. */
struct hfi2_congestion_table {
	__be16 last;
	__be16 entries[];
};

#define HFI2_DELAY_BLOCK		64	/* entries */
#define HFI2_DELAY_SHIFT		GENMASK(15, 14)
#define HFI2_DELAY_FACTOR		GENMASK(13, 0)

#define HFI2_LOG_OF_ADAPTER		2
#define HFI2_LOG_ENTRIES		96

enum hfi2_service {
	HFI2_SERVICE_RC,
	HFI2_SERVICE_UC,
	HFI2_SERVICE_UD = 3,
};

struct hfi2_log_entry {
	u8 qpn[3];			/* both have their low byte first */
	u8 remote_qpn[3];
	u8 sl_service;			/* the SL is in the high 5 bits */
	u8 reserved;
	__be32 remote_lid;
	__be32 time;
};

struct hfi2_congestion_log {
	u8 type;
	u8 flags;
	__be16 unread;
	__be32 time;
	__le32 unread_sls;
	struct hfi2_log_entry entries[HFI2_LOG_ENTRIES];
};

static_assert(sizeof(struct hfi2_congestion_setting) == 198);
static_assert(sizeof(struct hfi2_congestion_log) == 1548);

struct hfi2_notice {
	u8 type;
	u8 reserved0;
	__be16 producer;
	__be16 number;
	__be16 count;
	__be32 issuer_lid;
	u8 reserved1[20];
	union {
		struct {
			__be32 lid;
			__be32 caps;
			__be16 reserved;
			__be16 caps3;
			__be16 changes;
		} __packed caps;
		struct {
			__be64 guid;
			__be32 lid;
		} __packed system;
		struct {
			__be32 lid;
			__be32 dr_slid;
			u8 method;
			u8 hops;
			__be16 id;
			__be32 modifier;
			__be64 key;
			u8 path[30];
		} __packed mkey;
		struct {
			__be32 slid;
			__be32 dlid;
			__be32 key;
			u8 sl;		/* in the high 5 bits */
			u8 reserved[35];
			__be32 src_qp;
			__be32 dest_qp;
		} __packed pkey;
		u8 details[64];
	};
};

static_assert(sizeof(struct hfi2_notice) == 96);

/*
 * The performance agent's counters come in one order everywhere: 15 of traffic, 9 of
 * errors, and 3 narrow ones. ClearPortStatus names them from bit 31 down.
 */
#define HFI2_PM_TRAFFIC			15
#define HFI2_PM_WIDE_ERRORS		9
#define HFI2_PM_VL_TRAFFIC		13
#define HFI2_PM_VLS			0x80ff

struct hfi2_pm_errors {
	__be64 wide[HFI2_PM_WIDE_ERRORS];
	__be32 recoveries;
	__be32 link_downs;
	u8 uncorrectable;
	u8 quality;			/* in PortStatus only */
	u8 reserved[6];
};

struct hfi2_pm_status {
	u8 port;
	u8 reserved[3];
	__be32 vl_mask;
	__be64 traffic[HFI2_PM_TRAFFIC];
	struct hfi2_pm_errors errors;
	struct {
		__be64 traffic[HFI2_PM_VL_TRAFFIC];
		__be64 discards;
	} vl[];
};

/* The start of every other request. @mask selects VLs, counters or records. */
struct hfi2_pm_select {
	__be64 ports[4];		/* port n is bit n of the last */
	__be32 mask;
	__be32 resolution;
};

#define HFI2_PM_RESOLUTION_INTEGRITY	GENMASK(7, 4)	/* if not 0, shift by 8 more */
#define HFI2_PM_RESOLUTION_RECOVERY	GENMASK(3, 0)	/* if not 0, shift by 2 more */

struct hfi2_pm_data {
	struct hfi2_pm_select select;
	u8 port;
	u8 reserved[3];
	__be32 quality;
	__be64 traffic[HFI2_PM_TRAFFIC];
	__be64 error_sum;
	__be64 vl[][HFI2_PM_VL_TRAFFIC];
};

struct hfi2_pm_error_counters {
	struct hfi2_pm_select select;
	u8 port;
	u8 reserved[7];
	struct hfi2_pm_errors errors;
	__be64 vl_discards[];
};

struct hfi2_pm_bad_pkey {
	u8 status;
	u8 reserved;
	__be16 pkey;
	__be32 slid;
};

struct hfi2_pm_error_info {
	struct hfi2_pm_select select;
	u8 port;
	u8 reserved0[7];
	u8 receive;
	u8 receive_flits[16];
	u8 reserved1[7];
	u8 overrun;
	u8 reserved2[7];
	struct hfi2_pm_bad_pkey pkey_out;
	struct hfi2_pm_bad_pkey pkey_in;
	u8 relay[8];
	u8 uncorrectable;
	u8 reserved3;
	u8 config;
	u8 reserved4[5];
};

static_assert(sizeof(struct hfi2_pm_status) == 216);
static_assert(sizeof(struct hfi2_pm_data) == 176);
static_assert(sizeof(struct hfi2_pm_error_counters) == 136);
static_assert(sizeof(struct hfi2_pm_error_info) == 112);

/* A record's first byte. */
#define HFI2_RECORD_VALID		BIT(7)
#define HFI2_RECORD_CODE		GENMASK(3, 0)
#define HFI2_RECORD_SC			GENMASK(6, 2)

/* The records that Set(ErrorInfo) clears. */
#define HFI2_CLEAR_RECEIVE		BIT(31)
#define HFI2_CLEAR_OVERRUN		BIT(30)
#define HFI2_CLEAR_PKEY_OUT		BIT(29)
#define HFI2_CLEAR_PKEY_IN		BIT(28)
#define HFI2_CLEAR_UNCORRECTABLE	BIT(26)
#define HFI2_CLEAR_CONFIG		BIT(25)

#endif
