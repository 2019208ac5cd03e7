/* SPDX-License-Identifier: GPL-2.0-only */
/* A vfio-user server for one client. The loop stops when that client leaves. */
#ifndef CORE_VFIO_H
#define CORE_VFIO_H

void vfio_open(const char *path);
void vfio_close(void);

/*
 * Serves the messages that have arrived. Register writes are posted, so call this
 * before acting on input that the guest may have caused after one of them.
 */
void vfio_catch_up(void);

#endif
