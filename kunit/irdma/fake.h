/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An Ethernet driver and an RDMA function for the real driver to probe. The
 * function answers commands and raises interrupts, but moves no data: tests read
 * the work queues, and write the completions, themselves.
 */
#ifndef IRDMA_KUNIT_FAKE_H
#define IRDMA_KUNIT_FAKE_H

#include <linux/irq_work.h>

#include "../common/fake.h"
#include "irdma/control.h"
#include "irdma/verbs.h"

/* No register is at a valid address, so an access that misses the seam faults. */
#define IRDMA_FAKE_REGS		((void __iomem *)0xdead000000000000UL)
#define IRDMA_FAKE_BAR		0xfe000000UL
#define IRDMA_FAKE_VSI		12
#define IRDMA_FAKE_QPS		128
#define IRDMA_FAKE_SEGMENTS	4
#define IRDMA_FAKE_PBLES	600000
#define IRDMA_FAKE_QSET		0x21
#define IRDMA_FAKE_MAC_INDEX	9
#define IRDMA_FAKE_QKEY		0x11223344
#define IRDMA_FAKE_OPCODES	64
#define IRDMA_FAKE_NO_COMMAND	0xff

/* The AEQ's, then the CEQ's. Their IRQ numbers are these indices. */
#define IRDMA_FAKE_VECTORS	2

/* A ring that the device writes, and how many entries it has written. */
struct irdma_fake_ring {
	dma_addr_t dma;
	u32 slots;
	u32 written;
};

struct irdma_fake_irq {
	irq_handler_t handler;
	irq_handler_t thread;
	void *data;
};

/**
 * struct irdma_fake_device - the RDMA function; a reset zeroes it
 * @setup_high: the register of that name
 * @status: the command queue's
 * @tail: its tail register
 * @head: its doorbell
 * @cqp: its ring; here, written counts what the device has read
 * @armed: the CQ of the commands wants an event
 * @ceq: the one CEQ
 * @aeq: the AEQ
 * @cqs: by number; no slots while there is none
 * @contexts: by number, the address of each QP's context
 * @segments: what the device has been told of each
 * @pble_base: where the table of page addresses starts
 */
struct irdma_fake_device {
	u32 setup_high;
	u32 status;
	u32 tail;
	u32 head;
	struct irdma_fake_ring cqp;
	bool armed;
	struct irdma_fake_ring ceq;
	struct irdma_fake_ring aeq;
	struct irdma_fake_ring cqs[2 * IRDMA_FAKE_QPS];
	dma_addr_t contexts[IRDMA_FAKE_QPS];
	u64 segments[IRDMA_FAKE_SEGMENTS];
	u64 pble_base;
};

/**
 * struct irdma_fake - all that a test can set and see
 * @parent: what the driver is given
 * @bound: its probe has succeeded
 * @dev: its device
 * @pd: a kernel PD
 * @irqs: its handlers
 * @raised: runs that of the CEQ
 * @qos: the port's classes
 * @qsets: how many queue sets the Ethernet driver holds
 * @steered: RDMA packets go to the function
 * @resets: how many have been requested
 * @user_byte: what all of user memory holds
 * @hw: the function
 * @memory: its answer to the query of its tables
 * @critical: its register of that name
 * @counter: what each counter register of generation 1 holds, plus its offset
 * @refuse: an opcode that fails with @codes
 * @refuse_in: if not 0, counts commands down, and the last one fails
 * @codes: IRDMA_CODE_*
 * @flushed: the minor code of a flush that succeeds
 * @hold: commands stay in their ring, until irdma_fake_resume()
 * @commands: how many have run
 * @history: the opcodes of the latest, by that count
 * @last: the latest command of each opcode
 * @sq_doorbells: how many have come
 * @cq_doorbells: the same, but for the CQ of the commands
 * @rung: the number that the latest of either gave
 * @cq_events: counts calls of completion handlers
 */
struct irdma_fake {
	struct irdma_parent parent;
	bool bound;
	struct irdma_dev *dev;
	struct ib_pd *pd;
	struct irdma_fake_irq irqs[IRDMA_FAKE_VECTORS];
	struct irq_work raised;
	struct irdma_qos qos;
	int qsets;
	bool steered;
	unsigned int resets;
	u8 user_byte;

	struct irdma_fake_device hw;
	__le64 memory[IRDMA_FPM_BUFFER_BYTES / sizeof(__le64)];
	u32 critical;
	u64 counter;
	u8 refuse;
	unsigned int refuse_in;
	u32 codes;
	u16 flushed;
	bool hold;
	unsigned int commands;
	u8 history[32];
	union irdma_cmd last[IRDMA_FAKE_OPCODES];
	unsigned int sq_doorbells;
	unsigned int cq_doorbells;
	u32 rung;
	unsigned int cq_events;
};

extern struct irdma_fake irdma_fake;

#define IRDMA_VERBS_OPS (irdma_fake.dev->ibdev.ops)

/* A kernel QP with one CQ, and the asynchronous events that its consumer has had. */
struct irdma_fake_qp {
	struct ib_qp *ibqp;
	struct ib_cq *cq;
	struct ib_ah *ah;
	struct ib_qp_cap cap;
	unsigned int events;
	enum ib_event_type event;
};

/* fake_device.c */
void irdma_fake_device_init(void);
void irdma_fake_become_gen1(void);
void irdma_fake_resume(void);
void irdma_fake_push_cqe(u32 cqn, const void *slot);
void irdma_fake_announce(u64 cookie);
void irdma_fake_raise_event(u64 header);
u64 irdma_fake_pble(u32 index);
void irdma_fake_expect_history(struct kunit *test, unsigned int since, const char *hex);

/* fake_parent.c */
int irdma_fake_init_unbound(struct kunit *test);
int irdma_fake_init(struct kunit *test);
int irdma_fake_probe(void);
void irdma_fake_remove(void);
void irdma_fake_run_irq(unsigned int irq);
void irdma_fake_settle(void);

/* objects.c */
struct irdma_fake_qp *irdma_fake_new_qp(struct kunit *test, enum ib_qp_type type,
					struct ib_qp_cap cap);
struct irdma_fake_qp *irdma_fake_qp(struct kunit *test, enum ib_qp_type type, u32 sges);
struct ib_qp_attr irdma_fake_attr(enum ib_qp_state state);
int irdma_fake_move(struct irdma_fake_qp *end, enum ib_qp_state state);
void irdma_fake_connect(struct kunit *test, struct irdma_fake_qp *end);
enum ib_qp_state irdma_fake_state(struct irdma_fake_qp *end);
const struct irdma_qp_context *irdma_fake_context(struct kunit *test, struct ib_qp *qp);
struct irdma_wqe *irdma_fake_wqe(struct kunit *test, struct ib_qp *qp, bool send, u32 quantum);
int irdma_fake_send(struct irdma_fake_qp *end, u64 id, unsigned int flags);
int irdma_fake_recv(struct irdma_fake_qp *end, u64 id);
void irdma_fake_complete(struct kunit *test, struct irdma_fake_qp *end, u32 quantum, u64 header,
			 u32 length, u32 value);
struct ib_wc irdma_fake_expect_wc(struct kunit *test, struct irdma_fake_qp *end, u64 id,
				  enum ib_wc_status status);
void irdma_fake_expect_no_wc(struct kunit *test, struct irdma_fake_qp *end);

#endif
