// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdarg.h>

#include "util.h"

u64 load_be(const void *bytes, size_t size)
{
	u64 value = 0;

	memcpy((u8 *)&value + sizeof(value) - size, bytes, size);
	return be64toh(value);
}

u64 load_le(const void *bytes, size_t size)
{
	u64 value = 0;

	memcpy(&value, bytes, size);
	return le64toh(value);
}

void store_be(void *bytes, size_t size, u64 value)
{
	value = htobe64(value);
	memcpy(bytes, (u8 *)&value + sizeof(value) - size, size);
}

void store_le(void *bytes, size_t size, u64 value)
{
	value = htole64(value);
	memcpy(bytes, &value, size);
}

void fatal(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	verrx(1, format, args);
}

void *resize(void *old, size_t size)
{
	void *memory = realloc(old, size ?: 1);

	if (!memory)
		fatal("out of memory");
	return memory;
}

void *zalloc(size_t size)
{
	return memset(resize(NULL, size), 0, size);
}

int name_index(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++)
		if (!strcmp(names[i], name))
			return i;
	return -1;
}
