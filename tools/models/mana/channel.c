// SPDX-License-Identifier: GPL-2.0-only
/* The hardware channel: the queues that carry commands and their replies, in order. */
#include "mana.h"

#define CHANNEL_PD	MANA_HW_DEVICE_CHANNEL

/* The driver has one command in flight, but sends the next once it has given up on that. */
#define MAX_WAITING	64

struct message {
	STAILQ_ENTRY(message) link;
	bool judged;		/* @fault is known */
	bool answered;		/* it waits only for a buffer */
	struct command_fault fault;
	struct command cmd;
};

static struct {
	struct wq sq, rq;
	struct timer delay;
	unsigned int waiting;
} channel;

static STAILQ_HEAD(, message) messages = STAILQ_HEAD_INITIALIZER(messages);

struct eq *channel_eq(void)
{
	return device.open ? channel.sq.cq->eq : NULL;
}

struct wq *channel_wq(bool is_sq)
{
	return is_sq ? &channel.sq : &channel.rq;
}

static bool is_silent(void)
{
	return device.halted || fault_firmware_dead();
}

static bool read_request(const struct wqe *wqe, struct command *cmd)
{
	enum roce_mr_fault fault;

	if (wqe->client != MANA_HW_CLIENT_24 || wqe->count != 1 ||
	    wqe->total < sizeof(cmd->hdr) || wqe->total > sizeof(cmd->bytes))
		return wqe_refuse(&channel.sq, wqe, "is not one buffer that holds a command");
	if (LOAD(wqe->channel.cq_id) != channel.sq.cq->object.id ||
	    LOAD(wqe->channel.sq_id) != channel.sq.id)
		return wqe_refuse(&channel.sq, wqe, "names other queues than the channel's");
	cmd->size = wqe->total;
	fault = roce_buffer_read(engine, CHANNEL_PD, wqe->sge, cmd->bytes);
	if (fault && fault != ROCE_MR_DMA_FAILED)
		wqe_refuse(&channel.sq, wqe, "has a bad buffer: %s", roce_mr_fault_name(fault));
	return !fault;
}

static void fetch_requests(void)
{
	struct wqe wqe;

	if (is_silent())
		channel.sq.fetched = channel.sq.rung;
	while (wq_take(&channel.sq, &wqe)) {
		struct message *message = zalloc(sizeof(*message));

		if (!wqe.malformed && channel.waiting < MAX_WAITING &&
		    read_request(&wqe, &message->cmd)) {
			STAILQ_INSERT_TAIL(&messages, message, link);
			channel.waiting++;
		} else {
			count("dropped", "commands");
			free(message);
		}
	}
	channel.sq.released = channel.sq.fetched;
}

/* Returns false if the driver has posted no buffer yet. */
static bool send_reply(const struct command *cmd)
{
	struct channel_cqe sent = {}, received = {};
	enum roce_mr_fault fault;
	struct wqe wqe;

	if (!wq_take(&channel.rq, &wqe))
		return false;
	channel.rq.released = channel.rq.fetched;
	if (wqe.malformed)
		return true;
	if (wqe.count != 1 || wqe.total < cmd->reply_size)
		return !wqe_refuse(&channel.rq, &wqe, "is not one buffer that holds the reply");
	wqe.sge[0].length = cmd->reply_size;
	fault = roce_buffer_write(engine, CHANNEL_PD, wqe.sge, cmd->reply_bytes);
	if (fault && fault != ROCE_MR_DMA_FAILED)
		wqe_refuse(&channel.rq, &wqe, "has a bad buffer: %s", roce_mr_fault_name(fault));
	if (fault)
		return true;
	STORE(received.offset, wqe.offset);
	STORE(received.length, cmd->reply_size);
	cq_write(&channel.sq, &sent);
	cq_post(&channel.rq, &received);
	return true;
}

static void delay_over(struct timer *timer)
{
	channel_kick();
}

/* Returns whether the message is done with. */
static bool advance(struct message *message)
{
	if (is_silent())
		return true;
	if (!message->judged) {
		message->judged = true;
		message->fault = command_fate(&message->cmd);
		if (message->fault.fate == COMMAND_DELAY)
			timer_set(&channel.delay, loop_now() + message->fault.value * NS_PER_MS);
	}
	if (channel.delay.pending)
		return false;
	if (!message->answered && !command_serve(&message->cmd, message->fault)) {
		cq_post(&channel.sq, &(struct channel_cqe){});
		return true;
	}
	message->answered = true;
	return send_reply(&message->cmd);
}

static void drop_oldest(void)
{
	struct message *message = STAILQ_FIRST(&messages);

	STAILQ_REMOVE_HEAD(&messages, link);
	free(message);
	channel.waiting--;
}

void channel_kick(void)
{
	fetch_requests();
	while (channel.waiting && advance(STAILQ_FIRST(&messages)))
		drop_oldest();
}

static struct pages one_page(u64 bus)
{
	struct pages pages = {
		.length = MANA_HW_PAGE_SIZE, .shift = MANA_HW_PAGE_SHIFT, .count = 1,
		.bus = zalloc(sizeof(bus)),
	};

	*pages.bus = bus;
	return pages;
}

static void introduce(struct eq *eq)
{
	const u32 values[INIT_KEYS_END] = {
		[INIT_CQ_ID] = channel.sq.cq->object.id,
		[INIT_RQ_ID] = channel.rq.id,
		[INIT_SQ_ID] = channel.sq.id,
		[INIT_DEPTH] = 1,
		[INIT_MAX_REQUEST] = MANA_HW_MAX_MESSAGE,
		[INIT_MAX_REPLY] = MANA_HW_MAX_MESSAGE,
		[INIT_CQS] = MAX_CQS,
		[INIT_PD] = CHANNEL_PD,
		[INIT_KEY] = function_key(MANA_HW_DEVICE_CHANNEL),
	};

	eq_post(eq, MANA_HW_EQE_INIT_EQ, field_put(INIT_EQ_ID, eq->object.id) |
					 field_put(INIT_EQ_PAGE, eq->out.ring.page->id));
	for (enum init_key key = INIT_CQ_ID; key < INIT_KEYS_END; key++)
		eq_post(eq, MANA_HW_EQE_INIT_DATA, field_put(SETTING_KEY, key) | values[key]);
	eq_post(eq, MANA_HW_EQE_INIT_DONE, 0);
}

bool channel_open(const u64 pages[MAILBOX_PAGES], unsigned int vector)
{
	struct object *page;
	struct eq *eq;
	struct cq *cq;

	for (int i = 0; i < MAILBOX_PAGES; i++)
		if (!dma_check(pages[i], MANA_HW_PAGE_SIZE, i <= MAILBOX_CQ, "a channel ring"))
			return false;
	function_register(MANA_HW_DEVICE_CHANNEL);
	page = object_at(KIND_PAGE, MANA_HW_DEVICE_CHANNEL);
	eq = eq_create(one_page(pages[MAILBOX_EQ]), MANA_HW_DEVICE_CHANNEL, vector);
	eq->object.inner = true;
	cq = cq_create(one_page(pages[MAILBOX_CQ]), eq, page, true);
	channel.rq = wq_make(ring_make(one_page(pages[MAILBOX_RQ]), "the channel's RQ", page),
			     GROUP_OF_CHANNEL * ROLES, false, cq);
	channel.sq = wq_make(ring_make(one_page(pages[MAILBOX_SQ]), "the channel's SQ", page),
			     (GROUP_OF_CHANNEL + 1) * ROLES, true, cq);
	channel.delay.expired = delay_over;
	device.open = true;
	introduce(eq);
	return true;
}

void channel_close(void)
{
	timer_cancel(&channel.delay);
	while (channel.waiting)
		drop_oldest();
	wq_close(&channel.sq);
	wq_close(&channel.rq);
}
