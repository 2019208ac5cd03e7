// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "stream.h"

#define READ_SIZE	65536

static u8 *buffer_reserve(struct buffer *buffer, size_t len)
{
	size_t used = buffer_len(buffer);

	if (buffer->size - buffer->end >= len && buffer->data)
		return buffer->data + buffer->end;
	if (used)
		memmove(buffer->data, buffer->data + buffer->start, used);
	buffer->start = 0;
	buffer->end = used;
	buffer->size = MAX(buffer->size, 2 * (used + len));
	buffer->data = resize(buffer->data, buffer->size);
	return buffer->data + used;
}

u8 *buffer_take(struct buffer *buffer, size_t len)
{
	buffer->start += len;
	return buffer->data + buffer->start - len;
}

void stream_close(struct stream *stream)
{
	if (!stream->open)
		return;
	stream->open = false;
	watch_remove(&stream->watch);
	timer_cancel(&stream->flush);
	close(stream->watch.fd);
	free(stream->in.data);
	free(stream->out.data);
	stream->in = (struct buffer){};
	stream->out = (struct buffer){};
	if (stream->closed)
		stream->closed(stream);
}

bool stream_fill(struct stream *stream)
{
	ssize_t len = read(stream->watch.fd, buffer_reserve(&stream->in, READ_SIZE), READ_SIZE);

	if (len > 0)
		stream->in.end += len;
	else if (!len || errno != EAGAIN)
		stream_close(stream);
	return len > 0;
}

void stream_flush(struct stream *stream)
{
	struct buffer *out = &stream->out;
	ssize_t len;

	if (!buffer_len(out))
		return;
	len = write(stream->watch.fd, out->data + out->start, buffer_len(out));
	/* A broken connection is left for the reader to find, after its last input. */
	if (len < 0)
		len = errno == EAGAIN ? 0 : (ssize_t)buffer_len(out);
	buffer_take(out, len);
	stream->watch.events = buffer_len(out) ? POLLIN | POLLOUT : POLLIN;
	if (!buffer_len(out) && stream->flushed)
		stream->flushed(stream);
}

void stream_write(struct stream *stream, const void *data, size_t len)
{
	if (!stream->open || !len)
		return;
	memcpy(buffer_reserve(&stream->out, len), data, len);
	stream->out.end += len;
	if (!(stream->watch.events & POLLOUT))
		timer_set(&stream->flush, 0);
}

static void flush_due(struct timer *timer)
{
	stream_flush(container_of(timer, struct stream, flush));
}

static void stream_ready(struct watch *watch)
{
	struct stream *stream = container_of(watch, struct stream, watch);

	stream_flush(stream);
	stream->readable(stream);
}

void stream_open(struct stream *stream, int fd)
{
	stream->watch = (struct watch){ .fd = fd, .events = POLLIN, .ready = stream_ready };
	stream->flush.expired = flush_due;
	stream->open = true;
	watch_add(&stream->watch);
}

static int new_socket(const char *path, struct sockaddr_un *address)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (fd < 0)
		fatal("socket: %m");
	if (!*path || strlen(path) >= sizeof(address->sun_path))
		fatal("'%s': a socket's path takes 1 to %zu bytes", path,
		      sizeof(address->sun_path) - 1);
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path, path, strlen(path));
	return fd;
}

int socket_connect(const char *path)
{
	struct sockaddr_un address;
	int fd = new_socket(path, &address);

	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	if (errno != ENOENT && errno != ECONNREFUSED && errno != EAGAIN)
		fatal("cannot connect to %s: %m", path);
	close(fd);
	return -1;
}

static void listener_ready(struct watch *watch)
{
	struct listener *listener = container_of(watch, struct listener, watch);
	int fd = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK);

	if (fd >= 0)
		listener->accepted(listener, fd);
}

void listener_open(struct listener *listener, const char *path)
{
	struct sockaddr_un address;
	int fd = new_socket(path, &address);

	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 16))
		fatal("cannot listen on %s: %m", path);
	listener->path = path;
	listener->watch = (struct watch){ .fd = fd, .events = POLLIN, .ready = listener_ready };
	watch_add(&listener->watch);
}

void listener_close(struct listener *listener)
{
	if (!listener->path)
		return;
	watch_remove(&listener->watch);
	close(listener->watch.fd);
	unlink(listener->path);
	listener->path = NULL;
}
