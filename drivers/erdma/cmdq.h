/* SPDX-License-Identifier: GPL-2.0-only */
/* Carries commands to the device and waits for their replies. */
#ifndef ERDMA_CMDQ_H
#define ERDMA_CMDQ_H

#include "erdma.h"

enum erdma_cmd_mode {
	/* After any error but a refusal, the device has been halted. */
	ERDMA_CMD_SLEEP,
	/* Memory is freed or work is lost next, so a refusal halts it too. */
	ERDMA_CMD_VITAL,
	/* Spins briefly. After -ETIMEDOUT the command may still take effect. */
	ERDMA_CMD_ATOMIC,
};

/**
 * struct erdma_request - a command and its results
 * @opcode: which command
 * @mode: how to wait for it, and what a failure means
 * @cmd: its layout from hw.h, with the header left zero; NULL if it has none
 * @size: the length of @cmd
 * @result: what the device answered
 */
struct erdma_request {
	enum erdma_opcode opcode;
	enum erdma_cmd_mode mode;
	const void *cmd;
	size_t size;
	u64 result[2];
};

void erdma_cmdq_init(struct erdma_dev *dev);
int erdma_cmdq_alloc(struct erdma_dev *dev);
void erdma_cmdq_free(struct erdma_dev *dev);
void erdma_cmdq_arm(struct erdma_dev *dev);
void erdma_cmdq_interrupt(struct erdma_dev *dev);
void erdma_cmdq_abort(struct erdma_dev *dev);
int erdma_cmdq_run(struct erdma_dev *dev, struct erdma_request *req);

#endif
