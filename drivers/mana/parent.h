/* SPDX-License-Identifier: GPL-2.0-only */
/* What the Ethernet driver does for this one, without any of its types. */
#ifndef MANA_IB_PARENT_H
#define MANA_IB_PARENT_H

#include <linux/xarray.h>

#include "hw.h"

struct auxiliary_device;
struct gdma_context;
struct gdma_dev;
struct gdma_queue;
struct mana_ib_dev;

/**
 * struct mana_ib_parent - the PCI function, as this driver may use it
 * @dev: the function, for DMA and messages
 * @raw: this child serves the Ethernet device, and so has raw packet QPs
 * @roce: it serves the RDMA device
 * @huge_pages: regions may have MANA_HW_HUGE_PAGE_SIZES
 * @ports: the number of Ethernet ports
 * @vectors: the number of completion vectors
 * @max_message: the length of the longest command
 * @ethernet_id: names the Ethernet device in a command
 * @rdma_id: names the RDMA device
 * @doorbell_page: the number of the page for the kernel's RoCE queues
 * @doorbells: that page
 * @gc: private to parent.c, as is all that follows
 * @rdma: the RDMA device
 * @eqs: its EQ for errors, then one for each completion vector
 * @routes: by CQ id, this driver's entries in the function's table of CQs
 */
struct mana_ib_parent {
	struct device *dev;
	bool raw;
	bool roce;
	bool huge_pages;
	u32 ports;
	u32 vectors;
	u32 max_message;
	struct mana_hw_device ethernet_id;
	struct mana_hw_device rdma_id;
	u32 doorbell_page;
	void __iomem *doorbells;

	struct gdma_context *gc;
	struct gdma_dev *rdma;
	struct gdma_queue **eqs;
	struct xarray routes;
};

/* An Ethernet port that has been taken from its interface. */
struct mana_ib_vport {
	u64 handle;
	u32 tx_offset;
};

/* An Ethernet work queue with its CQ. The last three are the device's answer. */
struct mana_ib_raw_queue {
	enum mana_hw_queue_type type;
	u64 wq_region;
	u64 cq_region;
	u32 wq_size;
	u32 cq_size;
	u32 vector;
	u64 handle;
	u32 wq_id;
	u32 cq_id;
};

int mana_ib_parent_attach(struct mana_ib_dev *dev, struct auxiliary_device *adev);
void mana_ib_parent_detach(struct mana_ib_dev *dev);
bool mana_ib_parent_ends_reset(struct mana_ib_dev *dev);
int mana_ib_parent_send(struct mana_ib_dev *dev, const void *request, u32 request_size,
			void *reply, u32 reply_size);
struct net_device *mana_ib_parent_netdev(struct mana_ib_dev *dev, u32 port);
int mana_ib_parent_doorbell_pfn(struct mana_ib_dev *dev, u32 page, unsigned long *pfn);

int mana_ib_parent_open_eqs(struct mana_ib_dev *dev);
void mana_ib_parent_close_eqs(struct mana_ib_dev *dev);
u32 mana_ib_parent_error_eq(struct mana_ib_dev *dev);
u32 mana_ib_parent_completion_eq(struct mana_ib_dev *dev, u32 vector);
int mana_ib_parent_route_cq(struct mana_ib_dev *dev, u32 id);

int mana_ib_parent_take_port(struct mana_ib_dev *dev, u32 port, u32 pdn, u32 doorbell_page,
			     struct mana_ib_vport *vport);
void mana_ib_parent_return_port(struct mana_ib_dev *dev, u32 port);
int mana_ib_parent_create_queue(struct mana_ib_dev *dev, u32 port,
				struct mana_ib_raw_queue *queue);

#endif
