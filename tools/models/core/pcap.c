// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/time.h>

#include "loop.h"
#include "pcap.h"

#define PCAP_MAGIC		0xa1b2c3d4
#define PCAP_SNAP_LEN		262144
#define PCAP_LINK_ETHERNET	1

static FILE *file;

static void flush(struct timer *timer)
{
	if (fflush(file) || ferror(file))
		fatal("cannot write the capture: %m");
}

static struct timer flush_timer = { .expired = flush };

void pcap_open(const char *path)
{
	const struct {
		u32 magic;
		u16 major, minor;
		u32 zone, accuracy, snap_len, link;
	} header = { PCAP_MAGIC, 2, 4, 0, 0, PCAP_SNAP_LEN, PCAP_LINK_ETHERNET };

	file = fopen(path, "w");
	if (!file)
		fatal("cannot write %s: %m", path);
	fwrite(&header, sizeof(header), 1, file);
	flush(&flush_timer);
}

void pcap_write(const void *frame, size_t len)
{
	struct timeval now;

	if (!file)
		return;
	gettimeofday(&now, NULL);
	fwrite((u32[]){ now.tv_sec, now.tv_usec, len, len }, sizeof(u32), 4, file);
	fwrite(frame, len, 1, file);
	timer_set(&flush_timer, 0);
}

void pcap_close(void)
{
	if (!file)
		return;
	flush(&flush_timer);
	fclose(file);
	file = NULL;
}
