// SPDX-License-Identifier: GPL-2.0-only
/* The X722's interrupts. Vector 0 has the other causes, and registers of its own. */
#include "drivers/irdma/hw.h"
#include "drivers/irdma/hw_gen1.h"
#include "x722.h"

void x722_signal_other(void)
{
	u32 pending = port_reg_get(X722_OTHER_PENDING);

	port_reg_set(X722_OTHER_PENDING, pending | PORT_OTHER_INTERRUPTED);
	port_signal_vector(0);
}

/* The driver turns a cause off while it serves it. What comes meanwhile is not lost. */
void x722_other_enabled_written(u32 index, u32 value)
{
	if (port_reg_get(X722_OTHER_PENDING) & value & ~PORT_OTHER_INTERRUPTED)
		x722_signal_other();
}

/* Nor is the news of a reset, which has turned all causes off. */
void x722_first_vector_written(u32 index, u32 value)
{
	if (port_reg_get(X722_OTHER_PENDING) & PORT_OTHER_RESET)
		x722_signal_other();
	port_vector_written(0, value);
}

void x722_vector_written(u32 index, u32 value)
{
	port_vector_written(index + 1, value);
}

bool x722_vector_serves_rdma(u32 index)
{
	return port_vector_serves_rdma(index + 1);
}

static u32 chain_of(u32 vector)
{
	return port_reg_get(X722_CHAIN + (vector - 1) * sizeof(u32));
}

bool x722_chain_serves_rdma(u32 index)
{
	return field_get(IRDMA_GEN1_CHAIN_KIND, chain_of(index + 1)) == IRDMA_GEN1_CHAIN_CEQ;
}

void x722_chain_written(u32 index, u32 value)
{
	port_claim_vector(index + 1, x722_chain_serves_rdma(index));
}

/* No known driver puts a CEQ behind another queue, so the model follows no chain. */
static bool is_chained(u32 ceq)
{
	u32 cause = port_reg_get(X722_CEQ_CAUSE + ceq * sizeof(u32));
	u32 vector = field_get(IRDMA_CAUSE_VECTOR, cause);

	return vector && vector < PORT_VECTORS && x722_chain_serves_rdma(vector - 1) &&
	       field_get(IRDMA_GEN1_CHAIN_QUEUE, chain_of(vector)) == ceq &&
	       field_get(IRDMA_GEN1_CAUSE_NEXT_QUEUE, cause) == IRDMA_GEN1_CHAIN_END;
}

void x722_ceq_cause_written(u32 ceq, u32 value)
{
	if (value & IRDMA_CAUSE_ENABLE && !is_chained(ceq))
		violation("register-value", "CEQ %u is not the whole chain of its vector", ceq);
}

void x722_signal_ceq(u32 ceq)
{
	if (ceq < X722_CEQS && is_chained(ceq))
		port_signal(X722_CEQ_CAUSE + ceq * sizeof(u32));
}
