/* SPDX-License-Identifier: GPL-2.0-only */
/* iWARP: its QPs (iwarp.c), and the connections that start and stop them (conn.c). */
#ifndef ERDMA_IWARP_H
#define ERDMA_IWARP_H

#include <rdma/iw_cm.h>

#include "cmd.h"

struct erdma_conn;

/**
 * struct erdma_iwarp_qp - a QP that a connection starts
 * @qp: the neutral part, whose lock guards the rest. Its state is INIT until it
 *	is connected, then RTS, and then SQD (closing), SQE (terminated) or ERR.
 * @conn: the connection that has claimed the QP
 * @ird: how many reads the peer was told it may have outstanding
 * @ord: how many the QP's owner asked for
 */
struct erdma_iwarp_qp {
	struct erdma_qp qp;
	struct erdma_conn *conn;
	u8 ird;
	u8 ord;
};

/* iwarp.c */
int erdma_iwarp_add(struct erdma_dev *dev);
void erdma_iwarp_remove(struct erdma_dev *dev);
struct erdma_iwarp_qp *erdma_iwarp_claim(struct erdma_dev *dev, struct erdma_conn *conn,
					 const struct iw_cm_conn_param *param);
int erdma_iwarp_start(struct erdma_iwarp_qp *iqp, const struct erdma_stream *stream);
void erdma_iwarp_release(struct erdma_iwarp_qp *iqp);

/* conn.c */
int erdma_cm_create(struct erdma_dev *dev);
void erdma_cm_destroy(struct erdma_dev *dev);
void erdma_conn_hang_up(struct erdma_conn *conn);
int erdma_cm_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param);
int erdma_cm_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param);
int erdma_cm_reject(struct iw_cm_id *id, const void *private, u8 length);
int erdma_cm_listen(struct iw_cm_id *id, int backlog);
int erdma_cm_unlisten(struct iw_cm_id *id);

#endif
