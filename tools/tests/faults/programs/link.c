// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "link.h"

/* Longer than any time-out of a driver or a connection manager. */
#define PATIENCE_MS	45000
#define DEPTH		8

/* An end's memory has a part for each purpose. */
#define PART		(5 * 4096)
enum { OUT, IN, MESSAGE, PARTS };

void need(bool success, const char *what)
{
	if (success)
		return;
	printf("%s: %m\n", what);
	_exit(FAILED);
}

void wrong(const char *what)
{
	printf("%s\n", what);
	_exit(WRONG);
}

/* The one that the lab names: an adapter can have others, which make no connections. */
struct ibv_device *device_under_test(void)
{
	struct ibv_device **device = ibv_get_device_list(NULL);

	while (device && *device && strcmp((*device)->name, getenv("HCA_DEV")))
		device++;
	errno = ENODEV;
	need(device && *device, "HCA_DEV");
	return *device;
}

struct rdma_event_channel *events_open(void)
{
	struct rdma_event_channel *events = rdma_create_event_channel();

	need(events && !fcntl(events->fd, F_SETFL, O_NONBLOCK), "rdma_create_event_channel");
	return events;
}

struct rdma_cm_id *events_expect(struct rdma_event_channel *events, enum rdma_cm_event_type type)
{
	struct pollfd ready = { .fd = events->fd, .events = POLLIN };
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	while (rdma_get_cm_event(events, &event)) {
		need(errno == EAGAIN, "rdma_get_cm_event");
		errno = ETIME;
		need(poll(&ready, 1, PATIENCE_MS) == 1, rdma_event_str(type));
	}
	errno = abs(event->status);
	need(event->event == type, rdma_event_str(event->event));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static struct sockaddr_in address(const char *addr, int port)
{
	return (struct sockaddr_in) {
		.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = { inet_addr(addr) },
	};
}

struct rdma_cm_id *listen_on(struct rdma_event_channel *events, const char *addr, int port)
{
	struct sockaddr_in local = address(addr, port);
	struct rdma_cm_id *id;

	need(!rdma_create_id(events, &id, NULL, RDMA_PS_TCP), "rdma_create_id");
	need(!rdma_bind_addr(id, (struct sockaddr *)&local), "rdma_bind_addr");
	need(!rdma_listen(id, 128), "rdma_listen");
	return id;
}

void end_open(struct end *end, struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = {
		.cap = { DEPTH, DEPTH, 1, 1, 0 }, .qp_type = IBV_QPT_RC,
	};

	end->id = id;
	end->memory = mmap(NULL, PARTS * PART, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	need(end->memory != MAP_FAILED, "mmap");
	end->pd = ibv_alloc_pd(id->verbs);
	need(end->pd, "ibv_alloc_pd");
	end->channel = ibv_create_comp_channel(id->verbs);
	need(end->channel, "ibv_create_comp_channel");
	end->cq = ibv_create_cq(id->verbs, 2 * DEPTH, NULL, end->channel, 0);
	need(end->cq && !ibv_req_notify_cq(end->cq, 0), "ibv_create_cq");
	end->mr = ibv_reg_mr(end->pd, end->memory, PARTS * PART, IBV_ACCESS_LOCAL_WRITE |
			     IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE);
	need(end->mr, "ibv_reg_mr");
	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	need(!rdma_create_qp(id, end->pd, &attr), "rdma_create_qp");
}

/* Returns once the request is on its way. */
void end_connect(struct end *end, struct rdma_event_channel *events, const char *addr, int port)
{
	struct rdma_conn_param param = {
		.responder_resources = 1, .initiator_depth = 1, .retry_count = 7,
	};
	struct sockaddr_in remote = address(addr, port);
	struct rdma_cm_id *id;

	need(!rdma_create_id(events, &id, NULL, RDMA_PS_TCP), "rdma_create_id");
	need(!rdma_resolve_addr(id, NULL, (struct sockaddr *)&remote, PATIENCE_MS),
	     "rdma_resolve_addr");
	events_expect(events, RDMA_CM_EVENT_ADDR_RESOLVED);
	need(!rdma_resolve_route(id, PATIENCE_MS), "rdma_resolve_route");
	events_expect(events, RDMA_CM_EVENT_ROUTE_RESOLVED);
	end_open(end, id);
	need(!rdma_connect(id, &param), "rdma_connect");
}

void end_close(struct end *end)
{
	rdma_destroy_qp(end->id);
	need(!ibv_dereg_mr(end->mr), "ibv_dereg_mr");
	need(!ibv_destroy_cq(end->cq), "ibv_destroy_cq");
	need(!ibv_destroy_comp_channel(end->channel), "ibv_destroy_comp_channel");
	need(!ibv_dealloc_pd(end->pd), "ibv_dealloc_pd");
	need(!rdma_destroy_id(end->id), "rdma_destroy_id");
	munmap(end->memory, PARTS * PART);
}

void loop_open(struct loop *loop, const char *addr)
{
	loop->events = events_open();
	loop->listener = listen_on(loop->events, addr, 0);
	end_connect(&loop->active, loop->events, addr, ntohs(rdma_get_src_port(loop->listener)));
	end_open(&loop->passive, events_expect(loop->events, RDMA_CM_EVENT_CONNECT_REQUEST));
	need(!rdma_accept(loop->passive.id, NULL), "rdma_accept");
	events_expect(loop->events, RDMA_CM_EVENT_ESTABLISHED);
	events_expect(loop->events, RDMA_CM_EVENT_ESTABLISHED);
}

void loop_close(struct loop *loop)
{
	need(!rdma_disconnect(loop->active.id), "rdma_disconnect");
	end_close(&loop->active);
	end_close(&loop->passive);
	need(!rdma_destroy_id(loop->listener), "rdma_destroy_id");
	rdma_destroy_event_channel(loop->events);
}

/* Sleeps until a request has succeeded. Returns false if it never will. */
static bool completes(struct end *end)
{
	struct pollfd ready[] = {
		{ .fd = end->channel->fd, .events = POLLIN },
		{ .fd = end->id->verbs->async_fd, .events = POLLIN },
	};
	struct ibv_async_event event;
	struct ibv_wc wc;
	struct ibv_cq *cq;
	void *context;

	while (!ibv_poll_cq(end->cq, 1, &wc)) {
		errno = ETIME;
		if (poll(ready, 2, PATIENCE_MS) <= 0)
			return false;
		if (ready[1].revents) {
			if (ibv_get_async_event(end->id->verbs, &event))
				return false;
			ibv_ack_async_event(&event);
			errno = ENODEV;
			if (event.event_type == IBV_EVENT_DEVICE_FATAL)
				return false;
			continue;
		}
		if (ibv_get_cq_event(end->channel, &cq, &context))
			return false;
		ibv_ack_cq_events(cq, 1);
		ibv_req_notify_cq(cq, 0);
	}
	errno = EIO;
	return wc.status == IBV_WC_SUCCESS;
}

static unsigned char *part(const struct end *end, int which)
{
	return end->memory + which * PART;
}

static bool transfer(struct loop *loop, enum ibv_wr_opcode opcode, int local)
{
	struct ibv_sge sge = { (uintptr_t)part(&loop->active, local), PART, loop->active.mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = opcode, .sg_list = &sge, .num_sge = 1, .send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)part(&loop->passive, IN), loop->passive.mr->rkey },
	};

	errno = ibv_post_send(loop->active.id->qp, &wr, &bad);
	return !errno && completes(&loop->active);
}

/* Copies one whole region to another. Both must start at REGION_IOVA. */
bool loop_write(struct loop *loop, const struct ibv_mr *from, const struct ibv_mr *to)
{
	struct ibv_sge sge = { REGION_IOVA, from->length, from->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1,
		.send_flags = IBV_SEND_SIGNALED, .wr.rdma = { REGION_IOVA, to->rkey },
	};

	errno = ibv_post_send(loop->active.id->qp, &wr, &bad);
	return !errno && completes(&loop->active);
}

/* Writes, reads back and sends bytes that depend on @round. Returns false on an error. */
bool loop_exchange(struct loop *loop, unsigned int round)
{
	struct end *passive = &loop->passive;
	struct ibv_sge sge = { (uintptr_t)part(passive, MESSAGE), PART, passive->mr->lkey };
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };
	unsigned char *out = part(&loop->active, OUT);

	for (int i = 0; i < PART; i++)
		out[i] = round + i % 251;

	errno = ibv_post_recv(passive->id->qp, &wr, &bad);
	if (errno || !transfer(loop, IBV_WR_RDMA_WRITE, OUT) ||
	    !transfer(loop, IBV_WR_RDMA_READ, IN) || !transfer(loop, IBV_WR_SEND, OUT) ||
	    !completes(passive))
		return false;

	if (memcmp(out, part(passive, IN), PART) || memcmp(out, part(&loop->active, IN), PART) ||
	    memcmp(out, part(passive, MESSAGE), PART))
		wrong("every request succeeded, but the bytes differ");
	return true;
}
