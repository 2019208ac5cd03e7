// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hrtimer.h>

static_assert(__same_type(hrtimer_setup(NULL, NULL, 0, 0), void));
