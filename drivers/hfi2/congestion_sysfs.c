// SPDX-License-Identifier: GPL-2.0-only
/* A port's folder CCMgtA, with hfi1's files and formats. */
#include <linux/string_helpers.h>
#include <rdma/ib_sysfs.h>

#include "congestion.h"

static struct hfi2_congestion *congestion_of(struct kobject *kobj)
{
	u32 num;
	struct ib_device *ibdev = ib_port_sysfs_get_ibdev_kobj(kobj, &num);

	return hfi2_port_at(ibdev, num)->congestion;
}

static ssize_t cc_setting_bin_read(struct file *file, struct kobject *kobj,
				   HCA_BIN_ATTRIBUTE *attr, char *buf, loff_t offset, size_t count)
{
	struct hfi2_congestion *cc = congestion_of(kobj);
	ssize_t length;

	spin_lock_irq(&cc->lock);
	length = memory_read_from_buffer(buf, count, &offset, &cc->rules, sizeof(cc->rules));
	spin_unlock_irq(&cc->lock);
	return length;
}

static HCA_BIN_ATTRIBUTE cc_setting_bin = __BIN_ATTR_RO(cc_setting_bin, PAGE_SIZE);

/* It ends with the last entry that is in use. */
static ssize_t cc_table_bin_read(struct file *file, struct kobject *kobj,
				 HCA_BIN_ATTRIBUTE *attr, char *buf, loff_t offset, size_t count)
{
	struct hfi2_congestion *cc = congestion_of(kobj);
	size_t size = offsetof(struct hfi2_delays, entries);
	ssize_t length;

	spin_lock_irq(&cc->lock);
	if (cc->has_delays)
		size += (cc->delays.last + 1) * sizeof(*cc->delays.entries);
	length = memory_read_from_buffer(buf, count, &offset, &cc->delays, size);
	spin_unlock_irq(&cc->lock);
	return length;
}

static HCA_BIN_ATTRIBUTE cc_table_bin = __BIN_ATTR_RO(cc_table_bin, PAGE_SIZE);

static ssize_t cc_prescan_show(struct ib_device *ibdev, u32 num, struct ib_port_attribute *attr,
			       char *buf)
{
	return sysfs_emit(buf, "%s\n", str_on_off(READ_ONCE(hfi2_port_at(ibdev, num)->prescan)));
}

static ssize_t cc_prescan_store(struct ib_device *ibdev, u32 num, struct ib_port_attribute *attr,
				const char *buf, size_t count)
{
	bool on;

	if (kstrtobool(buf, &on))
		return -EINVAL;
	WRITE_ONCE(hfi2_port_at(ibdev, num)->prescan, on);
	return count;
}
static IB_PORT_ATTR_ADMIN_RW(cc_prescan);

static struct attribute *text_files[] = { &ib_port_attr_cc_prescan.attr, NULL };
static HCA_BIN_ATTRIBUTE *binary_files[] = { &cc_setting_bin, &cc_table_bin, NULL };

const struct attribute_group hfi2_congestion_group = {
	.name = "CCMgtA",
	.attrs = text_files,
	.bin_attrs = binary_files,
};
