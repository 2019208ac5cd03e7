# SPDX-License-Identifier: GPL-2.0-only
"""The lab: QEMU guests with modelled RDMA adapters. Tests start at lab.session.

Guests import this package too, so nothing is loaded here.
"""
