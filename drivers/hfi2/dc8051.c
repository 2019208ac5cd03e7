// SPDX-License-Identifier: GPL-2.0-only
/* WFR's link controller: the 8051's memory and commands, and the LCB that it runs. */
#include <linux/delay.h>

#include "link.h"

#define RAM_MS		10
#define COMMAND_MS	1000
#define START_MS	5000
#define LOOP_MS		100

#define HOST_VERSION	1

#define LCB_SKIP_STALL	0x110
#define LCB_CLOCKS	8
#define LCB_LOOP_INSIDE	2

static int await_ram(struct hfi2_dev *dev)
{
	int err = hfi2_await(dev, WFR_RAM_STATUS, WFR_RAM_DONE, WFR_RAM_DONE, RAM_MS);

	if (err)
		dev_err_ratelimited(hfi2_device(dev), "cannot reach the 8051's memory: %d\n", err);
	return err;
}

int hfi2_8051_write_code(struct hfi2_link *link, const u8 *code, size_t size)
{
	struct hfi2_dev *dev = link->dev;
	int err = 0;

	hfi2_write(dev, WFR_RAM_SETUP, WFR_RAM_CODE | WFR_RAM_ADVANCE);
	hfi2_write(dev, WFR_RAM_CTRL, WFR_RAM_WRITE);
	for (size_t done = 0; done < size && !err; done += 8) {
		__le64 word = 0;

		memcpy(&word, code + done, min(size - done, sizeof(word)));
		hfi2_write(dev, WFR_RAM_WRITE_DATA, le64_to_cpu(word));
		err = await_ram(dev);
	}
	hfi2_write(dev, WFR_RAM_CTRL, 0);
	hfi2_write(dev, WFR_RAM_SETUP, 0);
	return err;
}

/* Reads a general setting from memory, which works also while the 8051 is busy. */
int hfi2_8051_get(struct hfi2_link *link, u8 field, u32 *value)
{
	u32 address = WFR_GENERAL_ADDRESS(field);
	struct hfi2_dev *dev = link->dev;
	int err;

	hfi2_write(dev, WFR_RAM_SETUP, 0);
	hfi2_write(dev, WFR_RAM_CTRL, address);
	hfi2_write(dev, WFR_RAM_CTRL, address | WFR_RAM_READ);
	err = await_ram(dev);
	*value = err ? 0 : hfi2_read(dev, WFR_RAM_READ_DATA) >> (address % 8 * 8);
	hfi2_write(dev, WFR_RAM_CTRL, 0);
	return err;
}

static int execute(struct hfi2_link *link, enum wfr_command code, u64 data, u64 *result)
{
	u64 request = FIELD_PREP(WFR_CMD_CODE, code) | FIELD_PREP(WFR_CMD_DATA, data);
	struct hfi2_dev *dev = link->dev;
	u64 reply;
	int err;

	lockdep_assert_held(&link->port->lock);
	if (!link->controller_runs || hfi2_has_failed(dev))
		return -ENODEV;

	hfi2_write(dev, WFR_CMD, request);
	hfi2_write(dev, WFR_CMD, request | WFR_CMD_GO);
	err = hfi2_await(dev, WFR_REPLY, WFR_CMD_GO, WFR_CMD_GO, COMMAND_MS);
	if (err) {
		dev_err(hfi2_device(dev), "8051 command %u (%#llx) has no reply\n", code, data);
		hfi2_fail(dev, "the 8051 does not answer");
		return err;
	}
	reply = hfi2_read(dev, WFR_REPLY);
	if (result)
		*result = FIELD_GET(WFR_CMD_DATA, reply);
	/* A register's highest 16 bits do not fit the reply. */
	if (code == WFR_CMD_READ_LCB)
		*result |= FIELD_GET(WFR_CMD_DATA, hfi2_read(dev, WFR_HOST_REQUEST)) << 48;
	hfi2_write(dev, WFR_CMD, 0);

	if (FIELD_GET(WFR_CMD_CODE, reply) == WFR_CMD_SUCCESS)
		return 0;
	dev_err_ratelimited(hfi2_device(dev), "8051 command %u (%#llx) failed with status %llu\n",
			    code, data, FIELD_GET(WFR_CMD_CODE, reply));
	return -EIO;
}

int hfi2_8051_set(struct hfi2_link *link, u8 lane, u8 field, u32 value)
{
	return execute(link, WFR_CMD_LOAD_CONFIG,
		       FIELD_PREP(WFR_CONFIG_FIELD, field) | FIELD_PREP(WFR_CONFIG_LANE, lane) |
		       FIELD_PREP(WFR_CONFIG_VALUE, value), NULL);
}

int hfi2_8051_update(struct hfi2_link *link, u8 field, u32 mask, u32 value)
{
	u32 old;

	return hfi2_8051_get(link, field, &old) ?:
	       hfi2_8051_set(link, WFR_GENERAL, field, (old & ~mask) | value);
}

int hfi2_8051_set_phy(struct hfi2_link *link, u8 state, u8 reason)
{
	return execute(link, WFR_CMD_SET_PHY, FIELD_PREP(WFR_SET_PHY_STATE, state) |
					      FIELD_PREP(WFR_SET_PHY_REASON, reason), NULL);
}

/* The subnet agents at a link's two ends tell each other their states in idle flits. */
int hfi2_8051_send_message(struct hfi2_link *link, u8 message)
{
	return execute(link, WFR_CMD_SEND_IDLE, FIELD_PREP(WFR_IDLE_TYPE, WFR_IDLE_SMA) |
						FIELD_PREP(WFR_IDLE_PAYLOAD, message), NULL);
}

int hfi2_8051_read_message(struct hfi2_link *link)
{
	u64 flit;
	int err;

	err = execute(link, WFR_CMD_READ_IDLE, FIELD_PREP(WFR_IDLE_TYPE, WFR_IDLE_SMA), &flit);
	return err ?: (u8)FIELD_GET(WFR_IDLE_PAYLOAD, flit);
}

/* While the link is up, the LCB is the 8051's. */
int hfi2_8051_read_lcb(struct hfi2_link *link, u32 reg, u64 *value)
{
	return execute(link, WFR_CMD_READ_LCB, (reg - WFR_LCB) / 8, value);
}

static void halt_lcb(struct hfi2_dev *dev, u64 resets)
{
	hfi2_write(dev, WFR_LCB_RUN, 0);
	hfi2_write(dev, WFR_LCB_TX_FIFO_RESET, 1);
	hfi2_write(dev, WFR_DCC_RESET, resets | WFR_DCC_RESET_LCB | WFR_DCC_RESET_RECEIVE);
	hfi2_read(dev, WFR_DCC_RESET);
}

/* Leaves the transmit FIFOs in reset. */
void hfi2_lcb_restart(struct hfi2_link *link)
{
	u64 resets = hfi2_read(link->dev, WFR_DCC_RESET);

	halt_lcb(link->dev, resets);
	udelay(1);
	hfi2_write(link->dev, WFR_DCC_RESET, resets);
}

static void loop_lcb(struct hfi2_dev *dev)
{
	hfi2_write(dev, WFR_LCB_LANE_WIDTH, 0);
	hfi2_write(dev, WFR_LCB_REINIT_FOLLOWER, 0);
	hfi2_write(dev, WFR_LCB_SKIP_STALL, LCB_SKIP_STALL);
	hfi2_write(dev, WFR_LCB_LOOPBACK, LCB_LOOP_INSIDE);
}

/* Gives the LCB a defined state. The reset in each training undoes the loopback. */
void hfi2_lcb_init(struct hfi2_link *link)
{
	hfi2_write(link->dev, WFR_LCB_TX_FIFO_RESET, 1);
	hfi2_write(link->dev, WFR_LCB_CLOCK_COUNTER, LCB_CLOCKS);
	loop_lcb(link->dev);
	hfi2_write(link->dev, WFR_LCB_TX_FIFO_RESET, 0);
}

/* The port logic can miss the end of a link. Show it a short one in loopback. */
void hfi2_lcb_force_down(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;

	hfi2_write(dev, WFR_LCB_TX_FIFO_RESET, 1);
	hfi2_write(dev, WFR_LCB_IGNORE_LOST_CLOCK, 1);
	loop_lcb(dev);
	hfi2_write(dev, WFR_LCB_TX_FIFO_RESET, 0);
	hfi2_read(dev, WFR_LCB_TX_FIFO_RESET);
	udelay(3);
	hfi2_write(dev, WFR_LCB_ALLOW_UP, 1);
	hfi2_write(dev, WFR_LCB_RUN, 1);
	hfi2_await(dev, WFR_LCB_TRANSFER_ACTIVE, 1, 1, LOOP_MS);

	hfi2_write(dev, WFR_LCB_TX_FIFO_RESET, 1);
	hfi2_write(dev, WFR_LCB_ALLOW_UP, 0);
	hfi2_write(dev, WFR_LCB_IGNORE_LOST_CLOCK, 0);
}

int hfi2_8051_start(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	int err;

	hfi2_write(dev, WFR_8051_RESET, 0);
	link->controller_runs = true;
	err = hfi2_await(dev, WFR_8051_STATE, WFR_8051_FIRMWARE,
			 FIELD_PREP(WFR_8051_FIRMWARE, WFR_8051_READY), START_MS);
	if (err) {
		dev_err(hfi2_device(dev), "the 8051 does not start: state %#llx\n",
			hfi2_read(dev, WFR_8051_STATE));
		return err;
	}
	hfi2_write(dev, WFR_DCC_RESET, WFR_DCC_RESET_CLOCK_ON);
	return hfi2_8051_update(link, WFR_CFG_HOST, WFR_HOST_VERSION,
				FIELD_PREP(WFR_HOST_VERSION, HOST_VERSION));
}

/* Its code stays loaded. */
void hfi2_8051_stop(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;

	if (!link->controller_runs)
		return;
	link->controller_runs = false;
	hfi2_write(dev, WFR_ACCESS, WFR_ACCESS_DCC | WFR_ACCESS_LCB);
	halt_lcb(dev, hfi2_read(dev, WFR_DCC_RESET));
	hfi2_write(dev, WFR_8051_RESET, WFR_8051_RESET_CPU);
}
