// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: an untrusted peer against an iWARP QP with work outstanding.
 *
 * A step is a frame for the parser, or a segment near the expected numbers. That
 * holds any bytes, or an FPDU with a good length and CRC so that it reaches DDP.
 */
#include "fuzz.h"
#include "iwarp/tests/stream.h"

enum {
	FRAME,
	BYTES,
	FPDU,
	HOST,
	KINDS
};

#define SEALED		0x04	/* a frame gets good checksums */
#define WAIT		0x08
#define BACK_UP		0x10
#define HOARD		0x20
#define SEGMENT_HEAD	4

/* The peer holds the key to the first bytes only. */
#define OPEN_LEN	8192
#define GUARD_LEN	4096

static void start(void)
{
	static const enum roce_op ops[] = { ROCE_OP_READ, ROCE_OP_SEND, ROCE_OP_WRITE_IMM };

	/* Filling two hosts' memory takes too long to do for each input. */
	if (!rig) {
		rig_create(1);
		b->host->mrs[KEY >> 8].length = OPEN_LEN;
		a->host->deaf = true;
	}
	prepare();
	B->attr.mss = 256;
	B->attr.recv_window = 1024;
	B->attr.timestamps = true;
	connect_streams();
	b->host->wire_full = false;
	add_mr(b->host, 0x200)->length = OPEN_LEN;
	post_recv(b, 0, 600);
	post_recv(b, OPEN_LEN - 100, 100);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		submit(B, request(ops[i], OPEN_LEN - 300, 0, 300));
}

static void receive_frame(const struct step *step)
{
	u8 sealed[IWARP_MAX_FRAME];
	struct iwarp_segment segment;
	const u8 *frame = step->body;
	size_t len = step->len;

	if (step->kind & SEALED) {
		frame = memcpy(sealed, frame, len);
		len = iwarp_frame_seal(sealed, len);
	}
	if (iwarp_segment_parse(&segment, frame, len))
		iwarp_qp_receive(B->qp, &segment);
}

static void receive_segment(const struct step *step)
{
	struct iwarp_segment segment = segment_at(0);
	u8 fpdu[2 * UINT8_MAX] = {};

	if (step->len < SEGMENT_HEAD)
		return;
	segment.seq = last_sent.ack + (int8_t)step->body[0];
	segment.ack = last_sent.seq + last_sent.len + (int8_t)step->body[1];
	segment.flags = step->body[2] ^ IWARP_ACK;
	segment.window = (u8)~step->body[3];
	segment.payload = step->body + SEGMENT_HEAD;
	segment.len = step->len - SEGMENT_HEAD;
	if (step->kind % KINDS == FPDU) {
		store_be(fpdu, IWARP_LENGTH_LEN, segment.len);
		memcpy(fpdu + IWARP_LENGTH_LEN, segment.payload, segment.len);
		segment.payload = fpdu;
		segment.len = iwarp_fpdu_size(segment.len);
		store_le(fpdu + segment.len - IWARP_CRC_LEN, IWARP_CRC_LEN,
			 iwarp_crc32c(fpdu, segment.len - IWARP_CRC_LEN));
	}
	iwarp_qp_receive(B->qp, &segment);
}

static void act_as_host(const struct step *step)
{
	if (step->len % 4 == 0)
		iwarp_qp_close(B->qp);
	else if (step->len % 4 == 1)
		iwarp_qp_terminate(B->qp, step->body, step->len);
	else if (step->len % 4 == 2)
		iwarp_qp_abort(B->qp, step->kind & SEALED);
	else
		B->splits = !B->splits;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	u8 guard[GUARD_LEN];
	struct step step;

	start();
	snapshot(b, OPEN_LEN, guard, sizeof(guard));
	while (next_step(&data, &size, &step)) {
		b->host->wire_full = step.kind & BACK_UP;
		if (step.kind % KINDS == FRAME)
			receive_frame(&step);
		else if (step.kind % KINDS == HOST)
			act_as_host(&step);
		else
			receive_segment(&step);
		if (!(step.kind & HOARD))
			return_held(B);
		if (step.kind & WAIT)
			run_for(1000 * MSEC);
	}
	CHECK(holds(b, OPEN_LEN, guard, sizeof(guard)));
	return 0;
}
