// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: an RDMA driver gone wild, on an E810 with two connected QPs
 * and a UD one. Its commands and WQEs are changes to good ones. The model may
 * record violations, but must stay sound, and write only where the IOMMU lets it.
 */
#include <assert.h>

#include "core/net.h"
#include "fuzz.h"
#include "guest.h"
#include "irdma/e810.h"
#include "irdma/function.h"

#define AT(page)	((page) * IRDMA_PAGE_SIZE)
#define SLOTS		64
#define SQ_QUANTA	512
#define SQ_PAGES	(SQ_QUANTA * IRDMA_QUANTUM / IRDMA_PAGE_SIZE)
#define QPS		3
#define UD_QPN		(IRDMA_FIRST_QPN + 2)
#define VSI		12
#define LEAF_PARENT	8
#define MAX_GOOD	64

#define PUT(mask, value)	field_put(IRDMA_##mask, value)
#define OP(name)		PUT(CMD_OP, IRDMA_CMD_##name)

/* Guest memory, by page. Bus addresses are small, so that mutations find them. */
enum {
	UNMAPPED,
	DATA,
	BUFFER,
	ADMIN,
	COMMANDS,
	EVENTS,		/* all EQs and CQs share it, as nothing reads them */
	SHADOWS,
	CONTEXTS,
	DIRECTORY,
	RQS,
	SQS = RQS + QPS,
	TABLES = SQS + QPS * SQ_PAGES,
	READ_ONLY = TABLES + 48,
	PAGES
};

enum action {
	COMMAND,
	SEND,
	RECEIVE,
	REGISTER,
	STORE,
	ACTIONS
};

/* Keys that the setup makes */
enum {
	PLAIN = 0x100,
	FAST = 0x200,
	WINDOW = 0x300,
};

/* The words of a little-endian host */
struct words {
	u64 w[16];
};

static const u8 zeroes[IRDMA_PAGE_SIZE];
static u8 *ram;
static u32 admin_sent, commands_sent, sent[QPS], received[QPS];
static struct words good[MAX_GOOD];
static size_t good_count;

static void put(u32 offset, u32 value)
{
	model.write(PORT_BAR, offset, sizeof(value), value);
}

static u64 *word_at(unsigned int page, size_t index)
{
	return (u64 *)(ram + AT(page)) + index;
}

static void admin(u16 opcode, u8 parent, u16 handle)
{
	u64 *slot = word_at(ADMIN, admin_sent * 4);

	memset(ram + AT(BUFFER), 0, 128);
	*word_at(BUFFER, 0) = parent ? parent | 1ULL << 32 : 0;
	*word_at(BUFFER, 1) = handle;
	slot[0] = BIT(12) | opcode << 16 | 128ULL << 32;
	slot[2] = 1;
	slot[3] = AT(BUFFER) << 32;
	put(ADMIN_COMMANDS + ADMIN_RING_TAIL, ++admin_sent);
}

static void publish(u64 *slot, const u64 *words, size_t count, u32 lap)
{
	memcpy(slot, words, count * sizeof(*words));
	slot[3] ^= lap % 2 ? 0 : IRDMA_VALID;
}

static void command(const struct words *cmd)
{
	publish(word_at(COMMANDS, commands_sent % SLOTS * 8), cmd->w, 8, commands_sent / SLOTS);
	put(IRDMA_GEN2_REG_CMD_DB, ++commands_sent % SLOTS);
}

/* Both note a command for mutations to start from. A mistake would leave nothing to work on. */
#define KNOW(...)	(good[good_count++] = (struct words){ { __VA_ARGS__ } })
#define RUN(...)	do {							\
	KNOW(__VA_ARGS__);							\
	command(&good[good_count - 1]);						\
	assert(function.tail == commands_sent);					\
} while (0)

static void start_function(void)
{
	static const u64 counts[IRDMA_FPM_OBJECTS] = {
		8, 16, 0, 1024, 16, 0, 64, 128, 32, 4096, 256, 256, 4, 16, 1 << 19, 0, 256, 16, 8, 1
	};
	const u64 setup[8] = {
		PUT(SETUP_LOG_SLOTS, 5) | PUT(SETUP_PROTOCOL, IRDMA_PROTOCOL_ROCE), AT(COMMANDS),
		IRDMA_PROFILE_DEFAULT, 0, PUT(SETUP_GENERATION, 1),
	};

	put(ADMIN_COMMANDS + ADMIN_RING_SIZE, BIT(31) | SLOTS);
	put(ADMIN_COMMANDS + ADMIN_RING_LOW, AT(ADMIN));
	admin(0x0210, 0, 0);
	/* The firmware's own nodes end at 3. */
	for (u8 parent = 3; parent < LEAF_PARENT; parent++)
		admin(0x0401, parent, 0);

	memcpy(ram + AT(BUFFER), setup, sizeof(setup));
	put(IRDMA_GEN2_REG_CMD_SETUP_LOW, AT(BUFFER));
	memcpy(ram + AT(BUFFER), counts, sizeof(counts));
	RUN([3] = OP(COMMIT_FPM) | sizeof(counts), AT(BUFFER));
	for (unsigned int page = TABLES; page < READ_ONLY; page++)
		*word_at(DIRECTORY, page - TABLES) = AT(page) | IRDMA_SEGMENT_VALID;
	RUN(IRDMA_SEGMENT_WRITE, AT(DIRECTORY) | PUT(SEGMENT_PAGE_COUNT, 512) | IRDMA_SEGMENT_VALID,
	    [3] = OP(SET_SEGMENTS));
	RUN([3] = OP(HMC_READY));
}

static u16 create_queue_set(void)
{
	const u64 node = OP(SCHED_NODE) | PUT(NODE_POLICY, IRDMA_POLICY_ROUND_ROBIN);
	const u64 leaf = node | IRDMA_NODE_LEAF | PUT(NODE_PARENT, 1) | 2;
	const u64 share = PUT(NODE_VSI, VSI) | PUT(NODE_WEIGHT, 1);
	const struct node *made;

	RUN([3] = node | IRDMA_NODE_ENABLE, share);
	RUN([3] = node | IRDMA_NODE_ENABLE | 1, share);
	RUN([3] = leaf, share);
	made = object_find(KIND_NODE, 2);
	admin(0x0c33, LEAF_PARENT, made->qset);
	RUN([3] = leaf | IRDMA_NODE_ENABLE | PUT(NODE_ACTION, IRDMA_NODE_CHANGE), share);
	KNOW([3] = leaf | PUT(NODE_ACTION, IRDMA_NODE_REMOVE), share);
	return made->qset;
}

/* Every MAC and IP address is 0, so each path leads back to this device. */
static void create_qp(u32 i, u16 qset)
{
	const u32 qpn = IRDMA_FIRST_QPN + i;
	const u64 at = AT(CONTEXTS) + i * sizeof(struct irdma_qp_context);
	const u64 qp = qpn | PUT(QP_KIND, qpn == UD_QPN ? IRDMA_QP_UD : IRDMA_QP_RC);
	const u64 sets = IRDMA_QP_SET_ARP | IRDMA_QP_SET_CQS | IRDMA_QP_SET_ORD;
	const u64 shadow = AT(SHADOWS) + IRDMA_SHADOW_ALIGN;

	*(struct irdma_qp_context *)(ram + at) = (struct irdma_qp_context){
		.flags = PUT(CTX_RQE_SHIFT, 2), .sq = AT(SQS + i * SQ_PAGES), .rq = AT(RQS + i),
		.shape = PUT(CTX_DESTINATION_PORT, ROCE_UDP_PORT) | PUT(CTX_SQ_SIZE, 7) |
			 PUT(CTX_RQ_SIZE, 5),
		.link = PUT(CTX_MTU, 256), .peer = IRDMA_FIRST_QPN + !i,
		.cqs = PUT(CTX_RECV_CQ, 1) | 1, .rights = GENMASK(25, 23) | GENMASK(21, 19) | 2,
		.schedule = PUT(CTX_QSET, qset),
	};
	RUN([2] = at, OP(CREATE_QP) | qp | PUT(QP_STATE, IRDMA_STATE_INIT) | IRDMA_QP_SET_MAC |
	    IRDMA_QP_SET_CQS, 0, shadow);
	RUN([2] = at, OP(MODIFY_QP) | qp | PUT(QP_STATE, IRDMA_STATE_RTR) | sets, 0, shadow);
	RUN([2] = at, OP(MODIFY_QP) | qp | PUT(QP_STATE, IRDMA_STATE_RTS) | sets, 0, shadow);
	KNOW([2] = at, OP(MODIFY_QP) | qp | PUT(QP_STATE, IRDMA_STATE_ERROR), 0, shadow);
	KNOW([2] = at, OP(DESTROY_QP) | qp, 0, shadow);
	KNOW([3] = OP(FLUSH) | IRDMA_FLUSH_SQ | IRDMA_FLUSH_RQ | IRDMA_FLUSH_WITH_CODES | qpn);
}

static void create_objects(void)
{
	const u64 cq = IRDMA_CQ_HAS_CEQ | IRDMA_CQ_ONE_EVENT, vsi = PUT(RING_VSI, VSI);
	const u64 region = IRDMA_MR_REGION | IRDMA_MR_REMOTE;
	u16 qset = create_queue_set();

	RUN([2] = SLOTS, OP(CREATE_CEQ), AT(EVENTS), [7] = vsi);
	RUN([2] = SLOTS, OP(CREATE_AEQ), AT(EVENTS));
	RUN(SLOTS, [3] = OP(CREATE_CQ) | cq, AT(EVENTS), AT(SHADOWS), 0, vsi);
	RUN(8, [3] = OP(CREATE_CQ) | cq | IRDMA_CQ_CHECK_OVERFLOW | 1, AT(EVENTS), AT(SHADOWS), 0,
	    vsi);
	RUN([3] = OP(SET_ARP) | IRDMA_ARP_PERMANENT | IRDMA_ARP_PRESENT);
	RUN([3] = OP(CREATE_AH) | IRDMA_AH_LOOPBACK);
	RUN(0, AT(1), PLAIN, OP(REGISTER_MR) | region | IRDMA_MR_RIGHTS | IRDMA_MR_BY_ADDRESS,
	    AT(DATA));
	RUN(0, AT(4), FAST, OP(ALLOC_STAG) | region);
	RUN(0, 0, WINDOW, OP(ALLOC_STAG));
	for (u32 i = 0; i < QPS; i++)
		create_qp(i, qset);
	*word_at(BUFFER, 0) = IRDMA_MEMBER_PRESENT | UD_QPN;
	*word_at(BUFFER, 1) = 0;
	RUN([3] = OP(CREATE_GROUP), AT(BUFFER));

	KNOW(SLOTS, [3] = OP(MODIFY_CQ) | IRDMA_CQ_RESIZE | 1, AT(EVENTS), AT(SHADOWS), 0, vsi);
	KNOW([2] = PLAIN, OP(FREE_STAG) | IRDMA_MR_REGION);
	KNOW([3] = OP(MODIFY_GROUP), AT(BUFFER));
	KNOW([3] = OP(SUSPEND_QP) | IRDMA_FIRST_QPN);
	KNOW([2] = qset, OP(RESUME_QP) | IRDMA_FIRST_QPN);
	KNOW([3] = OP(READ_STATS), AT(BUFFER));
	KNOW([3] = OP(QUERY_FPM), AT(BUFFER));
	KNOW([3] = OP(DESTROY_CQ) | 1);
}

/* The first byte has chosen what to start from. Pairs of a place and a mask follow. */
static struct words mutate(struct words words, const struct step *step)
{
	for (size_t i = 1; i + 1 < step->len; i += 2)
		((u8 *)words.w)[step->body[i] % sizeof(words)] ^= step->body[i + 1];
	return words;
}

#define FRAGMENT(key)	0, IRDMA_VALID | PUT(FRAGMENT_LENGTH, 600) | (key)
#define WQE(op)		(IRDMA_WQE_SIGNALLED | PUT(WQE_OP, IRDMA_OP_##op))

/* Each send takes a chunk, which NOPs fill. */
static void post_send(u32 i, u8 choice, const struct step *step)
{
	const struct words wqes[] = {
		{ { FRAGMENT(PLAIN), 0, WQE(WRITE) | PLAIN } },
		{ { FRAGMENT(PLAIN), 0, WQE(READ) | FAST } },
		{ { FRAGMENT(PLAIN), 0, WQE(SEND_INV) | WINDOW } },
		{ { [2] = PUT(UD_QPN, UD_QPN), WQE(SEND) | IRDMA_WQE_IMMEDIATE } },
		{ { [3] = WQE(SEND) | IRDMA_WQE_INLINE | PUT(WQE_INLINE_BYTES, 30),
		    [7] = IRDMA_VALID } },
		{ { [3] = WQE(WRITE) | PUT(WQE_MORE_FRAGMENTS, 2) | WINDOW, FRAGMENT(FAST),
		    FRAGMENT(PLAIN) } },
		{ { 0, AT(DATA), AT(1), WQE(FAST_REG) | IRDMA_WQE_RIGHTS | FAST } },
		{ { 0, PUT(BIND_REGION, PLAIN) | WINDOW, AT(1), WQE(BIND) | PUT(WQE_RIGHTS, 12) } },
		{ { 0, FAST, 0, WQE(LOCAL_INV) } },
	};
	const u64 nop[4] = { [3] = PUT(WQE_OP, IRDMA_OP_NOP) };
	struct words wqe = mutate(wqes[choice % ARRAY_SIZE(wqes)], step);
	u64 *chunk = word_at(SQS + i * SQ_PAGES, sent[i] % SQ_QUANTA * 4);

	publish(chunk, wqe.w, ARRAY_SIZE(wqe.w), sent[i] / SQ_QUANTA);
	for (u32 n = wqe_quanta(wqe.w[3]); n < IRDMA_GEN2_CHUNK_QUANTA; n++)
		publish(chunk + 4 * n, nop, ARRAY_SIZE(nop), sent[i] / SQ_QUANTA);
	sent[i] += IRDMA_GEN2_CHUNK_QUANTA;
	put(IRDMA_GEN2_REG_SQ_DB, IRDMA_FIRST_QPN + i);
}

static void post_receive(u32 i, const struct step *step)
{
	struct words wqe = mutate((struct words){ { FRAGMENT(PLAIN) } }, step);
	u32 slots = IRDMA_PAGE_SIZE / sizeof(wqe);

	publish(word_at(RQS + i, received[i] % slots * 16), wqe.w, 16, received[i] / slots);
	received[i]++;
}

static void take(const struct step *step)
{
	static const u32 regs[] = {
		IRDMA_GEN2_REG_CQ_ARM, IRDMA_GEN2_REG_CQ_ACK, IRDMA_GEN2_REG_AEQ_RETURN,
		IRDMA_GEN2_REG_SQ_DB, IRDMA_GEN2_REG_CMD_DB, IRDMA_GEN2_REG_CMD_SETUP_LOW,
		IRDMA_GEN2_REG_PAGE_FORGET,
	};
	u8 choice = step->len ? step->body[0] : 0;
	struct words words = mutate((struct words){}, step);
	u32 qp = step->kind / ACTIONS % QPS;

	switch (step->kind % ACTIONS) {
	case COMMAND:
		words = mutate(good[choice % good_count], step);
		command(&words);
		break;
	case SEND:
		post_send(qp, choice, step);
		break;
	case RECEIVE:
		post_receive(qp, step);
		break;
	case REGISTER:
		*word_at(SHADOWS, 4) += PUT(ARM_SEQUENCE, 1);
		put(regs[choice % ARRAY_SIZE(regs)], words.w[0] ^ 1);
		break;
	case STORE:
		for (size_t n = 0; n < ARRAY_SIZE(words.w); n++)
			*word_at(DATA + choice % (READ_ONLY - DATA), qp * 16 + n) ^= words.w[n];
		break;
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
	struct step step;

	memset(ram, 0, AT(PAGES));
	memset(sent, 0, sizeof(sent));
	memset(received, 0, sizeof(received));
	admin_sent = 0;
	commands_sent = 0;
	good_count = 0;
	model.start(zeroes);
	start_function();
	create_objects();
	*word_at(SHADOWS, 4) = IRDMA_ARM_ANY;
	while (next_step(&data, &size, &step))
		take(&step);
	model.stop();
	assert(!memcmp(ram + AT(UNMAPPED), zeroes, sizeof(zeroes)));
	assert(!memcmp(ram + AT(READ_ONLY), zeroes, sizeof(zeroes)));
	return 0;
}
