// SPDX-License-Identifier: GPL-2.0-only
/* The function's counters, widened to 64 bits. */

#include "common/counters.h"
#include "verbs.h"

/* Short enough that no counter goes round twice. */
#define IRDMA_COUNTERS_PERIOD (60 * HZ)

/* The names and their order are those that monitoring tools know. */
enum {
	IRDMA_COUNTER_IP4_RX_DISCARDS,
	IRDMA_COUNTER_IP4_RX_TRUNCATED,
	IRDMA_COUNTER_IP4_TX_NO_ROUTE,
	IRDMA_COUNTER_IP6_RX_DISCARDS,
	IRDMA_COUNTER_IP6_RX_TRUNCATED,
	IRDMA_COUNTER_IP6_TX_NO_ROUTE,
	IRDMA_COUNTER_TCP_RETRANSMITS,
	IRDMA_COUNTER_TCP_RX_OPTION_ERRORS,
	IRDMA_COUNTER_TCP_RX_PROTOCOL_ERRORS,
	IRDMA_COUNTER_RX_VLAN_ERRORS,
	IRDMA_COUNTER_IP4_RX_BYTES,
	IRDMA_COUNTER_IP4_RX_PACKETS,
	IRDMA_COUNTER_IP4_RX_FRAGMENTS,
	IRDMA_COUNTER_IP4_RX_MCAST_PACKETS,
	IRDMA_COUNTER_IP4_TX_BYTES,
	IRDMA_COUNTER_IP4_TX_PACKETS,
	IRDMA_COUNTER_IP4_TX_FRAGMENTS,
	IRDMA_COUNTER_IP4_TX_MCAST_PACKETS,
	IRDMA_COUNTER_IP6_RX_BYTES,
	IRDMA_COUNTER_IP6_RX_PACKETS,
	IRDMA_COUNTER_IP6_RX_FRAGMENTS,
	IRDMA_COUNTER_IP6_RX_MCAST_PACKETS,
	IRDMA_COUNTER_IP6_TX_BYTES,
	IRDMA_COUNTER_IP6_TX_PACKETS,
	IRDMA_COUNTER_IP6_TX_FRAGMENTS,
	IRDMA_COUNTER_IP6_TX_MCAST_PACKETS,
	IRDMA_COUNTER_TCP_RX_SEGMENTS,
	IRDMA_COUNTER_TCP_TX_SEGMENTS,
	IRDMA_COUNTER_RX_READS,
	IRDMA_COUNTER_RX_SENDS,
	IRDMA_COUNTER_RX_WRITES,
	IRDMA_COUNTER_TX_READS,
	IRDMA_COUNTER_TX_SENDS,
	IRDMA_COUNTER_TX_WRITES,
	IRDMA_COUNTER_BINDS,
	IRDMA_COUNTER_INVALIDATIONS,
	IRDMA_COUNTER_IP4_RX_MCAST_BYTES,
	IRDMA_COUNTER_IP4_TX_MCAST_BYTES,
	IRDMA_COUNTER_IP6_RX_MCAST_BYTES,
	IRDMA_COUNTER_IP6_TX_MCAST_BYTES,
	IRDMA_COUNTER_UDP_RX_PACKETS,
	IRDMA_COUNTER_UDP_TX_PACKETS,
	IRDMA_COUNTER_RX_ECN_MARKED,
	IRDMA_COUNTER_CNPS_HANDLED,
	IRDMA_COUNTER_CNPS_IGNORED,
	IRDMA_COUNTER_CNPS_SENT,
	IRDMA_COUNTER_COUNT
};

static const struct rdma_stat_desc irdma_counter_names[IRDMA_COUNTER_COUNT] = {
	[IRDMA_COUNTER_IP4_RX_DISCARDS] = { "ip4InDiscards" },
	[IRDMA_COUNTER_IP4_RX_TRUNCATED] = { "ip4InTruncatedPkts" },
	[IRDMA_COUNTER_IP4_TX_NO_ROUTE] = { "ip4OutNoRoutes" },
	[IRDMA_COUNTER_IP6_RX_DISCARDS] = { "ip6InDiscards" },
	[IRDMA_COUNTER_IP6_RX_TRUNCATED] = { "ip6InTruncatedPkts" },
	[IRDMA_COUNTER_IP6_TX_NO_ROUTE] = { "ip6OutNoRoutes" },
	[IRDMA_COUNTER_TCP_RETRANSMITS] = { "RetransSegs" },
	[IRDMA_COUNTER_TCP_RX_OPTION_ERRORS] = { "InOptErrors" },
	[IRDMA_COUNTER_TCP_RX_PROTOCOL_ERRORS] = { "InProtoErrors" },
	[IRDMA_COUNTER_RX_VLAN_ERRORS] = { "rxVlanErrors" },
	[IRDMA_COUNTER_IP4_RX_BYTES] = { "ip4InOctets" },
	[IRDMA_COUNTER_IP4_RX_PACKETS] = { "ip4InPkts" },
	[IRDMA_COUNTER_IP4_RX_FRAGMENTS] = { "ip4InReasmRqd" },
	[IRDMA_COUNTER_IP4_RX_MCAST_PACKETS] = { "ip4InMcastPkts" },
	[IRDMA_COUNTER_IP4_TX_BYTES] = { "ip4OutOctets" },
	[IRDMA_COUNTER_IP4_TX_PACKETS] = { "ip4OutPkts" },
	[IRDMA_COUNTER_IP4_TX_FRAGMENTS] = { "ip4OutSegRqd" },
	[IRDMA_COUNTER_IP4_TX_MCAST_PACKETS] = { "ip4OutMcastPkts" },
	[IRDMA_COUNTER_IP6_RX_BYTES] = { "ip6InOctets" },
	[IRDMA_COUNTER_IP6_RX_PACKETS] = { "ip6InPkts" },
	[IRDMA_COUNTER_IP6_RX_FRAGMENTS] = { "ip6InReasmRqd" },
	[IRDMA_COUNTER_IP6_RX_MCAST_PACKETS] = { "ip6InMcastPkts" },
	[IRDMA_COUNTER_IP6_TX_BYTES] = { "ip6OutOctets" },
	[IRDMA_COUNTER_IP6_TX_PACKETS] = { "ip6OutPkts" },
	[IRDMA_COUNTER_IP6_TX_FRAGMENTS] = { "ip6OutSegRqd" },
	[IRDMA_COUNTER_IP6_TX_MCAST_PACKETS] = { "ip6OutMcastPkts" },
	[IRDMA_COUNTER_TCP_RX_SEGMENTS] = { "InSegs" },
	[IRDMA_COUNTER_TCP_TX_SEGMENTS] = { "OutSegs" },
	[IRDMA_COUNTER_RX_READS] = { "InRdmaReads" },
	[IRDMA_COUNTER_RX_SENDS] = { "InRdmaSends" },
	[IRDMA_COUNTER_RX_WRITES] = { "InRdmaWrites" },
	[IRDMA_COUNTER_TX_READS] = { "OutRdmaReads" },
	[IRDMA_COUNTER_TX_SENDS] = { "OutRdmaSends" },
	[IRDMA_COUNTER_TX_WRITES] = { "OutRdmaWrites" },
	[IRDMA_COUNTER_BINDS] = { "RdmaBnd" },
	[IRDMA_COUNTER_INVALIDATIONS] = { "RdmaInv" },
	[IRDMA_COUNTER_IP4_RX_MCAST_BYTES] = { "ip4InMcastOctets" },
	[IRDMA_COUNTER_IP4_TX_MCAST_BYTES] = { "ip4OutMcastOctets" },
	[IRDMA_COUNTER_IP6_RX_MCAST_BYTES] = { "ip6InMcastOctets" },
	[IRDMA_COUNTER_IP6_TX_MCAST_BYTES] = { "ip6OutMcastOctets" },
	[IRDMA_COUNTER_UDP_RX_PACKETS] = { "RxUDP" },
	[IRDMA_COUNTER_UDP_TX_PACKETS] = { "TxUDP" },
	[IRDMA_COUNTER_RX_ECN_MARKED] = { "RxECNMrkd" },
	[IRDMA_COUNTER_CNPS_HANDLED] = { "cnpHandled" },
	[IRDMA_COUNTER_CNPS_IGNORED] = { "cnpIgnored" },
	[IRDMA_COUNTER_CNPS_SENT] = { "cnpSent" },
};

#define IRDMA_COUNTER_PLACE(id, offset, shift, bits) \
	[IRDMA_COUNTER_##id] = { (offset) / sizeof(__le64), shift, bits },

struct irdma_counter_place {
	u8 word;
	u8 shift;
	u8 bits;
};

static const struct irdma_counter_place irdma_gen2_places[IRDMA_COUNTER_COUNT] = {
	IRDMA_GEN2_STATS(IRDMA_COUNTER_PLACE)
};

#define IRDMA_COUNTER_REGISTER(id, offset, bits) \
	[IRDMA_COUNTER_##id] = { offset, bits },

/* Generation 1 lacks those at the end, which are about congestion. */
static const struct {
	u32 offset;
	u8 bits;
} irdma_gen1_registers[] = {
	IRDMA_GEN1_STATS(IRDMA_COUNTER_REGISTER)
};

/**
 * struct irdma_counters - a device's counters
 * @dev: the device
 * @refresh: reads them before they wrap
 * @lock: guards the rest
 * @buffer: where the device writes them
 * @totals: their values, whose low bits are what the device said last
 */
struct irdma_counters {
	struct irdma_dev *dev;
	struct delayed_work refresh;
	struct mutex lock; /* see above */
	struct hca_ring buffer;
	u64 totals[IRDMA_COUNTER_COUNT];
};

static void irdma_counters_add(struct irdma_counters *counters,
			       const struct irdma_counter_place *place)
{
	const __le64 *words = counters->buffer.entries;
	u64 *total, now;

	for (total = counters->totals; total < counters->totals + IRDMA_COUNTER_COUNT; total++) {
		now = le64_to_cpu(words[place->word]) >> place->shift;
		*total += (now - *total) & (BIT_ULL(place->bits) - 1);
		place++;
	}
}

static int irdma_gen1_counters_add(struct irdma_counters *counters)
{
	const struct irdma_dev *dev = counters->dev;
	void __iomem *reg;
	unsigned int i;
	u64 now;
	u8 bits;

	if (irdma_has_failed(dev))
		return -ENODEV;

	for (i = 0; i < ARRAY_SIZE(irdma_gen1_registers); i++) {
		bits = irdma_gen1_registers[i].bits;
		reg = dev->regs + irdma_gen1_registers[i].offset +
		      dev->parent->function * IRDMA_GEN1_STAT_BYTES(bits);
		now = bits > 32 ? readq(reg) : readl(reg);
		counters->totals[i] += (now - counters->totals[i]) & (BIT_ULL(bits) - 1);
	}
	return 0;
}

static int irdma_counters_read(struct irdma_counters *counters)
{
	int err = 0;

	lockdep_assert_held(&counters->lock);
	switch (counters->dev->gen) {
	case IRDMA_GEN1:
		err = irdma_gen1_counters_add(counters);
		break;
	case IRDMA_GEN2:
		err = irdma_cmd_gather_stats(counters->dev, counters->buffer.dma);
		if (!err)
			irdma_counters_add(counters, irdma_gen2_places);
		break;
	}
	return err;
}

static void irdma_counters_refresh(struct work_struct *work)
{
	struct irdma_counters *counters = container_of(work, struct irdma_counters, refresh.work);

	mutex_lock(&counters->lock);
	irdma_counters_read(counters);
	mutex_unlock(&counters->lock);

	if (!irdma_has_failed(counters->dev))
		queue_delayed_work(counters->dev->verbs->wq, &counters->refresh,
				   IRDMA_COUNTERS_PERIOD);
}

int irdma_counters_start(struct irdma_dev *dev)
{
	struct irdma_counters *counters = kzalloc_obj(*counters);
	int err;

	if (!counters)
		return -ENOMEM;
	err = irdma_dma_alloc(dev, &counters->buffer, IRDMA_STATS_BYTES);
	if (err) {
		kfree(counters);
		return err;
	}

	counters->dev = dev;
	mutex_init(&counters->lock);
	INIT_DELAYED_WORK(&counters->refresh, irdma_counters_refresh);
	dev->verbs->counters = counters;
	queue_delayed_work(dev->verbs->wq, &counters->refresh, IRDMA_COUNTERS_PERIOD);
	return 0;
}

void irdma_counters_stop(struct irdma_dev *dev)
{
	struct irdma_counters *counters = dev->verbs->counters;

	cancel_delayed_work_sync(&counters->refresh);
	irdma_dma_free(dev, &counters->buffer);
	kfree(counters);
}

struct rdma_hw_stats *irdma_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	int count = 0;

	switch (to_irdma_dev(ibdev)->gen) {
	case IRDMA_GEN1:
		count = ARRAY_SIZE(irdma_gen1_registers);
		break;
	case IRDMA_GEN2:
		count = IRDMA_COUNTER_COUNT;
		break;
	}
	return rdma_alloc_hw_stats_struct(irdma_counter_names, count,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

int irdma_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct irdma_counters *counters = to_irdma_dev(ibdev)->verbs->counters;
	int err;

	guard(mutex)(&counters->lock);
	err = irdma_counters_read(counters);
	memcpy(stats->value, counters->totals, stats->num_counters * sizeof(*stats->value));
	return hca_counters_result(ibdev, stats, err);
}
