// SPDX-License-Identifier: GPL-2.0-only
/* Stands on both sides of the driver's iWARP code: as the core, and as the peer. */

#include <linux/in.h>
#include <linux/net.h>
#include <linux/rtnetlink.h>
#include <net/sock.h>

#include "fake.h"

static struct fake_peer *to_peer(struct iw_cm_id *id)
{
	return container_of(id, struct fake_peer, id);
}

static int take_event(struct iw_cm_id *id, struct iw_cm_event *event)
{
	struct fake_peer *peer = to_peer(id);

	peer->event = *event;
	if (event->private_data_len)
		memcpy(peer->private, event->private_data, event->private_data_len);
	WRITE_ONCE(peer->events, peer->events + 1);
	return 0;
}

static void add_ref(struct iw_cm_id *id)
{
	atomic_inc(&to_peer(id)->refs);
}

static void rem_ref(struct iw_cm_id *id)
{
	atomic_dec(&to_peer(id)->refs);
}

void fake_peer_hang_up(struct fake_peer *peer)
{
	if (peer->sock)
		sock_release(peer->sock);
	peer->sock = NULL;
}

static void destroy_peer(void *data)
{
	struct fake_peer *peer = data;
	int refs;

	fake_peer_hang_up(peer);
	if (peer->listener)
		sock_release(peer->listener);
	read_poll_timeout(atomic_read, refs, !refs, 1000, 20 * USEC_PER_SEC, false, &peer->refs);
	KUNIT_EXPECT_EQ_MSG(fake.test, refs, 0, "the driver keeps the id");
}

/* A peer that listens on a port of its own. */
struct fake_peer *fake_peer(struct kunit *test)
{
	struct sockaddr_in addr = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct fake_peer *peer = hca_test_alloc(test, sizeof(*peer));
	int err;

	rtnl_lock();
	err = dev_open(init_net.loopback_dev, NULL);
	rtnl_unlock();
	KUNIT_ASSERT_EQ(test, err, 0);

	peer->id = (struct iw_cm_id) {
		.device = fake.ibdev,
		.event_handler = take_event,
		.add_ref = add_ref,
		.rem_ref = rem_ref,
	};
	memcpy(&peer->id.m_local_addr, &addr, sizeof(addr));

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, destroy_peer, peer), 0);
	KUNIT_ASSERT_EQ(test, sock_create_kern(&init_net, AF_INET, SOCK_STREAM, IPPROTO_TCP,
					       &peer->listener), 0);
	/* The connection inherits this bound on its reads. */
	peer->listener->sk->sk_rcvtimeo = 20 * HZ;
	KUNIT_ASSERT_EQ(test, kernel_bind(peer->listener, (void *)&addr, sizeof(addr)), 0);
	KUNIT_ASSERT_EQ(test, kernel_listen(peer->listener, 1), 0);
	KUNIT_ASSERT_GT(test, kernel_getsockname(peer->listener, (void *)&peer->id.m_remote_addr),
			0);
	return peer;
}

/* Has the driver connect @qp to the peer. */
int fake_peer_dial(struct fake_peer *peer, struct ib_qp *qp, const char *private)
{
	struct iw_cm_conn_param param = {
		.qpn = qp->qp_num,
		.private_data = private,
		.private_data_len = strlen(private),
	};

	return fake.ibdev->ops.iw_connect(&peer->id, &param) ?:
	       kernel_accept(peer->listener, &peer->sock, 0);
}

void fake_peer_expect(struct kunit *test, struct fake_peer *peer, const char *hex)
{
	u8 bytes[64];
	struct kvec vec = { bytes, hca_unhex(test, bytes, sizeof(bytes), hex) };
	struct msghdr msg = {};

	memset(bytes, 0xff, sizeof(bytes));
	KUNIT_ASSERT_EQ(test, kernel_recvmsg(peer->sock, &msg, &vec, 1, vec.iov_len, MSG_WAITALL),
			vec.iov_len);
	hca_expect_hex(test, bytes, vec.iov_len, hex);
}

void fake_peer_send(struct kunit *test, struct fake_peer *peer, const char *hex)
{
	u8 bytes[64];
	struct kvec vec = { bytes, hca_unhex(test, bytes, sizeof(bytes), hex) };
	struct msghdr msg = { .msg_flags = MSG_NOSIGNAL };

	KUNIT_ASSERT_EQ(test, kernel_sendmsg(peer->sock, &msg, &vec, 1, vec.iov_len), vec.iov_len);
}
