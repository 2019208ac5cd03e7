// SPDX-License-Identifier: GPL-2.0-only
/* The puppet's calls into libibverbs. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>

#include "puppet.h"

static int call_reg_mr(void)
{
	void *addr = take_pointer();
	uint64_t length = take(), iova = take();
	struct ibv_mr *mr = ibv_reg_mr_iova2(pd, addr, length, iova, take());

	if (!mr)
		return errno;
	give_new(mr);
	give(mr->lkey);
	give(mr->rkey);
	return 0;
}

static int call_dereg_mr(void)
{
	return ibv_dereg_mr(take_pointer());
}

/* Registers and frees a region many times. Gives the lowest key that it had. */
static int call_cycle_mr(void)
{
	void *addr = take_pointer();
	uint32_t lowest = UINT32_MAX;

	for (uint64_t left = take(); left; left--) {
		struct ibv_mr *mr = ibv_reg_mr(pd, addr, 1, 0);

		if (!mr)
			return errno;
		if (mr->rkey < lowest)
			lowest = mr->rkey;
		if (ibv_dereg_mr(mr))
			return errno;
	}
	give(lowest);
	return 0;
}

static int call_create_cq(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(context);
	int depth = take(), vector = take();
	struct ibv_cq *cq = channel ? ibv_create_cq(context, depth, NULL, channel, vector) : NULL;

	if (!cq)
		return errno;
	give_new(cq);
	give(cq->handle);
	return 0;
}

static int call_destroy_cq(void)
{
	return ibv_destroy_cq(take_pointer());
}

static int call_arm(void)
{
	struct ibv_cq *cq = take_pointer();

	return ibv_req_notify_cq(cq, take());
}

static int call_cq_event(void)
{
	struct ibv_cq *cq = take_pointer();
	void *unused;

	if (await(cq->channel->fd))
		return ETIME;
	if (ibv_get_cq_event(cq->channel, &cq, &unused))
		return errno;
	ibv_ack_cq_events(cq, 1);
	return 0;
}

static int call_poll(void)
{
	struct ibv_cq *cq = take_pointer();
	uint64_t milliseconds = take();
	struct ibv_wc wc = {};
	int found;

	while (!(found = ibv_poll_cq(cq, 1, &wc)) && milliseconds--)
		usleep(1000);
	if (found != 1)
		return found ? EIO : ETIME;

	give(wc.wr_id);
	give(wc.status);
	give(wc.opcode);
	give(wc.byte_len);
	give(wc.wc_flags & IBV_WC_WITH_IMM ? ntohl(wc.imm_data) : 0);
	return 0;
}

static int call_async_event(void)
{
	struct ibv_async_event event;

	if (await(context->async_fd))
		return ETIME;
	if (ibv_get_async_event(context, &event))
		return errno;

	give(event.event_type);
	if (event.event_type == IBV_EVENT_PORT_ACTIVE || event.event_type == IBV_EVENT_PORT_ERR)
		give(event.element.port_num);
	else
		give((uintptr_t)event.element.qp);
	ibv_ack_async_event(&event);
	return 0;
}

/* With an id, the QP belongs to that connection. */
static int call_create_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_sge = 1, .max_recv_sge = 1, .max_inline_data = 32 },
	};
	struct rdma_cm_id *id;
	struct ibv_qp *qp;

	attr.send_cq = take_pointer();
	attr.recv_cq = attr.send_cq;
	attr.cap.max_send_wr = take();
	attr.cap.max_recv_wr = attr.cap.max_send_wr;
	id = take_pointer();
	if (id)
		qp = rdma_create_qp(id, pd, &attr) ? NULL : id->qp;
	else
		qp = ibv_create_qp(pd, &attr);
	if (!qp)
		return errno;
	give_new(qp);
	give(qp->qp_num);
	return 0;
}

static int call_destroy_qp(void)
{
	return ibv_destroy_qp(take_pointer());
}

static int call_query_qp(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	int err = ibv_query_qp(take_pointer(), &attr, IBV_QP_STATE | IBV_QP_CAP, &init);

	if (err)
		return err;
	give(attr.qp_state);
	give(attr.cap.max_send_wr);
	return 0;
}

/* Gives each transition what the verbs require. RTR takes a QPN, a GID index and a GID. */
static int call_modify_qp(void)
{
	struct ibv_qp_attr attr = {
		.port_num = 1, .path_mtu = IBV_MTU_1024, .max_dest_rd_atomic = 1,
		.max_rd_atomic = 1, .timeout = 18, .retry_cnt = 7, .rnr_retry = 7,
		.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = { .is_global = 1, .port_num = 1, .grh.hop_limit = 64 },
	};
	struct ibv_qp *qp = take_pointer();
	int mask = IBV_QP_STATE;

	attr.qp_state = take();
	attr.dest_qp_num = take();
	attr.ah_attr.grh.sgid_index = take();
	inet_pton(AF_INET6, take_text(), attr.ah_attr.grh.dgid.raw);

	if (attr.qp_state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	if (attr.qp_state == IBV_QPS_RTR)
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (attr.qp_state == IBV_QPS_RTS)
		mask |= IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	return ibv_modify_qp(qp, &attr, mask);
}

static void take_sge(struct ibv_sge *sge)
{
	sge->addr = take();
	sge->length = take();
	sge->lkey = take();
}

static int call_post_recv(void)
{
	struct ibv_qp *qp = take_pointer();
	struct ibv_sge sge;
	struct ibv_recv_wr wr = { .wr_id = take(), .sg_list = &sge, .num_sge = 1 }, *bad;

	take_sge(&sge);
	return abs(ibv_post_recv(qp, &wr, &bad));
}

static int call_post_send(void)
{
	struct ibv_qp *qp = take_pointer();
	struct ibv_sge sge;
	struct ibv_send_wr wr = { .wr_id = take(), .sg_list = &sge, .num_sge = 1 }, *bad;

	take_sge(&sge);
	wr.opcode = take();
	wr.send_flags = take();
	if (wr.opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.remote_addr = take();
		wr.wr.atomic.rkey = take();
		wr.wr.atomic.compare_add = take();
		wr.wr.atomic.swap = take();
	} else {
		wr.wr.rdma.remote_addr = take();
		wr.wr.rdma.rkey = take();
		wr.imm_data = htonl(take());
	}
	return abs(ibv_post_send(qp, &wr, &bad));
}

const struct call verbs_calls[] = {
	{ "reg_mr", call_reg_mr },
	{ "dereg_mr", call_dereg_mr },
	{ "cycle_mr", call_cycle_mr },
	{ "create_cq", call_create_cq },
	{ "destroy_cq", call_destroy_cq },
	{ "arm", call_arm },
	{ "cq_event", call_cq_event },
	{ "poll", call_poll },
	{ "async_event", call_async_event },
	{ "create_qp", call_create_qp },
	{ "destroy_qp", call_destroy_qp },
	{ "query_qp", call_query_qp },
	{ "modify_qp", call_modify_qp },
	{ "post_recv", call_post_recv },
	{ "post_send", call_post_send },
	{}
};
