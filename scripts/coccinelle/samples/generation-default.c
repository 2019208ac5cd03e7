// SPDX-License-Identifier: GPL-2.0-only
static int sample_member(struct sample_dev *dev)
{
	switch (dev->gen) { /* bad */
	case SAMPLE_GEN1:
		return 1;
	default:
		return 2;
	}
}

static int sample_call(struct sample_dev *dev)
{
	switch (sample_transport(dev)) { /* bad */
	default:
		break;
	case SAMPLE_IWARP:
		return 1;
	}
	return 0;
}

static int sample_complete(enum sample_gen gen, int opcode)
{
	switch (gen) {
	case SAMPLE_GEN1:
		switch (opcode) {
		case 1:
			return 1;
		default:
			return 0;
		}
	case SAMPLE_GEN2:
		return 2;
	}
	return 0;
}
