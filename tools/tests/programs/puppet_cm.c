// SPDX-License-Identifier: GPL-2.0-only
/* The puppet's calls into librdmacm. All ids share one event channel. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "puppet.h"

#define RESOLVE_MS 10000

static struct rdma_event_channel *channel;

static int result(int ret)
{
	return ret ? errno : 0;
}

static struct sockaddr *take_address(void)
{
	static struct sockaddr_in address = { .sin_family = AF_INET };

	inet_pton(AF_INET, take_text(), &address.sin_addr);
	address.sin_port = htons(take());
	return (struct sockaddr *)&address;
}

/* The QPN counts only for an id without a QP. The rest of the line is private data. */
static struct rdma_conn_param *take_param(void)
{
	static struct rdma_conn_param param;
	static uint8_t data[UINT8_MAX];
	const char *byte;

	param = (struct rdma_conn_param) {
		.qp_num = take(), .private_data = data, .responder_resources = 1,
		.initiator_depth = 1, .retry_count = 7, .rnr_retry_count = 7,
	};
	while (param.private_data_len < sizeof(data) && *(byte = take_text()))
		data[param.private_data_len++] = atoi(byte);
	return &param;
}

static int call_create_id(void)
{
	struct rdma_cm_id *id;

	channel = channel ?: rdma_create_event_channel();
	if (!channel || rdma_create_id(channel, &id, NULL, RDMA_PS_TCP))
		return errno;
	return give_new(id);
}

static int call_destroy_id(void)
{
	return result(rdma_destroy_id(take_pointer()));
}

static int call_listen(void)
{
	struct rdma_cm_id *id = take_pointer();

	return result(rdma_bind_addr(id, take_address()) || rdma_listen(id, 64));
}

static int call_resolve_addr(void)
{
	struct rdma_cm_id *id = take_pointer();

	return result(rdma_resolve_addr(id, NULL, take_address(), RESOLVE_MS));
}

static int call_resolve_route(void)
{
	return result(rdma_resolve_route(take_pointer(), RESOLVE_MS));
}

static int call_connect(void)
{
	struct rdma_cm_id *id = take_pointer();

	return result(rdma_connect(id, take_param()));
}

static int call_accept(void)
{
	struct rdma_cm_id *id = take_pointer();

	return result(rdma_accept(id, take_param()));
}

static int call_reject(void)
{
	struct rdma_cm_id *id = take_pointer();
	const struct rdma_conn_param *param = take_param();

	return result(rdma_reject(id, param->private_data, param->private_data_len));
}

static int call_disconnect(void)
{
	return result(rdma_disconnect(take_pointer()));
}

static int call_cm_event(void)
{
	struct rdma_cm_event *event;
	const uint8_t *data;

	if (await(channel->fd))
		return ETIME;
	if (rdma_get_cm_event(channel, &event))
		return errno;

	give(event->event);
	give(abs(event->status));
	give_new(event->id);
	data = event->param.conn.private_data;
	for (int i = 0; i < event->param.conn.private_data_len; i++)
		give(data[i]);
	return result(rdma_ack_cm_event(event));
}

const struct call cm_calls[] = {
	{ "create_id", call_create_id },
	{ "destroy_id", call_destroy_id },
	{ "listen", call_listen },
	{ "resolve_addr", call_resolve_addr },
	{ "resolve_route", call_resolve_route },
	{ "connect", call_connect },
	{ "accept", call_accept },
	{ "reject", call_reject },
	{ "disconnect", call_disconnect },
	{ "cm_event", call_cm_event },
	{}
};
