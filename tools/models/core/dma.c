// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "dma.h"
#include "pci.h"
#include "report.h"

/* A file of guest memory. It is mapped once, however many windows lead into it. */
struct backing {
	struct backing *next;
	dev_t device;
	ino_t inode;
	u8 *base;
	u64 size;
};

struct window {
	u64 first, last;
	u8 *host;		/* NULL for memory that QEMU does not share, such as ROMs */
	bool writable;
};

static struct backing *backings;
static void *windows;		/* a search tree; they never overlap */
static u64 window_count;

static int compare(const void *left, const void *right)
{
	const struct window *a = left, *b = right;

	return a->last < b->first ? -1 : a->first > b->last;
}

static struct window *find_overlap(u64 first, u64 last)
{
	struct window key = { .first = first, .last = last };
	struct window **node = tfind(&key, &windows, compare);

	return node ? *node : NULL;
}

static void add_window(u64 first, u64 last, u8 *host, bool writable)
{
	struct window *window = zalloc(sizeof(*window));

	*window = (struct window){ first, last, host, writable };
	if (!tsearch(window, &windows, compare))
		fatal("out of memory");
	window_count++;
}

static u8 *host_address(const struct window *window, u64 bus)
{
	return window->host ? window->host + (bus - window->first) : NULL;
}

static u8 *share(int fd, u64 offset, u64 len)
{
	struct backing *backing;
	struct stat file;
	void *base;

	if (fstat(fd, &file) || offset > (u64)file.st_size || len > file.st_size - offset)
		return NULL;
	for (backing = backings; backing; backing = backing->next)
		if (backing->device == file.st_dev && backing->inode == file.st_ino &&
		    offset + len <= backing->size)
			return backing->base + offset;

	base = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return NULL;
	backing = zalloc(sizeof(*backing));
	*backing = (struct backing){ backings, file.st_dev, file.st_ino, base, file.st_size };
	backings = backing;
	return backing->base + offset;
}

int dma_map(u64 bus, u64 len, bool writable, int fd, u64 offset)
{
	u64 last = bus + len - 1;
	u8 *host = NULL;

	if (!len || last < bus)
		return EINVAL;
	if (find_overlap(bus, last))
		return EEXIST;
	if (fd >= 0) {
		host = share(fd, offset, len);
		if (!host)
			return EINVAL;
	}
	add_window(bus, last, host, writable);
	return 0;
}

/* An emulated IOMMU unmaps ranges that need not match what it mapped. */
void dma_unmap(u64 bus, u64 len)
{
	u64 last = bus + len - 1 < bus ? UINT64_MAX : bus + len - 1;
	struct window *old;

	while (len && (old = find_overlap(bus, last))) {
		tdelete(old, &windows, compare);
		window_count--;
		if (old->first < bus)
			add_window(old->first, bus - 1, old->host, old->writable);
		if (old->last > last)
			add_window(last + 1, old->last, host_address(old, last + 1), old->writable);
		free(old);
	}
}

void dma_unmap_all(void)
{
	tdestroy(windows, free);
	windows = NULL;
	window_count = 0;
	while (backings) {
		struct backing *backing = backings;

		backings = backing->next;
		munmap(backing->base, backing->size);
		free(backing);
	}
}

u64 dma_map_count(void)
{
	return window_count;
}

/* Shortens @len to what one window holds. */
static u8 *translate(u64 bus, u64 *len, bool write, const char *what)
{
	const struct window *window = find_overlap(bus, bus);

	if (!window || !window->host || bus + *len - 1 < bus) {
		violation("dma-unmapped", "%s at %#" PRIx64 " is not mapped", what, bus);
		return NULL;
	}
	if (write && !window->writable) {
		violation("dma-read-only", "%s at %#" PRIx64 " is mapped read-only", what, bus);
		return NULL;
	}
	*len = MIN(*len - 1, window->last - bus) + 1;
	return host_address(window, bus);
}

/* With no @data, only the mapping is checked. */
static bool transfer(u64 bus, u8 *data, u64 len, bool write, const char *what)
{
	for (u64 done = 0, part; done < len; done += part) {
		u8 *host;

		part = len - done;
		host = translate(bus + done, &part, write, what);
		if (!host)
			return false;
		if (data && write)
			memcpy(host, data + done, part);
		else if (data)
			memcpy(data + done, host, part);
	}
	return true;
}

bool dma_check(u64 bus, u64 len, bool write, const char *what)
{
	return transfer(bus, NULL, len, write, what);
}

static bool may_master(void)
{
	if (!pci_is_master())
		count("dma", "blocked");
	return pci_is_master();
}

bool dma_read(u64 bus, void *data, size_t len, const char *what)
{
	return may_master() && transfer(bus, data, len, false, what);
}

bool dma_write(u64 bus, const void *data, size_t len, const char *what)
{
	/* PCIe keeps writes in order, and programs poll the last byte of a message. */
	if (!len || !may_master() || !transfer(bus, (u8 *)data, len - 1, true, what))
		return !len;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	return transfer(bus + len - 1, (u8 *)data + len - 1, 1, true, what);
}

/* Memory that one store can write. */
static void *whole_word(u64 bus, size_t size, const char *what)
{
	u64 room = size;
	u8 *host = translate(bus, &room, true, what);

	if (host && (room < size || (uintptr_t)host % size)) {
		violation("dma-alignment", "%s at %#" PRIx64 " is not aligned", what, bus);
		return NULL;
	}
	return host;
}

bool dma_publish_word(u64 bus, u64 value, const char *what)
{
	u64 *host = may_master() ? whole_word(bus, sizeof(value), what) : NULL;

	if (host)
		__atomic_store_n(host, htole64(value), __ATOMIC_RELEASE);
	return host;
}

bool dma_publish(u64 bus, const void *entry, size_t len, size_t last, const char *what)
{
	size_t after = last + sizeof(u32);
	const u8 *bytes = entry;
	u32 *host;
	u32 word;

	if (!may_master() || !transfer(bus, (u8 *)bytes, last, true, what) ||
	    !transfer(bus + after, (u8 *)bytes + after, len - after, true, what))
		return false;
	host = whole_word(bus + last, sizeof(word), what);
	if (!host)
		return false;
	memcpy(&word, bytes + last, sizeof(word));
	__atomic_store_n(host, word, __ATOMIC_RELEASE);
	return true;
}
