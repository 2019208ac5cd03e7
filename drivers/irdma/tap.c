// SPDX-License-Identifier: GPL-2.0-only
/*
 * The two raw QPs on which the host sees and sends TCP segments. Each slot of their
 * rings owns one buffer for good, so no traffic can make them use more memory: what
 * finds no slot is lost, and TCP sends it again.
 */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/tcp.h>

#include "iwarp.h"

#define IRDMA_BLOCK_BYTES	SZ_64K
/* No segment is answered by more sends than this. */
#define IRDMA_MOST_ANSWERS	3
#define IRDMA_SYN_OPTION_BYTES	8
#define IRDMA_GEN1_IPV6_HOPS	128

/* In this order, each part is aligned as the device needs it. */
struct irdma_tap_rings {
	struct irdma_wqe sq[IRDMA_TAP_DEPTH];
	struct irdma_wqe rq[IRDMA_TAP_DEPTH];
	struct irdma_cqe cq[3 * IRDMA_TAP_DEPTH];
	struct irdma_iwarp_context context;
	struct irdma_qp_shadow qp_shadow;
	struct irdma_cq_shadow cq_shadow;
};

#define IRDMA_TAP_DMA(tap, part) ((tap)->rings.dma + offsetof(struct irdma_tap_rings, part))

static struct irdma_tap_rings *irdma_tap_rings(const struct irdma_tap *tap)
{
	return tap->rings.entries;
}

static u32 irdma_pool_stride(const struct irdma_pool *pool)
{
	return ALIGN(pool->size, SMP_CACHE_BYTES);
}

static void irdma_pool_free(struct irdma_dev *dev, struct irdma_pool *pool)
{
	while (pool->count)
		irdma_dma_free(dev, &pool->blocks[--pool->count]);
	kfree(pool->blocks);
	pool->blocks = NULL;
}

/* What a failure leaves is for irdma_pool_free(). */
static int irdma_pool_alloc(struct irdma_dev *dev, struct irdma_pool *pool, u32 size)
{
	u32 blocks;
	int err = 0;

	if (size > FIELD_MAX(IRDMA_CTX_MTU))
		return -EINVAL;

	pool->size = size;
	blocks = DIV_ROUND_UP(2 * IRDMA_TAP_DEPTH, IRDMA_BLOCK_BYTES / irdma_pool_stride(pool));
	pool->blocks = kcalloc(blocks, sizeof(*pool->blocks), GFP_KERNEL);
	if (!pool->blocks)
		return -ENOMEM;

	while (!err && pool->count < blocks)
		err = irdma_dma_alloc(dev, &pool->blocks[pool->count++], IRDMA_BLOCK_BYTES);
	return err;
}

static u8 *irdma_tap_buffer(const struct irdma_tap *tap, bool send, u32 count, dma_addr_t *dma)
{
	u32 stride = irdma_pool_stride(&tap->pool), per_block = IRDMA_BLOCK_BYTES / stride;
	u32 index = send * IRDMA_TAP_DEPTH + count % IRDMA_TAP_DEPTH;
	const struct hca_ring *block = &tap->pool.blocks[index / per_block];

	*dma = block->dma + index % per_block * stride;
	return block->entries + index % per_block * stride;
}

static void irdma_tap_post(struct irdma_tap *tap, struct irdma_wqe *ring, u32 count,
			   dma_addr_t address, u32 length, u64 target, u64 header)
{
	u64 valid = count & IRDMA_TAP_DEPTH ? 0 : IRDMA_VALID;
	struct irdma_wqe *wqe = &ring[count % IRDMA_TAP_DEPTH];

	wqe->first.address = cpu_to_le64(address);
	wqe->first.extent = irdma_fragment_extent(tap->dev->gen, length, IRDMA_STAG_PHYSICAL,
						  valid);
	wqe->target = cpu_to_le64(target);
	/* The device takes a valid header for a whole WQE, and the buffer for its own. */
	mb();
	WRITE_ONCE(wqe->header, cpu_to_le64(header | valid));
}

static void irdma_tap_post_receive(struct irdma_tap *tap, u32 count)
{
	dma_addr_t dma;

	irdma_tap_buffer(tap, false, count, &dma);
	irdma_tap_post(tap, irdma_tap_rings(tap)->rq, count, dma, tap->pool.size, 0, 0);
}

static void irdma_tap_write_context(struct irdma_tap *tap)
{
	struct irdma_iwarp_context *context = &irdma_tap_rings(tap)->context;
	u32 size = ilog2(IRDMA_TAP_DEPTH) - 2;

	context->sq = cpu_to_le64(IRDMA_TAP_DMA(tap, sq));
	context->rq = cpu_to_le64(IRDMA_TAP_DMA(tap, rq));
	context->shape = cpu_to_le64(FIELD_PREP(IRDMA_CTX_SQ_SIZE, size) |
				     FIELD_PREP(IRDMA_CTX_RQ_SIZE, size));
	context->link = le64_encode_bits(tap->pool.size, IRDMA_CTX_MTU);
	context->cqs = cpu_to_le64(FIELD_PREP(IRDMA_CTX_SEND_CQ, tap->cq.id) |
				   FIELD_PREP(IRDMA_CTX_RECV_CQ, tap->cq.id));
	context->rights = cpu_to_le64(IRDMA_CTX_PRIVILEGED);
	context->cookie = cpu_to_le64(tap->qp.id);
	context->schedule = le64_encode_bits(tap->flow.qset, IRDMA_CTX_QSET);

	switch (tap->dev->gen) {
	case IRDMA_GEN1:
		context->raw = cpu_to_le64(IRDMA_RAW_GEN1_HEADERS);
		break;
	case IRDMA_GEN2:
		break;
	}
}

/* These two run under the flows' lock. */
static int irdma_tap_create(struct irdma_tap *tap)
{
	int err;

	memset(tap->rings.entries, 0, tap->rings.size);
	tap->armed = false;
	tap->arms = 0;
	tap->cqe = 0;
	tap->valid = IRDMA_VALID;
	tap->sent = 0;
	tap->finished = 0;
	tap->arrived = 0;
	tap->taken = 0;

	err = hca_table_reserve_id(&tap->dev->cqs, &tap->entry, tap->cq.id);
	if (err)
		return err;
	err = irdma_cmd_create_cq(tap->dev, &tap->cq);
	if (err) {
		hca_table_release(&tap->dev->cqs, &tap->entry);
		return err;
	}
	tap->has_cq = true;
	hca_table_publish(&tap->entry);

	irdma_tap_write_context(tap);
	err = irdma_cmd_create_raw_qp(tap->dev, &tap->qp);
	if (err)
		return err;
	tap->has_qp = true;

	irdma_tap_rearm(tap);
	for (u32 i = 0; i < IRDMA_TAP_DEPTH; i++)
		irdma_tap_post_receive(tap, i);
	return 0;
}

static void irdma_tap_destroy(struct irdma_tap *tap)
{
	if (tap->has_qp)
		irdma_cmd_destroy_qp(tap->dev, &tap->qp);
	tap->has_qp = false;

	if (tap->has_cq) {
		hca_table_withdraw(&tap->dev->cqs, &tap->entry);
		irdma_cmd_destroy_cq(tap->dev, &tap->cq);
		hca_table_release(&tap->dev->cqs, &tap->entry);
	}
	tap->has_cq = false;
}

/* For a zeroed @tap, with buffers of @size. After a failure too, irdma_tap_stop() follows. */
int irdma_tap_start(struct irdma_dev *dev, struct irdma_tap *tap, u32 number, u32 size)
{
	u32 slots = (1 + dev->limits->slots_per_cqe) * IRDMA_TAP_DEPTH;
	int err;

	tap->dev = dev;
	err = irdma_dma_alloc(dev, &tap->rings, sizeof(struct irdma_tap_rings)) ?:
	      irdma_pool_alloc(dev, &tap->pool, size);
	if (err)
		return err;

	tap->cq = (struct irdma_cq_desc) {
		.id = number,
		.entries = slots,
		.threshold = slots / 4,
		.ring.start = IRDMA_TAP_DMA(tap, cq),
		.shadow = IRDMA_TAP_DMA(tap, cq_shadow),
	};
	tap->qp = (struct irdma_qp_desc) {
		.id = number,
		.type = IRDMA_QP_RAW,
		.context = IRDMA_TAP_DMA(tap, context),
		.shadow = IRDMA_TAP_DMA(tap, qp_shadow),
	};

	irdma_flows_lock(dev);
	err = irdma_flow_join(dev, &tap->flow, number, 0) ?: irdma_tap_create(tap);
	irdma_flows_unlock(dev);
	return err;
}

/* Makes the queues anew, once they are idle. An error keeps them, or fails the device. */
int irdma_tap_resize(struct irdma_tap *tap, u32 size)
{
	struct irdma_dev *dev = tap->dev;
	struct irdma_pool pool = {};
	int err;

	irdma_tap_collect(tap);
	if (tap->finished != tap->sent || tap->arrived != tap->taken)
		return -EBUSY;

	err = irdma_pool_alloc(dev, &pool, size);
	irdma_flows_lock(dev);
	err = err ?: irdma_flow_join(dev, &tap->flow, tap->qp.id, 0);
	if (!err) {
		irdma_tap_destroy(tap);
		swap(tap->pool, pool);
		err = irdma_tap_create(tap);
		if (err)
			irdma_fail(dev, "the exception queue could not be made anew");
	}
	irdma_flows_unlock(dev);
	irdma_pool_free(dev, &pool);
	return err;
}

/* No event of the tap comes after this. One that was never started is left alone. */
void irdma_tap_stop(struct irdma_tap *tap)
{
	struct irdma_dev *dev = tap->dev;

	if (!dev)
		return;

	irdma_flows_lock(dev);
	irdma_tap_destroy(tap);
	irdma_flow_leave(dev, &tap->flow);
	irdma_flows_unlock(dev);
	irdma_pool_free(dev, &tap->pool);
	irdma_dma_free(dev, &tap->rings);
}

void irdma_tap_completed(struct hca_entry *entry)
{
	struct irdma_tap *tap = container_of(entry, struct irdma_tap, entry);

	WRITE_ONCE(tap->armed, false);
	queue_work(tap->dev->verbs->wq, &tap->dev->iwarp->poll);
}

static bool irdma_tap_runs(const struct irdma_tap *tap)
{
	return tap->has_qp && !irdma_has_failed(tap->dev);
}

/* Returns the entry @ahead of the next one if it is new, and reads its header. */
static const void *irdma_tap_peek(const struct irdma_tap *tap, u32 ahead, u64 *header)
{
	u32 slot = tap->cqe + ahead;
	const struct irdma_cqe *cqe = &irdma_tap_rings(tap)->cq[slot % tap->cq.entries];
	u64 valid = slot < tap->cq.entries ? tap->valid : tap->valid ^ IRDMA_VALID;

	*header = le64_to_cpu(READ_ONCE(cqe->header));
	if ((*header & IRDMA_VALID) != valid)
		return NULL;
	/* The device writes the header last. */
	dma_rmb();
	return cqe;
}

static bool irdma_tap_is_extended(const struct irdma_tap *tap, u64 header)
{
	switch (tap->dev->gen) {
	case IRDMA_GEN1:
		/* Here the bit means a VLAN tag, which the frame shows as well. */
		return false;
	case IRDMA_GEN2:
		break;
	}
	return header & IRDMA_CQE_EXTENDED;
}

static void irdma_arrival_extend(struct irdma_arrival *arrival, u64 header, __le64 source)
{
	if (header & IRDMA_EXTRA_HAS_MAC)
		u64_to_ether_addr(le64_get_bits(source, IRDMA_EXTRA_MAC), arrival->mac);
	arrival->tagged = header & IRDMA_EXTRA_HAS_VLAN;
	if (arrival->tagged)
		arrival->tag = le64_get_bits(source, IRDMA_EXTRA_VLAN_TAG);
}

/* Returns the slots of the next completion, or 0. Both queues complete each WQE, in order. */
static u32 irdma_tap_take_cqe(struct irdma_tap *tap)
{
	const struct irdma_cqe_extra *extra = NULL;
	struct irdma_arrival arrival = {};
	const struct irdma_cqe *cqe;
	u64 header, second;

	cqe = irdma_tap_peek(tap, 0, &header);
	if (!cqe)
		return 0;
	if (irdma_tap_is_extended(tap, header)) {
		extra = irdma_tap_peek(tap, 1, &second);
		if (!extra)
			return 0;
		irdma_arrival_extend(&arrival, second, READ_ONCE(extra->source));
	}

	if (header & IRDMA_CQE_SEND) {
		if (tap->finished != tap->sent)
			tap->finished++;
	} else if (tap->arrived - tap->taken < IRDMA_TAP_DEPTH) {
		if (!(header & IRDMA_CQE_FAILED))
			arrival.length = le64_get_bits(READ_ONCE(cqe->length), IRDMA_CQE_LENGTH);
		arrival.ipv4 = header & IRDMA_CQE_IPV4;
		tap->arrivals[tap->arrived++ % IRDMA_TAP_DEPTH] = arrival;
	}
	return extra ? 2 : 1;
}

/* Empties the CQ, so that sends complete even while receives have to wait. */
void irdma_tap_collect(struct irdma_tap *tap)
{
	u32 budget = tap->cq.entries, slots;

	if (!irdma_tap_runs(tap))
		return;

	while (budget-- && (slots = irdma_tap_take_cqe(tap))) {
		tap->cqe += slots;
		if (tap->cqe >= tap->cq.entries) {
			tap->cqe -= tap->cq.entries;
			tap->valid ^= IRDMA_VALID;
		}
	}
	/* The entries are read before the device may write them again. */
	dma_rmb();
	WRITE_ONCE(irdma_tap_rings(tap)->cq_shadow.consumed, cpu_to_le64(tap->cqe));
}

/* Asks for an event, and collects what came too early for one. Returns irdma_tap_is_ready(). */
bool irdma_tap_rearm(struct irdma_tap *tap)
{
	if (irdma_tap_runs(tap) && !READ_ONCE(tap->armed)) {
		u64 arm = IRDMA_ARM_ANY | FIELD_PREP(IRDMA_ARM_SEQUENCE, ++tap->arms);

		WRITE_ONCE(tap->armed, true);
		WRITE_ONCE(irdma_tap_rings(tap)->cq_shadow.arm, cpu_to_le64(arm));
		writel(tap->cq.id, tap->dev->regs + tap->dev->reg->cq_arm);
	}
	irdma_tap_collect(tap);
	return irdma_tap_is_ready(tap);
}

static u32 irdma_tap_room(const struct irdma_tap *tap)
{
	return IRDMA_TAP_DEPTH - 1 - (tap->sent - tap->finished);
}

/* Whether a segment has arrived, and there is room for the answers to it. */
bool irdma_tap_is_ready(const struct irdma_tap *tap)
{
	return irdma_tap_runs(tap) && tap->arrived != tap->taken &&
	       irdma_tap_room(tap) >= IRDMA_MOST_ANSWERS;
}

/* Reads the oldest arrival of a tap that is ready. Its payload lasts until irdma_tap_repost(). */
bool irdma_tap_parse(const struct irdma_tap *tap, struct irdma_packet *packet)
{
	const struct irdma_arrival *arrival = &tap->arrivals[tap->taken % IRDMA_TAP_DEPTH];
	u32 skip = IRDMA_RAW_TCP_OFFSET - (arrival->ipv4 ? IRDMA_IPV4_BYTES : IRDMA_IPV6_BYTES);
	dma_addr_t dma;
	const u8 *bytes = irdma_tap_buffer(tap, false, tap->taken, &dma);

	if (arrival->length > tap->pool.size || arrival->length < IRDMA_RAW_TCP_OFFSET)
		return false;

	switch (tap->dev->gen) {
	case IRDMA_GEN1:
		return irdma_parse_frame(packet, bytes, arrival->length);
	case IRDMA_GEN2:
		break;
	}
	if (!irdma_parse_ip(packet, bytes + skip, arrival->length - skip))
		return false;

	memcpy(packet->mac, arrival->mac, ETH_ALEN);
	packet->tagged = arrival->tagged;
	packet->tag = arrival->tag;
	return true;
}

void irdma_tap_repost(struct irdma_tap *tap)
{
	irdma_tap_post_receive(tap, tap->taken++ + IRDMA_TAP_DEPTH);
}

static u32 irdma_tcp_bytes(const struct irdma_packet *packet)
{
	return IRDMA_TCP_BYTES + (packet->flags & IRDMA_SYN ? IRDMA_SYN_OPTION_BYTES : 0);
}

/* The device fills in the checksums. */
static void irdma_write_tcp(u8 *bytes, const struct irdma_packet *packet)
{
	struct tcphdr header = {
		.source = htons(packet->source_port),
		.dest = htons(packet->destination_port),
		.seq = htonl(packet->seq),
		.ack_seq = htonl(packet->ack),
		.doff = irdma_tcp_bytes(packet) / 4,
		.window = htons(packet->window),
	};
	u8 options[IRDMA_SYN_OPTION_BYTES] = {
		IRDMA_OPTION_MSS, 4, packet->mss >> 8, packet->mss & 0xff,
		IRDMA_OPTION_SCALE, 3, packet->scale, IRDMA_OPTION_END,
	};

	tcp_flag_byte(&header) = packet->flags;
	memcpy(bytes, &header, sizeof(header));
	if (!packet->scaled)
		memset(options + 4, IRDMA_OPTION_END, 4);
	if (packet->flags & IRDMA_SYN)
		memcpy(bytes + sizeof(header), options, sizeof(options));
	if (packet->length)
		memcpy(bytes + irdma_tcp_bytes(packet), packet->data, packet->length);
}

static bool irdma_way_is_ipv4(const struct irdma_way *way)
{
	return ipv6_addr_v4mapped((const struct in6_addr *)way->ah.sgid.raw);
}

static void irdma_write_ip(u8 *bytes, const struct irdma_way *way, u32 payload, u16 id)
{
	const struct irdma_ah_desc *ah = &way->ah;
	struct iphdr ipv4 = {
		.version = IPVERSION,
		.ihl = IRDMA_IPV4_BYTES / 4,
		.tos = ah->traffic_class,
		.tot_len = htons(IRDMA_IPV4_BYTES + payload),
		.id = htons(id),
		.frag_off = htons(IP_DF),
		.ttl = ah->hop_limit,
		.protocol = IPPROTO_TCP,
	};
	struct ipv6hdr ipv6 = {
		.payload_len = htons(payload),
		.nexthdr = IPPROTO_TCP,
		.hop_limit = IRDMA_GEN1_IPV6_HOPS,
	};

	memcpy(&ipv6.saddr, &ah->sgid, sizeof(ipv6.saddr));
	memcpy(&ipv6.daddr, &ah->dgid, sizeof(ipv6.daddr));
	if (irdma_way_is_ipv4(way)) {
		ipv4.saddr = ipv6.saddr.s6_addr32[3];
		ipv4.daddr = ipv6.daddr.s6_addr32[3];
		memcpy(bytes, &ipv4, sizeof(ipv4));
	} else {
		ip6_flow_hdr(&ipv6, ah->traffic_class, 0);
		memcpy(bytes, &ipv6, sizeof(ipv6));
	}
}

static u32 irdma_mac_bytes(const struct irdma_way *way)
{
	return way->ah.tagged ? VLAN_ETH_HLEN : ETH_HLEN;
}

static u32 irdma_ip_bytes(const struct irdma_way *way)
{
	return irdma_way_is_ipv4(way) ? IRDMA_IPV4_BYTES : IRDMA_IPV6_BYTES;
}

/* Writes what precedes TCP on generation 1, and returns the WQE's word about it. */
static u64 irdma_write_frame(u8 *bytes, const struct irdma_way *way,
			     const struct irdma_packet *packet, u16 id)
{
	bool ipv4 = irdma_way_is_ipv4(way);
	__be16 type = htons(ipv4 ? ETH_P_IP : ETH_P_IPV6);
	struct vlan_ethhdr header = {
		.h_vlan_proto = way->ah.tagged ? htons(ETH_P_8021Q) : type,
		.h_vlan_TCI = htons(way->ah.tag),
		.h_vlan_encapsulated_proto = type,
	};

	memcpy(header.h_dest, way->dmac, ETH_ALEN);
	memcpy(header.h_source, way->ah.smac, ETH_ALEN);
	memcpy(bytes, &header, irdma_mac_bytes(way));
	irdma_write_ip(bytes + irdma_mac_bytes(way), way, irdma_tcp_bytes(packet) + packet->length,
		       id);

	return FIELD_PREP(IRDMA_RAW_GEN1_MAC_WORDS, irdma_mac_bytes(way) / 2) |
	       FIELD_PREP(IRDMA_RAW_GEN1_IP_WORDS, irdma_ip_bytes(way) / 4) |
	       FIELD_PREP(IRDMA_RAW_GEN1_TRANSPORT, IRDMA_RAW_TRANSPORT_TCP) |
	       FIELD_PREP(IRDMA_RAW_GEN1_NETWORK,
			  ipv4 ? IRDMA_RAW_NETWORK_IPV4 : IRDMA_RAW_NETWORK_IPV6) |
	       FIELD_PREP(IRDMA_RAW_GEN1_TCP_WORDS, irdma_tcp_bytes(packet) / 4);
}

/* Takes the addresses from @way, which is open. Returns false if the segment is dropped. */
bool irdma_tap_send(struct irdma_tap *tap, struct irdma_way *way,
		    const struct irdma_packet *packet)
{
	u64 header = FIELD_PREP(IRDMA_WQE_OP, IRDMA_OP_SEND) | IRDMA_WQE_SIGNALLED, target = 0;
	u32 below = 0, length = irdma_tcp_bytes(packet) + packet->length;
	struct irdma_dev *dev = tap->dev;
	dma_addr_t dma;
	u8 *bytes;

	if (!irdma_tap_room(tap))
		irdma_tap_collect(tap);
	if (!irdma_tap_runs(tap) || !irdma_tap_room(tap))
		return false;

	bytes = irdma_tap_buffer(tap, true, tap->sent, &dma);
	switch (dev->gen) {
	case IRDMA_GEN1:
		below = irdma_mac_bytes(way) + irdma_ip_bytes(way);
		target = irdma_write_frame(bytes, way, packet, tap->sent);
		header |= FIELD_PREP(IRDMA_RAW_GEN1_LOOPBACK, way->ah.loopback);
		break;
	case IRDMA_GEN2:
		header |= FIELD_PREP(IRDMA_RAW_TCP_WORDS, irdma_tcp_bytes(packet) / 4) |
			  FIELD_PREP(IRDMA_WQE_AH, way->ah.id);
		break;
	}
	if (below + length > tap->pool.size)
		return false;

	irdma_write_tcp(bytes + below, packet);
	irdma_tap_post(tap, irdma_tap_rings(tap)->sq, tap->sent, dma, below + length, target,
		       header);
	way->mark = ++tap->sent;
	writel(tap->qp.id, dev->regs + dev->reg->sq_db);
	return true;
}

/* A send whose address handle is gone would stop the tap for every connection. */
bool irdma_tap_is_using(const struct irdma_tap *tap, const struct irdma_way *way)
{
	return way->arp && irdma_tap_runs(tap) &&
	       way->mark - tap->finished - 1 < tap->sent - tap->finished;
}

static int irdma_way_add_handle(struct irdma_dev *dev, struct irdma_ah_desc *ah)
{
	int ret = hca_ids_alloc(&dev->ahs, GFP_KERNEL);

	if (irdma_check_number(dev, ret, "address handles") < 0)
		return ret;

	ah->id = ret;
	ret = irdma_cmd_create_ah(dev, ah, true);
	if (ret) {
		hca_ids_free(&dev->ahs, ah->id);
		ah->id = 0;
	}
	return ret;
}

/* The caller has filled in @way's addresses. A failure leaves it closed. */
int irdma_way_open(struct irdma_dev *dev, struct irdma_way *way)
{
	struct irdma_arp *arp = irdma_arp_get(dev, &way->ah.dgid, way->dmac, true);
	int err = 0;

	if (IS_ERR(arp))
		return PTR_ERR(arp);
	way->arp = arp;
	way->ah.arp = irdma_arp_index(arp);

	switch (dev->gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		err = irdma_way_add_handle(dev, &way->ah);
		break;
	}
	if (err)
		irdma_way_close(dev, way);
	return err;
}

void irdma_way_close(struct irdma_dev *dev, struct irdma_way *way)
{
	if (way->ah.id) {
		irdma_cmd_destroy_ah(dev, &way->ah);
		hca_ids_free(&dev->ahs, way->ah.id);
	}
	way->ah.id = 0;
	irdma_arp_put(dev, way->arp);
	way->arp = NULL;
}
