// SPDX-License-Identifier: GPL-2.0-only
/* The counters that READ_STATS reports. A reset of the port clears them. */
#include "ether/ether.h"
#include "function.h"

const struct layout stats_layout[] = {
	{ "buffer", IN_CMD(buffer.address), AS_ADDRESS, WHOLE },
	{}
};

#define PLACE(name, offset, shift, bits) [STAT_##name] = { (offset) / 8, shift, BIT(bits) },

static const struct {
	unsigned int word, shift;
	u64 limit;
} places[STATS] = { IRDMA_GEN2_STATS(PLACE) };

static u64 values[STATS];
static struct roce_counters at_reset;

void stats_count(enum statistic which)
{
	values[which]++;
}

void stats_count_frame(const u8 *frame, size_t len, bool sent)
{
	static const struct {
		enum statistic packets, bytes, mcast_packets, mcast_bytes;
	} flows[2][2] = {
#define FLOW(p)	{ STAT_##p##_PACKETS, STAT_##p##_BYTES, STAT_##p##_MCAST_PACKETS, \
		  STAT_##p##_MCAST_BYTES }
		{ FLOW(IP4_RX), FLOW(IP4_TX) },
		{ FLOW(IP6_RX), FLOW(IP6_TX) },
#undef FLOW
	};
	struct ether_layout layout = ether_parse(frame, len);
	size_t bytes = layout.end - layout.network;
	bool ipv6 = layout.version == 6, multicast = frame[0] & 1;

	values[flows[ipv6][sent].packets]++;
	values[flows[ipv6][sent].bytes] += bytes;
	values[flows[ipv6][sent].mcast_packets] += multicast;
	values[flows[ipv6][sent].mcast_bytes] += multicast ? bytes : 0;
	values[sent ? STAT_UDP_TX_PACKETS : STAT_UDP_RX_PACKETS]++;
}

void stats_clear(void)
{
	memset(values, 0, sizeof(values));
	at_reset = *roce_counters(engine);
}

bool cmd_read_stats(struct command *cmd)
{
	const struct roce_counters *now = roce_counters(engine);
	__le64 words[IRDMA_STATS_BYTES / sizeof(u64)] = {};

	values[STAT_RX_WRITES] = now->rx_writes - at_reset.rx_writes;
	values[STAT_RX_READS] = now->rx_reads - at_reset.rx_reads;
	values[STAT_RX_SENDS] = now->rx_sends - at_reset.rx_sends;
	values[STAT_CNPS_IGNORED] = now->rx_cnps - at_reset.rx_cnps;
	for (enum statistic i = 0; i < STATS; i++)
		words[places[i].word] |= htole64(values[i] % places[i].limit << places[i].shift);
	return dma_write(le64toh(cmd->in.buffer.address), words, sizeof(words), "the counters");
}
