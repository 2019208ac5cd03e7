// SPDX-License-Identifier: GPL-2.0-only
/* The invariant CRC: Ethernet's CRC-32 over what no router may change. */
#include <string.h>

#include "packet.h"

#define CRC32_POLYNOMIAL	0xedb88320U
#define LRH_LEN			8

/* table[n][b] is the CRC of byte b followed by n zero bytes. */
static uint32_t table[8][256];

static void fill_table(void)
{
	for (unsigned int byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (unsigned int n = 0; n < 8; n++) {
			for (unsigned int bit = 0; bit < 8; bit++)
				crc = (crc >> 1) ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
			table[n][byte] = crc;
		}
	}
}

static uint32_t crc32_add(uint32_t crc, const uint8_t *p, size_t len)
{
	for (; len >= 8; p += 8, len -= 8)
		crc = table[7][p[0] ^ (crc & 0xff)] ^ table[6][p[1] ^ (crc >> 8 & 0xff)] ^
		      table[5][p[2] ^ (crc >> 16 & 0xff)] ^ table[4][p[3] ^ (crc >> 24)] ^
		      table[3][p[4]] ^ table[2][p[5]] ^ table[1][p[6]] ^ table[0][p[7]];
	for (; len; p++, len--)
		crc = (crc >> 8) ^ table[0][*p ^ (crc & 0xff)];
	return crc;
}

uint32_t roce_icrc(const uint8_t *ip, size_t len, bool ipv6)
{
	uint8_t masked[LRH_LEN + ROCE_IPV6_LEN + ROCE_UDP_LEN + ROCE_BTH_LEN];
	size_t ip_len = ipv6 ? ROCE_IPV6_LEN : ROCE_IPV4_LEN;
	size_t headers = ip_len + ROCE_UDP_LEN + ROCE_BTH_LEN;
	uint8_t *l3 = masked + LRH_LEN, *udp = l3 + ip_len, *bth = udp + ROCE_UDP_LEN;
	uint32_t crc;

	if (!table[0][1])
		fill_table();

	/* InfiniBand's local route header is absent, but counts as all ones. */
	memset(masked, 0xff, LRH_LEN);
	memcpy(l3, ip, headers);
	if (ipv6) {
		l3[0] |= 0x0f;			/* traffic class and flow label */
		memset(l3 + 1, 0xff, 3);
		l3[7] = 0xff;			/* hop limit */
	} else {
		l3[1] = 0xff;			/* TOS */
		l3[8] = 0xff;			/* TTL */
		memset(l3 + 10, 0xff, 2);	/* checksum */
	}
	memset(udp + 6, 0xff, 2);		/* checksum */
	bth[4] = 0xff;				/* congestion marks */

	crc = crc32_add(UINT32_MAX, masked, LRH_LEN + headers);
	return ~crc32_add(crc, ip + headers, len - headers);
}
