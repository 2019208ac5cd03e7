// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "control.h"
#include "loop.h"
#include "options.h"
#include "pci.h"
#include "report.h"
#include "vfio.h"

int main(int argc, char **argv)
{
	struct arguments arguments = {};

	options_parse(argc, argv, &arguments);
	loop_init();
	report_open(arguments.trace);
	pci_init();
	model.start(arguments.mac);

	vfio_open(arguments.vfio);
	net_open(&arguments.net);
	if (arguments.control)
		control_open(arguments.control);
	puts("ready");
	fflush(stdout);

	loop_run();

	control_close();
	net_close();
	vfio_close();
	model.stop();
	report_close();
	return 0;
}
