/* SPDX-License-Identifier: GPL-2.0-only */
/* The control socket: one JSON object a line, each way. */
#ifndef CORE_CONTROL_H
#define CORE_CONTROL_H

void control_open(const char *path);
void control_close(void);

#endif
