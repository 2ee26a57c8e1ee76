"""A JPEG that lacks only its end marker, as some cameras and scanners write it."""

import random
import re
from collections.abc import Callable

from PIL import Image

_END = b"\xff\xd9"
_SCAN = 0xDA
_COEFFICIENTS = 64
_NEXT_SEGMENT = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
"""In a scan, FF is followed by 00 or by the number of a restart."""


def with_end_marker(data: bytes, open_image: Callable[[bytes], Image.Image]) -> bytes | None:
    """The whole file, or None if pixels are missing too.

    A decoder fills in what is missing without an error. So the file is decoded again with noise before the marker:
    only if it is whole is none of that noise read.
    """
    data = data.removesuffix(b"\xff")
    if _finished_coefficients(data) < len(open_image(data).getbands()) * _COEFFICIENTS:
        return None
    pixels = open_image(data + _END).tobytes()
    is_whole = all(open_image(data + _noise(seed) + _END).tobytes() == pixels for seed in (0, 1))
    return data + _END if is_whole else None


def _finished_coefficients(data: bytes) -> int:
    """A progressive file that ends between two scans decodes well, but is blurred."""
    finished: set[tuple[int, int]] = set()
    at = 2
    while found := _NEXT_SEGMENT.search(data, at):
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        if found[0][1] == _SCAN and found.end() + 5 < at <= len(data):
            header = data[found.end() + 2 : at]
            first, last, bits = header[-3:]
            if bits & 0x0F == 0:  # it holds the lowest bit
                finished.update((component, k) for component in header[1:-3:2] for k in range(first, last + 1))
    return len(finished)


def _noise(seed: int) -> bytes:
    """With every restart marker, in case the file ends just before one."""
    draws = random.Random(seed)
    runs = [draws.randbytes(64).replace(b"\xff", b"\x00") for _ in range(9)]
    return runs[8] + b"".join(bytes([0xFF, 0xD0 + number]) + runs[number] for number in range(8))
