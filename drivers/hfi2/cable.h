/* SPDX-License-Identifier: GPL-2.0-only */
/* WFR's QSFP cage, and the memory of a module in it as SFF-8636 lays it out. */
#ifndef HFI2_CABLE_H
#define HFI2_CABLE_H

#include <linux/i2c.h>
#include <linux/i2c-algo-bit.h>

#include "link.h"

#define QSFP_DEVICE		0x50
#define QSFP_PAGE_BYTES		128
#define QSFP_PAGES		4
/* The lower page and then the upper ones are numbered in a row, as CableInfo does it. */
#define QSFP_BYTE(page, offset)	((page) * QSFP_PAGE_BYTES + (offset))
#define QSFP_BYTES		QSFP_BYTE(QSFP_PAGES, QSFP_PAGE_BYTES)

#define QSFP_STATUS		2
#define QSFP_NOT_READY		BIT(0)
#define QSFP_ONE_PAGE		BIT(2)
/* Flags, which stay set until they are read. Each four bits are one sensor's. */
#define QSFP_FLAGS_HEAT		6
#define QSFP_FLAGS_SUPPLY	7
#define QSFP_FLAGS_RX_POWER	9
#define QSFP_FLAGS_TX_BIAS	11
#define QSFP_FLAGS_TX_POWER	13
#define QSFP_FLAGS_HIGH		0xaa	/* an alarm or a warning */
#define QSFP_FLAGS_LOW		0x55
#define QSFP_MONITORS		22
#define QSFP_MONITORS_END	82
#define QSFP_TX_OFF		86
#define QSFP_TX_LANES		GENMASK(3, 0)
#define QSFP_POWER		93
#define QSFP_POWER_BY_HOST	BIT(0)
#define QSFP_POWER_LOW		BIT(1)
#define QSFP_POWER_CLASS_5	BIT(2)	/* and above */
#define QSFP_RETIMERS		98
#define QSFP_RETIMERS_RX	GENMASK(3, 0)
#define QSFP_RETIMERS_TX	GENMASK(7, 4)
#define QSFP_PAGE_SELECT	127

#define QSFP_FEATURES		129
#define QSFP_HIGH_CLASS		GENMASK(1, 0)	/* 5 to 7, if not 0 */
#define QSFP_HAS_RX_RETIMER	BIT(2)
#define QSFP_HAS_TX_RETIMER	BIT(3)
#define QSFP_LOW_CLASS		GENMASK(7, 6)	/* 1 to 4 */
#define QSFP_TECHNOLOGY		147
#define QSFP_TRANSMITTER	GENMASK(7, 4)
#define QSFP_COPPER		0xa
#define QSFP_COPPER_EQUALIZED	0xb
#define QSFP_COPPER_NEAR_END	0xd
#define QSFP_COPPER_LINEAR	0xf
#define QSFP_VENDOR		148
#define QSFP_PART		168
#define QSFP_NAME_BYTES		16
#define QSFP_LOSS_12GHZ		189
#define QSFP_CONTROLS		193
#define QSFP_CAN_AMPLITUDE	BIT(0)
#define QSFP_CAN_EMPHASIS	BIT(1)
#define QSFP_CAN_EQUALIZE	BIT(2)
#define QSFP_CAN_ADAPT		BIT(3)
#define QSFP_BYPASSES		194
#define QSFP_CAN_BYPASS_RX	BIT(6)
#define QSFP_CAN_BYPASS_TX	BIT(7)
#define QSFP_OPTIONS		195
#define QSFP_HAS_PAGE(page)	BIT(5 + (page))	/* 1 or 2 */
#define QSFP_RATE		222		/* in 250 Mb/s */

#define QSFP_LIMITS		QSFP_BYTE(3, 224)
#define QSFP_MOST_EMPHASIS	GENMASK(3, 0)
#define QSFP_MOST_EQUALIZER	GENMASK(7, 4)
#define QSFP_AMPLITUDES		QSFP_BYTE(3, 225)
#define QSFP_AMPLITUDE_CODES	GENMASK(3, 0)	/* bit n: code n is supported */
/* Two bytes each, with four bits a lane. */
#define QSFP_EQUALIZER		QSFP_BYTE(3, 234)
#define QSFP_EMPHASIS		QSFP_BYTE(3, 236)
#define QSFP_AMPLITUDE		QSFP_BYTE(3, 238)
#define QSFP_ADAPTIVE		QSFP_BYTE(3, 241)

struct hfi2_bus {
	struct i2c_adapter adapter;
	struct i2c_algo_bit_data pins;
	struct hfi2_link *link;
	unsigned int unit;		/* whose cage it leads to */
};

/* What is known of the module in our cage. It is all 0 when one has just arrived. */
struct hfi2_module {
	bool seen;
	unsigned long seen_at;		/* or reset, in jiffies */
	bool known;			/* @memory is valid */
	bool lit;			/* we have turned its transmitters on */
	bool used;			/* for a link, since its last reset */
	u8 refusal;			/* why it gets no link */
	u16 alarms;			/* those that stand, and have been logged */
	u8 memory[QSFP_BYTES];
};

/* The port's lock guards all but the buses, which have their own. */
struct hfi2_cage {
	struct hfi2_bus buses[WFR_UNITS];
	unsigned int num_buses;
	struct hfi2_module module;
	bool lanes_are_shaped;		/* the 8051 has an active module's WFR_LANE_TX_EQ */
};

#define HFI2_MODULE_STEPS	10

/* How a limiting active module is set up, between turning its transmitters off and on. */
struct hfi2_module_plan {
	struct {
		u16 address;
		u8 value;
	} steps[HFI2_MODULE_STEPS];
	unsigned int num_steps;
	unsigned int power_steps;	/* the first ones, after which the module needs time */
	u32 lane_shape;			/* for WFR_LANE_TX_EQ */
};

/* cage.c. An access stays within a page. */
int hfi2_cage_init(struct hfi2_link *link);
bool hfi2_cage_pin(struct hfi2_link *link, u64 pin);
bool hfi2_cage_was_emptied(struct hfi2_link *link);
void hfi2_cage_reset_module(struct hfi2_link *link);
int hfi2_cage_read(struct hfi2_link *link, unsigned int address, u8 *data, size_t length);
int hfi2_cage_write(struct hfi2_link *link, unsigned int address, u8 value);

/* optics.c */
unsigned int hfi2_module_class(const u8 *memory);
u8 hfi2_module_plan(struct hfi2_module_plan *plan, const struct hfi2_board *board,
		    const u8 *memory);

#endif
