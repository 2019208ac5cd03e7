// SPDX-License-Identifier: GPL-2.0-only
/*
 * The link between two models. Each end sends its whole status whenever that changes,
 * and follows the other's, so either may start late, leave or come back.
 */
#include "core/net.h"
#include "drivers/hfi2/hw_wfr.h"
#include "hfi2.h"

#define ETHER_TYPE			0x88b5	/* for local experiments */
#define POLL_MS				20
#define PARTNER_GUID_BIT		BIT_ULL(31)

enum kind { KIND_STATUS, KIND_IDLE, KIND_PACKET };

#define FLAG_SC4			BIT(0)	/* of a packet */
#define FLAG_BYPASS			BIT(1)
#define FLAG_ASK			BIT(0)	/* of a status: answer with yours */
#define FLAG_PAUSE			BIT(1)

struct frame_head {
	u8 addresses[2 * MAC_LEN];
	__be16 type;
	u8 kind, flags;
	u8 vl, unused[3];
};

/* It has no padding, and is little-endian. */
struct status {
	__le64 guid;
	__le32 phy, fabric, width, device;
	u8 phase, number, reason, unused[5];
};

struct port ports[MAX_PORTS];

static struct {
	struct status status;
	bool paused;		/* it has asked us to hold our data */
} neighbour;

static bool unplugged, darkened, pausing, built_in;
static u8 own_reason;

static struct port *wired(void)
{
	return &ports[chip->wired_port];
}

static void send_frame(enum kind kind, u8 flags, u8 vl, const void *body, size_t len)
{
	static u8 frame[sizeof(struct frame_head) + MAX_PACKET];
	struct frame_head head = { .type = htobe16(ETHER_TYPE), kind, flags, vl };

	memset(head.addresses, 0xff, MAC_LEN);
	store_be(head.addresses + MAC_LEN, MAC_LEN, node_guid);
	head.addresses[MAC_LEN] = 2;
	memcpy(frame, &head, sizeof(head));
	memcpy(frame + sizeof(head), body, len);
	if (kind == KIND_PACKET)
		net_send(frame, sizeof(head) + len);
	else
		net_signal(frame, sizeof(head) + len);
}

static bool cable_passes(void)
{
	return !unplugged && !darkened && !fault_link_down();
}

static struct status own_status(void)
{
	const struct offer *offer = &wired()->local;

	return (struct status){
		htole64(offer->guid), htole32(offer->phy), htole32(offer->fabric),
		htole32(offer->width), htole32(offer->device), wired()->phase, offer->number,
		own_reason,
	};
}

static void send_status(u8 flags)
{
	struct status status = {};

	if (cable_passes() && !built_in)
		status = own_status();
	send_frame(KIND_STATUS, flags | (pausing ? FLAG_PAUSE : 0), 0, &status, sizeof(status));
}

static void enter(struct port *port, enum phase phase)
{
	static const char *const names[] = { "off", "polling", "verify", "ready", "up" };
	json_object *record = trace_begin("link", names[phase]);

	trace_id(record, "port", port->index);
	trace_end(record);
	count("link", names[phase]);
	port->phase = phase;
	port->state = phase == PHASE_UP ? HFI2_LINK_INIT : HFI2_LINK_DOWN;
	if (port == wired())
		send_status(0);
	egress_kick();
}

/* The built-in partner is the port's mirror image. */
static struct status heard_status(void)
{
	struct status status = neighbour.status;

	if (built_in) {
		status = own_status();
		status.guid ^= htole64(PARTNER_GUID_BIT);
	}
	return cable_passes() ? status : (struct status){};
}

static void train(struct timer *timer)
{
	struct port *port = wired();
	struct status heard;

	if (port->phase == PHASE_POLLING && built_in != settings.built_in_partner) {
		built_in = settings.built_in_partner;
		send_status(0);
	}
	heard = heard_status();

	if (port->phase == PHASE_UP && heard.phase < PHASE_READY) {
		port->remote_reason = heard.reason;
		enter(port, PHASE_OFF);
	} else if (port->phase == PHASE_READY && heard.phase >= PHASE_READY) {
		enter(port, PHASE_UP);
	} else if (port->phase == PHASE_POLLING && heard.phase != PHASE_OFF &&
		   heard.phase != PHASE_UP && !frozen()) {
		/* Real training takes seconds, and drivers count on that to end a freeze. */
		port->remote = (struct offer){
			le64toh(heard.guid), le32toh(heard.phy), le32toh(heard.fabric),
			le32toh(heard.width), le32toh(heard.device), heard.number,
		};
		enter(port, PHASE_VERIFY);
	} else {
		if (port->phase == PHASE_POLLING)
			timer_set(timer, loop_now() + POLL_MS * NS_PER_MS);
		return;
	}
	chip->phase_changed(port);
}

static struct timer trainer = { .expired = train };

void port_poll(struct port *port)
{
	port_stop(port, 0);
	enter(port, PHASE_POLLING);
	timer_set(&trainer, loop_now() + POLL_MS * NS_PER_MS);
}

void port_accept(struct port *port)
{
	if (port->phase != PHASE_VERIFY)
		return;
	enter(port, PHASE_READY);
	timer_set(&trainer, 0);
}

void port_stop(struct port *port, u8 reason)
{
	if (port == wired())
		own_reason = reason;
	if (port->phase != PHASE_OFF)
		enter(port, PHASE_OFF);
}

void port_send_idle(struct port *port, u64 message)
{
	__le64 body = htole64(message);

	if (port->phase != PHASE_UP)
		return;
	if (built_in)
		chip->idle_message(port, message);
	else
		send_frame(KIND_IDLE, 0, 0, &body, sizeof(body));
}

void port_transmit(const struct packet *packet)
{
	u8 flags = (packet->sc4 ? FLAG_SC4 : 0) | (packet->bypass ? FLAG_BYPASS : 0);

	if (packet->loopback) {
		ingress_receive(packet);
		return;
	}
	if (ports[packet->port].phase != PHASE_UP || packet->len > MAX_PACKET)
		return;
	chip->tally(TALLY_SENT, packet);
	count("packets", "sent");
	if (!built_in)
		send_frame(KIND_PACKET, flags, packet->vl, packet->data, packet->len);
}

bool port_congested(const struct port *port)
{
	return !built_in && (neighbour.paused || !net_wire_ready());
}

void port_pause_neighbour(bool pause)
{
	if (pause == pausing)
		return;
	pausing = pause;
	send_status(0);
}

void port_carrier_changed(void)
{
	memset(&neighbour, 0, sizeof(neighbour));
	send_status(FLAG_ASK);
	train(&trainer);
}

void port_plug(bool plugged)
{
	if (unplugged == plugged) {
		unplugged = !plugged;
		port_carrier_changed();
	}
}

void port_darken(bool dark)
{
	if (darkened != dark) {
		darkened = dark;
		port_carrier_changed();
	}
}

static void take_status(u8 flags, const u8 *body)
{
	memcpy(&neighbour.status, body, sizeof(neighbour.status));
	neighbour.paused = flags & FLAG_PAUSE;
	if (flags & FLAG_ASK)
		send_status(0);
	/* At once, so that a packet behind this frame finds the link as its sender did. */
	if (wired()->phase != PHASE_POLLING)
		train(&trainer);
	egress_kick();
}

static bool take_traffic(const struct frame_head *head, const u8 *body, size_t len)
{
	struct packet packet = {
		body, len, chip->wired_port, head->vl, .sc4 = head->flags & FLAG_SC4,
		.bypass = head->flags & FLAG_BYPASS,
	};

	if (wired()->phase != PHASE_UP || built_in)
		count("packets", "dropped_link_not_up");
	else if (head->kind == KIND_IDLE && len == sizeof(u64))
		chip->idle_message(wired(), load_le(body, len));
	else if (head->kind == KIND_PACKET && len >= MIN_PACKET && !(len % 4) &&
		 packet_bytes(&packet) <= MAX_PACKET &&
		 (head->vl < HFI2_DATA_VLS || head->vl == HFI2_MGMT_VL))
		ingress_receive(&packet);
	else
		return false;
	return true;
}

static bool take_frame(const u8 *frame, size_t len)
{
	struct frame_head head;

	if (len < sizeof(head))
		return false;
	memcpy(&head, frame, sizeof(head));
	frame += sizeof(head);
	len -= sizeof(head);
	if (be16toh(head.type) != ETHER_TYPE)
		return false;
	if (head.kind != KIND_STATUS)
		return take_traffic(&head, frame, len);
	if (len != sizeof(struct status) || frame[offsetof(struct status, phase)] > PHASE_UP)
		return false;
	take_status(head.flags, frame);
	return true;
}

bool port_from_wire(const u8 *frame, size_t len)
{
	if (!take_frame(frame, len))
		count("packets", "dropped_malformed");
	return true;
}

void ports_add_objects(json_object *objects)
{
	static const char *const states[] = { "", "down", "init", "armed", "active" };
	json_object *list = put_array(objects, "links");

	for (const struct port *port = ports; port < ports + chip->ports; port++) {
		json_object *entry;

		if (port->phase == PHASE_OFF)
			continue;
		entry = append_object(list);
		put_int(entry, "port", port->local.number);
		put_text(entry, "state", states[port->state]);
		put_int(entry, "lid", port->lid);
		put_int(entry, "gap", congestion_gap(port->index));
		put_int(entry, "neighbour", port->phase == PHASE_UP ? port->remote.guid : 0);
	}
}

void ports_reset(void)
{
	const struct offer usual = {
		.guid = node_guid,
		.phy = WFR_PHY_UPDATES,
		.fabric = field_put(WFR_FABRIC_AU, WFR_CM_AU) | WFR_FABRIC_Z |
			  field_put(WFR_FABRIC_VL15_CREDITS, 272) | field_put(WFR_FABRIC_CRCS, 3),
		.width = BIT(WFR_LANES - 1) | field_put(WFR_WIDTH_REMOTE_RATE, 2),
		.device = field_put(WFR_DEVICE_ID, chip->pci.device),
	};

	timer_cancel(&trainer);
	pausing = false;
	for (unsigned int i = 0; i < chip->ports; i++) {
		port_stop(&ports[i], 0);
		ports[i] = (struct port){ .index = i, .state = HFI2_LINK_DOWN, .local = usual };
		ports[i].local.number = i + 1;
	}
}
