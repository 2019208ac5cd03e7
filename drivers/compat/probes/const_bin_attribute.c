// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sysfs.h>

static ssize_t file_read(struct file *file, struct kobject *kobj, const struct bin_attribute *attr,
			 char *buf, loff_t offset, size_t count)
{
	return 0;
}

static const struct bin_attribute file = { .read = file_read };
static const struct bin_attribute *const files[] = { &file, NULL };
static_assert(__same_type(((struct attribute_group *)NULL)->bin_attrs, &files[0]));
