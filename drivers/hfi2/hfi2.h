/* SPDX-License-Identifier: GPL-2.0-only */
/* The device, and what the chip's code offers the transports and port management. */
#ifndef HFI2_H
#define HFI2_H

#include <linux/io.h>
#include <linux/pci.h>
#include <rdma/rdma_vt.h>
#include <rdma/rdmavt_qp.h>

#include "events.h"
#include "hw.h"
#include "port.h"
#include "verbs.h"

#define HFI2_MAX_PORTS		2

/* The longest header, from the LRH on, and the longest payload that can go by PIO. */
#define HFI2_TX_MAX_HEADER	120
#define HFI2_PIO_MAX_PAYLOAD	2048

enum hfi2_chip {
	HFI2_WFR,
	HFI2_JKR,
};

struct hfi2_function;
struct hfi2_info;
struct hfi2_irqs;
struct hfi2_pio;
struct hfi2_rcv;
struct hfi2_sdma;

/* A port's share of the chip's queues. Private to the chip's code. */
struct hfi2_queues {
	struct hfi2_pio *pio;		/* two rounds of the data VLs, then VL15's */
	struct hfi2_sdma *sdma;		/* one or two such rounds */
	struct hfi2_rcv *rcv;		/* the first takes VL15, multicast and errors */
	u8 num_pio;			/* all are 0 for a port without a connector */
	u8 num_sdma;
	u8 num_rcv;
	bool link_is_up;		/* these two are under hfi2_dev.chip_lock */
	bool paused;
};

/* Lasts from one reset of the chip to the next. */
struct hfi2_dev {
	struct rvt_dev_info rdi;	/* first, for rvt_alloc_device() */
	struct pci_dev *pdev;
	enum hfi2_chip chip;
	const struct hfi2_info *info;
	void __iomem *regs;		/* BAR 0, up to the PIO window */
	u64 revision;			/* the chip's two revision registers */
	u64 revision2;
	int unit;			/* unique among this driver's devices */
	u8 num_ports;
	bool failed;			/* see hfi2_fail() */
	bool disowned;			/* the PCI core may have reset the chip; under RCU */

	struct hfi2_port ports[HFI2_MAX_PORTS];
	struct hfi2_mgmt mgmt;
	struct hfi2_verbs verbs;
	struct hfi2_events events;

	/* The rest is private to the chip's code. */
	struct hfi2_function *func;
	struct hfi2_queues queues[HFI2_MAX_PORTS];
	struct hfi2_irqs *irqs;
	u32 rules;			/* a bit for each of JKR's steering rules that is ours */
	/* Serializes starting and stopping queues, and port controls. Inside a port's lock. */
	struct mutex chip_lock;
	bool flowing;			/* the queues exist and may run; changes under that lock */
	bool halted;			/* they never will again; likewise */
	struct work_struct repair;
	struct delayed_work watchdog;
};

static inline struct hfi2_dev *hfi2_dev_of(struct ib_device *ibdev)
{
	return container_of(ibdev, struct hfi2_dev, rdi.ibdev);
}

static inline struct device *hfi2_device(const struct hfi2_dev *dev)
{
	return &dev->pdev->dev;
}

/* A function that has left the bus reads as all ones, and so does one that is disowned. */
static inline u64 hfi2_read(const struct hfi2_dev *dev, u32 reg)
{
	u64 value;

	rcu_read_lock();
	value = unlikely(READ_ONCE(dev->disowned)) ? U64_MAX : readq(dev->regs + reg);
	rcu_read_unlock();
	return value;
}

static inline void hfi2_write(const struct hfi2_dev *dev, u32 reg, u64 value)
{
	rcu_read_lock();
	if (likely(!READ_ONCE(dev->disowned)))
		writeq(value, dev->regs + reg);
	rcu_read_unlock();
}

static inline bool hfi2_has_failed(const struct hfi2_dev *dev)
{
	return READ_ONCE(dev->failed);
}

/*
 * device.c. Gives the device up, from any context. A worker then cuts the chip off from
 * memory, calls hfi2_verbs_fail(), and replays removal and probe. After hfi2_fail_for_good(),
 * as for overheating, there is no probe until the operator binds the driver again.
 */
void hfi2_fail(struct hfi2_dev *dev, const char *cause);
void hfi2_fail_for_good(struct hfi2_dev *dev, const char *cause);

/*
 * pio.c and sdma.c. Any context; none of them sleeps or allocates. Packets of one VL and
 * selector keep their order within PIO and within SDMA, but not between the two.
 *
 * 0		The packet is on its way, and the payload's state has moved past it.
 * -EAGAIN	No room. Nothing is consumed, and hfi2_verbs_wake() follows, if the
 *		packet names a waiter.
 * other	The packet is lost, as when the link is down. Nothing is consumed.
 *
 * PIO has copied the payload when it returns. Each packet that SDMA takes gets one
 * hfi2_verbs_sent(), in order and in bounded time. VL15 has no SDMA.
 */
int hfi2_pio_send(struct hfi2_port *port, struct hfi2_tx *tx);
bool hfi2_pio_drained(struct hfi2_port *port, struct hfi2_tx *tx);
int hfi2_sdma_send(struct hfi2_port *port, struct hfi2_tx *tx);
void hfi2_sdma_kick(struct hfi2_port *port, struct hfi2_tx *tx);

/* wait.c. No hfi2_verbs_wake() runs once this returns. The caller keeps new sends away. */
void hfi2_cancel_wait(struct hfi2_waiter *waiter);

/*
 * flow.c, for port management. These sleep, and take what they need from @port.
 *
 * hfi2_chip_link_up()		Before the port enters Init: packets can flow.
 * hfi2_chip_link_down()	Drops what waits to be sent. On WFR, freezes and thaws the chip.
 * hfi2_chip_set_lid()		After a change of the LID or LMC.
 * hfi2_chip_set_mtus()		After a change of any VL's MTU.
 * hfi2_chip_pause()		Holds the data VLs' packets back, and waits for those in
 *				the chip to leave. Resume even if it fails.
 * hfi2_chip_send_ctrl()	Changes bits of WFR's send control register.
 * hfi2_chip_rcv_ctrl()		Changes bits of the port's receive control register.
 */
void hfi2_chip_link_up(struct hfi2_port *port);
void hfi2_chip_link_down(struct hfi2_port *port);
void hfi2_chip_set_lid(struct hfi2_port *port);
void hfi2_chip_set_mtus(struct hfi2_port *port);
int hfi2_chip_pause(struct hfi2_port *port);
void hfi2_chip_resume(struct hfi2_port *port);
void hfi2_chip_send_ctrl(struct hfi2_port *port, u64 clear, u64 set);
void hfi2_chip_rcv_ctrl(struct hfi2_port *port, u64 clear, u64 set);

/* irq.c. From hfi2_mgmt_load() on, in any context. An enabled source has hfi2_mgmt_interrupt(). */
void hfi2_irq_enable(struct hfi2_dev *dev, unsigned int source, bool enable);

#endif
