/* SPDX-License-Identifier: GPL-2.0-only */
/* Port management on the fake chip's registers, with no queues, and an 8051 that obeys. */
#ifndef HFI2_KUNIT_FAKE_PORT_H
#define HFI2_KUNIT_FAKE_PORT_H

#include "../fake.h"
#include "hfi2/cport.h"
#include "hfi2/link.h"

#define FAKE_GUID		0x0011750101234567ULL
#define FAKE_VL15_CREDITS	0x110
/* The first 40 bytes of a file that has 16 bytes of code. */
#define FAKE_FIRMWARE_HEADER	\
	"06000000 a1000000 00000100 00000000 86800000 00000000 a5000000 40000000 40000000 01000000"

struct hfi2_fake_8051 {
	u32 settings[WFR_GENERAL_FIELDS + 1];
	u64 phy_request;		/* the data of the last WFR_CMD_SET_PHY */
	u8 message_in, message_out;
	u8 refused;			/* a command that fails once */
	bool dead;
};

extern struct hfi2_fake_8051 hfi2_fake_8051;

/* Each sets fake.dev and fake.port. hfi2_fake_wfr_port() leaves the link polling. */
int hfi2_fake_idle_port(struct kunit *test, enum hfi2_chip chip);
int hfi2_fake_wfr_port(struct kunit *test);
int hfi2_fake_jkr_port(struct kunit *test);

/* These return once the link has dealt with the messages. */
void hfi2_fake_8051_says(u16 messages);
void hfi2_fake_train(struct kunit *test);

#endif
