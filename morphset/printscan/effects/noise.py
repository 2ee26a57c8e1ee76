"""Noise for kernels: a hash of the position, which vectorises where a random generator does not."""

import numpy as np

from morphset.support.compiled import inlined


@inlined
def normal(seed: int, index: int) -> np.float32:
    """Mean 0 and deviation 1, as the sum of four random bytes; never beyond 3.46."""
    x = np.uint32(np.uint32(index) * np.uint32(0x9E3779B1) + np.uint32(seed))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x7FEB352D))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x846CA68B))
    x = np.uint32(x ^ (x >> np.uint32(16)))
    halves = np.uint32((x & np.uint32(0x00FF00FF)) + ((x >> np.uint32(8)) & np.uint32(0x00FF00FF)))
    total = np.int32((halves & np.uint32(0xFFFF)) + (halves >> np.uint32(16)))
    return (np.float32(total) - np.float32(510)) * np.float32(1 / 147.8)
