// SPDX-License-Identifier: GPL-2.0-only
/* No kernel has this, so success means that the compiler's errors get lost. */
int probe(void);
int probe(void)
{
	return hca_no_such_function();
}
