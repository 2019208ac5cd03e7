# SPDX-License-Identifier: GPL-2.0-only
"""The installer, hca-status and the Debian package. Needs only Python's standard library."""
