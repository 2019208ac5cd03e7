// SPDX-License-Identifier: GPL-2.0-only
/* Where TCP segments go: the table of ports, the quad hash, and the way back to this device. */
#include "function.h"

#define BUCKETS		1024
#define PORTS		65536
#define VLAN_ID		GENMASK(11, 0)
#define MAC_BITS	GENMASK_ULL(47, 0)

#define IN_PORT(member)	WORD_OF(struct irdma_cmd_port, member)
#define IN_FLOW(member)	WORD_OF(struct irdma_cmd_flow, member)

const struct layout port_layout[] = {
	{ "port", IN_PORT(port), AS_ID, IRDMA_PORT_NUMBER },
	{ "add", IN_HEADER, AS_FIELD, IRDMA_PORT_ADD },
	{}
};

const struct layout flow_layout[] = {
	{ "mac", IN_FLOW(mac), AS_ADDRESS, MAC_BITS },
	{ "qpn", IN_FLOW(ports), AS_ID, IRDMA_FLOW_QPN },
	{ "remote_port", IN_FLOW(ports), AS_ID, IRDMA_FLOW_REMOTE_PORT },
	{ "local_port", IN_FLOW(ports), AS_ID, IRDMA_FLOW_LOCAL_PORT },
	{ "vlan", IN_FLOW(link), AS_FIELD, IRDMA_FLOW_VLAN },
	{ "qset", IN_FLOW(link), AS_ID, IRDMA_FLOW_QSET },
	{ "action", IN_HEADER, AS_FIELD, IRDMA_FLOW_ACTION },
	{ "ipv4", IN_HEADER, AS_FIELD, IRDMA_FLOW_IPV4 },
	{ "tagged", IN_HEADER, AS_FIELD, IRDMA_FLOW_TAGGED },
	{ "kind", IN_HEADER, AS_FIELD, IRDMA_FLOW_KIND },
	{ "remote_low", IN_FLOW(remote.low), AS_ADDRESS, WHOLE },
	{ "remote_high", IN_FLOW(remote.high), AS_ADDRESS, WHOLE },
	{ "local_low", IN_FLOW(local.low), AS_ADDRESS, WHOLE },
	{ "local_high", IN_FLOW(local.high), AS_ADDRESS, WHOLE },
	{}
};

/* It has no padding, and so is compared as bytes. A listener's remote half is 0. */
struct key {
	u8 local[GID_LEN], remote[GID_LEN];
	u16 local_port, remote_port;
	u16 vlan;
	u16 kind;
};

struct flow {
	LIST_ENTRY(flow) link;
	struct key key;
	u32 qpn;
	struct qp *owner;	/* that has taken it over, or NULL */
};

struct looped {
	STAILQ_ENTRY(looped) link;
	size_t len;
	u8 frame[];
};

STAILQ_HEAD(looped_list, looped);

static bool ports[PORTS];
static LIST_HEAD(flow_list, flow) buckets[BUCKETS];
static struct looped_list looped = STAILQ_HEAD_INITIALIZER(looped);

static struct flow_list *bucket_of(const struct key *key)
{
	return &buckets[(key->local_port * 31 + key->remote_port) % BUCKETS];
}

static struct flow *find(const struct key *key)
{
	struct flow *flow = LIST_FIRST(bucket_of(key));

	while (flow && memcmp(&flow->key, key, sizeof(*key)))
		flow = LIST_NEXT(flow, link);
	return flow;
}

static void remove_flow(struct flow *flow)
{
	if (flow->owner)
		flow->owner->flow = NULL;
	LIST_REMOVE(flow, link);
	free(flow);
}

static struct key key_of(const u8 local[GID_LEN], u16 local_port, const u8 remote[GID_LEN],
			 u16 remote_port, u16 tag)
{
	struct key key = {
		.local_port = local_port, .remote_port = remote_port, .vlan = tag & VLAN_ID,
		.kind = remote ? IRDMA_FLOW_CONNECTION : IRDMA_FLOW_LISTENER,
	};

	memcpy(key.local, local, GID_LEN);
	if (remote)
		memcpy(key.remote, remote, GID_LEN);
	return key;
}

bool cmd_set_port(struct command *cmd)
{
	u16 port = le64toh(cmd->in.words[IN_PORT(port)]);
	bool add = cmd->header & IRDMA_PORT_ADD;

	if (!add && !ports[port])
		return refuse("object-missing", "port %u is not accelerated", port);
	ports[port] = add;
	return true;
}

static bool read_key(const struct irdma_cmd_flow *in, struct key *key)
{
	u64 kind = GET(IRDMA_FLOW_KIND, in->header);
	u16 remote_port = GET(IRDMA_FLOW_REMOTE_PORT, in->ports);
	u16 vlan = GET(IRDMA_FLOW_VLAN, in->link);
	u8 local[GID_LEN], remote[GID_LEN];

	if (!in_range("the kind", kind, IRDMA_FLOW_CONNECTION, IRDMA_FLOW_LISTENER) ||
	    (!GET(IRDMA_FLOW_TAGGED, in->header) && !in_range("an untagged VLAN", vlan, 0, 0)))
		return false;
	if (kind == IRDMA_FLOW_LISTENER && (remote_port || in->remote.low || in->remote.high))
		return refuse("command-field", "a listener's flow has a remote half");
	gid_from_ip(local, &in->local, GET(IRDMA_FLOW_IPV4, in->header));
	gid_from_ip(remote, &in->remote, GET(IRDMA_FLOW_IPV4, in->header));
	*key = key_of(local, GET(IRDMA_FLOW_LOCAL_PORT, in->ports),
		      kind == IRDMA_FLOW_LISTENER ? NULL : remote, remote_port, vlan);
	return true;
}

static bool add_flow(const struct key *key, u32 qpn)
{
	struct flow *flow = find(key);

	if (!in_range("the flow's QP", qpn, IRDMA_LISTEN_QPN, IRDMA_LISTEN_QPN) ||
	    !object_named(KIND_QP, qpn))
		return false;
	/* A QP may outlive its connection, and the ports be used again. */
	if (flow && !(flow->owner && flow->owner->stopped))
		return refuse("object-exists", "the flow from port %u to %u exists",
			      key->remote_port, key->local_port);
	if (flow)
		remove_flow(flow);
	flow = zalloc(sizeof(*flow));
	flow->key = *key;
	flow->qpn = qpn;
	LIST_INSERT_HEAD(bucket_of(key), flow, link);
	return true;
}

static struct flow *hosts_flow(const struct key *key)
{
	struct flow *flow = find(key);

	if (flow && !flow->owner)
		return flow;
	violation("object-missing", "the host has no flow from port %u to %u", key->remote_port,
		  key->local_port);
	return NULL;
}

bool cmd_set_flow(struct command *cmd)
{
	u64 action = field_get(IRDMA_FLOW_ACTION, cmd->header);
	struct irdma_cmd_flow in;
	struct flow *flow;
	struct key key;

	memcpy(&in, &cmd->in, sizeof(in));
	if (!in_range("the action", action, IRDMA_FLOW_REMOVE, IRDMA_FLOW_ADD) ||
	    !read_key(&in, &key))
		return false;
	if (action == IRDMA_FLOW_ADD)
		return add_flow(&key, GET(IRDMA_FLOW_QPN, in.ports));
	flow = hosts_flow(&key);
	if (!flow)
		return false;
	remove_flow(flow);
	return true;
}

bool flow_take_over(struct qp *qp, const struct iwarp_attr *attr)
{
	struct key key = key_of(attr->path.sgid, attr->local_port, attr->path.dgid,
				attr->remote_port, attr->path.vlan_tci);

	qp->flow = hosts_flow(&key);
	if (!qp->flow)
		return false;
	qp->flow->owner = qp;
	qp->flow->qpn = qp->object.id;
	return true;
}

void flow_release(struct qp *qp)
{
	if (qp->flow)
		remove_flow(qp->flow);
}

static struct flow *connection_of(const struct iwarp_segment *segment)
{
	struct key key = key_of(segment->path.dgid, segment->dest_port, segment->path.sgid,
				segment->source_port, segment->path.vlan_tci);

	return find(&key);
}

struct qp *flow_owner(const struct iwarp_segment *segment)
{
	const struct flow *flow = connection_of(segment);

	return flow ? flow->owner : NULL;
}

static struct qp *steer(const struct iwarp_segment *segment)
{
	struct key listener = key_of(segment->path.dgid, segment->dest_port, NULL, 0,
				     segment->path.vlan_tci);
	const struct flow *flow = connection_of(segment);

	if (!flow && (segment->flags & (IWARP_SYN | IWARP_ACK)) == IWARP_SYN)
		flow = find(&listener);
	return flow && ports[segment->dest_port] ? object_find(KIND_QP, flow->qpn) : NULL;
}

bool flow_receive(const u8 *frame, size_t len)
{
	struct iwarp_segment segment;
	struct qp *qp = iwarp_segment_parse(&segment, frame, len) ? steer(&segment) : NULL;

	if (!qp)
		return false;
	stats_count_frame(frame, len, false);
	if (qp->stream)
		iwarp_qp_receive(qp->stream, &segment);
	else
		raw_deliver(qp, frame, len);
	connection_count();
	return true;
}

/* What these cause to be looped back waits for the loop's next turn. */
static void deliver_looped(struct timer *timer)
{
	struct looped_list now = STAILQ_HEAD_INITIALIZER(now);

	STAILQ_CONCAT(&now, &looped);
	for (struct looped *each; (each = STAILQ_FIRST(&now)); free(each)) {
		STAILQ_REMOVE_HEAD(&now, link);
		if (timer && !flow_receive(each->frame, each->len))
			count("dropped", "looped_frames");
	}
}

static struct timer loop_timer = { .expired = deliver_looped };

void flow_loop_back(const u8 *frame, size_t len)
{
	struct looped *each = zalloc(sizeof(*each) + len);

	stats_count_frame(frame, len, true);
	each->len = len;
	memcpy(each->frame, frame, len);
	STAILQ_INSERT_TAIL(&looped, each, link);
	if (!loop_timer.pending)
		timer_set(&loop_timer, 0);
}

void flows_clear(void)
{
	timer_cancel(&loop_timer);
	deliver_looped(NULL);
	memset(ports, 0, sizeof(ports));
	for (size_t i = 0; i < BUCKETS; i++)
		while (!LIST_EMPTY(&buckets[i]))
			remove_flow(LIST_FIRST(&buckets[i]));
}

static void describe(json_object *object, const struct flow *flow)
{
	put_int(object, "id", flow->key.local_port);
	put_text(object, "type", flow->key.kind == IRDMA_FLOW_LISTENER ? "listener" : "connection");
	put_int(object, "remote_port", flow->key.remote_port);
	put_int(object, "vlan", flow->key.vlan);
	put_int(object, "qpn", flow->qpn);
}

void flows_add_objects(json_object *objects)
{
	json_object *list = put_array(objects, "ports");
	const struct flow *flow;

	for (u32 port = 0; port < PORTS; port++)
		if (ports[port])
			put_int(append_object(list), "id", port);
	list = put_array(objects, "flows");
	for (size_t i = 0; i < BUCKETS; i++)
		for (flow = LIST_FIRST(&buckets[i]); flow; flow = LIST_NEXT(flow, link))
			describe(append_object(list), flow);
}
