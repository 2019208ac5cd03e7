// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <linux/if_ether.h>
#include <unistd.h>

#include "fault.h"
#include "net.h"
#include "pcap.h"
#include "report.h"
#include "stream.h"
#include "vfio.h"

#define PREFIX		sizeof(u32)
#define MAX_FRAME	(65536 + 4096)
#define BUSY_BYTES	(256 << 10)
#define FULL_BYTES	(4 << 20)
#define CONNECT_MS	20
#define REORDER_MS	2	/* how long a frame waits for one to overtake it */

struct port {
	const char *name;
	void (*receive)(const u8 *frame, size_t len);
	struct listener listener;
	struct stream stream;
};

static struct port nic, wire;
static const char *connect_path;
static struct timer connect_timer;

static struct {
	u8 frame[MAX_FRAME];
	size_t len;
	struct timer timer;
} overtaken;

static void port_send(struct port *port, const void *frame, size_t len)
{
	u32 prefix = htobe32(len);

	if (!port->stream.open || buffer_len(&port->stream.out) > FULL_BYTES) {
		count(port->name, port->stream.open ? "dropped_full" : "dropped_unplugged");
		return;
	}
	count(port->name, "sent");
	stream_write(&port->stream, &prefix, PREFIX);
	stream_write(&port->stream, frame, len);
}

static bool link_passes(void)
{
	if (fault_link_down())
		count(wire.name, "dropped_link_down");
	return !fault_link_down();
}

static void wire_send(const void *frame, size_t len)
{
	if (!link_passes())
		return;
	pcap_write(frame, len);
	port_send(&wire, frame, len);
}

static void release_overtaken(struct timer *timer)
{
	timer_cancel(timer);
	if (overtaken.len)
		wire_send(overtaken.frame, overtaken.len);
	overtaken.len = 0;
}

void net_send(const void *frame, size_t len)
{
	enum packet_fate fate = fault_packet();

	if (fate == PACKET_DROP) {
		count(wire.name, "dropped_fault");
	} else if (fate == PACKET_REORDER && !overtaken.len && len <= MAX_FRAME) {
		count(wire.name, "reordered");
		memcpy(overtaken.frame, frame, len);
		overtaken.len = len;
		timer_set(&overtaken.timer, loop_now() + REORDER_MS * NS_PER_MS);
	} else {
		wire_send(frame, len);
		release_overtaken(&overtaken.timer);
	}
}

bool net_wire_ready(void)
{
	return buffer_len(&wire.stream.out) < BUSY_BYTES;
}

bool net_carrier(void)
{
	return wire.stream.open && !fault_link_down();
}

void net_signal(const void *frame, size_t len)
{
	if (wire.stream.open)
		port_send(&wire, frame, len);
}

static void carrier_changed(void)
{
	if (model.carrier_changed)
		model.carrier_changed();
}

static void from_nic(const u8 *frame, size_t len)
{
	if (model.from_nic)
		model.from_nic(frame, len);
	wire_send(frame, len);
}

static void from_wire(const u8 *frame, size_t len)
{
	if (!link_passes())
		return;
	pcap_write(frame, len);
	if (!model.from_wire(frame, len))
		port_send(&nic, frame, len);
}

static void port_readable(struct stream *stream)
{
	struct port *port = container_of(stream, struct port, stream);
	struct buffer *in = &stream->in;

	if (!stream_fill(stream))
		return;
	vfio_catch_up();
	while (buffer_len(in) >= PREFIX) {
		size_t len = load_be(in->data + in->start, PREFIX);
		const u8 *frame;

		if (len > MAX_FRAME) {
			warnx("%s: a frame claims %zu bytes; disconnecting", port->name, len);
			stream_close(stream);
			return;
		}
		if (buffer_len(in) < PREFIX + len)
			return;
		frame = buffer_take(in, PREFIX + len) + PREFIX;
		count(port->name, len < ETH_HLEN ? "dropped_runt" : "received");
		if (len >= ETH_HLEN)
			port->receive(frame, len);
	}
}

static void port_accepted(struct listener *listener, int fd)
{
	struct port *port = container_of(listener, struct port, listener);

	/* The newest connection wins: its predecessor's end may not have been read yet. */
	stream_close(&port->stream);
	stream_open(&port->stream, fd);
	if (port == &wire)
		carrier_changed();
}

static void port_open(struct port *port, const char *path)
{
	port->stream.readable = port_readable;
	port->listener.accepted = port_accepted;
	if (path)
		listener_open(&port->listener, path);
}

static void wire_connect(struct timer *timer)
{
	int fd = socket_connect(connect_path);

	if (fd < 0) {
		timer_set(timer, loop_now() + CONNECT_MS * NS_PER_MS);
		return;
	}
	stream_open(&wire.stream, fd);
	carrier_changed();
}

static void wire_flushed(struct stream *stream)
{
	if (model.wire_has_room)
		model.wire_has_room();
}

static void wire_closed(struct stream *stream)
{
	if (connect_path)
		timer_set(&connect_timer, loop_now() + CONNECT_MS * NS_PER_MS);
	carrier_changed();
	wire_flushed(stream);
}

void net_open(const struct net_paths *paths)
{
	nic = (struct port){ .name = "nic", .receive = from_nic };
	wire = (struct port){
		.name = "wire", .receive = from_wire,
		.stream = { .flushed = wire_flushed, .closed = wire_closed },
	};
	overtaken.timer.expired = release_overtaken;
	connect_timer.expired = wire_connect;
	connect_path = paths->wire_connect;

	if (paths->pcap)
		pcap_open(paths->pcap);
	port_open(&nic, paths->nic);
	port_open(&wire, paths->wire_listen);
	if (connect_path)
		wire_connect(&connect_timer);
}

static void port_close(struct port *port)
{
	stream_flush(&port->stream);
	stream_close(&port->stream);
	listener_close(&port->listener);
}

void net_close(void)
{
	port_close(&nic);
	port_close(&wire);
	pcap_close();
}
