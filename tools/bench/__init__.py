# SPDX-License-Identifier: GPL-2.0-only
"""make bench: what our drivers cost, beside the in-tree ones."""
