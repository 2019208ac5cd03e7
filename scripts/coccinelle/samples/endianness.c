// SPDX-License-Identifier: GPL-2.0-only
/* For sparse, which has to get through the RDMA headers and still see this. */
#include <rdma/ib_verbs.h>

u32 sample_immediate(const struct ib_wc *wc);
u32 sample_immediate(const struct ib_wc *wc)
{
	return wc->ex.imm_data; /* bad */
}
