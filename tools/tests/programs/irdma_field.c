// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: irdma_field CASE DEVICE GID-INDEX
 *
 * The cases of test_irdma_field.py that need too many calls for a puppet. Each
 * QP is connected to itself. Prints how many completions it has checked.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PATIENCE_SECONDS	60
#define MAX_INLINE		101
#define DEPTH			8
/* The quanta of a send queue of that depth */
#define RING			512
#define QPS			16

#define must(condition) \
	((condition) ? (void)0 : errx(1, "line %d: %s, after %u", __LINE__, #condition, checked))

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static unsigned char sink[4096] __attribute__((aligned(8)));
static unsigned int gid_index, checked;

static struct ibv_cq *make_cq(int entries)
{
	struct ibv_cq *cq = ibv_create_cq(context, entries, NULL, NULL, 0);

	must(cq);
	return cq;
}

static void move(struct ibv_qp *qp, struct ibv_qp_attr *attr, enum ibv_qp_state state, int mask)
{
	attr->qp_state = state;
	must(!ibv_modify_qp(qp, attr, IBV_QP_STATE | mask));
}

static struct ibv_qp *make_qp(struct ibv_cq *cq, unsigned int depth)
{
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .sq_sig_all = 1,
		.cap = { depth, depth, 3, 1, MAX_INLINE },
	};
	struct ibv_qp_attr attr = {
		.port_num = 1, .path_mtu = IBV_MTU_1024, .max_dest_rd_atomic = 1,
		.max_rd_atomic = 1, .timeout = 18, .retry_cnt = 7, .rnr_retry = 7,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = { .is_global = 1, .port_num = 1, .grh.sgid_index = gid_index },
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &init);

	must(qp && !ibv_query_gid(context, 1, gid_index, &attr.ah_attr.grh.dgid));
	attr.dest_qp_num = qp->qp_num;
	move(qp, &attr, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move(qp, &attr, IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	move(qp, &attr, IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				     IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
	return qp;
}

static void write_inline(struct ibv_qp *qp, uint64_t id, struct ibv_sge *sges, int count)
{
	struct ibv_send_wr *bad, wr = {
		.wr_id = id, .sg_list = sges, .num_sge = count, .opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_INLINE, .wr.rdma = { (uintptr_t)sink, mr->rkey },
	};

	must(!ibv_post_send(qp, &wr, &bad));
}

static void write_id(struct ibv_qp *qp, uint64_t id)
{
	write_inline(qp, id, &(struct ibv_sge){ (uintptr_t)&id, sizeof(id), 0 }, 1);
}

static uint64_t next_id(struct ibv_cq *cq)
{
	time_t deadline = time(NULL) + PATIENCE_SECONDS;
	struct ibv_wc wc;
	int found;

	while (!(found = ibv_poll_cq(cq, 1, &wc)))
		must(time(NULL) < deadline);
	must(found == 1 && wc.status == IBV_WC_SUCCESS);
	checked++;
	return wc.wr_id;
}

/* A QP posts again the moment that its one request has completed, for three laps. */
static void idle_doorbells(void)
{
	struct ibv_cq *cq = make_cq(QPS);
	unsigned int done[QPS] = {};
	struct ibv_qp *qps[QPS];

	for (int i = 0; i < QPS; i++) {
		qps[i] = make_qp(cq, DEPTH);
		write_id(qps[i], i);
	}
	while (checked < QPS * 3 * RING) {
		uint64_t i = next_id(cq);

		must(i < QPS && done[i] < 3 * RING);
		if (++done[i] < 3 * RING)
			write_id(qps[i], i);
	}
}

static void check_inline(struct ibv_qp *qp, unsigned int length, unsigned int count)
{
	unsigned char data[MAX_INLINE], pieces[3][MAX_INLINE];
	struct ibv_sge sges[3];

	for (unsigned int i = 0; i < length; i++)
		data[i] = 1 + random() % 255;
	for (unsigned int i = 0, start = 0; i < count; start += sges[i++].length) {
		sges[i].addr = (uintptr_t)pieces[i];
		sges[i].length = i + 1 < count ? random() % (length - start + 1) : length - start;
		memcpy(pieces[i], data + start, sges[i].length);
	}
	memset(sink, 0, length + 1);
	write_inline(qp, length, sges, count);
	must(next_id(qp->send_cq) == length && !memcmp(sink, data, length) && !sink[length]);
}

/* Each length goes once on the first lap of a ring, and once on the second. */
static void inline_pieces(void)
{
	struct ibv_cq *cq = make_cq(DEPTH);

	for (unsigned int count = 1; count <= 3; count++) {
		for (unsigned int skip = 0; skip <= RING; skip += RING) {
			struct ibv_qp *qp = make_qp(cq, DEPTH);

			for (unsigned int i = 0; i < skip; i++) {
				write_id(qp, i);
				must(next_id(cq) == i);
			}
			for (unsigned int length = 0; length <= MAX_INLINE; length++)
				check_inline(qp, length, count);
		}
	}
}

static void await_write(uint64_t id)
{
	time_t deadline = time(NULL) + PATIENCE_SECONDS;

	while (__atomic_load_n((uint64_t *)sink, __ATOMIC_ACQUIRE) != id)
		must(time(NULL) < deadline);
}

/* Each ring but the last is left with more completions than the next could hold. */
static void shrink_cq(void)
{
	static const int sizes[] = { 300, 40, 4, 1000 };
	struct ibv_cq *cq = make_cq(sizes[0]);
	struct ibv_qp *qp = make_qp(cq, 500);
	uint64_t posted = 0;
	struct ibv_wc wc;

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		must(!i || !ibv_resize_cq(cq, sizes[i]));
		for (int n = 0; n < sizes[i] && n < 100; n++)
			write_id(qp, ++posted);
		await_write(posted);
	}
	for (uint64_t id = 1; id <= posted; id++)
		must(next_id(cq) == id);
	write_id(qp, 0);
	must(next_id(cq) == 0 && !ibv_poll_cq(cq, 1, &wc));
}

int main(int argc, char **argv)
{
	struct ibv_device **device = ibv_get_device_list(NULL);

	must(argc == 4 && device);
	while (*device && strcmp(ibv_get_device_name(*device), argv[2]))
		device++;
	must(*device && (context = ibv_open_device(*device)) && (pd = ibv_alloc_pd(context)));
	mr = ibv_reg_mr(pd, sink, sizeof(sink), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	must(mr);
	gid_index = atoi(argv[3]);

	if (!strcmp(argv[1], "idle-doorbells"))
		idle_doorbells();
	else if (!strcmp(argv[1], "inline-pieces"))
		inline_pieces();
	else if (!strcmp(argv[1], "shrink-cq"))
		shrink_cq();
	else
		errx(2, "there is no case \"%s\"", argv[1]);
	printf("%u\n", checked);
	return 0;
}
