/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the two halves of an Intel adapter know of each other. The port is what
 * the Ethernet driver sees: the PCI function, its firmware, interrupts and resets.
 * The RDMA function is what irdma sees. See Documentation/models.rst.
 */
#ifndef IRDMA_HALVES_H
#define IRDMA_HALVES_H

#include "core/model.h"
#include "core/request.h"

#define PORT_VECTORS		64

/* The port serves the RDMA function. */

extern u8 port_mac[MAC_LEN];

enum port_chip_name {
	CHIP_E810,
	CHIP_X722,
};

struct port_settings {
	int chip;
	int rdma;
};

extern struct port_settings port_settings;
extern const char *const port_chip_names[];

static inline bool rdma_is_gen1(void)
{
	return port_settings.chip == CHIP_X722;
}

/* For the head of rdma_options. */
#define PORT_OPTIONS \
	{ "chip", "which adapter to be", &port_settings.chip, port_chip_names, true }, \
	{ "rdma", "list RDMA among the capabilities", &port_settings.rdma, off_on, false }

/*
 * An event queue has a new entry. The port has the registers that give the queue
 * a vector and that mask the vector, and keeps an interrupt until it is unmasked.
 */
void port_signal_ceq(u32 ceq);
void port_signal_aeq(void);

/* Whether the Ethernet driver has made a VSI of this number. */
bool port_has_vsi(u16 vsi);
/* Whether it has had the VSI's RDMA frames steered to the RDMA function. */
bool port_steers_rdma(u16 vsi);
/* The traffic class under which it has scheduled an RDMA queue set, or -1. */
int port_qset_class(u16 handle);
/* The longest frame that the port passes, with tags but without the FCS. */
size_t port_max_frame(void);

enum port_alarm {
	PORT_ALARM_HMC,
	PORT_ALARM_PUSH,
	PORT_ALARM_CRITICAL,
};

/* Interrupts the Ethernet driver, which tells the RDMA driver. Set the error's registers first. */
void port_raise_alarm(enum port_alarm alarm);

/* The RDMA function serves the port. It sends its frames with net_send(). */

/* As the members of &struct model. */
extern const struct model_option rdma_options[];
extern const struct model_field rdma_fields[];
const char *rdma_command_name(unsigned int n);
void rdma_add_objects(json_object *objects);

/* These two start and stop the RoCEv2 engine too. */
void rdma_start(void);
void rdma_stop(void);
/*
 * Any reset of the port. The port traces and counts it, and calls fault_note_reset().
 * With @orderly, the guest must still map all that the function could touch until now.
 */
void rdma_reset(bool orderly);

/*
 * The first sight of every access to BAR 0. Each returns false, having done
 * nothing, unless the offset is the RDMA function's; else it counts and traces.
 */
bool rdma_read(u64 offset, unsigned int size, u64 *value);
bool rdma_write(u64 offset, unsigned int size, u64 value);

/*
 * A frame, with its tag, that the switch has passed to a VSI that steers RDMA.
 * Returns false to leave it to the Ethernet driver.
 */
bool rdma_receive(const u8 *frame, size_t len);

/* The types of the "event" request, up to NULL. The port has read "type" when it calls. */
extern const char *const rdma_event_names[];
void rdma_inject_event(struct request *request, unsigned int type);

#endif
