// SPDX-License-Identifier: GPL-2.0-only
/* Connecting a pair, and the steps that all cases share. */

#include <linux/delay.h>
#include <linux/hash.h>

#include "client.h"

#define RESOLVE_MS 10000

static int on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct end *end = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		end->id = id;
	/* After any other event, the wait runs out. */
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED ||
	    event->event == RDMA_CM_EVENT_ROUTE_RESOLVED ||
	    event->event == RDMA_CM_EVENT_CONNECT_REQUEST ||
	    event->event == RDMA_CM_EVENT_ESTABLISHED)
		complete(&end->cm_event);
	return 0;
}

static bool got_cm_event(struct end *end)
{
	return wait_for_completion_timeout(&end->cm_event, PATIENCE);
}

static void on_cq_event(struct ib_cq *cq, void *context)
{
	complete(&((struct end *)context)->cq_event);
}

static void *or_null(void *object)
{
	return IS_ERR(object) ? NULL : object;
}

static bool end_open(struct end *end, u32 sges, unsigned int wants)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 16 * DEPTH };
	struct ib_device *device = end->id->device;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = { .max_send_wr = DEPTH, .max_recv_wr = DEPTH, .max_send_sge = sges,
			 .max_recv_sge = 1, .max_inline_data = 32 },
	};

	end->buffer = kzalloc(BUFFER_SIZE, GFP_KERNEL);
	if (!expect(end->buffer))
		return false;
	end->dma = ib_dma_map_single(device, end->buffer, BUFFER_SIZE, DMA_BIDIRECTIONAL);
	if (!expect(!ib_dma_mapping_error(device, end->dma))) {
		end->dma = 0;
		return false;
	}

	end->pd = or_null(ib_alloc_pd(device,
				      wants & WANT_GLOBAL_RKEY ? IB_PD_UNSAFE_GLOBAL_RKEY : 0));
	end->cq = or_null(wants & WANT_WORKQUEUE ?
			  ib_alloc_cq(device, end, cq_attr.cqe, 0, IB_POLL_WORKQUEUE) :
			  ib_create_cq(device, on_cq_event, NULL, end, &cq_attr));
	if (!expect(end->pd) || !expect(end->cq))
		return false;

	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	end->mr = or_null(ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, BUFFER_PAGES));
	if (!expect(end->mr) || !expect(!rdma_create_qp(end->id, end->pd, &attr)))
		return false;
	end->qp = end->id->qp;
	return true;
}

static bool end_resolve(struct end *end, struct sockaddr *addr)
{
	end->id = or_null(rdma_create_id(&init_net, on_cm_event, end, RDMA_PS_TCP, IB_QPT_RC));
	return expect(end->id) &&
	       expect(!rdma_resolve_addr(end->id, NULL, addr, RESOLVE_MS) && got_cm_event(end)) &&
	       expect(!rdma_resolve_route(end->id, RESOLVE_MS) && got_cm_event(end));
}

static int accept_request(struct end *end, struct rdma_conn_param *param)
{
	int err;

	rdma_lock_handler(end->id);
	err = rdma_accept(end->id, param);
	rdma_unlock_handler(end->id);
	return err;
}

void pair_open(struct pair *pair, struct sockaddr *addr, unsigned int wants)
{
	struct rdma_conn_param param = {
		.responder_resources = 1, .initiator_depth = 1,
		.retry_count = 7, .rnr_retry_count = 7,
	};
	struct end *a = &pair->a, *b = &pair->b;

	init_completion(&a->cm_event);
	init_completion(&b->cm_event);
	init_completion(&a->cq_event);
	init_completion(&b->cq_event);

	pair->listener = or_null(rdma_create_id(&init_net, on_cm_event, b, RDMA_PS_TCP, IB_QPT_RC));
	if (!expect(pair->listener) || !expect(!rdma_bind_addr(pair->listener, addr)) ||
	    !expect(!rdma_listen(pair->listener, 1)) ||
	    !end_resolve(a, (struct sockaddr *)&pair->listener->route.addr.src_addr))
		return;

	pair->sges = min_t(u32, a->id->device->attrs.max_send_sge, MAX_SGES);
	if (end_open(a, pair->sges, wants) &&
	    expect(!rdma_connect(a->id, &param) && got_cm_event(b)) &&
	    end_open(b, pair->sges, wants))
		expect(!accept_request(b, &param) && got_cm_event(a) && got_cm_event(b));
}

static void end_close(struct end *end)
{
	if (!end->id)
		return;

	if (end->qp) {
		rdma_disconnect(end->id);
		rdma_destroy_qp(end->id);
	}
	if (end->mr)
		expect(!ib_dereg_mr(end->mr));
	if (end->cq && end->cq->comp_handler == on_cq_event)
		ib_destroy_cq(end->cq);
	else if (end->cq)
		ib_free_cq(end->cq);
	if (end->pd)
		ib_dealloc_pd(end->pd);
	if (end->dma)
		ib_dma_unmap_single(end->id->device, end->dma, BUFFER_SIZE, DMA_BIDIRECTIONAL);
	kfree(end->buffer);
	rdma_destroy_id(end->id);
}

void pair_close(struct pair *pair)
{
	if (pair->listener)
		rdma_destroy_id(pair->listener);
	end_close(&pair->a);
	end_close(&pair->b);
}

static u8 pattern(u32 seed, size_t offset)
{
	return hash_32(seed + offset, 8);
}

/* Seed n + k continues the pattern of seed n from its byte k. */
void fill(struct end *end, size_t offset, size_t length, u32 seed)
{
	size_t i;

	for (i = 0; i < length; i++)
		end->buffer[offset + i] = pattern(seed, i);
	ib_dma_sync_single_for_device(end->id->device, end->dma + offset, length,
				      DMA_BIDIRECTIONAL);
}

bool holds(struct end *end, size_t offset, size_t length, u32 seed)
{
	size_t i;

	ib_dma_sync_single_for_cpu(end->id->device, end->dma + offset, length, DMA_BIDIRECTIONAL);
	for (i = 0; i < length; i++)
		if (end->buffer[offset + i] != pattern(seed, i))
			return false;
	return true;
}

struct ib_sge piece(const struct end *end, size_t offset, size_t length)
{
	return (struct ib_sge) { end->dma + offset, length, end->pd->local_dma_lkey };
}

void post(struct ib_qp *qp, struct ib_send_wr *wr)
{
	if (!failed())
		expect(!ib_post_send(qp, wr, NULL));
}

void receive(struct ib_qp *qp, u64 wr_id, struct ib_sge sge)
{
	struct ib_recv_wr wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	if (!failed())
		expect(!ib_post_recv(qp, &wr, NULL));
}

struct ib_wc next(struct end *end)
{
	unsigned long deadline = jiffies + PATIENCE;
	struct ib_wc wc = {};

	while (expect(time_before(jiffies, deadline))) {
		if (ib_poll_cq(end->cq, 1, &wc) == 1)
			return wc;
		usleep_range(100, 200);
	}
	return (struct ib_wc) { .status = IB_WC_GENERAL_ERR };
}

struct ib_wc perform(struct end *end, struct ib_send_wr *wr)
{
	static u64 serial;
	struct ib_wc wc;

	wr->wr_id = ++serial;
	wr->send_flags |= IB_SEND_SIGNALED;
	post(end->qp, wr);
	wc = next(end);
	expect(wc.wr_id == serial && wc.qp == end->qp);
	return wc;
}

/* Registers the buffer's first pages in reverse order, so that only a page list finds them. */
void register_pages(struct end *end, u32 pages, u32 key, int access)
{
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = end->mr, .key = key,
				.access = access };
	static struct scatterlist list[BUFFER_PAGES];
	struct ib_wc wc;
	u32 i;

	sg_init_table(list, pages);
	for (i = 0; i < pages; i++) {
		sg_dma_address(&list[i]) = end->dma + (pages - 1 - i) * PAGE_SIZE;
		sg_dma_len(&list[i]) = PAGE_SIZE;
	}
	expect(ib_map_mr_sg(end->mr, list, pages, NULL, PAGE_SIZE) == pages);
	wc = perform(end, &wr.wr);
	expect(!wc.status && wc.opcode == IB_WC_REG_MR);
}

/* Reads or writes, with the start of the buffer as the local side. */
struct ib_wc rdma(struct end *end, enum ib_wr_opcode opcode, size_t length, u64 addr, u32 rkey)
{
	struct ib_sge sge = piece(end, 0, length);
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1,
			.ex.imm_data = cpu_to_be32(length) },
		.remote_addr = addr,
		.rkey = rkey,
	};

	return perform(end, &wr.wr);
}
