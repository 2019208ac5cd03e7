// SPDX-License-Identifier: GPL-2.0-only
/* Encoding commands and decoding their replies. */

#include <net/ipv6.h>

#include "cmd.h"

/* One of the two descriptors in a request. The channel's owner adds an id. */
#define MANA_IB_MESSAGE(cmd, ver, bytes) \
	{ .command = cpu_to_le32(cmd), .version = cpu_to_le16(ver), .size = cpu_to_le32(bytes) }

static void mana_ib_prepare(struct mana_ib_dev *dev, struct mana_hw_request *req,
			    enum mana_hw_command command, size_t size, size_t reply_size)
{
	*req = (struct mana_hw_request) {
		.request = MANA_IB_MESSAGE(command, 1, size),
		.reply = MANA_IB_MESSAGE(command, 1, reply_size),
	};
	if (command >= MANA_HW_CMD_QUERY_CAPS)
		req->device = dev->parent.rdma_id;
	else if (command >= MANA_HW_CMD_QUERY_ETHERNET)
		req->device = dev->parent.ethernet_id;
}

/* Sends what the headers describe. What a short reply lacks reads as zero. */
static int mana_ib_send(struct mana_ib_dev *dev, const void *request, void *answer, u32 expected)
{
	const struct mana_hw_request *req = request;
	u32 command = le32_to_cpu(req->request.command);
	u32 reply_size = le32_to_cpu(req->reply.size);
	struct mana_hw_reply *reply = answer;
	u32 status;
	int err;

	if (READ_ONCE(dev->failed))
		return -ENODEV;

	memset(answer, 0, reply_size);
	err = mana_ib_parent_send(dev, req, le32_to_cpu(req->request.size), answer, reply_size);

	/* Kernels differ in the errno for a refusal, so the reply itself decides. */
	status = le32_to_cpu(reply->status);
	if (status == MANA_HW_STATUS_UNSUPPORTED)
		return -EOPNOTSUPP;
	if (status != MANA_HW_STATUS_OK && status != MANA_HW_STATUS_MORE_PAGES)
		return -EPROTO;

	/* Whether the command has run is unknown, and with that the device's state. */
	if (err || reply->reply.command != req->request.command) {
		mana_ib_fail(dev, command, err ?: -EPROTO);
		return err ?: -EPROTO;
	}
	return status == expected ? 0 : -EPROTO;
}

static int mana_ib_call(struct mana_ib_dev *dev, enum mana_hw_command command, void *req,
			size_t size, void *reply, size_t reply_size)
{
	mana_ib_prepare(dev, req, command, size, reply_size);
	return mana_ib_send(dev, req, reply, MANA_HW_STATUS_OK);
}

/* For a command without results. */
static int mana_ib_order(struct mana_ib_dev *dev, enum mana_hw_command command, void *req,
			 size_t size)
{
	struct mana_hw_reply reply;

	return mana_ib_call(dev, command, req, size, &reply, sizeof(reply));
}

static int mana_ib_destroy(struct mana_ib_dev *dev, enum mana_hw_command command, u64 handle)
{
	struct mana_hw_handle_req req = { .handle = cpu_to_le64(handle) };

	return mana_ib_order(dev, command, &req, sizeof(req));
}

/*
 * For a command that ends a queue. If the device keeps the queue, it goes on
 * using what the queue was made of, and nothing more can safely be destroyed.
 */
static int mana_ib_insist(struct mana_ib_dev *dev, enum mana_hw_command command, void *req,
			  size_t size)
{
	int err = mana_ib_order(dev, command, req, size);

	if (err)
		mana_ib_fail(dev, command, err);
	return err;
}

static int mana_ib_destroy_rdma(struct mana_ib_dev *dev, enum mana_hw_command command, u64 handle)
{
	struct mana_hw_destroy_req req = {
		.adapter = cpu_to_le64(dev->adapter),
		.handle = cpu_to_le64(handle),
	};

	return mana_ib_insist(dev, command, &req, sizeof(req));
}

/*
 * A command's older version is tried only when the newer one is unknown, never
 * when it is refused: the older one would drop the very field that was at fault.
 * Passes on the result of that try, and remembers a success.
 */
static int mana_ib_fell_back(struct mana_ib_dev *dev, enum mana_ib_legacy command, int err)
{
	if (!err && !test_bit(command, &dev->legacy))
		set_bit(command, &dev->legacy);
	return err;
}

int mana_ib_cmd_query_resources(struct mana_ib_dev *dev, struct mana_ib_caps *caps)
{
	struct mana_hw_resources_reply reply;
	struct mana_hw_request req;
	int err;

	err = mana_ib_call(dev, MANA_HW_CMD_QUERY_RESOURCES, &req, sizeof(req), &reply,
			   sizeof(reply));
	if (err)
		return err;

	*caps = (struct mana_ib_caps) {
		.qps = min(le32_to_cpu(reply.sqs), le32_to_cpu(reply.rqs)),
		.cqs = le32_to_cpu(reply.cqs),
		.mrs = le32_to_cpu(reply.mrs),
		.pds = MANA_HW_RAW_PDS,
		.wrs = MANA_HW_RAW_RING_SIZE / MANA_HW_MAX_SQE_SIZE,
		.send_sges = MANA_HW_MAX_SEND_SGE,
		.recv_sges = MANA_HW_MAX_RECV_SGE,
	};
	return 0;
}

int mana_ib_cmd_query_caps(struct mana_ib_dev *dev, struct mana_ib_caps *caps)
{
	struct mana_hw_caps_reply reply;
	struct mana_hw_request req;
	int err;

	mana_ib_prepare(dev, &req, MANA_HW_CMD_QUERY_CAPS, sizeof(req), sizeof(reply));
	req.reply.version = cpu_to_le16(MANA_HW_CAPS_VERSION);
	err = mana_ib_send(dev, &req, &reply, MANA_HW_STATUS_OK);
	if (err == -EOPNOTSUPP) {
		req.reply.version = cpu_to_le16(MANA_HW_CAPS_OLD_VERSION);
		req.reply.size = cpu_to_le32(MANA_HW_CAPS_OLD_SIZE);
		err = mana_ib_send(dev, &req, &reply, MANA_HW_STATUS_OK);
	}
	if (err)
		return err;

	/* The other commands' newer versions all came after this one's. */
	if (le16_to_cpu(reply.hdr.reply.version) < MANA_HW_CAPS_VERSION) {
		reply.features = 0;
		dev->legacy = BIT(MANA_IB_LEGACY_MR) | BIT(MANA_IB_LEGACY_MODIFY) |
			      BIT(MANA_IB_LEGACY_COUNTERS);
	}

	*caps = (struct mana_ib_caps) {
		.features = le64_to_cpu(reply.features),
		.qps = le32_to_cpu(reply.qps),
		.cqs = le32_to_cpu(reply.cqs),
		.mrs = le32_to_cpu(reply.mrs),
		.mws = le32_to_cpu(reply.mws),
		.pds = le32_to_cpu(reply.pds),
		.wrs = min(le32_to_cpu(reply.requester_sq_size) / MANA_HW_MAX_SQE_SIZE,
			   le32_to_cpu(reply.requester_rq_size) / MANA_HW_MAX_RQE_SIZE),
		.send_sges = min_t(u32, le32_to_cpu(reply.send_sges), MANA_HW_MAX_SEND_SGE),
		.recv_sges = min_t(u32, le32_to_cpu(reply.recv_sges), MANA_HW_MAX_RECV_SGE),
		.inbound_reads = le32_to_cpu(reply.inbound_reads),
		.outbound_reads = le32_to_cpu(reply.outbound_reads),
	};
	return caps->wrs && caps->send_sges > 1 && caps->recv_sges ? 0 : -EPROTO;
}

int mana_ib_cmd_alloc_doorbells(struct mana_ib_dev *dev, u32 *page)
{
	struct mana_hw_alloc_resource_req req = {
		.type = cpu_to_le32(MANA_HW_RESOURCE_DOORBELL_PAGE),
		.count = cpu_to_le32(1),
		.alignment = cpu_to_le32(PAGE_SIZE / MANA_HW_PAGE_SIZE),
	};
	struct mana_hw_id_reply reply;
	int err;

	err = mana_ib_call(dev, MANA_HW_CMD_ALLOC_RESOURCE, &req, sizeof(req), &reply,
			   sizeof(reply));
	if (!err)
		*page = le32_to_cpu(reply.id);
	return err;
}

int mana_ib_cmd_free_doorbells(struct mana_ib_dev *dev, u32 page)
{
	struct mana_hw_free_resource_req req = {
		.type = cpu_to_le32(MANA_HW_RESOURCE_DOORBELL_PAGE),
		.count = cpu_to_le32(1),
		.id = cpu_to_le32(page),
	};

	return mana_ib_order(dev, MANA_HW_CMD_FREE_RESOURCE, &req, sizeof(req));
}

int mana_ib_cmd_create_pd(struct mana_ib_dev *dev, u32 flags, u64 *handle, u32 *pdn)
{
	struct mana_hw_create_pd_req req = { .flags = cpu_to_le32(flags) };
	struct mana_hw_create_pd_reply reply;
	int err;

	err = mana_ib_call(dev, MANA_HW_CMD_CREATE_PD, &req, sizeof(req), &reply, sizeof(reply));
	if (err)
		return err;

	*handle = le64_to_cpu(reply.handle);
	*pdn = le32_to_cpu(reply.pdn);
	return 0;
}

int mana_ib_cmd_destroy_pd(struct mana_ib_dev *dev, u64 handle)
{
	return mana_ib_destroy(dev, MANA_HW_CMD_DESTROY_PD, handle);
}

/* Takes as many of the pages that are left as fit behind @header bytes. */
static u32 mana_ib_next_batch(struct mana_ib_dev *dev, struct mana_ib_page_list *list,
			      size_t header)
{
	u32 count = min_t(u32, list->left, (dev->parent.max_message - header) / sizeof(__le64));

	list->left -= count;
	list->next = list->message + header;
	list->end = list->next + count;
	return count;
}

/* On success, mana_ib_cmd_end_region() has to follow. */
int mana_ib_cmd_begin_region(struct mana_ib_dev *dev, struct mana_ib_page_list *list, u64 length,
			     u32 offset, u32 page_shift, u32 pages)
{
	struct mana_hw_create_region_req *req;
	u32 count;

	req = kmalloc(min_t(size_t, struct_size(req, pages, pages), dev->parent.max_message),
		      GFP_KERNEL);
	if (!req)
		return -ENOMEM;

	*list = (struct mana_ib_page_list) { .message = req, .left = pages };
	count = mana_ib_next_batch(dev, list, sizeof(*req));
	mana_ib_prepare(dev, &req->hdr, MANA_HW_CMD_CREATE_REGION, struct_size(req, pages, count),
			sizeof(struct mana_hw_handle_reply));
	req->length = cpu_to_le64(length);
	req->offset = cpu_to_le32(offset);
	req->page_order = cpu_to_le32(page_shift - MANA_HW_PAGE_SHIFT);
	req->total_pages = cpu_to_le32(pages);
	req->count = cpu_to_le32(count);
	return 0;
}

/* Sends the message, which is full, and starts the next. */
int mana_ib_cmd_send_pages(struct mana_ib_dev *dev, struct mana_ib_page_list *list)
{
	struct mana_hw_extend_region_req *req = list->message;
	struct mana_hw_handle_reply reply = {};
	u32 count;
	int err;

	err = mana_ib_send(dev, list->message, &reply,
			   list->left ? MANA_HW_STATUS_MORE_PAGES : MANA_HW_STATUS_OK);
	if (err)
		return err;

	if (list->region == MANA_HW_NO_REGION)
		list->region = le64_to_cpu(reply.handle);
	if (list->region == MANA_HW_NO_REGION)
		return -EPROTO;
	if (!list->left)
		return 0;

	count = mana_ib_next_batch(dev, list, sizeof(*req));
	mana_ib_prepare(dev, &req->hdr, MANA_HW_CMD_EXTEND_REGION, struct_size(req, pages, count),
			sizeof(reply.hdr));
	req->region = cpu_to_le64(list->region);
	req->count = cpu_to_le32(count);
	req->reserved = 0;
	return 0;
}

/* Returns the region, which may exist, incomplete, after a failure too. */
u64 mana_ib_cmd_end_region(struct mana_ib_page_list *list)
{
	kfree(list->message);
	return list->region;
}

int mana_ib_cmd_destroy_region(struct mana_ib_dev *dev, u64 region)
{
	return mana_ib_destroy(dev, MANA_HW_CMD_DESTROY_REGION, region);
}

int mana_ib_cmd_create_mr(struct mana_ib_dev *dev, const struct mana_ib_mr_params *params,
			  struct mana_ib_mr_keys *keys)
{
	struct mana_hw_create_mr_reply reply;
	struct mana_hw_create_mr_req req;
	bool has_version_1 = false;
	int err = -EOPNOTSUPP;

	/* An initialiser would leave the union's tail undefined. */
	memset(&req, 0, sizeof(req));
	req.pd = cpu_to_le64(params->pd);
	req.type = cpu_to_le32(params->type);

	switch (params->type) {
	case MANA_HW_MR_GPA:
		has_version_1 = true;
		break;
	case MANA_HW_MR_GVA:
		has_version_1 = true;
		req.gva.region = cpu_to_le64(params->source);
		req.gva.iova = cpu_to_le64(params->start);
		req.gva.access = cpu_to_le32(params->access);
		break;
	case MANA_HW_MR_FMR:
		req.fmr.max_pages = cpu_to_le32(params->max_pages);
		break;
	case MANA_HW_MR_ZERO_BASED:
		req.zero_based.region = cpu_to_le64(params->source);
		req.zero_based.access = cpu_to_le32(params->access);
		break;
	case MANA_HW_MR_DM:
		req.dm.handle = cpu_to_le64(params->source);
		req.dm.offset = cpu_to_le64(params->start);
		req.dm.length = cpu_to_le64(params->length);
		req.dm.access = cpu_to_le32(params->access);
		break;
	case MANA_HW_MR_WINDOW_1:
	case MANA_HW_MR_WINDOW_2:
		break;
	default:
		dev_err(dev->parent.dev, "unknown memory region type %d\n", params->type);
		return -EINVAL;
	}

	mana_ib_prepare(dev, &req.hdr, MANA_HW_CMD_CREATE_MR, sizeof(req), sizeof(reply));
	if (!has_version_1 || !test_bit(MANA_IB_LEGACY_MR, &dev->legacy)) {
		req.hdr.request.version = cpu_to_le16(MANA_HW_CREATE_MR_VERSION);
		err = mana_ib_send(dev, &req, &reply, MANA_HW_STATUS_OK);
	}
	if (err == -EOPNOTSUPP && has_version_1) {
		req.hdr.request.version = cpu_to_le16(1);
		err = mana_ib_fell_back(dev, MANA_IB_LEGACY_MR,
					mana_ib_send(dev, &req, &reply, MANA_HW_STATUS_OK));
	}
	if (err)
		return err;

	keys->handle = le64_to_cpu(reply.handle);
	keys->lkey = le32_to_cpu(reply.lkey);
	keys->rkey = le32_to_cpu(reply.rkey);
	return 0;
}

int mana_ib_cmd_destroy_mr(struct mana_ib_dev *dev, u64 handle)
{
	return mana_ib_destroy(dev, MANA_HW_CMD_DESTROY_MR, handle);
}

int mana_ib_cmd_alloc_dm(struct mana_ib_dev *dev, u64 length, u32 alignment, u64 *handle)
{
	struct mana_hw_alloc_dm_req req = {
		.length = cpu_to_le64(length),
		.alignment = cpu_to_le32(alignment),
	};
	struct mana_hw_handle_reply reply;
	int err;

	err = mana_ib_call(dev, MANA_HW_CMD_ALLOC_DM, &req, sizeof(req), &reply, sizeof(reply));
	if (!err)
		*handle = le64_to_cpu(reply.handle);
	return err;
}

int mana_ib_cmd_free_dm(struct mana_ib_dev *dev, u64 handle)
{
	return mana_ib_destroy(dev, MANA_HW_CMD_FREE_DM, handle);
}

/* The Ethernet driver encodes this one, in the version that it uses itself. */
int mana_ib_cmd_create_wq(struct mana_ib_dev *dev, u32 port, struct mana_ib_raw_queue *queue)
{
	int err = READ_ONCE(dev->failed) ? -ENODEV : mana_ib_parent_create_queue(dev, port, queue);

	if (err == -ETIMEDOUT)
		mana_ib_fail(dev, MANA_HW_CMD_CREATE_WQ, err);
	return err;
}

/* Its function for this one does not say whether the rings are free again. */
int mana_ib_cmd_destroy_wq(struct mana_ib_dev *dev, enum mana_hw_queue_type type, u64 handle)
{
	struct mana_hw_destroy_wq_req req = {
		.type = cpu_to_le32(type),
		.handle = cpu_to_le64(handle),
	};

	return mana_ib_insist(dev, MANA_HW_CMD_DESTROY_WQ, &req, sizeof(req));
}

/* Spreads what the port receives over @count queues, a power of two; 0 stops it. */
int mana_ib_cmd_steer(struct mana_ib_dev *dev, u64 vport, const u64 *wqs, u32 count,
		      const u8 *key)
{
	struct mana_hw_steer_req *req;
	size_t size = struct_size(req, table, MANA_HW_RSS_TABLE_SIZE);
	struct mana_hw_reply reply;
	int err, i;

	/* Stopping is part of a teardown, which has no way to fail. */
	req = kzalloc(size, count ? GFP_KERNEL : GFP_KERNEL | __GFP_NOFAIL);
	if (!req)
		return -ENOMEM;

	mana_ib_prepare(dev, &req->hdr, MANA_HW_CMD_STEER, size, sizeof(reply));
	req->hdr.request.version = cpu_to_le16(MANA_HW_STEER_VERSION);
	req->vport = cpu_to_le64(vport);
	req->table_size = cpu_to_le16(MANA_HW_RSS_TABLE_SIZE);
	req->table_offset = cpu_to_le16(sizeof(*req));
	if (count) {
		req->receive = cpu_to_le32(1);
		req->rss = cpu_to_le32(count > 1);
		req->coalesce_4 = 1;
		req->set_default = 1;
		req->default_wq = cpu_to_le64(wqs[count - 1]);
		req->set_key = 1;
		memcpy(req->key, key, sizeof(req->key));
		req->set_table = 1;
		for (i = 0; i < MANA_HW_RSS_TABLE_SIZE; i++)
			req->table[i] = cpu_to_le64(wqs[i & (count - 1)]);
	}

	err = mana_ib_send(dev, req, &reply, MANA_HW_STATUS_OK);
	kfree(req);
	return err;
}

void mana_ib_cmd_stop_steering(struct mana_ib_dev *dev, u64 vport)
{
	int err = mana_ib_cmd_steer(dev, vport, NULL, 0, NULL);

	if (err)
		mana_ib_fail(dev, MANA_HW_CMD_STEER, err);
}

int mana_ib_cmd_create_adapter(struct mana_ib_dev *dev, u32 eq_id)
{
	struct mana_hw_create_adapter_req req = { .eq_id = cpu_to_le32(eq_id) };
	struct mana_hw_handle_reply reply;
	int err;

	if (mana_ib_has(dev, MANA_HW_FEATURE_ERROR_CQES))
		req.flags = cpu_to_le64(MANA_HW_ADAPTER_ERROR_CQES);

	mana_ib_prepare(dev, &req.hdr, MANA_HW_CMD_CREATE_ADAPTER, sizeof(req), sizeof(reply));
	req.hdr.request.version = cpu_to_le16(MANA_HW_CREATE_ADAPTER_VERSION);
	err = mana_ib_send(dev, &req, &reply, MANA_HW_STATUS_OK);
	if (!err)
		dev->adapter = le64_to_cpu(reply.handle);
	return err;
}

int mana_ib_cmd_destroy_adapter(struct mana_ib_dev *dev)
{
	int err = mana_ib_destroy(dev, MANA_HW_CMD_DESTROY_ADAPTER, dev->adapter);

	/* An adapter that stays keeps its EQ. */
	if (err)
		mana_ib_fail(dev, MANA_HW_CMD_DESTROY_ADAPTER, err);
	return err;
}

static enum mana_hw_ip_type mana_ib_ip_type(const union ib_gid *gid)
{
	return ipv6_addr_v4mapped((const struct in6_addr *)gid) ? MANA_HW_IPV4 : MANA_HW_IPV6;
}

int mana_ib_cmd_set_ip(struct mana_ib_dev *dev, enum mana_hw_address_op op,
		       const union ib_gid *gid)
{
	struct mana_hw_set_ip_req req = {
		.adapter = cpu_to_le64(dev->adapter),
		.op = cpu_to_le32(op),
		.type = cpu_to_le32(mana_ib_ip_type(gid)),
	};

	mana_ib_reverse(req.gid, gid->raw, sizeof(req.gid));
	return mana_ib_order(dev, MANA_HW_CMD_SET_IP, &req, sizeof(req));
}

int mana_ib_cmd_add_mac(struct mana_ib_dev *dev, const u8 *mac)
{
	struct mana_hw_set_mac_req req = {
		.adapter = cpu_to_le64(dev->adapter),
		.op = cpu_to_le32(MANA_HW_ADDRESS_ADD),
	};

	mana_ib_reverse(req.mac, mac, sizeof(req.mac));
	return mana_ib_order(dev, MANA_HW_CMD_SET_MAC, &req, sizeof(req));
}

int mana_ib_cmd_create_cq(struct mana_ib_dev *dev, u64 region, u32 eq_id, u32 doorbell_page,
			  u64 *handle, u32 *id)
{
	struct mana_hw_create_cq_req req = {
		.adapter = cpu_to_le64(dev->adapter),
		.region = cpu_to_le64(region),
		.eq_id = cpu_to_le32(eq_id),
		.doorbell_page = cpu_to_le32(doorbell_page),
	};
	struct mana_hw_create_cq_reply reply;
	int err;

	err = mana_ib_call(dev, MANA_HW_CMD_CREATE_CQ, &req, sizeof(req), &reply, sizeof(reply));
	if (err)
		return err;

	*handle = le64_to_cpu(reply.handle);
	*id = le32_to_cpu(reply.id);
	return 0;
}

int mana_ib_cmd_destroy_cq(struct mana_ib_dev *dev, u64 handle)
{
	return mana_ib_destroy_rdma(dev, MANA_HW_CMD_DESTROY_CQ, handle);
}

static void mana_ib_put_regions(__le64 *to, const struct mana_ib_qp_params *params, u32 count)
{
	while (count--)
		to[count] = cpu_to_le64(params->regions[count]);
}

int mana_ib_cmd_create_qp(struct mana_ib_dev *dev, const struct mana_ib_qp_params *params,
			  u64 *handle, u32 ids[MANA_HW_RC_QUEUES])
{
	const struct mana_hw_qp_owners owners = {
		.adapter = cpu_to_le64(dev->adapter),
		.pd = cpu_to_le64(params->pd),
		.send_cq = cpu_to_le64(params->send_cq),
		.recv_cq = cpu_to_le64(params->recv_cq),
	};
	const struct mana_hw_qp_limits limits = {
		.doorbell_page = cpu_to_le32(params->doorbell_page),
		.send_wrs = cpu_to_le32(params->cap->max_send_wr),
		.recv_wrs = cpu_to_le32(params->cap->max_recv_wr),
		.send_sges = cpu_to_le32(params->cap->max_send_sge),
		.recv_sges = cpu_to_le32(params->cap->max_recv_sge),
	};
	struct mana_hw_create_qp_reply reply = {};
	int err, i;

	if (params->type == IB_QPT_RC) {
		struct mana_hw_create_rc_qp_req req = {
			.owners = owners,
			.flags = cpu_to_le64(params->rc_flags),
			.limits = limits,
			.sqe_blocks = params->sqe_blocks,
		};

		mana_ib_put_regions(req.regions, params, ARRAY_SIZE(req.regions));
		err = mana_ib_call(dev, MANA_HW_CMD_CREATE_RC_QP, &req, sizeof(req), &reply,
				   MANA_HW_RC_REPLY_SIZE);
	} else if (params->type == IB_QPT_UC) {
		struct mana_hw_create_uc_qp_req req = { .owners = owners, .limits = limits };

		mana_ib_put_regions(req.regions, params, ARRAY_SIZE(req.regions));
		err = mana_ib_call(dev, MANA_HW_CMD_CREATE_UC_QP, &req, sizeof(req), &reply,
				   MANA_HW_UC_REPLY_SIZE);
	} else {
		struct mana_hw_create_ud_qp_req req = {
			.owners = owners,
			.type = cpu_to_le32(params->type == IB_QPT_GSI ? MANA_HW_UD_GSI :
									 MANA_HW_UD_PLAIN),
			.limits = limits,
		};

		mana_ib_put_regions(req.regions, params, ARRAY_SIZE(req.regions));
		err = mana_ib_call(dev, MANA_HW_CMD_CREATE_UD_QP, &req, sizeof(req), &reply,
				   MANA_HW_UD_REPLY_SIZE);
	}
	if (err)
		return err;

	*handle = le64_to_cpu(reply.handle);
	for (i = 0; i < MANA_HW_RC_QUEUES; i++)
		ids[i] = le32_to_cpu(reply.ids[i]);
	return 0;
}

int mana_ib_cmd_destroy_qp(struct mana_ib_dev *dev, enum ib_qp_type type, u64 handle)
{
	bool connected = type == IB_QPT_RC || type == IB_QPT_UC;

	return mana_ib_destroy_rdma(dev, connected ? MANA_HW_CMD_DESTROY_QP :
						     MANA_HW_CMD_DESTROY_UD_QP, handle);
}

static void mana_ib_put_path(struct mana_hw_path *path, u32 qpn, const struct ib_qp_attr *attr,
			     const u8 *src_mac)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&attr->ah_attr);
	const union ib_gid *sgid = &grh->sgid_attr->gid;

	mana_ib_reverse(path->src_gid, sgid->raw, sizeof(path->src_gid));
	mana_ib_reverse(path->dest_gid, grh->dgid.raw, sizeof(path->dest_gid));
	mana_ib_reverse(path->src_mac, src_mac, ETH_ALEN);
	mana_ib_reverse(path->dest_mac, attr->ah_attr.roce.dmac, ETH_ALEN);
	path->src_type = mana_ib_ip_type(sgid);
	path->dest_type = path->src_type;
	path->hop_limit = grh->hop_limit;
	/* The device sets the two ECN bits itself. */
	path->dscp = grh->traffic_class >> 2;
	path->src_port = cpu_to_le16(rdma_get_udp_sport(grh->flow_label, qpn, attr->dest_qp_num));
	path->dest_port = cpu_to_le16(ROCE_V2_UDP_DPORT);
	path->flow_label = cpu_to_le32(grh->flow_label);
}

/* A caller's struct holds anything in the members that @mask does not name. */
static __le32 mana_ib_masked(int mask, enum ib_qp_attr_mask bit, u32 value)
{
	return cpu_to_le32(mask & bit ? value : 0);
}

int mana_ib_cmd_modify_qp(struct mana_ib_dev *dev, u64 handle, u32 qpn,
			  const struct ib_qp_attr *attr, int mask, const u8 *src_mac)
{
	struct mana_hw_modify_qp_req req = {
		.adapter = cpu_to_le64(dev->adapter),
		.handle = cpu_to_le64(handle),
		.mask = cpu_to_le64(mask),
		.state = mana_ib_masked(mask, IB_QP_STATE, attr->qp_state),
		.path_mtu = mana_ib_masked(mask, IB_QP_PATH_MTU, attr->path_mtu),
		.rq_psn = mana_ib_masked(mask, IB_QP_RQ_PSN, attr->rq_psn & MANA_HW_SEQ),
		.sq_psn = mana_ib_masked(mask, IB_QP_SQ_PSN, attr->sq_psn & MANA_HW_SEQ),
		.dest_qpn = mana_ib_masked(mask, IB_QP_DEST_QPN, attr->dest_qp_num),
		.max_dest_rd_atomic = mana_ib_masked(mask, IB_QP_MAX_DEST_RD_ATOMIC,
						     attr->max_dest_rd_atomic),
		.retry_count = mana_ib_masked(mask, IB_QP_RETRY_CNT, attr->retry_cnt),
		.rnr_retry = mana_ib_masked(mask, IB_QP_RNR_RETRY, attr->rnr_retry),
		.min_rnr_timer = mana_ib_masked(mask, IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer),
		.rate_limit = mana_ib_masked(mask, IB_QP_RATE_LIMIT, attr->rate_limit),
		.qkey = mana_ib_masked(mask, IB_QP_QKEY, attr->qkey),
		.access = mana_ib_masked(mask, IB_QP_ACCESS_FLAGS, attr->qp_access_flags),
		.ack_timeout = mask & IB_QP_TIMEOUT ? attr->timeout : 0,
		.max_rd_atomic = mask & IB_QP_MAX_QP_RD_ATOMIC ? attr->max_rd_atomic : 0,
	};
	struct mana_hw_reply reply;
	int err = -EOPNOTSUPP;

	if (mask & IB_QP_AV)
		mana_ib_put_path(&req.path, qpn, attr, src_mac);

	mana_ib_prepare(dev, &req.hdr, MANA_HW_CMD_MODIFY_QP, sizeof(req), sizeof(reply));
	if (!test_bit(MANA_IB_LEGACY_MODIFY, &dev->legacy)) {
		req.hdr.request.version = cpu_to_le16(MANA_HW_MODIFY_QP_VERSION);
		err = mana_ib_send(dev, &req, &reply, MANA_HW_STATUS_OK);
	}
	if (err != -EOPNOTSUPP || mask & IB_QP_RATE_LIMIT)
		return err;

	req.hdr.request.version = cpu_to_le16(1);
	req.hdr.request.size = cpu_to_le32(MANA_HW_MODIFY_QP_V1_SIZE);
	req.path.flow_label = 0;
	return mana_ib_fell_back(dev, MANA_IB_LEGACY_MODIFY,
				 mana_ib_send(dev, &req, &reply, MANA_HW_STATUS_OK));
}

/* The counters that an older reply lacks read as zero. */
int mana_ib_cmd_port_counters(struct mana_ib_dev *dev, struct mana_hw_port_counters_reply *reply)
{
	struct mana_hw_handle_req req = { .handle = cpu_to_le64(dev->adapter) };
	int err = -EOPNOTSUPP;

	mana_ib_prepare(dev, &req.hdr, MANA_HW_CMD_PORT_COUNTERS, sizeof(req), sizeof(*reply));
	if (!test_bit(MANA_IB_LEGACY_COUNTERS, &dev->legacy)) {
		req.hdr.reply.version = cpu_to_le16(MANA_HW_PORT_COUNTERS_VERSION);
		err = mana_ib_send(dev, &req, reply, MANA_HW_STATUS_OK);
	}
	if (err != -EOPNOTSUPP)
		return err;

	memset(reply, 0, sizeof(*reply));
	req.hdr.reply.version = cpu_to_le16(1);
	req.hdr.reply.size = cpu_to_le32(MANA_HW_PORT_COUNTERS_V1_SIZE);
	return mana_ib_fell_back(dev, MANA_IB_LEGACY_COUNTERS,
				 mana_ib_send(dev, &req, reply, MANA_HW_STATUS_OK));
}

int mana_ib_cmd_device_counters(struct mana_ib_dev *dev,
				struct mana_hw_device_counters_reply *reply)
{
	struct mana_hw_handle_req req = { .handle = cpu_to_le64(dev->adapter) };

	return mana_ib_call(dev, MANA_HW_CMD_DEVICE_COUNTERS, &req, sizeof(req), reply,
			    sizeof(*reply));
}
