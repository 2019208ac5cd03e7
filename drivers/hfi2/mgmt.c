// SPDX-License-Identifier: GPL-2.0-only
/* Port management's part in probe and removal, and what it answers rdmavt and the core. */
#include <linux/once.h>
#include <linux/utsname.h>

#include "common/version.h"
#include "congestion.h"
#include "counters.h"
#include "cport.h"
#include "link.h"

MODULE_IMPORT_NS("HCA_COMMON");

static int query_port(struct rvt_dev_info *rdi, u32 port_num, struct ib_port_attr *attr)
{
	struct hfi2_port *port = hfi2_port_at(&rdi->ibdev, port_num);
	u16 width = READ_ONCE(port->width.active), speed = READ_ONCE(port->speed.active);

	attr->lid = READ_ONCE(port->lid);
	attr->lmc = READ_ONCE(port->lmc);
	attr->state = READ_ONCE(port->state);
	attr->phys_state = READ_ONCE(port->phys_state);
	attr->gid_tbl_len = HFI2_PORT_GUIDS;
	attr->max_vl_num = port->vls;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = ib_mtu_int_to_enum(READ_ONCE(port->mtu) ?: HFI2_PORT_MAX_MTU);
	attr->phys_mtu = HFI2_PORT_MAX_MTU;

	/* InfiniBand's names for these are the nearest that there are. */
	attr->active_width = !width || width & OPA_LINK_WIDTH_4X ? IB_WIDTH_4X : IB_WIDTH_1X;
	if (speed & HFI2_SPEED_100G)
		attr->active_speed = IB_SPEED_NDR;
	else if (speed & HFI2_SPEED_50G)
		attr->active_speed = IB_SPEED_HDR;
	else
		attr->active_speed = speed == OPA_LINK_SPEED_12_5G ? IB_SPEED_FDR : IB_SPEED_EDR;
	return 0;
}

static int shut_down_port(struct rvt_dev_info *rdi, u32 port_num)
{
	struct hfi2_port *port = hfi2_port_at(&rdi->ibdev, port_num);

	switch (port->dev->chip) {
	case HFI2_WFR:
		mutex_lock(&port->lock);
		hfi2_link_bounce(hfi2_link_of(port), OPA_LINKDOWN_REASON_UNKNOWN);
		mutex_unlock(&port->lock);
		return 0;
	case HFI2_JKR:
		break;
	}
	return -EOPNOTSUPP;
}

static void caps_changed(struct rvt_dev_info *rdi, u32 port_num)
{
	hfi2_trap_caps(hfi2_port_at(&rdi->ibdev, port_num));
}

static int get_guid(struct rvt_dev_info *rdi, struct rvt_ibport *rvp, int index, __be64 *guid)
{
	if (index < 0 || index >= HFI2_PORT_GUIDS)
		return -EINVAL;
	*guid = READ_ONCE(container_of(rvp, struct hfi2_port, rvp)->guids[index]);
	return 0;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	struct hfi2_dev *dev = hfi2_dev_of(ibdev);

	if (mask & ~(IB_DEVICE_MODIFY_NODE_DESC | IB_DEVICE_MODIFY_SYS_IMAGE_GUID))
		return -EOPNOTSUPP;
	if (mask & IB_DEVICE_MODIFY_NODE_DESC)
		memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	if (mask & IB_DEVICE_MODIFY_SYS_IMAGE_GUID)
		dev->rdi.dparms.props.sys_image_guid = cpu_to_be64(change->sys_image_guid);

	for (int i = 0; i < dev->num_ports; i++) {
		if (mask & IB_DEVICE_MODIFY_NODE_DESC)
			hfi2_trap_description(&dev->ports[i]);
		if (mask & IB_DEVICE_MODIFY_SYS_IMAGE_GUID)
			hfi2_trap_system_guid(&dev->ports[i]);
	}
	return 0;
}

static void get_version(struct ib_device *ibdev, char *text)
{
	u32 version = hfi2_dev_of(ibdev)->mgmt.version;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", version >> 16, (u8)(version >> 8),
		 (u8)version);
}

static const struct ib_device_ops mgmt_ops = {
	.alloc_hw_device_stats = hfi2_alloc_device_stats,
	.alloc_hw_port_stats = hfi2_alloc_port_stats,
	.device_group = &hfi2_device_group,
	.enable_driver = hfi2_sdma_folders_add,
	.get_dev_fw_str = get_version,
	.get_hw_stats = hfi2_get_stats,
	.modify_device = modify_device,
	.port_groups = hfi2_port_groups,
	.process_mad = hfi2_process_mad,
};

/* The subnet manager tells by this which adapters share a host. It is the first one's GUID. */
static __be64 system_guid(const struct hfi2_dev *dev)
{
	static atomic64_t first;
	u64 own = be64_to_cpu(dev->mgmt.node_guid);

	return cpu_to_be64(atomic64_cmpxchg(&first, 0, own) ?: own);
}

int hfi2_mgmt_attach(struct hfi2_dev *dev, struct rvt_dev_info *rdi)
{
	u32 version = dev->mgmt.version;
	int err = 0;

	DO_ONCE(hfi2_sysfs_init);
	ib_set_device_ops(&rdi->ibdev, &mgmt_ops);
	rdi->driver_f.query_port_state = query_port;
	rdi->driver_f.shut_down_port = shut_down_port;
	rdi->driver_f.cap_mask_chg = caps_changed;
	rdi->driver_f.get_guid_be = get_guid;

	rdi->ibdev.node_guid = dev->mgmt.node_guid;
	rdi->dparms.props.sys_image_guid = system_guid(dev);
	rdi->dparms.props.fw_ver = (u64)(version >> 16) << 32 | (version & 0xff00) << 8 |
				   (u8)version;

	for (int i = 0; i < dev->num_ports && !err; i++)
		err = rvt_init_port(rdi, &dev->ports[i].rvp, i, dev->ports[i].pkeys);
	return err;
}

void hfi2_mgmt_quiesce(struct hfi2_dev *dev)
{
	switch (dev->chip) {
	case HFI2_WFR:
		hfi2_link_read_guid(dev);
		break;
	case HFI2_JKR:
		break;
	}
}

int hfi2_mgmt_init(struct hfi2_dev *dev)
{
	int err = 0;

	strscpy(dev->rdi.ibdev.node_desc, init_utsname()->nodename, IB_DEVICE_NODE_DESC_MAX);
	switch (dev->chip) {
	case HFI2_WFR:
		hfi2_port_init(&dev->ports[0], dev, 1, WFR_PKEYS, HFI2_PORT_DATA_VLS);
		err = hfi2_link_init(dev);
		break;
	case HFI2_JKR:
		for (int num = 1; num <= dev->num_ports; num++)
			hfi2_port_init(&dev->ports[num - 1], dev, num, JKR_PKEYS,
				       hfi2_cport_has_connector(dev, num) ? HFI2_PORT_DATA_VLS : 0);
		err = hfi2_cport_init(dev);
		break;
	}
	for (int i = 0; i < dev->num_ports && !err; i++)
		err = hfi2_traps_init(&dev->ports[i]) ?: hfi2_congestion_init(&dev->ports[i]) ?:
		      hfi2_counters_init(&dev->ports[i]);
	if (err)
		hfi2_mgmt_free(dev);
	return err;
}

int hfi2_mgmt_load(struct hfi2_dev *dev)
{
	switch (dev->chip) {
	case HFI2_WFR:
		return hfi2_link_load(dev->mgmt.link);
	case HFI2_JKR:
		return hfi2_cport_load(dev->mgmt.cport);
	}
	return -ENODEV;
}

static void set_registered(struct hfi2_port *port, bool registered)
{
	mutex_lock(&port->lock);
	port->registered = registered;
	/* JKR's firmware may have met a manager while the core was filling its cache. */
	if (port->state != IB_PORT_DOWN) {
		hfi2_port_event(port, IB_EVENT_GID_CHANGE);
		hfi2_port_event(port, IB_EVENT_PKEY_CHANGE);
	}
	if (port->state == IB_PORT_ACTIVE)
		hfi2_port_event(port, IB_EVENT_PORT_ACTIVE);
	mutex_unlock(&port->lock);
}

void hfi2_mgmt_start(struct hfi2_dev *dev)
{
	char firmware[IB_FW_VERSION_NAME_MAX];

	get_version(&dev->rdi.ibdev, firmware);
	dev_info(hfi2_device(dev), "hca-drivers %s, firmware %s, GUID %016llx\n", hca_version(),
		 firmware, be64_to_cpu(dev->mgmt.node_guid));
	for (int i = 0; i < dev->num_ports; i++)
		set_registered(&dev->ports[i], true);

	switch (dev->chip) {
	case HFI2_WFR:
		hfi2_link_start(dev->mgmt.link);
		break;
	case HFI2_JKR:
		hfi2_cport_start(dev->mgmt.cport);
		break;
	}
}

void hfi2_mgmt_stop(struct hfi2_dev *dev)
{
	switch (dev->chip) {
	case HFI2_WFR:
		hfi2_link_stop(dev->mgmt.link);
		break;
	case HFI2_JKR:
		hfi2_cport_stop(dev->mgmt.cport);
		break;
	}
	for (int i = 0; i < dev->num_ports; i++) {
		hfi2_traps_stop(&dev->ports[i]);
		hfi2_congestion_stop(&dev->ports[i]);
		set_registered(&dev->ports[i], false);
	}
}

void hfi2_mgmt_unload(struct hfi2_dev *dev)
{
	switch (dev->chip) {
	case HFI2_WFR:
		hfi2_link_unload(dev->mgmt.link);
		break;
	case HFI2_JKR:
		hfi2_cport_unload(dev->mgmt.cport);
		break;
	}
}

void hfi2_mgmt_free(struct hfi2_dev *dev)
{
	if (dev->mgmt.link)
		hfi2_link_free(dev->mgmt.link);
	if (dev->mgmt.cport)
		hfi2_cport_free(dev->mgmt.cport);
	for (int i = 0; i < dev->num_ports; i++) {
		hfi2_traps_free(&dev->ports[i]);
		hfi2_congestion_free(&dev->ports[i]);
		hfi2_counters_free(&dev->ports[i]);
	}
}

bool hfi2_mgmt_interrupt(struct hfi2_dev *dev, unsigned int source)
{
	switch (dev->chip) {
	case HFI2_WFR:
		return hfi2_link_interrupt(dev->mgmt.link, source);
	case HFI2_JKR:
		if (source == JKR_INT_CPORT)
			hfi2_mailbox_poll(dev->mgmt.cport);
		return source == JKR_INT_CPORT;
	}
	return false;
}
