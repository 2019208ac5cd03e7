/* SPDX-License-Identifier: GPL-2.0-only */
#define EXPORT_SYMBOL_NS_GPL(...)
