/* SPDX-License-Identifier: GPL-2.0-only */
/* What mpa.c needs beyond the headers that the kernel exports to user space. */
#ifndef HCA_FUZZ_TYPES_H
#define HCA_FUZZ_TYPES_H

#include_next <linux/types.h>
#include <endian.h>
#include <stddef.h>
#include <string.h>

typedef __u8 u8;

#define __nonstring
#define cpu_to_be16 htobe16
#define be16_to_cpu be16toh

#endif
