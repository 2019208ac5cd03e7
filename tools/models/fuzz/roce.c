// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: an untrusted peer against a host with work outstanding.
 *
 * The input is a series of records. Each is either raw bytes for the parser, or
 * a packet's transport part, which gets valid outer headers and a valid ICRC so
 * that it reaches the QPs.
 */
#include <sys/param.h>

#include "fuzz.h"
#include "roce/tests/rig.h"

#define OUTER_LEN	(14 + ROCE_IPV4_LEN + ROCE_UDP_LEN)
#define RECORD_HEADER	3
#define RAW		0x01
#define TO_UD		0x02
#define BACK_UP		0x04
#define WAIT		0x08
#define AS_UC		0x10	/* in the first record: the connection is UC */

/* The peer holds the key to the first bytes only. */
#define OPEN_LEN	8192
#define GUARD_LEN	4096

static void prepare(enum roce_qp_type type)
{
	static const enum roce_op ops[] = {
		ROCE_OP_SEND, ROCE_OP_READ, ROCE_OP_FETCH_ADD, ROCE_OP_WRITE_IMM, ROCE_OP_READ,
	};

	/* Filling two hosts' memory takes too long to do for each input. */
	if (!rig) {
		rig_create(1);
		rig->attr.mtu = 256;
		rig->attr.max_dest_rd_atomic = 2;
		a->host->mrs[KEY >> 8].length = OPEN_LEN;
		b->host->deaf = true;
	}
	for (int i = 0; i < 2; i++) {
		roce_qp_destroy(a[i].qp);
		a[i].qp = NULL;
		a[i].sq_fetched = a[i].sq_posted;
		a[i].rq_fetched = a[i].rq_posted;
		post_recv(a + i, 0, 600);
		post_recv(a + i, OPEN_LEN - 300, 300);
	}
	add_mr(a->host, 0x200)->length = OPEN_LEN;
	a->host->wire_full = false;
	create_qp(a, type);
	connect_to(a, b, ROCE_QP_RTS);
	create_qp(a + 1, ROCE_QP_UD);
	roce_qp_modify(a[1].qp, ROCE_QP_RTS, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(ops) && type == ROCE_QP_RC; i++)
		post_send(a, request(ops[i], OPEN_LEN - 600, 0,
				     ops[i] == ROCE_OP_FETCH_ADD ? 8 : 600));
}

static void receive_wrapped(const struct end *to, const uint8_t *transport, size_t len)
{
	static const uint8_t zeroes[ROCE_MAX_MTU];
	uint8_t frame[ROCE_MAX_FRAME], *bth = frame + OUTER_LEN;
	struct roce_packet outer = {
		.path = path_between(b, to),
		.kind = ROCE_KIND_SEND,
		.payload = zeroes,
		.payload_len = MAX(len, ROCE_BTH_LEN) - ROCE_BTH_LEN,
	};
	size_t end = roce_packet_build(&outer, frame) - ROCE_ICRC_LEN;
	uint32_t icrc;

	memcpy(bth, transport, len);
	memcpy(bth + 2, (uint8_t []){ 0xff, 0xff, 0, to->qpn >> 16, to->qpn >> 8, to->qpn }, 6);
	icrc = roce_icrc(frame + 14, end - 14, false);
	for (int i = 0; i < ROCE_ICRC_LEN; i++)
		frame[end++] = icrc >> 8 * i;
	roce_receive(to->host->engine, frame, end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t guard[GUARD_LEN];

	prepare(size && data[0] & AS_UC ? ROCE_QP_UC : ROCE_QP_RC);
	snapshot(a, OPEN_LEN, guard, sizeof(guard));
	while (size >= RECORD_HEADER) {
		size_t len = MIN((size_t)(data[1] & 3) << 8 | data[2], size - RECORD_HEADER);
		const uint8_t *body = data + RECORD_HEADER;

		a->host->wire_full = data[0] & BACK_UP;
		if (!(data[0] & RAW))
			receive_wrapped(data[0] & TO_UD ? a + 1 : a, body, len);
		else if (roce_frame_is_roce(body, len))
			roce_receive(a->host->engine, body, len);
		if (data[0] & WAIT)
			run_for(200 * MSEC);
		data = body + len;
		size -= RECORD_HEADER + len;
	}
	CHECK(holds(a, OPEN_LEN, guard, sizeof(guard)));
	return 0;
}
