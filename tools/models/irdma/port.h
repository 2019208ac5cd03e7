/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the port that both chips share, and what each chip tells them. */
#ifndef IRDMA_PORT_H
#define IRDMA_PORT_H

#include "core/dma.h"
#include "core/fault.h"
#include "core/loop.h"
#include "core/net.h"
#include "core/pci.h"
#include "core/report.h"
#include "ether/ether.h"
#include "halves.h"

#define PORT_BAR		0
#define PORT_BAR_SIZE		(8 << 20)
#define PORT_QUEUES		64	/* in each direction */
#define PORT_MAX_FRAME		9728	/* with the FCS */
#define PORT_RESET_GRACE_MS	60000

/* Each reset includes those before it. */
enum port_reset {
	PORT_RESET_PF,
	PORT_RESET_CORE,
	PORT_RESET_POWER,
};

/* Bits of &port_chip.other_pending */
#define PORT_OTHER_INTERRUPTED	BIT(0)		/* the X722 sets it with any other */
#define PORT_OTHER_RESET	BIT(20)
#define PORT_OTHER_HMC		BIT(26)
#define PORT_OTHER_PUSH		BIT(27)
#define PORT_OTHER_CRITICAL	BIT(28)

/* Bits @low and up of a queue's context, which packs its fields without regard to words. */
static inline u64 port_context_bits(const u8 *context, unsigned int low, unsigned int count)
{
	u64 value = 0;

	for (unsigned int i = 0; i < count; i++)
		value |= (u64)(context[(low + i) / 8] >> (low + i) % 8 & 1) << i;
	return value;
}

/* port_regs.c */

enum port_reg_kind {
	PORT_REG_PLAIN,
	PORT_REG_READ_ONLY,
	PORT_REG_CLEARED_BY_READ,
	PORT_REG_COUNTER,		/* read-only, and 64 bits wide */
};

/**
 * struct port_reg - a register of 32 bits, or an array of them
 * @name: for the trace; NULL ends a table
 * @offset: of the first
 * @count: 0 means 1
 * @kind: how it may be accessed
 * @initial: the first one's value after a reset; the others' is 0
 * @written: Optional. A plain register has the new value by then; others keep theirs.
 * @serves_rdma: Optional. Whether an access counts as the RDMA driver's.
 */
struct port_reg {
	const char *name;
	u32 offset;
	u32 count;
	enum port_reg_kind kind;
	u32 initial;
	void (*written)(u32 index, u32 value);
	bool (*serves_rdma)(u32 index);
};

#define FIXED(text, at, value) \
	{ .name = text, .offset = at, .kind = PORT_REG_READ_ONLY, .initial = value }
#define KEPT(text, at, n)	{ .name = text, .offset = at, .count = n }
#define ACTS(text, at, n, hook)	{ .name = text, .offset = at, .count = n, .written = hook }
#define STATUS(text, at, n) \
	{ .name = text, .offset = at, .count = n, .kind = PORT_REG_READ_ONLY }
#define COUNTERS(text, at, n) \
	{ .name = text, .offset = at, .count = n, .kind = PORT_REG_COUNTER }
#define RDMA_CAUSES(text, at, n, hook) \
	{ .name = text, .offset = at, .count = n, .written = hook, .serves_rdma = port_reg_always }

bool port_reg_always(u32 index);

/* For the device itself: neither checked nor traced. */
u32 port_reg_get(u32 offset);
void port_reg_set(u32 offset, u32 value);
void port_reg_count(u32 offset, u64 more);

void port_regs_reset(bool keep_counters);
u64 port_regs_read(u64 offset, unsigned int size);
void port_regs_write(u64 offset, unsigned int size, u64 value);

/* port_admin.c */

/* Each ring has these registers. Those of the event ring come 0x80 later. */
#define ADMIN_COMMANDS		0x80000
#define ADMIN_EVENTS		0x80080
#define ADMIN_RING_LOW		0x000
#define ADMIN_RING_HIGH		0x100
#define ADMIN_RING_SIZE		0x200
#define ADMIN_RING_HEAD		0x300
#define ADMIN_RING_TAIL		0x400

#define ADMIN_REGS \
	KEPT("COMMANDS_LOW", ADMIN_COMMANDS + ADMIN_RING_LOW, 1), \
	KEPT("COMMANDS_HIGH", ADMIN_COMMANDS + ADMIN_RING_HIGH, 1), \
	ACTS("COMMANDS_SIZE", ADMIN_COMMANDS + ADMIN_RING_SIZE, 1, port_admin_size_written), \
	ACTS("COMMANDS_HEAD", ADMIN_COMMANDS + ADMIN_RING_HEAD, 1, admin_head_written), \
	ACTS("COMMANDS_TAIL", ADMIN_COMMANDS + ADMIN_RING_TAIL, 1, admin_tail_written), \
	KEPT("EVENTS_LOW", ADMIN_EVENTS + ADMIN_RING_LOW, 1), \
	KEPT("EVENTS_HIGH", ADMIN_EVENTS + ADMIN_RING_HIGH, 1), \
	KEPT("EVENTS_SIZE", ADMIN_EVENTS + ADMIN_RING_SIZE, 1), \
	KEPT("EVENTS_HEAD", ADMIN_EVENTS + ADMIN_RING_HEAD, 1), \
	KEPT("EVENTS_TAIL", ADMIN_EVENTS + ADMIN_RING_TAIL, 1)

#define ADMIN_PARAMS_LEN	16
#define ADMIN_MAX_BUFFER	4096

enum admin_status {
	ADMIN_OK = 0,
	ADMIN_NOT_PERMITTED = 1,
	ADMIN_NOT_FOUND = 2,
	ADMIN_INVALID = 14,
	ADMIN_FULL = 16,
};

/* A handler answers in place. */
struct admin_command {
	u8 *params;
	u8 buffer[ADMIN_MAX_BUFFER];
	size_t len;
	json_object *record;
};

/* A command without @run is acknowledged, since it sets what the model has no use for. */
struct admin_opcode {
	u16 opcode;
	const char *name;
	enum admin_status (*run)(struct admin_command *cmd);
	size_t min_len;
};

struct admin_capability {
	u16 id;
	u32 values[3];
};

/* Records a violation, and is the status for it. */
#define admin_refuse(...)	(violation(__VA_ARGS__), ADMIN_INVALID)

/* Whether the buffer has this many bytes. If not, that is a violation. */
bool admin_holds(const struct admin_command *cmd, size_t len);
enum admin_status admin_list_capabilities(struct admin_command *cmd,
					  const struct admin_capability *list, size_t total);
/* For what the driver tries, and does without. */
enum admin_status admin_decline(struct admin_command *cmd);
bool admin_is_open(void);
void admin_head_written(u32 index, u32 value);
void admin_tail_written(u32 index, u32 value);
/* Returns whether the driver had a slot for it. */
bool admin_post_event(u16 opcode, const u8 params[ADMIN_PARAMS_LEN], const void *body, size_t len);
void admin_reset(void);

/* port_irq.c */

/* Interrupts through the vector that a cause's register names, if it is enabled. */
void port_signal(u32 cause_reg);
void port_signal_vector(u32 vector);
void port_signal_other(u32 bits);
void port_vector_written(u32 vector, u32 value);
bool port_vector_serves_rdma(u32 vector);
void port_claim_vector(u32 vector, bool for_rdma);
void port_cause_written(u32 index, u32 value);
void port_rdma_cause_written(u32 index, u32 value);
void port_irq_reset(void);

/* port_reset.c */

void port_reset(enum port_reset depth);
/* Warns the driver, and resets the core once it has closed its admin queue or after @ms. */
void port_announce_reset(u32 ms);
void port_function_control_written(u32 index, u32 value);
void port_reset_trigger_written(u32 index, u32 value);
void port_admin_size_written(u32 index, u32 value);

/* port_link.c */

enum port_cast {
	PORT_UNICAST,
	PORT_MULTICAST,
	PORT_BROADCAST,
};

enum port_cast port_cast_of(const u8 *frame);
/* Frames have a counter for each cast, @cast_stride apart. */
void port_count_frame(u32 bytes, u32 frames, u32 cast_stride, const u8 *frame, size_t len);
/* Whether a frame from the wire gets as far as the switch. If not, it is counted. */
bool port_link_admits(size_t len);
bool port_link_is_up(void);
bool port_link_is_enabled(void);
void port_enable_link(bool on);
void port_plug_cable(bool in);
/* Takes the flags of a request for the link's status, and returns those of the answer. */
u8 port_link_subscribe(u8 flags);
enum admin_status port_set_mac(struct admin_command *cmd);
void port_link_reset(void);

/* port_rss.c */

#define PORT_RSS_KEY_LEN	52
#define PORT_RSS_TABLE		2048

struct port_rss {
	u8 key[PORT_RSS_KEY_LEN];
	u8 table[PORT_RSS_TABLE];
	size_t entries;
};

enum admin_status port_set_rss_key(struct admin_command *cmd);
enum admin_status port_get_rss_key(struct admin_command *cmd);
enum admin_status port_set_rss_table(struct admin_command *cmd);
enum admin_status port_get_rss_table(struct admin_command *cmd);

/* port_tx.c */

struct port_tx_ring {
	u64 address;
	u32 size;		/* 0 if it is closed */
	u16 vsi;
	bool reports_head;	/* at @head_address, and so marks no descriptor as done */
	u64 head_address;
};

bool port_tx_open(u32 queue, const struct port_tx_ring *ring);
void port_tx_close(u16 queue);
void port_tx_tail_written(u32 queue, u32 value);
void port_tx_resume(void);
void port_tx_reset(void);

/* port_rx.c */

#define PORT_RX_CONTEXT_LEN	32
/* In the register that enables a queue */
#define PORT_QUEUE_WANTED	BIT(0)
#define PORT_QUEUE_ENABLED	BIT(2)

/* How a VSI takes its frames. */
struct port_receiver {
	const struct port_rss *rss;
	bool strips_tags;
	u32 first_queue, queues;
	u32 drops_reg;
};

/* What a descriptor says of its buffer. Only the last of a frame has more than a length. */
struct port_arrival {
	u16 len;
	bool last, tagged, hashed, checked, bad_ip, bad_transport;
	u16 type, tag;
	u32 hash;
};

void port_rx_enable_written(u32 queue, u32 value);
void port_rx_tail_written(u32 queue, u32 value);
void port_rx_deliver(const struct port_receiver *to, const u8 *frame, size_t len);
void port_rx_reset(void);

/**
 * struct port_chip - what differs between the chips
 * @device: the PCI id
 * @revision: and its revision
 * @regs: ends with an entry that has no name
 * @opcodes: likewise
 * @at: registers that the shared parts read or set; of an array, the first
 * @trigger_grace_ms: how long a core reset that the driver asks for waits for it
 * @counters_outlast_pf_reset: only a deeper reset clears them
 * @rx_descriptor_len: 16 or 32
 * @rx_published_at: the four bytes of a receive descriptor that the driver polls
 * @reset: Clear the chip's own parts. The shared ones have been.
 * @signal_other: An enabled bit of the other causes has been set.
 * @signal_ceq: As port_signal_ceq().
 * @report_link: The link has changed, and the driver wants to know.
 * @receive: A frame from the wire.
 * @send: One from a transmit queue, for the wire.
 * @rx_context: Fetch the context of a receive queue.
 * @rx_describe: Fill in a receive descriptor, which is all zeros.
 * @rss_named: Of the VSI that a command names; or NULL, which is a violation.
 * @has_vsi: As port_has_vsi().
 * @steers_rdma: As port_steers_rdma().
 * @qset_class: As port_qset_class().
 * @add_objects: Optional. What the Ethernet driver has made for the RDMA driver.
 */
struct port_chip {
	u16 device;
	u8 revision;
	const struct port_reg *regs;
	const struct admin_opcode *opcodes;
	struct {
		u32 reset_status, other_enabled, other_pending, aeq_cause;
		u32 tx_cause, tx_head, rx_cause, rx_enable, rx_tail;
	} at;
	u32 trigger_grace_ms;
	bool counters_outlast_pf_reset;
	u32 rx_descriptor_len, rx_published_at;
	void (*reset)(enum port_reset depth);
	void (*signal_other)(void);
	void (*signal_ceq)(u32 ceq);
	void (*report_link)(void);
	void (*receive)(const u8 *frame, size_t len);
	void (*send)(u16 vsi, const u8 *frame, size_t len);
	bool (*rx_context)(u32 queue, u8 context[PORT_RX_CONTEXT_LEN]);
	void (*rx_describe)(u8 *descriptor, const struct port_arrival *arrival);
	struct port_rss *(*rss_named)(struct admin_command *cmd);
	bool (*has_vsi)(u16 vsi);
	bool (*steers_rdma)(u16 vsi);
	int (*qset_class)(u16 handle);
	void (*add_objects)(json_object *objects);
};

extern const struct port_chip e810_chip, x722_chip;

static inline const struct port_chip *port_chip(void)
{
	return port_settings.chip == CHIP_X722 ? &x722_chip : &e810_chip;
}

#endif
