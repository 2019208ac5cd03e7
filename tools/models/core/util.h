/* SPDX-License-Identifier: GPL-2.0-only */
/* Small helpers that every part of a model uses. */
#ifndef CORE_UTIL_H
#define CORE_UTIL_H

#include <endian.h>
#include <inttypes.h>
#include <linux/bits.h>
#include <linux/types.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define __printf(text, first)	__attribute__((__format__(__printf__, text, first)))

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

#define MAC_LEN			6

static inline u64 field_get(u64 mask, u64 word)
{
	return (word & mask) >> __builtin_ctzll(mask);
}

static inline u64 field_put(u64 mask, u64 value)
{
	return value << __builtin_ctzll(mask) & mask;
}

static inline bool is_power_of_2(u64 n)
{
	return n && !(n & (n - 1));
}

/* Integers of 1 to 8 bytes, at any alignment. */
u64 load_be(const void *bytes, size_t size);
u64 load_le(const void *bytes, size_t size);
void store_be(void *bytes, size_t size, u64 value);
void store_le(void *bytes, size_t size, u64 value);

/* For failures of the host, never of the guest: prints one line and exits with status 1. */
_Noreturn __printf(1, 2) void fatal(const char *format, ...);

/* Neither returns NULL. */
void *zalloc(size_t size);
void *resize(void *old, size_t size);

/* The position of @name in a list that ends with NULL, or -1. */
int name_index(const char *const *names, const char *name);

#endif
