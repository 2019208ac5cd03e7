// SPDX-License-Identifier: GPL-2.0-only
/* Causes, and the vectors that they lead to. A vector masks itself when it fires. */
#include "port.h"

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

void port_signal_vector(u32 vector)
{
	vectors[vector].pending = true;
	fire(vector);
}

void port_signal(u32 cause_reg)
{
	u32 cause = port_reg_get(cause_reg), number = field_get(CAUSE_VECTOR, cause);

	if (cause & CAUSE_ENABLED && number < PORT_VECTORS)
		port_signal_vector(number);
}

void port_signal_other(u32 bits)
{
	const struct port_chip *chip = port_chip();

	port_reg_set(chip->at.other_pending, port_reg_get(chip->at.other_pending) | bits);
	if (port_reg_get(chip->at.other_enabled) & bits)
		chip->signal_other();
}

void port_signal_ceq(u32 ceq)
{
	port_chip()->signal_ceq(ceq);
}

void port_signal_aeq(void)
{
	port_signal(port_chip()->at.aeq_cause);
}

void port_raise_alarm(enum port_alarm alarm)
{
	static const u32 bits[] = {
		[PORT_ALARM_HMC] = PORT_OTHER_HMC,
		[PORT_ALARM_PUSH] = PORT_OTHER_PUSH,
		[PORT_ALARM_CRITICAL] = PORT_OTHER_CRITICAL,
	};

	port_signal_other(bits[alarm]);
}

void port_vector_written(u32 vector, u32 value)
{
	if (!(value & VECTOR_KEEP_MASK))
		vectors[vector].unmasked = value & VECTOR_UNMASK;
	if (value & VECTOR_TRIGGER)
		vectors[vector].pending = true;
	fire(vector);
}

/* A vector belongs to the driver that last led a cause to it. */
bool port_vector_serves_rdma(u32 vector)
{
	return vectors[vector].serves_rdma;
}

void port_claim_vector(u32 vector, bool for_rdma)
{
	vectors[vector].serves_rdma = for_rdma;
}

static void claim(u32 cause, bool for_rdma)
{
	u32 number = field_get(CAUSE_VECTOR, cause);

	if (!(cause & CAUSE_ENABLED))
		return;
	if (number >= PORT_VECTORS)
		violation("register-value", "a cause is led to vector %u", number);
	else
		port_claim_vector(number, for_rdma);
}

void port_cause_written(u32 index, u32 value)
{
	claim(value, false);
}

void port_rdma_cause_written(u32 index, u32 value)
{
	claim(value, true);
}

void port_irq_reset(void)
{
	for (struct vector *vector = vectors; vector < vectors + PORT_VECTORS; vector++) {
		vector->unmasked = false;
		vector->pending = false;
	}
}
