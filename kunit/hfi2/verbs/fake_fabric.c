// SPDX-License-Identifier: GPL-2.0-only
/* The device, its two send queues, and the cable. Other suites' devices are passed through. */

#include <linux/vmalloc.h>

#include "fabric.h"

struct fabric fabric;

static int query_port(struct rvt_dev_info *rdi, u32 port_num, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_ACTIVE;
	attr->lid = port_num;
	attr->gid_tbl_len = 1;
	return 0;
}

static int get_guid(struct rvt_dev_info *rdi, struct rvt_ibport *rvp, int index, __be64 *guid)
{
	*guid = container_of(rvp, struct hfi2_port, rvp)->guids[index];
	return 0;
}

static int shut_down_port(struct rvt_dev_info *rdi, u32 port_num)
{
	return -EOPNOTSUPP;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	return -EOPNOTSUPP;
}

static void caps_changed(struct rvt_dev_info *rdi, u32 port_num)
{
}

int hfi2_fabric_attach(struct hfi2_dev *dev, struct rvt_dev_info *rdi)
{
	static const struct attribute_group *no_groups[] = { NULL };

	if (dev != fabric.dev)
		return hfi2_mgmt_attach(dev, rdi);

	/* Without agents, the core leaves QP0 and QP1 to the tests. */
	rdi->dparms.core_cap_flags = RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_OPA_AH;
	rdi->dparms.max_mad_size = 0;
	rdi->ibdev.dev.parent = NULL;
	rdi->ibdev.node_guid = dev->ports[0].guids[0];
	rdi->ibdev.ops.port_groups = no_groups;
	rdi->ibdev.ops.modify_device = modify_device;
	rdi->driver_f.query_port_state = query_port;
	rdi->driver_f.get_guid_be = get_guid;
	rdi->driver_f.shut_down_port = shut_down_port;
	rdi->driver_f.cap_mask_chg = caps_changed;
	for (int i = 0; i < HFI2_MAX_PORTS; i++)
		rvt_init_port(rdi, &dev->ports[i].rvp, i, dev->ports[i].pkeys);
	return 0;
}

static void wait_in_line(struct hfi2_waiter *waiter)
{
	if (waiter && waiter->queue)
		hca_fake_fail("a QP sent while it was waiting");
	else if (waiter)
		hfi2_waitq_add(&fabric.q, waiter);
}

static int enqueue(struct hfi2_port *port, struct hfi2_tx *tx, bool by_dma)
{
	struct fabric_packet *packet;

	guard(spinlock_irqsave)(&fabric.q.lock);
	if (fabric.link_down || WARN_ON(tx->length > sizeof(packet->payload)))
		return -ENETDOWN;
	if (fabric.queued >= fabric.room) {
		wait_in_line(tx->waiter);
		return -EAGAIN;
	}

	packet = list_first_entry(&fabric.free, struct fabric_packet, link);
	list_move_tail(&packet->link, by_dma ? &fabric.dma : &fabric.pio);
	fabric.queued++;
	packet->port = port;
	packet->tx = *tx;
	packet->by_dma = by_dma;
	packet->kicked = !by_dma;

	if (!by_dma) {
		hfi2_gather(packet->payload, tx->payload, tx->length);
		tx->ticket = ++fabric.pio_filled;
	} else if (tx->length) {
		packet->data = *tx->payload;
		rvt_skip_sge(tx->payload, tx->length, false);
	}
	return 0;
}

int hfi2_fabric_pio_send(struct hfi2_port *port, struct hfi2_tx *tx)
{
	return port->dev == fabric.dev ? enqueue(port, tx, false) : hfi2_pio_send(port, tx);
}

int hfi2_fabric_sdma_send(struct hfi2_port *port, struct hfi2_tx *tx)
{
	if (port->dev != fabric.dev)
		return hfi2_sdma_send(port, tx);

	if (tx->vl == HFI2_PORT_VL15)
		hca_fake_fail("VL15 has no SDMA");
	return enqueue(port, tx, true);
}

bool hfi2_fabric_pio_drained(struct hfi2_port *port, struct hfi2_tx *tx)
{
	if (port->dev != fabric.dev)
		return hfi2_pio_drained(port, tx);

	guard(spinlock_irqsave)(&fabric.q.lock);
	if (tx->ticket <= fabric.pio_freed)
		return true;

	wait_in_line(tx->waiter);
	return false;
}

void hfi2_fabric_sdma_kick(struct hfi2_port *port, struct hfi2_tx *tx)
{
	struct fabric_packet *packet;

	if (port->dev != fabric.dev) {
		hfi2_sdma_kick(port, tx);
		return;
	}

	guard(spinlock_irqsave)(&fabric.q.lock);
	fabric.kicks++;
	list_for_each_entry(packet, &fabric.dma, link)
		packet->kicked |= packet->port == port && packet->tx.vl == tx->vl;
}

/* The seam sends the wakes of hfi2_waitq_wake() to the chip's fixture. */
static void wake_all(void)
{
	struct hfi2_waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &fabric.q.waiters, link) {
		list_del_init(&waiter->link);
		hfi2_verbs_wake(waiter);
		/* Pairs with hfi2_cancel_wait(). */
		smp_store_release(&waiter->queue, NULL);
	}
}

static struct fabric_packet *dequeue(void)
{
	struct fabric_packet *pio, *dma, *packet;

	guard(spinlock_irqsave)(&fabric.q.lock);
	pio = list_first_entry_or_null(&fabric.pio, struct fabric_packet, link);
	dma = list_first_entry_or_null(&fabric.dma, struct fabric_packet, link);
	packet = dma && dma->kicked && (fabric.dma_first || !pio) ? dma : pio;
	if (!packet)
		return NULL;

	list_del(&packet->link);
	fabric.queued--;
	fabric.pio_freed += packet == pio;
	wake_all();
	return packet;
}

static void recycle(struct fabric_packet *packet)
{
	guard(spinlock_irqsave)(&fabric.q.lock);
	list_add_tail(&packet->link, &fabric.free);
}

static void arrive(struct hfi2_port *port, struct hfi2_tx *tx, const void *payload)
{
	struct hfi2_rx *rx = &fabric.rx[port->num - 1];

	rx->header = tx->header;
	rx->header_room = tx->header_len;
	rx->payload = payload;
	rx->payload_room = tx->length;
	rx->length = tx->header_len + ALIGN(tx->length, 4) + HFI2_WIRE_ICRC_BYTES;
	rx->sc4 = tx->sc >> 4;

	local_irq_disable();
	rcu_read_lock();
	for (int i = 0; fabric.prescan && i < 2; i++)
		hfi2_verbs_prescan(port, tx->header, rx->header_room, rx->length, rx->sc4);
	hfi2_verbs_receive(port, rx);
	rcu_read_unlock();
	local_irq_enable();
}

static void cross(struct fabric_packet *packet)
{
	arrive(&fabric.dev->ports[2 - packet->port->num], &packet->tx, packet->payload);
}

static void release_late(void)
{
	struct fabric_packet *packet = fabric.late;

	fabric.late = NULL;
	if (packet) {
		cross(packet);
		recycle(packet);
	}
}

static bool happens(u64 *schedule)
{
	bool now = *schedule & 1;

	*schedule >>= 1;
	return now || prandom_u32_state(&fabric.random) % 100 < fabric.loss;
}

static void record(const struct fabric_packet *packet)
{
	const struct hfi2_lrh *lrh = (const void *)packet->tx.header;
	const struct hfi2_tx *tx = &packet->tx;

	KUNIT_EXPECT_EQ(fabric.test, be16_to_cpu(lrh->words) * 4,
			tx->header_len + ALIGN(tx->length, 4) + HFI2_WIRE_ICRC_BYTES);
	if (fabric.count < FABRIC_LOG) {
		struct fabric_record *entry = &fabric.log[fabric.count];

		*entry = (struct fabric_record) { .length = tx->length, .by_dma = packet->by_dma };
		memcpy(entry->header, tx->header, tx->header_len);
	}
	fabric.count++;
}

static struct hfi2_bth *bth_of(struct hfi2_tx *tx)
{
	struct hfi2_lrh *lrh = (void *)tx->header;
	bool global = (lrh->sl_next & HFI2_LRH_NEXT) == HFI2_LRH_NEXT_GRH;

	return (void *)tx->header + sizeof(*lrh) + (global ? sizeof(struct hfi2_grh) : 0);
}

/* Lets one packet leave, if there is one. SDMA reads its memory only now. */
bool fabric_step(void)
{
	struct fabric_packet *packet = dequeue();
	bool drop, repeat, delay;

	if (!packet)
		return false;

	if (packet->by_dma) {
		hfi2_gather(packet->payload, &packet->data, packet->tx.length);
		hfi2_verbs_sent(packet->tx.qp, packet->tx.mr);
	}
	record(packet);
	if (fabric.mark & 1)
		bth_of(&packet->tx)->qpn |= cpu_to_be32(HFI2_BTH_FECN);
	fabric.mark >>= 1;

	drop = happens(&fabric.drop);
	repeat = happens(&fabric.repeat);
	delay = happens(&fabric.delay);
	if (delay && !drop && !fabric.late) {
		fabric.late = packet;
		return true;
	}

	for (int i = 0; !drop && i <= repeat; i++)
		cross(packet);
	recycle(packet);
	release_late();
	return true;
}

void fabric_end_batch(void)
{
	local_irq_disable();
	rcu_read_lock();
	for (int i = 0; i < HFI2_MAX_PORTS; i++)
		hfi2_verbs_receive_done(&fabric.rx[i]);
	rcu_read_unlock();
	local_irq_enable();
}

static bool is_working(const struct fabric_end *end)
{
	return end->qp && work_busy(&hfi2_qp(fabric_qp(end))->work);
}

/* Waits for the QPs' workers, which can start each other. */
void fabric_idle(void)
{
	do {
		flush_workqueue(fabric.dev->verbs.wq);
	} while (is_working(&fabric.a) || is_working(&fabric.b) || is_working(&fabric.a));
}

/* Runs until only a timer could make anything happen. Whatever is queued is one batch. */
void fabric_settle(void)
{
	unsigned int before;

	do {
		before = fabric.count;
		fabric_idle();
		while (fabric_step() && fabric.count - before < 100000)
			fabric_idle();
		KUNIT_ASSERT_LT_MSG(fabric.test, fabric.count - before, 100000U, "endless traffic");
		release_late();
		fabric_end_batch();
		fabric_idle();
	} while (fabric.count != before || !list_empty(&fabric.pio) ||
		 (!list_empty(&fabric.dma) &&
		  list_first_entry(&fabric.dma, struct fabric_packet, link)->kicked));

	KUNIT_EXPECT_TRUE_MSG(fabric.test, list_empty(&fabric.dma), "SDMA was not kicked");
}

/* A packet from nobody's QP. Its payload is @length bytes of 0x81. */
void fabric_inject(struct fabric_end *to, const char *hex, u32 length)
{
	u8 *payload = hca_test_alloc(fabric.test, length + 1);
	struct hfi2_tx tx = { .length = length };

	memset(payload, 0x81, length);
	tx.header_len = hca_unhex(fabric.test, tx.header, sizeof(tx.header), hex);
	arrive(fabric_port(to), &tx, payload);
	fabric_end_batch();
}

static void init_port(struct hfi2_port *port, u8 num, u64 __percpu *counters)
{
	port->dev = fabric.dev;
	port->num = num;
	port->lid = num;
	port->vls = HFI2_PORT_DATA_VLS;
	port->guids[0] = cpu_to_be64(0x0011750101000000ULL + num);
	port->enforce_pkey_in = true;
	port->enforce_pkey_out = true;
	port->num_pkeys = 16;
	port->pkeys[0] = HFI2_PKEY_DEFAULT;
	port->pkeys[1] = HFI2_PKEY_LIMITED_MGMT;
	port->pkeys[2] = HFI2_PKEY_FULL_MGMT;
	port->pkeys[3] = 0x8002;
	for (int i = 0; i < OPA_MAX_SLS; i++) {
		port->sl_to_sc[i] = i;
		port->sc_to_sl[i] = i;
		port->sc_to_vl[i] = i == HFI2_PORT_SC15 ? HFI2_PORT_VL15 : i % HFI2_PORT_DATA_VLS;
		port->vl_mtu[i] = OPA_MGMT_MAD_SIZE;
	}

	spin_lock_init(&port->bad_pkey_lock);
	spin_lock_init(&port->rvp.lock);
	port->rvp.gid_prefix = cpu_to_be64(0xfe80000000000000ULL);
	port->rvp.rc_acks = counters;
	port->rvp.rc_qacks = counters + 1;
	port->rvp.rc_delayed_comp = counters + 2;
}

static void free_device(void *slots)
{
	if (fabric.dev->verbs.registered)
		hfi2_verbs_unregister(fabric.dev);
	for (int i = 0; i < HFI2_MAX_PORTS; i++)
		hfi2_congestion_free(&fabric.dev->ports[i]);
	free_percpu(fabric.dev->ports[0].rvp.rc_acks);
	rvt_dealloc_device(&fabric.dev->rdi);
	fabric.dev = NULL;
	vfree(slots);
}

static void init_queues(struct fabric_packet *slots)
{
	hfi2_waitq_init(&fabric.q);
	INIT_LIST_HEAD(&fabric.free);
	INIT_LIST_HEAD(&fabric.pio);
	INIT_LIST_HEAD(&fabric.dma);
	for (int i = 0; i < FABRIC_SLOTS; i++)
		list_add(&slots[i].link, &fabric.free);
	/* One packet can be on the cable, and another late. */
	fabric.room = FABRIC_SLOTS - 2;
	prandom_seed_state(&fabric.random, 1);
}

int fabric_init(struct kunit *test)
{
	struct fabric_packet *slots;
	struct rvt_dev_info *rdi;
	u64 __percpu *counters;

	KUNIT_ASSERT_EQ(test, hca_fake_init(test), 0);
	memset(&fabric, 0, sizeof(fabric));
	fabric.test = test;
	fabric.a.port = 1;
	fabric.b.port = 2;
	fabric.cq_depth = 256;
	fabric.attr = (struct ib_qp_attr) {
		.qp_access_flags = IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_ATOMIC,
		.qkey = FABRIC_QKEY,
		.path_mtu = IB_MTU_1024,
		.sq_psn = FABRIC_PSN,
		.rq_psn = FABRIC_PSN,
		.max_rd_atomic = HFI2_MAX_REPLIES,
		.max_dest_rd_atomic = HFI2_MAX_REPLIES,
		.timeout = 26,		/* minutes: fabric_expire() comes first */
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	slots = vmalloc_array(FABRIC_SLOTS, sizeof(*slots));
	counters = __alloc_percpu(3 * sizeof(u64), sizeof(u64));
	rdi = rvt_alloc_device(sizeof(struct hfi2_dev), HFI2_MAX_PORTS);
	KUNIT_ASSERT_TRUE(test, slots && counters && rdi);

	init_queues(slots);
	fabric.dev = hfi2_dev_of(&rdi->ibdev);
	fabric.dev->pdev = hca_test_alloc(test, sizeof(struct pci_dev));
	fabric.dev->pdev->dev.init_name = "fabric";
	fabric.dev->num_ports = HFI2_MAX_PORTS;
	init_port(&fabric.dev->ports[0], 1, counters);
	init_port(&fabric.dev->ports[1], 2, counters);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_device, slots), 0);
	for (int i = 0; i < HFI2_MAX_PORTS; i++)
		KUNIT_ASSERT_EQ(test, hfi2_congestion_init(&fabric.dev->ports[i]), 0);

	KUNIT_ASSERT_EQ(test, dev_set_name(&rdi->ibdev.dev, "hfi2_fabric"), 0);
	KUNIT_ASSERT_EQ(test, hfi2_verbs_register(fabric.dev), 0);
	fabric.pd = hca_make_pd(test, &rdi->ibdev, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fabric.pd);
	return 0;
}
