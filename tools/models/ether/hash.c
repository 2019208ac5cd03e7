// SPDX-License-Identifier: GPL-2.0-only
/* The Toeplitz hash, as receive-side scaling uses it. */
#include "ether.h"

#define PORTS_LEN	4

/* Each bit of the input that is set adds the 32 bits of the key that start at its position. */
static u32 toeplitz(const u8 *key, const u8 *input, size_t len)
{
	u32 hash = 0;

	for (size_t i = 0; i < len; i++)
		for (int bit = 0; bit < 8; bit++)
			if (input[i] & 0x80 >> bit)
				hash ^= load_be(key + i, 5) >> (8 - bit);
	return hash;
}

u32 ether_hash(const u8 *frame, const struct ether_layout *layout,
	       const u8 key[ETHER_HASH_KEY_LEN], bool with_ports)
{
	size_t len = ether_addresses_len(layout);
	u32 hash = toeplitz(key, frame + ether_addresses_at(layout), len);

	return with_ports ? hash ^ toeplitz(key + len, frame + layout->transport, PORTS_LEN) : hash;
}
