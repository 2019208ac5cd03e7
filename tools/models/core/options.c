// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <netinet/ether.h>
#include <stdio.h>

#include "options.h"
#include "report.h"

#define MAX_OPTIONS	64
#define EXIT_USAGE	2

const char *const off_on[] = { "off", "on", NULL };

static const struct model_option core_option = {
	.name = "trace-data-path", .value = &trace_data_path, .choices = off_on,
	.help = "also trace doorbells, work requests and completions",
};

struct text_option {
	const char *name, *argument, *help;
	const char **value;
};

/* The nth of the core's and the model's settings, or NULL just past the last. */
static const struct model_option *setting(int n)
{
	if (!n)
		return &core_option;
	return model.options[n - 1].name ? &model.options[n - 1] : NULL;
}

static _Noreturn void help(const struct text_option *texts)
{
	printf("usage: %s --mac MAC --vfio PATH [OPTION...]\n\n", program_invocation_short_name);
	for (; texts->name; texts++)
		printf("  --%s %s\n\t%s\n", texts->name, texts->argument, texts->help);
	for (int n = 0; setting(n); n++) {
		const struct model_option *option = setting(n);

		printf("  --%s", option->name);
		for (int i = 0; option->choices[i]; i++)
			printf("%c%s", i ? '|' : ' ', option->choices[i]);
		printf("\n\t%s (default: %s)\n", option->help, option->choices[*option->value]);
	}
	exit(0);
}

static void choose(const struct model_option *option, const char *text)
{
	*option->value = name_index(option->choices, text);
	if (*option->value < 0)
		errx(EXIT_USAGE, "--%s cannot be '%s'; see --help", option->name, text);
}

static void read_options(int argc, char **argv, const struct text_option *texts)
{
	struct option table[MAX_OPTIONS + 1] = {};
	int text_count, total, index, found;

	for (total = 0; texts[total].name; total++)
		table[total].name = texts[total].name;
	for (text_count = total; total < MAX_OPTIONS - 1 && setting(total - text_count); total++)
		table[total].name = setting(total - text_count)->name;
	for (int i = 0; i < total; i++)
		table[i] = (struct option){ table[i].name, required_argument, NULL, 256 + i };
	table[total] = (struct option){ "help", no_argument, NULL, 'h' };

	while ((found = getopt_long(argc, argv, "h", table, &index)) != -1) {
		if (found == '?')
			exit(EXIT_USAGE);
		if (found == 'h')
			help(texts);
		if (index < text_count)
			*texts[index].value = optarg;
		else
			choose(setting(index - text_count), optarg);
	}
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
}

static void parse_mac(const char *text, u8 mac[MAC_LEN])
{
	const struct ether_addr *address = ether_aton(text);

	if (!address || strlen(text) != 3 * MAC_LEN - 1 || address->ether_addr_octet[0] & 1)
		errx(EXIT_USAGE, "'%s' is not a unicast MAC address like 52:54:00:00:00:01", text);
	memcpy(mac, address, MAC_LEN);
}

void options_parse(int argc, char **argv, struct arguments *arguments)
{
	struct net_paths *net = &arguments->net;
	const char *mac = NULL;
	const struct text_option texts[] = {
		{ "mac", "MAC", "the port's address", &mac },
		{ "vfio", "PATH", "listen for QEMU's vfio-user-pci", &arguments->vfio },
		{ "nic", "PATH", "listen for the guest's NIC (-netdev stream)", &net->nic },
		{ "wire-listen", "PATH", "listen for the wire's other end", &net->wire_listen },
		{ "wire-connect", "PATH", "connect to it, once it listens", &net->wire_connect },
		{ "control", "PATH", "listen for control requests", &arguments->control },
		{ "trace", "FILE", "write a trace, as JSON lines", &arguments->trace },
		{ "pcap", "FILE", "capture the wire", &net->pcap },
		{}
	};

	read_options(argc, argv, texts);
	if (!mac || !arguments->vfio)
		errx(EXIT_USAGE, "--mac and --vfio are required; see --help");
	if (net->wire_listen && net->wire_connect)
		errx(EXIT_USAGE, "give --wire-listen or --wire-connect, not both");
	parse_mac(mac, arguments->mac);
}

void request_set(struct request *request)
{
	int values[MAX_OPTIONS];

	for (int n = 0; setting(n); n++) {
		const struct model_option *option = setting(n);

		values[n] = request_choice(request, option->name, option->choices, *option->value);
		if (option->fixed && values[n] != *option->value)
			request_fail(request, "only the command line can set '%s'", option->name);
	}
	if (!request_valid(request))
		return;
	for (int n = 0; setting(n); n++) {
		*setting(n)->value = values[n];
		put_text(put_object(request->reply, "options"), setting(n)->name,
			 setting(n)->choices[values[n]]);
	}
}
