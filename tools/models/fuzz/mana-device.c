// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: a driver gone wild, on a device with QPs of every kind and an
 * Ethernet port. The model may record violations, but must stay sound, and write
 * only where the IOMMU lets it.
 *
 * Random bytes would hardly ever have the right handles and sequence numbers. So
 * a step starts from a good command or entry, and its body says which bytes to flip.
 */
#include <assert.h>

#include "core/net.h"
#include "fuzz.h"
#include "guest.h"
#include "mana/mana.h"

#define AT(page)	((page) * MANA_HW_PAGE_SIZE)
#define WORDS(handle)	(u32)(handle), (u32)((handle) >> 32)
#define MAX_SAMPLES	96
#define SAMPLE_SIZE	640
#define QPS		4
#define OWNERS		WORDS(adapter), WORDS(pd), WORDS(cq), WORDS(cq)
#define LIMITS		MANA_HW_DEVICE_RDMA, 1, 1, 1, 1

/* Guest memory, by page. Bus addresses are small, so that mutations find them. */
enum {
	UNMAPPED,
	DATA,
	MESSAGES,
	OUTPUT,		/* all EQs and CQs share it, as nothing reads them */
	ENTRIES,	/* likewise all work queues, as each entry is read at its doorbell */
	TRAILER,
	READ_ONLY,
	PAGES
};

enum action {
	COMMAND,
	SEND,
	RECEIVE,
	TRANSMIT,
	FRAME,
	REGISTER,
	STORE_BYTES,
	ACTIONS
};

static u8 *ram;
static u8 samples[MAX_SAMPLES][SAMPLE_SIZE];
static unsigned int sample_count;
static u64 qps[QPS], port_sq, port_rq;
static u32 dma_key, fast_key, user_key;

static void flip(u8 *bytes, size_t size, const struct step *step)
{
	for (size_t i = 1; step && i + 1 < step->len; i += 2)
		bytes[step->body[i] % size] ^= step->body[i + 1];
}

static void ring(u32 page, u32 doorbell, u64 value)
{
	model.write(REGS_BAR, DOORBELLS_AT + AT(page) + doorbell, sizeof(value), value);
}

static void post(const struct wq *wq, void *entry, u32 size, const struct step *step)
{
	if (!wq->ring.size)
		return;
	flip(entry, size, step);
	for (u32 i = 0; i < size; i++)
		ram[AT(ENTRIES) + (wq->rung + i) % MANA_HW_PAGE_SIZE] = ((u8 *)entry)[i];
	ring(wq->ring.page->id, wq->is_sq ? MANA_HW_DB_SQ : MANA_HW_DB_RQ,
	     (u64)(wq->rung + size) << 32 | wq->id);
}

static void post_receive(const struct wq *rq, u32 psn, u32 addr, u32 key, const struct step *step)
{
	u32 entry[] = { 0, MANA_HW_CLIENT_8 << 8 | 1, psn, 0, addr, 0, key, MANA_HW_PAGE_SIZE };

	post(rq, entry, sizeof(entry), step);
}

/* Returns the first 8 bytes of the results. */
static u64 send_command(const u8 *request, u32 size)
{
	const struct wq *sq = channel_wq(true);
	u32 key = function_key(MANA_HW_DEVICE_CHANNEL);
	u32 entry[16] = {
		0, MANA_HW_CLIENT_24 << 8 | 1, [6] = sq->cq->object.id, sq->id,
		AT(MESSAGES), 0, key, size
	};
	const struct wq *rq = channel_wq(false);

	memcpy(ram + AT(MESSAGES), request, size);
	post(sq, entry, sizeof(entry), NULL);
	post_receive(rq, 0, AT(MESSAGES), key, NULL);
	return load_le(ram + AT(MESSAGES) + sizeof(struct mana_hw_reply), sizeof(u64));
}

static const u8 *add_sample(u32 code, u16 type, u16 version, const u32 *body, size_t len)
{
	struct mana_hw_request hdr = {
		.request = { .command = code, .version = version, .size = sizeof(hdr) + len },
		.reply = { .command = code, .version = 1, .size = SAMPLE_SIZE },
		.device.type = type ?: code >> 16,
	};

	assert(sample_count < MAX_SAMPLES);
	memcpy(samples[sample_count], &hdr, sizeof(hdr));
	memcpy(samples[sample_count] + sizeof(hdr), body, len);
	return samples[sample_count++];
}

static u64 run(const u8 *sample)
{
	u64 result = send_command(sample, load_le(sample + 12, sizeof(u32)));

	/* A mistake here would leave the fuzzer with nothing to work on. */
	assert(!load_le(ram + AT(MESSAGES) + offsetof(struct mana_hw_reply, status), sizeof(u32)));
	return result;
}

/* A command whose body is these 32-bit words, of a little-endian host. */
#define SAMPLE(name, type, version, ...) \
	add_sample(MANA_HW_CMD_##name, type, version, (u32[]) { __VA_ARGS__ }, \
		   sizeof((u32[]) { __VA_ARGS__ }))
#define RUN(name, ...)	run(SAMPLE(name, 0, 1, __VA_ARGS__))

static u64 region(u32 page, u32 extra)
{
	u64 handle = extra ? RUN(CREATE_REGION, AT(1) + extra, 0, 0, 0, 2, 2, AT(page), 0,
				 AT(TRAILER), 0) :
			     RUN(CREATE_REGION, AT(1), 0, 0, 0, 1, 1, AT(page), 0);

	/* A few such samples will do. */
	sample_count -= sample_count > 8;
	return handle;
}

static u32 last_key(void)
{
	return load_le(ram + AT(MESSAGES) + offsetof(struct mana_hw_create_mr_reply, lkey), 4);
}

static void open_channel(void)
{
	const u32 pages[MAILBOX_PAGES] = { OUTPUT, OUTPUT, ENTRIES, ENTRIES };
	u8 text[MAILBOX_SIZE] = { [MAILBOX_CONTROL] = MAILBOX_OPEN };

	for (int i = 0; i < MAILBOX_PAGES; i++)
		text[i * MAILBOX_PAGE_BYTES] = pages[i];
	for (int at = 0; at < MAILBOX_SIZE; at += sizeof(u32))
		model.write(REGS_BAR, MAILBOX_AT + at, sizeof(u32),
			    load_le(text + at, sizeof(u32)));
}

static u32 start_device(u32 type)
{
	u64 ring_region = region(OUTPUT, 0);

	run(add_sample(MANA_HW_CMD_REGISTER_DEVICE, type, 1, &type, 0));
	return run(SAMPLE(CREATE_EQ, type, 1, MANA_HW_QUEUE_EQ, 0, type, type, WORDS(ring_region),
			  0, AT(1), 3, 1, 0, 0, 0, 0));
}

static u64 create_wq(u64 vport, u32 type, u32 eq)
{
	u64 entries = region(ENTRIES, 0), completions = region(OUTPUT, 0);

	RUN(CREATE_WQ, WORDS(vport), type, 0, WORDS(entries), WORDS(completions), AT(1), AT(1), 0,
	    eq);
	return load_le(ram + AT(MESSAGES) + offsetof(struct mana_hw_create_wq_reply, handle), 8);
}

static void create_port(void)
{
	u32 eq = start_device(MANA_HW_DEVICE_ETHERNET);
	u64 vport;

	RUN(QUERY_VPORT, 0);
	vport = load_le(ram + AT(MESSAGES) + offsetof(struct query_vport_reply, handle), 8);
	RUN(BIND_VPORT, WORDS(vport), MANA_HW_DEVICE_ETHERNET, MANA_HW_DEVICE_ETHERNET);
	port_sq = create_wq(vport, MANA_HW_QUEUE_SQ, eq);
	port_rq = create_wq(vport, MANA_HW_QUEUE_RQ, eq);
	RUN(STEER, WORDS(vport), 112 << 16 | 64, 1, 0, 0x10101, WORDS(port_rq), [145] = 0);
	SAMPLE(FENCE_RQ, 0, 1, WORDS(port_rq));
	SAMPLE(DESTROY_WQ, 0, 1, MANA_HW_QUEUE_RQ, 0, WORDS(port_rq));
}

/* The MAC and the only GID are 0, so a path of zeroes leads back to this device. */
static void connect_to_itself(u64 adapter, u64 handle)
{
	static const u32 masks[][3] = {
		[ROCE_QP_RC] = { 0x39, 0x129181, 0x12e01 },
		[ROCE_QP_UD] = { 0x71, 0x01, 0x10001 },
		[ROCE_QP_UC] = { 0x39, 0x101181, 0x10001 },
	};
	const struct qp *qp = object_find(KIND_QP, handle);

	for (u32 state = ROCE_QP_INIT; state <= ROCE_QP_RTS; state++)
		run(SAMPLE(MODIFY_QP, 0, 3, WORDS(adapter), WORDS(handle),
			   masks[qp->type][state - 1], 0, state, 1, 0, 0, qp->qpn, 2, 7, 0, 1,
			   [27] = 0x202, ROCE_UDP_PORT << 16, [33] = 6, 0x20e, 0));
	SAMPLE(DESTROY_QP, 0, 1, WORDS(adapter), WORDS(handle));
}

static void create_qps(u64 adapter, u64 pd, u64 cq)
{
	u64 r[14];

	store_le(ram + AT(TRAILER), sizeof(u64), 16ULL << 32 | MANA_HW_ROLLBACK_MAGIC);
	for (size_t i = 0; i < ARRAY_SIZE(r); i++)
		r[i] = region(ENTRIES, i ? 0 : sizeof(struct mana_hw_rollback));
	qps[0] = RUN(CREATE_RC_QP, OWNERS, WORDS(r[0]), WORDS(r[1]), 0, 0, WORDS(r[2]),
		     WORDS(r[3]), [22] = MANA_HW_RC_NO_MEMORY_SQ, 0, LIMITS, 0);
	qps[1] = RUN(CREATE_RC_QP, OWNERS, WORDS(r[4]), WORDS(r[5]), WORDS(r[6]), WORDS(r[7]),
		     WORDS(r[8]), [22] = MANA_HW_RC_FIXED_SQE, 0, LIMITS, 2);
	qps[2] = RUN(CREATE_UC_QP, OWNERS, WORDS(r[9]), WORDS(r[10]), WORDS(r[11]), 0, 0, LIMITS,
		     0);
	qps[3] = RUN(CREATE_UD_QP, OWNERS, WORDS(r[12]), WORDS(r[13]), MANA_HW_UD_PLAIN, LIMITS);
	for (int i = 0; i < QPS; i++)
		connect_to_itself(adapter, qps[i]);
}

static void create_rdma(void)
{
	u32 eq = start_device(MANA_HW_DEVICE_RDMA);
	u64 adapter = run(SAMPLE(CREATE_ADAPTER, 0, 2, eq, 0, MANA_HW_ADAPTER_ERROR_CQES, 0));
	u64 pd = RUN(CREATE_PD, MANA_HW_PD_ALLOW_GPA | MANA_HW_PD_ALLOW_FMR, 0);
	u64 data = region(DATA, 0), completions = region(OUTPUT, 0);
	u64 dm = RUN(ALLOC_DM, 99, 0, 0, 0);
	u64 cq = RUN(CREATE_CQ, WORDS(adapter), WORDS(completions), eq, MANA_HW_DEVICE_RDMA), mr;

	RUN(SET_MAC, WORDS(adapter), MANA_HW_ADDRESS_ADD, 0, 0, 0);
	RUN(SET_IP, WORDS(adapter), MANA_HW_ADDRESS_ADD, MANA_HW_IPV6, 0, 0, 0, 0);
	RUN(CREATE_MR, WORDS(pd), MANA_HW_MR_GPA, [11] = 0);
	dma_key = last_key();
	RUN(CREATE_MR, WORDS(pd), MANA_HW_MR_FMR, 0, 0, 8, [11] = 0);
	fast_key = last_key();
	run(SAMPLE(CREATE_MR, 0, 2, WORDS(pd), MANA_HW_MR_DM, 0, WORDS(dm), 0, 0, 15, 0, 99, 0));
	mr = RUN(CREATE_MR, WORDS(pd), MANA_HW_MR_GVA, 0, WORDS(data), AT(DATA), 0, 15, [11] = 0);
	user_key = last_key();
	create_qps(adapter, pd, cq);
	SAMPLE(DESTROY_MR, 0, 1, WORDS(mr));
	SAMPLE(DESTROY_CQ, 0, 1, WORDS(adapter), WORDS(cq));
	SAMPLE(PORT_COUNTERS, 0, 1, WORDS(adapter));
	SAMPLE(ALLOC_RESOURCE, 0, 1, MANA_HW_RESOURCE_DOORBELL_PAGE, 1, 1, 0);
}

/* DATA starts with an address vector that is also a list of pages, and then a descriptor. */
static void fill_data(void)
{
	struct mana_hw_fast_reg descriptor = { .attrs = 0x2cf0000 };

	store_le(ram + AT(DATA) + offsetof(struct mana_hw_av, route), 4, MANA_HW_AV_IPV6);
	memcpy(ram + AT(DATA) + sizeof(descriptor), &descriptor, sizeof(descriptor));
}

static void post_send(const struct qp *qp, u32 op, const struct step *step)
{
	const struct progress *next = &qp->progress;
	bool memory = op >= MANA_HW_OP_FAST_REG, fence = next->needs_fence && !memory;
	u32 length = op == MANA_HW_OP_READ ? 0 : 128;
	u32 entry[16] = {
		qp->sqe_size ? MANA_HW_WQE_EXTENDED : 0,
		256 << 16 | fence << 13 | (op == MANA_HW_OP_FAST_REG) << 11 |
		MANA_HW_CLIENT_40 << 8 | 1,
		(memory ? next->fsn : next->psn) << 8 | MANA_HW_SEND_SIGNALLED | fence << 5 | op,
		next->msn, memory || op < MANA_HW_OP_WRITE ? fast_key : 0, AT(DATA), user_key,
		length ?: MANA_HW_PAGE_SIZE, next->read, memory ? next->psn : next->fsn, 0, 0,
		AT(DATA), 0, user_key, length
	};
	u32 datagram[16] = {
		0, 256 << 16 | MANA_HW_WQE_METADATA | MANA_HW_CLIENT_24 << 8 | 2, 0, qp->qpn,
		[8] = AT(DATA), 0, dma_key, sizeof(struct mana_hw_av), AT(DATA), 0, user_key, 128
	};

	if (op == MANA_HW_OP_READ)
		post_receive(&qp->wq[MANA_HW_RC_READ_RQ], next->psn, AT(DATA), user_key, NULL);
	post(&qp->wq[memory ? MANA_HW_RC_MEMORY_SQ : MANA_HW_RC_SQ],
	     qp->type == ROCE_QP_UD ? datagram : entry, sizeof(entry), step);
	ring(MANA_HW_DEVICE_RDMA, MANA_HW_DB_PSN,
	     (u64)next->acked_psn << 32 | MANA_HW_DB_PSN_ARM | (qp->qpn + 1));
}

static void post_frame(const struct wq *sq, const struct step *step)
{
	u32 key = function_key(MANA_HW_DEVICE_ETHERNET);
	u32 entry[16] = {
		0, MANA_HW_CLIENT_24 << 8 | 2, sq->cq->object.id << 8 | TX_FORM_LONG,
		VPORT_TX_OFFSET << 24 | (sq->id & TX_SQ_FRAME) | 34,
		[8] = AT(DATA), 0, key, 54, AT(DATA) + 54, 0, key, 200
	};

	post(sq, entry, sizeof(entry), step);
}

static void take(const struct step *step)
{
	const struct qp *qp = object_find(KIND_QP, qps[step->kind / ACTIONS % QPS]);
	const struct port_wq *sq = object_find(KIND_PORT_WQ, port_sq);
	const struct port_wq *rq = object_find(KIND_PORT_WQ, port_rq);
	u8 choice = step->len ? step->body[0] : 0, bytes[SAMPLE_SIZE] = {};
	enum action action = step->kind % ACTIONS;

	memcpy(bytes, step->body, step->len);
	if (action == COMMAND && device.open) {
		const u8 *sample = samples[choice % sample_count];
		u32 size = load_le(sample + 12, sizeof(u32));

		flip(memcpy(bytes, sample, size), size, step);
		send_command(bytes, size);
	} else if (action == SEND && qp) {
		post_send(qp, choice % (MANA_HW_OP_LOCAL_INV + 1), step);
	} else if (action == RECEIVE && qp) {
		post_receive(&qp->wq[MANA_HW_RC_RQ], 0, AT(DATA), user_key, step);
	} else if (action == TRANSMIT && sq) {
		post_frame(&sq->wq, step);
	} else if (action == FRAME && rq && step->len >= 2 * MAC_LEN + 2) {
		post_receive(&rq->wq, 0, AT(DATA), function_key(MANA_HW_DEVICE_ETHERNET), NULL);
		model.from_wire(step->body, step->len);
	} else if (action == REGISTER) {
		u32 size = choice & 1 ? sizeof(u32) : sizeof(u64);

		model.write(REGS_BAR, load_le(bytes + 1, 2) / size * size, size,
			    load_le(bytes + 3, size));
	} else if (action == STORE_BYTES) {
		memcpy(ram + AT(DATA) + choice, bytes + 1, step->len);
	}
	roce_run(engine);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	ram = guest_start(AT(DATA), AT(READ_ONLY), AT(READ_ONLY + 1), AT(PAGES));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const u8 zeroes[MANA_HW_PAGE_SIZE];
	struct step step;

	memset(ram, 0, AT(PAGES));
	sample_count = 0;
	model.start(zeroes);
	open_channel();
	create_port();
	create_rdma();
	fill_data();
	while (next_step(&data, &size, &step))
		take(&step);
	model.stop();
	assert(!memcmp(ram + AT(UNMAPPED), zeroes, sizeof(zeroes)));
	assert(!memcmp(ram + AT(READ_ONLY), zeroes, sizeof(zeroes)));
	return 0;
}
