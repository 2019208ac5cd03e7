/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM erdma

#if !defined(ERDMA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define ERDMA_TRACE_H

#include <linux/tracepoint.h>

#include "erdma.h"

/* Events name the PCI function, which survives renaming and recovery. */
#define ERDMA_TRACE_NAME 20

TRACE_EVENT(erdma_command,
	    TP_PROTO(const struct erdma_dev *dev, u16 opcode, u8 status, int err),
	    TP_ARGS(dev, opcode, status, err),
	    TP_STRUCT__entry(__array(char, dev, ERDMA_TRACE_NAME)
			     __field(u16, opcode)
			     __field(u8, status)
			     __field(int, err)),
	    TP_fast_assign(strscpy(__entry->dev, pci_name(dev->func->pdev), ERDMA_TRACE_NAME);
			   __entry->opcode = opcode;
			   __entry->status = status;
			   __entry->err = err;),
	    TP_printk("%s opcode=0x%03x status=0x%x err=%d",
		      __entry->dev, __entry->opcode, __entry->status, __entry->err));

TRACE_EVENT(erdma_qp_state,
	    TP_PROTO(const struct erdma_dev *dev, u32 qpn, u8 from, u8 to),
	    TP_ARGS(dev, qpn, from, to),
	    TP_STRUCT__entry(__array(char, dev, ERDMA_TRACE_NAME)
			     __field(u32, qpn)
			     __field(u8, from)
			     __field(u8, to)),
	    TP_fast_assign(strscpy(__entry->dev, pci_name(dev->func->pdev), ERDMA_TRACE_NAME);
			   __entry->qpn = qpn;
			   __entry->from = from;
			   __entry->to = to;),
	    TP_printk("%s qpn=%u from=%u to=%u",
		      __entry->dev, __entry->qpn, __entry->from, __entry->to));

TRACE_EVENT(erdma_connection,
	    TP_PROTO(const struct erdma_dev *dev, u32 id, const char *state, int err),
	    TP_ARGS(dev, id, state, err),
	    TP_STRUCT__entry(__array(char, dev, ERDMA_TRACE_NAME)
			     __array(char, state, ERDMA_TRACE_NAME)
			     __field(u32, id)
			     __field(int, err)),
	    TP_fast_assign(strscpy(__entry->dev, pci_name(dev->func->pdev), ERDMA_TRACE_NAME);
			   strscpy(__entry->state, state, ERDMA_TRACE_NAME);
			   __entry->id = id;
			   __entry->err = err;),
	    TP_printk("%s id=%u state=%s err=%d",
		      __entry->dev, __entry->id, __entry->state, __entry->err));

TRACE_EVENT(erdma_error_completion,
	    TP_PROTO(const struct erdma_dev *dev, u32 qpn, u32 header, u16 index),
	    TP_ARGS(dev, qpn, header, index),
	    TP_STRUCT__entry(__array(char, dev, ERDMA_TRACE_NAME)
			     __field(u32, qpn)
			     __field(u16, index)
			     __field(u8, queue)
			     __field(u8, status)),
	    TP_fast_assign(strscpy(__entry->dev, pci_name(dev->func->pdev), ERDMA_TRACE_NAME);
			   __entry->qpn = qpn;
			   __entry->index = index;
			   __entry->queue = FIELD_GET(ERDMA_CQE_QUEUE, header);
			   __entry->status = FIELD_GET(ERDMA_CQE_STATUS, header);),
	    TP_printk("%s qpn=%u queue=%s index=%u status=%u", __entry->dev, __entry->qpn,
		      __entry->queue ? "recv" : "send", __entry->index, __entry->status));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH erdma
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
