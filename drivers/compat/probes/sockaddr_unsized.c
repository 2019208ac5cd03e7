// SPDX-License-Identifier: GPL-2.0-only
#include <linux/socket.h>

struct sockaddr_unsized address;
