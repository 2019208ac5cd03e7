/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HCA_VERSION_H
#define HCA_VERSION_H

const char *hca_version(void);

#endif
