// SPDX-License-Identifier: GPL-2.0-only
/* What the two adapters of a WFR package share: a mutex, the SBus and the thermal sensor. */
#include <linux/delay.h>
#include <linux/iopoll.h>

#include "link.h"

/* The other adapter's driver may be loading firmware. */
#define CLAIM_MS	4000
#define MUTEX_US	10000
#define SBUS_MS		10

#define THERM_CONTROL	0
#define THERM_DIVIDER	1
#define THERM_MODE	3

/* Waits until the bits in @mask have @value. */
int hfi2_await(struct hfi2_dev *dev, u32 reg, u64 mask, u64 value, unsigned int ms)
{
	u64 now;
	int err;

	err = read_poll_timeout(hfi2_read, now,
				(now & mask) == value || now == U64_MAX || hfi2_has_failed(dev),
				ms > SBUS_MS ? 200 : 0, ms * USEC_PER_MSEC, false, dev, reg);
	if (now == U64_MAX)
		return -ENODEV;
	if ((now & mask) == value)
		return 0;
	return err ?: -ENODEV;
}

static bool try_mutex(struct hfi2_link *link)
{
	hfi2_write(link->dev, WFR_MUTEX, BIT(link->unit));
	return (u8)hfi2_read(link->dev, WFR_MUTEX) == BIT(link->unit);
}

/* Changes the claims unless one in @unless is set. */
static int change_claims(struct hfi2_link *link, u64 unless, u64 clear, u64 set)
{
	struct hfi2_dev *dev = link->dev;
	bool held;
	u64 claims;

	guard(mutex)(&link->claim_lock);
	if (read_poll_timeout(try_mutex, held, held, 1000, MUTEX_US, false, link)) {
		/* It is only ever held for a few accesses, so its owner has died. */
		hfi2_write(dev, WFR_MUTEX, 0);
		if (!try_mutex(link))
			return -EIO;
	}
	claims = hfi2_read(dev, HFI2_ASIC_SCRATCH(0));
	if (!(claims & unless)) {
		hfi2_write(dev, HFI2_ASIC_SCRATCH(0), (claims & ~clear) | set);
		hfi2_read(dev, HFI2_ASIC_SCRATCH(0));
	}
	hfi2_write(dev, WFR_MUTEX, 0);
	return claims & unless ? -EBUSY : 0;
}

static u64 ours(const struct hfi2_link *link, u64 resource)
{
	return resource << (WFR_CLAIM_UNIT_SHIFT * link->unit);
}

/* A reset leaves the claims of an earlier driver standing. */
int hfi2_asic_init(struct hfi2_link *link)
{
	int err = change_claims(link, 0, ours(link, GENMASK(WFR_CLAIM_UNIT_SHIFT - 1, 0)), 0);

	if (err)
		dev_err(hfi2_device(link->dev), "cannot take the chip's mutex\n");
	return err;
}

int hfi2_asic_claim(struct hfi2_link *link, u64 resource)
{
	const u64 i2c = WFR_CLAIM_I2C(0) | WFR_CLAIM_I2C(1);
	u64 rivals = resource;
	int err;

	/* A card has one controller behind both I2C buses. */
	if (resource & i2c && link->dev->pdev->device == WFR_PCI_DEVICE)
		rivals = i2c;
	rivals |= rivals << WFR_CLAIM_UNIT_SHIFT;

	read_poll_timeout(change_claims, err, err != -EBUSY, 1000, CLAIM_MS * USEC_PER_MSEC, false,
			  link, rivals, 0, ours(link, resource));
	if (err)
		dev_err(hfi2_device(link->dev), "cannot claim shared resource %#llx: %d\n",
			resource, err);
	return err;
}

void hfi2_asic_release(struct hfi2_link *link, u64 resource)
{
	change_claims(link, 0, ours(link, resource), 0);
}

static void sbus_request(struct hfi2_link *link, u8 command, u8 receiver, u8 address, u32 data)
{
	hfi2_write(link->dev, WFR_SBUS_REQUEST,
		   FIELD_PREP(WFR_SBUS_COMMAND, command) | FIELD_PREP(WFR_SBUS_RECEIVER, receiver) |
		   FIELD_PREP(WFR_SBUS_ADDRESS, address) | FIELD_PREP(WFR_SBUS_DATA, data));
}

static bool sbus_is_idle(struct hfi2_link *link)
{
	u64 counts = hfi2_read(link->dev, WFR_SBUS_COUNTS);

	return FIELD_GET(WFR_SBUS_STARTED, counts) == FIELD_GET(WFR_SBUS_FINISHED, counts);
}

static int sbus_drain(struct hfi2_link *link)
{
	bool idle;

	return read_poll_timeout(sbus_is_idle, idle, idle, 0, SBUS_MS * USEC_PER_MSEC, false, link);
}

/* Until hfi2_sbus_end(), each write runs at once and reports nothing. It needs the claim. */
void hfi2_sbus_begin(struct hfi2_link *link)
{
	hfi2_write(link->dev, WFR_SBUS_EXECUTE, WFR_SBUS_EXECUTE_FAST);
}

void hfi2_sbus_end(struct hfi2_link *link)
{
	sbus_drain(link);
	hfi2_write(link->dev, WFR_SBUS_EXECUTE, 0);
}

/* Claims and begins. */
int hfi2_sbus_open(struct hfi2_link *link)
{
	int err = hfi2_asic_claim(link, WFR_CLAIM_SBUS);

	if (!err)
		hfi2_sbus_begin(link);
	return err;
}

void hfi2_sbus_write(struct hfi2_link *link, u8 receiver, u8 address, u32 data)
{
	sbus_request(link, WFR_SBUS_WRITE, receiver, address, data);
}

void hfi2_sbus_close(struct hfi2_link *link)
{
	hfi2_sbus_end(link);
	hfi2_asic_release(link, WFR_CLAIM_SBUS);
}

static int tell_sensor(struct hfi2_link *link, u8 command, u8 address, u32 data)
{
	struct hfi2_dev *dev = link->dev;
	int err;

	sbus_request(link, command, WFR_SBUS_THERM, address, data);
	hfi2_write(dev, WFR_SBUS_EXECUTE, WFR_SBUS_EXECUTE_NOW);
	/* WFR_SBUS_VALID is a pulse that a slow reader misses, but the chip counts it. */
	err = hfi2_await(dev, WFR_SBUS_RESULT, WFR_SBUS_DONE, WFR_SBUS_DONE, SBUS_MS) ?:
	      sbus_drain(link);
	hfi2_write(dev, WFR_SBUS_EXECUTE, 0);
	return err ?: hfi2_await(dev, WFR_SBUS_RESULT, WFR_SBUS_DONE, 0, SBUS_MS);
}

static int start_sensor(struct hfi2_link *link)
{
	static const struct {
		u8 command, address, data;
	} steps[] = {
		{ WFR_SBUS_RESET },
		{ WFR_SBUS_WRITE, THERM_CONTROL, 1 },	/* into reset */
		{ WFR_SBUS_WRITE, THERM_DIVIDER, 50 },
		{ WFR_SBUS_WRITE, THERM_MODE, 1 },	/* monitor */
		{ WFR_SBUS_WRITE, THERM_CONTROL, 2 },	/* run */
	};
	int err = 0;

	hfi2_write(link->dev, WFR_THERM_POLL, 0);
	msleep(100);
	for (int i = 0; i < ARRAY_SIZE(steps) && !err; i++)
		err = tell_sensor(link, steps[i].command, steps[i].address, steps[i].data);
	if (err)
		return err;

	/* The first conversion. */
	msleep(22);
	hfi2_write(link->dev, WFR_THERM_POLL, 1);
	return change_claims(link, 0, 0, WFR_CLAIM_THERM_READY);
}

/* Once after power-on. The alarm for overheating needs it. */
int hfi2_thermal_init(struct hfi2_link *link)
{
	int err;

	if (hfi2_read(link->dev, HFI2_ASIC_SCRATCH(0)) & WFR_CLAIM_THERM_READY)
		return 0;

	err = hfi2_asic_claim(link, WFR_CLAIM_SBUS);
	if (err)
		return err;
	err = start_sensor(link);
	hfi2_asic_release(link, WFR_CLAIM_SBUS);
	return err;
}
