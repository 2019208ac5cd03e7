// SPDX-License-Identifier: GPL-2.0-only
typedef int (*sample_post_t)(void *qp); /* bad */
typedef int sample_poll_t(void *cq); /* bad */

struct sample_ops {
	int generation;
	int (*post)(void *qp); /* bad */
	struct ib_mr *(*reg)(void *pd, u64 length); /* bad */
	void (*handlers[4])(void); /* bad */
	union { /* bad */
		void (*done)(void);
		u64 cookie;
	};
};

struct sample_dev {
	struct work_struct work;
	u32 *table;
	u8 (*rows)[16];
};

static const struct ib_device_ops sample_verbs = {
	.post_send = sample_post_send,
};
