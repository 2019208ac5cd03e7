// SPDX-License-Identifier: GPL-2.0-only
/* The transmit scheduler's tree. The model checks its shape, and shares out no bandwidth. */
#include "function.h"

#define QSETS		1024
#define LEAF_DEPTH	2

const struct layout node_layout[] = {
	{ "enable", IN_HEADER, AS_FIELD, IRDMA_NODE_ENABLE },
	{ "leaf", IN_HEADER, AS_FIELD, IRDMA_NODE_LEAF },
	{ "policy", IN_HEADER, AS_FIELD, IRDMA_NODE_POLICY },
	{ "class", IN_HEADER, AS_FIELD, IRDMA_NODE_CLASS },
	{ "action", IN_HEADER, AS_FIELD, IRDMA_NODE_ACTION },
	{ "parent", IN_HEADER, AS_ID, IRDMA_NODE_PARENT },
	{ "node", IN_HEADER, AS_ID, IRDMA_NODE_NUMBER },
	{ "vsi", IN_CMD(node.share), AS_ID, IRDMA_NODE_VSI },
	{ "weight", IN_CMD(node.share), AS_FIELD, IRDMA_NODE_WEIGHT },
	{}
};

static struct node *find_leaf(u32 qset)
{
	for (struct node *node = NULL; (node = object_next(KIND_NODE, node));)
		if (node->leaf && node->qset == qset)
			return node;
	return NULL;
}

static bool is_registered(const struct node *leaf)
{
	return port_qset_class(leaf->qset) == leaf->class ||
	       refuse("queue-set", "the port has no queue set %u in class %u", leaf->qset,
		      leaf->class);
}

bool qset_is_usable(u32 qset)
{
	const struct node *leaf = find_leaf(qset);

	/* There the Ethernet driver has made them all. */
	if (rdma_is_gen1())
		return port_qset_class(qset) >= 0 ||
		       refuse("queue-set", "the port has no queue set %u", qset);
	if (!leaf || !leaf->enabled)
		return refuse("queue-set", "no enabled leaf has queue set %u", qset);
	return is_registered(leaf);
}

/* Handles rotate, so that a stale one is found out. There are more of them than nodes. */
static u16 new_qset(void)
{
	static u16 last;

	do {
		last = last % (QSETS - 1) + 1;
	} while (find_leaf(last));
	return last;
}

static unsigned int depth_below(const struct node *parent)
{
	return parent ? 1 + depth_below(parent->parent) : 0;
}

static bool add(struct command *cmd, u32 id)
{
	u32 parent_id = field_get(IRDMA_NODE_PARENT, cmd->header);
	u16 vsi = GET(IRDMA_NODE_VSI, cmd->in.node.share);
	bool leaf = cmd->header & IRDMA_NODE_LEAF;
	struct node *node, *parent = NULL;

	if (id || parent_id) {
		parent = object_named(KIND_NODE, parent_id);
		if (!parent)
			return false;
	}
	if (depth_below(parent) > LEAF_DEPTH || leaf != (depth_below(parent) == LEAF_DEPTH))
		return refuse("command-field", "node %u does not belong at depth %u", id,
			      depth_below(parent));
	if (!port_has_vsi(vsi))
		return refuse("object-missing", "there is no VSI %u", vsi);
	if (!in_range("the enable flag", field_get(IRDMA_NODE_ENABLE, cmd->header), !leaf, !leaf) ||
	    !object_is_new(KIND_NODE, id))
		return false;
	cmd->result = leaf ? new_qset() : 0;
	node = object_new(KIND_NODE, id);
	node->parent = parent;
	node->leaf = leaf;
	node->enabled = !leaf;
	node->class = field_get(IRDMA_NODE_CLASS, cmd->header);
	node->qset = cmd->result;
	if (parent)
		parent->object.users++;
	return true;
}

static bool is_idle(const struct node *leaf)
{
	for (const struct qp *qp = NULL; (qp = object_next(KIND_QP, qp));)
		if (qp->qset == leaf->qset && qp->state == IRDMA_STATE_RTS && !qp->suspended &&
		    !qp->stopped)
			return refuse("object-busy", "QP %u sends through node %u", qp->object.id,
				      leaf->object.id);
	return true;
}

static bool change(struct command *cmd, struct node *node)
{
	bool enable = cmd->header & IRDMA_NODE_ENABLE;

	if (!node || (node->leaf && !(enable ? is_registered(node) : is_idle(node))))
		return false;
	node->enabled = enable;
	return true;
}

static bool remove_node(struct node *node)
{
	struct node *parent = node ? node->parent : NULL;

	if (!node || (node->leaf && !is_idle(node)) || !object_destroy(node))
		return false;
	if (parent)
		parent->object.users--;
	return true;
}

bool cmd_sched_node(struct command *cmd)
{
	u32 id = field_get(IRDMA_NODE_NUMBER, cmd->header);
	u64 action = field_get(IRDMA_NODE_ACTION, cmd->header);

	if (!in_range("the action", action, IRDMA_NODE_ADD, IRDMA_NODE_REMOVE) ||
	    !in_range("the weight", GET(IRDMA_NODE_WEIGHT, cmd->in.node.share), 1, INT8_MAX) ||
	    !in_range("the policy", field_get(IRDMA_NODE_POLICY, cmd->header),
		      IRDMA_POLICY_ROUND_ROBIN, IRDMA_POLICY_ROUND_ROBIN))
		return false;
	if (action == IRDMA_NODE_ADD)
		return add(cmd, id);
	if (action == IRDMA_NODE_CHANGE)
		return change(cmd, object_named(KIND_NODE, id));
	return remove_node(object_named(KIND_NODE, id));
}
