/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One function for each command. All may sleep, and return 0 or:
 *
 *   -EOPNOTSUPP  the device does not know the command, in any version
 *   -EPROTO      it has refused the command, or its answer made no sense
 *   -ETIMEDOUT   it did not answer, and so has failed
 *   -ENODEV      it had failed before, and nothing was sent
 */
#ifndef MANA_IB_CMD_H
#define MANA_IB_CMD_H

#include "mana_ib.h"

/**
 * struct mana_ib_page_list - a region on its way to the device
 * @message: the command that is being filled
 * @next: where in it the next address goes
 * @end: where it is full
 * @left: the pages that later commands will carry
 * @region: the handle, once the first command has succeeded
 */
struct mana_ib_page_list {
	void *message;
	__le64 *next;
	__le64 *end;
	u32 left;
	u64 region;
};

/**
 * struct mana_ib_mr_params - an MR or a window
 * @type: decides which of the others count
 * @access: MANA_HW_ACCESS_*
 * @pd: the PD's handle
 * @source: the handle of a region, or of device memory
 * @start: a GVA region's first address, or an offset into device memory
 * @length: of the part of device memory
 * @max_pages: that a fast registration may have
 */
struct mana_ib_mr_params {
	enum mana_hw_mr_type type;
	u32 access;
	u64 pd;
	u64 source;
	u64 start;
	u64 length;
	u32 max_pages;
};

struct mana_ib_mr_keys {
	u64 handle;
	u32 lkey;
	u32 rkey;
};

/* @regions, and the ids in the answer, are in the order of the QP's kind in hw.h. */
struct mana_ib_qp_params {
	enum ib_qp_type type;
	u64 pd;
	u64 send_cq;
	u64 recv_cq;
	u64 regions[MANA_HW_RC_QUEUES];
	u32 doorbell_page;
	const struct ib_qp_cap *cap;
	u64 rc_flags;
	u8 sqe_blocks;
};

int mana_ib_cmd_query_resources(struct mana_ib_dev *dev, struct mana_ib_caps *caps);
int mana_ib_cmd_query_caps(struct mana_ib_dev *dev, struct mana_ib_caps *caps);
int mana_ib_cmd_alloc_doorbells(struct mana_ib_dev *dev, u32 *page);
int mana_ib_cmd_free_doorbells(struct mana_ib_dev *dev, u32 page);
int mana_ib_cmd_create_pd(struct mana_ib_dev *dev, u32 flags, u64 *handle, u32 *pdn);
int mana_ib_cmd_destroy_pd(struct mana_ib_dev *dev, u64 handle);

int mana_ib_cmd_begin_region(struct mana_ib_dev *dev, struct mana_ib_page_list *list, u64 length,
			     u32 offset, u32 page_shift, u32 pages);
int mana_ib_cmd_send_pages(struct mana_ib_dev *dev, struct mana_ib_page_list *list);
u64 mana_ib_cmd_end_region(struct mana_ib_page_list *list);
int mana_ib_cmd_destroy_region(struct mana_ib_dev *dev, u64 region);

/* To be called as often as mana_ib_cmd_begin_region() was told, or until it fails. */
static inline int mana_ib_cmd_add_page(struct mana_ib_dev *dev, struct mana_ib_page_list *list,
				       dma_addr_t page)
{
	*list->next++ = cpu_to_le64(page);
	return list->next == list->end ? mana_ib_cmd_send_pages(dev, list) : 0;
}

int mana_ib_cmd_create_mr(struct mana_ib_dev *dev, const struct mana_ib_mr_params *params,
			  struct mana_ib_mr_keys *keys);
int mana_ib_cmd_destroy_mr(struct mana_ib_dev *dev, u64 handle);
int mana_ib_cmd_alloc_dm(struct mana_ib_dev *dev, u64 length, u32 alignment, u64 *handle);
int mana_ib_cmd_free_dm(struct mana_ib_dev *dev, u64 handle);

int mana_ib_cmd_create_wq(struct mana_ib_dev *dev, u32 port, struct mana_ib_raw_queue *queue);
int mana_ib_cmd_destroy_wq(struct mana_ib_dev *dev, enum mana_hw_queue_type type, u64 handle);
int mana_ib_cmd_steer(struct mana_ib_dev *dev, u64 vport, const u64 *wqs, u32 count,
		      const u8 *key);
void mana_ib_cmd_stop_steering(struct mana_ib_dev *dev, u64 vport);

int mana_ib_cmd_create_adapter(struct mana_ib_dev *dev, u32 eq_id);
int mana_ib_cmd_destroy_adapter(struct mana_ib_dev *dev);
int mana_ib_cmd_set_ip(struct mana_ib_dev *dev, enum mana_hw_address_op op,
		       const union ib_gid *gid);
int mana_ib_cmd_add_mac(struct mana_ib_dev *dev, const u8 *mac);
int mana_ib_cmd_create_cq(struct mana_ib_dev *dev, u64 region, u32 eq_id, u32 doorbell_page,
			  u64 *handle, u32 *id);
int mana_ib_cmd_destroy_cq(struct mana_ib_dev *dev, u64 handle);
int mana_ib_cmd_create_qp(struct mana_ib_dev *dev, const struct mana_ib_qp_params *params,
			  u64 *handle, u32 ids[MANA_HW_RC_QUEUES]);
int mana_ib_cmd_destroy_qp(struct mana_ib_dev *dev, enum ib_qp_type type, u64 handle);
int mana_ib_cmd_modify_qp(struct mana_ib_dev *dev, u64 handle, u32 qpn,
			  const struct ib_qp_attr *attr, int mask, const u8 *src_mac);
int mana_ib_cmd_port_counters(struct mana_ib_dev *dev, struct mana_hw_port_counters_reply *reply);
int mana_ib_cmd_device_counters(struct mana_ib_dev *dev,
				struct mana_hw_device_counters_reply *reply);

#endif
