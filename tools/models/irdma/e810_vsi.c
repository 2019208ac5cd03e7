// SPDX-License-Identifier: GPL-2.0-only
/* Virtual station interfaces: the host's ports on the chip's switch. */
#include "e810.h"

/* Far from 0, so that a driver that takes the number from the wrong place is found out. */
#define FIRST_NUMBER		12
#define NUMBER			GENMASK(9, 0)

#define PRUNING_AT		4
#define PRUNES_VLANS		BIT(0)
#define TAGS_AT			12
#define TAGS_ON_RECEIVE		GENMASK(4, 3)
#define TAGS_LEFT_IN		3
#define FIRST_QUEUE_AT		30
#define CLASS_QUEUES_AT		62
#define CLASS_OFFSET		GENMASK(10, 0)
#define CLASS_LOG_COUNT		GENMASK(14, 11)
#define STEERING_AT		80
#define STEERS_RDMA		BIT(0)

/* A context begins with a bit for each section that the command sets. */
static const struct section {
	u8 bit, offset, len;
} sections[] = {
	{ 0, 2, 4 },	/* the switch */
	{ 2, 8, 8 },	/* VLAN tags */
	{ 6, 28, 50 },	/* receive queues */
	{ 7, 78, 6 },	/* RSS and RDMA */
};

static struct e810_vsi vsis[E810_VSIS];

u32 e810_vsi_bit(u16 number)
{
	return number >= FIRST_NUMBER && number < FIRST_NUMBER + E810_VSIS ?
	       BIT(number - FIRST_NUMBER) : 0;
}

struct e810_vsi *e810_vsi_of_bit(unsigned int bit)
{
	return vsis[bit].number ? &vsis[bit] : NULL;
}

struct e810_vsi *e810_vsi(u16 number)
{
	return e810_vsi_bit(number) ? e810_vsi_of_bit(number - FIRST_NUMBER) : NULL;
}

bool e810_has_vsi(u16 vsi)
{
	return e810_vsi(vsi);
}

bool e810_steers_rdma(u16 vsi)
{
	return e810_vsi(vsi) && e810_vsi(vsi)->context[STEERING_AT] & STEERS_RDMA;
}

bool e810_vsi_prunes_vlans(const struct e810_vsi *vsi)
{
	return vsi->context[PRUNING_AT] & PRUNES_VLANS;
}

/* Every frame is received in the first traffic class. */
void e810_vsi_deliver(const struct e810_vsi *vsi, const u8 *frame, size_t len)
{
	u16 class = load_le(vsi->context + CLASS_QUEUES_AT, 2);
	struct port_receiver receiver = {
		.rss = &vsi->rss,
		.strips_tags = field_get(TAGS_ON_RECEIVE, vsi->context[TAGS_AT]) != TAGS_LEFT_IN,
		.first_queue = load_le(vsi->context + FIRST_QUEUE_AT, 2) +
			       field_get(CLASS_OFFSET, class),
		.queues = BIT(field_get(CLASS_LOG_COUNT, class)),
		.drops_reg = E810_VSI_RX_DROPS + vsi->number * sizeof(u32),
	};

	port_rx_deliver(&receiver, frame, len);
}

static struct e810_vsi *named(struct admin_command *cmd)
{
	u16 number = trace_id(cmd->record, "vsi", field_get(NUMBER, load_le(cmd->params, 2)));

	if (!e810_vsi(number))
		violation("object-missing", "VSI %u does not exist", number);
	return e810_vsi(number);
}

static void apply(struct e810_vsi *vsi, struct admin_command *cmd)
{
	u16 valid = trace_field(cmd->record, "sections", load_le(cmd->buffer, 2));

	for (const struct section *part = sections; part < sections + ARRAY_SIZE(sections); part++)
		if (valid & BIT(part->bit))
			memcpy(vsi->context + part->offset, cmd->buffer + part->offset, part->len);
	trace_field(cmd->record, "steers_rdma", e810_steers_rdma(vsi->number));
}

enum admin_status e810_add_vsi(struct admin_command *cmd)
{
	for (struct e810_vsi *vsi = vsis; vsi < vsis + E810_VSIS; vsi++) {
		if (vsi->number)
			continue;
		vsi->number = trace_id(cmd->record, "vsi", FIRST_NUMBER + (vsi - vsis));
		apply(vsi, cmd);
		store_le(cmd->params, 8, vsi->number);
		return ADMIN_OK;
	}
	return ADMIN_FULL;
}

enum admin_status e810_update_vsi(struct admin_command *cmd)
{
	struct e810_vsi *vsi = named(cmd);

	if (!vsi)
		return ADMIN_NOT_FOUND;
	apply(vsi, cmd);
	return ADMIN_OK;
}

enum admin_status e810_free_vsi(struct admin_command *cmd)
{
	struct e810_vsi *vsi = e810_vsi(field_get(NUMBER, load_le(cmd->params, 2)));

	/* The driver also frees those that a reset has taken from it. */
	if (!vsi)
		return ADMIN_NOT_FOUND;
	trace_id(cmd->record, "vsi", vsi->number);
	memset(vsi, 0, sizeof(*vsi));
	return ADMIN_OK;
}

struct port_rss *e810_rss_named(struct admin_command *cmd)
{
	struct e810_vsi *vsi = named(cmd);

	return vsi ? &vsi->rss : NULL;
}

void e810_vsis_describe(json_object *list)
{
	for (const struct e810_vsi *vsi = vsis; vsi < vsis + E810_VSIS; vsi++)
		if (e810_steers_rdma(vsi->number))
			put_int(append_object(list), "id", vsi->number);
}

void e810_vsis_reset(void)
{
	memset(vsis, 0, sizeof(vsis));
}
