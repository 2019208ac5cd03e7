// SPDX-License-Identifier: GPL-2.0-only
/*
 * MSI-X. Each receive context and each engine has a vector to itself. The first vector
 * takes all other sources.
 */

#include "chip.h"

#define MAX_WORDS	DIV_ROUND_UP(JKR_INT_SOURCES, 64)
#define MAX_VECTORS	(1 + HFI2_SDMA_ENGINES + HFI2_MAX_PORTS * (1 + HFI2_MAX_RECV_QUEUES))

struct hfi2_irqs {
	spinlock_t lock;		/* guards changes to the two masks, and the chip's */
	u64 enabled[MAX_WORDS];
	u64 general[MAX_WORDS];		/* those of them that go to the first vector */
	u64 unserved[MAX_WORDS];	/* those set at the watchdog's last look, and since */
	unsigned int used;
	void *owners[MAX_VECTORS];
};

static u32 source_words(const struct hfi2_dev *dev)
{
	return DIV_ROUND_UP(dev->info->irq_sources, 64);
}

static void set_source(struct hfi2_dev *dev, u32 source, bool enable, bool general)
{
	struct hfi2_irqs *irqs = dev->irqs;
	u64 bit = BIT_ULL(source % 64);
	u32 word = source / 64;

	scoped_guard(spinlock_irqsave, &irqs->lock) {
		irqs->enabled[word] = (irqs->enabled[word] & ~bit) | (enable ? bit : 0);
		WRITE_ONCE(irqs->general[word],
			   (irqs->general[word] & ~bit) | (general ? bit : 0));
		hfi2_write(dev, HFI2_INT_ENABLE(word), irqs->enabled[word]);
	}
}

void hfi2_irq_enable(struct hfi2_dev *dev, unsigned int source, bool enable)
{
	if (dev->irqs && !WARN_ON_ONCE(source >= dev->info->irq_sources))
		set_source(dev, source, enable, enable);
}

/* A port's contexts and engines are numbered in a row. */
static bool queue_interrupt(struct hfi2_dev *dev, struct hfi2_queues *queues, u32 source)
{
	u32 i;

	if (!queues->num_pio)
		return false;

	i = source - dev->info->irq_credit - queues->pio->unit.index;
	if (i < queues->num_pio) {
		hfi2_pio_credit_interrupt(&queues->pio[i]);
		return true;
	}

	i = source - HFI2_IRQ_SEND_CTXT_ERR - queues->pio->unit.index;
	if (i < queues->num_pio) {
		hfi2_pio_error(&queues->pio[i]);
		return true;
	}

	i = source - HFI2_IRQ_SDMA_ENGINE_ERR - queues->sdma->unit.index;
	if (i < queues->num_sdma) {
		hfi2_sdma_error(&queues->sdma[i]);
		return true;
	}
	return false;
}

static void dispatch(struct hfi2_dev *dev, u32 source)
{
	if (hfi2_chip_error(dev, source) || hfi2_mgmt_interrupt(dev, source))
		return;

	hfi2_each_port(queues, dev)
		if (queue_interrupt(dev, queues, source))
			return;

	dev_warn_ratelimited(hfi2_device(dev), "nothing handles interrupt source %u\n", source);
}

static irqreturn_t general_interrupt(int irq, void *data)
{
	struct hfi2_dev *dev = data;

	hfi2_count(&dev->events, HFI2_DEV_GENERAL_IRQ);
	for (u32 word = 0; word < source_words(dev); word++) {
		u64 pending = READ_ONCE(dev->irqs->general[word]), status;

		if (!pending)
			continue;

		status = hfi2_read(dev, HFI2_INT_STATUS(word));
		if (status == U64_MAX) {
			hfi2_fail(dev, "the chip does not answer");
			break;
		}

		pending &= status;
		if (!pending)
			continue;

		WRITE_ONCE(dev->irqs->unserved[word], 0);
		hfi2_write(dev, HFI2_INT_CLEAR(word), pending);
		for (; pending; pending &= pending - 1)
			dispatch(dev, word * 64 + __ffs64(pending));
	}

	/* One pass serves sources whose own messages are still to come. */
	return IRQ_HANDLED;
}

/* Once a second. After a lost message a source stays set, and would never send another. */
void hfi2_irqs_watch(struct hfi2_dev *dev)
{
	struct hfi2_irqs *irqs = dev->irqs;

	for (u32 word = 0; word < source_words(dev); word++) {
		u64 pending = READ_ONCE(irqs->general[word]), lost;

		if (pending)
			pending &= hfi2_read(dev, HFI2_INT_STATUS(word));
		lost = xchg(&irqs->unserved[word], pending) & pending;
		if (lost) {
			hfi2_write(dev, HFI2_INT_CLEAR(word), lost);
			hfi2_write(dev, HFI2_INT_FORCE(word), lost);
		}
	}
}

static int take_vector(struct hfi2_dev *dev, irq_handler_t handler, void *owner,
		       const char *kind, u32 index)
{
	struct hfi2_irqs *irqs = dev->irqs;
	int err;

	err = pci_request_irq(dev->pdev, irqs->used, handler, NULL, owner, "hfi2_%d-%s%u",
			      dev->unit, kind, index);
	if (err)
		return dev_err_probe(hfi2_device(dev), err, "cannot take vector %u\n", irqs->used);

	irqs->owners[irqs->used++] = owner;
	return 0;
}

static void drop_vectors(struct hfi2_dev *dev, unsigned int keep)
{
	struct hfi2_irqs *irqs = dev->irqs;

	while (irqs->used > keep) {
		irqs->used--;
		irq_update_affinity_hint(pci_irq_vector(dev->pdev, irqs->used), NULL);
		pci_free_irq(dev->pdev, irqs->used, irqs->owners[irqs->used]);
	}
}

/* Sends @source to the vector that was taken last, and that to a nearby CPU, which it returns. */
static u32 route(struct hfi2_dev *dev, u32 source)
{
	u32 reg = hfi2_reg_at(dev, HFI2_REG_INT_MAP, 0, source / HFI2_INT_MAP_SOURCES);
	u32 shift = source % HFI2_INT_MAP_SOURCES * BITS_PER_BYTE;
	u64 vector = dev->irqs->used - 1;
	u32 cpu = cpumask_local_spread(vector - 1, dev_to_node(hfi2_device(dev)));

	irq_set_affinity_and_hint(pci_irq_vector(dev->pdev, vector), cpumask_of(cpu));
	hfi2_write(dev, reg, (hfi2_read(dev, reg) & ~(0xffULL << shift)) | vector << shift);
	set_source(dev, source, true, false);
	return cpu;
}

static void enable_queue_sources(struct hfi2_dev *dev, bool enable)
{
	hfi2_each_port(queues, dev) {
		hfi2_each_pio(pio, queues) {
			hfi2_irq_enable(dev, dev->info->irq_credit + pio->unit.index, enable);
			hfi2_irq_enable(dev, HFI2_IRQ_SEND_CTXT_ERR + pio->unit.index, enable);
		}
		hfi2_each_sdma(sdma, queues)
			hfi2_irq_enable(dev, HFI2_IRQ_SDMA_ENGINE_ERR + sdma->unit.index, enable);
	}
}

static int attach_port(struct hfi2_dev *dev, struct hfi2_queues *queues)
{
	int err;

	hfi2_each_rcv(rcv, queues) {
		err = take_vector(dev, hfi2_rcv_interrupt, rcv, "recv", rcv->unit.index);
		if (err)
			return err;
		route(dev, dev->info->irq_recv + rcv->unit.index);
	}

	hfi2_each_sdma(sdma, queues) {
		err = take_vector(dev, hfi2_sdma_interrupt, sdma, "sdma", sdma->unit.index);
		if (err)
			return err;
		sdma->irq = pci_irq_vector(dev->pdev, dev->irqs->used - 1);
		sdma->home_cpu = route(dev, dev->info->irq_sdma_done + sdma->unit.index);
	}
	return 0;
}

int hfi2_irqs_attach_queues(struct hfi2_dev *dev)
{
	hfi2_each_port(queues, dev) {
		int err = attach_port(dev, queues);

		if (err) {
			hfi2_irqs_detach_queues(dev);
			return err;
		}
	}
	enable_queue_sources(dev, true);
	return 0;
}

void hfi2_irqs_detach_queues(struct hfi2_dev *dev)
{
	enable_queue_sources(dev, false);
	hfi2_each_port(queues, dev) {
		hfi2_each_rcv(rcv, queues)
			set_source(dev, dev->info->irq_recv + rcv->unit.index, false, false);
		hfi2_each_sdma(sdma, queues)
			set_source(dev, dev->info->irq_sdma_done + sdma->unit.index, false, false);
	}
	drop_vectors(dev, 1);
	synchronize_irq(pci_irq_vector(dev->pdev, 0));
}

static void mask_all(struct hfi2_dev *dev)
{
	for (u32 word = 0; word < source_words(dev); word++)
		hfi2_write(dev, HFI2_INT_ENABLE(word), 0);
}

static void reset_sources(struct hfi2_dev *dev)
{
	/* Of JKR's first 16 sources, all others are for the firmware. */
	const u64 jkr_first_word = GENMASK_ULL(63, 16) | BIT_ULL(JKR_INT_CCE_ERR) |
				   BIT_ULL(JKR_INT_FREEZE) | BIT_ULL(JKR_INT_ASIC_ERR) |
				   BIT_ULL(JKR_INT_CPORT);

	mask_all(dev);
	for (u32 i = 0; i < dev->info->irq_sources / HFI2_INT_MAP_SOURCES; i++)
		hfi2_write(dev, hfi2_reg_at(dev, HFI2_REG_INT_MAP, 0, i), 0);

	for (u32 word = 0; word < source_words(dev); word++) {
		hfi2_write(dev, HFI2_INT_CLEAR(word), U64_MAX);
		switch (dev->chip) {
		case HFI2_WFR:
			break;
		case HFI2_JKR:
			hfi2_write(dev, JKR_REG_INT_ENABLE(word), word ? U64_MAX : jkr_first_word);
			break;
		}
	}
}

int hfi2_irqs_create(struct hfi2_dev *dev)
{
	u32 vectors = 1 + HFI2_SDMA_ENGINES +
		      hfi2_wired_ports(dev) * (1 + dev->func->settings.recv_queues);
	int err;

	reset_sources(dev);
	err = pci_alloc_irq_vectors(dev->pdev, vectors, vectors, PCI_IRQ_MSIX);
	if (err < 0)
		return dev_err_probe(hfi2_device(dev), err, "cannot have %u MSI-X vectors\n",
				     vectors);

	dev->irqs = kzalloc_obj(*dev->irqs);
	if (!dev->irqs) {
		pci_free_irq_vectors(dev->pdev);
		return -ENOMEM;
	}
	spin_lock_init(&dev->irqs->lock);

	err = take_vector(dev, general_interrupt, dev, "general", 0);
	if (err)
		hfi2_irqs_destroy(dev);
	return err;
}

/* The structure stays until hfi2_irqs_free(), for port management's last calls. */
void hfi2_irqs_destroy(struct hfi2_dev *dev)
{
	mask_all(dev);
	drop_vectors(dev, 0);
	pci_free_irq_vectors(dev->pdev);
}

void hfi2_irqs_free(struct hfi2_dev *dev)
{
	kfree(dev->irqs);
	dev->irqs = NULL;
}
