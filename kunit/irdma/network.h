/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * iWARP on the fake device: the host's network stack, peers that speak TCP through
 * the two taps, and the RDMA core's side of the connection manager. No timer runs
 * unless a test calls irdma_net_tick().
 */
#ifndef IRDMA_KUNIT_NETWORK_H
#define IRDMA_KUNIT_NETWORK_H

#include "fake.h"
#include "irdma/iwarp.h"

#define IRDMA_NET_PORT		7471
#define IRDMA_NET_VLAN		7
#define IRDMA_NET_MSS		1400
#define IRDMA_NET_SCALE		7
#define IRDMA_NET_WINDOW	1000
#define IRDMA_NET_FRAME_BYTES	1600

/* MPA frames in hex. The last two ask for and choose a read as the sign of being ready. */
#define IRDMA_NET_REQ		"4d504120 49442052 65712046 72616d65"
#define IRDMA_NET_REP		"4d504120 49442052 65702046 72616d65"
#define IRDMA_NET_REQUEST	IRDMA_NET_REQ "50020006 8010c008 6869"
#define IRDMA_NET_REPLY		IRDMA_NET_REP "50020006 80034002 6f6b"

struct irdma_net_id {
	struct iw_cm_id id;
	int refs;
};

/**
 * struct irdma_net_peer - the other end of a connection
 * @ipv6: it is 2001:db8::2, and not 192.0.2.2
 * @vlan: if not 0, it is 198.51.100.2
 * @port: its own
 * @host_port: the driver's
 * @seq: what it sends next
 * @ack: what it expects next
 * @id: the consumer's side, once that has connected or accepted
 * @end: and its QP
 */
struct irdma_net_peer {
	bool ipv6;
	u16 vlan;
	u16 port;
	u16 host_port;
	u32 seq;
	u32 ack;
	struct irdma_net_id *id;
	struct irdma_fake_qp *end;
};

/**
 * struct irdma_net - all that a test can set and see
 * @addresses: how many of 192.0.2.1, 2001:db8::1 and 198.51.100.1 the port has
 * @unreachable: the errno of looking for a neighbour, or 0
 * @refuse: likewise, of an event that has private data or is a request
 * @told: a letter for each event: Q request, C connected, c not, E established, D and X closed
 * @event: the last event, without D and X
 * @private: its private data
 * @sent: what irdma_net_hear() returns
 * @wqe: the last send that it has seen
 * @bytes: all that the WQE named
 * @tcp: where TCP starts in that
 * @size: and how long it is from there
 * @ports: counts the peers' ports
 * @sends: by QP number, how many have been completed
 * @receives: likewise
 */
struct irdma_net {
	u32 addresses;
	int unreachable;
	int refuse;
	char told[64];
	struct iw_cm_event event;
	u8 private[HCA_MPA_MAX_PRIVATE];
	char sent[64];
	struct irdma_wqe wqe;
	u8 bytes[IRDMA_NET_FRAME_BYTES];
	const u8 *tcp;
	u32 size;
	u16 ports;
	u32 sends[IRDMA_FIRST_QPN];
	u32 receives[IRDMA_FIRST_QPN];
};

extern struct irdma_net irdma_net;

int irdma_net_init(struct kunit *test);
int irdma_net_init_gen1(struct kunit *test);
void irdma_net_settle(void);
void irdma_net_tick(void);
struct irdma_net_peer *irdma_net_peer(struct kunit *test);
struct irdma_conn *irdma_net_conn(const struct irdma_net_peer *peer);
enum irdma_conn_state irdma_net_state(const struct irdma_net_peer *peer);

u32 irdma_net_frame(const struct irdma_net_peer *peer, u8 flags, const void *data, u32 length,
		    u8 *frame);
void irdma_net_inject(struct kunit *test, u32 qpn, const u8 *frame, u32 size);
void irdma_net_send(struct kunit *test, struct irdma_net_peer *peer, u32 qpn, u8 flags,
		    const void *data, u32 length);
void irdma_net_say(struct kunit *test, struct irdma_net_peer *peer, u8 flags, const char *hex);
const char *irdma_net_hear(struct kunit *test, struct irdma_net_peer *peer, u32 qpn);
void irdma_net_expect_sent(struct kunit *test, struct irdma_net_peer *peer, const char *flags);
void irdma_net_expect_payload(struct kunit *test, const char *hex);
void irdma_net_expect_told(struct kunit *test, const char *events);
void irdma_net_raise(const struct irdma_net_peer *peer, u16 code, u64 more);

struct irdma_net_id *irdma_net_listen(struct kunit *test, bool ipv6, int backlog);
void irdma_net_unlisten(struct kunit *test, struct irdma_net_id *listener);
int irdma_net_connect(struct kunit *test, struct irdma_net_peer *peer);
int irdma_net_accept(struct kunit *test, struct irdma_net_peer *peer, void *ticket);
int irdma_net_reject(struct kunit *test, void *ticket);
void irdma_net_reach(struct kunit *test, struct irdma_net_peer *peer, enum irdma_conn_state state);

#endif
