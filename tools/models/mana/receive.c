// SPDX-License-Identifier: GPL-2.0-only
/* From the wire to an Ethernet receive queue. */
#include <netinet/in.h>

#include "ether/ether.h"
#include "mana.h"

static u32 verdict_bits(enum ether_verdict verdict, u32 good)
{
	if (verdict == ETHER_UNCHECKED)
		return 0;
	return verdict == ETHER_GOOD ? good : good << 1;
}

static u32 checksum_bits(const u8 *frame, const struct ether_layout *layout)
{
	return verdict_bits(ether_check_ip(frame, layout), RX_IP_GOOD) |
	       verdict_bits(ether_check_transport(frame, layout),
			    layout->protocol == IPPROTO_TCP ? RX_TCP_GOOD : RX_UDP_GOOD);
}

/* The one bit that says what to hash, or 0. */
static u32 hash_type(const struct vport *vport, const struct ether_layout *layout)
{
	unsigned int shift = layout->version == 6 ? HASH_IPV6_SHIFT : 0;
	u32 with_ports = layout->protocol == IPPROTO_TCP ? HASH_TCP : HASH_UDP;

	if (!vport->rss || !layout->version)
		return 0;
	if (layout->protocol && vport->hash_types & with_ports << shift)
		return with_ports << shift;
	return vport->hash_types & HASH_ADDRESSES << shift;
}

/* Also describes the frame in @cqe. */
static struct port_wq *steer(const u8 *frame, size_t len, struct ether_cqe *cqe)
{
	struct ether_layout layout = ether_parse(frame, len);
	const struct vport *vport = &device.vport;
	u32 type = hash_type(vport, &layout), hash;

	cqe->rx_flags |= htole32(checksum_bits(frame, &layout) | field_put(RX_HASH_TYPE, type));
	if (!type)
		return object_find(KIND_PORT_WQ, vport->default_wq);
	hash = ether_hash(frame, &layout, vport->key,
			  !(type & (HASH_ADDRESSES | HASH_ADDRESSES << HASH_IPV6_SHIFT)));
	STORE(cqe->hash, hash);
	return object_find(KIND_PORT_WQ, vport->table[hash % ARRAY_SIZE(vport->table)]);
}

static bool scatter(const struct port_wq *queue, const struct wqe *wqe, const u8 *frame, size_t len)
{
	if (wqe->malformed || wqe->total < len)
		return false;
	for (unsigned int i = 0; len; i++) {
		struct roce_sge part = wqe->sge[i];

		part.length = MIN(part.length, len);
		if (roce_buffer_write(engine, queue->pd->object.id, &part, frame))
			return false;
		frame += part.length;
		len -= part.length;
	}
	return true;
}

static void deliver(u8 *frame, size_t tagged_len)
{
	struct statistics *statistics = &device.vport.statistics;
	struct ether_cqe cqe = {};
	struct port_wq *queue;
	struct wqe wqe;
	size_t len;
	bool fits;
	u16 tci;

	len = ether_strip_tag(frame, tagged_len, &tci);
	if (len != tagged_len)
		STORE(cqe.rx_flags, RX_TAGGED | (tci & RX_VLAN));
	queue = steer(frame, len, &cqe);
	if (!queue || !wq_take(&queue->wq, &wqe)) {
		tally(&statistics->rx_no_entry, 1);
		return;
	}
	queue->wq.released = queue->wq.fetched;
	fits = scatter(queue, &wqe, frame, len);
	if (fits)
		vport_count(&statistics->rx, frame, tagged_len);
	STORE(cqe.length, len);
	STORE(cqe.rx_offset, wqe.offset);
	port_wq_complete(queue, fits ? ETHER_RECEIVED : ETHER_TRUNCATED, &cqe);
}

void receive_frame(const u8 *frame, size_t len)
{
	u8 copy[MAX_FRAME + ETHER_TAG_LEN];

	if (!(frame[0] & 1) && memcmp(frame, port_mac, MAC_LEN))
		count("dropped", "frames_for_others");
	else if (len > sizeof(copy))
		count("dropped", "frames_too_long");
	else if (!device.vport.receive || device.halted)
		tally(&device.vport.statistics.rx_disabled, 1);
	else
		deliver(memcpy(copy, frame, len), len);
}
