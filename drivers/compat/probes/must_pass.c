// SPDX-License-Identifier: GPL-2.0-only
/* Every kernel has this, so a failure means that the toolchain is broken. */
#include <linux/string.h>

size_t probe(const char *text);
size_t probe(const char *text)
{
	return strlen(text);
}
