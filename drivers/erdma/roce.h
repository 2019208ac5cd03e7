/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ERDMA_ROCE_H
#define ERDMA_ROCE_H

struct erdma_dev;

void erdma_roce_add(struct erdma_dev *dev);

#endif
