// SPDX-License-Identifier: GPL-2.0-only
/* The Ethernet driver's transmit queues. */
#include <netinet/in.h>

#include "port.h"

#define MAX_BUFFERS		8		/* of a frame that is not segmented */
#define MAX_PAYLOAD		(256 << 10)	/* of one that is */
#define MAX_HEADERS		1024
#define MIN_MSS			64

/* A descriptor is a buffer's address and a word of these. */
#define DESCRIPTOR_LEN		16
#define TYPE			GENMASK_ULL(3, 0)
#define TYPE_DATA		0
#define TYPE_CONTEXT		1
#define TYPE_DONE		15
#define DATA_LAST		BIT_ULL(4)
#define DATA_REPORT		BIT_ULL(5)
#define DATA_INSERT_TAG		BIT_ULL(7)
#define DATA_IP			GENMASK_ULL(10, 9)
#define IP_V6			1
#define IP_V4_WITH_CHECKSUM	3
#define DATA_TRANSPORT		GENMASK_ULL(13, 12)
#define TRANSPORT_TCP		1
#define TRANSPORT_SCTP		2
#define DATA_MAC_HALFWORDS	GENMASK_ULL(22, 16)
#define DATA_IP_WORDS		GENMASK_ULL(29, 23)
#define DATA_TRANSPORT_WORDS	GENMASK_ULL(33, 30)
#define DATA_LEN		GENMASK_ULL(47, 34)
#define DATA_TAG		GENMASK_ULL(63, 48)
#define CONTEXT_SEGMENT		BIT_ULL(4)
#define CONTEXT_OUTER_TAG	BIT_ULL(6)
#define CONTEXT_PAYLOAD		GENMASK_ULL(47, 30)
#define CONTEXT_MSS		GENMASK_ULL(63, 50)
/* In place of a context's address */
#define CONTEXT_TUNNEL		GENMASK_ULL(23, 0)

static struct tx_queue {
	struct port_tx_ring ring;
	u32 head, tail;
} queues[PORT_QUEUES];

struct packet {
	u64 context;
	u64 first;		/* the word of the first buffer */
	unsigned int buffers;
	bool bad;
	size_t len;
	u8 bytes[MAX_HEADERS + MAX_PAYLOAD];
};

bool port_tx_open(u32 number, const struct port_tx_ring *ring)
{
	if (number >= PORT_QUEUES || !ring->size)
		return refuse("command-field", "transmit queue %u of %u entries", number,
			      ring->size);
	if (!port_has_vsi(ring->vsi))
		return refuse("object-missing", "VSI %u does not exist", ring->vsi);
	if (!dma_check(ring->address, ring->size * DESCRIPTOR_LEN, true, "a transmit ring"))
		return false;
	queues[number] = (struct tx_queue){ .ring = *ring };
	return true;
}

void port_tx_close(u16 number)
{
	queues[number].ring.size = 0;
}

void port_tx_reset(void)
{
	memset(queues, 0, sizeof(queues));
}

static void send_frame(const struct tx_queue *queue, u64 word, u8 *frame, size_t len)
{
	if (word & DATA_INSERT_TAG)
		len = ether_insert_tag(frame, len, field_get(DATA_TAG, word));
	if (len < ETH_ZLEN)
		memset(frame + len, 0, ETH_ZLEN - len);
	if (len > port_max_frame())
		violation("wqe-format", "a frame of %zu bytes", len);
	else
		port_chip()->send(queue->ring.vsi, frame, MAX(len, ETH_ZLEN));
}

/* The device does not parse what it sends: the descriptor says where the headers are. */
static bool find_headers(const struct packet *packet, struct ether_layout *layout)
{
	u64 word = packet->first, transport = field_get(DATA_TRANSPORT, word);
	bool v6 = field_get(DATA_IP, word) == IP_V6, tcp = transport == TRANSPORT_TCP;

	*layout = (struct ether_layout){};
	if (!field_get(DATA_IP, word))
		return !transport || refuse("wqe-format", "a checksum is wanted without IP");
	if (transport == TRANSPORT_SCTP)
		return refuse("not-offered", "the checksum of SCTP");
	layout->version = v6 ? 6 : 4;
	layout->protocol = !transport ? 0 : tcp ? IPPROTO_TCP : IPPROTO_UDP;
	layout->network = 2 * field_get(DATA_MAC_HALFWORDS, word);
	layout->transport = layout->network + 4 * field_get(DATA_IP_WORDS, word);
	layout->payload = layout->transport + 4 * field_get(DATA_TRANSPORT_WORDS, word);
	layout->end = packet->len;
	if (layout->network < ETH_HLEN || layout->transport - layout->network < (v6 ? 40 : 20) ||
	    (transport && layout->payload - layout->transport < (tcp ? 20 : 8)) ||
	    layout->payload > packet->len)
		return refuse("wqe-format", "headers at %zu, %zu and %zu of %zu bytes",
			      layout->network, layout->transport, layout->payload, packet->len);
	return true;
}

static void send_segments(const struct tx_queue *queue, const struct packet *packet,
			  const struct ether_layout *layout)
{
	size_t mss = field_get(CONTEXT_MSS, packet->context), len;
	u8 frame[PORT_MAX_FRAME + ETHER_TAG_LEN];

	if (!layout->protocol || mss < MIN_MSS || layout->payload + mss > PORT_MAX_FRAME ||
	    field_get(CONTEXT_PAYLOAD, packet->context) != layout->end - layout->payload) {
		violation("wqe-format", "%zu bytes cannot be cut into segments of %zu", packet->len,
			  mss);
		return;
	}
	for (size_t i = 0; (len = ether_segment(frame, packet->bytes, layout, mss, i)); i++)
		send_frame(queue, packet->first, frame, len);
}

static void send_packet(const struct tx_queue *queue, struct packet *packet)
{
	struct ether_layout layout;

	if (packet->bad || !find_headers(packet, &layout))
		return;
	if (packet->context & CONTEXT_SEGMENT) {
		send_segments(queue, packet, &layout);
		return;
	}
	if (packet->len < ETH_HLEN || packet->len > PORT_MAX_FRAME ||
	    packet->buffers > MAX_BUFFERS) {
		violation("wqe-format", "a frame of %zu bytes in %u buffers", packet->len,
			  packet->buffers);
		return;
	}
	if (field_get(DATA_IP, packet->first) == IP_V4_WITH_CHECKSUM)
		ether_fill_ip_checksum(packet->bytes, &layout);
	if (layout.protocol)
		ether_finish_checksum(packet->bytes, &layout, 0);
	send_frame(queue, packet->first, packet->bytes, packet->len);
}

static bool gather(struct packet *packet, u64 address, u64 word)
{
	size_t len = field_get(DATA_LEN, word);

	if (field_get(TYPE, word) == TYPE_CONTEXT && !packet->buffers) {
		packet->context = word;
		return !(address & CONTEXT_TUNNEL || word & CONTEXT_OUTER_TAG) ||
		       refuse("not-offered", "offloads for tunnels and outer tags");
	}
	if (field_get(TYPE, word) != TYPE_DATA || !len || len > sizeof(packet->bytes) - packet->len)
		return refuse("wqe-format", "a transmit descriptor says %#" PRIx64, word);
	if (!packet->buffers++)
		packet->first = word;
	packet->len += len;
	return dma_read(address, packet->bytes + packet->len - len, len, "a frame to send");
}

/* Returns false if the ring is of no more use. */
static bool send_next(struct tx_queue *queue)
{
	static struct packet packet;
	u8 descriptor[DESCRIPTOR_LEN];
	u64 slot, word;

	memset(&packet, 0, offsetof(struct packet, bytes));
	do {
		if (queue->head == queue->tail)
			return refuse("doorbell-index", "the tail is in the middle of a frame");
		slot = queue->ring.address + queue->head * DESCRIPTOR_LEN;
		if (!dma_read(slot, descriptor, sizeof(descriptor), "a transmit ring"))
			return false;
		word = load_le(descriptor + 8, 8);
		packet.bad |= !gather(&packet, load_le(descriptor, 8), word);
		queue->head = (queue->head + 1) % queue->ring.size;
	} while (field_get(TYPE, word) == TYPE_CONTEXT || !(word & DATA_LAST));
	send_packet(queue, &packet);
	if (!(word & DATA_REPORT) || queue->ring.reports_head)
		return true;
	store_le(descriptor + 8, 8, TYPE_DONE);
	return dma_publish(slot, descriptor, sizeof(descriptor), 8, "a transmit ring");
}

static void run(u32 number)
{
	struct tx_queue *queue = &queues[number];
	bool sent = false;

	while (queue->ring.size && queue->head != queue->tail && net_wire_ready()) {
		sent = true;
		if (!send_next(queue))
			queue->head = queue->tail;
	}
	if (!sent)
		return;
	if (queue->ring.reports_head)
		dma_publish(queue->ring.head_address, &(__le32){ htole32(queue->head) },
			    sizeof(u32), 0, "a transmit ring's head");
	port_reg_set(port_chip()->at.tx_head + number * sizeof(u32), queue->head);
	port_signal(port_chip()->at.tx_cause + number * sizeof(u32));
}

void port_tx_tail_written(u32 number, u32 value)
{
	/* A reset can close a queue under the driver's feet. */
	if (!queues[number].ring.size) {
		count("port", "dropped_queue_closed");
	} else if (value >= queues[number].ring.size) {
		violation("doorbell-index", "transmit queue %u has no slot %u", number, value);
	} else {
		queues[number].tail = value;
		run(number);
	}
}

void port_tx_resume(void)
{
	for (u32 number = 0; number < PORT_QUEUES; number++)
		run(number);
}
