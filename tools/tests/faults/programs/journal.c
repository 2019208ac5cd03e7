// SPDX-License-Identifier: GPL-2.0-only
/*
 * journal write DISK SALT: writes numbered records round a disk,
 * and prints how many were acknowledged.
 * journal verify DISK SALT COUNT: checks every one of those that is still due.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Too long to travel inside a command, or to be registered without a page table. */
#define RECORD		32768
#define PLACES		256
#define WARM_UP		8

static uint64_t wanted[RECORD / 8] __attribute__((aligned(4096)));
static uint64_t found[RECORD / 8] __attribute__((aligned(4096)));

/* Returns where the record goes. */
static off_t compose(uint64_t salt, uint64_t number)
{
	for (size_t i = 0; i < RECORD / 8; i++)
		wanted[i] = salt << 48 ^ number << 16 ^ i;
	return number % PLACES * RECORD;
}

/* Until a write fails, or the input ends. */
static void write_records(int disk, uint64_t salt)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	unsigned long count = 0;

	while (pwrite(disk, wanted, RECORD, compose(salt, count)) == RECORD) {
		if (++count == WARM_UP)
			puts("writing");
		/* Leaves some of the one CPU to whatever is done to the device. */
		if (poll(&input, 1, 10) > 0)
			break;
	}
	printf("acknowledged %lu\n", count);
}

static void verify_records(int disk, uint64_t salt, unsigned long count)
{
	/* The write that failed may have replaced the oldest record. */
	unsigned long first = count < PLACES ? 0 : count - PLACES + 1;

	for (unsigned long number = first; number < count; number++) {
		if (pread(disk, found, RECORD, compose(salt, number)) != RECORD)
			err(1, "cannot read record %lu", number);
		if (memcmp(found, wanted, RECORD))
			errx(1, "record %lu was acknowledged, but differs", number);
	}
	printf("verified %lu\n", count - first);
}

int main(int argc, char **argv)
{
	int disk;

	if (argc < 4 || argc != (strcmp(argv[1], "write") ? 5 : 4))
		errx(2, "usage: journal write DISK SALT | verify DISK SALT COUNT");
	disk = open(argv[2], O_RDWR | O_DIRECT);
	if (disk < 0)
		err(1, "%s", argv[2]);

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc == 4)
		write_records(disk, atol(argv[3]));
	else
		verify_records(disk, atol(argv[3]), atol(argv[4]));
	return 0;
}
