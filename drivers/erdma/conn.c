// SPDX-License-Identifier: GPL-2.0-only
/*
 * iWARP connections. The two ends exchange MPA frames over a kernel TCP socket,
 * and then hand its addresses and sequence numbers to the device. No payload
 * touches the socket, which stays open so that its end signals a disconnect.
 *
 * Each connection has one work item. The socket's wait queue, a deadline and a
 * hang-up all just run it, and it looks at how things stand. So there is no
 * event that could be lost, and a slow connection holds up no other.
 *
 * Locks nest as: connection, its listener; and connection, QP.
 */

#include <linux/kref.h>
#include <linux/net.h>
#include <linux/tcp.h>
#include <net/sock.h>
#include <net/tcp_states.h>

#include "common/mpa.h"
#include "iwarp.h"
#include "trace.h"

/* Sockets that one listener has taken, and that have not sent their request yet. */
#define ERDMA_MAX_HANDSHAKES 256

enum erdma_conn_state {
	ERDMA_CONN_NEW,
	ERDMA_CONN_LISTENING,
	ERDMA_CONN_AWAIT_REQUEST,
	ERDMA_CONN_OFFERED,
	ERDMA_CONN_CONNECTING,
	ERDMA_CONN_AWAIT_REPLY,
	ERDMA_CONN_ESTABLISHED,
	ERDMA_CONN_CLOSED,
};

static const struct {
	const char *name;
	unsigned int timeout_s;
} erdma_conn_states[] = {
	[ERDMA_CONN_NEW] = { "new" },
	[ERDMA_CONN_LISTENING] = { "listening" },
	[ERDMA_CONN_AWAIT_REQUEST] = { "await-request", 20 },
	/* The core drops an offer without a word when its listener is closing. */
	[ERDMA_CONN_OFFERED] = { "offered", 60 },
	[ERDMA_CONN_CONNECTING] = { "connecting", 10 },
	[ERDMA_CONN_AWAIT_REPLY] = { "await-reply", 10 },
	[ERDMA_CONN_ESTABLISHED] = { "established" },
	[ERDMA_CONN_CLOSED] = { "closed" },
};

static const struct hca_mpa_dialect erdma_mpa = {
	.revision = ERDMA_MPA_REVISION,
	.extension = sizeof(struct erdma_mpa_ext),
};

/**
 * struct erdma_cm - a device's connections
 * @wq: runs their work
 * @conns: those that are not closed, by number. The core is given numbers, not
 *	pointers, so a connection need not outlive an answer that never comes.
 *	Its lock guards @next, and makes a lookup and its reference one step.
 * @next: where the search for a free number starts
 */
struct erdma_cm {
	struct workqueue_struct *wq;
	struct xarray conns;
	u32 next;
};

/**
 * struct erdma_conn - a listener, or one end of a connection
 * @dev: the device
 * @number: its place in the device's table
 * @ref: held by @work until the connection is closed, and by whoever uses it
 * @work: moves it on
 * @hang_up: asks @work to close it; written without the lock
 * @lock: guards the rest
 * @state: how far it has come
 * @deadline: when it must have left a state that has a time-out
 * @sock: the socket
 * @wait: on the socket's wait queue
 * @id: the core's end, held; a passive connection has none until it is accepted
 * @iqp: the QP that it has claimed
 * @listener: where a socket that awaits its request came from, held
 * @handshakes: how many sockets have this one as their @listener
 * @frame: the request to send while connecting, and then the peer's frame
 * @frame_size: how many bytes of @frame are filled
 */
struct erdma_conn {
	struct erdma_dev *dev;
	u32 number;
	struct kref ref;
	struct delayed_work work;
	bool hang_up;

	struct mutex lock; /* see above */
	enum erdma_conn_state state;
	unsigned long deadline;
	struct socket *sock;
	struct wait_queue_entry wait;
	struct iw_cm_id *id;
	struct erdma_iwarp_qp *iqp;
	struct erdma_conn *listener;
	unsigned int handshakes;
	struct hca_mpa_frame frame;
	size_t frame_size;
};

static void erdma_conn_work(struct work_struct *work);

static void erdma_conn_free(struct kref *ref)
{
	kfree(container_of(ref, struct erdma_conn, ref));
}

static void erdma_conn_put(struct erdma_conn *conn)
{
	kref_put(&conn->ref, erdma_conn_free);
}

/* Not for a connection that is closed: its work may have let go of it. */
static void erdma_conn_kick(struct erdma_conn *conn)
{
	mod_delayed_work(conn->dev->cm->wq, &conn->work, 0);
}

/* For an obstacle whose end nothing announces. */
static void erdma_conn_retry(struct erdma_conn *conn)
{
	queue_delayed_work(conn->dev->cm->wq, &conn->work, HZ / 50);
}

/* The caller holds what keeps the connection from closing: its QP or the table. */
void erdma_conn_hang_up(struct erdma_conn *conn)
{
	WRITE_ONCE(conn->hang_up, true);
	erdma_conn_kick(conn);
}

static int erdma_conn_wake(struct wait_queue_entry *wait, unsigned int mode, int sync, void *key)
{
	erdma_conn_kick(container_of(wait, struct erdma_conn, wait));
	return 0;
}

static void erdma_conn_enter(struct erdma_conn *conn, enum erdma_conn_state state, int err)
{
	conn->state = state;
	conn->deadline = jiffies + erdma_conn_states[state].timeout_s * HZ;
	trace_erdma_connection(conn->dev, conn->number, erdma_conn_states[state].name, err);
}

/*
 * Takes over @sock, which came from the locked @listener if there is one. The
 * caller gets a reference, and must kick or close the connection.
 */
static struct erdma_conn *erdma_conn_create(struct erdma_dev *dev, struct socket *sock,
					    struct erdma_conn *listener)
{
	struct erdma_conn *conn = kzalloc_obj(*conn);
	struct erdma_cm *cm = dev->cm;

	if (!conn)
		goto err_sock;

	conn->dev = dev;
	conn->sock = sock;
	kref_init(&conn->ref);
	kref_get(&conn->ref);
	mutex_init(&conn->lock);
	INIT_DELAYED_WORK(&conn->work, erdma_conn_work);
	if (xa_alloc_cyclic(&cm->conns, &conn->number, conn, xa_limit_32b, &cm->next,
			    GFP_KERNEL) < 0)
		goto err_free;

	if (listener) {
		listener->handshakes++;
		kref_get(&listener->ref);
		conn->listener = listener;
		erdma_conn_enter(conn, ERDMA_CONN_AWAIT_REQUEST, 0);
	}
	init_waitqueue_func_entry(&conn->wait, erdma_conn_wake);
	add_wait_queue(&sock->wq.wait, &conn->wait);
	return conn;

err_free:
	kfree(conn);
err_sock:
	sock_release(sock);
	return ERR_PTR(-ENOMEM);
}

/* Finds the connection whose number the core has kept, and locks it. */
static struct erdma_conn *erdma_conn_find(struct iw_cm_id *id)
{
	struct erdma_cm *cm = to_erdma_dev(id->device)->cm;
	struct erdma_conn *conn;

	xa_lock(&cm->conns);
	conn = xa_load(&cm->conns, (uintptr_t)id->provider_data);
	if (conn)
		kref_get(&conn->ref);
	xa_unlock(&cm->conns);

	if (conn)
		mutex_lock(&conn->lock);
	return conn;
}

static void erdma_conn_unlock_put(struct erdma_conn *conn)
{
	mutex_unlock(&conn->lock);
	erdma_conn_put(conn);
}

static void erdma_conn_leave_listener(struct erdma_conn *conn)
{
	struct erdma_conn *listener = conn->listener;

	if (!listener)
		return;
	conn->listener = NULL;

	mutex_lock_nested(&listener->lock, SINGLE_DEPTH_NESTING);
	if (listener->handshakes-- == ERDMA_MAX_HANDSHAKES &&
	    listener->state == ERDMA_CONN_LISTENING)
		erdma_conn_kick(listener);
	erdma_conn_unlock_put(listener);
}

static int erdma_conn_addresses(const struct erdma_conn *conn, void *local, void *peer)
{
	if (kernel_getsockname(conn->sock, local) < 0 || kernel_getpeername(conn->sock, peer) < 0)
		return -ECONNRESET;
	return 0;
}

/* An event that passes on the private data of the peer's frame. */
static struct iw_cm_event erdma_conn_frame_event(struct erdma_conn *conn,
						 enum iw_cm_event_type type)
{
	u8 length = be16_to_cpu(conn->frame.length);

	return (struct iw_cm_event) {
		.event = type,
		.private_data = length ? conn->frame.body + erdma_mpa.extension : NULL,
		.private_data_len = length,
		/* The frames carry neither depth, so the peer's are taken to be ours. */
		.ird = ERDMA_MAX_RD_ATOMIC,
		.ord = ERDMA_MAX_RD_ATOMIC,
	};
}

/* The core sets entries aside for these events: only private data can make it fail. */
static void erdma_conn_report(struct erdma_conn *conn, enum iw_cm_event_type type, int status)
{
	struct iw_cm_event event = { .event = type, .status = status };

	conn->id->event_handler(conn->id, &event);
}

static void erdma_conn_report_failure(struct erdma_conn *conn, int err)
{
	struct iw_cm_event event;

	if (conn->state == ERDMA_CONN_AWAIT_REPLY && err == -ECONNREFUSED) {
		event = erdma_conn_frame_event(conn, IW_CM_EVENT_CONNECT_REPLY);
		event.status = err;
		if (!conn->id->event_handler(conn->id, &event))
			return;
	}
	erdma_conn_report(conn, IW_CM_EVENT_CONNECT_REPLY, err);
}

/* Lets go of everything, and gives the core the one last event that it is owed. */
static void erdma_conn_close(struct erdma_conn *conn, int err)
{
	lockdep_assert_held(&conn->lock);

	/* The device must be off the stream before the socket ends it. */
	if (conn->iqp)
		erdma_iwarp_release(conn->iqp);
	remove_wait_queue(&conn->sock->wq.wait, &conn->wait);
	sock_release(conn->sock);
	erdma_conn_leave_listener(conn);
	xa_erase(&conn->dev->cm->conns, conn->number);

	if (conn->state == ERDMA_CONN_ESTABLISHED)
		erdma_conn_report(conn, IW_CM_EVENT_CLOSE, 0);
	else if (conn->state == ERDMA_CONN_CONNECTING || conn->state == ERDMA_CONN_AWAIT_REPLY)
		erdma_conn_report_failure(conn, err);
	if (conn->id)
		conn->id->rem_ref(conn->id);

	/* The work drops its reference when it finds the connection closed. */
	erdma_conn_kick(conn);
	erdma_conn_enter(conn, ERDMA_CONN_CLOSED, err);
}

static struct erdma_mpa_ext *erdma_frame_ext(struct hca_mpa_frame *frame)
{
	return (struct erdma_mpa_ext *)frame->body;
}

/* Returns the frame's size, or -EINVAL if the private data does not fit. */
static int erdma_conn_compose(const struct erdma_conn *conn, struct hca_mpa_frame *frame,
			      enum hca_mpa_kind kind, const void *private, size_t length)
{
	int size = hca_mpa_build(frame, &erdma_mpa, kind, private, length);
	struct erdma_mpa_ext *ext = erdma_frame_ext(frame);

	ext->cookie = cpu_to_be32(conn->iqp ? conn->iqp->qp.cookie : 0);
	ext->options = be32_encode_bits(conn->dev->caps.congestion, ERDMA_MPA_CONGESTION);
	return size;
}

/* The socket has sent nothing before, so a frame fits at once or not at all. */
static int erdma_conn_send(struct erdma_conn *conn, struct hca_mpa_frame *frame, size_t size)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vec = { .iov_base = frame, .iov_len = size };

	return kernel_sendmsg(conn->sock, &msg, &vec, 1, size) == size ? 0 : -ECONNRESET;
}

static int erdma_conn_send_reject(struct erdma_conn *conn, const void *private, u8 length)
{
	struct hca_mpa_frame frame;
	int size = erdma_conn_compose(conn, &frame, HCA_MPA_REPLY, private, length);

	frame.flags = HCA_MPA_REJECT;
	return erdma_conn_send(conn, &frame, size);
}

/* Returns 0 once the peer's frame is whole, and -EAGAIN while more is to come. */
static int erdma_conn_receive(struct erdma_conn *conn, enum hca_mpa_kind kind)
{
	int missing, got;

	while ((missing = hca_mpa_missing(&conn->frame, &erdma_mpa, kind, conn->frame_size)) > 0) {
		struct kvec vec = { (u8 *)&conn->frame + conn->frame_size, missing };
		struct msghdr msg = {};

		got = kernel_recvmsg(conn->sock, &msg, &vec, 1, missing, MSG_DONTWAIT);
		if (got <= 0)
			return got == -EAGAIN ? got : -ECONNRESET;
		conn->frame_size += got;
	}
	return missing;
}

static bool erdma_conn_peer_is_gone(const struct erdma_conn *conn)
{
	return READ_ONCE(conn->sock->sk->sk_state) != TCP_ESTABLISHED;
}

/* Hands the stream to the device, which begins after the @unsent bytes still to come. */
static int erdma_conn_start_qp(struct erdma_conn *conn, size_t unsent)
{
	const struct erdma_mpa_ext *ext = erdma_frame_ext(&conn->frame);
	const struct tcp_sock *tcp = tcp_sk(conn->sock->sk);
	u8 congestion = conn->dev->caps.congestion;
	struct erdma_stream stream = {
		.send_seq = READ_ONCE(tcp->write_seq) + unsent,
		.recv_seq = READ_ONCE(tcp->copied_seq),
		.peer_cookie = be32_to_cpu(ext->cookie),
		.congestion = be32_get_bits(ext->options, ERDMA_MPA_CONGESTION) == congestion ?
			      congestion : ERDMA_CONGESTION_CUBIC,
	};

	return erdma_conn_addresses(conn, &stream.local, &stream.peer) ?:
	       erdma_iwarp_start(conn->iqp, &stream);
}

static void erdma_conn_take_sockets(struct erdma_conn *listener)
{
	struct erdma_conn *conn;
	struct socket *sock;
	int err;

	while (listener->handshakes < ERDMA_MAX_HANDSHAKES) {
		err = kernel_accept(listener->sock, &sock, O_NONBLOCK);
		if (err) {
			/* Sockets may be left in the queue, and they wake nobody again. */
			if (err != -EAGAIN)
				erdma_conn_retry(listener);
			return;
		}

		conn = erdma_conn_create(listener->dev, sock, listener);
		if (IS_ERR(conn))
			continue;

		/* It cannot close meanwhile, since that takes the listener's lock. */
		erdma_conn_kick(conn);
		erdma_conn_put(conn);
	}
}

static int erdma_conn_offer(struct erdma_conn *conn)
{
	struct iw_cm_event event = erdma_conn_frame_event(conn, IW_CM_EVENT_CONNECT_REQUEST);
	struct erdma_conn *listener = conn->listener;
	int err = erdma_conn_addresses(conn, &event.local_addr, &event.remote_addr);

	if (err)
		return err;
	event.provider_data = (void *)(uintptr_t)conn->number;

	mutex_lock_nested(&listener->lock, SINGLE_DEPTH_NESTING);
	if (listener->state != ERDMA_CONN_LISTENING)
		err = -ECONNABORTED;
	else if (listener->id->event_handler(listener->id, &event))
		err = -EAGAIN;
	mutex_unlock(&listener->lock);

	/* The consumer's backlog is full. */
	if (err == -EAGAIN)
		erdma_conn_retry(conn);
	return err;
}

static int erdma_conn_take_request(struct erdma_conn *conn)
{
	int err = erdma_conn_receive(conn, HCA_MPA_REQUEST);

	if (err)
		return err;
	if (conn->frame.flags & (HCA_MPA_MARKERS | HCA_MPA_CRC)) {
		erdma_conn_send_reject(conn, NULL, 0);
		return -EPROTONOSUPPORT;
	}

	err = erdma_conn_offer(conn);
	if (err)
		return err;

	erdma_conn_leave_listener(conn);
	erdma_conn_enter(conn, ERDMA_CONN_OFFERED, 0);
	return 0;
}

static int erdma_conn_send_request(struct erdma_conn *conn)
{
	struct sock *sk = conn->sock->sk;
	int err;

	if ((1 << READ_ONCE(sk->sk_state)) & (TCPF_SYN_SENT | TCPF_SYN_RECV))
		return -EAGAIN;

	/* rdma_cm knows a time-out as unreachable, and -ECONNREFUSED as a consumer's no. */
	err = sock_error(sk);
	if (err)
		return err == -ECONNREFUSED || err == -ECONNRESET ? -ECONNRESET : -ETIMEDOUT;

	err = erdma_conn_send(conn, &conn->frame, conn->frame_size);
	if (err)
		return err;

	conn->frame_size = 0;
	erdma_conn_enter(conn, ERDMA_CONN_AWAIT_REPLY, 0);
	return 0;
}

static int erdma_conn_take_reply(struct erdma_conn *conn)
{
	int err = erdma_conn_receive(conn, HCA_MPA_REPLY);
	struct iw_cm_event event;

	if (err)
		return err;
	if (conn->frame.flags & HCA_MPA_REJECT)
		return -ECONNREFUSED;
	if (conn->frame.flags & (HCA_MPA_MARKERS | HCA_MPA_CRC))
		return -EPROTONOSUPPORT;

	event = erdma_conn_frame_event(conn, IW_CM_EVENT_CONNECT_REPLY);
	err = erdma_conn_addresses(conn, &event.local_addr, &event.remote_addr) ?:
	      erdma_conn_start_qp(conn, 0) ?: conn->id->event_handler(conn->id, &event);
	if (!err)
		erdma_conn_enter(conn, ERDMA_CONN_ESTABLISHED, 0);
	return err;
}

/* Returns 0 in a new state, -EAGAIN to wait in this one, or why the connection ends. */
static int erdma_conn_step(struct erdma_conn *conn)
{
	if (READ_ONCE(conn->hang_up))
		return -ECONNABORTED;

	switch (conn->state) {
	case ERDMA_CONN_LISTENING:
		erdma_conn_take_sockets(conn);
		break;
	case ERDMA_CONN_AWAIT_REQUEST:
		return erdma_conn_take_request(conn);
	case ERDMA_CONN_CONNECTING:
		return erdma_conn_send_request(conn);
	case ERDMA_CONN_AWAIT_REPLY:
		return erdma_conn_take_reply(conn);
	case ERDMA_CONN_OFFERED:
	case ERDMA_CONN_ESTABLISHED:
		if (erdma_conn_peer_is_gone(conn))
			return -ECONNRESET;
		break;
	case ERDMA_CONN_NEW:
	case ERDMA_CONN_CLOSED:
		break;
	}
	return -EAGAIN;
}

static void erdma_conn_advance(struct erdma_conn *conn)
{
	long left;
	int err;

	do
		err = erdma_conn_step(conn);
	while (!err);

	if (err != -EAGAIN) {
		erdma_conn_close(conn, err);
	} else if (erdma_conn_states[conn->state].timeout_s) {
		/* Unlike a kick, this leaves an earlier run in place. */
		left = conn->deadline - jiffies;
		if (left > 0)
			queue_delayed_work(conn->dev->cm->wq, &conn->work, left);
		else
			erdma_conn_close(conn, -ETIMEDOUT);
	}
}

static void erdma_conn_work(struct work_struct *work)
{
	struct erdma_conn *conn = container_of(work, struct erdma_conn, work.work);

	mutex_lock(&conn->lock);
	if (conn->state != ERDMA_CONN_CLOSED)
		erdma_conn_advance(conn);
	if (conn->state != ERDMA_CONN_CLOSED) {
		mutex_unlock(&conn->lock);
		return;
	}

	cancel_delayed_work(&conn->work);
	erdma_conn_unlock_put(conn);
}

/* Makes a locked connection whose socket is bound to the id's local address. */
static struct erdma_conn *erdma_conn_open(struct iw_cm_id *id)
{
	const struct sockaddr_in *local = (struct sockaddr_in *)&id->m_local_addr;
	struct erdma_dev *dev = to_erdma_dev(id->device);
	struct erdma_conn *conn;
	struct socket *sock;
	int err;

	if (local->sin_family != AF_INET)
		return ERR_PTR(-EAFNOSUPPORT);

	err = sock_create(AF_INET, SOCK_STREAM, IPPROTO_TCP, &sock);
	if (err)
		return ERR_PTR(err);

	sock_set_reuseaddr(sock->sk);
	/* A wildcard listener has a socket on each device, for that device's peers. */
	if (local->sin_addr.s_addr == htonl(INADDR_ANY) &&
	    net_eq(sock_net(sock->sk), dev_net(dev->netdev)))
		sock->sk->sk_bound_dev_if = dev->netdev->ifindex;

	err = kernel_bind(sock, (struct sockaddr_unsized *)&id->m_local_addr, sizeof(*local));
	if (err) {
		sock_release(sock);
		return ERR_PTR(err);
	}

	conn = erdma_conn_create(dev, sock, NULL);
	if (!IS_ERR(conn))
		mutex_lock(&conn->lock);
	return conn;
}

/* Ends a verb: the connection goes on in @state, or is closed without an event. */
static int erdma_conn_finish(struct erdma_conn *conn, struct iw_cm_id *id,
			     enum erdma_conn_state state, int err)
{
	if (err) {
		erdma_conn_close(conn, err);
	} else {
		id->add_ref(id);
		conn->id = id;
		erdma_conn_enter(conn, state, 0);
		if (state == ERDMA_CONN_ESTABLISHED)
			erdma_conn_report(conn, IW_CM_EVENT_ESTABLISHED, 0);
		erdma_conn_kick(conn);
	}
	erdma_conn_unlock_put(conn);
	return err;
}

/* Claims the QP, and composes the frame that names it. Returns the frame's size. */
static int erdma_conn_prepare(struct erdma_conn *conn, const struct iw_cm_conn_param *param,
			      struct hca_mpa_frame *frame, enum hca_mpa_kind kind)
{
	struct erdma_iwarp_qp *iqp = erdma_iwarp_claim(conn->dev, conn, param);

	if (IS_ERR(iqp))
		return PTR_ERR(iqp);
	conn->iqp = iqp;
	return erdma_conn_compose(conn, frame, kind, param->private_data, param->private_data_len);
}

int erdma_cm_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	struct erdma_conn *conn = erdma_conn_open(id);
	int ret;

	if (IS_ERR(conn))
		return PTR_ERR(conn);

	ret = erdma_conn_prepare(conn, param, &conn->frame, HCA_MPA_REQUEST);
	if (ret >= 0) {
		conn->frame_size = ret;
		ret = kernel_connect(conn->sock, (struct sockaddr_unsized *)&id->m_remote_addr,
				     sizeof(struct sockaddr_in), O_NONBLOCK);
	}
	return erdma_conn_finish(conn, id, ERDMA_CONN_CONNECTING, ret == -EINPROGRESS ? 0 : ret);
}

/* Finds and locks a connection that still waits for the consumer's answer. */
static struct erdma_conn *erdma_conn_find_offer(struct iw_cm_id *id)
{
	struct erdma_conn *conn = erdma_conn_find(id);

	if (conn && conn->state != ERDMA_CONN_OFFERED) {
		erdma_conn_unlock_put(conn);
		return NULL;
	}
	return conn;
}

int erdma_cm_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	struct erdma_conn *conn = erdma_conn_find_offer(id);
	struct hca_mpa_frame reply;
	int ret;

	if (!conn)
		return -ECONNRESET;

	/* The peer sends as soon as it has the reply, so the QP must be ready first. */
	ret = erdma_conn_prepare(conn, param, &reply, HCA_MPA_REPLY);
	if (ret >= 0)
		ret = erdma_conn_start_qp(conn, ret) ?: erdma_conn_send(conn, &reply, ret);
	return erdma_conn_finish(conn, id, ERDMA_CONN_ESTABLISHED, ret);
}

int erdma_cm_reject(struct iw_cm_id *id, const void *private, u8 length)
{
	struct erdma_conn *conn = erdma_conn_find_offer(id);
	int err;

	if (!conn)
		return -ECONNRESET;

	err = erdma_conn_send_reject(conn, private, length);
	erdma_conn_close(conn, -ECONNREFUSED);
	erdma_conn_unlock_put(conn);
	return err;
}

int erdma_cm_listen(struct iw_cm_id *id, int backlog)
{
	struct erdma_conn *conn = erdma_conn_open(id);

	if (IS_ERR(conn))
		return PTR_ERR(conn);

	id->provider_data = (void *)(uintptr_t)conn->number;
	return erdma_conn_finish(conn, id, ERDMA_CONN_LISTENING,
				 kernel_listen(conn->sock, backlog));
}

int erdma_cm_unlisten(struct iw_cm_id *id)
{
	struct erdma_conn *conn = erdma_conn_find(id);

	if (conn) {
		erdma_conn_close(conn, 0);
		erdma_conn_unlock_put(conn);
	}
	return 0;
}

int erdma_cm_create(struct erdma_dev *dev)
{
	struct erdma_cm *cm = kzalloc_obj(*cm);

	if (!cm)
		return -ENOMEM;

	cm->wq = alloc_workqueue("erdma_cm", WQ_UNBOUND, 0);
	if (!cm->wq) {
		kfree(cm);
		return -ENOMEM;
	}
	xa_init_flags(&cm->conns, XA_FLAGS_ALLOC1);
	dev->cm = cm;
	return 0;
}

/* The consumers are gone. What is left are sockets that none of them came to see. */
void erdma_cm_destroy(struct erdma_dev *dev)
{
	struct erdma_cm *cm = dev->cm;
	struct erdma_conn *conn;
	unsigned long number;

	xa_lock(&cm->conns);
	xa_for_each(&cm->conns, number, conn)
		erdma_conn_hang_up(conn);
	xa_unlock(&cm->conns);

	/* A draining queue takes no work from sockets, so let them all close first. */
	flush_workqueue(cm->wq);
	destroy_workqueue(cm->wq);
	WARN_ON(!xa_empty(&cm->conns));
	xa_destroy(&cm->conns);
	kfree(cm);
}
