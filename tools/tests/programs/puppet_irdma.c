// SPDX-License-Identifier: GPL-2.0-only
/* The puppet's calls for what only irdma offers to processes. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "puppet.h"

#define QKEY		0x1234
#define MAX_PIECES	3
#define PATIENCE_MS	60000

/* As "command", but on a file that has no context yet. */
static int call_first_command(void)
{
	const void *command = take_pointer();
	char path[128];
	int fd, err;

	snprintf(path, sizeof(path), "/dev/infiniband/%s", context->device->dev_name);
	fd = open(path, O_RDWR);
	if (fd < 0)
		return errno;
	err = write(fd, command, take()) < 0 ? errno : 0;
	close(fd);
	return err;
}

static int call_resize_cq(void)
{
	struct ibv_cq *cq = take_pointer();

	return ibv_resize_cq(cq, take());
}

static int call_new_pd(void)
{
	return give_new(ibv_alloc_pd(context));
}

/* Takes the region, flags, an address, a length, rights and a PD. */
static int call_rereg_mr(void)
{
	struct ibv_mr *mr = take_pointer();
	int flags = take();
	void *addr = take_pointer();
	size_t length = take();
	int access = take();

	return ibv_rereg_mr(mr, flags, take_pointer(), addr, length, access) ? errno ?: EIO : 0;
}

static int call_reg_dmabuf(void)
{
	uint64_t fd = take(), length = take(), iova = take();
	struct ibv_mr *mr = ibv_reg_dmabuf_mr(pd, 0, length, iova, fd, take());

	if (!mr)
		return errno;
	give_new(mr);
	give(mr->lkey);
	give(mr->rkey);
	return 0;
}

/* Takes a CQ, a type and a size of inline data. */
static int call_sized_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 16, .max_recv_wr = 16, .max_send_sge = MAX_PIECES,
			 .max_recv_sge = 1 },
	};
	struct ibv_qp *qp;

	attr.send_cq = take_pointer();
	attr.recv_cq = attr.send_cq;
	attr.qp_type = take();
	attr.cap.max_inline_data = take();
	qp = ibv_create_qp(pd, &attr);
	if (!qp)
		return errno;
	give_new(qp);
	give(qp->qp_num);
	return 0;
}

static int call_start_ud(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = QKEY };
	struct ibv_qp *qp = take_pointer();
	int err;

	err = ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
	attr.qp_state = IBV_QPS_RTR;
	err = err ?: ibv_modify_qp(qp, &attr, IBV_QP_STATE);
	attr.qp_state = IBV_QPS_RTS;
	return err ?: ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN);
}

/* Any change that takes no attribute but the state. */
static int call_set_state(void)
{
	struct ibv_qp *qp = take_pointer();

	return ibv_modify_qp(qp, &(struct ibv_qp_attr) { .qp_state = take() }, IBV_QP_STATE);
}

/* Takes a GID index and a GID. */
static int call_create_ah(void)
{
	struct ibv_ah_attr attr = { .is_global = 1, .port_num = 1, .grh.hop_limit = 64 };

	attr.grh.sgid_index = take();
	inet_pton(AF_INET6, take_text(), attr.grh.dgid.raw);
	return give_new(ibv_create_ah(pd, &attr));
}

static int call_destroy_ah(void)
{
	return ibv_destroy_ah(take_pointer());
}

/* Takes a QP, a GID, and whether to join or leave. */
static int call_membership(void)
{
	struct ibv_qp *qp = take_pointer();
	union ibv_gid gid;

	inet_pton(AF_INET6, take_text(), gid.raw);
	return take() ? ibv_attach_mcast(qp, &gid, 0) : ibv_detach_mcast(qp, &gid, 0);
}

/* Takes a QP, a handle, a QP number and a buffer. */
static int call_send_datagram(void)
{
	struct ibv_qp *qp = take_pointer();
	struct ibv_sge sge;
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED, .sg_list = &sge,
		.num_sge = 1, .wr.ud.remote_qkey = QKEY,
	}, *bad;

	wr.wr.ud.ah = take_pointer();
	wr.wr.ud.remote_qpn = take();
	sge.addr = take();
	sge.length = take();
	sge.lkey = take();
	return abs(ibv_post_send(qp, &wr, &bad));
}

static int finish(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	for (int waited = 0; waited < 10 * PATIENCE_MS; waited++) {
		if (ibv_poll_cq(cq, 1, &wc) == 1)
			return wc.status ? EIO : 0;
		usleep(100);
	}
	return ETIME;
}

/* Writes @length bytes inline from @pieces buffers that lie apart. */
static int write_inline(struct ibv_qp *qp, uint8_t *target, uint32_t rkey, uint32_t length,
			uint32_t pieces)
{
	uint8_t sources[MAX_PIECES][256], sent[256] = {};
	struct ibv_sge sges[MAX_PIECES];
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_INLINE | IBV_SEND_SIGNALED,
		.sg_list = sges, .num_sge = pieces,
		.wr.rdma = { .remote_addr = (uintptr_t)target, .rkey = rkey },
	}, *bad;
	int err;

	for (uint32_t i = 0; i < length; i++)
		sent[i] = random();
	for (uint32_t i = 0; i < pieces; i++) {
		uint32_t from = length * i / pieces, to = length * (i + 1) / pieces;

		memcpy(sources[i], sent + from, to - from);
		sges[i] = (struct ibv_sge) { (uintptr_t)sources[i], to - from, 0 };
	}

	memset(target, 0, sizeof(sent));
	err = abs(ibv_post_send(qp, &wr, &bad)) ?: finish(qp->send_cq);
	return err ?: memcmp(target, sent, sizeof(sent)) ? EBADMSG : 0;
}

/*
 * Takes a QP that is connected to this process, a target and its key, a length, and
 * the most buffers. Writes each length up to that one from each number of buffers.
 */
static int call_inline_sweep(void)
{
	struct ibv_qp *qp = take_pointer();
	uint8_t *target = take_pointer();
	uint32_t rkey = take(), longest = take(), most = take(), done = 0;
	int err = 0;

	for (uint32_t pieces = 1; pieces <= most; pieces++)
		for (uint32_t length = pieces; length <= longest && !err; length++, done++)
			err = write_inline(qp, target, rkey, length, pieces);
	give(done);
	return err;
}

const struct call vendor_calls[] = {
	{ "first_command", call_first_command },
	{ "resize_cq", call_resize_cq },
	{ "new_pd", call_new_pd },
	{ "rereg_mr", call_rereg_mr },
	{ "reg_dmabuf", call_reg_dmabuf },
	{ "sized_qp", call_sized_qp },
	{ "start_ud", call_start_ud },
	{ "set_state", call_set_state },
	{ "create_ah", call_create_ah },
	{ "destroy_ah", call_destroy_ah },
	{ "membership", call_membership },
	{ "send_datagram", call_send_datagram },
	{ "inline_sweep", call_inline_sweep },
	{}
};
