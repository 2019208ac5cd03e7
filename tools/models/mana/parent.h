/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of the device's interface that only the Ethernet driver and raw
 * packet programs use, and that hw.h therefore leaves out. All little-endian.
 */
#ifndef MANA_PARENT_H
#define MANA_PARENT_H

#include "drivers/mana/hw.h"

/* BAR 0 */
#define REG_DOORBELLS_AT	0x08
#define REG_DOORBELL_STRIDE	0x10
#define REG_MAILBOX_AT		0x18

/* The mailbox starts with the low 48 bits of four page numbers. */
enum mailbox_page {
	MAILBOX_EQ,
	MAILBOX_CQ,
	MAILBOX_RQ,
	MAILBOX_SQ,
	MAILBOX_PAGES
};

#define MAILBOX_SIZE		32
#define MAILBOX_PAGE_BYTES	6
#define MAILBOX_TOP_NIBBLES	24
#define MAILBOX_VECTOR		26
#define MAILBOX_CONTROL		28

#define MAILBOX_OPEN		1
#define MAILBOX_CLOSE		2
#define MAILBOX_IS_REPLY	BIT(7)
#define MAILBOX_STATUS		GENMASK(15, 8)
#define MAILBOX_RESET		BIT(24)

/* The first word of MANA_HW_EQE_INIT_EQ; of _INIT_DATA and _SETTING; of _SERVICE. */
#define INIT_EQ_ID		GENMASK(15, 0)
#define INIT_EQ_PAGE		GENMASK(31, 16)
#define SETTING_VALUE		GENMASK(23, 0)
#define SETTING_KEY		GENMASK(31, 24)
#define SERVICE_TYPE		GENMASK(31, 28)

enum init_key {
	INIT_CQ_ID = 1,
	INIT_RQ_ID,
	INIT_SQ_ID,
	INIT_DEPTH,
	INIT_MAX_REQUEST,
	INIT_MAX_REPLY,
	INIT_CQS,
	INIT_PD,
	INIT_KEY,
	INIT_KEYS_END
};

enum setting_key {
	SETTING_TIMEOUT = 1,
	SETTING_LINK_UP,
	SETTING_LINK_DOWN,
};

enum service_type {
	SERVICE_SUSPEND = 1,
	SERVICE_RESUME,
};

/* The client's bytes in an entry of the channel's SQ. */
struct channel_send {
	__le32 unused[4];
	__le32 cq_id;
	__le32 sq_id;
};

struct channel_cqe {
	__le32 unused0[3];
	__le32 offset;		/* of the receive entry, in bytes */
	__le32 unused1[2];
	__le32 length;
	__le32 unused2[9];
};

#define CMD_QUERY_LINK		0x2000a
#define CMD_LIMIT_RATE		0x2000b
#define CMD_QUERY_PHY		0x2000c

struct query_ethernet_req {
	struct mana_hw_request hdr;
	__le64 caps[4];
	__le32 major, minor, micro;
	__le32 reserved;
};

#define QUERY_ETHERNET_V1_SIZE	72

struct query_ethernet_reply {
	struct mana_hw_reply hdr;
	__le64 caps[4];
	__le16 vports;
	__le16 reserved0;
	__le32 eqs;
	/* Version 2 */
	__le16 max_frame;
	__le16 reserved1[3];
};

struct query_vport_reply {
	struct mana_hw_reply hdr;
	__le32 sqs, rqs;
	__le32 table_size;
	__le32 reserved0;
	u8 mac[6];
	__le16 reserved1;
	__le64 handle;
};

struct query_link_reply {
	struct mana_hw_reply hdr;
	__le32 allowed_mbps;
	__le32 unconfigured;
	__le32 mbps;
	__le32 reserved;
};

enum cast {
	UNICAST,
	BROADCAST,
	MULTICAST,
	CASTS
};

struct traffic {
	__le64 bytes;
	struct {
		__le64 packets, bytes;
	} by_cast[CASTS];
};

struct statistics {
	__le64 rx_no_entry;
	__le64 rx_disabled;
	struct traffic rx;
	__le64 tx_function_disabled;
	__le64 tx_against_policy[7];
	__le64 tx_too_long;
	__le64 tx_invalid;
	struct traffic tx;
	__le64 tx_bad_buffer;
};

struct statistics_reply {
	struct mana_hw_reply hdr;
	__le64 valid;		/* the bits that were asked for */
	struct statistics values;
};

/* The client's bytes in an Ethernet SQ entry. The short form ends before @tag. */
struct ether_send {
	__le32 flags;
	__le32 place;
	__le32 tag;
};

#define TX_FORM			GENMASK(1, 0)
#define TX_FORM_SHORT		0
#define TX_FORM_LONG		1
#define TX_IPV4			BIT(2)
#define TX_IPV6			BIT(3)
#define TX_IP_CHECKSUM		BIT(4)
#define TX_TCP_CHECKSUM		BIT(5)
#define TX_UDP_CHECKSUM		BIT(6)
#define TX_NO_CQE		BIT(7)
#define TX_CQ_ID		GENMASK(31, 8)

#define TX_TRANSPORT_AT		GENMASK(9, 0)
#define TX_SQ_FRAME		GENMASK(23, 10)	/* the same bits of the SQ's id */
#define TX_VPORT_OFFSET		GENMASK(31, 24)

#define TX_INSERT_TAG		BIT(3)
#define TX_PRIORITY		GENMASK(18, 16)
#define TX_DROP_ELIGIBLE	BIT(19)
#define TX_VLAN			GENMASK(31, 20)

enum ether_cqe_type {
	ETHER_RECEIVED = 1,
	ETHER_FENCE = 3,
	ETHER_TRUNCATED = 4,
	ETHER_SENT = 32,
	ETHER_TOO_LONG = 34,
	ETHER_INVALID = 35,
	ETHER_UNREADABLE = 37,
	ETHER_FUNCTION_DISABLED = 38,
};

#define ETHER_CQE_CLIENT	BIT(6)

#define RX_VLAN			GENMASK(11, 0)
#define RX_TAGGED		BIT(12)
#define RX_HASH_TYPE		GENMASK(24, 16)
/* Each has the bit for a bad checksum just above it. */
#define RX_IP_GOOD		BIT(25)
#define RX_TCP_GOOD		BIT(27)
#define RX_UDP_GOOD		BIT(29)

/* Of IPv4. Those of IPv6 are HASH_IPV6_SHIFT higher. */
#define HASH_ADDRESSES		BIT(0)
#define HASH_TCP		BIT(1)
#define HASH_UDP		BIT(2)
#define HASH_IPV6_SHIFT		3
#define HASH_ALL		GENMASK(5, 0)

struct ether_cqe {
	__le32 kind;
	__le32 rx_flags;
	union {
		__le32 length;
		__le32 sent;	/* MANA_HW_CQE_SENT_BLOCK */
	};
	__le32 unused0;
	__le32 hash;
	__le32 unused1[9];
	__le32 rx_offset;
	__le32 source;
};

static_assert(sizeof(struct channel_cqe) == sizeof(struct mana_hw_cqe));
static_assert(sizeof(struct ether_cqe) == sizeof(struct mana_hw_cqe));
static_assert(sizeof(struct statistics_reply) == 256);

#endif
