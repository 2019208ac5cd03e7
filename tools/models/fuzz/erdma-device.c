// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: a driver gone wild, on a device with two connected QPs and
 * a UD one. The model may record violations, but must stay sound, and write
 * only where the IOMMU lets it.
 */
#include <assert.h>

#include "core/net.h"
#include "erdma/erdma.h"
#include "fuzz.h"
#include "guest.h"

#define DEPTH		16
#define LOG_DEPTH	4
#define FIRST_QPN	1
#define QPS		3
#define AT(page)	((page) * ERDMA_PAGE_SIZE)

/* Guest memory, by page. Bus addresses are small, so that mutations find them. */
enum {
	UNMAPPED,
	DATA,
	COMMANDS,
	REPLIES,
	EVENTS,		/* all EQs and the CQ share it, as nothing reads them */
	RECORD,		/* likewise */
	SQS,
	RQS = SQS + QPS,
	READ_ONLY = RQS + QPS,
	PAGES
};

enum kind {
	COMMAND,
	SEND,
	RECEIVE,
	REGISTER,
	STORE,
	KINDS
};

static u8 *ram;
static u16 posted[PAGES];

static void ring(u64 offset, u64 value)
{
	store_le(ram + AT(RECORD), sizeof(value), value);
	model.write(ERDMA_BAR_REGS, offset, sizeof(value), value);
}

/* Gives an entry the size and end index that commands and sends both have in their header. */
static u16 post(unsigned int page, u64 header, const void *body, size_t len)
{
	u8 entry[ERDMA_CMD_SIZE] = {};
	unsigned int blocks;

	len = MIN(len, sizeof(entry) - sizeof(header));
	blocks = howmany(sizeof(header) + len, ERDMA_BLOCK_SIZE);
	if (page < RQS)
		header |= field_put(ERDMA_CMD_MORE_BLOCKS, blocks - 1);
	else
		blocks = 1;
	store_le(entry, sizeof(header), header | (u16)(posted[page] + blocks));
	memcpy(entry + sizeof(header), body, len);
	for (unsigned int i = 0; i < blocks; i++)
		memcpy(ram + AT(page) + posted[page]++ % DEPTH * ERDMA_BLOCK_SIZE,
		       entry + i * ERDMA_BLOCK_SIZE, ERDMA_BLOCK_SIZE);
	return posted[page];
}

static void command(u32 opcode, const void *body, size_t len)
{
	ring(ERDMA_REG_CMD_SQ_DB, post(COMMANDS, field_put(ERDMA_CMD_OPCODE, opcode), body, len));
}

/* A command whose body is these 32-bit words, of a little-endian host, and then zeroes. */
#define RUN(name, ...)	command(ERDMA_CMD_##name, (u32[30]) { __VA_ARGS__ }, sizeof(u32[30]))

static void start_device(void)
{
	static const u32 regs[][2] = {
		{ ERDMA_REG_CMD_SQ_ADDR, AT(COMMANDS) }, { ERDMA_REG_CMD_CQ_ADDR, AT(REPLIES) },
		{ ERDMA_REG_CMD_EQ_ADDR, AT(EVENTS) }, { ERDMA_REG_AEQ_ADDR, AT(EVENTS) },
		{ ERDMA_REG_CMD_DEPTH, DEPTH }, { ERDMA_REG_CMD_EQ_DEPTH, DEPTH },
		{ ERDMA_REG_AEQ_DEPTH, DEPTH }, { ERDMA_REG_CONTROL, ERDMA_CONTROL_INIT },
	};

	for (u32 reg = ERDMA_REG_CMD_SQ_RECORD; reg <= ERDMA_REG_AEQ_RECORD; reg += sizeof(u64))
		model.write(ERDMA_BAR_REGS, reg, sizeof(u64), AT(RECORD));
	for (size_t i = 0; i < ARRAY_SIZE(regs); i++)
		model.write(ERDMA_BAR_REGS, regs[i][0], sizeof(u32), regs[i][1]);
}

/* The MAC and the only GID are 0, so a path of zeroes leads back to this device. */
static void create_objects(void)
{
	const u32 log = LOG_DEPTH << 20, pages = ERDMA_PAGE_SHIFT << 27, ipv6 = ERDMA_PATH_IPV6;

	RUN(CREATE_EQ, AT(EVENTS), 0, 0x01040101, AT(RECORD));
	RUN(CREATE_CQ, LOG_DEPTH << 24 | 1, AT(EVENTS), 0, 0x10001, AT(RECORD));
	RUN(SET_GID, ERDMA_GID_IPV6);
	RUN(CREATE_AH, 0, 0, ipv6);
	/* Key 0 opens DATA from address 0, and MR 1 is for fast registration. */
	RUN(REG_MR, ERDMA_MR_VALID, ERDMA_MR_RIGHTS, 0, 0, AT(1), pages | 1, AT(DATA));
	RUN(REG_MR, 1, ERDMA_MR_FAST_REG << 6, 0, 0, 0, pages | 0x100008, AT(DATA));
	for (u32 i = 0, qpn = FIRST_QPN; i < QPS; i++, qpn++) {
		RUN(CREATE_QP, log | qpn, log, 1, 1, AT(SQS + i), 0, AT(RQS + i), 0, 2, 2,
		    AT(RECORD), 0, AT(RECORD), [27] = qpn == ERDMA_GSI_QPN);
		for (u32 state = ERDMA_ROCE_INIT; state <= ERDMA_ROCE_RTS; state++)
			if (settings.mode == ERDMA_PROTOCOL_ROCE)
				RUN(MODIFY_QP, state << 24 | qpn, qpn ^ 1, 0x3f, [6] = ipv6);
	}
	/* A mistake here would leave the fuzzer with nothing to work on. */
	assert(device.mrs[0] && device.mrs[1] && device.qps[QPS]);
	assert(settings.mode != ERDMA_PROTOCOL_ROCE || device.qps[QPS]->state == ERDMA_ROCE_RTS);
}

static void take(const struct step *step)
{
	unsigned int qp = step->kind / KINDS % QPS;
	size_t skip = MIN(step->len, sizeof(u32)), len = step->len - skip;
	u64 qpn = field_put(ERDMA_WQ_DB_QPN, FIRST_QPN + qp);
	u32 head = load_le(step->body, skip);
	const u8 *body = step->body + skip;

	switch (step->kind % KINDS) {
	case COMMAND:
		command(head & 0x11f, body, len);
		break;
	case SEND:
		/* The first byte is the count; the last two hold the opcode and the flags. */
		ring(ERDMA_KERNEL_SQ_DB,
		     qpn | post(SQS + qp, qpn | (u64)head << 56 | head >> 22 << 22, body, len));
		break;
	case RECEIVE:
		ring(ERDMA_SHARED_RQ_DB, qpn | post(RQS + qp, qpn, body, len));
		break;
	case REGISTER:
		len = len > sizeof(u32) ? sizeof(u64) : sizeof(u32);
		head = head % REGS_BAR_SIZE / len * len;
		store_le(ram + AT(RECORD), len, load_le(body, MIN(len, step->len - skip)));
		model.write(ERDMA_BAR_REGS, head, len, load_le(ram + AT(RECORD), len));
		break;
	case STORE:
		memcpy(ram + AT(DATA) + head % (AT(READ_ONLY - DATA) - UINT8_MAX), body, len);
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
	static const u8 zeroes[ERDMA_PAGE_SIZE];
	struct step step;

	memset(ram, 0, AT(PAGES));
	memset(posted, 0, sizeof(posted));
	settings.mode = size % 4 ? ERDMA_PROTOCOL_ROCE : ERDMA_PROTOCOL_IWARP;
	model.start(zeroes);
	start_device();
	create_objects();
	while (next_step(&data, &size, &step))
		take(&step);
	model.stop();
	assert(!memcmp(ram + AT(UNMAPPED), zeroes, sizeof(zeroes)));
	assert(!memcmp(ram + AT(READ_ONLY), zeroes, sizeof(zeroes)));
	return 0;
}
