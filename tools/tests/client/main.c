// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel consumer for tests. Writing "CASE ADDRESS LACKS" to hca_test_client in
 * debugfs runs a case on the device with that IPv4 address and those LACKS_* bits.
 * Reading the file then gives "ok", or the first expectation that failed.
 */

#include <linux/debugfs.h>
#include <linux/inet.h>
#include <linux/module.h>

#include "client.h"

static const struct {
	const char *name;
	void (*run)(struct pair *pair);
	unsigned int wants;
} cases[] = {
	{ "send", case_send },
	{ "inline", case_inline },
	{ "rdma", case_rdma },
	{ "invalidate", case_invalidate },
	{ "fresh_key", case_fresh_key },
	{ "page_size", case_page_size },
	{ "dma_mr", case_dma_mr, WANT_GLOBAL_RKEY },
	{ "atomics", case_atomics },
	{ "notify", case_notify },
	{ "solicited", case_solicited },
	{ "flush", case_flush },
	{ "drain", case_drain, WANT_WORKQUEUE },
	{ "bad_requests", case_bad_requests },
	{ "recv_full", case_recv_full },
	{ "send_full", case_send_full },
	{ "send_full_mixed", case_send_full_mixed },
	{ "send_depth", case_send_depth },
	{ "stale_completions", case_stale_completions },
	{ "laps", case_laps },
	{ "first_error", case_first_error },
	{ "reset", case_reset },
	{ "datagram_drain", case_datagram_drain, WANT_WORKQUEUE },
	{ "datagram", case_datagram },
	{ "plain_datagram", case_plain_datagram },
};

/* Held while a case runs, and guards @verdict. */
static DEFINE_MUTEX(running);
static char verdict[256];
static struct dentry *control;

bool failed(void)
{
	return verdict[0];
}

bool note(bool holds, const char *function, int line, const char *text)
{
	if (!holds && !failed())
		snprintf(verdict, sizeof(verdict), "%s:%d: %s", function, line, text);
	return !failed();
}

static void run(unsigned int index, struct sockaddr_in *addr, u32 lacks)
{
	struct pair pair = { .lacks = lacks };

	mutex_lock(&running);
	verdict[0] = 0;
	pair_open(&pair, (struct sockaddr *)addr, cases[index].wants);
	if (!failed())
		cases[index].run(&pair);
	pair_close(&pair);
	if (!failed())
		strscpy(verdict, "ok", sizeof(verdict));
	mutex_unlock(&running);
}

static ssize_t control_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	struct sockaddr_in addr = { .sin_family = AF_INET };
	char line[64] = {}, *rest = line, *name;
	const char *end;
	u32 lacks, i;

	if (size >= sizeof(line) || copy_from_user(line, from, size))
		return -EINVAL;
	name = strsep(&rest, " ");
	if (!rest || !in4_pton(rest, -1, (u8 *)&addr.sin_addr, ' ', &end) ||
	    kstrtou32(skip_spaces(end), 10, &lacks))
		return -EINVAL;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!strcmp(name, cases[i].name)) {
			run(i, &addr, lacks);
			return size;
		}
	}
	return -ENOENT;
}

static ssize_t control_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	ssize_t ret;

	mutex_lock(&running);
	ret = simple_read_from_buffer(to, size, pos, verdict, strlen(verdict));
	mutex_unlock(&running);
	return ret;
}

static const struct file_operations control_ops = {
	.owner = THIS_MODULE,
	.read = control_read,
	.write = control_write,
};

static int __init client_init(void)
{
	control = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &control_ops);
	return PTR_ERR_OR_ZERO(control);
}
module_init(client_init);

static void __exit client_exit(void)
{
	debugfs_remove(control);
}
module_exit(client_exit);

MODULE_DESCRIPTION("Kernel verbs consumer for the tests of hca-drivers");
MODULE_LICENSE("GPL");
