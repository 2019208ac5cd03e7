# SPDX-License-Identifier: GPL-2.0-only
"""How the lab's programs end: with a status, and at most one line about a failure."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from .errors import LabError, TimeLimit, UsageError
from .steps import say

# As with timeout(1), these are unlikely to be the status of the user's command.
USAGE = 2
TIME_LIMIT = 124
FAILED = 125


class Interrupted(BaseException):
    """Carries the number of a signal."""


def _interrupt(number: int, _frame: object) -> None:
    raise Interrupted(number)


def catch_signals() -> None:
    """Turn the signals that ask for an end into Interrupted."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup's choice stands.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def run(body: Callable[[], int]) -> NoReturn:
    """Exit with the status that `body` returns, or with that of its failure."""
    try:
        status = body()
    except Interrupted as interrupted:
        with contextlib.suppress(OSError):  # After SIGHUP there may be nobody to tell
            say(f"ended by {signal.Signals(interrupted.args[0]).name}")
        # Dying of the signal tells a calling shell to stop too.
        signal.signal(interrupted.args[0], signal.SIG_DFL)
        os.kill(os.getpid(), interrupted.args[0])
        status = FAILED
    except LabError as error:
        say(str(error))
        status = {UsageError: USAGE, TimeLimit: TIME_LIMIT}.get(type(error), FAILED)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        status = FAILED
    sys.exit(status)
