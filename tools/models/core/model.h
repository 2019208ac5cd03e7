/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a vendor's model gives the core. A process is one device, so the core's
 * parts keep their state in file scope. See Documentation/models.rst.
 */
#ifndef CORE_MODEL_H
#define CORE_MODEL_H

#include <json-c/json.h>

#include "util.h"

#define MODEL_BARS	6

/**
 * struct model_option - a setting, given as --NAME VALUE or by the control socket
 * @name: also the key of the "set" request
 * @help: one line
 * @value: holds the default, then the position in @choices
 * @choices: ends with NULL
 * @fixed: only the command line may set it
 */
struct model_option {
	const char *name;
	const char *help;
	int *value;
	const char *const *choices;
	bool fixed;
};

/* Bits of a ring entry that the "corrupt" fault can change. */
struct model_field {
	const char *entry;
	const char *name;
	u8 offset;
	u8 size;
	bool big_endian;
	u64 mask;
};

/**
 * struct model_pci - the PCI function
 * @vendor: also the subsystem's
 * @device: likewise, unless @subsystem is set
 * @subsystem: the subsystem's device id
 * @class_code: base class, subclass and interface
 * @revision: revision id
 * @bar_size: 0 or a power of two. BARs are 64 bits wide, so each takes two slots.
 * @vectors: MSI-X vectors
 * @msix_bar: the BAR that holds the MSI-X table and pending bits, and nothing else
 */
struct model_pci {
	u16 vendor;
	u16 device;
	u16 subsystem;
	u32 class_code;
	u8 revision;
	u64 bar_size[MODEL_BARS];
	unsigned int vectors;
	unsigned int msix_bar;
};

struct request;

/**
 * struct model - one vendor's device
 * @pci: its identity
 * @options: ends with an entry that has no name
 * @fields: likewise
 * @max_status: the largest status that a command can fail with; 0 means 255
 * @identify: Optional. Change ids and BARs in a copy of @pci, once the options are known.
 * @command_name: The name of the nth command it knows, or NULL past the last.
 * @start: The options are known, and no socket is served yet.
 * @stop: Free everything.
 * @before_reset: Optional. A reset of the function alone follows, or else one of its bus.
 * @reset: Return to the state at power-on.
 * @config_read: Optional. Change what a read of the configuration space returns.
 * @config_write: Optional. Look at a write to it.
 * @read: Read 1, 2, 4 or 8 aligned bytes of a BAR.
 * @write: Write them. Both count the access, since only they know its kind.
 * @from_wire: Return true to keep a frame from the guest's NIC.
 * @from_nic: Optional. Look at a frame on its way from the NIC to the wire.
 * @wire_has_room: Optional. net_wire_ready() is true again.
 * @carrier_changed: Optional. net_carrier() may have changed, or the wire has a new peer.
 * @add_objects: Add an array for each kind of object that a driver creates.
 * @add_counters: Optional. Add groups that are not kept through count().
 * @inject_event: Serve an "event" request.
 */
struct model {
	struct model_pci pci;
	const struct model_option *options;
	const struct model_field *fields;
	u32 max_status;
	void (*identify)(struct model_pci *pci);
	const char *(*command_name)(unsigned int n);
	void (*start)(const u8 mac[MAC_LEN]);
	void (*stop)(void);
	void (*before_reset)(bool function_only);
	void (*reset)(void);
	void (*config_read)(u64 offset, u8 *data, size_t len);
	void (*config_write)(u64 offset, const u8 *data, size_t len);
	u64 (*read)(unsigned int bar, u64 offset, unsigned int size);
	void (*write)(unsigned int bar, u64 offset, unsigned int size, u64 value);
	bool (*from_wire)(const u8 *frame, size_t len);
	void (*from_nic)(const u8 *frame, size_t len);
	void (*wire_has_room)(void);
	void (*carrier_changed)(void);
	void (*add_objects)(json_object *objects);
	void (*add_counters)(json_object *counters);
	void (*inject_event)(struct request *request);
};

/* Each executable defines it. The core has main(). */
extern const struct model model;

/* For &model_option.choices. */
extern const char *const off_on[];

#endif
