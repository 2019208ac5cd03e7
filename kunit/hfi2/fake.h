/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tests' side of the fake chip. It does nothing by itself: a test says when credits
 * return, when the engines run, and when interrupts are taken.
 */
#ifndef HFI2_KUNIT_FAKE_H
#define HFI2_KUNIT_FAKE_H

#include "../common/fake.h"
#include "hfi2/chip.h"

/* Every driver's fixture is in the same kernel. */
#define fake			hfi2_fake
#define fake_init		hfi2_fake_init
#define fake_start		hfi2_fake_start
#define fake_stop		hfi2_fake_stop

#define FAKE_VECTORS		32
#define FAKE_MAPPINGS		1024
#define FAKE_LOG		16
#define FAKE_RECV_QUEUES	2
#define FAKE_RECV_HEADERS	256

/* What JKR's firmware keeps for itself. */
#define FAKE_FIRMWARE_CONTEXTS	2
#define FAKE_FIRMWARE_BLOCKS	256
#define FAKE_FIRMWARE_ENTRIES	128

/* A packet that has left. */
struct fake_packet {
	bool by_sdma;
	u8 unit;		/* the context or the engine */
	u32 length;		/* of @bytes, with padding */
	u64 pbc;
	u8 bytes[HFI2_TX_MAX_HEADER + HFI2_PORT_MAX_MTU];
};

struct fake_vector {
	irq_handler_t handler;
	void *data;
};

struct hfi2_fake {
	struct kunit *test;
	struct hfi2_function *func;
	struct hfi2_dev *dev;
	struct hfi2_port *port;		/* the first */

	/* To set between fake_init() and fake_start(). */
	bool real_verbs;		/* if not, the transports' calls are only recorded below */
	u8 unwired;			/* a bit for each port that has no connector */
	/* Called for each write to a register, once it is stored. It must not sleep. */
	void (*written)(u32 reg, u64 value);

	/* Faults. */
	bool engines_hang;		/* they do not halt */
	bool mapping_fails;

	bool master;
	unsigned int resets, freezes, doorbells, failures;
	unsigned int mapped;		/* streaming mappings */
	struct fake_vector vectors[FAKE_VECTORS];

	/* The last FAKE_LOG of them are kept; see hfi2_fake_packet(). */
	unsigned int packets;
	struct fake_packet *log;

	bool registered;
	unsigned int wakes, fatal_events, received, completed;
	unsigned int prescanned;
	bool master_at_completion;	/* of the last one */
	struct rvt_qp *completed_qp;
	struct hfi2_port *rx_port;
	struct hfi2_rx rx;
};

extern struct hfi2_fake fake;

/* fake_host.c */
int fake_init(struct kunit *test);
int hfi2_fake_try_start(enum hfi2_chip chip);
void fake_start(struct kunit *test, enum hfi2_chip chip);
void fake_stop(void);
void *hfi2_fake_bus(dma_addr_t dma, size_t size);
void hfi2_fake_take_interrupts(void);
struct hfi2_tx *hfi2_fake_tx(struct kunit *test, u32 length, u32 pieces);
void hfi2_fake_expect_packet(struct kunit *test, u32 length);

/* For KUNIT_CASE_PARAM(). hfi2_fake_init_chip() starts the chip of the case's parameter. */
extern const enum hfi2_chip hfi2_fake_chips[2];
int hfi2_fake_init_chip(struct kunit *test);

static inline void hfi2_fake_describe_chip(const enum hfi2_chip *chip, char *text)
{
	strscpy(text, hfi2_infos[*chip].name, KUNIT_PARAM_DESC_SIZE);
}

/* fake_chip.c. Setting a register has none of the effects of a write. */
void hfi2_fake_power_on(enum hfi2_chip chip);
u64 hfi2_fake_get(u32 reg);
void hfi2_fake_set(u32 reg, u64 value);
void hfi2_fake_raise(u32 source);
void hfi2_fake_free_blocks(const struct hfi2_pio *pio, bool report);
void hfi2_fake_run_engines(void);
/* @rhf is in the layout of the chip. The sequence number is XORed into it. */
void hfi2_fake_arrive(const struct hfi2_rcv *rcv, const void *header, u32 header_len, u64 rhf);

static inline const struct fake_packet *hfi2_fake_packet(unsigned int number)
{
	return &fake.log[number % FAKE_LOG];
}

static inline u64 hfi2_fake_unit(const struct hfi2_unit *unit, enum hfi2_reg reg)
{
	return hfi2_fake_get(hfi2_unit_reg(unit, reg));
}

#endif
