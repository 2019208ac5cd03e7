// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starting and stopping the device, and giving it up. Only a reset of the whole
 * function, Ethernet included, stops a device that no longer obeys. That is asked
 * for only if somebody uses RDMA; until then, its memory is kept from reuse.
 */

#include <linux/auxiliary_bus.h>
#include <linux/iopoll.h>
#include <rdma/ib_umem.h>

#include "common/quarantine.h"
#include "control.h"

#define IRDMA_BOOT_STEP_US	(20 * USEC_PER_MSEC)
#define IRDMA_BOOT_US		(15 * USEC_PER_SEC)

/* How many numbers a field can tell apart. */
#define IRDMA_VALUES(field)	BIT(HWEIGHT64(field))

static const struct irdma_limits irdma_limits[] = {
	[IRDMA_GEN1] = {
		.mr_size = IRDMA_MR_MAX_BYTES,
		.page_sizes = IRDMA_GEN1_PAGE_SIZES,
		.message_size = IRDMA_MESSAGE_MAX,
		.pds = IRDMA_GEN1_MAX_PDS,
		.cqs = IRDMA_VALUES(IRDMA_GEN1_CQ_NUMBER),
		.ceqs = IRDMA_VALUES(IRDMA_GEN1_CQ_CEQ),
		.min_cqes = 1,
		.max_cqes = IRDMA_CQ_MAX_SLOTS,
		.slots_per_cqe = 1,
		.sq_quanta = IRDMA_GEN1_MAX_SQ_QUANTA,
		.rq_quanta = IRDMA_GEN1_MAX_RQ_QUANTA,
		.min_wq_size = IRDMA_GEN1_MIN_WQ_ENTRIES,
		.quanta_per_wr = IRDMA_GEN1_CHUNK_QUANTA,
		.sges = IRDMA_GEN1_MAX_SGE,
		.read_sges = IRDMA_GEN1_MAX_READ_SGE,
		.inline_size = IRDMA_GEN1_MAX_INLINE,
		.inbound_reads = IRDMA_GEN1_MAX_IRD,
		.outbound_reads = IRDMA_GEN1_MAX_ORD,
		.opening_quanta = IRDMA_GEN1_OPENING_QUANTA,
		/* Each QP costs this generation far more memory. */
		.default_qps = 1024,
	},
	[IRDMA_GEN2] = {
		.mr_size = IRDMA_MR_MAX_BYTES,
		.page_sizes = IRDMA_GEN2_PAGE_SIZES,
		.message_size = IRDMA_MESSAGE_MAX,
		.pds = IRDMA_GEN2_MAX_PDS,
		.cqs = IRDMA_VALUES(IRDMA_CQ_NUMBER),
		.ceqs = IRDMA_VALUES(IRDMA_CQ_CEQ),
		.min_cqes = 1,
		.max_cqes = IRDMA_CQ_MAX_SLOTS,
		/* A completion with immediate data or a source address takes two. */
		.slots_per_cqe = 2,
		.sq_quanta = IRDMA_GEN2_MAX_WQ_QUANTA,
		.rq_quanta = IRDMA_GEN2_MAX_WQ_QUANTA,
		.min_wq_size = IRDMA_GEN2_MIN_WQ_ENTRIES,
		.quanta_per_wr = IRDMA_GEN2_CHUNK_QUANTA,
		.sges = IRDMA_GEN2_MAX_SGE,
		.read_sges = IRDMA_GEN2_MAX_SGE,
		.inline_size = IRDMA_GEN2_MAX_INLINE,
		.inbound_reads = IRDMA_GEN2_MAX_IRD,
		.outbound_reads = IRDMA_GEN2_MAX_ORD,
		.opening_quanta = IRDMA_GEN2_OPENING_QUANTA,
		.default_qps = 4096,
	},
};

static const struct irdma_registers irdma_registers[] = {
	[IRDMA_GEN1] = {
		.bar_layout = IRDMA_GEN1_REG_BAR_LAYOUT,
		.cpu_status = IRDMA_GEN1_REG_CPU_STATUS(0),
		.cmd_db = IRDMA_GEN1_REG_CMD_DB,
		.cmd_tail = IRDMA_GEN1_REG_CMD_TAIL,
		.cmd_status = IRDMA_GEN1_REG_CMD_STATUS,
		.cmd_setup_low = IRDMA_GEN1_REG_CMD_SETUP_LOW,
		.cmd_setup_high = IRDMA_GEN1_REG_CMD_SETUP_HIGH,
		.cmd_error = IRDMA_GEN1_REG_CMD_ERROR,
		.sq_db = IRDMA_GEN1_REG_SQ_DB,
		.cq_arm = IRDMA_GEN1_REG_CQ_ARM,
		.cq_ack = IRDMA_GEN1_REG_CQ_ACK,
		.aeq_irq = IRDMA_GEN1_REG_AEQ_IRQ,
		.aeq_return = IRDMA_GEN1_REG_AEQ_RETURN,
		.page_forget = IRDMA_GEN1_REG_PAGE_FORGET,
		.user_page = IRDMA_GEN1_USER_PAGE,
	},
	[IRDMA_GEN2] = {
		.bar_layout = IRDMA_GEN2_REG_BAR_LAYOUT,
		.cpu_status = IRDMA_GEN2_REG_CPU_STATUS(0),
		.cmd_db = IRDMA_GEN2_REG_CMD_DB,
		.cmd_tail = IRDMA_GEN2_REG_CMD_TAIL,
		.cmd_status = IRDMA_GEN2_REG_CMD_STATUS,
		.cmd_setup_low = IRDMA_GEN2_REG_CMD_SETUP_LOW,
		.cmd_setup_high = IRDMA_GEN2_REG_CMD_SETUP_HIGH,
		.cmd_error = IRDMA_GEN2_REG_CMD_ERROR,
		.sq_db = IRDMA_GEN2_REG_SQ_DB,
		.cq_arm = IRDMA_GEN2_REG_CQ_ARM,
		.cq_ack = IRDMA_GEN2_REG_CQ_ACK,
		.aeq_irq = IRDMA_GEN2_REG_AEQ_IRQ,
		.aeq_return = IRDMA_GEN2_REG_AEQ_RETURN,
		.page_forget = IRDMA_GEN2_REG_PAGE_FORGET,
		.user_page = IRDMA_GEN2_USER_PAGE,
	},
};

u32 irdma_default_qps(const struct irdma_parent *parent)
{
	return irdma_limits[parent->gen].default_qps;
}

static void irdma_ask_reset(struct irdma_dev *dev)
{
	if (!test_and_set_bit(IRDMA_RESET_ASKED, &dev->state))
		irdma_parent_request_reset(dev->parent, "RDMA has failed, and is in use");
}

void irdma_fail(struct irdma_dev *dev, const char *cause)
{
	if (test_and_set_bit(IRDMA_FAILED, &dev->state))
		return;

	dev_err(irdma_device(dev), "RDMA is out of service: %s\n", cause);
	irdma_cqp_abort(dev);
	queue_work(system_long_wq, &dev->failure);

	if (atomic_read(&dev->consumer_qps))
		irdma_ask_reset(dev);
	else if (!test_bit(IRDMA_RESET_ASKED, &dev->state))
		dev_info(irdma_device(dev), "no reset until RDMA is used or bound again\n");
}

int irdma_demand(struct irdma_dev *dev)
{
	if (!irdma_has_failed(dev))
		return 0;

	if (test_bit(IRDMA_IN_SERVICE, &dev->state))
		irdma_ask_reset(dev);
	return -ENODEV;
}

int irdma_dma_alloc(struct irdma_dev *dev, struct hca_ring *memory, u32 size)
{
	return hca_ring_alloc(memory, irdma_device(dev), 1, size);
}

void irdma_dma_free(struct irdma_dev *dev, struct hca_ring *memory)
{
	if (memory->entries && irdma_has_failed(dev)) {
		hca_quarantine(irdma_device(dev), NULL, memory);
		memory->entries = NULL;
	}
	hca_ring_free(memory, irdma_device(dev));
}

void irdma_umem_release(struct irdma_dev *dev, struct ib_umem *umem)
{
	if (umem && irdma_has_failed(dev))
		hca_quarantine(irdma_device(dev), umem, &(struct hca_ring) {});
	else
		ib_umem_release(umem);
}

void irdma_limit_reached(struct irdma_dev *dev, const char *objects)
{
	const char *name = dev_name(&dev->parent->adev->dev);

	if (dev->caps.qps == dev->caps.most_qps) {
		dev_warn_ratelimited(irdma_device(dev), "out of %s, at the hardware's limit\n",
				     objects);
		return;
	}

	dev_warn_ratelimited(irdma_device(dev),
			     "out of %s; for more, which ends all RDMA sessions: devlink dev param set auxiliary/%s name max_qps value %u cmode driverinit && devlink dev reload auxiliary/%s\n",
			     objects, name, 2 * dev->caps.qps, name);
}

/* A fault in reaching host memory stops the QP that met it, and is no reason for a reset. */
static void irdma_gen2_error(struct irdma_dev *dev, u32 causes)
{
	u32 code;

	if (causes & IRDMA_ALARM_HMC)
		dev_warn_ratelimited(irdma_device(dev), "host memory error %#x, with data %#x\n",
				     readl(dev->regs + IRDMA_GEN2_REG_HMC_ERROR_INFO),
				     readl(dev->regs + IRDMA_GEN2_REG_HMC_ERROR_DATA));

	if (causes & IRDMA_ALARM_PUSH)
		irdma_fail(dev, "the device reports a bad push");

	if (causes & IRDMA_ALARM_CRITICAL) {
		code = readl(dev->regs + IRDMA_GEN2_REG_CRITICAL);
		dev_warn_ratelimited(irdma_device(dev), "critical error %#010x\n", code);
		if (code != IRDMA_CRITICAL_HARMLESS)
			irdma_fail(dev, "the device reports a critical error");
	}
}

void irdma_device_error(struct irdma_dev *dev, u32 causes)
{
	switch (dev->gen) {
	case IRDMA_GEN1:
		/* i40e passes no errors on. */
		break;
	case IRDMA_GEN2:
		irdma_gen2_error(dev, causes);
		break;
	}
}

/* A failed device's command queue is left running, as a mark that only a reset wipes off. */
bool irdma_is_running(const struct irdma_parent *parent)
{
	return readl(parent->regs + irdma_registers[parent->gen].cmd_status) & IRDMA_CMD_STATUS_UP;
}

static bool irdma_has_booted(struct irdma_dev *dev)
{
	unsigned int cpu;

	for (cpu = 0; cpu < IRDMA_CPUS; cpu++)
		if (readl(dev->regs + dev->reg->cpu_status + cpu * sizeof(u32)) != IRDMA_CPU_READY)
			return false;
	return true;
}

static int irdma_await_boot(struct irdma_dev *dev)
{
	u32 doorbells;
	bool booted;

	if (read_poll_timeout(irdma_has_booted, booted, booted, IRDMA_BOOT_STEP_US, IRDMA_BOOT_US,
			      false, dev)) {
		dev_err(irdma_device(dev), "the RDMA firmware has not started\n");
		return -ETIMEDOUT;
	}

	doorbells = FIELD_GET(IRDMA_BAR_DOORBELLS, readl(dev->regs + dev->reg->bar_layout));
	if (doorbells != IRDMA_BAR_DOORBELLS_4M && doorbells != IRDMA_BAR_DOORBELLS_8M) {
		dev_err(irdma_device(dev), "the adapter's NVM leaves no room for RDMA doorbells\n");
		return -ENODEV;
	}
	return 0;
}

static int irdma_identify(struct irdma_dev *dev)
{
	const __le64 *features = dev->scratch.entries;
	u64 firmware = 0;
	int err = 0;

	switch (dev->gen) {
	case IRDMA_GEN1:
		firmware = IRDMA_GEN1_FIRMWARE;
		break;
	case IRDMA_GEN2:
		err = irdma_cmd_query_features(dev);
		firmware = le64_to_cpu(features[0]);
		break;
	}
	dev->caps.fw_major = FIELD_GET(IRDMA_FEATURE_MAJOR, firmware);
	dev->caps.fw_minor = FIELD_GET(IRDMA_FEATURE_MINOR, firmware);
	return err;
}

static void irdma_tables_init(struct irdma_dev *dev)
{
	hca_table_init(&dev->qps, IRDMA_FIRST_QP, dev->caps.qps - 1);
	hca_table_init(&dev->cqs, IRDMA_FIRST_CQ, dev->caps.cqs - 1);
	hca_ids_init(&dev->pds, IRDMA_FIRST_PD, dev->limits->pds - 1);
	hca_ids_init(&dev->mrs, 1, dev->caps.mrs - 1);
	/* A generation may have neither of these. */
	hca_ids_init(&dev->ahs, 1, max(dev->caps.ahs, 1U) - 1);
	hca_ids_init(&dev->groups, 1, max(dev->caps.groups, 1U) - 1);
}

static void irdma_tables_destroy(struct irdma_dev *dev)
{
	hca_ids_destroy(&dev->groups);
	hca_ids_destroy(&dev->ahs);
	hca_ids_destroy(&dev->mrs);
	hca_ids_destroy(&dev->pds);
	hca_table_destroy(&dev->cqs);
	hca_table_destroy(&dev->qps);
}

/* The caller sets up dev->failure next. */
void irdma_device_init(struct irdma_dev *dev, struct irdma_parent *parent)
{
	dev->parent = parent;
	dev->regs = parent->regs;
	dev->gen = parent->gen;
	dev->transport = parent->transport;
	dev->limits = &irdma_limits[dev->gen];
	dev->reg = &irdma_registers[dev->gen];
}

int irdma_device_start(struct irdma_dev *dev, u32 qps)
{
	bool was_reset = !irdma_is_running(dev->parent);
	int err;

	err = irdma_await_boot(dev) ?:
	      irdma_dma_alloc(dev, &dev->scratch, IRDMA_PAGE_SIZE) ?:
	      irdma_cqp_start(dev);
	if (err)
		return err;

	/* Only now has a queue that came up too late for the last driver been replaced. */
	if (was_reset)
		hca_quarantine_lift(irdma_device(dev));

	err = irdma_identify(dev) ?: irdma_hmc_start(dev, qps);
	if (err)
		return err;

	irdma_tables_init(dev);
	irdma_port_check_mtu(dev);
	return irdma_pbles_start(dev) ?: irdma_arps_start(dev) ?: irdma_sched_start(dev) ?:
	       irdma_ccq_start(dev) ?: irdma_eqs_start(dev);
}

void irdma_device_stop(struct irdma_dev *dev)
{
	irdma_sched_stop(dev);
	irdma_eqs_stop(dev);
	irdma_ccq_stop(dev);
	irdma_hmc_unmap(dev);
	irdma_cqp_stop(dev);

	kvfree(dev->sched);
	irdma_arps_stop(dev);
	irdma_pbles_stop(dev);
	irdma_hmc_free(dev);
	irdma_dma_free(dev, &dev->scratch);
	/* They have their limits, and their locks, once the memory has been committed. */
	if (dev->qps.limit.max)
		irdma_tables_destroy(dev);
}
