// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tells the subnet manager of changes and violations. One notice of each kind is kept, and
 * repeated until it is repressed, so a flood of bad packets costs neither memory nor traffic.
 */
#include "mgmt.h"

#define MIN_PAUSE	(HZ / 10)
#define MAX_PAUSE	(10 * HZ)
#define JKR_SENDS	16

enum kind {
	TRAP_MKEY,
	TRAP_PKEY,
	TRAP_CAPS,
	TRAP_DESCRIPTION,
	TRAP_SYSTEM_GUID,
	TRAP_KINDS
};

struct trap {
	__be64 tid;			/* 0: there is none */
	unsigned int sends;
	struct hfi2_notice notice;
};

struct hfi2_traps {
	struct hfi2_port *port;
	struct delayed_work work;
	/* Guards the rest, and is taken in interrupts. */
	spinlock_t lock;
	bool stopped;
	u64 last_tid;
	struct trap pending[TRAP_KINDS];
};

/* rdmavt destroys this handle with the agent. */
static struct ib_ah *route_to_manager(struct hfi2_port *port, struct ib_mad_agent *agent)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(agent->device, port->num) };
	struct rvt_ibport *rvp = &port->rvp;
	struct ib_ah *ah;

	rdma_ah_set_port_num(&attr, port->num);
	rdma_ah_set_dlid(&attr, READ_ONCE(rvp->sm_lid));
	rdma_ah_set_sl(&attr, READ_ONCE(rvp->sm_sl));
	if (rvp->sm_ah)
		return rdma_modify_ah(&rvp->sm_ah->ibah, &attr) ? NULL : &rvp->sm_ah->ibah;

	ah = rdma_create_ah(agent->qp->pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return NULL;
	rvp->sm_ah = ibah_to_rvtah(ah);
	return ah;
}

/* A failure is like a loss on the way. */
static void send_trap(struct hfi2_port *port, const struct trap *trap)
{
	int pkey_index = hfi2_port_find_pkey(port, HFI2_PKEY_LIMITED_MGMT);
	struct ib_mad_agent *agent = READ_ONCE(port->rvp.send_agent);
	struct ib_mad_send_buf *buffer;
	struct opa_smp *smp;
	struct ib_ah *ah;

	ah = agent && pkey_index >= 0 ? route_to_manager(port, agent) : NULL;
	if (!ah)
		return;
	buffer = ib_create_send_mad(agent, READ_ONCE(port->sm_trap_qp), pkey_index, 0,
				    IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA, GFP_KERNEL,
				    OPA_MGMT_BASE_VERSION);
	if (IS_ERR(buffer))
		return;

	buffer->ah = ah;
	smp = buffer->mad;
	smp->base_version = OPA_MGMT_BASE_VERSION;
	smp->class_version = OPA_SM_CLASS_VERSION;
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	smp->method = IB_MGMT_METHOD_TRAP;
	smp->attr_id = IB_SMP_ATTR_NOTICE;
	smp->tid = trap->tid;
	memcpy(smp->route.lid.data, &trap->notice, sizeof(trap->notice));
	if (ib_post_send_mad(buffer, NULL))
		ib_free_send_mad(buffer);
}

static unsigned long pause_of(const struct hfi2_port *port)
{
	unsigned long pause = nsecs_to_jiffies(4096ULL << READ_ONCE(port->rvp.subnet_timeout));

	return clamp_t(unsigned long, pause, MIN_PAUSE, MAX_PAUSE);
}

/*
 * On JKR a repress goes to the firmware, which may not hand it on. Steering it to the host
 * instead would keep it from any trap of the firmware's own.
 */
static bool is_spent(const struct hfi2_port *port, const struct trap *trap)
{
	switch (port->dev->chip) {
	case HFI2_WFR:
		break;
	case HFI2_JKR:
		return trap->sends >= JKR_SENDS;
	}
	return false;
}

static void send_pending(struct work_struct *work)
{
	struct hfi2_traps *traps = container_of(to_delayed_work(work), struct hfi2_traps, work);
	struct hfi2_port *port = traps->port;
	struct trap trap;

	for (int kind = 0; kind < TRAP_KINDS; kind++) {
		struct trap *pending = &traps->pending[kind];

		spin_lock_irq(&traps->lock);
		/* A manager looks at everything when the port comes back. */
		if (traps->stopped || READ_ONCE(port->state) != IB_PORT_ACTIVE ||
		    is_spent(port, pending))
			pending->tid = 0;
		pending->sends++;
		trap = *pending;
		if (trap.tid)
			queue_delayed_work(system_long_wq, &traps->work, pause_of(port));
		spin_unlock_irq(&traps->lock);

		if (trap.tid)
			send_trap(port, &trap);
	}
}

/* The first violation is the one to report, but of a change it is the last. */
static void raise_trap(struct hfi2_port *port, enum kind kind, __be16 number,
		       struct hfi2_notice *notice)
{
	bool is_violation = kind == TRAP_MKEY || kind == TRAP_PKEY;
	struct hfi2_traps *traps = port->traps;
	struct trap *trap = &traps->pending[kind];
	unsigned long flags;

	if (READ_ONCE(port->state) != IB_PORT_ACTIVE)
		return;
	notice->type = is_violation ? IB_NOTICE_TYPE_SECURITY : IB_NOTICE_TYPE_INFO;
	notice->producer = IB_NOTICE_PROD_CA;
	notice->number = number;
	notice->issuer_lid = cpu_to_be32(READ_ONCE(port->lid));

	spin_lock_irqsave(&traps->lock, flags);
	if (!traps->stopped && !(is_violation && trap->tid)) {
		trap->tid = cpu_to_be64(++traps->last_tid);
		trap->sends = 0;
		trap->notice = *notice;
		/* The work may be waiting to repeat another. */
		mod_delayed_work(system_long_wq, &traps->work, 0);
	}
	spin_unlock_irqrestore(&traps->lock, flags);
}

void hfi2_trap_repress(struct hfi2_port *port, __be64 tid)
{
	struct hfi2_traps *traps = port->traps;
	unsigned long flags;

	spin_lock_irqsave(&traps->lock, flags);
	for (int kind = 0; kind < TRAP_KINDS; kind++)
		if (traps->pending[kind].tid == tid)
			traps->pending[kind].tid = 0;
	spin_unlock_irqrestore(&traps->lock, flags);
}

static void raise_change(struct hfi2_port *port, enum kind kind, u16 changes)
{
	struct hfi2_notice notice = {};

	notice.caps.lid = cpu_to_be32(READ_ONCE(port->lid));
	notice.caps.caps = cpu_to_be32(port->rvp.port_cap_flags);
	notice.caps.caps3 = cpu_to_be16(port->rvp.port_cap3_flags);
	notice.caps.changes = cpu_to_be16(changes);
	raise_trap(port, kind, IB_NOTICE_TRAP_CAP_MASK_CHG, &notice);
}

void hfi2_trap_caps(struct hfi2_port *port)
{
	raise_change(port, TRAP_CAPS, 0);
}

void hfi2_trap_description(struct hfi2_port *port)
{
	raise_change(port, TRAP_DESCRIPTION, IB_NOTICE_TRAP_NODE_DESC_CHG);
}

void hfi2_trap_system_guid(struct hfi2_port *port)
{
	struct hfi2_notice notice = {};

	notice.system.guid = port->dev->rdi.dparms.props.sys_image_guid;
	notice.system.lid = cpu_to_be32(READ_ONCE(port->lid));
	raise_trap(port, TRAP_SYSTEM_GUID, IB_NOTICE_TRAP_SYS_GUID_CHG, &notice);
}

/* Of an SMP in InfiniBand's format, only the header and the key are read. */
void hfi2_trap_bad_mkey(struct hfi2_port *port, const struct opa_smp *smp)
{
	struct hfi2_notice notice = {};
	u8 hops = min_t(u8, smp->hop_cnt, sizeof(notice.mkey.path));

	notice.mkey.lid = cpu_to_be32(READ_ONCE(port->lid));
	notice.mkey.method = smp->method;
	notice.mkey.id = smp->attr_id;
	notice.mkey.modifier = smp->attr_mod;
	notice.mkey.key = smp->mkey;
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE &&
	    smp->base_version == OPA_MGMT_BASE_VERSION) {
		notice.mkey.dr_slid = smp->route.dr.dr_slid;
		notice.mkey.hops = IB_NOTICE_TRAP_DR_NOTICE | hops |
				   (hops < smp->hop_cnt ? IB_NOTICE_TRAP_DR_TRUNC : 0);
		memcpy(notice.mkey.path, smp->route.dr.return_path, hops);
	}
	raise_trap(port, TRAP_MKEY, IB_NOTICE_TRAP_BAD_MKEY, &notice);
}

void hfi2_trap_bad_pkey(struct hfi2_port *port, u16 pkey, u8 sl, u32 src_qp, u32 dest_qp,
			u32 slid, u32 dlid)
{
	struct hfi2_notice notice = {};

	notice.pkey.slid = cpu_to_be32(slid);
	notice.pkey.dlid = cpu_to_be32(dlid);
	notice.pkey.key = cpu_to_be32(pkey);
	notice.pkey.sl = sl << 3;
	notice.pkey.src_qp = cpu_to_be32(src_qp);
	notice.pkey.dest_qp = cpu_to_be32(dest_qp);
	raise_trap(port, TRAP_PKEY, IB_NOTICE_TRAP_BAD_PKEY, &notice);
}

int hfi2_traps_init(struct hfi2_port *port)
{
	struct hfi2_traps *traps = kzalloc_obj(*traps);

	if (!traps)
		return -ENOMEM;
	traps->port = port;
	spin_lock_init(&traps->lock);
	INIT_DELAYED_WORK(&traps->work, send_pending);
	port->traps = traps;
	return 0;
}

void hfi2_traps_stop(struct hfi2_port *port)
{
	spin_lock_irq(&port->traps->lock);
	port->traps->stopped = true;
	spin_unlock_irq(&port->traps->lock);
	cancel_delayed_work_sync(&port->traps->work);
}

void hfi2_traps_free(struct hfi2_port *port)
{
	if (port->traps)
		hfi2_traps_stop(port);
	kfree(port->traps);
}
