// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a QP's rings to the engine's work requests.
 *
 * Software numbers packets, messages, reads and memory entries itself, and
 * writes the numbers into each entry. The model counts along and compares.
 */
#include "mana.h"

#define EXTENDED_BITS	(MANA_HW_WQE_CHECK_READS | MANA_HW_WQE_FENCE_BOTH)
#define READ_SEQ	GENMASK(15, 0)

static u32 op_of(const struct wqe *wqe)
{
	return field_get(MANA_HW_SEND_OP, LOAD(wqe->send.request));
}

static u32 seq_of(const struct wqe *wqe)
{
	return field_get(MANA_HW_SEND_SEQ, LOAD(wqe->send.request));
}

static u32 other_seq_of(const struct wqe *wqe)
{
	return LOAD(wqe->ext.other_seq) & MANA_HW_SEQ;
}

static bool is_extended(const struct wqe *wqe)
{
	return wqe->format & MANA_HW_WQE_EXTENDED;
}

static bool waits_for_memory(const struct wqe *wqe)
{
	return is_extended(wqe) && LOAD(wqe->send.request) & MANA_HW_SEND_FENCE;
}

static bool waits_for_reads(const struct wqe *wqe)
{
	if (!is_extended(wqe))
		return LOAD(wqe->send.request) & MANA_HW_SEND_FENCE;
	return wqe->control & (waits_for_memory(wqe) ? MANA_HW_WQE_FENCE_BOTH : MANA_HW_WQE_FENCE);
}

static bool agrees(const struct wq *wq, const struct wqe *wqe, const char *what, u64 got, u64 want)
{
	return got == want ||
	       wqe_refuse(wq, wqe, "has %s %" PRIu64 ", not %" PRIu64, what, got, want);
}

static void take_buffers(struct roce_send_wr *wr, const struct wqe *wqe)
{
	wr->num_sge = wqe->count;
	memcpy(wr->sge, wqe->sge, wqe->count * sizeof(*wr->sge));
}

static bool format_is_valid(const struct wq *wq, const struct wqe *wqe)
{
	bool long_form = is_extended(wqe) || op_of(wqe) == MANA_HW_OP_WRITE_IMM;

	if (is_extended(wqe) && !settings.extended_wqe)
		return refuse("not-offered", "this device has no extended entries");
	if (wqe->format & MANA_HW_WQE_LAST_BYTES ||
	    (!is_extended(wqe) && wqe->control & EXTENDED_BITS) ||
	    (wqe->client != MANA_HW_CLIENT_40 && (long_form || wqe->client != MANA_HW_CLIENT_24)))
		return wqe_refuse(wq, wqe, "has the header %#x, %#x for opcode %u", wqe->format,
				  wqe->control, op_of(wqe));
	return true;
}

static bool fence_is_valid(const struct qp *qp, const struct wqe *wqe)
{
	const struct wq *sq = &qp->wq[MANA_HW_RC_SQ];

	if (!waits_for_memory(wqe))
		return !qp->progress.needs_fence ||
		       wqe_refuse(sq, wqe, "follows a memory entry without a fence");
	if (!(wqe->control & MANA_HW_WQE_FENCE))
		return wqe_refuse(sq, wqe, "has only one of its two fence bits");
	return agrees(sq, wqe, "the next FSN", other_seq_of(wqe), qp->progress.fsn);
}

static bool is_next_send(const struct qp *qp, const struct wqe *wqe)
{
	const struct wq *sq = &qp->wq[MANA_HW_RC_SQ];

	if (wqe->control & MANA_HW_WQE_METADATA)
		return wqe_refuse(sq, wqe, "has metadata, which only a datagram takes");
	return format_is_valid(sq, wqe) &&
	       (!qp->sqe_size || agrees(sq, wqe, "size", wqe->size, qp->sqe_size)) &&
	       agrees(sq, wqe, "PSN", seq_of(wqe), qp->progress.psn) &&
	       agrees(sq, wqe, "MSN", LOAD(wqe->send.msn), qp->progress.msn) &&
	       agrees(sq, wqe, "MTU", field_get(MANA_HW_WQE_MTU, wqe->control),
		      roce_qp_attr(qp->transport)->mtu) &&
	       fence_is_valid(qp, wqe);
}

/* A read's buffers are in the requester's RQ, which must have been rung first. */
static bool take_read(struct qp *qp, const struct wqe *wqe, struct roce_send_wr *wr,
		      union send_ticket *ticket)
{
	struct wq *sq = &qp->wq[MANA_HW_RC_SQ], *rq = &qp->wq[MANA_HW_RC_READ_RQ];
	u32 number = LOAD(wqe->ext.read_seq) & READ_SEQ;
	struct wqe target;

	if (!agrees(sq, wqe, "a list of length", wqe->total, 0) ||
	    (is_extended(wqe) && !agrees(sq, wqe, "read number", number, qp->progress.read)))
		return false;
	if (!wq_take(rq, &target))
		return wqe_refuse(sq, wqe, "is a read, but the requester's RQ is empty");
	if (target.malformed ||
	    !agrees(rq, &target, "PSN", LOAD(target.recv.psn), qp->progress.psn) ||
	    (qp->msn_in_wqe &&
	     !agrees(rq, &target, "MSN", LOAD(target.recv.msn), qp->progress.msn)))
		return false;
	qp->progress.read++;
	ticket->read_blocks = target.size / MANA_HW_BLOCK_SIZE;
	take_buffers(wr, &target);
	return true;
}

static bool take_operation(const struct qp *qp, const struct wqe *wqe, struct roce_send_wr *wr)
{
	bool reliable = qp->type == ROCE_QP_RC;

	switch (op_of(wqe)) {
	case MANA_HW_OP_SEND:
		wr->op = ROCE_OP_SEND;
		return true;
	case MANA_HW_OP_SEND_IMM:
		wr->op = ROCE_OP_SEND_IMM;
		wr->imm = LOAD(wqe->send.imm);
		return true;
	case MANA_HW_OP_SEND_INV:
		wr->op = ROCE_OP_SEND_INV;
		wr->invalidate_key = LOAD(wqe->send.key);
		return reliable;
	case MANA_HW_OP_WRITE:
		wr->op = ROCE_OP_WRITE;
		return true;
	case MANA_HW_OP_WRITE_IMM:
		wr->op = ROCE_OP_WRITE_IMM;
		wr->imm = LOAD(wqe->ext.imm);
		return true;
	case MANA_HW_OP_READ:
		wr->op = ROCE_OP_READ;
		return reliable;
	default:
		return false;
	}
}

static enum mana_hw_error decode_send(struct qp *qp, const struct wqe *wqe, struct roce_send_wr *wr,
				      union send_ticket *ticket)
{
	const struct wq *sq = &qp->wq[MANA_HW_RC_SQ];
	struct progress *progress = &qp->progress;
	u64 length = 0;

	if (!take_operation(qp, wqe, wr)) {
		wqe_refuse(sq, wqe, "has opcode %u", op_of(wqe));
		return MANA_HW_ERR_TX_OPCODE;
	}
	take_buffers(wr, wqe);
	if (!is_next_send(qp, wqe) || (wr->op == ROCE_OP_READ && !take_read(qp, wqe, wr, ticket)))
		return MANA_HW_ERR_TX_ENTRY_FIELD;
	for (unsigned int i = 0; i < wr->num_sge; i++)
		length += wr->sge[i].length;
	if (length > MANA_HW_MAX_TRANSFER)
		return MANA_HW_ERR_TX_LENGTH;
	if (op_of(wqe) >= MANA_HW_OP_WRITE) {
		if (!agrees(sq, wqe, "the remote length", LOAD(wqe->send.rdma.length), length))
			return MANA_HW_ERR_TX_LENGTH;
		wr->remote_addr = LOAD(wqe->send.rdma.addr_high) << 32 |
				  LOAD(wqe->send.rdma.addr_low);
		wr->rkey = LOAD(wqe->send.rdma.key);
	}
	wr->flags |= waits_for_reads(wqe) ? ROCE_SEND_FENCE : 0;
	progress->psn += MAX(howmany(length, roce_qp_attr(qp->transport)->mtu), 1);
	progress->psn &= MANA_HW_SEQ;
	progress->msn = (progress->msn + 1) & MANA_HW_SEQ;
	progress->needs_fence = false;
	return MANA_HW_ERR_NONE;
}

static enum mana_hw_error decode_memory(struct qp *qp, const struct wqe *wqe,
					struct roce_send_wr *wr)
{
	const struct wq *sq = &qp->wq[MANA_HW_RC_MEMORY_SQ];
	bool registers = op_of(wqe) == MANA_HW_OP_FAST_REG;
	struct progress *progress = &qp->progress;

	if ((!registers && op_of(wqe) != MANA_HW_OP_LOCAL_INV) || !is_extended(wqe)) {
		wqe_refuse(sq, wqe, "has opcode %u and the format %#x", op_of(wqe), wqe->format);
		return MANA_HW_ERR_MEMORY_OPCODE;
	}
	if (!format_is_valid(sq, wqe) || !agrees(sq, wqe, "a buffer count of", wqe->count, 1) ||
	    !agrees(sq, wqe, "the metadata bit", !!(wqe->control & MANA_HW_WQE_METADATA),
		    registers && settings.fmr_metadata) ||
	    !agrees(sq, wqe, "FSN", seq_of(wqe), progress->fsn) ||
	    !agrees(sq, wqe, "the next MSN", LOAD(wqe->send.msn), progress->msn) ||
	    !agrees(sq, wqe, "the next PSN", other_seq_of(wqe), progress->psn))
		return MANA_HW_ERR_TX_ENTRY_FIELD;
	wr->op = registers ? ROCE_OP_LOCAL : ROCE_OP_LOCAL_INV;
	wr->invalidate_key = LOAD(wqe->send.key);
	take_buffers(wr, wqe);
	progress->fsn = (progress->fsn + 1) & MANA_HW_SEQ;
	progress->needs_fence = true;
	return MANA_HW_ERR_NONE;
}

/* Merges the two send queues into the order in which software posted to them. */
static struct wq *peek_next(struct qp *qp, struct wqe *wqe)
{
	struct wq *sq = &qp->wq[MANA_HW_RC_SQ], *memory = &qp->wq[MANA_HW_RC_MEMORY_SQ];
	bool has_memory = wq_peek(memory, wqe);

	if (has_memory && (wqe->malformed || !seq_before(qp->progress.psn, other_seq_of(wqe))))
		return memory;
	if (!wq_peek(sq, wqe))
		return NULL;
	/* The memory queue's doorbell may be yet to come. */
	if (!wqe->malformed && !has_memory && memory->ring.size && waits_for_memory(wqe) &&
	    seq_before(qp->progress.fsn, other_seq_of(wqe)))
		return NULL;
	return sq;
}

static void note_request(const struct qp *qp, const struct wq *wq, const struct wqe *wqe)
{
	static const char *const names[MANA_HW_SEND_OP + 1] = {
		[MANA_HW_OP_UD_SEND] = "ud-send", [MANA_HW_OP_SEND] = "send",
		[MANA_HW_OP_SEND_IMM] = "send-imm", [MANA_HW_OP_SEND_INV] = "send-inv",
		[MANA_HW_OP_WRITE] = "write", [MANA_HW_OP_WRITE_IMM] = "write-imm",
		[MANA_HW_OP_READ] = "read", [MANA_HW_OP_FAST_REG] = "fast-reg",
		[MANA_HW_OP_LOCAL_INV] = "local-inv",
	};
	const char *name = wq->is_sq ? names[op_of(wqe)] : "recv";
	json_object *record;

	if (!name || wqe->malformed)
		name = "malformed";
	count("requests", name);
	if (!trace_data_path)
		return;
	record = trace_begin("request", name);
	trace_id(record, "qpn", qp->qpn);
	trace_id(record, "offset", wqe->offset);
	trace_field(record, "format", wqe->format);
	trace_field(record, "control", wqe->control);
	trace_field(record, "length", wqe->total);
	if (wq->is_sq)
		trace_field(record, "flags", (u8)LOAD(wqe->send.request) & ~MANA_HW_SEND_OP);
	trace_end(record);
}

/* The device flushes nothing, so a QP that has stopped hands nothing over. */
bool request_next_send(void *owner, struct roce_send_wr *wr)
{
	struct qp *qp = owner;
	union send_ticket ticket = {};
	struct wqe wqe;
	struct wq *wq;

	if (qp_stopped(qp) || (qp->type == ROCE_QP_UD && settings.hold_datagrams))
		return false;
	wq = peek_next(qp, &wqe);
	if (!wq)
		return false;
	wq_consume(wq, &wqe);
	note_request(qp, wq, &wqe);
	ticket.block = wqe.offset / MANA_HW_BLOCK_SIZE;
	ticket.blocks = wqe.size / MANA_HW_BLOCK_SIZE;
	ticket.in_memory_sq = wq == &qp->wq[MANA_HW_RC_MEMORY_SQ];
	ticket.signalled = !!(LOAD(wqe.send.request) & MANA_HW_SEND_SIGNALLED);
	/* The model must hear of every completion, to know the acknowledged PSN. */
	wr->flags = ROCE_SEND_SIGNALED;
	if (LOAD(wqe.send.request) & MANA_HW_SEND_SOLICITED)
		wr->flags |= ROCE_SEND_SOLICITED;

	if (wqe.malformed)
		ticket.error = MANA_HW_ERR_TX_BAD_ENTRY;
	else if (ticket.in_memory_sq)
		ticket.error = decode_memory(qp, &wqe, wr);
	else if (qp->type == ROCE_QP_UD)
		ticket.error = datagram_decode(qp, &wqe, wr);
	else
		ticket.error = decode_send(qp, &wqe, wr, &ticket);
	if (ticket.error)
		wr->op = ROCE_OP_MALFORMED;
	wr->id = ticket.id;
	return true;
}

bool request_next_recv(void *owner, struct roce_recv_wr *wr)
{
	struct qp *qp = owner;
	struct wq *rq = &qp->wq[MANA_HW_RC_RQ];
	struct wqe wqe;

	if (qp_stopped(qp) || !wq_take(rq, &wqe))
		return false;
	note_request(qp, rq, &wqe);
	wr->id = wqe.offset;
	/* The engine fails a receive that has too many buffers. */
	wr->num_sge = wqe.malformed ? ROCE_MAX_SGE + 1 : wqe.count;
	memcpy(wr->sge, wqe.sge, sizeof(wr->sge));
	return true;
}

/* A fast registration, or a datagram that is to be dropped. */
enum roce_status request_local(void *owner, const struct roce_send_wr *wr)
{
	struct qp *qp = owner;

	if (qp->type == ROCE_QP_UD)
		return ROCE_WC_SUCCESS;
	qp->memory_error = fast_register(qp, wr->invalidate_key, wr->sge);
	return qp->memory_error ? ROCE_WC_LOC_PROT_ERR : ROCE_WC_SUCCESS;
}
