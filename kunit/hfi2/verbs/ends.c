// SPDX-License-Identifier: GPL-2.0-only
/* The two QPs, and what the tests do with them. a always has QP number 2, and b number 4. */

#include "fabric.h"

#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
			 IB_ACCESS_REMOTE_ATOMIC)

/* The two ends differ in every byte, and a shift by a packet or a page shows. */
static u8 pattern(const struct fabric_end *end, u32 offset)
{
	return (offset % 127) | (end == &fabric.b ? 0x80 : 0);
}

static void note_event(struct ib_event *event, void *context)
{
	struct fabric_end *end = context;

	set_bit(event->event, &end->events);
}

static void make_region(struct fabric_end *end)
{
	struct ib_device *ibdev = &fabric.dev->rdi.ibdev;
	struct kunit *test = fabric.test;
	struct scatterlist sg;

	/* Its size aligns it to a page. */
	end->memory = hca_test_alloc(test, FABRIC_BYTES);
	for (u32 i = 0; i < FABRIC_BYTES; i++)
		end->memory[i] = pattern(end, i);

	end->mr = hca_keep_mr(test, fabric.pd, ibdev->ops.alloc_mr(fabric.pd, IB_MR_TYPE_MEM_REG,
								   FABRIC_BYTES / PAGE_SIZE));
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->mr);

	/* To rdmavt, a bus address is a pointer. */
	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = (unsigned long)end->memory;
	sg_dma_len(&sg) = FABRIC_BYTES;
	KUNIT_ASSERT_EQ(test, ib_map_mr_sg(end->mr, &sg, 1, NULL, PAGE_SIZE), 1);
}

static void make_end(struct fabric_end *end, enum ib_qp_type type)
{
	struct ib_qp_init_attr init = {
		.event_handler = note_event,
		.qp_context = end,
		.srq = end == &fabric.b ? fabric.srq : NULL,
		.cap = { .max_send_wr = 64, .max_recv_wr = 64, .max_send_sge = 16,
			 .max_recv_sge = 4 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = type,
		.port_num = end->port,
	};
	struct kunit *test = fabric.test;
	struct ib_qp *qp;

	make_region(end);
	end->cq = hca_make_cq(test, fabric.pd->device, fabric.cq_depth, &end->cq_events, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->cq);

	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	qp = hca_make_qp(test, fabric.pd, &init, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	qp->srq = init.srq;
	end->qp = qp;

	end->mr->iova = FABRIC_IOVA;
	KUNIT_ASSERT_EQ(test, rvt_fast_reg_mr(fabric_qp(end), end->mr, end->mr->rkey, ALL_ACCESS),
			0);
}

struct rdma_ah_attr fabric_address(u8 port, u32 dlid)
{
	struct rdma_ah_attr attr = fabric.attr.ah_attr;

	attr.type = RDMA_AH_ATTR_TYPE_OPA;
	rdma_ah_set_port_num(&attr, port);
	rdma_ah_set_dlid(&attr, dlid);
	attr.grh.dgid.global.subnet_prefix = fabric.dev->ports[0].rvp.gid_prefix;
	attr.grh.dgid.global.interface_id = fabric.dev->ports[dlid == 2].guids[0];
	return attr;
}

int fabric_modify(struct fabric_end *end, struct ib_qp_attr *attr, int mask)
{
	return end->qp->device->ops.modify_qp(end->qp, attr, mask, NULL);
}

static int mask_for(enum ib_qp_type type, enum ib_qp_state state)
{
	if (type == IB_QPT_UC && state != IB_QPS_RTS)
		return hca_required_attrs(IB_QPT_RC, state) &
		       ~(IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER);
	return hca_required_attrs(type == IB_QPT_SMI ? IB_QPT_GSI : type, state);
}

void fabric_move(struct fabric_end *end, enum ib_qp_state state)
{
	struct fabric_end *peer = end == &fabric.a ? &fabric.b : &fabric.a;
	struct ib_qp_attr attr = fabric.attr;
	int mask = mask_for(end->qp->qp_type, state);

	attr.qp_state = state;
	attr.port_num = end->port;
	attr.dest_qp_num = peer->qp->qp_num;
	attr.ah_attr = fabric_address(end->port, peer->port);
	if (fabric_qp(end)->state == IB_QPS_SQD)
		mask = IB_QP_STATE;
	KUNIT_ASSERT_EQ(fabric.test, fabric_modify(end, &attr, mask), 0);
}

/* Destroying a QP waits for SDMA, so nothing may be left in the queues. */
static void pull_cable(void *unused)
{
	fabric.link_down = true;
	fabric_idle();
	while (fabric_step())
		fabric_idle();
}

void fabric_connect(enum ib_qp_type type)
{
	make_end(&fabric.a, type);
	make_end(&fabric.b, type);
	KUNIT_ASSERT_EQ(fabric.test, kunit_add_action_or_reset(fabric.test, pull_cable, NULL), 0);

	for (enum ib_qp_state state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		fabric_move(&fabric.a, state);
		fabric_move(&fabric.b, state);
	}
}

/* Setting the region's address has moved it for peers only. */
struct ib_sge fabric_sge(const struct fabric_end *end, u32 offset, u32 length)
{
	return (struct ib_sge) { (unsigned long)end->memory + offset, length, end->mr->lkey };
}

void fabric_receive(struct fabric_end *end, u64 id, u32 offset, u32 length)
{
	struct ib_sge sge = fabric_sge(end, offset, length);
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };
	const struct ib_recv_wr *bad;

	KUNIT_ASSERT_EQ(fabric.test, end->qp->srq ? ib_post_srq_recv(end->qp->srq, &wr, &bad) :
						    ib_post_recv(end->qp, &wr, &bad), 0);
}

int fabric_try(struct fabric_end *end, struct ib_send_wr *wr)
{
	const struct ib_send_wr *bad;

	return ib_post_send(end->qp, wr, &bad);
}

/* From a to b, at the same offset of both regions. Immediate data is always a1a2a3a4. */
void fabric_post(u64 id, enum ib_wr_opcode opcode, u32 offset, u32 length)
{
	struct ib_sge sge = fabric_sge(&fabric.a, offset, length);
	struct ib_rdma_wr wr = {
		.wr = {
			.wr_id = id, .opcode = opcode, .send_flags = IB_SEND_SIGNALED,
			.sg_list = &sge, .num_sge = 1, .ex.imm_data = cpu_to_be32(0xa1a2a3a4),
		},
		.remote_addr = FABRIC_IOVA + offset,
		.rkey = fabric.b.mr->rkey,
	};

	if (fabric.unsignaled & BIT_ULL(id))
		wr.wr.send_flags = 0;
	if (opcode == IB_WR_SEND_WITH_INV)
		wr.wr.ex.invalidate_rkey = wr.rkey;
	KUNIT_ASSERT_EQ(fabric.test, fabric_try(&fabric.a, &wr.wr), 0);
}

/* On b's first word. The original goes to @offset of a's region. */
void fabric_atomic(u64 id, enum ib_wr_opcode opcode, u32 offset, u64 compare_add, u64 swap)
{
	struct ib_sge sge = fabric_sge(&fabric.a, offset, sizeof(u64));
	struct ib_atomic_wr wr = {
		.wr = {
			.wr_id = id, .opcode = opcode, .send_flags = IB_SEND_SIGNALED,
			.sg_list = &sge, .num_sge = 1,
		},
		.remote_addr = FABRIC_IOVA,
		.compare_add = compare_add,
		.swap = swap,
		.rkey = fabric.b.mr->rkey,
	};

	KUNIT_ASSERT_EQ(fabric.test, fabric_try(&fabric.a, &wr.wr), 0);
}

/* Lets time pass until the timer that the QP waits for goes off, and then settles. */
void fabric_expire(struct fabric_end *end)
{
	struct rvt_qp *qp = fabric_qp(end);

	if (hrtimer_cancel(&qp->s_rnr_timer)) {
		rvt_rc_rnr_retry(&qp->s_rnr_timer);
	} else if (timer_delete_sync(&qp->s_timer)) {
		hfi2_qp(qp)->deadline = jiffies;
		qp->s_timer.function(&qp->s_timer);
	}
	fabric_settle();
}

struct ib_wc fabric_expect(struct fabric_end *end, u64 id, enum ib_wc_status status)
{
	struct ib_wc wc;

	KUNIT_ASSERT_EQ_MSG(fabric.test, ib_poll_cq(end->cq, 1, &wc), 1, "for request %llu", id);
	KUNIT_EXPECT_EQ(fabric.test, wc.wr_id, id);
	KUNIT_EXPECT_EQ_MSG(fabric.test, wc.status, status, "for request %llu", id);
	KUNIT_EXPECT_PTR_EQ(fabric.test, wc.qp, end->qp);
	return wc;
}

void fabric_expect_nothing(struct fabric_end *end)
{
	struct ib_wc wc = {};

	KUNIT_EXPECT_EQ_MSG(fabric.test, ib_poll_cq(end->cq, 1, &wc), 0, "request %llu completed",
			    wc.wr_id);
}

/* The two regions have come to agree there. */
void fabric_expect_copied(u32 offset, u32 length)
{
	KUNIT_EXPECT_EQ_MSG(fabric.test,
			    memcmp(fabric.a.memory + offset, fabric.b.memory + offset, length), 0,
			    "%u bytes at %u", length, offset);
}

void fabric_expect_untouched(const struct fabric_end *end, u32 offset, u32 length)
{
	u32 at = offset;

	while (at < offset + length && end->memory[at] == pattern(end, at))
		at++;
	KUNIT_EXPECT_EQ(fabric.test, at, offset + length);
}

void fabric_expect_packet(unsigned int index, u32 length, const char *hex)
{
	KUNIT_ASSERT_LT(fabric.test, index, min_t(unsigned int, fabric.count, FABRIC_LOG));
	KUNIT_EXPECT_EQ_MSG(fabric.test, fabric.log[index].length, length, "in packet %u", index);
	hca_expect_hex(fabric.test, fabric.log[index].header, HFI2_WIRE_MAX_HEADER, hex);
}
