// SPDX-License-Identifier: GPL-2.0-only
/* Senders that wait their turn at a queue. */

#include "chip.h"

void hfi2_waitq_init(struct hfi2_waitq *q)
{
	spin_lock_init(&q->lock);
	INIT_LIST_HEAD(&q->waiters);
	q->gate = HFI2_GATE_SHUT;
}

/* The waiter must be in no line; hfi2_cancel_wait() sees to that. */
void hfi2_waitq_add(struct hfi2_waitq *q, struct hfi2_waiter *waiter)
{
	lockdep_assert_held(&q->lock);
	list_add_tail(&waiter->link, &q->waiters);
	WRITE_ONCE(waiter->queue, q);
}

void hfi2_waitq_wake(struct hfi2_waitq *q, unsigned int most)
{
	lockdep_assert_held(&q->lock);

	while (most-- && !list_empty(&q->waiters)) {
		struct hfi2_waiter *waiter = list_first_entry(&q->waiters, typeof(*waiter), link);

		list_del_init(&waiter->link);
		hfi2_verbs_wake(waiter);
		/* Pairs with hfi2_cancel_wait(), after which the waiter may be freed. */
		smp_store_release(&waiter->queue, NULL);
	}
}

void hfi2_cancel_wait(struct hfi2_waiter *waiter)
{
	/* Pairs with hfi2_waitq_wake(): NULL means that it has done with the waiter. */
	struct hfi2_waitq *q = smp_load_acquire(&waiter->queue);

	if (!q)
		return;

	scoped_guard(spinlock_irqsave, &q->lock) {
		if (waiter->queue == q) {
			list_del_init(&waiter->link);
			WRITE_ONCE(waiter->queue, NULL);
		}
	}
}

/* Once this has held or shut the gate, nobody is in the middle of filling the queue. */
void hfi2_waitq_set_gate(struct hfi2_waitq *q, enum hfi2_gate gate)
{
	scoped_guard(spinlock_irqsave, &q->lock) {
		if (gate != q->gate && gate != HFI2_GATE_HELD)
			hfi2_waitq_wake(q, UINT_MAX);
		q->gate = gate;
	}
}
