// SPDX-License-Identifier: GPL-2.0-only
/*
 * The transmit scheduler's tree: the port, its traffic classes, the driver's nodes, and as
 * leaves Ethernet queues and RDMA queue sets. Its shape is checked. It limits no rate.
 */
#include "e810.h"

#define MAX_NODES		2048
#define LAYERS			9
#define MAX_CHILDREN		8
#define CLASS_LAYER		1
#define LAYER_LEN		32
#define NO_NODE			UINT32_MAX

enum node_type {
	NODE_FREE,
	NODE_PORT,
	NODE_CLASS,
	NODE_INNER,
	NODE_ENTRY,
	NODE_LEAF,
};

/* An element is a parent's id, a node's id and its settings. A group begins with a parent's. */
#define ELEMENT_LEN		24
#define SETTINGS_AT		8
#define SETTINGS_LEN		16
#define SETTINGS_FLAGS		3
#define FLAG_SUSPENDED		BIT(0)
#define GROUP_LEN		8
#define MOVE_LEN		12

#define TX_QUEUE_LEN		48
#define TX_CONTEXT_AT		8
#define QSET_LEN		24
#define QUEUE_IS_QSET		BIT(15)

/* The TLVs of IEEE 802.1Qaz, and Intel's own for classes by DSCP */
#define TLV_LEN			GENMASK(8, 0)
#define TLV_ETS			0x0080c209
#define TLV_DSCP		0xffffff41
#define ETS_CLASSES_AT		7
#define PRIORITIES		8
#define CLASS_PER_PRIORITY	0x01234567
#define CLASS_IDS_AT		32

/* A node's id is its position, from 1. */
static struct node {
	enum node_type type;
	struct node *parent;
	u8 layer, children;
	u8 class;
	u16 queue;		/* a leaf's, with QUEUE_IS_QSET */
	u8 settings[SETTINGS_LEN];
} nodes[MAX_NODES], *const root = nodes;

static struct node *classes[E810_CLASSES];
static u8 active_classes;

static u32 id_of(const struct node *node)
{
	return node ? node - nodes + 1 : NO_NODE;
}

static struct node *node_at(const u8 *id_bytes)
{
	u32 id = load_le(id_bytes, 4);

	if (id - 1 < MAX_NODES && nodes[id - 1].type)
		return &nodes[id - 1];
	violation("object-missing", "the scheduler has no node %u", id);
	return NULL;
}

static struct node *child_at(const u8 *id_bytes, const struct node *parent)
{
	struct node *node = node_at(id_bytes);

	if (!node || (node->parent == parent && node->layer > CLASS_LAYER))
		return node;
	violation("command-field", "node %u is not the driver's, under %u", id_of(node),
		  id_of(parent));
	return NULL;
}

static struct node *find_leaf(u16 queue)
{
	for (struct node *node = nodes; node < nodes + MAX_NODES; node++)
		if (node->type == NODE_LEAF && node->queue == queue)
			return node;
	return NULL;
}

static bool has_room(const struct node *parent, u32 more, bool leaves)
{
	u32 free = 0;

	if (parent == root || parent->type == NODE_LEAF || leaves != (parent->layer == LAYERS - 2))
		return refuse("command-field", "a node of layer %u is given %s", parent->layer,
			      leaves ? "leaves" : "nodes");
	if (parent->children + more > MAX_CHILDREN)
		return refuse("command-field", "node %u gets over %u children", id_of(parent),
			      MAX_CHILDREN);
	/* The classes' own nodes must always fit. */
	for (const struct node *node = nodes; node < nodes + MAX_NODES; node++)
		free += !node->type;
	return free >= more + E810_CLASSES;
}

static struct node *add(struct node *parent, enum node_type type, const u8 *settings)
{
	struct node *node = nodes;

	while (node->type)
		node++;
	*node = (struct node){
		.type = type, .parent = parent, .layer = parent->layer + 1, .class = parent->class,
	};
	if (settings)
		memcpy(node->settings, settings, SETTINGS_LEN);
	parent->children++;
	return node;
}

static void release(struct node *node)
{
	node->parent->children--;
	node->type = NODE_FREE;
}

static void describe(u8 *element, const struct node *node)
{
	store_le(element, 4, id_of(node->parent));
	store_le(element + 4, 4, id_of(node));
	memcpy(element + SETTINGS_AT, node->settings, SETTINGS_LEN);
	element[SETTINGS_AT] = node->type;
}

/* A class keeps its node when it is switched off, since the driver's nodes stay under it. */
static void activate(u8 wanted)
{
	active_classes = wanted;
	for (u8 class = 0; class < E810_CLASSES; class++) {
		if (classes[class] || !(wanted & BIT(class)))
			continue;
		classes[class] = add(root, NODE_CLASS, NULL);
		classes[class]->class = class;
	}
}

void e810_scheduler_reset(void)
{
	memset(nodes, 0, sizeof(nodes));
	memset(classes, 0, sizeof(classes));
	root->type = NODE_PORT;
	activate(BIT(0));
	add(classes[0], NODE_ENTRY, NULL);
}

enum admin_status e810_get_layers(struct admin_command *cmd)
{
	if (!admin_holds(cmd, (1 + LAYERS) * LAYER_LEN))
		return ADMIN_INVALID;
	memset(cmd->buffer, 0, cmd->len);
	store_le(cmd->buffer, 2, LAYERS);
	store_le(cmd->buffer + 2, 2, LAYERS);
	for (u8 layer = 0; layer < LAYERS; layer++) {
		u8 *entry = cmd->buffer + (1 + layer) * LAYER_LEN;

		entry[0] = layer;
		store_le(entry + 10, 2, MAX_CHILDREN);
	}
	return ADMIN_OK;
}

/* One branch, down to where the driver's part of the tree begins. */
enum admin_status e810_get_topology(struct admin_command *cmd)
{
	const struct node *branch[] = { root, classes[0], classes[0] + 1 };

	if (!admin_holds(cmd, GROUP_LEN + ARRAY_SIZE(branch) * ELEMENT_LEN))
		return ADMIN_INVALID;
	if (branch[2]->type != NODE_ENTRY)
		return admin_refuse("device-state", "the scheduler's first tree is gone");
	memset(cmd->buffer, 0, cmd->len);
	cmd->params[1] = 1;
	store_le(cmd->buffer + 4, 2, ARRAY_SIZE(branch));
	for (size_t i = 0; i < ARRAY_SIZE(branch); i++)
		describe(cmd->buffer + GROUP_LEN + i * ELEMENT_LEN, branch[i]);
	return ADMIN_OK;
}

/* Says that all that was asked for has been done. */
static enum admin_status done(struct admin_command *cmd)
{
	memcpy(cmd->params + 2, cmd->params, 2);
	return ADMIN_OK;
}

/* The driver sends one group a command. Returns its parent, if the buffer holds all of it. */
static struct node *open_group(struct admin_command *cmd, u32 count, size_t entry_len)
{
	if (cmd->params[0] != 1) {
		violation("not-offered", "%u groups in one admin command", cmd->params[0]);
		return NULL;
	}
	trace_field(cmd->record, "count", count);
	trace_id(cmd->record, "parent", load_le(cmd->buffer, 4));
	return admin_holds(cmd, GROUP_LEN + count * entry_len) ? node_at(cmd->buffer) : NULL;
}

enum admin_status e810_add_nodes(struct admin_command *cmd)
{
	u16 count = load_le(cmd->buffer + 4, 2);
	struct node *parent = open_group(cmd, count, ELEMENT_LEN);

	if (!parent || !has_room(parent, count, false))
		return ADMIN_INVALID;
	for (u8 *element = cmd->buffer + GROUP_LEN; count--; element += ELEMENT_LEN)
		describe(element, add(parent, NODE_INNER, element + SETTINGS_AT));
	return done(cmd);
}

enum admin_status e810_get_node(struct admin_command *cmd)
{
	const struct node *node = node_at(cmd->buffer + 4);

	if (!node)
		return ADMIN_NOT_FOUND;
	describe(cmd->buffer, node);
	return done(cmd);
}

enum admin_status e810_set_node(struct admin_command *cmd)
{
	struct node *node = node_at(cmd->buffer + 4);

	if (!node)
		return ADMIN_NOT_FOUND;
	memcpy(node->settings, cmd->buffer + SETTINGS_AT, SETTINGS_LEN);
	return done(cmd);
}

enum admin_status e810_move_nodes(struct admin_command *cmd)
{
	struct node *from = node_at(cmd->buffer), *to = node_at(cmd->buffer + 4);
	u16 count = load_le(cmd->buffer + 8, 2);

	if (!from || !to || !admin_holds(cmd, MOVE_LEN + 4 * count))
		return ADMIN_INVALID;
	if (from->layer != to->layer || from->class != to->class)
		return admin_refuse("command-field", "nodes are moved to another layer or class");
	for (u16 i = 0; i < count; i++) {
		struct node *node = child_at(cmd->buffer + MOVE_LEN + 4 * i, from);

		if (!node || !has_room(to, from != to, node->type == NODE_LEAF))
			return ADMIN_INVALID;
		from->children--;
		to->children++;
		node->parent = to;
	}
	return done(cmd);
}

static enum admin_status set_suspended(struct admin_command *cmd, u8 flags)
{
	u16 count = load_le(cmd->params, 2);

	if (!admin_holds(cmd, 4 * count))
		return ADMIN_INVALID;
	for (u16 i = 0; i < count; i++) {
		struct node *node = node_at(cmd->buffer + 4 * i);

		if (!node)
			return ADMIN_NOT_FOUND;
		node->settings[SETTINGS_FLAGS] = flags;
	}
	return done(cmd);
}

enum admin_status e810_suspend_nodes(struct admin_command *cmd)
{
	return set_suspended(cmd, FLAG_SUSPENDED);
}

enum admin_status e810_resume_nodes(struct admin_command *cmd)
{
	return set_suspended(cmd, 0);
}

enum admin_status e810_delete_nodes(struct admin_command *cmd)
{
	u16 count = load_le(cmd->buffer + 4, 2);
	const struct node *parent = open_group(cmd, count, 4);

	if (!parent)
		return ADMIN_INVALID;
	for (u16 i = 0; i < count; i++) {
		struct node *node = child_at(cmd->buffer + GROUP_LEN + 4 * i, parent);

		if (!node)
			return ADMIN_NOT_FOUND;
		/* The driver tries that before a reset, and takes no for an answer. */
		if (node->children || node->type == NODE_LEAF)
			return ADMIN_NOT_PERMITTED;
		release(node);
	}
	return done(cmd);
}

/* An entry begins with the queue's number and room for its node's id, and ends with settings. */
static enum admin_status add_leaves(struct admin_command *cmd, u16 count, size_t len, u16 kind)
{
	struct node *parent = open_group(cmd, count, len), *leaf;

	if (!parent || !has_room(parent, count, true))
		return ADMIN_INVALID;
	trace_field(cmd->record, "class", parent->class);
	for (u8 *entry = cmd->buffer + GROUP_LEN; count--; entry += len) {
		u16 queue = trace_id(cmd->record, "queue", load_le(entry, 2));

		if (queue & QUEUE_IS_QSET)
			return admin_refuse("command-field", "there is no queue %u", queue);
		if (find_leaf(queue | kind))
			return admin_refuse("object-exists", "%s %u is scheduled already",
					    kind ? "queue set" : "transmit queue", queue);
		if (!kind && !e810_tx_open(queue, entry + TX_CONTEXT_AT))
			return ADMIN_INVALID;
		leaf = add(parent, NODE_LEAF, entry + len - SETTINGS_LEN);
		leaf->queue = queue | kind;
		store_le(entry + 4, 4, id_of(leaf));
	}
	return ADMIN_OK;
}

enum admin_status e810_add_tx_queues(struct admin_command *cmd)
{
	return add_leaves(cmd, cmd->buffer[4], TX_QUEUE_LEN, 0);
}

enum admin_status e810_add_qsets(struct admin_command *cmd)
{
	return add_leaves(cmd, load_le(cmd->buffer + 4, 2), QSET_LEN, QUEUE_IS_QSET);
}

enum admin_status e810_remove_queues(struct admin_command *cmd)
{
	const struct node *parent = node_at(cmd->buffer);
	u8 count = cmd->buffer[4];

	if (cmd->params[1] != 1)
		return admin_refuse("not-offered", "%u groups in one admin command",
				    cmd->params[1]);
	if (!parent || !admin_holds(cmd, 6 + 2 * count))
		return ADMIN_INVALID;
	for (u8 i = 0; i < count; i++) {
		u16 queue = trace_id(cmd->record, "queue", load_le(cmd->buffer + 6 + 2 * i, 2));
		struct node *leaf = find_leaf(queue);

		if (!leaf || leaf->parent != parent)
			return admin_refuse("object-missing", "node %u has no queue %#x",
					    id_of(parent), queue);
		if (!(queue & QUEUE_IS_QSET))
			port_tx_close(queue);
		release(leaf);
	}
	return ADMIN_OK;
}

int e810_qset_class(u16 handle)
{
	const struct node *leaf = handle & QUEUE_IS_QSET ? NULL : find_leaf(handle | QUEUE_IS_QSET);

	return leaf ? leaf->class : -1;
}

void e810_qsets_describe(json_object *list)
{
	for (const struct node *node = nodes; node < nodes + MAX_NODES; node++) {
		json_object *object;

		if (node->type != NODE_LEAF || !(node->queue & QUEUE_IS_QSET))
			continue;
		object = append_object(list);
		put_int(object, "id", node->queue & ~QUEUE_IS_QSET);
		put_int(object, "class", node->class);
	}
}

/* The buffer is what the port would advertise by LLDP. Only each priority's class matters. */
enum admin_status e810_set_dcb(struct admin_command *cmd)
{
	size_t end = MIN(cmd->len, load_le(cmd->params + 2, 2)), len;
	u32 nibbles = 0, map = 0;
	u8 wanted = BIT(0);

	for (size_t at = 0; at + ETS_CLASSES_AT + PRIORITIES / 2 <= end; at += 2 + len) {
		const u8 *tlv = cmd->buffer + at;

		len = field_get(TLV_LEN, load_be(tlv, 2));
		if (load_be(tlv + 2, 4) == TLV_ETS)
			nibbles = load_be(tlv + ETS_CLASSES_AT, PRIORITIES / 2);
		else if (load_be(tlv + 2, 4) == TLV_DSCP)
			nibbles = CLASS_PER_PRIORITY;
	}
	/* The first nibble is priority 0's. */
	for (int i = 0; i < PRIORITIES; i++, nibbles >>= 4) {
		wanted |= BIT(nibbles % E810_CLASSES);
		map = map * E810_CLASSES + nibbles % E810_CLASSES;
	}
	port_reg_set(E810_PRIORITY_CLASSES, map);
	activate(trace_field(cmd->record, "classes", wanted));
	return ADMIN_OK;
}

enum admin_status e810_get_classes(struct admin_command *cmd)
{
	memset(cmd->buffer, 0, cmd->len);
	cmd->buffer[0] = active_classes;
	for (u8 class = 0; class < E810_CLASSES; class++)
		store_le(cmd->buffer + CLASS_IDS_AT + 4 * class, 4,
			 id_of(active_classes & BIT(class) ? classes[class] : NULL));
	return ADMIN_OK;
}
