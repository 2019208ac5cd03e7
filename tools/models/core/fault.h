/* SPDX-License-Identifier: GPL-2.0-only */
/* Faults that the control socket sets up, and the points where they strike. */
#ifndef CORE_FAULT_H
#define CORE_FAULT_H

#include "request.h"

enum command_fate {
	COMMAND_RUN,
	COMMAND_FAIL,		/* not run; the reply has an error status */
	COMMAND_DELAY,		/* run late, holding up those behind it */
	COMMAND_DROP,		/* neither run nor answered */
	COMMAND_DROP_REPLY,	/* run but not answered */
};

struct command_fault {
	enum command_fate fate;
	u32 value;		/* the status, or the delay in milliseconds */
	bool yields;		/* the delay ends when another command is rung */
};

enum packet_fate {
	PACKET_SEND,
	PACKET_DROP,
	PACKET_REORDER,
};

/* Call each of these once for every command, entry, interrupt or packet. */
struct command_fault fault_command(const char *name);
/* For one that a timer sends. It would upset the count of a rule for all commands. */
struct command_fault fault_periodic_command(const char *name);
void fault_corrupt(const char *entry, void *bytes);
bool fault_lose_interrupt(unsigned int vector, bool only_by_number);
enum packet_fate fault_packet(void);

bool fault_link_down(void);
/* The function has left the bus: reads give all ones, and nothing else happens. */
bool fault_off_bus(void);
/* Commands are not served. The data path still runs, so its DMA goes on. */
bool fault_firmware_dead(void);

/*
 * A reset was asked for, of the whole PCI function or through the device's own
 * register. Returns whether the firmware is alive afterwards.
 */
bool fault_note_reset(bool whole_function);

/* Control requests. */
void request_fail_command(struct request *request);
void request_delay_command(struct request *request);
void request_drop_command(struct request *request);
void request_lose_interrupt(struct request *request);
void request_corrupt(struct request *request);
void request_packets(struct request *request);
void request_link(struct request *request);
void request_die(struct request *request);
void request_faults(struct request *request);
void request_clear_faults(struct request *request);

#endif
