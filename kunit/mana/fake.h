/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An Ethernet driver for the real RDMA driver to probe. It answers commands and
 * notes doorbells, but moves no data: tests read the work queues, and write the
 * completions, themselves.
 */
#ifndef MANA_KUNIT_FAKE_H
#define MANA_KUNIT_FAKE_H

#include "../common/fake.h"
#include "mana/verbs.h"

#define MANA_FAKE_ADAPTER	0x1a00000000ULL
#define MANA_FAKE_DEPTH		8
#define MANA_FAKE_LKEY		0x1234
#define MANA_FAKE_QKEY		0x11223344
/* Close to the end of the 24 bits, so that most tests cross it. */
#define MANA_FAKE_PSN		0xfffffe

/* The ids of the first QP's rings start here, and those of each further one 4 higher. */
#define MANA_FAKE_SQ		0x40
#define MANA_FAKE_RQ		0x80

struct mana_fake_doorbell {
	u32 offset;
	u64 value;
};

/**
 * struct mana_fake - the Ethernet driver and the device behind it
 * @adev: the child
 * @function: stands for the PCI function
 * @netdev: the one port's interface
 * @dev: the driver's device, while it is bound
 * @features: what the capabilities say
 * @refuse: a command that is answered with @status, or 0
 * @status: see @refuse
 * @refuse_above: if not 0, only request versions above this are refused
 * @silent: commands time out
 * @commands: how many have come
 * @last: the latest
 * @pages_left: of the region that is being described
 * @handles: counts what has been created
 * @qps: counts the QPs
 * @rung: how many doorbells have come
 * @doorbells: the first of them
 * @events: counts calls of completion handlers
 * @pd: a kernel PD
 */
struct mana_fake {
	struct auxiliary_device adev;
	struct device *function;
	struct net_device *netdev;
	struct mana_ib_dev *dev;
	u64 features;
	u32 refuse;
	u32 status;
	u16 refuse_above;
	bool silent;
	unsigned int commands;
	u8 last[MANA_HW_MAX_MESSAGE] __aligned(8);
	u32 pages_left;
	u32 handles;
	u32 qps;
	unsigned int rung;
	struct mana_fake_doorbell doorbells[8];
	unsigned int events;
	struct ib_pd *pd;
};

extern struct mana_fake mana_fake;

#define MANA_OPS (mana_fake.dev->ibdev.ops)

/* A kernel QP with one CQ, and the device's place in that. */
struct mana_fake_qp {
	struct ib_qp *ibqp;
	struct mana_ib_qp *qp;
	struct ib_cq *cq;
	struct ib_ah *ah;
	u32 written;
};

/* fake_parent.c */
int mana_fake_init(struct kunit *test);
void mana_fake_expect_command(struct kunit *test, const char *hex);
void mana_fake_expect_doorbell(struct kunit *test, unsigned int index, u32 offset, u64 value);

/* objects.c; what these make lasts until the test ends */
struct ib_ucontext *mana_fake_context(struct kunit *test, struct uverbs_attr_bundle *attrs);
struct ib_pd *mana_fake_pd(struct kunit *test, struct ib_udata *udata);
struct ib_cq *mana_fake_cq(struct kunit *test, u32 depth, struct uverbs_attr_bundle *attrs);
struct ib_mr *mana_fake_fast_mr(struct kunit *test, u32 pages);
struct mana_fake_qp *mana_fake_qp(struct kunit *test, enum ib_qp_type type, u32 depth, u32 sges);
int mana_fake_move(struct mana_fake_qp *end, enum ib_qp_state state);
void mana_fake_connect(struct kunit *test, struct mana_fake_qp *end);

static inline int mana_fake_send(struct mana_fake_qp *end, const struct ib_send_wr *wr)
{
	return ib_post_send(end->ibqp, wr, NULL);
}

#endif
