/* SPDX-License-Identifier: GPL-2.0-only */
/* What libFuzzer calls, and a way to cut its input into steps. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A byte of kind, a byte of length, and the body. */
struct step {
	uint8_t kind;
	const uint8_t *body;
	size_t len;
};

static inline bool next_step(const uint8_t **data, size_t *size, struct step *step)
{
	if (*size < 2)
		return false;
	*step = (struct step){ (*data)[0], *data + 2, (*data)[1] };
	if (step->len > *size - 2)
		step->len = *size - 2;
	*data += 2 + step->len;
	*size -= 2 + step->len;
	return true;
}

#endif
