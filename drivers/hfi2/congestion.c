// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each SL has an index into the manager's table of delays. A BECN raises it, and time lowers
 * it. The chip has one gap between packets for the whole port, which follows the highest.
 *
 * On JKR the manager's tables stay with the firmware. Ours are empty, so no index rises.
 */
#include "congestion.h"
#include "hw_wfr.h"

/* A manager can ask for a step each microsecond. The timer then takes several at a time. */
#define MIN_PAUSE_NS	(10 * NSEC_PER_USEC)
/* A delay is a multiple of the time that an MTU takes with these headers. */
#define HEADER_BYTES	124
/* A reader could not tell the time of an older entry. */
#define MAX_LOG_AGE_NS	(BIT_ULL(33) * HFI2_CONGESTION_TICK_NS)

static u16 gap_for(const struct hfi2_port *port, u16 delay)
{
	u32 lane_mbps = READ_ONCE(port->speed.active) == OPA_LINK_SPEED_25G ? 25000 : 12500;
	u32 mbps = lane_mbps * max(fls(READ_ONCE(port->width.active)), 1);
	u32 clocks = (READ_ONCE(port->mtu) + HEADER_BYTES) * BITS_PER_BYTE * WFR_CLOCK_MHZ / mbps;

	clocks >>= FIELD_GET(HFI2_DELAY_SHIFT, delay);
	return min_t(u32, clocks * FIELD_GET(HFI2_DELAY_FACTOR, delay), WFR_SEND_RATE_GAP);
}

static void set_gap(struct hfi2_congestion *cc, u16 gap)
{
	if (gap == cc->gap)
		return;
	cc->gap = gap;

	switch (cc->port->dev->chip) {
	case HFI2_WFR:
		hfi2_write(cc->port->dev, WFR_SEND_RATE, gap);
		break;
	case HFI2_JKR:
		break;
	}
}

/* Takes the steps that are due. Returns the time of the next, or U64_MAX if there is none. */
static u64 step_down(struct hfi2_congestion *cc, u8 sl, u64 now)
{
	u32 period = (cc->rules.sl[sl].period ?: 1) * HFI2_CONGESTION_TICK_NS;
	struct hfi2_sl_level *level = &cc->levels[sl];
	u16 floor = cc->rules.sl[sl].floor;

	if (level->index > floor && now > level->since) {
		u64 steps = div_u64(now - level->since, period);

		level->since += steps * period;
		level->index -= min_t(u64, steps, level->index - floor);
	}
	return level->index > floor ? level->since + period : U64_MAX;
}

/* Brings the indices, the chip and the timer up to date. */
static void settle(struct hfi2_congestion *cc, u64 now)
{
	u64 next = U64_MAX;
	u16 highest = 0;

	lockdep_assert_held(&cc->lock);
	if (cc->stopped)
		return;

	for (u8 sl = 0; sl < OPA_MAX_SLS; sl++) {
		next = min(next, step_down(cc, sl, now));
		highest = max(highest, cc->levels[sl].index);
	}
	set_gap(cc, gap_for(cc->port, cc->delays.entries[highest]));

	next = max_t(u64, next, now + MIN_PAUSE_NS);
	if (next < cc->alarm) {
		cc->alarm = next;
		hrtimer_start(&cc->timer, ns_to_ktime(next), HRTIMER_MODE_ABS);
	}
}

void hfi2_congestion_recover(struct hfi2_congestion *cc, u64 now)
{
	unsigned long flags;

	spin_lock_irqsave(&cc->lock, flags);
	cc->alarm = U64_MAX;
	settle(cc, now);
	spin_unlock_irqrestore(&cc->lock, flags);
}

/* Another CPU may start the timer meanwhile, so it is only ever started, under the lock. */
static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	hfi2_congestion_recover(container_of(timer, struct hfi2_congestion, timer), ktime_get_ns());
	return HRTIMER_NORESTART;
}

static void log_becn(struct hfi2_congestion *cc, const struct hfi2_becn *becn)
{
	cc->newest = (cc->newest ?: HFI2_LOG_ENTRIES) - 1;
	cc->log[cc->newest] = *becn;
	cc->unread_sls |= BIT(becn->sl);
	if (cc->unread < U16_MAX)
		cc->unread++;
}

void hfi2_congestion_report(struct hfi2_port *port, const struct hfi2_becn *becn)
{
	struct hfi2_congestion *cc = port->congestion;
	struct hfi2_sl_level *level = &cc->levels[becn->sl];
	struct hfi2_sl_rule rule;
	unsigned long flags;

	spin_lock_irqsave(&cc->lock, flags);
	rule = cc->rules.sl[becn->sl];
	if (step_down(cc, becn->sl, becn->time) == U64_MAX)
		level->since = becn->time;
	level->index = min_t(u16, level->index + rule.increase, cc->delays.last);
	if (rule.threshold && level->index >= rule.threshold)
		log_becn(cc, becn);
	settle(cc, becn->time);
	spin_unlock_irqrestore(&cc->lock, flags);
}

/* An SL that has rested at its floor may now be above it, or beyond the table's end. */
static void apply_change(struct hfi2_congestion *cc)
{
	u64 now = ktime_get_ns();

	cc->rules.control = HFI2_CONGESTION_BY_SL;
	for (int sl = 0; sl < OPA_MAX_SLS; sl++) {
		struct hfi2_sl_level *level = &cc->levels[sl];

		level->index = min(level->index, cc->delays.last);
		level->since = max(level->since, now);
	}
	settle(cc, now);
}

u16 hfi2_sma_congestion_info(struct hfi2_smp_call *call)
{
	struct hfi2_congestion_info *info = call->data;

	info->table_blocks = HFI2_DELAY_BLOCKS;
	info->log_entries = HFI2_LOG_ENTRIES;
	return 0;
}

/* Like hfi1, this takes every SL's entry, and only reports the mask back. */
static void set_rules(struct hfi2_congestion *cc, const struct hfi2_congestion_setting *setting)
{
	cc->rules.sl_mask = be32_to_cpu(setting->sl_mask);
	for (int sl = 0; sl < OPA_MAX_SLS; sl++)
		cc->rules.sl[sl] = (struct hfi2_sl_rule){
			.increase = setting->sl[sl].increase,
			.period = be16_to_cpu(setting->sl[sl].period),
			.threshold = setting->sl[sl].threshold,
			.floor = setting->sl[sl].floor,
		};
	apply_change(cc);
}

u16 hfi2_sma_congestion_setting(struct hfi2_smp_call *call)
{
	struct hfi2_congestion *cc = call->port->congestion;
	struct hfi2_congestion_setting *setting = call->data;

	spin_lock_irq(&cc->lock);
	if (call->set)
		set_rules(cc, setting);

	setting->sl_mask = cpu_to_be32(cc->rules.sl_mask);
	setting->control = cpu_to_be16(cc->rules.control);
	for (int sl = 0; sl < OPA_MAX_SLS; sl++) {
		struct hfi2_sl_rule rule = cc->rules.sl[sl];

		setting->sl[sl] = (struct hfi2_congestion_entry){
			.increase = rule.increase,
			.period = cpu_to_be16(rule.period),
			.threshold = rule.threshold,
			.floor = rule.floor,
		};
	}
	spin_unlock_irq(&cc->lock);
	return 0;
}

u16 hfi2_sma_congestion_table(struct hfi2_smp_call *call)
{
	u32 first = FIELD_GET(HFI2_MOD_DELAY_BLOCK, call->modifier) * HFI2_DELAY_BLOCK;
	u32 count = FIELD_GET(HFI2_MOD_COUNT, call->modifier) * HFI2_DELAY_BLOCK;
	struct hfi2_congestion *cc = call->port->congestion;
	struct hfi2_congestion_table *table = call->data;
	size_t length = struct_size(table, entries, count);

	if (!count || length > call->room || first + count > ARRAY_SIZE(cc->delays.entries))
		return HFI2_MAD_INVALID;
	/* A table grows from its start, so that no index leads to a block that is yet to come. */
	if (call->set && be16_to_cpu(table->last) >= first + count)
		return HFI2_MAD_INVALID;

	spin_lock_irq(&cc->lock);
	if (call->set) {
		for (u32 i = 0; i < count; i++)
			cc->delays.entries[first + i] = be16_to_cpu(table->entries[i]);
		cc->delays.last = be16_to_cpu(table->last);
		cc->has_delays = true;
		apply_change(cc);
	}

	table->last = cpu_to_be16(cc->delays.last);
	for (u32 i = 0; i < count; i++)
		table->entries[i] = cpu_to_be16(cc->delays.entries[first + i]);
	call->length = length;
	spin_unlock_irq(&cc->lock);
	return 0;
}

static __be32 log_time(u64 ns)
{
	return cpu_to_be32(div_u64(ns, HFI2_CONGESTION_TICK_NS));
}

static struct hfi2_log_entry log_entry(const struct hfi2_becn *becn)
{
	return (struct hfi2_log_entry){
		.qpn = { becn->qpn, becn->qpn >> 8, becn->qpn >> 16 },
		.remote_qpn = { becn->remote_qpn, becn->remote_qpn >> 8, becn->remote_qpn >> 16 },
		.sl_service = becn->sl << 3 | becn->service,
		.remote_lid = cpu_to_be32(becn->remote_lid),
		.time = log_time(becn->time),
	};
}

/* The newest comes first, since tools show only as many entries as are unread. */
u16 hfi2_sma_congestion_log(struct hfi2_smp_call *call)
{
	struct hfi2_congestion *cc = call->port->congestion;
	struct hfi2_congestion_log *log = call->data;
	u64 now = ktime_get_ns();

	spin_lock_irq(&cc->lock);
	log->type = HFI2_LOG_OF_ADAPTER;
	log->unread = cpu_to_be16(cc->unread);
	log->unread_sls = cpu_to_le32(cc->unread_sls);
	log->time = log_time(now);
	cc->unread = 0;
	cc->unread_sls = 0;

	for (int age = 0; age < HFI2_LOG_ENTRIES; age++) {
		const struct hfi2_becn *becn = &cc->log[(cc->newest + age) % HFI2_LOG_ENTRIES];

		if (becn->time && now < becn->time + MAX_LOG_AGE_NS)
			log->entries[age] = log_entry(becn);
	}
	spin_unlock_irq(&cc->lock);
	return 0;
}

int hfi2_congestion_init(struct hfi2_port *port)
{
	struct hfi2_congestion *cc = kzalloc_obj(*cc);

	if (!cc)
		return -ENOMEM;
	cc->port = port;
	cc->alarm = U64_MAX;
	spin_lock_init(&cc->lock);
	hrtimer_setup(&cc->timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	port->congestion = cc;
	return 0;
}

/* BECNs and a manager's requests may still come, but no longer reach the chip or the timer. */
void hfi2_congestion_stop(struct hfi2_port *port)
{
	struct hfi2_congestion *cc = port->congestion;

	scoped_guard(spinlock_irqsave, &cc->lock) {
		cc->stopped = true;
		set_gap(cc, 0);
	}
	hrtimer_cancel(&cc->timer);
}

void hfi2_congestion_free(struct hfi2_port *port)
{
	if (port->congestion)
		hfi2_congestion_stop(port);
	kfree(port->congestion);
}
