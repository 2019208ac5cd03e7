// SPDX-License-Identifier: GPL-2.0-only
/* Joins the X722's own parts to the shared ones. */
#include "x722.h"

static void reset(enum port_reset depth)
{
	x722_firmware_reset();
	x722_vsi_reset();
	x722_switch_reset();
	x722_queues_reset();
}

const struct port_chip x722_chip = {
	.device = 0x37d0,
	.revision = 9,
	.regs = x722_regs,
	.opcodes = x722_opcodes,
	.at = {
		.reset_status = X722_RESET_STATUS,
		.other_enabled = X722_OTHER_ENABLED,
		.other_pending = X722_OTHER_PENDING,
		.aeq_cause = X722_AEQ_CAUSE,
		.tx_cause = X722_TX_CAUSE,
		.tx_head = X722_TX_HEAD,
		.rx_cause = X722_RX_CAUSE,
		.rx_enable = X722_RX_ENABLE,
		.rx_tail = X722_RX_TAIL,
	},
	/* Its driver goes on using the admin queue until it has seen the warning. */
	.trigger_grace_ms = PORT_RESET_GRACE_MS,
	.counters_outlast_pf_reset = true,
	.rx_descriptor_len = 16,
	.rx_published_at = X722_RX_LENGTH_AT,
	.reset = reset,
	.signal_other = x722_signal_other,
	.signal_ceq = x722_signal_ceq,
	.report_link = x722_report_link,
	.receive = x722_switch_receive,
	.send = x722_switch_send,
	.rx_context = x722_rx_context,
	.rx_describe = x722_rx_describe,
	.rss_named = x722_rss_named,
	.has_vsi = x722_has_vsi,
	.steers_rdma = x722_steers_rdma,
	.qset_class = x722_qset_class,
};
