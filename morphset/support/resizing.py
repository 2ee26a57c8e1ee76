"""OpenCV's `resize`, with a kernel of our own for shrinking by `INTER_AREA`, which takes a third of the time.

It gives the values that OpenCV gives on x86 at a factor that is not whole. Elsewhere a value may be one level off.
"""

from functools import lru_cache

import cv2
import numpy as np

from morphset.support.arrays import RGB, Array, Size
from morphset.support.compiled import inlined, kernel
from morphset.support.simd import load, splat, store


def resize_quickly(image: RGB, size: Size, interpolation: int = cv2.INTER_AREA) -> RGB:
    height, width = image.shape[:2]
    if interpolation != cv2.INTER_AREA or size[0] > width or size[1] > height:
        return cv2.resize(image, size, interpolation=interpolation)
    rows = np.require(image, requirements=["C", "W"]).reshape(height, width * 3)
    out = _average_areas(rows, *_shares(height, size[1]), *_shares(width, size[0]))
    return out.reshape(size[1], size[0], 3)


@lru_cache(maxsize=512)
def _shares(length: int, new_length: int) -> tuple[Array, Array]:
    """For each new pixel: the first old one that it reads, and the shares of that one and of the next few."""
    step = length / new_length
    count = min(length, int(step) + 2)
    starts = np.arange(new_length)[:, None] * step
    firsts = np.minimum(starts.astype(int), length - count)
    old = firsts + np.arange(count)
    overlaps = np.minimum(old + 1, starts + step) - np.maximum(old, starts)
    return firsts.ravel().astype(np.uint32), np.where(overlaps > 1e-3, overlaps / step, 0).astype(np.float32)


@kernel
def _average_areas(
    rows: Array, first_rows: Array, row_shares: Array, first_columns: Array, column_shares: Array
) -> Array:
    """Averages along each row, and then down the columns. Pixels are read and written as four floats: one is spare."""
    height, width = len(first_rows), len(first_columns)
    out = np.empty((height, width * 3), np.uint8)
    floats = np.zeros(rows.shape[1] + 1, np.float32)
    narrowed = np.empty(width * 3 + 1, np.float32)
    total = np.empty(width * 3, np.float32)
    last_read = -1
    for y in range(height):
        total[:] = 0
        for k, share in enumerate(row_shares[y]):
            if not share:
                continue
            if first_rows[y] + k != last_read:
                last_read = first_rows[y] + k
                _narrow(rows[last_read], first_columns, column_shares, floats, narrowed)
            for at in range(width * 3):
                total[at] += share * narrowed[at]
        for at in range(width * 3):
            out[y, at] = np.int32(np.rint(total[at]))
    return out


@inlined
def _narrow(row: Array, firsts: Array, shares: Array, floats: Array, out: Array) -> None:
    for at in range(len(row)):
        floats[at] = row[at]
    for x in range(len(firsts)):
        total = splat(0)
        for k in range(shares.shape[1]):
            total = total + load(floats, (firsts[x] + k) * 3) * shares[x, k]
        store(out, x * 3, total)
