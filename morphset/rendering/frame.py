"""Where the eyes go in an output image. All of a holder's documents get one frame, so geometry tells nothing."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from morphset.faces.face import Face
from morphset.support import geometry
from morphset.support.arrays import Array, Points, Size
from morphset.support.errors import MorphsetError, unknown

Framing = Literal["icao", "face"]
PRINT_MM = (35.0, 45.0)
DEFAULT_SIZE = (622, 800)
SIDES = range(32, 4097)


class _Layout(NamedTuple):
    eye_distance: float
    """As a share of the width, in an image of this aspect. A wider image only shows more background."""
    aspect: float
    eye_height: float
    """From the top, as a share of the height."""


_LAYOUTS = {
    "icao": _Layout(eye_distance=0.26, aspect=PRINT_MM[0] / PRINT_MM[1], eye_height=0.45),
    "face": _Layout(eye_distance=0.36, aspect=1.0, eye_height=0.40),
}
EYES_MM = _LAYOUTS["icao"].eye_distance * PRINT_MM[0]
_LOWEST_EYES = 0.495
"""As a share of the height. ICAO's limit is a half."""
_USUAL_HEADROOM = 2.22
_MOST_HEADROOM = 2.9
"""In distances between the eyes, above them: what the usual passport frame has, and where the face gets too small."""
_NODES_BETWEEN_EYES = 26


@dataclass(frozen=True)
class Frame:
    size: Size
    eye_distance: float
    eye_height: float
    shift: float = 0.0
    """Pixels from the middle of the width to between the eyes."""

    @cached_property
    def eyes(self) -> Points:
        middle = (self.size[0] - 1) / 2 + self.shift
        half = self.eye_distance / 2
        return np.array([[middle - half, self.eye_height], [middle + half, self.eye_height]])

    @cached_property
    def cell(self) -> int:
        """Pixels between the nodes of the grid on which warps and blend weights are held."""
        return max(4, round(self.eye_distance / _NODES_BETWEEN_EYES))

    @cached_property
    def grid(self) -> tuple[int, int]:
        """(rows, columns) of nodes. Node (i, j) lies on pixel (j * cell, i * cell)."""
        return (self.size[1] - 1) // self.cell + 2, (self.size[0] - 1) // self.cell + 2

    def place(self, face: Face) -> Array:
        """The similarity from a face's pixels into this frame."""
        return geometry.between(face.eyes, self.eyes)


def extra_headroom(needed: float | None) -> float | None:
    """None for a head that the usual passport frame holds."""
    return min(needed, _MOST_HEADROOM) if needed and needed > _USUAL_HEADROOM else None


@lru_cache(maxsize=64)
def frame_for(size: Size, framing: str = "icao", headroom: float | None = None) -> Frame:
    """For a head that needs more `headroom`, a passport frame puts the eyes lower, and then makes the face smaller."""
    if framing not in _LAYOUTS:
        raise MorphsetError(unknown("framing", framing, _LAYOUTS))
    if len(size) != 2 or not all(side in SIDES for side in size):
        raise MorphsetError(f"size is (width, height) in whole pixels from {SIDES[0]} to {SIDES[-1]}: {size}")
    width, height = int(size[0]), int(size[1])
    layout = _LAYOUTS[framing]
    eye_distance = layout.eye_distance * min(width, height * layout.aspect)
    above_eyes = layout.eye_height * height
    if framing == "icao" and (room := extra_headroom(headroom)):
        above_eyes = max(above_eyes, min(room * eye_distance, _LOWEST_EYES * height))
        eye_distance = min(eye_distance, above_eyes / room)
    return Frame((width, height), eye_distance, eye_height=above_eyes - 0.5)
