/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The driver data that the erdma provider of rdma-core exchanges with the
 * kernel. Names, sizes and offsets are those of the kernel's header of the same
 * name. A struct grows only at its end, and marks each length it was released
 * with.
 */
#ifndef ERDMA_ABI_USER_H
#define ERDMA_ABI_USER_H

#include <linux/types.h>

/* Providers refuse a device that announces a higher number. */
#define ERDMA_ABI_VERSION 1

struct erdma_uresp_alloc_ctx {
	__u32 dev_id;			/* the PCI device id */
	__u32 pad;
	__u32 sdb_type;			/* always 0: a page of send doorbells */
	__u32 sdb_offset;		/* always 0 */
	__aligned_u64 sdb;		/* mmap offset of the send doorbells */
	__aligned_u64 rdb;		/* of the receive doorbells */
	__aligned_u64 cdb;		/* of the CQ doorbells */
	/* Released: 40 bytes. */
};

struct erdma_ureq_create_cq {
	__aligned_u64 db_record_va;	/* 8 bytes, 8-byte aligned */
	__aligned_u64 qbuf_va;		/* the ring, aligned to an entry */
	__u32 qbuf_len;
	__u32 rsvd0;
	/* Released: 24 bytes. */
};

struct erdma_uresp_create_cq {
	__u32 cq_id;
	__u32 num_cqe;			/* entries in the ring */
	/* Released: 8 bytes. */
};

struct erdma_ureq_create_qp {
	__aligned_u64 db_record_va;	/* the send record, then the receive record */
	__aligned_u64 qbuf_va;		/* both rings, 4 KiB aligned */
	__u32 qbuf_len;
	__u32 rsvd0;
	/* Released: 24 bytes. */
};

struct erdma_uresp_create_qp {
	__u32 qp_id;
	__u32 num_sqe;			/* 32-byte blocks in the send ring */
	__u32 num_rqe;			/* entries in the receive ring */
	__u32 rq_offset;		/* of the receive ring in the buffer */
	/* Released: 16 bytes. */
};

#endif
