// SPDX-License-Identifier: GPL-2.0-only
/* The checks on firmware files and on a board's data. */

#include <linux/crc32.h>

#include "fake_port.h"

static void checks_a_firmware_header(struct kunit *test)
{
	const size_t size = sizeof(struct wfr_firmware) + 16;
	struct wfr_firmware *head = hca_test_alloc(test, size);
	__le32 *checked[] = { &head->type, &head->header_dwords, &head->version, &head->vendor,
			      &head->dwords, &head->key_dwords, &head->modulus_dwords,
			      &head->exponent_dwords };

	hca_unhex(test, head, 40, FAKE_FIRMWARE_HEADER);
	KUNIT_EXPECT_NULL(test, hfi2_firmware_defect(head, size));
	for (size_t cut = 0; cut < size; cut++)
		KUNIT_ASSERT_NOT_NULL(test, hfi2_firmware_defect(head, cut));

	/* In the length, this bit would be lost to a multiplication in 32 bits. */
	for (int i = 0; i < ARRAY_SIZE(checked); i++) {
		*checked[i] ^= cpu_to_le32(BIT(30));
		KUNIT_EXPECT_NOT_NULL(test, hfi2_firmware_defect(head, size));
		*checked[i] ^= cpu_to_le32(BIT(30));
	}
}

static size_t add_record(__le32 *data, size_t at, u32 table, u32 index, const u32 *words,
			 size_t count)
{
	u32 header = table << 28 | count << 16 | index;

	data[at++] = cpu_to_le32(header);
	data[at++] = cpu_to_le32(~header);
	for (size_t i = 0; i < count; i++)
		data[at + i] = cpu_to_le32(words[i]);
	data[at + count] = cpu_to_le32(~crc32_le(~0U, (u8 *)(data + at), 4 * count));
	return at + count + 1;
}

/* Returns the length in words. */
static size_t make_board(__le32 *data, u32 remote_loss_bit)
{
	static const u32 system_places[] = { [6] = 8 << 16, [11] = 8 << 16 | 8 };
	static const u32 system[] = { 0x0d05 };
	static const u32 ports[8] = { 0x34, 7, [4] = 0x52, 9 };
	const u32 port_places[] = {
		[1] = 4 << 16, [3] = 6 << 16 | 4, [13] = 6 << 16 | remote_loss_bit
	};
	size_t end = 2;

	end = add_record(data, end, 1, 0, system_places, ARRAY_SIZE(system_places));
	end = add_record(data, end, 1, 1, system, ARRAY_SIZE(system));
	end = add_record(data, end, 2, 0, port_places, ARRAY_SIZE(port_places));
	end = add_record(data, end, 2, 1, ports, ARRAY_SIZE(ports));
	data[0] = cpu_to_le32(0x3d4f5041);
	data[1] = cpu_to_le32(end);
	return end;
}

static void reads_each_units_port(struct kunit *test)
{
	__le32 *data = hca_test_alloc(test, 256);
	size_t words = make_board(data, 32);
	struct hfi2_board board;

	KUNIT_ASSERT_EQ(test, hfi2_board_parse(&board, data, words, 0), 0);
	hca_expect_hex(test, &board, 5, "04 03 07 0d 00");
	KUNIT_ASSERT_EQ(test, hfi2_board_parse(&board, data, words, 1), 0);
	hca_expect_hex(test, &board, 5, "02 05 09 0d 00");
}

static void refuses_damaged_board_data(struct kunit *test)
{
	__le32 *data = hca_test_alloc(test, 256);
	size_t words = make_board(data, 32);
	struct hfi2_board board = {};

	for (size_t i = 0; i < words; i++) {
		KUNIT_EXPECT_LT(test, hfi2_board_parse(&board, data, i, 0), 0);
		data[i] ^= cpu_to_le32(1);
		KUNIT_EXPECT_LT(test, hfi2_board_parse(&board, data, words, 0), 0);
		data[i] ^= cpu_to_le32(1);
	}
	make_board(data, 4 * 32);
	KUNIT_EXPECT_EQ(test, hfi2_board_parse(&board, data, words, 1), -EINVAL);
	KUNIT_EXPECT_NULL(test, memchr_inv(&board, 0, sizeof(board)));
}

#define NIBBLE(n)	(4 << 16 | 4 * (n))

/* Later records replace earlier ones. */
static void reads_the_presets_that_a_port_names(struct kunit *test)
{
	static const u32 system_places[] = { [6] = NIBBLE(0), [9] = NIBBLE(1), [11] = NIBBLE(2) };
	static const u32 port_places[] = {
		[1] = NIBBLE(0), [14] = NIBBLE(8), [15] = NIBBLE(9), [16] = 12 << 16 | 40
	};
	static const u32 places[] = {
		0, NIBBLE(0), NIBBLE(1), NIBBLE(2), NIBBLE(3), NIBBLE(4), NIBBLE(5), NIBBLE(6)
	};
	static const u32 system[] = { 0xd65 }, ports[8] = { 4, 0x101, [4] = 4, 0x220 };
	static const u32 rx[] = { 0, 0x231101 }, tx[] = { 0x7101321, 0x8010654 };
	__le32 *data = hca_test_alloc(test, 1024);
	size_t end = make_board(data, 32);
	struct hfi2_board board;

	end = add_record(data, end, 1, 0, system_places, ARRAY_SIZE(system_places));
	end = add_record(data, end, 1, 1, system, ARRAY_SIZE(system));
	end = add_record(data, end, 2, 0, port_places, ARRAY_SIZE(port_places));
	end = add_record(data, end, 2, 1, ports, ARRAY_SIZE(ports));
	end = add_record(data, end, 3, 0, places, 7);
	end = add_record(data, end, 3, 1, rx, ARRAY_SIZE(rx));
	end = add_record(data, end, 4, 0, places, 8);
	end = add_record(data, end, 4, 1, tx, ARRAY_SIZE(tx));
	data[1] = cpu_to_le32(end);

	KUNIT_ASSERT_EQ(test, hfi2_board_parse(&board, data, end, 0), 0);
	hca_expect_hex(test, &board, sizeof(board),
		       "0400000d 06 04050600010008 01020301000107 010001010302");
	/* Two of unit 1's are past their tables' ends. */
	KUNIT_ASSERT_EQ(test, hfi2_board_parse(&board, data, end, 1), 0);
	hca_expect_hex(test, &board, sizeof(board),
		       "0400000d 06 01020301000107 00000000000000 000000000000");
}

static void unpacks_a_packages_presets(struct kunit *test)
{
	struct hfi2_board board = {};

	hfi2_board_unpack(&board, 0x27dULL << 46 | 0x05a523ULL << 25 | 0x136a41 << 4 | 7);
	hca_expect_hex(test, &board, sizeof(board),
		       "00000000 07 01041301000106 0312050001000a 010001010702");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(checks_a_firmware_header),
	KUNIT_CASE(reads_each_units_port),
	KUNIT_CASE(refuses_damaged_board_data),
	KUNIT_CASE(reads_the_presets_that_a_port_names),
	KUNIT_CASE(unpacks_a_packages_presets),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_files",
	.test_cases = cases,
};

kunit_test_suite(suite);
