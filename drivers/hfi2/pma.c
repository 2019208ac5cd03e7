// SPDX-License-Identifier: GPL-2.0-only
/* WFR's performance agent. */
#include <rdma/ib_pma.h>

#include "counters.h"
#include "link.h"

#define RESPONSE_TIME	18	/* 4.096 us << n */

/* The agent's counters in their order. An adapter has none for those that are left out. */
enum field {
	SENT_DATA,
	RECV_DATA,
	SENT_PACKETS,
	RECV_PACKETS,
	SENT_MULTICAST,
	RECV_MULTICAST,
	WAITS,
	FECN = 8,
	BECN,
	PKEY_IN = HFI2_PM_TRAFFIC,
	DISCARDS = PKEY_IN + 2,
	PKEY_OUT,
	REMOTE_ERRORS,
	INTEGRITY_ERRORS,
	RECV_ERRORS,
	OVERRUNS,
	CONFIG_ERRORS,
	RECOVERIES,
	LINK_DOWNS,
	UNCORRECTABLE,
	FIELDS
};

static const struct {
	enum hfi2_counter counter;
	enum hfi2_counter by_vl;
	enum hfi2_counter plus;
} fields[FIELDS] = {
	[SENT_DATA] = { HFI2_CNT_SENT_DATA, HFI2_CNT_VL_SENT_DATA },
	[RECV_DATA] = { HFI2_CNT_RECV_DATA, HFI2_CNT_VL_RECV_DATA },
	[SENT_PACKETS] = { HFI2_CNT_SENT_PACKETS, HFI2_CNT_VL_SENT_PACKETS },
	[RECV_PACKETS] = { HFI2_CNT_RECV_PACKETS, HFI2_CNT_VL_RECV_PACKETS },
	[SENT_MULTICAST] = { HFI2_CNT_SENT_MULTICAST },
	[RECV_MULTICAST] = { HFI2_CNT_RECV_MULTICAST },
	[WAITS] = { HFI2_CNT_WAITS, HFI2_CNT_VL_WAITS },
	[FECN] = { HFI2_CNT_FECN, HFI2_CNT_VL_FECN },
	[BECN] = { HFI2_CNT_BECN, HFI2_CNT_VL_BECN },
	[PKEY_IN] = { HFI2_CNT_PKEY_IN },
	[DISCARDS] = { HFI2_CNT_DISCARDS, HFI2_CNT_VL_DISCARDS },
	[PKEY_OUT] = { HFI2_CNT_PKEY_OUT },
	[REMOTE_ERRORS] = { HFI2_CNT_REMOTE_ERRORS },
	[INTEGRITY_ERRORS] = { HFI2_CNT_REPLAYS },
	[RECV_ERRORS] = { HFI2_CNT_RECV_ERRORS },
	[OVERRUNS] = { HFI2_CNT_OVERRUNS },
	[CONFIG_ERRORS] = { HFI2_CNT_CONFIG_ERRORS },
	[RECOVERIES] = { HFI2_CNT_OWN_RECOVERIES, .plus = HFI2_CNT_PEER_RECOVERIES },
	[LINK_DOWNS] = { HFI2_CNT_LINK_DOWNS },
	[UNCORRECTABLE] = { HFI2_CNT_UNCORRECTABLE },
};

/* The chip counts waits in its clocks, each of which is two flit times on four lanes. */
static u64 scaled(struct hfi2_port *port, enum field field, u64 count)
{
	return field == WAITS ? div_u64(count * 8, fls(hfi2_link_of(port)->tx_width) ?: 4) : count;
}

static u64 get(struct hfi2_port *port, enum field field)
{
	return scaled(port, field, hfi2_counter_read(port, fields[field].counter) +
				   hfi2_counter_read(port, fields[field].plus));
}

static u32 get_up_to(struct hfi2_port *port, enum field field, u32 limit)
{
	return min_t(u64, get(port, field), limit);
}

static void get_run(struct hfi2_port *port, enum field first, int count, __be64 *values)
{
	for (int i = 0; i < count; i++)
		values[i] = cpu_to_be64(get(port, first + i));
}

static __be64 get_by_vl(struct hfi2_port *port, enum field field, unsigned int vl)
{
	return cpu_to_be64(scaled(port, field,
				  hfi2_counter_read_vl(port, fields[field].by_vl, vl)));
}

/* A VL's run is the port's without the two for multicast. */
static void get_vl(struct hfi2_port *port, unsigned int vl, __be64 *values)
{
	for (int field = 0; field < HFI2_PM_TRAFFIC; field++)
		if (field != SENT_MULTICAST && field != RECV_MULTICAST)
			*values++ = get_by_vl(port, field, vl);
}

static void get_errors(struct hfi2_port *port, struct hfi2_pm_errors *errors)
{
	get_run(port, PKEY_IN, HFI2_PM_WIDE_ERRORS, errors->wide);
	errors->recoveries = cpu_to_be32(get_up_to(port, RECOVERIES, U32_MAX));
	errors->link_downs = cpu_to_be32(get_up_to(port, LINK_DOWNS, U32_MAX));
	errors->uncorrectable = get_up_to(port, UNCORRECTABLE, U8_MAX);
}

/* The handlers below return the length of their answer, or 0 for an invalid request. */
static size_t port_status(struct hfi2_port *port, struct hfi2_pm_status *status)
{
	unsigned long vls = be32_to_cpu(status->vl_mask);
	unsigned int vl, count = 0;

	if ((status->port && status->port != port->num) || vls & ~HFI2_PM_VLS)
		return 0;

	status->port = port->num;
	get_run(port, 0, HFI2_PM_TRAFFIC, status->traffic);
	get_errors(port, &status->errors);
	status->errors.quality = hfi2_link_quality(hfi2_link_of(port));
	for_each_set_bit(vl, &vls, OPA_MAX_VLS) {
		get_vl(port, vl, status->vl[count].traffic);
		status->vl[count++].discards = get_by_vl(port, DISCARDS, vl);
	}
	return struct_size(status, vl, count);
}

static u64 sum_errors(struct hfi2_port *port, u32 resolution)
{
	u8 integrity = FIELD_GET(HFI2_PM_RESOLUTION_INTEGRITY, resolution);
	u8 recovery = FIELD_GET(HFI2_PM_RESOLUTION_RECOVERY, resolution);
	u64 sum = get_up_to(port, UNCORRECTABLE, U8_MAX);

	for (int field = PKEY_IN; field < UNCORRECTABLE; field++) {
		u64 count = get(port, field);

		if (field == INTEGRITY_ERRORS && integrity)
			count >>= integrity + 8;
		if (field == RECOVERIES && recovery)
			count >>= recovery + 2;
		sum += count;
	}
	return sum;
}

static size_t data_counters(struct hfi2_port *port, struct hfi2_pm_data *data)
{
	unsigned long vls = be32_to_cpu(data->select.mask);
	unsigned int vl, count = 0;

	if (vls & ~HFI2_PM_VLS)
		return 0;

	data->port = port->num;
	data->quality = cpu_to_be32(hfi2_link_quality(hfi2_link_of(port)));
	get_run(port, 0, HFI2_PM_TRAFFIC, data->traffic);
	data->error_sum = cpu_to_be64(sum_errors(port, be32_to_cpu(data->select.resolution)));
	for_each_set_bit(vl, &vls, OPA_MAX_VLS)
		get_vl(port, vl, data->vl[count++]);
	return sizeof(*data) + count * sizeof(data->vl[0]);
}

static size_t error_counters(struct hfi2_port *port, struct hfi2_pm_error_counters *counters)
{
	unsigned long vls = be32_to_cpu(counters->select.mask);
	unsigned int vl, count = 0;

	counters->port = port->num;
	get_errors(port, &counters->errors);
	for_each_set_bit(vl, &vls, OPA_MAX_VLS)
		counters->vl_discards[count++] = get_by_vl(port, DISCARDS, vl);
	return struct_size(counters, vl_discards, count);
}

static size_t clear_counters(struct hfi2_port *port, const struct hfi2_pm_select *select)
{
	for (int field = 0; field < FIELDS; field++) {
		if (!(be32_to_cpu(select->mask) & BIT(31 - field)))
			continue;
		hfi2_counter_clear(port, fields[field].counter);
		hfi2_counter_clear(port, fields[field].plus);
		hfi2_counter_clear(port, fields[field].by_vl);
	}
	return sizeof(*select);
}

static struct hfi2_pm_bad_pkey pkey_record(const struct hfi2_bad_pkey *record)
{
	return (struct hfi2_pm_bad_pkey){
		.status = record->valid ? HFI2_RECORD_VALID : 0,
		.pkey = cpu_to_be16(record->pkey),
		.slid = cpu_to_be32(record->slid),
	};
}

static size_t error_info(struct hfi2_port *port, struct hfi2_pm_error_info *info)
{
	u64 overrun = hfi2_read(port->dev, WFR_RECV_ERR_INFO);
	struct hfi2_link *link = hfi2_link_of(port);

	info->port = port->num;
	if (overrun & WFR_RECV_ERR_INFO_OVERRUN)
		info->overrun = HFI2_RECORD_VALID |
				FIELD_PREP(HFI2_RECORD_SC, overrun & WFR_RECV_ERR_INFO_SC);

	spin_lock_irq(&link->irq_lock);
	info->receive = link->records.receive;
	memcpy(info->receive_flits, link->records.receive_flits, sizeof(info->receive_flits));
	info->uncorrectable = link->records.uncorrectable;
	info->config = link->records.config;
	spin_unlock_irq(&link->irq_lock);

	spin_lock_irq(&port->bad_pkey_lock);
	info->pkey_out = pkey_record(&port->bad_pkey_out);
	info->pkey_in = pkey_record(&port->bad_pkey_in);
	spin_unlock_irq(&port->bad_pkey_lock);
	return sizeof(*info);
}

static void clear_records(struct hfi2_port *port, u32 mask)
{
	struct hfi2_link *link = hfi2_link_of(port);

	if (mask & HFI2_CLEAR_OVERRUN)
		hfi2_write(port->dev, WFR_RECV_ERR_INFO, WFR_RECV_ERR_INFO_OVERRUN);

	spin_lock_irq(&link->irq_lock);
	if (mask & HFI2_CLEAR_RECEIVE)
		link->records.receive = 0;
	if (mask & HFI2_CLEAR_UNCORRECTABLE)
		link->records.uncorrectable = 0;
	if (mask & HFI2_CLEAR_CONFIG)
		link->records.config = 0;
	spin_unlock_irq(&link->irq_lock);

	spin_lock_irq(&port->bad_pkey_lock);
	if (mask & HFI2_CLEAR_PKEY_OUT)
		port->bad_pkey_out.valid = false;
	if (mask & HFI2_CLEAR_PKEY_IN)
		port->bad_pkey_in.valid = false;
	spin_unlock_irq(&port->bad_pkey_lock);
}

static size_t class_info(struct opa_mad *mad)
{
	struct opa_class_port_info *info = (void *)mad->data;

	info->base_version = OPA_MGMT_BASE_VERSION;
	info->class_version = OPA_SM_CLASS_VERSION;
	info->cap_mask2_resp_time = cpu_to_be32(RESPONSE_TIME);
	return mad->mad_hdr.attr_mod ? 0 : sizeof(*info);
}

static void keep_only(struct opa_mad *mad, size_t bytes)
{
	memset(mad->data + bytes, 0, sizeof(mad->data) - bytes);
}

static bool is_supported(const struct ib_mad_hdr *head)
{
	switch (head->attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
	case HFI2_PM_PORT_STATUS:
	case HFI2_PM_DATA_COUNTERS:
	case HFI2_PM_ERROR_COUNTERS:
		return head->method == IB_MGMT_METHOD_GET;
	case HFI2_PM_CLEAR_PORT_STATUS:
		return head->method == IB_MGMT_METHOD_SET;
	default:
		return head->attr_id == HFI2_PM_ERROR_INFO;
	}
}

static size_t serve(struct hfi2_port *port, struct opa_mad *mad)
{
	const struct hfi2_pm_select *select = (void *)mad->data;
	const struct ib_mad_hdr *head = &mad->mad_hdr;

	if (head->attr_id == IB_PMA_CLASS_PORT_INFO) {
		keep_only(mad, 0);
		return class_info(mad);
	}
	if (FIELD_GET(HFI2_MOD_COUNT, be32_to_cpu(head->attr_mod)) != 1)
		return 0;
	if (head->attr_id == HFI2_PM_PORT_STATUS) {
		keep_only(mad, offsetof(struct hfi2_pm_status, traffic));
		return port_status(port, (void *)mad->data);
	}
	if (be64_to_cpu(select->ports[3]) != BIT_ULL(port->num))
		return 0;

	keep_only(mad, sizeof(*select));
	if (head->attr_id == HFI2_PM_DATA_COUNTERS)
		return data_counters(port, (void *)mad->data);
	if (head->attr_id == HFI2_PM_ERROR_COUNTERS)
		return error_counters(port, (void *)mad->data);
	if (head->attr_id == HFI2_PM_CLEAR_PORT_STATUS)
		return clear_counters(port, select);
	if (head->method == IB_MGMT_METHOD_SET)
		clear_records(port, be32_to_cpu(select->mask));
	return error_info(port, (void *)mad->data);
}

u16 hfi2_pma(struct hfi2_port *port, struct opa_mad *mad, size_t *length)
{
	size_t bytes;

	*length = sizeof(mad->mad_hdr);
	if (!is_supported(&mad->mad_hdr))
		return HFI2_MAD_UNSUPPORTED;
	bytes = serve(port, mad);
	*length += bytes;
	return bytes ? 0 : HFI2_MAD_INVALID;
}

static void ib_errors(struct hfi2_port *port, struct ib_pma_portcounters *counters)
{
	*counters = (struct ib_pma_portcounters){
		.port_select = port->num,
		.link_error_recovery_counter = get_up_to(port, RECOVERIES, U8_MAX),
		.link_downed_counter = get_up_to(port, LINK_DOWNS, U8_MAX),
		.port_rcv_errors = cpu_to_be16(get_up_to(port, RECV_ERRORS, U16_MAX)),
		.port_rcv_remphys_errors = cpu_to_be16(get_up_to(port, REMOTE_ERRORS, U16_MAX)),
		.port_xmit_discards = cpu_to_be16(get_up_to(port, DISCARDS, U16_MAX)),
		.port_xmit_constraint_errors = get_up_to(port, PKEY_OUT, U8_MAX),
		.port_rcv_constraint_errors = get_up_to(port, PKEY_IN, U8_MAX),
		.link_overrun_errors = get_up_to(port, INTEGRITY_ERRORS, 0xf) << 4 |
				       get_up_to(port, OVERRUNS, 0xf),
	};
}

static void ib_traffic(struct hfi2_port *port, struct ib_pma_portcounters_ext *counters)
{
	*counters = (struct ib_pma_portcounters_ext){
		.port_select = port->num,
		.port_xmit_data = cpu_to_be64(get(port, SENT_DATA)),
		.port_rcv_data = cpu_to_be64(get(port, RECV_DATA)),
		.port_xmit_packets = cpu_to_be64(get(port, SENT_PACKETS)),
		.port_rcv_packets = cpu_to_be64(get(port, RECV_PACKETS)),
		.port_multicast_xmit_packets = cpu_to_be64(get(port, SENT_MULTICAST)),
		.port_multicast_rcv_packets = cpu_to_be64(get(port, RECV_MULTICAST)),
	};
}

/* The core's files in counters/ ask in InfiniBand's format. */
u16 hfi2_pma_ib(struct hfi2_port *port, struct ib_mad *request)
{
	struct ib_pma_mad *mad = (struct ib_pma_mad *)request;
	struct ib_pma_portcounters *counters = (void *)mad->data;
	__be16 id = mad->mad_hdr.attr_id;

	if (mad->mad_hdr.method != IB_MGMT_METHOD_GET)
		return HFI2_MAD_UNSUPPORTED;
	if (id == IB_PMA_CLASS_PORT_INFO) {
		*(struct ib_class_port_info *)mad->data = (struct ib_class_port_info){
			.base_version = IB_MGMT_BASE_VERSION,
			.class_version = 1,
			.capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH,
		};
		return 0;
	}
	if (id != IB_PMA_PORT_COUNTERS && id != IB_PMA_PORT_COUNTERS_EXT)
		return HFI2_MAD_UNSUPPORTED;
	if (mad->mad_hdr.attr_mod || counters->port_select != port->num)
		return HFI2_MAD_INVALID;

	if (id == IB_PMA_PORT_COUNTERS)
		ib_errors(port, counters);
	else
		ib_traffic(port, (void *)mad->data);
	return 0;
}
