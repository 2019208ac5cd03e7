// SPDX-License-Identifier: GPL-2.0-only
/* Encoding commands and decoding their answers. */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <net/ipv6.h>

#include "control.h"

/* Room for every feature that is defined, of which the first is used. */
#define IRDMA_FEATURES_BYTES	272
#define IRDMA_SEGMENTS_INLINE	3

#define IRDMA_REQUEST(name, how) { .opcode = IRDMA_CMD_##name, .mode = IRDMA_CMD_##how }

/* For a command that makes a consumer's object. If the device dies of it, it was in use. */
static int irdma_cmd_make(struct irdma_dev *dev, struct irdma_request *req)
{
	int err = irdma_cqp_run(dev, req);

	if (err)
		irdma_demand(dev);
	return err;
}

/* A span's start goes into one of two words, and the other stays 0. */
static void irdma_encode_span(struct irdma_span span, __le64 *address, __le64 *first_pble)
{
	*(span.layout == IRDMA_CONTIGUOUS ? address : first_pble) = cpu_to_le64(span.start);
}

bool irdma_encode_ip(const union ib_gid *gid, struct irdma_ip *ip)
{
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)gid);
	u64 low = be64_to_cpu(gid->global.interface_id);

	ip->high = cpu_to_le64(be64_to_cpu(gid->global.subnet_prefix));
	ip->low = cpu_to_le64(ipv4 ? lower_32_bits(low) : low);
	return ipv4;
}

static __le64 irdma_encode_vsi(const struct irdma_dev *dev)
{
	return le64_encode_bits(dev->parent->vsi, IRDMA_RING_VSI);
}

int irdma_cmd_query_features(struct irdma_dev *dev)
{
	struct irdma_request req = IRDMA_REQUEST(QUERY_FEATURES, NORMAL);

	req.cmd.buffer.header = le64_encode_bits(IRDMA_FEATURES_BYTES, IRDMA_BUFFER_BYTES);
	req.cmd.buffer.address = cpu_to_le64(dev->scratch.dma);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_query_memory(struct irdma_dev *dev)
{
	struct irdma_request req = IRDMA_REQUEST(QUERY_FPM, NORMAL);

	req.cmd.buffer.function = cpu_to_le64(dev->parent->function);
	req.cmd.buffer.address = cpu_to_le64(dev->scratch.dma);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_commit_memory(struct irdma_dev *dev)
{
	struct irdma_request req = IRDMA_REQUEST(COMMIT_FPM, NORMAL);

	req.cmd.buffer.function = cpu_to_le64(dev->parent->function);
	req.cmd.buffer.header = le64_encode_bits(IRDMA_FPM_BUFFER_BYTES, IRDMA_BUFFER_BYTES);
	req.cmd.buffer.address = cpu_to_le64(dev->scratch.dma);
	return irdma_cqp_run(dev, &req);
}

static struct irdma_segment irdma_encode_segment(const struct irdma_dev *dev, u32 index, bool valid)
{
	const struct irdma_backing *backing = &dev->hmc->segments[index];
	u64 value = FIELD_PREP(IRDMA_SEGMENT_PAGE_COUNT, IRDMA_SEGMENT_PAGES);

	if (!backing->pages)
		value |= IRDMA_SEGMENT_DIRECT;
	if (valid)
		value |= backing->memory.dma | IRDMA_SEGMENT_VALID;
	return (struct irdma_segment) {
		.select = cpu_to_le64(IRDMA_SEGMENT_WRITE | FIELD_PREP(IRDMA_SEGMENT_INDEX, index)),
		.value = cpu_to_le64(value),
	};
}

int irdma_cmd_set_segments(struct irdma_dev *dev, const u32 *indices, u32 count, bool valid)
{
	struct irdma_request req = IRDMA_REQUEST(SET_SEGMENTS, VITAL);
	struct irdma_cmd_segments *cmd = &req.cmd.segments;
	struct irdma_segment *inline_ones[] = { &cmd->first, &cmd->second, &cmd->third };
	struct irdma_segment *listed = dev->scratch.entries;
	u32 i;

	for (i = 0; i < count && i < IRDMA_SEGMENTS_INLINE; i++) {
		*inline_ones[i] = irdma_encode_segment(dev, indices[i], valid);
		if (i)
			inline_ones[i]->select |= cpu_to_le64(IRDMA_SEGMENT_PRESENT);
	}
	for (; i < count; i++)
		*listed++ = irdma_encode_segment(dev, indices[i], valid);

	cmd->list = le64_encode_bits(dev->parent->function, IRDMA_SEGMENTS_FUNCTION);
	if (count > IRDMA_SEGMENTS_INLINE) {
		cmd->list |= cpu_to_le64(dev->scratch.dma);
		cmd->header = le64_encode_bits(count - IRDMA_SEGMENTS_INLINE,
					       IRDMA_SEGMENTS_LISTED);
	}

	/* A refused segment holds no object yet, so the device has no cause to touch it. */
	if (valid)
		req.mode = IRDMA_CMD_NORMAL;
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_memory_ready(struct irdma_dev *dev)
{
	struct irdma_request req = IRDMA_REQUEST(HMC_READY, NORMAL);

	req.cmd.buffer.function = cpu_to_le64(dev->parent->function);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_create_ceq(struct irdma_dev *dev, u32 id, dma_addr_t ring, u32 entries)
{
	struct irdma_request req = IRDMA_REQUEST(CREATE_CEQ, NORMAL);

	req.cmd.eq.slots = cpu_to_le64(entries);
	req.cmd.eq.header = le64_encode_bits(id, IRDMA_CEQ_NUMBER);
	req.cmd.eq.address = cpu_to_le64(ring);
	req.cmd.eq.vsi = irdma_encode_vsi(dev);
	return irdma_cqp_run(dev, &req);
}

void irdma_cmd_destroy_ceq(struct irdma_dev *dev, u32 id, u32 entries)
{
	struct irdma_request req = IRDMA_REQUEST(DESTROY_CEQ, VITAL);

	req.cmd.eq.slots = cpu_to_le64(entries);
	req.cmd.eq.header = le64_encode_bits(id, IRDMA_CEQ_NUMBER);
	irdma_cqp_run(dev, &req);
}

int irdma_cmd_create_aeq(struct irdma_dev *dev, dma_addr_t ring, u32 entries)
{
	struct irdma_request req = IRDMA_REQUEST(CREATE_AEQ, NORMAL);

	req.cmd.eq.slots = cpu_to_le64(entries);
	req.cmd.eq.address = cpu_to_le64(ring);
	return irdma_cqp_run(dev, &req);
}

void irdma_cmd_destroy_aeq(struct irdma_dev *dev, u32 entries)
{
	struct irdma_request req = IRDMA_REQUEST(DESTROY_AEQ, VITAL);

	req.cmd.eq.slots = cpu_to_le64(entries);
	irdma_cqp_run(dev, &req);
}

static u64 irdma_cq_route(const struct irdma_dev *dev, const struct irdma_cq_desc *cq)
{
	switch (dev->gen) {
	case IRDMA_GEN1:
		return IRDMA_CQ_HAS_CEQ | FIELD_PREP(IRDMA_GEN1_CQ_CEQ, cq->ceq);
	case IRDMA_GEN2:
		return IRDMA_CQ_HAS_CEQ | FIELD_PREP(IRDMA_CQ_CEQ, cq->ceq);
	}
	return 0;
}

/* What every command says of a CQ. Its events carry its number, which can be checked. */
static void irdma_encode_cq(struct irdma_cmd_cq *cmd, const struct irdma_cq_desc *cq, u64 header)
{
	header |= FIELD_PREP(IRDMA_CQ_NUMBER, cq->id);
	if (cq->id != IRDMA_CMD_CQN)
		header |= IRDMA_CQ_ONE_EVENT;
	if (cq->ring.layout != IRDMA_CONTIGUOUS)
		header |= IRDMA_RING_LISTED | FIELD_PREP(IRDMA_LIST_KIND, cq->ring.layout);

	cmd->slots = cpu_to_le64(cq->entries);
	cmd->cookie = cpu_to_le64(cq->id);
	cmd->header = cpu_to_le64(header);
	cmd->shadow = cpu_to_le64(cq->shadow);
	irdma_encode_span(cq->ring, &cmd->address, &cmd->first_pble);
}

static void irdma_encode_new_ring(const struct irdma_dev *dev, struct irdma_cmd_cq *cmd,
				  const struct irdma_cq_desc *cq, u64 header)
{
	irdma_encode_cq(cmd, cq, header);
	cmd->threshold = le64_encode_bits(min_t(u32, cq->threshold, FIELD_MAX(IRDMA_CQ_THRESHOLD)),
					  IRDMA_CQ_THRESHOLD);
	cmd->vsi = irdma_encode_vsi(dev);
}

int irdma_cmd_create_cq(struct irdma_dev *dev, const struct irdma_cq_desc *cq)
{
	struct irdma_request req = IRDMA_REQUEST(CREATE_CQ, NORMAL);

	irdma_encode_new_ring(dev, &req.cmd.cq, cq,
			      irdma_cq_route(dev, cq) | IRDMA_CQ_CHECK_OVERFLOW);
	return irdma_cmd_make(dev, &req);
}

int irdma_cmd_resize_cq(struct irdma_dev *dev, const struct irdma_cq_desc *cq)
{
	struct irdma_request req = IRDMA_REQUEST(MODIFY_CQ, NORMAL);

	irdma_encode_new_ring(dev, &req.cmd.cq, cq, IRDMA_CQ_RESIZE);
	return irdma_cmd_make(dev, &req);
}

void irdma_cmd_destroy_cq(struct irdma_dev *dev, const struct irdma_cq_desc *cq)
{
	struct irdma_request req = IRDMA_REQUEST(DESTROY_CQ, VITAL);

	irdma_encode_cq(&req.cmd.cq, cq, irdma_cq_route(dev, cq));
	req.cmd.cq.address = 0;
	irdma_cqp_run(dev, &req);
}

static void irdma_encode_qp(struct irdma_cmd_qp *cmd, const struct irdma_qp_desc *qp, u64 header)
{
	cmd->context = cpu_to_le64(qp->context);
	cmd->header = cpu_to_le64(header | FIELD_PREP(IRDMA_QP_KIND, qp->type) |
				  FIELD_PREP(IRDMA_QP_NUMBER, qp->id));
	cmd->shadow = cpu_to_le64(qp->shadow);
}

static u64 irdma_qp_move(const struct irdma_qp_desc *qp, u8 state)
{
	return FIELD_PREP(IRDMA_QP_STATE, state) | (qp->paged ? IRDMA_QP_LISTED : 0);
}

int irdma_cmd_create_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp)
{
	struct irdma_request req = IRDMA_REQUEST(CREATE_QP, NORMAL);
	int err;

	irdma_encode_qp(&req.cmd.qp, qp,
			irdma_qp_move(qp, IRDMA_STATE_INIT) | IRDMA_QP_SET_MAC | IRDMA_QP_SET_CQS);
	if (qp->id == IRDMA_GSI_QPN)
		return irdma_cqp_run(dev, &req);

	/* Counted first, so that a failure at any time after the command finds it. */
	atomic_inc(&dev->consumer_qps);
	err = irdma_cmd_make(dev, &req);
	if (err)
		atomic_dec(&dev->consumer_qps);
	return err;
}

int irdma_cmd_modify_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp, u8 state,
			u64 flags)
{
	struct irdma_request req = IRDMA_REQUEST(MODIFY_QP, NORMAL);

	irdma_encode_qp(&req.cmd.qp, qp, irdma_qp_move(qp, state) | flags);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_create_raw_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp)
{
	struct irdma_request req = IRDMA_REQUEST(CREATE_QP, NORMAL);

	irdma_encode_qp(&req.cmd.qp, qp, irdma_qp_move(qp, IRDMA_STATE_RTS) | IRDMA_QP_SET_CQS);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_terminate_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp, u32 bytes)
{
	struct irdma_request req = IRDMA_REQUEST(MODIFY_QP, NORMAL);

	irdma_encode_qp(&req.cmd.qp, qp,
			irdma_qp_move(qp, IRDMA_STATE_TERMINATE) | IRDMA_QP_SET_ARP |
			IRDMA_QP_SET_CQS | (bytes ? IRDMA_QP_NO_FIN : IRDMA_QP_NO_TERMINATE));
	req.cmd.words[IRDMA_QP_TERMINATE_WORD] =
		le64_encode_bits(bytes & FIELD_MAX(IRDMA_QP_TERMINATE_BYTES),
				 IRDMA_QP_TERMINATE_BYTES);
	return irdma_cqp_run(dev, &req);
}

void irdma_cmd_destroy_qp(struct irdma_dev *dev, const struct irdma_qp_desc *qp)
{
	struct irdma_request req = IRDMA_REQUEST(DESTROY_QP, VITAL);

	irdma_encode_qp(&req.cmd.qp, qp, IRDMA_QP_UNHASH);
	if (!irdma_cqp_run(dev, &req) && qp->id >= IRDMA_FIRST_QP)
		atomic_dec(&dev->consumer_qps);
}

static u32 irdma_flush_codes(bool wanted, u16 minor)
{
	return wanted ? FIELD_PREP(IRDMA_CODE_MAJOR, IRDMA_MAJOR_FLUSHED) | minor : 0;
}

int irdma_cmd_flush_qp(struct irdma_dev *dev, u32 qpn, struct irdma_flush *flush)
{
	struct irdma_request req = IRDMA_REQUEST(FLUSH, NORMAL);
	int err;

	req.cmd.flush.codes =
		le64_encode_bits(irdma_flush_codes(flush->sq, flush->sq_code),
				 IRDMA_FLUSH_SQ_CODES) |
		le64_encode_bits(irdma_flush_codes(flush->rq, flush->rq_code),
				 IRDMA_FLUSH_RQ_CODES);
	req.cmd.flush.header = cpu_to_le64(FIELD_PREP(IRDMA_QP_NUMBER, qpn) |
					   FIELD_PREP(IRDMA_FLUSH_SQ, flush->sq) |
					   FIELD_PREP(IRDMA_FLUSH_RQ, flush->rq) |
					   IRDMA_FLUSH_WITH_CODES);
	err = irdma_cqp_run(dev, &req);

	if (err || req.minor == IRDMA_FLUSHED_NEITHER || req.minor == IRDMA_FLUSHED_RQ)
		flush->sq = false;
	if (err || req.minor == IRDMA_FLUSHED_NEITHER || req.minor == IRDMA_FLUSHED_SQ)
		flush->rq = false;
	if (req.major == IRDMA_MAJOR_COMMAND && req.minor == IRDMA_MINOR_NOTHING_TO_FLUSH)
		return 0;
	return err;
}

int irdma_cmd_raise_event(struct irdma_dev *dev, u32 qpn, u16 code, u8 source)
{
	struct irdma_request req = IRDMA_REQUEST(FLUSH, NORMAL);

	req.cmd.flush.event = cpu_to_le64(FIELD_PREP(IRDMA_FLUSH_EVENT_CODE, code) |
					  FIELD_PREP(IRDMA_FLUSH_EVENT_SOURCE, source));
	req.cmd.flush.header = cpu_to_le64(FIELD_PREP(IRDMA_QP_NUMBER, qpn) | IRDMA_FLUSH_RAISE);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_suspend_qp(struct irdma_dev *dev, u32 qpn)
{
	struct irdma_request req = IRDMA_REQUEST(SUSPEND_QP, NORMAL);

	req.cmd.pause.header = le64_encode_bits(qpn, IRDMA_QP_NUMBER);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_resume_qp(struct irdma_dev *dev, u32 qpn, u16 qset)
{
	struct irdma_request req = IRDMA_REQUEST(RESUME_QP, NORMAL);

	req.cmd.pause.qset = cpu_to_le64(qset);
	req.cmd.pause.header = le64_encode_bits(qpn, IRDMA_QP_NUMBER);
	return irdma_cqp_run(dev, &req);
}

static __le64 irdma_encode_extent(const struct irdma_dev *dev, u32 pd, u64 length)
{
	switch (dev->gen) {
	case IRDMA_GEN1:
		return cpu_to_le64(FIELD_PREP(IRDMA_GEN1_MR_PD, pd) |
				   FIELD_PREP(IRDMA_MR_LENGTH, length));
	case IRDMA_GEN2:
		return cpu_to_le64(FIELD_PREP(IRDMA_MR_PD, pd) |
				   FIELD_PREP(IRDMA_MR_LENGTH, length));
	}
	return 0;
}

static enum irdma_page_code irdma_page_code(u32 size)
{
	if (size == SZ_1G)
		return IRDMA_PAGE_1G;
	return size == SZ_2M ? IRDMA_PAGE_2M : IRDMA_PAGE_4K;
}

int irdma_cmd_register_mr(struct irdma_dev *dev, const struct irdma_mr_desc *mr)
{
	struct irdma_request req = IRDMA_REQUEST(REGISTER_MR, NORMAL);
	struct irdma_cmd_mr *cmd = &req.cmd.mr;

	cmd->start = cpu_to_le64(mr->zero_based ? mr->iova & (mr->page_size - 1) : mr->iova);
	cmd->extent = irdma_encode_extent(dev, mr->pd, mr->length);
	cmd->stag = cpu_to_le64(mr->key);
	cmd->header = cpu_to_le64(IRDMA_MR_REGION | FIELD_PREP(IRDMA_MR_RIGHTS, mr->rights) |
				  FIELD_PREP(IRDMA_MR_REMOTE, mr->remote) |
				  FIELD_PREP(IRDMA_MR_BY_ADDRESS, !mr->zero_based) |
				  FIELD_PREP(IRDMA_LIST_KIND, mr->pages.layout) |
				  FIELD_PREP(IRDMA_LIST_PAGE, irdma_page_code(mr->page_size)));
	irdma_encode_span(mr->pages, &cmd->address, &cmd->first_pble);
	return irdma_cmd_make(dev, &req);
}

int irdma_cmd_alloc_key(struct irdma_dev *dev, u32 key, u32 pd, u64 length)
{
	struct irdma_request req = IRDMA_REQUEST(ALLOC_STAG, NORMAL);

	req.cmd.mr.extent = irdma_encode_extent(dev, pd, length);
	req.cmd.mr.stag = cpu_to_le64(key & IRDMA_STAG_INDEX);
	req.cmd.mr.header = cpu_to_le64(IRDMA_MR_REGION | IRDMA_MR_REMOTE);
	return irdma_cmd_make(dev, &req);
}

void irdma_cmd_free_key(struct irdma_dev *dev, u32 key, u32 pd)
{
	struct irdma_request req = IRDMA_REQUEST(FREE_STAG, VITAL);

	req.cmd.mr.extent = irdma_encode_extent(dev, pd, 0);
	req.cmd.mr.stag = cpu_to_le64(key & IRDMA_STAG_INDEX);
	req.cmd.mr.header = cpu_to_le64(IRDMA_MR_REGION);
	irdma_cqp_run(dev, &req);
}

/* One that runs after its caller has given up is written over when its index is used again. */
int irdma_cmd_add_arp(struct irdma_dev *dev, u16 index, const u8 *mac, bool may_sleep)
{
	struct irdma_request req = IRDMA_REQUEST(SET_ARP, ATOMIC);

	if (may_sleep)
		req.mode = IRDMA_CMD_NORMAL;
	req.cmd.arp.mac = cpu_to_le64(ether_addr_to_u64(mac));
	req.cmd.arp.header = cpu_to_le64(IRDMA_ARP_PRESENT | IRDMA_ARP_PERMANENT | index);
	return irdma_cqp_run(dev, &req);
}

void irdma_cmd_delete_arp(struct irdma_dev *dev, u16 index)
{
	struct irdma_request req = IRDMA_REQUEST(SET_ARP, POSTED);

	req.cmd.arp.header = cpu_to_le64(index);
	irdma_cqp_run(dev, &req);
}

static void irdma_encode_ah(struct irdma_cmd_ah *cmd, const struct irdma_ah_desc *ah)
{
	bool ipv4 = irdma_encode_ip(&ah->sgid, &cmd->source);

	irdma_encode_ip(&ah->dgid, &cmd->destination);
	cmd->mac = le64_encode_bits(ether_addr_to_u64(ah->smac), IRDMA_SOURCE_MAC);
	cmd->link = cpu_to_le64(FIELD_PREP(IRDMA_AH_PD_LOW, lower_16_bits(ah->pd)) |
				FIELD_PREP(IRDMA_AH_TRAFFIC_CLASS, ah->traffic_class) |
				FIELD_PREP(IRDMA_AH_VLAN_TAG, ah->tag));
	cmd->route = cpu_to_le64(FIELD_PREP(IRDMA_AH_ARP, ah->arp) |
				 FIELD_PREP(IRDMA_AH_HOP_LIMIT, ah->hop_limit) |
				 FIELD_PREP(IRDMA_AH_PD_HIGH, upper_16_bits(ah->pd)) |
				 FIELD_PREP(IRDMA_AH_FLOW_LABEL, ah->flow_label));
	cmd->header = cpu_to_le64(FIELD_PREP(IRDMA_AH_LOOPBACK, ah->loopback) |
				  FIELD_PREP(IRDMA_AH_TAGGED, ah->tagged) |
				  FIELD_PREP(IRDMA_AH_IPV4, ipv4) |
				  FIELD_PREP(IRDMA_AH_NUMBER, ah->id));
}

int irdma_cmd_create_ah(struct irdma_dev *dev, const struct irdma_ah_desc *ah, bool may_sleep)
{
	struct irdma_request req = IRDMA_REQUEST(CREATE_AH, ATOMIC);
	int err;

	if (may_sleep)
		req.mode = IRDMA_CMD_NORMAL;
	irdma_encode_ah(&req.cmd.ah, ah);
	err = irdma_cqp_run(dev, &req);

	/* The device may yet make it. */
	if (err == -ETIMEDOUT)
		irdma_cmd_destroy_ah(dev, ah);
	return err;
}

void irdma_cmd_destroy_ah(struct irdma_dev *dev, const struct irdma_ah_desc *ah)
{
	struct irdma_request req = IRDMA_REQUEST(DESTROY_AH, POSTED);

	irdma_encode_ah(&req.cmd.ah, ah);
	irdma_cqp_run(dev, &req);
}

static int irdma_cmd_group(struct irdma_dev *dev, struct irdma_request *req,
			   const struct irdma_group_desc *group)
{
	struct irdma_cmd_group *cmd = &req->cmd.group;
	bool ipv4 = irdma_encode_ip(&group->gid, &cmd->address);

	cmd->mac = cpu_to_le64(ether_addr_to_u64(group->mac));
	cmd->function = cpu_to_le64(dev->parent->function);
	cmd->link = cpu_to_le64(FIELD_PREP(IRDMA_GROUP_VLAN, group->vlan) |
				FIELD_PREP(IRDMA_GROUP_QSET, group->qset));
	cmd->header = cpu_to_le64(FIELD_PREP(IRDMA_GROUP_IPV4, ipv4) |
				  FIELD_PREP(IRDMA_GROUP_TAGGED, group->vlan < VLAN_N_VID) |
				  FIELD_PREP(IRDMA_GROUP_NUMBER, group->id));
	cmd->members = cpu_to_le64(group->members);
	return irdma_cqp_run(dev, req);
}

int irdma_cmd_create_group(struct irdma_dev *dev, const struct irdma_group_desc *group)
{
	struct irdma_request req = IRDMA_REQUEST(CREATE_GROUP, NORMAL);

	return irdma_cmd_group(dev, &req, group);
}

int irdma_cmd_modify_group(struct irdma_dev *dev, const struct irdma_group_desc *group)
{
	struct irdma_request req = IRDMA_REQUEST(MODIFY_GROUP, NORMAL);

	return irdma_cmd_group(dev, &req, group);
}

void irdma_cmd_destroy_group(struct irdma_dev *dev, const struct irdma_group_desc *group)
{
	struct irdma_request req = IRDMA_REQUEST(DESTROY_GROUP, VITAL);

	irdma_cmd_group(dev, &req, group);
}

static int irdma_cmd_node(struct irdma_dev *dev, struct irdma_request *req,
			  const struct irdma_node_desc *node, enum irdma_node_action action)
{
	struct irdma_cmd_node *cmd = &req->cmd.node;

	cmd->header = cpu_to_le64(FIELD_PREP(IRDMA_NODE_ENABLE, node->enabled) |
				  FIELD_PREP(IRDMA_NODE_LEAF, node->leaf) |
				  FIELD_PREP(IRDMA_NODE_POLICY, IRDMA_POLICY_ROUND_ROBIN) |
				  FIELD_PREP(IRDMA_NODE_CLASS, node->traffic_class) |
				  FIELD_PREP(IRDMA_NODE_ACTION, action) |
				  FIELD_PREP(IRDMA_NODE_PARENT, node->parent) |
				  FIELD_PREP(IRDMA_NODE_NUMBER, node->id));
	cmd->share = cpu_to_le64(FIELD_PREP(IRDMA_NODE_VSI, dev->parent->vsi) |
				 FIELD_PREP(IRDMA_NODE_WEIGHT, node->weight));
	return irdma_cqp_run(dev, req);
}

int irdma_cmd_add_node(struct irdma_dev *dev, const struct irdma_node_desc *node, u16 *qset)
{
	struct irdma_request req = IRDMA_REQUEST(SCHED_NODE, NORMAL);
	int err = irdma_cmd_node(dev, &req, node, IRDMA_NODE_ADD);

	if (!err && node->leaf && req.result > FIELD_MAX(IRDMA_CTX_QSET)) {
		irdma_cmd_delete_node(dev, node);
		return -EPROTO;
	}
	*qset = req.result;
	return err;
}

int irdma_cmd_modify_node(struct irdma_dev *dev, const struct irdma_node_desc *node)
{
	struct irdma_request req = IRDMA_REQUEST(SCHED_NODE, NORMAL);

	return irdma_cmd_node(dev, &req, node, IRDMA_NODE_CHANGE);
}

/* A node that stays would keep its number, and with it its class, out of use for good. */
void irdma_cmd_delete_node(struct irdma_dev *dev, const struct irdma_node_desc *node)
{
	struct irdma_request req = IRDMA_REQUEST(SCHED_NODE, VITAL);

	irdma_cmd_node(dev, &req, node, IRDMA_NODE_REMOVE);
}

int irdma_cmd_gather_stats(struct irdma_dev *dev, dma_addr_t buffer)
{
	struct irdma_request req = IRDMA_REQUEST(READ_STATS, NORMAL);

	req.cmd.buffer.address = cpu_to_le64(buffer);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_set_port(struct irdma_dev *dev, u16 port, bool add)
{
	struct irdma_request req = IRDMA_REQUEST(SET_PORT, NORMAL);
	struct irdma_cmd_port *cmd = (struct irdma_cmd_port *)&req.cmd;

	cmd->port = le64_encode_bits(port, IRDMA_PORT_NUMBER);
	cmd->header = le64_encode_bits(add, IRDMA_PORT_ADD);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_set_filter(struct irdma_dev *dev, const struct irdma_filter_desc *filter, bool add)
{
	u8 kind = filter->listener ? IRDMA_FLOW_LISTENER : IRDMA_FLOW_CONNECTION;
	struct irdma_request req = IRDMA_REQUEST(SET_FLOW, NORMAL);
	struct irdma_cmd_flow *cmd = (struct irdma_cmd_flow *)&req.cmd;
	u8 action = add ? IRDMA_FLOW_ADD : IRDMA_FLOW_REMOVE;
	bool ipv4 = irdma_encode_ip(&filter->local, &cmd->local);

	irdma_encode_ip(&filter->remote, &cmd->remote);
	cmd->mac = cpu_to_le64(ether_addr_to_u64(filter->mac));
	cmd->ports = cpu_to_le64(FIELD_PREP(IRDMA_FLOW_QPN, IRDMA_LISTEN_QPN) |
				 FIELD_PREP(IRDMA_FLOW_REMOTE_PORT, filter->remote_port) |
				 FIELD_PREP(IRDMA_FLOW_LOCAL_PORT, filter->local_port));
	cmd->link = cpu_to_le64(FIELD_PREP(IRDMA_FLOW_VLAN, filter->vlan) |
				FIELD_PREP(IRDMA_FLOW_QSET, filter->qset));
	cmd->header = cpu_to_le64(FIELD_PREP(IRDMA_FLOW_ACTION, action) |
				  FIELD_PREP(IRDMA_FLOW_IPV4, ipv4) |
				  FIELD_PREP(IRDMA_FLOW_TAGGED, filter->tagged) |
				  FIELD_PREP(IRDMA_FLOW_KIND, kind));
	return irdma_cqp_run(dev, &req);
}

static int irdma_cmd_set_mac(struct irdma_dev *dev, u64 header, u64 mac)
{
	struct irdma_request req = { .opcode = IRDMA_GEN1_CMD_SET_MAC };
	struct irdma_gen1_cmd_mac *cmd = (struct irdma_gen1_cmd_mac *)&req.cmd;

	cmd->header = cpu_to_le64(header);
	cmd->mac = cpu_to_le64(mac);
	return irdma_cqp_run(dev, &req);
}

int irdma_cmd_add_mac(struct irdma_dev *dev, const u8 *mac)
{
	struct irdma_request req = { .opcode = IRDMA_GEN1_CMD_ALLOC_MAC };
	int err = irdma_cqp_run(dev, &req);
	u16 index = req.result;

	if (err)
		return err;
	if (index > FIELD_MAX(IRDMA_GEN1_MAC_INDEX))
		return -EPROTO;

	err = irdma_cmd_set_mac(dev, index, ether_addr_to_u64(mac));
	if (err)
		irdma_cmd_delete_mac(dev, index);
	return err ?: index;
}

void irdma_cmd_delete_mac(struct irdma_dev *dev, u8 index)
{
	irdma_cmd_set_mac(dev, IRDMA_GEN1_MAC_FREE | index, 0);
}
