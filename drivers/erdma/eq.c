// SPDX-License-Identifier: GPL-2.0-only
/* Event queues and their interrupts. */

#include <linux/interrupt.h>

#include "cmd.h"
#include "cmdq.h"

/* Arming a queue that has more entries raises its interrupt again. */
#define ERDMA_EQ_BUDGET 16

int erdma_eq_alloc(struct erdma_dev *dev, struct erdma_eq *eq, u32 depth, u32 doorbell)
{
	eq->dev = dev;
	return erdma_queue_alloc(dev, &eq->queue, depth, sizeof(struct erdma_eqe), doorbell);
}

/* Consumes an entry, which stays valid until the queue is armed. */
const struct erdma_eqe *erdma_eq_next(struct erdma_eq *eq)
{
	const struct erdma_eqe *eqe = hca_ring_entry(&eq->queue.ring, struct erdma_eqe, eq->index);

	if (!hca_ring_is_new(&eq->queue.ring, eq->index,
			     READ_ONCE(eqe->header) & cpu_to_le32(ERDMA_OWNER)))
		return NULL;

	/* The rest of the entry is valid only once the owner bit is. */
	dma_rmb();
	eq->index++;
	return eqe;
}

void erdma_eq_arm(const struct erdma_eq *eq)
{
	if (!erdma_has_failed(eq->dev))
		erdma_queue_ring(&eq->queue, ERDMA_EQ_DB_ARM |
				 FIELD_PREP(ERDMA_EQ_DB_INDEX, eq->index));
}

static void erdma_cq_error(struct erdma_dev *dev, u32 cqn)
{
	struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_CQ_ERR };
	struct hca_entry *entry = hca_table_get(&dev->cqs, cqn);
	struct ib_cq *ibcq;

	if (!entry)
		return;

	ibcq = &container_of(entry, struct erdma_cq, entry)->ibcq;
	event.element.cq = ibcq;
	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
	hca_table_put(entry);
}

static void erdma_qp_error(struct erdma_dev *dev, u32 qpn)
{
	struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_QP_FATAL };
	struct erdma_qp *qp = erdma_qp_get(dev, qpn);

	if (!qp)
		return;

	event.element.qp = &qp->ibqp;
	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
	hca_table_put(&qp->entry);
}

static irqreturn_t erdma_device_interrupt(int irq, void *data)
{
	struct erdma_dev *dev = data;
	const struct erdma_eqe *eqe;
	int budget;

	erdma_cmdq_interrupt(dev);

	for (budget = ERDMA_EQ_BUDGET; budget && (eqe = erdma_eq_next(&dev->aeq)); budget--) {
		if (le32_get_bits(eqe->header, ERDMA_EQE_TYPE) == ERDMA_EVENT_CQ)
			erdma_cq_error(dev, le32_to_cpu(eqe->queue));
		else
			erdma_qp_error(dev, le32_to_cpu(eqe->queue));
	}
	erdma_eq_arm(&dev->aeq);
	return IRQ_HANDLED;
}

static irqreturn_t erdma_completion_interrupt(int irq, void *data)
{
	const struct erdma_eqe *eqe;
	struct erdma_eq *eq = data;
	struct hca_entry *entry;
	int budget;

	for (budget = ERDMA_EQ_BUDGET; budget && (eqe = erdma_eq_next(eq)); budget--) {
		entry = hca_table_get(&eq->dev->cqs, le32_get_bits(eqe->header, ERDMA_EQE_CQN));
		if (!entry)
			continue;
		erdma_cq_notify(container_of(entry, struct erdma_cq, entry));
		hca_table_put(entry);
	}
	erdma_eq_arm(eq);
	return IRQ_HANDLED;
}

/* On failure too, the queue is for erdma_eqs_free() to clean up. */
int erdma_aeq_init(struct erdma_dev *dev)
{
	int err = erdma_eq_alloc(dev, &dev->aeq, ERDMA_EQ_DEPTH, ERDMA_REG_AEQ_DB);

	if (err)
		return err;

	erdma_queue_announce(dev, &dev->aeq.queue, ERDMA_REG_AEQ_ADDR, ERDMA_REG_AEQ_RECORD);
	writel(ERDMA_EQ_DEPTH, dev->func->regs + ERDMA_REG_AEQ_DEPTH);
	return 0;
}

/* On failure, those that were created stay, and are counted in dev->ceq_count. */
int erdma_ceqs_create(struct erdma_dev *dev, u32 count)
{
	struct erdma_eq *eq;
	int err;

	dev->ceqs = kcalloc(count, sizeof(*dev->ceqs), GFP_KERNEL);
	if (!dev->ceqs)
		return -ENOMEM;

	for (; dev->ceq_count < count; dev->ceq_count++) {
		eq = &dev->ceqs[dev->ceq_count];
		eq->number = dev->ceq_count + 1;
		err = erdma_eq_alloc(dev, eq, ERDMA_EQ_DEPTH, ERDMA_REG_EQ_DB(eq->number)) ?:
		      erdma_cmd_create_eq(dev, eq);
		if (err) {
			erdma_queue_free(dev, &eq->queue);
			return err;
		}
	}
	return 0;
}

/* A refusal does no harm: the memory is freed only after the halt that follows. */
void erdma_ceqs_destroy(struct erdma_dev *dev)
{
	u32 i;

	for (i = 0; i < dev->ceq_count; i++)
		erdma_cmd_destroy_eq(dev, &dev->ceqs[i]);
}

void erdma_eqs_free(struct erdma_dev *dev)
{
	while (dev->ceq_count)
		erdma_queue_free(dev, &dev->ceqs[--dev->ceq_count].queue);
	kfree(dev->ceqs);
	dev->ceqs = NULL;
	erdma_queue_free(dev, &dev->aeq.queue);
}

static void erdma_irq_free(struct erdma_dev *dev, u32 vector)
{
	irq_update_affinity_hint(pci_irq_vector(dev->func->pdev, vector), NULL);
	pci_free_irq(dev->func->pdev, vector, vector ? (void *)&dev->ceqs[vector - 1] : dev);
}

static int erdma_irq_request(struct erdma_dev *dev, u32 vector)
{
	struct pci_dev *pdev = dev->func->pdev;
	unsigned int cpu = cpumask_local_spread(vector, dev_to_node(&pdev->dev));
	int err;

	if (vector)
		err = pci_request_irq(pdev, vector, erdma_completion_interrupt, NULL,
				      &dev->ceqs[vector - 1], "erdma-ceq%u@pci:%s", vector - 1,
				      pci_name(pdev));
	else
		err = pci_request_irq(pdev, vector, erdma_device_interrupt, NULL, dev,
				      "erdma-common@pci:%s", pci_name(pdev));
	if (!err)
		irq_set_affinity_and_hint(pci_irq_vector(pdev, vector), cpumask_of(cpu));
	return err;
}

int erdma_irqs_request(struct erdma_dev *dev)
{
	u32 vector;
	int err;

	for (vector = 0; vector <= dev->ceq_count; vector++) {
		err = erdma_irq_request(dev, vector);
		if (err) {
			while (vector--)
				erdma_irq_free(dev, vector);
			return err;
		}
	}
	return 0;
}

void erdma_completion_irqs_free(struct erdma_dev *dev)
{
	u32 vector;

	for (vector = 1; vector <= dev->ceq_count; vector++)
		erdma_irq_free(dev, vector);
}

void erdma_device_irq_free(struct erdma_dev *dev)
{
	erdma_irq_free(dev, 0);
}
