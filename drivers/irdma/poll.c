// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polling and arming kernel CQs. An entry is believed only as far as it agrees
 * with what was posted: it must quote a queue of this CQ, and name the request
 * that is next to complete there. A QP whose entry does not is put into the error
 * state, so that each of its requests still completes once.
 */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "trace.h"
#include "verbs.h"

static const u8 irdma_flush_status[] = {
	[IRDMA_FLUSH_PLAIN] = IB_WC_WR_FLUSH_ERR,
	[IRDMA_FLUSH_PROTECTION] = IB_WC_LOC_PROT_ERR,
	[IRDMA_FLUSH_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[IRDMA_FLUSH_QP_OPERATION] = IB_WC_LOC_QP_OP_ERR,
	[IRDMA_FLUSH_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[IRDMA_FLUSH_LENGTH] = IB_WC_LOC_LEN_ERR,
	[IRDMA_FLUSH_FATAL] = IB_WC_FATAL_ERR,
	[IRDMA_FLUSH_RETRIES] = IB_WC_RETRY_EXC_ERR,
	[IRDMA_FLUSH_BIND] = IB_WC_MW_BIND_ERR,
	[IRDMA_FLUSH_REMOTE_INVALID] = IB_WC_REM_INV_REQ_ERR,
	[IRDMA_FLUSH_RNR_RETRIES] = IB_WC_RNR_RETRY_EXC_ERR,
};

/* A place in a CQ's ring, and the valid bit that a new entry has there. */
struct irdma_cursor {
	const struct irdma_cqe *cqe;
	u64 valid;
};

static __always_inline struct irdma_cursor irdma_cq_cursor(const struct irdma_cq *cq)
{
	const struct irdma_cqe *ring = cq->memory.entries;

	return (struct irdma_cursor) { ring + cq->index, cq->valid };
}

static __always_inline void irdma_cursor_step(const struct irdma_cq *cq, struct irdma_cursor *at)
{
	if (unlikely(++at->cqe == (struct irdma_cqe *)cq->memory.entries + cq->desc.entries)) {
		at->cqe = cq->memory.entries;
		at->valid ^= IRDMA_VALID;
	}
}

/* Returns whether the slot is new. Only then may the rest of it be read. */
static __always_inline bool irdma_cursor_read(const struct irdma_cursor *at, u64 *header)
{
	*header = le64_to_cpu(READ_ONCE(at->cqe->header));
	if ((*header ^ at->valid) & IRDMA_VALID)
		return false;
	/* The device writes the header last. */
	dma_rmb();
	return true;
}

/* Steps over the next completion, if all of it is there. Sets @extra only if it has one. */
static __always_inline bool irdma_cursor_take(const struct irdma_cq *cq, struct irdma_cursor *at,
					      u64 *header, const struct irdma_cqe_extra **extra)
{
	struct irdma_cursor next = *at;
	u64 second;

	if (!irdma_cursor_read(&next, header))
		return false;
	irdma_cursor_step(cq, &next);

	if (unlikely(*header & IRDMA_CQE_EXTENDED)) {
		if (!irdma_cursor_read(&next, &second))
			return false;
		*extra = (const struct irdma_cqe_extra *)next.cqe;
		irdma_cursor_step(cq, &next);
	}
	*at = next;
	return true;
}

static __always_inline u32 irdma_wq_head(const struct irdma_wq *wq)
{
	/* Pairs with irdma_wq_count(). */
	return smp_load_acquire(&wq->head);
}

static __always_inline void irdma_wq_retire(struct irdma_wq *wq, u32 tail)
{
	/* Pairs with irdma_wq_limit(). */
	smp_store_release(&wq->tail, tail);
}

static bool irdma_wq_is_send(const struct irdma_wq *wq)
{
	return wq->key & irdma_wq_key(0, true);
}

static noinline struct irdma_wq *irdma_cq_look_up(struct irdma_cq *cq, u64 key)
{
	struct irdma_wq *wq = xa_load(&cq->queues, lower_32_bits(key));

	/* A QP that was destroyed or reset may have left entries behind. */
	if (!wq || wq->key != key)
		return NULL;
	cq->cache[key % IRDMA_CQ_CACHE] = wq;
	return wq;
}

static noinline void irdma_wq_distrust(struct irdma_wq *wq, u64 header)
{
	/* The poller may have flushed the request by now. */
	if (wq->state != IRDMA_WQ_LIVE)
		return;
	/* What opened the connection is no consumer's request. */
	if (!wq->tail && FIELD_GET(IRDMA_CQE_INDEX, header) < wq->opening)
		return;

	ibdev_warn_ratelimited(wq->ibqp->device, "QP %u has an impossible completion, %#llx\n",
			       wq->ibqp->qp_num, header);
	irdma_qp_condemn(to_irdma_qp(wq->ibqp));
}

/*
 * Moves @request to the send that begins at @header's index. Only unsignalled
 * sends can have finished before it without a completion of their own.
 */
static __always_inline const struct irdma_slot *irdma_find_send(const struct irdma_wq *sq,
								u64 header, u32 *request)
{
	u32 index = FIELD_GET(IRDMA_CQE_INDEX, header), head = irdma_wq_head(sq);
	const struct irdma_slot *slot;

	for (*request = sq->tail; *request != head; ++*request) {
		slot = irdma_wq_slot(sq, *request);
		if (likely(slot->start == index))
			return slot;
		if (slot->signalled)
			break;
	}
	return NULL;
}

static __always_inline bool irdma_complete_send(struct irdma_wq *sq, u64 header, struct ib_wc *wc)
{
	u32 request;
	const struct irdma_slot *slot = irdma_find_send(sq, header, &request);
	bool signalled;

	if (unlikely(!slot)) {
		irdma_wq_distrust(sq, header);
		return false;
	}

	wc->wr_id = slot->wr_id;
	wc->opcode = slot->opcode;
	wc->byte_len = slot->length;
	signalled = slot->signalled;
	irdma_wq_retire(sq, request + 1);
	return signalled;
}

static __always_inline void irdma_wc_extra(const struct irdma_cqe_extra *extra, struct ib_wc *wc)
{
	u64 header = le64_to_cpu(READ_ONCE(extra->header));
	u64 source = le64_to_cpu(READ_ONCE(extra->source));
	u16 tag = FIELD_GET(IRDMA_EXTRA_VLAN_TAG, source);

	if (header & IRDMA_EXTRA_HAS_IMMEDIATE) {
		wc->ex.imm_data = cpu_to_be32(lower_32_bits(le64_to_cpu(extra->immediate)));
		wc->wc_flags |= IB_WC_WITH_IMM;
	}
	if (header & IRDMA_EXTRA_HAS_MAC) {
		u64_to_ether_addr(FIELD_GET(IRDMA_EXTRA_MAC, source), wc->smac);
		wc->wc_flags |= IB_WC_WITH_SMAC;
	}
	if (header & IRDMA_EXTRA_HAS_VLAN) {
		wc->sl = tag >> VLAN_PRIO_SHIFT;
		wc->vlan_id = tag & VLAN_VID_MASK;
		/* A tag of VLAN 0 only carries the priority. */
		if (wc->vlan_id)
			wc->wc_flags |= IB_WC_WITH_VLAN;
	}
}

static __always_inline void irdma_wc_datagram(u64 header, u32 source, struct ib_wc *wc)
{
	wc->wc_flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = header & IRDMA_CQE_IPV4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	wc->src_qp = source & IB_QPN_MASK;
	wc->slid = 0;
	wc->sl = 0;
	wc->pkey_index = 0;
	wc->dlid_path_bits = 0;
	wc->port_num = IRDMA_PORT;
}

/* For a receive whose completion has an extra slot. */
static __always_inline bool irdma_was_write(const struct irdma_wq *rq, u64 header,
					    const struct ib_wc *wc)
{
	u8 op = FIELD_GET(IRDMA_CQE_OP, header);

	if (rq->datagram)
		return false;
	if (!rq->send_immediate)
		return wc->wc_flags & IB_WC_WITH_IMM;
	return op == IRDMA_RECV_WRITE_LAST || op == IRDMA_RECV_WRITE_ONLY;
}

/* Returns false if no receive into @capacity bytes can have ended this way. */
static __always_inline bool irdma_wc_message(const struct irdma_wq *rq, const struct irdma_cqe *cqe,
					     u64 header, const struct irdma_cqe_extra *extra,
					     u32 capacity, struct ib_wc *wc)
{
	wc->opcode = IB_WC_RECV;
	wc->byte_len = le64_get_bits(READ_ONCE(cqe->length), IRDMA_CQE_LENGTH);
	if (rq->datagram) {
		irdma_wc_datagram(header, le64_get_bits(cqe->detail, IRDMA_CQE_VALUE), wc);
		if (unlikely(wc->byte_len < sizeof(struct ib_grh)))
			return false;
	} else if (header & IRDMA_CQE_INVALIDATED) {
		wc->ex.invalidate_rkey = le64_get_bits(cqe->detail, IRDMA_CQE_VALUE);
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
	}

	if (extra) {
		irdma_wc_extra(extra, wc);
		if (irdma_was_write(rq, header, wc)) {
			wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
			return true;
		}
	}
	return wc->byte_len <= capacity;
}

static __always_inline bool irdma_complete_recv(struct irdma_wq *rq, const struct irdma_cqe *cqe,
						u64 header, const struct irdma_cqe_extra *extra,
						struct ib_wc *wc)
{
	u32 request = rq->tail;
	const struct irdma_slot *slot = irdma_wq_slot(rq, request);

	if (unlikely(request == irdma_wq_head(rq) ||
		     FIELD_GET(IRDMA_CQE_INDEX, header) >> rq->shift != (request & rq->mask) ||
		     !irdma_wc_message(rq, cqe, header, extra, slot->length, wc))) {
		irdma_wq_distrust(rq, header);
		return false;
	}

	wc->wr_id = slot->wr_id;
	irdma_wq_retire(rq, request + 1);
	return true;
}

/* Has the poller complete the queue's requests. The caller holds the CQ's lock. */
void irdma_cq_owe_flush(struct irdma_wq *wq)
{
	if (!list_empty(&wq->flushing))
		return;

	/* A consumer learns the cause of an error before its effects. */
	if (wq->code == IRDMA_FLUSH_PLAIN)
		list_add_tail(&wq->flushing, &wq->cq->flushing);
	else
		list_add(&wq->flushing, &wq->cq->flushing);
}

/* The device's one completion for all that it has flushed. */
static void irdma_see_flush(struct irdma_wq *wq, u64 header)
{
	u32 request;

	if (wq->state == IRDMA_WQ_LIVE) {
		irdma_wq_distrust(wq, header);
		return;
	}

	/* It names the first send that did not finish. */
	if (irdma_wq_is_send(wq) && irdma_find_send(wq, header, &request))
		irdma_wq_retire(wq, request);
	irdma_cq_owe_flush(wq);
}

/* Completes a queue's oldest request with an error. The code of a flush is the driver's own. */
static void irdma_fail_oldest(struct irdma_wq *wq, u16 major, u16 minor, struct ib_wc *wc)
{
	bool flushed = major == IRDMA_MAJOR_FLUSHED;
	const struct irdma_slot *slot = irdma_wq_slot(wq, wq->tail);

	*wc = (struct ib_wc) {
		.wr_id = slot->wr_id,
		.status = flushed ? irdma_flush_status[minor] : IB_WC_GENERAL_ERR,
		.opcode = irdma_wq_is_send(wq) ? slot->opcode : IB_WC_RECV,
		.vendor_err = FIELD_PREP(IRDMA_CODE_MAJOR, major) | minor,
		.qp = wq->ibqp,
	};
	irdma_wq_retire(wq, wq->tail + 1);
}

static noinline bool irdma_complete_failed(struct irdma_wq *wq, u64 header, struct ib_wc *wc)
{
	u16 major = FIELD_GET(IRDMA_CODE_MAJOR, header);
	u16 minor = FIELD_GET(IRDMA_CODE_MINOR, header);
	bool send = irdma_wq_is_send(wq);
	u32 request = wq->tail;

	trace_irdma_error_completion(to_irdma_dev(wq->ibqp->device), wq->ibqp->qp_num, send,
				     FIELD_GET(IRDMA_CQE_INDEX, header), major, minor);
	if (major == IRDMA_MAJOR_FLUSHED) {
		irdma_see_flush(wq, header);
		return false;
	}
	if (send && wq->datagram &&
	    FIELD_GET(IRDMA_MAJOR_CLASS, major) == IRDMA_MAJOR_CLASS_DROPPED)
		return irdma_complete_send(wq, header, wc);

	if (send ? !irdma_find_send(wq, header, &request) : request == irdma_wq_head(wq)) {
		irdma_wq_distrust(wq, header);
		return false;
	}
	irdma_wq_retire(wq, request);
	irdma_fail_oldest(wq, major, minor, wc);
	return true;
}

/* Returns false for an entry that gives the consumer nothing. */
static __always_inline bool irdma_complete(struct irdma_cq *cq, const struct irdma_cqe *cqe,
					   u64 header, const struct irdma_cqe_extra *extra,
					   struct ib_wc *wc)
{
	bool send = header & IRDMA_CQE_SEND;
	u64 key = irdma_wq_key(le64_to_cpu(READ_ONCE(cqe->cookie)), send);
	struct irdma_wq *wq = cq->cache[key % IRDMA_CQ_CACHE];

	if (unlikely(!wq || wq->key != key)) {
		wq = irdma_cq_look_up(cq, key);
		if (!wq)
			return false;
	}

	wc->qp = wq->ibqp;
	wc->status = IB_WC_SUCCESS;
	wc->vendor_err = 0;
	wc->wc_flags = 0;
	if (unlikely(header & IRDMA_CQE_FAILED))
		return irdma_complete_failed(wq, header, wc);
	return send ? irdma_complete_send(wq, header, wc) :
		      irdma_complete_recv(wq, cqe, header, extra, wc);
}

static bool irdma_cq_is_empty(const struct irdma_cq *cq)
{
	struct irdma_cursor at = irdma_cq_cursor(cq);
	const struct irdma_cqe_extra *extra;
	u64 header;

	return !irdma_cursor_take(cq, &at, &header, &extra);
}

/* Only for a ring that has been found empty, since it may hold earlier completions. */
static noinline int irdma_cq_flush(struct irdma_cq *cq, int max, struct ib_wc *wc)
{
	struct irdma_wq *wq, *next;
	int count = 0;

	list_for_each_entry_safe(wq, next, &cq->flushing, flushing) {
		for (; wq->tail != irdma_wq_head(wq); wq->code = IRDMA_FLUSH_PLAIN) {
			if (count == max)
				return count;
			irdma_fail_oldest(wq, IRDMA_MAJOR_FLUSHED, wq->code, &wc[count++]);
		}
		wq->code = IRDMA_FLUSH_PLAIN;
		list_del_init(&wq->flushing);
	}
	return count;
}

static __always_inline void irdma_cq_consume(struct irdma_cq *cq, const struct irdma_cursor *at)
{
	cq->index = at->cqe - (struct irdma_cqe *)cq->memory.entries;
	cq->valid = at->valid;
	/* The entries are read before the device may write them again. */
	dma_rmb();
	WRITE_ONCE(cq->shadow->consumed, cpu_to_le64(cq->index));
}

int irdma_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct irdma_cq *cq = to_irdma_cq(ibcq);
	struct ib_wc *next = wc, *end = wc + max;
	struct irdma_cursor at;
	unsigned long flags;
	u32 ignored = 0;

	spin_lock_irqsave(&cq->lock, flags);
	for (at = irdma_cq_cursor(cq); next < end;) {
		const struct irdma_cqe_extra *extra = NULL;
		const struct irdma_cqe *cqe = at.cqe;
		u64 header;

		if (!irdma_cursor_take(cq, &at, &header, &extra))
			break;
		if (likely(irdma_complete(cq, cqe, header, extra, next)))
			next++;
		else if (++ignored > cq->desc.entries)
			break;	/* A device must not keep this CPU forever. */
	}
	if (next != wc || ignored)
		irdma_cq_consume(cq, &at);

	if (unlikely(!list_empty(&cq->flushing)) && next < end)
		next += irdma_cq_flush(cq, end - next, next);
	spin_unlock_irqrestore(&cq->lock, flags);
	return next - wc;
}

int irdma_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct irdma_dev *dev = to_irdma_dev(ibcq->device);
	struct irdma_cq *cq = to_irdma_cq(ibcq);
	u32 wanted = IRDMA_ARM_SOLICITED;
	unsigned long irq_flags;
	bool missed;

	if ((flags & IB_CQ_SOLICITED_MASK) != IB_CQ_SOLICITED)
		wanted |= IRDMA_ARM_ANY;

	spin_lock_irqsave(&cq->lock, irq_flags);
	if (wanted & ~READ_ONCE(cq->armed)) {
		WRITE_ONCE(cq->wants_events, true);
		WRITE_ONCE(cq->armed, wanted);
		WRITE_ONCE(cq->shadow->arm,
			   cpu_to_le64(wanted | FIELD_PREP(IRDMA_ARM_SEQUENCE, ++cq->arms)));
		if (!irdma_has_failed(dev))
			writel(cq->desc.id, cq->doorbell);
	}

	missed = (flags & IB_CQ_REPORT_MISSED_EVENTS) &&
		 (!irdma_cq_is_empty(cq) || !list_empty(&cq->flushing));
	spin_unlock_irqrestore(&cq->lock, irq_flags);
	return missed;
}

int irdma_cq_attach(struct irdma_wq *wq)
{
	return xa_insert(&wq->cq->queues, lower_32_bits(wq->key), wq, GFP_KERNEL);
}

/* Also for a queue that was never attached. Its entries in the ring will match nothing. */
void irdma_cq_detach(struct irdma_wq *wq)
{
	struct irdma_cq *cq = wq->cq;

	xa_erase(&cq->queues, lower_32_bits(wq->key));

	/* Whoever has found the queue holds the lock until it is done with it. */
	spin_lock_irq(&cq->lock);
	cq->cache[wq->key % IRDMA_CQ_CACHE] = NULL;
	list_del_init(&wq->flushing);
	spin_unlock_irq(&cq->lock);
}
