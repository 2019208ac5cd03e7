// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: a wild driver and a hostile neighbour, on an active WFR port with one
 * queue of each kind. The model must stay sound, and write only where the IOMMU lets it.
 */
#include <assert.h>

#include "core/net.h"
#include "core/pci.h"
#include "fuzz.h"
#include "guest.h"
#include "hfi2/wfr.h"

#define PAGE				4096
#define AT(page)			((page) * PAGE)
#define BLOCKS				16
#define DESCS				64
#define FRAME_HEAD			18

/* Guest memory, by page. Bus addresses are small, so that mutations find them. */
enum { UNMAPPED, DATA, WORDS, RING, HEADERS, READ_ONLY, PAGES };
enum kind { REGISTER, PIO, DESCRIPTOR, PACKET, FRAME, RELEASE, KINDS };

static u8 *ram;
static unsigned int filled, tail;

static void put(u32 offset, u64 value)
{
	model.write(HFI2_BAR, offset, sizeof(value), value);
}

static void set_up(void)
{
	static const u64 writes[][2] = {
		{ WFR_DC_CTRL, 0 }, { WFR_SEND_CTRL, HFI2_SEND_ENABLE }, { WFR_CM_VL(0), 1 },
		{ WFR_RECV_CTRL, HFI2_RECV_ENABLE | HFI2_RECV_BYPASS | HFI2_RECV_RSM },
		{ WFR_RECV_KDETH, 0x80 << 16 }, { WFR_SC_CREDIT_ADDRESS, AT(WORDS) },
		{ WFR_PIO_INIT, HFI2_PIO_INIT_ONE }, { WFR_SC_CTRL, (u64)BLOCKS << 48 | 1 },
		{ WFR_SDMA_RING_ADDRESS, AT(RING) }, { WFR_SDMA_HEAD_ADDRESS, AT(WORDS) },
		{ WFR_SDMA_MEMORY, BIT(16) }, { WFR_SDMA_RING, DESCS },
		{ WFR_SDMA_CTRL, HFI2_SDMA_CTRL_ENABLE }, { WFR_RC_EAGER, BIT(32) },
		{ WFR_RC_HEADER_ADDRESS, AT(HEADERS) }, { WFR_RC_HEADER_COUNT, 1 },
		{ WFR_RC_ENTRY_SIZE, HFI2_RC_ENTRY_32 },
		{ WFR_RC_CTRL, BIT(8) | HFI2_RC_CTRL_WAIT_HEADER | HFI2_RC_CTRL_ENABLE },
	};

	for (int i = 0; i < HFI2_RC_EAGER_UNIT; i++)
		put(WFR_ARRAY(i), HFI2_ARRAY_WRITE | field_put(WFR_ARRAY_SIZE, 1) | DATA);
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++)
		put(writes[i][0], writes[i][1]);
	ports[0].phase = PHASE_UP;
	ports[0].state = HFI2_LINK_ACTIVE;
	filled = 0;
	tail = 0;
}

/* Gives @body a PBC, and both the right lengths. Returns the bytes in all. */
static size_t make_packet(u8 *to, const u8 *body, size_t len)
{
	size_t dwords = MAX(len, MIN_PACKET) / 4;

	store_le(to, HFI2_PBC_BYTES, field_put(HFI2_PBC_HCRC, HFI2_PBC_HCRC_NONE) | (dwords + 2));
	memcpy(to + HFI2_PBC_BYTES, body, 4 * dwords);
	store_be(to + HFI2_PBC_BYTES + 4, 2, dwords + 1);
	return HFI2_PBC_BYTES + 4 * dwords;
}

static void write_register(const u8 *body)
{
	const struct reg *row = wfr_chip.regs;
	unsigned int rows = 0;

	while (row[rows].name)
		rows++;
	row += body[0] % rows;
	put(row->offset + body[1] % (row->count ?: 1) * (row->stride ?: 8), load_le(body + 2, 8));
}

static void take(const struct step *step)
{
	u8 body[UINT8_MAX] = {}, bytes[512] = {};
	size_t len;
	u64 good;

	memcpy(body, step->body, step->len);
	switch (step->kind % KINDS) {
	case REGISTER:
		write_register(body);
		break;
	case PIO:
		len = roundup(make_packet(bytes, body, step->len), HFI2_PIO_BLOCK);
		for (size_t at = 0; at < len; at += 8, filled += 8)
			put(HFI2_PIO_WINDOW + (at < HFI2_PIO_BLOCK ? HFI2_PIO_SOP : 0) +
			    filled % (BLOCKS * HFI2_PIO_BLOCK), load_le(bytes + at, 8));
		break;
	case DESCRIPTOR:
		len = make_packet(ram + AT(DATA), body + 16, MAX(step->len, 16) - 16);
		good = WFR_DESC_FIRST | WFR_DESC_LAST | field_put(WFR_DESC_BYTES, len) | AT(DATA);
		store_le(ram + AT(RING) + 16 * tail, 8, good ^ load_le(body, 8));
		memcpy(ram + AT(RING) + 16 * tail + 8, body + 8, 8);
		tail = (tail + 1) % DESCS;
		put(WFR_SDMA_TAIL, tail);
		break;
	case PACKET:
		len = make_packet(bytes, body, step->len) - HFI2_PBC_BYTES;
		for (int i = 0; i <= step->kind / KINDS; i++)
			ingress_receive(&(struct packet){ bytes + HFI2_PBC_BYTES, len });
		break;
	case FRAME:
		store_be(bytes + 2 * MAC_LEN, 2, 0x88b5);
		memcpy(bytes + FRAME_HEAD - 4, body, step->len);
		model.from_wire(bytes, FRAME_HEAD - 4 + step->len);
		break;
	case RELEASE:
		put(WFR_RC_EAGER_HEAD, *reg(ROLE_RC_EAGER_TAIL, 0));
		put(WFR_RC_HEAD, *reg(ROLE_RC_TAIL, 0));
		break;
	}
	pio_run();
	sdma_run();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	ram = guest_start(AT(DATA), AT(READ_ONLY), AT(READ_ONLY + 1), AT(PAGES));
	model.start((u8[MAC_LEN]) {});
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const u8 zeroes[PAGE];
	struct step step;

	memset(ram, 0, AT(PAGES));
	set_up();
	while (next_step(&data, &size, &step))
		take(&step);
	model.reset();
	assert(!memcmp(ram + AT(UNMAPPED), zeroes, sizeof(zeroes)));
	assert(!memcmp(ram + AT(READ_ONLY), zeroes, sizeof(zeroes)));
	return 0;
}
