"""What one attempt may use, and the check that a running detector keeps to it."""

import shutil
from contextlib import suppress
from dataclasses import dataclass

import psutil

MB = 1 << 20
MAX_THREADS = 1024


class AttemptFailed(Exception):
    """The detector failed on one task. An error of our own is never of this class."""


class LimitExceeded(AttemptFailed):
    """The detector used too much time, memory or processes, and was ended."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    memory_mb: int = 4096
    processes: int = 64
    disk_mb: int = 512

    @property
    def loading_seconds(self) -> float:
        """Loading a model may take much longer than an attempt."""
        return max(self.seconds, 30)


def check_usage(processes: list[psutil.Process], limits: Limits) -> None:
    """The kernel's own limits count each process alone, and spare root. This counts them together."""
    if len(processes) > limits.processes:
        raise LimitExceeded(f"it started more than {limits.processes} processes")
    if processes and _has_written_too_much(processes[0], limits):
        raise LimitExceeded(f"it wrote more than {limits.disk_mb} MB")
    threads = resident = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            threads += process.num_threads()
            resident += process.memory_info().rss
    if threads >= MAX_THREADS:
        raise LimitExceeded(f"it started {MAX_THREADS} threads")
    allowed = limits.memory_mb * MB
    if resident > allowed and sum(map(_own_share_of_memory, processes)) > allowed:
        raise LimitExceeded(f"it used more than {limits.memory_mb} MB of memory")


def _has_written_too_much(process: psutil.Process, limits: Limits) -> bool:
    try:
        used = [shutil.disk_usage(f"/proc/{process.pid}/root{folder}").used for folder in ("/", "/dev/shm")]
    except OSError:
        return False
    return max(used) > limits.disk_mb * MB


def _own_share_of_memory(process: psutil.Process) -> int:
    """Slower to read than the resident size, but counts a page that several processes share only once."""
    try:
        try:
            return process.memory_full_info().pss
        except psutil.AccessDenied:
            return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0
