// SPDX-License-Identifier: GPL-2.0-only
/*
 * The RC requester's side of responses: what they confirm, and when to go back and send
 * again. This runs under both locks. While a PSN is outstanding, the request at s_acked
 * is the one that holds s_last_psn + 1.
 */

#include "qp.h"

static u32 outstanding(const struct rvt_qp *qp)
{
	return (qp->s_sending_hpsn - qp->s_last_psn) & HFI2_BTH_PSN;
}

static void set_deadline(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	own->deadline = jiffies + qp->timeout_jiffies + own->dev->rdi.busy_jiffies;
}

static void start_timer(struct rvt_qp *qp)
{
	qp->s_flags |= RVT_S_TIMER;
	mod_timer(&qp->s_timer, hfi2_qp(qp)->deadline);
}

/*
 * Under s_lock, when the oldest outstanding packet leaves. To start and stop a timer for
 * each message would cost more than the message does. So traffic only moves the deadline,
 * and the timer looks at that when it goes off. A timeout of 0 means never.
 */
void hfi2_rc_watch(struct rvt_qp *qp)
{
	set_deadline(qp);
	if (unlikely(!(qp->s_flags & RVT_S_TIMER)) && qp->timeout)
		start_timer(qp);
}

static void give_up(struct rvt_qp *qp, enum ib_wc_status status)
{
	hfi2_qp(qp)->status = status;
	hfi2_qp_error(qp, IB_WC_WR_FLUSH_ERR);
}

static void resume_at_oldest(struct rvt_qp *qp)
{
	qp->s_cur = qp->s_acked;
	if (hfi2_psn_diff(qp->s_psn, qp->s_last_psn) != 1) {
		qp->s_psn = qp->s_last_psn + 1;
		hfi2_qp(qp)->asked_psn = qp->s_last_psn;
		hfi2_qp(qp)->rewound = true;
	}
}

static void go_back(struct rvt_qp *qp)
{
	hfi2_qp_port(qp)->rvp.n_rc_resends += hfi2_psn_diff(qp->s_psn, qp->s_last_psn + 1);
	resume_at_oldest(qp);
}

static void retry(struct rvt_qp *qp)
{
	if (qp->s_retry) {
		qp->s_retry--;
	} else if (qp->s_mig_state == IB_MIG_ARMED) {
		hfi2_migrate(qp);
		qp->s_retry = qp->s_retry_cnt;
	} else {
		give_up(qp, IB_WC_RETRY_EXC_ERR);
		return;
	}

	go_back(qp);
	/* The send queue may stay full for good, and the retries must run out then too. */
	hfi2_rc_watch(qp);
}

/* rdmavt's timer has gone off. It schedules the QP after this. */
void hfi2_rc_timeout(struct rvt_qp *qp, u32 psn, int wait)
{
	bool waiting = outstanding(qp) && qp->timeout && !(qp->s_flags & RVT_S_WAIT_RNR);

	if (waiting && time_after_eq(jiffies, hfi2_qp(qp)->deadline)) {
		retry(qp);
		return;
	}

	/* rdmavt has counted a timeout, and this was none. */
	hfi2_qp_port(qp)->rvp.n_rc_timeouts--;
	if (waiting)
		start_timer(qp);
}

static void note_progress(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	qp->s_retry = qp->s_retry_cnt;
	qp->s_rnr_retry = qp->s_rnr_retry_cnt;
	own->recovering = false;

	/* What has arrived is not in the chip, so SDMA cannot pass it. */
	if (!outstanding(qp))
		own->requests.in_pio = false;
	else
		hfi2_rc_watch(qp);

	/* The answer to an earlier try can pass the current one. */
	if (hfi2_psn_diff(qp->s_psn, qp->s_last_psn) <= 1)
		resume_at_oldest(qp);
}

/* Local operations have no PSN, and are done when the request ahead of them is. */
static void pass_request(struct rvt_qp *qp)
{
	do {
		qp->s_acked = rvt_qp_swqe_incr(qp, qp->s_acked);
	} while (qp->s_acked != qp->s_tail &&
		 unlikely(hfi2_wqe_is_local(rvt_get_swqe_ptr(qp, qp->s_acked))));
}

/*
 * The peer has executed the next @count PSNs, all of them outstanding. Returns false if
 * a read or an atomic is among them, since its response is then lost.
 */
static bool confirm(struct rvt_qp *qp, u32 count)
{
	u32 left = count;

	while (left) {
		struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp, qp->s_acked);
		u32 rest = (wqe->lpsn - qp->s_last_psn) & HFI2_BTH_PSN;
		u32 step = min(left, rest);

		if (unlikely(hfi2_wqe_fetches(wqe)))
			break;

		qp->s_last_psn += step;
		left -= step;
		if (step == rest)
			pass_request(qp);
	}

	if (left != count)
		note_progress(qp);
	return !left;
}

/* Every response behind a lost one shows the gap. Only the first may cost a retry. */
static noinline void response_lost(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (own->recovering)
		return;

	own->recovering = true;
	hfi2_qp_port(qp)->rvp.n_rdma_seq++;
	retry(qp);
}

static void wait_for_receive(struct rvt_qp *qp, u32 aeth)
{
	hfi2_qp_port(qp)->rvp.n_rnr_naks++;
	if (qp->s_flags & RVT_S_WAIT_RNR)
		return;

	if (!qp->s_rnr_retry) {
		give_up(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}

	/* Seven means without end. */
	if (qp->s_rnr_retry_cnt != 7)
		qp->s_rnr_retry--;
	qp->s_retry = qp->s_retry_cnt;
	go_back(qp);
	rvt_add_rnr_timer(qp, aeth);
}

static noinline void take_nak(struct rvt_qp *qp, u32 aeth)
{
	static const u8 statuses[] = {
		[HFI2_NAK_INVALID - HFI2_AETH_NAK] = IB_WC_REM_INV_REQ_ERR,
		[HFI2_NAK_ACCESS - HFI2_AETH_NAK] = IB_WC_REM_ACCESS_ERR,
		[HFI2_NAK_OPERATION - HFI2_AETH_NAK] = IB_WC_REM_OP_ERR,
	};
	struct rvt_ibport *counters = &hfi2_qp_port(qp)->rvp;
	u8 syndrome = aeth >> HFI2_AETH_SHIFT;

	if ((syndrome & HFI2_AETH_TYPE) == HFI2_AETH_RNR) {
		wait_for_receive(qp, aeth);
	} else if (syndrome == HFI2_NAK_SEQUENCE) {
		counters->n_seq_naks++;
		retry(qp);
	} else {
		counters->n_other_naks++;
		give_up(qp, statuses[syndrome - HFI2_AETH_NAK]);
	}
}

static bool is_known_nak(u32 aeth)
{
	u8 syndrome = aeth >> HFI2_AETH_SHIFT;

	return (syndrome & HFI2_AETH_TYPE) == HFI2_AETH_RNR ||
	       (syndrome >= HFI2_NAK_SEQUENCE && syndrome <= HFI2_NAK_OPERATION);
}

/* The PSN alone places the data: after a retry, a first response can be anywhere in a read. */
static enum ib_wc_status take_data(struct rvt_qp *qp, struct rvt_swqe *wqe,
				   const struct hfi2_packet *packet)
{
	u32 index = (qp->s_last_psn + 1 - wqe->psn) & HFI2_BTH_PSN;
	bool last = index == wqe->lpsn - wqe->psn;

	if (wqe->wr.opcode != IB_WR_RDMA_READ)
		return IB_WC_BAD_RESP_ERR;
	if (last != !!(packet->traits & HFI2_IS_LAST) ||
	    packet->length != (last ? wqe->length - (index << qp->log_pmtu) : qp->pmtu))
		return IB_WC_LOC_LEN_ERR;

	if (!index)
		hfi2_wqe_data(&qp->s_rdma_read_sge, wqe);
	rvt_copy_sge(qp, &qp->s_rdma_read_sge, (void *)packet->payload, packet->length, false,
		     false);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status take_original(struct rvt_swqe *wqe, const struct hfi2_packet *packet)
{
	const struct hfi2_atomic_ack *ack = hfi2_extension(packet);

	if (!hfi2_wqe_is_atomic(wqe))
		return IB_WC_BAD_RESP_ERR;

	*(u64 *)wqe->sg_list[0].vaddr = be64_to_cpu(ack->original);
	return IB_WC_SUCCESS;
}

/* The packet has the oldest outstanding PSN. */
static void take_fetched(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp, qp->s_acked);
	enum ib_wc_status status;

	status = packet->traits & HFI2_IS_DATA ? take_data(qp, wqe, packet) :
						 take_original(wqe, packet);
	if (unlikely(status != IB_WC_SUCCESS)) {
		give_up(qp, status);
		return;
	}

	qp->s_last_psn++;
	if (packet->traits & HFI2_IS_LAST) {
		qp->s_num_rd_atomic--;
		pass_request(qp);
	}
	note_progress(qp);
}

static void take_response(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	u32 count = (hfi2_packet_psn(packet) - qp->s_last_psn) & HFI2_BTH_PSN;
	bool plain = packet->traits & HFI2_IS_ACK;
	bool nak = false;
	u32 aeth = 0;

	/* Stale, or for a packet that we have not sent. */
	if (unlikely(count > outstanding(qp)))
		return;

	if (packet->traits & HFI2_HAS_AETH) {
		aeth = be32_to_cpup(hfi2_extension(packet));
		nak = (aeth >> HFI2_AETH_SHIFT & HFI2_AETH_TYPE) != HFI2_AETH_ACK;
		if (likely(!nak)) {
			this_cpu_inc(*hfi2_qp_port(qp)->rvp.rc_acks);
			rvt_get_credit(qp, aeth);
		} else if (!plain || !is_known_nak(aeth)) {
			return;
		}
	}

	/* The last ACK again, which can still bring credits. */
	if (unlikely(!count))
		return;

	/* Any response confirms what came before it. */
	if (unlikely(!confirm(qp, plain && !nak ? count : count - 1)))
		response_lost(qp);
	else if (unlikely(nak))
		take_nak(qp, aeth);
	else if (!plain)
		take_fetched(qp, packet);
}

/* Under r_lock. */
void hfi2_rc_response(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	spin_lock(&qp->s_lock);
	if (likely(hfi2_qp_can(qp, RVT_PROCESS_SEND_OK) && !hfi2_qp(qp)->faulted)) {
		take_response(qp, packet);
		hfi2_retire(qp);
		if (unlikely(qp->s_last != qp->s_acked))
			this_cpu_inc(*hfi2_qp_port(qp)->rvp.rc_delayed_comp);
		if (hfi2_has_unsent(qp))
			hfi2_send_locked(qp);
	}
	spin_unlock(&qp->s_lock);
}
