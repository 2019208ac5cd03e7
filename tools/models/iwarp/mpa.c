// SPDX-License-Identifier: GPL-2.0-only
/* Between the TCP stream and FPDUs: cutting them on purpose, and diverting those that come cut. */
#include "internal.h"

/* A prime, so that the cuts visit every place in FPDUs of one size. */
#define CUT_STRIDE	7919

u32 iwarp_mpa_room(const struct iwarp_qp *qp, bool tagged)
{
	return iwarp_tcp_room(qp) / 4 * 4 - IWARP_LENGTH_LEN - IWARP_CRC_LEN -
	       (tagged ? IWARP_TAGGED_LEN : IWARP_UNTAGGED_LEN);
}

void iwarp_mpa_send(struct iwarp_qp *qp, struct iwarp_fpdu *fpdu)
{
	const struct iwarp_ops *ops = qp->engine->ops;
	u8 bytes[IWARP_MAX_MSS];
	u32 size, cut = 0;

	fpdu->ddp_version = IWARP_VERSION;
	fpdu->rdmap_version = IWARP_VERSION;
	size = iwarp_fpdu_build(fpdu, bytes);
	qp->engine->count.tx_fpdus++;
	if (ops->splits && ops->splits(qp->priv)) {
		/* Never inside the length field, where the kernel's irdma reads past a segment. */
		cut = 2 + qp->mpa.splits++ * CUT_STRIDE % (size / 2 - 1) * 2;
		qp->engine->count.tx_splits++;
		iwarp_tcp_queue(qp, bytes, cut, qp->mpa.splits > 1);
	}
	iwarp_tcp_queue(qp, bytes + cut, size - cut, false);
}

static struct iwarp_segment without(const struct iwarp_segment *segment, u32 skip)
{
	struct iwarp_segment rest = *segment;

	rest.seq += skip;
	rest.payload += skip;
	rest.len -= skip;
	return rest;
}

/* The size of the FPDU that @bytes starts with, or 0 if that is not whole. */
static u32 whole_size(const u8 *bytes, u32 len)
{
	u32 size = len < IWARP_LENGTH_LEN ? 0 : iwarp_fpdu_size(load_be(bytes, IWARP_LENGTH_LEN));

	return size <= len ? size : 0;
}

static void take_fpdu(struct iwarp_qp *qp, const struct iwarp_segment *at)
{
	struct iwarp_event event = { .origin = IWARP_IN_FPDU, .segment = at };
	struct iwarp_fpdu fpdu;

	qp->engine->count.rx_fpdus++;
	if (!qp->attr.ignore_crc && !iwarp_fpdu_crc_is_good(at->payload)) {
		event.type = IWARP_EVENT_CRC;
		event.why = "the CRC is wrong";
	} else if (!iwarp_fpdu_parse(&fpdu, at->payload)) {
		event.type = IWARP_EVENT_TOO_SHORT;
		event.why = "the FPDU is shorter than its header";
	} else {
		iwarp_inbound(qp, &fpdu, at);
		return;
	}
	iwarp_fail(qp, &event);
}

/* Returns what is left of the segment after its whole FPDUs. */
static struct iwarp_segment take_fpdus(struct iwarp_qp *qp, struct iwarp_segment rest)
{
	for (u32 size; !qp->halted && (size = whole_size(rest.payload, rest.len));) {
		take_fpdu(qp, &rest);
		qp->mpa.next += size;
		rest = without(&rest, size);
	}
	return rest;
}

/* Only to know, when FIN comes, whether the host can ever return all that it holds. */
static void follow(struct iwarp_mpa *mpa, const u8 *bytes, u32 len)
{
	for (u32 step; len; bytes += step, len -= step) {
		step = mpa->missing ? MIN(len, mpa->missing) : 1;
		if (mpa->missing) {
			mpa->missing -= step;
			continue;
		}
		mpa->length = (u16)(mpa->length << 8 | *bytes);
		mpa->length_bytes = (mpa->length_bytes + 1) % IWARP_LENGTH_LEN;
		if (!mpa->length_bytes)
			mpa->missing = iwarp_fpdu_size(mpa->length) - IWARP_LENGTH_LEN;
	}
}

bool iwarp_mpa_is_cut_short(const struct iwarp_qp *qp)
{
	return qp->mpa.held && (qp->mpa.length_bytes || qp->mpa.missing);
}

u32 iwarp_mpa_arrived(struct iwarp_qp *qp, const struct iwarp_segment *segment, u32 skip)
{
	struct iwarp_segment rest = without(segment, skip);
	struct iwarp_mpa *mpa = &qp->mpa;
	u32 fresh = rest.len;

	if (!qp->halted && qp->tcp.fin_queued)
		iwarp_end(qp, IWARP_EVENT_BAD_CLOSE, "data has come after the close");
	if (!mpa->held) {
		rest = take_fpdus(qp, rest);
		mpa->first = mpa->next;
	}
	if (qp->halted || !rest.len)
		return fresh;
	if (!iwarp_tcp_window(qp) ||
	    !qp->engine->ops->divert(qp->priv, mpa->held ? &rest : segment, mpa->first)) {
		qp->engine->count.drop_no_room++;
		return fresh - rest.len;
	}
	qp->engine->count.rx_diverted++;
	mpa->held += rest.len;
	follow(mpa, rest.payload, rest.len);
	return fresh;
}

bool iwarp_mpa_returned(struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	u32 whole = 0;

	/* The host may not have heard yet. */
	if (qp->halted)
		return true;
	for (u32 size; (size = whole_size(segment->payload + whole, segment->len - whole));)
		whole += size;
	if (segment->seq != qp->mpa.next || !whole || whole != segment->len || whole > qp->mpa.held)
		return false;
	qp->engine->count.rx_returned++;
	qp->mpa.held -= whole;
	take_fpdus(qp, *segment);
	qp->tcp.ack_due |= qp->tcp.advertised < qp->attr.recv_window / 2;
	return true;
}
