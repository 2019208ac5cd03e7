// SPDX-License-Identifier: GPL-2.0-only
/*
 * The command queue (CQP), and its completion queue (CCQ). An answer names the
 * slot of its command, and nothing that the device can overwrite is read back.
 */

#include <linux/iopoll.h>

#include "control.h"
#include "trace.h"

#define IRDMA_SLOTS		IRDMA_CMD_MAX_SLOTS
#define IRDMA_CCQ_SLOTS		(IRDMA_SLOTS + 2)
#define IRDMA_CCQ_THRESHOLD	16

#define IRDMA_CMD_TIMEOUT	(10 * HZ)
/* A waiter looks at the CCQ this often, in case an interrupt went missing. */
#define IRDMA_CMD_RECHECK	(HZ / 50)
/* Atomic callers may have interrupts off. */
#define IRDMA_CMD_SPIN_US	(100 * USEC_PER_MSEC)
#define IRDMA_CMD_STEP_US	10
#define IRDMA_SETUP_US		USEC_PER_SEC

/* Where answers are found. */
enum irdma_answers {
	IRDMA_BY_TAIL,		/* in a register, one command at a time */
	IRDMA_BY_EITHER,	/* the CCQ is being created: there, unless that is refused */
	IRDMA_BY_CCQ,
};

struct irdma_waiter {
	struct irdma_request *req;
	struct completion done;
	int slot;	/* negative until the command is in the ring */
	int err;	/* -EINPROGRESS until there is an outcome */
};

/* A command that nobody waits for, or no longer, keeps its slot until it is answered. */
struct irdma_slot {
	struct irdma_waiter *waiter;
	u8 opcode;
	bool busy;
};

/* What the device reads besides the two rings. */
struct irdma_cqp_page {
	struct irdma_cmd_setup setup;
	struct irdma_cq_shadow shadow;
};

/**
 * struct irdma_cqp - both queues
 * @ring: the commands
 * @ccq: the answers
 * @page: a struct irdma_cqp_page
 * @up: the device has taken @ring
 * @interrupts: answers raise one
 * @lock: guards the rest, and the contents of the above; disables interrupts
 * @answers: changes only while no command is under way
 * @head: how many commands have been posted
 * @next: the slot of @ccq that is read next
 * @odd_lap: whether that is on a lap without valid bits
 * @arms: how often @ccq has been armed
 * @slots: of @ring
 */
struct irdma_cqp {
	struct hca_ring ring;
	struct hca_ring ccq;
	struct hca_ring page;
	bool up;
	bool interrupts;
	spinlock_t lock; /* see above */
	enum irdma_answers answers;
	u32 head;
	u32 next;
	bool odd_lap;
	u8 arms;
	struct irdma_slot slots[IRDMA_SLOTS];
};

static struct irdma_cq_shadow *irdma_ccq_shadow(const struct irdma_cqp *cqp)
{
	return &((struct irdma_cqp_page *)cqp->page.entries)->shadow;
}

static void irdma_cqp_finish(struct irdma_dev *dev, u32 index, int err, u32 codes, u32 result)
{
	u16 major = err ? FIELD_GET(IRDMA_CODE_MAJOR, codes) : 0;
	u16 minor = FIELD_GET(IRDMA_CODE_MINOR, codes);
	struct irdma_slot *slot = &dev->cqp->slots[index];
	struct irdma_waiter *waiter = slot->waiter;

	trace_irdma_command(dev, slot->opcode, major, minor, err);
	slot->busy = false;
	slot->waiter = NULL;
	if (!waiter)
		return;

	waiter->req->major = major;
	waiter->req->minor = minor;
	waiter->req->result = result;
	waiter->err = err;
	complete(&waiter->done);
}

static void irdma_ccq_take(struct irdma_dev *dev, const struct irdma_cqe *cqe, u64 header)
{
	u32 index = FIELD_GET(IRDMA_CQE_INDEX, header);

	if (index >= IRDMA_SLOTS || !dev->cqp->slots[index].busy) {
		dev_warn_ratelimited(irdma_device(dev), "answer to no command (slot %u)\n", index);
		return;
	}

	irdma_cqp_finish(dev, index, header & IRDMA_CQE_FAILED ? -EREMOTEIO : 0,
			 lower_32_bits(header), le64_get_bits(cqe->detail, IRDMA_CQE_VALUE));
}

static void irdma_ccq_drain(struct irdma_dev *dev)
{
	struct irdma_cqp *cqp = dev->cqp;
	const struct irdma_cqe *cqe;
	unsigned int budget;
	u64 header;

	for (budget = IRDMA_CCQ_SLOTS; budget; budget--) {
		cqe = (struct irdma_cqe *)cqp->ccq.entries + cqp->next;
		header = le64_to_cpu(READ_ONCE(cqe->header));
		if (!(header & IRDMA_VALID) != cqp->odd_lap)
			return;

		/* The rest of the entry is valid only once its header is. */
		dma_rmb();
		irdma_ccq_take(dev, cqe, header);
		if (++cqp->next == IRDMA_CCQ_SLOTS) {
			cqp->next = 0;
			cqp->odd_lap = !cqp->odd_lap;
		}
		WRITE_ONCE(irdma_ccq_shadow(cqp)->consumed, cpu_to_le64(cqp->next));
	}
}

static void irdma_cqp_read_tail(struct irdma_dev *dev)
{
	struct irdma_cqp *cqp = dev->cqp;
	u32 last = (cqp->head - 1) % IRDMA_SLOTS, tail;

	if (!cqp->slots[last].busy)
		return;

	/* A function that has gone reads as all ones, which is no refusal. */
	tail = readl(dev->regs + dev->reg->cmd_tail);
	if (tail == U32_MAX)
		return;

	if (tail & IRDMA_CMD_TAIL_FAILED)
		irdma_cqp_finish(dev, last, -EREMOTEIO, readl(dev->regs + dev->reg->cmd_error), 0);
	else if (cqp->answers == IRDMA_BY_TAIL &&
		 FIELD_GET(IRDMA_CMD_TAIL_SLOT, tail) == cqp->head % IRDMA_SLOTS)
		irdma_cqp_finish(dev, last, 0, 0, 0);
}

static void irdma_cqp_collect(struct irdma_dev *dev)
{
	if (dev->cqp->answers != IRDMA_BY_TAIL)
		irdma_ccq_drain(dev);
	if (dev->cqp->answers != IRDMA_BY_CCQ)
		irdma_cqp_read_tail(dev);
}

/* An answer that came just before the arming raises no event, hence the second look. */
static void irdma_ccq_arm(struct irdma_dev *dev)
{
	struct irdma_cqp *cqp = dev->cqp;
	u64 arm;

	irdma_ccq_drain(dev);
	cqp->arms++;
	arm = IRDMA_ARM_ANY | FIELD_PREP(IRDMA_ARM_SEQUENCE, cqp->arms);
	WRITE_ONCE(irdma_ccq_shadow(cqp)->arm, cpu_to_le64(arm));
	writel(IRDMA_CMD_CQN, dev->regs + dev->reg->cq_arm);
	irdma_ccq_drain(dev);
}

void irdma_ccq_interrupt(struct irdma_dev *dev)
{
	unsigned long flags;

	spin_lock_irqsave(&dev->cqp->lock, flags);
	if (!irdma_has_failed(dev))
		irdma_ccq_arm(dev);
	spin_unlock_irqrestore(&dev->cqp->lock, flags);
}

/* Without interrupts, waiters poll. */
void irdma_ccq_use_interrupts(struct irdma_dev *dev, bool on)
{
	WRITE_ONCE(dev->cqp->interrupts, on);
	if (on)
		irdma_ccq_interrupt(dev);
}

/* Releases every waiter of a device that has just been marked as failed. */
void irdma_cqp_abort(struct irdma_dev *dev)
{
	struct irdma_cqp *cqp = dev->cqp;
	unsigned long flags;
	u32 i;

	/* Those that the device has yet to answer may still run, so they count as timed out. */
	spin_lock_irqsave(&cqp->lock, flags);
	for (i = 0; i < IRDMA_SLOTS; i++)
		if (cqp->slots[i].busy)
			irdma_cqp_finish(dev, i, -ETIMEDOUT, 0, 0);
	spin_unlock_irqrestore(&cqp->lock, flags);
}

/* One slot stays empty, or the device would take a full ring for an empty one. */
static bool irdma_cqp_has_room(const struct irdma_cqp *cqp)
{
	return !cqp->slots[cqp->head % IRDMA_SLOTS].busy &&
	       !cqp->slots[(cqp->head + 1) % IRDMA_SLOTS].busy;
}

static void irdma_cqp_post(struct irdma_dev *dev, struct irdma_waiter *waiter)
{
	const struct irdma_request *req = waiter->req;
	struct irdma_cqp *cqp = dev->cqp;
	union irdma_cmd *entry = hca_ring_entry(&cqp->ring, union irdma_cmd, cqp->head);
	u64 mark = FIELD_PREP(IRDMA_CMD_OP, req->opcode);
	unsigned int i;

	if (!(cqp->head & IRDMA_SLOTS))
		mark |= IRDMA_VALID;
	for (i = 0; i < ARRAY_SIZE(entry->words); i++)
		if (i != IRDMA_CMD_HEADER_WORD)
			entry->words[i] = req->cmd.words[i];
	/* The device may read ahead, and takes a valid header for a whole command. */
	dma_wmb();
	WRITE_ONCE(entry->words[IRDMA_CMD_HEADER_WORD],
		   req->cmd.words[IRDMA_CMD_HEADER_WORD] | cpu_to_le64(mark));

	waiter->slot = cqp->head++ % IRDMA_SLOTS;
	cqp->slots[waiter->slot] = (struct irdma_slot) { .opcode = req->opcode, .busy = true };
	if (req->mode == IRDMA_CMD_POSTED)
		waiter->err = 0;
	else
		cqp->slots[waiter->slot].waiter = waiter;
	writel(cqp->head % IRDMA_SLOTS, dev->regs + dev->reg->cmd_db);
}

/* Takes a command as far as it can go now. Returns true if it has an outcome. */
static bool irdma_cqp_advance(struct irdma_dev *dev, struct irdma_waiter *waiter, bool look)
{
	unsigned long flags;
	bool done;

	spin_lock_irqsave(&dev->cqp->lock, flags);
	if (look && !irdma_has_failed(dev))
		irdma_cqp_collect(dev);

	if (waiter->slot < 0) {
		if (irdma_has_failed(dev))
			waiter->err = -ENODEV;
		else if (irdma_cqp_has_room(dev->cqp))
			irdma_cqp_post(dev, waiter);
	}
	done = waiter->err != -EINPROGRESS;
	spin_unlock_irqrestore(&dev->cqp->lock, flags);
	return done;
}

static void irdma_cqp_give_up(struct irdma_dev *dev, struct irdma_waiter *waiter)
{
	unsigned long flags;

	spin_lock_irqsave(&dev->cqp->lock, flags);
	if (waiter->err == -EINPROGRESS) {
		if (waiter->slot >= 0)
			dev->cqp->slots[waiter->slot].waiter = NULL;
		waiter->err = waiter->slot >= 0 ? -ETIMEDOUT : -EBUSY;
	}
	spin_unlock_irqrestore(&dev->cqp->lock, flags);
}

static void irdma_cqp_spin(struct irdma_dev *dev, struct irdma_waiter *waiter)
{
	bool done = irdma_cqp_advance(dev, waiter, false);

	if (!done && read_poll_timeout_atomic(irdma_cqp_advance, done, done, IRDMA_CMD_STEP_US,
					      IRDMA_CMD_SPIN_US, false, dev, waiter, true))
		irdma_cqp_give_up(dev, waiter);
}

static void irdma_cqp_sleep(struct irdma_dev *dev, struct irdma_waiter *waiter)
{
	unsigned long deadline = jiffies + IRDMA_CMD_TIMEOUT;
	bool look = false, late = false;

	/* The last look comes after the deadline, so a stalled host blames no device. */
	while (!irdma_cqp_advance(dev, waiter, look)) {
		if (late) {
			irdma_cqp_give_up(dev, waiter);
			return;
		}

		if (waiter->slot < 0 || !READ_ONCE(dev->cqp->interrupts))
			usleep_range(5 * IRDMA_CMD_STEP_US, 20 * IRDMA_CMD_STEP_US);
		else if (wait_for_completion_timeout(&waiter->done, IRDMA_CMD_RECHECK))
			return;

		late = time_after(jiffies, deadline) || pci_channel_offline(dev->parent->pdev);
		look = true;
	}
}

static bool irdma_refusal_is_fatal(const struct irdma_request *req)
{
	return req->mode == IRDMA_CMD_VITAL ||
	       (req->major == IRDMA_MAJOR_COMMAND && req->minor == IRDMA_MINOR_FATAL);
}

/*
 * Returns 0, -EREMOTEIO if the device refused, -ETIMEDOUT if it did not answer,
 * -ENODEV if it had failed before, or -EBUSY if the ring stayed full.
 */
int irdma_cqp_run(struct irdma_dev *dev, struct irdma_request *req)
{
	struct irdma_waiter waiter = { .req = req, .slot = -1, .err = -EINPROGRESS };
	bool atomic = req->mode == IRDMA_CMD_ATOMIC || req->mode == IRDMA_CMD_POSTED;

	init_completion(&waiter.done);
	if (atomic)
		irdma_cqp_spin(dev, &waiter);
	else
		irdma_cqp_sleep(dev, &waiter);
	if (!waiter.err || irdma_has_failed(dev))
		return waiter.err;

	/* Users can provoke ordinary refusals, which must not fill the log. */
	if (waiter.err == -EREMOTEIO && !irdma_refusal_is_fatal(req)) {
		dev_dbg(irdma_device(dev), "command %#04x refused with %#x, %#x\n", req->opcode,
			req->major, req->minor);
		return waiter.err;
	}

	dev_err_ratelimited(irdma_device(dev), "command %#04x failed: %pe, with %#x, %#x\n",
			    req->opcode, ERR_PTR(waiter.err), req->major, req->minor);
	if (waiter.err == -EREMOTEIO)
		irdma_fail(dev, "a command that must succeed was refused");
	else if (!atomic)
		irdma_fail(dev, "a command timed out");
	return waiter.err;
}

static void irdma_cqp_name_setup(struct irdma_dev *dev, dma_addr_t setup)
{
	writel(upper_32_bits(setup), dev->regs + dev->reg->cmd_setup_high);
	writel(lower_32_bits(setup), dev->regs + dev->reg->cmd_setup_low);
}

static const u8 irdma_protocols[] = {
	[IRDMA_ROCE] = IRDMA_PROTOCOL_ROCE,
	[IRDMA_IWARP] = IRDMA_PROTOCOL_IWARP,
};

static int irdma_cqp_set_up(struct irdma_dev *dev)
{
	struct irdma_cqp *cqp = dev->cqp;
	struct irdma_cqp_page *page = cqp->page.entries;
	u32 protocol = 0, profile = 0, status;

	switch (dev->gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		protocol = irdma_protocols[dev->transport];
		profile = IRDMA_PROFILE_DEFAULT;
		break;
	}
	page->setup = (struct irdma_cmd_setup) {
		.config = cpu_to_le64(FIELD_PREP(IRDMA_SETUP_LOG_SLOTS, ilog2(IRDMA_SLOTS) - 1) |
				      FIELD_PREP(IRDMA_SETUP_PROTOCOL, protocol)),
		.ring = cpu_to_le64(cqp->ring.dma),
		.profile = le64_encode_bits(profile, IRDMA_SETUP_PROFILE),
		.version = le64_encode_bits(dev->gen - 1, IRDMA_SETUP_GENERATION),
	};
	writel(0, dev->regs + dev->reg->cmd_tail);
	writel(0, dev->regs + dev->reg->cmd_db);
	writel(0, dev->regs + dev->reg->cmd_status);
	irdma_cqp_name_setup(dev, cqp->page.dma);

	if (readl_poll_timeout(dev->regs + dev->reg->cmd_status, status, status,
			       10 * IRDMA_CMD_STEP_US, IRDMA_SETUP_US)) {
		irdma_fail(dev, "the command queue does not start");
		return -ETIMEDOUT;
	}

	cqp->up = status & IRDMA_CMD_STATUS_UP;
	if (cqp->up && !(status & IRDMA_CMD_STATUS_FAILED))
		return 0;

	dev_err(irdma_device(dev), "the command queue is refused with %#x\n",
		readl(dev->regs + dev->reg->cmd_error));
	return -EREMOTEIO;
}

int irdma_cqp_start(struct irdma_dev *dev)
{
	struct irdma_cqp *cqp = kvzalloc(sizeof(*cqp), GFP_KERNEL);

	if (!cqp)
		return -ENOMEM;
	spin_lock_init(&cqp->lock);
	dev->cqp = cqp;

	return hca_ring_alloc(&cqp->ring, irdma_device(dev), IRDMA_SLOTS,
			      sizeof(union irdma_cmd)) ?:
	       irdma_dma_alloc(dev, &cqp->ccq, IRDMA_CCQ_SLOTS * sizeof(struct irdma_cqe)) ?:
	       irdma_dma_alloc(dev, &cqp->page, sizeof(struct irdma_cqp_page)) ?:
	       irdma_cqp_set_up(dev);
}

void irdma_cqp_stop(struct irdma_dev *dev)
{
	struct irdma_cqp *cqp = dev->cqp;
	u32 status;

	if (!cqp)
		return;

	if (cqp->up && !irdma_has_failed(dev)) {
		irdma_cqp_name_setup(dev, 0);
		if (readl_poll_timeout(dev->regs + dev->reg->cmd_status, status,
				       !(status & IRDMA_CMD_STATUS_UP), 10 * IRDMA_CMD_STEP_US,
				       IRDMA_SETUP_US))
			irdma_fail(dev, "the command queue does not stop");
	}

	irdma_dma_free(dev, &cqp->page);
	irdma_dma_free(dev, &cqp->ccq);
	irdma_dma_free(dev, &cqp->ring);
	kvfree(cqp);
}

static struct irdma_cq_desc irdma_ccq_desc(const struct irdma_cqp *cqp)
{
	return (struct irdma_cq_desc) {
		.id = IRDMA_CMD_CQN,
		.entries = IRDMA_CCQ_SLOTS,
		.threshold = IRDMA_CCQ_THRESHOLD,
		.ring.start = cqp->ccq.dma,
		.shadow = cqp->page.dma + offsetof(struct irdma_cqp_page, shadow),
	};
}

int irdma_ccq_start(struct irdma_dev *dev)
{
	struct irdma_cq_desc desc = irdma_ccq_desc(dev->cqp);
	int err;

	dev->cqp->answers = IRDMA_BY_EITHER;
	err = irdma_cmd_create_cq(dev, &desc);
	dev->cqp->answers = err ? IRDMA_BY_TAIL : IRDMA_BY_CCQ;
	return err;
}

/* Destroying the CEQs has waited out every command that was only posted. */
void irdma_ccq_stop(struct irdma_dev *dev)
{
	struct irdma_cq_desc desc;

	if (!dev->cqp || dev->cqp->answers != IRDMA_BY_CCQ)
		return;

	desc = irdma_ccq_desc(dev->cqp);
	dev->cqp->answers = IRDMA_BY_TAIL;
	irdma_cmd_destroy_cq(dev, &desc);
}
