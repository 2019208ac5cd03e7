/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One function for each device command. Errors are those of erdma_cmdq_run().
 * The ones that return nothing cannot fail: if the device does not obey, it is
 * halted, so that the caller may free the object's memory either way.
 */
#ifndef ERDMA_CMD_H
#define ERDMA_CMD_H

#include <linux/in.h>

#include "verbs.h"

/* Where a CQ's or a work queue's ring lies: in @pages, or else in @queue. */
struct erdma_ring_params {
	const struct hca_pages *pages;
	const struct erdma_queue *queue;
	u64 addr;		/* the user's address of @pages */
	dma_addr_t record;	/* with @pages */
	u32 depth;
};

struct erdma_cq_params {
	u32 cqn;
	u32 eqn;
	struct erdma_ring_params ring;
	const struct erdma_db_pages *db;	/* NULL for shared doorbells */
};

/* The arrays are indexed by ERDMA_QUEUE_SEND and ERDMA_QUEUE_RECV. */
struct erdma_qp_params {
	u32 qpn;
	u32 pd;
	enum erdma_qp_type type;
	u32 cqn[2];
	struct erdma_ring_params ring[2];
	const struct erdma_db_pages *db;	/* NULL for shared doorbells */
};

/* The TCP connection that an iWARP QP takes over. */
struct erdma_stream {
	struct sockaddr_in local;
	struct sockaddr_in peer;
	u32 send_seq;
	u32 recv_seq;
	u32 peer_cookie;
	u8 congestion;
};

/* A change to a RoCE QP: the state, and the members that @mask has ERDMA_SET_* for. */
struct erdma_roce_change {
	u32 mask;
	enum erdma_roce_state state;
	u32 dest_qpn;
	u32 qkey;
	u32 sq_psn;
	u32 rq_psn;
	struct erdma_path path;
};

struct erdma_roce_status {
	u8 state;
	bool draining;
	u32 sq_psn;
	u32 rq_psn;
};

int erdma_cmd_query_device(struct erdma_dev *dev, struct erdma_caps *caps);
int erdma_cmd_query_fw(struct erdma_dev *dev, u32 *version);
int erdma_cmd_configure(struct erdma_dev *dev);
int erdma_cmd_set_mtu(struct erdma_dev *dev, u32 mtu);
int erdma_cmd_get_stats(struct erdma_dev *dev, u64 values[ERDMA_STAT_COUNT]);
int erdma_cmd_create_eq(struct erdma_dev *dev, const struct erdma_eq *eq);
int erdma_cmd_destroy_eq(struct erdma_dev *dev, const struct erdma_eq *eq);
int erdma_cmd_alloc_db(struct erdma_dev *dev, struct erdma_db_pages *db);
int erdma_cmd_free_db(struct erdma_dev *dev, const struct erdma_db_pages *db);

int erdma_cmd_reg_mr(struct erdma_dev *dev, const struct erdma_mr *mr, u32 pd, u8 rights);
void erdma_cmd_dereg_mr(struct erdma_dev *dev, u32 key);
int erdma_cmd_create_cq(struct erdma_dev *dev, const struct erdma_cq_params *params);
void erdma_cmd_destroy_cq(struct erdma_dev *dev, u32 cqn);
int erdma_cmd_create_qp(struct erdma_dev *dev, const struct erdma_qp_params *params, u32 *cookie);
void erdma_cmd_destroy_qp(struct erdma_dev *dev, u32 qpn);
void erdma_cmd_reflush(struct erdma_dev *dev, u32 qpn, u16 sq_index, u16 rq_index);

int erdma_cmd_start_iwarp(struct erdma_dev *dev, u32 qpn, const struct erdma_stream *stream);
int erdma_cmd_stop_iwarp(struct erdma_dev *dev, u32 qpn, enum erdma_iwarp_state state);

int erdma_cmd_modify_roce(struct erdma_dev *dev, u32 qpn, const struct erdma_roce_change *change);
int erdma_cmd_query_roce(struct erdma_dev *dev, u32 qpn, struct erdma_roce_status *status);
int erdma_cmd_add_gid(struct erdma_dev *dev, u16 index, const union ib_gid *gid, bool ipv6);
int erdma_cmd_del_gid(struct erdma_dev *dev, u16 index);
int erdma_cmd_create_ah(struct erdma_dev *dev, const struct erdma_ah *ah, u32 pd, bool sleep);
int erdma_cmd_destroy_ah(struct erdma_dev *dev, const struct erdma_ah *ah, u32 pd, bool sleep);

#endif
