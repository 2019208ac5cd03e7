/* SPDX-License-Identifier: GPL-2.0-only */
/* The process's transport engines, joined to the core's wire, DMA and event loop. */
#ifndef CORE_TRANSPORT_H
#define CORE_TRANSPORT_H

#include "iwarp/iwarp.h"
#include "model.h"
#include "roce/roce.h"

extern struct roce_engine *engine;
/* NULL unless the model has started it. */
extern struct iwarp_engine *iwarp_engine;

/* The core fills in the callbacks for the wire, DMA and time, but leaves a send_frame. */
void transport_start(const struct roce_ops *device_ops);
void transport_start_iwarp(const struct iwarp_ops *device_ops);
void transport_stop(void);

/* For &model.wire_has_room and &model.add_counters. */
void transport_wake(void);
void transport_add_counters(json_object *counters);

#endif
