/* SPDX-License-Identifier: GPL-2.0-only */
/* The client of CPORT, JKR's firmware, which runs that chip's links and agents. */
#ifndef HFI2_CPORT_H
#define HFI2_CPORT_H

#include "hw_jkr.h"
#include "mgmt.h"

/* In vendor_err, of a MAD that must not go back to the firmware. */
#define HFI2_FROM_FIRMWARE	1

#define HFI2_MESSAGE_WORDS	DIV_ROUND_UP(CPORT_MESSAGE_MAX, 8)

/* Bytes beyond @length are 0. */
struct hfi2_message {
	struct list_head link;
	u64 header;
	size_t length;			/* of the payload */
	__le64 payload[HFI2_MESSAGE_WORDS];
};

struct hfi2_cport {
	struct hfi2_dev *dev;
	struct workqueue_struct *wq;
	struct delayed_work watch;

	/* Held for the whole of a message that we send. Guards @seq. */
	struct mutex send_lock;
	u8 seq;

	/* Guards the status register and the fields down to @next_id. Taken in interrupts. */
	spinlock_t lock;
	bool open;
	bool may_send;
	struct list_head calls;		/* ours, which wait for replies */
	struct list_head requests;	/* the firmware's, for @serve */
	unsigned int num_requests;
	u8 next_id;
	wait_queue_head_t wait;

	/* Empties the mailbox, and never waits for the firmware. */
	struct work_struct receive;
	struct hfi2_message incoming;
	size_t received;		/* bytes of it; 0 between messages */

	/* The firmware may need an answer from @serve before it answers @refresh. */
	struct work_struct serve;
	struct work_struct refresh;
	bool in_session;		/* until then, requests are dropped */
	bool stale;			/* a refresh has failed */
	atomic_t repressed;		/* the traps since @watch last ran */
	struct hfi2_port_copy {		/* each under its port's lock */
		bool stopped;
		unsigned int changes;
	} ports[HFI2_MAX_PORTS];
};

/* mailbox.c */
void hfi2_mailbox_init(struct hfi2_cport *cport);
void hfi2_mailbox_open(struct hfi2_cport *cport);
void hfi2_mailbox_close(struct hfi2_cport *cport);
void hfi2_mailbox_poll(struct hfi2_cport *cport);
int hfi2_mailbox_send(struct hfi2_cport *cport, u64 header, const void *payload, size_t length);
int hfi2_mailbox_call(struct hfi2_cport *cport, enum cport_opcode opcode, u8 port, void *buffer,
		      size_t length, size_t room);
struct hfi2_message *hfi2_mailbox_next(struct hfi2_cport *cport);

/* cport.c */
bool hfi2_cport_has_connector(const struct hfi2_dev *dev, u8 port_num);
int hfi2_cport_init(struct hfi2_dev *dev);
int hfi2_cport_load(struct hfi2_cport *cport);
void hfi2_cport_start(struct hfi2_cport *cport);
void hfi2_cport_stop(struct hfi2_cport *cport);
void hfi2_cport_unload(struct hfi2_cport *cport);
void hfi2_cport_free(struct hfi2_cport *cport);

/* cport_mad.c */
int hfi2_cport_ask(struct hfi2_port *port, void *mad, size_t length, size_t room);
int hfi2_cport_refresh(struct hfi2_port *port);
void hfi2_cport_port_down(struct hfi2_port *port);
enum cport_status hfi2_cport_learn(struct hfi2_port *port, void *mad, size_t length);
void hfi2_cport_deliver(struct hfi2_port *port, void *packet, size_t length);

#endif
