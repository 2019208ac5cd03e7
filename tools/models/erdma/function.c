// SPDX-License-Identifier: GPL-2.0-only
/* Commands about the function as a whole. */
#include <linux/if_ether.h>

#include "erdma.h"

#define FIRMWARE	0x000200	/* 0.2.0 */

bool cmd_query_device(struct command *cmd)
{
	cmd->result[0] = field_put(ERDMA_CAP0_LOG_GIDS, LOG_GIDS) |
			 field_put(ERDMA_CAP0_LOG_CQES, LOG_CQES) |
			 field_put(ERDMA_CAP0_ATOMICS, settings.atomics) |
			 field_put(ERDMA_CAP0_TABLE_TREES, settings.mtt_va) |
			 field_put(ERDMA_CAP0_PRIVATE_DB, settings.extend_db) |
			 field_put(ERDMA_CAP0_LOG_RECV_WRS, LOG_RECV_WRS) |
			 field_put(ERDMA_CAP0_LOG_AHS, LOG_AHS) |
			 field_put(ERDMA_CAP0_LOG_MR_SIZE, LOG_MR_SIZE);
	cmd->result[1] = field_put(ERDMA_CAP1_DMA_LKEY, DMA_LKEY) |
			 field_put(ERDMA_CAP1_CONGESTION, settings.congestion) |
			 field_put(ERDMA_CAP1_KILO_QPS, MAX_QPS / 1024);
	return true;
}

bool cmd_query_fw(struct command *cmd)
{
	cmd->result[0] = field_put(ERDMA_FW_VERSION, FIRMWARE);
	return true;
}

/* QPs take it up when they next connect. */
bool cmd_set_mtu(struct command *cmd)
{
	u32 mtu = cmd_field(cmd, "mtu", WHOLE, cmd->word.value);

	if (mtu < ETH_MIN_MTU || mtu > ETH_MAX_MTU)
		return refuse("command-field", "an MTU of %u", mtu);
	device.mtu = mtu;
	return true;
}

bool cmd_get_stats(struct command *cmd)
{
	u64 addr = trace_address(cmd->record, "addr", le64toh(cmd->stats.addr));
	u32 length = cmd_field(cmd, "length", WHOLE, cmd->stats.length);
	const struct roce_counters *seen = roce_counters(engine);
	union {
		u8 whole[ERDMA_STATS_SIZE];
		struct erdma_stats stats;
	} out = {};
	__le64 *value = out.stats.value;

	if (length != ERDMA_STATS_SIZE)
		return refuse("command-field", "a statistics buffer of %u bytes", length);
	out.stats.magic = htole16(ERDMA_STATS_MAGIC);
	out.stats.length = sizeof(out.stats);
	value[ERDMA_STAT_TX_REQUESTS] = htole64(seen->tx_requests);
	value[ERDMA_STAT_TX_PACKETS] = htole64(seen->tx_packets);
	value[ERDMA_STAT_TX_BYTES] = htole64(seen->tx_bytes);
	value[ERDMA_STAT_RX_PACKETS] = htole64(seen->rx_packets);
	value[ERDMA_STAT_RX_BYTES] = htole64(seen->rx_bytes);
	value[ERDMA_STAT_RX_DROPS] = htole64(seen->drop_no_qp + seen->drop_state);
	fault_corrupt("stats", &out);
	return dma_write(addr, &out, sizeof(out), "the statistics buffer");
}

bool cmd_configure(struct command *cmd)
{
	bool set = cmd_field(cmd, "set_page_shift", ERDMA_CONFIGURE_SET_PAGE_SHIFT,
			     cmd->word.value);
	u32 shift = cmd_field(cmd, "page_shift", ERDMA_CONFIGURE_PAGE_SHIFT, cmd->word.value);

	if (!set || shift != ERDMA_PAGE_SHIFT)
		return refuse("command-field", "the model knows only hosts with 4 KiB pages");
	return true;
}
