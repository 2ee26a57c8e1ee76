"""The traveller wears other clothes than in the passport photo: a coat or a jumper, over a shirt."""

from dataclasses import replace

import cv2
import numpy as np

from morphset.cameras.effects.scene import COARSE, Traveller, blurred, enlarged, from_eyes, ramp
from morphset.support import geometry
from morphset.support.arrays import Array, Points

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


def put_on_coat(traveller: Traveller, outline: Points, rng: np.random.Generator) -> Traveller:
    """`outline` is the face's, in pixels. The coat hides the neck, and the chin hides the coat."""
    across, down = from_eyes(traveller.size, traveller.eyes)
    jaw = (outline - traveller.eyes.mean(axis=0)) / traveller.eye_distance
    across = across - np.float32(jaw[:, 0].mean() + rng.normal(0, 0.03))
    below_chin = down - np.float32(jaw[:, 1].max()) + np.float32(rng.normal(0, 0.04)) * across
    side = np.abs(across)
    neck = rng.uniform(0.84, 0.94)
    collar_top, collar_width = rng.uniform(-0.4, -0.1), rng.uniform(0.2, 0.4)

    # Each edge is held as the distance inside it, so that it stays sharp when it is enlarged.
    shoulders = below_chin - (rng.uniform(0, 0.2) + rng.uniform(0.3, 0.45) * (side - neck))
    collar_outside = neck + 0.12 + 0.45 * (below_chin - collar_top) - side
    body = np.maximum(shoulders, np.minimum(below_chin - collar_top - 0.3 * (side - neck), collar_outside))
    opening = _neckline(side, below_chin - collar_top, neck, rng.uniform(0.7, 1.8), rng.uniform(1.1, 2.2))
    shirt = _neckline(side, below_chin - collar_top - 0.1, neck, rng.uniform(0.5, 0.75), 2.2)
    ripple = 0.02 * _noise(side.shape, (7, 9), rng)
    body, opening = body + ripple, opening + ripple

    collar = 1 - ramp(opening, collar_width - 0.03, collar_width + 0.03)
    under_collar = np.exp(-(((opening - collar_width - 0.04) / 0.06) ** 2))
    folds = 0.6 * _noise(side.shape, (14, 7), rng) + 0.4 * _noise(side.shape, (26, 16), rng)
    roundness = 0.6 + 0.4 * ramp(body, 0, 0.3)
    shade = roundness * (1 + 0.2 * collar - 0.5 * under_collar) * np.exp(0.2 * folds)
    coat_colour = np.array(_COATS[rng.integers(len(_COATS))]) * rng.lognormal(0.15, 0.2)
    shirt_colour = np.array(_SHIRTS[rng.integers(len(_SHIRTS))])
    in_shadow = 1 - 0.6 * ramp(opening, -0.2, 0.02)
    hem = 1 - 0.3 * np.exp(-(((shirt - 0.12) / 0.04) ** 2))

    # The back of the collar shows in any gap beside the neck.
    back = ramp(enlarged(body, traveller.size), -_EDGE, _EDGE)
    cover = np.maximum(traveller.cover, back)
    gap = back * (1 - traveller.cover)
    light = _over(enlarged(0.4 * coat_colour[None, None], traveller.size), traveller.light, gap)

    not_face = 1 - _filled(outline, traveller)
    shirt_light = (in_shadow * hem * np.exp(0.1 * folds))[..., None] * shirt_colour
    shirt_cover = ramp(enlarged(np.minimum(shirt, body), traveller.size), -_EDGE, _EDGE) * not_face
    light = _over(enlarged(shirt_light, traveller.size), light, shirt_cover)
    coat_cover = ramp(enlarged(np.minimum(opening, body), traveller.size), -_EDGE, _EDGE) * not_face
    weave = np.exp(np.float32(rng.uniform(0.05, 0.2)) * _noise(cover.shape, (110, 150), rng))
    coat_light = enlarged(shade[..., None] * coat_colour, traveller.size) * cv2.merge([weave] * 3)
    light = _over(coat_light, light, coat_cover)

    chest = -1.4 + 0.75 * np.sqrt(np.clip(body, 0, 1.5)) + 0.06 * collar + 0.025 * folds
    worn = blurred(geometry.reduce(coat_cover, COARSE), 1.0)
    depth = (traveller.depth + worn * (chest - traveller.depth)).astype(np.float32)
    return replace(traveller, light=light, cover=cover, depth=depth)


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
