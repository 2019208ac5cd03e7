/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the WFR model. Most of these functions are hooks of its register map. */
#ifndef MODEL_WFR_H
#define MODEL_WFR_H

#include "drivers/hfi2/hw_wfr.h"
#include "hfi2.h"

/* wfr_firmware.c */
u32 crc32_add(u32 crc, const void *bytes, size_t len);
void firmware_write_preload(const struct access *access);
void firmware_write_rsa(const struct access *access);
void firmware_write_ctrl(const struct access *access);
u64 firmware_read_ctrl(const struct access *access);
void firmware_write_sbus_request(const struct access *access);
void firmware_write_sbus_execute(const struct access *access);
/* Eight more bytes of the 8051's code. */
void firmware_add_8051(u64 word);
void firmware_erase_8051(void);
bool firmware_8051_is_valid(void);
bool firmware_serdes_runs(void);
bool firmware_pcie_is_staged(void);
void firmware_reset(void);

/* wfr_8051.c */
extern const char *const dc8051_commands[];
void dc8051_write_reset(const struct access *access);
void dc8051_write_ram_ctrl(const struct access *access);
void dc8051_write_ram_data(const struct access *access);
void dc8051_write_command(const struct access *access);
void dc8051_write_err_clear(const struct access *access);
void dc8051_write_host_reply(const struct access *access);
u64 dc8051_read_info(const struct access *access);
u64 dc8051_read_state(const struct access *access);
void dc8051_phase_changed(struct port *port);
void dc8051_idle_message(struct port *port, u64 message);
/* Returns false unless the firmware runs. */
bool dc8051_ask_host(u8 type);
u32 dc8051_setting(unsigned int lane, unsigned int field);
void dc8051_reset(void);

/* wfr_counters.c */
void counters_interrupt(unsigned int source);
void counters_engine_refused(unsigned int engine);
void counters_inject_error(struct request *request);
void counters_inject_count(struct request *request);

/* wfr_board.c */
void board_write_eprom_command(const struct access *access);
u64 board_read_eprom(const struct access *access);

/* wfr_cage.c */
void cage_write_drive(const struct access *access);
void cage_write_out(const struct access *access);
u64 cage_read_in(const struct access *access);
/* Brings the pins and the link up to date with the module. */
void cage_review(void);
/* These are false without a cage, without an active module, and after a violation. */
bool cage_plug(bool plugged);
bool cage_raise_alarms(void);
bool cage_allows_polling(void);
void cage_function_reset(void);

/* wfr_module.c, for the cage. CABLE_FIXED stands for no module that runs. */
void module_start(enum cable which);
u8 module_read(u8 offset);
void module_write(u8 offset, u8 value);
bool module_interrupts(void);
bool module_passes_signal(void);
bool module_raise_alarms(void);
bool module_is_tuned(void);

/* wfr_pcie.c. The first two do nothing on JKR. */
void pcie_config_read(u64 offset, u8 *data, size_t len);
void pcie_config_write(u64 offset, const u8 *data, size_t len);
void pcie_sbus_write(u8 receiver, u8 address, u32 data);
void pcie_bus_reset(void);

#endif
