// SPDX-License-Identifier: GPL-2.0-only
/* UD QPs that talk to their own port, for a device whose in-tree driver has no kernel RC. */

#include <rdma/ib_cache.h>

#include "bench.h"

struct ib_qp_init_attr bench_datagram_attr(enum bench_side side, u32 recv_depth)
{
	struct ib_qp_init_attr attr = bench_qp_attr(side, recv_depth);

	attr.qp_type = IB_QPT_UD;
	/* The in-tree mana_ib takes the port from here, and not from the move to INIT. */
	attr.port_num = 1;
	attr.cap.max_send_sge = BENCH_DATAGRAM_SGES;
	return attr;
}

static int bench_move(struct ib_qp *qp, enum ib_qp_state state, int mask)
{
	struct ib_qp_attr attr = { .qp_state = state, .port_num = 1, .qkey = BENCH_QKEY };

	return ib_modify_qp(qp, &attr, IB_QP_STATE | mask);
}

struct ib_qp *bench_datagram_open(enum bench_side side, u32 recv_depth)
{
	struct ib_qp_init_attr attr = bench_datagram_attr(side, recv_depth);
	struct ib_qp *qp = ib_create_qp(bench_port.pd, &attr);
	int err;

	if (IS_ERR(qp))
		return qp;

	err = bench_move(qp, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY) ?:
	      bench_move(qp, IB_QPS_RTR, 0) ?: bench_move(qp, IB_QPS_RTS, IB_QP_SQ_PSN);
	if (!err)
		return qp;
	ib_destroy_qp(qp);
	return ERR_PTR(err);
}

struct ib_ah *bench_path_to_self(void)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1 };
	const struct ib_gid_attr *entry;
	int err;

	entry = rdma_find_gid_by_port(bench_port.device, &bench_port.gid,
				      IB_GID_TYPE_ROCE_UDP_ENCAP, 1, NULL);
	if (IS_ERR(entry))
		return ERR_CAST(entry);

	rdma_ah_set_grh(&attr, &bench_port.gid, 0, entry->index, IPV6_DEFAULT_HOPLIMIT, 0);
	err = rdma_read_gid_l2_fields(entry, NULL, attr.roce.dmac);
	rdma_put_gid_attr(entry);
	return err ? ERR_PTR(err) : rdma_create_ah(bench_port.pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
}
