// SPDX-License-Identifier: GPL-2.0-only
/* Marks packets as a congested switch would, and counts the marks and the rates asked for. */
#include <stdio.h>

#include "hfi2.h"

#define MARKS_BYTE			4	/* of the BTH */
#define OPCODE_CNP			0x80

static const u8 *marks_byte(const struct packet *packet)
{
	const u8 *bth = packet->bypass ? NULL : packet_bth(packet);

	return bth ? bth + MARKS_BYTE : NULL;
}

bool packet_has_mark(const struct packet *packet, enum mark mark)
{
	const u8 *marks = marks_byte(packet);

	return marks && *marks & mark;
}

static void count_number(const char *group, u16 number)
{
	char name[sizeof("65535")];

	snprintf(name, sizeof(name), "%u", number);
	count(group, name);
}

u16 congestion_gap(unsigned int port)
{
	return *reg_of(ROLE_SEND_RATE, port, 0);
}

void congestion_write_rate(const struct access *access)
{
	if (access->value > UINT16_MAX)
		violation("register-value", "SEND_RATE %#" PRIx64 " has reserved bits",
			  access->value);
	count_number("gaps_set", access->value);
}

void congestion_transmit(const struct packet *packet)
{
	static u8 copy[MAX_PACKET];
	const u8 *marks = marks_byte(packet);
	struct packet marked = *packet;

	if (packet->delay)
		count_number("packets_by_delay", packet->delay);
	if (congestion_gap(packet->port))
		count_number("packets_by_gap", congestion_gap(packet->port));

	if (settings.mark_fecn && marks && packet->vl != HFI2_MGMT_VL && !packet->loopback &&
	    packet->len <= sizeof(copy)) {
		marked.data = memcpy(copy, packet->data, packet->len);
		copy[marks - packet->data] |= MARK_FECN;
		count("congestion", "marked");
	}
	port_transmit(&marked);
}

void congestion_receive(const struct packet *packet)
{
	if (packet_has_mark(packet, MARK_FECN))
		count("congestion", "fecn");
	if (packet_has_mark(packet, MARK_BECN))
		count("congestion", packet_bth(packet)[0] == OPCODE_CNP ? "cnp" : "becn");
}
