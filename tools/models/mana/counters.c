// SPDX-License-Identifier: GPL-2.0-only
/* The RDMA counters. The engine has no congestion control, so nearly all of those stay 0. */
#include "mana.h"

static enum mana_hw_port_counter counter_of(enum mana_hw_error error)
{
	switch (error) {
	case MANA_HW_ERR_NAK_INVALID:
		return MANA_HW_INVALID_REQUEST_NAKS;
	case MANA_HW_ERR_NAK_ACCESS:
		return MANA_HW_ACCESS_NAKS;
	case MANA_HW_ERR_NAK_OPERATION:
		return MANA_HW_OPERATION_NAKS;
	case MANA_HW_ERR_RX_READ_LENGTH:
		return MANA_HW_REQUESTER_READ_PSN_ERRORS;
	case MANA_HW_ERR_RX_TOO_LONG:
		return MANA_HW_RESPONDER_LENGTH_ERRORS;
	case MANA_HW_ERR_TX_DATA_RIGHTS:
		return MANA_HW_REQUESTER_PROTECTION_ERRORS;
	case MANA_HW_ERR_RX_RKEY_RIGHTS:
		return MANA_HW_RESPONDER_ACCESS_ERRORS;
	case MANA_HW_ERR_RX_OPCODE:
	case MANA_HW_ERR_RX_DATA_KEY:
		return MANA_HW_RESPONDER_QP_ERRORS;
	case MANA_HW_ERR_RX_BAD_ENTRY:
		return MANA_HW_RESPONDER_BAD_ENTRIES;
	case MANA_HW_ERR_RNR_RETRIES:
		return MANA_HW_RNR_RETRIES_EXCEEDED;
	case MANA_HW_ERR_RETRIES:
		return MANA_HW_RETRIES_EXCEEDED;
	default:
		return MANA_HW_GENERAL_ERRORS;
	}
}

void counters_note_error(enum mana_hw_error error)
{
	device.adapter.errors[counter_of(error)]++;
}

bool cmd_port_counters(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);
	struct mana_hw_port_counters_reply *reply = reply_of(cmd);
	const struct roce_counters *seen = roce_counters(engine);
	const u64 values[MANA_HW_PORT_COUNTERS] = {
		[MANA_HW_REQUESTER_TIMEOUTS] = seen->timeouts,
		[MANA_HW_REQUESTER_SEQUENCE_NAKS] = seen->rx_sequence_naks,
		[MANA_HW_REQUESTER_RNR_NAKS] = seen->rx_rnr_naks,
		[MANA_HW_RESPONDER_RNR_NAKS] = seen->tx_rnr_naks,
		[MANA_HW_RESPONDER_OUT_OF_SEQUENCE] = seen->rx_out_of_sequence,
		[MANA_HW_RESPONDER_DUPLICATES] = seen->rx_duplicates,
		[MANA_HW_REQUESTER_IMPLICIT_NAKS] = seen->lost_reads,
		[MANA_HW_FATAL_ERRORS] = seen->qp_errors,
		[MANA_HW_CNPS] = seen->rx_cnps,
		[MANA_HW_RX_DUPLICATES] = seen->rx_duplicates,
		[MANA_HW_TX_BYTES] = seen->tx_bytes,
		[MANA_HW_RX_BYTES] = seen->rx_bytes,
		[MANA_HW_RX_SENDS] = seen->rx_sends,
		[MANA_HW_RX_WRITES] = seen->rx_writes,
		[MANA_HW_RX_READS] = seen->rx_reads,
		[MANA_HW_TX_PACKETS] = seen->tx_packets,
		[MANA_HW_RX_PACKETS] = seen->rx_packets,
	};
	size_t known = le16toh(reply->hdr.reply.version) < MANA_HW_PORT_COUNTERS_VERSION ?
		       MANA_HW_RX_DUPLICATES : MANA_HW_PORT_COUNTERS;

	for (size_t i = 0; i < known; i++)
		STORE(reply->values[i], values[i] + device.adapter.errors[i]);
	return adapter_named(cmd, req->handle);
}

bool cmd_device_counters(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);
	struct mana_hw_device_counters_reply *reply = reply_of(cmd);

	if (!settings.device_counters)
		return refuse("not-offered", "this device has no DEVICE_COUNTERS");
	STORE(reply->values[MANA_HW_DEVICE_CNPS_RECEIVED], roce_counters(engine)->rx_cnps);
	return adapter_named(cmd, req->handle);
}
