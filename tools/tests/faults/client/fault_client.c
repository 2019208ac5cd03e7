// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel consumer that connects to itself, and holds the driver to one completion
 * for each request. Writing "MODE ADDRESS" to debugfs's fault_client runs it in the
 * writer's task. The write ends with EILSEQ after wrong bytes or a completion too
 * many, with ENODATA if one never came, or with the first error that it met.
 *
 * "once" passes one round of traffic. "stream" goes on until the device fails or
 * leaves; so does "stream-drained", which expects no flush before it drains. The other
 * modes are bugs, planted to show that the tests can fail.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#define BUFFER_SIZE	SZ_32K
#define DEPTH		8
#define LONG_WAIT	(45 * HZ)
#define SHORT_WAIT	(5 * HZ)

#define CM_SETBACKS	(BIT(RDMA_CM_EVENT_ADDR_ERROR) | BIT(RDMA_CM_EVENT_ROUTE_ERROR) | \
			 BIT(RDMA_CM_EVENT_CONNECT_ERROR) | BIT(RDMA_CM_EVENT_UNREACHABLE) | \
			 BIT(RDMA_CM_EVENT_REJECTED) | BIT(RDMA_CM_EVENT_DISCONNECTED))

enum { SOURCE, TARGET, SINK, INBOX, BUFFERS };

/* A queue's requests. Only the CQ's handler writes the members after @posted. */
struct queue {
	struct ib_cqe cqe;
	atomic_t posted;
	atomic_t completed;
	u32 length;
};

struct end {
	struct rdma_cm_id *id;
	unsigned long events;
	struct ib_cq *cq;
	struct ib_mr *mr;
	struct queue send, recv;
};

struct buffer {
	u8 *data;
	struct scatterlist sg;
	bool mapped;
};

static struct {
	struct end listener, active, passive;
	struct ib_pd *pd;
	struct buffer buffers[BUFFERS];
	long patience;
	atomic_t flushed;
	bool failed, wrong, fatal;
} run;

/* Held for a whole run, which keeps the device from going. Guards run and device. */
static DEFINE_MUTEX(run_lock);
static DECLARE_WAIT_QUEUE_HEAD(news);
static struct ib_device *device;
static bool leaving;

static void announce(bool *flag)
{
	WRITE_ONCE(*flag, true);
	wake_up(&news);
}

static void completed(struct ib_cq *cq, struct ib_wc *wc)
{
	struct queue *queue = container_of(wc->wr_cqe, struct queue, cqe);
	bool recv = queue == &run.active.recv || queue == &run.passive.recv;

	if (wc->status == IB_WC_WR_FLUSH_ERR)
		atomic_inc(&run.flushed);
	if (wc->status != IB_WC_SUCCESS)
		WRITE_ONCE(run.failed, true);
	else if (wc->opcode == IB_WC_RECV && wc->byte_len > BUFFER_SIZE)
		WRITE_ONCE(run.wrong, true);
	else if (recv != !!(wc->opcode & IB_WC_RECV))
		WRITE_ONCE(run.wrong, true);

	queue->length = wc->byte_len;
	if (atomic_inc_return(&queue->completed) > atomic_read(&queue->posted))
		WRITE_ONCE(run.wrong, true);
	wake_up(&news);
}

static int await_completions(struct queue *queue, int count)
{
	if (!wait_event_timeout(news, atomic_read(&queue->completed) >= count ||
				READ_ONCE(run.failed) || READ_ONCE(leaving), run.patience))
		return -ETIME;
	return atomic_read_acquire(&queue->completed) < count || READ_ONCE(run.failed) ? -EIO : 0;
}

static int cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct end *end = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		if (run.passive.id)
			return -EBUSY;
		id->context = &run.passive;
		run.passive.id = id;
	}
	/* The waiter reads the new id once it sees the bit. */
	smp_mb__before_atomic();
	set_bit(event->event, &end->events);
	wake_up(&news);
	return 0;
}

static bool cm_has_failed(void)
{
	return (READ_ONCE(run.active.events) | READ_ONCE(run.passive.events)) & CM_SETBACKS;
}

static int await_event(struct end *end, enum rdma_cm_event_type type)
{
	wait_event_timeout(news, test_bit(type, &end->events) || cm_has_failed() ||
			   READ_ONCE(leaving), LONG_WAIT);
	return test_bit_acquire(type, &end->events) ? 0 : -ENOTCONN;
}

static struct ib_sge sge_of(int buffer)
{
	return (struct ib_sge) {
		sg_dma_address(&run.buffers[buffer].sg), BUFFER_SIZE, run.pd->local_dma_lkey
	};
}

static int post_recv(struct end *end)
{
	struct ib_sge sge = sge_of(INBOX);
	struct ib_recv_wr wr = { .wr_cqe = &end->recv.cqe, .sg_list = &sge, .num_sge = 1 };
	int err;

	atomic_inc(&end->recv.posted);
	err = ib_post_recv(end->id->qp, &wr, NULL);
	if (err)
		atomic_dec(&end->recv.posted);
	return err;
}

static int execute(struct end *end, struct ib_send_wr *wr)
{
	int count = atomic_inc_return(&end->send.posted), err;

	wr->wr_cqe = &end->send.cqe;
	wr->send_flags = IB_SEND_SIGNALED;
	err = ib_post_send(end->id->qp, wr, NULL);
	if (err)
		atomic_dec(&end->send.posted);
	return err ?: await_completions(&end->send, count);
}

static int expose(struct end *end, int buffer)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR, .mr = end->mr,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE,
	};

	if (ib_map_mr_sg(end->mr, &run.buffers[buffer].sg, 1, NULL, PAGE_SIZE) != 1)
		return -EINVAL;
	ib_update_fast_reg_key(end->mr, ib_inc_rkey(end->mr->rkey));
	wr.key = end->mr->rkey;
	return execute(end, &wr.wr);
}

static int transfer(enum ib_wr_opcode opcode, struct ib_sge sge, u32 invalidate)
{
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = run.passive.mr->iova, .rkey = run.passive.mr->rkey,
	};

	wr.wr.ex.invalidate_rkey = invalidate;
	return execute(&run.active, &wr.wr);
}

/* iWARP wants a read's own buffer registered too. */
static int read_back(void)
{
	struct ib_send_wr forget = { .opcode = IB_WR_LOCAL_INV };
	struct ib_sge sink = sge_of(SINK);
	int err = expose(&run.active, SINK);

	sink.lkey = run.active.mr->lkey;
	forget.ex.invalidate_rkey = run.active.mr->rkey;
	return err ?: transfer(IB_WR_RDMA_READ, sink, 0) ?: execute(&run.active, &forget);
}

static void hand_over(struct buffer *buffer)
{
	if (!ib_uses_virt_dma(device))
		dma_sync_sg_for_device(device->dma_device, &buffer->sg, 1, DMA_BIDIRECTIONAL);
}

static void take_back(struct buffer *buffer)
{
	if (!ib_uses_virt_dma(device))
		dma_sync_sg_for_cpu(device->dma_device, &buffer->sg, 1, DMA_BIDIRECTIONAL);
}

static int exchange(unsigned int round)
{
	struct buffer *buffers = run.buffers;
	int err, i;

	take_back(&buffers[SOURCE]);
	for (i = 0; i < BUFFER_SIZE / 512; i++)
		memset(buffers[SOURCE].data + 512 * i, 1 + round + i, 512);
	for (i = 0; i < BUFFERS; i++)
		hand_over(&buffers[i]);

	err = post_recv(&run.passive) ?: expose(&run.passive, TARGET) ?:
	      transfer(IB_WR_RDMA_WRITE, sge_of(SOURCE), 0) ?: read_back() ?:
	      transfer(IB_WR_SEND_WITH_INV, sge_of(SOURCE), run.passive.mr->rkey) ?:
	      await_completions(&run.passive.recv, round + 1);
	if (err)
		return err;

	for (i = TARGET; i < BUFFERS; i++) {
		take_back(&buffers[i]);
		if (memcmp(buffers[i].data, buffers[SOURCE].data, BUFFER_SIZE))
			return -EILSEQ;
	}
	return run.passive.recv.length == BUFFER_SIZE ? 0 : -EMSGSIZE;
}

static int buffer_open(struct buffer *buffer)
{
	buffer->data = kzalloc(BUFFER_SIZE, GFP_KERNEL);
	if (!buffer->data)
		return -ENOMEM;
	sg_init_one(&buffer->sg, buffer->data, BUFFER_SIZE);
	buffer->mapped = ib_dma_map_sg(device, &buffer->sg, 1, DMA_BIDIRECTIONAL);
	return buffer->mapped ? 0 : -ENOMEM;
}

static void buffer_close(struct buffer *buffer)
{
	if (buffer->mapped)
		ib_dma_unmap_sg(device, &buffer->sg, 1, DMA_BIDIRECTIONAL);
	kfree(buffer->data);
}

static int end_open(struct end *end)
{
	struct ib_qp_init_attr attr = {
		.cap = { DEPTH, DEPTH, 1, 1 }, .sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_cq *cq = ib_alloc_cq(device, NULL, 2 * DEPTH, 0, IB_POLL_SOFTIRQ);
	struct ib_mr *mr;

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	end->cq = cq;
	end->send.cqe.done = completed;
	end->recv.cqe.done = completed;

	mr = ib_alloc_mr(run.pd, IB_MR_TYPE_MEM_REG, BUFFER_SIZE / PAGE_SIZE + 1);
	if (IS_ERR(mr))
		return PTR_ERR(mr);
	end->mr = mr;

	/* One receive is always spare, so that there is something to flush. */
	attr.send_cq = cq;
	attr.recv_cq = cq;
	return rdma_create_qp(end->id, run.pd, &attr) ?: post_recv(end);
}

static void end_stop(struct end *end)
{
	if (!end->id || !end->id->qp)
		return;
	rdma_disconnect(end->id);
	ib_drain_qp(end->id->qp);
	rdma_destroy_qp(end->id);
}

/* Returns how many requests never completed. */
static int end_close(struct end *end)
{
	if (end->mr)
		ib_dereg_mr(end->mr);
	if (end->cq)
		ib_free_cq(end->cq);
	if (end->id)
		rdma_destroy_id(end->id);
	return atomic_read(&end->send.posted) - atomic_read(&end->send.completed) +
	       atomic_read(&end->recv.posted) - atomic_read(&end->recv.completed);
}

static int end_create_id(struct end *end)
{
	struct rdma_cm_id *id = rdma_create_id(&init_net, cm_event, end, RDMA_PS_TCP, IB_QPT_RC);

	if (!IS_ERR(id))
		end->id = id;
	return PTR_ERR_OR_ZERO(id);
}

static int accept_request(struct rdma_conn_param *param)
{
	int err = await_event(&run.listener, RDMA_CM_EVENT_CONNECT_REQUEST) ?:
		  end_open(&run.passive);

	if (err)
		return err;
	rdma_lock_handler(run.passive.id);
	err = rdma_accept(run.passive.id, param);
	rdma_unlock_handler(run.passive.id);
	return err;
}

static int run_open(struct sockaddr_in *addr)
{
	struct rdma_conn_param param = {
		.responder_resources = 1, .initiator_depth = 1, .retry_count = 7,
	};
	struct end *listener = &run.listener, *active = &run.active;
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	int err = 0, i;

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	run.pd = pd;
	for (i = 0; !err && i < BUFFERS; i++)
		err = buffer_open(&run.buffers[i]);

	err = err ?: end_create_id(listener) ?:
	      rdma_bind_addr(listener->id, (struct sockaddr *)addr) ?: rdma_listen(listener->id, 1);
	if (err)
		return err;

	return end_create_id(active) ?:
	       rdma_resolve_addr(active->id, NULL,
				 (struct sockaddr *)&listener->id->route.addr.src_addr, 5000) ?:
	       await_event(active, RDMA_CM_EVENT_ADDR_RESOLVED) ?:
	       rdma_resolve_route(active->id, 5000) ?:
	       await_event(active, RDMA_CM_EVENT_ROUTE_RESOLVED) ?:
	       end_open(active) ?: rdma_connect(active->id, &param) ?: accept_request(&param) ?:
	       await_event(active, RDMA_CM_EVENT_ESTABLISHED) ?:
	       await_event(&run.passive, RDMA_CM_EVENT_ESTABLISHED);
}

static int run_close(void)
{
	int lost, i;

	end_close(&run.listener);
	end_stop(&run.active);
	end_stop(&run.passive);
	lost = end_close(&run.active) + end_close(&run.passive);
	for (i = 0; i < BUFFERS; i++)
		buffer_close(&run.buffers[i]);
	if (run.pd)
		ib_dealloc_pd(run.pd);
	return lost;
}

static int stream(bool expect_flush)
{
	unsigned int round = 0;
	int err;

	run.patience = LONG_WAIT;
	while (!(err = exchange(round++)) && !READ_ONCE(leaving)) {
		if (round == 1)
			pr_info("streaming\n");
		/* Leaves most of the one CPU to whatever is done to the device. */
		msleep(50);
	}
	wait_event_timeout(news, READ_ONCE(leaving), LONG_WAIT);
	/* A failed device must flush unasked: a consumer need not drain before it waits. */
	if (expect_flush && READ_ONCE(run.fatal))
		wait_event_timeout(news, atomic_read(&run.flushed) >= 2, LONG_WAIT);
	pr_info("stopped: fatal=%d flushed=%d\n", READ_ONCE(run.fatal), atomic_read(&run.flushed));
	return err == -EILSEQ ? err : 0;
}

static noinline int plant_leak(void)
{
	static void *last;
	int i;

	/* The allocator's own arrays still point to its latest objects, which hides them. */
	for (i = 0; i < 64; i++)
		WRITE_ONCE(last, kzalloc(2000, GFP_KERNEL));
	return 0;
}

static noinline int plant_use_after_free(void)
{
	u8 *bytes = kzalloc(200, GFP_KERNEL), *stale = bytes;

	if (!bytes)
		return -ENOMEM;
	OPTIMIZER_HIDE_VAR(stale);
	kfree(bytes);
	pr_info("read %u from freed memory\n", READ_ONCE(stale[100]));
	return 0;
}

static int plant_dma_after_unmap(void)
{
	struct buffer *source = &run.buffers[SOURCE];
	struct ib_sge stale = sge_of(SOURCE);

	ib_dma_unmap_sg(device, &source->sg, 1, DMA_BIDIRECTIONAL);
	source->mapped = false;
	return transfer(IB_WR_SEND, stale, 0);
}

static int run_mode(const char *mode)
{
	if (!strcmp(mode, "once"))
		return exchange(0);
	if (!strcmp(mode, "stream") || !strcmp(mode, "stream-drained"))
		return stream(!strcmp(mode, "stream"));
	if (!strcmp(mode, "leak"))
		return plant_leak();
	if (!strcmp(mode, "use-after-free"))
		return plant_use_after_free();
	if (!strcmp(mode, "dma-after-unmap"))
		return plant_dma_after_unmap();
	return -EINVAL;
}

static void device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	if (event->event == IB_EVENT_DEVICE_FATAL)
		announce(&run.fatal);
}

static ssize_t run_write(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	struct sockaddr_in addr = { .sin_family = AF_INET };
	char text[64] = "", mode[32], host[16];
	struct ib_event_handler handler;
	int err, lost;

	if (size >= sizeof(text) || copy_from_user(text, from, size) ||
	    sscanf(text, "%31s %15s", mode, host) != 2)
		return -EINVAL;
	addr.sin_addr.s_addr = in_aton(host);

	guard(mutex)(&run_lock);
	if (!device)
		return -ENODEV;
	memset(&run, 0, sizeof(run));
	run.patience = SHORT_WAIT;
	INIT_IB_EVENT_HANDLER(&handler, device, device_event);
	ib_register_event_handler(&handler);

	err = run_open(&addr) ?: run_mode(mode);
	lost = run_close();
	ib_unregister_event_handler(&handler);
	if (run.wrong || err == -EILSEQ)
		return -EILSEQ;
	return lost ? -ENODATA : err ?: size;
}

static int client_add(struct ib_device *added)
{
	if (!rdma_cap_ib_cm(added, 1) && !rdma_cap_iw_cm(added, 1))
		return -EOPNOTSUPP;

	guard(mutex)(&run_lock);
	device = added;
	WRITE_ONCE(leaving, false);
	return 0;
}

/* The newest client is removed first, so rdma_cm never finds an id of ours to remove. */
static void client_remove(struct ib_device *removed, void *data)
{
	announce(&leaving);
	guard(mutex)(&run_lock);
	device = NULL;
}

static const struct file_operations run_fops = { .owner = THIS_MODULE, .write = run_write };
static struct ib_client client = {
	.name = KBUILD_MODNAME, .add = client_add, .remove = client_remove,
};

static struct dentry *run_file;

static int __init client_init(void)
{
	int err = ib_register_client(&client);

	if (!err)
		run_file = debugfs_create_file(KBUILD_MODNAME, 0200, NULL, NULL, &run_fops);
	return err;
}
module_init(client_init);

static void __exit client_exit(void)
{
	debugfs_remove(run_file);
	ib_unregister_client(&client);
}
module_exit(client_exit);

MODULE_DESCRIPTION("RDMA consumer for the fault tests");
MODULE_LICENSE("GPL");
