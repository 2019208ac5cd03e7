// SPDX-License-Identifier: GPL-2.0-only
/* The events that the control socket can have the RDMA function post. */
#include "function.h"

#define UNKNOWN_AE	0xabc
#define MAX_QUEUE	(2 * IRDMA_AEQE_NUMBER + 1)
/* No source says what these registers hold. Drivers only print them. */
#define SOME_CRITICAL	0x00010001
#define SOME_HMC_INFO	0x80000100

enum event_type {
	/* In the AEQ, about a queue */
	EVENT_QP_FATAL,
	EVENT_QP_RQ,
	EVENT_QP_ACCESS,
	EVENT_CQ_ERROR,
	EVENT_OTHER,
	EVENT_ASYNC,
	/* The rest */
	EVENT_OVERFLOW,
	EVENT_COMPLETION,
	EVENT_HOLD,
	EVENT_RELEASE,
	EVENT_HMC_ERROR,
	EVENT_PUSH_ERROR,
	EVENT_CRITICAL_ERROR,
};

const char *const rdma_event_names[] = {
	"qp-fatal", "qp-rq", "qp-access", "cq-error", "other", "async", "aeq-overflow",
	"completion", "hold-completions", "release-completions", "hmc-error", "push-error",
	"critical-error", NULL
};

/* The queue need not exist, and is left as it is: a driver must cope with any event. */
static void inject_async(struct request *request, enum event_type type)
{
	static const struct {
		enum irdma_ae code;
		unsigned int source;
	} events[] = {
		[EVENT_QP_FATAL] = { IRDMA_AE_QP_FATAL, IRDMA_SOURCE_NONE },
		[EVENT_QP_RQ] = { IRDMA_AE_RECV_TOO_LONG, IRDMA_SOURCE_RQ },
		[EVENT_QP_ACCESS] = { IRDMA_AE_STAG_RIGHTS, IRDMA_SOURCE_INBOUND },
		[EVENT_CQ_ERROR] = { IRDMA_AE_CQ_ERROR, IRDMA_SOURCE_CQ },
		[EVENT_OTHER] = { UNKNOWN_AE, IRDMA_SOURCE_NONE },
		[EVENT_ASYNC] = {},
	};
	u32 queue = request_int(request, "queue", 0, UINT32_MAX, REQUIRED), posted = 0;
	u32 wanted = request_int(request, "count", 1, UINT16_MAX, 1);
	u32 code = events[type].code, source = events[type].source;
	const struct eq *aeq = object_find(KIND_AEQ, 0);

	if (type == EVENT_ASYNC) {
		code = request_int(request, "code", 0, field_get(IRDMA_AEQE_CODE, WHOLE), REQUIRED);
		source = request_int(request, "source", 0, field_get(IRDMA_AEQE_SOURCE, WHOLE), 0);
	}
	if (!aeq)
		request_fail(request, "no driver has set up the event queue");
	if (!request_valid(request))
		return;
	/* Half of the AEQ stays free, since an overflow has an event of its own. */
	for (; posted < wanted && aeq_room() > aeq->ring.slots / 2; posted++)
		aeq_post(code, source, MIN(queue, MAX_QUEUE), 0, rdma_event_names[type]);
	put_int(request->reply, "posted", posted);
}

static void inject_overflow(struct request *request)
{
	if (!aeq_room())
		request_fail(request, "the event queue is missing or full");
	if (request_valid(request))
		aeq_overflow();
}

/* Without such a CQ, its number stands in for the cookie. */
static void inject_completion(struct request *request)
{
	u32 queue = request_int(request, "queue", 0, UINT32_MAX, REQUIRED), posted = 0;
	u32 wanted = request_int(request, "count", 1, UINT16_MAX, 1);
	const struct cq *cq = object_find(KIND_CQ, queue);
	const struct eq *ceq = object_find(KIND_CEQ, cq ? cq->ceq : 0);

	if (!ceq)
		request_fail(request, "no driver has set up the event queue");
	if (!request_valid(request))
		return;
	for (; posted < MIN(wanted, ceq->ring.slots / 2); posted++)
		ceq_post(ceq->object.id, cq ? cq->cookie : queue, false);
	put_int(request->reply, "posted", posted);
}

static void inject_critical(struct request *request)
{
	u32 code = request_int(request, "code", 0, UINT32_MAX, SOME_CRITICAL);

	if (!request_valid(request))
		return;
	regs_set_critical(code);
	port_raise_alarm(PORT_ALARM_CRITICAL);
}

static void inject_plain(struct request *request, enum event_type type)
{
	if (!request_valid(request))
		return;
	if (type == EVENT_HOLD) {
		ceq_hold();
	} else if (type == EVENT_RELEASE) {
		put_int(request->reply, "posted", ceq_release(true));
	} else if (type == EVENT_PUSH_ERROR) {
		port_raise_alarm(PORT_ALARM_PUSH);
	} else {
		regs_set_hmc_error(SOME_HMC_INFO, 0);
		port_raise_alarm(PORT_ALARM_HMC);
	}
}

void rdma_inject_event(struct request *request, unsigned int type)
{
	if (type <= EVENT_ASYNC)
		inject_async(request, type);
	else if (type == EVENT_OVERFLOW)
		inject_overflow(request);
	else if (type == EVENT_COMPLETION)
		inject_completion(request);
	else if (type == EVENT_CRITICAL_ERROR)
		inject_critical(request);
	else
		inject_plain(request, type);
}
