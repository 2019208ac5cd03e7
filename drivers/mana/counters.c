// SPDX-License-Identifier: GPL-2.0-only
/* The RDMA device's counters, under the names that monitoring tools know. */

#include "cmd.h"
#include "common/counters.h"

static const struct rdma_stat_desc mana_ib_port_counters[MANA_HW_PORT_COUNTERS] = {
	[MANA_HW_REQUESTER_TIMEOUTS] = { "requester_timeout" },
	[MANA_HW_REQUESTER_SEQUENCE_NAKS] = { "requester_oos_nak" },
	[MANA_HW_REQUESTER_RNR_NAKS] = { "requester_rnr_nak" },
	[MANA_HW_RESPONDER_RNR_NAKS] = { "responder_rnr_nak" },
	[MANA_HW_RESPONDER_OUT_OF_SEQUENCE] = { "responder_oos" },
	[MANA_HW_RESPONDER_DUPLICATES] = { "responder_dup_request" },
	[MANA_HW_REQUESTER_IMPLICIT_NAKS] = { "requester_implicit_nak" },
	[MANA_HW_REQUESTER_READ_PSN_ERRORS] = { "requester_readresp_psn_mismatch" },
	[MANA_HW_INVALID_REQUEST_NAKS] = { "nak_inv_req" },
	[MANA_HW_ACCESS_NAKS] = { "nak_access_error" },
	[MANA_HW_OPERATION_NAKS] = { "nak_opp_error" },
	[MANA_HW_INVALID_READ_NAKS] = { "nak_inv_read" },
	[MANA_HW_RESPONDER_LENGTH_ERRORS] = { "responder_local_len_error" },
	[MANA_HW_REQUESTER_PROTECTION_ERRORS] = { "requestor_local_prot_error" },
	[MANA_HW_RESPONDER_ACCESS_ERRORS] = { "responder_rem_access_error" },
	[MANA_HW_RESPONDER_QP_ERRORS] = { "responder_local_qp_error" },
	[MANA_HW_RESPONDER_BAD_ENTRIES] = { "responder_malformed_wqe" },
	[MANA_HW_GENERAL_ERRORS] = { "general_hw_error" },
	[MANA_HW_RNR_RETRIES_EXCEEDED] = { "requester_rnr_nak_retries_exceeded" },
	[MANA_HW_RETRIES_EXCEEDED] = { "requester_retries_exceeded" },
	[MANA_HW_FATAL_ERRORS] = { "total_fatal_error" },
	[MANA_HW_CNPS] = { "received_cnps" },
	[MANA_HW_QPS_CONGESTED] = { "num_qps_congested" },
	[MANA_HW_RATE_INCREASES] = { "rate_inc_events" },
	[MANA_HW_QPS_RECOVERED] = { "num_qps_recovered" },
	[MANA_HW_CURRENT_RATE] = { "current_rate" },
	[MANA_HW_RX_DUPLICATES] = { "dup_rx_requests" },
	[MANA_HW_TX_BYTES] = { "tx_bytes" },
	[MANA_HW_RX_BYTES] = { "rx_bytes" },
	[MANA_HW_RX_SENDS] = { "rx_send_requests" },
	[MANA_HW_RX_WRITES] = { "rx_write_requests" },
	[MANA_HW_RX_READS] = { "rx_read_requests" },
	[MANA_HW_TX_PACKETS] = { "tx_packets" },
	[MANA_HW_RX_PACKETS] = { "rx_packets" },
};

/* The reply has gaps, so each name comes with its place. */
static const enum mana_hw_device_counter mana_ib_device_counter_places[] = {
	MANA_HW_DEVICE_CNPS_SENT,
	MANA_HW_DEVICE_ECN_MARKS,
	MANA_HW_DEVICE_CNPS_RECEIVED,
	MANA_HW_DEVICE_QPS_CONGESTED,
	MANA_HW_DEVICE_QPS_RECOVERED,
	MANA_HW_DEVICE_RATE_INCREASES,
};

static const struct rdma_stat_desc mana_ib_device_counters[] = {
	{ "sent_cnps" },
	{ "received_ecns" },
	{ "received_cnp_count" },
	{ "qp_congested_events" },
	{ "qp_recovered_events" },
	{ "rate_inc_events" },
};

static_assert(ARRAY_SIZE(mana_ib_device_counters) == ARRAY_SIZE(mana_ib_device_counter_places));

static struct rdma_hw_stats *mana_ib_alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(mana_ib_port_counters, ARRAY_SIZE(mana_ib_port_counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static struct rdma_hw_stats *mana_ib_alloc_device_stats(struct ib_device *ibdev)
{
	return rdma_alloc_hw_stats_struct(mana_ib_device_counters,
					  ARRAY_SIZE(mana_ib_device_counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int mana_ib_read_port_stats(struct mana_ib_dev *dev, struct rdma_hw_stats *stats)
{
	struct mana_hw_port_counters_reply reply;
	int i, err = mana_ib_cmd_port_counters(dev, &reply);

	for (i = 0; !err && i < ARRAY_SIZE(reply.values); i++)
		stats->value[i] = le64_to_cpu(reply.values[i]);
	return err;
}

static int mana_ib_read_device_stats(struct mana_ib_dev *dev, struct rdma_hw_stats *stats)
{
	struct mana_hw_device_counters_reply reply;
	int i, err = mana_ib_cmd_device_counters(dev, &reply);

	for (i = 0; !err && i < ARRAY_SIZE(mana_ib_device_counters); i++)
		stats->value[i] = le32_to_cpu(reply.values[mana_ib_device_counter_places[i]]);
	return err;
}

/* The device counts for the function as a whole, so all ports read alike. */
static int mana_ib_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			     int index)
{
	struct mana_ib_dev *dev = to_mana_dev(ibdev);
	int err = port ? mana_ib_read_port_stats(dev, stats) :
			 mana_ib_read_device_stats(dev, stats);

	return hca_counters_result(ibdev, stats, err);
}

static const struct ib_device_ops mana_ib_port_counter_ops = {
	.alloc_hw_port_stats = mana_ib_alloc_port_stats,
	.get_hw_stats = mana_ib_get_stats,
};

static const struct ib_device_ops mana_ib_device_counter_ops = {
	.alloc_hw_device_stats = mana_ib_alloc_device_stats,
};

void mana_ib_counters_init(struct mana_ib_dev *dev)
{
	ib_set_device_ops(&dev->ibdev, &mana_ib_port_counter_ops);
	if (mana_ib_has(dev, MANA_HW_FEATURE_DEVICE_COUNTERS))
		ib_set_device_ops(&dev->ibdev, &mana_ib_device_counter_ops);
}
