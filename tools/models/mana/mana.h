/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the Azure adapter's model, and what its files call in each other. */
#ifndef MANA_MODEL_H
#define MANA_MODEL_H

#include "core/dma.h"
#include "core/fault.h"
#include "core/loop.h"
#include "core/pci.h"
#include "core/report.h"
#include "core/transport.h"
#include "parent.h"

/* What this model reports. No public source gives a real device's values. */
#define VECTORS			16
#define MAX_EQS			256
#define MAX_CQS			16384
#define MAX_QPS			8192
#define MAX_PORT_WQS		128
#define MAX_PDS			MANA_HW_RAW_PDS
#define MAX_MRS			65536
#define MAX_REGIONS		65536
#define MAX_DMS			1024
#define DEVICE_MEMORY		(4 << 20)
#define MAX_WRS			16384
#define MAX_SQ_SIZE		(MAX_WRS * MANA_HW_MAX_SQE_SIZE)
#define MAX_RQ_SIZE		(MAX_WRS * MANA_HW_MAX_RQE_SIZE)
#define MAX_RING_SIZE		(1 << 28)
#define MAX_READS		128
#define MAX_ADDRESSES		64
#define MAX_FRAME		9014
#define VPORT_TX_OFFSET		7

#define REGS_BAR		0
#define REGS_BAR_SIZE		(16 << 20)
#define MAILBOX_AT		0x100
#define DOORBELLS_AT		0x1000
#define MAX_PAGES		((REGS_BAR_SIZE - DOORBELLS_AT) / MANA_HW_PAGE_SIZE)

/* A work queue's id is a role and one of these groups, so no SQ shares its id with an RQ. */
#define ROLES			(MANA_HW_ID_ROLE + 1)
#define GROUP_OF_RQS		0		/* plus the QP's slot */
#define GROUP_OF_SQS		MAX_QPS
#define GROUP_OF_PORT		(2 * MAX_QPS)
#define GROUP_OF_CHANNEL	(GROUP_OF_PORT + MAX_PORT_WQS)
#define QUEUE_IDS		((GROUP_OF_CHANNEL + 2) * ROLES)

/* A little-endian member of any width. */
#define LOAD(member)		load_le(&(member), sizeof(member))
#define STORE(member, value)	store_le(&(member), sizeof(member), value)

enum newer_versions {
	NEWER_SERVE,
	NEWER_IGNORE,
	NEWER_REFUSE,
};

struct settings {
	int rdma, huge_pages;
	int error_cqes, device_counters, msn_in_wqe, fmr_metadata, extended_wqe, plain_sq;
	int newer_versions;	/* enum newer_versions */
	int short_timeout, short_retries;
	int hold_datagrams, silent_unsignalled;
};

enum kind {
	/* In the order of a reset: each kind uses only later ones. */
	KIND_QP,
	KIND_PORT_WQ,
	KIND_CQ,
	KIND_EQ,
	KIND_MR,
	KIND_DM,
	KIND_PD,
	KIND_PAGE,
	KIND_REGION,
	KINDS
};

/* How every object starts. A PD and a doorbell page are little more. */
struct object {
	enum kind kind;
	u32 id;
	u64 handle;		/* never given out twice */
	unsigned int users;
	bool inner;		/* part of something else, so no command can name its handle */
};

/* The memory of a region, and later of the ring or MR that took it over. */
struct pages {
	u64 length;
	u32 offset;
	unsigned int shift;
	u32 count;
	u64 *bus;
};

struct region {
	struct object object;
	struct pages pages;
	u32 expected;		/* pages in all */
};

struct ring {
	const char *name;
	struct pages pages;
	u32 size;		/* 0 if there is no such ring */
	bool device_writes;
	struct object *page;	/* of its doorbell */
};

/* A ring that the device fills. Indices count entries, run free and start in lap 1. */
struct out_ring {
	struct ring ring;
	u32 entries, produced;
	bool armed;
};

struct eq {
	struct object object;
	struct out_ring out;
	u32 consumed;
	unsigned int vector;
	enum mana_hw_device_type owner;
};

struct cq {
	struct object object;
	struct out_ring out;
	struct eq *eq;
};

/* Offsets count bytes, and run free. */
struct wq {
	struct ring ring;
	u32 id;
	bool is_sq;
	struct cq *cq;
	u32 rung, fetched;
	u32 released;		/* the driver may reuse the bytes before this */
	bool failed;		/* it has had its error CQE */
};

/* A copy of a work queue's entry. If it is @malformed, it reaches to the doorbell's offset. */
struct wqe {
	u32 offset, size;
	bool malformed;
	u32 format, control;
	enum mana_hw_client_size client;
	unsigned int count;	/* of @sge, without the padding */
	struct roce_sge sge[ROCE_MAX_SGE];
	u64 total;		/* of their lengths */
	union {
		u8 bytes[MANA_HW_MAX_SQE_SIZE];
		struct {
			struct mana_hw_send send;
			struct mana_hw_send_ext ext;
		};
		struct mana_hw_recv recv;
		struct {
			struct mana_hw_wqe header;
			union {
				struct channel_send channel;
				struct ether_send ether;
			};
		};
	};
};

struct pd {
	struct object object;
	u32 flags;
};

struct dm {
	struct object object;
	u64 length;
	u8 *memory;
};

struct mr {
	struct object object;
	enum mana_hw_mr_type type;
	struct roce_mr region;
	struct pages pages;	/* a fast registration's has the room for its list */
	struct pd *pd;
	struct dm *dm;
};

/* An Ethernet work queue: the netdev's, or a raw packet QP's. */
struct port_wq {
	struct object object;
	struct wq wq;
	struct pd *pd;
};

/* It names objects by handle, since nothing stops a driver from destroying them. */
struct vport {
	u64 pd, page;
	bool receive, rss;
	u16 hash_types;
	u8 key[MANA_HW_RSS_KEY_SIZE];
	u64 default_wq, table[MANA_HW_RSS_TABLE_SIZE];
	struct statistics statistics;
};

/* What a QP's requester expects next, and how far it has come. Sequences are 24 bits wide. */
struct progress {
	bool started;
	u32 psn, msn, fsn;
	u16 read;
	bool needs_fence;	/* a memory entry has come since the last send */
	u32 acked_psn, acked_msn, done_fsn;
	bool armed;
	u32 armed_psn;
};

struct qp {
	struct object object;
	u32 qpn;
	enum roce_qp_type type;
	struct wq wq[MANA_HW_RC_QUEUES];	/* RC's order, whatever the type */
	struct pd *pd;
	u32 sqe_size;				/* 0 unless it is fixed */
	bool msn_in_wqe;
	enum roce_qp_state state;		/* as last commanded; it may have failed since */
	struct progress progress;
	enum mana_hw_error memory_error;	/* of the fast registration that failed */
	struct roce_qp *transport;
};

/* What the engine hands back with a send queue entry's completion. */
union send_ticket {
	u64 id;
	struct {
		u64 block : 27;
		u64 blocks : 5;
		u64 read_blocks : 5;	/* of its entry in the requester's RQ */
		u64 in_memory_sq : 1;
		u64 signalled : 1;
		u64 error : 10;		/* why the model could not decode it */
	};
};

/* An entry may be there twice, since two netdevs can have one address. */
struct address_table {
	unsigned int count;
	u8 entries[MAX_ADDRESSES][16];
};

struct adapter {
	u64 handle;		/* 0 unless it exists */
	struct eq *eq;
	bool error_cqes;
	unsigned int users;
	struct address_table gids, macs;
	u64 errors[MANA_HW_PORT_COUNTERS];
};

/* All that a reset clears, but for the objects. */
struct device {
	bool open;		/* the channel is */
	bool halted;		/* it has asked for a reset, and waits for that */
	bool registered[MANA_HW_DEVICE_RDMA + 1];
	u64 device_memory_used;
	struct vport vport;
	struct adapter adapter;
};

extern struct settings settings;
extern struct device device;
extern u8 port_mac[MAC_LEN];

/* Bytes past the request's own are zero. */
struct command {
	union {
		u8 bytes[MANA_HW_MAX_MESSAGE];
		struct mana_hw_request hdr;
	};
	union {
		u8 reply_bytes[MANA_HW_MAX_MESSAGE];
		struct mana_hw_reply reply;
	};
	u32 size, reply_size;
	u16 version;		/* of the request, as the device takes it */
	u32 status;		/* only if success or failure does not say it all */
	json_object *record;
};

static inline const void *request_of(const struct command *cmd)
{
	return cmd->bytes;
}

static inline void *reply_of(struct command *cmd)
{
	return cmd->reply_bytes;
}

/* Each traces a member of a request, and gives its value. */
#define FIELD(cmd, name, member)	trace_field((cmd)->record, name, LOAD(member))
#define ID(cmd, name, member)		trace_id((cmd)->record, name, LOAD(member))
#define ADDRESS(cmd, name, member)	trace_address((cmd)->record, name, LOAD(member))
#define RESERVED(cmd, member)		command_zeroes(cmd, &(member), sizeof(member))

/* Functions named cmd_*() serve a command. False fails it, with nothing changed. */

/* object.c */
void objects_init(void);
void objects_exit(void);
void objects_check_mapped(void);
void objects_clear(void);
u64 new_handle(void);
/* NULL if the device has no room for another. */
void *object_new(enum kind kind);
bool object_has_room(enum kind kind);
void *object_new_at(enum kind kind, u32 id);
void object_free(void *object);
void *object_at(enum kind kind, u32 id);
void *object_find(enum kind kind, u64 handle);
/* The first whose id is *@cursor or more. Moves the cursor past it. */
void *object_next(enum kind kind, u32 *cursor);
/* For commands: if these fail, it is a violation. */
void *object_named(struct command *cmd, const char *name, enum kind kind, __le64 handle);
void *object_numbered(struct command *cmd, const char *name, enum kind kind, __le32 id);
bool object_destroy(void *object);

static inline void *object_hold(void *object)
{
	((struct object *)object)->users++;
	return object;
}

static inline void object_drop(void *object)
{
	if (object)
		((struct object *)object)->users--;
}

/* regs.c */
u64 regs_read(unsigned int bar, u64 offset, unsigned int size);
void regs_write(unsigned int bar, u64 offset, unsigned int size, u64 value);
void device_clear(void);

/* doorbell.c */
void doorbell_write(u64 offset, u64 value);
/* A user context's page, or the RDMA device's own. */
struct object *page_for_rdma(struct command *cmd, __le32 id);
bool cmd_alloc_resource(struct command *cmd);
bool cmd_free_resource(struct command *cmd);

/* channel.c */
bool channel_open(const u64 pages[MAILBOX_PAGES], unsigned int vector);
void channel_close(void);
struct eq *channel_eq(void);
struct wq *channel_wq(bool is_sq);
void channel_kick(void);

/* command.c */
const char *command_name(unsigned int n);
struct command_fault command_fate(const struct command *cmd);
/* Returns whether there is a reply to send. */
bool command_serve(struct command *cmd, struct command_fault fault);
bool command_zeroes(const struct command *cmd, const void *member, size_t size);
bool command_in_range(const char *name, u64 value, u64 min, u64 max);
void reverse_bytes(u8 *to, const u8 *from, size_t len);

/* function.c */
void function_register(enum mana_hw_device_type type);
u32 function_key(enum mana_hw_device_type type);
bool cmd_verify_version(struct command *cmd);
bool cmd_query_resources(struct command *cmd);
bool cmd_list_devices(struct command *cmd);
bool cmd_register_device(struct command *cmd);
bool cmd_deregister_device(struct command *cmd);
bool cmd_query_timeout(struct command *cmd);

/* region.c */
bool pages_check_mapped(const struct pages *pages, bool write, const char *what);
/* One whose list is complete. */
struct region *region_named(struct command *cmd, const char *name, __le64 handle);
struct pages region_take(struct region *region);
bool cmd_create_region(struct command *cmd);
bool cmd_extend_region(struct command *cmd);
bool cmd_destroy_region(struct command *cmd);

/* ring.c */
/* Whether a ring, and @extra bytes after it, can be made of this. */
bool ring_fits(const struct pages *pages, const char *name, u32 extra, u64 max_size);
struct ring ring_make(struct pages pages, const char *name, struct object *page);
void ring_check_mapped(const struct ring *ring);
void ring_close(struct ring *ring);
u64 ring_address(const struct pages *pages, u64 offset);
struct out_ring out_ring_make(struct ring ring, size_t entry_size);
/* Adds the lap to the entry's last word. @corruptible names it for faults, or is NULL. */
void out_ring_post(struct out_ring *out, void *entry, const char *corruptible);
/* How many entries a doorbell is behind the device; negative if ahead. */
bool out_ring_lag(const struct out_ring *out, u64 doorbell, int64_t *lag);

/* eq.c */
struct eq *eq_create(struct pages pages, enum mana_hw_device_type owner, unsigned int vector);
u32 eq_room(const struct eq *eq);
void eq_post(struct eq *eq, u8 type, u32 data);
void eq_doorbell(struct eq *eq, u64 value);
struct eq *eq_of(struct command *cmd, __le32 id, enum mana_hw_device_type owner);
bool cmd_create_eq(struct command *cmd);
bool cmd_disable_eq(struct command *cmd);
bool cmd_test_eq(struct command *cmd);

/* cq.c */
struct cq *cq_create(struct pages pages, struct eq *eq, struct object *page, bool inner);
void cq_close(struct cq *cq);
/* Writes an entry of any client's layout. cq_post() also raises the event, if it is armed. */
void cq_write(const struct wq *source, void *entry);
void cq_post(const struct wq *source, void *entry);
void cq_doorbell(struct cq *cq, u64 value);
bool cmd_create_cq(struct command *cmd);
bool cmd_destroy_cq(struct command *cmd);

/* wq.c */
struct wq wq_make(struct ring ring, u32 id, bool is_sq, struct cq *cq);
void wq_close(struct wq *wq);
bool wq_doorbell(struct wq *wq, u64 value);
/* False if the queue is empty. wq_take() is both a peek and wq_consume(). */
bool wq_peek(const struct wq *wq, struct wqe *wqe);
void wq_consume(struct wq *wq, const struct wqe *wqe);
bool wq_take(struct wq *wq, struct wqe *wqe);
/* Records a violation, and is false. */
__printf(3, 4) bool wqe_refuse(const struct wq *wq, const struct wqe *wqe, const char *format, ...);

/* pd.c */
bool cmd_create_pd(struct command *cmd);
bool cmd_destroy_pd(struct command *cmd);

/* dm.c */
void dm_close(struct dm *dm);
bool cmd_alloc_dm(struct command *cmd);
bool cmd_free_dm(struct command *cmd);

/* mr.c */
struct roce_mr *mr_find_region(void *dev, u32 key);
void mr_open(struct mr *mr, enum mana_hw_mr_type type, struct pd *pd);
void mr_check_mapped(const struct mr *mr);
void mr_close(struct mr *mr);
unsigned int mr_rights(u32 access);
bool cmd_create_mr(struct command *cmd);
bool cmd_destroy_mr(struct command *cmd);

/* fast_reg.c */
enum mana_hw_error fast_register(const struct qp *qp, u32 key, const struct roce_sge *list);

/* vport.c */
void port_wq_close(struct port_wq *queue);
void port_wq_complete(struct port_wq *queue, enum ether_cqe_type type, struct ether_cqe *cqe);
void vport_count(struct traffic *traffic, const u8 *frame, size_t len);
bool cmd_query_ethernet(struct command *cmd);
bool cmd_query_vport(struct command *cmd);
bool cmd_query_link(struct command *cmd);
bool cmd_query_statistics(struct command *cmd);
bool cmd_bind_vport(struct command *cmd);
bool cmd_create_wq(struct command *cmd);
bool cmd_destroy_wq(struct command *cmd);
bool cmd_fence_rq(struct command *cmd);
bool cmd_steer(struct command *cmd);

static inline void tally(__le64 *counter, u64 more)
{
	*counter = htole64(le64toh(*counter) + more);
}

/* transmit.c */
void transmit(struct port_wq *queue);
void transmit_all(void);

/* receive.c */
void receive_frame(const u8 *frame, size_t len);

/* adapter.c */
bool adapter_named(struct command *cmd, __le64 handle);
bool adapter_has_gid(void *dev, const u8 gid[16]);
bool adapter_has_mac(const u8 mac[MAC_LEN]);
bool gid_has_type(const u8 gid[16], u32 type);
bool cmd_query_caps(struct command *cmd);
bool cmd_create_adapter(struct command *cmd);
bool cmd_destroy_adapter(struct command *cmd);
bool cmd_set_ip(struct command *cmd);
bool cmd_set_mac(struct command *cmd);

/* counters.c */
void counters_note_error(enum mana_hw_error error);
bool cmd_port_counters(struct command *cmd);
bool cmd_device_counters(struct command *cmd);

/* qp.c */
struct wq *qp_find_wq(u32 id, bool is_sq, struct qp **qp);
bool qp_can_send(const struct qp *qp);
bool qp_stopped(const struct qp *qp);
void qp_check_mapped(const struct qp *qp);
void qp_close(struct qp *qp);
bool cmd_create_rc_qp(struct command *cmd);
bool cmd_create_uc_qp(struct command *cmd);
bool cmd_create_ud_qp(struct command *cmd);
bool cmd_destroy_qp(struct command *cmd);
bool cmd_destroy_ud_qp(struct command *cmd);

/* modify.c */
struct roce_qp_attr qp_default_attr(const struct pd *pd, enum roce_qp_type type);
bool cmd_modify_qp(struct command *cmd);

/* request.c */
bool request_next_send(void *owner, struct roce_send_wr *wr);
bool request_next_recv(void *owner, struct roce_recv_wr *wr);
enum roce_status request_local(void *owner, const struct roce_send_wr *wr);

/* datagram.c */
enum mana_hw_error datagram_decode(const struct qp *qp, const struct wqe *wqe,
				   struct roce_send_wr *wr);

/* complete.c */
void complete_request(void *owner, const struct roce_wc *wc);
void complete_event(void *owner, enum roce_event event, const char *why);
void complete_stop(struct qp *qp);
void complete_arm_psn(struct qp *qp, u32 psn);

/* Whether sequence number @a comes before @b. */
static inline bool seq_before(u32 a, u32 b)
{
	return (a - b) & BIT(23);
}

/* inspect.c */
extern const struct model_field entry_fields[];
void inspect_objects(json_object *objects);

/* event.c */
void inject_event(struct request *request);

#endif
