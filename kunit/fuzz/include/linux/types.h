/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parsers need beyond the headers that the kernel exports to user space. */
#ifndef HCA_FUZZ_TYPES_H
#define HCA_FUZZ_TYPES_H

#include_next <linux/types.h>
#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;

#define __nonstring
#define cpu_to_be16 htobe16
#define be16_to_cpu be16toh
#define be32_to_cpu be32toh

#endif
