// SPDX-License-Identifier: GPL-2.0-only
/* What surrounds the chip on a card: the EPROM that describes it, and a cable's memory. */
#include "wfr.h"

#define BOARD_START			"APO="
#define BOARD_END			"egamiAPO"
#define MAX_FIELDS			20
#define QSFP_DEVICE			0x50
#define QSFP_STATUS_BYTE		2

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

static void describe_board(void)
{
	/* Name, two GUIDs, revision, OUI, format, device, P_Keys, power, two losses, entries. */
	static const struct field system[] = {
		{ 512 }, { 64 }, { 64 }, { 32 }, { 24, 0x001175 }, { 8, 5 }, { 16, WFR_PCI_DEVICE },
		{ 16, WFR_PKEYS }, { 8, 4 }, { 8, 7 }, { 8, 13 }, { 8 },
	};
	/*
	 * Type, two local losses, speeds, widths, shedding, loopback, VLs, MTU, lanes,
	 * time-out, two remote losses, three presets, reach.
	 */
	const struct field port[] = {
		{ 8, settings.copper_cable ? WFR_PORT_QSFP : WFR_PORT_FIXED }, { 8, 2 }, { 8, 3 },
		{ 4, 2 }, { 4, 4 }, { 4 }, { 4 }, { 8, HFI2_DATA_VLS }, { 4, 7 }, { 4, 0xf },
		{ 8, 14 }, { 8, 2 }, { 8, 3 }, { 4 }, { 4 }, { 4 }, { 4 },
	};

	memset(board, 0xff, sizeof(board));
	memcpy(board, BOARD_START, strlen(BOARD_START));
	board_len = 2 * sizeof(u32);
	put_table(WFR_TABLE_SYSTEM, system, ARRAY_SIZE(system), 24, 1);
	put_table(WFR_TABLE_PORT, port, ARRAY_SIZE(port), WFR_PORT_TABLE_WORDS, 2);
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

/* A passive copper cable of 1 m, as SFF-8636 lays it out, with one page only. */
static u8 cable_byte(u8 address)
{
	static const u8 numbers[WFR_CABLE_BYTES] = {
		[0] = 0x11, [QSFP_STATUS_BYTE] = 0x04, [128] = 0x11, [130] = 0x23, [140] = 0xff,
		[146] = 1, [147] = 0xa0, [186] = 3, [187] = 4, [188] = 5, [189] = 8, [222] = 0x67,
	};
	static const struct {
		u8 start;
		const char *text;
	} texts[] = {
		{ 148, "hca-drivers     " }, { 168, "model-copper-1m " }, { 184, "1 " },
		{ 196, "0               " }, { 212, "260101  " },
	};
	u8 sum = 0;

	/* Two checksums, each of the bytes before it. */
	if (address == 191 || address == 223) {
		for (u8 at = address == 191 ? 128 : 192; at < address; at++)
			sum += cable_byte(at);
		return sum;
	}
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if ((u8)(address - texts[i].start) < strlen(texts[i].text))
			return texts[i].text[address - texts[i].start];
	return numbers[address];
}

/* The cable's end of the I2C bus. It takes writes, and keeps none. */
static struct {
	enum { IDLE, DEVICE, OFFSET, WRITING, READING } step;
	unsigned int clocks;	/* of this byte; the ninth is for its acknowledgment */
	u8 byte, offset;
	bool holds_data_low;
	bool greeted;		/* the status has been read since power-on */
} i2c;

static void take_byte(void)
{
	i2c.holds_data_low = true;
	if (i2c.step == DEVICE && i2c.byte >> 1 != QSFP_DEVICE) {
		i2c.holds_data_low = false;
		i2c.step = IDLE;
	} else if (i2c.step == DEVICE) {
		i2c.step = i2c.byte & 1 ? READING : OFFSET;
	} else if (i2c.step == OFFSET) {
		i2c.offset = i2c.byte;
		i2c.step = WRITING;
	}
}

static void clock_rises(bool data)
{
	if (++i2c.clocks <= 8 && i2c.step != READING)
		i2c.byte = i2c.byte << 1 | data;
	else if (i2c.clocks == 9 && i2c.step == READING && data)
		i2c.step = IDLE;
}

static void clock_falls(void)
{
	i2c.holds_data_low = false;
	if (i2c.clocks == 8 && i2c.step != READING) {
		take_byte();
		return;
	}
	if (i2c.clocks == 9) {
		i2c.clocks = 0;
		if (i2c.step == READING) {
			i2c.greeted |= i2c.offset == QSFP_STATUS_BYTE;
			i2c.byte = cable_byte(i2c.offset++);
		}
	}
	if (i2c.step == READING && i2c.clocks < 8)
		i2c.holds_data_low = !(i2c.byte << i2c.clocks & 0x80);
}

void board_write_qsfp(const struct access *access)
{
	u64 low = access->value, changed = low ^ access->old;
	bool data = !(low & WFR_QSFP_SDA) && !i2c.holds_data_low;

	if (access->index || !settings.copper_cable)
		return;
	if (!(changed & WFR_QSFP_SCL)) {
		/* The data line moves while the clock is high: a start or a stop. */
		if (changed & WFR_QSFP_SDA && !(low & WFR_QSFP_SCL)) {
			i2c.step = low & WFR_QSFP_SDA ? DEVICE : IDLE;
			i2c.clocks = 0;
			i2c.holds_data_low = false;
		}
	} else if (i2c.step == IDLE) {
		i2c.holds_data_low = false;
	} else if (low & WFR_QSFP_SCL) {
		clock_falls();
	} else {
		clock_rises(data);
	}
}

u64 board_read_qsfp(const struct access *access)
{
	u64 low = *reg_at(WFR_QSFP(access->index) + WFR_QSFP_DRIVE) & (WFR_QSFP_SCL | WFR_QSFP_SDA);

	if (!access->index && settings.copper_cable)
		low |= WFR_QSFP_PRESENT_N | (i2c.greeted ? 0 : WFR_QSFP_INT_N) |
		       (i2c.holds_data_low ? WFR_QSFP_SDA : 0);
	return ~low & WFR_QSFP_PINS;
}
