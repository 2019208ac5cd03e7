// SPDX-License-Identifier: GPL-2.0-only
/*
 * The engine that checks firmware, and the SBus over which the SerDes get theirs. In
 * place of an RSA signature, a stand-in file has the CRC-32 of its header and code.
 */
#include "wfr.h"

#define SERDES_VERSION			0x1055

enum target { NOBODY, DC8051, SERDES, MASTER, PCIE };

static struct {
	u32 crc;		/* of the header and the code so far */
	size_t header_bytes;
	enum target target;	/* who has been given that code */
	enum wfr_rsa_status status;
} engine;

static bool dc8051_valid;

/* The SerDes are in the shared block, so a function reset leaves them alone. */
static struct serdes {
	u32 groups;
	bool open, loaded, valid, runs;
} lanes[WFR_LANES];

/* The SBus's master, which also holds the code for the PCIe SerDes. */
static struct {
	u32 ctrl;
	bool valid, pcie_valid;
} master;

u32 crc32_add(u32 crc, const void *bytes, size_t len)
{
	crc = ~crc;
	for (const u8 *byte = bytes; len--; byte++) {
		crc ^= *byte;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

static void hash(u64 word, size_t size)
{
	__le64 bytes = htole64(word);

	engine.crc = crc32_add(engine.crc, &bytes, size);
}

void firmware_write_preload(const struct access *access)
{
	if (engine.header_bytes == WFR_FIRMWARE_PRELOAD || !engine.header_bytes) {
		engine.crc = 0;
		engine.header_bytes = 0;
		engine.target = NOBODY;
	}
	hash(access->value, sizeof(u64));
	engine.header_bytes += sizeof(u64);
}

void firmware_add_8051(u64 word)
{
	dc8051_valid = false;
	engine.target = DC8051;
	hash(word, sizeof(word));
}

void firmware_erase_8051(void)
{
	dc8051_valid = false;
}

static void verify(void)
{
	static const char *const names[] = {
		[DC8051] = "8051", [SERDES] = "serdes", [MASTER] = "sbus", [PCIE] = "pcie",
	};
	u64 error = 0;

	if (engine.header_bytes != WFR_FIRMWARE_PRELOAD || engine.target == NOBODY ||
	    (engine.target == DC8051 && !(*reg_at(WFR_FW_CTRL) & WFR_FW_8051_LOADED))) {
		violation("device-state", "a signature is checked before header and code are in");
		error = WFR_MISC_ERR_SIGNATURE;
	} else if (!*reg_at(WFR_RSA_MODULUS) || !*reg_at(WFR_RSA_R2) || !*reg_at(WFR_RSA_MU)) {
		error = WFR_MISC_ERR_KEY;
	} else if (*reg_at(WFR_RSA_SIGNATURE) != engine.crc) {
		error = WFR_MISC_ERR_SIGNATURE;
	}

	count("firmware", error ? "refused" : names[engine.target]);
	engine.status = error ? WFR_RSA_FAILED : WFR_RSA_DONE;
	error_raise_at(WFR_MISC_ERR, error);
	if (engine.target == DC8051)
		dc8051_valid = !error;
	if (engine.target == MASTER)
		master.valid = !error;
	if (engine.target == PCIE)
		master.pcie_valid = !error;
	for (int i = 0; engine.target == SERDES && i < WFR_LANES; i++)
		lanes[i].valid = lanes[i].loaded && !error;
	engine.header_bytes = 0;
	engine.target = NOBODY;
}

void firmware_write_rsa(const struct access *access)
{
	if (access->value == WFR_RSA_INIT)
		engine.status = WFR_RSA_IDLE;
	else if (access->value != WFR_RSA_START)
		violation("register-value", "RSA_COMMAND: %#" PRIx64, access->value);
	else if (engine.status != WFR_RSA_IDLE)
		violation("device-state", "the RSA engine is started again without its init");
	else
		verify();
}

void firmware_write_ctrl(const struct access *access)
{
	*access->slot &= ~WFR_FW_RSA_STATUS;
}

u64 firmware_read_ctrl(const struct access *access)
{
	return access->old | field_put(WFR_FW_RSA_STATUS, engine.status);
}

static bool addressed(unsigned int lane, u8 receiver)
{
	return receiver == WFR_SBUS_FABRIC(0, lane) ||
	       (receiver && (receiver == field_get(WFR_SERDES_GROUP1, lanes[lane].groups) ||
			     receiver == field_get(WFR_SERDES_GROUP2, lanes[lane].groups)));
}

static void write_serdes(struct serdes *lane, u8 address, u32 data)
{
	switch (address) {
	case WFR_SERDES_GROUPS:
		lane->groups = data;
		break;
	case WFR_SERDES_IMEM:
		lane->open = data & WFR_SERDES_IMEM_OPEN;
		break;
	case WFR_SERDES_CTRL:
		lane->runs = data == WFR_SERDES_CTRL_RUN && lane->valid;
		break;
	case WFR_SERDES_CODE:
		if (!lane->open || lane->runs)
			violation("device-state", "code for a SerDes that runs, or is shut");
		lane->loaded = true;
		lane->valid = false;
		break;
	}
}

static void write_master(u8 address, u32 data)
{
	bool is_code = address == WFR_MASTER_CODE;

	if (address == WFR_MASTER_CTRL)
		master.ctrl = data;
	if (!is_code && address != WFR_MASTER_DATA)
		return;
	if (master.ctrl != (is_code ? WFR_MASTER_CTRL_OPEN_CODE : WFR_MASTER_CTRL_OPEN_DATA))
		violation("device-state", "a word for a memory of the SBus's master that is shut");
	master.valid &= !is_code;
	master.pcie_valid = false;
	engine.target = is_code ? MASTER : PCIE;
	hash(data, sizeof(data));
}

/* The other receivers take anything, and all report one version. */
static void run_sbus_request(u64 request)
{
	u8 receiver = field_get(WFR_SBUS_RECEIVER, request);
	u8 address = field_get(WFR_SBUS_ADDRESS, request);
	u8 command = field_get(WFR_SBUS_COMMAND, request);
	u32 data = field_get(WFR_SBUS_DATA, request);
	u16 requests = *reg_at(WFR_SBUS_COUNTS) + 1;
	bool code = false;

	*reg_at(WFR_SBUS_COUNTS) = field_put(WFR_SBUS_STARTED, requests) |
				   field_put(WFR_SBUS_FINISHED, requests);
	*reg_at(WFR_SBUS_RESULT) = WFR_SBUS_DONE | WFR_SBUS_VALID;
	if (command == WFR_SBUS_READ)
		*reg_at(WFR_SBUS_RESULT) |= field_put(WFR_SBUS_CODE, WFR_SBUS_CODE_READ) |
					    field_put(WFR_SBUS_DATA, SERDES_VERSION);
	else if (command != WFR_SBUS_WRITE && command != WFR_SBUS_RESET)
		violation("command-unknown", "SBus command %#x", command);

	if (command == WFR_SBUS_WRITE && receiver == WFR_SBUS_MASTER)
		write_master(address, data);
	else if (command == WFR_SBUS_WRITE)
		pcie_sbus_write(receiver, address, data);
	for (int i = 0; command == WFR_SBUS_WRITE && i < WFR_LANES; i++) {
		if (!addressed(i, receiver))
			continue;
		write_serdes(&lanes[i], address, data);
		code = address == WFR_SERDES_CODE;
	}
	if (code) {
		engine.target = SERDES;
		hash(data, sizeof(data));
	}
}

void firmware_write_sbus_request(const struct access *access)
{
	if (!(*reg_at(HFI2_ASIC_SCRATCH(0)) & WFR_CLAIM_SBUS))
		violation("device-state", "an SBus request without a claim on the bus");
	if (*reg_at(WFR_SBUS_EXECUTE) & WFR_SBUS_EXECUTE_FAST)
		run_sbus_request(access->value);
}

void firmware_write_sbus_execute(const struct access *access)
{
	if (access->value & ~access->old & WFR_SBUS_EXECUTE_NOW)
		run_sbus_request(*reg_at(WFR_SBUS_REQUEST));
	else if (!(access->value & WFR_SBUS_EXECUTE_NOW))
		*reg_at(WFR_SBUS_RESULT) &= ~(WFR_SBUS_DONE | WFR_SBUS_VALID);
}

bool firmware_8051_is_valid(void)
{
	return dc8051_valid;
}

bool firmware_serdes_runs(void)
{
	for (int i = 0; i < WFR_LANES; i++)
		if (!lanes[i].runs)
			return false;
	return true;
}

bool firmware_pcie_is_staged(void)
{
	return master.valid && master.pcie_valid && master.ctrl == WFR_MASTER_CTRL_RUN;
}

void firmware_reset(void)
{
	master.pcie_valid = false;
	memset(&engine, 0, sizeof(engine));
}
