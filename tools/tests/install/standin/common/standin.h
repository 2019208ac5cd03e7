/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef STANDIN_H
#define STANDIN_H

int hca_standin(void);

#endif
