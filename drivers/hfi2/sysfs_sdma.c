// SPDX-License-Identifier: GPL-2.0-only
/* A folder in sysfs for each SDMA engine: the VL that it serves, and the CPUs that serve it. */

#include "chip.h"
#include "mgmt.h"

static struct folder {
	struct device_attribute vl;
	struct device_attribute cpu_list;
	struct attribute *files[3];
	struct attribute_group group;
	char name[sizeof("sdma15")];
} folders[HFI2_SDMA_ENGINES];

/* Only an engine that exists gets its folder, and it outlasts that. */
static struct hfi2_sdma *engine_of(struct device *device, const struct folder *folder)
{
	return hfi2_engine_at(hfi2_dev_of(rdma_device_to_ibdev(device)), folder - folders);
}

static ssize_t vl_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct hfi2_sdma *sdma = engine_of(device, container_of(attr, struct folder, vl));
	const struct hfi2_queues *queues = &sdma->unit.dev->queues[sdma->unit.port];

	return sysfs_emit(buf, "%td\n", (sdma - queues->sdma) % HFI2_DATA_VLS);
}

static ssize_t cpu_list_show(struct device *device, struct device_attribute *attr, char *buf)
{
	struct hfi2_sdma *sdma = engine_of(device, container_of(attr, struct folder, cpu_list));

	guard(mutex)(&sdma->unit.dev->chip_lock);
	if (cpumask_empty(&sdma->cpus))
		return sysfs_emit(buf, "empty\n");
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&sdma->cpus));
}

static int place(struct hfi2_sdma *sdma, const struct cpumask *cpus)
{
	const struct cpumask *home = cpumask_of(sdma->home_cpu);
	int err;

	if (!cpumask_subset(cpus, cpu_online_mask))
		return -EINVAL;
	if (!cpu_online(sdma->home_cpu))
		home = cpu_online_mask;

	guard(mutex)(&sdma->unit.dev->chip_lock);
	err = irq_set_affinity(sdma->irq, cpumask_empty(cpus) ? home : cpus);
	if (!err)
		cpumask_copy(&sdma->cpus, cpus);
	return err;
}

static ssize_t cpu_list_store(struct device *device, struct device_attribute *attr,
			      const char *buf, size_t count)
{
	struct hfi2_sdma *sdma = engine_of(device, container_of(attr, struct folder, cpu_list));
	cpumask_var_t cpus;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	/* What the file shows can be written back. */
	err = sysfs_streq(buf, "empty") ? 0 : cpulist_parse(buf, cpus);
	err = err ?: place(sdma, cpus);
	free_cpumask_var(cpus);
	return err ?: count;
}

/* The core calls this before it announces the device. The folders go with the device's own. */
int hfi2_sdma_folders_add(struct ib_device *ibdev)
{
	int err = 0;

	for (u32 i = 0; i < HFI2_SDMA_ENGINES && !err; i++)
		if (hfi2_engine_at(hfi2_dev_of(ibdev), i))
			err = sysfs_create_group(&ibdev->dev.kobj, &folders[i].group);
	return err;
}

void hfi2_sdma_folders_init(void)
{
	for (u32 i = 0; i < HFI2_SDMA_ENGINES; i++) {
		struct folder *folder = &folders[i];

		*folder = (struct folder) {
			.vl = __ATTR_RO(vl),
			.cpu_list = __ATTR_RW(cpu_list),
			.files = { &folder->vl.attr, &folder->cpu_list.attr },
			.group = { .name = folder->name, .attrs = folder->files },
		};
		snprintf(folder->name, sizeof(folder->name), "sdma%u", i);
		sysfs_attr_init(&folder->vl.attr);
		sysfs_attr_init(&folder->cpu_list.attr);
	}
}
