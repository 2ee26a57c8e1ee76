"""Lossy JPEG 2000 through Pillow, with a choice of quantiser.

OpenJPEG quantises in steps of one level, codes every bit of the result, and then cuts the code to the rate. For a
passport chip, most of its time goes on bits that it cuts. Other encoders avoid that with a coarser step, which
OpenJPEG does not offer. So it is given the image at a quarter of its contrast, and the steps that it writes in the
header are multiplied by four. The result is an ordinary 8-bit file.
"""

import io
from typing import Final

import cv2
import numpy as np
from PIL import Image

from morphset.support.arrays import RGB

QUANTISER: Final = 4
_BITS = 2
_LESS_CONTRAST = np.rint(128 + (np.arange(256) - 128) / QUANTISER).astype(np.uint8)
"""Around 128, which the encoder subtracts first."""
_CODING_MARKER = b"\xff\x52"
_QUANTISER_MARKER = b"\xff\x5c"


def jpeg2000(image: RGB, rate: float, coarse: bool = False) -> bytes:
    """`rate` is the compression ratio. `coarse` would draw bands on an image without grain."""
    picture = Image.fromarray(cv2.LUT(image, _LESS_CONTRAST) if coarse else image)
    out = io.BytesIO()
    picture.save(out, "JPEG2000", quality_layers=[rate], quality_mode="rates", irreversible=True, mct=1)
    return _with_larger_steps(out.getvalue()) if coarse else out.getvalue()


def _with_larger_steps(file: bytes) -> bytes:
    """Rewrite the QCD segment (ITU-T T.800, A.6.4). What the exponents lose, the guard bits gain."""
    data = bytearray(file)
    start = data.index(_QUANTISER_MARKER, data.index(_CODING_MARKER)) + 2
    end = start + int.from_bytes(data[start : start + 2], "big")
    data[start + 2] += _BITS << 5  # the guard bits are this byte's top three
    for at in range(start + 3, end, 2):
        data[at] -= _BITS << 3  # each subband's exponent is the top five of its 16 bits
    return bytes(data)
