// SPDX-License-Identifier: GPL-2.0-only
#include <linux/build_bug.h>
#include <linux/export.h>
#include <linux/stringify.h>

#undef __EXPORT_SYMBOL
#define __EXPORT_SYMBOL(sym, license, ns) ns

static_assert(sizeof(EXPORT_SYMBOL_NS_GPL(probe, "NS")) == sizeof("NS"));
