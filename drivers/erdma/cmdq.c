// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every command takes one slot of the ring, so the index in a reply names its
 * waiter, and nothing that the device can overwrite is read back.
 */

#include <linux/iopoll.h>

#include "cmdq.h"
#include "trace.h"

/* A waiter looks at the ring this often, in case an interrupt went missing. */
#define ERDMA_CMD_RECHECK	(HZ / 10)
/* Atomic callers may have interrupts off, and must stay clear of the watchdogs. */
#define ERDMA_CMD_SPIN_US	(2 * USEC_PER_SEC)
#define ERDMA_CMD_SPIN_STEP_US	10

struct erdma_waiter {
	struct erdma_request *req;
	struct completion done;
	int slot;	/* negative until the command is in the ring */
	int err;	/* -EINPROGRESS until there is an outcome */
	u8 status;
};

static unsigned int erdma_cmdq_slot(u32 index)
{
	return index / ERDMA_CMD_BLOCKS % ERDMA_CMD_SLOTS;
}

void erdma_cmdq_init(struct erdma_dev *dev)
{
	spin_lock_init(&dev->cmdq.lock);
	init_waitqueue_head(&dev->cmdq.room);
}

/* On failure too, the queue is for erdma_cmdq_free() to clean up. */
int erdma_cmdq_alloc(struct erdma_dev *dev)
{
	struct erdma_cmdq *cmdq = &dev->cmdq;
	int err;

	/* Inside the device's struct, these would double the size of its allocation. */
	cmdq->waiters = kcalloc(ERDMA_CMD_SLOTS, sizeof(*cmdq->waiters), GFP_KERNEL);
	if (!cmdq->waiters)
		return -ENOMEM;

	err = erdma_queue_alloc(dev, &cmdq->sq, ERDMA_CMD_DEPTH, ERDMA_BLOCK_SIZE,
				ERDMA_REG_CMD_SQ_DB);
	if (err)
		return err;
	err = erdma_queue_alloc(dev, &cmdq->cq, ERDMA_CMD_DEPTH, sizeof(struct erdma_reply),
				ERDMA_REG_CMD_CQ_DB);
	if (err)
		return err;
	err = erdma_eq_alloc(dev, &cmdq->eq, ERDMA_CMD_SLOTS, ERDMA_REG_EQ_DB(0));
	if (err)
		return err;

	erdma_queue_announce(dev, &cmdq->sq, ERDMA_REG_CMD_SQ_ADDR, ERDMA_REG_CMD_SQ_RECORD);
	erdma_queue_announce(dev, &cmdq->cq, ERDMA_REG_CMD_CQ_ADDR, ERDMA_REG_CMD_CQ_RECORD);
	writel(ERDMA_CMD_DEPTH, dev->func->regs + ERDMA_REG_CMD_DEPTH);
	erdma_queue_announce(dev, &cmdq->eq.queue, ERDMA_REG_CMD_EQ_ADDR, ERDMA_REG_CMD_EQ_RECORD);
	writel(ERDMA_CMD_SLOTS, dev->func->regs + ERDMA_REG_CMD_EQ_DEPTH);
	return 0;
}

void erdma_cmdq_free(struct erdma_dev *dev)
{
	erdma_queue_free(dev, &dev->cmdq.eq.queue);
	erdma_queue_free(dev, &dev->cmdq.cq);
	erdma_queue_free(dev, &dev->cmdq.sq);
	kfree(dev->cmdq.waiters);
}

static void erdma_cmdq_finish(struct erdma_cmdq *cmdq, unsigned int slot, int err)
{
	struct erdma_waiter *waiter = cmdq->waiters[slot];

	__clear_bit(slot, cmdq->busy);
	cmdq->waiters[slot] = NULL;
	if (waiter) {
		waiter->err = err;
		complete(&waiter->done);
	}
	if (wq_has_sleeper(&cmdq->room))
		wake_up_all(&cmdq->room);
}

static void erdma_cmdq_take_reply(struct erdma_dev *dev, const struct erdma_reply *reply)
{
	u8 status = FIELD_GET(ERDMA_CQE_STATUS, be32_to_cpu(reply->header));
	u32 index = be32_to_cpu(READ_ONCE(reply->index));
	unsigned int slot = erdma_cmdq_slot(index), i;
	struct erdma_waiter *waiter = dev->cmdq.waiters[slot];

	if (index % ERDMA_CMD_BLOCKS || !test_bit(slot, dev->cmdq.busy)) {
		dev_warn_ratelimited(erdma_device(dev), "reply to no command (index %u)\n", index);
		return;
	}

	if (waiter) {
		waiter->status = status;
		for (i = 0; i < ARRAY_SIZE(reply->result); i++)
			waiter->req->result[i] = (u64)be32_to_cpu(reply->result[i].high) << 32 |
						 be32_to_cpu(reply->result[i].low);
	}
	erdma_cmdq_finish(&dev->cmdq, slot, status ? -EREMOTEIO : 0);
}

static void erdma_cmdq_take_replies(struct erdma_dev *dev)
{
	struct erdma_cmdq *cmdq = &dev->cmdq;
	const struct erdma_reply *reply;
	unsigned int budget;

	for (budget = ERDMA_CMD_DEPTH; budget; budget--) {
		reply = hca_ring_entry(&cmdq->cq.ring, struct erdma_reply, cmdq->cq_index);
		if (!hca_ring_is_new(&cmdq->cq.ring, cmdq->cq_index,
				     READ_ONCE(reply->header) & cpu_to_be32(ERDMA_OWNER)))
			return;

		/* The rest of the entry is valid only once the owner bit is. */
		dma_rmb();
		erdma_cmdq_take_reply(dev, reply);
		cmdq->cq_index++;
	}
}

static void erdma_cmdq_arm_cq(const struct erdma_cmdq *cmdq)
{
	erdma_queue_ring(&cmdq->cq, ERDMA_CQ_DB_ARM |
			 FIELD_PREP(ERDMA_CQ_DB_ARM_COUNT, cmdq->events) |
			 FIELD_PREP(ERDMA_CQ_DB_EVENT_COUNT, cmdq->events) |
			 FIELD_PREP(ERDMA_CQ_DB_INDEX, cmdq->cq_index));
}

static void erdma_cmdq_service(struct erdma_dev *dev, bool interrupted)
{
	struct erdma_cmdq *cmdq = &dev->cmdq;
	unsigned int events = 0;

	lockdep_assert_held(&cmdq->lock);
	if (erdma_has_failed(dev))
		return;

	while (events < ERDMA_CMD_SLOTS && erdma_eq_next(&cmdq->eq))
		events++;
	erdma_cmdq_take_replies(dev);

	if (events) {
		cmdq->events++;
		erdma_cmdq_arm_cq(cmdq);
	}
	if (events || interrupted)
		erdma_eq_arm(&cmdq->eq);
}

void erdma_cmdq_interrupt(struct erdma_dev *dev)
{
	unsigned long flags;

	spin_lock_irqsave(&dev->cmdq.lock, flags);
	erdma_cmdq_service(dev, true);
	spin_unlock_irqrestore(&dev->cmdq.lock, flags);
}

/* Until this is called, waiters poll. */
void erdma_cmdq_arm(struct erdma_dev *dev)
{
	spin_lock_irq(&dev->cmdq.lock);
	WRITE_ONCE(dev->cmdq.armed, true);
	erdma_cmdq_arm_cq(&dev->cmdq);
	spin_unlock_irq(&dev->cmdq.lock);
}

/* Releases every waiter of a device that has just been marked as failed. */
void erdma_cmdq_abort(struct erdma_dev *dev)
{
	unsigned long flags;
	unsigned int slot;

	spin_lock_irqsave(&dev->cmdq.lock, flags);
	for_each_set_bit(slot, dev->cmdq.busy, ERDMA_CMD_SLOTS)
		erdma_cmdq_finish(&dev->cmdq, slot, -ENODEV);
	spin_unlock_irqrestore(&dev->cmdq.lock, flags);
}

static bool erdma_cmdq_has_room(const struct erdma_cmdq *cmdq)
{
	return !test_bit(erdma_cmdq_slot(READ_ONCE(cmdq->sq_index)), cmdq->busy);
}

static void erdma_cmdq_submit(struct erdma_cmdq *cmdq, struct erdma_waiter *waiter)
{
	const struct erdma_request *req = waiter->req;
	unsigned int slot = erdma_cmdq_slot(cmdq->sq_index);
	__le64 *entry = cmdq->sq.ring.entries + slot * ERDMA_CMD_SIZE;
	u16 end = cmdq->sq_index + ERDMA_CMD_BLOCKS;

	memset(entry, 0, ERDMA_CMD_SIZE);
	if (req->cmd)
		memcpy(entry, req->cmd, req->size);
	*entry = cpu_to_le64(FIELD_PREP(ERDMA_CMD_MORE_BLOCKS, ERDMA_CMD_BLOCKS - 1) |
			     FIELD_PREP(ERDMA_CMD_COOKIE, slot) |
			     FIELD_PREP(ERDMA_CMD_OPCODE, req->opcode) |
			     FIELD_PREP(ERDMA_CMD_END, end));

	waiter->slot = slot;
	cmdq->waiters[slot] = waiter;
	__set_bit(slot, cmdq->busy);
	WRITE_ONCE(cmdq->sq_index, end);
	erdma_queue_ring(&cmdq->sq, FIELD_PREP(ERDMA_WQ_DB_INDEX, end));
}

/* Takes a command as far as it can go now. Returns true if it has an outcome. */
static bool erdma_cmdq_advance(struct erdma_dev *dev, struct erdma_waiter *waiter, bool poll)
{
	unsigned long flags;
	bool done;

	spin_lock_irqsave(&dev->cmdq.lock, flags);
	if (poll)
		erdma_cmdq_service(dev, false);

	if (waiter->slot < 0) {
		if (erdma_has_failed(dev))
			waiter->err = -ENODEV;
		else if (erdma_cmdq_has_room(&dev->cmdq))
			erdma_cmdq_submit(&dev->cmdq, waiter);
	}
	done = waiter->err != -EINPROGRESS;
	spin_unlock_irqrestore(&dev->cmdq.lock, flags);
	return done;
}

/* The slot stays busy, since the device may yet read it and reply. */
static void erdma_cmdq_give_up(struct erdma_dev *dev, struct erdma_waiter *waiter)
{
	unsigned long flags;

	spin_lock_irqsave(&dev->cmdq.lock, flags);
	if (waiter->err == -EINPROGRESS) {
		if (waiter->slot >= 0)
			dev->cmdq.waiters[waiter->slot] = NULL;
		waiter->err = -ETIMEDOUT;
	}
	spin_unlock_irqrestore(&dev->cmdq.lock, flags);
}

static void erdma_cmdq_spin(struct erdma_dev *dev, struct erdma_waiter *waiter)
{
	bool done = erdma_cmdq_advance(dev, waiter, false);

	if (!done &&
	    read_poll_timeout_atomic(erdma_cmdq_advance, done, done, ERDMA_CMD_SPIN_STEP_US,
				     ERDMA_CMD_SPIN_US, false, dev, waiter, true))
		erdma_cmdq_give_up(dev, waiter);
}

static void erdma_cmdq_sleep(struct erdma_dev *dev, struct erdma_waiter *waiter)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(ERDMA_CMD_TIMEOUT_MS);
	struct erdma_cmdq *cmdq = &dev->cmdq;
	long nap = READ_ONCE(cmdq->armed) ? ERDMA_CMD_RECHECK : 1;
	bool poll = false;

	while (!erdma_cmdq_advance(dev, waiter, poll)) {
		if (time_after(jiffies, deadline)) {
			erdma_cmdq_give_up(dev, waiter);
			return;
		}

		if (waiter->slot < 0)
			wait_event_timeout(cmdq->room, erdma_cmdq_has_room(cmdq), nap);
		else if (wait_for_completion_timeout(&waiter->done, nap))
			return;

		if (pci_channel_offline(dev->func->pdev))
			erdma_fail(dev, "the PCI function is unreachable");
		poll = true;
	}
}

/*
 * Returns 0, -EREMOTEIO if the device refused, -ETIMEDOUT if it did not answer,
 * or -ENODEV if it has failed. See enum erdma_cmd_mode for what follows.
 */
int erdma_cmdq_run(struct erdma_dev *dev, struct erdma_request *req)
{
	struct erdma_waiter waiter = { .req = req, .slot = -1, .err = -EINPROGRESS };

	init_completion(&waiter.done);
	if (req->mode == ERDMA_CMD_ATOMIC)
		erdma_cmdq_spin(dev, &waiter);
	else
		erdma_cmdq_sleep(dev, &waiter);

	trace_erdma_command(dev, req->opcode, waiter.status, waiter.err);
	if (!waiter.err)
		return 0;

	/* Users can provoke ordinary refusals, which must not fill the log. */
	if (waiter.err == -EREMOTEIO && req->mode != ERDMA_CMD_VITAL) {
		dev_dbg(erdma_device(dev), "command %#05x refused with status %#x\n",
			req->opcode, waiter.status);
		return waiter.err;
	}

	if (waiter.err != -ENODEV)
		dev_err_ratelimited(erdma_device(dev), "command %#05x failed: %pe, status %#x\n",
				    req->opcode, ERR_PTR(waiter.err), waiter.status);
	if (req->mode != ERDMA_CMD_ATOMIC) {
		erdma_fail(dev, waiter.err == -EREMOTEIO ?
			   "a command that must succeed was refused" : "a command timed out");
		erdma_halt(dev);
	}
	return waiter.err;
}
