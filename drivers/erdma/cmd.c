// SPDX-License-Identifier: GPL-2.0-only

#include <linux/dma-mapping.h>

#include "cmd.h"
#include "cmdq.h"

/* Free-running 16-bit indices can tell a full ring from an empty one up to here. */
#define ERDMA_LOG_MAX_WQ_DEPTH 15
/* A kernel CQ must fit its one page, and its index the doorbell. */
#define ERDMA_LOG_MAX_CQ_DEPTH (ERDMA_FLAT_CQ_SHIFT - ilog2(sizeof(struct erdma_cqe)))

static struct erdma_request erdma_request(enum erdma_opcode opcode, const void *cmd, size_t size)
{
	return (struct erdma_request) { .opcode = opcode, .cmd = cmd, .size = size };
}

static int erdma_run(struct erdma_dev *dev, enum erdma_opcode opcode, enum erdma_cmd_mode mode,
		     const void *cmd, size_t size)
{
	struct erdma_request req = { .opcode = opcode, .mode = mode, .cmd = cmd, .size = size };

	return erdma_cmdq_run(dev, &req);
}

static int erdma_run_word(struct erdma_dev *dev, enum erdma_opcode opcode,
			  enum erdma_cmd_mode mode, u32 value)
{
	struct erdma_cmd_word cmd = { .value = cpu_to_le32(value) };

	return erdma_run(dev, opcode, mode, &cmd, sizeof(cmd));
}

static u64 erdma_limit(u64 log, u64 most)
{
	return BIT_ULL(min(log, most));
}

int erdma_cmd_query_device(struct erdma_dev *dev, struct erdma_caps *caps)
{
	struct erdma_request req = { .opcode = ERDMA_CMD_QUERY_DEVICE };
	int err = erdma_cmdq_run(dev, &req);
	u64 cap0 = req.result[0], cap1 = req.result[1];

	if (err)
		return err;

	caps->atomics = cap0 & ERDMA_CAP0_ATOMICS;
	caps->table_trees = cap0 & ERDMA_CAP0_TABLE_TREES;
	caps->private_db = cap0 & ERDMA_CAP0_PRIVATE_DB;
	caps->gids = erdma_limit(FIELD_GET(ERDMA_CAP0_LOG_GIDS, cap0), ilog2(ERDMA_MAX_GIDS));
	caps->ahs = erdma_limit(FIELD_GET(ERDMA_CAP0_LOG_AHS, cap0), 30);
	caps->max_cqe = erdma_limit(FIELD_GET(ERDMA_CAP0_LOG_CQES, cap0), ERDMA_LOG_MAX_CQ_DEPTH);
	caps->max_recv_wr = erdma_limit(FIELD_GET(ERDMA_CAP0_LOG_RECV_WRS, cap0),
					ERDMA_LOG_MAX_WQ_DEPTH);
	caps->max_mr_size = erdma_limit(FIELD_GET(ERDMA_CAP0_LOG_MR_SIZE, cap0), 63);
	/* Only a region described by a tree has room for a long length. */
	if (!caps->table_trees)
		caps->max_mr_size = min_t(u64, caps->max_mr_size, U32_MAX);

	caps->dma_lkey = FIELD_GET(ERDMA_CAP1_DMA_LKEY, cap1);
	caps->congestion = FIELD_GET(ERDMA_CAP1_CONGESTION, cap1);
	caps->qps = min_t(u32, FIELD_GET(ERDMA_CAP1_KILO_QPS, cap1) * 1024, ERDMA_MAX_IDS);
	caps->cqs = min_t(u32, 2 * caps->qps, ERDMA_MAX_IDS);
	caps->mrs = caps->cqs;
	return caps->qps ? 0 : -EPROTO;
}

int erdma_cmd_query_fw(struct erdma_dev *dev, u32 *version)
{
	struct erdma_request req = { .opcode = ERDMA_CMD_QUERY_FW };
	int err = erdma_cmdq_run(dev, &req);

	*version = FIELD_GET(ERDMA_FW_VERSION, req.result[0]);
	return err;
}

/* Tells the device the unit in which to hand out doorbell pages. */
int erdma_cmd_configure(struct erdma_dev *dev)
{
	return erdma_run_word(dev, ERDMA_CMD_CONFIGURE, ERDMA_CMD_SLEEP,
			      ERDMA_CONFIGURE_SET_PAGE_SHIFT |
			      FIELD_PREP(ERDMA_CONFIGURE_PAGE_SHIFT, PAGE_SHIFT));
}

int erdma_cmd_set_mtu(struct erdma_dev *dev, u32 mtu)
{
	return erdma_run_word(dev, ERDMA_CMD_SET_MTU, ERDMA_CMD_SLEEP, mtu);
}

int erdma_cmd_get_stats(struct erdma_dev *dev, u64 values[ERDMA_STAT_COUNT])
{
	struct erdma_cmd_stats cmd = { .length = cpu_to_le32(ERDMA_STATS_SIZE) };
	struct erdma_stats *stats;
	dma_addr_t dma;
	int err, i;

	stats = dma_alloc_coherent(erdma_device(dev), ERDMA_STATS_SIZE, &dma, GFP_KERNEL);
	if (!stats)
		return -ENOMEM;

	cmd.addr = cpu_to_le64(dma);
	err = erdma_run(dev, ERDMA_CMD_GET_STATS, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
	if (!err && le16_to_cpu(stats->magic) != ERDMA_STATS_MAGIC)
		err = -EPROTO;
	for (i = 0; !err && i < ERDMA_STAT_COUNT; i++)
		values[i] = le64_to_cpu(stats->value[i]);

	dma_free_coherent(erdma_device(dev), ERDMA_STATS_SIZE, stats, dma);
	return err;
}

int erdma_cmd_create_eq(struct erdma_dev *dev, const struct erdma_eq *eq)
{
	struct erdma_cmd_eq cmd = {
		.ring = cpu_to_le64(eq->queue.ring.dma),
		.vector = eq->number,
		.eqn = eq->number,
		.log_depth = ilog2(hca_ring_depth(&eq->queue.ring)),
		.kind = ERDMA_EQ_KIND_COMPLETION,
		.record_low = cpu_to_le32(lower_32_bits(eq->queue.record_dma)),
		.record_high = cpu_to_le32(upper_32_bits(eq->queue.record_dma)),
	};

	return erdma_run(dev, ERDMA_CMD_CREATE_EQ, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

int erdma_cmd_destroy_eq(struct erdma_dev *dev, const struct erdma_eq *eq)
{
	struct erdma_cmd_eq cmd = {
		.vector = eq->number,
		.eqn = eq->number,
		.kind = ERDMA_EQ_KIND_COMPLETION,
	};

	return erdma_run(dev, ERDMA_CMD_DESTROY_EQ, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

int erdma_cmd_alloc_db(struct erdma_dev *dev, struct erdma_db_pages *db)
{
	struct erdma_cmd_db cmd = { .kinds = cpu_to_le32(ERDMA_DB_KINDS_ALL) };
	struct erdma_request req = erdma_request(ERDMA_CMD_ALLOC_DB, &cmd, sizeof(cmd));
	int err = erdma_cmdq_run(dev, &req);

	db->sq = FIELD_GET(ERDMA_DB_PAGE_SQ, req.result[0]);
	db->rq = FIELD_GET(ERDMA_DB_PAGE_RQ, req.result[0]);
	db->cq = FIELD_GET(ERDMA_DB_PAGE_CQ, req.result[0]);
	return err;
}

int erdma_cmd_free_db(struct erdma_dev *dev, const struct erdma_db_pages *db)
{
	struct erdma_cmd_db cmd = {
		.kinds = cpu_to_le32(ERDMA_DB_KINDS_ALL),
		.sq_page = cpu_to_le16(db->sq),
		.rq_page = cpu_to_le16(db->rq),
		.cq_page = cpu_to_le16(db->cq),
	};

	return erdma_run(dev, ERDMA_CMD_FREE_DB, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

static u32 erdma_mr_id(u32 key)
{
	return FIELD_PREP(ERDMA_MR_INDEX, FIELD_GET(ERDMA_KEY_INDEX, key)) |
	       FIELD_PREP(ERDMA_MR_KEY_BYTE, FIELD_GET(ERDMA_KEY_BYTE, key));
}

static __le32 erdma_mr_layout(u32 shift, u32 level, u32 count)
{
	return cpu_to_le32(FIELD_PREP(ERDMA_MR_PAGE_SHIFT, shift) |
			   FIELD_PREP(ERDMA_MR_LEVEL, level) | FIELD_PREP(ERDMA_MR_PAGES, count));
}

static void erdma_describe_user_mr(struct erdma_cmd_reg_mr *cmd, const struct erdma_mr *mr)
{
	const struct hca_pages *pages = &mr->pages;

	cmd->id |= cpu_to_le32(ERDMA_MR_VALID);
	cmd->iova = cpu_to_le64(mr->ibmr.iova);
	cmd->length = cpu_to_le32(lower_32_bits(mr->ibmr.length));
	cmd->layout = erdma_mr_layout(pages->shift, pages->level, pages->count);

	if (!pages->level) {
		memcpy(cmd->pages, pages->direct, sizeof(cmd->pages));
		return;
	}

	cmd->table = cpu_to_le64(pages->root.dma);
	if (pages->level > 1) {
		cmd->id |= le32_encode_bits(1, ERDMA_MR_VERSION);
		cmd->layout |= le32_encode_bits(PAGE_SHIFT - ERDMA_PAGE_SHIFT,
						ERDMA_MR_TABLE_ORDER);
		cmd->length_high = cpu_to_le32(upper_32_bits(mr->ibmr.length));
		cmd->pages_high = cpu_to_le32(pages->count >> ERDMA_MR_PAGES_BITS);
	}
}

int erdma_cmd_reg_mr(struct erdma_dev *dev, const struct erdma_mr *mr, u32 pd, u8 rights)
{
	struct erdma_cmd_reg_mr cmd = {
		.id = cpu_to_le32(erdma_mr_id(mr->key)),
		.access = cpu_to_le32(FIELD_PREP(ERDMA_MR_PD, pd) |
				      FIELD_PREP(ERDMA_MR_TYPE, mr->type) |
				      FIELD_PREP(ERDMA_MR_RIGHTS, rights)),
	};

	switch (mr->type) {
	case ERDMA_MR_USER:
		erdma_describe_user_mr(&cmd, mr);
		break;
	case ERDMA_MR_FAST_REG:
		cmd.layout = erdma_mr_layout(PAGE_SHIFT, 1, mr->fast.capacity);
		cmd.table = cpu_to_le64(mr->fast.table.dma);
		break;
	case ERDMA_MR_DMA:
		/* There are no pages. All ones is the size that devices are known to take. */
		cmd.layout = cpu_to_le32(ERDMA_MR_PAGE_SHIFT);
		break;
	}
	return erdma_run(dev, ERDMA_CMD_REG_MR, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

void erdma_cmd_dereg_mr(struct erdma_dev *dev, u32 key)
{
	erdma_run_word(dev, ERDMA_CMD_DEREG_MR, ERDMA_CMD_VITAL, erdma_mr_id(key));
}

/* A ring in the terms that CREATE_CQ and CREATE_QP share. */
struct erdma_ring_layout {
	dma_addr_t start;
	dma_addr_t record;
	u32 order;
	u32 count;
	u32 level;
	u32 offset;
};

static struct erdma_ring_layout erdma_ring_layout(const struct erdma_ring_params *ring,
						  u32 flat_shift)
{
	if (!ring->pages)
		return (struct erdma_ring_layout) {
			.start = ring->queue->ring.dma,
			.record = ring->queue->record_dma,
			.order = flat_shift - ERDMA_PAGE_SHIFT,
			.count = 1,
		};

	return (struct erdma_ring_layout) {
		.start = hca_pages_start(ring->pages),
		.record = ring->record,
		.order = ring->pages->shift - ERDMA_PAGE_SHIFT,
		.count = ring->pages->count,
		.level = ring->pages->level,
		.offset = ring->addr & (BIT(ring->pages->shift) - 1),
	};
}

int erdma_cmd_create_cq(struct erdma_dev *dev, const struct erdma_cq_params *params)
{
	struct erdma_ring_layout ring = erdma_ring_layout(&params->ring, ERDMA_FLAT_CQ_SHIFT);
	struct erdma_cmd_create_cq cmd = {
		.id = cpu_to_le32(FIELD_PREP(ERDMA_CQ_LOG_DEPTH, ilog2(params->ring.depth)) |
				  FIELD_PREP(ERDMA_CQ_PAGE_ORDER, ring.order) |
				  FIELD_PREP(ERDMA_CQ_CQN, params->cqn)),
		.addr_low = cpu_to_le32(lower_32_bits(ring.start)),
		.addr_high = cpu_to_le32(upper_32_bits(ring.start)),
		.layout = cpu_to_le32(FIELD_PREP(ERDMA_CQ_PAGES, ring.count) |
				      FIELD_PREP(ERDMA_CQ_LEVEL, ring.level) |
				      FIELD_PREP(ERDMA_CQ_EQN, params->eqn)),
		.record = cpu_to_le64(ring.record),
		.offset = cpu_to_le32(ring.offset),
	};

	if (params->db) {
		cmd.layout |= cpu_to_le32(ERDMA_CQ_PRIVATE_DB);
		cmd.db_page = cpu_to_le16(params->db->cq);
	}
	return erdma_run(dev, ERDMA_CMD_CREATE_CQ, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

void erdma_cmd_destroy_cq(struct erdma_dev *dev, u32 cqn)
{
	erdma_run_word(dev, ERDMA_CMD_DESTROY_CQ, ERDMA_CMD_VITAL, cqn);
}

static void erdma_describe_wq(struct erdma_cmd_create_qp *cmd, const struct erdma_qp_params *params,
			      enum erdma_cqe_queue q, u32 number)
{
	const struct hca_pages *pages = params->ring[q].pages;
	struct erdma_ring_layout ring = erdma_ring_layout(&params->ring[q], ERDMA_FLAT_QP_SHIFT);

	cmd->id[q] = cpu_to_le32(FIELD_PREP(ERDMA_QP_LOG_DEPTH, ilog2(params->ring[q].depth)) |
				 FIELD_PREP(ERDMA_QP_NUMBER, number));
	cmd->cq[q] = cpu_to_le32(FIELD_PREP(ERDMA_QP_PAGE_ORDER, ring.order) |
				 FIELD_PREP(ERDMA_QP_CQN, params->cqn[q]));
	cmd->addr[q] = cpu_to_le64(ring.start);
	cmd->layout[q] = cpu_to_le32(FIELD_PREP(ERDMA_QP_OFFSET, ring.offset >> ERDMA_PAGE_SHIFT) |
				     FIELD_PREP(ERDMA_QP_PAGES, ring.count) |
				     FIELD_PREP(ERDMA_QP_LEVEL, ring.level));
	cmd->record[q] = cpu_to_le64(ring.record);
	if (pages && !pages->level)
		memcpy(cmd->more_pages[q], &pages->direct[1], sizeof(cmd->more_pages[q]));
}

int erdma_cmd_create_qp(struct erdma_dev *dev, const struct erdma_qp_params *params, u32 *cookie)
{
	struct erdma_cmd_create_qp cmd = { .type = le32_encode_bits(params->type, ERDMA_QP_TYPE) };
	struct erdma_request req = erdma_request(ERDMA_CMD_CREATE_QP, &cmd, sizeof(cmd));
	int err;

	erdma_describe_wq(&cmd, params, ERDMA_QUEUE_SEND, params->qpn);
	erdma_describe_wq(&cmd, params, ERDMA_QUEUE_RECV, params->pd);
	if (params->db) {
		cmd.cq[ERDMA_QUEUE_SEND] |= cpu_to_le32(ERDMA_QP_PRIVATE_DB);
		cmd.sq_db_page = cpu_to_le16(params->db->sq);
		cmd.rq_db_page = cpu_to_le16(params->db->rq);
	}

	err = erdma_cmdq_run(dev, &req);
	*cookie = FIELD_GET(ERDMA_QP_COOKIE, req.result[0]);
	return err;
}

void erdma_cmd_destroy_qp(struct erdma_dev *dev, u32 qpn)
{
	erdma_run_word(dev, ERDMA_CMD_DESTROY_QP, ERDMA_CMD_VITAL, qpn);
}

void erdma_cmd_reflush(struct erdma_dev *dev, u32 qpn, u16 sq_index, u16 rq_index)
{
	struct erdma_cmd_reflush cmd = {
		.qpn = cpu_to_le32(qpn),
		.sq_index = cpu_to_le32(sq_index),
		.rq_index = cpu_to_le32(rq_index),
	};

	erdma_run(dev, ERDMA_CMD_REFLUSH, ERDMA_CMD_VITAL, &cmd, sizeof(cmd));
}

static __le32 erdma_modify_id(u32 qpn, u8 state)
{
	return cpu_to_le32(FIELD_PREP(ERDMA_MODIFY_STATE, state) |
			   FIELD_PREP(ERDMA_MODIFY_QPN, qpn));
}

int erdma_cmd_start_iwarp(struct erdma_dev *dev, u32 qpn, const struct erdma_stream *stream)
{
	struct erdma_cmd_modify_iwarp cmd = {
		.id = erdma_modify_id(qpn, ERDMA_IWARP_RTS) |
		      le32_encode_bits(stream->congestion, ERDMA_MODIFY_CONGESTION),
		.peer_cookie = cpu_to_le32(stream->peer_cookie),
		.peer_addr = stream->peer.sin_addr.s_addr,
		.local_addr = stream->local.sin_addr.s_addr,
		.local_port = stream->local.sin_port,
		.peer_port = stream->peer.sin_port,
		.send_seq = cpu_to_le32(stream->send_seq),
		.recv_seq = cpu_to_le32(stream->recv_seq),
	};

	return erdma_run(dev, ERDMA_CMD_MODIFY_QP, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

int erdma_cmd_stop_iwarp(struct erdma_dev *dev, u32 qpn, enum erdma_iwarp_state state)
{
	struct erdma_cmd_modify_iwarp cmd = { .id = erdma_modify_id(qpn, state) };

	return erdma_run(dev, ERDMA_CMD_MODIFY_QP, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

int erdma_cmd_modify_roce(struct erdma_dev *dev, u32 qpn, const struct erdma_roce_change *change)
{
	struct erdma_cmd_modify_roce cmd = {
		.id = erdma_modify_id(qpn, change->state),
		.dest_qpn = le32_encode_bits(change->dest_qpn, ERDMA_DEST_QPN),
		.mask = cpu_to_le32(change->mask | ERDMA_SET_STATE),
		.qkey = cpu_to_le32(change->qkey),
		.rq_psn = cpu_to_le32(change->rq_psn),
		.sq_psn = cpu_to_le32(change->sq_psn),
		.path = change->path,
	};

	return erdma_run(dev, ERDMA_CMD_MODIFY_QP, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

int erdma_cmd_query_roce(struct erdma_dev *dev, u32 qpn, struct erdma_roce_status *status)
{
	struct erdma_cmd_word cmd = { .value = cpu_to_le32(qpn) };
	struct erdma_request req = erdma_request(ERDMA_CMD_QUERY_QP, &cmd, sizeof(cmd));
	int err = erdma_cmdq_run(dev, &req);

	status->state = FIELD_GET(ERDMA_QUERY_STATE, req.result[0]);
	status->draining = req.result[0] & ERDMA_QUERY_DRAINING;
	status->sq_psn = FIELD_GET(ERDMA_QUERY_SQ_PSN, req.result[0]);
	status->rq_psn = FIELD_GET(ERDMA_QUERY_RQ_PSN, req.result[0]);
	return err;
}

int erdma_cmd_add_gid(struct erdma_dev *dev, u16 index, const union ib_gid *gid, bool ipv6)
{
	struct erdma_cmd_gid cmd = {
		.id = cpu_to_le32(FIELD_PREP(ERDMA_GID_INDEX, index) | (ipv6 ? ERDMA_GID_IPV6 : 0)),
	};

	memcpy(cmd.gid, gid->raw, sizeof(cmd.gid));
	return erdma_run(dev, ERDMA_CMD_SET_GID, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

int erdma_cmd_del_gid(struct erdma_dev *dev, u16 index)
{
	struct erdma_cmd_gid cmd = {
		.id = cpu_to_le32(FIELD_PREP(ERDMA_GID_INDEX, index) | ERDMA_GID_DELETE),
	};

	return erdma_run(dev, ERDMA_CMD_SET_GID, ERDMA_CMD_SLEEP, &cmd, sizeof(cmd));
}

int erdma_cmd_create_ah(struct erdma_dev *dev, const struct erdma_ah *ah, u32 pd, bool sleep)
{
	struct erdma_cmd_ah cmd = {
		.pd = cpu_to_le32(pd),
		.ah = cpu_to_le32(ah->number),
		.path = ah->path,
	};

	return erdma_run(dev, ERDMA_CMD_CREATE_AH, sleep ? ERDMA_CMD_SLEEP : ERDMA_CMD_ATOMIC,
			 &cmd, sizeof(cmd));
}

int erdma_cmd_destroy_ah(struct erdma_dev *dev, const struct erdma_ah *ah, u32 pd, bool sleep)
{
	struct erdma_cmd_ah cmd = { .pd = cpu_to_le32(pd), .ah = cpu_to_le32(ah->number) };

	return erdma_run(dev, ERDMA_CMD_DESTROY_AH, sleep ? ERDMA_CMD_SLEEP : ERDMA_CMD_ATOMIC,
			 &cmd, sizeof(cmd));
}
