/* SPDX-License-Identifier: GPL-2.0-only */
/* Access to guest memory by key. The iWARP engine goes through this too. */
#ifndef ROCE_MEMORY_H
#define ROCE_MEMORY_H

#include "roce.h"

/* On whose behalf memory is touched. */
struct roce_domain {
	const struct roce_ops *ops;
	void *dev;
	uint32_t pd;
	uint32_t qpn;
};

uint64_t roce_sge_total(const struct roce_sge *sge, unsigned int count);
enum roce_mr_fault roce_sge_check(struct roce_domain domain, const struct roce_sge *sge,
				  unsigned int access);
/* For these two, the list must hold @offset + @len bytes. */
enum roce_mr_fault roce_gather(struct roce_domain domain, const struct roce_sge *sge,
			       unsigned int access, uint32_t offset, void *buf, uint32_t len);
enum roce_mr_fault roce_scatter(struct roce_domain domain, const struct roce_sge *sge,
				unsigned int access, uint32_t offset, const void *buf,
				uint32_t len);
enum roce_mr_fault roce_invalidate(struct roce_domain domain, uint32_t key);

#endif /* ROCE_MEMORY_H */
