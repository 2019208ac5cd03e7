/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbered objects that an interrupt handler can find while they come and go. */
#ifndef HCA_TABLE_H
#define HCA_TABLE_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <linux/xarray.h>

/**
 * struct hca_entry - the part of an object that a table holds
 * @id: the object's number
 * @published: lookups find the object
 * @users: the table while the object is published, and each hca_table_get()
 * @unused: completed when @users reaches 0
 */
struct hca_entry {
	u32 id;
	bool published;
	refcount_t users;
	struct completion unused;
};

/**
 * struct hca_table - objects by number
 * @entries: its lock, which disables interrupts, guards @next and makes a
 *	lookup and its reference one step
 * @limit: the numbers that are handed out, in rotation
 * @next: where the next search starts
 *
 * An object is reserved, published, withdrawn and released, in that order. Its
 * number is its own from first to last, and it can be found in between.
 */
struct hca_table {
	struct xarray entries;
	struct xa_limit limit;
	u32 next;
};

void hca_table_init(struct hca_table *table, u32 first, u32 last);
void hca_table_destroy(struct hca_table *table);
int hca_table_reserve(struct hca_table *table, struct hca_entry *entry);
int hca_table_reserve_id(struct hca_table *table, struct hca_entry *entry, u32 id);
void hca_table_publish(struct hca_entry *entry);
void hca_table_withdraw(struct hca_table *table, struct hca_entry *entry);
void hca_table_release(struct hca_table *table, struct hca_entry *entry);
struct hca_entry *hca_table_get(struct hca_table *table, u32 id);
void hca_table_put(struct hca_entry *entry);

#endif
