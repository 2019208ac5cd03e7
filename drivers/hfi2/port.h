/* SPDX-License-Identifier: GPL-2.0-only */
/* A port's state, as the link and the subnet manager set it, and its management. */
#ifndef HFI2_PORT_H
#define HFI2_PORT_H

#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>
#include <rdma/opa_port_info.h>
#include <rdma/rdma_vt.h>

#define HFI2_PORT_DATA_VLS	8
#define HFI2_PORT_VL15		15
#define HFI2_PORT_COUNTED_VLS	(HFI2_PORT_DATA_VLS + 1)
#define HFI2_PORT_SC15		15
#define HFI2_PORT_MAX_MTU	10240
#define HFI2_PORT_VL15_MTU	2048
#define HFI2_PORT_MAX_PKEYS	1024
#define HFI2_PORT_GUIDS		5

#define HFI2_PKEY_MEMBER	0x8000
#define HFI2_PKEY_DEFAULT	0x8001
#define HFI2_PKEY_LIMITED_MGMT	0x7fff
#define HFI2_PKEY_FULL_MGMT	0xffff

struct hfi2_dev;

enum hfi2_phys_state {
	HFI2_PHYS_NOP = 0,
	HFI2_PHYS_POLLING = 2,
	HFI2_PHYS_DISABLED = 3,
	HFI2_PHYS_TRAINING = 4,
	HFI2_PHYS_LINK_UP = 5,
	HFI2_PHYS_OFFLINE = 9,
};

/* Events that the data path counts with hfi2_port_count(). */
enum hfi2_port_event {
	HFI2_PORT_XMIT_DISCARD,
	HFI2_PORT_XMIT_CONSTRAINT,
	HFI2_PORT_RCV_CONSTRAINT,
	HFI2_PORT_RCV_ERROR,
	HFI2_PORT_LINK_DOWNED,
	HFI2_PORT_LINK_UP,
	HFI2_PORT_UNKNOWN_FRAME,
	HFI2_PORT_SDMA_FULL,
	HFI2_PORT_VL_DISCARD,		/* plus hfi2_vl_place() */
	HFI2_PORT_EVENTS = HFI2_PORT_VL_DISCARD + HFI2_PORT_COUNTED_VLS
};

/* Masks of OPA_LINK_WIDTH_* or of OPA_LINK_SPEED_*. */
struct hfi2_link_choice {
	u16 supported;
	u16 enabled;
	u16 active;
};

/* The first packet that broke a P_Key rule since the performance manager last asked. */
struct hfi2_bad_pkey {
	bool valid;
	u16 pkey;
	u32 slid;
};

/*
 * The data path reads the fields from @state to @pkeys without a lock. Each entry
 * is valid by itself at all times: an SC or SL is below 32, and so is a VL, which
 * can be used only if its @vl_mtu is not 0.
 */
struct hfi2_port {
	struct rvt_ibport rvp;		/* also the SM's LID, the M_Key and the prefix */
	struct hfi2_dev *dev;
	u8 num;				/* from 1 */

	enum ib_port_state state;
	u32 lid;
	u8 lmc;
	u8 vls;				/* data VLs that the port supports */
	u8 operational_vls;
	bool enforce_pkey_in;
	bool enforce_pkey_out;
	u16 mtu;			/* the largest of any data VL */
	u16 vl_mtu[OPA_MAX_VLS];
	u8 sl_to_sc[OPA_MAX_SLS];
	u8 sc_to_sl[OPA_MAX_SCS];
	u8 sc_to_vl[OPA_MAX_SCS];
	u32 sm_trap_qp;
	u32 sa_qp;
	__be64 guids[HFI2_PORT_GUIDS];	/* the first is the port's own */
	u16 num_pkeys;
	u16 pkeys[HFI2_PORT_MAX_PKEYS];

	/* Serializes changes to the fields above and below, the agents, and the link. */
	struct mutex lock;
	enum hfi2_phys_state phys_state;
	struct hfi2_link_choice width;
	struct hfi2_link_choice speed;
	u8 neighbor_type;
	bool registered;		/* events may go to the RDMA core */

	atomic64_t events[HFI2_PORT_EVENTS];

	/* Guards the two records, and is taken in interrupts. */
	spinlock_t bad_pkey_lock;
	struct hfi2_bad_pkey bad_pkey_in;
	struct hfi2_bad_pkey bad_pkey_out;

	bool prescan;			/* look for congestion marks ahead of their packets' turn */
	struct hfi2_congestion *congestion;
	struct hfi2_traps *traps;
	struct hfi2_counters *counters;
};

/* One for each device. Its contents are private to port management. */
struct hfi2_mgmt {
	struct hfi2_link *link;		/* WFR */
	struct hfi2_cport *cport;	/* JKR */
	__be64 node_guid;
	u32 version;			/* of the firmware: major, minor and patch in a byte each */
};

static inline void hfi2_port_count(struct hfi2_port *port, enum hfi2_port_event event)
{
	atomic64_inc(&port->events[event]);
}

/* Counters by VL have the data VLs, and then VL15. Any other VL has no place. */
static inline int hfi2_vl_place(unsigned int vl)
{
	if (vl == HFI2_PORT_VL15)
		return HFI2_PORT_DATA_VLS;
	return vl < HFI2_PORT_DATA_VLS ? vl : -ENOENT;
}

static inline void hfi2_port_count_discard(struct hfi2_port *port, unsigned int vl)
{
	int place = hfi2_vl_place(vl);

	hfi2_port_count(port, HFI2_PORT_XMIT_DISCARD);
	if (place >= 0)
		hfi2_port_count(port, HFI2_PORT_VL_DISCARD + place);
}

static inline bool hfi2_port_owns_lid(const struct hfi2_port *port, u32 lid)
{
	return lid >> port->lmc == port->lid >> port->lmc;
}

/*
 * The steps of probe in their order, and then those of removal.
 *
 * hfi2_mgmt_quiesce()	Before the chip is reset: reads WFR's GUID.
 * hfi2_mgmt_init()	After the reset, before contexts are set up: fills in the ports.
 * hfi2_mgmt_load()	Once interrupts work: loads WFR's firmware, or greets JKR's.
 *			The GUIDs are known from here on.
 * hfi2_mgmt_start()	After registration with rdmavt: brings the links up.
 * hfi2_mgmt_stop()	Before unregistration: takes the links down.
 * hfi2_mgmt_unload()	After unregistration, while interrupts still work.
 * hfi2_mgmt_free()	Once no interrupt can come.
 */
void hfi2_mgmt_quiesce(struct hfi2_dev *dev);
int hfi2_mgmt_init(struct hfi2_dev *dev);
int hfi2_mgmt_load(struct hfi2_dev *dev);
void hfi2_mgmt_start(struct hfi2_dev *dev);
void hfi2_mgmt_stop(struct hfi2_dev *dev);
void hfi2_mgmt_unload(struct hfi2_dev *dev);
void hfi2_mgmt_free(struct hfi2_dev *dev);

/*
 * For the hard interrupt handler, after it has cleared the source: WFR's DC, QSFP
 * and temperature sources, and JKR's mailbox. Returns false for any other source.
 */
bool hfi2_mgmt_interrupt(struct hfi2_dev *dev, unsigned int source);

/*
 * Before registration: adds process_mad, the counters and the sysfs files to the
 * device's ops, sets its GUIDs, sets query_port_state,
 * shut_down_port, cap_mask_chg and get_guid_be in driver_f, and calls
 * rvt_init_port() for each port.
 */
int hfi2_mgmt_attach(struct hfi2_dev *dev, struct rvt_dev_info *rdi);

/* These count a violation and report it to the managers. Any context. */
void hfi2_port_bad_pkey(struct hfi2_port *port, u16 pkey, u8 sl, u32 src_qp, u32 dest_qp,
			u32 slid, u32 dlid);
void hfi2_port_bad_mad_pkey(struct hfi2_port *port, u16 pkey, u32 slid);
void hfi2_port_bad_egress_pkey(struct hfi2_port *port, u16 pkey, u32 slid);

int hfi2_port_find_pkey(const struct hfi2_port *port, u16 pkey);

#endif
