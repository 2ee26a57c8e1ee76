"""The one way that kernels are compiled: cached on disk, without the GIL, with IEEE arithmetic."""

from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")
inlined = njit(inline="always", error_model="numpy")
