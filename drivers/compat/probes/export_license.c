// SPDX-License-Identifier: GPL-2.0-only
/* An export names its licence, "GPL", rather than a section suffix, "_gpl". */
#include <linux/build_bug.h>
#include <linux/export.h>

#undef __EXPORT_SYMBOL
#define __EXPORT_SYMBOL(sym, license, ns) license

static_assert(sizeof(EXPORT_SYMBOL_GPL(probe)) == sizeof("GPL"));
