// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reassembly. The device takes only segments that hold whole FPDUs. From the first
 * that does not, it passes a connection's segments to the host, until those that the
 * host has looped back let it catch up. A connection holds less than one FPDU here.
 */

#include <linux/crc32.h>
#include <net/tcp.h>

#include "iwarp.h"

#define IRDMA_LENGTH_BYTES	2
#define IRDMA_CRC_BYTES		4

static u32 irdma_fpdu_size(const u8 *fpdu)
{
	return ALIGN(IRDMA_LENGTH_BYTES + (fpdu[0] << 8 | fpdu[1]), 4) + IRDMA_CRC_BYTES;
}

static bool irdma_fpdu_is_intact(const u8 *fpdu, u32 size)
{
	__le32 crc = cpu_to_le32(~crc32c(~0, fpdu, size - IRDMA_CRC_BYTES));

	return !memcmp(fpdu + size - IRDMA_CRC_BYTES, &crc, IRDMA_CRC_BYTES);
}

static void irdma_packet_skip(struct irdma_packet *packet, u32 bytes)
{
	packet->seq += bytes;
	packet->data += bytes;
	packet->length -= bytes;
}

/*
 * Cuts from @packet what has been seen before. Returns false if that is all of it, or if
 * it follows a gap. @origin is where the device has stopped taking FPDUs.
 */
bool irdma_fpdus_admit(struct irdma_fpdus *fpdus, u32 origin, struct irdma_packet *packet)
{
	if (!fpdus->begun || fpdus->origin != origin) {
		fpdus->begun = true;
		fpdus->origin = origin;
		fpdus->next = origin;
		fpdus->held = 0;
	}
	if (fpdus->next - packet->seq >= packet->length)
		return false;

	irdma_packet_skip(packet, fpdus->next - packet->seq);
	return true;
}

/* Returns the bytes of the whole FPDUs that @packet begins with, or -EBADMSG. */
static int irdma_whole_fpdus(const struct irdma_packet *packet)
{
	u32 bytes = 0, size;

	for (; packet->length - bytes >= IRDMA_LENGTH_BYTES; bytes += size) {
		size = irdma_fpdu_size(packet->data + bytes);
		if (size > packet->length - bytes)
			break;
		if (!irdma_fpdu_is_intact(packet->data + bytes, size))
			return -EBADMSG;
	}
	return bytes;
}

/* Returns the size of the FPDU in the buffer once it is whole, else 0 or an error. */
static int irdma_fpdus_fill(struct irdma_fpdus *fpdus, struct irdma_packet *packet)
{
	u32 size, part;

	for (;;) {
		size = fpdus->held < IRDMA_LENGTH_BYTES ? IRDMA_LENGTH_BYTES :
							  irdma_fpdu_size(fpdus->buffer);
		if (size > fpdus->room)
			return -EMSGSIZE;
		if (size == fpdus->held)
			return irdma_fpdu_is_intact(fpdus->buffer, size) ? size : -EBADMSG;
		if (!packet->length)
			return 0;

		part = min(size - fpdus->held, packet->length);
		memcpy(fpdus->buffer + fpdus->held, packet->data, part);
		fpdus->held += part;
		irdma_packet_skip(packet, part);
	}
}

/*
 * Takes from an admitted @packet. Makes @run a segment like it with whole FPDUs, which lasts
 * until the next call, and returns their bytes. Returns 0 once @packet is used up, -EBADMSG
 * for a wrong CRC, and -EMSGSIZE for an FPDU that no segment could hold.
 */
int irdma_fpdus_take(struct irdma_fpdus *fpdus, struct irdma_packet *packet,
		     struct irdma_packet *run)
{
	int bytes = fpdus->held ? 0 : irdma_whole_fpdus(packet);

	*run = *packet;
	if (bytes > 0) {
		irdma_packet_skip(packet, bytes);
	} else if (!bytes) {
		bytes = irdma_fpdus_fill(fpdus, packet);
		run->data = fpdus->buffer;
	}
	fpdus->next = packet->seq;
	if (bytes <= 0)
		return bytes;

	fpdus->held = 0;
	run->seq = packet->seq - bytes;
	run->length = bytes;
	if (packet->length)
		run->flags &= ~IRDMA_FIN;
	return bytes;
}

/* Sets up what only a connection with split FPDUs needs. */
static int irdma_reassembly_start(struct irdma_conn *conn, const struct irdma_packet *packet)
{
	const struct irdma_ah_desc *out = &conn->out.ah;
	struct irdma_fpdus *fpdus = &conn->fpdus;
	struct irdma_way *loop = &conn->loop;

	if (!fpdus->buffer) {
		/* What a buffer of the tap takes, on either generation. */
		fpdus->room = conn->iwarp->exceptions.pool.size - IRDMA_HEADROOM - IRDMA_TCP_BYTES -
			      (packet->ipv4 ? IRDMA_IPV4_BYTES : IRDMA_IPV6_BYTES);
		fpdus->buffer = kmalloc(fpdus->room, GFP_KERNEL);
		if (!fpdus->buffer)
			return -ENOMEM;
	}

	loop->ah = (struct irdma_ah_desc) {
		.sgid = out->dgid,
		.dgid = out->sgid,
		.tag = packet->tag,
		.tagged = packet->tagged,
		.loopback = true,
		.traffic_class = packet->tos & ~INET_ECN_MASK,
		.hop_limit = packet->hop_limit,
	};
	memcpy(loop->ah.smac, conn->out.dmac, ETH_ALEN);
	memcpy(loop->dmac, out->smac, ETH_ALEN);
	return irdma_way_open(conn->iwarp->dev, loop);
}

/* For a segment from the exception queue, which has room for two sends. */
void irdma_reassemble(struct irdma_conn *conn, struct irdma_packet *packet)
{
	u32 origin = le32_to_cpu(READ_ONCE(irdma_iwarp_host(conn->qp)->q2.first_partial));
	struct irdma_iwarp *iwarp = conn->iwarp;
	struct irdma_packet run;
	int ret;

	if (conn->garbled || !packet->length || (packet->flags & (IRDMA_SYN | IRDMA_RST)) ||
	    !(packet->flags & IRDMA_ACK))
		return;
	/* The device may have acknowledged the segment, so the connection cannot do without it. */
	if (!conn->loop.arp && irdma_reassembly_start(conn, packet)) {
		conn->garbled = true;
		irdma_qp_condemn(&conn->qp->qp);
		return;
	}

	if (!irdma_fpdus_admit(&conn->fpdus, origin, packet)) {
		/* The peer may be waiting to hear of what the host holds. */
		irdma_send_control(conn, IRDMA_ACK, packet->ack, conn->fpdus.next);
		return;
	}

	do
		ret = irdma_fpdus_take(&conn->fpdus, packet, &run);
	while (ret > 0 && irdma_tap_send(&iwarp->exceptions, &conn->loop, &run));
	if (!ret)
		return;

	conn->garbled = true;
	if (irdma_cmd_raise_event(iwarp->dev, conn->qp->qp.desc.id, IRDMA_AE_BAD_CRC,
				  IRDMA_SOURCE_RQ))
		irdma_qp_condemn(&conn->qp->qp);
}
