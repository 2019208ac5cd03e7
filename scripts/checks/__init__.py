# SPDX-License-Identifier: GPL-2.0-only
"""The static checks. Each takes a Tree and returns its findings, one a line."""
