/* SPDX-License-Identifier: GPL-2.0-only */
/* What the transports offer the chip's code and port management. */
#ifndef HFI2_VERBS_H
#define HFI2_VERBS_H

#include <linux/workqueue.h>
#include <rdma/rdma_vt.h>
#include <rdma/rdmavt_qp.h>

#include "wire.h"

#define HFI2_MAX_SGES		96
#define HFI2_RX_MAX_OWED	16

struct hfi2_dev;
struct hfi2_loop;
struct hfi2_port;
struct hfi2_waitq;

/* A QP's place in the line for a send queue. The chip's code owns both fields. */
struct hfi2_waiter {
	struct list_head link;
	struct hfi2_waitq *queue;
};

/* A packet to send. It is on the sender's stack. */
struct hfi2_tx {
	u8 header[HFI2_WIRE_MAX_HEADER] __aligned(8);	/* from the LRH on */
	u32 header_len;			/* bytes; a multiple of 4 */
	u32 length;			/* of the payload, without padding */
	struct rvt_sge_state *payload;	/* not to be looked at if @length is 0 */
	u32 selector;			/* picks one of a VL's queues */
	u16 dlid;
	u8 sc;
	u8 vl;				/* a data VL of the port, or 15 */
	u8 rate;			/* enum ib_rate; IB_RATE_PORT_CURRENT for no limit */
	bool more;			/* SDMA: a packet or hfi2_sdma_kick() follows at once */
	u64 ticket;			/* PIO: set by a send, read by hfi2_pio_drained() */
	struct hfi2_waiter *waiter;
	struct rvt_qp *qp;		/* SDMA: these two are for hfi2_verbs_sent() */
	struct rvt_mregion *mr;
};

/* A packet that has arrived. One for each receive queue, zeroed before its first use. */
struct hfi2_rx {
	const void *header;		/* from the LRH on, aligned to 4 */
	const void *payload;		/* what follows the transport's headers */
	u32 header_room;		/* the bytes that can be read at each of the two */
	u32 payload_room;
	u32 length;			/* from the LRH to the end of the ICRC */
	bool sc4;			/* bit 4 of the SC */

	/* Private to the transports. */
	bool local;			/* the packet has not been on the wire */
	u8 num_owed;
	struct hfi2_port *owed_port;
	u32 owed[HFI2_RX_MAX_OWED];	/* QPs that send an ACK when the batch ends */
};

/* One for each device. Private to the transports. */
struct hfi2_verbs {
	struct workqueue_struct *wq;
	struct hfi2_loop __percpu *loop;
	bool registered;
	atomic_t qps;
	atomic_t epoch;			/* counts the changes of any port's addresses */
};

/* The device must have its name, and hfi2_mgmt_load() must have run. */
int hfi2_verbs_register(struct hfi2_dev *dev);
/* Returns when the last user context has closed. */
void hfi2_verbs_unregister(struct hfi2_dev *dev);

/* These sleep, and must not race with unregistration. The first raises the fatal event. */
void hfi2_verbs_fail(struct hfi2_dev *dev);
void hfi2_verbs_fail_sl(struct hfi2_port *port, u8 sl);

/* After a change of the LID, LMC, a GID, a P_Key or its enforcement, a map or an MTU. */
void hfi2_verbs_port_changed(struct hfi2_port *port);

/*
 * With interrupts off. A batch of packets is inside one rcu_read_lock(), and ends with
 * hfi2_verbs_receive_done(). A device that is not registered drops them.
 */
void hfi2_verbs_receive(struct hfi2_port *port, struct hfi2_rx *rx);
void hfi2_verbs_receive_done(struct hfi2_rx *rx);
/* Likewise, for a packet whose turn is yet to come. Heeds its congestion marks, and clears them. */
void hfi2_verbs_prescan(struct hfi2_port *port, void *header, u32 room, u32 length, bool sc4);

/* Any context. Takes no lock of the driver's. */
void hfi2_verbs_wake(struct hfi2_waiter *waiter);

/* Any context. Takes the QP's s_lock, inside which the send functions are called. */
void hfi2_verbs_sent(struct rvt_qp *qp, struct rvt_mregion *mr);

#endif
