// SPDX-License-Identifier: GPL-2.0-only
/* Keeps a total of 64 bits for each counter, whatever its source does. */
#include "chip.h"
#include "counters.h"
#include "link.h"

/* Some of the narrow registers count WFR's clocks, and can wrap in 5.3 seconds. */
#define WRAP_WATCH	(4 * HZ)

struct counter {
	const struct hfi2_counter_row *row;
	u64 seen;		/* at its source */
	u64 total;
	u8 n;			/* its place in the row */
	char name[23];		/* if it has a number */
};

/* Under the port's lock. The first port has the device's counters too, ahead of its own. */
struct hfi2_counters {
	struct hfi2_port *port;
	struct delayed_work watch;
	struct rdma_stat_desc *names;
	struct counter *named[HFI2_CNT_NAMED];
	unsigned int of_device;
	unsigned int count;
	struct counter all[];
};

static u64 sum_cpus(u64 __percpu *counts)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += *per_cpu_ptr(counts, cpu);
	return sum;
}

static u64 sum_ports(const struct hfi2_dev *dev, enum hfi2_port_event event)
{
	u64 sum = 0;

	for (u32 i = 0; i < dev->num_ports; i++)
		sum += atomic64_read(&dev->ports[i].events[event]);
	return sum;
}

static u64 sum_errors(const struct hfi2_dev *dev, enum hfi2_error_kind kind)
{
	u64 sum = 0;

	for (u32 bit = 0; bit < ARRAY_SIZE(dev->events.errors[kind]); bit++)
		sum += atomic64_read(&dev->events.errors[kind][bit]);
	return sum;
}

/* Only sysfs and netlink ask about the queues, which outlast the device's registration. */
static u64 sum_interrupts(struct hfi2_dev *dev)
{
	u64 sum = atomic64_read(&dev->events.counts[HFI2_DEV_GENERAL_IRQ]);

	hfi2_each_port(queues, dev) {
		hfi2_each_rcv(rcv, queues)
			sum += READ_ONCE(rcv->interrupts);
		hfi2_each_sdma(sdma, queues)
			sum += READ_ONCE(sdma->interrupts);
	}
	return sum;
}

static u64 engine_interrupts(struct hfi2_dev *dev, u32 engine)
{
	const struct hfi2_sdma *sdma = hfi2_engine_at(dev, engine);

	return sdma ? READ_ONCE(sdma->interrupts) : 0;
}

/* Of the receive queues that @chosen has a bit for, on @ports ports from @first on. */
static u64 sum_overflows(const struct hfi2_queues *first, u32 ports, u64 chosen)
{
	u64 sum = 0;

	for (const struct hfi2_queues *queues = first; queues < first + ports; queues++) {
		hfi2_each_rcv(rcv, queues) {
			u64 count;

			if (!(chosen & BIT_ULL(rcv - queues->rcv)))
				continue;
			count = hfi2_unit_read(&rcv->unit, HFI2_REG_RC_OVERFLOWS);
			if (count == U64_MAX)
				return count;
			sum += count;
		}
	}
	return sum;
}

static u64 read_lcb(struct hfi2_port *port, u32 reg)
{
	u64 value;

	if (port->phys_state != HFI2_PHYS_LINK_UP ||
	    hfi2_8051_read_lcb(hfi2_link_of(port), reg, &value))
		return U64_MAX;
	return value;
}

/* Returns all ones, as a chip that is gone does, if the source cannot be read now. */
static u64 sample(struct hfi2_port *port, const struct hfi2_counter_row *row, u32 n)
{
	const void *member = (const void *)&port->rvp + row->where;
	u32 stride = row->span == HFI2_SPAN_ENGINES ? WFR_SDMA_STRIDE : sizeof(u64);
	struct hfi2_dev *dev = port->dev;

	switch ((enum hfi2_source)row->source) {
	case HFI2_FROM_NOWHERE:
		break;
	case HFI2_FROM_REG64:
	case HFI2_FROM_REG32:
		return hfi2_read(dev, row->where + n * stride);
	case HFI2_FROM_LCB:
		return read_lcb(port, row->where);
	case HFI2_FROM_PORT:
		return atomic64_read(&port->events[row->where + n]);
	case HFI2_FROM_PORTS:
		return sum_ports(dev, row->where);
	case HFI2_FROM_DEVICE:
		return atomic64_read(&dev->events.counts[row->where + n]);
	case HFI2_FROM_ERROR_BITS:
		return atomic64_read(&dev->events.errors[row->where][n]);
	case HFI2_FROM_ERROR_SUM:
		return sum_errors(dev, row->where);
	case HFI2_FROM_RDMAVT:
		return READ_ONCE(*(const u64 *)member);
	case HFI2_FROM_CPUS:
		return sum_cpus(*(u64 __percpu * const *)member);
	case HFI2_FROM_INTERRUPTS:
		return sum_interrupts(dev);
	case HFI2_FROM_ENGINE_INTERRUPTS:
		return engine_interrupts(dev, n);
	case HFI2_FROM_QUEUE_OVERFLOWS:
		return sum_overflows(hfi2_queues_of(port), 1, BIT_ULL(n));
	case HFI2_FROM_PORT_OVERFLOWS:
		return sum_overflows(hfi2_queues_of(port), 1, U64_MAX);
	case HFI2_FROM_ALL_OVERFLOWS:
		return sum_overflows(dev->queues, dev->num_ports, U64_MAX);
	}
	return U64_MAX;
}

static u64 update(struct hfi2_port *port, struct counter *counter)
{
	enum hfi2_source source = counter->row->source;
	u64 now = sample(port, counter->row, counter->n);

	lockdep_assert_held(&port->lock);
	if (now == U64_MAX)
		return counter->total;

	/*
	 * A narrow one wraps, and a wide one falls only by a reset of its block. But the
	 * transports take back a time-out of rdmavt's that was none.
	 */
	if (source == HFI2_FROM_REG32)
		counter->total += (u32)(now - counter->seen);
	else if (now < counter->seen && source != HFI2_FROM_RDMAVT)
		counter->total += now;
	else
		counter->total += now - counter->seen;
	counter->seen = now;
	return counter->total;
}

/* How many counters of a row the port keeps. */
static u32 width(const struct hfi2_port *port, const struct hfi2_counter_row *row)
{
	if (row->source == HFI2_FROM_NOWHERE || (!row->of_port && port->num > 1))
		return 0;

	switch (port->dev->chip) {
	case HFI2_WFR:
		break;
	case HFI2_JKR:
		if (row->wfr_only)
			return 0;
		break;
	}

	switch ((enum hfi2_span)row->span) {
	case HFI2_SPAN_ONE:
		break;
	case HFI2_SPAN_VLS:
		return HFI2_PORT_COUNTED_VLS;
	case HFI2_SPAN_ENGINES:
		return HFI2_SDMA_ENGINES;
	case HFI2_SPAN_QUEUES:
		return port->vls ? 1 + port->dev->func->settings.recv_queues : 0;
	case HFI2_SPAN_BITS:
		return hfi2_error_names[row->where].count;
	}
	return 1;
}

u64 hfi2_counter_read(struct hfi2_port *port, enum hfi2_counter counter)
{
	struct counter *first = port->counters->named[counter];

	return first ? update(port, first) : 0;
}

u64 hfi2_counter_read_vl(struct hfi2_port *port, enum hfi2_counter counter, unsigned int vl)
{
	struct counter *first = port->counters->named[counter];
	int place = hfi2_vl_place(vl);

	if (!first || place < 0 || WARN_ON_ONCE(first->row->span != HFI2_SPAN_VLS))
		return 0;
	return update(port, first + place);
}

void hfi2_counter_clear(struct hfi2_port *port, enum hfi2_counter counter)
{
	struct counter *first = port->counters->named[counter];

	for (u32 n = 0; first && n < width(port, first->row); n++) {
		update(port, first + n);
		first[n].total = 0;
	}
}

void hfi2_counters_catch_wraps(struct hfi2_port *port)
{
	struct hfi2_counters *counters = port->counters;

	for (u32 i = 0; i < counters->count; i++)
		if (counters->all[i].row->source == HFI2_FROM_REG32)
			update(port, &counters->all[i]);
}

/* Without a link, nothing counts fast. */
static void watch(struct work_struct *work)
{
	struct hfi2_counters *counters = container_of(work, struct hfi2_counters, watch.work);
	struct hfi2_port *port = counters->port;

	guard(mutex)(&port->lock);
	if (port->phys_state != HFI2_PHYS_LINK_UP || hfi2_has_failed(port->dev))
		return;

	hfi2_counters_catch_wraps(port);
	queue_delayed_work(system_long_wq, &counters->watch, WRAP_WATCH);
}

/* Errors during training say nothing about the link that comes of it. */
void hfi2_counters_link_up(struct hfi2_port *port)
{
	static const enum hfi2_counter cleared[] = {
		HFI2_CNT_OVERRUNS, HFI2_CNT_RECV_ERRORS, HFI2_CNT_REPLAYS, HFI2_CNT_OWN_RECOVERIES,
		HFI2_CNT_PEER_RECOVERIES,
	};

	for (int i = 0; i < ARRAY_SIZE(cleared); i++)
		hfi2_counter_clear(port, cleared[i]);
	queue_delayed_work(system_long_wq, &port->counters->watch, WRAP_WATCH);
}

struct rdma_hw_stats *hfi2_alloc_device_stats(struct ib_device *ibdev)
{
	const struct hfi2_counters *counters = hfi2_port_at(ibdev, 1)->counters;

	return rdma_alloc_hw_stats_struct(counters->names, counters->of_device,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

struct rdma_hw_stats *hfi2_alloc_port_stats(struct ib_device *ibdev, u32 port_num)
{
	const struct hfi2_counters *counters = hfi2_port_at(ibdev, port_num)->counters;

	return rdma_alloc_hw_stats_struct(counters->names + counters->of_device,
					  counters->count - counters->of_device,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

/*
 * A file in sysfs costs only its own counter. The core asks for all of them with an index
 * beyond the last, and netlink for all of a port's with 0.
 */
int hfi2_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num, int index)
{
	struct hfi2_port *port = hfi2_port_at(ibdev, port_num ?: 1);
	struct counter *first = port->counters->all + (port_num ? port->counters->of_device : 0);

	guard(mutex)(&port->lock);
	if (index < stats->num_counters && (index || !port_num)) {
		stats->value[index] = update(port, first + index);
		return index;
	}

	for (int i = 0; i < stats->num_counters; i++)
		stats->value[i] = update(port, first + i);
	return stats->num_counters;
}

static const char *make_name(struct counter *counter)
{
	const struct hfi2_counter_row *row = counter->row;
	u32 number = counter->n;
	const char *mark;

	if (row->span == HFI2_SPAN_BITS)
		return hfi2_error_names[row->where].names[number];

	mark = strchr(row->name, '#');
	if (!mark)
		return row->name;

	if (row->span == HFI2_SPAN_VLS && number == HFI2_PORT_DATA_VLS)
		number = HFI2_PORT_VL15;
	snprintf(counter->name, sizeof(counter->name), "%.*s%u%s", (int)(mark - row->name),
		 row->name, number, mark + 1);
	return counter->name;
}

static void add_rows(struct hfi2_counters *counters, bool of_port)
{
	for (u32 i = 0; i < hfi2_num_counter_rows; i++) {
		const struct hfi2_counter_row *row = &hfi2_counter_rows[i];

		for (u32 n = 0; row->of_port == of_port && n < width(counters->port, row); n++) {
			struct counter *counter = &counters->all[counters->count];

			counter->row = row;
			counter->n = n;
			counters->names[counters->count++].name = make_name(counter);
			if (i < HFI2_CNT_NAMED && !n)
				counters->named[i] = counter;
		}
	}
}

/* After a failure, hfi2_counters_free() takes what there is. */
int hfi2_counters_init(struct hfi2_port *port)
{
	struct rvt_ibport *rvp = &port->rvp;
	struct hfi2_counters *counters;
	u32 count = 0;

	for (u32 i = 0; i < hfi2_num_counter_rows; i++)
		count += width(port, &hfi2_counter_rows[i]);

	counters = kvzalloc(struct_size(counters, all, count), GFP_KERNEL);
	if (!counters)
		return -ENOMEM;
	port->counters = counters;
	counters->port = port;
	INIT_DELAYED_WORK(&counters->watch, watch);

	counters->names = kvcalloc(count, sizeof(*counters->names), GFP_KERNEL);
	rvp->rc_acks = alloc_percpu(u64);
	rvp->rc_qacks = alloc_percpu(u64);
	rvp->rc_delayed_comp = alloc_percpu(u64);
	if (!counters->names || !rvp->rc_acks || !rvp->rc_qacks || !rvp->rc_delayed_comp)
		return -ENOMEM;

	add_rows(counters, false);
	counters->of_device = counters->count;
	add_rows(counters, true);
	return 0;
}

void hfi2_counters_free(struct hfi2_port *port)
{
	if (!port->counters)
		return;

	cancel_delayed_work_sync(&port->counters->watch);
	free_percpu(port->rvp.rc_acks);
	free_percpu(port->rvp.rc_qacks);
	free_percpu(port->rvp.rc_delayed_comp);
	kvfree(port->counters->names);
	kvfree(port->counters);
}
