/* SPDX-License-Identifier: GPL-2.0-only */
/* The process's RoCEv2 engine, joined to the core's wire, DMA and event loop. */
#ifndef CORE_TRANSPORT_H
#define CORE_TRANSPORT_H

#include "model.h"
#include "roce/roce.h"

extern struct roce_engine *engine;

/* The core fills in the callbacks for the wire, DMA and time, but leaves a send_frame. */
void transport_start(const struct roce_ops *device_ops);
void transport_stop(void);

/* For &model.wire_has_room and &model.add_counters. */
void transport_wake(void);
void transport_add_counters(json_object *counters);

#endif
