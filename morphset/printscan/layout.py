"""Where things lie on a printed page, in millimetres from its top left corner."""

import binascii
from dataclasses import dataclass

import cv2
import numpy as np

from morphset.rendering.frame import PRINT_MM
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, unknown

MARK_MM, GAP_MM, BIT_MM = 9.0, 3.0, 2.0
MARKS = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50)
CODE_DIGITS = 10
_CODE_ROWS, _CODE_COLUMNS = 4, 14
"""The squares of the page code: 40 bits and a 16-bit checksum."""


@dataclass(frozen=True)
class Paper:
    width: float
    height: float
    columns: int
    rows: int
    first_mark: int
    """Its four marks are numbered from here, so that a scan tells its paper."""

    @property
    def _block(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the photos."""
        wide = self.columns * (PRINT_MM[0] + GAP_MM) - GAP_MM
        tall = self.rows * (PRINT_MM[1] + GAP_MM) - GAP_MM
        return ((self.width - wide) / 2, (self.height - tall) / 2, (self.width + wide) / 2, (self.height + tall) / 2)

    @property
    def slots(self) -> list[tuple[float, float]]:
        left, top, _, _ = self._block
        across = PRINT_MM[0] + GAP_MM
        down = PRINT_MM[1] + GAP_MM
        return [(left + c * across, top + r * down) for r in range(self.rows) for c in range(self.columns)]

    @property
    def marks(self) -> dict[int, tuple[float, float]]:
        left, top, right, bottom = self._block
        corners = [(x, y) for y in (top - GAP_MM - MARK_MM, bottom + GAP_MM) for x in (left, right - MARK_MM)]
        return dict(enumerate(corners, self.first_mark))

    @property
    def bits(self) -> list[tuple[float, float]]:
        _, photos_top, _, _ = self._block
        left = (self.width - _CODE_COLUMNS * BIT_MM) / 2
        top = photos_top - GAP_MM - MARK_MM
        return [(left + c * BIT_MM, top + r * BIT_MM) for r in range(_CODE_ROWS) for c in range(_CODE_COLUMNS)]

    @property
    def caption(self) -> tuple[float, float]:
        _, _, _, photos_bottom = self._block
        return self.width / 2, photos_bottom + GAP_MM + MARK_MM / 2


PAPERS = {
    "a4": Paper(width=210, height=297, columns=5, rows=5, first_mark=0),
    "letter": Paper(width=215.9, height=279.4, columns=5, rows=5, first_mark=4),
    "10x15": Paper(width=100, height=150, columns=2, rows=2, first_mark=8),
}


def paper_name(given: str) -> str:
    name = given.lower().replace(" ", "").removesuffix("cm")
    if name not in PAPERS:
        raise MorphsetError(unknown("paper", given, PAPERS))
    return name


def code_bits(code: str) -> Array:
    data = bytes.fromhex(code)
    return np.unpackbits(np.frombuffer(data + binascii.crc_hqx(data, 0xFFFF).to_bytes(2), np.uint8))


def read_code(bits: Array) -> str | None:
    code = np.packbits(bits).tobytes()[:-2].hex()
    return code if np.array_equal(code_bits(code), bits) else None
