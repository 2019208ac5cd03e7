/* SPDX-License-Identifier: GPL-2.0-only */
/* Macros that spatch cannot parse unaided; it would skip the code around them. */
#define HCA_OPS_ROBUST_UDATA
