/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the RDMA function, and what its files call in each other. */
#ifndef IRDMA_FUNCTION_H
#define IRDMA_FUNCTION_H

#include "core/dma.h"
#include "core/fault.h"
#include "core/loop.h"
#include "core/pci.h"
#include "core/report.h"
#include "core/transport.h"
#include "drivers/irdma/hw.h"
#include "drivers/irdma/hw_gen1.h"
#include "halves.h"

#define MAX_CEQS		64
#define MAX_SEGMENTS		512
#define GID_LEN			16

/* The bits of a little-endian word. */
#define GET(mask, word)		field_get(mask, le64toh(word))

/* Of two constants whose names differ only in the prefix, that of this chip's generation. */
#define OF_GENERATION(gen2, name)	(rdma_is_gen1() ? IRDMA_GEN1_##name : gen2##_##name)

struct settings {
	int aligned_pbles;
	int short_retries;
	int split_fpdus;
};

enum kind {
	/* In the order of a reset: each kind uses only later ones. */
	KIND_GROUP,
	KIND_QP,
	KIND_CQ,
	KIND_CEQ,
	KIND_AEQ,
	KIND_MR,
	KIND_AH,
	KIND_ARP,
	KIND_NODE,
	KIND_MAC,
	KINDS
};

/* How every object starts. The driver chooses all numbers. */
struct object {
	enum kind kind;
	u32 id;
	unsigned int users;

	LIST_ENTRY(object) bucket;
	TAILQ_ENTRY(object) link;
};

/* Where the pages of a ring or region are. */
struct page_list {
	enum irdma_list_kind kind;
	unsigned int shift;
	u64 first;		/* an address, or the index of a PBLE */
};

struct ring {
	const char *name;
	struct page_list pages;
	u32 slots, slot_size;
	bool device_writes;
};

struct eq {
	struct object object;
	struct ring ring;
	u64 produced;
	u64 returned;		/* the AEQ alone is told */
};

enum arming {
	ARMED_NOT,
	ARMED_SOLICITED,
	ARMED_ANY,
};

struct cq {
	struct object object;
	struct ring ring;
	u64 cookie, shadow;
	u32 ceq;
	bool has_ceq, one_event, check_overflow;

	u64 produced;		/* slots, of the present ring */
	u64 solicited;		/* what @produced was after the last solicited CQE */
	u32 resizes;
	u32 old_end;		/* where the host will stop in the last ring that had CQEs */
	bool overflowed;

	enum arming armed;
	u8 sequence, repeats;
	bool unacknowledged, event_due;
};

enum mr_type {
	MR_PLAIN,
	MR_ALL_MEMORY,
	MR_FAST,
	MR_WINDOW_1,
	MR_WINDOW_2,
};

struct mr {
	struct object object;
	enum mr_type type;
	struct roce_mr region;
	struct page_list pages;
	u32 rights;		/* IRDMA_RIGHT_* */
	bool by_address;
	bool may_be_remote;	/* these two limit a fast registration */
	u64 max_length;
	u32 parent;		/* of a window, while that is valid */
};

struct arp {
	struct object object;
	u8 mac[MAC_LEN];
};

/* An entry of generation 1's table of source addresses. */
struct mac {
	struct object object;
	bool filled;
	u8 address[MAC_LEN];
};

struct ah {
	struct object object;
	u32 pd, arp;
	struct roce_av av;
};

struct group {
	struct object object;
	u8 gid[GID_LEN];
	unsigned int count;
	u32 qpns[IRDMA_GROUP_MEMBERS];
};

struct node {
	struct object object;
	struct node *parent;	/* NULL for the root */
	bool leaf, enabled;
	u8 class;
	u16 qset;
};

/* Positions count quanta, and run free. */
struct wq {
	struct ring ring;
	struct cq *cq;
	u32 fetched;
	u32 finished;		/* all before this has completed, with or without a CQE */
};

struct qp {
	struct object object;
	unsigned int kind;		/* enum irdma_qp_kind, or one of iWARP's */
	enum irdma_hw_state state;	/* as last commanded; under iWARP events move it too */
	struct wq sq, rq;
	unsigned int rqe_quanta;
	u64 cookie, shadow;
	u64 rights;			/* that word of the context */
	u32 pd, arp, qset;

	bool stopped;			/* by an error, which an event has reported */
	bool awake;			/* a doorbell has come since it found its SQ empty */
	bool suspended, draining;
	unsigned int in_flight;		/* send WQEs that the engine has */
	enum irdma_ae local_error;	/* of the fast registration or bind that failed */
	struct roce_qp *transport;	/* RoCEv2 alone */

	/* iWARP alone */
	struct iwarp_qp *stream;	/* from the move to RTS on */
	struct flow *flow;
	u64 q2;
	bool q2_has_frame;		/* for the event that is being posted */
	u32 buffer_bytes;		/* of a raw QP */
};

/* The words that both have are at the same places. */
union context {
	struct irdma_qp_context common;
	struct irdma_iwarp_context iwarp;
};

/* A send WQE of a raw QP. A malformed one has an empty buffer. */
struct raw_request {
	u32 position;
	u64 header, target;
	struct roce_sge buffer;
};

/* What the engine hands back with a WQE's completion. */
union ticket {
	u64 id;
	struct {
		u64 position : 32;
		u64 quanta : 4;
		u64 op : 6;
		u64 signalled : 1;
		u64 error : 12;		/* the event for a WQE that cannot be carried out */
	};
};

struct table {
	u64 base, size;
	u32 count;
};

struct segment {
	u64 value;		/* 0 unless it is valid */
	u64 *cached;		/* of a paged one: the words that the device has read */
};

/* All that stopping the command queue clears, but for the objects. */
struct function {
	bool up, committed, ready;
	u32 status, tail, error;
	enum irdma_protocol protocol;

	struct ring commands;
	u64 cookie, fetched;
	u32 rung;

	struct table tables[IRDMA_FPM_OBJECTS];
	struct segment segments[MAX_SEGMENTS];
};

extern struct settings settings;
extern struct function function;

static inline bool speaks_iwarp(void)
{
	return function.protocol == IRDMA_PROTOCOL_IWARP;
}

struct command {
	union irdma_cmd in;
	u64 header;
	json_object *record;
	u32 result;
	u16 minor;		/* only if success or failure does not say it all */
};

enum trace_as {
	AS_FIELD,
	AS_ID,
	AS_ADDRESS,
};

/* Bits of a command or context. A list of these ends with one that has no name. */
struct layout {
	const char *name;
	u8 word;
	enum trace_as as;
	u64 mask;
};

#define WHOLE			GENMASK_ULL(63, 0)
#define WORD_OF(type, member)	(offsetof(type, member) / sizeof(u64))
#define IN_CMD(member)		WORD_OF(union irdma_cmd, member)
#define IN_HEADER		IRDMA_CMD_HEADER_WORD

/* Functions named cmd_*() serve a command. False fails it, with nothing changed. */

/* rdma.c */
void rdma_send(const void *frame, size_t len);

/* object.c */
void objects_init(void);
void objects_check_mapped(void);
void objects_clear(void);
void *object_find(enum kind kind, u32 id);
/* For "for (x = NULL; (x = object_next(kind, x));)". */
void *object_next(enum kind kind, const void *previous);
void *object_new(enum kind kind, u32 id);
/* For commands: if these fail, it is a violation. */
bool object_is_new(enum kind kind, u32 id);
void *object_named(enum kind kind, u32 id);
bool object_destroy(void *object);

/* regs.c */
void regs_reset(void);
void regs_set_critical(u32 code);
void regs_set_hmc_error(u32 info, u32 data);

/* cmdq.c */
void cmdq_start(u64 setup);
void cmdq_doorbell(u32 slot);
void function_clear(bool check_mapped);
/* Traces @words, and refuses any bit that @layout does not have. */
bool layout_check(json_object *record, const char *what, const struct layout *layout,
		  const void *words, size_t size);
bool in_range(const char *name, u64 value, u64 min, u64 max);
bool is_aligned(const char *name, u64 address, u64 alignment);

/* hmc.c */
extern const struct layout buffer_layout[], segments_layout[];
/* The bus address of an entry of a table. */
bool hmc_locate(enum irdma_fpm_object table, u64 index, u64 *bus);
void hmc_forget_page(u32 value);
void hmc_clear(void);
bool cmd_query_features(struct command *cmd);
bool cmd_query_fpm(struct command *cmd);
bool cmd_commit_fpm(struct command *cmd);
bool cmd_set_segments(struct command *cmd);
bool cmd_hmc_ready(struct command *cmd);

/* ring.c */
bool list_page(const struct page_list *list, u64 index, u64 *bus);
bool list_check_mapped(const struct page_list *list, u64 offset, u64 length, bool write,
		       const char *what);
/* Takes the ring's place from a command about a CQ or an EQ. */
bool ring_place(struct ring *ring, u64 header, u64 address, u64 first_pble, u64 alignment);
bool ring_check_mapped(const struct ring *ring);
/* Positions run free. Reads a slot, and says whether its last bit is valid on this lap. */
bool ring_fetch(const struct ring *ring, u64 position, void *entry);
/* For a slot that has no valid bit. */
bool ring_read(const struct ring *ring, u64 position, void *entry);
/* Adds the valid bit. @corruptible names the entry for faults, or is NULL. */
void ring_post(const struct ring *ring, u64 position, void *entry, const char *corruptible);

/* eq.c */
extern const struct layout ceq_layout[], aeq_layout[];
void ceq_post(u32 ceqn, u64 cookie, bool of_commands);
void ceq_hold(void);
/* Returns how many entries were held. Without @post they are lost. */
unsigned int ceq_release(bool post);
u32 aeq_room(void);
void aeq_post(unsigned int code, unsigned int source, u32 id, u32 index, const char *why);
void aeq_overflow(void);
void aeq_return(u32 entries);
bool cmd_create_ceq(struct command *cmd);
bool cmd_destroy_ceq(struct command *cmd);
bool cmd_create_aeq(struct command *cmd);
bool cmd_destroy_aeq(struct command *cmd);

/* cq.c */
extern const struct layout cq_layout[], gen1_cq_layout[];
/* @extra may be NULL. */
void cq_post(struct cq *cq, struct irdma_cqe *cqe, struct irdma_cqe_extra *extra);
void cq_arm(struct cq *cq);
void cq_acknowledge(struct cq *cq);
void cq_check_mapped(const struct cq *cq);
void cq_close(struct cq *cq);
bool cmd_create_cq(struct command *cmd);
bool cmd_modify_cq(struct command *cmd);
bool cmd_destroy_cq(struct command *cmd);

/* mr.c */
extern const struct layout mr_layout[], gen1_mr_layout[];
struct roce_mr *mr_find_region(void *dev, u32 key);
int mr_find_page(void *dev, const struct roce_mr *region, u64 index, u64 *bus);
void mr_check_mapped(const struct mr *mr);
/* Both return 0, or the event that reports their failure. */
enum irdma_ae mr_fast_register(const struct qp *qp, const struct irdma_wqe *wqe);
enum irdma_ae mr_bind(const struct qp *qp, const struct irdma_wqe *wqe);
bool cmd_alloc_stag(struct command *cmd);
bool cmd_register_mr(struct command *cmd);
bool cmd_free_stag(struct command *cmd);

/* address.c */
extern const struct layout arp_layout[], ah_layout[], group_layout[];
void gid_from_ip(u8 gid[GID_LEN], const struct irdma_ip *ip, bool ipv4);
unsigned int group_members(void *dev, const u8 gid[GID_LEN], u32 qpns[ROCE_MAX_MEMBERS]);
bool cmd_set_arp(struct command *cmd);
bool cmd_create_ah(struct command *cmd);
bool cmd_destroy_ah(struct command *cmd);
bool cmd_create_group(struct command *cmd);
bool cmd_modify_group(struct command *cmd);
bool cmd_destroy_group(struct command *cmd);

/* x722_macs.c */
extern const struct layout no_layout[], mac_layout[];
/* If the entry has no address, that is a violation. */
bool local_mac(u32 index, u8 mac[MAC_LEN]);
bool cmd_alloc_mac(struct command *cmd);
bool cmd_set_mac(struct command *cmd);

/* sched.c */
extern const struct layout node_layout[];
bool qset_is_usable(u32 qset);
bool cmd_sched_node(struct command *cmd);

/* context.c */
bool context_read(struct command *cmd, struct irdma_qp_context *context);
/* Fills in the rings, the CQs and all else that never changes. */
bool context_shape(const struct irdma_qp_context *context, bool listed, struct qp *qp);
bool context_attr(const struct irdma_qp_context *context, const struct qp *qp,
		  enum irdma_hw_state state, struct roce_qp_attr *attr);
/* For the hand-over of an iWARP connection. */
bool context_connection(const union context *context, struct iwarp_attr *attr);

/* qp.c */
#define QP_FIELDS \
	{ "context", IN_CMD(qp.context), AS_ADDRESS, WHOLE }, \
	{ "state", IN_HEADER, AS_FIELD, IRDMA_QP_STATE }, \
	{ "set_arp", IN_HEADER, AS_FIELD, IRDMA_QP_SET_ARP }, \
	{ "unhash", IN_HEADER, AS_FIELD, IRDMA_QP_UNHASH }, \
	{ "set_mac", IN_HEADER, AS_FIELD, IRDMA_QP_SET_MAC }, \
	{ "kind", IN_HEADER, AS_FIELD, IRDMA_QP_KIND }, \
	{ "set_cqs", IN_HEADER, AS_FIELD, IRDMA_QP_SET_CQS }, \
	{ "listed", IN_HEADER, AS_FIELD, IRDMA_QP_LISTED }, \
	{ "set_ord", IN_HEADER, AS_FIELD, IRDMA_QP_SET_ORD }, \
	{ "qpn", IN_HEADER, AS_ID, IRDMA_QP_NUMBER }, \
	{ "shadow", IN_CMD(qp.shadow), AS_ADDRESS, WHOLE }

extern const struct layout qp_layout[], pause_layout[];
/* The steps that the commands of both transports share. */
struct qp qp_of_command(const struct command *cmd);
bool qp_shadow_is_usable(u64 shadow);
struct qp *qp_add(const struct command *cmd, struct qp *made);
struct qp *qp_named(const struct command *cmd);
bool qp_is_named_alike(const struct command *cmd, const struct qp *qp);
bool qp_keeps_shape(const struct command *cmd, const struct irdma_qp_context *context,
		    const struct qp *qp);
void qp_kick(struct qp *qp);
bool qp_is_dead(const struct qp *qp);
void qp_note_drained(struct qp *qp);
void qp_follow_arp(const struct arp *arp);
void qp_check_mapped(const struct qp *qp);
void qp_close(struct qp *qp);
bool cmd_create_qp(struct command *cmd);
bool cmd_modify_qp(struct command *cmd);
bool cmd_destroy_qp(struct command *cmd);
bool cmd_suspend_qp(struct command *cmd);
bool cmd_resume_qp(struct command *cmd);

/* connection.c */
extern const struct layout connection_layout[];
void connection_event(void *owner, const struct iwarp_event *event);
/* What an AEQE says of the connection. */
u64 connection_event_bits(const struct qp *qp);
bool connection_q2_is_mapped(const struct qp *qp);
/* Brings the device's counters up to the engine's. */
void connection_count(void);
bool cmd_create_connection(struct command *cmd);
bool cmd_modify_connection(struct command *cmd);

/* flow.c */
extern const struct layout port_layout[], flow_layout[];
/* False leaves the frame to the Ethernet driver. */
bool flow_receive(const u8 *frame, size_t len);
void flow_loop_back(const u8 *frame, size_t len);
/* The QP that has an inbound segment's connection, or NULL. */
struct qp *flow_owner(const struct iwarp_segment *segment);
bool flow_take_over(struct qp *qp, const struct iwarp_attr *attr);
void flow_release(struct qp *qp);
void flows_clear(void);
void flows_add_objects(json_object *objects);
bool cmd_set_port(struct command *cmd);
bool cmd_set_flow(struct command *cmd);

/* raw.c */
void raw_send(struct qp *qp);
/* @frame has passed iwarp_segment_parse(). */
bool raw_deliver(struct qp *qp, const u8 *frame, size_t len);
bool raw_divert(void *owner, const struct iwarp_segment *segment, u32 first);

/* wqe.c */
unsigned int wqe_quanta(u64 header);
bool wqe_next_send(void *owner, struct roce_send_wr *wr);
bool wqe_next_recv(void *owner, struct roce_recv_wr *wr);
bool wqe_next_raw(struct qp *qp, struct raw_request *request);
enum roce_status wqe_run_local(void *owner, const struct roce_send_wr *wr);

/* complete.c */
extern const struct layout flush_layout[];
void complete_request(void *owner, const struct roce_wc *wc);
void complete_event(void *owner, enum roce_event event, const char *why);
/* @extra may be NULL. */
void complete_raw(struct qp *qp, struct wq *wq, u32 position, u64 header, u32 length, u64 detail,
		  struct irdma_cqe_extra *extra);
enum irdma_ae event_of_fault(const char *why);
bool cmd_flush(struct command *cmd);

/* stats.c */
enum statistic {
#define STAT_NAME(name, offset, shift, bits) STAT_##name,
	IRDMA_GEN2_STATS(STAT_NAME)
#undef STAT_NAME
	STATS
};

extern const struct layout stats_layout[];
void stats_count(enum statistic which);
void stats_add(enum statistic which, u64 more);
void stats_count_frame(const u8 *frame, size_t len, bool sent);
void stats_clear(void);
bool cmd_read_stats(struct command *cmd);
/* Generation 1 has registers instead. False unless @offset lies among them. */
bool stats_has_register(u64 offset);
u64 stats_read_register(u64 offset, unsigned int size);

#endif
