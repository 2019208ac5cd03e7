// SPDX-License-Identifier: GPL-2.0-only
/* Causes, and the vectors that they lead to. A vector masks itself when it fires. */
#include "e810.h"

#define CAUSE_VECTOR		GENMASK(10, 0)
#define CAUSE_ENABLED		BIT(30)

#define VECTOR_UNMASK		BIT(0)
#define VECTOR_TRIGGER		BIT(2)
#define VECTOR_KEEP_MASK	BIT(31)

static struct vector {
	bool unmasked;
	bool pending;
	bool serves_rdma;
} vectors[PORT_VECTORS];

static void fire(u32 number)
{
	struct vector *vector = &vectors[number];

	if (!vector->unmasked || !vector->pending)
		return;
	vector->unmasked = false;
	vector->pending = false;
	if (vector->serves_rdma)
		pci_interrupt(number);
	else
		pci_parent_interrupt(number);
}

void e810_signal(u32 cause_reg)
{
	u32 cause = port_reg_get(cause_reg), number = field_get(CAUSE_VECTOR, cause);

	if (!(cause & CAUSE_ENABLED) || number >= PORT_VECTORS)
		return;
	vectors[number].pending = true;
	fire(number);
}

void e810_signal_other(u32 bits)
{
	port_reg_set(E810_OTHER_PENDING, port_reg_get(E810_OTHER_PENDING) | bits);
	if (port_reg_get(E810_OTHER_ENABLED) & bits)
		e810_signal(E810_OTHER_CAUSE);
}

/* The Ethernet driver raises a cause itself, to look for time stamps after a reset. */
void e810_other_pending_written(u32 index, u32 value)
{
	e810_signal_other(value);
}

void port_signal_ceq(u32 ceq)
{
	if (ceq < E810_CEQS)
		e810_signal(E810_CEQ_CAUSE + ceq * sizeof(u32));
}

void port_signal_aeq(void)
{
	e810_signal(E810_AEQ_CAUSE);
}

void port_raise_alarm(enum port_alarm alarm)
{
	static const u32 bits[] = {
		[PORT_ALARM_HMC] = E810_OTHER_HMC,
		[PORT_ALARM_PUSH] = E810_OTHER_PUSH,
		[PORT_ALARM_CRITICAL] = E810_OTHER_CRITICAL,
	};

	e810_signal_other(bits[alarm]);
}

void e810_vector_written(u32 vector, u32 value)
{
	if (!(value & VECTOR_KEEP_MASK))
		vectors[vector].unmasked = value & VECTOR_UNMASK;
	if (value & VECTOR_TRIGGER)
		vectors[vector].pending = true;
	fire(vector);
}

/* A vector belongs to the driver that last led a cause to it. */
bool e810_vector_serves_rdma(u32 vector)
{
	return vectors[vector].serves_rdma;
}

static void claim(u32 cause, bool for_rdma)
{
	u32 number = field_get(CAUSE_VECTOR, cause);

	if (!(cause & CAUSE_ENABLED))
		return;
	if (number >= PORT_VECTORS)
		violation("register-value", "a cause is led to vector %u", number);
	else
		vectors[number].serves_rdma = for_rdma;
}

void e810_port_cause_written(u32 index, u32 value)
{
	claim(value, false);
}

void e810_rdma_cause_written(u32 index, u32 value)
{
	claim(value, true);
}

void e810_irq_reset(void)
{
	for (struct vector *vector = vectors; vector < vectors + PORT_VECTORS; vector++) {
		vector->unmasked = false;
		vector->pending = false;
	}
}
