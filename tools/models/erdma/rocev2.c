// SPDX-License-Identifier: GPL-2.0-only
/* The commands of RoCEv2 mode: GIDs, address handles and the verbs state diagram. */
#include "erdma.h"

#define KNOWN_ATTRS	(ERDMA_SET_STATE | ERDMA_SET_QKEY | ERDMA_SET_PATH | ERDMA_SET_SQ_PSN | \
			 ERDMA_SET_RQ_PSN | ERDMA_SET_DEST_QPN)

static_assert((int)ERDMA_ROCE_ERROR == ROCE_QP_ERROR, "both number states as verbs does");

bool gid_is_ours(void *dev, const u8 gid[16])
{
	for (size_t i = 0; i < ARRAY_SIZE(device.gids); i++)
		if (device.gids[i].valid && !memcmp(device.gids[i].raw, gid, 16))
			return true;
	return false;
}

bool cmd_set_gid(struct command *cmd)
{
	u32 index = cmd_id(cmd, "index", ERDMA_GID_INDEX, cmd->gid.id);
	bool delete = cmd_field(cmd, "delete", ERDMA_GID_DELETE, cmd->gid.id);
	bool ipv6 = cmd_field(cmd, "ipv6", ERDMA_GID_IPV6, cmd->gid.id);
	struct gid *gid;

	if (index >= ARRAY_SIZE(device.gids))
		return refuse("command-field", "GID index %u", index);
	gid = &device.gids[index];
	if (gid->valid != delete)
		return refuse(delete ? "object-missing" : "object-exists", "GID %u", index);
	if (!delete) {
		put_hex(put_object(cmd->record, "addresses"), "gid", cmd->gid.gid, 16);
		if (ipv6 == roce_gid_is_ipv4(cmd->gid.gid))
			return refuse("command-field", "GID %u has the wrong family flag", index);
		memcpy(gid->raw, cmd->gid.gid, sizeof(gid->raw));
	}
	gid->valid = !delete;
	return true;
}

static bool decode_path(struct command *cmd, const struct erdma_path *path, struct roce_av *av)
{
	u16 index = trace_id(cmd->record, "gid_index", le16toh(path->gid_index));
	bool ipv6 = cmd_field(cmd, "ipv6", ERDMA_PATH_IPV6, path->flow);

	av->flow_label = cmd_id(cmd, "flow_label", ERDMA_PATH_FLOW_LABEL, path->flow);
	av->udp_sport = trace_id(cmd->record, "udp_port", le16toh(path->udp_port));
	av->traffic_class = trace_field(cmd->record, "traffic_class", path->traffic_class);
	av->hop_limit = trace_field(cmd->record, "hop_limit", path->hop_limit);
	trace_field(cmd->record, "sl", path->sl);
	put_hex(put_object(cmd->record, "addresses"), "dgid", path->dgid, sizeof(path->dgid));
	put_hex(put_object(cmd->record, "addresses"), "dmac", path->dmac, sizeof(path->dmac));
	if (index >= ARRAY_SIZE(device.gids) || !device.gids[index].valid)
		return refuse("object-missing", "GID %u, for a path", index);
	if (ipv6 == roce_gid_is_ipv4(path->dgid))
		return refuse("command-field", "a path has the wrong family flag");
	memcpy(av->sgid, device.gids[index].raw, sizeof(av->sgid));
	memcpy(av->dgid, path->dgid, sizeof(av->dgid));
	memcpy(av->smac, port_mac, MAC_LEN);
	memcpy(av->dmac, path->dmac, MAC_LEN);
	return true;
}

static struct ah **named_ah(struct command *cmd, u32 *pd)
{
	u32 number = cmd_id(cmd, "ah", WHOLE, cmd->ah.ah);

	*pd = cmd_id(cmd, "pd", WHOLE, cmd->ah.pd);
	if (number < ARRAY_SIZE(device.ahs) && *pd < ERDMA_MAX_PDS)
		return &device.ahs[number];
	violation("command-field", "AH %u in PD %u", number, *pd);
	return NULL;
}

bool cmd_create_ah(struct command *cmd)
{
	struct ah ah = {};
	struct ah **slot = named_ah(cmd, &ah.pd);

	if (!slot || !decode_path(cmd, &cmd->ah.path, &ah.av))
		return false;
	if (*slot)
		return refuse("object-exists", "AH %td", slot - device.ahs);
	*slot = memcpy(zalloc(sizeof(ah)), &ah, sizeof(ah));
	return true;
}

bool cmd_destroy_ah(struct command *cmd)
{
	u32 pd;
	struct ah **slot = named_ah(cmd, &pd);

	if (!slot)
		return false;
	if (!*slot || (*slot)->pd != pd)
		return refuse("object-missing", "AH %td in PD %u", slot - device.ahs, pd);
	free(*slot);
	*slot = NULL;
	return true;
}

static bool may_move(enum erdma_roce_state from, u32 to)
{
	switch (to) {
	case ERDMA_ROCE_INIT:
		return from <= ERDMA_ROCE_INIT;
	case ERDMA_ROCE_RTR:
		return from == ERDMA_ROCE_INIT;
	case ERDMA_ROCE_RTS:
		return from >= ERDMA_ROCE_RTR && from <= ERDMA_ROCE_SQE;
	case ERDMA_ROCE_SQD:
		return from == ERDMA_ROCE_RTS || from == ERDMA_ROCE_SQD;
	default:
		return to == ERDMA_ROCE_RESET || to == ERDMA_ROCE_ERROR;
	}
}

static u32 required_attrs(const struct qp *qp, u32 to)
{
	if (qp->type == ERDMA_QP_UD && qp->state == ERDMA_ROCE_RESET && to == ERDMA_ROCE_INIT)
		return ERDMA_SET_STATE | ERDMA_SET_QKEY;
	if (qp->type == ERDMA_QP_RC && to == ERDMA_ROCE_RTR)
		return ERDMA_SET_STATE | ERDMA_SET_PATH | ERDMA_SET_DEST_QPN | ERDMA_SET_RQ_PSN;
	if (qp->state == ERDMA_ROCE_RTR && to == ERDMA_ROCE_RTS)
		return ERDMA_SET_STATE | ERDMA_SET_SQ_PSN;
	return ERDMA_SET_STATE;
}

static bool decode_attrs(struct command *cmd, u32 mask, struct roce_qp_attr *attr)
{
	const struct erdma_cmd_modify_roce *in = &cmd->roce;

	if (mask & ERDMA_SET_QKEY)
		attr->qkey = cmd_field(cmd, "qkey", WHOLE, in->qkey);
	if (mask & ERDMA_SET_SQ_PSN)
		attr->sq_psn = cmd_id(cmd, "sq_psn", WHOLE, in->sq_psn);
	if (mask & ERDMA_SET_RQ_PSN)
		attr->rq_psn = cmd_id(cmd, "rq_psn", WHOLE, in->rq_psn);
	if (mask & ERDMA_SET_DEST_QPN)
		attr->dest_qpn = cmd_id(cmd, "dest_qpn", ERDMA_DEST_QPN, in->dest_qpn);
	return !(mask & ERDMA_SET_PATH) || decode_path(cmd, &in->path, &attr->av);
}

static void reset_qp(struct qp *qp)
{
	struct roce_qp_attr attr = qp_default_attr(qp);

	roce_qp_modify(qp->transport, ROCE_QP_RESET, &attr);
	for (int i = 0; i < 2; i++)
		qp->wq[i] = (struct wq){ .ring = qp->wq[i].ring, .cq = qp->wq[i].cq };
}

/* A QP that has failed on its own refuses, through no fault of the driver's. */
static bool advance_qp(struct command *cmd, struct qp *qp, u32 state, u32 mask)
{
	struct roce_qp_attr attr = *roce_qp_attr(qp->transport);

	if (state == ERDMA_ROCE_RTR)
		attr.mtu = roce_path_mtu(device.mtu);
	if (!decode_attrs(cmd, mask, &attr) || roce_qp_modify(qp->transport, state, &attr))
		return false;
	roce_qp_kick(qp->transport);
	return true;
}

bool cmd_modify_roce(struct command *cmd)
{
	struct qp *qp = qp_named(cmd_id(cmd, "qpn", ERDMA_MODIFY_QPN, cmd->roce.id));
	u32 state = cmd_field(cmd, "state", ERDMA_MODIFY_STATE, cmd->roce.id);
	u32 mask = cmd_field(cmd, "mask", WHOLE, cmd->roce.mask);

	if (!qp)
		return false;
	if (cmd->size < sizeof(cmd->roce))
		return refuse("command-format", "MODIFY_QP in %zu bytes", cmd->size);
	if (!may_move(qp->state, state))
		return refuse("qp-state", "QP %u cannot go from state %u to %u", qp->qpn, qp->state,
			      state);
	if (mask & ~KNOWN_ATTRS || required_attrs(qp, state) & ~mask)
		return refuse("command-field", "QP %u goes to state %u with mask %#x", qp->qpn,
			      state, mask);
	if (state == ERDMA_ROCE_RESET)
		reset_qp(qp);
	else if (state == ERDMA_ROCE_ERROR)
		qp_stop(qp, qp->state != ERDMA_ROCE_ERROR);
	else if (!advance_qp(cmd, qp, state, mask))
		return false;
	qp->state = state;
	return true;
}

bool cmd_query_qp(struct command *cmd)
{
	struct qp *qp = qp_named(cmd_id(cmd, "qpn", WHOLE, cmd->word.value));
	struct roce_qp_status status;

	if (!qp)
		return false;
	status = roce_qp_status(qp->transport);
	cmd->result[0] = field_put(ERDMA_QUERY_DRAINING, status.draining) |
			 field_put(ERDMA_QUERY_STATE, status.state) |
			 field_put(ERDMA_QUERY_RQ_PSN, status.rq_psn) |
			 field_put(ERDMA_QUERY_SQ_PSN, status.sq_psn);
	return true;
}
