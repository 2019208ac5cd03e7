// SPDX-License-Identifier: GPL-2.0-only
/* Writes what the subnet manager decides for WFR: credits, arbitration, maps, sizes and keys. */
#include "link.h"

#define ALL_VLS		(GENMASK(HFI2_PORT_DATA_VLS - 1, 0) | BIT(HFI2_PORT_VL15))
#define RETURN_MS	5000
#define RETURN_TIMER	100
#define LONGEST_HEADER	124	/* what an entry of a header queue holds, and the ICRC */

/* The sizes of the credit returns that a flit can express. */
static void write_return_sizes(struct hfi2_dev *dev, u32 reg, u8 log_unit)
{
	u64 words[2] = { 1 << 16 };

	for (int i = 2; i < 8; i++)
		words[i / 4] |= BIT_ULL(log_unit + i - 1) << (i % 4 * 16);
	hfi2_write(dev, reg, words[0]);
	hfi2_write(dev, reg + 8, words[1]);
}

static void write_global(struct hfi2_link *link)
{
	const struct hfi2_credits *now = &link->credits;

	hfi2_write(link->dev, WFR_CM_GLOBAL, FIELD_PREP(WFR_CM_GLOBAL_AU, now->unit) |
					     FIELD_PREP(WFR_CM_GLOBAL_TOTAL, now->total) |
					     FIELD_PREP(WFR_CM_GLOBAL_SHARED, now->shared));
}

static void write_vl(struct hfi2_link *link, unsigned int vl, u16 dedicated, u16 shared)
{
	link->credits.vl[vl].dedicated = dedicated;
	link->credits.vl[vl].shared = shared;
	hfi2_write(link->dev, WFR_CM_VL(vl), FIELD_PREP(WFR_CM_VL_DEDICATED, dedicated) |
					     FIELD_PREP(WFR_CM_VL_SHARED, shared));
}

/* Takes the neighbor's units from its offer. No VL has credits until the link is up. */
void hfi2_lanes_meet(struct hfi2_link *link, u32 fabric)
{
	/* The chip cannot count in units of 8 bytes. */
	link->credits.unit = FIELD_GET(WFR_FABRIC_AU, fabric) ?: 1;
	link->credits.total = 0;
	link->credits.shared = 0;
	link->neighbor_vl15_credits = FIELD_GET(WFR_FABRIC_VL15_CREDITS, fabric);
	write_global(link);
	write_vl(link, HFI2_PORT_VL15, 0, 0);
	write_return_sizes(link->dev, WFR_CM_REMOTE_AU(0), FIELD_GET(WFR_FABRIC_CU, fabric));
}

void hfi2_lanes_open_vl15(struct hfi2_link *link)
{
	link->credits.total = link->neighbor_vl15_credits;
	write_global(link);
	write_vl(link, HFI2_PORT_VL15, link->neighbor_vl15_credits, 0);
}

void hfi2_lanes_reset_credits(struct hfi2_link *link)
{
	unsigned long vls = ALL_VLS;
	unsigned int vl;

	for_each_set_bit(vl, &vls, HFI2_PORT_VL15 + 1)
		write_vl(link, vl, 0, 0);
	link->credits = (struct hfi2_credits){};
	write_global(link);
	hfi2_chip_send_ctrl(link->port, 0, HFI2_SEND_RESET_CREDITS);
}

/* Whether some data VL is in use, and each that is can send. */
bool hfi2_lanes_have_credits(const struct hfi2_link *link)
{
	for (int vl = 0; vl < HFI2_PORT_DATA_VLS; vl++)
		if (link->port->vl_mtu[vl] && !link->credits.vl[vl].dedicated &&
		    !link->credits.vl[vl].shared)
			return false;
	return link->port->mtu;
}

/* Waits until these VLs are within their lowered limits. */
static void await_returns(struct hfi2_link *link, u64 vls)
{
	if (vls && hfi2_await(link->dev, WFR_CM_USED, vls * WFR_CM_USED_VL(0), 0, RETURN_MS))
		dev_warn(hfi2_device(link->dev),
			 "the neighbor keeps credits of VLs %#llx: the link may need a bounce\n",
			 vls);
}

/* Limits fall, and their credits come back, before others rise: the buffer is never overbooked. */
void hfi2_lanes_set_credits(struct hfi2_link *link, const struct hfi2_credits *next)
{
	struct hfi2_credits *now = &link->credits;
	unsigned long changed = 0, lowered = 0;
	bool pool_shrinks = next->shared < now->shared;
	unsigned int vl;

	for (vl = 0; vl <= HFI2_PORT_VL15; vl++) {
		if (memcmp(&now->vl[vl], &next->vl[vl], sizeof(now->vl[vl])))
			changed |= BIT(vl);
		if (next->vl[vl].dedicated < now->vl[vl].dedicated)
			lowered |= BIT(vl);
	}

	now->total = max(now->total, next->total);
	if (pool_shrinks)
		now->shared = 0;
	write_global(link);
	for_each_set_bit(vl, &changed, HFI2_PORT_VL15 + 1)
		write_vl(link, vl, now->vl[vl].dedicated, 0);
	await_returns(link, pool_shrinks ? ALL_VLS : changed);

	for_each_set_bit(vl, &lowered, HFI2_PORT_VL15 + 1)
		write_vl(link, vl, next->vl[vl].dedicated, 0);
	await_returns(link, lowered);

	for_each_set_bit(vl, &changed, HFI2_PORT_VL15 + 1)
		write_vl(link, vl, next->vl[vl].dedicated, next->vl[vl].shared);
	now->shared = next->shared;
	now->total = next->total;
	write_global(link);
}

int hfi2_lanes_set_arbiter(struct hfi2_link *link, enum hfi2_arb_section section,
			   const struct ib_vl_weight_elem *entries)
{
	u32 first = section == HFI2_ARB_HIGH ? WFR_ARB_HIGH(0) : WFR_ARB_LOW(0);
	struct ib_vl_weight_elem *table = link->arbiter[section];
	int err;

	if (!memcmp(table, entries, sizeof(link->arbiter[section])))
		return 0;

	/* A packet whose VL lost its weight would stay in the chip for good. */
	err = hfi2_chip_pause(link->port);
	if (!err) {
		for (int i = 0; i < WFR_ARB_ENTRIES; i++) {
			table[i] = entries[i];
			hfi2_write(link->dev, first + 8 * i,
				   FIELD_PREP(WFR_ARB_VL, table[i].vl % HFI2_PORT_DATA_VLS) |
				   FIELD_PREP(WFR_ARB_WEIGHT, table[i].weight));
		}
		hfi2_chip_send_ctrl(link->port, 0, HFI2_SEND_ARBITER);
	}
	hfi2_chip_resume(link->port);
	return err;
}

static u64 longest_packet(const struct hfi2_port *port, unsigned int vl)
{
	return (port->vl_mtu[vl] + LONGEST_HEADER) / 4;
}

void hfi2_lanes_write_mtus(struct hfi2_link *link)
{
	struct hfi2_port *port = link->port;
	u16 largest = max(port->mtu, port->vl_mtu[HFI2_PORT_VL15]);
	struct hfi2_dev *dev = link->dev;
	u64 lengths[2] = {};

	for (int vl = 0; vl < port->vls; vl++)
		lengths[vl / 4] |= longest_packet(port, vl) << (vl % 4 * WFR_SEND_LENGTH_BITS);
	lengths[1] |= FIELD_PREP(WFR_SEND_LENGTH_VL15, longest_packet(port, HFI2_PORT_VL15));
	hfi2_write(dev, WFR_SEND_LENGTHS(0), lengths[0]);
	hfi2_write(dev, WFR_SEND_LENGTHS(1), lengths[1]);

	hfi2_write(dev, WFR_PORT_CONFIG, u64_replace_bits(hfi2_read(dev, WFR_PORT_CONFIG),
							  opa_mtu_int_to_enum(largest),
							  WFR_PORT_MTU));
}

/* The manager counts in 4 KiB, and the chip in 64 bytes. */
void hfi2_lanes_write_high_limit(struct hfi2_link *link)
{
	hfi2_write(link->dev, WFR_SEND_HIGH_LIMIT, link->port->rvp.vl_high_limit * 64);
}

void hfi2_lanes_write_lid(struct hfi2_link *link)
{
	u64 reg = hfi2_read(link->dev, WFR_PORT_LID);

	u64p_replace_bits(&reg, link->port->lid, WFR_PORT_LID_VALUE);
	u64p_replace_bits(&reg, (u16)(U16_MAX << link->port->lmc), WFR_PORT_LID_MASK);
	hfi2_write(link->dev, WFR_PORT_LID, reg);
}

void hfi2_lanes_write_pkeys(struct hfi2_link *link)
{
	u64 words[WFR_PKEYS / 4] = {};

	for (int i = 0; i < WFR_PKEYS; i++)
		words[i / 4] |= (u64)link->port->pkeys[i] << (i % 4 * 16);
	for (int i = 0; i < ARRAY_SIZE(words); i++)
		hfi2_write(link->dev, WFR_RECV_PKEYS(i), words[i]);
	hfi2_chip_rcv_ctrl(link->port, 0, HFI2_RECV_CHECK_PKEY);
}

static void write_map(struct hfi2_dev *dev, u32 reg, const u8 *map, unsigned int bits)
{
	for (unsigned int sc = 0; sc < OPA_MAX_SCS; reg += 8) {
		u64 word = 0;

		for (unsigned int shift = 0; shift < 64; shift += bits)
			word |= (u64)map[sc++] << shift;
		hfi2_write(dev, reg, word);
	}
}

void hfi2_lanes_write_send_map(struct hfi2_link *link)
{
	write_map(link->dev, WFR_SEND_SC_TO_VL(0), link->port->sc_to_vl, 8);
}

void hfi2_lanes_write_receive_map(struct hfi2_link *link)
{
	write_map(link->dev, WFR_RECV_SC_TO_VL(0), link->sc_to_vl_in, 4);
}

void hfi2_lanes_init(struct hfi2_link *link)
{
	memcpy(link->sc_to_vl_in, link->port->sc_to_vl, sizeof(link->sc_to_vl_in));
	hfi2_lanes_write_send_map(link);
	hfi2_lanes_write_receive_map(link);
	hfi2_lanes_write_pkeys(link);
	hfi2_lanes_write_mtus(link);
	write_return_sizes(link->dev, WFR_CM_LOCAL_AU(0), 0);
	hfi2_write(link->dev, WFR_CM_TIMER, RETURN_TIMER);
}
