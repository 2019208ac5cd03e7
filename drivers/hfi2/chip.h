/* SPDX-License-Identifier: GPL-2.0-only */
/* Private to the chip's code: the tables of each chip, and its queues. */
#ifndef HFI2_CHIP_H
#define HFI2_CHIP_H

#include <linux/bitfield.h>
#include <linux/interrupt.h>
#include <linux/iopoll.h>
#include <linux/irq_poll.h>
#include <linux/sizes.h>

#include "hfi2.h"
#include "hw_jkr.h"
#include "hw_wfr.h"

/* Registers that both chips have, in different places. */
enum hfi2_reg {
	HFI2_REG_INT_MAP,
	HFI2_REG_SEND_CONTEXTS,
	HFI2_REG_SEND_ENGINES,
	HFI2_REG_PIO_MEMORY,
	HFI2_REG_SDMA_MEMORY,
	HFI2_REG_PIO_INIT,

	HFI2_REG_RECV_CTRL,
	HFI2_REG_RECV_KDETH,
	HFI2_REG_RECV_MULTICAST,
	HFI2_REG_RECV_BYPASS,
	HFI2_REG_QP_MAP,
	HFI2_REG_SEND_KDETH,
	HFI2_REG_EGRESS_INFO,

	HFI2_REG_SC_CTRL,
	HFI2_REG_SC_CREDIT_CTRL,
	HFI2_REG_SC_CREDIT_ADDRESS,
	HFI2_REG_SC_CREDIT_FORCE,
	HFI2_REG_SC_ERR,
	HFI2_REG_SC_STATUS,
	HFI2_REG_SC_EGRESS,
	HFI2_REG_SC_CHECKS,
	HFI2_REG_SC_VLS,
	HFI2_REG_SC_SLID,

	HFI2_REG_SDMA_CTRL,
	HFI2_REG_SDMA_STATUS,
	HFI2_REG_SDMA_RING_ADDRESS,
	HFI2_REG_SDMA_RING,
	HFI2_REG_SDMA_TAIL,
	HFI2_REG_SDMA_HEAD,
	HFI2_REG_SDMA_HEAD_ADDRESS,
	HFI2_REG_SDMA_SHARE,
	HFI2_REG_SDMA_ERR,
	HFI2_REG_SDMA_EGRESS,

	HFI2_REG_RC_CTRL,
	HFI2_REG_RC_STATUS,
	HFI2_REG_RC_EAGER,
	HFI2_REG_RC_HEADER_ADDRESS,
	HFI2_REG_RC_HEADER_COUNT,
	HFI2_REG_RC_ENTRY_SIZE,
	HFI2_REG_RC_TAIL_ADDRESS,
	HFI2_REG_RC_TIMEOUT,
	HFI2_REG_RC_OVERFLOWS,
	HFI2_REG_RC_TAIL,
	HFI2_REG_RC_HEAD,
	HFI2_REG_RC_EAGER_HEAD,
	HFI2_REGS
};

/* A register is at @base, plus a stride for each unit and another for each port. */
struct hfi2_place {
	u32 base;
	u32 stride;
	u32 port_stride;
};

/* A group of error registers that has an interrupt source to itself. */
struct hfi2_error_group {
	const char *name;
	u32 reg;
	u16 source;
	enum hfi2_error_kind kind;
	bool egress;		/* its errors are discarded packets of @port */
	u8 port;		/* from 0 */
	u64 ignored;		/* bits that are not to interrupt; all, if not ours to say */
};

struct hfi2_info {
	const char *name;
	u32 bar_bytes;
	u8 dma_bits;
	u8 ports;
	u16 contexts;		/* the most, each way */
	u32 pio_blocks;		/* the most, as is the next */
	u32 array_entries;
	u16 clock_ps;
	u16 irq_sources;
	u16 irq_sdma_done;	/* these three are of the first unit */
	u16 irq_recv;
	u16 irq_credit;
	u64 pio_checks;
	u8 num_errors;
	const struct hfi2_error_group *errors;
	struct hfi2_place regs[HFI2_REGS];
};

/* What WFR checks in each packet, from a context or an engine. */
#define HFI2_WFR_CHECKS \
	(HFI2_CHECK_ON | HFI2_CHECK_VL | HFI2_CHECK_JOB_KEY | HFI2_CHECK_SLID | \
	 HFI2_CHECK_OPCODE | HFI2_CHECK_VL_MAP | HFI2_CHECK_BYPASS_VL_MAP | HFI2_CHECK_NO_RAW | \
	 HFI2_CHECK_NO_RAW_IPV6 | HFI2_CHECK_SHORT | HFI2_CHECK_BYPASS_SHORT | HFI2_CHECK_LENGTH | \
	 HFI2_CHECK_BYPASS_LENGTH | HFI2_CHECK_LONG | HFI2_CHECK_BYPASS_LONG)

/* What an operator can set, through devlink. */
struct hfi2_settings {
	u32 recv_queues;	/* of each port, besides the one for management */
	u32 recv_headers;	/* these two are of each such queue */
	u32 recv_buffer_mb;
};

#define HFI2_MAX_RECV_QUEUES	32

/* A PCI function that the driver is bound to. It outlasts resets. */
struct hfi2_function {
	struct pci_dev *pdev;
	enum hfi2_chip chip;
	void __iomem *regs;
	void __iomem *pio;	/* write-combining */
	void __iomem *array;	/* JKR's eager entries */
	int unit;
	struct work_struct restart;

	/* Serializes starting and stopping, which can wait for user space. Guards the next 3. */
	struct mutex lock;
	struct hfi2_settings settings;
	unsigned long started;
	unsigned int early_failures;

	/* Inside @lock, and never held for long. Changing @dev takes both. */
	struct mutex dev_lock;
	struct hfi2_dev *dev;
	unsigned long holds;	/* atomic bits of enum hfi2_hold */
};

/* Reasons to leave the function without a device. */
enum hfi2_hold {
	HFI2_HOLD_PCI,		/* an error or a reset is being handled */
	HFI2_HOLD_RELOAD,
	HFI2_HOLD_FOR_GOOD,
};

/* What is left of the chip for the next queue. */
struct hfi2_supply {
	u32 send_ctxt, send_ctxts;
	u32 block, blocks;
	u32 recv_ctxt, recv_ctxts;
	u32 entry, entries;
	u32 engine;
	u32 sdma_blocks;	/* for each engine */
};

/* A context or an engine. */
struct hfi2_unit {
	struct hfi2_dev *dev;
	u8 port;		/* from 0 */
	u8 index;		/* in the chip */
};

enum hfi2_gate {
	HFI2_GATE_OPEN,
	HFI2_GATE_HELD,		/* senders wait */
	HFI2_GATE_SHUT,		/* their packets are lost */
};

/* The entrance to a send queue. */
struct hfi2_waitq {
	spinlock_t lock;	/* inside a QP's s_lock; also guards the queue's filling */
	enum hfi2_gate gate;
	struct list_head waiters;
};

/* Each data VL has two queues of each kind, if there are engines enough. */
#define HFI2_DATA_QUEUES	(2 * HFI2_DATA_VLS)
#define HFI2_PIO_QUEUES		(HFI2_DATA_QUEUES + 1)
#define HFI2_PIO_BLOCKS		512
#define HFI2_PIO_STAGE_BYTES	(HFI2_PBC_BYTES + HFI2_TX_MAX_HEADER + HFI2_PIO_MAX_PAYLOAD)

/* A send context. Blocks are counted from the device's start, so a count never comes twice. */
struct hfi2_pio {
	struct hfi2_waitq q;
	u64 filled;
	u64 freed;
	u64 pbc;		/* the bits that all of its packets have */
	void __iomem *window;
	__le64 *credit;
	u64 wake_at;		/* the least @freed that any waiter needs */
	u8 tries;		/* forced returns since @freed last moved */
	bool armed;		/* a return interrupts */
	bool broken;		/* an error has halted it */

	struct hfi2_unit unit;
	bool running;		/* under chip_lock */
	u32 first_block;
	dma_addr_t credit_dma;
	struct delayed_work poll;
	u64 stage[HFI2_PIO_STAGE_BYTES / sizeof(u64)];
} ____cacheline_aligned;

#define HFI2_SDMA_DESCS		1024
#define HFI2_SDMA_PACKETS	256

/* The memory of an engine that the chip can reach. */
struct hfi2_sdma_memory {
	struct hfi2_sdma_desc descs[HFI2_SDMA_DESCS];
	u64 headers[HFI2_SDMA_PACKETS][(HFI2_PBC_BYTES + HFI2_TX_MAX_HEADER) / sizeof(u64)];
	u8 bounce[HFI2_PORT_MAX_MTU];
	__le64 head[8];		/* a cache line, of which the chip writes the first word */
	u32 padding;
};

struct hfi2_sdma_packet {
	struct rvt_qp *qp;
	struct rvt_mregion *mr;
	u32 end;		/* the count of descriptors after its last */
	u8 mapped;		/* descriptors after its first that have a mapping */
	bool bounced;
};

struct hfi2_sdma_mapping {
	dma_addr_t dma;
	u32 length;
};

/* An engine. All counts run freely. */
struct hfi2_sdma {
	struct hfi2_waitq q;
	u32 filled;		/* descriptors */
	u32 rung;		/* those that the chip has been told of */
	u32 queued;		/* packets */
	bool bounce_busy;
	bool broken;		/* an error has halted it */

	/* Outside a QP's s_lock. Keeps completions in order. The next two change under both. */
	spinlock_t reap_lock;
	u32 freed;
	u32 reaped;
	bool running;		/* changes under chip_lock too */

	struct hfi2_sdma_memory *memory;
	dma_addr_t dma;
	void __iomem *tail_reg;
	void __iomem *head_reg;
	struct hfi2_unit unit;
	u32 watched;		/* @freed, when the watchdog last looked */
	unsigned int stalls;
	u64 interrupts;		/* only its handler changes this */
	unsigned int irq;
	unsigned int home_cpu;	/* where that goes by default */
	struct cpumask cpus;	/* where the operator wants it, if anywhere; under chip_lock */
	struct hfi2_sdma_packet packets[HFI2_SDMA_PACKETS];
	struct hfi2_sdma_mapping mappings[HFI2_SDMA_DESCS];
} ____cacheline_aligned;

#define HFI2_RCV_ENTRY_BYTES	128
#define HFI2_RCV_BUFFER_CODE	5
#define HFI2_RCV_BUFFER_BYTES	HFI2_BUFFER_BYTES(HFI2_RCV_BUFFER_CODE)

struct hfi2_rcv_buffer {
	void *cpu;
	dma_addr_t dma;
};

/* A receive context. */
struct hfi2_rcv {
	spinlock_t lock;	/* outside every lock of a QP; guards up to @rx */
	bool running;		/* changes under chip_lock too */
	bool polling;		/* @poll serves the ring, and interrupts are ignored */
	u8 seq;
	u8 timeout;
	u8 misses;		/* looks in a row that found less than the chip claims */
	u32 head;		/* in bytes */
	u32 buffer;		/* that of the last payload */
	u32 told_buffer;
	u32 batches;
	struct hfi2_rx rx;

	struct hfi2_port *port;
	void *headers;
	u32 header_bytes;
	u32 num_buffers;
	struct hfi2_rcv_buffer *buffers;
	void __iomem *head_reg;
	void __iomem *tail_reg;
	void __iomem *clear_reg;
	u64 source_bit;
	u64 interrupts;		/* only its handler changes this */
	u8 longest_timeout;

	struct irq_poll poll;
	struct hfi2_unit unit;
	u32 first_entry;
	u32 watched;		/* @batches, when the watchdog last looked */
	dma_addr_t headers_dma;
} ____cacheline_aligned;

static inline u32 hfi2_reg_at(const struct hfi2_dev *dev, enum hfi2_reg reg, u32 port, u32 n)
{
	const struct hfi2_place *place = &dev->info->regs[reg];

	return place->base + place->stride * n + place->port_stride * port;
}

static inline u32 hfi2_unit_reg(const struct hfi2_unit *unit, enum hfi2_reg reg)
{
	return hfi2_reg_at(unit->dev, reg, unit->port, unit->index);
}

static inline u64 hfi2_unit_read(const struct hfi2_unit *unit, enum hfi2_reg reg)
{
	return hfi2_read(unit->dev, hfi2_unit_reg(unit, reg));
}

static inline void hfi2_unit_write(const struct hfi2_unit *unit, enum hfi2_reg reg, u64 value)
{
	hfi2_write(unit->dev, hfi2_unit_reg(unit, reg), value);
}

static inline struct hfi2_queues *hfi2_queues_of(const struct hfi2_port *port)
{
	return &port->dev->queues[port->num - 1];
}

#define hfi2_each_pio(each, queues) \
	for (struct hfi2_pio *each = (queues)->pio; \
	     each < (queues)->pio + (queues)->num_pio; each++)
#define hfi2_each_sdma(each, queues) \
	for (struct hfi2_sdma *each = (queues)->sdma; \
	     each < (queues)->sdma + (queues)->num_sdma; each++)
#define hfi2_each_rcv(each, queues) \
	for (struct hfi2_rcv *each = (queues)->rcv; \
	     each < (queues)->rcv + (queues)->num_rcv; each++)
#define hfi2_each_port(each, dev) \
	for (struct hfi2_queues *each = (dev)->queues; each < (dev)->queues + (dev)->num_ports; \
	     each++)

/* Bit 0 of a QP's number is the same for most, so more bits have a say. */
static inline u32 hfi2_queue_for(const struct hfi2_tx *tx)
{
	if (unlikely(tx->vl >= HFI2_DATA_VLS))
		return HFI2_DATA_QUEUES;
	return tx->vl + HFI2_DATA_VLS * ((tx->selector ^ tx->selector >> 1) & 1);
}

/* chips.c */
extern const struct hfi2_info hfi2_infos[];
u64 hfi2_pbc_template(const struct hfi2_unit *ctxt, u8 vl);
u64 hfi2_pbc_pace(const struct hfi2_port *port, u8 rate, u32 bytes);

/* @bytes is of the header and the payload. */
static inline u64 hfi2_pbc(const struct hfi2_port *port, const struct hfi2_pio *pio,
			   const struct hfi2_tx *tx, u32 bytes)
{
	u64 pbc = pio->pbc | DIV_ROUND_UP(HFI2_PBC_BYTES + bytes, 4);

	/* Both chips have it there. */
	pbc |= FIELD_PREP(WFR_PBC_SC4, tx->sc >> 4);

	switch (port->dev->chip) {
	case HFI2_WFR:
		if (unlikely(tx->rate != IB_RATE_PORT_CURRENT && tx->rate != IB_RATE_100_GBPS))
			pbc |= hfi2_pbc_pace(port, tx->rate, bytes);
		break;
	case HFI2_JKR:
		pbc |= FIELD_PREP(JKR_PBC_DLID, (u64)tx->dlid);
		break;
	}
	return pbc;
}

/* Whole words: what follows the header is overwritten by the payload, or is not sent. */
static inline void hfi2_put_header(u64 *to, u64 pbc, const struct hfi2_tx *tx)
{
	const u64 *header = (const u64 *)tx->header;

	static_assert(sizeof(tx->header) <= HFI2_TX_MAX_HEADER && !(sizeof(tx->header) % 8));

	/* No header is shorter than an LRH and a BTH. */
	to[0] = (__force u64)cpu_to_le64(pbc);
	to[1] = header[0];
	to[2] = header[1];
	to[3] = header[2];
	for (u32 i = 3; i * sizeof(u64) < tx->header_len; i++)
		to[i + 1] = header[i];
}

static inline void hfi2_gather(void *to, struct rvt_sge_state *payload, u32 length)
{
	while (length) {
		u32 piece = rvt_get_sge_length(&payload->sge, length);

		memcpy(to, payload->sge.vaddr, piece);
		rvt_update_sge(payload, piece, false);
		to += piece;
		length -= piece;
	}
}

/* reset.c */
int hfi2_chip_identify(struct hfi2_dev *dev);
int hfi2_chip_reset(struct hfi2_dev *dev);
void hfi2_restore_config(struct pci_dev *pdev);
int hfi2_chip_survey(struct hfi2_dev *dev, struct hfi2_supply *supply);

/* queues.c */
u32 hfi2_wired_ports(const struct hfi2_dev *dev);
struct hfi2_sdma *hfi2_engine_at(struct hfi2_dev *dev, u32 index);
int hfi2_queues_create(struct hfi2_dev *dev);
void hfi2_queues_destroy(struct hfi2_dev *dev);

/* steer.c */
int hfi2_steer(struct hfi2_port *port);
void hfi2_unsteer(struct hfi2_dev *dev);

/* flow.c */
void hfi2_flow_init(struct hfi2_dev *dev);
void hfi2_flow_start(struct hfi2_dev *dev);
void hfi2_flow_halt(struct hfi2_dev *dev);
void hfi2_cut_off(struct hfi2_dev *dev);
void hfi2_flow_exit(struct hfi2_dev *dev);
void hfi2_request_repair(struct hfi2_dev *dev);

/* wait.c. The last two need the queue's lock. */
void hfi2_waitq_init(struct hfi2_waitq *q);
void hfi2_waitq_set_gate(struct hfi2_waitq *q, enum hfi2_gate gate);
void hfi2_waitq_add(struct hfi2_waitq *q, struct hfi2_waiter *waiter);
void hfi2_waitq_wake(struct hfi2_waitq *q, unsigned int most);

/* pio.c. Starting and stopping need chip_lock, and a gate that is not open. */
int hfi2_pio_create(struct hfi2_pio *pio, struct hfi2_port *port, u8 vl,
		    struct hfi2_supply *supply);
void hfi2_pio_destroy(struct hfi2_pio *pio);
int hfi2_pio_start(struct hfi2_pio *pio);
void hfi2_pio_stop(struct hfi2_pio *pio);
void hfi2_pio_credit_interrupt(struct hfi2_pio *pio);

/* sdma.c. Likewise. */
int hfi2_sdma_create(struct hfi2_sdma *sdma, struct hfi2_port *port, struct hfi2_supply *supply);
void hfi2_sdma_destroy(struct hfi2_sdma *sdma);
int hfi2_sdma_start(struct hfi2_sdma *sdma);
int hfi2_sdma_stop(struct hfi2_sdma *sdma, bool frozen);
void hfi2_sdma_flush(struct hfi2_sdma *sdma);
void hfi2_sdma_resume(struct hfi2_sdma *sdma);
bool hfi2_sdma_is_stuck(struct hfi2_sdma *sdma);
irqreturn_t hfi2_sdma_interrupt(int irq, void *data);

/* rcv.c. Starting and stopping need chip_lock. */
int hfi2_rcv_create(struct hfi2_rcv *rcv, struct hfi2_port *port, u32 headers, u32 buffers,
		    struct hfi2_supply *supply);
void hfi2_rcv_destroy(struct hfi2_rcv *rcv);
void hfi2_rcv_start(struct hfi2_rcv *rcv);
void hfi2_rcv_stop(struct hfi2_rcv *rcv);
void hfi2_rcv_watch(struct hfi2_rcv *rcv);
irqreturn_t hfi2_rcv_interrupt(int irq, void *data);

/* irq.c */
int hfi2_irqs_create(struct hfi2_dev *dev);
void hfi2_irqs_destroy(struct hfi2_dev *dev);
void hfi2_irqs_free(struct hfi2_dev *dev);
int hfi2_irqs_attach_queues(struct hfi2_dev *dev);
void hfi2_irqs_detach_queues(struct hfi2_dev *dev);
void hfi2_irqs_watch(struct hfi2_dev *dev);

/* errors.c. hfi2_chip_error() returns whether the source was its own. */
void hfi2_errors_enable(struct hfi2_dev *dev);
void hfi2_errors_reset(struct hfi2_dev *dev, u32 group, u64 enabled);
bool hfi2_chip_error(struct hfi2_dev *dev, unsigned int source);
void hfi2_pio_error(struct hfi2_pio *pio);
void hfi2_sdma_error(struct hfi2_sdma *sdma);

/* device.c. The first two need the function's lock. */
int hfi2_start(struct hfi2_function *func);
void hfi2_stop(struct hfi2_function *func);
void hfi2_hold(struct hfi2_function *func, enum hfi2_hold reason, const char *cause);
void hfi2_restart_work(struct work_struct *work);

/* devlink.c */
struct hfi2_function *hfi2_devlink_alloc(struct pci_dev *pdev);
void hfi2_devlink_free(struct hfi2_function *func);
int hfi2_devlink_register(struct hfi2_function *func);
void hfi2_devlink_unregister(struct hfi2_function *func);

#endif
