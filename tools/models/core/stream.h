/* SPDX-License-Identifier: GPL-2.0-only */
/* UNIX stream sockets that never block. */
#ifndef CORE_STREAM_H
#define CORE_STREAM_H

#include "loop.h"

struct buffer {
	u8 *data;
	size_t start, end, size;
};

/**
 * struct stream - one connection; the owner sets the callbacks
 * @readable: There may be input: call stream_fill(), or read the socket.
 * @flushed: Optional. All output has left.
 * @closed: Optional. The connection has ended.
 * @watch: the socket
 * @open: whether it is connected
 * @flush: sends, once a turn, whatever that turn wrote
 * @in: received and not yet taken
 * @out: written and not yet sent; its owner bounds it
 */
struct stream {
	void (*readable)(struct stream *stream);
	void (*flushed)(struct stream *stream);
	void (*closed)(struct stream *stream);
	struct watch watch;
	bool open;
	struct timer flush;
	struct buffer in, out;
};

/* @accepted owns the new descriptor. */
struct listener {
	void (*accepted)(struct listener *listener, int fd);
	struct watch watch;
	const char *path;
};

static inline size_t buffer_len(const struct buffer *buffer)
{
	return buffer->end - buffer->start;
}

/* Removes @len bytes from the front. They stay readable until the next fill. */
u8 *buffer_take(struct buffer *buffer, size_t len);

void stream_open(struct stream *stream, int fd);
void stream_close(struct stream *stream);
/* Reads once. Returns whether that added to @in. */
bool stream_fill(struct stream *stream);
void stream_write(struct stream *stream, const void *data, size_t len);
void stream_flush(struct stream *stream);

void listener_open(struct listener *listener, const char *path);
void listener_close(struct listener *listener);
/* Returns a descriptor, or -1 if nothing listens there yet. */
int socket_connect(const char *path);

#endif
