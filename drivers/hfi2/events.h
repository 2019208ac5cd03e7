/* SPDX-License-Identifier: GPL-2.0-only */
/* What the driver counts for a whole device, away from the common path of a packet. */
#ifndef HFI2_EVENTS_H
#define HFI2_EVENTS_H

#include <linux/atomic.h>

#include "hw.h"

enum hfi2_dev_event {
	HFI2_DEV_GENERAL_IRQ,		/* the first vector has interrupted */
	HFI2_DEV_ERROR_IRQ,		/* a block, a context or an engine had errors to report */
	HFI2_DEV_FAULT,			/* those of a block were not about a packet */
	HFI2_DEV_REFUSAL,		/* a packet has failed a check on its way out */
	HFI2_DEV_PIO_FULL,		/* these four are waits of a sender */
	HFI2_DEV_PIO_DRAIN,
	HFI2_DEV_SDMA_HEADERS,
	HFI2_DEV_LONG_BURST,
	HFI2_DEV_FULL_BATCH,		/* of arrivals */
	HFI2_DEV_LOST_ENTRY,		/* of a header queue; it never got valid flags */
	HFI2_DEV_BAD_LENGTH,		/* these two are WFR's flags on an arrival */
	HFI2_DEV_NO_BUFFER,
	HFI2_DEV_ENGINE_ERROR,		/* plus the engine */
	HFI2_DEV_EVENTS = HFI2_DEV_ENGINE_ERROR + HFI2_SDMA_ENGINES
};

/* Error registers, by what their bits mean. */
enum hfi2_error_kind {
	HFI2_ERRORS_UNKNOWN,		/* those of JKR's blocks */
	HFI2_ERRORS_CORE,
	HFI2_ERRORS_RECV,
	HFI2_ERRORS_MISC,
	HFI2_ERRORS_PIO,
	HFI2_ERRORS_SDMA,
	HFI2_ERRORS_EGRESS,
	HFI2_ERRORS_SEND,
	HFI2_ERRORS_CONTEXT,		/* these two are alike on both chips */
	HFI2_ERRORS_ENGINE,
	HFI2_ERROR_KINDS
};

struct hfi2_events {
	atomic64_t counts[HFI2_DEV_EVENTS];
	atomic64_t errors[HFI2_ERROR_KINDS][BITS_PER_TYPE(u64)];
};

/* Both work in any context. */
static inline void hfi2_count(struct hfi2_events *events, enum hfi2_dev_event event)
{
	atomic64_inc(&events->counts[event]);
}

static inline void hfi2_count_errors(struct hfi2_events *events, enum hfi2_error_kind kind,
				     u64 bits)
{
	for (; bits; bits &= bits - 1)
		atomic64_inc(&events->errors[kind][__ffs64(bits)]);
}

#endif
