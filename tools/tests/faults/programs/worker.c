// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs operations on request, each in a child process. Starting a program takes a
 * debug guest seconds, and a fork does not.
 *
 * A request is a line "TAG NTH OPERATION ARGUMENT...". If NTH is not 0, the child's
 * NTH allocation fails. What the child prints is followed by "STATUS LEFT #TAG",
 * where LEFT is how many allocations were still to go before that one. The next
 * request waits for that, unless TAG starts with "&".
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kexec.h>

#include "link.h"

#define PAGE		4096
#define TABLE_ENTRIES	512
#define SCATTERED_PAGES	(2 * TABLE_ENTRIES + 77)

static unsigned int *map_pages(size_t pages)
{
	void *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	need(memory != MAP_FAILED, "mmap");
	madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
	return memory;
}

static struct ibv_mr *register_pages(struct ibv_pd *pd, void *memory, size_t pages)
{
	struct ibv_mr *mr = ibv_reg_mr_iova(pd, memory, pages * PAGE, REGION_IOVA,
					    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);

	need(mr, "ibv_reg_mr_iova");
	return mr;
}

/* One page more than a page of addresses can list. */
static void register_large_region(struct ibv_pd *pd)
{
	size_t pages = TABLE_ENTRIES + 1;

	need(!ibv_dereg_mr(register_pages(pd, map_pages(pages), pages)), "ibv_dereg_mr");
}

static void copy_scattered_pages(const char *addr)
{
	unsigned int *from = map_pages(SCATTERED_PAGES), *to = map_pages(SCATTERED_PAGES);
	struct loop loop;

	/* Touched in this order, no two neighbours are neighbours in physical memory. */
	for (size_t i = 0; i < SCATTERED_PAGES; i++) {
		size_t page = i * 7 % SCATTERED_PAGES;

		from[page * PAGE / sizeof(*from)] = page + 1;
		to[page * PAGE / sizeof(*to)] = 0;
	}
	loop_open(&loop, addr);
	need(loop_write(&loop, register_pages(loop.active.pd, from, SCATTERED_PAGES),
			register_pages(loop.passive.pd, to, SCATTERED_PAGES)), "traffic");
	if (memcmp(from, to, SCATTERED_PAGES * PAGE))
		wrong("a page went astray");
}

static void register_wrapping_region(const char *addr)
{
	struct ibv_pd *pd = ibv_alloc_pd(listen_on(events_open(), addr, 0)->verbs);

	need(pd, "ibv_alloc_pd");
	if (ibv_reg_mr_iova(pd, map_pages(2), 2 * PAGE, -PAGE, 0))
		wrong("a region wraps round");
}

static void read_counter(struct ibv_device *device)
{
	char text[PATH_MAX];
	glob_t found;

	snprintf(text, sizeof(text), "%s/ports/1/hw_counters/*_*", device->ibdev_path);
	if (!glob(text, 0, NULL, &found))
		need(read(open(found.gl_pathv[0], O_RDONLY), text, sizeof(text)) > 0, "a counter");
}

/* Every verb once, from opening the device to closing it. */
static void use_verbs(const char *addr)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct loop loop;

	loop_open(&loop, addr);
	need(loop_exchange(&loop, getpid()), "traffic");
	errno = ibv_query_qp(loop.active.id->qp, &attr, IBV_QP_STATE, &init);
	need(!errno || errno == EOPNOTSUPP, "ibv_query_qp");
	register_large_region(loop.active.pd);
	read_counter(loop.active.id->verbs->device);
	loop_close(&loop);
}

/* Passes traffic until it fails, and then keeps its context open until it is killed. */
static void stream(const char *addr)
{
	struct loop loop;

	loop_open(&loop, addr);
	need(loop_exchange(&loop, 0), "traffic");
	printf("streaming %d\n", getpid());
	/* The pauses leave most of the one CPU to whatever is done to the device. */
	for (unsigned int round = 1; loop_exchange(&loop, round); round++)
		usleep(20000);
	printf("stopped: %m\n");
	pause();
}

/* Offers a QP that is connected already to a second connection. */
static void accept_twice(const char *addr)
{
	struct rdma_conn_param param = { .responder_resources = 1, .initiator_depth = 1 };
	struct rdma_cm_id *request;
	struct loop loop;
	struct end other;

	loop_open(&loop, addr);
	end_connect(&other, loop.events, addr, ntohs(rdma_get_src_port(loop.listener)));
	request = events_expect(loop.events, RDMA_CM_EVENT_CONNECT_REQUEST);
	param.qp_num = loop.passive.id->qp->qp_num;
	if (!rdma_accept(request, &param))
		wrong("one QP has two connections");
	need(loop_exchange(&loop, 0), "traffic on the first connection");
}

static void connect_to(const char *addr, int port)
{
	struct rdma_event_channel *events = events_open();
	struct end end;

	end_connect(&end, events, addr, port);
	events_expect(events, RDMA_CM_EVENT_ESTABLISHED);
	end_close(&end);
}

/* Accepts whatever the driver offers, and prints the length of its private data. */
static void accept_all(const char *addr, int port)
{
	struct rdma_event_channel *events = events_open();
	struct pollfd ready = { .fd = events->fd, .events = POLLIN };
	struct rdma_cm_event *event;
	struct end end;

	listen_on(events, addr, port);
	puts("listening");
	while (poll(&ready, 1, -1) == 1) {
		if (rdma_get_cm_event(events, &event))
			continue;
		if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			printf("offered %u\n", event->param.conn.private_data_len);
			end_open(&end, event->id);
			rdma_accept(event->id, NULL);
		}
		rdma_ack_cm_event(event);
	}
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	need(fd >= 0, path);
	if (write(fd, text, strlen(text)) >= 0)
		return;
	/* The kernel client's word for it. */
	if (errno == EILSEQ)
		wrong("the kernel client saw wrong bytes or completions");
	need(false, path);
}

/* Prints the files that match, or only their names. */
static void show_files(const char *pattern, bool contents)
{
	char text[4096];
	glob_t found = {};
	ssize_t size;

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = contents ? open(found.gl_pathv[i], O_RDONLY) : -1;

		if (!contents)
			puts(found.gl_pathv[i]);
		while ((size = read(fd, text, sizeof(text))) > 0)
			fwrite(text, 1, size, stdout);
	}
}

static void shut_down(int how)
{
	/* The lab waits to hear that this request has been taken. */
	sleep(1);
	need(!reboot(how), "reboot");
}

static void operate(const char *name, const char *first, const char *second)
{
	if (!strcmp(name, "verbs"))
		use_verbs(first);
	else if (!strcmp(name, "stream"))
		stream(first);
	else if (!strcmp(name, "wrap"))
		register_wrapping_region(first);
	else if (!strcmp(name, "scatter"))
		copy_scattered_pages(first);
	else if (!strcmp(name, "accept-twice"))
		accept_twice(first);
	else if (!strcmp(name, "connect"))
		connect_to(first, atoi(second));
	else if (!strcmp(name, "accept"))
		accept_all(first, atoi(second));
	else if (!strcmp(name, "write"))
		write_file(first, second);
	else if (!strcmp(name, "read") || !strcmp(name, "list"))
		show_files(first, !strcmp(name, "read"));
	else if (!strcmp(name, "insmod"))
		need(!syscall(SYS_finit_module, open(first, O_RDONLY), "", 0) || errno == EEXIST,
		     first);
	else if (!strcmp(name, "kill"))
		need(!kill(atoi(first), SIGKILL), "kill");
	else if (!strcmp(name, "kexec-load"))
		need(!syscall(SYS_kexec_file_load, open(first, O_RDONLY), -1, strlen(second) + 1,
			      second, KEXEC_FILE_NO_INITRAMFS), first);
	else if (!strcmp(name, "kexec") || !strcmp(name, "halt"))
		shut_down(*name == 'k' ? RB_KEXEC : RB_HALT_SYSTEM);
	else
		wrong("no such operation");
}

/* The child stays a zombie meanwhile, so that what it allocates as it exits is counted. */
static int allocations_left(pid_t child)
{
	char path[64];
	int left = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/fail-nth", child);
	file = fopen(path, "r");
	need(file && fscanf(file, "%d", &left) == 1, path);
	fclose(file);
	return left;
}

static void serve(const char *line)
{
	char tag[16], nth[16], name[16], first[256] = "", second[768] = "";
	siginfo_t end;
	pid_t child;
	int left;

	errno = EINVAL;
	need(sscanf(line, "%15s %15s %15s %255s %767[^\n]", tag, nth, name, first, second) >= 3,
	     line);
	child = fork();
	need(child >= 0, "fork");
	if (!child) {
		if (atoi(nth))
			write_file("/proc/self/fail-nth", nth);
		operate(name, first, second);
		fflush(stdout);
		_exit(OK);
	}
	need(!waitid(P_PID, child, &end, WEXITED | WNOWAIT), "waitid");
	left = atoi(nth) ? allocations_left(child) : 0;
	waitpid(child, NULL, 0);
	printf("%d %d #%s\n", end.si_status + (end.si_code == CLD_EXITED ? 0 : 128), left, tag);
}

int main(void)
{
	char line[1024];
	struct ibv_device **devices = ibv_get_device_list(NULL);

	/* That has loaded the providers, once for all children. */
	if (devices)
		ibv_free_device_list(devices);
	setvbuf(stdout, NULL, _IOLBF, 0);
	while (fgets(line, sizeof(line), stdin)) {
		if (*line != '&') {
			serve(line);
		} else if (!fork()) {
			serve(line);
			_exit(OK);
		}
	}
	return OK;
}
