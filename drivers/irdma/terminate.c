// SPDX-License-Identifier: GPL-2.0-only
/* Terminate messages (RFC 5040, 4.8), which the device leaves to the host. */

#include "iwarp.h"

/* The first two bytes of the message: layer, error type and error code. */
enum irdma_cause {
	IRDMA_RDMAP_STAG = 0x0100,
	IRDMA_RDMAP_BOUNDS = 0x0101,
	IRDMA_RDMAP_RIGHTS = 0x0102,
	IRDMA_RDMAP_FOREIGN_STAG = 0x0103,
	IRDMA_RDMAP_WRAP = 0x0104,
	IRDMA_RDMAP_CANNOT_INVALIDATE = 0x0109,
	IRDMA_RDMAP_VERSION = 0x0205,
	IRDMA_RDMAP_OPCODE = 0x0206,
	IRDMA_RDMAP_UNSPECIFIED = 0x02ff,
	IRDMA_DDP_CATASTROPHE = 0x1000,
	IRDMA_TAGGED_STAG = 0x1100,
	IRDMA_TAGGED_BOUNDS = 0x1101,
	IRDMA_TAGGED_FOREIGN_STAG = 0x1102,
	IRDMA_TAGGED_WRAP = 0x1103,
	IRDMA_TAGGED_VERSION = 0x1104,
	IRDMA_UNTAGGED_QUEUE = 0x1201,
	IRDMA_UNTAGGED_NO_BUFFER = 0x1202,
	IRDMA_UNTAGGED_MSN = 0x1203,
	IRDMA_UNTAGGED_OFFSET = 0x1204,
	IRDMA_UNTAGGED_TOO_LONG = 0x1205,
	IRDMA_UNTAGGED_VERSION = 0x1206,
	IRDMA_MPA_CRC = 0x2002,
	IRDMA_MPA_MARKER = 0x2003,
};

#define IRDMA_CAUSE_LAYER	0xf0	/* of the first byte; 0 is RDMAP */

/* The third byte says what follows the four. */
#define IRDMA_QUOTES_LENGTH	0x80
#define IRDMA_QUOTES_DDP	0x40
#define IRDMA_QUOTES_READ	0x20
#define IRDMA_CONTROL_BYTES	4

/* An FPDU: its length, then the control bytes of DDP and RDMAP with the rest of the header. */
#define IRDMA_LENGTH_BYTES	2
#define IRDMA_DDP_IS_TAGGED	0x80
#define IRDMA_RDMAP_OP		0x0f
#define IRDMA_RDMAP_READ	1
#define IRDMA_RDMAP_SEND_INV	4
#define IRDMA_RDMAP_SEND_SE_INV	6
#define IRDMA_TAGGED_BYTES	14
#define IRDMA_UNTAGGED_BYTES	18
#define IRDMA_READ_BYTES	28

/**
 * struct irdma_verdict - what an event leads to
 * @event: the enum irdma_ae
 * @cause: what the peer is told
 * @if_tagged: or, if not 0, this for a tagged FPDU
 * @code: the enum irdma_flush_code of the request at fault
 */
struct irdma_verdict {
	u16 event;
	u16 cause;
	u16 if_tagged;
	u8 code;
};

/* The last is for all other events. */
static const struct irdma_verdict irdma_verdicts[] = {
	{ IRDMA_AE_STAG_FREE, IRDMA_RDMAP_STAG, IRDMA_TAGGED_STAG, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_INVALID, IRDMA_RDMAP_STAG, IRDMA_TAGGED_STAG, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_KEY, IRDMA_RDMAP_STAG, IRDMA_TAGGED_STAG, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_INDEX, IRDMA_RDMAP_STAG, IRDMA_TAGGED_STAG, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_ZERO, IRDMA_RDMAP_STAG, IRDMA_TAGGED_STAG, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_OTHER_QP, IRDMA_RDMAP_FOREIGN_STAG, IRDMA_TAGGED_FOREIGN_STAG,
	  IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_OTHER_PD, IRDMA_RDMAP_FOREIGN_STAG, IRDMA_TAGGED_FOREIGN_STAG,
	  IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_BOUNDS, IRDMA_RDMAP_BOUNDS, IRDMA_TAGGED_BOUNDS, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_WRAP, IRDMA_RDMAP_WRAP, IRDMA_TAGGED_WRAP, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_STAG_RIGHTS, IRDMA_RDMAP_RIGHTS, 0, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_NOT_PRIVILEGED, IRDMA_RDMAP_RIGHTS, 0, IRDMA_FLUSH_PROTECTION },
	{ IRDMA_AE_INV_NOT_REMOTE, IRDMA_RDMAP_RIGHTS, 0, IRDMA_FLUSH_REMOTE_ACCESS },
	{ IRDMA_AE_RECV_TOO_LONG, IRDMA_UNTAGGED_TOO_LONG, 0, IRDMA_FLUSH_LENGTH },
	{ IRDMA_AE_RECV_OFFSET, IRDMA_UNTAGGED_OFFSET, 0, IRDMA_FLUSH_PLAIN },
	{ IRDMA_AE_DDP_MSN, IRDMA_UNTAGGED_MSN, 0, IRDMA_FLUSH_PLAIN },
	{ IRDMA_AE_DDP_QUEUE, IRDMA_UNTAGGED_QUEUE, 0, IRDMA_FLUSH_PLAIN },
	{ IRDMA_AE_DDP_NO_BUFFER, IRDMA_UNTAGGED_NO_BUFFER, 0, IRDMA_FLUSH_REMOTE_OPERATION },
	{ IRDMA_AE_TOO_MANY_READS_IN, IRDMA_UNTAGGED_NO_BUFFER, 0, IRDMA_FLUSH_FATAL },
	{ IRDMA_AE_DDP_VERSION, IRDMA_UNTAGGED_VERSION, IRDMA_TAGGED_VERSION, IRDMA_FLUSH_PLAIN },
	{ IRDMA_AE_DDP_NOT_LAST, IRDMA_DDP_CATASTROPHE, 0, IRDMA_FLUSH_FATAL },
	{ IRDMA_AE_PACKET_TOO_SHORT, IRDMA_DDP_CATASTROPHE, 0, IRDMA_FLUSH_LENGTH },
	{ IRDMA_AE_QP_FATAL, IRDMA_DDP_CATASTROPHE, 0, IRDMA_FLUSH_FATAL },
	{ IRDMA_AE_RDMAP_VERSION, IRDMA_RDMAP_VERSION, 0, IRDMA_FLUSH_PLAIN },
	{ IRDMA_AE_PACKET_OPCODE, IRDMA_RDMAP_OPCODE, 0, IRDMA_FLUSH_FATAL },
	{ IRDMA_AE_BAD_CRC, IRDMA_MPA_CRC, 0, IRDMA_FLUSH_PLAIN },
	{ IRDMA_AE_MARKER, IRDMA_MPA_MARKER, 0, IRDMA_FLUSH_PLAIN },
	{ IRDMA_AE_RETRIES, IRDMA_RDMAP_UNSPECIFIED, 0, IRDMA_FLUSH_RETRIES },
	{ 0, IRDMA_RDMAP_UNSPECIFIED, 0, IRDMA_FLUSH_FATAL },
};

/* Returns how many bytes of the FPDU at fault the device has kept. */
static u32 irdma_culprit(const struct irdma_q2 *q2, const struct irdma_event *event,
			 const u8 **fpdu)
{
	struct irdma_packet packet;
	u32 claimed;

	if (!event->has_frame || !irdma_parse_excerpt(&packet, q2->frame, sizeof(q2->frame)) ||
	    packet.length < IRDMA_LENGTH_BYTES + IRDMA_TAGGED_BYTES)
		return 0;

	*fpdu = packet.data;
	claimed = IRDMA_LENGTH_BYTES + (packet.data[0] << 8 | packet.data[1]);
	return min(packet.length, claimed);
}

/* Copies those of the FPDU's headers that are whole. Returns their length. */
static u32 irdma_quote(u8 *message, const u8 *fpdu, u32 kept, bool tagged, u8 op)
{
	u32 bytes = IRDMA_LENGTH_BYTES + (tagged ? IRDMA_TAGGED_BYTES : IRDMA_UNTAGGED_BYTES);

	if (kept < bytes)
		return 0;

	message[2] = IRDMA_QUOTES_LENGTH | IRDMA_QUOTES_DDP;
	if (!tagged && op == IRDMA_RDMAP_READ && kept >= bytes + IRDMA_READ_BYTES) {
		message[2] |= IRDMA_QUOTES_READ;
		bytes += IRDMA_READ_BYTES;
	}
	memcpy(message + IRDMA_CONTROL_BYTES, fpdu, bytes);
	return bytes;
}

static struct irdma_fault irdma_verdict_fault(const struct irdma_verdict *verdict,
					      const struct irdma_event *event)
{
	bool access = verdict->code == IRDMA_FLUSH_PROTECTION ||
		      verdict->code == IRDMA_FLUSH_REMOTE_ACCESS ||
		      event->code == IRDMA_AE_RECV_TOO_LONG;
	u8 source = event->source & IRDMA_SOURCE_QP_MASK;

	return (struct irdma_fault) {
		.event = access ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_FATAL,
		.sq_code = source == IRDMA_SOURCE_SQ ? verdict->code : IRDMA_FLUSH_PLAIN,
		.rq_code = source == IRDMA_SOURCE_RQ ? verdict->code : IRDMA_FLUSH_PLAIN,
		.has_rqe = source == IRDMA_SOURCE_RQ,
		.rqe = source == IRDMA_SOURCE_RQ ? event->wqe : 0,
	};
}

/* Writes the message for an error, and what it means for the QP. Returns the message's length. */
u32 irdma_terminate_compose(struct irdma_q2 *q2, const struct irdma_event *event,
			    struct irdma_fault *fault)
{
	const struct irdma_verdict *verdict = irdma_verdicts;
	const u8 *fpdu = NULL;
	u32 kept = irdma_culprit(q2, event, &fpdu);
	bool tagged = kept && (fpdu[IRDMA_LENGTH_BYTES] & IRDMA_DDP_IS_TAGGED);
	u8 op = kept ? fpdu[IRDMA_LENGTH_BYTES + 1] & IRDMA_RDMAP_OP : 0;
	u16 cause;

	while (verdict->event && verdict->event != event->code)
		verdict++;
	*fault = irdma_verdict_fault(verdict, event);

	cause = tagged && verdict->if_tagged ? verdict->if_tagged : verdict->cause;
	if ((cause == IRDMA_RDMAP_STAG || cause == IRDMA_RDMAP_FOREIGN_STAG) &&
	    (op == IRDMA_RDMAP_SEND_INV || op == IRDMA_RDMAP_SEND_SE_INV))
		cause = IRDMA_RDMAP_CANNOT_INVALIDATE;

	memset(q2->terminate, 0, sizeof(q2->terminate));
	q2->terminate[0] = cause >> 8;
	q2->terminate[1] = cause & 0xff;
	return IRDMA_CONTROL_BYTES + irdma_quote(q2->terminate, fpdu, kept, tagged, op);
}

/*
 * Whether the peer's message leaves nothing to close in order: RDMAP has objected to a
 * request of this end's. One that cannot be read is no better, and gets no answer.
 */
bool irdma_terminate_is_final(const struct irdma_q2 *q2, const struct irdma_event *event)
{
	u32 start = IRDMA_LENGTH_BYTES + IRDMA_UNTAGGED_BYTES;
	const u8 *fpdu = NULL;

	if (irdma_culprit(q2, event, &fpdu) < start + IRDMA_CONTROL_BYTES)
		return true;
	return fpdu[start] && !(fpdu[start] & IRDMA_CAUSE_LAYER);
}
