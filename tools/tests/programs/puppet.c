// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes one library call for each line of its input, so that a test in Python can
 * act on two hosts and on their models between any two calls. puppet.py drives it.
 *
 * A line is a call's name and its arguments; objects go by their addresses. The
 * answer is the results and then an errno, in decimal.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <linux/udmabuf.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "puppet.h"

#define PAGE 4096

struct ibv_context *context;
struct ibv_pd *pd;

const char *take_text(void)
{
	return strtok(NULL, "\n ") ?: "";
}

uint64_t take(void)
{
	return strtoull(take_text(), NULL, 0);
}

void *take_pointer(void)
{
	return (void *)take();
}

void give(uint64_t value)
{
	printf("%" PRIu64 " ", value);
}

int give_new(const void *object)
{
	if (!object)
		return errno ?: EIO;
	give((uintptr_t)object);
	return 0;
}

int await(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, take()) == 1 ? 0 : ETIME;
}

/* Uses librdmacm's context, since connections accept no objects of another. */
static int call_open(void)
{
	struct ibv_context **list = rdma_get_devices(NULL);
	const char *name = take_text();

	for (; list && *list; list++)
		if (!strcmp(ibv_get_device_name((*list)->device), name))
			context = *list;
	if (!context)
		return ENODEV;

	pd = ibv_alloc_pd(context);
	if (!pd)
		return errno;
	give(getpid());
	give(pd->handle);
	return 0;
}

static int call_setuid(void)
{
	return setuid(take()) ? errno : 0;
}

/* Pages are of 4 KiB, unless a shift names a size of huge page. */
static int call_map(void)
{
	size_t length = take(), shift = take();
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	void *area;

	if (shift)
		flags |= MAP_HUGETLB | shift << MAP_HUGE_SHIFT;
	area = mmap(NULL, length, PROT_READ | PROT_WRITE, flags, -1, 0);
	if (area == MAP_FAILED || (!shift && madvise(area, length, MADV_NOHUGEPAGE)))
		return errno;
	return give_new(area);
}

/* Maps the same @piece bytes of memory over and over, for a range larger than the guest. */
static int call_map_repeated(void)
{
	size_t length = take(), piece = take(), shift = take();
	int fd = memfd_create("piece", shift ? MFD_HUGETLB | shift << MAP_HUGE_SHIFT : 0);
	/* There is room to align the start, and to round up the end. */
	char *area = mmap(NULL, length + 2 * piece, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (fd < 0 || area == MAP_FAILED || ftruncate(fd, piece))
		return errno;

	area += -(uintptr_t)area % piece;
	for (size_t done = 0; done < length; done += piece)
		if (mmap(area + done, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
			 fd, 0) == MAP_FAILED)
			return errno;
	close(fd);
	return give_new(area);
}

/* Takes a length. Gives the address and the descriptor of a new dma-buf. */
static int call_dmabuf(void)
{
	struct udmabuf_create create = {
		.memfd = memfd_create("dma-buf", MFD_ALLOW_SEALING), .size = take(),
	};
	int device = open("/dev/udmabuf", O_RDWR), fd;
	void *area;

	if (device < 0 || ftruncate(create.memfd, create.size) ||
	    fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK))
		return errno;
	fd = ioctl(device, UDMABUF_CREATE, &create);
	area = mmap(NULL, create.size, PROT_READ | PROT_WRITE, MAP_SHARED, create.memfd, 0);
	if (fd < 0 || area == MAP_FAILED)
		return errno;
	give_new(area);
	give(fd);
	return 0;
}

/* Faults pages in with a stride, so that neighbours get frames that are apart. */
static int call_scatter(void)
{
	char *area = take_pointer();
	size_t pages = take() / PAGE;

	for (size_t first = 0; first < 7; first++)
		for (size_t page = first; page < pages; page += 7)
			area[page * PAGE] = 0;
	return 0;
}

static int call_protect(void)
{
	void *area = take_pointer();

	return mprotect(area, take(), PROT_READ) ? errno : 0;
}

/* No two pages of the pattern are alike. */
static uint8_t pattern(uint64_t seed, uint64_t offset)
{
	return ((offset + seed) * 0x9e3779b97f4a7c15ULL + (offset / PAGE) * seed) >> 56 ^
	       (offset / PAGE) >> (offset % 4 * 8);
}

static int call_fill(void)
{
	uint8_t *area = take_pointer();
	uint64_t length = take(), seed = take();

	for (uint64_t i = 0; i < length; i++)
		area[i] = pattern(seed, i);
	return 0;
}

/* Gives the number of leading bytes that are as call_fill() makes them. */
static int call_matching(void)
{
	const uint8_t *area = take_pointer();
	uint64_t length = take(), seed = take(), i = 0;

	while (i < length && area[i] == pattern(seed, i))
		i++;
	give(i);
	return 0;
}

static int call_poke(void)
{
	uint8_t *at = take_pointer();
	const char *byte;

	while (*(byte = take_text()))
		*at++ = atoi(byte);
	return 0;
}

static int call_peek(void)
{
	const uint8_t *at = take_pointer();

	for (uint64_t left = take(); left; left--)
		give(*at++);
	return 0;
}

/* Hands the kernel a command as it is, past the provider. */
static int call_command(void)
{
	const void *command = take_pointer();

	return write(context->cmd_fd, command, take()) < 0 ? errno : 0;
}

static const struct call process_calls[] = {
	{ "open", call_open },
	{ "setuid", call_setuid },
	{ "map", call_map },
	{ "map_repeated", call_map_repeated },
	{ "dmabuf", call_dmabuf },
	{ "scatter", call_scatter },
	{ "protect", call_protect },
	{ "fill", call_fill },
	{ "matching", call_matching },
	{ "poke", call_poke },
	{ "peek", call_peek },
	{ "command", call_command },
	{}
};

static const struct call *find(const struct call *call, const char *name)
{
	for (; call && call->name; call++)
		if (!strcmp(call->name, name))
			return call;
	return NULL;
}

int main(void)
{
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, stdin) > 0) {
		const char *name = strtok(line, "\n ") ?: "";
		const struct call *call = find(process_calls, name) ?: find(verbs_calls, name) ?:
					  find(cm_calls, name) ?: find(vendor_calls, name);

		if (!call) {
			fprintf(stderr, "there is no call \"%s\"\n", name);
			return 2;
		}
		errno = 0;
		printf("%d\n", call->run());
		fflush(stdout);
	}
	return 0;
}
