/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the port that do not depend on the chip: its register file and admin queue. */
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

/* For the device itself: neither checked nor traced. */
u32 port_reg_get(u32 offset);
void port_reg_set(u32 offset, u32 value);
void port_reg_count(u32 offset, u64 more);

void port_regs_reset(void);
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

/* Records a violation, and is the status for it. */
#define admin_refuse(...)	(violation(__VA_ARGS__), ADMIN_INVALID)

/* Whether the buffer has this many bytes. If not, that is a violation. */
bool admin_holds(const struct admin_command *cmd, size_t len);
bool admin_is_open(void);
void admin_head_written(u32 index, u32 value);
void admin_tail_written(u32 index, u32 value);
/* Returns whether the driver had a slot for it. */
bool admin_post_event(u16 opcode, const u8 params[ADMIN_PARAMS_LEN], const void *body, size_t len);
void admin_reset(void);

/* The chip provides these. Each table ends with an entry that has no name. */

extern const struct port_reg port_regs[];
extern const struct admin_opcode admin_opcodes[];

#endif
