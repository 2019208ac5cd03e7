// SPDX-License-Identifier: GPL-2.0-only
/* MADs to and from JKR's firmware, and the copy of each port's state that we keep from them. */
#include <rdma/ib_hdrs.h>

#include "cport.h"
#include "qp.h"

#define MAX_TRIES	4

struct packet {
	u8 headers[CPORT_MAD_SOURCE_QP_OFFSET];
	__be32 source_qp;
	u8 mad[sizeof(struct opa_mad)];
};

static_assert(offsetof(struct packet, mad) == CPORT_MAD_OFFSET);

/* Replaces @mad with the agent's answer, and returns its length: 0 if it has none. */
int hfi2_cport_ask(struct hfi2_port *port, void *mad, size_t length, size_t room)
{
	struct packet *packet = kzalloc_obj(*packet);
	int result;

	if (!packet)
		return -ENOMEM;
	packet->source_qp = cpu_to_be32(CPORT_MAD_SOURCE_QP);
	memcpy(packet->mad, mad, length);
	result = hfi2_mailbox_call(port->dev->mgmt.cport, CPORT_MAD_9B, port->num, packet,
				   min_t(size_t, CPORT_MAD_OFFSET + length, CPORT_MAD_MAX),
				   CPORT_MAD_OFFSET + room);
	if (result >= CPORT_MAD_OFFSET + (int)sizeof(struct ib_mad_hdr)) {
		result -= CPORT_MAD_OFFSET;
		memcpy_and_pad(mad, room, packet->mad, result, 0);
	} else if (result >= 0) {
		result = result == CPORT_MAD_OFFSET ? 0 : -EPROTO;
	}
	kfree(packet);
	return result;
}

static struct hfi2_port_copy *copy_of(struct hfi2_port *port)
{
	return &port->dev->mgmt.cport->ports[port->num - 1];
}

void hfi2_cport_port_down(struct hfi2_port *port)
{
	if (port->state == IB_PORT_DOWN)
		return;
	hfi2_port_count(port, HFI2_PORT_LINK_DOWNED);
	hfi2_port_set_state(port, IB_PORT_DOWN);
	hfi2_chip_link_down(port);
	hfi2_port_allow_mgmt(port, false);
}

static void copy_choice(struct hfi2_link_choice *choice, __be16 supported, __be16 enabled,
			__be16 active)
{
	choice->supported = be16_to_cpu(supported);
	choice->enabled = be16_to_cpu(enabled);
	WRITE_ONCE(choice->active, be16_to_cpu(active));
}

static enum cport_status copy_port_info(struct hfi2_port *port, const struct opa_port_info *info)
{
	u8 states = info->port_states.portphysstate_portstate;
	u8 phys_state = FIELD_GET(OPA_PI_MASK_PORT_PHYSICAL_STATE, states);
	u8 state = FIELD_GET(OPA_PI_MASK_PORT_STATE, states);

	if (state < IB_PORT_DOWN || state > IB_PORT_ACTIVE)
		return CPORT_BAD_STATE;
	/* Only a new link has a lower state, though we may not have seen the old one end. */
	if (state < port->state)
		hfi2_cport_port_down(port);

	WRITE_ONCE(port->phys_state, phys_state);
	port->neighbor_type = info->port_neigh_mode & OPA_PI_MASK_NEIGH_NODE_TYPE;
	copy_choice(&port->width, info->link_width.supported, info->link_width.enabled,
		    info->link_width.active);
	copy_choice(&port->speed, info->link_speed.supported, info->link_speed.enabled,
		    info->link_speed.active);
	hfi2_port_set_addresses(port, info);
	hfi2_port_set_mtus(port, info);

	if (port->state == IB_PORT_DOWN && state != IB_PORT_DOWN) {
		if (info->port_neigh_mode & OPA_PI_MASK_NEIGH_MGMT_ALLOWED)
			hfi2_port_allow_mgmt(port, true);
		hfi2_chip_link_up(port);
	}
	hfi2_port_set_state(port, state);
	return CPORT_OK;
}

/* Returns -EAGAIN if a Set has overtaken the answer. */
static int try_refresh(struct hfi2_port *port, struct opa_smp *smp)
{
	struct hfi2_port_copy *copy = copy_of(port);
	const size_t head = offsetof(struct opa_smp, route.dr.data);
	unsigned int changes;
	bool stopped;
	int result;

	memset(smp, 0, head);
	smp->base_version = OPA_MGMT_BASE_VERSION;
	smp->class_version = OPA_SM_CLASS_VERSION;
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	smp->method = IB_MGMT_METHOD_GET;
	smp->attr_id = OPA_ATTRIB_ID_PORT_INFO;
	smp->attr_mod = cpu_to_be32(FIELD_PREP(HFI2_MOD_COUNT, 1) | port->num);

	mutex_lock(&port->lock);
	changes = copy->changes;
	stopped = copy->stopped;
	mutex_unlock(&port->lock);
	if (stopped)
		return 0;

	result = hfi2_cport_ask(port, smp, head, sizeof(*smp));
	if (result < 0)
		return result;
	if (result < head + sizeof(struct opa_port_info) || smp->status & ~IB_SMP_DIRECTION)
		return -EPROTO;

	mutex_lock(&port->lock);
	result = changes == copy->changes ? 0 : -EAGAIN;
	if (!result && !copy->stopped && copy_port_info(port, (void *)smp->route.dr.data))
		result = -EPROTO;
	mutex_unlock(&port->lock);
	return result;
}

int hfi2_cport_refresh(struct hfi2_port *port)
{
	struct opa_smp *smp = kzalloc_obj(*smp);
	int err = smp ? -EAGAIN : -ENOMEM;

	for (int tries = 0; err == -EAGAIN && tries < MAX_TRIES; tries++)
		err = try_refresh(port, smp);
	kfree(smp);
	if (err && err != -EAGAIN && err != -ENODEV)
		dev_warn_ratelimited(hfi2_device(port->dev), "cannot query port %u: %d\n",
				     port->num, err);
	return err;
}

static enum cport_status copy_set_port_info(struct hfi2_port *port,
					    const struct opa_port_info *info)
{
	enum cport_status status = copy_port_info(port, info);

	if (status)
		return status;
	copy_of(port)->changes++;
	hfi2_port_set_security(port, info);
	if (info->clientrereg_subnettimeout & OPA_PI_MASK_CLIENT_REREGISTER)
		hfi2_port_event(port, IB_EVENT_CLIENT_REREGISTER);
	return CPORT_OK;
}

static enum cport_status copy_pkeys(const struct hfi2_smp_call *call)
{
	u32 first = FIELD_GET(HFI2_MOD_PKEY_BLOCK, call->modifier) * OPA_PARTITION_TABLE_BLK_SIZE;
	u32 count = FIELD_GET(HFI2_MOD_COUNT, call->modifier) * OPA_PARTITION_TABLE_BLK_SIZE;

	if (count * sizeof(__be16) > call->room || first + count > call->port->num_pkeys)
		return CPORT_BAD_STATE;
	hfi2_port_set_pkeys(call->port, first, call->data, count);
	return CPORT_OK;
}

static enum cport_status copy_set(const struct hfi2_smp_call *call)
{
	switch (call->id) {
	case OPA_ATTRIB_ID_PORT_INFO:
		if (call->room < sizeof(struct opa_port_info))
			return CPORT_BAD_STATE;
		return copy_set_port_info(call->port, call->data);
	case OPA_ATTRIB_ID_PARTITION_TABLE:
		return copy_pkeys(call);
	case OPA_ATTRIB_ID_SL_TO_SC_MAP:
	case OPA_ATTRIB_ID_SC_TO_SL_MAP:
	case OPA_ATTRIB_ID_SC_TO_VLT_MAP:
		if (call->room < OPA_MAX_SCS)
			return CPORT_BAD_STATE;
		hfi2_port_set_map(call->port, call->id, call->data);
		return CPORT_OK;
	default:
		return CPORT_OK;
	}
}

static enum cport_status put(const struct hfi2_smp_call *call, size_t offset, const void *value,
			     size_t size)
{
	if (offset + size > call->room)
		return CPORT_BAD_STATE;
	memcpy(call->data + offset, value, size);
	return CPORT_OK;
}

static enum cport_status learn_smp(struct hfi2_port *port, struct opa_smp *smp, size_t length)
{
	bool is_opa = smp->base_version == OPA_MGMT_BASE_VERSION;
	size_t head = is_opa ? opa_get_smp_header_size(smp) : offsetof(struct ib_smp, data);
	struct hfi2_smp_call call = {
		.port = port,
		.id = smp->attr_id,
		.modifier = be32_to_cpu(smp->attr_mod),
		.data = (void *)smp + head,
		.room = length - head,
	};
	struct hfi2_dev *dev = port->dev;
	enum cport_status status = CPORT_OK;

	if (length < head)
		return CPORT_BAD_STATE;
	if (smp->status & ~IB_SMP_DIRECTION)
		return CPORT_OK;

	if (call.id == OPA_ATTRIB_ID_NODE_DESCRIPTION)
		return put(&call, 0, dev->rdi.ibdev.node_desc, IB_DEVICE_NODE_DESC_MAX);
	if (call.id == OPA_ATTRIB_ID_NODE_INFO) {
		/* A manager can ask before the device is registered. */
		__be64 guid = dev->rdi.dparms.props.sys_image_guid ?: dev->mgmt.node_guid;

		return put(&call, is_opa ? offsetof(struct opa_node_info, system_image_guid) :
					   offsetof(struct ib_node_info, sys_guid),
			   &guid, sizeof(guid));
	}

	mutex_lock(&port->lock);
	if (is_opa && smp->method == IB_MGMT_METHOD_SET && !copy_of(port)->stopped)
		status = copy_set(&call);
	mutex_unlock(&port->lock);
	return status;
}

/* The firmware shows us each answer of its agent. We add what only the host knows. */
enum cport_status hfi2_cport_learn(struct hfi2_port *port, void *mad, size_t length)
{
	enum cport_status status = CPORT_OK;
	struct ib_mad_hdr *head = mad;

	if (length < sizeof(*head))
		return CPORT_BAD_STATE;
	if (head->method != IB_MGMT_METHOD_GET && head->method != IB_MGMT_METHOD_SET)
		return CPORT_OK;

	if (head->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	    head->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		status = learn_smp(port, mad, length);
	head->method = IB_MGMT_METHOD_GET_RESP;
	return status;
}

static bool complete_on(struct rvt_qp *qp, struct ib_wc *wc, void *mad, size_t length)
{
	if (!(ib_rvt_state_ops[qp->state] & RVT_PROCESS_RECV_OK) ||
	    hfi2_take_receive(qp, false) != HFI2_ACCEPTED || wc->byte_len > qp->r_len)
		return false;

	rvt_skip_sge(&qp->r_sge, sizeof(struct ib_grh), true);
	rvt_copy_sge(qp, &qp->r_sge, mad, length, true, false);
	rvt_put_ss(&qp->r_sge);
	clear_bit(RVT_R_WRID_VALID, &qp->r_aflags);

	wc->wr_id = qp->r_wr_id;
	wc->qp = &qp->ibqp;
	return rvt_cq_enter(ibcq_to_rvtcq(qp->ibqp.recv_cq), wc, false);
}

/* Gives a manager on this host a 9B packet of the firmware's, as if it had come to QP0. */
void hfi2_cport_deliver(struct hfi2_port *port, void *packet, size_t length)
{
	struct ib_header *header = packet;
	int pkey_index = hfi2_port_find_pkey(port, ib_bth_get_pkey(&header->u.oth));
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.vendor_err = HFI2_FROM_FIRMWARE,
		.byte_len = sizeof(struct ib_grh) + length - CPORT_MAD_OFFSET,
		.pkey_index = max(pkey_index, 0),
		.slid = ib_get_slid(header),
		.dlid_path_bits = ib_get_dlid(header) & (BIT(READ_ONCE(port->lmc)) - 1),
		.sl = READ_ONCE(port->sc_to_sl[HFI2_PORT_SC15]),
		.port_num = port->num,
	};
	bool delivered = false;
	struct rvt_qp *qp;

	rcu_read_lock();
	qp = rcu_dereference(port->rvp.qp[0]);
	if (qp && length >= CPORT_MAD_OFFSET + sizeof(struct ib_mad_hdr)) {
		spin_lock_irq(&qp->r_lock);
		delivered = complete_on(qp, &wc, packet + CPORT_MAD_OFFSET,
					length - CPORT_MAD_OFFSET);
		spin_unlock_irq(&qp->r_lock);
	}
	rcu_read_unlock();

	if (!delivered)
		port->rvp.n_vl15_dropped++;
}
