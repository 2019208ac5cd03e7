// SPDX-License-Identifier: GPL-2.0-only
/* The counters of READ_STATS, or of generation 1's registers. A reset of the port clears them. */
#include <netinet/in.h>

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

#define REGISTER(name, offset, bits) [STAT_##name] = { #name, offset, bits },
#define REGISTERS_START	0x10000
#define REGISTERS_SIZE	0x5000

static const struct {
	const char *name;
	u32 offset, bits;
} registers[STATS] = { IRDMA_GEN1_STATS(REGISTER) };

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
	if (layout.protocol == IPPROTO_TCP)
		values[sent ? STAT_TCP_TX_SEGMENTS : STAT_TCP_RX_SEGMENTS]++;
	else
		values[sent ? STAT_UDP_TX_PACKETS : STAT_UDP_RX_PACKETS]++;
}

void stats_clear(void)
{
	memset(values, 0, sizeof(values));
	at_reset = *roce_counters(engine);
}

void stats_add(enum statistic which, u64 more)
{
	values[which] += more;
}

/* The RoCEv2 engine keeps some of them. */
static void catch_up(void)
{
	const struct roce_counters *now = roce_counters(engine);

	if (function.protocol != IRDMA_PROTOCOL_ROCE)
		return;
	values[STAT_RX_WRITES] = now->rx_writes - at_reset.rx_writes;
	values[STAT_RX_READS] = now->rx_reads - at_reset.rx_reads;
	values[STAT_RX_SENDS] = now->rx_sends - at_reset.rx_sends;
	values[STAT_CNPS_IGNORED] = now->rx_cnps - at_reset.rx_cnps;
}

bool cmd_read_stats(struct command *cmd)
{
	__le64 words[IRDMA_STATS_BYTES / sizeof(u64)] = {};

	catch_up();
	for (enum statistic i = 0; i < STATS; i++)
		words[places[i].word] |= htole64(values[i] % places[i].limit << places[i].shift);
	return dma_write(le64toh(cmd->in.buffer.address), words, sizeof(words), "the counters");
}

bool stats_has_register(u64 offset)
{
	return rdma_is_gen1() && offset - REGISTERS_START < REGISTERS_SIZE;
}

/* A timer reads them, so they are kept apart from the accesses that tests compare. */
u64 stats_read_register(u64 offset, unsigned int size)
{
	count("periodic_registers", "reads");
	for (enum statistic i = 0; i < STATS; i++) {
		if (!registers[i].name || offset != registers[i].offset)
			continue;
		if (size == IRDMA_GEN1_STAT_BYTES(registers[i].bits))
			return values[i] % BIT(registers[i].bits);
		violation("access-size", "%u bytes of counter %s", size, registers[i].name);
		return UINT64_MAX;
	}
	violation("register-unknown", "this function has no counter at %#" PRIx64, offset);
	return UINT64_MAX;
}
