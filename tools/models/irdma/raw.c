// SPDX-License-Identifier: GPL-2.0-only
/* The listen and exception queues, on which the host sends and receives TCP segments itself. */
#include <netinet/in.h>

#include "function.h"

#define IPV6_LENGTH_AT	4
#define IPV6_LEN	40

static bool is_exception_queue(const struct qp *qp)
{
	return qp->object.id == IRDMA_EXCEPTION_QPN;
}

static bool misuse(const struct qp *qp, const char *why)
{
	return refuse("wqe-format", "a send of QP %u: %s", qp->object.id, why);
}

/* Generation 2: the WQE has the TCP segment, and its AH the rest. */
static size_t wrap_segment(const struct qp *qp, const struct raw_request *request, const u8 *tcp,
			   u8 frame[IWARP_MAX_FRAME], bool *loopback)
{
	const struct ah *ah = object_named(KIND_AH, field_get(IRDMA_WQE_AH, request->header));
	u32 len = request->buffer.length, words = field_get(IRDMA_RAW_TCP_WORDS, request->header);
	const struct arp *arp = ah ? object_find(KIND_ARP, ah->arp) : NULL;
	struct roce_av path;

	if (!ah)
		return 0;
	if (len < IWARP_TCP_LEN || len > IWARP_MAX_TCP_BYTES || words != tcp[12] >> 4u)
		return misuse(qp, "the TCP header is not as long as the WQE says");
	*loopback = ah->av.own_copy;
	if (!arp && !*loopback) {
		count("dropped", "segments_without_arp");
		return 0;
	}
	path = ah->av;
	memcpy(path.dmac, *loopback ? port_mac : arp->mac, MAC_LEN);
	return iwarp_segment_wrap(&path, tcp, len, frame);
}

static u64 headers_of(const struct ether_layout *layout)
{
	return field_put(IRDMA_RAW_GEN1_MAC_WORDS, layout->network / 2) |
	       field_put(IRDMA_RAW_GEN1_IP_WORDS, (layout->transport - layout->network) / 4) |
	       field_put(IRDMA_RAW_GEN1_TRANSPORT, IRDMA_RAW_TRANSPORT_TCP) |
	       field_put(IRDMA_RAW_GEN1_NETWORK,
			 layout->version == 4 ? IRDMA_RAW_NETWORK_IPV4 : IRDMA_RAW_NETWORK_IPV6) |
	       field_put(IRDMA_RAW_GEN1_TCP_WORDS, (layout->payload - layout->transport) / 4);
}

/* Generation 1: the WQE has the whole frame but for its checksums. */
static size_t finish_frame(const struct qp *qp, const struct raw_request *request, const u8 *bytes,
			   u8 frame[IWARP_MAX_FRAME], bool *loopback)
{
	size_t network = 2 * field_get(IRDMA_RAW_GEN1_MAC_WORDS, request->target);
	size_t len = request->buffer.length;
	struct ether_layout layout;

	memcpy(frame, bytes, len);
	/* The kernel's own driver leaves IPv6's length as it was in the first segment. */
	if (is_exception_queue(qp) && len >= network + IPV6_LEN &&
	    field_get(IRDMA_RAW_GEN1_NETWORK, request->target) == IRDMA_RAW_NETWORK_IPV6)
		store_be(frame + network + IPV6_LENGTH_AT, 2, len - network - IPV6_LEN);
	layout = ether_parse(frame, len);
	if (layout.protocol != IPPROTO_TCP || layout.end != len ||
	    request->target != headers_of(&layout))
		return misuse(qp, "the frame's headers are not what the WQE says");
	/* It also leaves the flag set in a buffer that it uses again, so the address decides. */
	*loopback = request->header & IRDMA_RAW_GEN1_LOOPBACK && !memcmp(frame, port_mac, MAC_LEN);
	return iwarp_frame_seal(frame, len);
}

static void give_back(const struct qp *queue, const u8 *frame, size_t len, bool loopback)
{
	struct iwarp_segment segment;
	struct qp *qp;

	if (!loopback || !iwarp_segment_parse(&segment, frame, len)) {
		misuse(queue, "it is no segment that is looped back");
		return;
	}
	qp = flow_owner(&segment);
	if (!qp)
		count("dropped", "returned_segments");
	else if (!iwarp_qp_return(qp->stream, &segment))
		violation("exception-order", "%u bytes at %#x are not QP %u's next whole FPDUs",
			  segment.len, segment.seq, qp->object.id);
	connection_count();
}

static void send_one(struct qp *qp, const struct raw_request *request)
{
	u8 bytes[IWARP_MAX_FRAME], frame[IWARP_MAX_FRAME];
	bool loopback = false;
	size_t len;

	if (request->buffer.length > qp->buffer_bytes) {
		misuse(qp, "it is longer than the context allows");
		return;
	}
	if (!dma_read(request->buffer.addr, bytes, request->buffer.length, "a raw QP's buffer"))
		return;
	len = (rdma_is_gen1() ? finish_frame : wrap_segment)(qp, request, bytes, frame, &loopback);
	if (!len)
		return;
	if (is_exception_queue(qp))
		give_back(qp, frame, len, loopback);
	else if (loopback)
		flow_loop_back(frame, len);
	else
		rdma_send(frame, len);
}

/* A send that was a violation completes too, so that the host gets its buffer back. */
void raw_send(struct qp *qp)
{
	struct raw_request request;

	for (u32 i = 0; i < qp->sq.ring.slots && wqe_next_raw(qp, &request); i++) {
		if (request.buffer.length)
			send_one(qp, &request);
		complete_raw(qp, &qp->sq, request.position, field_put(IRDMA_CQE_OP, IRDMA_OP_SEND),
			     request.buffer.length, 0, NULL);
	}
}

static void complete_received(struct qp *qp, u32 position, const u8 *frame,
			      const struct ether_layout *layout, u32 length)
{
	bool tagged = layout->network > ETH_HLEN, ipv4 = layout->version == 4;
	u16 tag = tagged ? load_be(frame + ETH_HLEN, 2) : 0;
	struct irdma_cqe_extra extra = {
		.source = htole64(field_put(IRDMA_EXTRA_VLAN_TAG, tag) |
				  load_be(frame + MAC_LEN, MAC_LEN)),
		.header = htole64(IRDMA_EXTRA_HAS_MAC | field_put(IRDMA_EXTRA_HAS_VLAN, tagged)),
	};

	if (rdma_is_gen1())
		complete_raw(qp, &qp->rq, position, field_put(IRDMA_RAW_GEN1_CQE_TAGGED, tagged),
			     length, field_put(IRDMA_RAW_GEN1_CQE_IPV6, !ipv4), NULL);
	else
		complete_raw(qp, &qp->rq, position, field_put(IRDMA_CQE_IPV4, ipv4), length, 0,
			     tagged || !is_exception_queue(qp) ? &extra : NULL);
}

/* Anyone can send a long segment, or too many. Those are dropped. */
bool raw_deliver(struct qp *qp, const u8 *frame, size_t len)
{
	struct ether_layout layout = ether_parse(frame, len);
	size_t from = rdma_is_gen1() ? 0 : layout.network, bytes = layout.end - from;
	size_t to = rdma_is_gen1() ? 0 : IRDMA_RAW_TCP_OFFSET - (layout.transport - from);
	struct roce_recv_wr wr = {};
	union ticket ticket;

	if (to + bytes > qp->buffer_bytes) {
		count("dropped", "segments_too_long");
		return false;
	}
	if (!wqe_next_recv(qp, &wr)) {
		count("dropped", "segments_without_buffer");
		return false;
	}
	ticket.id = wr.id;
	if (wr.num_sge != 1 || wr.sge[0].key != IRDMA_STAG_PHYSICAL ||
	    wr.sge[0].length < qp->buffer_bytes) {
		qp->stopped = true;
		return refuse("wqe-format", "a receive of QP %u is not one whole buffer",
			      qp->object.id);
	}
	dma_write(wr.sge[0].addr + to, frame + from, bytes, "a raw QP's buffer");
	complete_received(qp, ticket.position, frame, &layout, to + bytes);
	return true;
}

bool raw_divert(void *owner, const struct iwarp_segment *segment, u32 first)
{
	struct qp *queue = object_find(KIND_QP, IRDMA_EXCEPTION_QPN);
	const struct qp *qp = owner;
	__le32 number = htole32(first);
	u8 frame[IWARP_MAX_FRAME];

	return queue &&
	       dma_write(qp->q2 + offsetof(struct irdma_q2, first_partial), &number, sizeof(number),
			 "a QP's Q2") &&
	       raw_deliver(queue, frame, iwarp_segment_build(segment, frame));
}
