// SPDX-License-Identifier: GPL-2.0-only
/* Interrupt sources. Those that rise in one turn of the loop share their vector's message. */
#include "core/pci.h"
#include "hfi2.h"

#define MAX_WORDS			32
#define VECTORS				256

/* Sources whose vector has been sent since they were last cleared. */
static u64 announced[MAX_WORDS];

static void announce(struct timer *timer)
{
	bool due[VECTORS] = {};

	for (unsigned int word = 0; word < reg_count(ROLE_INT_STATUS); word++) {
		u64 fresh = *reg(ROLE_INT_STATUS, word) & *reg(ROLE_INT_ENABLE, word);

		for (fresh &= ~announced[word]; fresh; fresh &= fresh - 1) {
			unsigned int source = 64 * word + __builtin_ctzll(fresh);

			if (chip->irq_passes && !chip->irq_passes(source))
				continue;
			announced[word] |= BIT_ULL(source % 64);
			due[reg_byte(ROLE_INT_MAP, 0, source)] = true;
			if (chip->interrupted)
				chip->interrupted(source);
		}
	}
	for (unsigned int vector = 0; vector < VECTORS; vector++)
		if (due[vector])
			pci_interrupt(vector);
}

static struct timer announcer = { .expired = announce };

void irq_review(void)
{
	if (!announcer.pending)
		timer_set(&announcer, 0);
}

void irq_raise(unsigned int source)
{
	*reg(ROLE_INT_STATUS, source / 64) |= BIT_ULL(source % 64);
	irq_review();
}

void irq_write_enable(const struct access *access)
{
	announced[access->index] &= access->value;
	irq_review();
}

void irq_write_clear(const struct access *access)
{
	*reg(ROLE_INT_STATUS, access->index) &= ~access->value;
	announced[access->index] &= ~access->value;
}

void irq_write_force(const struct access *access)
{
	*reg(ROLE_INT_STATUS, access->index) |= access->value;
	irq_review();
}

void irq_reset(void)
{
	timer_cancel(&announcer);
	memset(announced, 0, sizeof(announced));
}
