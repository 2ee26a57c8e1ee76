"""What the effects pass along."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points, Size

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
COARSE = 4
"""What varies slowly, such as depth and shading, is held on a grid with this many pixels to a cell."""
_LINEAR = ((np.arange(256) / 255) ** 2).astype(np.float32)
"""A gamma of 2 is near enough to sRGB's, and a square root undoes it far faster than a power would."""


@dataclass(frozen=True)
class Traveller:
    """A person in the camera's frame. Lengths are in inter-eye distances, about 63 mm each."""

    light: Array
    """rows x columns x 3 float32: linear light, with 1 for white."""
    cover: Array
    """rows x columns float32: how much of each pixel the person covers."""
    depth: Array
    """On the coarse grid: how far the surface lies in front of the eyes, towards the camera."""
    eyes: Points

    @property
    def size(self) -> Size:
        return self.cover.shape[1], self.cover.shape[0]

    @property
    def eye_distance(self) -> float:
        return geometry.span(self.eyes)

    def cropped(self, margin: int, size: Size) -> "Traveller":
        """`size` pixels, from `margin` pixels right of and below the corner. All are multiples of `COARSE`."""
        pixels = np.s_[margin : margin + size[1], margin : margin + size[0]]
        first = margin // COARSE
        cells = np.s_[first : first + size[1] // COARSE, first : first + size[0] // COARSE]
        return Traveller(self.light[pixels], self.cover[pixels], self.depth[cells], self.eyes - margin)


@lru_cache(maxsize=1)
def coarse_grid(size: Size) -> Array:
    """The (x, y) pixel position of the centre of each coarse cell. Both sides must be multiples of `COARSE`."""
    columns, rows = (np.arange(side // COARSE, dtype=np.float32) * COARSE + (COARSE - 1) / 2 for side in size)
    return np.dstack(np.meshgrid(columns, rows))


def from_eyes(size: Size, eyes: Points) -> tuple[Array, Array]:
    """How far each coarse cell lies to the right of and below the point between the eyes, in inter-eye distances."""
    grid = coarse_grid(size)
    x, y = eyes.mean(axis=0).tolist()
    unit = geometry.span(eyes)
    return (grid[..., 0] - x) / unit, (grid[..., 1] - y) / unit


def enlarged(values: Array, size: Size) -> Array:
    return cv2.resize(values.astype(np.float32, copy=False), size, interpolation=cv2.INTER_LINEAR)


def blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def ramp(values: Array, start: float, end: float) -> Array:
    """0 at `start`, rising smoothly to 1 at `end`."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def linear(image: RGB) -> Array:
    return cv2.LUT(image, _LINEAR)


def linear_colour(colour: Array) -> Array:
    return _LINEAR[np.rint(colour).astype(int)]


def encoded(light: Array) -> RGB:
    """Linear light as 8-bit levels. What is brighter than white is clipped."""
    return cv2.convertScaleAbs(np.sqrt(np.maximum(light, np.float32(0))), alpha=255)
