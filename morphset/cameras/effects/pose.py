"""The head turns, nods and tilts, and a camera at arm's length sees it in perspective."""

import math

import cv2
import numpy as np

from morphset.cameras.effects.scene import COARSE, Traveller, blurred, coarse_grid, enlarged, from_eyes, ramp
from morphset.support import geometry
from morphset.support.arrays import Array, Points

EYES_METRES = 0.063
_BODY_SHARE = 0.35
"""The shoulders follow the head by this share of its movement."""
_FURTHEST = -0.85
"""A round head keeps its outline as it turns, so the outline moves less than its depth would make it."""
_ROUNDS = 5


def turn_towards(wanted: float, own: float) -> float:
    """The degrees by which to turn a head that the photo shows at `own` degrees.

    A turn adds nothing to a pose that has come far enough, and is never larger than it would be for a frontal photo,
    because the photo does not show what a larger one would uncover.
    """
    return float(np.clip(wanted - own, -abs(wanted), abs(wanted)))


def turn(traveller: Traveller, yaw: float, pitch: float, distance: float, eyes: Points) -> Traveller:
    """The view from `distance` metres, with the eyes at `eyes`, whose slope is the head's roll.

    A positive yaw turns the nose to the right of the image, and a positive pitch raises it. Both are in degrees.
    """
    size = traveller.size
    across, down = from_eyes(size, traveller.eyes)
    depth = blurred(np.maximum(traveller.depth, _FURTHEST), 0.07 * traveller.eye_distance / COARSE)
    seen = _project(np.dstack([across, down, depth]), yaw, pitch, distance)
    seen_eyes = _project(np.array([[-0.5, 0, 0], [0.5, 0, 0]]), yaw, pitch, distance)
    grid = coarse_grid(size)
    movement = geometry.apply(geometry.between(seen_eyes, eyes), seen) - grid
    movement *= (1 - (1 - _BODY_SHARE) * ramp(down, 1.9, 2.9))[..., None]
    back = _inverse(movement.astype(np.float32), grid)

    columns, rows = np.meshgrid(np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32))
    x = columns + enlarged(back[..., 0], size)
    y = rows + enlarged(back[..., 1], size)
    light = cv2.remap(traveller.light, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.remap(traveller.cover, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    turned_depth = _rotate(np.dstack([across, down, traveller.depth]), yaw, pitch)[..., 2].astype(np.float32)
    return Traveller(light, cover, _read(turned_depth, grid + back), eyes)


def _rotate(points: Array, yaw: float, pitch: float) -> Array:
    cos = math.cos(math.radians(yaw))
    sin = math.sin(math.radians(yaw))
    about_vertical = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    cos = math.cos(math.radians(pitch))
    sin = math.sin(math.radians(pitch))
    about_horizontal = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    return points @ (about_horizontal @ about_vertical).T


def _project(points: Array, yaw: float, pitch: float, distance: float) -> Array:
    """What is nearer to the camera looks larger."""
    turned = _rotate(points, yaw, pitch)
    return turned[..., :2] / (1 - turned[..., 2:] * EYES_METRES / distance)


def _inverse(movement: Array, grid: Array) -> Array:
    """For each cell, the way back to the point that moves onto it, by fixed-point iteration."""
    back = -movement
    for _ in range(_ROUNDS):
        back = -_read(movement, grid + back)
    return blurred(back, 0.7)


def _read(coarse: Array, pixels: Array) -> Array:
    cells = geometry.reduced_points(pixels, COARSE).astype(np.float32)
    return cv2.remap(coarse, cells, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
