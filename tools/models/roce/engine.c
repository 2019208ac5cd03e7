// SPDX-License-Identifier: GPL-2.0-only
/* Scheduling, the timer, and the way of frames in and out. */
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* Steps in one call; then the model's event loop gets a turn. */
#define STEP_BUDGET		256
#define MAX_HELD_FRAMES		128
#define PKEY_PARTITION		0x7fff
#define EPHEMERAL_PORTS		0xc000

struct roce_engine *roce_engine_create(const struct roce_ops *ops, void *dev)
{
	struct roce_engine *engine = calloc(1, sizeof(*engine));

	if (!engine)
		return NULL;
	engine->ops = ops;
	engine->dev = dev;
	engine->earliest = ROCE_NEVER;
	engine->timer = ROCE_NEVER;
	TAILQ_INIT(&engine->runnable);
	TAILQ_INIT(&engine->blocked);
	STAILQ_INIT(&engine->inbox);
	return engine;
}

void roce_engine_destroy(struct roce_engine *engine)
{
	if (!engine)
		return;
	for (size_t i = 0; i < ROCE_QP_BUCKETS; i++)
		while (!LIST_EMPTY(&engine->buckets[i]))
			roce_qp_destroy(LIST_FIRST(&engine->buckets[i]));
	roce_free_frames(&engine->inbox);
	free(engine);
}

const struct roce_counters *roce_counters(const struct roce_engine *engine)
{
	return &engine->count;
}

/* Running out of memory loses the frame, which the protocol allows for. */
static void queue_frame(struct roce_frame_list *list, const void *bytes, size_t len)
{
	struct roce_frame *frame = malloc(sizeof(*frame) + len);

	if (!frame)
		return;
	frame->len = len;
	memcpy(frame->bytes, bytes, len);
	STAILQ_INSERT_TAIL(list, frame, link);
}

void roce_free_frames(struct roce_frame_list *list)
{
	while (!STAILQ_EMPTY(list)) {
		struct roce_frame *frame = STAILQ_FIRST(list);

		STAILQ_REMOVE_HEAD(list, link);
		free(frame);
	}
}

static bool loops_back(const struct roce_av *av)
{
	return !memcmp(av->smac, av->dmac, sizeof(av->smac)) ||
	       !memcmp(av->sgid, av->dgid, sizeof(av->sgid));
}

static bool wire_ready(const struct roce_engine *engine)
{
	return !engine->ops->wire_ready || engine->ops->wire_ready(engine->dev);
}

bool roce_can_send(const struct roce_qp *qp, const struct roce_av *av)
{
	return loops_back(av) || wire_ready(qp->engine);
}

/* Addresses a connection's packet to the QP's peer; a datagram comes with its address. */
void roce_transmit(struct roce_qp *qp, struct roce_packet *pkt)
{
	struct roce_engine *engine = qp->engine;
	uint8_t frame[ROCE_MAX_FRAME];
	size_t len;

	if (qp->type != ROCE_QP_UD) {
		pkt->unreliable = qp->type == ROCE_QP_UC;
		pkt->path = qp->attr.av;
		pkt->dest_qpn = qp->attr.dest_qpn;
	}
	if (!pkt->path.udp_sport)
		pkt->path.udp_sport = EPHEMERAL_PORTS | (qp->qpn + pkt->dest_qpn);
	pkt->pkey = ROCE_DEFAULT_PKEY;
	len = roce_packet_build(pkt, frame);

	engine->count.tx_packets++;
	engine->count.tx_bytes += len;
	if (!loops_back(&pkt->path)) {
		engine->ops->send_frame(engine->dev, frame, len);
		if (!pkt->path.own_copy || !roce_gid_is_multicast(pkt->path.dgid))
			return;
	}
	engine->count.loopback_packets++;
	engine->count.rx_packets++;
	engine->count.rx_bytes += len;
	queue_frame(&engine->inbox, frame, len);
}

static void hold(struct roce_qp *qp, const uint8_t *frame, size_t len)
{
	if (!qp->attr.hold_early || qp->held_count == MAX_HELD_FRAMES) {
		qp->engine->count.drop_state++;
		return;
	}
	queue_frame(&qp->held, frame, MIN(len, ROCE_MAX_FRAME));
	qp->held_count++;
	qp->engine->count.rx_held++;
}

static bool addressed_to(const struct roce_qp *qp, const struct roce_av *path)
{
	const struct roce_engine *engine = qp->engine;

	if (qp->type == ROCE_QP_UD)
		return !engine->ops->has_gid || engine->ops->has_gid(engine->dev, path->dgid);
	return !memcmp(path->sgid, qp->attr.av.dgid, sizeof(path->sgid)) &&
	       !memcmp(path->dgid, qp->attr.av.sgid, sizeof(path->dgid));
}

static void dispatch(struct roce_qp *qp, const struct roce_packet *pkt)
{
	switch (pkt->kind) {
	case ROCE_KIND_CNP:
		qp->engine->count.rx_cnps++;
		return;
	case ROCE_KIND_DATAGRAM:
		roce_datagram_arrived(qp, pkt);
		return;
	case ROCE_KIND_READ_DATA:
	case ROCE_KIND_ACK:
	case ROCE_KIND_ATOMIC_ACK:
		roce_response_arrived(qp, pkt);
		break;
	case ROCE_KIND_UNKNOWN:
	case ROCE_KIND_SEND:
	case ROCE_KIND_WRITE:
	case ROCE_KIND_READ:
	case ROCE_KIND_CMP_SWAP:
	case ROCE_KIND_FETCH_ADD:
		roce_request_arrived(qp, pkt);
		break;
	}
	roce_schedule(qp);
}

static enum roce_qp_type service_of(const struct roce_packet *pkt)
{
	if (pkt->kind == ROCE_KIND_DATAGRAM)
		return ROCE_QP_UD;
	return pkt->unreliable ? ROCE_QP_UC : ROCE_QP_RC;
}

static bool is_multicast(const struct roce_packet *pkt)
{
	return pkt->kind == ROCE_KIND_DATAGRAM && pkt->dest_qpn == ROCE_MULTICAST_QPN &&
	       roce_gid_is_multicast(pkt->path.dgid);
}

static void deliver_to_members(struct roce_engine *engine, const struct roce_packet *pkt)
{
	uint32_t qpns[ROCE_MAX_MEMBERS];
	unsigned int count = 0;

	if (engine->ops->members)
		count = engine->ops->members(engine->dev, pkt->path.dgid, qpns);
	engine->count.drop_no_qp += !count;
	for (unsigned int i = 0; i < count; i++) {
		struct roce_qp *qp = roce_qp_find(engine, qpns[i]);

		if (!qp || qp->type != ROCE_QP_UD)
			engine->count.drop_no_qp++;
		else if (qp->state < ROCE_QP_RTR || qp->state == ROCE_QP_ERROR)
			engine->count.drop_state++;
		else
			roce_datagram_arrived(qp, pkt);
	}
}

static void deliver(struct roce_engine *engine, const uint8_t *frame, size_t len)
{
	struct roce_counters *count = &engine->count;
	enum roce_parse_result result;
	struct roce_packet pkt;
	struct roce_qp *qp;

	result = roce_packet_parse(&pkt, frame, len);
	qp = roce_qp_find(engine, pkt.dest_qpn);

	if (result == ROCE_PARSE_MALFORMED)
		count->drop_malformed++;
	else if (result == ROCE_PARSE_BAD_ICRC)
		count->drop_icrc++;
	else if ((pkt.pkey ^ ROCE_DEFAULT_PKEY) & PKEY_PARTITION)
		count->drop_pkey++;
	else if (is_multicast(&pkt))
		deliver_to_members(engine, &pkt);
	else if (!qp || qp->type != service_of(&pkt))
		count->drop_no_qp++;
	else if (qp->state == ROCE_QP_ERROR)
		count->drop_state++;
	else if (qp->state < ROCE_QP_RTR)
		hold(qp, frame, len);
	else if (!addressed_to(qp, &pkt.path))
		count->drop_address++;
	else
		dispatch(qp, &pkt);
}

static void empty_inbox(struct roce_engine *engine)
{
	while (!STAILQ_EMPTY(&engine->inbox)) {
		struct roce_frame *frame = STAILQ_FIRST(&engine->inbox);

		STAILQ_REMOVE_HEAD(&engine->inbox, link);
		deliver(engine, frame->bytes, frame->len);
		free(frame);
	}
}

void roce_unschedule(struct roce_qp *qp)
{
	if (qp->work_list)
		TAILQ_REMOVE(qp->work_list, qp, work_link);
	qp->work_list = NULL;
}

static void move_to(struct roce_qp *qp, struct roce_qp_list *list)
{
	if (qp->work_list == list)
		return;
	roce_unschedule(qp);
	TAILQ_INSERT_TAIL(list, qp, work_link);
	qp->work_list = list;
}

void roce_schedule(struct roce_qp *qp)
{
	move_to(qp, &qp->engine->runnable);
}

static void update_timer(struct roce_engine *engine)
{
	uint64_t deadline = engine->earliest;

	if (!TAILQ_EMPTY(&engine->runnable))
		deadline = MIN(engine->timer, engine->ops->now(engine->dev));
	if (deadline != engine->timer) {
		engine->timer = deadline;
		engine->ops->set_timer(engine->dev, deadline);
	}
}

/* Every entry point ends here. */
void roce_settle(struct roce_engine *engine)
{
	if (!TAILQ_EMPTY(&engine->blocked) && wire_ready(engine))
		while (!TAILQ_EMPTY(&engine->blocked))
			roce_schedule(TAILQ_FIRST(&engine->blocked));

	empty_inbox(engine);
	for (int steps = 0; steps < STEP_BUDGET && !TAILQ_EMPTY(&engine->runnable); steps++) {
		struct roce_qp *qp = TAILQ_FIRST(&engine->runnable);
		enum roce_step step;

		roce_unschedule(qp);
		step = roce_qp_step(qp);
		if (step == ROCE_STEP_WORKED)
			roce_schedule(qp);
		else if (step == ROCE_STEP_BLOCKED)
			move_to(qp, &engine->blocked);
		empty_inbox(engine);
	}
	update_timer(engine);
}

void roce_receive(struct roce_engine *engine, const void *frame, size_t len)
{
	engine->count.rx_packets++;
	engine->count.rx_bytes += len;
	deliver(engine, frame, len);
	roce_settle(engine);
}

/*
 * Most deadlines are put off by an ACK long before they pass. So the timer only
 * ever moves earlier here, and the QPs are looked at when it fires.
 */
void roce_set_deadline(struct roce_qp *qp, uint64_t delay_ns)
{
	struct roce_engine *engine = qp->engine;
	uint64_t now = engine->ops->now(engine->dev);

	qp->req.deadline = now + MIN(delay_ns, ROCE_NEVER - now);
	engine->earliest = MIN(engine->earliest, qp->req.deadline);
}

static void expire_deadlines(struct roce_engine *engine, uint64_t now)
{
	struct roce_qp *qp;

	engine->earliest = ROCE_NEVER;
	for (size_t i = 0; i < ROCE_QP_BUCKETS; i++) {
		LIST_FOREACH(qp, &engine->buckets[i], bucket_link) {
			if (qp->req.deadline <= now) {
				roce_deadline_passed(qp);
				roce_schedule(qp);
			}
			engine->earliest = MIN(engine->earliest, qp->req.deadline);
		}
	}
}

void roce_run(struct roce_engine *engine)
{
	uint64_t now = engine->ops->now(engine->dev);

	/* Whether or not the timer is what brought us here, it must be set again. */
	engine->timer = ROCE_NEVER;
	engine->ops->set_timer(engine->dev, ROCE_NEVER);
	if (engine->earliest <= now)
		expire_deadlines(engine, now);
	roce_settle(engine);
}
