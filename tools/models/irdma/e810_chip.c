// SPDX-License-Identifier: GPL-2.0-only
/* Joins the E810's own parts to the shared ones. */
#include "e810.h"

static void reset(enum port_reset depth)
{
	e810_firmware_reset(depth);
	e810_vsis_reset();
	e810_switch_reset();
	e810_scheduler_reset();
	if (depth == PORT_RESET_POWER)
		e810_link_reset();
}

static void signal_other(void)
{
	port_signal(E810_OTHER_CAUSE);
}

static void signal_ceq(u32 ceq)
{
	if (ceq < E810_CEQS)
		port_signal(E810_CEQ_CAUSE + ceq * sizeof(u32));
}

static void add_objects(json_object *objects)
{
	e810_qsets_describe(put_array(objects, "qsets"));
	e810_vsis_describe(put_array(objects, "vsi_filters"));
}

const struct port_chip e810_chip = {
	.device = 0x1592,
	.regs = e810_regs,
	.opcodes = e810_opcodes,
	.at = {
		.reset_status = E810_RESET_STATUS,
		.other_enabled = E810_OTHER_ENABLED,
		.other_pending = E810_OTHER_PENDING,
		.aeq_cause = E810_AEQ_CAUSE,
		.tx_cause = E810_TX_CAUSE,
		.tx_head = E810_TX_HEAD,
		.rx_cause = E810_RX_CAUSE,
		.rx_enable = E810_RX_ENABLE,
		.rx_tail = E810_RX_TAIL,
	},
	.rx_descriptor_len = 32,
	.rx_published_at = E810_RX_STATUS_AT,
	.reset = reset,
	.signal_other = signal_other,
	.signal_ceq = signal_ceq,
	.report_link = e810_report_link,
	.receive = e810_switch_receive,
	.send = e810_switch_send,
	.rx_context = e810_rx_context,
	.rx_describe = e810_rx_describe,
	.rss_named = e810_rss_named,
	.has_vsi = e810_has_vsi,
	.steers_rdma = e810_steers_rdma,
	.qset_class = e810_qset_class,
	.add_objects = add_objects,
};
