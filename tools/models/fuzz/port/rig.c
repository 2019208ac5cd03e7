// SPDX-License-Identifier: GPL-2.0-only
/*
 * An Ethernet driver gone wild. The model may record violations, but must stay
 * sound, and write only where the IOMMU lets it.
 */
#include <assert.h>

#include "fuzz/fuzz.h"
#include "fuzz/guest.h"
#include "rig.h"

enum action {
	COMMAND,
	TRANSMIT,
	FRAME,
	REGISTER,
	ACTIONS
};

const u8 zeroes[PAGE];
u8 *ram;
static u32 commands_sent, frames_sent;

void put(u32 offset, u32 value)
{
	model.write(PORT_BAR, offset, sizeof(value), value);
}

void command(u16 opcode, const u8 *params, const u8 body[BODY_LEN], u16 len)
{
	static const u8 one[8] = { 1 };
	u8 *slot = memset(ram + AT(COMMAND_RING) + commands_sent % SLOTS * 32, 0, 32);

	store_le(slot, 2, BIT(12));
	store_le(slot + 2, 2, opcode);
	store_le(slot + 4, 2, len);
	memcpy(slot + 16, params ?: one, 8);
	store_le(slot + 28, 4, AT(BUFFER));
	memcpy(ram + AT(BUFFER), body, BODY_LEN);
	put(ADMIN_COMMANDS + ADMIN_RING_TAIL, ++commands_sent % SLOTS);
}

u16 last_status(void)
{
	return load_le(ram + AT(COMMAND_RING) + (commands_sent - 1) % SLOTS * 32 + 6, 2);
}

static void transmit(const u8 *bytes)
{
	u64 words[] = { load_le(bytes, 8) << 4 | 1, load_le(bytes + 8, 8) << 4 | BIT(4) };

	memcpy(ram + AT(DATA), bytes + 16, BODY_LEN);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		u8 *slot = ram + AT(TX_RING) + frames_sent++ % SLOTS * 16;

		store_le(slot, 8, i * AT(DATA));
		store_le(slot + 8, 8, words[i]);
	}
	put(rig_tx_tail, frames_sent % SLOTS);
}

static void take(const struct step *step)
{
	const struct port_chip *chip = port_chip();
	u8 bytes[2 * BODY_LEN] = {};
	size_t opcodes = 0, regs = 0;

	while (chip->opcodes[opcodes].name)
		opcodes++;
	while (chip->regs[regs].name)
		regs++;
	memcpy(bytes, step->body, step->len);
	switch (step->kind % ACTIONS) {
	case COMMAND:
		command(chip->opcodes[bytes[0] % opcodes].opcode, bytes[1] & 1 ? bytes + 2 : NULL,
			bytes + 10, bytes[1] & 2 ? bytes[1] : PAGE);
		break;
	case TRANSMIT:
		transmit(bytes);
		break;
	case FRAME:
		model.from_wire(bytes, MAX(step->len, ETH_HLEN));
		break;
	case REGISTER:
		put(chip->regs[bytes[0] % regs].offset + bytes[1] / 4 * 4, load_le(bytes + 2, 4));
		break;
	}
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	port_settings.chip = rig_chip;
	ram = guest_start(AT(DATA), AT(READ_ONLY), AT(READ_ONLY + 1), AT(PAGES));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct step step;

	memset(ram, 0, AT(PAGES));
	model.start(zeroes);
	commands_sent = 0;
	frames_sent = 0;
	put(ADMIN_COMMANDS + ADMIN_RING_SIZE, BIT(31) | SLOTS);
	put(ADMIN_COMMANDS + ADMIN_RING_LOW, AT(COMMAND_RING));
	set_up();
	while (next_step(&data, &size, &step))
		take(&step);
	model.stop();
	assert(!memcmp(ram + AT(UNMAPPED), zeroes, sizeof(zeroes)));
	assert(!memcmp(ram + AT(READ_ONLY), zeroes, sizeof(zeroes)));
	return 0;
}
