/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CPORT, the JKR's firmware. It runs the links, and is their subnet and performance agent.
 * No source or manual of it is public, so it is inferred from what its client expects.
 */
#ifndef MODEL_CPORT_H
#define MODEL_CPORT_H

#include "drivers/hfi2/hw_jkr.h"
#include "hfi2.h"

/* The first contexts each way are the firmware's, one for each port. */
#define CPORT_CONTEXTS		JKR_PORTS
#define CPORT_PIO_BLOCKS	128	/* of each */
#define CPORT_EAGER_ENTRIES	64

/* Offsets in a MAD, whose fields are big-endian. */
#define MAD_BASE_VERSION	0
#define MAD_CLASS		1
#define MAD_CLASS_VERSION	2
#define MAD_METHOD		3
#define MAD_STATUS		4
#define MAD_HOP_POINTER		6
#define MAD_HOP_COUNT		7
#define MAD_ATTRIBUTE		16
#define MAD_MODIFIER		20
#define MAD_HEADER_BYTES	24
#define MAD_IB_BYTES		256
#define MAD_BYTES		2048

#define MAD_VERSION_IB		0x01
#define MAD_VERSION_OPA		0x80
#define MAD_CLASS_SM		0x01
#define MAD_CLASS_PM		0x04
#define MAD_CLASS_SM_DIRECTED	0x81
#define MAD_GET			0x01
#define MAD_SET			0x02
#define MAD_TRAP_REPRESS	0x07
#define MAD_GET_RESPONSE	0x81

/* A field of the modifier: the number of ports or of blocks. */
#define MAD_MODIFIER_COUNT	GENMASK(31, 24)

enum mad_status {
	MAD_OK = 0x00,
	MAD_BAD_VERSION = 0x04,
	MAD_BAD_METHOD = 0x08,
	MAD_BAD_ATTRIBUTE = 0x0c,
	MAD_BAD_FIELD = 0x1c,
};

enum smp_attribute {
	SMP_NODE_DESCRIPTION = 0x10,
	SMP_NODE_INFO = 0x11,
	SMP_PORT_INFO = 0x15,
	SMP_PKEYS = 0x16,
	SMP_SL_TO_SC = 0x17,
	SMP_VL_ARBITRATION = 0x18,
	SMP_SM_INFO = 0x20,
	SMP_LED = 0x31,
	SMP_CABLE = 0x32,
	SMP_AGGREGATE = 0x80,
	SMP_SC_TO_SL = 0x82,
	SMP_SC_TO_VL = 0x84,
	SMP_SC_TO_NEIGHBOUR_VL = 0x85,
	SMP_PORT_STATE = 0x87,
	SMP_BUFFERS = 0x8a,
	SMP_CONGESTION_INFO = 0x8b,
	SMP_CONGESTION_SETTING = 0x90,
	SMP_CONGESTION_TABLE = 0x91,
};

#define PKEY_LIMITED_MANAGER	0x7fff
#define PKEY_FULL_MANAGER	0xffff

/* Physical states, as PortInfo has them. */
enum physical_state {
	PHYSICAL_POLLING = 2,
	PHYSICAL_DISABLED = 3,
	PHYSICAL_UP = 5,
	PHYSICAL_OFFLINE = 9,
};

/* Why a link went down. */
#define DOWN_REBOOT		35
#define DOWN_UNKNOWN		36
#define DOWN_BOUNCE		39
#define DOWN_DISABLED		61

/* What the firmware knows of a link besides its struct port. */
struct link {
	bool disabled;
	bool neighbour_armed;
	bool configuring;	/* a manager has begun, and so may arm it */
	u8 down_reason, neighbour_down_reason;
	u8 next_physical;	/* to be entered once the answer has left; or 0 */
};

/**
 * struct query - one attribute that an agent is asked for
 * @port: where the request has come in
 * @set: whether it is a Set
 * @attribute: its id
 * @modifier: its modifier
 * @data: has the request's, and gets the answer's
 * @room: at @data
 * @len: gets the answer's
 */
struct query {
	struct port *port;
	bool set;
	u16 attribute;
	u32 modifier;
	u8 *data;
	size_t room, len;
};

/* A message of the mailbox. */
struct message {
	u64 header;
	const u8 *payload;
	size_t len;
};

/* cport_mailbox.c */
void mailbox_ring(const struct access *access);
void mailbox_write_status(const struct access *access);
void mailbox_write_enable(const struct access *access);
void mailbox_write_ack(const struct access *access);
u64 mailbox_read_pending(const struct access *access);
/* Does nothing if the request with this header wants no reply. */
void mailbox_reply(u64 header, unsigned int status, const void *payload, size_t len);
/* Returns the request's id. @port counts from 1. */
u16 mailbox_request(enum cport_opcode opcode, unsigned int port, bool wants_reply,
		    const void *payload, size_t len);
void mailbox_reset(void);
void mailbox_free(void);

/* cport.c */
extern const char *const cport_commands[];
extern const char *const cport_events[];
/* The name of an opcode that a host may send, or NULL. */
const char *cport_command_name(unsigned int opcode);
void cport_serve(const struct message *request, json_object *record);
/* Whether a host is there to be told things. */
bool cport_started(void);
void cport_raise(u32 traps);
void cport_event(unsigned int n, struct request *request);
void cport_add_objects(json_object *objects);
void cport_reset(void);
void cport_stop(void);

/* cport_link.c */
extern struct link links[JKR_PORTS];
enum physical_state link_physical_state(const struct port *port);
/* Either may be 0, for no change. False if the port cannot make that move. */
bool link_move(struct port *port, unsigned int logical, unsigned int physical);
/* Carries out a move that had to wait for its answer to leave. */
void link_settle(struct port *port);
void link_phase_changed(struct port *port);
void link_idle_message(struct port *port, u64 message);
void links_start(void);
void links_stop(void);

/* cport_smp.c */
void smp_from_wire(const struct packet *packet);
void smp_from_host(struct port *port, const struct message *request);
/* The host's reply to an answer that it was shown. */
void smp_shown(const struct message *reply);
void smp_drop_all(void);

/* cport_sma.c */
enum mad_status sma_answer(struct query *query);
/* NodeInfo as InfiniBand has it, by which tools tell an Omni-Path port. */
void sma_ib_node_info(const struct port *port, u8 *data);
bool sma_key_fits(const struct port *port, bool set, u64 key);
/* Of a packet's payload, in bytes. */
unsigned int sma_mtu(const struct port *port, unsigned int vl);
void sma_link_up(const struct port *port);
void sma_reset(void);

/* cport_pma.c */
/* Turns the MAD_BYTES at @mad into the answer, and returns its length. */
size_t pma_answer(const struct port *port, u8 *mad);
void pma_tally(enum tally what, const struct packet *packet);
void pma_link_down(const struct port *port);
void pma_reset(void);

#endif
