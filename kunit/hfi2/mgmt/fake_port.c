// SPDX-License-Identifier: GPL-2.0-only

#include <linux/firmware.h>

#include "fake_port.h"

struct hfi2_fake_8051 hfi2_fake_8051;

static void set_states(u8 phy, enum hfi2_link_state logical)
{
	hfi2_fake_set(WFR_8051_STATE, FIELD_PREP(WFR_8051_FIRMWARE, WFR_8051_READY) | phy);
	hfi2_fake_set(WFR_PORT_CONFIG,
		      u64_replace_bits(hfi2_fake_get(WFR_PORT_CONFIG), logical, WFR_PORT_STATE));
}

static u64 obey(u8 code, u64 data)
{
	struct hfi2_fake_8051 *dc = &hfi2_fake_8051;
	u8 field = FIELD_GET(WFR_CONFIG_FIELD, data);

	switch (code) {
	case WFR_CMD_LOAD_CONFIG:
		if (FIELD_GET(WFR_CONFIG_LANE, data) == WFR_GENERAL && field < WFR_GENERAL_FIELDS)
			dc->settings[field] = data;
		break;
	case WFR_CMD_SET_PHY:
		dc->phy_request = data;
		set_states(data, data == WFR_PHY_UP ? HFI2_LINK_INIT : HFI2_LINK_DOWN);
		break;
	case WFR_CMD_SEND_IDLE:
		dc->message_out = data >> 8;
		break;
	case WFR_CMD_READ_IDLE:
		return dc->message_in << 8 | WFR_IDLE_SMA;
	}
	return 0;
}

static void run_command(u64 command)
{
	u8 code = FIELD_GET(WFR_CMD_CODE, command);
	u64 reply = WFR_CMD_GO;

	if (!(command & WFR_CMD_GO) || hfi2_fake_8051.dead)
		reply = 0;
	else if (code == hfi2_fake_8051.refused)
		hfi2_fake_8051.refused = 0;
	else
		reply |= WFR_CMD_SUCCESS << 8 | obey(code, command >> 16) << 16;
	hfi2_fake_set(WFR_REPLY, reply);
}

static void written(u32 reg, u64 value)
{
	const u32 *settings = hfi2_fake_8051.settings;
	u32 pair = FIELD_GET(WFR_RAM_ADDRESS, value) / 8 * 2;

	if (reg == WFR_CMD)
		run_command(value);
	else if (reg == WFR_RAM_CTRL && pair < WFR_GENERAL_FIELDS)
		hfi2_fake_set(WFR_RAM_READ_DATA, (u64)settings[pair + 1] << 32 | settings[pair]);
	else if (reg == WFR_8051_ERR_CLEAR)
		hfi2_fake_set(WFR_8051_ERR_STATUS, 0);
	else if (reg == WFR_RSA_COMMAND)
		hfi2_fake_set(WFR_FW_CTRL, value == WFR_RSA_START ? WFR_RSA_DONE << 2 : 0);
}

void hfi2_fake_8051_says(u16 messages)
{
	struct hfi2_link *link = fake.dev->mgmt.link;

	hfi2_fake_set(WFR_8051_INFO, messages);
	hfi2_fake_set(WFR_8051_ERR_STATUS, WFR_8051_ERR_INFO);
	hfi2_mgmt_interrupt(fake.dev, WFR_IRQ_8051);
	flush_work(&link->work);
}

void hfi2_fake_train(struct kunit *test)
{
	hfi2_fake_8051.settings[WFR_CFG_REMOTE_FABRIC] = FAKE_VL15_CREDITS << 8 | 0x300003;
	hfi2_fake_8051_says(WFR_MSG_VERIFY_CAP);
	hfi2_fake_8051.settings[WFR_CFG_LOCAL_WIDTH] |= 0x4400;
	hfi2_fake_8051_says(WFR_MSG_LINK_UP);
	KUNIT_ASSERT_EQ(test, fake.port->state, IB_PORT_INIT);
}

static void remove_port(void *data)
{
	struct hfi2_dev *dev = data;

	hfi2_mgmt_stop(dev);
	if (dev->mgmt.link)
		dev->mgmt.link->serdes_code = NULL;
	hfi2_mgmt_free(dev);
	fake.written = NULL;
}

/* A halted device keeps the chip's own code from touching anything. */
int hfi2_fake_idle_port(struct kunit *test, enum hfi2_chip chip)
{
	struct hfi2_dev *dev;

	KUNIT_ASSERT_EQ(test, fake_init(test), 0);
	hfi2_fake_power_on(chip);
	dev = hca_test_alloc(test, sizeof(*dev));
	dev->func = fake.func;
	dev->pdev = fake.func->pdev;
	dev->pdev->subsystem_device = JKR_BOARD_DUAL;
	dev->regs = fake.func->regs;
	dev->chip = chip;
	dev->info = &hfi2_infos[chip];
	dev->num_ports = dev->info->ports;
	dev->mgmt.node_guid = cpu_to_be64(FAKE_GUID);
	hfi2_flow_init(dev);
	dev->halted = true;
	fake.dev = dev;
	fake.port = &dev->ports[0];

	KUNIT_ASSERT_EQ(test, hfi2_mgmt_init(dev), 0);
	return kunit_add_action_or_reset(test, remove_port, dev);
}

int hfi2_fake_wfr_port(struct kunit *test)
{
	static const struct {
		struct wfr_firmware head;
		u8 code[8];
	} image;
	static const struct firmware file = { .size = sizeof(image), .data = (const u8 *)&image };

	hfi2_fake_8051 = (struct hfi2_fake_8051){};
	KUNIT_ASSERT_EQ(test, hfi2_fake_idle_port(test, HFI2_WFR), 0);
	fake.written = written;
	hfi2_fake_set(WFR_RAM_STATUS, WFR_RAM_DONE);
	set_states(WFR_PHY_OFFLINE, HFI2_LINK_DOWN);
	fake.dev->mgmt.link->serdes_code = &file;
	hfi2_link_start(fake.dev->mgmt.link);
	return 0;
}

int hfi2_fake_jkr_port(struct kunit *test)
{
	return hfi2_fake_idle_port(test, HFI2_JKR);
}
