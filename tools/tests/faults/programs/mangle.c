// SPDX-License-Identifier: GPL-2.0-only
/*
 * This file's ioctl() takes the place of the C library's. Starting from what the
 * stock provider sends, a request gets past the core and carries the driver's own
 * data, although nothing here knows any vendor's layouts.
 */
#define _GNU_SOURCE
#include <err.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "mangle.h"

#define PAGE		4096
#define MAX_ATTRS	32
#define COPIES		3
/* Room for the longest buffer that an attribute can describe. */
#define SLOT		65536

static struct tally *tally;
/* A slot for each attribute, a page that can only be read, and one that is not there. */
static unsigned char *arena;

uint32_t below(uint32_t limit)
{
	return random() % limit;
}

void mangle_start(struct tally *counts)
{
	arena = mmap(NULL, MAX_ATTRS * SLOT + 2 * PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (arena == MAP_FAILED || mprotect(arena + MAX_ATTRS * SLOT, PAGE, PROT_READ) ||
	    mprotect(arena + MAX_ATTRS * SLOT + PAGE, PAGE, PROT_NONE))
		err(1, "cannot map the arena");
	tally = counts;
}

static uint64_t bad_address(void)
{
	uint64_t read_only = (uintptr_t)arena + MAX_ATTRS * SLOT;
	const uint64_t addresses[] = {
		0, read_only - 4, read_only, read_only + PAGE - 4, read_only + PAGE, -PAGE,
		0xffffffff81000000,
	};

	return addresses[below(sizeof(addresses) / sizeof(*addresses))];
}

static uint64_t bad_number(uint64_t good, unsigned int bits)
{
	const uint64_t numbers[] = {
		0, below(16), good + 1, good - 1, good + 8, good + PAGE, good * 2, good / 2, -1,
		-PAGE, 1ULL << below(bits), good ^ 1ULL << below(bits), random(),
	};

	return numbers[below(sizeof(numbers) / sizeof(*numbers))];
}

static void damage_bytes(void *bytes, size_t size)
{
	size_t width = 1 << below(4), at;
	uint64_t value = 0;

	if (width > size)
		width = 1;
	at = below(size / width) * width;
	memcpy(&value, bytes + at, width);
	value = width == 8 && !below(4) ? bad_address() : bad_number(value, 8 * width);
	memcpy(bytes + at, &value, width);
}

/*
 * Only the kernel knows which attributes are addresses, but ours are told by their size.
 * A value can look like one where a provider has left bytes uninitialised.
 */
static bool copy_if_buffer(const struct ib_uverbs_attr *attr, unsigned char *slot)
{
	struct iovec from = { (void *)(uintptr_t)attr->data, attr->len }, to = { slot, attr->len };

	return attr->len && attr->data >> 40 && !(attr->data >> 47) &&
	       process_vm_readv(getpid(), &to, 1, &from, 1, 0) == attr->len;
}

static void damage_attr(struct ib_uverbs_attr *attr, unsigned char *slot)
{
	bool buffer = attr->len && attr->data == (uintptr_t)slot;

	switch (below(12)) {
	case 0:
		attr->attr_id = bad_number(attr->attr_id, 16);
		attr->flags = below(4);
		break;
	case 1:
	case 2:
		attr->len = bad_number(attr->len, 16);
		break;
	case 3:
	case 4:
		attr->data = bad_address();
		break;
	default:
		if (buffer)
			damage_bytes(slot, attr->len);
		else
			attr->data = bad_number(attr->data, 32);
	}
}

static void count(long result)
{
	tally->sent++;
	tally->accepted += result >= 0;
}

static void send_copy(int fd, const struct ib_uverbs_ioctl_hdr *request)
{
	uint64_t room[(sizeof(*request) + MAX_ATTRS * sizeof(*request->attrs)) / 8];
	struct ib_uverbs_ioctl_hdr *copy = memcpy(room, request, request->length);
	unsigned int i;

	/* What the kernel writes must not land in the library's variables. */
	for (i = 0; i < copy->num_attrs; i++) {
		struct ib_uverbs_attr *attr = &copy->attrs[i];

		if (copy_if_buffer(attr, arena + i * SLOT))
			attr->data = (uintptr_t)arena + i * SLOT;
	}
	do {
		i = below(copy->num_attrs);
		damage_attr(&copy->attrs[i], arena + i * SLOT);
	} while (!below(3));
	if (!below(32))
		damage_bytes(copy, sizeof(*copy));
	count(syscall(SYS_ioctl, fd, RDMA_VERBS_IOCTL, copy));
}

int ioctl(int fd, unsigned long command, ...)
{
	struct ib_uverbs_ioctl_hdr *request;
	va_list arguments;

	va_start(arguments, command);
	request = va_arg(arguments, void *);
	va_end(arguments);

	if (tally && command == RDMA_VERBS_IOCTL && request->num_attrs &&
	    request->num_attrs <= MAX_ATTRS)
		for (int copies = below(COPIES + 1); copies; copies--)
			send_copy(fd, request);
	return syscall(SYS_ioctl, fd, command, request);
}

void mangle_write(int fd, uint32_t command, const void *body, size_t size)
{
	struct ib_uverbs_cmd_hdr header = { command, (sizeof(header) + size) / 4, 64 };
	uint64_t reply = below(8) ? (uintptr_t)arena + SLOT : bad_address();
	unsigned char *copy = arena + sizeof(header);

	memcpy(arena, &header, sizeof(header));
	memcpy(copy, body, size);
	memcpy(copy, &reply, sizeof(reply));
	damage_bytes(copy + sizeof(reply), size - sizeof(reply));
	count(write(fd, arena, sizeof(header) + size));
}
