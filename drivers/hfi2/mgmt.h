/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of port management share, on both chips. */
#ifndef HFI2_MGMT_H
#define HFI2_MGMT_H

#include <linux/bitfield.h>

#include "hfi2.h"
#include "mad.h"

#define HFI2_MAD_INVALID	IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE
#define HFI2_MAD_UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB

#define HFI2_VERSION(major, minor, patch)	((major) << 16 | (minor) << 8 | (patch))

/* One attribute of an SMP. A handler returns the MAD's status, with the answer in @data. */
struct hfi2_smp_call {
	struct hfi2_port *port;
	__be16 id;
	u32 modifier;
	void *data;
	size_t room;
	size_t length;			/* of the answer */
	bool set;
	bool hide_mkey;
};

/* The core has checked @num. */
static inline struct hfi2_port *hfi2_port_at(struct ib_device *ibdev, u32 num)
{
	return &hfi2_dev_of(ibdev)->ports[num - 1];
}

/* port.c. Changes need the port's lock, and tell the transports and the RDMA core. */
void hfi2_port_init(struct hfi2_port *port, struct hfi2_dev *dev, u8 num, u16 num_pkeys, u8 vls);
void hfi2_port_event(struct hfi2_port *port, enum ib_event_type type);
void hfi2_port_set_state(struct hfi2_port *port, enum ib_port_state state);
void hfi2_port_set_addresses(struct hfi2_port *port, const struct opa_port_info *info);
void hfi2_port_set_security(struct hfi2_port *port, const struct opa_port_info *info);
bool hfi2_port_set_mtus(struct hfi2_port *port, const struct opa_port_info *info);
bool hfi2_port_set_pkeys(struct hfi2_port *port, unsigned int first, const __be16 *keys,
			 unsigned int count);
bool hfi2_port_allow_mgmt(struct hfi2_port *port, bool allow);
void hfi2_port_set_map(struct hfi2_port *port, __be16 id, const u8 *map);
void hfi2_port_get_map(const struct hfi2_port *port, __be16 id, u8 *map);
int hfi2_port_vl_mtu(const struct opa_port_info *info, unsigned int vl);

/* mad.c */
int hfi2_process_mad(struct ib_device *ibdev, int flags, u32 port_num, const struct ib_wc *wc,
		     const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		     size_t *out_size, u16 *out_pkey_index);

/* WFR's agents, under the port's lock. Each answers in place, and returns the MAD's status. */
u16 hfi2_sma(struct hfi2_port *port, struct opa_smp *smp, bool hide_mkey, size_t *length);
u16 hfi2_sma_ib(struct hfi2_port *port, struct ib_smp *smp);
u16 hfi2_sma_port_info(struct hfi2_smp_call *call);
u16 hfi2_sma_port_states(struct hfi2_smp_call *call);
u16 hfi2_pma(struct hfi2_port *port, struct opa_mad *mad, size_t *length);
u16 hfi2_pma_ib(struct hfi2_port *port, struct ib_mad *mad);

/* trap.c. Any context but for the first three. */
int hfi2_traps_init(struct hfi2_port *port);
void hfi2_traps_stop(struct hfi2_port *port);
void hfi2_traps_free(struct hfi2_port *port);
void hfi2_trap_repress(struct hfi2_port *port, __be64 tid);
void hfi2_trap_caps(struct hfi2_port *port);
void hfi2_trap_description(struct hfi2_port *port);
void hfi2_trap_system_guid(struct hfi2_port *port);
void hfi2_trap_bad_mkey(struct hfi2_port *port, const struct opa_smp *smp);
void hfi2_trap_bad_pkey(struct hfi2_port *port, u16 pkey, u8 sl, u32 src_qp, u32 dest_qp,
			u32 slid, u32 dlid);

/* sysfs.c */
void hfi2_sysfs_init(void);
extern const struct attribute_group hfi2_device_group;
extern const struct attribute_group *hfi2_port_groups[];

/* sysfs_sdma.c */
void hfi2_sdma_folders_init(void);
int hfi2_sdma_folders_add(struct ib_device *ibdev);

#endif
