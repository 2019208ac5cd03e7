/* SPDX-License-Identifier: GPL-2.0-only */
/* The X722's port: what its parts share. Layouts that one file needs stand in that file. */
#ifndef IRDMA_X722_H
#define IRDMA_X722_H

#include "port.h"

#define X722_CEQS		512
#define X722_RSS_TABLE		512

/* The one VSI has an id in the switch, a number, counters and a queue set, and none is 0. */
#define X722_VSI_ID		390
#define X722_VSI_NUMBER		6
#define X722_VSI_COUNTERS	3
#define X722_QSET		21

/* Registers that the device itself reads or sets */
#define X722_CHAIN		0x035000	/* of vector 1 and up */
#define X722_CEQ_CAUSE		0x036800
#define X722_AEQ_CAUSE		0x038700
#define X722_OTHER_PENDING	0x038780
#define X722_OTHER_ENABLED	0x038800
#define X722_RX_CAUSE		0x03a000
#define X722_TX_CAUSE		0x03c000
#define X722_RESET_STATUS	0x0b8188
#define X722_SEGMENT_LOW	0x0c0100
#define X722_SEGMENT_HIGH	0x0c0200
#define X722_TX_CONTEXTS	0x0c6200	/* where they start, in the queues' own HMC */
#define X722_RX_CONTEXTS	0x0c6400
#define X722_CONTEXT_COUNT	0x100		/* added to either */
#define X722_TX_HEAD		0x0e4000
#define X722_TX_ENABLE		0x100000
#define X722_RX_ENABLE		0x120000
#define X722_RX_TAIL		0x128000

/* Counters of 64 bits. Those of frames come in threes: unicast, multicast, broadcast. */
#define X722_PORT_RX_BYTES	0x300000
#define X722_PORT_RX_FRAMES	0x3005a0
#define X722_PORT_TX_BYTES	0x300680
#define X722_PORT_TX_FRAMES	0x3009c0
#define X722_PORT_CAST_STRIDE	0x20
#define X722_VSI_RX_DROPS	0x310000
#define X722_VSI_TX_BYTES	0x328000
#define X722_VSI_TX_FRAMES	0x33c000
#define X722_VSI_RX_BYTES	0x358000
#define X722_VSI_RX_FRAMES	0x36c000
#define X722_VSI_CAST_STRIDE	0xc00
#define X722_OF_VSI(counter)	((counter) + X722_VSI_COUNTERS * sizeof(u64))

#define X722_OTHER_ADMIN	BIT(30)

/* x722_regs.c */
extern const struct port_reg x722_regs[];

/* x722_irq.c */
void x722_signal_other(void);
void x722_signal_ceq(u32 ceq);
void x722_other_enabled_written(u32 index, u32 value);
void x722_first_vector_written(u32 index, u32 value);
void x722_vector_written(u32 index, u32 value);
bool x722_vector_serves_rdma(u32 index);
void x722_chain_written(u32 index, u32 value);
bool x722_chain_serves_rdma(u32 index);
void x722_ceq_cause_written(u32 ceq, u32 value);

/* x722_firmware.c */
#define X722_LOG_NVM_KIB	3

extern const struct admin_opcode x722_opcodes[];
void x722_firmware_reset(void);

/* x722_link.c */
#define X722_PHY_LEN		24

enum admin_status x722_get_phy(struct admin_command *cmd);
enum admin_status x722_set_phy(struct admin_command *cmd);
enum admin_status x722_restart_link(struct admin_command *cmd);
enum admin_status x722_get_link(struct admin_command *cmd);
void x722_report_link(void);

/* x722_vsi.c */
#define X722_VSI_CONTEXT_LEN	128

/* Whether a command names the VSI by its id. If not, that is a violation. */
bool x722_vsi_named(struct admin_command *cmd, size_t at);
enum admin_status x722_get_switch(struct admin_command *cmd);
enum admin_status x722_get_vsi(struct admin_command *cmd);
enum admin_status x722_update_vsi(struct admin_command *cmd);
enum admin_status x722_get_bandwidth(struct admin_command *cmd);
enum admin_status x722_get_shares(struct admin_command *cmd);
struct port_rss *x722_rss_named(struct admin_command *cmd);
bool x722_has_vsi(u16 vsi);
bool x722_steers_rdma(u16 vsi);
int x722_qset_class(u16 handle);
void x722_vsi_deliver(const u8 *frame, size_t len);
void x722_vsi_reset(void);

/* x722_switch.c */
enum admin_status x722_add_filters(struct admin_command *cmd);
enum admin_status x722_remove_filters(struct admin_command *cmd);
enum admin_status x722_set_promiscuous(struct admin_command *cmd);
void x722_switch_receive(const u8 *frame, size_t len);
void x722_switch_send(u16 vsi, const u8 *frame, size_t len);
void x722_switch_reset(void);

/* x722_queues.c */
#define X722_LOG_TX_CONTEXT	7
#define X722_LOG_RX_CONTEXT	5
/* The driver takes a descriptor for done as soon as it has a length. */
#define X722_RX_LENGTH_AT	12

void x722_segment_written(u32 index, u32 value);
void x722_tx_enable_written(u32 queue, u32 value);
bool x722_rx_context(u32 queue, u8 context[PORT_RX_CONTEXT_LEN]);
void x722_rx_describe(u8 *descriptor, const struct port_arrival *arrival);
void x722_queues_reset(void);

#endif
