// SPDX-License-Identifier: GPL-2.0-only
/*
 * The puppet's calls for what only the Azure adapter has. Its provider leaves the
 * data path of raw packet QPs to the program, so a minimal one is here: no ring
 * is used for more than one lap.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <infiniband/manadv.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "puppet.h"

#define PAGE		4096
#define RAW_DEPTH	256
#define ENTRY_SIZE	32
#define SQ_DOORBELL	0x000
#define RQ_DOORBELL	0x400

/* One block: the header, eight bytes for Ethernet, and one buffer. */
struct entry {
	uint32_t header[2];
	uint32_t ethernet[2];
	uint64_t addr;
	uint32_t key;
	uint32_t length;
};

/* Names the port, which the provider takes from a parent domain's context. */
static struct ibv_pd *port_pd;

static void *alloc_ring(size_t size, __attribute__((unused)) void *data)
{
	void *ring = aligned_alloc(PAGE, size);

	return ring ? memset(ring, 0, size) : NULL;
}

static void free_ring(void *ring, __attribute__((unused)) void *data)
{
	free(ring);
}

/* In place of "open". Takes the device's name. */
static int call_open_raw(void)
{
	struct manadv_ctx_allocators allocators = { .alloc = alloc_ring, .free = free_ring };
	struct ibv_parent_domain_init_attr attr = {
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT, .pd_context = (void *)1,
	};
	struct ibv_device **list = ibv_get_device_list(NULL);
	const char *name = take_text();

	for (; list && *list; list++)
		if (!strcmp(ibv_get_device_name(*list), name))
			context = ibv_open_device(*list);
	if (!context)
		return ENODEV;
	if (manadv_set_context_attr(context, MANADV_CTX_ATTR_BUF_ALLOCATORS, &allocators))
		return EINVAL;

	pd = ibv_alloc_pd(context);
	attr.pd = pd;
	port_pd = pd ? ibv_alloc_parent_domain(context, &attr) : NULL;
	if (!port_pd)
		return errno;
	give(getpid());
	give(pd->handle);
	return 0;
}

static int call_raw_cq(void)
{
	return give_new(ibv_create_cq(context, RAW_DEPTH, NULL, NULL, 0));
}

static int call_raw_sender(void)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.cap = { .max_send_wr = RAW_DEPTH, .max_send_sge = 1 },
	};

	attr.send_cq = take_pointer();
	attr.recv_cq = attr.send_cq;
	return give_new(ibv_create_qp(port_pd, &attr));
}

static int call_raw_wq(void)
{
	struct ibv_wq_init_attr attr = {
		.wq_type = IBV_WQT_RQ, .max_wr = RAW_DEPTH, .max_sge = 1, .pd = port_pd,
		.cq = take_pointer(),
	};

	return give_new(ibv_create_wq(context, &attr));
}

/* Takes the fields to hash, and a power of two of WQs. */
static int call_raw_receiver(void)
{
	struct ibv_rwq_ind_table_init_attr table = {};
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RAW_PACKET, .pd = port_pd,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
	};
	struct ibv_wq *wqs[64];
	unsigned int count = 0;
	uint8_t key[40];

	for (unsigned int i = 0; i < sizeof(key); i++)
		key[i] = 0x6d + 37 * i * i;
	attr.rx_hash_conf = (struct ibv_rx_hash_conf) {
		IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key, take(),
	};
	while (count < 64 && (wqs[count] = take_pointer()))
		count++;

	table.log_ind_tbl_size = __builtin_ctz(count);
	table.ind_tbl = wqs;
	attr.rwq_ind_tbl = ibv_create_rwq_ind_table(context, &table);
	return attr.rwq_ind_tbl ? give_new(ibv_create_qp_ex(context, &attr)) : errno;
}

/* A sequentially consistent store is an exchange on x86, and would read the doorbell too. */
static void ring(void *page, size_t offset, uint32_t id, uint32_t entries)
{
	__atomic_store_n((uint64_t *)((char *)page + offset),
			 id | (uint64_t)entries * ENTRY_SIZE << 32, __ATOMIC_RELEASE);
}

static struct entry entry_for(uint64_t addr, uint32_t length, uint32_t key)
{
	return (struct entry) {
		.header[1] = 1 | 2 << 8, .addr = addr, .key = key, .length = length,
	};
}

/* Takes a new WQ, an address, a count, the length of each buffer and their key. */
static int call_raw_receive(void)
{
	struct manadv_rwq wq;
	struct manadv_obj object = { .rwq = { take_pointer(), &wq } };
	uint64_t addr = take(), count = take(), length = take(), key = take();
	int err = manadv_init_obj(&object, MANADV_OBJ_RWQ);

	if (err)
		return err;
	for (uint64_t i = 0; i < count; i++)
		((struct entry *)wq.buf)[i] = entry_for(addr + i * length, length, key);
	ring(wq.db_page, RQ_DOORBELL, wq.wq_id, count);
	return 0;
}

/* Takes a new QP, and the address, length and key of its first frame. */
static int call_raw_send(void)
{
	struct ibv_qp *qp = take_pointer();
	uint64_t addr = take(), length = take();
	struct entry entry = entry_for(addr, length, take());
	struct manadv_qp sq;
	struct manadv_cq cq;
	struct manadv_obj object = { .qp = { qp, &sq }, .cq = { qp->send_cq, &cq } };
	int err = manadv_init_obj(&object, MANADV_OBJ_QP | MANADV_OBJ_CQ);

	if (err)
		return err;
	entry.ethernet[0] = cq.cq_id << 8;
	entry.ethernet[1] = (sq.sq_id >> 10) << 10 | sq.tx_vp_offset << 24;
	*(struct entry *)sq.sq_buf = entry;
	ring(sq.db_page, SQ_DOORBELL, sq.sq_id, 1);
	return 0;
}

/* Gives the type of each entry in a raw CQ. */
static int call_raw_entries(void)
{
	struct manadv_cq cq;
	struct manadv_obj object = { .cq = { take_pointer(), &cq } };
	int err = manadv_init_obj(&object, MANADV_OBJ_CQ);
	const uint32_t *words = cq.buf;

	for (uint32_t i = 0; !err && i < cq.count && words[15] >> 29 == 1; i++, words += 16)
		give(words[0] & 0x3f);
	return err;
}

/* Takes a doorbell's offset, a ring's id, and how many entries the ring has had. */
static int call_ring(void)
{
	void *page = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, context->cmd_fd, 0);
	uint64_t offset = take(), id = take();

	if (page == MAP_FAILED)
		return errno;
	ring(page, offset, id, take());
	return munmap(page, PAGE) ? errno : 0;
}

/* Debian 13's provider lacks the verbs from here on, so they go straight to the kernel. */
static int call_alloc_mw(void)
{
	struct ib_uverbs_alloc_mw_resp reply;
	struct {
		struct ib_uverbs_cmd_hdr hdr;
		uint64_t reply;
		uint32_t pd;
		uint32_t type;
	} request = {
		{ IB_USER_VERBS_CMD_ALLOC_MW, sizeof(request) / 4, sizeof(reply) / 4 },
		(uintptr_t)&reply, pd->handle, take(),
	};

	return write(context->cmd_fd, &request, sizeof(request)) < 0 ? errno : 0;
}

#define HANDLE(id, handle)	{ .attr_id = (id), .data = (handle) }
#define VALUE(id, size, value)	{ .attr_id = (id), .len = (size), .data = (value) }
#define COUNT(array)		(sizeof(array) / sizeof(*(array)))

/* The first attribute is the new object, and gets its handle. */
static int invoke(int object, int method, struct ib_uverbs_attr *attrs, size_t count)
{
	uint64_t space[64] = {};
	struct ib_uverbs_ioctl_hdr *hdr = (void *)space;

	hdr->length = sizeof(*hdr) + count * sizeof(*attrs);
	hdr->object_id = object;
	hdr->method_id = method;
	hdr->num_attrs = count;
	hdr->driver_id = RDMA_DRIVER_MANA;
	memcpy(hdr->attrs, attrs, count * sizeof(*attrs));
	if (ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, hdr))
		return errno;
	attrs[0] = hdr->attrs[0];
	return 0;
}

/* The last two attributes point at @keys. Gives the handle and those. */
static int invoke_region(int method, struct ib_uverbs_attr *attrs, size_t count,
			 const uint32_t *keys)
{
	int err = invoke(UVERBS_OBJECT_MR, method, attrs, count);

	give(attrs[0].data);
	give(keys[0]);
	give(keys[1]);
	return err;
}

static int call_alloc_dm(void)
{
	struct ib_uverbs_attr attrs[] = {
		HANDLE(UVERBS_ATTR_ALLOC_DM_HANDLE, 0),
		VALUE(UVERBS_ATTR_ALLOC_DM_LENGTH, 8, take()),
		VALUE(UVERBS_ATTR_ALLOC_DM_ALIGNMENT, 4, 0),
	};
	int err = invoke(UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC, attrs, COUNT(attrs));

	give(attrs[0].data);
	return err;
}

static int call_reg_dm(void)
{
	uint64_t dm = take(), offset = take(), length = take(), access = take();
	uint32_t keys[2] = {};
	struct ib_uverbs_attr attrs[] = {
		HANDLE(UVERBS_ATTR_REG_DM_MR_HANDLE, 0),
		HANDLE(UVERBS_ATTR_REG_DM_MR_PD_HANDLE, pd->handle),
		HANDLE(UVERBS_ATTR_REG_DM_MR_DM_HANDLE, dm),
		VALUE(UVERBS_ATTR_REG_DM_MR_OFFSET, 8, offset),
		VALUE(UVERBS_ATTR_REG_DM_MR_LENGTH, 8, length),
		VALUE(UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS, 4, access),
		VALUE(UVERBS_ATTR_REG_DM_MR_RESP_LKEY, 4, (uintptr_t)&keys[0]),
		VALUE(UVERBS_ATTR_REG_DM_MR_RESP_RKEY, 4, (uintptr_t)&keys[1]),
	};

	return invoke_region(UVERBS_METHOD_DM_MR_REG, attrs, COUNT(attrs), keys);
}

static int call_reg_dmabuf(void)
{
	uint64_t fd = take(), length = take(), iova = take(), access = take();
	uint32_t keys[2] = {};
	struct ib_uverbs_attr attrs[] = {
		HANDLE(UVERBS_ATTR_REG_DMABUF_MR_HANDLE, 0),
		HANDLE(UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, pd->handle),
		VALUE(UVERBS_ATTR_REG_DMABUF_MR_OFFSET, 8, 0),
		VALUE(UVERBS_ATTR_REG_DMABUF_MR_LENGTH, 8, length),
		VALUE(UVERBS_ATTR_REG_DMABUF_MR_IOVA, 8, iova),
		VALUE(UVERBS_ATTR_REG_DMABUF_MR_FD, 4, fd),
		VALUE(UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS, 4, access),
		VALUE(UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, 4, (uintptr_t)&keys[0]),
		VALUE(UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, 4, (uintptr_t)&keys[1]),
	};

	return invoke_region(UVERBS_METHOD_REG_DMABUF_MR, attrs, COUNT(attrs), keys);
}

const struct call vendor_calls[] = {
	{ "open_raw", call_open_raw },
	{ "raw_cq", call_raw_cq },
	{ "raw_sender", call_raw_sender },
	{ "raw_wq", call_raw_wq },
	{ "raw_receiver", call_raw_receiver },
	{ "raw_receive", call_raw_receive },
	{ "raw_send", call_raw_send },
	{ "raw_entries", call_raw_entries },
	{ "ring", call_ring },
	{ "alloc_mw", call_alloc_mw },
	{ "alloc_dm", call_alloc_dm },
	{ "reg_dm", call_reg_dm },
	{ "reg_dmabuf", call_reg_dmabuf },
	{}
};
