// SPDX-License-Identifier: GPL-2.0-only
/* The EPROM that describes the card. */
#include "wfr.h"

#define BOARD_START			"APO="
#define BOARD_END			"egamiAPO"
#define MAX_FIELDS			20

/* A table's fields are numbered from 1, and its first record says where each is. */
struct field {
	unsigned int bits;
	u32 value;
};

static u8 board[WFR_EPROM_BOARD_BYTES];
static size_t board_len;
static u32 eprom_address;

static void put_dword(u32 value)
{
	store_le(board + board_len, sizeof(value), value);
	board_len += sizeof(value);
}

static void put_record(unsigned int table, unsigned int record, const u32 *words, size_t dwords)
{
	u32 header = field_put(WFR_RECORD_TABLE, table) | field_put(WFR_RECORD_WORDS, dwords) |
		     record;
	size_t start;

	put_dword(header);
	put_dword(~header);
	start = board_len;
	for (size_t i = 0; i < dwords; i++)
		put_dword(words[i]);
	put_dword(crc32_add(0, board + start, board_len - start));
}

/* The fields take @dwords, and are repeated @copies times. */
static void put_table(unsigned int table, const struct field *fields, size_t number, size_t dwords,
		      size_t copies)
{
	u32 places[MAX_FIELDS] = {}, words[32] = {};
	unsigned int bit = 0;

	for (size_t i = 0; i < number; i++) {
		places[i + 1] = field_put(WFR_PLACE_BITS, fields[i].bits) | bit;
		for (size_t copy = 0; copy < copies; copy++)
			words[copy * dwords + bit / 32] |= fields[i].value << bit % 32;
		bit += fields[i].bits;
	}
	put_record(table, 0, places, number + 1);
	put_record(table, 1, words, dwords * copies);
}

/* A table of one word for each preset, whose fields all have 4 bits. */
static void put_presets(unsigned int table, size_t fields, const u32 *presets, size_t number)
{
	u32 places[MAX_FIELDS] = {};

	for (size_t i = 0; i < fields; i++)
		places[i + 1] = field_put(WFR_PLACE_BITS, 4) | 4 * i;
	put_record(table, 0, places, fields + 1);
	put_record(table, 1, presets, number);
}

static void describe_board(void)
{
	/* Read from the right, in the order of the fields. No port names the first of each. */
	static const u32 rx_presets[] = { 0x110111, 0x331111 };
	static const u32 tx_presets[] = { 0x1111777, 0x0001541, 0x9011362 };
	const bool cage = settings.cable != CABLE_FIXED;
	/* Name, two GUIDs, revision, OUI, format, device, P_Keys, power, two losses, entries. */
	const struct field system[] = {
		{ 512 }, { 64 }, { 64 }, { 32 }, { 24, 0x001175 }, { 8, 5 }, { 16, WFR_PCI_DEVICE },
		{ 16, WFR_PKEYS }, { 8, cage ? 5 : 4 }, { 8, 7 }, { 8, 13 }, { 8 },
	};
	/*
	 * Type, two local losses, speeds, widths, shedding, loopback, VLs, MTU, lanes,
	 * time-out, two remote losses, three presets, reach.
	 */
	const struct field port[] = {
		{ 8, cage ? WFR_PORT_QSFP : WFR_PORT_FIXED }, { 8, 2 }, { 8, 3 },
		{ 4, 2 }, { 4, 4 }, { 4 }, { 4 }, { 8, HFI2_DATA_VLS }, { 4, 7 }, { 4, 0xf },
		{ 8, 14 }, { 8, 2 }, { 8, 3 }, { 4, cage }, { 4, 2 * cage }, { 4, cage }, { 4 },
	};

	memset(board, 0xff, sizeof(board));
	memcpy(board, BOARD_START, strlen(BOARD_START));
	board_len = 2 * sizeof(u32);
	put_table(WFR_TABLE_SYSTEM, system, ARRAY_SIZE(system), 24, 1);
	put_table(WFR_TABLE_PORT, port, ARRAY_SIZE(port), WFR_PORT_TABLE_WORDS, 2);
	if (cage) {
		put_presets(WFR_TABLE_RX_PRESETS, WFR_RX_FIELDS, rx_presets,
			    ARRAY_SIZE(rx_presets));
		put_presets(WFR_TABLE_TX_PRESETS, WFR_TX_FIELDS, tx_presets,
			    ARRAY_SIZE(tx_presets));
	}
	store_le(board + sizeof(u32), sizeof(u32), board_len / sizeof(u32));
	memcpy(board + board_len, BOARD_END, strlen(BOARD_END));
}

void board_write_eprom_command(const struct access *access)
{
	unsigned int opcode = field_get(WFR_EPROM_OPCODE, access->value);

	if (!(*reg_at(HFI2_ASIC_SCRATCH(0)) & WFR_CLAIM_EPROM))
		violation("device-state", "an EPROM command without a claim on it");
	if (opcode != WFR_EPROM_READ && opcode != WFR_EPROM_NOP && opcode != WFR_EPROM_WAKE)
		violation("not-offered", "EPROM command %#x", opcode);
	eprom_address = field_get(WFR_EPROM_ADDRESS, access->value);
	describe_board();
}

u64 board_read_eprom(const struct access *access)
{
	u32 within = eprom_address - WFR_EPROM_BOARD;

	if (field_get(WFR_EPROM_OPCODE, *reg_at(WFR_EPROM_COMMAND)) != WFR_EPROM_READ) {
		violation("device-state", "EPROM_DATA, with no read under way");
		return 0;
	}
	eprom_address += sizeof(u32);
	return within <= sizeof(board) - sizeof(u32) ? load_le(board + within, sizeof(u32)) :
						       UINT32_MAX;
}
