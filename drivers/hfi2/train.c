// SPDX-License-Identifier: GPL-2.0-only
/* The host's three parts in training a WFR link: our offer, the agreement, and the result. */
#include <linux/delay.h>

#include "link.h"

#define SETTLE_US	500
#define ASKS_FOR_RESET	HFI2_VERSION(1, 25, 0)

static u32 offered_crcs(const struct hfi2_link *link)
{
	return (link->crcs_enabled & OPA_PORT_LTP_CRC_MODE_14 ? WFR_OFFER_CRC_14 : 0) |
	       (link->crcs_enabled & OPA_PORT_LTP_CRC_MODE_48 ? WFR_OFFER_CRC_48 : 0);
}

int hfi2_train_offer(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	u32 lanes = FIELD_PREP(WFR_TX_LANES, GENMASK(WFR_LANES - 1, 0)) |
		    FIELD_PREP(WFR_TX_RATE, link->port->speed.enabled);
	u32 fabric = FIELD_PREP(WFR_FABRIC_AU, WFR_CM_AU) | WFR_FABRIC_Z |
		     FIELD_PREP(WFR_FABRIC_VL15_CREDITS, HFI2_LINK_VL15_CREDITS) |
		     FIELD_PREP(WFR_FABRIC_CRCS, offered_crcs(link));
	u32 widths = FIELD_PREP(WFR_WIDTH_OFFERED, link->port->width.enabled);
	u32 device = FIELD_PREP(WFR_DEVICE_ID, dev->pdev->device) |
		     FIELD_PREP(WFR_DEVICE_REVISION, FIELD_GET(HFI2_REVISION_MINOR, dev->revision));

	if (dev->mgmt.version >= ASKS_FOR_RESET)
		widths |= WFR_WIDTH_LCB_RESET;

	return hfi2_firmware_restart_serdes(link) ?:
	       hfi2_8051_update(link, WFR_CFG_TX, WFR_TX_LANES | WFR_TX_RATE, lanes) ?:
	       hfi2_8051_set(link, WFR_GENERAL, WFR_CFG_LOCAL_PHY, WFR_PHY_UPDATES) ?:
	       hfi2_8051_set(link, WFR_GENERAL, WFR_CFG_LOCAL_FABRIC, fabric) ?:
	       hfi2_8051_set(link, WFR_GENERAL, WFR_CFG_LOCAL_WIDTH, widths) ?:
	       hfi2_8051_set(link, WFR_GENERAL, WFR_CFG_LOCAL_DEVICE, device);
}

/* Both ends choose by this order. Each has the 16-bit CRC. */
static void choose_crc(struct hfi2_link *link, u32 common)
{
	struct hfi2_dev *dev = link->dev;
	u64 credits = hfi2_read(dev, WFR_CM_CTRL) & ~WFR_CM_CTRL_SIDEBAND;
	enum wfr_crc_mode mode = WFR_CRC_16;

	link->crc_active = OPA_PORT_LTP_CRC_MODE_16;
	if (common & WFR_OFFER_CRC_14) {
		link->crc_active = OPA_PORT_LTP_CRC_MODE_14;
		mode = WFR_CRC_14;
		credits |= WFR_CM_CTRL_SIDEBAND;
	} else if (common & WFR_OFFER_CRC_48) {
		link->crc_active = OPA_PORT_LTP_CRC_MODE_48;
		mode = WFR_CRC_48;
	}
	hfi2_write(dev, WFR_LCB_CRC_MODE, mode);
	hfi2_write(dev, WFR_CM_CTRL, credits);
}

/* The 8051 has the neighbor's offer, and waits for us to set the LCB up and hand it over. */
int hfi2_train_agree(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	u32 fabric;
	int err;

	hfi2_lcb_restart(link);
	err = hfi2_8051_get(link, WFR_CFG_REMOTE_FABRIC, &fabric);
	if (err)
		return err;
	hfi2_lanes_meet(link, fabric);
	choose_crc(link, offered_crcs(link) & FIELD_GET(WFR_FABRIC_CRCS, fabric));

	/* The neighbor may have given up meanwhile. */
	if ((hfi2_read(dev, WFR_8051_STATE) & WFR_PHY_MAJOR) == WFR_PHY_OFFLINE)
		return -ENOLINK;
	hfi2_write(dev, WFR_LCB_TX_FIFO_RESET, 0);
	hfi2_write(dev, WFR_LCB_ERR_ENABLE, 0);
	hfi2_write(dev, WFR_ACCESS, WFR_ACCESS_DCC);
	return hfi2_8051_set_phy(link, WFR_PHY_UP, 0);
}

static u16 width_of(unsigned int lanes)
{
	return lanes ? BIT(min(lanes, 4U) - 1) : 0;
}

/* After the link has shed a lane. */
int hfi2_train_read_lanes(struct hfi2_link *link)
{
	u32 tx, rx;
	int err;

	err = hfi2_8051_get(link, WFR_CFG_TX, &tx) ?: hfi2_8051_get(link, WFR_CFG_LOCAL_LNI, &rx);
	if (err)
		return err;
	link->tx_width = width_of(hweight8(FIELD_GET(WFR_TX_LANES, tx) & 0xf));
	link->rx_width = width_of(hweight8(FIELD_GET(WFR_LNI_RX_LANES, rx) & 0xf));
	return 0;
}

static int meet_neighbor(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	u32 info = WFR_LNI_MGMT_ALLOWED;
	int err = 0;

	link->neighbor_guid = hfi2_read(dev, WFR_REMOTE_GUID);
	link->neighbor_port = hfi2_read(dev, WFR_REMOTE_PORT);
	link->neighbor_unchecked = hfi2_read(dev, WFR_REMOTE_SECURITY) & 1;
	link->port->neighbor_type = hfi2_read(dev, WFR_REMOTE_NODE_TYPE) &
				    OPA_PI_MASK_NEIGH_NODE_TYPE;
	fsleep(SETTLE_US);

	/* A switch decides whether this host may manage the fabric. */
	if (link->port->neighbor_type != HFI2_NEIGHBOR_HFI)
		err = hfi2_8051_get(link, WFR_CFG_REMOTE_LNI, &info);
	link->mgmt_allowed = info & WFR_LNI_MGMT_ALLOWED;
	return err;
}

int hfi2_train_finish(struct hfi2_link *link)
{
	u64 round_trip;
	u32 widths;
	int err;

	err = meet_neighbor(link) ?:
	      hfi2_8051_get(link, WFR_CFG_LOCAL_WIDTH, &widths) ?:
	      hfi2_8051_read_lcb(link, WFR_LCB_ROUND_TRIP, &round_trip);
	if (err)
		return err;

	link->round_trip = min_t(u64, round_trip, U8_MAX);
	link->tx_width = width_of(FIELD_GET(WFR_WIDTH_TX, widths));
	link->rx_width = link->tx_width;
	link->port->width.active = link->tx_width;
	link->narrow_widths = HFI2_LINK_WIDTHS;
	return 0;
}
