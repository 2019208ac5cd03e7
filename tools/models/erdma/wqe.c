// SPDX-License-Identifier: GPL-2.0-only
/* Work queue entries on their way to the engine, and completions on their way back. */
#include "erdma.h"

/* A request's id holds what its completion needs. */
#define ID_START	GENMASK(15, 0)
#define ID_END		GENMASK(31, 16)
#define ID_OP		GENMASK(39, 32)

#define NO_KEY		UINT32_MAX

struct entry {
	union {
		u8 bytes[ERDMA_SQE_MAX_BLOCKS * ERDMA_BLOCK_SIZE];
		struct erdma_sqe sqe;
	};
	u64 header;
	size_t size;
};

/* Each decoder returns NULL, or what is wrong with the entry. */

static const char *check_size(const struct entry *entry, size_t used)
{
	return roundup(used, ERDMA_BLOCK_SIZE) == entry->size ? NULL : "a wrong block count";
}

static struct roce_sge buffer_at(const struct entry *entry, size_t offset)
{
	struct erdma_buf buf;

	memcpy(&buf, entry->bytes + offset, sizeof(buf));
	return (struct roce_sge){ le64toh(buf.addr), le32toh(buf.length), le32toh(buf.key) };
}

static const char *decode_payload(const struct entry *entry, size_t offset,
				  struct roce_send_wr *wr)
{
	unsigned int count = field_get(ERDMA_SQE_COUNT, entry->header);
	bool is_inline = entry->header & ERDMA_SQE_INLINE;
	size_t size = is_inline ? count : count * sizeof(struct erdma_buf);
	u32 length = 0;

	if (count > (is_inline ? ERDMA_MAX_INLINE : ERDMA_MAX_SEND_SGE))
		return "too many buffers or inline bytes";
	if (is_inline) {
		wr->flags |= ROCE_SEND_INLINE;
		wr->data_len = count;
		memcpy(wr->data, entry->bytes + offset, count);
		length = count;
	}
	for (; !is_inline && wr->num_sge < count; wr->num_sge++) {
		wr->sge[wr->num_sge] = buffer_at(entry,
						 offset + wr->num_sge * sizeof(struct erdma_buf));
		length += wr->sge[wr->num_sge].length;
	}
	if (length != le32toh(entry->sqe.msg.length))
		return "a length that is not its payload's";
	wr->imm = be32toh(entry->sqe.msg.imm);
	wr->invalidate_key = le32toh(entry->sqe.msg.invalidate_key);
	return check_size(entry, offset + size);
}

static const char *decode_send(const struct entry *entry, struct roce_send_wr *wr)
{
	return decode_payload(entry, ERDMA_SQE_SEND_HEAD, wr);
}

static const char *decode_datagram(const struct qp *qp, const struct entry *entry,
				   struct roce_send_wr *wr)
{
	u32 number = le32toh(entry->sqe.msg.ud.ah);
	const struct ah *ah = number < ARRAY_SIZE(device.ahs) ? device.ahs[number] : NULL;

	if (wr->op != ROCE_OP_SEND && wr->op != ROCE_OP_SEND_IMM)
		return "an operation that datagrams lack";
	if (!ah || ah->pd != qp->pd)
		return "an address handle that is not in its PD";
	wr->av = ah->av;
	wr->qkey = le32toh(entry->sqe.msg.ud.qkey);
	wr->dest_qpn = le32toh(entry->sqe.msg.ud.qpn);
	return decode_payload(entry, ERDMA_BLOCK_SIZE, wr);
}

static struct roce_sge named_buffer(const struct erdma_sqe *sqe)
{
	return (struct roce_sge){
		.addr = join_halves(sqe->msg.rdma.addr_low, sqe->msg.rdma.addr_high),
		.length = le32toh(sqe->msg.length), .key = le32toh(sqe->msg.rdma.key),
	};
}

static void set_remote(struct roce_send_wr *wr, struct roce_sge remote)
{
	wr->remote_addr = remote.addr;
	wr->rkey = remote.key;
}

static const char *decode_write(const struct entry *entry, struct roce_send_wr *wr)
{
	set_remote(wr, named_buffer(&entry->sqe));
	return decode_payload(entry, ERDMA_BLOCK_SIZE, wr);
}

static const char *decode_read(const struct entry *entry, struct roce_send_wr *wr)
{
	struct roce_sge remote = buffer_at(entry, ERDMA_BLOCK_SIZE);

	wr->sge[wr->num_sge++] = named_buffer(&entry->sqe);
	set_remote(wr, remote);
	if (entry->header & ERDMA_SQE_COUNT || remote.length != wr->sge[0].length)
		return "a buffer count, or two lengths, in a read";
	/* The kernel's rdma_rw names the key that the MR had before, so its byte cannot count. */
	if (wr->op == ROCE_OP_READ_INV &&
	    (le32toh(entry->sqe.msg.invalidate_key) ^ wr->sge[0].key) & ~ERDMA_KEY_BYTE)
		return "a key to invalidate that is not its buffer's";
	return check_size(entry, ERDMA_BLOCK_SIZE + sizeof(struct erdma_buf));
}

static const char *decode_atomic(const struct entry *entry, struct roce_send_wr *wr)
{
	if (!settings.atomics)
		return "an atomic, which this device does not offer";
	set_remote(wr, buffer_at(entry, ERDMA_BLOCK_SIZE));
	wr->sge[wr->num_sge++] = buffer_at(entry, ERDMA_BLOCK_SIZE + sizeof(struct erdma_buf));
	wr->swap_add = le64toh(entry->sqe.atomic.operand);
	wr->compare = le64toh(entry->sqe.atomic.compare);
	return check_size(entry, ERDMA_BLOCK_SIZE + 2 * sizeof(struct erdma_buf));
}

static const char *decode_fast_reg(const struct entry *entry, struct roce_send_wr *wr)
{
	u32 attrs = le32toh(entry->sqe.reg.attrs);
	u32 level = field_get(ERDMA_FAST_REG_LEVEL, attrs);
	u32 inline_pages = level ? 0 : field_get(ERDMA_FAST_REG_PAGES, attrs);

	if (level > 1 || inline_pages > ERDMA_INLINE_PAGES)
		return "a page list that its level cannot hold";
	memcpy(wr->data, entry->bytes, entry->size);
	wr->data_len = entry->size;
	return check_size(entry, ERDMA_BLOCK_SIZE + inline_pages * sizeof(u64));
}

static const char *decode_invalidate(const struct entry *entry, struct roce_send_wr *wr)
{
	wr->invalidate_key = le32toh(entry->sqe.reg.key);
	return check_size(entry, ERDMA_BLOCK_SIZE);
}

#define OPERATION(name, op, decode)	[ERDMA_OP_##name] = { #name, op, decode }

static const struct operation {
	const char *name;
	enum roce_op op;
	const char *(*decode)(const struct entry *entry, struct roce_send_wr *wr);
} operations[32] = {
	OPERATION(WRITE, ROCE_OP_WRITE, decode_write),
	OPERATION(WRITE_IMM, ROCE_OP_WRITE_IMM, decode_write),
	OPERATION(READ, ROCE_OP_READ, decode_read),
	OPERATION(READ_INV, ROCE_OP_READ_INV, decode_read),
	OPERATION(SEND, ROCE_OP_SEND, decode_send),
	OPERATION(SEND_IMM, ROCE_OP_SEND_IMM, decode_send),
	OPERATION(SEND_INV, ROCE_OP_SEND_INV, decode_send),
	OPERATION(FAST_REG, ROCE_OP_LOCAL, decode_fast_reg),
	OPERATION(LOCAL_INV, ROCE_OP_LOCAL_INV, decode_invalidate),
	OPERATION(CMP_SWAP, ROCE_OP_CMP_SWAP, decode_atomic),
	OPERATION(FETCH_ADD, ROCE_OP_FETCH_ADD, decode_atomic),
};

static const struct operation *operation_of(const struct entry *entry)
{
	return &operations[field_get(ERDMA_SQE_OP, entry->header)];
}

static const char *decode(const struct qp *qp, const struct entry *entry, struct roce_send_wr *wr)
{
	const struct operation *operation = operation_of(entry);

	if (!operation->name)
		return "an unknown opcode";
	if (field_get(ERDMA_SQE_QPN, entry->header) != qp->qpn)
		return "another QP's number";
	if (entry->header & ERDMA_SQE_DIRECT)
		return "the direct bit";
	wr->op = operation->op;
	wr->flags = (entry->header & ERDMA_SQE_SIGNALLED ? ROCE_SEND_SIGNALED : 0) |
		    (entry->header & ERDMA_SQE_SOLICITED ? ROCE_SEND_SOLICITED : 0) |
		    (entry->header & ERDMA_SQE_FENCE ? ROCE_SEND_FENCE : 0);
	if (qp->type == ERDMA_QP_UD)
		return decode_datagram(qp, entry, wr);
	return operation->decode(entry, wr);
}

static bool fetch(const struct qp *qp, const struct wq *wq, struct entry *entry)
{
	u16 announced = wq->limit - wq->fetched;
	unsigned int blocks;

	if (!ring_read(&wq->ring, wq->fetched, 1, entry->bytes))
		return false;
	entry->header = le64toh(entry->sqe.header);
	blocks = field_get(ERDMA_SQE_MORE_BLOCKS, entry->header) + 1;
	if (blocks > MIN(announced, ERDMA_SQE_MAX_BLOCKS) ||
	    field_get(ERDMA_SQE_END, entry->header) != (u16)(wq->fetched + blocks))
		return refuse("wqe-format", "QP %u: header %#" PRIx64 " at index %u, rung up to %u",
			      qp->qpn, entry->header, wq->fetched, wq->limit);
	entry->size = blocks * ERDMA_BLOCK_SIZE;
	return ring_read(&wq->ring, wq->fetched + 1, blocks - 1, entry->bytes + ERDMA_BLOCK_SIZE);
}

static void note_request(const struct qp *qp, const char *name, u16 index, const void *bytes,
			 size_t size)
{
	json_object *record;

	count("requests", name);
	if (!trace_data_path)
		return;
	record = trace_begin("request", name);
	trace_id(record, "qpn", qp->qpn);
	trace_id(record, "index", index);
	trace_field(record, "blocks", size / ERDMA_BLOCK_SIZE);
	put_hex(record, "raw", bytes, size);
	trace_end(record);
}

bool wqe_next_send(void *owner, struct roce_send_wr *wr)
{
	struct qp *qp = owner;
	struct wq *wq = &qp->wq[ERDMA_QUEUE_SEND];
	const char *flaw = NULL;
	struct entry entry = {};
	u16 start = wq->fetched;
	bool whole;

	if (start == wq->limit)
		return false;
	whole = fetch(qp, wq, &entry);
	if (whole) {
		wq->fetched += entry.size / ERDMA_BLOCK_SIZE;
		note_request(qp, operation_of(&entry)->name ?: "UNKNOWN", start, entry.bytes,
			     entry.size);
		flaw = decode(qp, &entry, wr);
	} else {
		/* There is no telling where the next entry starts. */
		wq->fetched = wq->limit;
	}
	/* What a flushed entry names may rightly be gone. */
	if (flaw && !qp_failed(qp))
		violation("wqe-format", "QP %u: the entry at index %u has %s", qp->qpn, start,
			  flaw);
	if (flaw || !whole)
		*wr = (struct roce_send_wr){ .op = ROCE_OP_MALFORMED };
	wr->id = field_put(ID_START, start) | field_put(ID_END, wq->fetched) |
		 field_put(ID_OP, field_get(ERDMA_SQE_OP, entry.header));
	return true;
}

static bool fetch_recv(const struct qp *qp, const struct wq *wq, struct erdma_rqe *rqe)
{
	u64 mark;

	if (!ring_read(&wq->ring, wq->fetched, 1, rqe))
		return false;
	note_request(qp, "RECV", wq->fetched, rqe, sizeof(*rqe));
	mark = le64toh(rqe->doorbell);
	if (field_get(ERDMA_WQ_DB_INDEX, mark) != (u16)(wq->fetched + 1) || mark >> 32 != qp->qpn)
		return refuse("wqe-format", "QP %u: the receive at index %u starts with %#" PRIx64,
			      qp->qpn, wq->fetched, mark);
	return true;
}

bool wqe_next_recv(void *owner, struct roce_recv_wr *wr)
{
	struct qp *qp = owner;
	struct wq *wq = &qp->wq[ERDMA_QUEUE_RECV];
	struct erdma_rqe rqe;

	if (wq->fetched == wq->limit)
		return false;
	/* The engine fails a receive whose key names nothing. */
	wr->sge[0] = (struct roce_sge){ .length = ROCE_MAX_MESSAGE, .key = NO_KEY };
	if (fetch_recv(qp, wq, &rqe))
		wr->sge[0] = (struct roce_sge){
			le64toh(rqe.buf.addr), le32toh(rqe.buf.length), le32toh(rqe.buf.key)
		};
	/* An empty receive keeps an earlier one's address and key. */
	wr->num_sge = !!wr->sge[0].length;
	wr->id = field_put(ID_START, wq->fetched) | field_put(ID_END, wq->fetched + 1) |
		 field_put(ID_OP, ERDMA_OP_RECV);
	wq->fetched++;
	return true;
}

static bool caused_by(const struct roce_wc *wc, enum roce_mr_fault fault)
{
	return roce_mr_fault_of(wc->why) == fault;
}

static enum erdma_status protection_status(const struct roce_wc *wc)
{
	if (caused_by(wc, ROCE_MR_BAD_RANGE))
		return wc->is_recv ? ERDMA_STATUS_RQ_RANGE : ERDMA_STATUS_SQ_RANGE;
	if (caused_by(wc, ROCE_MR_NO_RIGHT))
		return wc->is_recv ? ERDMA_STATUS_RQ_RIGHTS : ERDMA_STATUS_SQ_RIGHTS;
	if (caused_by(wc, ROCE_MR_BAD_PD))
		return wc->is_recv ? ERDMA_STATUS_RQ_PD : ERDMA_STATUS_SQ_PD;
	return wc->is_recv ? ERDMA_STATUS_RQ_KEY : ERDMA_STATUS_SQ_KEY;
}

static enum erdma_status status_of(const struct roce_wc *wc)
{
	switch (wc->status) {
	case ROCE_WC_SUCCESS:
		return ERDMA_STATUS_OK;
	case ROCE_WC_FLUSH_ERR:
		return ERDMA_STATUS_FLUSHED;
	case ROCE_WC_LOC_LEN_ERR:
		return wc->is_recv ? ERDMA_STATUS_RQ_RANGE : ERDMA_STATUS_SQ_RANGE;
	case ROCE_WC_LOC_QP_OP_ERR:
		return wc->is_recv ? ERDMA_STATUS_RQ_FORMAT : ERDMA_STATUS_SQ_FORMAT;
	case ROCE_WC_LOC_PROT_ERR:
	case ROCE_WC_LOC_ACCESS_ERR:
		return protection_status(wc);
	case ROCE_WC_REM_ACCESS_ERR:
		/* Drivers report the receive side's statuses as remote access errors. */
		return ERDMA_STATUS_RQ_RIGHTS;
	case ROCE_WC_RETRY_EXC_ERR:
	case ROCE_WC_RNR_RETRY_EXC_ERR:
		return ERDMA_STATUS_RETRIES;
	default:
		return ERDMA_STATUS_GENERAL;
	}
}

static enum erdma_op fill_for_op(const struct roce_wc *wc, struct erdma_cqe *cqe)
{
	switch (wc->op) {
	case ROCE_OP_RECV_IMM:
		cqe->imm = htole32(wc->imm);
		return ERDMA_OP_RECV_SEND_IMM;
	case ROCE_OP_RECV_WRITE_IMM:
		cqe->imm = htole32(wc->imm);
		return ERDMA_OP_RECV_WRITE_IMM;
	case ROCE_OP_RECV_INV:
		cqe->invalidated_key = htobe32(wc->invalidated_key);
		return ERDMA_OP_RECV_INV;
	default:
		/* Providers index a table with it, so an unknown one is not echoed. */
		return wc->is_recv || operations[field_get(ID_OP, wc->id)].name ?
		       field_get(ID_OP, wc->id) : ERDMA_OP_SEND;
	}
}

static void note_completion(const struct qp *qp, const struct roce_wc *wc)
{
	bool routine = wc->status == ROCE_WC_SUCCESS || wc->status == ROCE_WC_FLUSH_ERR;
	json_object *record;

	count("completions", roce_status_name(wc->status));
	if (routine && !trace_data_path)
		return;
	record = trace_begin("completion", roce_status_name(wc->status));
	trace_id(record, "qpn", qp->qpn);
	trace_id(record, "index", field_get(ID_START, wc->id));
	trace_field(record, "receive", wc->is_recv);
	trace_field(record, "length", wc->byte_len);
	if (wc->why)
		put_text(record, "why", wc->why);
	trace_end(record);
}

void wqe_complete(void *owner, const struct roce_wc *wc)
{
	enum erdma_cqe_queue queue = wc->is_recv ? ERDMA_QUEUE_RECV : ERDMA_QUEUE_SEND;
	struct qp *qp = owner;
	struct erdma_cqe cqe = {
		.index = htobe32(field_get(ID_START, wc->id)),
		.qpn = htobe32(qp->qpn),
		.length = htobe32(wc->byte_len),
	};
	u32 header = field_put(ERDMA_CQE_OP, fill_for_op(wc, &cqe)) |
		     field_put(ERDMA_CQE_QUEUE, queue) | field_put(ERDMA_CQE_STATUS, status_of(wc));

	if (qp->type == ERDMA_QP_UD && wc->is_recv)
		cqe.ud = htobe32(field_put(ERDMA_CQE_UD_IPV6, wc->ipv6) |
				 field_put(ERDMA_CQE_UD_QPN, wc->src_qpn));
	note_completion(qp, wc);
	qp->wq[queue].reported = field_get(ID_END, wc->id);
	cq_post(qp->wq[queue].cq, &cqe, header,
		wc->status != ROCE_WC_SUCCESS || (wc->is_recv && wc->solicited));
}
