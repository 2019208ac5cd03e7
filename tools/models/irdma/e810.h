/* SPDX-License-Identifier: GPL-2.0-only */
/* The E810's port: what its parts share. Layouts that one file needs stand in that file. */
#ifndef IRDMA_E810_H
#define IRDMA_E810_H

#include "port.h"

#define E810_PCI_VENDOR		0x8086
#define E810_PCI_DEVICE		0x1592

#define E810_QUEUES		64	/* in each direction */
#define E810_CEQS		768
#define E810_CLASSES		8
#define E810_VSI_NUMBERS	768
#define E810_MAX_FRAME		9728	/* with the FCS */
#define E810_RSS_TABLE		2048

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

/* Bits of E810_OTHER_PENDING */
#define E810_OTHER_RESET	BIT(20)
#define E810_OTHER_HMC		BIT(26)
#define E810_OTHER_PUSH		BIT(27)
#define E810_OTHER_CRITICAL	BIT(28)

/* Bits @low and up of a queue's context, which packs its fields without regard to words. */
static inline u64 e810_context_bits(const u8 *context, unsigned int low, unsigned int count)
{
	u64 value = 0;

	for (unsigned int i = 0; i < count; i++)
		value |= (u64)(context[(low + i) / 8] >> (low + i) % 8 & 1) << i;
	return value;
}

/* e810_irq.c */
void e810_signal(u32 cause_reg);
void e810_signal_other(u32 bits);
void e810_vector_written(u32 vector, u32 value);
void e810_other_pending_written(u32 index, u32 value);
bool e810_vector_serves_rdma(u32 vector);
void e810_port_cause_written(u32 index, u32 value);
void e810_rdma_cause_written(u32 index, u32 value);
void e810_irq_reset(void);

/* e810_reset.c. Each reset includes those before it. */
enum e810_reset {
	E810_RESET_PF,
	E810_RESET_CORE,
	E810_RESET_POWER,
};

void e810_reset(enum e810_reset depth);
/* Warns the driver, and resets the core once it has closed its admin queue or after @ms. */
void e810_announce_reset(u32 ms);
void e810_function_control_written(u32 index, u32 value);
void e810_reset_trigger_written(u32 index, u32 value);
void e810_admin_size_written(u32 index, u32 value);

/* e810_firmware.c */
void e810_firmware_reset(enum e810_reset depth);

/* e810_link.c */
enum admin_status e810_get_phy(struct admin_command *cmd);
enum admin_status e810_set_phy(struct admin_command *cmd);
enum admin_status e810_set_mac(struct admin_command *cmd);
enum admin_status e810_restart_link(struct admin_command *cmd);
enum admin_status e810_get_link(struct admin_command *cmd);
bool e810_link_is_up(void);
void e810_plug_cable(bool in);
void e810_link_reset(void);

/* e810_vsi.c */
#define E810_VSIS		32
#define E810_VSI_CONTEXT_LEN	128
#define E810_RSS_KEY_LEN	52

struct e810_vsi {
	u16 number;		/* 0 if this one is free */
	u8 context[E810_VSI_CONTEXT_LEN];
	u8 rss_key[E810_RSS_KEY_LEN];
	u8 rss_table[E810_RSS_TABLE];
	size_t rss_entries;
};

enum admin_status e810_add_vsi(struct admin_command *cmd);
enum admin_status e810_update_vsi(struct admin_command *cmd);
enum admin_status e810_free_vsi(struct admin_command *cmd);
enum admin_status e810_set_rss_key(struct admin_command *cmd);
enum admin_status e810_get_rss_key(struct admin_command *cmd);
enum admin_status e810_set_rss_table(struct admin_command *cmd);
enum admin_status e810_get_rss_table(struct admin_command *cmd);
struct e810_vsi *e810_vsi(u16 number);
/* A VSI's bit in a set of them, or 0 if the number can name none; and the reverse. */
u32 e810_vsi_bit(u16 number);
struct e810_vsi *e810_vsi_of_bit(unsigned int bit);
bool e810_vsi_prunes_vlans(const struct e810_vsi *vsi);
bool e810_vsi_strips_tags(const struct e810_vsi *vsi);
u32 e810_vsi_rx_queue(const struct e810_vsi *vsi, u32 hash);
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
void e810_qsets_describe(json_object *list);
void e810_scheduler_reset(void);

/* e810_tx.c */
bool e810_tx_open(u16 queue, const u8 *context);
void e810_tx_close(u16 queue);
void e810_tx_tail_written(u32 queue, u32 value);
void e810_tx_resume(void);
void e810_tx_reset(void);

/* e810_rx.c */
void e810_rx_enable_written(u32 queue, u32 value);
void e810_rx_tail_written(u32 queue, u32 value);
void e810_rx_deliver(const struct e810_vsi *vsi, const u8 *frame, size_t len);
void e810_rx_reset(void);

#endif
