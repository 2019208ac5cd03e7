// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: an Ethernet driver gone wild, on an E810 port with a VSI and a
 * queue each way. The model may record violations, but must stay sound, and write
 * only where the IOMMU lets it.
 */
#include <assert.h>
#include <linux/pci_regs.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "irdma/e810.h"

#define PAGE		4096
#define AT(page)	((page) * PAGE)
#define SLOTS		32
#define VSI		12
#define TX_TAIL		0x2c0000
#define BODY_LEN	320
#define LEAF_PARENT	8

/* Guest memory, by page. Bus addresses are small, so that mutations find them. */
enum {
	UNMAPPED,
	DATA,
	BUFFER,
	COMMAND_RING,
	TX_RING,
	RX_RING,
	READ_ONLY,
	PAGES
};

enum action {
	COMMAND,
	TRANSMIT,
	FRAME,
	REGISTER,
	ACTIONS
};

static const u8 zeroes[PAGE];
static u8 *ram;
static u32 commands_sent, frames_sent;

static void put(u32 offset, u32 value)
{
	model.write(PORT_BAR, offset, sizeof(value), value);
}

/* Without @params, a command that takes a count is given 1. */
static void command(u16 opcode, const u8 *params, const u8 body[BODY_LEN], u16 len)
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

static void set_up(void)
{
	/* All frames go to the VSI. */
	const u8 rule[BODY_LEN] = { [4] = 5, [8] = VSI << 4 };
	const u8 queue[BODY_LEN] = {
		LEAF_PARENT, [4] = 1, [16] = AT(TX_RING) >> 7, [26] = VSI, [33] = SLOTS >> 1,
	};
	u8 node[BODY_LEN] = { [4] = 1 };

	commands_sent = 0;
	frames_sent = 0;
	put(ADMIN_COMMANDS + ADMIN_RING_SIZE, BIT(31) | SLOTS);
	put(ADMIN_COMMANDS + ADMIN_RING_LOW, AT(COMMAND_RING));
	command(0x0210, NULL, zeroes, BODY_LEN);
	command(0x02a0, NULL, rule, BODY_LEN);
	/* The firmware's own nodes end at 3, which is in layer 2. */
	for (node[0] = 3; node[0] < LEAF_PARENT; node[0]++)
		command(0x0401, NULL, node, BODY_LEN);
	command(0x0c30, NULL, queue, BODY_LEN);
	assert(!load_le(ram + AT(COMMAND_RING) + (commands_sent - 1) * 32 + 6, 2));

	put(E810_RX_CONTEXT(1), AT(RX_RING) >> 7);
	put(E810_RX_CONTEXT(2), SLOTS << 25);
	put(E810_RX_CONTEXT(3), 1 << 6 | 3 << 20);
	put(E810_RX_CONTEXT(5), E810_MAX_FRAME << 14);
	put(E810_RX_ENABLE, 1);
	put(E810_RX_TAIL, SLOTS - 1);
	assert(port_reg_get(E810_RX_ENABLE));
	for (int slot = 0; slot < SLOTS; slot++)
		store_le(ram + AT(RX_RING) + slot * 32, 8, AT(DATA));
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
	put(TX_TAIL, frames_sent % SLOTS);
}

static void take(const struct step *step)
{
	u8 bytes[2 * BODY_LEN] = {};
	size_t opcodes = 0, regs = 0;

	while (admin_opcodes[opcodes].name)
		opcodes++;
	while (port_regs[regs].name)
		regs++;
	memcpy(bytes, step->body, step->len);
	switch (step->kind % ACTIONS) {
	case COMMAND:
		command(admin_opcodes[bytes[0] % opcodes].opcode, bytes[1] & 1 ? bytes + 2 : NULL,
			bytes + 10, bytes[1] & 2 ? bytes[1] : PAGE);
		break;
	case TRANSMIT:
		transmit(bytes);
		break;
	case FRAME:
		model.from_wire(bytes, MAX(step->len, ETH_HLEN));
		break;
	case REGISTER:
		put(port_regs[bytes[0] % regs].offset + bytes[1] / 4 * 4, load_le(bytes + 2, 4));
		break;
	}
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	int fd = memfd_create("guest", 0);

	if (ftruncate(fd, AT(PAGES)) ||
	    dma_map(AT(DATA), AT(READ_ONLY - DATA), true, fd, AT(DATA)) ||
	    dma_map(AT(READ_ONLY), AT(1), false, fd, AT(READ_ONLY)))
		fatal("cannot make guest memory");
	ram = mmap(NULL, AT(PAGES), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	report_open(NULL);
	pci_init();
	pci_config_write(PCI_COMMAND, &(u8){ PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER }, 1);
	net_open(&(struct net_paths){});
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct step step;

	memset(ram, 0, AT(PAGES));
	model.start(zeroes);
	set_up();
	while (next_step(&data, &size, &step))
		take(&step);
	model.stop();
	assert(!memcmp(ram + AT(UNMAPPED), zeroes, sizeof(zeroes)));
	assert(!memcmp(ram + AT(READ_ONLY), zeroes, sizeof(zeroes)));
	return 0;
}
