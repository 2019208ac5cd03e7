/* SPDX-License-Identifier: GPL-2.0-only */
/* WFR's link, which the host runs: its controller, firmware, board, cable and lanes. */
#ifndef HFI2_LINK_H
#define HFI2_LINK_H

#include "hw_wfr.h"
#include "mgmt.h"

#define HFI2_LINK_WIDTHS	(OPA_LINK_WIDTH_1X | OPA_LINK_WIDTH_2X | OPA_LINK_WIDTH_3X | \
				 OPA_LINK_WIDTH_4X)
#define HFI2_LINK_CRCS		(OPA_PORT_LTP_CRC_MODE_14 | OPA_PORT_LTP_CRC_MODE_16 | \
				 OPA_PORT_LTP_CRC_MODE_48)
/* Room for eight MADs with their headers. */
#define HFI2_LINK_VL15_CREDITS	(8 * (2048 + 128) / (8 << WFR_CM_AU))

struct firmware;

/* In the order in which they are handled. */
enum hfi2_link_event {
	HFI2_EVENT_LOST,
	HFI2_EVENT_ERROR,		/* one for which the subnet manager wants a new link */
	HFI2_EVENT_VERIFY,
	HFI2_EVENT_UP,
	HFI2_EVENT_MESSAGE,
	HFI2_EVENT_NARROWED,
	HFI2_EVENT_TICK,
	HFI2_EVENTS
};

/* Attenuations are in dB at 25 Gb/s. */
struct hfi2_board {
	u8 port_type;			/* enum wfr_port_type */
	u8 local_loss;
	u8 remote_loss;
	u8 default_cable_loss;
	u8 power_class;			/* the highest; 0 allows no active module */
	u8 tx_presets[2][WFR_TX_FIELDS];	/* for a module without and with an equalizer */
	u8 rx_preset[WFR_RX_FIELDS];
};

/* Limits on our use of the neighbor's buffer. */
struct hfi2_credits {
	u8 unit;			/* a credit is 8 << unit bytes */
	u16 total;
	u16 shared;
	struct {
		u16 dedicated;
		u16 shared;
	} vl[HFI2_PORT_VL15 + 1];
};

/* The first error of each kind since the performance manager last cleared it. */
struct hfi2_error_records {
	u8 receive;
	u8 config;
	u8 uncorrectable;
	__le64 receive_flits[2];
};

/* The port's lock guards all that does not name another. */
struct hfi2_link {
	struct hfi2_dev *dev;
	struct hfi2_port *port;
	unsigned int unit;		/* which of a package's two adapters */
	const struct firmware *serdes_code;
	bool controller_runs;
	bool started;			/* from hfi2_link_start() to hfi2_link_stop() */

	struct hfi2_board board;
	struct hfi2_cage *cage;
	struct mutex claim_lock;	/* gives the chip's mutex to one of our threads */

	struct work_struct work;
	struct delayed_work tick;
	unsigned long events;		/* atomic bits */

	/* Guards the error registers and the next three fields. Taken in interrupts. */
	spinlock_t irq_lock;
	u32 error_actions;
	u8 error_reason;
	struct hfi2_error_records records;

	/* The rest is what the subnet manager sees and sets. */
	bool sm_started;
	bool neighbor_normal;
	bool mgmt_allowed;
	bool follow_neighbor;		/* into Active */
	bool beacon;
	bool led_is_on;
	u8 neighbor_port;
	bool neighbor_unchecked;	/* its firmware's signature */
	u64 neighbor_guid;
	u8 offline_reason;
	u8 init_reason;
	u8 down_reason;
	u8 neighbor_down_reason;
	u8 crcs_enabled;
	u8 crc_active;
	u8 round_trip;
	u16 narrow_widths;		/* to which a link that is up may fall */
	u16 tx_width;
	u16 rx_width;
	u16 neighbor_vl15_credits;
	struct hfi2_credits credits;
	u8 sc_to_vl_in[OPA_MAX_SCS];
	struct ib_vl_weight_elem arbiter[HFI2_ARB_HIGH + 1][WFR_ARB_ENTRIES];
};

static inline struct hfi2_link *hfi2_link_of(const struct hfi2_port *port)
{
	return port->dev->mgmt.link;
}

/* asic.c */
int hfi2_await(struct hfi2_dev *dev, u32 reg, u64 mask, u64 value, unsigned int ms);
int hfi2_asic_init(struct hfi2_link *link);
int hfi2_asic_claim(struct hfi2_link *link, u64 resource);
void hfi2_asic_release(struct hfi2_link *link, u64 resource);
void hfi2_sbus_begin(struct hfi2_link *link);
void hfi2_sbus_end(struct hfi2_link *link);
int hfi2_sbus_open(struct hfi2_link *link);
void hfi2_sbus_write(struct hfi2_link *link, u8 receiver, u8 address, u32 data);
void hfi2_sbus_close(struct hfi2_link *link);
int hfi2_thermal_init(struct hfi2_link *link);

/* firmware.c */
const char *hfi2_firmware_defect(const void *file, size_t size);
int hfi2_firmware_load(struct hfi2_link *link);
int hfi2_firmware_restart_serdes(struct hfi2_link *link);
int hfi2_firmware_load_pcie(struct hfi2_link *link);

/* pcie.c */
int hfi2_pcie_retrain(struct hfi2_link *link);

/* dc8051.c. A command that is never answered gives the device up. */
int hfi2_8051_write_code(struct hfi2_link *link, const u8 *code, size_t size);
int hfi2_8051_start(struct hfi2_link *link);
void hfi2_8051_stop(struct hfi2_link *link);
int hfi2_8051_get(struct hfi2_link *link, u8 field, u32 *value);
int hfi2_8051_set(struct hfi2_link *link, u8 lane, u8 field, u32 value);
int hfi2_8051_update(struct hfi2_link *link, u8 field, u32 mask, u32 value);
int hfi2_8051_set_phy(struct hfi2_link *link, u8 state, u8 reason);
int hfi2_8051_send_message(struct hfi2_link *link, u8 message);
int hfi2_8051_read_message(struct hfi2_link *link);
int hfi2_8051_read_lcb(struct hfi2_link *link, u32 reg, u64 *value);
void hfi2_lcb_init(struct hfi2_link *link);
void hfi2_lcb_restart(struct hfi2_link *link);
void hfi2_lcb_force_down(struct hfi2_link *link);

/* board.c */
int hfi2_board_parse(struct hfi2_board *board, const __le32 *data, size_t words,
		     unsigned int unit);
void hfi2_board_unpack(struct hfi2_board *board, u64 scratch);
int hfi2_board_read(struct hfi2_link *link);

/* cable.c. hfi2_cable_tune() returns 0, an error, or the reason for staying offline. */
int hfi2_cable_init(struct hfi2_link *link);
int hfi2_cable_tune(struct hfi2_link *link);
void hfi2_cable_darken(struct hfi2_link *link, bool was_up);
bool hfi2_cable_watch(struct hfi2_link *link);
int hfi2_cable_read(struct hfi2_link *link, size_t address, u8 *data, size_t length);

/* cage.c */
void hfi2_cage_free(struct hfi2_link *link);

/* lanes.c */
void hfi2_lanes_init(struct hfi2_link *link);
void hfi2_lanes_meet(struct hfi2_link *link, u32 fabric);
void hfi2_lanes_open_vl15(struct hfi2_link *link);
void hfi2_lanes_reset_credits(struct hfi2_link *link);
bool hfi2_lanes_have_credits(const struct hfi2_link *link);
void hfi2_lanes_set_credits(struct hfi2_link *link, const struct hfi2_credits *next);
int hfi2_lanes_set_arbiter(struct hfi2_link *link, enum hfi2_arb_section section,
			   const struct ib_vl_weight_elem *entries);
void hfi2_lanes_write_mtus(struct hfi2_link *link);
void hfi2_lanes_write_high_limit(struct hfi2_link *link);
void hfi2_lanes_write_lid(struct hfi2_link *link);
void hfi2_lanes_write_pkeys(struct hfi2_link *link);
void hfi2_lanes_write_send_map(struct hfi2_link *link);
void hfi2_lanes_write_receive_map(struct hfi2_link *link);

/* link_irq.c */
void hfi2_link_enable_irqs(struct hfi2_link *link, bool enable);
bool hfi2_link_interrupt(struct hfi2_link *link, unsigned int source);
void hfi2_link_collect(struct hfi2_link *link);

/* link.c. The steps of probe and removal take the port's lock, and the others need it. */
void hfi2_link_read_guid(struct hfi2_dev *dev);
int hfi2_link_init(struct hfi2_dev *dev);
int hfi2_link_load(struct hfi2_link *link);
void hfi2_link_start(struct hfi2_link *link);
void hfi2_link_stop(struct hfi2_link *link);
void hfi2_link_unload(struct hfi2_link *link);
void hfi2_link_free(struct hfi2_link *link);

void hfi2_link_bounce(struct hfi2_link *link, u8 reason);
void hfi2_link_disable(struct hfi2_link *link);
int hfi2_link_arm(struct hfi2_link *link);
int hfi2_link_activate(struct hfi2_link *link);
void hfi2_link_police_width(struct hfi2_link *link);
void hfi2_link_set_beacon(struct hfi2_link *link, bool on);
u8 hfi2_link_quality(struct hfi2_link *link);

/* train.c */
int hfi2_train_offer(struct hfi2_link *link);
int hfi2_train_agree(struct hfi2_link *link);
int hfi2_train_finish(struct hfi2_link *link);
int hfi2_train_read_lanes(struct hfi2_link *link);

#endif
