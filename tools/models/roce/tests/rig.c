// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

#define LATENCY_NS	10000
#define MAX_EVENTS	5000000

struct rig *rig;
struct end *a, *b;

void check_equal(const char *file, int line, const char *what, uint64_t got, uint64_t want)
{
	if (got == want)
		return;
	printf("# %s:%d: %s is %#llx, not %#llx\n", file, line, what, (unsigned long long)got,
	       (unsigned long long)want);
	fflush(stdout);
	abort();
}

uint32_t random_below(uint32_t limit)
{
	rig->random = rig->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (rig->random >> 32) % limit;
}

static void put_on_wire(struct host *to, const void *bytes, size_t len)
{
	struct frame *frame = malloc(sizeof(*frame) + len), **place = &rig->wire;

	CHECK(frame);
	frame->to = to;
	frame->len = len;
	frame->arrival = rig->now + LATENCY_NS;
	if (random_below(100) < rig->reordering)
		frame->arrival += random_below(4 * LATENCY_NS);
	memcpy(frame->bytes, bytes, len);
	while (*place && (*place)->arrival <= frame->arrival)
		place = &(*place)->next;
	frame->next = *place;
	*place = frame;
}

static void log_packet(unsigned int index, const void *frame, size_t len)
{
	struct roce_packet pkt;

	CHECK_EQ(roce_packet_parse(&pkt, frame, len), ROCE_PARSE_OK);
	if (index < MAX_LOGGED)
		rig->log[index] = pkt;
}

static void receive(struct host *host, const void *frame, size_t len)
{
	roce_receive(host->engine, frame, len);
}

static void run_engine(struct host *host)
{
	roce_run(host->engine);
}

static void send_frame(void *dev, const void *frame, size_t len)
{
	struct host *to = &rig->hosts[dev == &rig->hosts[0]];
	unsigned int index = rig->frames++;

	rig->hookup.sent(index, frame, len);
	if (to->deaf || (index < 64 && rig->lose >> index & 1) || random_below(100) < rig->loss)
		return;
	put_on_wire(to, frame, len);
	if (random_below(100) < rig->duplication)
		put_on_wire(to, frame, len);
}

static bool wire_ready(void *dev)
{
	return !((struct host *)dev)->wire_full;
}

static uint8_t *mapped(struct host *host, uint64_t bus, size_t len)
{
	if (host->dma_broken || bus < BUS_BASE || bus - BUS_BASE > sizeof(host->memory) - len)
		return NULL;
	return host->memory + (bus - BUS_BASE);
}

static int dma_read(void *dev, uint64_t bus, void *buf, size_t len)
{
	const uint8_t *memory = mapped(dev, bus, len);

	if (memory)
		memcpy(buf, memory, len);
	return !memory;
}

static int dma_write(void *dev, uint64_t bus, const void *buf, size_t len)
{
	uint8_t *memory = mapped(dev, bus, len);

	if (memory)
		memcpy(memory, buf, len);
	return !memory;
}

static struct roce_mr *find_mr(void *dev, uint32_t key)
{
	struct host *host = dev;

	return key >> 8 < MAX_MRS && host->mrs[key >> 8].key ? &host->mrs[key >> 8] : NULL;
}

static int mr_page(void *dev, const struct roce_mr *mr, uint64_t index, uint64_t *bus)
{
	CHECK(index < mr->page_count);
	*bus = ((struct host *)dev)->pages[index % PAGES];
	return 0;
}

static bool has_gid(void *dev, const uint8_t gid[16])
{
	return gid[15] == ((struct host *)dev)->id;
}

/* Every QP of a host is in each group whose address ends in GROUP. */
static unsigned int members(void *dev, const uint8_t gid[16], uint32_t qpns[ROCE_MAX_MEMBERS])
{
	const struct host *host = dev;
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(host->ends) && gid[15] == GROUP; i++)
		if (host->ends[i].qp)
			qpns[count++] = host->ends[i].qpn;
	return count;
}

static bool next_send(void *qp, struct roce_send_wr *wr)
{
	struct end *end = qp;

	if (end->sq_fetched == end->sq_posted)
		return false;
	*wr = end->sq[end->sq_fetched++ % QUEUE_DEPTH];
	return true;
}

static bool next_recv(void *qp, struct roce_recv_wr *wr)
{
	struct end *end = qp;

	if (end->rq_fetched == end->rq_posted)
		return false;
	*wr = end->rq[end->rq_fetched++ % QUEUE_DEPTH];
	return true;
}

/* This device's one local operation fast-registers the region named by rkey. */
static enum roce_status local_op(void *qp, const struct roce_send_wr *wr)
{
	struct end *end = qp;
	struct roce_mr *mr = find_mr(end->host, wr->rkey);

	end->local_ops++;
	if (!mr || mr->valid)
		return ROCE_WC_LOC_ACCESS_ERR;
	mr->key = wr->rkey;
	mr->valid = true;
	return ROCE_WC_SUCCESS;
}

static void complete(void *qp, const struct roce_wc *wc)
{
	struct end *end = qp;

	CHECK_EQ(!wc->why, wc->status == ROCE_WC_SUCCESS || wc->status == ROCE_WC_FLUSH_ERR);
	if (wc->is_recv)
		end->rcq[end->rcq_written++ % QUEUE_DEPTH] = *wc;
	else
		end->scq[end->scq_written++ % QUEUE_DEPTH] = *wc;
}

static void event(void *qp, enum roce_event type, const char *why)
{
	CHECK_EQ(!!why, type >= ROCE_EVENT_FAILED);
	((struct end *)qp)->events[type]++;
}

static uint64_t now(void *dev)
{
	(void)dev;
	return rig->now;
}

static void set_timer(void *dev, uint64_t deadline)
{
	((struct host *)dev)->timer = deadline;
}

const struct roce_ops rig_ops = {
	.send_frame = send_frame,
	.wire_ready = wire_ready,
	.dma_read = dma_read,
	.dma_write = dma_write,
	.find_mr = find_mr,
	.mr_page = mr_page,
	.has_gid = has_gid,
	.members = members,
	.next_send = next_send,
	.next_recv = next_recv,
	.local_op = local_op,
	.complete = complete,
	.event = event,
	.now = now,
	.set_timer = set_timer,
};

struct roce_mr *add_mr(struct host *host, uint32_t key)
{
	host->mrs[key >> 8] = (struct roce_mr) {
		.key = key,
		.pd = PD,
		.access = ALL_ACCESS,
		.valid = true,
		.can_invalidate = key != KEY,
		.iova = IOVA,
		.length = REGION_LEN,
		.page_shift = PAGE_SHIFT,
		.page_offset = IOVA % PAGE_SIZE,
		.page_count = PAGES,
		.pages = host->pages,
	};
	return &host->mrs[key >> 8];
}

static void host_init(struct host *host, uint8_t id)
{
	host->id = id;
	host->timer = ROCE_NEVER;
	host->engine = roce_engine_create(&rig_ops, host);
	CHECK(host->engine);
	host->count = roce_counters(host->engine);
	for (size_t i = 0; i < sizeof(host->memory); i += sizeof(uint32_t)) {
		uint32_t word = random_below(UINT32_MAX);

		memcpy(host->memory + i, &word, sizeof(word));
	}
	for (size_t i = 0; i < PAGES; i++)
		host->pages[i] = BUS_BASE + (i * 37 + id) % PAGES * PAGE_SIZE;
	add_mr(host, KEY);
	for (size_t i = 0; i < ARRAY_SIZE(host->ends); i++) {
		host->ends[i].host = host;
		host->ends[i].qpn = 0x10000 * id + 0x400 * i + 5;
	}
}

void rig_create(uint64_t seed)
{
	rig = calloc(1, sizeof(*rig));
	CHECK(rig);
	rig->hookup = (struct hookup){ log_packet, receive, run_engine };
	rig->random = seed;
	host_init(&rig->hosts[0], 1);
	host_init(&rig->hosts[1], 2);
	a = rig->hosts[0].ends;
	b = rig->hosts[1].ends;
	roce_qp_attr_init(&rig->attr);
	rig->attr.pd = PD;
	rig->attr.qkey = QKEY;
}

void rig_destroy(void)
{
	while (rig->wire) {
		struct frame *frame = rig->wire;

		rig->wire = frame->next;
		free(frame);
	}
	roce_engine_destroy(rig->hosts[0].engine);
	roce_engine_destroy(rig->hosts[1].engine);
	free(rig);
}

static bool next_event(uint64_t until)
{
	struct host *host = &rig->hosts[rig->hosts[1].timer < rig->hosts[0].timer];
	struct frame *frame = rig->wire;
	bool arrives = frame && frame->arrival <= host->timer;
	uint64_t when = arrives ? frame->arrival : host->timer;

	if (when == ROCE_NEVER || when > until)
		return false;
	if (when > rig->now)
		rig->now = when;
	if (arrives) {
		rig->wire = frame->next;
		rig->hookup.receive(frame->to, frame->bytes, frame->len);
		free(frame);
	} else {
		host->timer = ROCE_NEVER;
		rig->hookup.run(host);
	}
	return true;
}

static void run_until(uint64_t until)
{
	for (unsigned int events = 0; next_event(until); events++)
		CHECK(events < MAX_EVENTS);
}

void run(void)
{
	run_until(ROCE_NEVER);
}

void run_for(uint64_t ns)
{
	uint64_t until = rig->now + ns;

	run_until(until);
	rig->now = until;
}

static void address_of(const struct host *host, uint8_t gid[16], uint8_t mac[6])
{
	memcpy(mac, (uint8_t []){ 2, 0, 0, 0, 0, host->id }, 6);
	if (rig->ipv6)
		memcpy(gid, (uint8_t [16]) { 0x20, 0x01, 0x0d, 0xb8, [15] = host->id }, 16);
	else
		roce_gid_from_ipv4(gid, (uint8_t []){ 192, 0, 2, host->id });
}

struct roce_av path_between(const struct end *from, const struct end *to)
{
	struct roce_av av = rig->attr.av;

	address_of(from->host, av.sgid, av.smac);
	address_of(to->host, av.dgid, av.dmac);
	return av;
}

void create_qp(struct end *end, enum roce_qp_type type)
{
	end->qp = roce_qp_create(end->host->engine, end->qpn, type, &rig->attr, end);
	CHECK(end->qp);
}

void connect_to(struct end *end, const struct end *peer, enum roce_qp_state state)
{
	struct roce_qp_attr attr = rig->attr;

	if (!end->qp)
		create_qp(end, ROCE_QP_RC);
	attr.av = path_between(end, peer);
	attr.dest_qpn = peer->qpn;
	attr.rq_psn = attr.sq_psn;
	CHECK_EQ(roce_qp_modify(end->qp, state, &attr), 0);
}

void connect_pair(struct end *one, struct end *other)
{
	connect_to(one, other, ROCE_QP_RTS);
	connect_to(other, one, ROCE_QP_RTS);
}

enum roce_qp_state state_of(const struct end *end)
{
	return roce_qp_status(end->qp).state;
}

uint8_t *byte_at(const struct end *end, uint32_t offset)
{
	uint32_t position = IOVA % PAGE_SIZE + offset;

	return end->host->memory + (end->host->pages[position / PAGE_SIZE] - BUS_BASE) +
	       position % PAGE_SIZE;
}

void snapshot(const struct end *end, uint32_t offset, void *buf, uint32_t len)
{
	for (uint32_t i = 0; i < len; i++)
		((uint8_t *)buf)[i] = *byte_at(end, offset + i);
}

bool holds(const struct end *end, uint32_t offset, const void *buf, uint32_t len)
{
	for (uint32_t i = 0; i < len; i++)
		if (((const uint8_t *)buf)[i] != *byte_at(end, offset + i))
			return false;
	return true;
}

bool same_bytes(const struct end *one, uint32_t at, const struct end *other, uint32_t other_at,
		uint32_t len)
{
	for (uint32_t i = 0; i < len; i++)
		if (*byte_at(one, at + i) != *byte_at(other, other_at + i))
			return false;
	return true;
}

struct roce_send_wr request(enum roce_op op, uint32_t local, uint32_t remote, uint32_t len)
{
	return (struct roce_send_wr) {
		.op = op,
		.flags = ROCE_SEND_SIGNALED,
		.rkey = KEY,
		.remote_addr = IOVA + remote,
		.num_sge = 1,
		.sge = { { IOVA + local, len, KEY } },
	};
}

void queue_send(struct end *end, struct roce_send_wr wr)
{
	CHECK(end->sq_posted - end->sq_fetched < QUEUE_DEPTH);
	wr.id = end->sq_posted;
	end->sq[end->sq_posted++ % QUEUE_DEPTH] = wr;
}

void post_send(struct end *end, struct roce_send_wr wr)
{
	queue_send(end, wr);
	roce_qp_kick(end->qp);
}

struct roce_recv_wr *post_recv(struct end *end, uint32_t offset, uint32_t len)
{
	struct roce_recv_wr *wr = &end->rq[end->rq_posted % QUEUE_DEPTH];

	CHECK(end->rq_posted - end->rq_fetched < QUEUE_DEPTH);
	*wr = (struct roce_recv_wr) {
		.id = end->rq_posted++,
		.num_sge = 1,
		.sge = { { IOVA + offset, len, KEY } },
	};
	return wr;
}

const struct roce_wc *next_completion(const char *file, int line, struct end *end, bool is_recv,
				      enum roce_status status)
{
	unsigned int index = is_recv ? end->rcq_read++ : end->scq_read++;
	const struct roce_wc *cq = is_recv ? end->rcq : end->scq, *wc = &cq[index % QUEUE_DEPTH];

	check_equal(file, line, "a completion's presence",
		    index < (is_recv ? end->rcq_written : end->scq_written), true);
	check_equal(file, line, wc->why ?: "the status", wc->status, status);
	check_equal(file, line, "the order",
		    !index || wc->id > cq[(index - 1) % QUEUE_DEPTH].id, true);
	return wc;
}

void inject(struct end *to, struct roce_packet pkt)
{
	static const uint8_t zeroes[ROCE_MAX_MTU];
	uint8_t frame[ROCE_MAX_FRAME];
	size_t len;

	if (!pkt.path.smac[0])
		pkt.path = path_between(to == a ? b : a, to);
	pkt.dest_qpn = pkt.dest_qpn ?: to->qpn;
	pkt.pkey = pkt.pkey ?: ROCE_DEFAULT_PKEY;
	pkt.payload = pkt.payload ?: zeroes;
	len = roce_packet_build(&pkt, frame);
	CHECK(len);
	roce_receive(to->host->engine, frame, len);
}

const struct roce_packet *last_packet(void)
{
	CHECK(rig->frames && rig->frames <= MAX_LOGGED);
	return &rig->log[rig->frames - 1];
}
