// SPDX-License-Identifier: GPL-2.0-only
/* Tells the chip which receive context each packet goes to. */

#include <rdma/ib_mad.h>

#include "chip.h"

#define BYPASS_HEADER_DWORDS	4

/* Where a rule finds the SC of a 16B packet, and the response bit of its MAD. */
#define RSM_16B_SC		52
#define RSM_16B_MAD_RESPONSE	223

/* A packet of @type matches if both fields have their values. */
struct rule {
	enum hfi2_rhf_type type;
	bool to_firmware;
	struct {
		u16 bit;
		u8 mask;
		u8 value;
	} first, second;
};

/* JKR's firmware gets all of VL15 by default, but only requests are meant for it. */
static const struct rule jkr_rules[] = {
	{ HFI2_RHF_TYPE_IB, false, { JKR_RSM_VL, 0xf, HFI2_MGMT_VL },
	  { JKR_RSM_MAD_RESPONSE, 1, 1 } },
	{ HFI2_RHF_TYPE_IB, false, { JKR_RSM_VL, 0xf, HFI2_MGMT_VL },
	  { JKR_RSM_MAD_METHOD, 0x7f, IB_MGMT_METHOD_TRAP } },
	{ HFI2_RHF_TYPE_BYPASS, true, { RSM_16B_SC, 0x1f, HFI2_PORT_SC15 },
	  { RSM_16B_MAD_RESPONSE, 1, 0 } },
};

static int jkr_add_rule(struct hfi2_dev *dev, const struct rule *rule, u8 port, u8 entry)
{
	u32 i = 0;

	while (hfi2_read(dev, JKR_REG_RSM_CONFIG(i)))
		if (++i == JKR_RSM_RULES)
			return dev_err_probe(hfi2_device(dev), -ENOSPC, "too few steering rules\n");

	dev->rules |= BIT(i);
	hfi2_write(dev, JKR_REG_RSM_SELECT(i), FIELD_PREP(HFI2_RSM_FIELD1, rule->first.bit) |
		   FIELD_PREP(HFI2_RSM_FIELD2, rule->second.bit));
	hfi2_write(dev, JKR_REG_RSM_MATCH(i),
		   FIELD_PREP(HFI2_RSM_MASK1, rule->first.mask) |
		   FIELD_PREP(HFI2_RSM_VALUE1, rule->first.value) |
		   FIELD_PREP(HFI2_RSM_MASK2, rule->second.mask) |
		   FIELD_PREP(HFI2_RSM_VALUE2, rule->second.value));
	hfi2_write(dev, JKR_REG_RSM_CONFIG(i),
		   JKR_RSM_CFG_ENABLE(i) | FIELD_PREP(HFI2_RSM_CFG_OFFSET, (u64)entry) |
		   FIELD_PREP(JKR_RSM_CFG_PORTS, BIT_ULL(port)) |
		   FIELD_PREP(HFI2_RSM_CFG_TYPE, (u64)rule->type));
	return 0;
}

/* Each port has a word of the map: its control context, and then the firmware's. */
static int jkr_steer_management(const struct hfi2_unit *control)
{
	u8 port = control->port;
	int err = 0;

	hfi2_write(control->dev, JKR_REG_RSM_MAP(port), control->index | port << BITS_PER_BYTE);
	for (u32 i = 0; i < ARRAY_SIZE(jkr_rules) && !err; i++)
		err = jkr_add_rule(control->dev, &jkr_rules[i], port,
				   port * sizeof(u64) + jkr_rules[i].to_firmware);
	return err;
}

static void write_port(const struct hfi2_unit *unit, enum hfi2_reg reg, u32 n, u64 value)
{
	hfi2_write(unit->dev, hfi2_reg_at(unit->dev, reg, unit->port, n), value);
}

int hfi2_steer(struct hfi2_port *port)
{
	const struct hfi2_queues *queues = hfi2_queues_of(port);
	const struct hfi2_unit *control = &queues->rcv->unit;
	u64 ctrl = HFI2_RECV_QP_MAP | HFI2_RECV_BYPASS | HFI2_RECV_LONG_PSN;
	u64 prefix = FIELD_PREP(HFI2_KDETH_PREFIX, RVT_KDETH_QP_PREFIX);
	int err = 0;

	for (u32 word = 0; word < HFI2_QP_MAP_ENTRIES / sizeof(u64); word++) {
		u64 map = 0;

		for (u32 i = 0; i < sizeof(u64); i++) {
			u32 queue = 1 + (word * sizeof(u64) + i) % (queues->num_rcv - 1);

			map |= (u64)queues->rcv[queue].unit.index << i * BITS_PER_BYTE;
		}
		write_port(control, HFI2_REG_QP_MAP, word, map);
	}

	write_port(control, HFI2_REG_RECV_KDETH, 0, prefix);
	write_port(control, HFI2_REG_SEND_KDETH, 0, prefix);
	/* WFR's is context 0, which the reset has chosen already. */
	if (control->index)
		write_port(control, HFI2_REG_RECV_MULTICAST, 0, control->index);
	/* JKR has the same fields. */
	write_port(control, HFI2_REG_RECV_BYPASS, 0,
		   FIELD_PREP(WFR_RECV_BYPASS_CTXT, control->index) |
		   FIELD_PREP(WFR_RECV_BYPASS_DWORDS, BYPASS_HEADER_DWORDS));

	switch (port->dev->chip) {
	case HFI2_WFR:
		hfi2_write(port->dev, WFR_RECV_VL15, control->index);
		break;
	case HFI2_JKR:
		err = jkr_steer_management(control);
		ctrl |= HFI2_RECV_RSM;
		break;
	}
	hfi2_chip_rcv_ctrl(port, 0, ctrl);
	return err;
}

/* The next driver would take a rule that is left behind for the firmware's. */
void hfi2_unsteer(struct hfi2_dev *dev)
{
	for (; dev->rules; dev->rules &= dev->rules - 1)
		hfi2_write(dev, JKR_REG_RSM_CONFIG(__ffs(dev->rules)), 0);
}
