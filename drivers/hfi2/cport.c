// SPDX-License-Identifier: GPL-2.0-only
/* Our session with JKR's firmware: its start and end, and what the firmware asks of us. */
#include "cport.h"

#define WATCH_PERIOD	HZ

/* In a 16B header. */
#define L4_TYPE		8
#define L4_9B		0x00
#define L4_MANAGEMENT	0x08
#define L4_IB_LOCAL	0x09
#define L4_IB_GLOBAL	0x0a

bool hfi2_cport_has_connector(const struct hfi2_dev *dev, u8 port_num)
{
	switch (dev->pdev->subsystem_device) {
	case JKR_BOARD_DUAL:
	case JKR_BOARD_DUAL_SWAPPED:
		return true;
	case JKR_BOARD_SINGLE_SWAPPED:
		return port_num == 1;
	default:
		return port_num == 2;
	}
}

static int notify(struct hfi2_cport *cport, enum cport_opcode opcode, const void *payload,
		  size_t length)
{
	return hfi2_mailbox_send(cport, CPORT_HDR_REQUEST | CPORT_HDR_NO_REPLY |
				 FIELD_PREP(CPORT_HDR_OPCODE, opcode), payload, length);
}

/* The numbers beyond the ports' are those of their loopbacks. */
static struct hfi2_port *port_of(struct hfi2_cport *cport, const struct hfi2_message *request)
{
	unsigned int num = FIELD_GET(CPORT_HDR_PORT, request->header) & 7;
	struct hfi2_port *port;

	if (num > 2 * JKR_PORTS)
		return NULL;
	port = &cport->dev->ports[num ? (num - 1) % JKR_PORTS : 0];
	return port->vls ? port : NULL;
}

/* Until it has this, the firmware sends none of those traps again. */
static void repress(struct hfi2_cport *cport, u32 traps)
{
	struct cport_trap trap = { .traps = cpu_to_le32(traps) };

	notify(cport, CPORT_TRAP_REPRESS, &trap, sizeof(trap));
}

static enum cport_status on_trap(struct hfi2_cport *cport, struct hfi2_message *request)
{
	const struct cport_trap *trap = (void *)request->payload;
	u32 traps = le32_to_cpu(trap->traps);

	if (request->length < sizeof(*trap))
		return CPORT_BAD_STATE;
	repress(cport, traps);
	atomic_or(traps, &cport->repressed);
	if (traps & CPORT_TRAP_TOO_HOT)
		hfi2_fail_for_good(cport->dev, "the chip is too hot");
	if (traps & CPORT_TRAP_PORT_STATE)
		queue_work(cport->wq, &cport->refresh);
	return CPORT_OK;
}

static size_t mad_offset(const struct hfi2_message *request)
{
	if (FIELD_GET(CPORT_HDR_OPCODE, request->header) == CPORT_MAD_9B)
		return CPORT_MAD_OFFSET;

	switch (((const u8 *)request->payload)[L4_TYPE]) {
	case L4_9B:
		return CPORT_MAD_OFFSET;
	case L4_MANAGEMENT:
		return 16 + 8;
	case L4_IB_LOCAL:
	case L4_IB_GLOBAL:
		return 16 + 12 + 8;
	default:
		return SIZE_MAX;
	}
}

static enum cport_status on_mad(struct hfi2_port *port, struct hfi2_message *request)
{
	size_t offset = mad_offset(request);

	if (!port || offset > request->length)
		return CPORT_BAD_STATE;
	return hfi2_cport_learn(port, (u8 *)request->payload + offset, request->length - offset);
}

/* Leaves the reply's payload in the request. */
static enum cport_status handle(struct hfi2_cport *cport, struct hfi2_message *request)
{
	struct hfi2_port *port = port_of(cport, request);
	enum cport_status status = CPORT_UNSUPPORTED;

	switch (FIELD_GET(CPORT_HDR_OPCODE, request->header)) {
	case CPORT_PING:
		return CPORT_OK;
	case CPORT_MAD_9B:
	case CPORT_MAD_16B:
		return on_mad(port, request);
	case CPORT_TRAP:
		status = on_trap(cport, request);
		break;
	case CPORT_UMAD_9B:
		if (port)
			hfi2_cport_deliver(port, request->payload, request->length);
		status = port ? CPORT_OK : CPORT_BAD_STATE;
		break;
	}
	request->length = 0;
	return status;
}

static void serve(struct work_struct *work)
{
	struct hfi2_cport *cport = container_of(work, struct hfi2_cport, serve);
	const u64 repeated = CPORT_HDR_ID | CPORT_HDR_PORT | CPORT_HDR_OPCODE;
	struct hfi2_message *request;

	while ((request = hfi2_mailbox_next(cport))) {
		enum cport_status status = handle(cport, request);

		if (status)
			dev_warn_ratelimited(hfi2_device(cport->dev),
					     "refusing the firmware's request %#llx: status %u\n",
					     request->header, status);
		if (!(request->header & CPORT_HDR_NO_REPLY))
			hfi2_mailbox_send(cport, (request->header & repeated) |
					  FIELD_PREP(CPORT_HDR_STATUS, status),
					  request->payload, request->length);
		kfree(request);
	}
}

static void refresh(struct work_struct *work)
{
	struct hfi2_cport *cport = container_of(work, struct hfi2_cport, refresh);
	struct hfi2_dev *dev = cport->dev;

	WRITE_ONCE(cport->stale, false);
	for (int i = 0; i < dev->num_ports; i++)
		if (dev->ports[i].vls && hfi2_cport_refresh(&dev->ports[i]))
			WRITE_ONCE(cport->stale, true);
}

/*
 * Makes up for a lost interrupt, and for a refresh that has failed. A repress has no reply
 * to say whether it has, so each is sent twice.
 */
static void watch(struct work_struct *work)
{
	struct hfi2_cport *cport = container_of(to_delayed_work(work), struct hfi2_cport, watch);
	u32 traps = atomic_xchg(&cport->repressed, 0);

	hfi2_mailbox_poll(cport);
	if (traps)
		repress(cport, traps);
	if (READ_ONCE(cport->stale))
		queue_work(cport->wq, &cport->refresh);
	queue_delayed_work(cport->wq, &cport->watch, WATCH_PERIOD);
}

int hfi2_cport_init(struct hfi2_dev *dev)
{
	struct hfi2_cport *cport = kzalloc_obj(*cport);

	if (!cport)
		return -ENOMEM;
	cport->wq = alloc_workqueue("hfi2_%d_cport", WQ_UNBOUND, 0, dev->unit);
	if (!cport->wq) {
		kfree(cport);
		return -ENOMEM;
	}
	cport->dev = dev;
	hfi2_mailbox_init(cport);
	INIT_WORK(&cport->serve, serve);
	INIT_WORK(&cport->refresh, refresh);
	INIT_DELAYED_WORK(&cport->watch, watch);
	dev->mgmt.cport = cport;
	return 0;
}

static int end_session(struct hfi2_cport *cport)
{
	__le64 function = 0;

	return min(hfi2_mailbox_call(cport, CPORT_STOP, 0, &function, sizeof(function), 0), 0);
}

static int begin_session(struct hfi2_cport *cport)
{
	struct cport_start start = {
		.options = cpu_to_le16(CPORT_OPTION_BARE_METAL),
		.traps = cpu_to_le32(CPORT_TRAP_PORT_STATE | CPORT_TRAP_TOO_HOT),
	};
	int length;

	WRITE_ONCE(cport->in_session, true);
	length = hfi2_mailbox_call(cport, CPORT_START, 0, &start, sizeof(start), sizeof(start));
	if (length < 0)
		return length;
	if (!(le32_to_cpu(start.traps) & CPORT_TRAP_PORT_STATE))
		dev_warn(hfi2_device(cport->dev), "the firmware does not report link changes\n");
	return 0;
}

static int identify(struct hfi2_cport *cport)
{
	struct hfi2_dev *dev = cport->dev;
	struct cport_who who;
	u64 guid, version;
	int length;

	length = hfi2_mailbox_call(cport, CPORT_WHO, 0, &who, 0, sizeof(who));
	if (length != sizeof(who))
		return length < 0 ? length : -EPROTO;

	version = le64_to_cpu(who.version);
	dev->mgmt.version = HFI2_VERSION(FIELD_GET(CPORT_VERSION_MAJOR, version),
					 FIELD_GET(CPORT_VERSION_MINOR, version),
					 FIELD_GET(CPORT_VERSION_MAINTENANCE, version));
	guid = le64_to_cpu(who.node_guid);
	dev->mgmt.node_guid = cpu_to_be64(guid);
	for (int i = 0; i < dev->num_ports; i++) {
		u64p_replace_bits(&guid, i + 1, CPORT_GUID_PORT);
		dev->ports[i].guids[0] = cpu_to_be64(guid);
	}
	return 0;
}

int hfi2_cport_load(struct hfi2_cport *cport)
{
	int err;

	/* The ping restarts the numbering, and an earlier driver may have left its session. */
	hfi2_mailbox_open(cport);
	err = notify(cport, CPORT_PING, NULL, 0) ?: end_session(cport) ?: begin_session(cport);
	if (!err) {
		err = identify(cport);
		if (err)
			end_session(cport);
	}
	if (err) {
		dev_err(hfi2_device(cport->dev), "cannot start a session with the firmware: %d\n",
			err);
		hfi2_mailbox_close(cport);
	}
	return err;
}

void hfi2_cport_start(struct hfi2_cport *cport)
{
	queue_work(cport->wq, &cport->refresh);
	queue_delayed_work(cport->wq, &cport->watch, WATCH_PERIOD);
}

/* The links themselves end with the session, which must outlast our queues. */
void hfi2_cport_stop(struct hfi2_cport *cport)
{
	for (int i = 0; i < cport->dev->num_ports; i++) {
		struct hfi2_port *port = &cport->dev->ports[i];

		mutex_lock(&port->lock);
		cport->ports[i].stopped = true;
		hfi2_cport_port_down(port);
		mutex_unlock(&port->lock);
	}
	cancel_delayed_work_sync(&cport->watch);
}

void hfi2_cport_unload(struct hfi2_cport *cport)
{
	/* A probe that fails has not stopped us. No MAD may follow the end of the session. */
	hfi2_cport_stop(cport);
	flush_work(&cport->refresh);

	/* A session that stays keeps the links up, with nobody to take their packets. */
	if (end_session(cport))
		end_session(cport);
	hfi2_mailbox_close(cport);
}

void hfi2_cport_free(struct hfi2_cport *cport)
{
	destroy_workqueue(cport->wq);
	kfree(cport);
}
