// SPDX-License-Identifier: GPL-2.0-only
/* CPORT's performance agent. What the model cannot do to a link stays at 0. */

#include "cport.h"

enum pm_attribute {
	PM_CLASS_INFO = 0x01,
	PM_IB_COUNTERS = 0x12,
	PM_IB_COUNTERS_64 = 0x1d,
	PM_STATUS = 0x40,
	PM_CLEAR = 0x41,
	PM_DATA = 0x42,
	PM_ERRORS = 0x43,
	PM_ERROR_INFO = 0x44,
};

/* In the order of PortStatus. ClearPortStatus has counter n at bit 31 - n. */
enum counter {
	SENT_FLITS, RECEIVED_FLITS, SENT_PACKETS, RECEIVED_PACKETS,
	SENT_MULTICASTS, RECEIVED_MULTICASTS,
	DATA_COUNTERS = 15,
	BAD_PKEYS = DATA_COUNTERS,
	DISCARDS = 17,
	RECEIVE_ERRORS = 21,
	WIDE_COUNTERS = 24,
	RECOVERIES = WIDE_COUNTERS, LINK_DOWNS,
	COUNTERS
};

/* A VL has the first four, and its discards come last. */
#define VL_DATA_COUNTERS	13
#define VL_DISCARDS		VL_DATA_COUNTERS
#define VL_COUNTERS		(VL_DISCARDS + 1)
#define VLS			(HFI2_MGMT_VL + 1)
#define KNOWN_VLS		0x80ff

/* Requests that name their ports by a mask of 256 bits, and then have a mask of 32. */
#define PORT_MASK		24
#define SECOND_MASK		32
#define PORT_PART		40

#define IB_DATA			64
#define BEST_QUALITY		5
#define FLIT_BYTES		8
#define ERROR_INFO_BYTES	72

static struct counters {
	u64 port[COUNTERS];
	u64 vl[VLS][VL_COUNTERS];
} all[JKR_PORTS];

/* Where an answer is being written. */
struct pen {
	u8 *at;
	const struct counters *counters;
};

static void put(struct pen *pen, size_t size, u64 value)
{
	store_be(pen->at, size, size < 8 ? MIN(value, BIT(8 * size) - 1) : value);
	pen->at += size;
}

static void put_wide(struct pen *pen, const u64 *values, unsigned int first, unsigned int end)
{
	while (first < end)
		put(pen, 8, values[first++]);
}

static void put_vls(struct pen *pen, u32 mask, unsigned int first, unsigned int end)
{
	unsigned int vl;

	for (vl = 0; vl < VLS; vl++)
		if (mask & BIT(vl))
			put_wide(pen, pen->counters->vl[vl], first, end);
}

/* The last of them is a byte for uncorrectable errors. */
static void put_errors(struct pen *pen)
{
	put_wide(pen, pen->counters->port, DATA_COUNTERS, WIDE_COUNTERS);
	put(pen, 4, pen->counters->port[RECOVERIES]);
	put(pen, 4, pen->counters->port[LINK_DOWNS]);
	put(pen, 1, 0);
}

static unsigned int quality(const struct port *port)
{
	return port->phase == PHASE_UP ? BEST_QUALITY : 0;
}

static enum mad_status port_status(const struct port *port, struct pen *pen)
{
	u32 vls = load_be(pen->at + 4, 4);

	if ((*pen->at && *pen->at != port->index + 1) || vls & ~KNOWN_VLS)
		return MAD_BAD_FIELD;

	put(pen, 1, port->index + 1);
	put(pen, 3, 0);
	put(pen, 4, vls);
	put_wide(pen, pen->counters->port, 0, DATA_COUNTERS);
	put_errors(pen);
	put(pen, 1, quality(port));
	put(pen, 6, 0);
	put_vls(pen, vls, 0, VL_COUNTERS);
	return MAD_OK;
}

static void data_counters(const struct port *port, struct pen *pen, u32 vls)
{
	u64 errors = 0;
	unsigned int i;

	for (i = DATA_COUNTERS; i < COUNTERS; i++)
		errors += pen->counters->port[i];
	put(pen, 7, quality(port));
	put_wide(pen, pen->counters->port, 0, DATA_COUNTERS);
	put(pen, 8, errors);
	put_vls(pen, vls, 0, VL_DATA_COUNTERS);
}

static void clear(struct counters *counters, u32 mask)
{
	unsigned int i, vl;

	for (i = 0; i < COUNTERS; i++) {
		if (!(mask & BIT(31 - i)))
			continue;
		counters->port[i] = 0;
		for (vl = 0; vl < VLS && (i <= RECEIVED_PACKETS || i == DISCARDS); vl++)
			counters->vl[vl][i == DISCARDS ? VL_DISCARDS : i] = 0;
	}
}

static enum mad_status by_port_mask(const struct port *port, u16 attribute, struct pen *pen)
{
	u32 mask = load_be(pen->at + SECOND_MASK, 4);

	if (load_be(pen->at + PORT_MASK, 8) != BIT(port->index + 1) ||
	    ((attribute == PM_DATA || attribute == PM_ERRORS) && mask & ~KNOWN_VLS))
		return MAD_BAD_FIELD;

	pen->at += PORT_PART;
	if (attribute == PM_CLEAR) {
		clear(&all[port->index], mask);
		return MAD_OK;
	}
	put(pen, 1, port->index + 1);
	if (attribute == PM_DATA) {
		data_counters(port, pen, mask);
	} else if (attribute == PM_ERRORS) {
		put(pen, 7, 0);
		put_errors(pen);
		put(pen, 7, 0);
		put_vls(pen, mask, VL_DISCARDS, VL_COUNTERS);
	} else {
		memset(pen->at, 0, ERROR_INFO_BYTES - 1);
		pen->at += ERROR_INFO_BYTES - 1;
	}
	return MAD_OK;
}

static enum mad_status class_info(struct pen *pen, u8 version, size_t len)
{
	memset(pen->at, 0, len);
	pen->at[0] = version;
	pen->at[1] = version;
	/* The InfiniBand form offers counters of 64 bits. An answer may take a second. */
	store_be(pen->at + 2, 2, version == MAD_VERSION_IB ? BIT(9) : 0);
	store_be(pen->at + 4, 4, 18);
	pen->at += len;
	return MAD_OK;
}

static enum mad_status answer_opa(const struct port *port, const u8 *mad, struct pen *pen)
{
	u16 attribute = load_be(mad + MAD_ATTRIBUTE, 2);
	bool set = mad[MAD_METHOD] == MAD_SET;

	if (attribute == PM_CLASS_INFO && !set)
		return class_info(pen, MAD_VERSION_OPA, 80);
	if (attribute < PM_STATUS || attribute > PM_ERROR_INFO ||
	    (set ? attribute != PM_CLEAR && attribute != PM_ERROR_INFO : attribute == PM_CLEAR))
		return MAD_BAD_ATTRIBUTE;
	if (field_get(MAD_MODIFIER_COUNT, load_be(mad + MAD_MODIFIER, 4)) != 1)
		return MAD_BAD_FIELD;
	return attribute == PM_STATUS ? port_status(port, pen) : by_port_mask(port, attribute, pen);
}

/* InfiniBand counts data in words of 4 bytes. */
static void put_ib_traffic(struct pen *pen, size_t size)
{
	const u64 *values = pen->counters->port;

	put(pen, size, values[SENT_FLITS] * FLIT_BYTES / 4);
	put(pen, size, values[RECEIVED_FLITS] * FLIT_BYTES / 4);
	put(pen, size, values[SENT_PACKETS]);
	put(pen, size, values[RECEIVED_PACKETS]);
}

static enum mad_status answer_ib(const struct port *port, const u8 *mad, struct pen *pen)
{
	u16 attribute = load_be(mad + MAD_ATTRIBUTE, 2);
	const u64 *values = pen->counters->port;

	if (mad[MAD_METHOD] == MAD_SET)
		return MAD_BAD_ATTRIBUTE;
	if (attribute == PM_CLASS_INFO)
		return class_info(pen, MAD_VERSION_IB, 72);
	if (attribute != PM_IB_COUNTERS && attribute != PM_IB_COUNTERS_64)
		return MAD_BAD_ATTRIBUTE;
	if (pen->at[1] != port->index + 1)
		return MAD_BAD_FIELD;

	memset(pen->at + 4, 0, MAD_IB_BYTES - IB_DATA - 4);
	if (attribute == PM_IB_COUNTERS_64) {
		pen->at += 8;
		put_ib_traffic(pen, 8);
		put(pen, 8, values[SENT_PACKETS] -
			    MIN(values[SENT_PACKETS], values[SENT_MULTICASTS]));
		put(pen, 8, values[RECEIVED_PACKETS] -
			    MIN(values[RECEIVED_PACKETS], values[RECEIVED_MULTICASTS]));
		put_wide(pen, values, SENT_MULTICASTS, RECEIVED_MULTICASTS + 1);
		return MAD_OK;
	}
	pen->at += 7;
	put(pen, 1, values[LINK_DOWNS]);
	put(pen, 2, values[RECEIVE_ERRORS]);
	pen->at += 4;
	put(pen, 2, values[DISCARDS]);
	pen->at++;
	put(pen, 1, values[BAD_PKEYS]);
	pen->at += 6;
	put_ib_traffic(pen, 4);
	return MAD_OK;
}

size_t pma_answer(const struct port *port, u8 *mad)
{
	bool opa = mad[MAD_BASE_VERSION] == MAD_VERSION_OPA;
	struct pen pen = { mad + (opa ? MAD_HEADER_BYTES : IB_DATA), &all[port->index] };
	enum mad_status status;

	if (mad[MAD_CLASS_VERSION] != (opa ? MAD_VERSION_OPA : MAD_VERSION_IB))
		status = MAD_BAD_VERSION;
	else if (mad[MAD_METHOD] != MAD_GET && mad[MAD_METHOD] != MAD_SET)
		status = MAD_BAD_METHOD;
	else
		status = opa ? answer_opa(port, mad, &pen) : answer_ib(port, mad, &pen);

	mad[MAD_METHOD] = MAD_GET_RESPONSE;
	store_be(mad + MAD_STATUS, 2, status);
	return opa ? (size_t)(pen.at - mad) : MAD_IB_BYTES;
}

static void add(const struct packet *packet, enum counter counter, u64 amount)
{
	struct counters *counters = &all[packet->port];

	counters->port[counter] += amount;
	if (counter <= RECEIVED_PACKETS)
		counters->vl[packet->vl % VLS][counter] += amount;
	else if (counter == DISCARDS)
		counters->vl[packet->vl % VLS][VL_DISCARDS] += amount;
}

void pma_tally(enum tally what, const struct packet *packet)
{
	/* Each counter of what is received follows that of what is sent. */
	bool received = what == TALLY_RECEIVED;

	switch (what) {
	case TALLY_SENT:
	case TALLY_RECEIVED:
		add(packet, SENT_FLITS + received, howmany(packet_bytes(packet), FLIT_BYTES));
		add(packet, SENT_PACKETS + received, 1);
		add(packet, SENT_MULTICASTS + received,
		    !packet->bypass && packet->len >= MIN_PACKET && packet_is_multicast(packet));
		break;
	case TALLY_DISCARDED:
	case TALLY_BLOCKED_VL:
		add(packet, DISCARDS, 1);
		break;
	case TALLY_BAD_LID:
		add(packet, RECEIVE_ERRORS, 1);
		break;
	case TALLY_BAD_PKEY:
		add(packet, BAD_PKEYS, 1);
		break;
	case TALLY_EAGER_FULL:
	case TALLY_EAGER_STALL:
		break;
	}
}

void pma_link_down(const struct port *port)
{
	all[port->index].port[LINK_DOWNS]++;
}

void pma_reset(void)
{
	memset(all, 0, sizeof(all));
}
