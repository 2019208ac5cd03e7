// SPDX-License-Identifier: GPL-2.0-only
/* Where each counter comes from, and its name, which is hfi1's. */
#include "counters.h"
#include "link.h"

#define FIRST_OF_DEVICE		HFI2_CNT_OVERRUNS
#define FIRST_OF_PORT		HFI2_CNT_WAITS
#define FIRST_OF_DRIVER		HFI2_CNT_LINK_DOWNS

enum source {
	FROM_NOWHERE,
	FROM_REG64,
	FROM_REG32,
	FROM_LCB,
	FROM_EVENT,
	FROM_RDMAVT,
	FROM_CPUS,
	FROM_QUEUES,
};

struct counter {
	const char *name;
	enum source source;
	u32 where;		/* a register, an event, or an offset in struct rvt_ibport */
};

#define RECV32(name, n)		{ name ",32", FROM_REG32, WFR_RECV_COUNTER32(n) }
#define SEND32(name, n)		{ name ",32", FROM_REG32, WFR_SEND_COUNTER32(n) }
#define RDMAVT(name, member)	{ name, FROM_RDMAVT, offsetof(struct rvt_ibport, member) }
#define CPUS(name, member)	{ name, FROM_CPUS, offsetof(struct rvt_ibport, member) }
#define BY_VL(name, reg)							\
	{ name "0", FROM_REG64, reg(0) }, { name "1", FROM_REG64, reg(1) },	\
	{ name "2", FROM_REG64, reg(2) }, { name "3", FROM_REG64, reg(3) },	\
	{ name "4", FROM_REG64, reg(4) }, { name "5", FROM_REG64, reg(5) },	\
	{ name "6", FROM_REG64, reg(6) }, { name "7", FROM_REG64, reg(7) },	\
	{ name "15", FROM_REG64, reg(8) }

static const struct counter counters[] = {
	[HFI2_CNT_OVERRUNS] = RECV32("RcvOverflow", WFR_RECV_CNT_BUFFER_FULL),
	[HFI2_CNT_UNCORRECTABLE] = { "DcUnctblErr", FROM_REG64, WFR_CNT_UNCORRECTABLE },
	[HFI2_CNT_RECV_ERRORS] = { "DcRecvErr", FROM_REG64, WFR_CNT_RECV_ERRORS },
	[HFI2_CNT_CONFIG_ERRORS] = { "DcFmCfgErr", FROM_REG64, WFR_CNT_CONFIG_ERRORS },
	[HFI2_CNT_REMOTE_ERRORS] = { "DcRmtPhyErr", FROM_REG64, WFR_CNT_REMOTE_ERRORS },
	[HFI2_CNT_REPLAYS] = { "DcRxReplay", FROM_LCB, WFR_LCB_RX_REPLAYS },
	[HFI2_CNT_OWN_RECOVERIES] = { "DcLinkSeqCrc", FROM_LCB, WFR_LCB_SEQ_CRC_ERRORS },
	[HFI2_CNT_PEER_RECOVERIES] = { "DcReinitPeer", FROM_LCB, WFR_LCB_PEER_REINITS },
	[HFI2_CNT_SENT_DATA] = { "DcXmitFlits", FROM_REG64, WFR_CNT_SENT_DATA },
	[HFI2_CNT_RECV_DATA] = { "DcRcvFlits", FROM_REG64, WFR_CNT_RECV_DATA },
	[HFI2_CNT_SENT_PACKETS] = { "DcXmitPkts", FROM_REG64, WFR_CNT_SENT_PACKETS },
	[HFI2_CNT_RECV_PACKETS] = { "DcRcvPkts", FROM_REG64, WFR_CNT_RECV_PACKETS },
	[HFI2_CNT_SENT_MULTICAST] = { "DcMcXmitPkts", FROM_REG64, WFR_CNT_SENT_MULTICAST },
	[HFI2_CNT_RECV_MULTICAST] = { "DcMcRcvPkts", FROM_REG64, WFR_CNT_RECV_MULTICAST },
	[HFI2_CNT_FECN] = { "DcRcvFcn", FROM_REG64, WFR_CNT_RECV_FECN },
	[HFI2_CNT_BECN] = { "DcRcvBcn", FROM_REG64, WFR_CNT_RECV_BECN },
	[HFI2_CNT_VL_RECV_DATA] = BY_VL("DcRxFlitVl", WFR_CNT_VL_RECV_DATA),
	[HFI2_CNT_VL_RECV_PACKETS] = BY_VL("DcRxPktVl", WFR_CNT_VL_RECV_PACKETS),
	[HFI2_CNT_VL_FECN] = BY_VL("DcRcvFcnVl", WFR_CNT_VL_RECV_FECN),
	[HFI2_CNT_VL_BECN] = BY_VL("DcRcvBcnVl", WFR_CNT_VL_RECV_BECN),
	[HFI2_CNT_DEVICE_REST] = RECV32("RxLenErr", WFR_RECV_CNT_LENGTH),
	RECV32("RxShrErr", WFR_RECV_CNT_SHORT),
	RECV32("RxICrcErr", WFR_RECV_CNT_ICRC),
	RECV32("RxEbpCnt", WFR_RECV_CNT_BAD_END),
	{ "DcDroppedPkt", FROM_REG64, WFR_CNT_DROPPED },
	{ "DcTotCrc", FROM_LCB, WFR_LCB_CRC_ERRORS },
	{ "DcCrcLn0", FROM_LCB, WFR_LCB_LANE_CRC_ERRORS(0) },
	{ "DcCrcLn1", FROM_LCB, WFR_LCB_LANE_CRC_ERRORS(1) },
	{ "DcCrcLn2", FROM_LCB, WFR_LCB_LANE_CRC_ERRORS(2) },
	{ "DcCrcLn3", FROM_LCB, WFR_LCB_LANE_CRC_ERRORS(3) },
	{ "DcTxReplay", FROM_LCB, WFR_LCB_TX_REPLAYS },

	[HFI2_CNT_WAITS] = { "TxWait", FROM_REG64, WFR_SEND_WAITS },
	[HFI2_CNT_VL_SENT_DATA] = BY_VL("TxFlitVL", WFR_SEND_VL_DWORDS),
	[HFI2_CNT_VL_SENT_PACKETS] = BY_VL("TxPktVL", WFR_SEND_VL_PACKETS),
	[HFI2_CNT_VL_WAITS] = BY_VL("TxWaitVL", WFR_SEND_VL_WAITS),
	[HFI2_CNT_PORT_REST] = SEND32("TxUnVLErr", WFR_SEND_CNT_BAD_VL),
	SEND32("TxInvalLen", WFR_SEND_CNT_LENGTH),
	SEND32("TxMMLenErr", WFR_SEND_CNT_SIZE),
	SEND32("TxUnderrun", WFR_SEND_CNT_UNDERRUN),
	SEND32("TxFlowStall", WFR_SEND_CNT_STALL),
	SEND32("TxDropped", WFR_SEND_CNT_DROPPED),
	SEND32("TxHdrErr", WFR_SEND_CNT_HEADER),
	{ "TxPkt", FROM_REG64, WFR_SEND_PACKETS },
	{ "TxWords", FROM_REG64, WFR_SEND_DWORDS },
	{ "RxPkt", FROM_REG64, WFR_RECV_PACKETS },
	{ "RxWords", FROM_REG64, WFR_RECV_DWORDS },

	[HFI2_CNT_LINK_DOWNS] = { "SwLinkDown,32", FROM_EVENT, HFI2_PORT_LINK_DOWNED },
	[HFI2_CNT_DISCARDS] = { "XmitDscd,32", FROM_EVENT, HFI2_PORT_XMIT_DISCARD },
	[HFI2_CNT_PKEY_OUT] = { "XmitCstrErr", FROM_EVENT, HFI2_PORT_XMIT_CONSTRAINT },
	[HFI2_CNT_PKEY_IN] = { "RcvCstrErr", FROM_EVENT, HFI2_PORT_RCV_CONSTRAINT },
	{ "SwLinkUp,32", FROM_EVENT, HFI2_PORT_LINK_UP },
	{ "UnknownFrame", FROM_EVENT, HFI2_PORT_UNKNOWN_FRAME },
	{ "RcvErr", FROM_EVENT, HFI2_PORT_RCV_ERROR },
	{ "RcvHdrOvr", FROM_QUEUES },
	RDMAVT("LoopPkts", n_loop_pkts),
	RDMAVT("RcResend", n_rc_resends),
	RDMAVT("RnrNak", n_rnr_naks),
	RDMAVT("OtherNak", n_other_naks),
	RDMAVT("RcTimeOut", n_rc_timeouts),
	RDMAVT("PktDrop", n_pkt_drops),
	RDMAVT("DmaWait", n_dmawait),
	RDMAVT("RcSeqNak", n_rc_seqnak),
	RDMAVT("RcDupRew", n_rc_dupreq),
	RDMAVT("RdmaSeq", n_rdma_seq),
	RDMAVT("SeqNak", n_seq_naks),
	RDMAVT("RcCrWait", n_rc_crwaits),
	CPUS("RcAcks", rc_acks),
	CPUS("RcQacks", rc_qacks),
	CPUS("RcDelayComp", rc_delayed_comp),
};

struct hfi2_counters {
	struct rdma_stat_desc names[ARRAY_SIZE(counters)];
	struct {
		u64 seen;		/* at its source */
		u64 total;
	} values[ARRAY_SIZE(counters)];
};

static u64 sum_cpus(u64 __percpu *counts)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += *per_cpu_ptr(counts, cpu);
	return sum;
}

/* Returns false if the source cannot be read now. */
static bool sample(struct hfi2_port *port, const struct counter *counter, u64 *value)
{
	const void *base = &port->rvp;

	switch (counter->source) {
	case FROM_NOWHERE:
		break;
	case FROM_REG64:
	case FROM_REG32:
		*value = hfi2_read(port->dev, counter->where);
		return *value != U64_MAX;
	case FROM_LCB:
		return port->phys_state == HFI2_PHYS_LINK_UP &&
		       !hfi2_8051_read_lcb(hfi2_link_of(port), counter->where, value);
	case FROM_EVENT:
		*value = atomic64_read(&port->events[counter->where]);
		return true;
	case FROM_RDMAVT:
		*value = READ_ONCE(*(const u64 *)(base + counter->where));
		return true;
	case FROM_CPUS:
		*value = sum_cpus(*(u64 __percpu * const *)(base + counter->where));
		return true;
	case FROM_QUEUES:
		*value = hfi2_rcv_overflows(port);
		return true;
	}
	return false;
}

u64 hfi2_counter_read(struct hfi2_port *port, enum hfi2_counter index)
{
	typeof(port->counters->values[0]) *value = &port->counters->values[index];
	enum source source = counters[index].source;
	u64 now;

	lockdep_assert_held(&port->lock);
	if (!sample(port, &counters[index], &now))
		return value->total;

	/* A narrow one wraps, and a wide one falls only by a reset of its block. */
	if (source == FROM_REG32)
		value->total += (u32)(now - value->seen);
	else if (now < value->seen && source != FROM_RDMAVT)
		value->total += now;
	else
		value->total += now - value->seen;
	value->seen = now;
	return value->total;
}

void hfi2_counter_clear(struct hfi2_port *port, enum hfi2_counter index)
{
	hfi2_counter_read(port, index);
	port->counters->values[index].total = 0;
}

/* Errors during training say nothing about the link that comes of it. */
void hfi2_counters_link_up(struct hfi2_port *port)
{
	static const enum hfi2_counter cleared[] = {
		HFI2_CNT_OVERRUNS, HFI2_CNT_RECV_ERRORS, HFI2_CNT_REPLAYS, HFI2_CNT_OWN_RECOVERIES,
		HFI2_CNT_PEER_RECOVERIES,
	};

	for (int i = 0; i < ARRAY_SIZE(cleared); i++)
		hfi2_counter_clear(port, cleared[i]);
}

static struct rdma_hw_stats *alloc_stats(struct hfi2_port *port, int first, int end)
{
	return rdma_alloc_hw_stats_struct(port->counters->names + first, end - first,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

struct rdma_hw_stats *hfi2_alloc_device_stats(struct ib_device *ibdev)
{
	return alloc_stats(hfi2_port_at(ibdev, 1), FIRST_OF_DEVICE, FIRST_OF_PORT);
}

struct rdma_hw_stats *hfi2_alloc_port_stats(struct ib_device *ibdev, u32 port_num)
{
	struct hfi2_port *port = hfi2_port_at(ibdev, port_num);

	switch (port->dev->chip) {
	case HFI2_WFR:
		return alloc_stats(port, FIRST_OF_PORT, ARRAY_SIZE(counters));
	case HFI2_JKR:
		break;
	}
	return alloc_stats(port, FIRST_OF_DRIVER, ARRAY_SIZE(counters));
}

int hfi2_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num, int index)
{
	struct hfi2_port *port = hfi2_port_at(ibdev, port_num ?: 1);
	int first = stats->descs - port->counters->names;

	mutex_lock(&port->lock);
	for (int i = 0; i < stats->num_counters; i++)
		stats->value[i] = hfi2_counter_read(port, first + i);
	mutex_unlock(&port->lock);
	return stats->num_counters;
}

/* After a failure, hfi2_counters_free() takes what there is. */
int hfi2_counters_init(struct hfi2_port *port)
{
	struct rvt_ibport *rvp = &port->rvp;

	port->counters = kzalloc_obj(*port->counters);
	rvp->rc_acks = alloc_percpu(u64);
	rvp->rc_qacks = alloc_percpu(u64);
	rvp->rc_delayed_comp = alloc_percpu(u64);
	if (!port->counters || !rvp->rc_acks || !rvp->rc_qacks || !rvp->rc_delayed_comp)
		return -ENOMEM;

	for (int i = 0; i < ARRAY_SIZE(counters); i++)
		port->counters->names[i].name = counters[i].name;
	return 0;
}

void hfi2_counters_free(struct hfi2_port *port)
{
	free_percpu(port->rvp.rc_acks);
	free_percpu(port->rvp.rc_qacks);
	free_percpu(port->rvp.rc_delayed_comp);
	kfree(port->counters);
}
