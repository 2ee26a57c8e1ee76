"""Stopping a command as a kill would: from some change to the disk on, no change succeeds, not even a clean-up."""

import os
import sys
from contextlib import suppress

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.link", "os.chmod", "os.utime", "shutil.rmtree"}
_changes_left = None


class Killed(BaseException):
    pass


def _count_change(event, arguments):
    global _changes_left
    if _changes_left is None:
        return
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in _CHANGES) and not str(arguments[0]).endswith(("lock", os.devnull)):
        _changes_left -= 1
        if _changes_left < 0:
            raise Killed


sys.addaudithook(_count_change)


def killed_after(changes, command):
    """Runs the command. True if it was killed before it ended."""
    global _changes_left
    _changes_left = changes
    try:
        with suppress(Killed):
            command()
            return False
        return True
    finally:
        _changes_left = None
