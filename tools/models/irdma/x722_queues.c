// SPDX-License-Identifier: GPL-2.0-only
/* The X722's queue contexts, which lie in host memory, and its receive descriptors. */
#include "x722.h"

#define RING_ALIGN		128

/* The contexts of all queues fit the first segment of an HMC that is not the RDMA function's. */
#define WRITE_FIRST_SEGMENT	BIT(31)
#define SEGMENT_VALID		BIT_ULL(0)
#define SEGMENT_DIRECT		BIT_ULL(1)
#define SEGMENT_ADDRESS		GENMASK_ULL(63, 12)
#define SEGMENT_SIZE		(2 << 20)
#define TABLE_UNIT		512

#define TAG_AT			2
#define HASH_AT			4
#define STATUS_AT		8
#define STATUS_DONE		BIT_ULL(0)
#define STATUS_LAST		BIT_ULL(1)
#define STATUS_TAGGED		BIT_ULL(2)
#define STATUS_CHECKED		BIT_ULL(3)
#define STATUS_HASHED		GENMASK_ULL(13, 12)
#define STATUS_BAD_IP		BIT_ULL(22)
#define STATUS_BAD_TRANSPORT	BIT_ULL(23)
#define STATUS_TYPE		GENMASK_ULL(37, 30)
#define STATUS_LEN		GENMASK_ULL(51, 38)

static u64 segment;
static bool tx_open[PORT_QUEUES];

void x722_segment_written(u32 index, u32 value)
{
	u64 given = (u64)port_reg_get(X722_SEGMENT_HIGH) << 32 | port_reg_get(X722_SEGMENT_LOW);

	if (value != WRITE_FIRST_SEGMENT || (given & SEGMENT_VALID && !(given & SEGMENT_DIRECT)))
		violation("not-offered", "queue contexts outside one direct segment");
	else
		segment = given;
}

static bool read_context(u32 table, u32 queue, u8 *context, size_t len)
{
	u64 offset = (u64)port_reg_get(table) * TABLE_UNIT + queue * len;

	if (!(segment & SEGMENT_VALID) || queue >= port_reg_get(table + X722_CONTEXT_COUNT) ||
	    offset + len > SEGMENT_SIZE)
		return refuse("hmc-missing", "queue %u has no context", queue);
	return dma_read((segment & SEGMENT_ADDRESS) + offset, context, len, "a queue's context");
}

static bool open_tx(u32 queue)
{
	u8 context[1 << X722_LOG_TX_CONTEXT];
	struct port_tx_ring ring;
	u16 qset;

	if (!read_context(X722_TX_CONTEXTS, queue, context, sizeof(context)))
		return false;
	ring = (struct port_tx_ring){
		.address = port_context_bits(context, 32, 57) * RING_ALIGN,
		.reports_head = port_context_bits(context, 160, 1),
		.size = port_context_bits(context, 161, 13),
		.head_address = port_context_bits(context, 192, 64),
	};
	qset = port_context_bits(context, 980, 10);
	if (x722_qset_class(qset) < 0)
		return refuse("queue-set", "the port has no queue set %u", qset);
	return port_tx_open(queue, &ring);
}

void x722_tx_enable_written(u32 queue, u32 value)
{
	tx_open[queue] = value & PORT_QUEUE_WANTED && (tx_open[queue] || open_tx(queue));
	if (!tx_open[queue])
		port_tx_close(queue);
	port_reg_set(X722_TX_ENABLE + queue * sizeof(u32),
		     tx_open[queue] ? PORT_QUEUE_WANTED | PORT_QUEUE_ENABLED : 0);
}

bool x722_rx_context(u32 queue, u8 context[PORT_RX_CONTEXT_LEN])
{
	return read_context(X722_RX_CONTEXTS, queue, context, PORT_RX_CONTEXT_LEN);
}

void x722_rx_describe(u8 *descriptor, const struct port_arrival *arrival)
{
	store_le(descriptor + TAG_AT, 2, arrival->tag);
	store_le(descriptor + HASH_AT, 4, arrival->hash);
	store_le(descriptor + STATUS_AT, 8,
		 STATUS_DONE | field_put(STATUS_LAST, arrival->last) |
		 field_put(STATUS_TAGGED, arrival->tagged) |
		 field_put(STATUS_CHECKED, arrival->checked) |
		 (arrival->hashed ? STATUS_HASHED : 0) |
		 field_put(STATUS_BAD_IP, arrival->bad_ip) |
		 field_put(STATUS_BAD_TRANSPORT, arrival->bad_transport) |
		 field_put(STATUS_TYPE, arrival->type) | field_put(STATUS_LEN, arrival->len));
}

void x722_queues_reset(void)
{
	segment = 0;
	memset(tx_open, 0, sizeof(tx_open));
}
