// SPDX-License-Identifier: GPL-2.0-only

#include <linux/export.h>

#include "ids.h"

/**
 * hca_ids_init() - set up a range with every number free
 * @ids: the range
 * @first: its lowest number
 * @last: its highest number, at most INT_MAX; below @first, the range is empty
 */
void hca_ids_init(struct hca_ids *ids, u32 first, u32 last)
{
	ida_init(&ids->used);
	ids->first = first;
	ids->last = last;
	ids->next = first;
}
EXPORT_SYMBOL_NS_GPL(hca_ids_init, "HCA_COMMON");

/**
 * hca_ids_destroy() - free a range, with the numbers still in use
 * @ids: the range
 */
void hca_ids_destroy(struct hca_ids *ids)
{
	ida_destroy(&ids->used);
}
EXPORT_SYMBOL_NS_GPL(hca_ids_destroy, "HCA_COMMON");

/**
 * hca_ids_alloc() - take the next free number
 * @ids: the range
 * @gfp: how to allocate memory
 *
 * Context: Any that @gfp allows.
 * Return: the number, -ENOSPC if all are in use, or -ENOMEM.
 */
int hca_ids_alloc(struct hca_ids *ids, gfp_t gfp)
{
	int id = ida_alloc_range(&ids->used, READ_ONCE(ids->next), ids->last, gfp);

	if (id == -ENOSPC)
		id = ida_alloc_range(&ids->used, ids->first, ids->last, gfp);
	if (id >= 0)
		WRITE_ONCE(ids->next, id + 1U);
	return id;
}
EXPORT_SYMBOL_NS_GPL(hca_ids_alloc, "HCA_COMMON");

/**
 * hca_ids_free() - give a number back
 * @ids: the range
 * @id: a number from hca_ids_alloc()
 *
 * Context: Any.
 */
void hca_ids_free(struct hca_ids *ids, u32 id)
{
	ida_free(&ids->used, id);
}
EXPORT_SYMBOL_NS_GPL(hca_ids_free, "HCA_COMMON");
