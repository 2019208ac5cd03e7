// SPDX-License-Identifier: GPL-2.0-only
/* The device under test, and connections from it to itself or to another host. */

#include <linux/inet.h>

#include "bench.h"

#define BENCH_TCP_PORT		7471
#define BENCH_CQ_DEPTH		2048
#define BENCH_SEND_DEPTH	128
#define BENCH_TIMEOUT_MS	30000

#define BENCH_FAILURES (BIT(RDMA_CM_EVENT_ADDR_ERROR) | BIT(RDMA_CM_EVENT_ROUTE_ERROR) | \
			BIT(RDMA_CM_EVENT_CONNECT_ERROR) | BIT(RDMA_CM_EVENT_UNREACHABLE) | \
			BIT(RDMA_CM_EVENT_REJECTED))

struct bench_port bench_port;

static struct sockaddr_in bench_address, bench_peer;
static struct rdma_cm_id *bench_listener;
/* Links are made one at a time, so a request is always for this one. */
static struct bench_link *bench_pending;
static DECLARE_WAIT_QUEUE_HEAD(bench_events);

struct ib_qp_init_attr bench_qp_attr(enum bench_side side, u32 recv_depth)
{
	return (struct ib_qp_init_attr) {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.send_cq = bench_port.cq[side],
		.recv_cq = bench_port.cq[side],
		.cap = {
			.max_send_wr = BENCH_SEND_DEPTH,
			.max_recv_wr = recv_depth,
			.max_send_sge = min_t(u32, 4, bench_port.device->attrs.max_send_sge),
			.max_recv_sge = 1,
		},
	};
}

static int bench_create_qp(struct bench_link *link, enum bench_side side)
{
	struct ib_qp_init_attr attr = bench_qp_attr(side, link->recv_depth);

	return rdma_create_qp(link->end[side].id, bench_port.pd, &attr);
}

static int bench_accept(struct rdma_cm_id *id)
{
	struct bench_link *link = xchg(&bench_pending, NULL);
	struct rdma_conn_param param = { .rnr_retry_count = 7 };

	if (!link)
		return -ECONNREFUSED;

	link->end[BENCH_PASSIVE].id = id;
	id->context = &link->end[BENCH_PASSIVE];
	if (bench_create_qp(link, BENCH_PASSIVE) || rdma_accept(id, &param))
		rdma_reject(id, NULL, 0, 0);
	return 0;
}

static int bench_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct bench_end *end = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return bench_accept(id);

	if (end) {
		set_bit(event->event, &end->seen);
		wake_up(&bench_events);
	}
	return 0;
}

static int bench_await(struct bench_end *end, enum rdma_cm_event_type type)
{
	if (!wait_event_timeout(bench_events, READ_ONCE(end->seen) & (BIT(type) | BENCH_FAILURES),
				msecs_to_jiffies(BENCH_TIMEOUT_MS)))
		return -ETIMEDOUT;
	return test_bit(type, &end->seen) ? 0 : -ECONNABORTED;
}

static void bench_link_free(struct bench_link *link)
{
	struct bench_end *end;

	for (end = link->end; end < link->end + BENCH_SIDES; end++) {
		if (IS_ERR_OR_NULL(end->id))
			continue;
		if (end->id->qp)
			rdma_destroy_qp(end->id);
		rdma_destroy_id(end->id);
	}
	kfree(link);
}

static int bench_dial(struct bench_link *link, struct sockaddr_in *target)
{
	struct rdma_conn_param param = { .retry_count = 7, .rnr_retry_count = 7 };
	struct bench_end *end = &link->end[BENCH_ACTIVE];
	struct sockaddr_in source = bench_address;

	end->id = rdma_create_id(&init_net, bench_cm_event, end, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(end->id))
		return PTR_ERR(end->id);

	source.sin_port = 0;
	return rdma_resolve_addr(end->id, (struct sockaddr *)&source, (struct sockaddr *)target,
				 BENCH_TIMEOUT_MS) ?:
	       bench_await(end, RDMA_CM_EVENT_ADDR_RESOLVED) ?:
	       rdma_resolve_route(end->id, BENCH_TIMEOUT_MS) ?:
	       bench_await(end, RDMA_CM_EVENT_ROUTE_RESOLVED) ?:
	       bench_create_qp(link, BENCH_ACTIVE) ?:
	       rdma_connect(end->id, &param) ?:
	       bench_await(end, RDMA_CM_EVENT_ESTABLISHED);
}

/* The next request for a connection becomes the passive end of this link. */
struct bench_link *bench_expect_peer(u32 recv_depth)
{
	struct bench_link *link = kzalloc_obj(*link);

	if (!link)
		return ERR_PTR(-ENOMEM);

	link->recv_depth = recv_depth;
	WRITE_ONCE(bench_pending, link);
	return link;
}

int bench_await_peer(struct bench_link *link)
{
	return bench_await(&link->end[BENCH_PASSIVE], RDMA_CM_EVENT_ESTABLISHED);
}

void bench_leave_peer(struct bench_link *link)
{
	WRITE_ONCE(bench_pending, NULL);
	bench_link_free(link);
}

static struct bench_link *bench_connect_to(struct sockaddr_in *target, u32 recv_depth)
{
	struct bench_link *link = bench_expect_peer(recv_depth);
	int err;

	if (IS_ERR(link))
		return link;

	err = bench_dial(link, target) ?: target == &bench_address ? bench_await_peer(link) : 0;
	if (!err)
		return link;

	bench_leave_peer(link);
	return ERR_PTR(err);
}

struct bench_link *bench_connect(u32 recv_depth)
{
	return bench_connect_to(&bench_address, recv_depth);
}

struct bench_link *bench_connect_peer(u32 recv_depth)
{
	return bench_connect_to(&bench_peer, recv_depth);
}

void bench_disconnect(struct bench_link *link)
{
	struct bench_end *active = &link->end[BENCH_ACTIVE], *passive = &link->end[BENCH_PASSIVE];

	rdma_disconnect(active->id);
	WARN_ON(bench_await(passive, RDMA_CM_EVENT_DISCONNECTED));
	rdma_disconnect(passive->id);
	WARN_ON(bench_await(active, RDMA_CM_EVENT_DISCONNECTED));
	bench_link_free(link);
}

/* Also for a port that is only partly open. */
void bench_port_close(void)
{
	int side;

	for (side = 0; side < BENCH_SIDES; side++)
		if (!IS_ERR_OR_NULL(bench_port.cq[side]))
			ib_destroy_cq(bench_port.cq[side]);
	if (!IS_ERR_OR_NULL(bench_port.pd))
		ib_dealloc_pd(bench_port.pd);
	if (!IS_ERR_OR_NULL(bench_listener))
		rdma_destroy_id(bench_listener);
}

/* Opens the device that has the IPv4 @address. */
int bench_port_open(const char *address, const char *peer)
{
	struct ib_cq_init_attr attr = { .cqe = BENCH_CQ_DEPTH };
	int side, err;

	bench_address.sin_family = AF_INET;
	bench_address.sin_port = htons(BENCH_TCP_PORT);
	bench_peer = bench_address;
	if (!in4_pton(address, -1, (u8 *)&bench_address.sin_addr, -1, NULL) ||
	    !in4_pton(peer, -1, (u8 *)&bench_peer.sin_addr, -1, NULL))
		return -EINVAL;

	bench_listener = rdma_create_id(&init_net, bench_cm_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	err = PTR_ERR_OR_ZERO(bench_listener) ?:
	      rdma_bind_addr(bench_listener, (struct sockaddr *)&bench_address) ?:
	      rdma_listen(bench_listener, 1);
	if (err)
		return err;
	if (!bench_listener->device)
		return -ENODEV;

	bench_port.device = bench_listener->device;
	rdma_ip2gid((struct sockaddr *)&bench_address, &bench_port.gid);
	bench_port.pd = ib_alloc_pd(bench_port.device, 0);
	err = PTR_ERR_OR_ZERO(bench_port.pd);
	for (side = 0; !err && side < BENCH_SIDES; side++) {
		bench_port.cq[side] = ib_create_cq(bench_port.device, NULL, NULL, NULL, &attr);
		err = PTR_ERR_OR_ZERO(bench_port.cq[side]);
	}
	return err;
}
