"""The `fanin` command of a copy that pip has installed."""
import os
import signal
import sys

from ._native import location


def command() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the launcher of -n would too.
        signal.signal(number, signal.SIG_DFL)
    os.execv(location("program"), ["fanin", *sys.argv[1:]])
