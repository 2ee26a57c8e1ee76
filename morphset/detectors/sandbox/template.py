"""Watching, from outside, a loaded detector that forks a copy of itself for each attempt.

The template is stopped while its copy sees an image. The copy may share no memory and no writable file with it, and
whatever else the copy could change is either put back or compared. Anything unexpected ends the sandbox.
"""

import ctypes
import os
import platform
import select
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from morphset.detectors.sandbox.limits import MB, Limits
from morphset.detectors.sandbox.process import Process
from morphset.detectors.sandbox.scratch import Scratch

_SETTLING_SECONDS = 10
_POLL_SECONDS = 0.002
_HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_CHANGE_BY_THEMSELVES = ("Vm", "Rss", "SigQ", "Hugetlb")
"""Lines of a process's status that follow the whole machine's memory and signals."""
_NETWORK_STATE = ("dev", "unix", "ip6_flowlabel")
_KCMP = {"x86_64": 312, "aarch64": 272}
_KCMP_MEMORY = 1


class CannotCopy(Exception):
    """The message says why, after "since"."""


class Copy:
    def __init__(self, process: psutil.Process) -> None:
        self._process = process

    def wake(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.resume()

    def is_gone(self) -> bool:
        return not self._process.is_running()


class Template:
    """`process` is a sandbox whose worker has just loaded the detector."""

    def __init__(self, process: Process, limits: Limits) -> None:
        self._process = process
        self._limits = limits
        self._family: list[psutil.Process] = []
        """Bubblewrap's init process, and the template."""
        self._scratch: list[Scratch] = []
        self._members: list[psutil.Process] = []
        """Those two and the copy, once they have settled."""
        self._before: list[str] = []

    def next_copy(self) -> Copy:
        """It is stopped, and has seen nothing."""
        try:
            if not self._wait_for(self._has_settled):
                raise CannotCopy("it keeps other processes running")
            init, template, copy = self._members
            if not self._family:
                self._family = [init, template]
                root = Path(f"/proc/{init.pid}/root")
                self._scratch = [Scratch(folder, self._limits.disk_mb * MB) for folder in (root, root / "dev/shm")]
            if [init, template] != self._family or copy.ppid() != init.pid or copy.num_threads() != 1:
                raise CannotCopy("it does not fork as it is asked to")
            _require_own_memory(copy, template)
            for member in (template, copy):
                self._require_no_open_channel(member)
            self._before = self._state()
        except (OSError, psutil.Error, RecursionError) as error:
            raise CannotCopy(f"its copies cannot be checked ({error})") from error
        return Copy(copy)

    def start_afresh(self) -> bool:
        """End the copy, undo what it wrote, and ask for the next. False if it may have left a trace."""
        try:
            if not self._wait_for(self._end_others) or not self._wait_for(self._pipes_are_empty):
                return False
            self._process.take_output()
            for scratch in self._scratch:
                scratch.restore()
            if self._state() != self._before:
                return False
            self._family[1].resume()
        except (OSError, psutil.Error, RecursionError):
            return False
        return True

    def _has_settled(self) -> bool:
        self._members = sorted(self._process.descendants(), key=_number_in_sandbox)
        if not self._members:
            raise CannotCopy("it ended after loading")
        return len(self._members) == 3 and all(map(_is_stopped, self._members[1:]))

    def _end_others(self) -> bool:
        others = [process for process in self._process.descendants() if process not in self._family]
        for process in others:
            process.kill()
        return not others

    def _pipes_are_empty(self) -> bool:
        """Or the template could read what the copy has printed."""
        pipes = self._process.pipes
        return not any(pipe.closed for pipe in pipes) and not select.select(pipes, [], [], 0)[0]

    def _wait_for(self, condition: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + _SETTLING_SECONDS
        while time.monotonic() < deadline:
            with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                if condition():
                    return True
            time.sleep(_POLL_SECONDS)
        return False

    def _require_no_open_channel(self, process: psutil.Process) -> None:
        """It may hold our two pipes, and files that nobody in the sandbox can write."""
        allowed = {*_HARMLESS_DEVICES, *(f"pipe:[{os.fstat(pipe.fileno()).st_ino}]" for pipe in self._process.pipes)}
        writable = {scratch.device for scratch in self._scratch}
        for link in Path(f"/proc/{process.pid}/task").glob("*/fd/*"):
            target = str(link.readlink())
            if target in allowed:
                continue
            facts = link.stat()
            if not target.startswith("/") or not stat.S_ISREG(facts.st_mode) or facts.st_dev in writable:
                raise CannotCopy(f"it keeps {target} open")

    def _state(self) -> list[str]:
        """What one process can change in another. The count of context switches shows if the template has run."""
        init, template = (Path(f"/proc/{member.pid}") for member in self._family)
        # A closed connection on the sandbox's own loopback lingers, with its ports.
        lines = [_read(file) for name in _NETWORK_STATE if (file := init / "net" / name).exists()]
        for task in (init, *sorted(template.glob("task/*"))):
            ignored = (
                (*_CHANGE_BY_THEMSELVES, "State", "voluntary", "nonvol") if task == init else _CHANGE_BY_THEMSELVES
            )
            lines += [line for line in _read(task / "status").splitlines() if not line.startswith(ignored)]
            number = int(task.name)
            lines += [_read(task / "limits"), str((task / "cwd").readlink()), str(psutil.Process(number).ionice())]
            lines += [str(os.getpriority(os.PRIO_PROCESS, number)), str(os.sched_getscheduler(number))]
            if task != init:
                lines += [_read(file) for file in sorted(task.glob("fdinfo/*"))]
        return lines


def _read(file: Path) -> str:
    return file.read_bytes().decode(errors="replace")


def _number_in_sandbox(process: psutil.Process) -> int:
    (line,) = [line for line in _read(Path(f"/proc/{process.pid}/status")).split("\n") if line.startswith("NSpid:")]
    return int(line.split()[-1])


def _is_stopped(process: psutil.Process) -> bool:
    threads = Path(f"/proc/{process.pid}/task").iterdir()
    return all(_read(thread / "stat").rpartition(") ")[2].startswith("T") for thread in threads)


def _require_own_memory(copy: psutil.Process, template: psutil.Process) -> None:
    """A shared mapping of a file that still has its name is harmless: the file is read-only, or is replaced."""
    if ctypes.CDLL(None).syscall(_KCMP[platform.machine()], copy.pid, template.pid, _KCMP_MEMORY, 0, 0) <= 0:
        raise CannotCopy("the kernel does not confirm that a copy has memory of its own")
    for process in (copy, template):
        for line in _read(Path(f"/proc/{process.pid}/maps")).splitlines():
            _, rights, *_, name = line.split(maxsplit=5)
            if rights.endswith("s") and (not name.startswith("/") or name.endswith("(deleted)")):
                raise CannotCopy("it shares memory between its processes")
