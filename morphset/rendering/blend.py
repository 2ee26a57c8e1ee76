"""What a morpher hands over, and what the renderer makes an image from."""

from dataclasses import dataclass

import numpy as np

from morphset.faces.face import Face
from morphset.rendering.frame import Frame
from morphset.support import geometry
from morphset.support.arrays import Array, Points

HOLDER, OTHER = 4, 5
"""Channels of a mix: out = holder * mix[HOLDER] + other * mix[OTHER] + mix[:3], at each node."""


@dataclass(frozen=True)
class Blend:
    """Two faces warped to one shape.

    Output pixel p shows the holder at p - shape * field(p) and the other at p + (1 - shape) * field(p),
    in the frame's coordinates.
    """

    frame: Frame
    holder: Face
    other: Face
    field: Array
    """rows x columns x 2 float32 on the frame's grid, in pixels."""
    shape: float
    texture: float
    """The other face's share of the colours."""
    generated: bool = False
    """The other face is a finished morph from a generator, not a second person."""

    @classmethod
    def of_one(cls, face: Face, frame: Frame) -> "Blend":
        return cls(frame, face, face, np.zeros((*frame.grid, 2), np.float32), 0.0, 0.0)

    def mesh(self) -> Points:
        """Where the landmarks end up."""
        a, b = (geometry.apply(self.frame.place(f), f.landmarks.mesh) for f in (self.holder, self.other))
        return a + self.shape * (b - a)

    def holder_only(self) -> Array:
        mix = np.zeros((*self.frame.grid, 6), np.float32)
        mix[..., HOLDER] = 1
        return mix

    def cross_fade(self) -> Array:
        """The unretouched mix. The other face fades out where its photo ends, so only the holder is padded."""
        mix = self.holder_only()
        if self.texture:
            mix[..., OTHER] = self.texture * self._other_in_photo()
            mix[..., HOLDER] -= mix[..., OTHER]
        return mix

    def _other_in_photo(self) -> Array:
        back = geometry.invert(self.frame.place(self.other)).astype(np.float32)
        rows, columns = (np.arange(count, dtype=np.float32) * self.frame.cell for count in self.frame.grid)
        x = columns + (1 - self.shape) * self.field[..., 0]
        y = rows[:, None] + (1 - self.shape) * self.field[..., 1]
        u, v = (row[0] * x + row[1] * y + row[2] for row in back)
        (left, top), (right, bottom) = self.other.bounds.tolist()
        depth = np.minimum(np.minimum(u - left, right - u), np.minimum(v - top, bottom - v))
        return np.clip(depth / (0.15 * geometry.span(self.other.eyes)), 0, 1)
