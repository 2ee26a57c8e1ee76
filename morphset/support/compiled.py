"""The one way that kernels are compiled: cached on disk, without the GIL, with IEEE arithmetic."""

from collections.abc import Callable
from typing import Any

from numba import njit

inlined = njit(inline="always", error_model="numpy")


def kernel(function: Callable[..., Any]) -> Any:
    try:
        return njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # neither the install nor the home folder is writable, so each process compiles for itself
        return njit(nogil=True, error_model="numpy")(function)
