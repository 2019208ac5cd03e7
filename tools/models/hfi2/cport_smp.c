// SPDX-License-Identifier: GPL-2.0-only
/*
 * The way of a subnet management packet through CPORT: in from the wire or the host, through
 * the agent, past the host, which is shown each answer, and back to where it came from.
 */

#include "cport.h"

#define SMP_KEY			24
#define SMP_ROUTED_DATA		32
#define SMP_DIRECTED_DLID	36
#define SMP_RETURN_PATH		104
#define SMP_DIRECTED_DATA	176
#define SMP_IB_DATA		64
#define SMP_MAX_HOPS		63
#define SMP_RETURNING		0x8000	/* in the status */

/* A member of an Aggregate: attribute, length in units of 8 bytes, modifier, data. */
#define MEMBER_LENGTH		2
#define MEMBER_MODIFIER		4
#define MEMBER_DATA		8
#define MEMBER_UNITS		0x007f
#define MEMBER_FAILED		0x8000

#define OPCODE_UD_SEND		0x64
#define NEXT_HEADER_BTH		2
#define BTH_PAD			GENMASK(5, 4)

/* An emulated guest can stall for seconds. */
#define HOST_PATIENCE_MS	10000
#define MAX_JOBS		64

/**
 * struct job - a request that is being answered
 * @link: in @jobs
 * @patience: runs while the host is being shown something
 * @port: where it has come in
 * @host_header: of the host's message; 0 if it has come from the wire
 * @bytes: the packet's headers, and the MAD, which turns into the answer
 * @len: of the answer's MAD so far
 * @left: the attributes that are still to be answered
 * @query: the last that was
 * @shown_id: of the message in which the host has it
 */
struct job {
	LIST_ENTRY(job) link;
	struct timer patience;
	struct port *port;
	u64 host_header;
	u8 bytes[CPORT_MAD_OFFSET + MAD_BYTES];
	size_t len;
	unsigned int left;
	struct query query;
	u16 shown_id;
};

static LIST_HEAD(, job) jobs;
static unsigned int job_count;

static u8 *mad_of(struct job *job)
{
	return job->bytes + CPORT_MAD_OFFSET;
}

static size_t data_offset(const u8 *mad)
{
	if (mad[MAD_BASE_VERSION] != MAD_VERSION_OPA)
		return SMP_IB_DATA;
	return mad[MAD_CLASS] == MAD_CLASS_SM_DIRECTED ? SMP_DIRECTED_DATA : SMP_ROUTED_DATA;
}

static bool is_aggregate(const u8 *mad)
{
	return mad[MAD_BASE_VERSION] == MAD_VERSION_OPA &&
	       load_be(mad + MAD_ATTRIBUTE, 2) == SMP_AGGREGATE;
}

static void job_free(struct job *job)
{
	timer_cancel(&job->patience);
	LIST_REMOVE(job, link);
	job_count--;
	free(job);
}

static void answer_on_wire(struct job *job)
{
	size_t pad = -job->len % 4, len = CPORT_MAD_OFFSET + job->len + pad;
	const struct packet packet = { job->bytes, len, job->port->index, HFI2_MGMT_VL };
	u16 to = packet_slid(&packet), lid = job->port->lid;
	u8 *lrh = job->bytes, *bth = lrh + 8, sl = lrh[1] & 0xf0;

	memset(job->bytes, 0, CPORT_MAD_OFFSET);
	memset(mad_of(job) + job->len, 0, pad);
	lrh[0] = HFI2_MGMT_VL << 4;
	lrh[1] = sl | NEXT_HEADER_BTH;
	store_be(lrh + 2, 2, to);
	store_be(lrh + 4, 2, (len + ICRC_BYTES) / 4);
	store_be(lrh + 6, 2, lid && to != LID_PERMISSIVE ? lid : LID_PERMISSIVE);
	bth[0] = OPCODE_UD_SEND;
	bth[1] = field_put(BTH_PAD, pad);
	store_be(bth + 2, 2, PKEY_LIMITED_MANAGER);
	port_transmit(&packet);
}

static void finish(struct job *job, enum mad_status status)
{
	struct port *port = job->port;
	u8 *mad = mad_of(job);

	mad[MAD_METHOD] = MAD_GET_RESPONSE;
	store_be(mad + MAD_STATUS, 2,
		 status | (mad[MAD_CLASS] == MAD_CLASS_SM_DIRECTED ? SMP_RETURNING : 0));
	if (mad[MAD_BASE_VERSION] != MAD_VERSION_OPA)
		job->len = MAD_IB_BYTES;
	if (job->host_header)
		mailbox_reply(job->host_header, CPORT_OK, job->bytes, CPORT_MAD_OFFSET + job->len);
	else
		answer_on_wire(job);
	job_free(job);
	link_settle(port);
}

static enum mad_status answer_member(struct job *job)
{
	u8 *member = mad_of(job) + job->len;
	struct query *query = &job->query;
	enum mad_status status;

	if (job->len + MEMBER_DATA > MAD_BYTES)
		return MAD_BAD_FIELD;
	query->attribute = load_be(member, 2);
	query->modifier = load_be(member + MEMBER_MODIFIER, 4);
	query->data = member + MEMBER_DATA;
	query->room = 8 * (load_be(member + MEMBER_LENGTH, 2) & MEMBER_UNITS);
	if (job->len + MEMBER_DATA + query->room > MAD_BYTES)
		return MAD_BAD_FIELD;

	job->len += MEMBER_DATA + query->room;
	status = sma_answer(query);
	if (status)
		store_be(member + MEMBER_LENGTH, 2, MEMBER_FAILED | query->room / 8);
	return status;
}

static enum mad_status answer_next(struct job *job)
{
	struct query *query = &job->query;
	u8 *mad = mad_of(job);
	enum mad_status status = MAD_OK;

	if (is_aggregate(mad))
		return answer_member(job);

	query->attribute = load_be(mad + MAD_ATTRIBUTE, 2);
	query->modifier = load_be(mad + MAD_MODIFIER, 4);
	query->data = mad + job->len;
	query->room = MAD_BYTES - job->len;
	if (mad[MAD_BASE_VERSION] == MAD_VERSION_OPA) {
		status = sma_answer(query);
	} else if (query->set || query->attribute != SMP_NODE_INFO) {
		status = MAD_BAD_ATTRIBUTE;
	} else {
		sma_ib_node_info(job->port, query->data);
		query->len = MAD_IB_BYTES - SMP_IB_DATA;
	}
	job->len += query->len;
	return status;
}

/* The host sees a member of an Aggregate as if it had been asked for alone. */
static void show(struct job *job)
{
	size_t start = CPORT_MAD_OFFSET + data_offset(mad_of(job));
	const struct query *query = &job->query;
	u8 bytes[sizeof(job->bytes)];

	memcpy(bytes, job->bytes, start);
	store_be(bytes + CPORT_MAD_OFFSET + MAD_ATTRIBUTE, 2, query->attribute);
	store_be(bytes + CPORT_MAD_OFFSET + MAD_MODIFIER, 4, query->modifier);
	memcpy(bytes + start, query->data, query->len);
	job->shown_id = mailbox_request(CPORT_MAD_9B, job->port->index + 1, true, bytes,
					start + query->len);
	timer_set(&job->patience, loop_now() + HOST_PATIENCE_MS * NS_PER_MS);
}

static void run(struct job *job)
{
	enum mad_status status = MAD_OK;

	while (!status && job->left) {
		job->left--;
		status = answer_next(job);
		if (!status && cport_started()) {
			show(job);
			return;
		}
	}
	finish(job, status);
}

static void host_is_silent(struct timer *timer)
{
	count("firmware", "unanswered");
	run(container_of(timer, struct job, patience));
}

void smp_shown(const struct message *reply)
{
	struct job *job;
	size_t start;

	LIST_FOREACH(job, &jobs, link)
		if (job->shown_id == field_get(CPORT_HDR_ID, reply->header))
			break;
	if (!job)
		return;

	timer_cancel(&job->patience);
	start = CPORT_MAD_OFFSET + data_offset(mad_of(job));
	if (field_get(CPORT_HDR_STATUS, reply->header) != CPORT_OK)
		count("firmware", "declined");
	else if (reply->len != start + job->query.len ||
		 reply->payload[CPORT_MAD_OFFSET + MAD_METHOD] != MAD_GET_RESPONSE)
		violation("command-format", "attribute %#x does not come back whole, as a GetResp",
			  job->query.attribute);
	else
		memcpy(job->query.data, reply->payload + start, job->query.len);
	run(job);
}

/* Returns false if the request gets no answer. */
static bool begin(struct port *port, u64 host_header, const u8 *bytes, size_t len)
{
	struct job *job = zalloc(sizeof(*job));
	u8 *mad = mad_of(job);

	memcpy(job->bytes, bytes, len);
	job->query = (struct query) { port, mad[MAD_METHOD] == MAD_SET };
	/* The host is trusted, as a local caller is on WFR. */
	if (job_count == MAX_JOBS ||
	    (!host_header && !sma_key_fits(port, job->query.set, load_be(mad + SMP_KEY, 8)))) {
		free(job);
		return false;
	}

	job->patience.expired = host_is_silent;
	job->port = port;
	job->host_header = host_header;
	job->len = data_offset(mad);
	job->left = is_aggregate(mad) ? mad[MAD_MODIFIER + 3] : 1;
	LIST_INSERT_HEAD(&jobs, job, link);
	job_count++;

	if (mad[MAD_CLASS_VERSION] != mad[MAD_BASE_VERSION] ||
	    (mad[MAD_BASE_VERSION] != MAD_VERSION_OPA && mad[MAD_BASE_VERSION] != MAD_VERSION_IB))
		finish(job, MAD_BAD_VERSION);
	else if (mad[MAD_METHOD] != MAD_GET && mad[MAD_METHOD] != MAD_SET)
		finish(job, MAD_BAD_METHOD);
	else if (!job->left)
		finish(job, MAD_BAD_FIELD);
	else
		run(job);
	return true;
}

void smp_from_host(struct port *port, const struct message *request)
{
	const u8 *mad = request->payload + CPORT_MAD_OFFSET;

	if (load_be(mad + MAD_ATTRIBUTE, 2) == SMP_SM_INFO)
		mailbox_reply(request->header, CPORT_OK, request->payload, CPORT_MAD_OFFSET);
	else if (!begin(port, request->header, request->payload, request->len))
		mailbox_reply(request->header, CPORT_RETRY, NULL, 0);
}

/* An adapter is only ever the end of a directed route. */
static bool ends_here(const struct port *port, u8 *mad)
{
	unsigned int hops = mad[MAD_HOP_COUNT];

	if (mad[MAD_CLASS] != MAD_CLASS_SM_DIRECTED)
		return mad[MAD_CLASS] == MAD_CLASS_SM;
	if (hops > SMP_MAX_HOPS || mad[MAD_HOP_POINTER] != hops ||
	    load_be(mad + SMP_DIRECTED_DLID, 4) != UINT32_MAX)
		return false;
	if (hops)
		mad[SMP_RETURN_PATH + hops] = port->index + 1;
	return true;
}

void smp_from_wire(const struct packet *packet)
{
	u8 bytes[CPORT_MAD_OFFSET + MAD_BYTES] = {}, *mad = bytes + CPORT_MAD_OFFSET;
	struct port *port = &ports[packet->port];
	bool taken = false, passed;

	if (!packet->bypass && packet->len >= CPORT_MAD_OFFSET + SMP_ROUTED_DATA &&
	    packet->len <= sizeof(bytes) && packet_bth(packet) == packet->data + 8 &&
	    bth_pkey(packet_bth(packet)) == PKEY_FULL_MANAGER && !fault_firmware_dead())
		memcpy(bytes, packet->data, packet->len);

	/* Responses and traps end here if the host has no rule to steer them its way. */
	passed = settings.pass_represses && mad[MAD_METHOD] == MAD_TRAP_REPRESS;
	if (!passed && mad[MAD_METHOD] != MAD_GET && mad[MAD_METHOD] != MAD_SET) {
		count("firmware", "dropped");
		return;
	}
	if (!passed && load_be(mad + MAD_ATTRIBUTE, 2) != SMP_SM_INFO) {
		taken = mad[MAD_BASE_VERSION] == MAD_VERSION_OPA && ends_here(port, mad) &&
			begin(port, 0, bytes, packet->len);
	} else if (cport_started()) {
		mailbox_request(CPORT_UMAD_9B, port->index + 1, false, bytes,
				MAX(packet->len, CPORT_MAD_OFFSET + MAD_IB_BYTES));
		taken = true;
	}
	count("firmware", taken ? "smps" : "dropped");
}

void smp_drop_all(void)
{
	while (!LIST_EMPTY(&jobs))
		job_free(LIST_FIRST(&jobs));
}
