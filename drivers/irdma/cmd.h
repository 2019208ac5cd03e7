/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One function for each command that a verb needs. Unless noted they sleep, and
 * return 0, -EREMOTEIO if the device refused, -ETIMEDOUT if it did not answer,
 * or -ENODEV if it had failed before. A time-out fails the device.
 *
 * Those that return nothing take memory away from the device. If one does not
 * succeed, the device fails, so the caller goes on to irdma_dma_free() and
 * irdma_umem_release() either way.
 */
#ifndef IRDMA_CMD_H
#define IRDMA_CMD_H

#include "irdma.h"

/* Returns whether the address is IPv4. */
bool irdma_encode_ip(const union ib_gid *gid, struct irdma_ip *ip);

/**
 * struct irdma_cq_desc - a CQ, as each of its commands names it
 * @id: its number
 * @ceq: its completion vector, below caps.ceqs
 * @entries: the ring's size
 * @threshold: with fewer free entries than this, the device reads @shadow again
 * @ring: the ring, contiguous or flat
 * @shadow: where the consumer's index and the arming state are
 */
struct irdma_cq_desc {
	u32 id;
	u32 ceq;
	u32 entries;
	u32 threshold;
	struct irdma_span ring;
	dma_addr_t shadow;
};

int irdma_cmd_create_cq(struct irdma_dev *dev, const struct irdma_cq_desc *cq);
int irdma_cmd_resize_cq(struct irdma_dev *dev, const struct irdma_cq_desc *cq);
void irdma_cmd_destroy_cq(struct irdma_dev *dev, const struct irdma_cq_desc *cq);

/**
 * struct irdma_qp_desc - a QP, as each of its commands names it
 * @id: its number
 * @type: the device's code for its type
 * @paged: the context names the work queues by page list, not by address
 * @context: the context, which the device reads during a command
 * @shadow: where the device reports its progress
 */
struct irdma_qp_desc {
	u32 id;
	u8 type;
	bool paged;
	dma_addr_t context;
	dma_addr_t shadow;
};

/* The QP starts idle. */
int irdma_cmd_create_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp);
/*
 * @state is the device's code. @flags are the header's bits that say which parts
 * of the context to take, as they stand in hw.h.
 */
int irdma_cmd_modify_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp, u8 state,
			u64 flags);
/* For iWARP's listen and exception queues, which run at once. */
int irdma_cmd_create_raw_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp);
/* Sends the terminate message of @bytes that is in the QP's struct irdma_q2, or with 0 a FIN. */
int irdma_cmd_terminate_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp, u32 bytes);
/* Has the device stop a QP, as if it had found the error itself. */
int irdma_cmd_raise_event(struct irdma_dev *dev, u32 qpn, u16 code, u8 source);
void irdma_cmd_destroy_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp);

/**
 * struct irdma_flush - which queues of a QP in error to flush, and the outcome
 * @sq: flush the SQ; afterwards, whether the device wrote a completion for it
 * @rq: the same for the RQ
 * @sq_code: the minor code of the SQ's completion
 * @rq_code: the same for the RQ
 */
struct irdma_flush {
	bool sq;
	bool rq;
	u16 sq_code;
	u16 rq_code;
};

/* After an error, both outcomes are false. */
int irdma_cmd_flush_qp(struct irdma_dev *dev, u32 qpn, struct irdma_flush *flush);

/**
 * struct irdma_mr_desc - a memory region
 * @key: its whole key
 * @pd: its PD's number
 * @rights: the device's access bits
 * @remote: a peer may use it
 * @zero_based: it is addressed by offset
 * @page_size: one of limits->page_sizes
 * @iova: its first byte's address
 * @length: in bytes; 0 means all of memory, so it never comes from a user
 * @pages: its pages
 */
struct irdma_mr_desc {
	u32 key;
	u32 pd;
	u8 rights;
	bool remote;
	bool zero_based;
	u32 page_size;
	u64 iova;
	u64 length;
	struct irdma_span pages;
};

int irdma_cmd_register_mr(struct irdma_dev *dev, const struct irdma_mr_desc *mr);
/* A key for fast registration of up to @length bytes. */
int irdma_cmd_alloc_key(struct irdma_dev *dev, u32 key, u32 pd, u64 length);
void irdma_cmd_free_key(struct irdma_dev *dev, u32 key, u32 pd);

/**
 * struct irdma_ah_desc - an address handle
 * @id: its number
 * @pd: its PD's number
 * @sgid: the source; if both are mapped IPv4 addresses, packets are IPv4
 * @dgid: the destination
 * @smac: the source's MAC address
 * @arp: irdma_arp_index() of the destination
 * @tag: the VLAN tag, with its priority; 0xffff if not @tagged
 * @tagged: packets carry @tag
 * @loopback: packets also go to this port's own QPs
 * @flow_label: for IPv6
 * @traffic_class: or type of service
 * @hop_limit: or time to live
 */
struct irdma_ah_desc {
	u32 id;
	u32 pd;
	union ib_gid sgid;
	union ib_gid dgid;
	u8 smac[ETH_ALEN];
	u16 arp;
	u16 tag;
	bool tagged;
	bool loopback;
	u32 flow_label;
	u8 traffic_class;
	u8 hop_limit;
};

/*
 * Without @may_sleep the wait is short, and a time-out does not fail the device.
 * After any error the number is free again.
 */
int irdma_cmd_create_ah(struct irdma_dev *dev, const struct irdma_ah_desc *ah, bool may_sleep);
/* In any context. It does not wait, but commands run in order: the number is free at once. */
void irdma_cmd_destroy_ah(struct irdma_dev *dev, const struct irdma_ah_desc *ah);

/**
 * struct irdma_group_desc - a multicast group
 * @id: its number
 * @gid: its address, a mapped one for IPv4
 * @mac: its MAC address
 * @vlan: its VLAN, or 0xffff
 * @qset: the queue set of its first QP
 * @members: the table of its QPs, which the caller has written
 */
struct irdma_group_desc {
	u32 id;
	union ib_gid gid;
	u8 mac[ETH_ALEN];
	u16 vlan;
	u16 qset;
	dma_addr_t members;
};

int irdma_cmd_create_group(struct irdma_dev *dev, const struct irdma_group_desc *group);
int irdma_cmd_modify_group(struct irdma_dev *dev, const struct irdma_group_desc *group);
void irdma_cmd_destroy_group(struct irdma_dev *dev, const struct irdma_group_desc *group);

/* Has the device write the function's counters to @buffer. */
int irdma_cmd_gather_stats(struct irdma_dev *dev, dma_addr_t buffer);

/**
 * struct irdma_filter_desc - TCP segments that are to go to the listen queue
 * @local: their destination, a mapped address for IPv4
 * @remote: their source; zero for a @listener
 * @local_port: the destination port
 * @remote_port: the source port; 0 for a @listener
 * @mac: the port's own address
 * @vlan: their VLAN; 0 if not @tagged
 * @qset: the queue set of the answers
 * @tagged: they have a VLAN tag
 * @listener: they are requests from anywhere, not the segments of one connection
 */
struct irdma_filter_desc {
	union ib_gid local;
	union ib_gid remote;
	u16 local_port;
	u16 remote_port;
	u8 mac[ETH_ALEN];
	u16 vlan;
	u16 qset;
	bool tagged;
	bool listener;
};

/* Filters apply only to the local ports that have been added. */
int irdma_cmd_set_port(struct irdma_dev *dev, u16 port, bool add);
int irdma_cmd_set_filter(struct irdma_dev *dev, const struct irdma_filter_desc *filter, bool add);

/* Generation 1. Returns the index by which QPs name their own MAC address. */
int irdma_cmd_add_mac(struct irdma_dev *dev, const u8 *mac);
void irdma_cmd_delete_mac(struct irdma_dev *dev, u8 index);

#endif
