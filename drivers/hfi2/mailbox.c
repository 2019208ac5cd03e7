// SPDX-License-Identifier: GPL-2.0-only
/* Carries messages to and from JKR's firmware, and matches replies with their requests. */
#include "cport.h"

#define HEADER_BYTES	8
#define PATIENCE	(5 * HZ)
#define POLL_PERIOD	(HZ / 10)
#define MAX_REQUESTS	64
#define MAX_ROUNDS	16

/* A reply repeats these. */
#define CALL_NAME	(CPORT_HDR_ID | CPORT_HDR_OPCODE)

struct call {
	struct list_head link;
	u64 name;
	void *buffer;
	size_t room;
	int result;
	bool done;
};

/* Any context. The interrupt comes again only after no bit has been pending. */
void hfi2_mailbox_poll(struct hfi2_cport *cport)
{
	unsigned long flags;

	spin_lock_irqsave(&cport->lock, flags);
	for (int round = 0; cport->open && round < MAX_ROUNDS; round++) {
		u64 pending = hfi2_read(cport->dev, JKR_REG_MBOX_PENDING);

		if (!pending || pending == U64_MAX)
			break;
		hfi2_write(cport->dev, JKR_REG_MBOX_ACK, pending);
		if (pending & CPORT_FULL)
			queue_work(cport->wq, &cport->receive);
		if (pending & CPORT_EMPTY) {
			WRITE_ONCE(cport->may_send, true);
			wake_up_all(&cport->wait);
		}
	}
	spin_unlock_irqrestore(&cport->lock, flags);
}

/* Looks at the mailbox meanwhile, in case an interrupt is lost. */
static int await_flag(struct hfi2_cport *cport, const bool *flag)
{
	unsigned long deadline = jiffies + PATIENCE;

	while (!READ_ONCE(*flag)) {
		if (hfi2_has_failed(cport->dev) || !READ_ONCE(cport->open))
			return -ENODEV;
		if (time_is_before_jiffies(deadline))
			return -ETIMEDOUT;
		if (!wait_event_timeout(cport->wait, READ_ONCE(*flag), POLL_PERIOD))
			hfi2_mailbox_poll(cport);
	}
	return 0;
}

/* Returns the word at @offset of a message. */
static u64 word_at(u64 header, const void *payload, size_t length, size_t offset)
{
	__le64 word = 0;

	if (!offset)
		return header;
	offset -= HEADER_BYTES;
	memcpy(&word, payload + offset, min(length - offset, sizeof(word)));
	return le64_to_cpu(word);
}

static int send_fragment(struct hfi2_cport *cport, u64 header, const void *payload, size_t length,
			 size_t first)
{
	size_t left = HEADER_BYTES + length - first, bytes = min_t(size_t, left, CPORT_MBOX_SIZE);
	struct hfi2_dev *dev = cport->dev;
	int err;

	err = hfi2_has_failed(dev) ? -ENODEV : await_flag(cport, &cport->may_send);
	if (err == -ETIMEDOUT)
		hfi2_fail(dev, "the firmware does not empty its mailbox");
	if (err)
		return err;
	WRITE_ONCE(cport->may_send, false);

	hfi2_write(dev, JKR_REG_FRAGMENT_OUT,
		   FIELD_PREP(CPORT_FRAGMENT_TYPE, CPORT_TYPE_MESSAGE) |
		   FIELD_PREP(CPORT_FRAGMENT_LENGTH, bytes) |
		   FIELD_PREP(CPORT_FRAGMENT_INDEX, first / CPORT_MBOX_SIZE) |
		   (first ? 0 : CPORT_FRAGMENT_FIRST) | (bytes < left ? 0 : CPORT_FRAGMENT_LAST));
	for (size_t done = 0; done < bytes; done += 8)
		hfi2_write(dev, JKR_REG_MBOX_OUT(done / 8),
			   word_at(header, payload, length, first + done));
	hfi2_write(dev, JKR_REG_MBOX_RING, CPORT_FULL);
	return 0;
}

/* Fills in the header's length and number. */
int hfi2_mailbox_send(struct hfi2_cport *cport, u64 header, const void *payload, size_t length)
{
	int err = 0;

	mutex_lock(&cport->send_lock);
	u64p_replace_bits(&header, HEADER_BYTES + length, CPORT_HDR_LENGTH);
	u64p_replace_bits(&header, cport->seq++ & FIELD_MAX(CPORT_HDR_SEQ), CPORT_HDR_SEQ);
	for (size_t first = 0; first < HEADER_BYTES + length && !err; first += CPORT_MBOX_SIZE)
		err = send_fragment(cport, header, payload, length, first);
	mutex_unlock(&cport->send_lock);
	return err;
}

static struct call *find_call(struct hfi2_cport *cport, u64 header)
{
	struct call *call;

	list_for_each_entry(call, &cport->calls, link)
		if (call->name == (header & CALL_NAME))
			return call;
	return NULL;
}

static int add_call(struct hfi2_cport *cport, struct call *call, enum cport_opcode opcode)
{
	int err = -EBUSY;

	spin_lock_irq(&cport->lock);
	for (int tries = 0; err && tries <= U8_MAX; tries++) {
		call->name = FIELD_PREP(CPORT_HDR_OPCODE, opcode) |
			     FIELD_PREP(CPORT_HDR_ID, cport->next_id++);
		err = find_call(cport, call->name) ? -EBUSY : 0;
	}
	if (!err)
		list_add_tail(&call->link, &cport->calls);
	spin_unlock_irq(&cport->lock);
	return err;
}

/* Sends @length bytes of @buffer, puts the reply in their place, and returns its length. */
int hfi2_mailbox_call(struct hfi2_cport *cport, enum cport_opcode opcode, u8 port, void *buffer,
		      size_t length, size_t room)
{
	struct call call = { .buffer = buffer, .room = room };
	int err;

	err = add_call(cport, &call, opcode);
	if (err)
		return err;
	err = hfi2_mailbox_send(cport, call.name | CPORT_HDR_REQUEST |
				FIELD_PREP(CPORT_HDR_PORT, port), buffer, length) ?:
	      await_flag(cport, &call.done);

	spin_lock_irq(&cport->lock);
	list_del(&call.link);
	spin_unlock_irq(&cport->lock);

	if (err == -ETIMEDOUT)
		dev_err_ratelimited(hfi2_device(cport->dev),
				    "the firmware does not answer opcode %u\n", opcode);
	return err ?: call.result;
}

static void take_reply(struct hfi2_cport *cport, const struct hfi2_message *reply)
{
	u8 status = FIELD_GET(CPORT_HDR_STATUS, reply->header);
	struct call *call;

	spin_lock_irq(&cport->lock);
	call = find_call(cport, reply->header);
	if (call && !call->done) {
		call->result = status ? -EIO : (int)min(reply->length, call->room);
		if (!status)
			memcpy(call->buffer, reply->payload, call->result);
		WRITE_ONCE(call->done, true);
		wake_up_all(&cport->wait);
	}
	spin_unlock_irq(&cport->lock);

	if (!call || status)
		dev_warn_ratelimited(hfi2_device(cport->dev), "%s reply %#llx, status %u\n",
				     call ? "negative" : "late or stray", reply->header, status);
}

static void take_request(struct hfi2_cport *cport, const struct hfi2_message *request)
{
	struct hfi2_message *copy;
	bool taken;

	/* It was meant for an earlier driver, whose session we are ending. */
	if (!READ_ONCE(cport->in_session))
		return;

	copy = kmemdup(request, sizeof(*request), GFP_KERNEL);
	spin_lock_irq(&cport->lock);
	taken = copy && cport->open && cport->num_requests < MAX_REQUESTS;
	if (taken) {
		list_add_tail(&copy->link, &cport->requests);
		cport->num_requests++;
		queue_work(cport->wq, &cport->serve);
	}
	spin_unlock_irq(&cport->lock);
	if (taken)
		return;

	kfree(copy);
	/* It may have been the only word of a change, and a trap waits for its repress. */
	if (READ_ONCE(cport->open))
		hfi2_fail(cport->dev, "no room for a request of the firmware's");
}

/* Returns the firmware's oldest request, which the caller frees, or NULL. */
struct hfi2_message *hfi2_mailbox_next(struct hfi2_cport *cport)
{
	struct hfi2_message *request;

	spin_lock_irq(&cport->lock);
	request = list_first_entry_or_null(&cport->requests, struct hfi2_message, link);
	if (request) {
		list_del(&request->link);
		cport->num_requests--;
	}
	spin_unlock_irq(&cport->lock);
	return request;
}

/* Adds the mailbox to the message so far. Returns false if it does not belong there. */
static bool read_fragment(struct hfi2_cport *cport, u64 fragment)
{
	size_t bytes = FIELD_GET(CPORT_FRAGMENT_LENGTH, fragment);
	struct hfi2_message *message = &cport->incoming;
	size_t first = cport->received;

	if (fragment & CPORT_FRAGMENT_FIRST) {
		memset(message, 0, sizeof(*message));
		first = 0;
	} else if (!first) {
		return false;
	}
	if (bytes > CPORT_MBOX_SIZE || first % 8 || first + bytes < HEADER_BYTES ||
	    first + bytes > HEADER_BYTES + sizeof(message->payload))
		return false;

	for (size_t done = 0; done < bytes; done += 8) {
		u64 word = hfi2_read(cport->dev, JKR_REG_MBOX_IN(done / 8));

		if (first + done)
			message->payload[(first + done) / 8 - 1] = cpu_to_le64(word);
		else
			message->header = word;
	}
	cport->received = first + bytes;
	return true;
}

static void receive(struct work_struct *work)
{
	struct hfi2_cport *cport = container_of(work, struct hfi2_cport, receive);
	u64 fragment = hfi2_read(cport->dev, JKR_REG_FRAGMENT_IN);
	struct hfi2_message *message = &cport->incoming;
	bool sound = read_fragment(cport, fragment);
	size_t length = FIELD_GET(CPORT_HDR_LENGTH, message->header);

	hfi2_write(cport->dev, JKR_REG_MBOX_RING, CPORT_EMPTY);
	if (sound && !(fragment & CPORT_FRAGMENT_LAST))
		return;

	sound = sound && length >= HEADER_BYTES && length <= cport->received;
	cport->received = 0;
	if (!sound) {
		dev_warn_ratelimited(hfi2_device(cport->dev),
				     "dropping a malformed message %#llx, fragment %#llx\n",
				     message->header, fragment);
		WRITE_ONCE(cport->stale, true);
		return;
	}
	message->length = length - HEADER_BYTES;
	if (message->header & CPORT_HDR_REQUEST)
		take_request(cport, message);
	else
		take_reply(cport, message);
}

void hfi2_mailbox_init(struct hfi2_cport *cport)
{
	mutex_init(&cport->send_lock);
	spin_lock_init(&cport->lock);
	INIT_LIST_HEAD(&cport->calls);
	INIT_LIST_HEAD(&cport->requests);
	init_waitqueue_head(&cport->wait);
	INIT_WORK(&cport->receive, receive);
}

static void pass_grant_on(struct hfi2_dev *dev)
{
	hfi2_write(dev, JKR_REG_MBOX_ENABLE, 0);
	hfi2_write(dev, JKR_REG_MBOX_STATUS, CPORT_EMPTY);
}

void hfi2_mailbox_open(struct hfi2_cport *cport)
{
	struct hfi2_dev *dev = cport->dev;

	/* After a crash, the grant has gone with the driver that held it. */
	if (hfi2_read(dev, JKR_REG_MBOX_ENABLE) &&
	    !(hfi2_read(dev, JKR_REG_MBOX_STATUS) & CPORT_EMPTY))
		pass_grant_on(dev);

	spin_lock_irq(&cport->lock);
	WRITE_ONCE(cport->open, true);
	spin_unlock_irq(&cport->lock);
	hfi2_write(dev, JKR_REG_MBOX_ENABLE, CPORT_EMPTY | CPORT_FULL);
	hfi2_irq_enable(dev, JKR_INT_CPORT, true);
	hfi2_mailbox_poll(cport);
}

/* Ends every wait. The caller has seen to it that only the workqueue still sends. */
void hfi2_mailbox_close(struct hfi2_cport *cport)
{
	struct hfi2_message *request;

	hfi2_irq_enable(cport->dev, JKR_INT_CPORT, false);
	hfi2_mailbox_poll(cport);
	spin_lock_irq(&cport->lock);
	WRITE_ONCE(cport->open, false);
	spin_unlock_irq(&cport->lock);
	drain_workqueue(cport->wq);
	while ((request = hfi2_mailbox_next(cport)))
		kfree(request);

	/* If the firmware still has our last fragment, it grants again when it is done. */
	if (cport->may_send)
		pass_grant_on(cport->dev);
	else
		hfi2_write(cport->dev, JKR_REG_MBOX_ENABLE, 0);
}
