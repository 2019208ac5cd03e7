// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for drivers/mana/parent.c, as on a kernel with one child for both devices. */

#include <kunit/device.h>
#include <linux/etherdevice.h>

#include "common/quarantine.h"
#include "fake.h"

/* No doorbell is at a valid address, so a write that misses the seam faults. */
#define DOORBELLS ((void __iomem *)0xdead000000000000UL)

struct mana_fake mana_fake;

void mana_fake_doorbell(u64 value, void __iomem *addr)
{
	if (mana_fake.rung < ARRAY_SIZE(mana_fake.doorbells))
		mana_fake.doorbells[mana_fake.rung] =
			(struct mana_fake_doorbell) { addr - DOORBELLS, value };
	mana_fake.rung++;
}

void mana_fake_expect_doorbell(struct kunit *test, unsigned int index, u32 offset, u64 value)
{
	KUNIT_ASSERT_LT(test, index, mana_fake.rung);
	KUNIT_EXPECT_EQ(test, mana_fake.doorbells[index].offset, offset);
	KUNIT_EXPECT_EQ(test, mana_fake.doorbells[index].value, value);
}

void mana_fake_expect_command(struct kunit *test, const char *hex)
{
	const struct mana_hw_request *req = (void *)mana_fake.last;

	hca_expect_hex(test, req, le32_to_cpu(req->request.size), hex);
}

static void answer_caps(struct mana_hw_caps_reply *reply, u32 size)
{
	reply->qps = cpu_to_le32(64);
	reply->requester_sq_size = cpu_to_le32(SZ_1M);
	reply->requester_rq_size = cpu_to_le32(SZ_1M);
	reply->send_sges = cpu_to_le32(MANA_HW_MAX_SEND_SGE);
	reply->recv_sges = cpu_to_le32(MANA_HW_MAX_RECV_SGE);
	reply->inbound_reads = cpu_to_le32(16);
	reply->outbound_reads = cpu_to_le32(16);
	if (size == sizeof(*reply))
		reply->features = cpu_to_le64(mana_fake.features);
}

static void answer_qp(u32 command, struct mana_hw_create_qp_reply *reply)
{
	u32 sq = MANA_FAKE_SQ + 4 * mana_fake.qps, rq = MANA_FAKE_RQ + 4 * mana_fake.qps++;
	const u32 rc[] = { sq, sq + 1, sq + 2, rq + 1, rq }, others[] = { sq, rq, sq + 2, 0, 0 };
	const u32 *ids = command == MANA_HW_CMD_CREATE_RC_QP ? rc : others;

	for (int i = 0; i < MANA_HW_RC_QUEUES; i++)
		reply->ids[i] = cpu_to_le32(ids[i]);
}

static u32 take_pages(__le32 count)
{
	mana_fake.pages_left -= le32_to_cpu(count);
	return mana_fake.pages_left ? MANA_HW_STATUS_MORE_PAGES : MANA_HW_STATUS_OK;
}

/* Returns the status. Most replies start with a handle, and the others ignore it. */
static u32 answer(u32 command, const void *req, void *reply, u32 size)
{
	const struct mana_hw_create_region_req *region = req;
	const struct mana_hw_extend_region_req *extension = req;
	struct mana_hw_create_cq_reply *created = reply;

	created->handle = cpu_to_le64(++mana_fake.handles);
	switch (command) {
	case MANA_HW_CMD_QUERY_CAPS:
		answer_caps(reply, size);
		break;
	case MANA_HW_CMD_CREATE_ADAPTER:
		created->handle = cpu_to_le64(MANA_FAKE_ADAPTER);
		break;
	case MANA_HW_CMD_CREATE_REGION:
		mana_fake.pages_left = le32_to_cpu(region->total_pages);
		return take_pages(region->count);
	case MANA_HW_CMD_EXTEND_REGION:
		return take_pages(extension->count);
	case MANA_HW_CMD_CREATE_PD:
	case MANA_HW_CMD_CREATE_CQ:
		created->id = cpu_to_le32(mana_fake.handles);
		break;
	case MANA_HW_CMD_CREATE_RC_QP:
	case MANA_HW_CMD_CREATE_UC_QP:
	case MANA_HW_CMD_CREATE_UD_QP:
		answer_qp(command, reply);
		break;
	}
	return MANA_HW_STATUS_OK;
}

int mana_ib_parent_send(struct mana_ib_dev *dev, const void *request, u32 request_size,
			void *reply, u32 reply_size)
{
	const struct mana_hw_request *req = request;
	u32 command = le32_to_cpu(req->request.command), status = mana_fake.status;
	union {
		struct mana_hw_reply hdr;
		struct mana_hw_port_counters_reply longest;
	} full;

	if (request_size > sizeof(mana_fake.last) || reply_size > sizeof(full))
		return -EINVAL;
	mana_fake.commands++;
	memcpy(mana_fake.last, request, request_size);
	if (mana_fake.silent)
		return -ETIMEDOUT;

	memset(&full, 0, sizeof(full));
	if (command != mana_fake.refuse ||
	    le16_to_cpu(req->request.version) <= mana_fake.refuse_above)
		status = answer(command, req, &full, reply_size);
	full.hdr.reply = req->reply;
	full.hdr.status = cpu_to_le32(status);
	memcpy(reply, &full, reply_size);
	return status && status != MANA_HW_STATUS_MORE_PAGES ? -EPROTO : 0;
}

int mana_ib_parent_attach(struct mana_ib_dev *dev, struct auxiliary_device *adev)
{
	dev->parent = (struct mana_ib_parent) {
		.dev = mana_fake.function,
		.raw = true,
		.roce = true,
		.ports = 1,
		.vectors = 1,
		.max_message = MANA_HW_MAX_MESSAGE,
		.ethernet_id.type = cpu_to_le16(MANA_HW_DEVICE_ETHERNET),
		.rdma_id.type = cpu_to_le16(MANA_HW_DEVICE_RDMA),
		.doorbell_page = 3,
		.doorbells = DOORBELLS,
	};
	return 0;
}

void mana_ib_parent_detach(struct mana_ib_dev *dev)
{
}

bool mana_ib_parent_ends_reset(struct mana_ib_dev *dev)
{
	return false;
}

struct net_device *mana_ib_parent_netdev(struct mana_ib_dev *dev, u32 port)
{
	return mana_fake.netdev;
}

int mana_ib_parent_doorbell_pfn(struct mana_ib_dev *dev, u32 page, unsigned long *pfn)
{
	*pfn = page;
	return 0;
}

int mana_ib_parent_open_eqs(struct mana_ib_dev *dev)
{
	return 0;
}

void mana_ib_parent_close_eqs(struct mana_ib_dev *dev)
{
}

u32 mana_ib_parent_error_eq(struct mana_ib_dev *dev)
{
	return 3;
}

u32 mana_ib_parent_completion_eq(struct mana_ib_dev *dev, u32 vector)
{
	return 4 + vector;
}

int mana_ib_parent_route_cq(struct mana_ib_dev *dev, u32 id)
{
	return 0;
}

/* As while the interface is up. The guest tests cover raw packet QPs. */
int mana_ib_parent_take_port(struct mana_ib_dev *dev, u32 port, u32 pdn, u32 doorbell_page,
			     struct mana_ib_vport *vport)
{
	return -EBUSY;
}

void mana_ib_parent_return_port(struct mana_ib_dev *dev, u32 port)
{
	hca_fake_fail("a port is returned that was never taken");
}

int mana_ib_parent_create_queue(struct mana_ib_dev *dev, u32 port, struct mana_ib_raw_queue *queue)
{
	hca_fake_fail("a queue is made on a port that was never taken");
	return -EINVAL;
}

int mana_fake_register(struct ib_device *ibdev, const char *name, struct device *dma_device)
{
	ibdev->dma_device = dma_device;
	return dev_set_name(&ibdev->dev, "mana_fake");
}

static void unplug(void *unused)
{
	if (mana_fake.dev)
		mana_fake_driver->remove(&mana_fake.adev);
	hca_quarantine_lift(mana_fake.function);
	unregister_netdev(mana_fake.netdev);
	free_netdev(mana_fake.netdev);
}

int mana_fake_init(struct kunit *test)
{
	static const u8 mac[ETH_ALEN] = { 2, 0, 0, 0, 0, 1 };
	static const struct net_device_ops no_ops;

	KUNIT_ASSERT_EQ(test, hca_fake_init(test), 0);
	memset(&mana_fake, 0, sizeof(mana_fake));
	mana_fake.features = MANA_HW_FEATURE_ERROR_CQES | MANA_HW_FEATURE_MSN_IN_WQE |
			     MANA_HW_FEATURE_FMR_METADATA | MANA_HW_FEATURE_EXTENDED_WQE |
			     MANA_HW_FEATURE_PLAIN_SQ;
	mana_fake.function = kunit_device_register(test, "mana");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mana_fake.function);

	mana_fake.netdev = alloc_etherdev(0);
	KUNIT_ASSERT_NOT_NULL(test, mana_fake.netdev);
	mana_fake.netdev->netdev_ops = &no_ops;
	eth_hw_addr_set(mana_fake.netdev, mac);
	KUNIT_ASSERT_EQ(test, register_netdev(mana_fake.netdev), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, unplug, NULL), 0);

	KUNIT_ASSERT_EQ(test, mana_fake_driver->probe(&mana_fake.adev, NULL), 0);
	mana_fake.dev = auxiliary_get_drvdata(&mana_fake.adev);
	mana_fake.pd = mana_fake_pd(test, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mana_fake.pd);
	return 0;
}
