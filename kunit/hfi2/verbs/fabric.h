/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The transports over the kernel's rdmavt, on a device whose two ports are cabled to each
 * other. Port n has LID n. A packet moves only when a test lets it, and so does a timer.
 */
#ifndef HFI2_KUNIT_FABRIC_H
#define HFI2_KUNIT_FABRIC_H

#include <linux/prandom.h>

#include "../../common/fake.h"
#include "hfi2/chip.h"
#include "hfi2/congestion.h"
#include "hfi2/qp.h"

#define FABRIC_MTU	1024
#define FABRIC_PSN	0x000100
#define FABRIC_QKEY	0x11223344
#define FABRIC_BYTES	(64 * 1024)
/* Where each end's region starts, as both ends address it. */
#define FABRIC_IOVA	0x70000000
#define FABRIC_SLOTS	128
#define FABRIC_LOG	32

struct fabric_packet {
	struct list_head link;
	struct hfi2_port *port;
	struct hfi2_tx tx;
	struct rvt_sge_state data;	/* what SDMA is to read */
	bool by_dma;
	bool kicked;
	u8 payload[OPA_MGMT_MAD_SIZE];
};

struct fabric_record {
	u8 header[HFI2_WIRE_MAX_HEADER];	/* zeroes follow it */
	u32 length;
	bool by_dma;
};

/* A QP, with a CQ for both of its queues, and a region with a byte pattern of its own. */
struct fabric_end {
	struct ib_qp *qp;
	struct ib_cq *cq;
	struct ib_mr *mr;
	u8 *memory;
	u8 port;
	unsigned long events;		/* a bit for each ib_event_type */
	unsigned int cq_events;
};

struct fabric {
	struct kunit *test;
	struct hfi2_dev *dev;
	struct ib_pd *pd;
	struct fabric_end a, b;		/* on ports 1 and 2, unless a test moves b */
	struct ib_qp_attr attr;		/* for fabric_connect() */
	struct ib_srq *srq;		/* for b */
	u32 cq_depth;
	u64 unsignaled;			/* a bit for each id that fabric_post() gets */

	/* What the test does to the packets. */
	u64 drop;			/* a bit for each of the next 64 */
	u64 repeat;
	u64 delay;			/* until after the one that follows */
	u64 mark;			/* with FECN */
	unsigned int loss;		/* each of the first three at random, in percent */
	struct rnd_state random;
	bool dma_first;			/* which queue empties first */
	bool link_down;
	bool prescan;			/* each packet, twice, before it arrives */
	unsigned int room;		/* packets in both queues together */

	struct hfi2_waitq q;		/* its lock guards what follows */
	struct list_head free, pio, dma;
	unsigned int queued;
	u64 pio_filled, pio_freed;
	unsigned int kicks;

	struct fabric_packet *late;
	unsigned int count;		/* of packets that have left */
	struct fabric_record log[FABRIC_LOG];	/* the first of them */
	struct hfi2_rx rx[HFI2_MAX_PORTS];
};

extern struct fabric fabric;

/* fake_fabric.c */
int fabric_init(struct kunit *test);
bool fabric_step(void);
void fabric_end_batch(void);
void fabric_idle(void);
void fabric_settle(void);
void fabric_inject(struct fabric_end *to, const char *hex, u32 length);

int hfi2_fabric_attach(struct hfi2_dev *dev, struct rvt_dev_info *rdi);
int hfi2_fabric_pio_send(struct hfi2_port *port, struct hfi2_tx *tx);
bool hfi2_fabric_pio_drained(struct hfi2_port *port, struct hfi2_tx *tx);
int hfi2_fabric_sdma_send(struct hfi2_port *port, struct hfi2_tx *tx);
void hfi2_fabric_sdma_kick(struct hfi2_port *port, struct hfi2_tx *tx);

/* ends.c */
struct rdma_ah_attr fabric_address(u8 port, u32 dlid);
void fabric_connect(enum ib_qp_type type);
int fabric_modify(struct fabric_end *end, struct ib_qp_attr *attr, int mask);
void fabric_move(struct fabric_end *end, enum ib_qp_state state);
struct ib_sge fabric_sge(const struct fabric_end *end, u32 offset, u32 length);
void fabric_receive(struct fabric_end *end, u64 id, u32 offset, u32 length);
int fabric_try(struct fabric_end *end, struct ib_send_wr *wr);
void fabric_post(u64 id, enum ib_wr_opcode opcode, u32 offset, u32 length);
void fabric_atomic(u64 id, enum ib_wr_opcode opcode, u32 offset, u64 compare_add, u64 swap);
void fabric_expire(struct fabric_end *end);
struct ib_wc fabric_expect(struct fabric_end *end, u64 id, enum ib_wc_status status);
void fabric_expect_nothing(struct fabric_end *end);
void fabric_expect_copied(u32 offset, u32 length);
void fabric_expect_untouched(const struct fabric_end *end, u32 offset, u32 length);
void fabric_expect_packet(unsigned int index, u32 length, const char *hex);

static inline struct rvt_qp *fabric_qp(const struct fabric_end *end)
{
	return ibqp_to_rvtqp(end->qp);
}

static inline struct hfi2_port *fabric_port(const struct fabric_end *end)
{
	return &fabric.dev->ports[end->port - 1];
}

#endif
