// SPDX-License-Identifier: GPL-2.0-only
/*
 * fuzz SEED ROUNDS: calls random verbs with doubtful arguments as an unprivileged
 * user, while mangle.c slips in damaged copies. Round N of a run is the only round
 * of a run with SEED + N. Prints how many copies were sent and accepted.
 */
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <infiniband/verbs.h>

#include "link.h"
#include "mangle.h"

#define NOBODY		65534
#define CALLS		120
#define KEPT		3
#define PAGE		4096
#define MEMORY		(32 * PAGE)

static struct ibv_context *context;
static struct ibv_pd *pds[KEPT];
static struct ibv_mr *mrs[KEPT];
static struct ibv_cq *cqs[KEPT];
static struct ibv_qp *qps[KEPT];
static char memory[MEMORY] __attribute__((aligned(PAGE)));

/* Mostly @usual, else anything below @limit. */
static uint32_t mostly(uint32_t usual, uint32_t limit)
{
	return below(8) ? usual : below(limit);
}

/* Destroying fails if a damaged copy has done it, and providers cannot be asked twice. */
static void toggle_pd(struct ibv_pd **pd)
{
	if (!*pd)
		*pd = ibv_alloc_pd(context);
	else if (!below(4) && ibv_dealloc_pd(*pd) != EBUSY)
		*pd = NULL;
}

static bool is_in_use(const struct ibv_cq *cq)
{
	for (int i = 0; i < KEPT; i++)
		if (qps[i] && (qps[i]->send_cq == cq || qps[i]->recv_cq == cq))
			return true;
	return false;
}

/* If a damaged copy has destroyed a QP, the provider must not free the CQ that it still uses. */
static void toggle_cq(struct ibv_cq **cq)
{
	if (!*cq) {
		*cq = ibv_create_cq(context, mostly(64, 2048), NULL, NULL, mostly(0, 4));
	} else if (!is_in_use(*cq) && !below(2)) {
		ibv_destroy_cq(*cq);
		*cq = NULL;
	}
}

static void toggle_mr(struct ibv_mr **mr, struct ibv_pd *pd)
{
	char *start = memory + below(MEMORY / 2);
	uint64_t iova = below(4) ? (uintptr_t)start : (uint64_t)-below(MEMORY);

	if (!*mr && pd)
		*mr = ibv_reg_mr_iova2(pd, start, below(MEMORY / 2), iova, mostly(7, 256));
	else if (*mr && ibv_dereg_mr(*mr) != EBUSY)
		*mr = NULL;
}

static void toggle_qp(struct ibv_qp **qp, struct ibv_pd *pd)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cqs[below(KEPT)], .recv_cq = cqs[below(KEPT)],
		.cap = { mostly(16, 512), mostly(16, 512), mostly(1, 8), mostly(1, 3),
			 mostly(0, 128) },
		.qp_type = below(4) ? IBV_QPT_RC : IBV_QPT_RC + below(3),
	};

	if (!*qp && pd && attr.send_cq && attr.recv_cq)
		*qp = ibv_create_qp(pd, &attr);
	else if (*qp && !below(3) && ibv_destroy_qp(*qp) != EBUSY)
		*qp = NULL;
}

/* What the step up to @state needs. */
static int required_attrs(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool rc = type == IBV_QPT_RC;

	if (state == IBV_QPS_INIT)
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT | (rc ? IBV_QP_ACCESS_FLAGS : IBV_QP_QKEY);
	if (state == IBV_QPS_RTR && rc)
		return IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		return IBV_QP_SQ_PSN | (rc ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					     IBV_QP_MAX_QP_RD_ATOMIC : 0);
	return 0;
}

static void modify_qp(struct ibv_qp *qp)
{
	enum ibv_qp_state to = below(3) ? (qp->state + 1) % (IBV_QPS_ERR + 1) : below(8);
	struct ibv_qp_attr attr = {
		.qp_state = to, .cur_qp_state = mostly(to - 1, 8),
		.path_mtu = mostly(IBV_MTU_1024, 7),
		.dest_qp_num = mostly(qp->qp_num, 1 << 25), .rq_psn = random(),
		/* A provider may write this one to a doorbell, which the driver never sees. */
		.sq_psn = below(1 << 24),
		.port_num = mostly(1, 3), .max_rd_atomic = mostly(1, 256),
		.ah_attr = { .is_global = 1, .port_num = 1, .grh.sgid_index = below(3) },
	};
	struct ibv_port_attr port;
	int mask = IBV_QP_STATE | required_attrs(qp->qp_type, to);

	ibv_query_gid(context, 1, attr.ah_attr.grh.sgid_index, &attr.ah_attr.grh.dgid);
	if (!ibv_query_port(context, 1, &port) && port.link_layer != IBV_LINK_LAYER_ETHERNET)
		attr.ah_attr.dlid = mostly(port.lid, 1 << 16);
	if (!below(3))
		mask |= IBV_QP_CUR_STATE;
	if (!below(8))
		mask ^= 1 << below(21);
	ibv_modify_qp(qp, &attr, mask);
}

static void query(struct ibv_qp *qp)
{
	struct ibv_device_attr_ex device;
	struct ibv_qp_init_attr init;
	struct ibv_port_attr port;
	struct ibv_qp_attr attr;

	if (qp)
		ibv_query_qp(qp, &attr, below(1 << 21), &init);
	else if (below(2))
		ibv_query_port(context, mostly(1, 3), &port);
	else
		ibv_query_device_ex(context, NULL, &device);
}

/* A provider may have no use for a verb that the kernel offers all the same. */
static void call_directly(const struct ibv_pd *pd)
{
	struct ib_uverbs_create_ah ah = {
		.pd_handle = pd ? pd->handle : 0,
		.attr = { .is_global = 1, .port_num = 1, .grh.sgid_index = below(3) },
	};
	uint32_t words[32];
	union ibv_gid gid;

	if (!below(3) && !ibv_query_gid(context, 1, ah.attr.grh.sgid_index, &gid)) {
		memcpy(ah.attr.grh.dgid, gid.raw, sizeof(gid.raw));
		mangle_write(context->cmd_fd, IB_USER_VERBS_CMD_CREATE_AH, &ah, sizeof(ah));
		return;
	}
	/* Small numbers are likely to be handles. */
	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		words[i] = below(2) * below(12);
	mangle_write(context->cmd_fd, below(IB_USER_VERBS_CMD_OPEN_QP + 2), words,
		     8 * (2 + below(15)));
}

static void map_something(void)
{
	size_t size = PAGE * (1 + below(2));
	void *page = mmap(NULL, size, below(8), below(4) ? MAP_SHARED : MAP_PRIVATE,
			  context->cmd_fd, (off_t)PAGE * mostly(below(4), 1 << 30));

	if (page != MAP_FAILED)
		munmap(page, size);
}

static void call_one(void)
{
	struct ibv_pd *pd = pds[below(KEPT)];
	unsigned int verb = below(16), i = below(KEPT);

	if (verb < 1)
		toggle_pd(&pds[i]);
	else if (verb < 3)
		toggle_cq(&cqs[i]);
	else if (verb < 5)
		toggle_mr(&mrs[i], pd);
	else if (verb < 8 || (verb < 12 && !qps[i]))
		toggle_qp(&qps[i], pd);
	else if (verb < 12)
		modify_qp(qps[i]);
	else if (verb < 13)
		query(qps[i]);
	else if (verb < 15)
		call_directly(pd);
	else
		map_something();
}

static void play_round(struct ibv_device *device, unsigned int seed, struct tally *tally)
{
	const struct rlimit locked = { 8 << 20, 8 << 20 };

	if (setrlimit(RLIMIT_MEMLOCK, &locked) || setgroups(0, NULL) || setgid(NOBODY) ||
	    setuid(NOBODY))
		err(1, "cannot give up root");
	srandom(seed);
	mangle_start(tally);

	/* A damaged copy that is accepted takes the place of the real request. */
	for (int tries = 0; !context && tries < 50; tries++)
		context = ibv_open_device(device);
	if (!context)
		err(1, "cannot open the device");
	for (int i = 0; i < KEPT; i++) {
		toggle_pd(&pds[i]);
		toggle_cq(&cqs[i]);
	}
	for (int i = 0; i < CALLS; i++)
		call_one();
}

int main(int argc, char **argv)
{
	struct tally *tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct ibv_device *device = device_under_test();
	int status;

	if (argc != 3)
		errx(2, "usage: fuzz SEED ROUNDS");
	if (tally == MAP_FAILED)
		err(1, "mmap");

	for (int seed = atoi(argv[1]), end = seed + atoi(argv[2]); seed < end; seed++) {
		if (!fork()) {
			play_round(device, seed, tally);
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "the round with seed %d ended with status %#x", seed, status);
	}
	printf("%lu %lu\n", tally->sent, tally->accepted);
	return 0;
}
