// SPDX-License-Identifier: GPL-2.0-only
/* Connections that a QP has: closing, terminate messages, and split FPDUs. */

#include <linux/crc32.h>
#include <linux/unaligned.h>

#include "network.h"

#define STATES(qp, tcp) (FIELD_PREP(IRDMA_AEQE_STATE, IRDMA_STATE_##qp) | \
			 FIELD_PREP(IRDMA_AEQE_TCP_STATE, IRDMA_TCP_##tcp))
#define WITH_FRAME	FIELD_PREP(IRDMA_AEQE_Q2, 1)

#define STREAM_BYTES	64

static struct irdma_net_peer *established(struct kunit *test)
{
	struct irdma_net_peer *peer = irdma_net_peer(test);

	irdma_net_reach(test, peer, IRDMA_CONN_ESTABLISHED);
	return peer;
}

static struct irdma_q2 *q2_of(struct kunit *test, const struct irdma_net_peer *peer)
{
	const struct irdma_iwarp_context *context =
		(const struct irdma_iwarp_context *)irdma_fake_context(test, peer->end->ibqp);
	struct irdma_q2 *q2 = hca_fake_bus(le64_to_cpu(context->q2), sizeof(*q2));

	KUNIT_ASSERT_NOT_NULL(test, q2);
	return q2;
}

/* The upper half of the last MODIFY_QP's header, without the valid bit. */
static u32 last_move(void)
{
	return (le64_to_cpu(irdma_fake.last[IRDMA_CMD_MODIFY_QP].qp.header) & ~IRDMA_VALID) >> 32;
}

static void orderly_close(struct kunit *test)
{
	struct irdma_net_peer *peer = established(test);

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(peer->end, 1), 0);
	irdma_net_raise(peer, IRDMA_AE_FIN_RECEIVED, STATES(RTS, CLOSE_WAIT));
	KUNIT_EXPECT_EQ(test, last_move(), 0x38018001);
	irdma_fake_expect_no_wc(test, peer->end);

	irdma_net_raise(peer, IRDMA_AE_CLOSED, STATES(INIT, CLOSED));
	KUNIT_EXPECT_EQ(test, last_move(), 0x68818001);
	irdma_net_expect_told(test, "DX");
	irdma_fake_expect_wc(test, peer->end, 1, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, peer->end->events, 0);

	/* Its consumer disconnects too, and cannot use the QP again. */
	KUNIT_EXPECT_EQ(test, irdma_fake_move(peer->end, IB_QPS_SQD), 0);
	KUNIT_EXPECT_EQ(test, irdma_fake_move(peer->end, IB_QPS_RESET), 0);
	KUNIT_EXPECT_EQ(test, irdma_fake_move(peer->end, IB_QPS_INIT), -EINVAL);
}

static void abortive_close(struct kunit *test)
{
	struct irdma_net_peer *peer = established(test);

	KUNIT_ASSERT_EQ(test, irdma_fake_send(peer->end, 1, 0), 0);
	KUNIT_ASSERT_EQ(test, irdma_fake_move(peer->end, IB_QPS_ERR), 0);
	KUNIT_EXPECT_EQ(test, last_move(), 0x64010001);
	irdma_net_expect_told(test, "DX");
	irdma_fake_expect_wc(test, peer->end, 1, IB_WC_WR_FLUSH_ERR);

	irdma_net_raise(peer, IRDMA_AE_RESET_SENT, STATES(ERROR, CLOSED));
	KUNIT_EXPECT_EQ(test, last_move(), 0x68818001);
	irdma_net_expect_told(test, "");
}

static void destroying_a_connected_qp(struct kunit *test)
{
	struct irdma_net_peer *peer = established(test);
	unsigned int commands = irdma_fake.commands;

	hca_destroy_qp(test, peer->end->ibqp);
	irdma_net_settle();
	irdma_net_expect_told(test, "DX");
	KUNIT_EXPECT_EQ(test, last_move(), 0x64010001);
	/* With the port's, the handle's and the QP's removal, and without a flush. */
	KUNIT_EXPECT_EQ(test, irdma_fake.commands - commands, 4);
}

static void failure_ends_every_connection(struct kunit *test)
{
	struct irdma_net_peer *peer = established(test);

	irdma_net_reach(test, irdma_net_peer(test), IRDMA_CONN_SYN_SENT);
	KUNIT_ASSERT_EQ(test, irdma_fake_recv(peer->end, 1), 0);
	irdma_fail(irdma_fake.dev, "a test says so");
	irdma_net_settle();
	KUNIT_EXPECT_TRUE(test, !strcmp(irdma_net.told, "DXc") || !strcmp(irdma_net.told, "cDX"));
	irdma_fake_expect_wc(test, peer->end, 1, IB_WC_WR_FLUSH_ERR);
}

static void blame(struct kunit *test, struct irdma_net_peer *peer, const char *fpdu)
{
	u8 *frame = hca_test_alloc(test, IRDMA_NET_FRAME_BYTES), bytes[256];

	hca_unhex(test, bytes, sizeof(bytes), fpdu);
	irdma_net_frame(peer, IRDMA_ACK, bytes, sizeof(bytes), frame);
	memcpy(q2_of(test, peer)->frame, frame, sizeof_field(struct irdma_q2, frame));
}

#define A_WRITE		"00f0c140 11223344 00000000 00001000"
#define A_SEND		"00f04143 00000000 00000000 00000001 00000000"
#define A_SEND_INV	"00f04144 11223344 00000000 00000001 00000000"
#define A_READ		"002e4141 00000000 00000001 00000001 00000000" \
			"aaaaaaaa 00000000 00002000 00000100 11223344 00000000 00001000"

/* From RFC 5040, 4.8, and RFC 5041, 7.2. */
static const struct error {
	const char *name;
	u16 event;
	bool ipv6;
	const char *fpdu;
	const char *message;
	u8 bytes;
	enum ib_event_type reported;
} errors[] = {
	{ "write with a wrong key", IRDMA_AE_STAG_KEY, false, A_WRITE, "1100c000" A_WRITE, 20,
	  IB_EVENT_QP_ACCESS_ERR },
	{ "the same over IPv6", IRDMA_AE_STAG_KEY, true, A_WRITE, "1100c000" A_WRITE, 20,
	  IB_EVENT_QP_ACCESS_ERR },
	{ "read out of bounds", IRDMA_AE_STAG_BOUNDS, false, A_READ, "0101e000" A_READ, 52,
	  IB_EVENT_QP_ACCESS_ERR },
	{ "invalidation of a free key", IRDMA_AE_STAG_FREE, false, A_SEND_INV,
	  "0109c000" A_SEND_INV, 24, IB_EVENT_QP_ACCESS_ERR },
	{ "no receive", IRDMA_AE_DDP_NO_BUFFER, false, A_SEND, "1202c000" A_SEND, 24,
	  IB_EVENT_QP_FATAL },
	{ "half a header", IRDMA_AE_PACKET_TOO_SHORT, false, "00044143", "1000", 4,
	  IB_EVENT_QP_FATAL },
	{ "no frame", IRDMA_AE_BAD_CRC, false, NULL, "2002", 4, IB_EVENT_QP_FATAL },
	{ "unknown event", 0x7ff, false, NULL, "02ff", 4, IB_EVENT_QP_FATAL },
};

KUNIT_ARRAY_PARAM_DESC(error, errors, name);

static void terminating(struct kunit *test)
{
	const struct error *error = test->param_value;
	struct irdma_net_peer *peer = irdma_net_peer(test);

	peer->ipv6 = error->ipv6;
	irdma_net_reach(test, peer, IRDMA_CONN_ESTABLISHED);
	if (error->fpdu)
		blame(test, peer, error->fpdu);
	irdma_net_raise(peer, error->event,
			STATES(TERMINATE, ESTABLISHED) | (error->fpdu ? WITH_FRAME : 0));
	hca_expect_hex(test, q2_of(test, peer)->terminate, 64, error->message);
	KUNIT_EXPECT_EQ(test, last_move(), 0x59018001);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(irdma_fake.last[IRDMA_CMD_MODIFY_QP].words[1]),
			(u64)(error->bytes % 16) << 48);

	irdma_net_raise(peer, IRDMA_AE_TERMINATE_SENT, STATES(TERMINATE, ESTABLISHED));
	KUNIT_EXPECT_EQ(test, last_move(), 0x5a018001);
	irdma_net_raise(peer, IRDMA_AE_CLOSED, STATES(TERMINATE, TIME_WAIT));
	irdma_net_expect_told(test, "DX");
	KUNIT_EXPECT_EQ(test, peer->end->events, 1);
	KUNIT_EXPECT_EQ(test, peer->end->event, error->reported);
}

static void receive_too_short(struct kunit *test)
{
	struct irdma_net_peer *peer = established(test);

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(peer->end, 1), 0);
	KUNIT_ASSERT_EQ(test, irdma_fake_recv(peer->end, 2), 0);
	irdma_net_raise(peer, IRDMA_AE_RECV_TOO_LONG,
			STATES(TERMINATE, ESTABLISHED) |
			FIELD_PREP(IRDMA_AEQE_SOURCE, IRDMA_SOURCE_RQ));
	irdma_net_raise(peer, IRDMA_AE_RESET_RECEIVED, STATES(ERROR, CLOSED));
	irdma_fake_expect_wc(test, peer->end, 1, IB_WC_LOC_LEN_ERR);
	irdma_fake_expect_wc(test, peer->end, 2, IB_WC_WR_FLUSH_ERR);
}

#define TERMINATE "00164147 00000000 00000002 00000001 00000000"

static void terminated_by_the_peer(struct kunit *test)
{
	struct irdma_net_peer *by_ddp = established(test), *by_rdmap = established(test);

	blame(test, by_ddp, TERMINATE "12020000");
	irdma_net_raise(by_ddp, IRDMA_AE_TERMINATE_RECEIVED,
			STATES(TERMINATE, ESTABLISHED) | WITH_FRAME);
	KUNIT_EXPECT_EQ(test, last_move(), 0x5a018001);
	irdma_net_expect_told(test, "");

	blame(test, by_rdmap, TERMINATE "01010000");
	irdma_net_raise(by_rdmap, IRDMA_AE_TERMINATE_RECEIVED,
			STATES(TERMINATE, ESTABLISHED) | WITH_FRAME);
	KUNIT_EXPECT_EQ(test, last_move(), 0x6c818001);
	irdma_net_expect_told(test, "DX");
	KUNIT_EXPECT_EQ(test, by_rdmap->end->event, IB_EVENT_QP_FATAL);
}

static void immediate_data_is_of_a_write(struct kunit *test)
{
	struct irdma_cqe_extra extra = { .header = cpu_to_le64(IRDMA_EXTRA_HAS_IMMEDIATE) };
	struct irdma_net_peer *peer = established(test);

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(peer->end, 1), 0);
	irdma_fake_complete(test, peer->end, 0, IRDMA_CQE_EXTENDED, 4096, 0);
	irdma_fake_push_cqe(to_irdma_cq(peer->end->cq)->entry.id, &extra);
	KUNIT_EXPECT_EQ(test, irdma_fake_expect_wc(test, peer->end, 1, IB_WC_SUCCESS).opcode,
			IB_WC_RECV_RDMA_WITH_IMM);
}

/* FPDUs of 8, 24, 12 and 20 bytes, with every length of padding. */
static const u8 *new_stream(struct kunit *test)
{
	static const u8 lengths[] = { 0, 17, 3, 14 };
	u8 *stream = hca_test_alloc(test, STREAM_BYTES), *at = stream;

	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		u32 covered = round_up(2 + lengths[i], 4);

		put_unaligned_be16(lengths[i], at);
		memset(at + 2, 'a' + i, lengths[i]);
		put_unaligned_le32(~crc32c(~0, at, covered), at + covered);
		at += covered + 4;
	}
	KUNIT_ASSERT_EQ(test, at - stream, STREAM_BYTES);
	return stream;
}

/* Feeds stream[from, to), and adds to @passed what comes out, which has to be in order. */
static void feed(struct kunit *test, struct irdma_fpdus *fpdus, const u8 *stream, u32 from, u32 to,
		 u32 *passed)
{
	const u32 origin = U32_MAX - 20;
	struct irdma_packet packet = { .seq = origin + from, .data = stream + from };
	struct irdma_packet run;
	int bytes;

	packet.length = to - from;
	if (!irdma_fpdus_admit(fpdus, origin, &packet))
		return;

	while ((bytes = irdma_fpdus_take(fpdus, &packet, &run)) > 0) {
		KUNIT_ASSERT_EQ(test, run.seq, origin + *passed);
		KUNIT_ASSERT_EQ(test, run.length, bytes);
		KUNIT_ASSERT_LE(test, *passed + bytes, STREAM_BYTES);
		KUNIT_EXPECT_MEMEQ(test, run.data, stream + *passed, bytes);
		*passed += bytes;
		KUNIT_EXPECT_TRUE(test, *passed == 8 || *passed == 32 || *passed == 44 ||
				  *passed == 64);
	}
	KUNIT_EXPECT_EQ(test, bytes, 0);
}

static void any_three_segments(struct kunit *test)
{
	u8 *buffer = hca_test_alloc(test, 24);
	const u8 *stream = new_stream(test);

	for (u32 first = 1; first < STREAM_BYTES; first++) {
		for (u32 second = first; second < STREAM_BYTES; second++) {
			struct irdma_fpdus fpdus = { .room = 24, .buffer = buffer };
			u32 passed = 0;

			/* The last too early, the first twice, and the second overlapping it. */
			feed(test, &fpdus, stream, second, STREAM_BYTES, &passed);
			KUNIT_ASSERT_EQ(test, passed, 0);
			feed(test, &fpdus, stream, 0, first, &passed);
			feed(test, &fpdus, stream, 0, first, &passed);
			feed(test, &fpdus, stream, first / 2, second, &passed);
			feed(test, &fpdus, stream, second, STREAM_BYTES, &passed);
			KUNIT_ASSERT_EQ_MSG(test, passed, STREAM_BYTES, "%u, %u", first, second);
		}
	}
}

static void bad_fpdus(struct kunit *test)
{
	struct irdma_fpdus fpdus = { .room = 20, .buffer = hca_test_alloc(test, 20) };
	u8 *stream = (u8 *)new_stream(test);
	struct irdma_packet packet = { .seq = 8, .data = stream + 8, .length = 2 }, run;

	KUNIT_ASSERT_TRUE(test, irdma_fpdus_admit(&fpdus, 8, &packet));
	KUNIT_EXPECT_EQ(test, irdma_fpdus_take(&fpdus, &packet, &run), -EMSGSIZE);

	/* A new origin also discards what is held. */
	stream[35] ^= 1;
	packet = (struct irdma_packet) { .seq = 32, .data = stream + 32, .length = 12 };
	KUNIT_ASSERT_TRUE(test, irdma_fpdus_admit(&fpdus, 32, &packet));
	KUNIT_EXPECT_EQ(test, irdma_fpdus_take(&fpdus, &packet, &run), -EBADMSG);

	packet.length = 5;
	KUNIT_EXPECT_EQ(test, irdma_fpdus_take(&fpdus, &packet, &run), 0);
	packet.length = 7;
	KUNIT_EXPECT_EQ(test, irdma_fpdus_take(&fpdus, &packet, &run), -EBADMSG);
}

static void through_the_exception_queue(struct kunit *test)
{
	const union irdma_cmd *handle = &irdma_fake.last[IRDMA_CMD_CREATE_AH];
	struct irdma_net_peer *peer = established(test);
	const u8 *stream = new_stream(test);
	u32 start = peer->seq;

	q2_of(test, peer)->first_partial = cpu_to_le32(start + 8);
	irdma_net_send(test, peer, IRDMA_EXCEPTION_QPN, IRDMA_ACK, stream, 20);
	KUNIT_EXPECT_STREQ(test, irdma_net_hear(test, NULL, IRDMA_EXCEPTION_QPN), "");
	KUNIT_EXPECT_TRUE(test, le64_to_cpu(handle->ah.header) & IRDMA_AH_LOOPBACK);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(handle->ah.source.low), 0xc0000202);

	/* The peer waits for an acknowledgment of that. */
	peer->seq = start;
	irdma_net_send(test, peer, IRDMA_EXCEPTION_QPN, IRDMA_ACK, stream, 20);
	irdma_net_expect_sent(test, NULL, "A");
	KUNIT_EXPECT_EQ(test, get_unaligned_be32(irdma_net.tcp + 8), start + 20);

	irdma_net_send(test, peer, IRDMA_EXCEPTION_QPN, IRDMA_FIN | IRDMA_ACK, stream + 20, 44);
	KUNIT_EXPECT_STREQ(test, irdma_net_hear(test, NULL, IRDMA_EXCEPTION_QPN), "A FA");
	hca_expect_hex(test, irdma_net.tcp, 20, "80001d2f ........ ........ 501103e8");
	KUNIT_EXPECT_EQ(test, get_unaligned_be32(irdma_net.tcp + 4), start + 32);
	KUNIT_EXPECT_EQ(test, irdma_net.size, 20 + 32);
	KUNIT_EXPECT_MEMEQ(test, irdma_net.tcp + 20, stream + 32, 32);
	KUNIT_EXPECT_EQ(test, le64_get_bits(irdma_net.wqe.header, IRDMA_WQE_AH),
			le64_get_bits(handle->ah.header, IRDMA_AH_NUMBER));

	peer->seq = start + STREAM_BYTES;
	irdma_net_send(test, peer, IRDMA_EXCEPTION_QPN, IRDMA_ACK, "\0\0junk!!", 8);
	hca_expect_hex(test, &irdma_fake.last[IRDMA_CMD_FLUSH], sizeof(union irdma_cmd),
		       "00000000 00000000 05050100 00000000 00000000 00000000 ........ 22000088");
	KUNIT_EXPECT_EQ(test, (u32)le64_to_cpu(irdma_fake.last[IRDMA_CMD_FLUSH].words[3]),
			peer->end->ibqp->qp_num);
}

static void buffers_follow_the_mtu(struct kunit *test)
{
	unsigned int commands = irdma_fake.commands;
	const struct irdma_iwarp_context *context;

	irdma_fake.parent.netdev->mtu = 9000;
	irdma_mtu_changed(&irdma_fake.parent);
	irdma_net_settle();
	irdma_fake_expect_history(test, commands, "02 05 03 00");
	context = hca_fake_bus(irdma_fake.hw.contexts[IRDMA_EXCEPTION_QPN], sizeof(*context));
	KUNIT_ASSERT_NOT_NULL(test, context);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->link, IRDMA_CTX_MTU), 9020);
}

static struct kunit_case stream_cases[] = {
	KUNIT_CASE(orderly_close),
	KUNIT_CASE(abortive_close),
	KUNIT_CASE(destroying_a_connected_qp),
	KUNIT_CASE(failure_ends_every_connection),
	KUNIT_CASE_PARAM(terminating, error_gen_params),
	KUNIT_CASE(receive_too_short),
	KUNIT_CASE(terminated_by_the_peer),
	KUNIT_CASE(immediate_data_is_of_a_write),
	KUNIT_CASE(any_three_segments),
	KUNIT_CASE(bad_fpdus),
	KUNIT_CASE(through_the_exception_queue),
	KUNIT_CASE(buffers_follow_the_mtu),
	{}
};

static struct kunit_suite stream_suite = {
	.name = "irdma_stream",
	.init = irdma_net_init,
	.test_cases = stream_cases,
};

kunit_test_suite(stream_suite);
