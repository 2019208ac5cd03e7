/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLIENT_H
#define CLIENT_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#define PATIENCE	(30 * HZ)
#define DEPTH		16
#define MAX_SGES	8
#define BUFFER_PAGES	32
#define BUFFER_SIZE	(BUFFER_PAGES * PAGE_SIZE)
#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

/* One end of a connection. Only the task that runs the case changes it. */
struct end {
	struct rdma_cm_id *id;
	struct completion cm_event;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct completion cq_event;
	struct ib_qp *qp;
	struct ib_mr *mr;
	u8 *buffer;
	u64 dma;
};

/* Two RC QPs of one device, connected to each other. */
struct pair {
	struct rdma_cm_id *listener;
	struct end a, b;
	u32 sges;
	u32 lacks;
};

/* What a device may lack, in the order of kernel_client.py */
#define LACKS_SEND_IMM		BIT(0)
#define LACKS_WRITE_IMM		BIT(1)
/* A request completes once TCP has delivered it, and one that is refused ends the connection. */
#define LACKS_VERDICTS		BIT(2)
/* rdmavt takes the requests, and ignores IB_SEND_INLINE. */
#define LACKS_OWN_POSTING	BIT(3)

/* What a case wants of its pair */
#define WANT_GLOBAL_RKEY	BIT(0)
#define WANT_WORKQUEUE		BIT(1)

/* Notes the first expectation that fails. From then on, the helpers below do nothing. */
#define expect(condition) note(condition, __func__, __LINE__, #condition)
bool note(bool holds, const char *function, int line, const char *text);
bool failed(void);

void pair_open(struct pair *pair, struct sockaddr *addr, unsigned int wants);
void pair_close(struct pair *pair);

void fill(struct end *end, size_t offset, size_t length, u32 seed);
bool holds(struct end *end, size_t offset, size_t length, u32 seed);
struct ib_sge piece(const struct end *end, size_t offset, size_t length);
void post(struct ib_qp *qp, struct ib_send_wr *wr);
void receive(struct ib_qp *qp, u64 wr_id, struct ib_sge sge);
/* Waits for a completion. Without one, the status is IB_WC_GENERAL_ERR. */
struct ib_wc next(struct end *end);
/* Posts a signalled request, and waits for its completion. */
struct ib_wc perform(struct end *end, struct ib_send_wr *wr);
void register_pages(struct end *end, u32 pages, u32 key, int access);
struct ib_wc rdma(struct end *end, enum ib_wr_opcode opcode, size_t length, u64 addr, u32 rkey);

void case_send(struct pair *pair);
void case_inline(struct pair *pair);
void case_rdma(struct pair *pair);
void case_invalidate(struct pair *pair);
void case_fresh_key(struct pair *pair);
void case_page_size(struct pair *pair);
void case_dma_mr(struct pair *pair);
void case_atomics(struct pair *pair);
void case_notify(struct pair *pair);
void case_solicited(struct pair *pair);
void case_flush(struct pair *pair);
void case_drain(struct pair *pair);
void case_bad_requests(struct pair *pair);
void case_recv_full(struct pair *pair);
void case_send_full(struct pair *pair);
void case_send_full_mixed(struct pair *pair);
void case_send_depth(struct pair *pair);
void case_stale_completions(struct pair *pair);
void case_laps(struct pair *pair);
void case_first_error(struct pair *pair);
void case_reset(struct pair *pair);
void case_datagram_drain(struct pair *pair);
void case_datagram(struct pair *pair);
void case_plain_datagram(struct pair *pair);

#endif
