/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory that a device may still access, when only its parent driver can stop it. */
#ifndef HCA_QUARANTINE_H
#define HCA_QUARANTINE_H

struct device;
struct hca_ring;
struct ib_umem;

void hca_quarantine(struct device *dev, struct ib_umem *umem, const struct hca_ring *ring);
void hca_quarantine_seal(struct device *dev);
unsigned int hca_quarantine_lift(struct device *dev);

#endif
