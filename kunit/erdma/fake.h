/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A PCI function for the real driver to probe. It answers commands and keeps
 * what it is told, but moves no data: tests read the work queues, and write the
 * completions, themselves. It finds each ring by the address that it was given.
 */
#ifndef ERDMA_KUNIT_FAKE_H
#define ERDMA_KUNIT_FAKE_H

#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <rdma/iw_cm.h>

#include "../common/fake.h"

#define FAKE_VECTORS	2
#define FAKE_QUEUES	16
#define FAKE_LOG	256
#define FAKE_BAR	0x38000000000ULL
#define FAKE_BAR_SIZE	SZ_16M
#define FAKE_NO_COMMAND	(-1)
#define FAKE_QKEY	0x11223344

/* Waits for another thread. The bound only keeps a failing test from hanging. */
#define FAKE_AWAIT(test, condition) do {					\
	bool __met;								\
										\
	poll_timeout_us(__met = (condition), __met, 1000, 20 * USEC_PER_SEC, false); \
	KUNIT_ASSERT_TRUE_MSG(test, __met, "waited for %s", __stringify(condition)); \
} while (0)

/**
 * struct fake_ring - a queue as the device knows it
 * @dma: the ring, if it is in one piece
 * @record: its doorbell record
 * @depth: its entries; 0 while there is no such queue
 * @written: how many entries the device has produced
 * @doorbell: the doorbell's last value
 * @rung: how often the doorbell has been written
 * @armed: a new entry causes an event or an interrupt
 */
struct fake_ring {
	dma_addr_t dma;
	dma_addr_t record;
	u32 depth;
	u32 written;
	u64 doorbell;
	unsigned int rung;
	bool armed;
};

struct fake_vector {
	struct irq_work work;
	irq_handler_t handler;
	void *data;
};

/**
 * struct erdma_fake - the function, and the host around it
 * @test: the running test
 * @protocol: what the protocol register says
 * @results: what each command returns, by fake_result()
 * @refuse: an opcode that fails, or FAKE_NO_COMMAND
 * @refuse_in: if not 0, counts commands down, and the last one fails
 * @hold: commands get no reply but from fake_reply()
 * @mute: interrupts are lost
 * @stats: what GET_STATS writes
 * @lock: guards the device's side, from here to @rq
 * @regs: the registers below the doorbells
 * @master: the function may access memory
 * @resets: how often the device has been reset
 * @master_at_reset: @master at the last reset
 * @held_at_reset: hca_fake_held() at the last reset
 * @commands: how many commands have come
 * @log: the latest of them
 * @cmd_sq: commands
 * @cmd_cq: replies
 * @aeq: asynchronous events
 * @eq: the command EQ and the completion EQs
 * @cq: CQs by number
 * @sq: send queues by QP number
 * @rq: receive queues by QP number
 * @vectors: the interrupts
 * @pdev: the PCI function
 * @bound: the driver has probed it
 * @ibdev: the device that was last registered
 * @registrations: how many devices have been registered
 * @fatal_events: how many IB_EVENT_DEVICE_FATAL the driver has raised
 * @unregistering: the driver has begun to unregister a device
 * @consumers_gone: lets it finish
 * @pd: a protection domain, for tests that start with fake_start()
 */
struct erdma_fake {
	struct kunit *test;
	enum erdma_protocol protocol;
	u64 results[64][2];
	int refuse;
	unsigned int refuse_in;
	bool hold;
	bool mute;
	struct erdma_stats stats;

	spinlock_t lock; /* see above; taken from interrupts */
	u32 regs[32];
	bool master;
	unsigned int resets;
	bool master_at_reset;
	unsigned int held_at_reset;
	unsigned int commands;
	u8 log[FAKE_LOG][ERDMA_CMD_SIZE] __aligned(8);
	struct fake_ring cmd_sq;
	struct fake_ring cmd_cq;
	struct fake_ring aeq;
	struct fake_ring eq[FAKE_VECTORS];
	struct fake_ring cq[FAKE_QUEUES];
	struct fake_ring sq[FAKE_QUEUES];
	struct fake_ring rq[FAKE_QUEUES];

	struct fake_vector vectors[FAKE_VECTORS];
	struct pci_dev *pdev;
	bool bound;
	struct ib_device *ibdev;
	unsigned int registrations;
	unsigned int fatal_events;
	bool unregistering;
	struct completion consumers_gone;
	struct ib_pd *pd;
};

extern struct erdma_fake fake;
extern const u8 fake_mac[ETH_ALEN];

static inline u64 *fake_result(enum erdma_opcode opcode)
{
	return fake.results[(opcode >> 8) * 32 + (opcode & 31)];
}

/* fake_device.c */
void fake_device_init(struct kunit *test);
void fake_leave_running(void);
const void *fake_command(unsigned int number);
int fake_opcode(unsigned int number);
const void *fake_last(enum erdma_opcode opcode);
void fake_reply(u32 index, u8 status, u64 result0, u64 result1);
void fake_complete(u32 cqn, const struct erdma_cqe *cqe);
void fake_cq_event(u32 cqn);
void fake_async_event(u8 type, u32 queue);

/* fake_host.c */
int fake_suite_init(struct kunit_suite *suite);
void fake_suite_exit(struct kunit_suite *suite);
int fake_init(struct kunit *test);
int fake_init_iwarp(struct kunit *test);
int fake_init_roce(struct kunit *test);
void fake_exit(struct kunit *test);
void fake_raise(unsigned int vector);
int fake_probe(void);
void fake_remove(void);
void fake_start(struct kunit *test, enum erdma_protocol protocol);
void fake_await_halt(struct kunit *test);

/* objects.c; each object lasts until fake_destroy(), or else until the test ends */

/* What the handlers of a CQ or QP have seen. It is the object's context. */
struct fake_events {
	unsigned int completions;
	unsigned int errors;
	enum ib_event_type last;
};

struct ib_ucontext *fake_try_context(struct kunit *test, struct uverbs_attr_bundle *attrs);
struct ib_pd *fake_pd(struct kunit *test);
struct ib_cq *fake_try_cq(struct kunit *test, u32 depth, struct uverbs_attr_bundle *attrs);
struct ib_cq *fake_cq(struct kunit *test, u32 depth);
struct ib_qp *fake_try_qp(struct kunit *test, struct ib_qp_init_attr *attr, struct ib_udata *udata);
struct ib_qp_init_attr fake_qp_attr(enum ib_qp_type type, struct ib_cq *cq, u32 depth);
struct ib_qp *fake_qp(struct kunit *test, enum ib_qp_type type, struct ib_cq *cq, u32 depth);
struct ib_ah *fake_try_ah(struct kunit *test, struct rdma_ah_attr *attr, u32 flags);
struct ib_mr *fake_keep_mr(struct kunit *test, struct ib_mr *mr);
void fake_destroy(struct kunit *test, void *object);
struct rdma_ah_attr fake_path(void);
void fake_connect(struct kunit *test, struct ib_qp *qp, enum ib_qp_state until);
int fake_move(struct ib_qp *qp, enum ib_qp_state state);
enum ib_qp_state fake_state(struct kunit *test, struct ib_qp *qp);
int fake_send(struct ib_qp *qp, u64 wr_id, int num_sge);
int fake_recv(struct ib_qp *qp, u64 wr_id);
void fake_done(u32 cqn, u32 qpn, enum erdma_cqe_queue queue, u16 index, u8 status);
void fake_expect_wc(struct kunit *test, struct ib_cq *cq, u64 wr_id, enum ib_wc_status status);
void fake_expect_no_wc(struct kunit *test, struct ib_cq *cq);
void fake_expect_command(struct kunit *test, const char *hex);

/* peer.c */

/**
 * struct fake_peer - the far end of an iWARP connection, over the loopback interface
 * @id: the connection manager's end
 * @listener: the socket that the driver connects to
 * @sock: the connection
 * @events: how many events the driver has reported
 * @event: the last of them
 * @private: its private data
 * @refs: the driver's references to @id
 */
struct fake_peer {
	struct iw_cm_id id;
	struct socket *listener;
	struct socket *sock;
	unsigned int events;
	struct iw_cm_event event;
	u8 private[U8_MAX];
	atomic_t refs;
};

struct fake_peer *fake_peer(struct kunit *test);
int fake_peer_dial(struct fake_peer *peer, struct ib_qp *qp, const char *private);
void fake_peer_expect(struct kunit *test, struct fake_peer *peer, const char *hex);
void fake_peer_send(struct kunit *test, struct fake_peer *peer, const char *hex);
void fake_peer_hang_up(struct fake_peer *peer);

#define FAKE_SUITE(suite, start, cases)			\
	static struct kunit_suite suite##_suite = {	\
		.name = #suite,				\
		.suite_init = fake_suite_init,		\
		.suite_exit = fake_suite_exit,		\
		.init = (start),			\
		.exit = fake_exit,			\
		.test_cases = (cases),			\
	};						\
	kunit_test_suite(suite##_suite)

#endif
