// SPDX-License-Identifier: GPL-2.0-only
/* The files of hfi1's in /sys/class/infiniband that mean something without its user contexts. */
#include <rdma/ib_sysfs.h>

#include "congestion.h"
#include "hw_wfr.h"
#include "mgmt.h"

#define MTU_FILES	16

/* In another network namespace, @device is not the one inside struct ib_device. */
static struct hfi2_dev *dev_of(struct device *device)
{
	return hfi2_dev_of(rdma_device_to_ibdev(device));
}

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llx\n", FIELD_GET(HFI2_REVISION_MINOR, dev_of(device)->revision));
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	static const char * const series[] = { [HFI2_WFR] = "100", [HFI2_JKR] = "5000" };

	return sysfs_emit(buf, "Cornelis Omni-Path Host Fabric Interface Adapter %s Series\n",
			  series[dev_of(device)->chip]);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t boardversion_show(struct device *device, struct device_attribute *attr, char *buf)
{
	u64 revision = dev_of(device)->revision;

	return sysfs_emit(buf, "ChipABI 3.0, ChipRev %llu.%llu, SW Compat %llu\n",
			  FIELD_GET(HFI2_REVISION_MAJOR, revision),
			  FIELD_GET(HFI2_REVISION_MINOR, revision),
			  FIELD_GET(HFI2_REVISION_SOFTWARE, revision));
}
static DEVICE_ATTR_RO(boardversion);

static ssize_t serial_show(struct device *device, struct device_attribute *attr, char *buf)
{
	u64 guid = be64_to_cpu(dev_of(device)->mgmt.node_guid);

	return sysfs_emit(buf, "0x%02llx%06llx\n", FIELD_GET(GENMASK_ULL(38, 35), guid),
			  FIELD_GET(GENMASK_ULL(23, 0), guid));
}
static DEVICE_ATTR_RO(serial);

/* Degrees: now, and the low, high and critical limits. Then the three alarms. */
static ssize_t tempsense_show(struct device *device, struct device_attribute *attr, char *buf)
{
	u64 reg = hfi2_read(dev_of(device), WFR_THERM);
	const u32 quarters[] = {
		FIELD_GET(WFR_THERM_NOW, reg), FIELD_GET(WFR_THERM_LOW, reg),
		FIELD_GET(WFR_THERM_HIGH, reg), FIELD_GET(WFR_THERM_CRITICAL, reg),
	};
	u32 alarms = FIELD_GET(WFR_THERM_ALARMS, reg);
	int length = 0;

	if (reg == U64_MAX)
		return -ENODEV;
	for (int i = 0; i < ARRAY_SIZE(quarters); i++)
		length += sysfs_emit_at(buf, length, "%u.%02u ", quarters[i] / 4,
					quarters[i] % 4 * 25);
	length += sysfs_emit_at(buf, length, "%u %u %u\n", alarms & 1, alarms & 2, alarms & 4);
	return length;
}
static DEVICE_ATTR_RO(tempsense);

/* The reset removes this file, so a worker does it after the write has returned. */
static ssize_t chip_reset_store(struct device *device, struct device_attribute *attr,
				const char *buf, size_t count)
{
	if (!sysfs_streq(buf, "reset"))
		return -EINVAL;

	hfi2_fail(dev_of(device), "the operator has asked for a reset");
	return count;
}
static DEVICE_ATTR_WO(chip_reset);

static struct attribute *device_files[] = {
	&dev_attr_board_id.attr,
	&dev_attr_boardversion.attr,
	&dev_attr_chip_reset.attr,
	&dev_attr_hw_rev.attr,
	&dev_attr_serial.attr,
	&dev_attr_tempsense.attr,
	NULL
};

static umode_t device_file_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	switch (dev_of(kobj_to_dev(kobj))->chip) {
	case HFI2_WFR:
		break;
	case HFI2_JKR:
		return attr == &dev_attr_tempsense.attr ? 0 : attr->mode;
	}
	return attr->mode;
}

const struct attribute_group hfi2_device_group = {
	.attrs = device_files,
	.is_visible = device_file_mode,
};

/* Each map is a folder with a file for each entry, named by its number. */
enum map {
	SL_TO_SC,
	SC_TO_VL,
	VL_TO_MTU,
	MAPS
};

static struct ib_port_attribute entries[MAPS][OPA_MAX_SCS];
static struct attribute *map_files[MAPS][OPA_MAX_SCS + 1];

static ssize_t entry_show(struct ib_device *ibdev, u32 port_num, struct ib_port_attribute *attr,
			  char *buf)
{
	struct hfi2_port *port = hfi2_port_at(ibdev, port_num);
	unsigned int index = (attr - entries[0]) % OPA_MAX_SCS;
	enum map map = (attr - entries[0]) / OPA_MAX_SCS;

	if (map == VL_TO_MTU)
		return sysfs_emit(buf, "%u\n", READ_ONCE(port->vl_mtu[index]));
	return sysfs_emit(buf, "%u\n", map == SL_TO_SC ? READ_ONCE(port->sl_to_sc[index]) :
							 READ_ONCE(port->sc_to_vl[index]));
}

static const struct attribute_group map_folders[] = {
	{ .name = "sl2sc", .attrs = map_files[SL_TO_SC] },
	{ .name = "sc2vl", .attrs = map_files[SC_TO_VL] },
	{ .name = "vl2mtu", .attrs = map_files[VL_TO_MTU] },
};

const struct attribute_group *hfi2_port_groups[] = {
	&hfi2_congestion_group,
	&map_folders[SL_TO_SC],
	&map_folders[SC_TO_VL],
	&map_folders[VL_TO_MTU],
	NULL
};

/* Once, before the first device is registered. */
void hfi2_sysfs_init(void)
{
	static char names[OPA_MAX_SCS][3];

	hfi2_sdma_folders_init();
	for (int i = 0; i < OPA_MAX_SCS; i++) {
		snprintf(names[i], sizeof(names[i]), "%d", i);
		for (int map = 0; map < (i < MTU_FILES ? MAPS : VL_TO_MTU); map++) {
			entries[map][i].attr.name = names[i];
			entries[map][i].attr.mode = 0444;
			entries[map][i].show = entry_show;
			sysfs_attr_init(&entries[map][i].attr);
			map_files[map][i] = &entries[map][i].attr;
		}
	}
}
