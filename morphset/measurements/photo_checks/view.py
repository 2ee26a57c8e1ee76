"""A face at one size and level, and the parts of it that the measures read."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from morphset.faces import regions
from morphset.faces.landmarks import Pose
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

UNIT = 96
"""Pixels of the view between the eyes."""
_SIZE = (192, 216)
_EYES = np.array([[48.0, 56.0], [144.0, 56.0]])
# fmt: off
_CHEEKS = ([116, 117, 118, 119, 100, 142, 36, 205, 50, 123], [345, 346, 347, 348, 329, 371, 266, 425, 280, 352])
_MID_FACE = [117, 118, 119, 120, 121, 188, 6, 412, 350, 349, 348, 347, 346, 280, 425, 423, 4, 203, 205, 50]
# fmt: on


@dataclass(frozen=True)
class Eye:
    iris: float
    white: float
    """The brightness of each, from 0 to 255. The white is that on the iris's brighter side."""
    white_colour: Array


class View:
    """Beards, fringes and head coverings lie outside every part that is read, and glasses cover little of any."""

    def __init__(self, image: RGB, mesh: Points, pose: Pose) -> None:
        self.image = image
        self.mesh = mesh
        self.pose = pose
        self.eyes = regions.eye_centres(mesh)
        self.eye_distance = geometry.span(self.eyes)
        to_view = geometry.between(self.eyes, _EYES)
        self.colours = geometry.cut_out_part(image, to_view, _SIZE)
        self.grey = cv2.cvtColor(self.colours, cv2.COLOR_RGB2GRAY)
        self.points = geometry.apply(to_view, mesh)

    def mask(self, outline: list[int]) -> Array:
        return cv2.fillPoly(np.zeros_like(self.grey), [np.rint(self.points[outline]).astype(np.int32)], 1)

    def radius(self, iris: list[int]) -> float:
        return max(geometry.span(self.points[iris[::2]]) / 2, 1)

    def typical_colour(self, mask: Array) -> Array:
        """The median of each channel."""
        return np.array([quantile(self.levels(mask, channel), 0.5) for channel in range(3)])

    def levels(self, mask: Array, channel: int | None = None) -> Array:
        """How many pixels of a part have each level, in grey or in one channel."""
        image = self.grey if channel is None else self.colours
        return cv2.calcHist([image], [channel or 0], mask, [256], [0, 256]).ravel()

    @cached_property
    def cheeks(self) -> list[Array]:
        return [self.mask(outline) for outline in _CHEEKS]

    @cached_property
    def mid_face(self) -> Array:
        """The nose and the upper cheeks."""
        return self.mask(_MID_FACE)

    @cached_property
    def skin_levels(self) -> Array:
        return self.levels(self.mid_face)

    @cached_property
    def skin_brightness(self) -> float:
        return quantile(self.skin_levels, 0.5)

    @cached_property
    def skin_colour(self) -> Array:
        return self.typical_colour(self.mid_face)

    @cached_property
    def range_around_eyes(self) -> tuple[float, float]:
        """The darkest and the brightest level there, without stray pixels."""
        levels = np.bincount(self.grey[UNIT // 3 : UNIT, UNIT // 4 : -UNIT // 4].ravel())
        return quantile(levels, 0.005), quantile(levels, 0.99)

    @cached_property
    def both_eyes(self) -> list[Eye]:
        return [self._eye(*parts) for parts in zip(regions.EYES, regions.IRISES, regions.PUPILS, strict=True)]

    def _eye(self, outline: list[int], rim: list[int], pupil: int) -> Eye:
        rows, columns = np.nonzero(self.mask(outline)[:UNIT])
        across, down = columns - self.points[pupil, 0], rows - self.points[pupil, 1]
        distance = np.hypot(across, down) / self.radius(rim)
        levels = self.grey[rows, columns]
        iris = levels[distance < 0.8]
        sides = [np.flatnonzero((distance > 1.1) & (distance < 1.9) & (across * side > 0)) for side in (-1, 1)]
        brighter_halves = [side[np.argsort(levels[side])[len(side) // 2 :]] for side in sides if len(side)]
        if not brighter_halves or not len(iris):
            return Eye(self.skin_brightness, self.skin_brightness, self.skin_colour)
        white = max(brighter_halves, key=lambda part: levels[part].mean())
        white_colour = self.colours[rows[white], columns[white]].mean(axis=0)
        return Eye(float(np.median(iris)), float(levels[white].mean()), white_colour)


def quantile(counts: Array, share: float) -> float:
    """The level below which this share of a histogram lies."""
    total = np.cumsum(counts)
    return float(np.searchsorted(total, share * total[-1]))


def tint(colour: Array) -> Array:
    """The logarithms of red over green and of green over blue, which brightness does not change."""
    return -np.diff(np.log(colour + np.float32(8)), axis=-1)
