// SPDX-License-Identifier: GPL-2.0-only
/* The table of source addresses that the QPs of generation 1 name by index. */
#include "function.h"

/* Not 0, so that a driver that ignores the answer is found out. */
#define FIRST_INDEX	5
#define IN_MAC(member)	WORD_OF(struct irdma_gen1_cmd_mac, member)

const struct layout no_layout[] = { {} };

const struct layout mac_layout[] = {
	{ "free", IN_HEADER, AS_FIELD, IRDMA_GEN1_MAC_FREE },
	{ "index", IN_HEADER, AS_ID, IRDMA_GEN1_MAC_INDEX },
	{ "mac", IN_MAC(mac), AS_ADDRESS, GENMASK_ULL(47, 0) },
	{}
};

bool local_mac(u32 index, u8 mac[MAC_LEN])
{
	const struct mac *entry = object_named(KIND_MAC, index);

	if (!entry)
		return false;
	memcpy(mac, entry->address, MAC_LEN);
	return entry->filled || refuse("object-missing", "MAC entry %u has no address", index);
}

bool cmd_alloc_mac(struct command *cmd)
{
	for (u32 index = FIRST_INDEX; index <= IRDMA_GEN1_MAC_INDEX; index++) {
		if (object_find(KIND_MAC, index))
			continue;
		object_new(KIND_MAC, index);
		cmd->result = index;
		return true;
	}
	return false;
}

bool cmd_set_mac(struct command *cmd)
{
	struct mac *entry = object_named(KIND_MAC, field_get(IRDMA_GEN1_MAC_INDEX, cmd->header));
	u64 address = le64toh(cmd->in.words[IN_MAC(mac)]);

	if (!entry)
		return false;
	if (cmd->header & IRDMA_GEN1_MAC_FREE)
		return in_range("the address", address, 0, 0) && object_destroy(entry);
	if (!address || address & BIT_ULL(40))
		return refuse("command-field", "%012" PRIx64 " is no source address", address);
	store_be(entry->address, MAC_LEN, address);
	entry->filled = true;
	return true;
}
