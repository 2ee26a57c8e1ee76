"""The hall's lamps: one from the side, and the ceiling's from above. Both shade the head and cast shadows on it."""

import math
from dataclasses import replace

import cv2
import numpy as np

from morphset.cameras.effects.scene import COARSE, Traveller, blurred, enlarged, ramp
from morphset.support.arrays import Array

_CEILING_ELEVATION = 58.0
_SIDE_ELEVATION = 15.0
_SIDE_COLOUR = np.array([0.94, 1.0, 1.1], np.float32)
"""Daylight from a window is bluer than the ceiling's lamps."""
_CEILING_COLOUR = np.array([1.04, 1.0, 0.93], np.float32)
_WRAP = 0.25
"""Lamps are wide and skin scatters, so light reaches a little past where a point's would end."""
_SHADOW_STEPS = (0.08, 0.18, 0.32, 0.5)


def relight(traveller: Traveller, side: float, azimuth: float, overhead: float) -> Traveller:
    """`side` and `overhead` are the lamps' strengths, against 1 for the even light of the photo.

    A positive `azimuth` puts the side lamp that many degrees to the right of the camera. A surface that faces the
    camera keeps its brightness: exposure is another effect.
    """
    cells_between_eyes = traveller.eye_distance / COARSE
    depth = blurred(traveller.depth, 0.04 * cells_between_eyes)
    normals = _normals(depth, cells_between_eyes)
    shading = np.ones((*depth.shape, 3), np.float32)
    frontal = np.ones(3, np.float32)
    lamps = [
        (side * _SIDE_COLOUR, _direction(azimuth, _SIDE_ELEVATION)),
        (overhead * _CEILING_COLOUR, _direction(0, _CEILING_ELEVATION)),
    ]
    for colour, direction in lamps:
        received = _diffuse(normals @ direction) * _unshadowed(depth, direction, cells_between_eyes)
        shading += received[..., None] * colour
        frontal += _diffuse(direction[2]) * colour
    return replace(traveller, light=traveller.light * enlarged(shading / frontal, traveller.size))


def _direction(azimuth: float, elevation: float) -> Array:
    """Towards a lamp: x to the right, y down, z to the camera."""
    around = math.radians(azimuth)
    up = math.radians(elevation)
    return np.array([math.sin(around) * math.cos(up), -math.sin(up), math.cos(around) * math.cos(up)], np.float32)


def _normals(depth: Array, cells_between_eyes: float) -> Array:
    down, across = np.gradient(depth, 1 / cells_between_eyes)
    normals = np.dstack([-across, -down, np.ones_like(depth)])
    return normals / np.sqrt(across**2 + down**2 + 1)[..., None]


def _diffuse(cosine: Array) -> Array:
    """Lambert's law."""
    return np.maximum(cosine + _WRAP, 0) / (1 + _WRAP)


def _unshadowed(depth: Array, direction: Array, cells_between_eyes: float) -> Array:
    """0 where the way to the lamp passes behind another part of the head, as under the nose and the chin."""
    hidden = np.zeros_like(depth)
    for step in _SHADOW_STEPS:
        x, y, z = direction * step
        shift = np.array([[1, 0, -x * cells_between_eyes], [0, 1, -y * cells_between_eyes]])
        on_the_way = cv2.warpAffine(depth, shift, depth.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        hidden = np.maximum(hidden, on_the_way - (depth + z))
    return blurred(1 - ramp(hidden, 0, 0.12), 0.05 * cells_between_eyes)
