// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: any frame, through every Ethernet offload. Each gets a buffer
 * of exactly the size that it may use, and what it fills in must pass the checks.
 */
#include <assert.h>
#include <netinet/in.h>

#include "ether/ether.h"
#include "fuzz.h"

static void segment_all(const u8 *frame, const struct ether_layout *layout, size_t mss)
{
	u8 *segment = zalloc(layout->payload + mss);
	size_t len, total = 0;

	for (size_t i = 0; (len = ether_segment(segment, frame, layout, mss, i)); i++) {
		struct ether_layout cut = ether_parse(segment, len);

		assert(cut.end == len && cut.payload == layout->payload);
		assert(ether_check_ip(segment, &cut) != ETHER_BAD);
		len -= cut.payload;
		assert(!memcmp(segment + cut.payload, frame + cut.payload + total, len));
		total += len;
	}
	assert(total == layout->end - layout->payload);
	free(segment);
}

static void tag_and_untag(const u8 *frame, size_t len)
{
	u8 *copy = memcpy(zalloc(len + ETHER_TAG_LEN), frame, len);
	u16 tci = 0;

	assert(ether_strip_tag(copy, ether_insert_tag(copy, len, 0xabcd), &tci) == len);
	assert(tci == 0xabcd && !memcmp(copy, frame, len));
	free(copy);
}

/* Mutations seldom hit on an IP header, so the first byte can ask for the start of one. */
static void steer_to_ip(u8 *frame, size_t len)
{
	static const u8 starts[][12] = {
		{ 0x08, 0x00, 0x45, [11] = IPPROTO_TCP }, { 0x08, 0x00, 0x45, [11] = IPPROTO_UDP },
		{ 0x86, 0xdd, 0x60, [8] = IPPROTO_TCP }, { 0x86, 0xdd, 0x60 },
	};
	size_t choice = frame[0] % (2 * ARRAY_SIZE(starts)), at = 2 * MAC_LEN;

	if (choice < ARRAY_SIZE(starts))
		memcpy(frame + at, starts[choice], MIN(sizeof(*starts), len - at));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const u8 key[ETHER_HASH_KEY_LEN];
	struct ether_layout layout;
	u8 *frame;

	if (size < ETH_HLEN)
		return 0;
	frame = memcpy(zalloc(size), data, size);
	steer_to_ip(frame, size);
	layout = ether_parse(frame, size);
	tag_and_untag(frame, size);
	ether_check_transport(frame, &layout);
	ether_finish_checksum(frame, &layout, 0);
	ether_fill_ip_checksum(frame, &layout);
	assert(ether_check_ip(frame, &layout) != ETHER_BAD);
	if (layout.version)
		ether_hash(frame, &layout, key, layout.protocol);
	if (layout.protocol)
		segment_all(frame, &layout, data[1] + 1);
	free(frame);
	return 0;
}
