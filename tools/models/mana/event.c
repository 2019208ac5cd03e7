// SPDX-License-Identifier: GPL-2.0-only
/* The events that the control socket can have the device post. */
#include "mana.h"

#define UNKNOWN_EQE	177

enum event_type {
	/* For the RDMA driver */
	EVENT_QP_FATAL,
	EVENT_COMPLETION,
	EVENT_OTHER,
	/* For the Ethernet driver */
	EVENT_LINK_UP,
	EVENT_LINK_DOWN,
	EVENT_TIMEOUT,
	EVENT_SUSPEND,
	EVENT_RESUME,
	EVENT_RESET,
};

static const char *const names[] = {
	"qp-fatal", "completion", "other", "link-up", "link-down", "timeout", "suspend", "resume",
	"reset", NULL
};

/* The host has taken the device away. It serves nothing until the channel is opened anew. */
static void halt(void)
{
	struct qp *qp;

	device.halted = true;
	for (u32 cursor = 0; (qp = object_next(KIND_QP, &cursor));)
		roce_qp_modify(qp->transport, ROCE_QP_ERROR, NULL);
}

static void post(struct eq *eq, enum event_type event, u32 value)
{
	const struct {
		u8 type;
		u32 data;
	} entries[] = {
		[EVENT_QP_FATAL] = { MANA_HW_EQE_QP_FATAL, 0 },
		[EVENT_COMPLETION] = { MANA_HW_EQE_CQ, 0 },
		[EVENT_OTHER] = { UNKNOWN_EQE, 0 },
		[EVENT_LINK_UP] = { MANA_HW_EQE_SETTING, field_put(SETTING_KEY, SETTING_LINK_UP) },
		[EVENT_LINK_DOWN] = {
			MANA_HW_EQE_SETTING, field_put(SETTING_KEY, SETTING_LINK_DOWN)
		},
		[EVENT_TIMEOUT] = { MANA_HW_EQE_SETTING, field_put(SETTING_KEY, SETTING_TIMEOUT) },
		[EVENT_SUSPEND] = { MANA_HW_EQE_SERVICE, field_put(SERVICE_TYPE, SERVICE_SUSPEND) },
		[EVENT_RESUME] = { MANA_HW_EQE_SERVICE, field_put(SERVICE_TYPE, SERVICE_RESUME) },
		[EVENT_RESET] = { MANA_HW_EQE_RESET, 0 },
	};

	eq_post(eq, entries[event].type, entries[event].data | value);
}

static u32 read_value(struct request *request, enum event_type event)
{
	if (event <= EVENT_OTHER)
		return request_int(request, "queue", 0, UINT32_MAX, REQUIRED);
	return event == EVENT_TIMEOUT ? request_int(request, "ms", 1, SETTING_VALUE, REQUIRED) : 0;
}

/* The queue need not exist, and is left as it is: a driver must cope with any event. */
void inject_event(struct request *request)
{
	enum event_type event = request_choice(request, "type", names, REQUIRED);
	u32 value = read_value(request, event);
	u32 wanted = request_int(request, "count", 1, UINT16_MAX, 1), posted;
	struct cq *cq = event == EVENT_COMPLETION ? object_at(KIND_CQ, value) : NULL;
	struct eq *eq = event <= EVENT_OTHER ? device.adapter.eq : channel_eq();

	if (cq)
		eq = cq->eq;
	if (!eq)
		request_fail(request, "no driver has set up the event queue");
	if (!request_valid(request))
		return;
	trace_end(trace_begin("event", names[event]));
	if (event == EVENT_RESET)
		halt();
	/* Half of the EQ stays free, since a real event that finds it full is a violation. */
	for (posted = 0; posted < wanted && eq_room(eq) > eq->out.entries / 2; posted++)
		post(eq, event, value);
	put_int(request->reply, "posted", posted);
}
