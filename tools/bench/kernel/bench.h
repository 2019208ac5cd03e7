/* SPDX-License-Identifier: GPL-2.0-only */
/* A kernel client that counts the instructions of verbs, for an emulated guest with one CPU. */
#ifndef BENCH_H
#define BENCH_H

#include <rdma/rdma_cm.h>

#define BENCH_ROUNDS	31
#define BENCH_BATCH	16
#define BENCH_QKEY	0x1234
/* The most that the in-tree mana_ib takes */
#define BENCH_DATAGRAM_SGES 2

enum bench_side {
	BENCH_ACTIVE,
	BENCH_PASSIVE,
	BENCH_SIDES
};

/* One end of a connection. @seen is a bitmap of its enum rdma_cm_event_type so far. */
struct bench_end {
	struct rdma_cm_id *id;
	unsigned long seen;
};

/* A connection from the device to itself, or with one end alone, to another host. */
struct bench_link {
	struct bench_end end[BENCH_SIDES];
	u32 recv_depth;
};

/*
 * What every case has. All QPs of one side share a CQ. With @datagrams, the cases
 * that need no connection use UD QPs.
 */
struct bench_port {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq[BENCH_SIDES];
	union ib_gid gid;
	bool datagrams;
};

/**
 * struct bench_case - something to measure
 * @name: how the host asks for it
 * @prepare: does what is not to be counted; @finish follows even if it fails
 * @round: returns the instructions of one round, -EAGAIN to void it, or an error
 * @finish: undoes @prepare
 * @data: tells apart the cases that share their functions
 */
struct bench_case {
	const char *name;
	int (*prepare)(const void *data, u32 held);
	s64 (*round)(const void *data);
	void (*finish)(const void *data);
	const void *data;
};

/* Each list ends with an entry that has no name. */
extern const struct bench_case meter_cases[], data_cases[], object_cases[], transfer_cases[];
extern struct bench_port bench_port;

/* meter.c */
int meter_init(void);
void meter_exit(void);
u64 meter_start(void);
void meter_step_aside(void);
u64 meter_stop(u64 start);
u64 meter_start_atomic(void);
u64 meter_stop_atomic(u64 start);

/* link.c */
int bench_port_open(const char *address, const char *peer);
void bench_port_close(void);
struct ib_qp_init_attr bench_qp_attr(enum bench_side side, u32 recv_depth);
struct bench_link *bench_connect(u32 recv_depth);
void bench_disconnect(struct bench_link *link);
struct bench_link *bench_connect_peer(u32 recv_depth);
struct bench_link *bench_expect_peer(u32 recv_depth);
int bench_await_peer(struct bench_link *link);
void bench_leave_peer(struct bench_link *link);

/* datagram.c */
struct ib_qp_init_attr bench_datagram_attr(enum bench_side side, u32 recv_depth);
struct ib_qp *bench_datagram_open(enum bench_side side, u32 recv_depth);
struct ib_ah *bench_path_to_self(void);

#endif
