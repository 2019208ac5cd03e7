/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Comes ahead of every mana file, from the command line. It sends doorbells and
 * calls of the RDMA core to fake_parent.c.
 */
#ifndef MANA_KUNIT_SEAM_H
#define MANA_KUNIT_SEAM_H

#include <linux/auxiliary_bus.h>
#include <linux/io.h>

#include "../common/seam.h"

void mana_fake_doorbell(u64 value, void __iomem *addr);
int mana_fake_register(struct ib_device *ibdev, const char *name, struct device *dma_device);

#undef writeq
#define writeq				mana_fake_doorbell
#define ib_register_device		mana_fake_register
#define ib_unregister_device(ibdev)	((void)(ibdev))

/* The driver gets no init function: the tests call its probe themselves. */
extern struct auxiliary_driver *const mana_fake_driver;

#undef module_auxiliary_driver
#define module_auxiliary_driver(driver) struct auxiliary_driver *const mana_fake_driver = &(driver)

#endif
