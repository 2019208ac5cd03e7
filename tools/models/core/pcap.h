/* SPDX-License-Identifier: GPL-2.0-only */
/* A capture of the wire, in the classic pcap format. */
#ifndef CORE_PCAP_H
#define CORE_PCAP_H

#include <stddef.h>

void pcap_open(const char *path);
/* Both do nothing unless a capture is open. */
void pcap_write(const void *frame, size_t len);
void pcap_close(void);

#endif
