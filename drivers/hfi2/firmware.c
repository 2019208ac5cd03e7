// SPDX-License-Identifier: GPL-2.0-only
/* Loads the code of WFR's SerDes, SBus master and 8051. The chip checks the signatures. */
#include <linux/delay.h>
#include <linux/firmware.h>

#include "link.h"

#define SERDES_FILE	"hfi1_fabric"
#define DC8051_FILE	"hfi1_dc8051"
#define MASTER_FILE	"hfi1_sbus"
#define PCIE_FILE	"hfi1_pcie"
#define SIGNATURE_MS	1000

/* Earlier versions encode lane speeds in another way. */
#define OLDEST_8051	HFI2_VERSION(0, 20, 0)

MODULE_FIRMWARE(SERDES_FILE ".fw");
MODULE_FIRMWARE(DC8051_FILE ".fw");
MODULE_FIRMWARE(MASTER_FILE ".fw");
MODULE_FIRMWARE(PCIE_FILE ".fw");

/* Returns what is wrong with a file, or NULL. */
const char *hfi2_firmware_defect(const void *file, size_t size)
{
	const struct wfr_firmware *head = file;
	const size_t uncounted = sizeof(head->r2) + sizeof(head->mu);

	if (size <= sizeof(*head))
		return "it is too short";
	if (le32_to_cpu(head->type) != WFR_FIRMWARE_TYPE ||
	    le32_to_cpu(head->header_dwords) != WFR_FIRMWARE_HEADER_DWORDS ||
	    le32_to_cpu(head->version) != WFR_FIRMWARE_VERSION ||
	    le32_to_cpu(head->vendor) != WFR_PCI_VENDOR)
		return "its header is of an unknown kind";
	if (le32_to_cpu(head->key_dwords) != WFR_RSA_BYTES / 4 ||
	    le32_to_cpu(head->modulus_dwords) != WFR_RSA_BYTES / 4 ||
	    le32_to_cpu(head->exponent_dwords) != sizeof(head->exponent) / 4)
		return "its key has the wrong size";
	if (4ULL * le32_to_cpu(head->dwords) + uncounted != size)
		return "its length is not the one in its header";
	return NULL;
}

static int fetch(struct hfi2_link *link, const char *stem, const char *suffix,
		 const struct firmware **file)
{
	struct device *device = hfi2_device(link->dev);
	const char *defect;
	char name[32];
	int err;

	snprintf(name, sizeof(name), "%s%s.fw", stem, suffix);
	err = firmware_request_nowarn(file, name, device);
	if (err) {
		if (!*suffix)
			dev_err(device, "cannot load %s of linux-firmware: %d\n", name, err);
		return err;
	}
	defect = hfi2_firmware_defect((*file)->data, (*file)->size);
	if (!defect)
		return 0;

	dev_err(device, "refusing %s: %s\n", name, defect);
	release_firmware(*file);
	*file = NULL;
	return -ENOEXEC;
}

static void write_bytes(struct hfi2_dev *dev, u32 reg, u32 stride, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size; done += 8, reg += stride) {
		__le64 word;

		memcpy(&word, bytes + done, 8);
		hfi2_write(dev, reg, le64_to_cpu(word));
	}
}

/* From here on, the chip hashes all code that it is given. */
static void begin_check(struct hfi2_dev *dev, const struct wfr_firmware *head)
{
	write_bytes(dev, WFR_RSA_MODULUS, 8, head->modulus, sizeof(head->modulus));
	write_bytes(dev, WFR_RSA_R2, 8, head->r2, sizeof(head->r2));
	write_bytes(dev, WFR_RSA_MU, 8, head->mu, sizeof(head->mu));
	write_bytes(dev, WFR_SHA_PRELOAD, 0, head, WFR_FIRMWARE_PRELOAD);
}

static enum wfr_rsa_status rsa_status(struct hfi2_dev *dev)
{
	return FIELD_GET(WFR_FW_RSA_STATUS, hfi2_read(dev, WFR_FW_CTRL));
}

static int end_check(struct hfi2_dev *dev, const struct wfr_firmware *head, const char *what)
{
	/* Both DONE and FAILED have this bit. */
	const u64 ended = FIELD_PREP(WFR_FW_RSA_STATUS, WFR_RSA_DONE);
	const u64 errors = WFR_MISC_ERR_KEY | WFR_MISC_ERR_SIGNATURE;
	int err = -EBUSY;

	write_bytes(dev, WFR_RSA_SIGNATURE, 8, head->signature, sizeof(head->signature));
	hfi2_write(dev, WFR_RSA_COMMAND, WFR_RSA_INIT);
	if (rsa_status(dev) == WFR_RSA_IDLE) {
		hfi2_write(dev, WFR_RSA_COMMAND, WFR_RSA_START);
		err = hfi2_await(dev, WFR_FW_CTRL, ended, ended, SIGNATURE_MS);
	}
	hfi2_count_errors(&dev->events, HFI2_ERRORS_MISC, hfi2_read(dev, WFR_MISC_ERR) & errors);
	hfi2_write(dev, WFR_MISC_ERR + HFI2_ERR_CLEAR, errors);
	if (err) {
		dev_err(hfi2_device(dev), "the signature engine does not work: %d\n", err);
		return err;
	}
	if (rsa_status(dev) == WFR_RSA_DONE)
		return 0;

	dev_err(hfi2_device(dev), "the chip rejects the signature of the %s firmware\n", what);
	return -EKEYREJECTED;
}

static void send_code(struct hfi2_link *link, u8 receiver, u8 address, const struct firmware *file)
{
	const __le32 *code = (const void *)(file->data + sizeof(struct wfr_firmware));

	for (size_t i = 0; i < (file->size - sizeof(struct wfr_firmware)) / 4; i++)
		hfi2_sbus_write(link, receiver, address, le32_to_cpu(code[i]));
}

static int load_serdes(struct hfi2_link *link, const struct firmware *file)
{
	const struct wfr_firmware *head = (const void *)file->data;
	u8 lanes = WFR_SBUS_FABRIC_GROUP(link->unit);
	int err;

	begin_check(link->dev, head);
	hfi2_sbus_write(link, lanes, WFR_SERDES_CTRL, WFR_SERDES_CTRL_RESET);
	udelay(1);
	hfi2_sbus_write(link, lanes, WFR_SERDES_CTRL, WFR_SERDES_CTRL_STOPPED);
	hfi2_sbus_write(link, lanes, WFR_SERDES_IMEM, WFR_SERDES_IMEM_OPEN);
	send_code(link, lanes, WFR_SERDES_CODE, file);
	hfi2_sbus_write(link, lanes, WFR_SERDES_IMEM, 0);
	hfi2_sbus_write(link, lanes, WFR_SERDES_ECC, WFR_SERDES_ECC_ON);

	err = end_check(link->dev, head, "SerDes");
	if (err)
		return err;
	hfi2_sbus_write(link, lanes, WFR_SERDES_CTRL, WFR_SERDES_CTRL_RUN);
	hfi2_sbus_write(link, lanes, WFR_SERDES_INT_OFF, 0);
	return 0;
}

/* Before each training. A SerDes that was reset runs only after another check of its code. */
int hfi2_firmware_restart_serdes(struct hfi2_link *link)
{
	int err = hfi2_sbus_open(link);

	if (err)
		return err;
	err = load_serdes(link, link->serdes_code);
	hfi2_sbus_close(link);
	return err;
}

/* Gives our four lanes an address that they share. */
static int group_lanes(struct hfi2_link *link)
{
	u32 groups = FIELD_PREP(WFR_SERDES_GROUP1, WFR_SBUS_ALL_FABRIC) |
		     FIELD_PREP(WFR_SERDES_GROUP2, WFR_SBUS_FABRIC_GROUP(link->unit));
	int err = hfi2_sbus_open(link);

	if (err)
		return err;
	for (int lane = 0; lane < WFR_LANES; lane++)
		hfi2_sbus_write(link, WFR_SBUS_FABRIC(link->unit, lane), WFR_SERDES_GROUPS, groups);
	hfi2_sbus_close(link);
	return 0;
}

static int load_8051(struct hfi2_link *link, const struct firmware *file)
{
	const struct wfr_firmware *head = (const void *)file->data;
	size_t size = file->size - sizeof(*head);
	struct hfi2_dev *dev = link->dev;
	int err;

	if (size > WFR_RAM_CODE_BYTES) {
		dev_err(hfi2_device(dev), "%zu bytes of code do not fit the 8051\n", size);
		return -EFBIG;
	}
	hfi2_write(dev, WFR_8051_RESET, WFR_8051_RESET_ALL);
	hfi2_write(dev, WFR_8051_RESET, WFR_8051_RESET_CPU);
	begin_check(dev, head);
	hfi2_write(dev, WFR_FW_CTRL, 0);
	err = hfi2_8051_write_code(link, file->data + sizeof(*head), size);
	if (err)
		return err;
	hfi2_write(dev, WFR_FW_CTRL, WFR_FW_8051_LOADED);
	return end_check(dev, head, "8051");
}

static int load_set(struct hfi2_link *link, const char *suffix)
{
	const struct firmware *dc8051 = NULL;
	int err;

	release_firmware(link->serdes_code);
	link->serdes_code = NULL;
	err = fetch(link, SERDES_FILE, suffix, &link->serdes_code) ?:
	      fetch(link, DC8051_FILE, suffix, &dc8051) ?:
	      hfi2_firmware_restart_serdes(link) ?:
	      load_8051(link, dc8051);
	release_firmware(dc8051);
	return err;
}

static int read_version(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	u32 version, patch;
	int err;

	err = hfi2_8051_get(link, WFR_CFG_VERSION, &version) ?:
	      hfi2_8051_get(link, WFR_CFG_DOWN, &patch);
	if (err)
		return err;

	dev->mgmt.version = HFI2_VERSION(FIELD_GET(WFR_VERSION_MAJOR, version),
					 FIELD_GET(WFR_VERSION_MINOR, version),
					 FIELD_GET(WFR_VERSION_PATCH, patch));
	if (dev->mgmt.version >= OLDEST_8051)
		return 0;
	dev_err(hfi2_device(dev), DC8051_FILE ".fw is older than version 0.20\n");
	return -ENOEXEC;
}

int hfi2_firmware_load(struct hfi2_link *link)
{
	int err = group_lanes(link) ?: load_set(link, "");

	/* Early cards take only files that are signed with the vendor's other key. */
	if ((err == -EKEYREJECTED || err == -ENOENT) && !load_set(link, "_d"))
		err = 0;

	return err ?: hfi2_8051_start(link) ?: read_version(link);
}

static void tell_master(struct hfi2_link *link, u8 address, u32 data)
{
	hfi2_sbus_write(link, WFR_SBUS_MASTER, address, data);
}

static int load_master(struct hfi2_link *link, const struct firmware *file)
{
	const struct wfr_firmware *head = (const void *)file->data;
	int err;

	begin_check(link->dev, head);
	tell_master(link, WFR_MASTER_CTRL, WFR_MASTER_CTRL_RESET);
	tell_master(link, WFR_MASTER_CTRL, WFR_MASTER_CTRL_OPEN_CODE);
	tell_master(link, WFR_MASTER_ADDRESS, WFR_MASTER_ADDRESS_START);
	send_code(link, WFR_SBUS_MASTER, WFR_MASTER_CODE, file);
	tell_master(link, WFR_MASTER_CTRL, WFR_MASTER_CTRL_STOPPED);
	tell_master(link, WFR_MASTER_ECC, WFR_SERDES_ECC_ON);

	err = end_check(link->dev, head, "SBus");
	if (!err)
		tell_master(link, WFR_MASTER_CTRL, WFR_MASTER_CTRL_RUN);
	return err;
}

/* These SerDes carry our accesses, so the master holds their code until the bus is reset. */
static int stage_pcie(struct hfi2_link *link, const struct firmware *file)
{
	u32 groups = FIELD_PREP(WFR_SERDES_GROUP1, WFR_SBUS_ALL_PCIE) |
		     FIELD_PREP(WFR_SERDES_GROUP2, WFR_SBUS_PCIE_GROUP(link->unit));
	const struct wfr_firmware *head = (const void *)file->data;

	for (int lane = 0; lane < WFR_PCIE_LANES; lane++)
		hfi2_sbus_write(link, WFR_SBUS_PCIE(link->unit, lane), WFR_SERDES_GROUPS, groups);

	begin_check(link->dev, head);
	tell_master(link, WFR_MASTER_PAUSE, 1);
	tell_master(link, WFR_MASTER_CTRL, WFR_MASTER_CTRL_OPEN_DATA);
	send_code(link, WFR_SBUS_MASTER, WFR_MASTER_DATA, file);
	tell_master(link, WFR_MASTER_CTRL, WFR_MASTER_CTRL_RUN);
	tell_master(link, WFR_MASTER_PAUSE, 0);
	return end_check(link->dev, head, "PCIe");
}

static int load_pcie_set(struct hfi2_link *link, const char *suffix)
{
	const struct firmware *master = NULL, *pcie = NULL;
	int err;

	err = fetch(link, MASTER_FILE, suffix, &master) ?: fetch(link, PCIE_FILE, suffix, &pcie);
	if (!err) {
		hfi2_sbus_begin(link);
		err = load_master(link, master) ?: stage_pcie(link, pcie);
		hfi2_sbus_end(link);
	}
	release_firmware(pcie);
	release_firmware(master);
	return err;
}

/* With the SBus claimed. After -ENOENT and -ENOEXEC, the chip is as it was. */
int hfi2_firmware_load_pcie(struct hfi2_link *link)
{
	int first = load_pcie_set(link, ""), second;

	if (first != -EKEYREJECTED && first != -ENOENT)
		return first;
	second = load_pcie_set(link, "_d");
	return second == -ENOENT || second == -ENOEXEC ? first : second;
}
