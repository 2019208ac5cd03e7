// SPDX-License-Identifier: GPL-2.0-only
/* Shares the chip's contexts and engines out among the ports. */

#include "chip.h"

/* Management and multicast need less than data. */
#define CONTROL_HEADERS		1024
#define CONTROL_BUFFERS		16

static bool is_wired(const struct hfi2_port *port)
{
	return port->vls;
}

u32 hfi2_wired_ports(const struct hfi2_dev *dev)
{
	u32 count = 0;

	for (u32 i = 0; i < dev->num_ports; i++)
		count += is_wired(&dev->ports[i]);
	return count;
}

/* By its number in the chip. Returns NULL if no port has it. */
struct hfi2_sdma *hfi2_engine_at(struct hfi2_dev *dev, u32 index)
{
	hfi2_each_port(queues, dev)
		hfi2_each_sdma(sdma, queues)
			if (sdma->unit.index == index)
				return sdma;
	return NULL;
}

static void *alloc_array(struct hfi2_dev *dev, size_t count, size_t size)
{
	return kvzalloc_node(array_size(count, size), GFP_KERNEL, dev_to_node(hfi2_device(dev)));
}

/* After a failure, the counts say what there is to destroy. */
static int create_port(struct hfi2_port *port, struct hfi2_supply *supply)
{
	struct hfi2_queues *queues = hfi2_queues_of(port);
	struct hfi2_dev *dev = port->dev;
	const struct hfi2_settings *settings = &dev->func->settings;
	u32 buffers = settings->recv_buffer_mb * (SZ_1M / HFI2_RCV_BUFFER_BYTES);
	u32 engines = HFI2_SDMA_ENGINES / hfi2_wired_ports(dev);
	int err;

	queues->pio = alloc_array(dev, HFI2_PIO_QUEUES, sizeof(*queues->pio));
	queues->sdma = alloc_array(dev, engines, sizeof(*queues->sdma));
	queues->rcv = alloc_array(dev, 1 + settings->recv_queues, sizeof(*queues->rcv));
	if (!queues->pio || !queues->sdma || !queues->rcv)
		return -ENOMEM;

	for (u32 i = 0; i < HFI2_PIO_QUEUES; i++, queues->num_pio++) {
		u8 vl = i < HFI2_DATA_QUEUES ? i % HFI2_DATA_VLS : HFI2_MGMT_VL;

		err = hfi2_pio_create(&queues->pio[i], port, vl, supply);
		if (err)
			return err;
	}

	for (u32 i = 0; i < engines; i++, queues->num_sdma++) {
		err = hfi2_sdma_create(&queues->sdma[i], port, supply);
		if (err)
			return err;
	}

	for (u32 i = 0; i <= settings->recv_queues; i++, queues->num_rcv++) {
		err = hfi2_rcv_create(&queues->rcv[i], port,
				      i ? settings->recv_headers : CONTROL_HEADERS,
				      i ? buffers : CONTROL_BUFFERS, supply);
		if (err)
			return err;
	}
	return hfi2_steer(port);
}

/* hfi2_queues_destroy() must follow a failure too. */
int hfi2_queues_create(struct hfi2_dev *dev)
{
	struct hfi2_supply supply;
	int err = hfi2_chip_survey(dev, &supply);

	for (u32 i = 0; i < dev->num_ports && !err; i++)
		if (is_wired(&dev->ports[i]))
			err = create_port(&dev->ports[i], &supply);
	return err;
}

/* The chip must have been cut off from memory. */
void hfi2_queues_destroy(struct hfi2_dev *dev)
{
	hfi2_unsteer(dev);
	hfi2_each_port(queues, dev) {
		hfi2_each_pio(pio, queues)
			hfi2_pio_destroy(pio);
		hfi2_each_sdma(sdma, queues)
			hfi2_sdma_destroy(sdma);
		hfi2_each_rcv(rcv, queues)
			hfi2_rcv_destroy(rcv);
		kvfree(queues->pio);
		kvfree(queues->sdma);
		kvfree(queues->rcv);
		*queues = (struct hfi2_queues) {};
	}
}
