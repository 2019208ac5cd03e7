/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The driver data that the irdma provider of rdma-core exchanges with the
 * kernel. Names, sizes and offsets are those of the kernel's header of the same
 * name. A struct grows only at its end, and marks each length it was released
 * with.
 */
#ifndef IRDMA_ABI_USER_H
#define IRDMA_ABI_USER_H

#include <linux/types.h>

/* A provider offers this number first, and 4 if the kernel refuses. */
#define IRDMA_ABI_VER 5

/* Opening a context */

enum {
	/* Both ways: a QP's sizes are those that the application asked for. */
	IRDMA_ALLOC_UCTX_USE_RAW_ATTR = 0x1,
	/* In the reply: the member of the same name is valid. */
	IRDMA_ALLOC_UCTX_MIN_HW_WQ_SIZE = 0x2,
	IRDMA_ALLOC_UCTX_MAX_HW_SRQ_QUANTA = 0x4,
	/* In the request: the provider can drive the third generation. */
	IRDMA_SUPPORT_WQE_FORMAT_V2 = 0x8
};

struct irdma_alloc_ucontext_req {
	__u32 rsvd32;			/* rdma-core 44 leaves this uninitialised */
	__u8 userspace_ver;		/* 4 or 5 */
	__u8 rsvd8[3];			/* and this */
	/* Released: 8 bytes. */
	__aligned_u64 comp_mask;
	/* Released: 16 bytes. */
};

struct irdma_alloc_ucontext_resp {
	__u32 max_pds;			/* always 0 */
	__u32 max_qps;			/* always 0 */
	__u32 wq_size;			/* always 0 */
	__u8 kernel_ver;		/* IRDMA_ABI_VER */
	__u8 rsvd[3];
	/* Released: 16 bytes, for libi40iw, which is refused. */
	__aligned_u64 feature_flags;
	__aligned_u64 db_mmap_key;	/* mmap offset of the doorbell page */
	__u32 max_hw_wq_frags;		/* buffers in a send or receive */
	__u32 max_hw_read_sges;		/* in a read */
	__u32 max_hw_inline;		/* bytes */
	__u32 max_hw_rq_quanta;		/* 32-byte units in a receive ring */
	__u32 max_hw_wq_quanta;		/* in a send ring */
	__u32 min_hw_cq_size;		/* entries */
	__u32 max_hw_cq_size;		/* entries */
	__u16 max_hw_sq_chunk;		/* no send crosses a multiple of so many units */
	__u8 hw_rev;			/* the generation, never 0 */
	__u8 rsvd2;
	/* Released: 64 bytes. */
	__aligned_u64 comp_mask;
	/* Released: 72 bytes. */
	__u16 min_hw_wq_size;		/* requests in the smallest ring */
	__u8 revd3[2];
	__u32 max_hw_srq_quanta;
	/* Released: 80 bytes. */
};

/* Protection domains, address handles and memory */

struct irdma_alloc_pd_resp {
	__u32 pd_id;			/* the device's number */
	__u8 rsvd[4];
	/* Released: 8 bytes. */
};

struct irdma_create_ah_resp {
	__u32 ah_id;			/* what a datagram's send quotes */
	__u8 rsvd[4];
	/* Released: 8 bytes. */
};

/* A queue's memory is registered first, and the queue then names it by its address. */
enum irdma_memreg_type {
	IRDMA_MEMREG_TYPE_MEM,		/* an ordinary region */
	IRDMA_MEMREG_TYPE_QP,		/* send ring, receive ring, shadow area */
	IRDMA_MEMREG_TYPE_CQ,		/* a ring, or a shadow area */
	IRDMA_MEMREG_TYPE_SRQ
};

/* Counts are of 4 KiB pages. Providers leave them uninitialised for an ordinary region. */
struct irdma_mem_reg_req {
	__u16 reg_type;
	__u16 cq_pages;			/* of a CQ's ring */
	__u16 rq_pages;			/* of a QP's receive ring */
	__u16 sq_pages;			/* of its send ring */
	/* Released: 8 bytes. */
};

/* Completion queues */

struct irdma_create_cq_req {
	__aligned_u64 user_cq_buf;	/* a registered ring */
	__aligned_u64 user_shadow_area;	/* registered apart from it */
	/* Released: 16 bytes. */
};

struct irdma_create_cq_resp {
	__u32 cq_id;			/* what the doorbell takes */
	__u32 cq_size;			/* entries in the ring */
	/* Released: 8 bytes. */
};

struct irdma_resize_cq_req {
	__aligned_u64 user_cq_buffer;	/* the new ring, registered */
	/* Released: 8 bytes. */
};

/* Queue pairs */

struct irdma_create_qp_req {
	__aligned_u64 user_wqe_bufs;	/* the registered memory */
	__aligned_u64 user_compl_ctx;	/* comes back in each completion */
	/* Released: 16 bytes. */
	__aligned_u64 legacy_dontuse[2];
	/* Released: 32 bytes. */
};

struct irdma_create_qp_resp {
	__u32 qp_id;			/* what the doorbell takes */
	__u32 actual_sq_size;		/* requests of the largest kind in the ring */
	__u32 actual_rq_size;		/* likewise */
	__u32 irdma_drv_opt;		/* always 0 */
	__u16 push_idx;			/* always 0 */
	__u8 lsmm;			/* the first sends are the kernel's (iWARP) */
	__u8 rsvd;
	__u32 qp_caps;
	/* Released: 24 bytes. */
};

/* Asks for the flush of requests that were posted in the error state. */
struct irdma_modify_qp_req {
	__u8 sq_flush;			/* boolean */
	__u8 rq_flush;			/* boolean */
	__u8 rsvd[6];
	/* Released: 8 bytes. */
};

/* All zero, since push mode is not offered. */
struct irdma_modify_qp_resp {
	__aligned_u64 push_wqe_mmap_key;
	__aligned_u64 push_db_mmap_key;
	__u16 push_offset;
	__u8 push_valid;
	__u8 rsvd[5];
	/* Released: 24 bytes. */
};

/* Shared receive queues, which only the third generation has */

struct irdma_create_srq_req {
	__aligned_u64 user_srq_buf;
	__aligned_u64 user_shadow_area;
	/* Released: 16 bytes. */
};

struct irdma_create_srq_resp {
	__u32 srq_id;
	__u32 srq_size;
	/* Released: 8 bytes. */
};

#endif
