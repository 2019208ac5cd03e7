// SPDX-License-Identifier: GPL-2.0-only

#include <linux/export.h>

#include "table.h"

/**
 * hca_table_init() - set up an empty table
 * @table: the table
 * @first: the lowest number that hca_table_reserve() hands out
 * @last: the highest
 */
void hca_table_init(struct hca_table *table, u32 first, u32 last)
{
	xa_init_flags(&table->entries, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_IRQ);
	table->limit = XA_LIMIT(first, last);
	table->next = first;
}
EXPORT_SYMBOL_NS_GPL(hca_table_init, "HCA_COMMON");

/**
 * hca_table_destroy() - free a table whose objects have all been released
 * @table: the table
 */
void hca_table_destroy(struct hca_table *table)
{
	WARN_ON(!xa_empty(&table->entries));
	xa_destroy(&table->entries);
}
EXPORT_SYMBOL_NS_GPL(hca_table_destroy, "HCA_COMMON");

static void hca_entry_init(struct hca_entry *entry)
{
	entry->published = false;
	refcount_set(&entry->users, 1);
	init_completion(&entry->unused);
}

/**
 * hca_table_reserve() - give an object the next free number
 * @table: the table
 * @entry: the object; its id is set
 *
 * Return: 0, -ENOSPC if all numbers are in use, or -ENOMEM.
 */
int hca_table_reserve(struct hca_table *table, struct hca_entry *entry)
{
	int err;

	hca_entry_init(entry);
	err = xa_alloc_cyclic_irq(&table->entries, &entry->id, entry, table->limit,
				  &table->next, GFP_KERNEL);
	if (err == -EBUSY)
		return -ENOSPC;
	/* Older kernels report a wrap with 1. */
	return min(err, 0);
}
EXPORT_SYMBOL_NS_GPL(hca_table_reserve, "HCA_COMMON");

/**
 * hca_table_reserve_id() - give an object a well-known number
 * @table: the table
 * @entry: the object; its id is set
 * @id: the number, which may lie outside the table's range
 *
 * Return: 0, -EBUSY if the number is in use, or -ENOMEM.
 */
int hca_table_reserve_id(struct hca_table *table, struct hca_entry *entry, u32 id)
{
	hca_entry_init(entry);
	entry->id = id;
	return xa_insert_irq(&table->entries, id, entry, GFP_KERNEL);
}
EXPORT_SYMBOL_NS_GPL(hca_table_reserve_id, "HCA_COMMON");

/**
 * hca_table_publish() - let lookups find an object
 * @entry: a reserved object, now fully set up
 */
void hca_table_publish(struct hca_entry *entry)
{
	/* Pairs with hca_table_get(), whose caller must see a whole object. */
	smp_store_release(&entry->published, true);
}
EXPORT_SYMBOL_NS_GPL(hca_table_publish, "HCA_COMMON");

/**
 * hca_table_withdraw() - hide an object, and wait for those who have found it
 * @table: the table
 * @entry: a published object
 */
void hca_table_withdraw(struct hca_table *table, struct hca_entry *entry)
{
	xa_lock_irq(&table->entries);
	entry->published = false;
	xa_unlock_irq(&table->entries);

	if (!refcount_dec_and_test(&entry->users))
		wait_for_completion(&entry->unused);
}
EXPORT_SYMBOL_NS_GPL(hca_table_withdraw, "HCA_COMMON");

/**
 * hca_table_release() - give an object's number back
 * @table: the table
 * @entry: an object that is withdrawn, or was never published
 */
void hca_table_release(struct hca_table *table, struct hca_entry *entry)
{
	xa_erase_irq(&table->entries, entry->id);
}
EXPORT_SYMBOL_NS_GPL(hca_table_release, "HCA_COMMON");

/**
 * hca_table_get() - find a published object and keep it from being withdrawn
 * @table: the table
 * @id: any number, even one that the device or a user made up
 *
 * Context: Any.
 * Return: the object, to be passed to hca_table_put(), or NULL.
 */
struct hca_entry *hca_table_get(struct hca_table *table, u32 id)
{
	struct hca_entry *entry;
	unsigned long flags;

	xa_lock_irqsave(&table->entries, flags);
	entry = xa_load(&table->entries, id);
	/* Pairs with hca_table_publish(). */
	if (entry && smp_load_acquire(&entry->published))
		refcount_inc(&entry->users);
	else
		entry = NULL;
	xa_unlock_irqrestore(&table->entries, flags);
	return entry;
}
EXPORT_SYMBOL_NS_GPL(hca_table_get, "HCA_COMMON");

/**
 * hca_table_put() - be done with an object
 * @entry: a result of hca_table_get()
 *
 * Context: Any.
 */
void hca_table_put(struct hca_entry *entry)
{
	if (refcount_dec_and_test(&entry->users))
		complete(&entry->unused);
}
EXPORT_SYMBOL_NS_GPL(hca_table_put, "HCA_COMMON");
