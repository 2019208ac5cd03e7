/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the transports share. rdmavt owns the QP, its rings and its locks, which nest
 * as r_lock, s_lock, and then those of the chip's queues. The state and the attributes
 * change only under both, so either one keeps them still.
 *
 * The send ring's indices follow each other in this order:
 *
 * s_last	the oldest request without a completion
 * s_acked	the oldest that the peer has not confirmed, or on UC and UD, not sent
 * s_cur	the one that holds s_psn, the next packet to send; a retry moves both back
 * s_tail	the oldest that has never been started
 * s_head	where the next is posted
 *
 * s_last_psn is the newest PSN that the peer has confirmed, and s_sending_hpsn the newest
 * that it can have seen. A request's priv counts the packets that SDMA must have
 * finished before the request can complete.
 */
#ifndef HFI2_QP_H
#define HFI2_QP_H

#include "hfi2.h"
#include "parse.h"

#define HFI2_MAX_MESSAGE	0x80000000U
/* Reads and atomics that a peer may have outstanding. */
#define HFI2_MAX_REPLIES	16

enum hfi2_route {
	HFI2_ROUTE_WIRE,
	HFI2_ROUTE_LOCAL,	/* to the port's own LID */
	HFI2_ROUTE_NO_VL,
	HFI2_ROUTE_BAD_PKEY,
};

/* An address, as headers that are ready to be copied. */
struct hfi2_path {
	struct hfi2_lrh lrh;
	struct hfi2_bth bth;
	int epoch;		/* of struct hfi2_verbs, when this was worked out */
	struct hfi2_port *port;
	enum hfi2_route route;
	u16 dlid;
	u8 sc;
	u8 vl;
	u8 rate;
	bool global;
	struct hfi2_grh grh;
};

/* Packets that must not pass each other, though PIO and SDMA would let them. */
struct hfi2_stream {
	unsigned long dma_mark;	/* dma_queued, after the last that went by SDMA */
	u64 ticket;		/* of the last that went by PIO */
	bool in_pio;		/* which may still be in the chip */
};

struct hfi2_atomic_result {
	u64 original;
	u32 psn;
	bool valid;
};

struct hfi2_qp {
	struct rvt_qp *qp;
	struct hfi2_dev *dev;
	struct work_struct work;
	struct hfi2_waiter waiter;
	bool woken;			/* without a lock: @waiter has left its queue */

	/* Under both locks. */
	u16 peer_lid;

	/* Under s_lock. */
	struct hfi2_path path;		/* on UD, that of the current request */
	struct hfi2_stream requests;
	struct hfi2_stream replies;
	struct hfi2_port *lane_port;	/* where the streams' packets went */
	u8 lane_vl;
	unsigned long dma_queued;
	unsigned long dma_done;
	unsigned long deadline;		/* for the peer to confirm something, in jiffies */
	unsigned long events;		/* a bit for each ib_event_type that @work is to raise */
	u32 asked_psn;			/* of the last packet that asked for an ACK */
	enum ib_wc_status status;	/* what a flush gives the request at s_acked */
	bool blocked;			/* @waiter is in a queue */
	bool faulted;			/* @work is to move the QP to the error state */
	bool looping;			/* someone is delivering a local packet of ours */
	bool rewound;			/* s_sge does not match s_psn */
	bool recovering;		/* a missing response has been asked for again */

	/* Under r_lock. */
	struct rvt_sge_state cursor;	/* moves through r_sge, which keeps the references */
	u32 room;			/* bytes left at @cursor */
	u8 inbound;			/* HFI2_IS_SEND or HFI2_IS_WRITE inside a message */
	u8 acks_owed;
	u8 next_result;
	struct hfi2_atomic_result results[HFI2_MAX_REPLIES];
};

/* The packets that a QP sends while it holds s_lock once. */
struct hfi2_burst {
	struct hfi2_tx tx;
	bool unkicked;		/* SDMA has not been told of the last packets */
	bool may_loop;		/* the sender holds no other lock of a QP */
	bool looped;		/* this CPU's buffer has a local packet to deliver */
};

/* A packet on its way from one QP of a port to another. Each CPU has room for one. */
struct hfi2_loop {
	struct hfi2_port *port;		/* NULL while it is free */
	struct hfi2_rx rx;
	u8 header[HFI2_WIRE_MAX_HEADER] __aligned(8);
	u8 payload[HFI2_WIRE_MAX_PAYLOAD];
};

enum hfi2_verdict {
	HFI2_ACCEPTED,
	HFI2_NO_RECEIVE,
	HFI2_INVALID,
	HFI2_TOO_LONG,
	HFI2_NO_ACCESS,
	HFI2_BAD_RECEIVE,	/* rdmavt has completed it with an error */
};

static inline struct hfi2_qp *hfi2_qp(const struct rvt_qp *qp)
{
	return qp->priv;
}

static inline struct hfi2_port *hfi2_qp_port(const struct rvt_qp *qp)
{
	return &hfi2_qp(qp)->dev->ports[qp->port_num - 1];
}

static inline bool hfi2_qp_can(const struct rvt_qp *qp, int operations)
{
	return ib_rvt_state_ops[qp->state] & operations;
}

static inline bool hfi2_has_unsent(const struct rvt_qp *qp)
{
	/* Pairs with the barrier with which rdmavt publishes a request. */
	return qp->s_cur != smp_load_acquire(&qp->s_head);
}

/* Negative if @a comes before @b. Only the low 31 bits of either count. */
static inline s32 hfi2_psn_diff(u32 a, u32 b)
{
	return (s32)((a - b) << 1) >> 1;
}

static inline u32 hfi2_packet_psn(const struct hfi2_packet *packet)
{
	return be32_to_cpu(packet->bth->psn) & HFI2_BTH_PSN;
}

static inline bool hfi2_is_marked(const struct hfi2_packet *packet, u32 marks)
{
	return packet->bth->qpn & cpu_to_be32(marks);
}

static inline bool hfi2_wqe_is_local(const struct rvt_swqe *wqe)
{
	return wqe->wr.opcode == IB_WR_LOCAL_INV || wqe->wr.opcode == IB_WR_REG_MR;
}

static inline bool hfi2_wqe_is_atomic(const struct rvt_swqe *wqe)
{
	return wqe->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
	       wqe->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

static inline bool hfi2_wqe_is_signaled(const struct rvt_qp *qp, const struct rvt_swqe *wqe)
{
	return wqe->wr.send_flags & IB_SEND_SIGNALED || !(qp->s_flags & RVT_S_SIGNAL_REQ_WR);
}

/* An ACK is not enough to finish it. */
static inline bool hfi2_wqe_fetches(const struct rvt_swqe *wqe)
{
	return wqe->wr.opcode == IB_WR_RDMA_READ || hfi2_wqe_is_atomic(wqe);
}

/* Points @state at the start of a request's data. It takes no references. */
static inline void hfi2_wqe_data(struct rvt_sge_state *state, struct rvt_swqe *wqe)
{
	if (!wqe->length)
		return;
	state->sge = wqe->sg_list[0];
	state->sg_list = wqe->sg_list + 1;
	state->num_sge = wqe->wr.num_sge;
}

static inline bool hfi2_is_multicast(u16 lid)
{
	return lid >= HFI2_WIRE_MULTICAST_LID && lid != HFI2_WIRE_PERMISSIVE_LID;
}

/* Two keys of one partition match unless both are those of limited members. */
static inline bool hfi2_pkeys_match(u16 a, u16 b)
{
	return !((a ^ b) & ~HFI2_PKEY_MEMBER) && a & ~HFI2_PKEY_MEMBER &&
	       (a | b) & HFI2_PKEY_MEMBER;
}

/*
 * Writes the headers up to the BTH, and returns the place for the @extension bytes that
 * follow it. @psn may have HFI2_BTH_ACK_REQUEST, and no other bit outside the PSN.
 */
static __always_inline void *hfi2_build(struct hfi2_tx *tx, const struct hfi2_path *path,
					u8 opcode, u8 flags, u32 psn, u32 extension, u32 length)
{
	struct hfi2_lrh *lrh = (void *)tx->header;
	struct hfi2_bth *bth = (void *)tx->header + sizeof(*lrh);
	u32 header_len = sizeof(*lrh) + sizeof(*bth) + extension;
	u32 pad = -length & 3;
	u32 trailer = length + pad + HFI2_WIRE_ICRC_BYTES;

	if (unlikely(path->global)) {
		struct hfi2_grh *grh = (void *)bth;

		*grh = path->grh;
		grh->bytes = cpu_to_be16(sizeof(*bth) + extension + trailer);
		header_len += sizeof(*grh);
		bth = (void *)(grh + 1);
	}

	*lrh = path->lrh;
	lrh->words = cpu_to_be16((header_len + trailer) / 4);
	*bth = path->bth;
	bth->opcode = opcode;
	bth->flags |= flags | pad << HFI2_BTH_PAD_SHIFT;
	bth->psn = cpu_to_be32(psn);
	tx->header_len = header_len;
	tx->length = length;
	return bth + 1;
}

/* qp.c */
void hfi2_qp_attach(struct rvt_dev_info *rdi);
void hfi2_qp_schedule(struct rvt_qp *qp);
void hfi2_qp_raise(struct rvt_qp *qp, enum ib_event_type event);
void hfi2_qp_fault(struct rvt_qp *qp, enum ib_wc_status status);
void hfi2_qp_error(struct rvt_qp *qp, enum ib_wc_status status);
void hfi2_qp_receive_error(struct rvt_qp *qp, enum ib_wc_status status);

/* path.c */
int hfi2_wire_dlid(const struct rdma_ah_attr *attr);
void hfi2_path_init(struct rvt_qp *qp, const struct rdma_ah_attr *attr, u16 pkey_index, u32 qpn);
void hfi2_path_back(struct hfi2_path *path, struct hfi2_port *port,
		    const struct hfi2_packet *packet, u8 sc, u16 pkey, u32 qpn);
void hfi2_path_changed(struct rvt_qp *qp);
void hfi2_migrate(struct rvt_qp *qp);
bool hfi2_check_pkey(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet,
		     u16 index, u32 source_qpn);
bool hfi2_check_peer(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet);

/* send.c */
bool hfi2_transmit(struct rvt_qp *qp, struct hfi2_burst *burst, struct hfi2_stream *stream);
void hfi2_retire(struct rvt_qp *qp);
void hfi2_send_locked(struct rvt_qp *qp);
void hfi2_send(struct rvt_qp *qp);

/* loop.c */
bool hfi2_loop_take(struct rvt_qp *qp, struct hfi2_burst *burst);
void hfi2_loop_deliver(struct hfi2_dev *dev);

/* request.c */
bool hfi2_send_request(struct rvt_qp *qp, struct hfi2_burst *burst);

/* confirm.c */
void hfi2_rc_watch(struct rvt_qp *qp);
void hfi2_rc_timeout(struct rvt_qp *qp, u32 psn, int wait);
void hfi2_rc_response(struct rvt_qp *qp, const struct hfi2_packet *packet);

/* respond.c */
void hfi2_rc_request(struct rvt_qp *qp, const struct hfi2_packet *packet, struct hfi2_rx *rx);
void hfi2_rc_pay_acks(struct rvt_qp *qp);
void hfi2_rc_stop_responder(struct rvt_qp *qp);

/* reply.c */
void hfi2_queue_ack(struct rvt_qp *qp, u32 psn, u8 syndrome);
struct rvt_ack_entry *hfi2_next_reply(struct rvt_qp *qp);
void hfi2_queue_reply(struct rvt_qp *qp);
void hfi2_forget_replies(struct rvt_qp *qp, u32 psn);
bool hfi2_send_reply(struct rvt_qp *qp, struct hfi2_burst *burst);

/* deliver.c */
bool hfi2_remote_access(struct rvt_qp *qp, struct rvt_sge *sge, __be64 address, __be32 rkey,
			u32 length, int access);
enum hfi2_verdict hfi2_take_receive(struct rvt_qp *qp, bool id_only);
void hfi2_complete_receive(struct rvt_qp *qp, const struct hfi2_packet *packet, struct ib_wc *wc);
enum hfi2_verdict hfi2_deliver(struct rvt_qp *qp, const struct hfi2_packet *packet);
void hfi2_uc_receive(struct rvt_qp *qp, const struct hfi2_packet *packet);

/* marks.c */
bool hfi2_marks_count(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet,
		      const struct hfi2_rx *rx);
bool hfi2_heed_marks(struct rvt_qp *qp, struct hfi2_port *port, const struct hfi2_packet *packet,
		     const struct hfi2_rx *rx, bool early);

/* ud.c */
bool hfi2_send_datagram(struct rvt_qp *qp, struct hfi2_burst *burst);
void hfi2_ud_receive(struct rvt_qp *qp, const struct hfi2_packet *packet,
		     const struct hfi2_rx *rx);

static inline u8 hfi2_packet_sc(const struct hfi2_packet *packet, const struct hfi2_rx *rx)
{
	return packet->lrh->sc >> 4 | rx->sc4 << 4;
}

#endif
