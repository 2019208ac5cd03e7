// SPDX-License-Identifier: GPL-2.0-only
/* WFR's subnet agent: the node, the tables and Aggregates. PortInfo is in sma_port.c. */
#include "congestion.h"
#include "link.h"

#define PKEY_BLOCK_BYTES	(OPA_PARTITION_TABLE_BLK_SIZE * sizeof(__be16))
#define CABLE_PAGE		128

#define CAN_SET			BIT(0)
#define COUNTS_ONE		BIT(1)	/* the modifier's count of ports or blocks must be 1 */
#define NO_MODIFIER		BIT(2)
#define ONLY_IN_INIT		BIT(3)	/* or below, for a Set */

static const struct attribute_rule {
	__be16 id;
	u16 bytes;			/* 0: the modifier decides */
	u8 flags;
} rules[] = {
	{ OPA_ATTRIB_ID_NODE_DESCRIPTION, sizeof(struct opa_node_description), NO_MODIFIER },
	{ OPA_ATTRIB_ID_NODE_INFO, sizeof(struct opa_node_info), NO_MODIFIER },
	{ OPA_ATTRIB_ID_PORT_INFO, sizeof(struct opa_port_info), CAN_SET | COUNTS_ONE },
	{ OPA_ATTRIB_ID_PORT_STATE_INFO, sizeof(struct opa_port_state_info), CAN_SET | COUNTS_ONE },
	{ OPA_ATTRIB_ID_PARTITION_TABLE, PKEY_BLOCK_BYTES, CAN_SET | COUNTS_ONE },
	{ OPA_ATTRIB_ID_SL_TO_SC_MAP, OPA_MAX_SLS, CAN_SET | NO_MODIFIER },
	{ OPA_ATTRIB_ID_SC_TO_SL_MAP, OPA_MAX_SCS, CAN_SET | NO_MODIFIER },
	{ OPA_ATTRIB_ID_SC_TO_VLT_MAP, OPA_MAX_SCS, CAN_SET | COUNTS_ONE | ONLY_IN_INIT },
	{ OPA_ATTRIB_ID_SC_TO_VLNT_MAP, OPA_MAX_SCS, CAN_SET | COUNTS_ONE | ONLY_IN_INIT },
	{ OPA_ATTRIB_ID_BUFFER_CONTROL_TABLE, sizeof(struct hfi2_buffer_table),
	  CAN_SET | COUNTS_ONE },
	{ OPA_ATTRIB_ID_VL_ARBITRATION, HFI2_ARB_BYTES, CAN_SET | COUNTS_ONE },
	{ OPA_ATTRIB_ID_CABLE_INFO },
	{ IB_SMP_ATTR_LED_INFO, sizeof(struct hfi2_led_info), CAN_SET | COUNTS_ONE },
	{ HFI2_ATTR_CONGESTION_INFO, sizeof(struct hfi2_congestion_info) },
	{ HFI2_ATTR_CONGESTION_SETTING, sizeof(struct hfi2_congestion_setting), CAN_SET },
	{ HFI2_ATTR_CONGESTION_TABLE, 0, CAN_SET },
	{ HFI2_ATTR_CONGESTION_LOG, sizeof(struct hfi2_congestion_log), NO_MODIFIER },
};

static void get_node_info(struct hfi2_port *port, struct opa_node_info *info)
{
	struct hfi2_dev *dev = port->dev;

	*info = (struct opa_node_info){
		.base_version = OPA_MGMT_BASE_VERSION,
		.class_version = OPA_SM_CLASS_VERSION,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = dev->num_ports,
		.system_image_guid = dev->rdi.dparms.props.sys_image_guid,
		.node_guid = dev->mgmt.node_guid,
		.port_guid = port->guids[0],
		.partition_cap = cpu_to_be16(port->num_pkeys),
		.device_id = cpu_to_be16(dev->pdev->device),
		.revision = cpu_to_be32(FIELD_GET(HFI2_REVISION_MINOR, dev->revision)),
		.local_port_num = port->num,
	};
	memcpy(info->vendor_id, &dev->mgmt.node_guid, sizeof(info->vendor_id));
}

static u16 pkey_table(struct hfi2_smp_call *call)
{
	struct hfi2_port *port = call->port;
	bool reachable = false;
	__be16 *keys = call->data;

	if (call->modifier & HFI2_MOD_PKEY_BLOCK)
		return HFI2_MAD_INVALID;
	if (call->set) {
		/* Without this key no manager could mend the table. */
		for (int i = 0; i < port->num_pkeys; i++)
			reachable |= keys[i] == cpu_to_be16(HFI2_PKEY_LIMITED_MGMT);
		if (!reachable)
			return HFI2_MAD_INVALID;
		if (hfi2_port_set_pkeys(port, 0, keys, port->num_pkeys))
			hfi2_lanes_write_pkeys(hfi2_link_of(port));
	}
	for (int i = 0; i < OPA_PARTITION_TABLE_BLK_SIZE; i++)
		keys[i] = cpu_to_be16(port->pkeys[i]);
	return 0;
}

static u16 map(struct hfi2_smp_call *call)
{
	if (call->set) {
		if (call->modifier & HFI2_MOD_ASYNC)
			return HFI2_MAD_INVALID;
		hfi2_port_set_map(call->port, call->id, call->data);
		if (call->id == OPA_ATTRIB_ID_SC_TO_VLT_MAP)
			hfi2_lanes_write_send_map(hfi2_link_of(call->port));
	}
	hfi2_port_get_map(call->port, call->id, call->data);
	return 0;
}

static u16 receive_map(struct hfi2_smp_call *call)
{
	struct hfi2_link *link = hfi2_link_of(call->port);
	const u8 *vls = call->data;

	if (call->set) {
		for (int sc = 0; sc < OPA_MAX_SCS; sc++)
			link->sc_to_vl_in[sc] = vls[sc] & 0xf;
		hfi2_lanes_write_receive_map(link);
	}
	memcpy(call->data, link->sc_to_vl_in, sizeof(link->sc_to_vl_in));
	return 0;
}

static u16 set_buffers(struct hfi2_link *link, const struct hfi2_buffer_table *table)
{
	struct hfi2_credits next = { .shared = be16_to_cpu(table->shared) };
	u32 total = next.shared;

	for (int vl = 0; vl <= HFI2_PORT_VL15; vl++) {
		if (vl >= HFI2_PORT_DATA_VLS && vl != HFI2_PORT_VL15)
			continue;
		next.vl[vl].dedicated = be16_to_cpu(table->vl[vl].dedicated);
		next.vl[vl].shared = be16_to_cpu(table->vl[vl].shared);
		total += next.vl[vl].dedicated;
	}
	if (total > U16_MAX)
		return HFI2_MAD_INVALID;
	next.total = total;
	hfi2_lanes_set_credits(link, &next);
	return 0;
}

static u16 buffer_table(struct hfi2_smp_call *call)
{
	struct hfi2_link *link = hfi2_link_of(call->port);
	struct hfi2_buffer_table *table = call->data;
	u16 status = call->set ? set_buffers(link, table) : 0;

	memset(table, 0, sizeof(*table));
	table->shared = cpu_to_be16(link->credits.shared);
	for (int vl = 0; vl <= HFI2_PORT_VL15; vl++) {
		table->vl[vl].dedicated = cpu_to_be16(link->credits.vl[vl].dedicated);
		table->vl[vl].shared = cpu_to_be16(link->credits.vl[vl].shared);
	}
	return status;
}

/* An adapter does not preempt packets, so those two sections are empty. */
static u16 arbitration(struct hfi2_smp_call *call)
{
	enum hfi2_arb_section section = FIELD_GET(HFI2_MOD_ARB_SECTION, call->modifier);
	struct hfi2_link *link = hfi2_link_of(call->port);
	struct ib_vl_weight_elem *entries = call->data;

	if (section > HFI2_ARB_MATRIX)
		return HFI2_MAD_INVALID;
	if (call->set && section > HFI2_ARB_HIGH)
		return HFI2_MAD_UNSUPPORTED;
	if (call->set && hfi2_lanes_set_arbiter(link, section, entries))
		return IB_MGMT_MAD_STATUS_BUSY;

	memset(call->data, 0, HFI2_ARB_BYTES);
	if (section <= HFI2_ARB_HIGH)
		memcpy(entries, link->arbiter[section], sizeof(link->arbiter[section]));
	for (int i = 0; section == HFI2_ARB_PREEMPT && i < OPA_MAX_VLS; i++)
		entries[i].vl = HFI2_PORT_VL15;
	return 0;
}

static u16 cable_info(struct hfi2_smp_call *call)
{
	size_t address = FIELD_GET(HFI2_MOD_CABLE_ADDRESS, call->modifier);
	size_t length = FIELD_GET(HFI2_MOD_CABLE_LAST, call->modifier) + 1;
	struct hfi2_link *link = hfi2_link_of(call->port);
	int err;

	if (link->board.port_type != WFR_PORT_QSFP || length > call->room ||
	    address % CABLE_PAGE + length > CABLE_PAGE)
		return HFI2_MAD_INVALID;

	err = hfi2_cable_read(link, address, call->data, length);
	if (err)
		return err == -ENODEV ? HFI2_MAD_UNSUPPORTED : HFI2_MAD_INVALID;
	call->length = length;
	return 0;
}

static u16 led_info(struct hfi2_smp_call *call)
{
	struct hfi2_link *link = hfi2_link_of(call->port);
	struct hfi2_led_info *info = call->data;

	if (call->set)
		hfi2_link_set_beacon(link, be32_to_cpu(info->on) & HFI2_LED_ON);
	*info = (struct hfi2_led_info){ .on = cpu_to_be32(link->beacon ? HFI2_LED_ON : 0) };
	return 0;
}

static u16 dispatch(struct hfi2_smp_call *call)
{
	switch (call->id) {
	case OPA_ATTRIB_ID_NODE_DESCRIPTION:
		memcpy(call->data, call->port->dev->rdi.ibdev.node_desc, IB_DEVICE_NODE_DESC_MAX);
		return 0;
	case OPA_ATTRIB_ID_NODE_INFO:
		get_node_info(call->port, call->data);
		return 0;
	case OPA_ATTRIB_ID_PORT_INFO:
		return hfi2_sma_port_info(call);
	case OPA_ATTRIB_ID_PORT_STATE_INFO:
		return hfi2_sma_port_states(call);
	case OPA_ATTRIB_ID_PARTITION_TABLE:
		return pkey_table(call);
	case OPA_ATTRIB_ID_SL_TO_SC_MAP:
	case OPA_ATTRIB_ID_SC_TO_SL_MAP:
	case OPA_ATTRIB_ID_SC_TO_VLT_MAP:
		return map(call);
	case OPA_ATTRIB_ID_SC_TO_VLNT_MAP:
		return receive_map(call);
	case OPA_ATTRIB_ID_BUFFER_CONTROL_TABLE:
		return buffer_table(call);
	case OPA_ATTRIB_ID_VL_ARBITRATION:
		return arbitration(call);
	case OPA_ATTRIB_ID_CABLE_INFO:
		return cable_info(call);
	case IB_SMP_ATTR_LED_INFO:
		return led_info(call);
	case HFI2_ATTR_CONGESTION_INFO:
		return hfi2_sma_congestion_info(call);
	case HFI2_ATTR_CONGESTION_SETTING:
		return hfi2_sma_congestion_setting(call);
	case HFI2_ATTR_CONGESTION_TABLE:
		return hfi2_sma_congestion_table(call);
	case HFI2_ATTR_CONGESTION_LOG:
		return hfi2_sma_congestion_log(call);
	default:
		return HFI2_MAD_UNSUPPORTED;
	}
}

static u16 check(struct hfi2_smp_call *call)
{
	const struct attribute_rule *rule = rules;

	while (rule->id != call->id)
		if (++rule == rules + ARRAY_SIZE(rules))
			return HFI2_MAD_UNSUPPORTED;

	if (call->set && !(rule->flags & CAN_SET))
		return HFI2_MAD_UNSUPPORTED;
	if (rule->bytes > call->room || (rule->flags & NO_MODIFIER && call->modifier) ||
	    (rule->flags & COUNTS_ONE && FIELD_GET(HFI2_MOD_COUNT, call->modifier) != 1) ||
	    (rule->flags & ONLY_IN_INIT && call->set && call->port->state > IB_PORT_INIT))
		return HFI2_MAD_INVALID;
	call->length = rule->bytes;
	return 0;
}

static u16 serve(struct hfi2_smp_call *call)
{
	u16 status;

	if (!call->set)
		memset(call->data, 0, call->room);
	status = check(call) ?: dispatch(call);
	if (status && call->set)
		dev_info_ratelimited(hfi2_device(call->port->dev),
				     "refusing to set attribute %#x, modifier %#x: status %#x\n",
				     be16_to_cpu(call->id), call->modifier, status);
	return status;
}

/* Stops at the first member that fails, and marks it. */
static u16 aggregate(struct hfi2_smp_call *whole)
{
	unsigned int left = FIELD_GET(HFI2_MOD_MEMBERS, whole->modifier);
	u16 status = left ? 0 : HFI2_MAD_INVALID;

	for (; left && !status; left--) {
		struct hfi2_member *member = whole->data + whole->length;
		size_t room = whole->room - whole->length;
		struct hfi2_smp_call call = *whole;

		if (room < sizeof(*member))
			return HFI2_MAD_INVALID;
		call.id = member->id;
		call.modifier = be32_to_cpu(member->modifier);
		call.data = member + 1;
		call.room = 8 * FIELD_GET(HFI2_MEMBER_QWORDS, be16_to_cpu(member->size));
		if (call.room > room - sizeof(*member))
			return HFI2_MAD_INVALID;

		whole->length += sizeof(*member) + call.room;
		status = serve(&call);
		if (status)
			member->size |= cpu_to_be16(HFI2_MEMBER_FAILED);
	}
	return status;
}

u16 hfi2_sma(struct hfi2_port *port, struct opa_smp *smp, bool hide_mkey, size_t *length)
{
	struct hfi2_smp_call call = {
		.port = port,
		.id = smp->attr_id,
		.modifier = be32_to_cpu(smp->attr_mod),
		.data = opa_get_smp_data(smp),
		.room = opa_get_smp_data_size(smp),
		.set = smp->method == IB_MGMT_METHOD_SET,
		.hide_mkey = hide_mkey,
	};
	u16 status = call.id == OPA_ATTRIB_ID_AGGREGATE ? aggregate(&call) : serve(&call);

	*length = opa_get_smp_header_size(smp) + call.length;
	return status;
}

/* Tools ask in InfiniBand's format to learn that the port is Omni-Path's. */
u16 hfi2_sma_ib(struct hfi2_port *port, struct ib_smp *smp)
{
	const size_t tail = offsetof(struct opa_node_info, system_image_guid);
	const size_t head = offsetof(struct opa_node_info, reserved);
	struct opa_node_info info;
	const u8 *bytes = (const u8 *)&info;

	if (smp->method != IB_MGMT_METHOD_GET || smp->attr_id != IB_SMP_ATTR_NODE_INFO)
		return HFI2_MAD_UNSUPPORTED;
	if (smp->attr_mod)
		return HFI2_MAD_INVALID;

	/* The two formats differ only by the reserved word. */
	get_node_info(port, &info);
	memcpy_and_pad(smp->data, sizeof(smp->data), bytes, head, 0);
	memcpy(smp->data + head, bytes + tail, sizeof(info) - tail);
	return 0;
}
