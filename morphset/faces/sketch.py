"""A face's sketch: its colours and its regions on a small, eye-aligned grid, for retouching to read."""

from enum import IntEnum

import cv2
import numpy as np

from morphset.faces import regions
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

UNIT = 32
"""Sketch pixels between the eyes."""
SIZE = (104, 132)
EYES = np.array([[36.0, 54.0], [68.0, 54.0]])
_FINE = 4
"""Hair is told from skin on a view this many times larger, where strands show."""
_FEATHER = 0.14 * UNIT


class Layer(IntEnum):
    """Channels after red, green and blue, from 0 to 255."""

    OVAL = 3
    BARE = 4
    """Where the photo shows the face with no hair on it. A beard counts as face."""
    EYES = 5
    """With their lashes."""
    IRISES = 6
    LINES = 7
    """Nostrils and the line between the lips."""


def draw_sketch(pixels: RGB, mesh: Points, bounds: Points) -> Array:
    to_sketch = geometry.between(regions.eye_centres(mesh), EYES)
    to_fine = geometry.between(regions.eye_centres(mesh), (EYES + 0.5) * _FINE - 0.5)
    fine = geometry.cut_out(pixels, to_fine, (SIZE[0] * _FINE, SIZE[1] * _FINE))
    colour = geometry.reduce(fine, _FINE).astype(np.float32)
    points = geometry.apply(to_sketch, mesh)
    oval = _fill(_with_forehead(points), regions.OVAL)
    hair = _hair(colour, fine, points, oval > 0.5)
    (left, top), (right, bottom) = bounds
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    photo = _fill(geometry.apply(to_sketch, corners), [0, 1, 2, 3])
    layers = [
        _fade_in(oval > 0.1, _FEATHER) * _below_hairline(oval),
        _fade_in(~hair & (photo > 0.5), _FEATHER),
        _blur(_fill(points, *regions.EYES, grow=1.6), 0.7),
        _blur(_fill(points, *regions.IRISES, grow=1.0) * _fill(points, *regions.EYES, grow=0.5), 0.5),
        _blur(_fill(points, *regions.NOSTRILS, regions.LIP_LINE, grow=1.0), 0.7),
    ]
    return np.dstack([colour, *(layer * 255 for layer in layers)]).round().clip(0, 255).astype(np.uint8)


def smooth(sketch: Array, sigma: float) -> tuple[Array, Array]:
    """The sketch as floats, colours blurred and layers from 0 to 1; and its relief.

    The relief has two channels: local contrast, which is alike on dark and light skin, and how far to trust it.
    """
    values = sketch.astype(np.float32)
    values[..., :3] = _blur(values[..., :3], sigma)
    values[..., 3:] /= 255
    light = np.log(values[..., 1] + 10)
    detail = light - _blur(light, 0.11 * UNIT)
    contrast = detail / np.sqrt(_blur(detail * detail, 0.11 * UNIT) + 0.04**2)
    trust = values[..., Layer.OVAL] * values[..., Layer.BARE]
    return values, np.dstack([contrast, trust])


def skin_colour(sketch: Array) -> Array:
    """The mean RGB of the cheeks and nose."""
    (left, eyes), (right, _) = EYES.astype(int)
    return sketch[eyes + UNIT // 5 : eyes + UNIT * 3 // 5, left - UNIT // 5 : right + UNIT // 5, :3].mean(axis=(0, 1))


def _with_forehead(points: Points) -> Points:
    """The mesh ends halfway up the forehead; the mask may go on until it meets hair."""
    raised = points.copy()
    raised[:, 1] -= 0.3 * np.maximum(EYES[0, 1] - 0.2 * UNIT - points[:, 1], 0)
    return raised


def _below_hairline(oval: Array) -> Array:
    """A forehead has no edge to hide a seam behind, so the mask fades over a longer way there."""
    rows = np.arange(SIZE[1], dtype=np.float32)[:, None]
    return np.clip((rows - int(oval.any(axis=1).argmax())) / (0.4 * UNIT), 0, 1)


def _hair(colour: Array, fine: RGB, points: Points, oval: Array) -> Array:
    """What differs from the cheeks in tone, hue or grain, and reaches in from outside the face."""
    skin = _fill(points, *regions.CHEEKS, regions.NOSE_BRIDGE) > 0.5
    if not skin.any():
        return np.zeros_like(oval)
    red, green, blue = np.log(_blur(colour, 0.7) + 10).transpose(2, 0, 1)
    grey = np.log(cv2.cvtColor(fine, cv2.COLOR_RGB2GRAY).astype(np.float32) + 20)
    grain = _blur(geometry.reduce(np.abs(_blur(grey, 0.8) - _blur(grey, 2.5)), _FINE), 1.0)

    def from_skin(values: Array) -> Array:
        return values - np.median(values[skin])

    darker = np.maximum(-from_skin((red + green) / 2), 0) / 0.75
    hue = np.hypot(from_skin(red - green), from_skin(green - blue)) / 0.28
    rougher = np.maximum(from_skin(grain), 0) / (0.012 + np.median(grain[skin]))
    unlike = darker**2 + hue**2 + rougher**2 > 1

    # Brows and eyes look like hair, so each column of them takes the verdict of the forehead above it.
    features = _fill(points, *regions.BROWS, *regions.LIDS, grow=2.5) > 0.5
    for brow, lids in zip(regions.BROWS, regions.LIDS, strict=True):
        top_of_brow, upper_lid = brow[:5], lids[:8:-1]
        features |= _fill(points, top_of_brow + upper_lid) > 0.5
    above = np.maximum.accumulate(np.where(features, 0, np.arange(SIZE[1])[:, None]), axis=0)
    above = np.where(features, np.maximum(above - 1, 0), above)
    unlike = np.take_along_axis(unlike, above, axis=0) & (_fill(points, *regions.LIDS, grow=3.0) < 0.5)

    # From the nose down, only the rim of the face can be under hair; the rest is beard.
    depth = cv2.distanceTransform(oval.astype(np.uint8), cv2.DIST_L2, 3)
    reach = np.interp(np.arange(SIZE[1]), EYES[0, 1] + UNIT * np.array([0.1, 0.45, 1.0]), [UNIT * 2, 5, 0])
    candidate = unlike & oval & (depth < reach[:, None])
    _, labels = cv2.connectedComponents((candidate | ~oval).astype(np.uint8))
    return candidate & (labels == labels[0, 0])


def _fill(points: Points, *outlines: list[int], grow: float = 0.0) -> Array:
    canvas = np.zeros((SIZE[1] * _FINE, SIZE[0] * _FINE), np.uint8)
    for outline in outlines:
        polygon = [np.rint((points[outline] + 0.5) * _FINE - 0.5).astype(np.int32)]
        cv2.fillPoly(canvas, polygon, 255)
        if grow:
            cv2.polylines(canvas, polygon, True, 255, round(2 * grow * _FINE))
    return geometry.reduce(canvas, _FINE).astype(np.float32) / 255


def _fade_in(inside: Array, width: float) -> Array:
    """0 at the edge of a region, rising smoothly to 1 at `width` inside it."""
    depth = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 5)
    ramp = _blur(np.clip((depth - 0.5) / width, 0, 1), 0.8)
    return ramp * ramp * (3 - 2 * ramp)


def _blur(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma)
