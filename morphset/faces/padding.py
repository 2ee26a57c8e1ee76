"""Continuing a photo that ends inside a passport frame."""

import cv2
import numpy as np

from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

_NEEDED = np.array([[-2.1, -2.4], [2.1, -2.4], [-2.1, 2.9], [2.1, 2.9]])
"""The corners of an ICAO frame with a little to spare, in inter-eye distances from between the eyes."""
_FADE = 0.45
_DARKEST_BACKDROP = 110


def pad(pixels: RGB, eyes: Points) -> tuple[RGB, Points]:
    """The photo with its edges fading into its backdrop, and where its top left corner now lies."""
    corners = geometry.apply(geometry.between(np.array([[-0.5, 0], [0.5, 0]]), eyes), _NEEDED)
    height, width = pixels.shape[:2]
    left, top = np.maximum(-corners.min(axis=0), 0).astype(int).tolist()
    right, bottom = np.maximum(corners.max(axis=0) - (width, height), 0).astype(int).tolist()
    if not (left or top or right or bottom):
        return pixels, np.zeros(2)
    padded = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_REPLICATE)
    across = _distance_outside(left, width, padded.shape[1])
    down = _distance_outside(top, height, padded.shape[0])
    backdrop = _backdrop(pixels)
    beside = slice(top, top + height)
    for rows, columns in np.s_[:top, :], np.s_[top + height :, :], np.s_[beside, :left], np.s_[beside, left + width :]:
        strip = padded[rows, columns]
        if strip.size:
            distance = np.hypot(across[columns], down[rows, None])
            faded = np.minimum(distance / np.float32(_FADE * geometry.span(eyes)), 1)
            strip[:] = cv2.blendLinear(strip, np.full_like(strip, backdrop), 1 - faded, faded)
    return padded, np.array([left, top], float)


def _backdrop(pixels: RGB) -> Array:
    """The colour of the lighter part of the photo's upper rim, where hair is least likely."""
    half = pixels.shape[0] // 2
    rim = np.concatenate([pixels[0], pixels[:half, 0], pixels[:half, -1]])
    lighter = rim[rim.sum(axis=1) >= np.percentile(rim.sum(axis=1), 70)]
    backdrop = np.median(lighter, axis=0)
    backdrop += max(0, _DARKEST_BACKDROP - backdrop.mean())
    return np.clip(backdrop, 0, 255).astype(np.uint8)


def _distance_outside(start: int, length: int, total: int) -> Array:
    """For each of `total` pixels along a side, how far it lies outside the photo's `length` pixels from `start`."""
    positions = np.arange(total)
    return np.abs(positions - np.clip(positions, start, start + length - 1)).astype(np.float32)
