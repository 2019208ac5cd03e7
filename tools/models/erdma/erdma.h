/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the Elastic RDMA Adapter's model, and what its files call in each other. */
#ifndef ERDMA_MODEL_H
#define ERDMA_MODEL_H

#include "core/dma.h"
#include "core/fault.h"
#include "core/loop.h"
#include "core/pci.h"
#include "core/report.h"
#include "core/transport.h"
#include "drivers/erdma/hw.h"

/* What this model reports. Real devices differ by instance size. */
#define MAX_QPS			8192
#define MAX_CQS			(2 * MAX_QPS)
#define MAX_MRS			(2 * MAX_QPS)
#define LOG_GIDS		5
#define LOG_AHS			12
#define LOG_CQES		20
#define LOG_RECV_WRS		15
#define LOG_MR_SIZE		37
#define DMA_LKEY		0x0fffff00	/* its index is no MR's */

#define REGS_BAR_SIZE		(16 << 20)
#define DB_FIRST_PAGE		128
#define DB_SET_PAGES		3
#define MAX_DB_SETS		((REGS_BAR_SIZE / 4096 - DB_FIRST_PAGE) / DB_SET_PAGES)
#define DB_SHARED		(-1)		/* as a set: the pages that serve any queue */

enum no_receive {
	NO_RECEIVE_RETRY,
	NO_RECEIVE_FAIL,
};

enum patience {
	PATIENCE_LONG,
	PATIENCE_SHORT,
};

struct settings {
	int mode;		/* enum erdma_protocol */
	int atomics, mtt_va, extend_db;
	int congestion;
	int no_receive;		/* enum no_receive */
	int flush_on_doorbell;
	int retries;		/* enum patience */
};

/* A ring in guest memory, with the record of its doorbell. */
struct ring {
	const char *name;
	u32 depth, entry_size;
	unsigned int page_shift;
	u32 offset;		/* into the first page */
	u32 page_count;
	u64 *pages;
	bool has_table;
	u64 table;
	u64 record;
	bool device_writes;
};

struct eq {
	struct ring ring;	/* its depth is 0 unless the EQ exists */
	unsigned int vector;
	u16 produced, consumed;
	bool armed;
	unsigned int users;
};

struct cq {
	u32 cqn;
	struct ring ring;
	struct eq *eq;
	int db_set;
	u32 produced;
	u32 solicited_end;	/* @produced after the last solicited or failed entry */
	bool armed, solicited_only;
	u64 arm;		/* the doorbell in force, or the one that last fired */
	u64 last_doorbell;
	unsigned int users;
};

/* Indices count blocks, and run free. */
struct wq {
	struct ring ring;
	struct cq *cq;
	u16 rung;		/* the last doorbell's */
	u16 limit;		/* how far to fetch: @rung, until the QP fails */
	u16 fetched;
	u16 reported;		/* the driver may reuse the blocks before this */
};

/* An iWARP QP's TCP connection. Addresses and ports are in host order. */
struct tuple {
	u32 local_addr, peer_addr;
	u16 local_port, peer_port;
};

struct connection {
	struct tuple tuple;
	u32 qpn, peer_cookie;
	u32 send_seq, recv_seq;
	u8 congestion;
};

struct qp {
	u32 qpn, pd;
	enum erdma_qp_type type;
	struct wq wq[2];	/* by ERDMA_QUEUE_SEND and ERDMA_QUEUE_RECV */
	int db_set;
	unsigned int state;	/* as last commanded, or 0; the engine may have failed since */
	struct connection connection;
	struct roce_qp *transport;
};

struct mr {
	struct roce_mr region;
	enum erdma_mr_type type;
	unsigned int level;
	unsigned int table_bits;	/* log2 of the entries in one table of a tree */
	u64 table;
	u64 capacity;			/* pages that the table has room for */
	u64 inline_pages[ERDMA_INLINE_PAGES];
};

struct ah {
	u32 pd;
	struct roce_av av;
};

struct gid {
	bool valid;
	u8 raw[16];
};

struct db_set {
	bool allocated;
	unsigned int users;
};

/* Everything that a reset clears. */
struct device {
	u8 regs[0x80];
	u32 status;
	u32 mtu;
	struct {
		struct ring ring;
		u16 rung, fetched;
		struct timer delay;
		bool delay_yields;
		struct cq cq;
	} cmd;
	struct eq aeq;
	struct eq eqs[ERDMA_MAX_VECTORS];	/* 0 is the command EQ */
	struct cq *cqs[MAX_CQS];
	struct qp *qps[MAX_QPS];
	struct mr *mrs[MAX_MRS];
	struct ah *ahs[1 << LOG_AHS];
	struct gid gids[1 << LOG_GIDS];
	struct db_set db_sets[MAX_DB_SETS];
};

extern struct settings settings;
extern struct device device;
extern u8 port_mac[MAC_LEN];

/* Bytes past the command's own blocks are zero. */
struct command {
	union {
		u8 bytes[ERDMA_CMD_SIZE];
		__le64 header;
		struct erdma_cmd_word word;
		struct erdma_cmd_eq eq;
		struct erdma_cmd_db db;
		struct erdma_cmd_stats stats;
		struct erdma_cmd_create_cq create_cq;
		struct erdma_cmd_create_qp create_qp;
		struct erdma_cmd_reflush reflush;
		struct erdma_cmd_reg_mr reg_mr;
		struct erdma_cmd_modify_iwarp iwarp;
		struct erdma_cmd_modify_roce roce;
		struct erdma_cmd_ah ah;
		struct erdma_cmd_gid gid;
	};
	size_t size;
	json_object *record;
	u64 result[2];
};

/* Each takes bits out of a little-endian word of a command, and traces them. */
static inline u32 cmd_field(struct command *cmd, const char *name, u64 mask, __le32 word)
{
	return trace_field(cmd->record, name, field_get(mask, le32toh(word)));
}

static inline u32 cmd_id(struct command *cmd, const char *name, u64 mask, __le32 word)
{
	return trace_id(cmd->record, name, field_get(mask, le32toh(word)));
}

#define WHOLE	GENMASK(31, 0)

static inline u64 join_halves(__le32 low, __le32 high)
{
	return (u64)le32toh(high) << 32 | le32toh(low);
}

static inline bool device_running(void)
{
	return device.status & ERDMA_CONTROL_INIT;
}

/* Functions named cmd_*() serve a command. False fails it, with nothing changed. */

/* regs.c */
u64 regs_read(unsigned int bar, u64 offset, unsigned int size);
void regs_write(unsigned int bar, u64 offset, unsigned int size, u64 value);
void device_clear(void);

/* doorbell.c */
bool is_doorbell(u64 offset);
void doorbell_write(u64 offset, u64 value);
/* The set whose page of this kind (ERDMA_DB_PAGE_*) a command quotes, for a new queue. */
bool db_set_find(u64 kind, u16 page, int *set);
void db_set_use(int set, int change);
bool cmd_alloc_db(struct command *cmd);
bool cmd_free_db(struct command *cmd);

/* ring.c */
bool ring_open(struct ring *ring, const u64 *pages);
bool ring_open_flat(struct ring *ring, u64 bus);
void ring_check_mapped(const struct ring *ring);
void ring_close(struct ring *ring);
bool ring_read(const struct ring *ring, u32 index, unsigned int entries, void *data);
bool ring_publish(const struct ring *ring, u32 index, const void *entry);
void ring_check_record(const struct ring *ring, u64 doorbell, u64 same_bits, u64 index_bits);

static inline u32 ring_owner(const struct ring *ring, u32 index)
{
	return index & ring->depth ? 0 : ERDMA_OWNER;
}

/* cmdq.c */
const char *command_name(unsigned int n);
void cmdq_doorbell(u64 value);

/* function.c */
bool cmd_query_device(struct command *cmd);
bool cmd_query_fw(struct command *cmd);
bool cmd_set_mtu(struct command *cmd);
bool cmd_get_stats(struct command *cmd);
bool cmd_configure(struct command *cmd);

/* eq.c */
u32 eq_room(const struct eq *eq);
void eq_post_completion(struct eq *eq, u32 cqn);
void eq_post_async(u8 type, u32 queue);
void eq_doorbell(struct eq *eq, u64 value);
bool cmd_create_eq(struct command *cmd);
bool cmd_destroy_eq(struct command *cmd);

/* cq.c */
struct cq *cq_find(u32 cqn);
/* @entry is a CQE or a reply, with @header still to be filled in. */
void cq_post(struct cq *cq, void *entry, u32 header, bool solicited);
void cq_arm(struct cq *cq, u64 value);
void cq_doorbell(struct cq *cq, u64 value);
void cq_free(struct cq *cq);
bool cmd_create_cq(struct command *cmd);
bool cmd_destroy_cq(struct command *cmd);

/* mr.c */
struct roce_mr *mr_find_region(void *dev, u32 key);
int mr_page(void *dev, const struct roce_mr *region, u64 index, u64 *bus);
enum roce_status mr_fast_register(void *owner, const struct roce_send_wr *wr);
void mr_check_mapped(const struct mr *mr);
bool cmd_reg_mr(struct command *cmd);
bool cmd_dereg_mr(struct command *cmd);

/* qp.c */
struct qp *qp_find(u32 qpn);
/* The same, for a command: a missing QP is a violation. */
struct qp *qp_named(u32 qpn);
bool qp_failed(const struct qp *qp);
struct roce_qp_attr qp_default_attr(const struct qp *qp);
void qp_stop(struct qp *qp, bool first_time);
void qp_doorbell(struct qp *qp, enum erdma_cqe_queue queue, u64 value);
void qp_event(void *owner, enum roce_event event, const char *why);
void qp_check_mapped(const struct qp *qp);
void qp_free(struct qp *qp);
bool cmd_create_qp(struct command *cmd);
bool cmd_destroy_qp(struct command *cmd);
bool cmd_reflush(struct command *cmd);

/* wqe.c */
bool wqe_next_send(void *owner, struct roce_send_wr *wr);
bool wqe_next_recv(void *owner, struct roce_recv_wr *wr);
void wqe_complete(void *owner, const struct roce_wc *wc);

/* iwarp.c */
bool cmd_modify_iwarp(struct command *cmd);

/* handshake.c */
void handshake_watch(const u8 *frame, size_t len, bool outgoing);
enum handshake {
	HANDSHAKE_AGREES,
	HANDSHAKE_DISAGREES,	/* a violation has been recorded */
	HANDSHAKE_UNSEEN,	/* nothing from that peer has crossed the wire */
};

enum handshake handshake_check(const struct connection *connection, u8 peer_mac[MAC_LEN]);
void handshake_forget_all(void);

/* rocev2.c */
bool gid_is_ours(void *dev, const u8 gid[16]);
bool cmd_modify_roce(struct command *cmd);
bool cmd_query_qp(struct command *cmd);
bool cmd_set_gid(struct command *cmd);
bool cmd_create_ah(struct command *cmd);
bool cmd_destroy_ah(struct command *cmd);

/* inspect.c */
extern const struct model_field entry_fields[];
void inspect_objects(json_object *objects);
void inject_event(struct request *request);

#endif
