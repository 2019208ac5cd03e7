/* SPDX-License-Identifier: GPL-2.0-only */
/* How a port slows down when its peers report congestion. */
#ifndef HFI2_CONGESTION_H
#define HFI2_CONGESTION_H

#include <linux/hrtimer.h>

#include "mgmt.h"

#define HFI2_DELAY_BLOCKS	31
/* The unit of recovery periods, and of the log's times. */
#define HFI2_CONGESTION_TICK_NS	1024

/* Both of these are also the formats of files in sysfs. */
struct hfi2_sl_rules {
	u32 sl_mask;
	u16 control;
	struct hfi2_sl_rule {
		u8 increase;		/* of the index, for each BECN */
		u8 reserved;
		u16 period;		/* after which the index falls by 1 */
		u8 threshold;		/* from this index on, BECNs are logged; 0: never */
		u8 floor;		/* the index does not fall below it */
	} sl[OPA_MAX_SLS];
} __packed;

struct hfi2_delays {
	u16 last;			/* the highest index */
	u16 entries[HFI2_DELAY_BLOCKS * HFI2_DELAY_BLOCK];
};

struct hfi2_becn {
	u64 time;			/* of ktime_get_ns() */
	u32 qpn;
	u32 remote_qpn;
	u16 remote_lid;
	u8 sl;
	u8 service;			/* enum hfi2_service */
};

struct hfi2_congestion {
	struct hfi2_port *port;
	struct hrtimer timer;

	/* Guards the rest. It is taken in interrupts, and inside a QP's r_lock. */
	spinlock_t lock;
	bool stopped;
	bool has_delays;
	u16 gap;			/* what the chip was last told */
	u64 alarm;			/* when @timer goes off, or U64_MAX */
	struct hfi2_sl_level {
		u64 since;		/* the start of the current period */
		u16 index;
	} levels[OPA_MAX_SLS];
	struct hfi2_sl_rules rules;
	struct hfi2_delays delays;

	u16 unread;			/* these two cover the time since the log was read */
	u32 unread_sls;
	u8 newest;
	struct hfi2_becn log[HFI2_LOG_ENTRIES];	/* an unused one has no time */
};

int hfi2_congestion_init(struct hfi2_port *port);
void hfi2_congestion_stop(struct hfi2_port *port);
void hfi2_congestion_free(struct hfi2_port *port);

/* Any context. The second is the timer's work. */
void hfi2_congestion_report(struct hfi2_port *port, const struct hfi2_becn *becn);
void hfi2_congestion_recover(struct hfi2_congestion *cc, u64 now);

/* For WFR's subnet agent. */
u16 hfi2_sma_congestion_info(struct hfi2_smp_call *call);
u16 hfi2_sma_congestion_setting(struct hfi2_smp_call *call);
u16 hfi2_sma_congestion_table(struct hfi2_smp_call *call);
u16 hfi2_sma_congestion_log(struct hfi2_smp_call *call);

/* congestion_sysfs.c */
extern const struct attribute_group hfi2_congestion_group;

#endif
