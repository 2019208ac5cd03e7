// SPDX-License-Identifier: GPL-2.0-only
/*
 * Packets for the port's own LID. They take the same way through the transports as any
 * other, and so meet the same checks. The sender's lock cannot be held while the
 * receiver's are taken, so each packet rests in a buffer of the CPU in between.
 */

#include "chip.h"
#include "qp.h"

/* Under s_lock. On success, interrupts must stay off until hfi2_loop_deliver(). */
bool hfi2_loop_take(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	struct hfi2_loop *loop = this_cpu_ptr(own->dev->verbs.loop);
	struct hfi2_tx *tx = &burst->tx;

	/* Whoever delivers the packet before this one sends again afterwards. */
	if (own->looping)
		return false;

	/* The buffer is taken if an event handler posts in the midst of a delivery. */
	if (!burst->may_loop || loop->port) {
		hfi2_qp_schedule(qp);
		return false;
	}

	memcpy(loop->header, tx->header, sizeof(loop->header));
	hfi2_gather(loop->payload, tx->payload, tx->length);
	loop->port = own->path.port;
	loop->rx = (struct hfi2_rx) {
		.header = loop->header,
		.header_room = tx->header_len,
		.payload = loop->payload,
		.payload_room = tx->length,
		.length = tx->header_len + ALIGN(tx->length, 4) + HFI2_WIRE_ICRC_BYTES,
		.sc4 = own->path.sc >> 4,
		.local = true,
	};
	own->looping = true;
	burst->looped = true;
	return true;
}

void hfi2_loop_deliver(struct hfi2_dev *dev)
{
	struct hfi2_loop *loop = this_cpu_ptr(dev->verbs.loop);

	loop->port->rvp.n_loop_pkts++;
	rcu_read_lock();
	hfi2_verbs_receive(loop->port, &loop->rx);
	hfi2_verbs_receive_done(&loop->rx);
	rcu_read_unlock();
	loop->port = NULL;
}
