/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers for objects that nothing needs to look up. */
#ifndef HCA_IDS_H
#define HCA_IDS_H

#include <linux/idr.h>

/**
 * struct hca_ids - a range of numbers, handed out in rotation
 * @used: the numbers in use
 * @first: the lowest number
 * @last: the highest number
 * @next: where the next search starts; only a hint, so no lock guards it
 *
 * Rotation keeps a freed number out of use for as long as possible, so that a
 * peer's stale key or a late packet finds nothing.
 */
struct hca_ids {
	struct ida used;
	u32 first;
	u32 last;
	u32 next;
};

void hca_ids_init(struct hca_ids *ids, u32 first, u32 last);
void hca_ids_destroy(struct hca_ids *ids);
int hca_ids_alloc(struct hca_ids *ids, gfp_t gfp);
void hca_ids_free(struct hca_ids *ids, u32 id);

#endif
