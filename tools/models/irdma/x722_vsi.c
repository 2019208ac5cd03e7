// SPDX-License-Identifier: GPL-2.0-only
/* The X722's one VSI, which the firmware makes at each reset. */
#include "x722.h"

#define ID			GENMASK(9, 0)
#define MAC_ID			2
#define ELEMENT_AT		16
#define ELEMENT_VSI		19
#define CLASSES			8
#define NO_QSET			0xffff

#define TAGS_AT			12
#define TAGS_ON_RECEIVE		GENMASK(4, 3)
#define TAGS_LEFT_IN		3
#define FIRST_QUEUE_AT		30
#define CLASS_QUEUES_AT		62
#define CLASS_OFFSET		GENMASK(8, 0)
#define CLASS_LOG_COUNT		GENMASK(11, 9)
#define STEERING_AT		78
#define STEERS_RDMA		BIT(4)
#define QSETS_AT		96
#define COUNTERS_AT		112

/* A context begins with a bit for each section that the command sets. */
static const struct {
	u8 bit, start, end;
} sections[] = {
	{ 0, 2, 6 },		/* the switch */
	{ 2, 8, 16 },		/* VLAN tags */
	{ 6, 28, 78 },		/* receive queues */
	{ 7, 78, 82 },		/* RSS and RDMA */
};

static u8 context[X722_VSI_CONTEXT_LEN];
static struct port_rss rss;

static bool is_named(struct admin_command *cmd, size_t at, u16 wanted)
{
	u16 given = trace_id(cmd->record, "vsi", field_get(ID, load_le(cmd->params + at, 2)));

	return given == wanted || refuse("object-missing", "VSI %u does not exist", given);
}

bool x722_vsi_named(struct admin_command *cmd, size_t at)
{
	return is_named(cmd, at, X722_VSI_ID);
}

struct port_rss *x722_rss_named(struct admin_command *cmd)
{
	return is_named(cmd, 0, X722_VSI_NUMBER) ? &rss : NULL;
}

/* The RDMA function knows no numbers of VSIs, and its commands say 0. */
bool x722_has_vsi(u16 vsi)
{
	return !vsi;
}

bool x722_steers_rdma(u16 vsi)
{
	return !vsi && context[STEERING_AT] & STEERS_RDMA;
}

int x722_qset_class(u16 handle)
{
	return handle == X722_QSET ? 0 : -1;
}

enum admin_status x722_get_switch(struct admin_command *cmd)
{
	u8 *element = cmd->buffer + ELEMENT_AT;

	memset(cmd->buffer, 0, cmd->len);
	store_le(cmd->params, 2, 0);
	store_le(cmd->buffer, 2, 1);
	store_le(cmd->buffer + 2, 2, 1);
	element[0] = ELEMENT_VSI;
	store_le(element + 2, 2, X722_VSI_ID);
	store_le(element + 4, 2, MAC_ID);
	return ADMIN_OK;
}

enum admin_status x722_get_vsi(struct admin_command *cmd)
{
	if (!x722_vsi_named(cmd, 0))
		return ADMIN_NOT_FOUND;
	memcpy(cmd->buffer, context, sizeof(context));
	store_le(cmd->params + 2, 2, X722_VSI_NUMBER);
	store_le(cmd->params + 4, 4, 1);
	return ADMIN_OK;
}

enum admin_status x722_update_vsi(struct admin_command *cmd)
{
	u16 valid = trace_field(cmd->record, "sections", load_le(cmd->buffer, 2));

	if (!x722_vsi_named(cmd, 0))
		return ADMIN_NOT_FOUND;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (valid & BIT(sections[i].bit))
			memcpy(context + sections[i].start, cmd->buffer + sections[i].start,
			       sections[i].end - sections[i].start);
	trace_field(cmd->record, "steers_rdma", x722_steers_rdma(0));
	return ADMIN_OK;
}

/* Both answers start with the set of classes: only the first, and it has no limit. */
static bool describe_classes(struct admin_command *cmd)
{
	memset(cmd->buffer, 0, cmd->len);
	cmd->buffer[0] = BIT(0);
	return x722_vsi_named(cmd, 0);
}

enum admin_status x722_get_bandwidth(struct admin_command *cmd)
{
	if (!describe_classes(cmd))
		return ADMIN_NOT_FOUND;
	memcpy(cmd->buffer + 16, context + QSETS_AT, CLASSES * sizeof(u16));
	return ADMIN_OK;
}

enum admin_status x722_get_shares(struct admin_command *cmd)
{
	if (!describe_classes(cmd))
		return ADMIN_NOT_FOUND;
	cmd->buffer[4] = 1;
	return ADMIN_OK;
}

void x722_vsi_deliver(const u8 *frame, size_t len)
{
	u16 class = load_le(context + CLASS_QUEUES_AT, 2);
	struct port_receiver receiver = {
		.rss = &rss,
		.strips_tags = field_get(TAGS_ON_RECEIVE, context[TAGS_AT]) != TAGS_LEFT_IN,
		.first_queue = load_le(context + FIRST_QUEUE_AT, 2) +
			       field_get(CLASS_OFFSET, class),
		.queues = BIT(field_get(CLASS_LOG_COUNT, class)),
		.drops_reg = X722_OF_VSI(X722_VSI_RX_DROPS),
	};

	if (!x722_steers_rdma(0) || !rdma_receive(frame, len))
		port_rx_deliver(&receiver, frame, len);
}

void x722_vsi_reset(void)
{
	memset(&rss, 0, sizeof(rss));
	memset(context, 0, sizeof(context));
	for (size_t class = 0; class < CLASSES; class++)
		store_le(context + QSETS_AT + class * sizeof(u16), 2, class ? NO_QSET : X722_QSET);
	store_le(context + COUNTERS_AT, 2, X722_VSI_COUNTERS);
}
