/* SPDX-License-Identifier: GPL-2.0-only */
/* TCP segments in Ethernet frames, to and from a decoded form. All of this is callback-safe. */
#ifndef IWARP_SEGMENT_H
#define IWARP_SEGMENT_H

#include "ether/ether.h"
#include "roce/roce.h"

#define IWARP_MAX_MSS		16383
/* Ethernet with a tag, IPv6, and TCP with every option. */
#define IWARP_MAX_FRAME		(18 + 40 + 60 + IWARP_MAX_MSS)
#define IWARP_TCP_LEN		20
#define IWARP_MAX_TCP_BYTES	(60 + IWARP_MAX_MSS)
#define IWARP_TIMESTAMP_LEN	12

enum iwarp_tcp_flags {
	IWARP_FIN = 0x01,
	IWARP_SYN = 0x02,
	IWARP_RST = 0x04,
	IWARP_PSH = 0x08,
	IWARP_ACK = 0x10,
};

/* @path is as the sender sees it. Of the options, only timestamps are kept. */
struct iwarp_segment {
	struct roce_av path;
	u16 source_port, dest_port;
	u32 seq, ack;
	u8 flags;
	u16 window;
	bool has_timestamp;
	u32 timestamp, echo;
	const u8 *payload;
	u32 len;
};

/*
 * Whether an untrusted frame is TCP that an adapter offloads: at most one tag, no
 * IP options, no fragment, and good checksums. @segment points into @frame afterwards.
 */
bool iwarp_segment_parse(struct iwarp_segment *segment, const u8 *frame, size_t len);

/* Both return the frame's length. The second takes a TCP header and its payload as they are. */
size_t iwarp_segment_build(const struct iwarp_segment *segment, u8 frame[IWARP_MAX_FRAME]);
size_t iwarp_segment_wrap(const struct roce_av *path, const u8 *tcp, size_t len,
			  u8 frame[IWARP_MAX_FRAME]);

/* Fills in both checksums and pads to Ethernet's minimum. Returns the new length. */
size_t iwarp_frame_seal(u8 frame[IWARP_MAX_FRAME], size_t len);

#endif
