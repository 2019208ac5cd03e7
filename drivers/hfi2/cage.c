// SPDX-License-Identifier: GPL-2.0-only
/* The pins of WFR's QSFP cages, and the I2C buses that are made of two of them. */
#include <linux/delay.h>

#include "cable.h"

/* A module does not listen while it stores a byte. */
#define STORE_US	5000
#define RESET_US	10

static void set_line(struct hfi2_bus *bus, u64 line, int high)
{
	u32 reg = WFR_QSFP(bus->unit) + WFR_QSFP_DRIVE;
	struct hfi2_dev *dev = bus->link->dev;
	u64 pulled = hfi2_read(dev, reg);

	hfi2_write(dev, reg, high ? pulled & ~line : pulled | line);
	hfi2_read(dev, reg);
}

static bool get_line(struct hfi2_bus *bus, u64 line)
{
	return hfi2_read(bus->link->dev, WFR_QSFP(bus->unit) + WFR_QSFP_IN) & line;
}

static void set_sda(void *bus, int high)
{
	set_line(bus, WFR_QSFP_SDA, high);
}

static void set_scl(void *bus, int high)
{
	set_line(bus, WFR_QSFP_SCL, high);
}

static int get_sda(void *bus)
{
	return get_line(bus, WFR_QSFP_SDA);
}

static int get_scl(void *bus)
{
	return get_line(bus, WFR_QSFP_SCL);
}

/* For each transfer, so that one from i2c-dev cannot disturb the package's other driver. */
static int claim_bus(struct i2c_adapter *adapter)
{
	struct hfi2_bus *bus = container_of(adapter, struct hfi2_bus, adapter);

	return hfi2_asic_claim(bus->link, WFR_CLAIM_I2C(bus->unit));
}

static void release_bus(struct i2c_adapter *adapter)
{
	struct hfi2_bus *bus = container_of(adapter, struct hfi2_bus, adapter);

	hfi2_asic_release(bus->link, WFR_CLAIM_I2C(bus->unit));
}

static int add_bus(struct hfi2_link *link, unsigned int unit)
{
	struct hfi2_bus *bus = &link->cage->buses[unit];

	bus->link = link;
	bus->unit = unit;
	bus->pins = (struct i2c_algo_bit_data){
		.data = bus,
		.setsda = set_sda,
		.setscl = set_scl,
		.getsda = get_sda,
		.getscl = get_scl,
		.pre_xfer = claim_bus,
		.post_xfer = release_bus,
		.udelay = 5,
		.timeout = HZ / 10,
	};
	bus->adapter.owner = THIS_MODULE;
	bus->adapter.algo_data = &bus->pins;
	bus->adapter.dev.parent = hfi2_device(link->dev);
	snprintf(bus->adapter.name, sizeof(bus->adapter.name), "hfi1_i2c%u", unit);
	return i2c_bit_add_bus(&bus->adapter);
}

static u32 own_reg(const struct hfi2_link *link, u32 offset)
{
	return WFR_QSFP(link->unit) + offset;
}

/* hfi2_cage_free() follows also a failure. */
int hfi2_cage_init(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	int err;

	/* The function's reset has put modules into theirs, that of a package's other cage too. */
	for (unsigned int unit = 0; unit < WFR_UNITS; unit++)
		if (unit == link->unit || dev->pdev->device == WFR_PCI_DEVICE_PACKAGE)
			hfi2_write(dev, WFR_QSFP(unit) + WFR_QSFP_OUT, WFR_QSFP_PINS);

	/* The status is to keep a removal. Its interrupt source stays off. */
	if (link->board.port_type == WFR_PORT_QSFP) {
		hfi2_write(dev, own_reg(link, WFR_QSFP_INVERT), WFR_QSFP_INT_N);
		hfi2_write(dev, own_reg(link, WFR_QSFP_ENABLE), WFR_QSFP_PRESENT_N);
	}

	link->cage = kzalloc_obj(*link->cage);
	if (!link->cage)
		return -ENOMEM;
	for (; link->cage->num_buses < WFR_UNITS; link->cage->num_buses++) {
		err = add_bus(link, link->cage->num_buses);
		if (err)
			return err;
	}
	return 0;
}

void hfi2_cage_free(struct hfi2_link *link)
{
	while (link->cage && link->cage->num_buses)
		i2c_del_adapter(&link->cage->buses[--link->cage->num_buses].adapter);
	kfree(link->cage);
}

bool hfi2_cage_pin(struct hfi2_link *link, u64 pin)
{
	return get_line(&link->cage->buses[link->unit], pin);
}

/* Since the last call. Another module may be there by now. */
bool hfi2_cage_was_emptied(struct hfi2_link *link)
{
	if (!(hfi2_read(link->dev, own_reg(link, WFR_QSFP_STATUS)) & WFR_QSFP_PRESENT_N))
		return false;
	hfi2_write(link->dev, own_reg(link, WFR_QSFP_CLEAR), WFR_QSFP_PRESENT_N);
	return true;
}

void hfi2_cage_reset_module(struct hfi2_link *link)
{
	u32 reg = own_reg(link, WFR_QSFP_OUT);

	hfi2_write(link->dev, reg, WFR_QSFP_PINS & ~WFR_QSFP_RESET_N);
	hfi2_read(link->dev, reg);
	udelay(RESET_US);
	hfi2_write(link->dev, reg, WFR_QSFP_PINS);
}

static int transfer(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	int done = __i2c_transfer(adapter, messages, count);

	if (done < 0)
		return done;
	return done == count ? 0 : -EIO;
}

static int store(struct i2c_adapter *adapter, u8 offset, u8 value)
{
	u8 bytes[] = { offset, value };
	struct i2c_msg message = { .addr = QSFP_DEVICE, .len = sizeof(bytes), .buf = bytes };
	int err = transfer(adapter, &message, 1);

	fsleep(STORE_US);
	return err;
}

/* Makes @address reachable at *@offset. It stays so while the bus is locked. */
static int turn_to(struct i2c_adapter *adapter, unsigned int address, u8 *offset)
{
	*offset = address % QSFP_PAGE_BYTES;
	if (address < QSFP_PAGE_BYTES)
		return 0;
	*offset += QSFP_PAGE_BYTES;
	return store(adapter, QSFP_PAGE_SELECT, address / QSFP_PAGE_BYTES - 1);
}

int hfi2_cage_read(struct hfi2_link *link, unsigned int address, u8 *data, size_t length)
{
	struct i2c_adapter *adapter = &link->cage->buses[link->unit].adapter;
	u8 offset;
	struct i2c_msg messages[] = {
		{ .addr = QSFP_DEVICE, .len = 1, .buf = &offset },
		{ .addr = QSFP_DEVICE, .flags = I2C_M_RD, .len = length, .buf = data },
	};
	int err;

	i2c_lock_bus(adapter, I2C_LOCK_SEGMENT);
	err = turn_to(adapter, address, &offset) ?:
	      transfer(adapter, messages, ARRAY_SIZE(messages));
	i2c_unlock_bus(adapter, I2C_LOCK_SEGMENT);
	return err;
}

int hfi2_cage_write(struct hfi2_link *link, unsigned int address, u8 value)
{
	struct i2c_adapter *adapter = &link->cage->buses[link->unit].adapter;
	u8 offset;
	int err;

	i2c_lock_bus(adapter, I2C_LOCK_SEGMENT);
	err = turn_to(adapter, address, &offset) ?: store(adapter, offset, value);
	i2c_unlock_bus(adapter, I2C_LOCK_SEGMENT);
	return err;
}
