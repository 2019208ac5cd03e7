// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks for one more than each limit that the device reports. For each request it
 * prints "NAME ERRNO PINS": 0 if it was granted, and how many pages it pinned on
 * the way, whether or not they were released again.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <infiniband/verbs.h>

#include "link.h"

#define PAGE 4096

static long pins_before;

static long pins_taken(void)
{
	FILE *file = fopen("/proc/vmstat", "r");
	char name[64];
	long value;

	while (file && fscanf(file, "%63s %ld", name, &value) == 2) {
		if (!strcmp(name, "nr_foll_pin_acquired")) {
			fclose(file);
			return value;
		}
	}
	errx(1, "/proc/vmstat does not count pins");
}

static void report(const char *name, const void *object)
{
	int error = object ? 0 : errno;
	FILE *refresh = fopen("/proc/sys/vm/stat_refresh", "r");
	long pins;

	/* The counters lag behind until this file is read. */
	if (!refresh)
		err(1, "stat_refresh");
	fgetc(refresh);
	fclose(refresh);
	pins = pins_taken();
	if (name)
		printf("%s %d %ld\n", name, error, pins - pins_before);
	pins_before = pins;
}

static void try_qp(const char *name, struct ibv_pd *pd, struct ibv_cq *cq, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = cap, .qp_type = IBV_QPT_RC,
	};

	report(name, ibv_create_qp(pd, &attr));
}

static void try_regions(struct ibv_pd *pd, uint64_t most)
{
	bool limited = most < UINT64_MAX;
	/* Address space that is really there, so that only the limit can be the reason. */
	char *memory = mmap(NULL, (limited ? most : PAGE) + PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot reserve %lu bytes", most);
	if (limited)
		report("mr-size", ibv_reg_mr(pd, memory, most + 1, 0));
	report("mr-length-wraps", ibv_reg_mr(pd, memory, -PAGE, 0));
	report("mr-iova-wraps", ibv_reg_mr_iova(pd, memory, 2 * PAGE, -PAGE, 0));
	report("within-mr", ibv_reg_mr(pd, memory, 2 * PAGE, IBV_ACCESS_LOCAL_WRITE));
}

int main(void)
{
	struct ibv_context *context = ibv_open_device(device_under_test());
	struct ibv_device_attr most;
	struct ibv_pd *pd;
	struct ibv_cq *cq;

	if (!context || ibv_query_device(context, &most))
		err(1, "cannot open the device");
	pd = ibv_alloc_pd(context);
	cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	if (!pd || !cq)
		err(1, "cannot make a PD and a CQ");
	setvbuf(stdout, NULL, _IOLBF, 0);
	report(NULL, cq);

	report("cq-entries", ibv_create_cq(context, most.max_cqe + 1, NULL, NULL, 0));
	report("cq-vector", ibv_create_cq(context, 1, NULL, NULL, context->num_comp_vectors));
	try_qp("send-requests", pd, cq, (struct ibv_qp_cap){ most.max_qp_wr + 1, 1, 1, 1, 0 });
	/* Some requests may take less room than max_qp_wr allows for, but never this little. */
	try_qp("more-send-requests", pd, cq, (struct ibv_qp_cap){ 1 << 17, 1, 1, 1, 0 });
	try_qp("receive-requests", pd, cq, (struct ibv_qp_cap){ 1, 1 << 17, 1, 1, 0 });
	try_qp("send-buffers", pd, cq, (struct ibv_qp_cap){ 1, 1, most.max_sge + 64, 1, 0 });
	try_qp("receive-buffers", pd, cq, (struct ibv_qp_cap){ 1, 1, 1, most.max_sge + 64, 0 });
	try_qp("inline-bytes", pd, cq, (struct ibv_qp_cap){ 1, 1, 1, 1, 1 << 16 });
	try_qp("within-qp", pd, cq, (struct ibv_qp_cap){ most.max_qp_wr, 1, 1, 1, 0 });
	try_regions(pd, most.max_mr_size);
	return 0;
}
