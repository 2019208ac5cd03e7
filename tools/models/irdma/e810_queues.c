// SPDX-License-Identifier: GPL-2.0-only
/* The E810's own layouts of queue contexts and receive descriptors. */
#include "e810.h"

#define RING_ALIGN		128

#define FORMAT_NIC		2
#define TYPE_AT			2
#define LEN_AT			4
#define TAG_AT			10
#define HASH_AT			12

#define STATUS_DONE		BIT(0)
#define STATUS_LAST		BIT(1)
#define STATUS_CHECKED		BIT(3)
#define STATUS_BAD_IP		BIT(4)
#define STATUS_BAD_TRANSPORT	BIT(5)
#define STATUS_HASHED		BIT(12)
#define STATUS_TAGGED		BIT(13)

bool e810_tx_open(u16 queue, const u8 *context)
{
	struct port_tx_ring ring = {
		.address = port_context_bits(context, 0, 57) * RING_ALIGN,
		.size = port_context_bits(context, 135, 13),
		.vsi = port_context_bits(context, 80, 10),
	};

	return port_tx_open(queue, &ring);
}

bool e810_rx_context(u32 queue, u8 context[PORT_RX_CONTEXT_LEN])
{
	for (size_t word = 0; word < PORT_RX_CONTEXT_LEN / sizeof(u32); word++)
		store_le(context + word * sizeof(u32), sizeof(u32),
			 port_reg_get(E810_RX_CONTEXT(word) + queue * sizeof(u32)));
	return true;
}

void e810_rx_describe(u8 *descriptor, const struct port_arrival *arrival)
{
	descriptor[0] = FORMAT_NIC;
	store_le(descriptor + TYPE_AT, 2, arrival->type);
	store_le(descriptor + LEN_AT, 2, arrival->len);
	store_le(descriptor + E810_RX_STATUS_AT, 2,
		 STATUS_DONE | field_put(STATUS_LAST, arrival->last) |
		 field_put(STATUS_CHECKED, arrival->checked) |
		 field_put(STATUS_BAD_IP, arrival->bad_ip) |
		 field_put(STATUS_BAD_TRANSPORT, arrival->bad_transport) |
		 field_put(STATUS_HASHED, arrival->hashed) |
		 field_put(STATUS_TAGGED, arrival->tagged));
	store_le(descriptor + TAG_AT, 2, arrival->tag);
	store_le(descriptor + HASH_AT, 4, arrival->hash);
}
