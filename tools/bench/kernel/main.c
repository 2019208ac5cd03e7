// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host measures a case in steps, and reads the model's counters in between.
 * It writes to hca_bench in debugfs:
 *
 *   prepare CASE HELD   set the case up, with HELD other objects of its kind
 *   run                 measure; reading the file then gives a line for each round
 *   finish              undo the preparation
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "bench.h"

static char *address = "";
module_param(address, charp, 0444);
MODULE_PARM_DESC(address, "The IPv4 address of the device");
static char *peer = "";
module_param(peer, charp, 0444);
MODULE_PARM_DESC(peer, "The IPv4 address of the other host");
module_param_named(datagrams, bench_port.datagrams, bool, 0444);
MODULE_PARM_DESC(datagrams, "Use UD QPs where a case allows it");

/* Guards the three variables below, and so all state of the cases. */
static DEFINE_MUTEX(bench_lock);
static const struct bench_case *bench_current;
static s64 bench_samples[BENCH_ROUNDS];
static int bench_sample_count;

static struct dentry *bench_file;

static const struct bench_case *bench_find(const char *name)
{
	const struct bench_case *lists[] = {
		meter_cases, data_cases, object_cases, transfer_cases
	};
	const struct bench_case *c;
	int i;

	for (i = 0; i < ARRAY_SIZE(lists); i++)
		for (c = lists[i]; c->name; c++)
			if (!strcmp(c->name, name))
				return c;
	return NULL;
}

static void bench_finish(void)
{
	int side;

	if (bench_current && bench_current->finish)
		bench_current->finish(bench_current->data);
	bench_current = NULL;

	/* Some drivers leave the completions of a destroyed QP behind. */
	for (side = 0; side < BENCH_SIDES; side++) {
		struct ib_wc wc;

		while (ib_poll_cq(bench_port.cq[side], 1, &wc) > 0)
			cond_resched();
	}
}

static int bench_prepare(const char *name, u32 held)
{
	int err;

	if (bench_current)
		return -EBUSY;
	bench_current = bench_find(name);
	if (!bench_current)
		return -ENOENT;

	err = bench_current->prepare ? bench_current->prepare(bench_current->data, held) : 0;
	if (err)
		bench_finish();
	return err;
}

static int bench_run(void)
{
	s64 cost;
	int i;

	if (!bench_current)
		return -EINVAL;

	bench_sample_count = 0;
	for (i = 0; i < BENCH_ROUNDS; i++) {
		cost = bench_current->round(bench_current->data);
		if (cost < 0 && cost != -EAGAIN)
			return cost;
		bench_samples[bench_sample_count++] = cost;
	}
	return 0;
}

static ssize_t bench_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char line[64] = "", name[32];
	u32 held;

	if (size >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, from, size))
		return -EFAULT;

	guard(mutex)(&bench_lock);
	if (sscanf(line, "prepare %31s %u", name, &held) == 2)
		return bench_prepare(name, held) ?: size;
	if (sysfs_streq(line, "run"))
		return bench_run() ?: size;
	if (!sysfs_streq(line, "finish"))
		return -EINVAL;
	bench_finish();
	return size;
}

/* A void round reads as a negative number. */
static int bench_show(struct seq_file *seq, void *unused)
{
	int i;

	guard(mutex)(&bench_lock);
	for (i = 0; i < bench_sample_count; i++)
		seq_printf(seq, "%lld\n", bench_samples[i]);
	return 0;
}
DEFINE_SHOW_STORE_ATTRIBUTE(bench);

static int __init bench_init(void)
{
	int err = bench_port_open(address, peer) ?: meter_init();

	if (err) {
		bench_port_close();
		return err;
	}
	bench_file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &bench_fops);
	return 0;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(bench_file);
	bench_finish();
	meter_exit();
	bench_port_close();
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Counts the instructions of RDMA verbs, for the benchmark only");
MODULE_LICENSE("GPL");
