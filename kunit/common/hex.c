// SPDX-License-Identifier: GPL-2.0-only
/* Test vectors are hex strings in memory order, as the models' traces have them. */

#include <linux/hex.h>

#include "fake.h"

static size_t parse(struct kunit *test, u8 *bytes, size_t size, const char *hex, const u8 *any)
{
	size_t count = 0;

	memset(bytes, 0, size);
	for (; *(hex = skip_spaces(hex)); hex += 2, count++) {
		KUNIT_ASSERT_LT_MSG(test, count, size, "the vector is too long");
		if (any && str_has_prefix(hex, ".."))
			bytes[count] = any[count];
		else
			KUNIT_ASSERT_EQ_MSG(test, hex2bin(&bytes[count], hex, 1), 0, "at %s", hex);
	}
	return count;
}

/* Fills @bytes from a vector, and the rest with zeroes. Returns the vector's length. */
size_t hca_unhex(struct kunit *test, void *bytes, size_t size, const char *hex)
{
	return parse(test, bytes, size, hex, NULL);
}

/* ".." in @hex matches any byte. Whatever follows the vector must be zero. */
void hca_expect_hex(struct kunit *test, const void *bytes, size_t size, const char *hex)
{
	u8 *expected = hca_test_alloc(test, size);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	parse(test, expected, size, hex, bytes);
	KUNIT_EXPECT_MEMEQ(test, bytes, expected, size);
	kunit_kfree(test, expected);
}
