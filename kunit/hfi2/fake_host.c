// SPDX-License-Identifier: GPL-2.0-only
/* What the PCI core does for the driver, and stand-ins for the chip's two neighbours. */

#include "fake.h"

#define STREAMING_BUS	BIT_ULL(44)
#define STREAMING_SHIFT	16

/* The chip's files have these from the real headers, under the seam's names. */
typeof(hfi2_mgmt_quiesce) hfi2_fake_mgmt_nothing, hfi2_fake_mgmt_start, hfi2_fake_verbs_unregister,
	hfi2_fake_verbs_fail;
typeof(hfi2_mgmt_init) hfi2_fake_mgmt_init, hfi2_fake_mgmt_load, hfi2_fake_verbs_register;
typeof(hfi2_mgmt_interrupt) hfi2_fake_mgmt_interrupt;
typeof(hfi2_verbs_prescan) hfi2_fake_verbs_prescan;
typeof(hfi2_verbs_receive) hfi2_fake_verbs_receive;
typeof(hfi2_verbs_wake) hfi2_fake_verbs_wake;
typeof(hfi2_verbs_sent) hfi2_fake_verbs_sent;

struct hfi2_fake fake;
const enum hfi2_chip hfi2_fake_chips[] = { HFI2_WFR, HFI2_JKR };

static DEFINE_SPINLOCK(mapping_lock);

static struct {
	void *cpu;
	size_t size;
} mappings[FAKE_MAPPINGS];

dma_addr_t hfi2_fake_map(struct device *dev, void *cpu, size_t size, enum dma_data_direction dir)
{
	guard(spinlock_irqsave)(&mapping_lock);
	for (u32 i = 0; i < FAKE_MAPPINGS && !fake.mapping_fails; i++) {
		if (!mappings[i].cpu) {
			mappings[i].cpu = cpu;
			mappings[i].size = size;
			fake.mapped++;
			return STREAMING_BUS + ((u64)i << STREAMING_SHIFT);
		}
	}
	return DMA_MAPPING_ERROR;
}

void *hfi2_fake_bus(dma_addr_t dma, size_t size)
{
	u64 i = (dma - STREAMING_BUS) >> STREAMING_SHIFT;

	if (i >= FAKE_MAPPINGS)
		return hca_fake_bus(dma, size);

	guard(spinlock_irqsave)(&mapping_lock);
	return size == mappings[i].size ? mappings[i].cpu : NULL;
}

void hfi2_fake_unmap(struct device *dev, dma_addr_t dma, size_t size, enum dma_data_direction dir)
{
	u64 i = (dma - STREAMING_BUS) >> STREAMING_SHIFT;

	guard(spinlock_irqsave)(&mapping_lock);
	if (i >= FAKE_MAPPINGS || !mappings[i].cpu || mappings[i].size != size) {
		hca_fake_fail("%zu bytes at %pad are not a mapping", size, &dma);
		return;
	}
	mappings[i].cpu = NULL;
	fake.mapped--;
}

void hfi2_fake_set_master(struct pci_dev *pdev, bool master)
{
	WRITE_ONCE(fake.master, master);
}

int hfi2_fake_reset(struct pci_dev *pdev)
{
	fake.resets++;
	return 0;
}

int hfi2_fake_request_irq(struct pci_dev *pdev, unsigned int vector, irq_handler_t handler,
			  irq_handler_t thread, void *data, const char *name, ...)
{
	if (vector >= FAKE_VECTORS || fake.vectors[vector].handler)
		return -EINVAL;

	fake.vectors[vector] = (struct fake_vector) { handler, data };
	return 0;
}

void hfi2_fake_free_irq(struct pci_dev *pdev, unsigned int vector, void *data)
{
	KUNIT_EXPECT_PTR_EQ(fake.test, data, fake.vectors[vector].data);
	fake.vectors[vector].handler = NULL;
}

/* The vector of the lowest source that is set and enabled, or NULL. */
static struct fake_vector *next_vector(void)
{
	for (u32 word = 0; word < DIV_ROUND_UP(fake.dev->info->irq_sources, 64); word++) {
		u64 due = hfi2_fake_get(HFI2_INT_STATUS(word)) &
			  hfi2_fake_get(HFI2_INT_ENABLE(word));
		u32 source;
		u8 vector;

		if (!due)
			continue;
		source = word * 64 + __ffs64(due);
		vector = hfi2_fake_get(hfi2_reg_at(fake.dev, HFI2_REG_INT_MAP, 0, source / 8)) >>
			 source % 8 * BITS_PER_BYTE;
		KUNIT_ASSERT_LT(fake.test, vector, FAKE_VECTORS);
		KUNIT_ASSERT_NOT_NULL(fake.test, fake.vectors[vector].handler);
		return &fake.vectors[vector];
	}
	return NULL;
}

/* Runs handlers, and the polling that they start, until no source is left. */
void hfi2_fake_take_interrupts(void)
{
	struct fake_vector *vector;

	for (u32 taken = 0; (vector = next_vector()); taken++) {
		KUNIT_ASSERT_LT_MSG(fake.test, taken, 1000, "the interrupts do not end");
		local_bh_disable();
		local_irq_disable();
		vector->handler(0, vector->data);
		local_irq_enable();
		local_bh_enable();
		/* ksoftirqd may have taken over. */
		while (local_softirq_pending())
			usleep_range(100, 200);
	}
}

/* The stand-in for port management only makes the ports Active, with LIDs from 1. */
void hfi2_fake_mgmt_nothing(struct hfi2_dev *dev)
{
}

int hfi2_fake_mgmt_init(struct hfi2_dev *dev)
{
	fake.dev = dev;
	fake.port = &dev->ports[0];

	for (u32 i = 0; i < dev->num_ports; i++) {
		struct hfi2_port *port = &dev->ports[i];

		mutex_init(&port->lock);
		spin_lock_init(&port->bad_pkey_lock);
		port->vls = fake.unwired & BIT(i) ? 0 : HFI2_PORT_DATA_VLS;
		port->operational_vls = port->vls;
		port->lid = i + 1;
		port->width.active = OPA_LINK_WIDTH_4X;
		port->mtu = HFI2_PORT_MAX_MTU;
		for (u32 vl = 0; vl < port->vls; vl++)
			port->vl_mtu[vl] = port->mtu;
		port->vl_mtu[HFI2_PORT_VL15] = HFI2_PORT_VL15_MTU;
		port->num_pkeys = WFR_PKEYS;
		port->pkeys[0] = HFI2_PKEY_DEFAULT;
	}
	return 0;
}

int hfi2_fake_mgmt_load(struct hfi2_dev *dev)
{
	return 0;
}

void hfi2_fake_mgmt_start(struct hfi2_dev *dev)
{
	for (u32 i = 0; i < dev->num_ports; i++) {
		hfi2_chip_link_up(&dev->ports[i]);
		dev->ports[i].state = IB_PORT_ACTIVE;
	}
}

bool hfi2_fake_mgmt_interrupt(struct hfi2_dev *dev, unsigned int source)
{
	return false;
}

int hfi2_fake_verbs_register(struct hfi2_dev *dev)
{
	int err = fake.real_verbs ? hfi2_verbs_register(dev) : 0;

	fake.registered = !err;
	return err;
}

void hfi2_fake_verbs_unregister(struct hfi2_dev *dev)
{
	/* Users may take for ever to leave, so nothing may depend on the chip by now. */
	KUNIT_EXPECT_EQ(fake.test, fake.mapped, 0);
	KUNIT_EXPECT_TRUE(fake.test, dev->halted);
	fake.registered = false;
	if (fake.real_verbs)
		hfi2_verbs_unregister(dev);
}

void hfi2_fake_verbs_fail(struct hfi2_dev *dev)
{
	fake.fatal_events++;
	if (fake.real_verbs)
		hfi2_verbs_fail(dev);
}

void hfi2_fake_verbs_prescan(struct hfi2_port *port, void *header, u32 room, u32 length, bool sc4)
{
	fake.prescanned++;
	if (fake.real_verbs)
		hfi2_verbs_prescan(port, header, room, length, sc4);
}

void hfi2_fake_verbs_receive(struct hfi2_port *port, struct hfi2_rx *rx)
{
	fake.received++;
	fake.rx_port = port;
	fake.rx = *rx;
	if (fake.real_verbs)
		hfi2_verbs_receive(port, rx);
}

void hfi2_fake_verbs_wake(struct hfi2_waiter *waiter)
{
	WRITE_ONCE(fake.wakes, fake.wakes + 1);
	if (fake.real_verbs)
		hfi2_verbs_wake(waiter);
}

void hfi2_fake_verbs_sent(struct rvt_qp *qp, struct rvt_mregion *mr)
{
	fake.completed++;
	fake.completed_qp = qp;
	fake.master_at_completion = fake.master;
	if (fake.real_verbs)
		hfi2_verbs_sent(qp, mr);
}

/* A test that wants the recovery calls hfi2_restart_work() itself. */
static void count_failure(struct work_struct *work)
{
	fake.failures++;
}

int hfi2_fake_try_start(enum hfi2_chip chip)
{
	fake.func->chip = chip;
	guard(mutex)(&fake.func->lock);
	return hfi2_start(fake.func);
}

void fake_start(struct kunit *test, enum hfi2_chip chip)
{
	hfi2_fake_power_on(chip);
	KUNIT_ASSERT_EQ(test, hfi2_fake_try_start(chip), 0);
}

void fake_stop(void)
{
	scoped_guard(mutex, &fake.func->lock)
		hfi2_stop(fake.func);
	flush_work(&fake.func->restart);

	KUNIT_EXPECT_FALSE(fake.test, fake.master);
	KUNIT_EXPECT_EQ(fake.test, fake.mapped, 0);
	for (u32 i = 0; i < FAKE_VECTORS; i++)
		KUNIT_EXPECT_NULL(fake.test, fake.vectors[i].handler);
}

static void release_function(struct device *dev)
{
	kfree(to_pci_dev(dev));
}

static void unplug(void *data)
{
	struct pci_dev *pdev = data;

	fake_stop();
	device_unregister(&pdev->dev);
	kvfree(fake.log);
}

/* Leaves the function without a device, for the test to adjust. */
int fake_init(struct kunit *test)
{
	struct hfi2_function *func;
	struct pci_dev *pdev;

	KUNIT_ASSERT_EQ(test, hca_fake_init(test), 0);
	func = hca_test_alloc(test, sizeof(*func));
	memset(mappings, 0, sizeof(mappings));
	fake = (struct hfi2_fake) { .test = test, .func = func };

	pdev = kzalloc_obj(*pdev);
	KUNIT_ASSERT_NOT_NULL(test, pdev);
	pdev->error_state = pci_channel_io_normal;
	pdev->dev.init_name = "hfi2_fake";
	pdev->dev.release = release_function;
	KUNIT_ASSERT_EQ(test, device_register(&pdev->dev), 0);

	func->pdev = pdev;
	func->regs = HFI2_FAKE_BAR;
	func->pio = HFI2_FAKE_BAR + HFI2_PIO_WINDOW;
	func->array = HFI2_FAKE_BAR + JKR_RCV_ARRAY;
	func->settings = (struct hfi2_settings) { FAKE_RECV_QUEUES, FAKE_RECV_HEADERS, 1 };
	mutex_init(&func->lock);
	mutex_init(&func->dev_lock);
	INIT_WORK(&func->restart, count_failure);

	fake.log = kvcalloc(FAKE_LOG, sizeof(*fake.log), GFP_KERNEL | __GFP_NOFAIL);
	return kunit_add_action_or_reset(test, unplug, pdev);
}

int hfi2_fake_init_chip(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, fake_init(test), 0);
	fake_start(test, *(const enum hfi2_chip *)test->param_value);
	return 0;
}

#define HEADER_BYTES 20

static void leave_line(void *waiter)
{
	if (fake.func->dev)
		hfi2_cancel_wait(waiter);
}

static u8 pattern(u32 offset)
{
	return offset % 251 + 1;
}

/*
 * A packet for VL 0, whose payload has @pieces SGEs. It lasts until the test ends, and
 * can be sent again after *tx->payload has been restored.
 */
struct hfi2_tx *hfi2_fake_tx(struct kunit *test, u32 length, u32 pieces)
{
	struct rvt_sge *sges = hca_test_alloc(test, (pieces + 1) * sizeof(*sges));
	struct hfi2_tx *tx = hca_test_alloc(test, sizeof(*tx));
	u8 *bytes = hca_test_alloc(test, length + 1);

	/* What follows the header and the payload must not go out. */
	memset(tx->header, 0xee, sizeof(tx->header));
	for (u32 i = 0; i < HEADER_BYTES; i++)
		tx->header[i] = pattern(i);
	for (u32 i = 0; i <= length; i++)
		bytes[i] = pattern(HEADER_BYTES + i);

	for (u32 i = 0; i < pieces; i++) {
		sges[i].vaddr = bytes + i * length / pieces;
		sges[i].length = (i + 1) * length / pieces - i * length / pieces;
		sges[i].sge_length = sges[i].length;
	}

	tx->header_len = HEADER_BYTES;
	tx->length = length;
	tx->rate = IB_RATE_PORT_CURRENT;
	tx->payload = hca_test_alloc(test, sizeof(*tx->payload));
	*tx->payload = (struct rvt_sge_state) { .sge = sges[0], .sg_list = sges + 1,
						.num_sge = pieces };
	tx->waiter = hca_test_alloc(test, sizeof(*tx->waiter));
	INIT_LIST_HEAD(&tx->waiter->link);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, leave_line, tx->waiter), 0);
	return tx;
}

/* The last packet is one of hfi2_fake_tx(), with a payload of @length, padded with zeros. */
void hfi2_fake_expect_packet(struct kunit *test, u32 length)
{
	const struct fake_packet *packet = hfi2_fake_packet(fake.packets - 1);

	KUNIT_ASSERT_EQ(test, packet->length, HEADER_BYTES + round_up(length, 4));
	for (u32 i = 0; i < packet->length; i++)
		KUNIT_ASSERT_EQ_MSG(test, packet->bytes[i],
				    i < HEADER_BYTES + length ? pattern(i) : 0,
				    "byte %u, with a payload of %u", i, length);
}
