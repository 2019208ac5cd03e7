/* SPDX-License-Identifier: GPL-2.0-only */
/* A port's counters, for the performance agent and for sysfs. */
#ifndef HFI2_COUNTERS_H
#define HFI2_COUNTERS_H

#include "mgmt.h"

/* A counter by VL is a run of these: the data VLs, then VL15. */
#define HFI2_COUNTED_VLS	(HFI2_PORT_DATA_VLS + 1)

/* Those that have no name here are seen only in sysfs. */
enum hfi2_counter {
	HFI2_CNT_NONE,
	/* WFR's, which sysfs shows with the device. */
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
	HFI2_CNT_VL_RECV_PACKETS = HFI2_CNT_VL_RECV_DATA + HFI2_COUNTED_VLS,
	HFI2_CNT_VL_FECN = HFI2_CNT_VL_RECV_PACKETS + HFI2_COUNTED_VLS,
	HFI2_CNT_VL_BECN = HFI2_CNT_VL_FECN + HFI2_COUNTED_VLS,
	HFI2_CNT_DEVICE_REST = HFI2_CNT_VL_BECN + HFI2_COUNTED_VLS,
	/* WFR's, which it shows with the port. */
	HFI2_CNT_WAITS = HFI2_CNT_DEVICE_REST + 11,
	HFI2_CNT_VL_SENT_DATA,
	HFI2_CNT_VL_SENT_PACKETS = HFI2_CNT_VL_SENT_DATA + HFI2_COUNTED_VLS,
	HFI2_CNT_VL_WAITS = HFI2_CNT_VL_SENT_PACKETS + HFI2_COUNTED_VLS,
	HFI2_CNT_PORT_REST = HFI2_CNT_VL_WAITS + HFI2_COUNTED_VLS,
	/* The driver's own, on both chips. */
	HFI2_CNT_LINK_DOWNS = HFI2_CNT_PORT_REST + 11,
	HFI2_CNT_DISCARDS,
	HFI2_CNT_PKEY_OUT,
	HFI2_CNT_PKEY_IN,
};

int hfi2_counters_init(struct hfi2_port *port);
void hfi2_counters_free(struct hfi2_port *port);

/* These need the port's lock. Clearing a counter writes nothing to the chip. */
u64 hfi2_counter_read(struct hfi2_port *port, enum hfi2_counter counter);
void hfi2_counter_clear(struct hfi2_port *port, enum hfi2_counter counter);
void hfi2_counters_link_up(struct hfi2_port *port);

struct rdma_hw_stats *hfi2_alloc_device_stats(struct ib_device *ibdev);
struct rdma_hw_stats *hfi2_alloc_port_stats(struct ib_device *ibdev, u32 port_num);
int hfi2_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num, int index);

#endif
