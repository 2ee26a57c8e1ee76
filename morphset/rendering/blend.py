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
        return cls(frame, holder=face, other=face, field=np.zeros((*frame.grid, 2), np.float32), shape=0.0, texture=0.0)

    def mesh(self) -> Points:
        """Where the landmarks end up."""
        holder = geometry.apply(self.frame.place(self.holder), self.holder.landmarks.mesh)
        other = geometry.apply(self.frame.place(self.other), self.other.landmarks.mesh)
        return holder + self.shape * (other - holder)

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
        """At each node: 1 well inside the other face's photo, falling to 0 at its edge."""
        back = geometry.invert(self.frame.place(self.other)).astype(np.float32)
        rows = np.arange(self.frame.grid[0], dtype=np.float32) * self.frame.cell
        columns = np.arange(self.frame.grid[1], dtype=np.float32) * self.frame.cell
        x = columns + (1 - self.shape) * self.field[..., 0]
        y = rows[:, None] + (1 - self.shape) * self.field[..., 1]
        photo_x = back[0, 0] * x + back[0, 1] * y + back[0, 2]
        photo_y = back[1, 0] * x + back[1, 1] * y + back[1, 2]
        (left, top), (right, bottom) = self.other.bounds.tolist()
        from_sides = np.minimum(photo_x - left, right - photo_x)
        from_ends = np.minimum(photo_y - top, bottom - photo_y)
        depth = np.minimum(from_sides, from_ends)
        return np.clip(depth / (0.15 * geometry.span(self.other.eyes)), 0, 1)
