/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The Omni-Path model. A chip is a table of registers and a few hooks; the data path,
 * interrupts and link training are shared. See Documentation/hfi2-model.rst.
 */
#ifndef MODEL_HFI2_H
#define MODEL_HFI2_H

#include "core/dma.h"
#include "core/fault.h"
#include "core/loop.h"
#include "core/report.h"
#include "drivers/hfi2/hw.h"

#define MAX_PORTS			2
#define MAX_CONTEXTS			256
#define MAX_PACKET			(4 * 0xfff)
#define ICRC_BYTES			4
#define LID_PERMISSIVE			0xffff
#define LID_MULTICAST			0xc000

/*
 * What the shared code knows a register as. It serves these itself, so their rows need no
 * hooks. One that a chip lacks reads as 0, and what it would check is not checked.
 */
enum role {
	ROLE_NONE,
	ROLE_CORE_CTRL, ROLE_CORE_STATUS,
	ROLE_INT_STATUS, ROLE_INT_ENABLE, ROLE_INT_CLEAR, ROLE_INT_FORCE, ROLE_INT_MAP,
	/* By port, if the row has an outer dimension. */
	ROLE_SEND_CTRL, ROLE_SEND_KDETH, ROLE_SEND_SC_TO_VL, ROLE_EGRESS_ERR_INFO,
	ROLE_SEND_RATE,
	ROLE_VL_CREDITS,	/* by VL; one whose register is 0 cannot send */
	ROLE_RECV_CTRL, ROLE_RECV_STATUS, ROLE_RECV_KDETH, ROLE_RECV_MULTICAST, ROLE_RECV_VL15,
	ROLE_RECV_BYPASS,	/* the context in bits 7:0, the header's dwords in 20:16 */
	ROLE_QP_MAP, ROLE_RECV_PKEYS,
	ROLE_RSM_CFG, ROLE_RSM_SELECT, ROLE_RSM_MATCH, ROLE_RSM_MAP,
	/* By send context. */
	ROLE_PIO_INIT, ROLE_SC_CTRL, ROLE_SC_STATUS, ROLE_SC_CREDIT_CTRL, ROLE_SC_CREDIT_STATUS,
	ROLE_SC_CREDIT_ADDRESS, ROLE_SC_CREDIT_FORCE, ROLE_SC_ERR, ROLE_SC_EGRESS,
	/* By port, and by context or engine. Each five are in the same order. */
	ROLE_SC_CHECKS, ROLE_SC_CHECK_VLS, ROLE_SC_CHECK_PKEY, ROLE_SC_CHECK_SLID,
	ROLE_SC_CHECK_OPCODE,
	ROLE_SDMA_CHECKS, ROLE_SDMA_CHECK_VLS, ROLE_SDMA_CHECK_PKEY, ROLE_SDMA_CHECK_SLID,
	ROLE_SDMA_CHECK_OPCODE,
	/* By engine. */
	ROLE_SDMA_CTRL, ROLE_SDMA_STATUS, ROLE_SDMA_RING_ADDRESS, ROLE_SDMA_RING, ROLE_SDMA_TAIL,
	ROLE_SDMA_HEAD, ROLE_SDMA_HEAD_ADDRESS, ROLE_SDMA_IDLE_RELOAD, ROLE_SDMA_PROGRESS,
	ROLE_SDMA_FETCHED, ROLE_SDMA_ERR, ROLE_SDMA_MEMORY,
	/* By receive context. */
	ROLE_RC_CTRL, ROLE_RC_EAGER, ROLE_RC_HEADER_ADDRESS, ROLE_RC_HEADER_COUNT,
	ROLE_RC_ENTRY_SIZE, ROLE_RC_TAIL_ADDRESS, ROLE_RC_TIMEOUT, ROLE_RC_OVERFLOWS,
	ROLE_RC_TAIL, ROLE_RC_HEAD, ROLE_RC_EAGER_TAIL, ROLE_RC_EAGER_HEAD,
	ROLE_ARRAY,		/* flat, or with the context as its outer dimension */
	ROLES
};

#define REG_READ_ONLY			BIT(0)
#define REG_PULSE			BIT(1)	/* a write acts, and is not stored */
#define REG_WRITE_CLEARS		BIT(2)	/* writing 1 clears a bit */
#define REG_DATA_PATH			BIT(3)	/* traced only with trace-data-path */
#define REG_ADDRESS			BIT(4)	/* its value is the driver's own choice */
#define REG_LASTING			BIT(5)	/* survives a reset */
#define REG_ERR_ENABLE			BIT(6)	/* for ERROR_ROWS() */
#define REG_ERR_CLEAR			BIT(7)
#define REG_DOORBELL			BIT(8)	/* a write is traced as one */

/* An access to a register. When a write hook runs, @value is in *@slot already. */
struct access {
	u32 offset;
	unsigned int outer, index;
	u64 old, value;
	u64 *slot;
};

/**
 * struct reg - a row of a chip's register map
 * @name: for the trace
 * @offset: of the first register
 * @count: how many there are; 0 means 1
 * @stride: between them; 0 means 8
 * @role: what the shared code knows it as
 * @flags: REG_*
 * @initial: its value after a reset
 * @outer: how often the whole row repeats, as for each port; 0 means 1
 * @outer_stride: between the repeats
 * @irq: for an error's status: the source of the first, and the rest follow it
 * @read: Optional, and in place of the role's.
 * @write: Optional, and called after the role's.
 */
struct reg {
	const char *name;
	u32 offset;
	u32 count, stride;
	enum role role;
	unsigned int flags;
	u64 initial;
	u32 outer, outer_stride;
	unsigned int irq;
	u64 (*read)(const struct access *access);
	void (*write)(const struct access *access);
};

/* The three rows of an error register that is laid out as HFI2_ERR_* says. */
#define ERROR_ROWS(text, at, number, step, as, source)					\
	{ text, at, number, step, as, REG_READ_ONLY, .irq = source },			\
	{ text "_ENABLE", (at) + HFI2_ERR_ENABLE, number, step, .flags = REG_ERR_ENABLE },	\
	{ text "_CLEAR", (at) + HFI2_ERR_CLEAR, number, step, .flags = REG_ERR_CLEAR }

/* A packet from its first header on. One of type 9B is held without its ICRC. */
struct packet {
	const u8 *data;
	size_t len;
	unsigned int port;	/* from 0 */
	u8 vl;
	bool sc4;		/* the fifth bit of a 9B packet's SC */
	bool bypass;		/* not 9B */
	u16 delay;		/* the clocks that the PBC asks for, to keep to a static rate */
	bool loopback;		/* the port receives it, and the wire does not */
};

/* What a chip puts into the RHF itself. */
struct arrival {
	const struct packet *packet;
	unsigned int context, slot;
	unsigned int seq, eager_index;
	bool no_buffer;		/* the payload was dropped */
};

struct fragment {
	u64 address;
	size_t len;
	bool first, last;
};

/* Each phase is reached from the one before it. */
enum phase {
	PHASE_OFF,
	PHASE_POLLING,		/* by port_poll() */
	PHASE_VERIFY,		/* a neighbour has answered, and @remote is valid */
	PHASE_READY,		/* by port_accept() */
	PHASE_UP,		/* both have accepted */
};

/* What a port tells its neighbour in training. The words are WFR_CFG_REMOTE_*'s. */
struct offer {
	u64 guid;
	u32 phy, fabric, width, device;
	u8 number;		/* of the port, from 1 */
};

/**
 * struct port - a link's end
 * @index: from 0
 * @phase: of training
 * @state: Init and Down follow @phase; the chip sets Armed and Active
 * @lid: the chip sets it; unicast packets must match it under @lid_mask
 * @lid_mask: 0 accepts all
 * @local: starts as 4 lanes of 25 Gb/s; the chip may change it before it polls
 * @remote: the neighbour's
 * @remote_reason: why the neighbour last took the link down; 0 if it was just lost
 */
struct port {
	unsigned int index;
	enum phase phase;
	enum hfi2_link_state state;
	u16 lid, lid_mask;
	struct offer local, remote;
	u8 remote_reason;
};

enum tally {
	TALLY_SENT,
	TALLY_RECEIVED,
	TALLY_DISCARDED,	/* not sent, for the link's state or a failed check */
	TALLY_BLOCKED_VL,
	TALLY_BAD_LID,
	TALLY_BAD_PKEY,
	TALLY_EAGER_FULL,
	TALLY_EAGER_STALL,	/* at each try to place it */
};

/**
 * struct chip - what differs between the chips
 * @pci: ids, and the size of BAR 0
 * @regs: ends with a row that has no name
 * @ports: how many
 * @wired_port: the index of the one with the cable
 * @contexts: each way
 * @pio_blocks: of PIO memory
 * @irq_sdma_done: the first of these sources
 * @irq_sdma_progress: likewise
 * @irq_sdma_idle: likewise
 * @irq_recv_avail: likewise
 * @irq_send_credit: likewise
 * @sc_first_block: a field of ROLE_SC_CTRL
 * @eager_first: a field of ROLE_RC_EAGER; 0 if each context has an array of its own
 * @eager_count: a field of ROLE_RC_EAGER
 * @array_page: a field of ROLE_ARRAY
 * @array_size: likewise
 * @pbc_checks: a field of the PBC: the context whose checks SDMA uses; 0 if engines have theirs
 * @commands: names for the faults; ends with NULL
 * @events: the chip's own types for the "event" request; ends with NULL
 * @reset: Registers and ports have been reset, also at the start; reset the rest.
 * @stop: Optional. Free everything.
 * @allows: Optional. Whether a register can be reached now; if not, record a violation.
 * @irq_passes: Optional. A further enable bit for a source.
 * @decode_pbc: Set the port and the flags of @packet. False, after a violation, drops it.
 * @decode_desc: Read an SDMA descriptor.
 * @encode_rhf: Return the chip's own bits. Called before the entry is published.
 * @max_dwords: Optional. The longest packet that HFI2_CHECK_LONG lets through.
 * @intercept: Optional. Return true to keep a packet that has arrived from the contexts.
 * @rule_applies: Optional. A further condition of an RSM rule.
 * @accepts: Optional. Whether a receive context takes this packet.
 * @tally: Count a packet.
 * @interrupted: Optional. A source has had its vector sent.
 * @engine_refused: Optional. A packet of this SDMA engine has failed a check.
 * @phase_changed: Training has reached PHASE_VERIFY or PHASE_UP, or a link that was up has
 *	been lost and is in PHASE_OFF. Never called from within port_poll() or port_stop().
 * @idle_message: The neighbour has sent one, in the form of WFR_CMD_SEND_IDLE.
 * @event: Optional. Serve a request for the nth of @events.
 * @add_objects: Optional.
 */
struct chip {
	struct model_pci pci;
	const struct reg *regs;
	unsigned int ports, wired_port, contexts, pio_blocks;
	unsigned int irq_sdma_done, irq_sdma_progress, irq_sdma_idle;
	unsigned int irq_recv_avail, irq_send_credit;
	u64 sc_first_block, eager_first, eager_count, array_page, array_size, pbc_checks;
	const char *const *commands;
	const char *const *events;
	void (*reset)(void);
	void (*stop)(void);
	bool (*allows)(u32 offset, const char *name);
	bool (*irq_passes)(unsigned int source);
	bool (*decode_pbc)(u64 pbc, struct packet *packet);
	struct fragment (*decode_desc)(u64 qw0, u64 qw1);
	u64 (*encode_rhf)(const struct arrival *arrival);
	unsigned int (*max_dwords)(const struct packet *packet);
	bool (*intercept)(const struct packet *packet);
	bool (*rule_applies)(unsigned int rule, const struct packet *packet);
	bool (*accepts)(unsigned int context, const struct packet *packet);
	void (*tally)(enum tally what, const struct packet *packet);
	void (*interrupted)(unsigned int source);
	void (*engine_refused)(unsigned int engine);
	void (*phase_changed)(struct port *port);
	void (*idle_message)(struct port *port, u64 message);
	void (*event)(unsigned int n, struct request *request);
	void (*add_objects)(json_object *objects);
};

/* model.c */
extern const struct chip wfr_chip, jkr_chip;
extern const struct chip *chip;
extern u64 node_guid;

/* The optical ones come last. */
enum cable { CABLE_FIXED, CABLE_COPPER, CABLE_OPTICAL, CABLE_OPTICAL_LOW, CABLE_OPTICAL_HIGH };
enum { PCIE_FAST, PCIE_SLOW, PCIE_SLOW_RETRY };

extern struct settings {
	int built_in_partner;
	int hold_credits;
	int mark_fecn;
	int cable;
	int pcie;
	int unattended;
	int pass_represses;
} settings;

/* Writes a word that the driver polls. @entry is its name for the "corrupt" fault. */
void publish(const char *entry, u64 address, u64 value);

/* regs.c. The pointers are never NULL, and are valid until the next reset. */
bool has_reg(enum role role);
unsigned int reg_count(enum role role);
u64 *reg(enum role role, unsigned int index);
/* @outer is ignored if the row has no such dimension. */
u64 *reg_of(enum role role, unsigned int outer, unsigned int index);
/* Byte @n of a row's registers. */
u8 reg_byte(enum role role, unsigned int outer, unsigned int n);
bool reg_exists(u32 offset);
u64 *reg_at(u32 offset);
/* Sets bits in the status of ERROR_ROWS(), and interrupts if they are enabled. */
void error_raise(enum role role, unsigned int index, u64 bits);
void error_raise_at(u32 offset, u64 bits);
/* Gives the rows that start in this range their initial values. */
void regs_reset_range(u32 first, u32 end);
void regs_reset(void);
void regs_free(void);
u64 regs_read(u32 offset);
void regs_write(u32 offset, u64 value);

/* irq.c */
void irq_raise(unsigned int source);
/* What &chip.irq_passes answers may have changed. */
void irq_review(void);
void irq_write_enable(const struct access *access);
void irq_write_clear(const struct access *access);
void irq_write_force(const struct access *access);
void irq_reset(void);

/* freeze.c */
bool frozen(void);
void freeze(void);
void freeze_write_ctrl(const struct access *access);

/* port.c */
extern struct port ports[MAX_PORTS];
void port_poll(struct port *port);
void port_accept(struct port *port);
/* @reason is told to the neighbour. */
void port_stop(struct port *port, u8 reason);
void port_send_idle(struct port *port, u64 message);
/* Sends at once, with no check but that the link is up. Also for firmware's own packets. */
void port_transmit(const struct packet *packet);
/* Whether the neighbour or the wire has no room for data. */
bool port_congested(const struct port *port);
/* Asks the neighbour to hold its data, or to go on. */
void port_pause_neighbour(bool pause);
void port_plug(bool plugged);
/* Our own end of the cable is out, or sends nothing. */
void port_darken(bool dark);
bool port_from_wire(const u8 *frame, size_t len);
void port_carrier_changed(void);
void ports_add_objects(json_object *objects);
void ports_reset(void);

/* congestion.c */
enum mark { MARK_FECN = 0x80, MARK_BECN = 0x40 };

bool packet_has_mark(const struct packet *packet, enum mark mark);
/* The clocks that the port is to idle between packets. */
u16 congestion_gap(unsigned int port);
void congestion_write_rate(const struct access *access);
/* A host's packet on its way to port_transmit(). */
void congestion_transmit(const struct packet *packet);
void congestion_receive(const struct packet *packet);

/* egress.c */
enum egress {
	EGRESS_GONE,		/* sent, or dropped without an error */
	EGRESS_WAIT,		/* offer it again at the next kick */
	EGRESS_REFUSED,		/* it failed a check */
};

/* @bytes starts with the PBC. @checks is ROLE_SC_CHECKS or ROLE_SDMA_CHECKS. */
enum egress egress_offer(const u8 *bytes, size_t len, enum role checks, unsigned int sender);
/* Something has changed that may let waiting packets leave. */
void egress_kick(void);
void egress_write_ctrl(const struct access *access);
void egress_write_credits(const struct access *access);

/* pio.c */
void pio_store(u32 offset, u64 value);
void pio_run(void);
bool pio_halt(unsigned int context, u64 error);
void pio_freeze(void);
void pio_write_init(const struct access *access);
void pio_write_ctrl(const struct access *access);
void pio_write_force(const struct access *access);
u64 pio_read_credits(const struct access *access);
u64 pio_read_egress(const struct access *access);
void pio_add_objects(json_object *objects);
void pio_reset(void);

/* sdma.c */
void sdma_run(void);
bool sdma_halt(unsigned int engine, u64 error);
void sdma_thaw(void);
void sdma_write_ctrl(const struct access *access);
void sdma_write_ring(const struct access *access);
void sdma_write_tail(const struct access *access);
void sdma_add_objects(json_object *objects);
void sdma_reset(void);

/* packet.c. But for packet_bytes(), these are for 9B packets of at least 20 bytes. */
#define MIN_PACKET			20
size_t packet_bytes(const struct packet *packet);	/* with the ICRC */
unsigned int packet_sc(const struct packet *packet);
u16 packet_dlid(const struct packet *packet);
u16 packet_slid(const struct packet *packet);
unsigned int packet_dwords(const struct packet *packet);	/* as its header claims */
bool packet_is_multicast(const struct packet *packet);
bool packet_has_grh(const struct packet *packet);
/* NULL if it is raw, or too short for one. */
const u8 *packet_bth(const struct packet *packet);
u32 bth_qpn(const u8 *bth);
u16 bth_pkey(const u8 *bth);
/* Of all its transport's headers. */
size_t packet_header_bytes(const struct packet *packet);
void packet_trace(const char *name, const struct packet *packet, unsigned int queue);

/* ingress.c */
/* From the wire: filters, &chip.intercept, then ingress_steer(). */
void ingress_receive(const struct packet *packet);
void ingress_steer(const struct packet *packet);
/* The context that the RSM rules choose, if they are enabled and one matches. */
unsigned int ingress_by_rules(const struct packet *packet, unsigned int otherwise);
void ingress_write_ctrl(const struct access *access);

/* recv.c */
void recv_deliver(unsigned int context, const struct packet *packet, size_t header_bytes);
/* Stops every context. */
void recv_stop(void);
void recv_write_ctrl(const struct access *access);
void recv_write_head(const struct access *access);
void recv_write_eager_head(const struct access *access);
void recv_write_array(const struct access *access);
void recv_add_objects(json_object *objects);

#endif
