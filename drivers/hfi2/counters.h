/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters, for the performance agent and for sysfs. */
#ifndef HFI2_COUNTERS_H
#define HFI2_COUNTERS_H

#include "mgmt.h"

/* The rows of hfi2_counter_rows[] that code refers to. Only sysfs shows the others. */
enum hfi2_counter {
	HFI2_CNT_NONE,
	HFI2_CNT_OVERRUNS,
	HFI2_CNT_UNCORRECTABLE,
	HFI2_CNT_RECV_ERRORS,
	HFI2_CNT_CONFIG_ERRORS,
	HFI2_CNT_REMOTE_ERRORS,
	HFI2_CNT_REPLAYS,
	HFI2_CNT_OWN_RECOVERIES,
	HFI2_CNT_PEER_RECOVERIES,
	HFI2_CNT_SENT_DATA,
	HFI2_CNT_RECV_DATA,
	HFI2_CNT_SENT_PACKETS,
	HFI2_CNT_RECV_PACKETS,
	HFI2_CNT_SENT_MULTICAST,
	HFI2_CNT_RECV_MULTICAST,
	HFI2_CNT_FECN,
	HFI2_CNT_BECN,
	HFI2_CNT_VL_RECV_DATA,
	HFI2_CNT_VL_RECV_PACKETS,
	HFI2_CNT_VL_FECN,
	HFI2_CNT_VL_BECN,
	HFI2_CNT_WAITS,
	HFI2_CNT_VL_SENT_DATA,
	HFI2_CNT_VL_SENT_PACKETS,
	HFI2_CNT_VL_WAITS,
	HFI2_CNT_LINK_DOWNS,
	HFI2_CNT_DISCARDS,
	HFI2_CNT_VL_DISCARDS,
	HFI2_CNT_PKEY_OUT,
	HFI2_CNT_PKEY_IN,
	HFI2_CNT_NAMED
};

/* What a row's @where is. */
enum hfi2_source {
	HFI2_FROM_NOWHERE,
	HFI2_FROM_REG64,	/* a register of WFR's */
	HFI2_FROM_REG32,	/* likewise; it wraps */
	HFI2_FROM_LCB,		/* likewise; the 8051 reads it */
	HFI2_FROM_PORT,		/* an enum hfi2_port_event */
	HFI2_FROM_PORTS,	/* likewise, of all ports together */
	HFI2_FROM_DEVICE,	/* an enum hfi2_dev_event */
	HFI2_FROM_ERROR_BITS,	/* an enum hfi2_error_kind, as is the next */
	HFI2_FROM_ERROR_SUM,
	HFI2_FROM_RDMAVT,	/* the offset of a count in struct rvt_ibport */
	HFI2_FROM_CPUS,		/* likewise, of one for each CPU */
	HFI2_FROM_INTERRUPTS,	/* the rest have none */
	HFI2_FROM_ENGINE_INTERRUPTS,
	HFI2_FROM_QUEUE_OVERFLOWS,
	HFI2_FROM_PORT_OVERFLOWS,
	HFI2_FROM_ALL_OVERFLOWS,
};

/* How many counters a row stands for. A number takes the place of the # in its name. */
enum hfi2_span {
	HFI2_SPAN_ONE,
	HFI2_SPAN_VLS,		/* the data VLs, then VL15 */
	HFI2_SPAN_ENGINES,
	HFI2_SPAN_QUEUES,	/* the port's receive queues */
	HFI2_SPAN_BITS,		/* their names are in hfi2_error_names[] */
};

struct hfi2_counter_row {
	const char *name;
	u32 where;
	u8 source;		/* an enum hfi2_source */
	u8 span;		/* an enum hfi2_span */
	bool of_port;		/* if not, sysfs has it with the device */
	bool wfr_only;
};

struct hfi2_error_names {
	const char * const *names;	/* from bit 0 on */
	unsigned int count;
};

/* counter_names.c */
extern const struct hfi2_counter_row hfi2_counter_rows[];
extern const unsigned int hfi2_num_counter_rows;
extern const struct hfi2_error_names hfi2_error_names[HFI2_ERROR_KINDS];

int hfi2_counters_init(struct hfi2_port *port);
void hfi2_counters_free(struct hfi2_port *port);

/* These need the port's lock. Clearing takes all VLs, and writes nothing to the chip. */
u64 hfi2_counter_read(struct hfi2_port *port, enum hfi2_counter counter);
u64 hfi2_counter_read_vl(struct hfi2_port *port, enum hfi2_counter counter, unsigned int vl);
void hfi2_counter_clear(struct hfi2_port *port, enum hfi2_counter counter);
void hfi2_counters_link_up(struct hfi2_port *port);
void hfi2_counters_catch_wraps(struct hfi2_port *port);

struct rdma_hw_stats *hfi2_alloc_device_stats(struct ib_device *ibdev);
struct rdma_hw_stats *hfi2_alloc_port_stats(struct ib_device *ibdev, u32 port_num);
int hfi2_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num, int index);

#endif
