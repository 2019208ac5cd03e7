// SPDX-License-Identifier: GPL-2.0-only
/* The commands that set and read how a VSI spreads its frames over queues. */
#include "port.h"

enum admin_status port_set_rss_key(struct admin_command *cmd)
{
	struct port_rss *rss = port_chip()->rss_named(cmd);

	if (!rss)
		return ADMIN_NOT_FOUND;
	memcpy(rss->key, cmd->buffer, PORT_RSS_KEY_LEN);
	return ADMIN_OK;
}

enum admin_status port_get_rss_key(struct admin_command *cmd)
{
	const struct port_rss *rss = port_chip()->rss_named(cmd);

	if (!rss)
		return ADMIN_NOT_FOUND;
	memcpy(cmd->buffer, rss->key, PORT_RSS_KEY_LEN);
	return ADMIN_OK;
}

enum admin_status port_set_rss_table(struct admin_command *cmd)
{
	struct port_rss *rss = port_chip()->rss_named(cmd);

	if (!rss)
		return ADMIN_NOT_FOUND;
	if (cmd->len > PORT_RSS_TABLE)
		return admin_refuse("command-format", "an RSS table of %zu entries", cmd->len);
	memcpy(rss->table, cmd->buffer, cmd->len);
	rss->entries = cmd->len;
	return ADMIN_OK;
}

enum admin_status port_get_rss_table(struct admin_command *cmd)
{
	const struct port_rss *rss = port_chip()->rss_named(cmd);

	if (!rss)
		return ADMIN_NOT_FOUND;
	memcpy(cmd->buffer, rss->table, MIN(cmd->len, PORT_RSS_TABLE));
	return ADMIN_OK;
}
