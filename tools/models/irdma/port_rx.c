// SPDX-License-Identifier: GPL-2.0-only
/* The Ethernet driver's receive queues. */
#include <netinet/in.h>

#include "port.h"

#define CONTEXT_UNIT		128
#define MODE_LONG_DESCRIPTORS	BIT(2)
#define MODE_WITHOUT_FCS	BIT(3)
#define MAX_DESCRIPTOR_LEN	32

/* Packet types. UDP and TCP are counted from their version of IP. */
#define TYPE_ETHERNET		1
#define TYPE_IPV4		23
#define TYPE_IPV6		89
#define TYPE_PLUS_UDP		1
#define TYPE_PLUS_TCP		3

static struct rx_queue {
	u64 ring;
	u32 size;		/* 0 if it is not enabled */
	u32 head;
	u32 buffer_len;
	u32 max_frame;
} queues[PORT_QUEUES];

static bool open_queue(u32 number)
{
	u32 descriptor_len = port_chip()->rx_descriptor_len;
	u8 context[PORT_RX_CONTEXT_LEN];
	struct rx_queue queue;

	if (!port_chip()->rx_context(number, context))
		return false;
	queue = (struct rx_queue){
		.head = port_context_bits(context, 0, 13),
		.ring = port_context_bits(context, 32, 57) * CONTEXT_UNIT,
		.size = port_context_bits(context, 89, 13),
		.buffer_len = port_context_bits(context, 102, 7) * CONTEXT_UNIT,
		.max_frame = port_context_bits(context, 174, 14),
	};
	if (queue.head >= queue.size)
		return refuse("queue-layout", "receive queue %u starts at slot %u of %u", number,
			      queue.head, queue.size);
	/* Headers stay with the payload, and each chip has one length of descriptors. */
	if (port_context_bits(context, 114, 4) !=
	    (MODE_WITHOUT_FCS | (descriptor_len == MAX_DESCRIPTOR_LEN ? MODE_LONG_DESCRIPTORS : 0)))
		return refuse("not-offered", "the mode of receive queue %u", number);
	if (!dma_check(queue.ring, queue.size * descriptor_len, true, "a receive ring"))
		return false;
	queues[number] = queue;
	return true;
}

void port_rx_enable_written(u32 number, u32 value)
{
	bool enabled = value & PORT_QUEUE_WANTED && (queues[number].size || open_queue(number));

	if (!enabled)
		queues[number].size = 0;
	port_reg_set(port_chip()->at.rx_enable + number * sizeof(u32),
		     enabled ? PORT_QUEUE_WANTED | PORT_QUEUE_ENABLED : 0);
}

void port_rx_tail_written(u32 number, u32 value)
{
	if (queues[number].size && value >= queues[number].size)
		violation("doorbell-index", "receive queue %u has no slot %u", number, value);
}

void port_rx_reset(void)
{
	memset(queues, 0, sizeof(queues));
}

static u16 packet_type(const struct ether_layout *layout)
{
	u16 type = layout->version == 4 ? TYPE_IPV4 : TYPE_IPV6;

	if (!layout->version)
		return TYPE_ETHERNET;
	if (!layout->protocol)
		return type;
	return type + (layout->protocol == IPPROTO_TCP ? TYPE_PLUS_TCP : TYPE_PLUS_UDP);
}

/* What the frame's last descriptor says, but for its length. */
static struct port_arrival examine(const struct port_receiver *to, u8 *frame, size_t *len)
{
	struct port_arrival last = { .last = true };
	enum ether_verdict transport;
	struct ether_layout layout;
	size_t whole = *len;

	if (to->strips_tags)
		*len = ether_strip_tag(frame, whole, &last.tag);
	last.tagged = *len != whole;
	layout = ether_parse(frame, *len);
	last.type = packet_type(&layout);
	if (!layout.version)
		return last;
	last.hashed = true;
	last.hash = ether_hash(frame, &layout, to->rss->key, layout.protocol);
	transport = ether_check_transport(frame, &layout);
	last.checked = transport != ETHER_UNCHECKED;
	last.bad_transport = transport == ETHER_BAD;
	last.bad_ip = last.checked && ether_check_ip(frame, &layout) == ETHER_BAD;
	return last;
}

/* The driver writes a buffer's address, and the device overwrites it. */
static bool fill_buffer(struct rx_queue *queue, const struct port_arrival *arrival, const u8 *bytes)
{
	const struct port_chip *chip = port_chip();
	u64 slot = queue->ring + queue->head * chip->rx_descriptor_len;
	u8 address[sizeof(u64)], descriptor[MAX_DESCRIPTOR_LEN] = {};

	chip->rx_describe(descriptor, arrival);
	if (!dma_read(slot, address, sizeof(address), "a receive ring") ||
	    !dma_write(load_le(address, sizeof(u64)), bytes, arrival->len, "a receive buffer") ||
	    !dma_publish(slot, descriptor, chip->rx_descriptor_len, chip->rx_published_at,
			 "a receive ring"))
		return false;
	queue->head = (queue->head + 1) % queue->size;
	return true;
}

static bool has_buffers(u32 number, size_t len)
{
	const struct rx_queue *queue = &queues[number];
	u32 tail = port_reg_get(port_chip()->at.rx_tail + number * sizeof(u32));

	/* The flow director's queue, which gets only status, has buffers of no length. */
	return tail < queue->size && queue->buffer_len &&
	       (tail + queue->size - queue->head) % queue->size >= howmany(len, queue->buffer_len);
}

void port_rx_deliver(const struct port_receiver *to, const u8 *wire_frame, size_t wire_len)
{
	size_t len = wire_len, at = 0;
	struct port_arrival last;
	u8 frame[PORT_MAX_FRAME];
	struct rx_queue *queue;
	u32 number;

	memcpy(frame, wire_frame, len);
	last = examine(to, frame, &len);
	number = to->first_queue;
	if (to->rss->entries)
		number += to->rss->table[last.hash % to->rss->entries] % to->queues;
	if (number >= PORT_QUEUES || !has_buffers(number, len)) {
		count("port", "dropped_no_buffer");
		port_reg_set(to->drops_reg, port_reg_get(to->drops_reg) + 1);
		return;
	}
	queue = &queues[number];
	if (wire_len + ETH_FCS_LEN > queue->max_frame) {
		count("port", "dropped_too_long");
		return;
	}
	for (; len - at > queue->buffer_len; at += queue->buffer_len) {
		struct port_arrival part = { .len = queue->buffer_len };

		if (!fill_buffer(queue, &part, frame + at))
			return;
	}
	last.len = len - at;
	if (!fill_buffer(queue, &last, frame + at))
		return;
	count("port", "received");
	port_signal(port_chip()->at.rx_cause + number * sizeof(u32));
}
