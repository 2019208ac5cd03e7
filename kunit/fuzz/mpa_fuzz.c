// SPDX-License-Identifier: GPL-2.0-only
/*
 * Feeds a peer's bytes to the MPA parser as a driver does, and holds the outcome
 * against a judge that sees the whole stream at once.
 *
 * An input is three bytes (kind and extension, revision, segment size) and then
 * the stream.
 */

#include <assert.h>
#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#include "common/mpa.h"

#define KEY	16
#define HEADER	20
#define PREFIX	3

/* The stream ends before the frame does. */
#define STARVED	(-EAGAIN)

struct session {
	struct hca_mpa_dialect dialect;
	enum hca_mpa_kind kind;
	size_t segment;
	const u8 *stream;
	size_t size;
};

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Returns the size of the frame at the start of the stream, or a negative errno. */
static int judge(const struct session *s)
{
	const char *key = s->kind == HCA_MPA_REQUEST ? "MPA ID Req Frame" : "MPA ID Rep Frame";
	size_t length;

	if (s->size < HEADER)
		return STARVED;
	if (memcmp(s->stream, key, KEY) || s->stream[17] != s->dialect.revision)
		return -EPROTO;

	length = s->stream[18] << 8 | s->stream[19];
	if (length > 255)
		return -EMSGSIZE;
	length += HEADER + s->dialect.extension;
	return length <= s->size ? (int)length : STARVED;
}

/* Returns as judge(). Bytes that have not arrived are poisoned, so reading one is caught. */
static int receive(const struct session *s, struct hca_mpa_frame *frame)
{
	size_t received = 0, count;
	int missing;

	ASAN_POISON_MEMORY_REGION(frame, sizeof(*frame));
	while ((missing = hca_mpa_missing(frame, &s->dialect, s->kind, received)) > 0) {
		assert(received + missing <= sizeof(*frame));
		count = smaller(smaller(missing, s->segment), s->size - received);
		if (!count)
			return STARVED;

		ASAN_UNPOISON_MEMORY_REGION(frame, received + count);
		memcpy((u8 *)frame + received, s->stream + received, count);
		received += count;
	}
	return missing ? missing : (int)received;
}

/* Any stream also serves as private data, which must come through unchanged. */
static void round_trip(const struct session *s, struct hca_mpa_frame *frame)
{
	struct session echo = *s;
	struct hca_mpa_frame sent;
	int size;

	memset(&sent, 0xff, sizeof(sent));
	size = hca_mpa_build(&sent, &s->dialect, s->kind, s->stream, s->size);
	if (s->size > 255) {
		assert(size == -EINVAL);
		return;
	}

	/* What follows the frame is offered too, and must be left alone. */
	echo.stream = (const u8 *)&sent;
	echo.size = sizeof(sent);
	assert(judge(&echo) == size);
	assert(receive(&echo, frame) == size);

	assert(!frame->flags && be16_to_cpu(frame->length) == s->size);
	for (size_t i = 0; i < s->dialect.extension; i++)
		assert(!frame->body[i]);
	assert(!memcmp(frame->body + s->dialect.extension, s->stream, s->size));
}

/* The same for a standard frame, whose terms must give the frame again. */
static void inspect(const struct session *s, struct hca_mpa_frame *frame)
{
	struct hca_mpa_terms terms, again;
	struct hca_mpa_frame copy;
	size_t received = 0, count;
	int missing;

	ASAN_POISON_MEMORY_REGION(frame, sizeof(*frame));
	while ((missing = hca_mpa_inspect(frame, s->kind, received, &terms)) > 0) {
		assert(received + missing <= sizeof(*frame));
		count = smaller(smaller(missing, s->segment), s->size - received);
		if (!count)
			return;

		ASAN_UNPOISON_MEMORY_REGION(frame, received + count);
		memcpy((u8 *)frame + received, s->stream + received, count);
		received += count;
	}
	if (missing)
		return;

	assert(received == HEADER + (size_t)(s->stream[18] << 8 | s->stream[19]));
	assert(received == (size_t)HEADER + terms.private_offset + terms.private_length);
	assert(hca_mpa_compose(&copy, s->kind, &terms, frame->body + terms.private_offset,
			       terms.private_length) == (int)received);
	assert(!memcmp(copy.key, s->stream, KEY) && copy.revision == s->stream[17]);
	assert(!hca_mpa_inspect(&copy, s->kind, received, &again));
	assert(again.flags == terms.flags && again.ird == terms.ird && again.ord == terms.ord);
	assert(again.peer_to_peer == terms.peer_to_peer && again.ready == terms.ready);
	assert(!memcmp(copy.body + again.private_offset, s->stream + HEADER + terms.private_offset,
		       terms.private_length));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct hca_mpa_frame *frame;
	struct session s;

	if (size < PREFIX)
		return 0;
	s = (struct session) {
		.kind = data[0] & 1 ? HCA_MPA_REPLY : HCA_MPA_REQUEST,
		.dialect.extension = data[0] / 2 % (HCA_MPA_MAX_EXTENSION + 1),
		.dialect.revision = data[1],
		.segment = data[2] + 1,
		.stream = data + PREFIX,
		.size = size - PREFIX,
	};

	frame = malloc(sizeof(*frame));
	assert(frame);
	assert(receive(&s, frame) == judge(&s));
	round_trip(&s, frame);
	inspect(&s, frame);
	free(frame);
	return 0;
}
