/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM irdma

#if !defined(IRDMA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IRDMA_TRACE_H

#include <linux/tracepoint.h>

#include "irdma.h"

/* Events name the PCI function, which survives renaming and resets. */
#define IRDMA_TRACE_NAME 20

TRACE_EVENT(irdma_command,
	    TP_PROTO(const struct irdma_dev *dev, u8 opcode, u16 major, u16 minor, int err),
	    TP_ARGS(dev, opcode, major, minor, err),
	    TP_STRUCT__entry(__array(char, dev, IRDMA_TRACE_NAME)
			     __field(u8, opcode)
			     __field(u16, major)
			     __field(u16, minor)
			     __field(int, err)),
	    TP_fast_assign(strscpy(__entry->dev, dev_name(irdma_device(dev)), IRDMA_TRACE_NAME);
			   __entry->opcode = opcode;
			   __entry->major = major;
			   __entry->minor = minor;
			   __entry->err = err;),
	    TP_printk("%s opcode=0x%02x major=0x%x minor=0x%x err=%d", __entry->dev,
		      __entry->opcode, __entry->major, __entry->minor, __entry->err));

TRACE_EVENT(irdma_async_event,
	    TP_PROTO(const struct irdma_dev *dev, u32 id, const struct irdma_event *event),
	    TP_ARGS(dev, id, event),
	    TP_STRUCT__entry(__array(char, dev, IRDMA_TRACE_NAME)
			     __field(u32, id)
			     __field(u16, code)
			     __field(u16, wqe)
			     __field(u8, source)),
	    TP_fast_assign(strscpy(__entry->dev, dev_name(irdma_device(dev)), IRDMA_TRACE_NAME);
			   __entry->id = id;
			   __entry->code = event->code;
			   __entry->wqe = event->wqe;
			   __entry->source = event->source;),
	    TP_printk("%s id=%u code=0x%03x source=0x%x index=%u", __entry->dev, __entry->id,
		      __entry->code, __entry->source, __entry->wqe));

/* The states are those of enum irdma_conn_state. */
TRACE_EVENT(irdma_connection,
	    TP_PROTO(const struct irdma_dev *dev, u16 port, u16 peer_port, u8 from, u8 to),
	    TP_ARGS(dev, port, peer_port, from, to),
	    TP_STRUCT__entry(__array(char, dev, IRDMA_TRACE_NAME)
			     __field(u16, port)
			     __field(u16, peer_port)
			     __field(u8, from)
			     __field(u8, to)),
	    TP_fast_assign(strscpy(__entry->dev, dev_name(irdma_device(dev)), IRDMA_TRACE_NAME);
			   __entry->port = port;
			   __entry->peer_port = peer_port;
			   __entry->from = from;
			   __entry->to = to;),
	    TP_printk("%s port=%u peer_port=%u from=%u to=%u", __entry->dev, __entry->port,
		      __entry->peer_port, __entry->from, __entry->to));

TRACE_EVENT(irdma_qp_state,
	    TP_PROTO(const struct irdma_dev *dev, u32 qpn, u8 from, u8 to),
	    TP_ARGS(dev, qpn, from, to),
	    TP_STRUCT__entry(__array(char, dev, IRDMA_TRACE_NAME)
			     __field(u32, qpn)
			     __field(u8, from)
			     __field(u8, to)),
	    TP_fast_assign(strscpy(__entry->dev, dev_name(irdma_device(dev)), IRDMA_TRACE_NAME);
			   __entry->qpn = qpn;
			   __entry->from = from;
			   __entry->to = to;),
	    TP_printk("%s qpn=%u from=%u to=%u",
		      __entry->dev, __entry->qpn, __entry->from, __entry->to));

TRACE_EVENT(irdma_error_completion,
	    TP_PROTO(const struct irdma_dev *dev, u32 qpn, bool send, u16 index, u16 major,
		     u16 minor),
	    TP_ARGS(dev, qpn, send, index, major, minor),
	    TP_STRUCT__entry(__array(char, dev, IRDMA_TRACE_NAME)
			     __field(u32, qpn)
			     __field(bool, send)
			     __field(u16, index)
			     __field(u16, major)
			     __field(u16, minor)),
	    TP_fast_assign(strscpy(__entry->dev, dev_name(irdma_device(dev)), IRDMA_TRACE_NAME);
			   __entry->qpn = qpn;
			   __entry->send = send;
			   __entry->index = index;
			   __entry->major = major;
			   __entry->minor = minor;),
	    TP_printk("%s qpn=%u queue=%s index=%u major=0x%x minor=0x%x", __entry->dev,
		      __entry->qpn, __entry->send ? "send" : "recv", __entry->index,
		      __entry->major, __entry->minor));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH irdma
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
