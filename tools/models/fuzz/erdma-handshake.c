// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer target: frames for the watcher of iWARP handshakes, and questions about them. */
#include "erdma/erdma.h"
#include "fuzz.h"

#define OUTGOING	0x01
#define RAW		0x02	/* the body is the frame; else it flips bits of a sound one */
#define OPEN		0x04	/* that sound one is a SYN */
#define ASK		0x08	/* the body is a MODIFY_QP's cookies and sequence numbers */

#define HEADERS		54
#define AT_TYPE		12
#define AT_IP		14
#define AT_IP_LENGTH	16
#define AT_PROTOCOL	23
#define AT_SEQ		38
#define AT_TCP_WORDS	46
#define AT_TCP_FLAGS	47

/* Addresses and ports are 0, so both directions belong to one connection. */
static void lay_out(u8 *frame, size_t len, bool syn)
{
	store_be(frame + AT_TYPE, 2, 0x0800);
	frame[AT_IP] = 0x45;
	store_be(frame + AT_IP_LENGTH, 2, len - AT_IP);
	frame[AT_PROTOCOL] = 6;
	store_be(frame + AT_SEQ, 4, syn ? UINT32_MAX : 0);
	frame[AT_TCP_WORDS] = 5 << 4;
	frame[AT_TCP_FLAGS] = syn ? 0x02 : 0x10;
}

static void watch(const struct step *step)
{
	size_t len = step->kind & RAW ? step->len : HEADERS + step->len;
	/* Of the frame's exact size, so that ASan sees a read past its end. */
	u8 *frame = zalloc(len);

	if (!(step->kind & RAW))
		lay_out(frame, len, step->kind & OPEN);
	/* The first bytes are payload. Only a long body reaches the headers, from their end. */
	for (size_t i = 0; i < step->len; i++) {
		size_t payload = step->kind & RAW ? step->len : MIN(step->len, 128);

		if (i < payload)
			frame[len - step->len + i] = step->body[i];
		else if (i - payload < HEADERS)
			frame[HEADERS - 1 - (i - payload)] ^= step->body[i];
	}
	handshake_watch(frame, len, step->kind & OUTGOING);
	free(frame);
}

static void ask(const struct step *step)
{
	struct connection connection = {};
	u8 mac[MAC_LEN];

	memcpy(&connection, step->body, MIN(step->len, sizeof(connection)));
	if (!(step->kind & RAW))
		connection.tuple = (struct tuple){};
	handshake_check(&connection, mac);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	report_open(NULL);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct step step;

	while (next_step(&data, &size, &step))
		(step.kind & ASK ? ask : watch)(&step);
	handshake_forget_all();
	return 0;
}
