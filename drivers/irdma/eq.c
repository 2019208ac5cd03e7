// SPDX-License-Identifier: GPL-2.0-only
/*
 * Event queues and their interrupts: a CEQ for each completion vector, and the AEQ
 * for all else. An event names its object by number, so one that comes late or is
 * made up finds nothing, or at worst the object that has the number now.
 */

#include <linux/interrupt.h>

#include "control.h"
#include "trace.h"

/* The most that one allocation gives on any kernel. */
#define IRDMA_AEQ_MAX_BYTES SZ_4M

#define IRDMA_GEN1_VECTOR_ON \
	(IRDMA_VECTOR_ENABLE | FIELD_PREP(IRDMA_VECTOR_THROTTLE, IRDMA_THROTTLE_NONE))

/* The size need not be a power of two. Only the queue's interrupt moves along it. */
struct irdma_eq {
	struct hca_ring memory;
	u32 slots;
	u32 next;
	bool odd_lap;
	bool exists;
};

/**
 * struct irdma_vector - an interrupt, and what it serves
 * @dev: its device
 * @msix: the parent's entry for it
 * @ceq: its CEQ, or NULL
 * @aeq: the AEQ, or NULL
 * @requested: it has its handler
 * @name: for /proc/interrupts
 */
struct irdma_vector {
	struct irdma_dev *dev;
	const struct msix_entry *msix;
	struct irdma_eq *ceq;
	struct irdma_eq *aeq;
	bool requested;
	char name[48];
};

/**
 * struct irdma_eqs - all of them
 * @aeq: on the first vector
 * @ceqs: caps.ceqs of them, the first of which also serves the command queue
 * @count: of @vectors
 * @vectors: the first has no CEQ, unless there are too few for one on each CPU
 */
struct irdma_eqs {
	struct irdma_eq aeq;
	struct irdma_eq *ceqs;
	u32 count;
	struct irdma_vector vectors[];
};

static bool irdma_eq_is_new(const struct irdma_eq *eq, u64 header)
{
	return !(header & IRDMA_VALID) == eq->odd_lap;
}

static void irdma_eq_step(struct irdma_eq *eq)
{
	if (++eq->next == eq->slots) {
		eq->next = 0;
		eq->odd_lap = !eq->odd_lap;
	}
}

static void irdma_vector_enable(const struct irdma_vector *vector, bool on)
{
	const struct irdma_dev *dev = vector->dev;

	switch (dev->gen) {
	case IRDMA_GEN1:
		writel(on ? IRDMA_GEN1_VECTOR_ON | IRDMA_VECTOR_CLEAR_PENDING : 0,
		       dev->regs + IRDMA_GEN1_REG_VECTOR(vector->msix->entry));
		break;
	case IRDMA_GEN2:
		writel(on ? IRDMA_VECTOR_ENABLE | IRDMA_VECTOR_CLEAR_PENDING : 0,
		       dev->regs + IRDMA_GEN2_REG_VECTOR(vector->msix->entry));
		break;
	}
}

/* The CEQ is the only queue in its vector's chain. */
static void irdma_gen1_route_ceq(const struct irdma_dev *dev, u32 ceq, u32 index, u32 cause)
{
	writel(FIELD_PREP(IRDMA_GEN1_CHAIN_KIND, IRDMA_GEN1_CHAIN_CEQ) |
	       FIELD_PREP(IRDMA_GEN1_CHAIN_QUEUE, ceq), dev->regs + IRDMA_GEN1_REG_CHAIN(index));
	writel(IRDMA_GEN1_VECTOR_ON, dev->regs + IRDMA_GEN1_REG_VECTOR(index));
	writel(cause | FIELD_PREP(IRDMA_GEN1_CAUSE_NEXT_QUEUE, IRDMA_GEN1_CHAIN_END),
	       dev->regs + IRDMA_GEN1_REG_CEQ_IRQ(ceq));
}

static void irdma_vector_route(const struct irdma_vector *vector, bool on)
{
	const struct irdma_dev *dev = vector->dev;
	u32 cause = FIELD_PREP(IRDMA_CAUSE_ENABLE, on) |
		    FIELD_PREP(IRDMA_CAUSE_THROTTLE, IRDMA_THROTTLE_NONE) |
		    FIELD_PREP(IRDMA_CAUSE_VECTOR, vector->msix->entry);

	if (vector->aeq)
		writel(cause, dev->regs + dev->reg->aeq_irq);
	if (!vector->ceq)
		return;

	switch (dev->gen) {
	case IRDMA_GEN1:
		irdma_gen1_route_ceq(dev, vector->ceq - dev->eqs->ceqs, vector->msix->entry, cause);
		break;
	case IRDMA_GEN2:
		writel(cause, dev->regs + IRDMA_GEN2_REG_CEQ_IRQ(vector->ceq - dev->eqs->ceqs));
		break;
	}
}

/* The device sends no further event for a CQ until the last one is acknowledged. */
static void irdma_completion_event(struct irdma_dev *dev, u64 cookie)
{
	struct hca_entry *entry;

	if (cookie == IRDMA_CMD_CQN) {
		writel(IRDMA_CMD_CQN, dev->regs + dev->reg->cq_ack);
		irdma_ccq_interrupt(dev);
		return;
	}

	entry = cookie < dev->caps.cqs ? hca_table_get(&dev->cqs, cookie) : NULL;
	if (entry) {
		writel(entry->id, dev->regs + dev->reg->cq_ack);
		if (entry->id < IRDMA_FIRST_CQ)
			irdma_tap_completed(entry);
		else
			irdma_cq_completed(entry);
		hca_table_put(entry);
	}
}

static void irdma_ceq_drain(struct irdma_dev *dev, struct irdma_eq *ceq)
{
	const __le64 *entries = ceq->memory.entries;
	u32 budget;
	u64 word;

	for (budget = ceq->slots; budget; budget--) {
		word = le64_to_cpu(READ_ONCE(entries[ceq->next]));
		if (!irdma_eq_is_new(ceq, word))
			return;

		/* The completion that this announces is read only after it. */
		dma_rmb();
		irdma_eq_step(ceq);
		irdma_completion_event(dev, FIELD_GET(IRDMA_CEQE_COOKIE, word));
	}
}

static void irdma_deliver_qp_event(struct irdma_dev *dev, struct hca_entry *entry,
				   const struct irdma_event *event)
{
	switch (dev->transport) {
	case IRDMA_ROCE:
		irdma_qp_event(entry, event);
		break;
	case IRDMA_IWARP:
		irdma_iwarp_qp_event(entry, event);
		break;
	}
}

static void irdma_async_event(struct irdma_dev *dev, u32 id, const struct irdma_event *event)
{
	bool about_cq = event->code == IRDMA_AE_CQ_ERROR || event->code == IRDMA_AE_CQ_FATAL;
	struct hca_entry *entry;

	trace_irdma_async_event(dev, id, event);
	if (event->code == IRDMA_AE_FUNCTION_FATAL) {
		irdma_fail(dev, "the device reports a fatal error");
		return;
	}
	if (event->code == IRDMA_AE_SUSPENDED)
		irdma_sched_take_suspension(dev, id);
	else if (!about_cq && (event->source & IRDMA_SOURCE_CQ_MASK) == IRDMA_SOURCE_CQ)
		return;

	entry = hca_table_get(about_cq ? &dev->cqs : &dev->qps, id);
	if (!entry)
		return;

	if (!about_cq)
		irdma_deliver_qp_event(dev, entry, event);
	else if (entry->id < IRDMA_FIRST_CQ)
		irdma_fail(dev, "a CQ of the connection manager has failed");
	else
		irdma_cq_failed(entry);
	hca_table_put(entry);
}

static void irdma_aeq_take(struct irdma_dev *dev, const struct irdma_aeqe *aeqe)
{
	u64 header = le64_to_cpu(READ_ONCE(aeqe->header));
	u32 id = FIELD_GET(IRDMA_AEQE_NUMBER, header);
	struct irdma_event event = {
		.context = le64_to_cpu(READ_ONCE(aeqe->cookie)),
		.code = FIELD_GET(IRDMA_AEQE_CODE, header),
		.wqe = FIELD_GET(IRDMA_AEQE_INDEX, header),
		.source = FIELD_GET(IRDMA_AEQE_SOURCE, header),
		.state = FIELD_GET(IRDMA_AEQE_STATE, header),
		.tcp_state = FIELD_GET(IRDMA_AEQE_TCP_STATE, header),
		.has_frame = FIELD_GET(IRDMA_AEQE_Q2, header),
	};

	if (header & IRDMA_AEQE_NUMBER_HIGH)
		id += FIELD_MAX(IRDMA_AEQE_NUMBER) + 1;

	if (header & IRDMA_AEQE_OVERFLOW)
		irdma_fail(dev, "the device has lost events");
	else
		irdma_async_event(dev, id, &event);
}

static const struct irdma_aeqe *irdma_aeq_peek(const struct irdma_eq *aeq)
{
	const struct irdma_aeqe *aeqe = (struct irdma_aeqe *)aeq->memory.entries + aeq->next;

	return irdma_eq_is_new(aeq, le64_to_cpu(READ_ONCE(aeqe->header))) ? aeqe : NULL;
}

/* A device that has failed is left masked: it may have nothing but noise to offer. */
static irqreturn_t irdma_interrupt_done(const struct irdma_vector *vector)
{
	if (!irdma_has_failed(vector->dev))
		irdma_vector_enable(vector, true);
	return IRQ_HANDLED;
}

/* A lost link can end every QP at once, which is too much work for an interrupt. */
static irqreturn_t irdma_aeq_thread(int irq, void *data)
{
	struct irdma_vector *vector = data;
	struct irdma_eq *aeq = vector->aeq;
	struct irdma_dev *dev = vector->dev;
	const struct irdma_aeqe *aeqe;
	u32 taken;

	for (taken = 0; taken < aeq->slots && (aeqe = irdma_aeq_peek(aeq)); taken++) {
		/* The rest of the entry is valid only once its header is. */
		dma_rmb();
		irdma_aeq_take(dev, aeqe);
		irdma_eq_step(aeq);
		cond_resched();
	}
	if (taken)
		writel(taken, dev->regs + dev->reg->aeq_return);
	return irdma_interrupt_done(vector);
}

/* The vector has disabled itself, and stays so until its queues have been read. */
static irqreturn_t irdma_interrupt(int irq, void *data)
{
	struct irdma_vector *vector = data;

	if (vector->ceq)
		irdma_ceq_drain(vector->dev, vector->ceq);
	if (vector->aeq && (!vector->ceq || irdma_aeq_peek(vector->aeq)))
		return IRQ_WAKE_THREAD;
	return irdma_interrupt_done(vector);
}

static int irdma_vector_request(struct irdma_vector *vector)
{
	struct device *function = irdma_device(vector->dev);
	u32 number = vector->ceq ? vector->ceq - vector->dev->eqs->ceqs : 0;
	unsigned int cpu = cpumask_local_spread(number, dev_to_node(function));
	int err;

	if (vector->ceq)
		snprintf(vector->name, sizeof(vector->name), "irdma-%s-%sCEQ-%u",
			 dev_name(function), vector->aeq ? "AEQ" : "", number);
	else
		snprintf(vector->name, sizeof(vector->name), "irdma-%s-AEQ", dev_name(function));

	err = request_threaded_irq(vector->msix->vector, irdma_interrupt,
				   vector->aeq ? irdma_aeq_thread : NULL, 0, vector->name, vector);
	if (err)
		return err;

	vector->requested = true;
	if (vector->ceq)
		irq_update_affinity_hint(vector->msix->vector, cpumask_of(cpu));
	irdma_vector_route(vector, true);
	irdma_vector_enable(vector, true);
	return 0;
}

/* The handler goes first, since it would enable the vector again. */
static void irdma_vector_release(struct irdma_vector *vector)
{
	if (!vector->requested)
		return;

	irdma_vector_route(vector, false);
	irq_update_affinity_hint(vector->msix->vector, NULL);
	free_irq(vector->msix->vector, vector);
	irdma_vector_enable(vector, false);
}

/* A CQ has at most one event under way, so a slot for each is enough. */
static int irdma_ceq_create(struct irdma_dev *dev, u32 id)
{
	struct irdma_eq *ceq = &dev->eqs->ceqs[id];
	int err;

	ceq->slots = min_t(u32, dev->caps.cqs, IRDMA_CEQ_MAX_SLOTS);
	err = irdma_dma_alloc(dev, &ceq->memory, ceq->slots * IRDMA_CEQE_SIZE) ?:
	      irdma_cmd_create_ceq(dev, id, ceq->memory.dma, ceq->slots);
	ceq->exists = !err;
	return err;
}

static int irdma_aeq_create(struct irdma_dev *dev)
{
	u32 per_qp = dev->transport == IRDMA_IWARP ? 2 : 1;
	struct irdma_eq *aeq = &dev->eqs->aeq;
	int err;

	aeq->slots = min_t(u32, per_qp * dev->caps.qps + dev->caps.cqs,
			   IRDMA_AEQ_MAX_BYTES / sizeof(struct irdma_aeqe));
	err = irdma_dma_alloc(dev, &aeq->memory, aeq->slots * sizeof(struct irdma_aeqe)) ?:
	      irdma_cmd_create_aeq(dev, aeq->memory.dma, aeq->slots);
	aeq->exists = !err;
	return err;
}

static int irdma_eqs_alloc(struct irdma_dev *dev)
{
	const struct irdma_parent *parent = dev->parent;
	u32 first = parent->num_vectors > num_online_cpus(), i;
	struct irdma_eqs *eqs;

	dev->caps.ceqs = min(dev->caps.ceqs, parent->num_vectors - first);
	eqs = kzalloc(struct_size(eqs, vectors, first + dev->caps.ceqs), GFP_KERNEL);
	if (!eqs)
		return -ENOMEM;

	eqs->ceqs = kcalloc(dev->caps.ceqs, sizeof(*eqs->ceqs), GFP_KERNEL);
	if (!eqs->ceqs) {
		kfree(eqs);
		return -ENOMEM;
	}

	eqs->count = first + dev->caps.ceqs;
	eqs->vectors[0].aeq = &eqs->aeq;
	for (i = 0; i < eqs->count; i++) {
		eqs->vectors[i].dev = dev;
		eqs->vectors[i].msix = &parent->vectors[i];
		if (i >= first)
			eqs->vectors[i].ceq = &eqs->ceqs[i - first];
	}
	dev->eqs = eqs;
	return 0;
}

int irdma_eqs_start(struct irdma_dev *dev)
{
	int err = irdma_eqs_alloc(dev);
	u32 i;

	for (i = 0; !err && i < dev->caps.ceqs; i++)
		err = irdma_ceq_create(dev, i);
	err = err ?: irdma_aeq_create(dev);
	for (i = 0; !err && i < dev->eqs->count; i++)
		err = irdma_vector_request(&dev->eqs->vectors[i]);
	if (!err)
		irdma_ccq_use_interrupts(dev, true);
	return err;
}

void irdma_eqs_stop(struct irdma_dev *dev)
{
	struct irdma_eqs *eqs = dev->eqs;
	u32 i;

	if (!eqs)
		return;

	irdma_ccq_use_interrupts(dev, false);
	for (i = 0; i < eqs->count; i++)
		irdma_vector_release(&eqs->vectors[i]);

	if (eqs->aeq.exists) {
		writel(0, dev->regs + dev->reg->aeq_irq);
		irdma_cmd_destroy_aeq(dev, eqs->aeq.slots);
	}
	irdma_dma_free(dev, &eqs->aeq.memory);

	/* The command queue's goes last. */
	for (i = dev->caps.ceqs; i--;) {
		if (eqs->ceqs[i].exists)
			irdma_cmd_destroy_ceq(dev, i, eqs->ceqs[i].slots);
		irdma_dma_free(dev, &eqs->ceqs[i].memory);
	}
	kfree(eqs->ceqs);
	kfree(eqs);
}
