# SPDX-License-Identifier: GPL-2.0-only
"""The failures that the lab reports in one line."""


class LabError(Exception):
    """Something the user can mend; its text is the whole report."""


class TimeLimit(LabError):
    """A guest or a command did not finish in time."""


class Died(LabError):
    """A model, a guest or one of its helpers stopped unasked."""


class CommandFailed(LabError):
    """A command in a guest had to succeed and did not."""


class Unavailable(LabError):
    """Debian's archive cannot serve something that rolls. Tests skip, with this as the reason."""


class UsageError(LabError):
    """The command line is wrong."""
