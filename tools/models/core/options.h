/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, and the settings that the control socket can change later. */
#ifndef CORE_OPTIONS_H
#define CORE_OPTIONS_H

#include "net.h"
#include "request.h"

struct arguments {
	u8 mac[MAC_LEN];
	const char *vfio;
	const char *control;
	const char *trace;
	struct net_paths net;
};

/* Exits with status 2 on a mistake. */
void options_parse(int argc, char **argv, struct arguments *arguments);

void request_set(struct request *request);

#endif
