/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The driver data that the mana provider of rdma-core exchanges with the
 * kernel. Names, sizes and offsets are those of the kernel's header of the same
 * name. A struct grows only at its end, and marks each length it was released
 * with.
 */
#ifndef MANA_ABI_USER_H
#define MANA_ABI_USER_H

#include <linux/types.h>

/* Providers refuse a device that announces any other number. */
#define MANA_IB_UVERBS_ABI_VERSION 1

enum mana_ib_ucontext_support {
	MANA_IB_UCNTX_ALLOC_PDN_SUPPORT = 1 << 0	/* struct mana_ib_alloc_pd is read */
};

struct mana_ib_alloc_ucontext_resp {
	/* Released: 0 bytes. */
	__aligned_u64 comp_mask;	/* enum mana_ib_ucontext_support */
	/* Released: 8 bytes. */
};

enum mana_ib_create_pd_flags {
	MANA_IB_PD_SHORT_PDN = 1 << 0
};

struct mana_ib_alloc_pd {
	/* Released: 0 bytes. */
	__u32 comp_mask;		/* enum mana_ib_create_pd_flags */
	__u32 reserved;
	/* Released: 8 bytes. */
};

struct mana_ib_alloc_pd_resp {
	/* Released: 0 bytes. */
	__u32 pdn;
	__u32 reserved;
	/* Released: 8 bytes. */
};

enum mana_ib_create_cq_flags {
	/* The CQ is for RoCE QPs. It matters where one device has raw QPs too. */
	MANA_IB_CREATE_RNIC_CQ = 1 << 0
};

struct mana_ib_create_cq {
	__aligned_u64 buf_addr;		/* the ring: 64 bytes an entry, 4 KiB aligned */
	/* Released: 8 bytes. */
	__u16 comp_mask;		/* enum mana_ib_create_cq_flags */
	__u16 reserved0;
	__u32 reserved1;
	/* Released: 16 bytes. */
};

struct mana_ib_create_cq_resp {
	/* Released: 0 bytes. */
	__u32 cqid;			/* all ones for a raw CQ, which has none yet */
	__u32 reserved;
	/* Released: 8 bytes. */
};

/* A raw packet QP that sends. */
struct mana_ib_create_qp {
	__aligned_u64 sq_buf_addr;
	__u32 sq_buf_size;
	__u32 port;
	/* Released: 16 bytes. */
};

struct mana_ib_create_qp_resp {
	__u32 sqid;
	__u32 cqid;
	__u32 tx_vp_offset;		/* names the port in each send */
	__u32 reserved;
	/* Released: 16 bytes. */
};

/* The rings are the requester's SQ, the responder's SQ, then their RQs. */
struct mana_ib_create_rc_qp {
	__aligned_u64 queue_buf[4];
	__u32 queue_size[4];
	/* Released: 48 bytes. */
};

struct mana_ib_create_rc_qp_resp {
	__u32 queue_id[4];
	/* Released: 16 bytes. */
};

/* The rings are the SQ, the RQ and the SQ for memory operations. */
struct mana_ib_create_uc_qp {
	__aligned_u64 queue_buf[3];
	__u32 queue_size[3];
	__u32 comp_mask;		/* no bit is defined */
	/* Released: 40 bytes. */
};

struct mana_ib_create_uc_qp_resp {
	__u32 queue_id[3];
	__u32 reserved;
	/* Released: 16 bytes. */
};

struct mana_ib_create_wq {
	__aligned_u64 wq_buf_addr;
	__u32 wq_buf_size;
	__u32 reserved;
	/* Released: 16 bytes. */
};

enum mana_ib_rx_hash_function_flags {
	MANA_IB_RX_HASH_FUNC_TOEPLITZ = 1 << 0
};

/* A raw packet QP that spreads what it receives over a table of WQs. */
struct mana_ib_create_qp_rss {
	__aligned_u64 rx_hash_fields_mask;	/* enum ibv_rx_hash_fields */
	__u8 rx_hash_function;
	__u8 reserved[7];
	__u32 rx_hash_key_len;			/* 0 asks for the host's key */
	__u8 rx_hash_key[40];
	__u32 port;
	/* Released: 64 bytes. */
};

struct rss_resp_entry {
	__u32 cqid;
	__u32 wqid;
};

struct mana_ib_create_qp_rss_resp {
	__aligned_u64 num_entries;
	struct rss_resp_entry entries[64];	/* in the table's order */
	/* Released: 520 bytes. */
};

#endif
