// SPDX-License-Identifier: GPL-2.0-only
/* Reads WQEs from their rings, and decodes them for the engine. */
#include "function.h"

#define COMMON_BITS	(IRDMA_VALID | IRDMA_WQE_SIGNALLED | IRDMA_WQE_LOCAL_FENCE | \
			 IRDMA_WQE_READ_FENCE | IRDMA_WQE_OP)
#define READ_BITS	(IRDMA_WQE_MORE_FRAGMENTS | IRDMA_WQE_STAG)
#define DATA_BITS	(READ_BITS | IRDMA_WQE_INLINE | IRDMA_WQE_INLINE_BYTES | \
			 IRDMA_WQE_IMMEDIATE)
#define STREAM_BITS	(IRDMA_WQE_STREAM | IRDMA_WQE_AWAIT_PEER)
#define MEMORY_BITS	(IRDMA_WQE_BY_ADDRESS | IRDMA_WQE_RIGHTS)

static const struct operation {
	const char *name;
	enum roce_op plain, immediate;
	u64 bits;		/* of the header, besides the common ones */
	bool solicited;
} operations[64] = {
	[IRDMA_OP_WRITE] = { "WRITE", ROCE_OP_WRITE, ROCE_OP_WRITE_IMM, DATA_BITS, false },
	[IRDMA_OP_WRITE_SOLICITED] = { "WRITE", ROCE_OP_WRITE, ROCE_OP_WRITE_IMM, DATA_BITS, true },
	[IRDMA_OP_SEND] = { "SEND", ROCE_OP_SEND, ROCE_OP_SEND_IMM, DATA_BITS, false },
	[IRDMA_OP_SEND_SOLICITED] = { "SEND", ROCE_OP_SEND, ROCE_OP_SEND_IMM, DATA_BITS, true },
	[IRDMA_OP_SEND_INV] = {
		"SEND_INV", ROCE_OP_SEND_INV, 0, DATA_BITS & ~IRDMA_WQE_IMMEDIATE, false
	},
	[IRDMA_OP_SEND_SOLICITED_INV] = {
		"SEND_INV", ROCE_OP_SEND_INV, 0, DATA_BITS & ~IRDMA_WQE_IMMEDIATE, true
	},
	[IRDMA_OP_READ] = { "READ", ROCE_OP_READ, 0, READ_BITS, false },
	[IRDMA_OP_READ_INV] = { "READ_INV", ROCE_OP_READ_INV, 0, READ_BITS, false },
	[IRDMA_OP_LOCAL_INV] = { "LOCAL_INV", ROCE_OP_LOCAL_INV, 0, 0, false },
	[IRDMA_OP_NOP] = { "NOP", ROCE_OP_LOCAL, 0, 0, false },
	[IRDMA_OP_ANNOUNCE] = { "ANNOUNCE", ROCE_OP_LOCAL, 0, 0, false },
	[IRDMA_OP_BIND] = {
		"BIND", ROCE_OP_LOCAL, 0, MEMORY_BITS | IRDMA_WQE_WINDOW_TYPE_1, false
	},
	[IRDMA_OP_FAST_REG] = {
		"FAST_REG", ROCE_OP_LOCAL, 0,
		MEMORY_BITS | IRDMA_LIST_KIND | IRDMA_LIST_PAGE | IRDMA_WQE_STAG, false
	},
};

static const struct operation *operation_of(u64 header)
{
	static const struct operation unknown;
	unsigned int op = field_get(IRDMA_WQE_OP, header);

	if (op == IRDMA_OP_ANNOUNCE && (!speaks_iwarp() || rdma_is_gen1()))
		return &unknown;
	return &operations[op];
}

static u64 bits_allowed(u64 header)
{
	u64 bits = COMMON_BITS | operation_of(header)->bits;

	if (speaks_iwarp() && field_get(IRDMA_WQE_OP, header) == IRDMA_OP_SEND)
		bits |= STREAM_BITS;
	return rdma_is_gen1() ? bits & ~IRDMA_WQE_IMMEDIATE : bits;
}

/* A copy of a WQE. */
struct entry {
	const struct qp *qp;
	const struct wq *wq;
	u32 position, quanta;
	u64 header;
	union {
		struct irdma_wqe wqe;
		struct irdma_fragment fragments[2 * IRDMA_WQE_MAX_QUANTA];
		u8 bytes[IRDMA_WQE_MAX_QUANTA][IRDMA_QUANTUM];
	};
};

/* What a send WQE's header claims, which may be more than there can be. */
unsigned int wqe_quanta(u64 header)
{
	u32 bytes = field_get(IRDMA_WQE_INLINE_BYTES, header);

	header &= operation_of(header)->bits;
	if (!(header & IRDMA_WQE_INLINE))
		return 1 + howmany(field_get(IRDMA_WQE_MORE_FRAGMENTS, header), 2);
	if (rdma_is_gen1())
		return 1 + (bytes > IRDMA_GEN1_INLINE_FIRST);
	return 1 + howmany(bytes - MIN(bytes, IRDMA_INLINE_FIRST), IRDMA_INLINE_PER_QUANTUM);
}

static bool malformed(const struct entry *entry, const char *why)
{
	return refuse("wqe-format", "quantum %u of %s of QP %u: %s",
		      entry->position % entry->wq->ring.slots, entry->wq->ring.name,
		      entry->qp->object.id, why);
}

static bool fetch_first(struct entry *entry, const struct qp *qp, const struct wq *wq)
{
	*entry = (struct entry){ .qp = qp, .wq = wq, .position = wq->fetched, .quanta = 1 };
	if (!ring_fetch(&wq->ring, wq->fetched, &entry->wqe))
		return false;
	entry->header = le64toh(entry->wqe.header);
	return true;
}

/* On generation 2 every quantum ends with a valid bit, a fragment's or that of inline data. */
static bool fetch_rest(struct entry *entry, u32 quanta, u32 chunk)
{
	typeof(ring_fetch) *fetch = rdma_is_gen1() ? ring_read : ring_fetch;

	if (entry->position % chunk + quanta > chunk)
		return malformed(entry, "it does not fit its place");
	for (; entry->quanta < quanta; entry->quanta++)
		if (!fetch(&entry->wq->ring, entry->position + entry->quanta,
			   entry->bytes[entry->quanta]))
			return malformed(entry, "a later quantum is not valid");
	return true;
}

static void trace_request(const struct entry *entry, const char *name)
{
	json_object *record;

	count("requests", name);
	if (!trace_data_path)
		return;
	record = trace_begin("request", name);
	trace_id(record, "qpn", entry->qp->object.id);
	trace_id(record, "index", entry->position % entry->wq->ring.slots);
	trace_field(record, "quanta", entry->quanta);
	put_hex(record, "raw", entry->bytes, entry->quanta * IRDMA_QUANTUM);
	trace_end(record);
}

static struct roce_sge sge_of(const struct irdma_fragment *fragment)
{
	return (struct roce_sge){
		.addr = le64toh(fragment->address),
		.length = GET(OF_GENERATION(IRDMA, FRAGMENT_LENGTH), fragment->extent),
		.key = GET(OF_GENERATION(IRDMA, FRAGMENT_STAG), fragment->extent),
	};
}

/* Empty fragments are left out. Returns 0, or the event that the WQE deserves. */
static enum irdma_ae take_fragments(const struct entry *entry, struct roce_sge *sge,
				    unsigned int *count)
{
	u32 more = field_get(IRDMA_WQE_MORE_FRAGMENTS, entry->header);
	bool immediate = entry->header & IRDMA_WQE_IMMEDIATE;

	if (rdma_is_gen1() ? more >= IRDMA_GEN1_MAX_SGE : more % 2) {
		malformed(entry, rdma_is_gen1() ? "too many fragments" :
						  "no empty fragment fills its last quantum");
		return IRDMA_AE_WQE_FRAGMENT;
	}
	for (u32 i = immediate; i < 2 + more; i++) {
		const struct irdma_fragment *fragment = &entry->fragments[i];

		/* The second place is that of the target and the header. */
		if (i == 1 || !sge_of(fragment).length)
			continue;
		if (!rdma_is_gen1() && (le64toh(fragment->extent) ^ entry->header) & IRDMA_VALID) {
			malformed(entry, "a fragment is not valid");
			return IRDMA_AE_WQE_FRAGMENT;
		}
		sge[*count] = sge_of(fragment);
		if (sge[(*count)++].key == IRDMA_STAG_PHYSICAL &&
		    !(entry->qp->rights & IRDMA_CTX_PRIVILEGED))
			return IRDMA_AE_NOT_PRIVILEGED;
	}
	return 0;
}

static enum irdma_ae take_inline(const struct entry *entry, struct roce_send_wr *wr)
{
	wr->flags |= ROCE_SEND_INLINE;
	wr->data_len = field_get(IRDMA_WQE_INLINE_BYTES, entry->header);
	if (wr->data_len > OF_GENERATION(IRDMA_GEN2, MAX_INLINE) ||
	    entry->header & IRDMA_WQE_MORE_FRAGMENTS) {
		malformed(entry, "too much inline data, or fragments as well");
		return IRDMA_AE_WQE_PARAMETER;
	}
	if (rdma_is_gen1()) {
		memcpy(wr->data, entry->bytes[0], IRDMA_GEN1_INLINE_FIRST);
		memcpy(wr->data + IRDMA_GEN1_INLINE_FIRST, entry->bytes[1], IRDMA_QUANTUM);
		return 0;
	}
	memcpy(wr->data, entry->wqe.data, IRDMA_INLINE_FIRST);
	for (u32 i = 1; i < entry->quanta; i++)
		memcpy(wr->data + IRDMA_INLINE_FIRST + (i - 1) * IRDMA_INLINE_PER_QUANTUM,
		       entry->bytes[i], IRDMA_INLINE_PER_QUANTUM);
	return 0;
}

static enum irdma_ae address_datagram(const struct entry *entry, struct roce_send_wr *wr)
{
	const struct ah *ah = object_find(KIND_AH, field_get(IRDMA_WQE_STAG, entry->header));
	const struct arp *arp = ah ? object_find(KIND_ARP, ah->arp) : NULL;

	if (wr->op != ROCE_OP_SEND && wr->op != ROCE_OP_SEND_IMM)
		return IRDMA_AE_WQE_OPCODE;
	if (!ah)
		return IRDMA_AE_NO_AH;
	if (ah->pd != entry->qp->pd)
		return IRDMA_AE_UD_OTHER_PD;
	if (!arp)
		return IRDMA_AE_NO_ARP_ENTRY;
	wr->av = ah->av;
	memcpy(wr->av.dmac, arp->mac, MAC_LEN);
	wr->dest_qpn = GET(IRDMA_UD_QPN, entry->wqe.target);
	wr->qkey = GET(IRDMA_UD_QKEY, entry->wqe.target);
	return 0;
}

static enum irdma_ae address_connected(const struct entry *entry, struct roce_send_wr *wr)
{
	const struct qp *qp = entry->qp;
	bool reads = wr->op == ROCE_OP_READ || wr->op == ROCE_OP_READ_INV;

	if (reads && !field_get(IRDMA_CTX_ORD, qp->rights))
		return IRDMA_AE_READ_WITHOUT_ORD;
	if (reads && !(qp->rights & IRDMA_CTX_WRITES_IN))
		return IRDMA_AE_BAD_WRITE_IN;
	if (reads && rdma_is_gen1() && wr->num_sge > IRDMA_GEN1_MAX_READ_SGE)
		return IRDMA_AE_WQE_PARAMETER;
	/* In iWARP even a read of no bytes names its buffer to the peer. */
	if (reads && speaks_iwarp() && !wr->num_sge)
		wr->sge[0] = sge_of(&entry->wqe.first);
	if (entry->header & IRDMA_WQE_STREAM)
		wr->flags |= IWARP_SEND_STREAM;
	if (entry->header & IRDMA_WQE_AWAIT_PEER)
		wr->flags |= IWARP_SEND_AWAIT_PEER;
	wr->rkey = field_get(IRDMA_WQE_STAG, entry->header);
	wr->invalidate_key = wr->rkey;
	wr->remote_addr = le64toh(entry->wqe.target);
	return object_find(KIND_ARP, qp->arp) ? 0 : IRDMA_AE_NO_ARP_ENTRY;
}

static enum irdma_ae decode_message(const struct entry *entry, struct roce_send_wr *wr)
{
	enum irdma_ae error = entry->header & IRDMA_WQE_INLINE ?
			      take_inline(entry, wr) : take_fragments(entry, wr->sge, &wr->num_sge);

	if (error)
		return error;
	wr->imm = le64toh(entry->wqe.immediate);
	return entry->qp->kind == IRDMA_QP_UD ? address_datagram(entry, wr) :
						address_connected(entry, wr);
}

static enum irdma_ae decode(struct entry *entry, const struct operation *op,
			    struct roce_send_wr *wr)
{
	u64 header = entry->header;

	if (!op->name) {
		malformed(entry, "an unknown opcode");
		return IRDMA_AE_WQE_OPCODE;
	}
	if (header & ~bits_allowed(header)) {
		malformed(entry, "its header has bits that this opcode lacks");
		return IRDMA_AE_WQE_PARAMETER;
	}
	if (!fetch_rest(entry, wqe_quanta(header), OF_GENERATION(IRDMA_GEN2, CHUNK_QUANTA)))
		return IRDMA_AE_WQE_FRAGMENT;

	wr->op = header & IRDMA_WQE_IMMEDIATE ? op->immediate : op->plain;
	if (op->solicited)
		wr->flags |= ROCE_SEND_SOLICITED;
	if (header & (IRDMA_WQE_READ_FENCE | IRDMA_WQE_LOCAL_FENCE))
		wr->flags |= ROCE_SEND_FENCE;
	if (wr->op == ROCE_OP_LOCAL_INV)
		wr->invalidate_key = sge_of(&entry->wqe.first).key;
	else if (wr->op == ROCE_OP_LOCAL)
		memcpy(wr->data, &entry->wqe, sizeof(entry->wqe));
	else
		return decode_message(entry, wr);
	return 0;
}

/*
 * Some drivers ring only if the shadow shows that the device has stopped short
 * of their WQE. So the device says where it is, and then looks once more.
 */
static bool fetch_or_sleep(struct entry *entry, struct qp *qp)
{
	__le64 fetched = htole64(qp->sq.fetched % qp->sq.ring.slots);

	if (fetch_first(entry, qp, &qp->sq))
		return true;
	dma_publish(qp->shadow, &fetched, sizeof(fetched), 0, "a QP's shadow");
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	qp->awake = fetch_first(entry, qp, &qp->sq);
	return qp->awake;
}

static bool is_padding(u64 header)
{
	return (header & ~IRDMA_VALID) == field_put(IRDMA_WQE_OP, IRDMA_OP_NOP);
}

static bool may_send(const struct qp *qp)
{
	return qp->awake && !qp->suspended && qp->state == IRDMA_STATE_RTS && !qp_is_dead(qp);
}

bool wqe_next_send(void *owner, struct roce_send_wr *wr)
{
	struct qp *qp = owner;
	const struct operation *op;
	union ticket ticket = {};
	struct entry entry;

	if (!may_send(qp))
		return false;
	for (;; qp->sq.fetched++) {
		if (!fetch_or_sleep(&entry, qp))
			return false;
		if (!is_padding(entry.header))
			break;
	}
	ticket.position = entry.position;
	ticket.op = field_get(IRDMA_WQE_OP, entry.header);
	ticket.signalled = field_get(IRDMA_WQE_SIGNALLED, entry.header);
	op = operation_of(entry.header);
	ticket.error = decode(&entry, op, wr);
	ticket.quanta = entry.quanta;
	trace_request(&entry, op->name ?: "UNKNOWN");

	wr->id = ticket.id;
	/* The model needs to see every WQE end, to know where a flush begins. */
	wr->flags |= ROCE_SEND_SIGNALED;
	if (ticket.error)
		wr->op = ROCE_OP_MALFORMED;
	qp->sq.fetched += entry.quanta;
	qp->in_flight++;
	return true;
}

bool wqe_next_raw(struct qp *qp, struct raw_request *request)
{
	u64 fixed = IRDMA_WQE_SIGNALLED | field_put(IRDMA_WQE_OP, IRDMA_OP_SEND);
	u64 open = rdma_is_gen1() ? IRDMA_RAW_GEN1_LOOPBACK : IRDMA_RAW_TCP_WORDS | IRDMA_WQE_AH;
	unsigned int count = 0;
	struct roce_sge buffer;
	struct entry entry;

	if (!may_send(qp) || !fetch_or_sleep(&entry, qp))
		return false;
	qp->sq.fetched++;
	trace_request(&entry, "RAW_SEND");
	*request = (struct raw_request){
		.position = entry.position, .header = entry.header,
		.target = le64toh(entry.wqe.target),
	};
	if ((entry.header & ~(IRDMA_VALID | open)) != fixed || (!rdma_is_gen1() && request->target))
		malformed(&entry, "it is no signalled send of a segment");
	else if (take_fragments(&entry, &buffer, &count))
		return true;
	else if (!count || buffer.key != IRDMA_STAG_PHYSICAL)
		malformed(&entry, "it has no buffer at a bus address");
	else
		request->buffer = buffer;
	return true;
}

static enum irdma_ae decode_receive(struct entry *entry, struct roce_recv_wr *wr)
{
	u32 quanta = 1 + howmany(field_get(IRDMA_WQE_MORE_FRAGMENTS, entry->header), 2);

	if (entry->header & ~(IRDMA_VALID | IRDMA_WQE_MORE_FRAGMENTS) || entry->wqe.target) {
		malformed(entry, "it has bits that a receive lacks");
		return IRDMA_AE_WQE_PARAMETER;
	}
	if (!fetch_rest(entry, quanta, entry->qp->rqe_quanta))
		return IRDMA_AE_WQE_FRAGMENT;
	return take_fragments(entry, wr->sge, &wr->num_sge);
}

bool wqe_next_recv(void *owner, struct roce_recv_wr *wr)
{
	struct qp *qp = owner;
	union ticket ticket = {};
	struct entry entry;

	if (qp_is_dead(qp) || !fetch_first(&entry, qp, &qp->rq))
		return false;
	ticket.position = entry.position;
	ticket.quanta = qp->rqe_quanta;
	ticket.error = decode_receive(&entry, wr);
	trace_request(&entry, "RECV");
	wr->id = ticket.id;
	/* This is how the engine is made to fail a receive. */
	if (ticket.error)
		wr->num_sge = ROCE_MAX_SGE + 1;
	qp->rq.fetched += qp->rqe_quanta;
	return true;
}

enum roce_status wqe_run_local(void *owner, const struct roce_send_wr *wr)
{
	union ticket ticket = { .id = wr->id };
	struct qp *qp = owner;
	struct irdma_wqe wqe;

	memcpy(&wqe, wr->data, sizeof(wqe));
	if (ticket.op == IRDMA_OP_FAST_REG)
		qp->local_error = mr_fast_register(qp, &wqe);
	else if (ticket.op == IRDMA_OP_BIND)
		qp->local_error = mr_bind(qp, &wqe);
	else if (ticket.op == IRDMA_OP_ANNOUNCE)
		aeq_post(IRDMA_AE_ESTABLISHED, IRDMA_SOURCE_NONE, qp->object.id, 0, "ANNOUNCE");
	return qp->local_error ? ROCE_WC_LOC_PROT_ERR : ROCE_WC_SUCCESS;
}
