// SPDX-License-Identifier: GPL-2.0-only
/* The RDMA device as a whole: its capabilities, its adapter and that one's addresses. */
#include "mana.h"

#define GID_LEN		16

static u64 features(void)
{
	return (settings.error_cqes ? MANA_HW_FEATURE_ERROR_CQES : 0) |
	       (settings.device_counters ? MANA_HW_FEATURE_DEVICE_COUNTERS : 0) |
	       (settings.msn_in_wqe ? MANA_HW_FEATURE_MSN_IN_WQE : 0) |
	       (settings.fmr_metadata ? MANA_HW_FEATURE_FMR_METADATA : 0) |
	       (settings.extended_wqe ? MANA_HW_FEATURE_EXTENDED_WQE : 0) |
	       (settings.plain_sq ? MANA_HW_FEATURE_PLAIN_SQ : 0);
}

bool cmd_query_caps(struct command *cmd)
{
	struct mana_hw_caps_reply *reply = reply_of(cmd);

	STORE(reply->max_sq_id, QUEUE_IDS - 1);
	STORE(reply->max_rq_id, QUEUE_IDS - 1);
	STORE(reply->max_cq_id, MAX_CQS - 1);
	STORE(reply->qps, MAX_QPS);
	STORE(reply->cqs, MAX_CQS);
	STORE(reply->mrs, MAX_MRS);
	STORE(reply->pds, MAX_PDS);
	STORE(reply->inbound_reads, MAX_READS);
	STORE(reply->outbound_reads, MAX_READS);
	STORE(reply->mws, MAX_MRS);
	STORE(reply->requester_sq_size, MAX_SQ_SIZE);
	STORE(reply->responder_sq_size, MAX_SQ_SIZE);
	STORE(reply->requester_rq_size, MAX_RQ_SIZE);
	STORE(reply->responder_rq_size, MAX_RQ_SIZE);
	STORE(reply->send_sges, MANA_HW_MAX_SEND_SGE);
	STORE(reply->recv_sges, MANA_HW_MAX_RECV_SGE);
	if (le16toh(reply->hdr.reply.version) >= MANA_HW_CAPS_VERSION)
		STORE(reply->features, features());
	return true;
}

bool adapter_named(struct command *cmd, __le64 handle)
{
	return (ID(cmd, "adapter", handle) == device.adapter.handle && handle) ||
	       refuse("object-missing", "no adapter has handle %#" PRIx64, LOAD(handle));
}

bool cmd_create_adapter(struct command *cmd)
{
	const struct mana_hw_create_adapter_req *req = request_of(cmd);
	struct mana_hw_handle_reply *reply = reply_of(cmd);
	struct eq *eq = eq_of(cmd, req->eq_id, MANA_HW_DEVICE_RDMA);
	u64 flags = FIELD(cmd, "flags", req->flags);

	if (device.adapter.handle)
		return refuse("object-exists", "there is an adapter already");
	if (flags & ~MANA_HW_ADAPTER_ERROR_CQES)
		return refuse("command-field", "an adapter with the flags %#" PRIx64, flags);
	if (flags && !settings.error_cqes)
		return refuse("not-offered", "this device has no error CQEs");
	if (!eq || !RESERVED(cmd, req->reserved))
		return false;
	device.adapter = (struct adapter){
		.handle = new_handle(), .eq = object_hold(eq), .error_cqes = flags,
	};
	STORE(reply->handle, trace_id(cmd->record, "adapter", device.adapter.handle));
	return true;
}

/* Its addresses go with it: no driver removes the MAC address that it has added. */
bool cmd_destroy_adapter(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);

	if (!adapter_named(cmd, req->handle))
		return false;
	if (device.adapter.users)
		return refuse("object-busy", "the adapter still has %u CQs", device.adapter.users);
	object_drop(device.adapter.eq);
	device.adapter = (struct adapter){};
	return true;
}

static u8 *find_address(struct address_table *table, const u8 *address, size_t len)
{
	for (unsigned int i = 0; i < table->count; i++)
		if (!memcmp(table->entries[i], address, len))
			return table->entries[i];
	return NULL;
}

bool adapter_has_gid(void *dev, const u8 gid[16])
{
	return find_address(&device.adapter.gids, gid, GID_LEN);
}

bool adapter_has_mac(const u8 mac[MAC_LEN])
{
	return find_address(&device.adapter.macs, mac, MAC_LEN);
}

static bool change_table(struct command *cmd, struct address_table *table, __le32 op,
			 const u8 *address, size_t len)
{
	u8 *entry = find_address(table, address, len);

	put_hex(put_object(cmd->record, "addresses"), "address", address, len);
	if (!command_in_range("the operation", FIELD(cmd, "op", op), MANA_HW_ADDRESS_ADD,
			      MANA_HW_ADDRESS_REMOVE))
		return false;
	if (le32toh(op) == MANA_HW_ADDRESS_ADD) {
		if (table->count == MAX_ADDRESSES)
			return false;
		memcpy(table->entries[table->count++], address, len);
		return true;
	}
	if (!entry)
		return refuse("object-missing", "the address to remove was never added");
	memmove(entry, table->entries[--table->count], len);
	return true;
}

bool gid_has_type(const u8 gid[16], u32 type)
{
	return type == (roce_gid_is_ipv4(gid) ? MANA_HW_IPV4 : MANA_HW_IPV6) ||
	       refuse("command-field", "an IPv%d address of type %u", roce_gid_is_ipv4(gid) ? 4 : 6,
		      type);
}

bool cmd_set_ip(struct command *cmd)
{
	const struct mana_hw_set_ip_req *req = request_of(cmd);
	u8 gid[GID_LEN];

	reverse_bytes(gid, req->gid, sizeof(gid));
	return adapter_named(cmd, req->adapter) &&
	       gid_has_type(gid, FIELD(cmd, "type", req->type)) &&
	       change_table(cmd, &device.adapter.gids, req->op, gid, sizeof(gid));
}

bool cmd_set_mac(struct command *cmd)
{
	const struct mana_hw_set_mac_req *req = request_of(cmd);
	u8 mac[MAC_LEN];

	reverse_bytes(mac, req->mac, sizeof(mac));
	return adapter_named(cmd, req->adapter) && RESERVED(cmd, req->reserved) &&
	       change_table(cmd, &device.adapter.macs, req->op, mac, sizeof(mac));
}
