// SPDX-License-Identifier: GPL-2.0-only
/* The control path: making and destroying one more object while others of its kind exist. */

#include <linux/mman.h>
#include <rdma/irdma-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "bench.h"

#define OBJECT_CQ_DEPTH		256
#define OBJECT_RECV_DEPTH	128
/* Odd, so that it visits every page of a buffer whose size is a power of two. */
#define OBJECT_PAGE_STRIDE	37

/* @size is that of the user memory which each object is made from, if any. */
struct object_kind {
	void *(*create)(const struct object_kind *kind);
	void (*destroy)(void *object);
	size_t size;
};

static struct {
	void **held;
	u32 count;
	unsigned long buffer;
	/* The process that @buffer is mapped in, and goes away with */
	pid_t mapper;
} objects;

/* Touched out of order, no two pages are neighbours, so every boot has the same page list. */
static int object_map_buffer(size_t size)
{
	size_t pages = size >> PAGE_SHIFT, i;
	u8 __user *buffer;

	if (!size || objects.mapper == current->tgid)
		return 0;

	objects.buffer = vm_mmap(NULL, 0, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS, 0);
	if (IS_ERR_VALUE(objects.buffer))
		return objects.buffer;

	buffer = (u8 __user *)objects.buffer;
	for (i = 0; i < pages; i++)
		if (put_user(1, buffer + i * OBJECT_PAGE_STRIDE % pages * PAGE_SIZE))
			return -EFAULT;
	objects.mapper = current->tgid;
	return 0;
}

/* The in-tree irdma crashes without a provider's request. One of zeros asks for a plain region. */
static struct ib_mr *object_create_irdma_mr(size_t size, int access)
{
	struct uverbs_attr_bundle call = { .driver_udata = {
		.inbuf = (void __user *)objects.buffer + sizeof(u64),
		.inlen = sizeof(struct irdma_mem_reg_req),
	} };
	struct ib_pd *pd = bench_port.pd;
	struct ib_mr *mr;

	mr = pd->device->ops.reg_user_mr(pd, objects.buffer, size, objects.buffer, access, NULL,
					 &call.driver_udata);
	if (!IS_ERR(mr)) {
		mr->device = pd->device;
		mr->pd = pd;
		atomic_inc(&pd->usecnt);
	}
	return mr;
}

static void *object_create_mr(const struct object_kind *kind)
{
	int access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;

	if (bench_port.device->ops.driver_id == RDMA_DRIVER_IRDMA)
		return object_create_irdma_mr(kind->size, access);
	return ib_reg_user_mr(bench_port.pd, objects.buffer, kind->size, objects.buffer, access);
}

static void object_destroy_mr(void *mr)
{
	WARN_ON(ib_dereg_mr(mr));
}

static void *object_create_cq(const struct object_kind *kind)
{
	struct ib_cq_init_attr attr = { .cqe = OBJECT_CQ_DEPTH };

	return ib_create_cq(bench_port.device, NULL, NULL, NULL, &attr);
}

static void object_destroy_cq(void *cq)
{
	ib_destroy_cq(cq);
}

static void *object_create_qp(const struct object_kind *kind)
{
	struct ib_qp_init_attr attr = bench_port.datagrams ?
				      bench_datagram_attr(BENCH_ACTIVE, OBJECT_RECV_DEPTH) :
				      bench_qp_attr(BENCH_ACTIVE, OBJECT_RECV_DEPTH);

	return ib_create_qp(bench_port.pd, &attr);
}

static void object_destroy_qp(void *qp)
{
	WARN_ON(ib_destroy_qp(qp));
}

static void *object_create_link(const struct object_kind *kind)
{
	return bench_connect(OBJECT_RECV_DEPTH);
}

static void object_destroy_link(void *link)
{
	bench_disconnect(link);
}

static int object_prepare(const void *data, u32 held)
{
	const struct object_kind *kind = data;
	void *object;
	int err;

	objects.held = kvcalloc(held, sizeof(*objects.held), GFP_KERNEL);
	if (!objects.held)
		return -ENOMEM;

	while (objects.count < held) {
		err = object_map_buffer(kind->size);
		object = err ? ERR_PTR(err) : kind->create(kind);
		if (IS_ERR(object))
			return PTR_ERR(object);
		objects.held[objects.count++] = object;
	}
	return 0;
}

static s64 object_round(const void *data)
{
	const struct object_kind *kind = data;
	int err = object_map_buffer(kind->size);
	void *object;
	u64 start;

	if (err)
		return err;

	start = meter_start();
	object = kind->create(kind);
	if (IS_ERR(object))
		return PTR_ERR(object);
	kind->destroy(object);
	return meter_stop(start);
}

static void object_finish(const void *data)
{
	const struct object_kind *kind = data;

	while (objects.count)
		kind->destroy(objects.held[--objects.count]);
	kvfree(objects.held);
	memset(&objects, 0, sizeof(objects));
}

#define OBJECT_CASE(name, type, size)					\
	{ name, object_prepare, object_round, object_finish,		\
	  &(const struct object_kind) { object_create_##type, object_destroy_##type, size } }

const struct bench_case object_cases[] = {
	OBJECT_CASE("reg_mr_4k", mr, SZ_4K),
	OBJECT_CASE("reg_mr_2m", mr, SZ_2M),
	OBJECT_CASE("reg_mr_256m", mr, SZ_256M),
	OBJECT_CASE("create_cq", cq, 0),
	OBJECT_CASE("create_qp", qp, 0),
	OBJECT_CASE("connect", link, 0),
	{ }
};
