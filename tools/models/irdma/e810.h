/* SPDX-License-Identifier: GPL-2.0-only */
/* The E810's port: what its parts share. Layouts that one file needs stand in that file. */
#ifndef IRDMA_E810_H
#define IRDMA_E810_H

#include "port.h"

#define E810_CEQS		768
#define E810_CLASSES		8
#define E810_VSI_NUMBERS	768

/* Registers that the device itself reads or sets */
#define E810_RESET_STATUS	0x0b8188
#define E810_FUNCTION_CONTROL	0x091000
#define E810_RX_ENABLE		0x120000
#define E810_TX_CAUSE		0x140000
#define E810_RX_CAUSE		0x150000
#define E810_CEQ_CAUSE		0x15c000
#define E810_ADMIN_CAUSE	0x16c800
#define E810_OTHER_ENABLED	0x16c900
#define E810_OTHER_PENDING	0x16ca00
#define E810_OTHER_CAUSE	0x16ca80
#define E810_AEQ_CAUSE		0x16cb00
#define E810_RX_CONTEXT(word)	(0x280000 + 0x2000 * (word))
#define E810_RX_TAIL		0x290000
#define E810_TX_HEAD		0x0e0000
#define E810_PRIORITY_CLASSES	0x1d26c0	/* three bits each */

/* Counters of 64 bits. Those of frames come in threes: unicast, multicast, broadcast. */
#define E810_PORT_RX_BYTES	0x380000
#define E810_PORT_TX_BYTES	0x380b40
#define E810_PORT_TX_FRAMES	0x3811c0
#define E810_PORT_RX_FRAMES	0x381300
#define E810_PORT_CAST_STRIDE	0x40
#define E810_VSI_TX_BYTES	0x300000
#define E810_VSI_TX_FRAMES	0x30a000
#define E810_VSI_RX_BYTES	0x3b0000
#define E810_VSI_RX_FRAMES	0x3b2000
#define E810_VSI_CAST_STRIDE	0x2000
/* Of 32 bits */
#define E810_VSI_RX_DROPS	0x294c04

/* e810_regs.c */
extern const struct port_reg e810_regs[];

/* e810_firmware.c */
extern const struct admin_opcode e810_opcodes[];
void e810_firmware_reset(enum port_reset depth);

/* e810_link.c */
enum admin_status e810_get_phy(struct admin_command *cmd);
enum admin_status e810_set_phy(struct admin_command *cmd);
enum admin_status e810_restart_link(struct admin_command *cmd);
enum admin_status e810_get_link(struct admin_command *cmd);
void e810_report_link(void);
void e810_link_reset(void);

/* e810_vsi.c */
#define E810_VSIS		32
#define E810_VSI_CONTEXT_LEN	128

struct e810_vsi {
	u16 number;		/* 0 if this one is free */
	u8 context[E810_VSI_CONTEXT_LEN];
	struct port_rss rss;
};

enum admin_status e810_add_vsi(struct admin_command *cmd);
enum admin_status e810_update_vsi(struct admin_command *cmd);
enum admin_status e810_free_vsi(struct admin_command *cmd);
struct e810_vsi *e810_vsi(u16 number);
/* A VSI's bit in a set of them, or 0 if the number can name none; and the reverse. */
u32 e810_vsi_bit(u16 number);
struct e810_vsi *e810_vsi_of_bit(unsigned int bit);
bool e810_vsi_prunes_vlans(const struct e810_vsi *vsi);
bool e810_has_vsi(u16 number);
bool e810_steers_rdma(u16 number);
struct port_rss *e810_rss_named(struct admin_command *cmd);
void e810_vsi_deliver(const struct e810_vsi *vsi, const u8 *frame, size_t len);
void e810_vsis_describe(json_object *list);
void e810_vsis_reset(void);

/* e810_switch.c */
#define E810_VSI_LISTS		1024

enum admin_status e810_add_rules(struct admin_command *cmd);
enum admin_status e810_update_rules(struct admin_command *cmd);
enum admin_status e810_remove_rules(struct admin_command *cmd);
void e810_forget_vsi_list(u16 id);
void e810_switch_receive(const u8 *frame, size_t len);
void e810_switch_send(u16 vsi, const u8 *frame, size_t len);
void e810_switch_reset(void);

/* e810_scheduler.c */
enum admin_status e810_get_layers(struct admin_command *cmd);
enum admin_status e810_get_topology(struct admin_command *cmd);
enum admin_status e810_add_nodes(struct admin_command *cmd);
enum admin_status e810_get_node(struct admin_command *cmd);
enum admin_status e810_set_node(struct admin_command *cmd);
enum admin_status e810_move_nodes(struct admin_command *cmd);
enum admin_status e810_suspend_nodes(struct admin_command *cmd);
enum admin_status e810_resume_nodes(struct admin_command *cmd);
enum admin_status e810_delete_nodes(struct admin_command *cmd);
enum admin_status e810_add_tx_queues(struct admin_command *cmd);
enum admin_status e810_add_qsets(struct admin_command *cmd);
enum admin_status e810_remove_queues(struct admin_command *cmd);
enum admin_status e810_set_dcb(struct admin_command *cmd);
enum admin_status e810_get_classes(struct admin_command *cmd);
int e810_qset_class(u16 handle);
void e810_qsets_describe(json_object *list);
void e810_scheduler_reset(void);

/* e810_queues.c */
#define E810_RX_STATUS_AT	8

bool e810_tx_open(u16 queue, const u8 *context);
bool e810_rx_context(u32 queue, u8 context[PORT_RX_CONTEXT_LEN]);
void e810_rx_describe(u8 *descriptor, const struct port_arrival *arrival);

#endif
