"""Where PyTorch computes. The user's choice is kept in the environment, so that worker processes inherit it."""

import ctypes
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from morphset.support.errors import MorphsetError

if TYPE_CHECKING:
    import torch

VARIABLE = "MORPHSET_DEVICE"
_MOST_GPU_WORKERS = 4
_GPU_BYTES_A_WORKER = 2 << 30


def choose_device(name: str | None) -> None:
    """Use this device here and in the workers started from here. None leaves the choice as it is."""
    if name is not None:
        os.environ[VARIABLE] = _standard_name(name)


def find_device(name: str | None = None) -> "torch.device":
    """The named device, or else the chosen one. `auto` is the first GPU if there is one."""
    import torch

    name = _standard_name(name or os.environ.get(VARIABLE) or "auto")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name != "cpu":
        count = torch.cuda.device_count()
        if int(name.partition(":")[2] or 0) >= count:
            raise MorphsetError(f"There is no device {name}: PyTorch sees {count} CUDA GPUs. Choose another, or cpu.")
    return torch.device(name)


def bounded_workers(wanted: int) -> int:
    """How many workers may run the GAN. Each keeps its own copy of the networks in a GPU's memory."""
    import torch

    device = find_device()
    if device.type == "cpu":
        return wanted
    fitting = torch.cuda.get_device_properties(device).total_memory // _GPU_BYTES_A_WORKER
    return max(1, min(wanted, fitting, _MOST_GPU_WORKERS))


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Compute on this many threads, then give the caller's setting back."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def reuse_freed_memory() -> None:
    """glibc returns large blocks to the system at once; faulting them in again costs more than the sums."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_max, 0)


def _standard_name(given: str) -> str:
    name = given.strip().lower()
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise MorphsetError(f"unknown device {given!r}; choose from: auto, cpu, cuda, or one GPU such as cuda:1")
    return name
