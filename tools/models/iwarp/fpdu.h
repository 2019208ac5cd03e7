/* SPDX-License-Identifier: GPL-2.0-only */
/* FPDUs without markers (RFC 5044, 5041, 5040 and 7306), to and from a decoded form. */
#ifndef IWARP_FPDU_H
#define IWARP_FPDU_H

#include "core/util.h"

#define IWARP_LENGTH_LEN	2
#define IWARP_CRC_LEN		4
#define IWARP_TAGGED_LEN	14
#define IWARP_UNTAGGED_LEN	18
#define IWARP_READ_LEN		28
#define IWARP_IMMEDIATE_LEN	8
#define IWARP_VERSION		1

enum iwarp_opcode {
	IWARP_OP_WRITE,
	IWARP_OP_READ_REQUEST,
	IWARP_OP_READ_RESPONSE,
	IWARP_OP_SEND,
	IWARP_OP_SEND_INV,
	IWARP_OP_SEND_SE,
	IWARP_OP_SEND_SE_INV,
	IWARP_OP_TERMINATE,
	IWARP_OP_IMMEDIATE,
	IWARP_OP_IMMEDIATE_SE,
};

enum iwarp_queue {
	IWARP_QUEUE_SEND,
	IWARP_QUEUE_READ,
	IWARP_QUEUE_TERMINATE,
	IWARP_QUEUES
};

/* @stag is the buffer's if tagged, else the one to invalidate. @offset is TO or MO. */
struct iwarp_fpdu {
	bool tagged, last;
	u8 ddp_version, rdmap_version;
	u8 opcode;
	u32 stag;
	u64 offset;
	u32 queue, msn;
	const u8 *payload;
	u32 len;
};

struct iwarp_read {
	u32 sink_stag, source_stag;
	u64 sink, source;
	u32 len;
};

u32 iwarp_crc32c(const u8 *bytes, size_t len);

/* Of a whole FPDU, from the value of its length field. */
static inline u32 iwarp_fpdu_size(u16 length)
{
	return roundup(IWARP_LENGTH_LEN + length, 4) + IWARP_CRC_LEN;
}

/* @bytes holds a whole FPDU. The second is false if that is shorter than its header. */
bool iwarp_fpdu_crc_is_good(const u8 *bytes);
bool iwarp_fpdu_parse(struct iwarp_fpdu *fpdu, const u8 *bytes);
/* Returns the size. */
u32 iwarp_fpdu_build(const struct iwarp_fpdu *fpdu, u8 *bytes);

struct iwarp_read iwarp_read_parse(const u8 bytes[IWARP_READ_LEN]);
void iwarp_read_build(const struct iwarp_read *read, u8 bytes[IWARP_READ_LEN]);

#endif
