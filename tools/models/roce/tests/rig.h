/* SPDX-License-Identifier: GPL-2.0-only */
/* Two fake devices around real engines, joined by a wire that misbehaves on demand. */
#ifndef ROCE_RIG_H
#define ROCE_RIG_H

#include <string.h>

#include "../packet.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define MSEC			1000000ULL

#define PAGE_SHIFT		12
#define PAGE_SIZE		4096U
#define PAGES			512
#define BUS_BASE		0x500000000ULL

/* Each host starts with one region, whose pages are scattered and which allows everything. */
#define IOVA			0x7f1200000138ULL
#define REGION_LEN		((PAGES - 1) * PAGE_SIZE)
#define KEY			0x1a5
#define PD			7
#define ALL_ACCESS		0x1f
#define QKEY			0x11223344
#define GROUP			77

#define MAX_MRS			8
#define QUEUE_DEPTH		1024
#define MAX_LOGGED		1024

struct host;

struct end {
	struct host *host;
	struct roce_qp *qp;
	uint32_t qpn;
	struct roce_send_wr sq[QUEUE_DEPTH];
	struct roce_recv_wr rq[QUEUE_DEPTH];
	struct roce_wc scq[QUEUE_DEPTH];
	struct roce_wc rcq[QUEUE_DEPTH];
	unsigned int sq_posted, sq_fetched, scq_written, scq_read;
	unsigned int rq_posted, rq_fetched, rcq_written, rcq_read;
	unsigned int events[ROCE_EVENT_FATAL + 1];
	unsigned int local_ops;
};

struct host {
	struct roce_engine *engine;
	const struct roce_counters *count;
	uint8_t id;
	uint64_t timer;
	bool wire_full;
	bool dma_broken;
	bool deaf;		/* frames for it are lost */
	uint8_t memory[PAGES * PAGE_SIZE];
	uint64_t pages[PAGES];
	struct roce_mr mrs[MAX_MRS];
	struct end ends[2];
};

struct frame {
	struct frame *next;
	struct host *to;
	uint64_t arrival;
	size_t len;
	uint8_t bytes[];
};

/* How the wire and the clock reach an engine. The iWARP engine's tests put in their own. */
struct hookup {
	void (*sent)(unsigned int index, const void *frame, size_t len);
	void (*receive)(struct host *host, const void *frame, size_t len);
	void (*run)(struct host *host);
};

struct rig {
	struct hookup hookup;
	struct host hosts[2];
	uint64_t now;
	uint64_t random;
	struct frame *wire;	/* by arrival */
	unsigned int loss, duplication, reordering;	/* in percent */
	uint64_t lose;		/* bit n loses the nth frame sent */
	unsigned int frames;
	/* The first frames sent, lost or not; their pointers are not valid. */
	struct roce_packet log[MAX_LOGGED];
	struct roce_qp_attr attr;	/* for the QPs made next */
	bool ipv6;
};

extern const struct roce_ops rig_ops;
extern struct rig *rig;
extern struct end *a, *b;	/* the first end of each host */

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)	{ #function, function }

/* Each ends with an empty entry. */
extern const struct test packet_tests[], transfer_tests[], recovery_tests[], error_tests[];
extern const struct test state_tests[], datagram_tests[], unreliable_tests[], soak_tests[];

/* Each test program defines these. The list ends with NULL. */
extern const char * const engine_name;
extern const struct test * const suites[];

#define CHECK(condition)	check_equal(__FILE__, __LINE__, #condition, !!(condition), true)
#define CHECK_EQ(got, want)	check_equal(__FILE__, __LINE__, #got, got, want)
void check_equal(const char *file, int line, const char *what, uint64_t got, uint64_t want);

void rig_create(uint64_t seed);
void rig_destroy(void);
uint32_t random_below(uint32_t limit);

/* Lets time pass until nothing is left to do, or for at most so long. */
void run(void);
void run_for(uint64_t ns);

struct roce_av path_between(const struct end *from, const struct end *to);
void create_qp(struct end *end, enum roce_qp_type type);
void connect_to(struct end *end, const struct end *peer, enum roce_qp_state state);
void connect_pair(struct end *one, struct end *other);
enum roce_qp_state state_of(const struct end *end);

/* A copy of the first region under another key. */
struct roce_mr *add_mr(struct host *host, uint32_t key);
uint8_t *byte_at(const struct end *end, uint32_t offset);
void snapshot(const struct end *end, uint32_t offset, void *buf, uint32_t len);
bool holds(const struct end *end, uint32_t offset, const void *buf, uint32_t len);
bool same_bytes(const struct end *one, uint32_t at, const struct end *other, uint32_t other_at,
		uint32_t len);

/* A signalled request between two offsets into the hosts' first regions. */
struct roce_send_wr request(enum roce_op op, uint32_t local, uint32_t remote, uint32_t len);
void queue_send(struct end *end, struct roce_send_wr wr);
void post_send(struct end *end, struct roce_send_wr wr);
struct roce_recv_wr *post_recv(struct end *end, uint32_t offset, uint32_t len);

/* The next completion, which must exist, have this status and be in order. */
#define SENT(end, status)	next_completion(__FILE__, __LINE__, end, false, status)
#define RECEIVED(end, status)	next_completion(__FILE__, __LINE__, end, true, status)
const struct roce_wc *next_completion(const char *file, int line, struct end *end, bool is_recv,
				      enum roce_status status);

/* Hands @to a packet as from its peer, filling in the addresses. */
void inject(struct end *to, struct roce_packet pkt);
const struct roce_packet *last_packet(void);

#endif /* ROCE_RIG_H */
