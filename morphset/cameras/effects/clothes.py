"""The traveller wears other clothes than in the passport photo: a coat or a jumper, over a shirt."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from morphset.cameras.effects.scene import COARSE, Traveller, blurred, enlarged, from_eyes, ramp
from morphset.support import geometry
from morphset.support.arrays import Array, Points, Size

_COATS = [
    (0.014, 0.014, 0.016),
    (0.012, 0.018, 0.045),
    (0.04, 0.04, 0.045),
    (0.035, 0.045, 0.025),
    (0.08, 0.014, 0.02),
    (0.04, 0.075, 0.14),
    (0.14, 0.14, 0.15),
    (0.2, 0.14, 0.085),
    (0.05, 0.03, 0.02),
]
"""In linear light: black, navy, charcoal, olive, wine, denim, grey, camel and brown."""
_SHIRTS = [(0.55, 0.55, 0.55), (0.25, 0.34, 0.5), (0.02, 0.02, 0.02), (0.18, 0.18, 0.18), (0.02, 0.03, 0.08)]
_EDGE = 0.025
"""How soft the edge of cloth is. Like all lengths here, it is in inter-eye distances."""


@dataclass(frozen=True)
class _Cut:
    """Edges on the coarse grid. Each is held as the distance inside the cloth, so that it stays sharp when enlarged."""

    shoulders: Array
    coat_neckline: Array
    shirt_neckline: Array
    collar_width: float


def put_on_coat(traveller: Traveller, outline: Points, rng: np.random.Generator, relief: bool = True) -> Traveller:
    """`outline` is the face's, in pixels. The coat hides the neck, and the chin hides the coat.

    Without `relief` the cloth is flat and casts no shadow, as some stored records ask.
    """
    size = traveller.size
    cells = traveller.depth.shape
    cut = _draw_cut(traveller, outline, rng)
    folds = 0.6 * _noise(cells, (14, 7), rng) + 0.4 * _noise(cells, (26, 16), rng)
    coat_colour = np.array(_COATS[rng.integers(len(_COATS))]) * rng.lognormal(0.15, 0.2)
    shirt_colour = np.array(_SHIRTS[rng.integers(len(_SHIRTS))])
    weave = np.exp(np.float32(rng.uniform(0.05, 0.2)) * _noise(traveller.cover.shape, (110, 150), rng))
    collar = 1 - ramp(cut.coat_neckline, cut.collar_width - 0.03, cut.collar_width + 0.03)
    not_face = 1 - _filled(outline, traveller)

    # The back of the collar shows in any gap beside the neck.
    back = _cloth(cut.shoulders, size)
    light = _over(enlarged(0.4 * coat_colour[None, None], size), traveller.light, back * (1 - traveller.cover))

    shirt_light = enlarged(_shirt_shade(cut, folds)[..., None] * shirt_colour, size)
    shirt_cover = _cloth(np.minimum(cut.shirt_neckline, cut.shoulders), size) * not_face
    light = _over(shirt_light, light, shirt_cover)

    coat_light = enlarged(_coat_shade(cut, collar, folds)[..., None] * coat_colour, size) * _in_each_colour(weave)
    coat_cover = _cloth(np.minimum(cut.coat_neckline, cut.shoulders), size) * not_face
    if relief:
        coat_light *= _in_each_colour(_coat_relief(cut, size, rng) / weave**0.6)
        below_shoulders = enlarged(ramp(cut.shoulders, -0.05, 0.3), size) * not_face
        light *= _shadow_beside(cut.coat_neckline, size, below_shoulders)
    light = _over(coat_light, light, coat_cover)
    if relief:
        light *= _shadow_beside(cut.shirt_neckline, size, below_shoulders * (1 - np.maximum(shirt_cover, coat_cover)))
        light *= _shadow_of_the_head(not_face, size, traveller.eye_distance)

    chest = -1.4 + 0.75 * np.sqrt(np.clip(cut.shoulders, 0, 1.5)) + 0.06 * collar + 0.025 * folds
    worn = blurred(geometry.reduce(coat_cover, COARSE), 1.0)
    depth = (traveller.depth + worn * (chest - traveller.depth)).astype(np.float32)
    return replace(traveller, light=light, cover=np.maximum(traveller.cover, back), depth=depth)


def _draw_cut(traveller: Traveller, outline: Points, rng: np.random.Generator) -> _Cut:
    across, down = from_eyes(traveller.size, traveller.eyes)
    jaw = (outline - traveller.eyes.mean(axis=0)) / traveller.eye_distance
    across = across - np.float32(jaw[:, 0].mean() + rng.normal(0, 0.03))
    below_chin = down - np.float32(jaw[:, 1].max()) + np.float32(rng.normal(0, 0.04)) * across
    side = np.abs(across)
    neck = rng.uniform(0.84, 0.94)
    below_collar = below_chin - rng.uniform(-0.4, -0.1)
    collar_width = rng.uniform(0.2, 0.4)

    slopes = below_chin - (rng.uniform(0, 0.2) + rng.uniform(0.3, 0.45) * (side - neck))
    raised_collar = np.minimum(below_collar - 0.3 * (side - neck), neck + 0.12 + 0.45 * below_collar - side)
    coat = _neckline(side, below_collar, neck, drop=rng.uniform(0.7, 1.8), power=rng.uniform(1.1, 2.2))
    shirt = _neckline(side, below_collar - 0.1, neck, drop=rng.uniform(0.5, 0.75), power=2.2)
    ripple = 0.02 * _noise(side.shape, (7, 9), rng)
    return _Cut(np.maximum(slopes, raised_collar) + ripple, coat + ripple, shirt, collar_width)


def _coat_shade(cut: _Cut, collar: Array, folds: Array) -> Array:
    under_collar = np.exp(-(((cut.coat_neckline - cut.collar_width - 0.04) / 0.06) ** 2))
    roundness = 0.6 + 0.4 * ramp(cut.shoulders, 0, 0.3)
    return roundness * (1 + 0.2 * collar - 0.5 * under_collar) * np.exp(0.2 * folds)


def _coat_relief(cut: _Cut, size: Size, rng: np.random.Generator) -> Array:
    """Factors on the coat's light: a collar that rolls over, creases and seams, all lit from above."""
    pixels = size[::-1]
    from_neckline = enlarged(cut.coat_neckline, size)
    across_collar = np.clip(from_neckline / cut.collar_width, 0, 1)
    on_collar = 1 - ramp(from_neckline, cut.collar_width - 0.015, cut.collar_width + 0.015)
    roll = np.sqrt(np.maximum(np.sin(np.pi * across_collar), 0))
    creases = np.abs(_noise(pixels, (9, 7), rng) + 0.35 * _noise(pixels, (22, 12), rng))
    height = blurred(np.minimum(creases, 1) * (1 - 0.6 * on_collar), 0.006 * size[0])
    slope_down, slope_across = np.gradient(height * np.float32(size[0] / 100))
    lit = np.exp(np.clip(1.9 * slope_down + 1.1 * slope_across, -0.5, 0.5)) * (0.75 + 0.35 * height)
    below_collar = np.exp(-np.maximum(from_neckline - cut.collar_width, 0) / 0.12) * (1 - on_collar)
    stitching = np.exp(-(((from_neckline - 0.78 * cut.collar_width) / 0.012) ** 2))
    return lit * (1 + on_collar * (0.5 * roll - 0.3)) * (1 - 0.45 * below_collar) * (1 - 0.3 * stitching)


def _shadow_beside(neckline: Array, size: Size, falls_on: Array) -> Array:
    """Little light gets between cloth and what lies under its edge."""
    nearness = np.exp(np.minimum(enlarged(neckline, size), 0) / 0.09)
    return _in_each_colour(1 - 0.55 * nearness * falls_on)


def _shadow_of_the_head(not_face: Array, size: Size, eye_distance: float) -> Array:
    lowered = np.roll(1 - not_face, round(0.3 * eye_distance), axis=0)
    lowered[: np.argmax((1 - not_face).sum(axis=1))] = 0  # nothing above the widest row of the face
    shadow = enlarged(blurred(geometry.reduce(lowered, COARSE), 0.16 * eye_distance / COARSE), size)
    return _in_each_colour(1 - 0.45 * shadow * not_face)


def _shirt_shade(cut: _Cut, folds: Array) -> Array:
    beside_coat = 1 - 0.6 * ramp(cut.coat_neckline, -0.2, 0.02)
    hem = 1 - 0.3 * np.exp(-(((cut.shirt_neckline - 0.12) / 0.04) ** 2))
    return beside_coat * hem * np.exp(0.1 * folds)


def _cloth(inside: Array, size: Size) -> Array:
    """How much of each pixel the cloth covers, from the distance inside its edge."""
    return ramp(enlarged(inside, size), -_EDGE, _EDGE)


def _neckline(side: Array, below_top: Array, half_width: float, drop: float, power: float) -> Array:
    """The distance outside an opening that reaches `drop` down. A `power` of 1 makes a V, and 2 a round neck."""
    radius = ((side / half_width) ** power + (np.maximum(below_top, 0) / drop) ** power) ** (1 / power)
    return (radius - 1) * min(half_width, drop)


def _noise(shape: tuple[int, ...], waves: tuple[int, int], rng: np.random.Generator) -> Array:
    """Smooth noise with about `waves` bumps across and down."""
    values = rng.standard_normal(waves[::-1], np.float32)
    return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _filled(outline: Points, traveller: Traveller) -> Array:
    mask = np.zeros_like(traveller.cover)
    cv2.fillPoly(mask, [np.rint(outline).astype(np.int32)], 1.0)
    return blurred(mask, 0.015 * traveller.eye_distance)


def _over(front: Array, behind: Array, cover: Array) -> Array:
    return cv2.blendLinear(front, behind, cover, 1 - cover)


def _in_each_colour(factors: Array) -> Array:
    """NumPy broadcasts along a last axis of three several times more slowly."""
    return cv2.merge([factors] * 3)
