// SPDX-License-Identifier: GPL-2.0-only
/* The cable in WFR's cage, and what the 8051 has to know of the channel before it trains. */
#include <linux/delay.h>
#include <linux/i2c.h>
#include <linux/i2c-algo-bit.h>

#include "link.h"

#define QSFP_ADDRESS		0x50
#define QSFP_PAGE_BYTES		128

/* Bytes of a module's memory, by SFF-8636. */
#define QSFP_STATUS		2
#define QSFP_NOT_READY		BIT(0)
#define QSFP_PAGE_SELECT	127
#define QSFP_FEATURES		129
#define QSFP_RX_RETIMER		BIT(2)
#define QSFP_TX_RETIMER		BIT(3)
#define QSFP_TECHNOLOGY		147
#define QSFP_TRANSMITTER	GENMASK(7, 4)
#define QSFP_COPPER		0xa
#define QSFP_COPPER_EQUALIZED	0xb
#define QSFP_LOSS_12GHZ		189
#define QSFP_EQUALIZERS		193
#define QSFP_RX_EMPHASIS	BIT(1)
#define QSFP_TX_EQUALIZER	BIT(2)

#define MAX_CABLE_LOSS		36

struct hfi2_cage {
	struct i2c_adapter bus;
	struct i2c_algo_bit_data pins;
};

static u32 cage_reg(const struct hfi2_link *link, u32 offset)
{
	return WFR_QSFP(link->unit) + offset;
}

static void set_line(struct hfi2_link *link, u64 line, int high)
{
	u32 reg = cage_reg(link, WFR_QSFP_DRIVE);
	u64 pulled = hfi2_read(link->dev, reg);

	hfi2_write(link->dev, reg, high ? pulled & ~line : pulled | line);
	hfi2_read(link->dev, reg);
}

static int get_line(struct hfi2_link *link, u64 line)
{
	return !!(hfi2_read(link->dev, cage_reg(link, WFR_QSFP_IN)) & line);
}

static void set_sda(void *link, int high)
{
	set_line(link, WFR_QSFP_SDA, high);
}

static void set_scl(void *link, int high)
{
	set_line(link, WFR_QSFP_SCL, high);
}

static int get_sda(void *link)
{
	return get_line(link, WFR_QSFP_SDA);
}

static int get_scl(void *link)
{
	return get_line(link, WFR_QSFP_SCL);
}

int hfi2_cable_init(struct hfi2_link *link)
{
	struct hfi2_cage *cage;
	int err;

	/* Takes a module out of reset. */
	hfi2_write(link->dev, cage_reg(link, WFR_QSFP_OUT), WFR_QSFP_PINS);
	if (link->board.port_type != WFR_PORT_QSFP)
		return 0;

	cage = kzalloc_obj(*cage);
	if (!cage)
		return -ENOMEM;
	cage->pins = (struct i2c_algo_bit_data){
		.data = link,
		.setsda = set_sda,
		.setscl = set_scl,
		.getsda = get_sda,
		.getscl = get_scl,
		.udelay = 5,
		.timeout = HZ / 10,
	};
	cage->bus.owner = THIS_MODULE;
	cage->bus.algo_data = &cage->pins;
	cage->bus.dev.parent = hfi2_device(link->dev);
	snprintf(cage->bus.name, sizeof(cage->bus.name), "hfi1_i2c%u", link->unit);

	err = i2c_bit_add_bus(&cage->bus);
	if (err)
		kfree(cage);
	else
		link->cage = cage;
	return err;
}

void hfi2_cable_free(struct hfi2_link *link)
{
	if (link->cage)
		i2c_del_adapter(&link->cage->bus);
	kfree(link->cage);
}

static int transfer(struct hfi2_link *link, struct i2c_msg *messages, int count)
{
	int done = i2c_transfer(&link->cage->bus, messages, count);

	if (done < 0)
		return done;
	return done == count ? 0 : -EIO;
}

static int read_half(struct hfi2_link *link, u8 offset)
{
	struct i2c_msg messages[] = {
		{ .addr = QSFP_ADDRESS, .len = 1, .buf = &offset },
		{ .addr = QSFP_ADDRESS, .flags = I2C_M_RD, .len = QSFP_PAGE_BYTES,
		  .buf = link->cable + offset },
	};

	return transfer(link, messages, ARRAY_SIZE(messages));
}

static int read_module(struct hfi2_link *link)
{
	u8 first_page[] = { QSFP_PAGE_SELECT, 0 };
	struct i2c_msg select = { .addr = QSFP_ADDRESS, .len = 2, .buf = first_page };
	int err;

	err = hfi2_asic_claim(link, WFR_CLAIM_I2C(link->unit));
	if (err)
		return err;
	err = transfer(link, &select, 1);
	if (!err) {
		/* A module does not listen while it stores a byte. */
		fsleep(5000);
		err = read_half(link, 0) ?: read_half(link, QSFP_PAGE_BYTES);
	}
	hfi2_asic_release(link, WFR_CLAIM_I2C(link->unit));

	if (!err && link->cable[QSFP_STATUS] & QSFP_NOT_READY)
		err = -EAGAIN;
	link->cable_known = !err;
	return err;
}

bool hfi2_cable_is_missing(struct hfi2_link *link)
{
	u8 type = link->board.port_type;

	if (type != WFR_PORT_QSFP && type != WFR_PORT_VARIABLE)
		return false;
	if (!get_line(link, WFR_QSFP_PRESENT_N))
		return false;
	link->cable_known = false;
	return true;
}

static int describe_channel(struct hfi2_link *link, enum wfr_tuning method, unsigned int loss)
{
	u8 db = min_t(unsigned int, loss, U8_MAX);
	int err;

	err = hfi2_8051_update(link, WFR_CFG_TUNING, WFR_TUNING_METHOD,
			       FIELD_PREP(WFR_TUNING_METHOD, method));
	for (int lane = 0; lane < WFR_LANES && !err; lane++)
		err = hfi2_8051_set(link, lane, WFR_LANE_LOSS,
				    FIELD_PREP(WFR_LOSS_OUT, db) | FIELD_PREP(WFR_LOSS_IN, db));
	return err;
}

static int describe_module(struct hfi2_link *link)
{
	u32 features = 0;

	if (link->cable[QSFP_FEATURES] & (QSFP_RX_RETIMER | QSFP_TX_RETIMER))
		features |= WFR_CABLE_RETIMER;
	if (link->cable[QSFP_EQUALIZERS] & (QSFP_RX_EMPHASIS | QSFP_TX_EQUALIZER))
		features |= WFR_CABLE_EQUALIZER;
	return hfi2_8051_update(link, WFR_CFG_CABLE, WFR_CABLE_FEATURES, features);
}

static int tune_module(struct hfi2_link *link, unsigned int board_loss)
{
	struct device *device = hfi2_device(link->dev);
	bool is_new = !link->cable_known;
	u8 transmitter, loss;
	int err;

	err = is_new ? read_module(link) : 0;
	if (err) {
		if (link->offline_reason != OPA_LINKDOWN_REASON_NOT_INSTALLED)
			dev_warn(device, "cannot read the cable's memory yet: %d\n", err);
		return OPA_LINKDOWN_REASON_NOT_INSTALLED;
	}
	transmitter = FIELD_GET(QSFP_TRANSMITTER, link->cable[QSFP_TECHNOLOGY]);
	if (transmitter != QSFP_COPPER && transmitter != QSFP_COPPER_EQUALIZED) {
		if (is_new)
			dev_err(device, "only hfi1 drives active cables (type %#x)\n",
				transmitter);
		return OPA_LINKDOWN_REASON_POWER_POLICY;
	}
	loss = link->cable[QSFP_LOSS_12GHZ];
	if (!loss || loss > MAX_CABLE_LOSS)
		loss = link->board.default_cable_loss;

	return describe_channel(link, WFR_TUNING_PASSIVE, board_loss + loss) ?:
	       describe_module(link);
}

int hfi2_cable_tune(struct hfi2_link *link)
{
	unsigned int board_loss = link->board.local_loss + link->board.remote_loss;

	switch (link->board.port_type) {
	case WFR_PORT_DISCONNECTED:
		return OPA_LINKDOWN_REASON_DISCONNECTED;
	case WFR_PORT_VARIABLE:
		if (hfi2_cable_is_missing(link))
			return OPA_LINKDOWN_REASON_CHASSIS_CONFIG;
		fallthrough;
	case WFR_PORT_FIXED:
		return describe_channel(link, WFR_TUNING_PASSIVE, board_loss);
	case WFR_PORT_QSFP:
		if (hfi2_cable_is_missing(link))
			return OPA_LINKDOWN_REASON_LOCAL_MEDIA_NOT_INSTALLED;
		return tune_module(link, board_loss);
	default:
		return describe_channel(link, WFR_TUNING_UNKNOWN, 0);
	}
}
