// SPDX-License-Identifier: GPL-2.0-only
/* The protocol is specified by docs/interop/vfio-user.rst in QEMU. It is in host order. */
#include <errno.h>
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dma.h"
#include "model.h"
#include "pci.h"
#include "stream.h"
#include "vfio.h"

#define MAX_FDS		16
#define MAX_TRANSFER	4096
#define MAX_BACKLOG	(1 << 20)	/* bytes of replies that the client has not read */
#define MAX_BATCH	4096		/* messages served before other sockets get a turn */

#define CAPABILITIES	"{\"capabilities\":{\"max_msg_fds\":16,\"max_data_xfer_size\":4096}}"

#define FLAG_REPLY	BIT(0)
#define FLAG_NO_REPLY	BIT(4)
#define FLAG_ERROR	BIT(5)

enum {
	MSG_VERSION = 1,
	MSG_DMA_MAP = 2,
	MSG_DMA_UNMAP = 3,
	MSG_DEVICE_INFO = 4,
	MSG_REGION_INFO = 5,
	MSG_IRQ_INFO = 7,
	MSG_SET_IRQS = 8,
	MSG_REGION_READ = 9,
	MSG_REGION_WRITE = 10,
	MSG_RESET = 13,
};

struct header {
	u16 id, command;
	u32 size, flags, error;
};

/* A handler turns the request into its reply, in place. */
struct message {
	struct header header;
	union {
		struct {
			u16 major, minor;
			char json[sizeof(CAPABILITIES)];
		} version;
		struct {
			u32 argsz, flags;
			u64 offset, bus, size;
		} map;
		struct {
			u32 argsz, flags;
			u64 bus, size;
		} unmap;
		struct {
			u32 argsz, flags, regions, irqs;
		} device;
		struct vfio_region_info region;
		struct vfio_irq_info irq;
		struct {
			u32 argsz, flags, index, start, count;
		} irqs;
		struct {
			u64 offset;
			u32 region, count;
			u8 data[MAX_TRANSFER];
		} access;
	};
};

#define ACCESS_HEAD	(sizeof(message.access) - MAX_TRANSFER)

static struct listener listener;
static struct stream client;
static struct message message;
static size_t received;		/* bytes of it so far */
static int fds[MAX_FDS];	/* that came with it; closed unless a handler takes them */
static unsigned int fd_count;

/* Each handler returns the length of its reply's body, or a negative errno. */

static int version(struct message *m)
{
	if (m->version.major)
		return -ENOTSUP;
	m->version.minor = 0;
	memcpy(m->version.json, CAPABILITIES, sizeof(CAPABILITIES));
	return 2 * sizeof(u16) + sizeof(CAPABILITIES);
}

static int map(struct message *m)
{
	return -dma_map(m->map.bus, m->map.size, m->map.flags & VFIO_DMA_MAP_FLAG_WRITE,
			fd_count ? fds[0] : -1, m->map.offset);
}

static int unmap(struct message *m)
{
	if (m->unmap.flags & VFIO_DMA_UNMAP_FLAG_ALL)
		dma_unmap_all();
	else
		dma_unmap(m->unmap.bus, m->unmap.size);
	return sizeof(m->unmap);
}

static int device_info(struct message *m)
{
	m->device.argsz = sizeof(m->device);
	m->device.flags = VFIO_DEVICE_FLAGS_RESET | VFIO_DEVICE_FLAGS_PCI;
	m->device.regions = VFIO_PCI_NUM_REGIONS;
	m->device.irqs = VFIO_PCI_NUM_IRQS;
	return sizeof(m->device);
}

static u64 region_size(u32 index)
{
	if (index == VFIO_PCI_CONFIG_REGION_INDEX)
		return PCI_CFG_SPACE_EXP_SIZE;
	return index < MODEL_BARS ? pci_bar_size(index) : 0;
}

/* No region can be mapped, so every access to a doorbell is seen. */
static int region_info(struct message *m)
{
	u32 index = m->region.index;

	if (index >= VFIO_PCI_NUM_REGIONS)
		return -EINVAL;
	m->region = (struct vfio_region_info){
		.argsz = sizeof(m->region), .index = index, .size = region_size(index),
	};
	if (m->region.size)
		m->region.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
	return sizeof(m->region);
}

static u32 irq_count(u32 index)
{
	return index == VFIO_PCI_MSIX_IRQ_INDEX ? model.pci.vectors : 0;
}

static int irq_info(struct message *m)
{
	if (m->irq.index >= VFIO_PCI_NUM_IRQS)
		return -EINVAL;
	m->irq.argsz = sizeof(m->irq);
	m->irq.flags = VFIO_IRQ_INFO_EVENTFD;
	m->irq.count = irq_count(m->irq.index);
	return sizeof(m->irq);
}

static int set_irqs(struct message *m)
{
	u32 start = m->irqs.start, count = m->irqs.count, limit = irq_count(m->irqs.index);

	if (m->irqs.flags == (VFIO_IRQ_SET_DATA_NONE | VFIO_IRQ_SET_ACTION_TRIGGER) && !count) {
		for (u32 i = 0; i < limit; i++)
			pci_set_vector(i, -1);
		return 0;
	}
	if (m->irqs.flags != (VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER) ||
	    start > limit || count > limit - start || (fd_count && fd_count != count))
		return -EINVAL;
	for (u32 i = 0; i < count; i++)
		pci_set_vector(start + i, fd_count ? fds[i] : -1);
	fd_count = 0;
	return 0;
}

static bool access_fits(const struct message *m)
{
	u64 size = region_size(m->access.region);

	return m->access.count <= MAX_TRANSFER && m->access.offset < size &&
	       m->access.count <= size - m->access.offset;
}

static int region_read(struct message *m)
{
	if (!access_fits(m))
		return -EINVAL;
	if (m->access.region == VFIO_PCI_CONFIG_REGION_INDEX)
		pci_config_read(m->access.offset, m->access.data, m->access.count);
	else
		pci_bar_read(m->access.region, m->access.offset, m->access.data, m->access.count);
	return ACCESS_HEAD + m->access.count;
}

static int region_write(struct message *m)
{
	if (!access_fits(m) || m->header.size < sizeof(m->header) + ACCESS_HEAD + m->access.count)
		return -EINVAL;
	if (m->access.region == VFIO_PCI_CONFIG_REGION_INDEX)
		pci_config_write(m->access.offset, m->access.data, m->access.count);
	else
		pci_bar_write(m->access.region, m->access.offset, m->access.data, m->access.count);
	return ACCESS_HEAD;
}

static int reset(struct message *m)
{
	pci_reset("machine");
	return 0;
}

static const struct {
	int (*handle)(struct message *m);
	size_t least;
} handlers[] = {
	[MSG_VERSION] = { version, 2 * sizeof(u16) },
	[MSG_DMA_MAP] = { map, sizeof(message.map) },
	[MSG_DMA_UNMAP] = { unmap, sizeof(message.unmap) },
	[MSG_DEVICE_INFO] = { device_info, sizeof(message.device) },
	[MSG_REGION_INFO] = { region_info, sizeof(message.region) },
	[MSG_IRQ_INFO] = { irq_info, sizeof(message.irq) },
	[MSG_SET_IRQS] = { set_irqs, sizeof(message.irqs) },
	[MSG_REGION_READ] = { region_read, ACCESS_HEAD },
	[MSG_REGION_WRITE] = { region_write, ACCESS_HEAD },
	[MSG_RESET] = { reset, 0 },
};

static void serve(struct message *m)
{
	struct header *header = &m->header;
	int result;

	if (header->command >= ARRAY_SIZE(handlers) || !handlers[header->command].handle)
		result = -ENOTSUP;
	else if (header->size - sizeof(*header) < handlers[header->command].least)
		result = -EINVAL;
	else
		result = handlers[header->command].handle(m);
	while (fd_count)
		close(fds[--fd_count]);
	if (header->flags & FLAG_NO_REPLY)
		return;

	header->flags = result < 0 ? FLAG_REPLY | FLAG_ERROR : FLAG_REPLY;
	header->error = result < 0 ? -result : 0;
	header->size = sizeof(*header) + MAX(result, 0);
	stream_write(&client, m, header->size);
	stream_flush(&client);
	if (buffer_len(&client.out) > MAX_BACKLOG)
		fatal("the vfio-user client does not read its replies");
}

static void keep_fds(struct msghdr *packet)
{
	struct cmsghdr *control = CMSG_FIRSTHDR(packet);
	size_t count;

	if (!control || control->cmsg_type != SCM_RIGHTS)
		return;
	count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	if (packet->msg_flags & MSG_CTRUNC || fd_count + count > MAX_FDS)
		fatal("a vfio-user message has more than %d descriptors", MAX_FDS);
	memcpy(fds + fd_count, CMSG_DATA(control), count * sizeof(int));
	fd_count += count;
}

/* Never reads into the next message, whose descriptors would come along. */
static bool receive_up_to(size_t size)
{
	char control[CMSG_SPACE(sizeof(fds))] __attribute__((aligned));

	while (received < size) {
		struct iovec rest = { (u8 *)&message + received, size - received };
		struct msghdr packet = {
			.msg_iov = &rest, .msg_iovlen = 1,
			.msg_control = control, .msg_controllen = sizeof(control),
		};
		ssize_t len = recvmsg(client.watch.fd, &packet, 0);

		if (len <= 0) {
			if (!len || errno != EAGAIN)
				stream_close(&client);
			return false;
		}
		keep_fds(&packet);
		received += len;
	}
	return true;
}

void vfio_catch_up(void)
{
	for (int i = 0; i < MAX_BATCH && client.open; i++) {
		if (!receive_up_to(sizeof(message.header)))
			return;
		if (message.header.size < sizeof(message.header) ||
		    message.header.size > sizeof(message))
			fatal("a vfio-user message claims %u bytes", message.header.size);
		if (!receive_up_to(message.header.size))
			return;
		received = 0;
		serve(&message);
	}
}

static void client_readable(struct stream *stream)
{
	vfio_catch_up();
}

static void client_closed(struct stream *stream)
{
	loop_stop();
}

static void accepted(struct listener *from, int fd)
{
	if (client.open)
		close(fd);
	else
		stream_open(&client, fd);
}

void vfio_open(const char *path)
{
	client.readable = client_readable;
	client.closed = client_closed;
	listener.accepted = accepted;
	listener_open(&listener, path);
}

void vfio_close(void)
{
	stream_close(&client);
	listener_close(&listener);
	dma_unmap_all();
}
