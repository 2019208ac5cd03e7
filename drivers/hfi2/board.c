// SPDX-License-Identifier: GPL-2.0-only
/* What a WFR board says of its connector and traces: in EPROM, scratch registers or a file. */
#include <linux/crc32.h>
#include <linux/firmware.h>

#include "link.h"

#define BOARD_FILE	"hfi1_platform.dat"
#define BOARD_WORDS	(WFR_EPROM_BOARD_BYTES / 4)
#define PAGE_WORDS	(WFR_EPROM_PAGE / 4)

struct words {
	const __le32 *at;
	size_t count;
};

/* A table's values, and the places of its fields among them. */
struct table {
	struct words values;
	struct words places;
};

static int get_field(const struct table *table, size_t first_word, unsigned int field, u8 *value)
{
	u32 place, bit, bits, found;

	if (field >= table->places.count)
		return -EINVAL;
	place = le32_to_cpu(table->places.at[field]);
	bit = FIELD_GET(WFR_PLACE_FIRST_BIT, place);
	bits = FIELD_GET(WFR_PLACE_BITS, place);
	if (bit % 32 + bits > 32 || first_word + bit / 32 >= table->values.count)
		return -EINVAL;

	found = le32_to_cpu(table->values.at[first_word + bit / 32]) >> bit % 32 &
		(BIT_ULL(bits) - 1);
	if (found > U8_MAX)
		return -EINVAL;
	*value = found;
	return 0;
}

/* Each record is a header, its complement, the words, and their CRC. */
static int find_tables(struct words rest, struct table tables[WFR_TABLES])
{
	while (rest.count) {
		u32 header = le32_to_cpu(rest.at[0]);
		struct words body = { rest.at + 2, FIELD_GET(WFR_RECORD_WORDS, header) };
		u32 type = FIELD_GET(WFR_RECORD_TABLE, header);

		if (rest.count < body.count + 3 || le32_to_cpu(rest.at[1]) != ~header)
			return -EINVAL;
		if (le32_to_cpu(body.at[body.count]) !=
		    ~crc32_le(~0U, (const u8 *)body.at, 4 * body.count))
			return -EBADMSG;

		if (type < WFR_TABLES && header & WFR_RECORD_INDEX)
			tables[type].values = body;
		else if (type < WFR_TABLES)
			tables[type].places = body;
		rest.at += body.count + 3;
		rest.count -= body.count + 3;
	}
	return 0;
}

/* The port's @field chooses among @presets. What that table lacks stays 0, and is not set. */
static int get_preset(const struct table *port, size_t row, unsigned int field,
		      const struct table *presets, u8 *values, size_t count)
{
	u8 index;
	int err = get_field(port, row, field, &index);

	for (size_t i = 0; i < count && !err; i++)
		get_field(presets, index, i + 1, &values[i]);
	return err;
}

/* A board without these still takes passive cables. */
static void get_active(struct hfi2_board *board, const struct table *tables, size_t row)
{
	const struct table *port = &tables[WFR_TABLE_PORT];
	int err;

	err = get_preset(port, row, WFR_PORT_FIELD_RX_PRESET, &tables[WFR_TABLE_RX_PRESETS],
			 board->rx_preset, WFR_RX_FIELDS);
	for (int i = 0; i < ARRAY_SIZE(board->tx_presets) && !err; i++)
		err = get_preset(port, row, WFR_PORT_FIELD_TX_PRESET + i,
				 &tables[WFR_TABLE_TX_PRESETS], board->tx_presets[i],
				 WFR_TX_FIELDS);
	if (!err)
		get_field(&tables[WFR_TABLE_SYSTEM], 0, WFR_SYSTEM_POWER_CLASS,
			  &board->power_class);
}

/* Leaves @board alone on failure. */
int hfi2_board_parse(struct hfi2_board *board, const __le32 *data, size_t words, unsigned int unit)
{
	struct table tables[WFR_TABLES] = {};
	struct table *system = &tables[WFR_TABLE_SYSTEM], *port = &tables[WFR_TABLE_PORT];
	size_t row = unit * WFR_PORT_TABLE_WORDS;
	struct hfi2_board found = {};
	size_t first = 2, end;
	u8 format;
	int err;

	if (words < 2 || le32_to_cpu(data[0]) != WFR_BOARD_MAGIC)
		return -ENOENT;
	end = le32_to_cpu(data[1]);
	/* Format 4 has one length, and a record's header in the place of it. */
	if (end > BOARD_WORDS) {
		first = 1;
		end = WFR_BOARD_FORMAT4_WORDS;
	}
	if (end < first || end > words)
		return -EINVAL;

	err = find_tables((struct words){ data + first, end - first }, tables) ?:
	      get_field(system, 0, WFR_SYSTEM_FORMAT, &format) ?:
	      get_field(system, 0, WFR_SYSTEM_CABLE_LOSS, &found.default_cable_loss) ?:
	      get_field(port, row, WFR_PORT_FIELD_TYPE, &found.port_type) ?:
	      get_field(port, row, WFR_PORT_FIELD_LOCAL_LOSS, &found.local_loss) ?:
	      get_field(port, row, WFR_PORT_FIELD_REMOTE_LOSS, &found.remote_loss);
	if (err)
		return err;
	if (format < 4)
		return -EINVAL;
	get_active(&found, tables, row);
	*board = found;
	return 0;
}

/* The EPROM is read in whole pages. */
static void read_eprom(struct hfi2_dev *dev, u32 address, void *buffer, size_t size)
{
	__le32 page[PAGE_WORDS];

	while (size) {
		size_t skip = address % WFR_EPROM_PAGE;
		size_t part = min(size, WFR_EPROM_PAGE - skip);

		hfi2_write(dev, WFR_EPROM_COMMAND, FIELD_PREP(WFR_EPROM_OPCODE, WFR_EPROM_READ) |
						   FIELD_PREP(WFR_EPROM_ADDRESS, address - skip));
		for (int i = 0; i < PAGE_WORDS; i++)
			page[i] = cpu_to_le32(hfi2_read(dev, WFR_EPROM_DATA));
		hfi2_write(dev, WFR_EPROM_COMMAND, FIELD_PREP(WFR_EPROM_OPCODE, WFR_EPROM_NOP));

		memcpy(buffer, (u8 *)page + skip, part);
		address += part;
		buffer += part;
		size -= part;
	}
}

/* A file that reaches its segment's end, or the directory, goes on after the next option ROM. */
static int read_file(struct hfi2_dev *dev, const struct wfr_eprom_file *file, u32 directory,
		     u32 rom_bytes, void *buffer)
{
	u32 address = le32_to_cpu(file->address), size = le32_to_cpu(file->bytes);
	u32 next, end, part;

	if (size > WFR_EPROM_BOARD_BYTES ||
	    address > FIELD_MAX(WFR_EPROM_ADDRESS) - 2 * WFR_EPROM_SEGMENT)
		return -EINVAL;
	next = round_down(address, WFR_EPROM_SEGMENT) + WFR_EPROM_SEGMENT;
	end = address < WFR_EPROM_SEGMENT ? directory : next;
	if (address >= end)
		return -EINVAL;

	part = min(size, end - address);
	read_eprom(dev, address, buffer, part);
	read_eprom(dev, next + rom_bytes, buffer + part, size - part);
	return 0;
}

static int find_in_eprom(struct hfi2_dev *dev, void *buffer)
{
	u32 address = WFR_EPROM_SEGMENT - sizeof(struct wfr_eprom_footer);
	struct wfr_eprom_footer footer;
	struct wfr_eprom_file file;
	u32 rom_bytes, directory;

	read_eprom(dev, address, &footer, sizeof(footer));
	if (le32_to_cpu(footer.magic) != WFR_EPROM_MAGIC) {
		read_eprom(dev, WFR_EPROM_BOARD, buffer, WFR_EPROM_BOARD_BYTES);
		return 0;
	}
	rom_bytes = le32_to_cpu(footer.rom_bytes);
	directory = le16_to_cpu(footer.files) * sizeof(file);
	if (le16_to_cpu(footer.version) != 1 || rom_bytes > address ||
	    directory > address - rom_bytes)
		return -EINVAL;

	directory = address - directory;
	for (u32 entry = directory; entry < address; entry += sizeof(file)) {
		read_eprom(dev, entry, &file, sizeof(file));
		if (le32_to_cpu(file.type) == WFR_EPROM_FILE_BOARD)
			return read_file(dev, &file, directory, rom_bytes, buffer);
	}
	return -ENOENT;
}

static int from_eprom(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	__le32 *data;
	int err;

	data = kzalloc(WFR_EPROM_BOARD_BYTES, GFP_KERNEL);
	if (!data)
		return -ENOMEM;
	err = hfi2_asic_claim(link, WFR_CLAIM_EPROM);
	if (err)
		goto out;

	hfi2_write(dev, WFR_EPROM_CTRL, WFR_EPROM_RESET);
	hfi2_write(dev, WFR_EPROM_CTRL, FIELD_PREP(WFR_EPROM_RATE, WFR_EPROM_RATE_FULL));
	hfi2_write(dev, WFR_EPROM_COMMAND, FIELD_PREP(WFR_EPROM_OPCODE, WFR_EPROM_WAKE));
	err = find_in_eprom(dev, data) ?:
	      hfi2_board_parse(&link->board, data, BOARD_WORDS, link->unit);
	hfi2_asic_release(link, WFR_CLAIM_EPROM);
out:
	kfree(data);
	return err;
}

static void unpack_preset(u8 *values, u32 packed, const u32 *masks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = (packed & masks[i]) >> __ffs(masks[i]);
}

/* Takes the scratch register that is about active modules. */
void hfi2_board_unpack(struct hfi2_board *board, u64 scratch)
{
	static const u32 tx[WFR_TX_FIELDS] = WFR_SCRATCH_TX_FIELDS;
	static const u32 rx[WFR_RX_FIELDS] = WFR_SCRATCH_RX_FIELDS;

	board->power_class = FIELD_GET(WFR_SCRATCH_POWER_CLASS, scratch);
	unpack_preset(board->tx_presets[0], FIELD_GET(WFR_SCRATCH_TX_PRESET, scratch), tx,
		      WFR_TX_FIELDS);
	unpack_preset(board->tx_presets[1], FIELD_GET(WFR_SCRATCH_TX_PRESET_EQ, scratch), tx,
		      WFR_TX_FIELDS);
	unpack_preset(board->rx_preset, FIELD_GET(WFR_SCRATCH_RX_PRESET, scratch), rx,
		      WFR_RX_FIELDS);
}

/* The BIOS leaves the data of an adapter in a CPU's package here, with an Internet checksum. */
static int from_scratch(struct hfi2_link *link)
{
	u64 head = hfi2_read(link->dev, HFI2_ASIC_SCRATCH(0));
	u32 sum = FIELD_GET(WFR_SCRATCH_VERSION, head);
	u64 ports, port;

	if (!sum)
		return -ENOENT;
	for (int i = 1; i < HFI2_SCRATCHES; i++)
		for (u64 rest = hfi2_read(link->dev, HFI2_ASIC_SCRATCH(i)); rest; rest >>= 16)
			sum += (u16)rest;
	while (sum > U16_MAX)
		sum = (u16)sum + (sum >> 16);
	if (sum + FIELD_GET(WFR_SCRATCH_CHECKSUM, head) != U16_MAX)
		return -EBADMSG;

	ports = hfi2_read(link->dev, HFI2_ASIC_SCRATCH(1));
	port = ports >> 16 * link->unit;
	link->board.port_type = FIELD_GET(WFR_SCRATCH_PORT_TYPE, port);
	link->board.local_loss = FIELD_GET(WFR_SCRATCH_LOCAL_LOSS, port);
	link->board.remote_loss = FIELD_GET(WFR_SCRATCH_REMOTE_LOSS, port);
	link->board.default_cable_loss = FIELD_GET(WFR_SCRATCH_CABLE_LOSS, ports >> 8 * link->unit);
	hfi2_board_unpack(&link->board, hfi2_read(link->dev, HFI2_ASIC_SCRATCH(2 + link->unit)));
	return 0;
}

static int from_file(struct hfi2_link *link)
{
	const struct firmware *file;
	int err;

	err = firmware_request_nowarn(&file, BOARD_FILE, hfi2_device(link->dev));
	if (err)
		return err;
	err = hfi2_board_parse(&link->board, (const __le32 *)file->data, file->size / 4,
			       link->unit);
	release_firmware(file);
	return err;
}

int hfi2_board_read(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	int own, file;

	own = dev->pdev->device == WFR_PCI_DEVICE ? from_eprom(link) : from_scratch(link);
	if (!own || own == -ENOMEM)
		return own;

	file = from_file(link);
	if (file)
		dev_warn(hfi2_device(dev),
			 "the link is untuned: no data on the board (%d) or in a file (%d)\n",
			 own, file);
	return file == -ENOMEM ? file : 0;
}
