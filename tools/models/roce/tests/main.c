// SPDX-License-Identifier: GPL-2.0-only
/* Runs each test, or those named, in a process of its own, and prints TAP. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

static bool passes(const struct test *test)
{
	int status;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (!child) {
		rig_create(1);
		test->run();
		rig_destroy();
		exit(EXIT_SUCCESS);
	}
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

static bool is_chosen(const struct test *test, char **names)
{
	for (char **name = names; *name; name++)
		if (!strcmp(*name, test->name))
			return true;
	return !*names;
}

int main(int argc, char **argv)
{
	int count = 0, failed = 0;

	for (size_t i = 0; suites[i]; i++) {
		for (const struct test *test = suites[i]; test->name; test++) {
			bool ok;

			if (!is_chosen(test, argv + 1))
				continue;
			ok = passes(test);
			failed += !ok;
			printf("%s %d %s: %s\n", ok ? "ok" : "not ok", ++count, engine_name,
			       test->name);
		}
	}
	printf("1..%d\n", count);
	if (count < argc - 1) {
		fprintf(stderr, "%s: a test of that name does not exist\n", argv[0]);
		return EXIT_FAILURE;
	}
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
