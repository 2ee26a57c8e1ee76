"""Starting a process apart from ours, and ending it with all that it started, on Linux, macOS and Windows."""

import os
import signal
import subprocess
from contextlib import suppress
from typing import Any

import psutil


def own_group() -> dict[str, Any]:
    """Options for `subprocess.Popen` that keep the terminal's Ctrl-C from the process, and let `kill_tree` end it."""
    if hasattr(os, "killpg"):
        return {"start_new_session": True}
    return {"creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)}


def kill_tree(pid: int) -> None:
    """Kill a process that was started with `own_group`, and its descendants. It may have ended, or be this one.

    Windows cannot signal a group, so there the tree is walked, which misses a process whose parent has already ended.
    """
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that holds only zombies
            os.killpg(pid, signal.SIGKILL)
        return
    try:
        root = psutil.Process(pid)
        descendants = root.children(recursive=True)
    except psutil.NoSuchProcess:
        return
    # The root goes first, so that it cannot replace what is killed, unless it is the one that does the killing.
    in_order = [*descendants, root] if pid == os.getpid() else [root, *descendants]
    for process in in_order:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            process.kill()
