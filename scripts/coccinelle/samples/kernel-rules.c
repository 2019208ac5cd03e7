// SPDX-License-Identifier: GPL-2.0-only
/* Checked along with the drivers, to show that the kernel's rules do report. */

void sample(void *buffer)
{
	if (buffer)
		kfree(buffer);
}
