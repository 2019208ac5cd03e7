// SPDX-License-Identifier: GPL-2.0-only
/* From an Ethernet send queue to the wire. */
#include <netinet/in.h>

#include "core/net.h"
#include "ether/ether.h"
#include "mana.h"

#define MAX_UNSEGMENTED		(ETH_HLEN + ETHER_TAG_LEN + UINT16_MAX + 1)
#define CHECKSUMS		(TX_IP_CHECKSUM | TX_TCP_CHECKSUM | TX_UDP_CHECKSUM)

#define TCI_PRIORITY		GENMASK(15, 13)
#define TCI_DROP_ELIGIBLE	BIT(12)

/* Each has room for a tag to be inserted. */
static u8 frame[MAX_UNSEGMENTED + ETHER_TAG_LEN], segment[MAX_FRAME + 2 * ETHER_TAG_LEN];

static bool is_for_this_queue(const struct wq *wq, const struct wqe *wqe)
{
	u32 flags = LOAD(wqe->ether.flags), place = LOAD(wqe->ether.place);
	u32 form = field_get(TX_FORM, flags);

	if (form > TX_FORM_LONG ||
	    wqe->client != (form == TX_FORM_LONG ? MANA_HW_CLIENT_24 : MANA_HW_CLIENT_8))
		return wqe_refuse(wq, wqe, "is of form %u, with size code %u", form, wqe->client);
	if (field_get(TX_CQ_ID, flags) != wq->cq->object.id || (place ^ wq->id) & TX_SQ_FRAME ||
	    field_get(TX_VPORT_OFFSET, place) != VPORT_TX_OFFSET)
		return wqe_refuse(wq, wqe, "names another CQ, SQ or port: %#x, %#x", flags, place);
	return wqe->total >= ETH_HLEN || wqe_refuse(wq, wqe, "is shorter than an Ethernet header");
}

static bool gather(const struct port_wq *queue, const struct wqe *wqe)
{
	u8 *at = frame;

	for (unsigned int i = 0; i < wqe->count; at += wqe->sge[i++].length)
		if (roce_buffer_read(engine, queue->pd->object.id, &wqe->sge[i], at))
			return false;
	return true;
}

static bool offloads_fit(const struct wq *wq, const struct wqe *wqe,
			 const struct ether_layout *layout)
{
	u32 flags = LOAD(wqe->ether.flags), mss = field_get(MANA_HW_WQE_MTU, wqe->control);
	u32 transport = field_get(TX_TRANSPORT_AT, LOAD(wqe->ether.place));
	u32 version = layout->version == 4 ? TX_IPV4 : TX_IPV6;

	if (flags & CHECKSUMS && (!layout->version || (flags & (TX_IPV4 | TX_IPV6)) != version))
		return wqe_refuse(wq, wqe, "has the flags %#x for IP version %u", (u8)flags,
				  layout->version);
	if ((flags & TX_UDP_CHECKSUM && layout->protocol != IPPROTO_UDP) ||
	    (flags & TX_TCP_CHECKSUM &&
	     (layout->protocol != IPPROTO_TCP || transport != layout->transport)))
		return wqe_refuse(wq, wqe, "asks for the checksum of a header that is not there");
	if (!mss != !(wqe->control & MANA_HW_WQE_METADATA) ||
	    (mss && (!(flags & TX_TCP_CHECKSUM) || wqe->sge[0].length != layout->payload ||
		     field_get(MANA_HW_WQE_LAST_BYTES, wqe->format) != (u8)layout->payload)))
		return wqe_refuse(wq, wqe, "is to be segmented, but not with its headers apart");
	return true;
}

static void emit(const struct wqe *wqe, u8 *bytes, size_t len)
{
	u32 tag = wqe->client == MANA_HW_CLIENT_24 ? LOAD(wqe->ether.tag) : 0;

	if (tag & TX_INSERT_TAG) {
		count("offloads", "tags_inserted");
		len = ether_insert_tag(bytes, len, field_get(TX_VLAN, tag) |
				       (tag & TX_DROP_ELIGIBLE ? TCI_DROP_ELIGIBLE : 0) |
				       field_put(TCI_PRIORITY, field_get(TX_PRIORITY, tag)));
	}
	vport_count(&device.vport.statistics.tx, bytes, len);
	net_send(bytes, len);
}

static enum ether_cqe_type send_frames(const struct wqe *wqe, const struct ether_layout *layout)
{
	u32 flags = LOAD(wqe->ether.flags), mss = field_get(MANA_HW_WQE_MTU, wqe->control);
	size_t len;

	if ((mss ? layout->payload + mss : wqe->total) > MAX_FRAME + ETHER_TAG_LEN)
		return ETHER_TOO_LONG;
	if (mss) {
		count("offloads", "segmented");
		for (size_t i = 0; (len = ether_segment(segment, frame, layout, mss, i)); i++)
			emit(wqe, segment, len);
		return ETHER_SENT;
	}
	if (flags & CHECKSUMS)
		count("offloads", "checksummed");
	if (flags & TX_IP_CHECKSUM)
		ether_fill_ip_checksum(frame, layout);
	if (flags & (TX_TCP_CHECKSUM | TX_UDP_CHECKSUM))
		ether_finish_checksum(frame, layout, 0);
	emit(wqe, frame, wqe->total);
	return ETHER_SENT;
}

static enum ether_cqe_type send_entry(const struct port_wq *queue, const struct wqe *wqe)
{
	struct ether_layout layout;

	if (wqe->malformed || !is_for_this_queue(&queue->wq, wqe))
		return ETHER_INVALID;
	/* The driver waits for its sends before it resets the device. */
	if (device.halted)
		return ETHER_FUNCTION_DISABLED;
	if (wqe->total > MAX_UNSEGMENTED)
		return ETHER_TOO_LONG;
	if (!gather(queue, wqe))
		return ETHER_UNREADABLE;
	layout = ether_parse(frame, wqe->total);
	return offloads_fit(&queue->wq, wqe, &layout) ? send_frames(wqe, &layout) : ETHER_INVALID;
}

static void count_failure(enum ether_cqe_type outcome)
{
	struct statistics *statistics = &device.vport.statistics;

	tally(&statistics->tx_function_disabled, outcome == ETHER_FUNCTION_DISABLED);
	tally(&statistics->tx_too_long, outcome == ETHER_TOO_LONG);
	tally(&statistics->tx_invalid, outcome == ETHER_INVALID);
	tally(&statistics->tx_bad_buffer, outcome == ETHER_UNREADABLE);
}

void transmit(struct port_wq *queue)
{
	struct wqe wqe;

	while (net_wire_ready() && wq_take(&queue->wq, &wqe)) {
		enum ether_cqe_type outcome = send_entry(queue, &wqe);
		struct ether_cqe cqe = { .sent = htole32(wqe.offset) };

		queue->wq.released = queue->wq.fetched;
		count_failure(outcome);
		if (outcome != ETHER_SENT || !(LOAD(wqe.ether.flags) & TX_NO_CQE))
			port_wq_complete(queue, outcome, &cqe);
	}
}

void transmit_all(void)
{
	struct port_wq *queue;

	for (u32 cursor = 0; (queue = object_next(KIND_PORT_WQ, &cursor));)
		if (queue->wq.is_sq)
			transmit(queue);
}
