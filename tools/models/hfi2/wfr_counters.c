// SPDX-License-Identifier: GPL-2.0-only
/* WFR's counts of interrupts, and the errors and counts that only a request can bring about. */
#include "wfr.h"

#define EGRESS_ERR_ENGINE(n)		BIT_ULL(16 + (n))

void counters_interrupt(unsigned int source)
{
	/* Each kind of source ends where the next starts. */
	static const struct {
		unsigned int first, counter;
	} kinds[] = {
		{ WFR_IRQ_SEND_CREDIT, WFR_INT_CNT_SEND_CREDIT },
		{ WFR_IRQ_RECV_URGENT, WFR_INT_CNT_RECV_URGENT },
		{ WFR_IRQ_RECV_AVAIL, WFR_INT_CNT_RECV_AVAIL },
		{ WFR_IRQ_PBC, WFR_INT_CNT_OTHER },
		{ WFR_IRQ_SDMA_DONE, WFR_INT_CNT_SDMA },
		{ 0, WFR_INT_CNT_ERROR },
	};
	unsigned int i = 0;
	u64 *counter;

	while (source < kinds[i].first)
		i++;
	counter = reg_at(WFR_INT_COUNTER(kinds[i].counter));
	*counter = (u32)(*counter + 1);
}

void counters_engine_refused(unsigned int engine)
{
	error_raise_at(WFR_EGRESS_ERR, EGRESS_ERR_ENGINE(engine));
}

void counters_inject_error(struct request *request)
{
	static const char *const names[] = {
		"core", "receive", "misc", "pio", "sdma", "egress", "send", NULL
	};
	static const u32 registers[] = {
		HFI2_CORE_ERR, WFR_RECV_ERR, WFR_MISC_ERR, WFR_PIO_ERR, WFR_SDMA_ERR,
		WFR_EGRESS_ERR, WFR_SEND_ERR,
	};
	int block = request_choice(request, "block", names, REQUIRED);
	unsigned int bit = request_int(request, "bit", 0, 63, REQUIRED);

	if (request_valid(request))
		error_raise_at(registers[block], BIT_ULL(bit));
}

/* Returns the bits that a counter has, or 0 for any other register. */
static u64 counter_bits(u32 offset)
{
	static const struct {
		u32 first, count, stride;
		u64 bits;
	} runs[] = {
		{ WFR_CORE_COUNTER(0), WFR_CORE_COUNTERS, 8, UINT32_MAX },
		{ WFR_INT_COUNTER(0), WFR_INT_COUNTERS, 8, UINT32_MAX },
		{ WFR_RECV_COUNTER32(0), WFR_RECV_COUNTERS32, 8, UINT32_MAX },
		{ WFR_SEND_COUNTER32(0), WFR_SEND_COUNTERS32, 8, UINT32_MAX },
		{ WFR_SDMA_FETCHED, HFI2_SDMA_ENGINES, WFR_SDMA_STRIDE, UINT32_MAX },
		{ WFR_RC_OVERFLOWS, WFR_CONTEXTS, WFR_RC_STRIDE, UINT64_MAX },
		{ WFR_RECV_PACKETS, 2, 8, UINT64_MAX },
		{ WFR_SEND_PACKETS, WFR_SEND_COUNTERS64, 8, UINT64_MAX },
		{ WFR_CNT_UNCORRECTABLE, 9, 8, UINT64_MAX },
		{ WFR_CNT_RECV_FLOW_CONTROL, 64, 8, UINT64_MAX },
		{ WFR_LCB_CRC_ERRORS, 15, 8, UINT64_MAX },
		{ WFR_LCB_GOOD_TRANSFERS, 5, 8, UINT64_MAX },
		{ WFR_LCB_FLIT_CREDITS, 1, 8, UINT64_MAX },
		{ WFR_LCB_PAUSES, 3, 8, UINT64_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		u32 within = offset - runs[i].first;

		if (within % runs[i].stride == 0 && within / runs[i].stride < runs[i].count)
			return runs[i].bits;
	}
	return 0;
}

void counters_inject_count(struct request *request)
{
	u32 offset = request_int(request, "register", 0, WFR_BAR_BYTES - 1, REQUIRED);
	u64 amount = request_int(request, "amount", 1, UINT32_MAX, REQUIRED);
	u64 bits = counter_bits(offset);

	if (!request_valid(request))
		return;
	if (bits)
		*reg_at(offset) = (*reg_at(offset) + amount) & bits;
	else
		request_fail(request, "there is no counter at %#x", offset);
}
