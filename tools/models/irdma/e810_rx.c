// SPDX-License-Identifier: GPL-2.0-only
/* The Ethernet driver's receive queues. */
#include <netinet/in.h>

#include "e810.h"

#define ENABLE_WANTED		BIT(0)
#define ENABLE_DONE		BIT(2)

#define CONTEXT_WORDS		8
#define CONTEXT_UNIT		128

/* The driver writes a buffer's address, and the device overwrites it with these. */
#define DESCRIPTOR_LEN		32
#define FORMAT_NIC		2
#define TYPE_AT			2
#define LEN_AT			4
#define STATUS_AT		8
#define TAG_AT			10
#define HASH_AT			12

#define STATUS_DONE		BIT(0)
#define STATUS_LAST		BIT(1)
#define STATUS_CHECKED		BIT(3)
#define STATUS_BAD_IP		BIT(4)
#define STATUS_BAD_TRANSPORT	BIT(5)
#define STATUS_HASHED		BIT(12)
#define STATUS_TAGGED		BIT(13)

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
} queues[E810_QUEUES];

static bool open_queue(u32 number)
{
	u8 context[CONTEXT_WORDS * sizeof(u32)];
	struct rx_queue queue;

	for (int word = 0; word < CONTEXT_WORDS; word++)
		store_le(context + word * sizeof(u32), sizeof(u32),
			 port_reg_get(E810_RX_CONTEXT(word) + number * sizeof(u32)));
	queue = (struct rx_queue){
		.head = e810_context_bits(context, 0, 13),
		.ring = e810_context_bits(context, 32, 57) * CONTEXT_UNIT,
		.size = e810_context_bits(context, 89, 13),
		.buffer_len = e810_context_bits(context, 102, 7) * CONTEXT_UNIT,
		.max_frame = e810_context_bits(context, 174, 14),
	};
	if (queue.head >= queue.size)
		return refuse("queue-layout", "receive queue %u starts at slot %u of %u", number,
			      queue.head, queue.size);
	/* Headers stay with the payload, descriptors are long, and the FCS is stripped. */
	if (e810_context_bits(context, 114, 4) != (BIT(2) | BIT(3)))
		return refuse("not-offered", "the mode of receive queue %u", number);
	if (!dma_check(queue.ring, queue.size * DESCRIPTOR_LEN, true, "a receive ring"))
		return false;
	queues[number] = queue;
	return true;
}

void e810_rx_enable_written(u32 number, u32 value)
{
	bool enabled = value & ENABLE_WANTED && (queues[number].size || open_queue(number));

	if (!enabled)
		queues[number].size = 0;
	port_reg_set(E810_RX_ENABLE + number * sizeof(u32),
		     enabled ? ENABLE_WANTED | ENABLE_DONE : 0);
}

void e810_rx_tail_written(u32 number, u32 value)
{
	if (queues[number].size && value >= queues[number].size)
		violation("doorbell-index", "receive queue %u has no slot %u", number, value);
}

void e810_rx_reset(void)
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

static u16 check(const u8 *frame, const struct ether_layout *layout)
{
	enum ether_verdict transport = ether_check_transport(frame, layout);

	if (transport == ETHER_UNCHECKED)
		return 0;
	return STATUS_CHECKED | (transport == ETHER_BAD ? STATUS_BAD_TRANSPORT : 0) |
	       (ether_check_ip(frame, layout) == ETHER_BAD ? STATUS_BAD_IP : 0);
}

/* Fills in the frame's last descriptor, but for its length. Returns the frame's hash. */
static u32 examine(u8 *last, const struct e810_vsi *vsi, u8 *frame, size_t *len)
{
	size_t whole = *len;
	u16 status = STATUS_DONE | STATUS_LAST, tag = 0;
	struct ether_layout layout;
	u32 hash = 0;

	if (e810_vsi_strips_tags(vsi))
		*len = ether_strip_tag(frame, whole, &tag);
	if (*len != whole)
		status |= STATUS_TAGGED;
	layout = ether_parse(frame, *len);
	if (layout.version) {
		hash = ether_hash(frame, &layout, vsi->rss_key, layout.protocol);
		status |= STATUS_HASHED | check(frame, &layout);
	}
	store_le(last + TYPE_AT, 2, packet_type(&layout));
	store_le(last + STATUS_AT, 2, status);
	store_le(last + TAG_AT, 2, tag);
	store_le(last + HASH_AT, 4, hash);
	return hash;
}

static bool fill_buffer(struct rx_queue *queue, u8 *descriptor, const u8 *bytes, size_t len)
{
	u64 slot = queue->ring + queue->head * DESCRIPTOR_LEN;
	u8 address[sizeof(u64)];

	descriptor[0] = FORMAT_NIC;
	store_le(descriptor + LEN_AT, 2, len);
	if (!dma_read(slot, address, sizeof(address), "a receive ring") ||
	    !dma_write(load_le(address, sizeof(address)), bytes, len, "a receive buffer") ||
	    !dma_publish(slot, descriptor, DESCRIPTOR_LEN, STATUS_AT, "a receive ring"))
		return false;
	queue->head = (queue->head + 1) % queue->size;
	return true;
}

static bool has_buffers(u32 number, size_t len)
{
	const struct rx_queue *queue = &queues[number];
	u32 tail = port_reg_get(E810_RX_TAIL + number * sizeof(u32));

	/* The flow director's queue, which gets only status, has buffers of no length. */
	return tail < queue->size && queue->buffer_len &&
	       (tail + queue->size - queue->head) % queue->size >= howmany(len, queue->buffer_len);
}

void e810_rx_deliver(const struct e810_vsi *vsi, const u8 *wire_frame, size_t wire_len)
{
	u8 frame[E810_MAX_FRAME], last[DESCRIPTOR_LEN] = {};
	u32 drops = E810_VSI_RX_DROPS + vsi->number * sizeof(u32), number;
	size_t len = wire_len, at = 0;
	struct rx_queue *queue;

	memcpy(frame, wire_frame, len);
	number = e810_vsi_rx_queue(vsi, examine(last, vsi, frame, &len));
	if (number >= E810_QUEUES || !has_buffers(number, len)) {
		count("port", "dropped_no_buffer");
		port_reg_set(drops, port_reg_get(drops) + 1);
		return;
	}
	queue = &queues[number];
	if (wire_len + ETH_FCS_LEN > queue->max_frame) {
		count("port", "dropped_too_long");
		return;
	}
	for (; len - at > queue->buffer_len; at += queue->buffer_len) {
		u8 part[DESCRIPTOR_LEN] = { [STATUS_AT] = STATUS_DONE };

		if (!fill_buffer(queue, part, frame + at, queue->buffer_len))
			return;
	}
	if (!fill_buffer(queue, last, frame + at, len - at))
		return;
	count("port", "received");
	e810_signal(E810_RX_CAUSE + number * sizeof(u32));
}
