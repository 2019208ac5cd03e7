/* SPDX-License-Identifier: GPL-2.0-only */
/* For a driver's hw.h, which needs only static_assert(). */
#include <assert.h>
