/* SPDX-License-Identifier: GPL-2.0-only */
/* The bit macros that a driver's hw.h uses. All of them are 64 bits wide here. */
#ifndef MODEL_LINUX_BITS_H
#define MODEL_LINUX_BITS_H

#define BIT_ULL(n)		(1ULL << (n))
#define BIT(n)			BIT_ULL(n)
#define GENMASK_ULL(high, low)	(~0ULL >> (63 - (high)) & ~0ULL << (low))
#define GENMASK			GENMASK_ULL

#endif
