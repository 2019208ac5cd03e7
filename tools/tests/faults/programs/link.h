/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Connections for programs that expect to be let down. The first failure ends the
 * process, which leaves the kernel to clean up whatever exists by then.
 */
#ifndef LINK_H
#define LINK_H

#include <stdbool.h>
#include <rdma/rdma_cma.h>

/* An odd page number keeps a driver from using larger pages. */
#define REGION_IOVA 4096

/* Exit statuses, as fault_victim.py knows them. */
enum outcome {
	OK,
	FAILED,		/* with an error, which a fault may cause */
	WRONG,		/* with bad data or a success that must not be, which nothing excuses */
};

struct end {
	struct rdma_cm_id *id;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	unsigned char *memory;
};

/* Both ends of a connection on one device. */
struct loop {
	struct rdma_event_channel *events;
	struct rdma_cm_id *listener;
	struct end active, passive;
};

void need(bool success, const char *what);
void wrong(const char *what) __attribute__((noreturn));

struct ibv_device *device_under_test(void);
struct rdma_event_channel *events_open(void);
struct rdma_cm_id *events_expect(struct rdma_event_channel *events, enum rdma_cm_event_type type);
struct rdma_cm_id *listen_on(struct rdma_event_channel *events, const char *addr, int port);

void end_open(struct end *end, struct rdma_cm_id *id);
void end_connect(struct end *end, struct rdma_event_channel *events, const char *addr, int port);
void end_close(struct end *end);

void loop_open(struct loop *loop, const char *addr);
bool loop_exchange(struct loop *loop, unsigned int round);
bool loop_write(struct loop *loop, const struct ibv_mr *from, const struct ibv_mr *to);
void loop_close(struct loop *loop);

#endif
