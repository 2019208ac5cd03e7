// SPDX-License-Identifier: GPL-2.0-only
/* The puppet's calls for the Omni-Path tests. */
#include <stdlib.h>
#include <string.h>

#include "puppet.h"

#define MAX_PIECES	16
/* Odd, so that pieces have every alignment, and no two of them touch. */
#define PIECE_STRIDE	4099

/* As "create_qp", for a connection, but its sends can have many pieces. */
static int call_gathering_qp(void)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_sge = MAX_PIECES, .max_recv_sge = 1 },
	};
	struct rdma_cm_id *id;

	attr.send_cq = take_pointer();
	attr.recv_cq = attr.send_cq;
	attr.cap.max_send_wr = take();
	attr.cap.max_recv_wr = attr.cap.max_send_wr;
	id = take_pointer();
	if (rdma_create_qp(id, pd, &attr))
		return errno;
	give_new(id->qp);
	give(id->qp->qp_num);
	return 0;
}

/* Takes a QP, a message with its length, a number of pieces, and a region to spread them in. */
static int call_send_pieces(void)
{
	struct ibv_qp *qp = take_pointer();
	const uint8_t *message = take_pointer();
	uint32_t left = take(), pieces = take();
	uint8_t *place = take_pointer();
	uint32_t lkey = take();
	struct ibv_sge sges[MAX_PIECES];
	struct ibv_send_wr *bad, wr = {
		.sg_list = sges, .num_sge = pieces, .opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
	};

	if (pieces > MAX_PIECES)
		return E2BIG;
	for (uint32_t i = 0; i < pieces; i++, place += PIECE_STRIDE) {
		uint32_t length = left / (pieces - i);

		memcpy(place, message, length);
		sges[i] = (struct ibv_sge) { (uintptr_t)place, length, lkey };
		message += length;
		left -= length;
	}
	return abs(ibv_post_send(qp, &wr, &bad));
}

/* Takes a service level. */
static int call_create_ah(void)
{
	struct ibv_ah_attr attr = { .dlid = 1, .sl = take(), .port_num = 1 };

	return give_new(ibv_create_ah(pd, &attr));
}

const struct call vendor_calls[] = {
	{ "gathering_qp", call_gathering_qp },
	{ "send_pieces", call_send_pieces },
	{ "create_ah", call_create_ah },
	{}
};
