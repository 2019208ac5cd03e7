/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends the kernel damaged copies of the requests that libibverbs makes. */
#ifndef MANGLE_H
#define MANGLE_H

#include <stddef.h>
#include <stdint.h>

struct tally {
	unsigned long sent, accepted;
};

/* From here on, requests are preceded by damaged copies, which are counted in @tally. */
void mangle_start(struct tally *tally);
/* A request of the older write() interface. @body starts with the reply's address. */
void mangle_write(int fd, uint32_t command, const void *body, size_t size);

uint32_t below(uint32_t limit);

#endif
