/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The wire, and the guest's NIC that shares it. Both carry Ethernet frames, each
 * after a big-endian 32-bit length, as QEMU's stream netdev does.
 */
#ifndef CORE_NET_H
#define CORE_NET_H

#include "util.h"

struct net_paths {
	const char *nic;
	const char *wire_listen;
	const char *wire_connect;
	const char *pcap;
};

/* Any path may be NULL. */
void net_open(const struct net_paths *paths);
void net_close(void);

/* Sends one of the device's own frames. */
void net_send(const void *frame, size_t len);
/* False while the wire is backed up. Frames sent regardless may be dropped. */
bool net_wire_ready(void);
/* Whether the wire has a peer, and the "link" fault has not taken it down. */
bool net_carrier(void);
/* Sends a frame that stands for a signal of the physical layer. No fault touches it. */
void net_signal(const void *frame, size_t len);

#endif
