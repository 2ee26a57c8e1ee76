"""Continuing a photo that ends inside a passport frame."""

import cv2
import numpy as np

from morphset.support import geometry
from morphset.support.arrays import RGB, Points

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
    rim = np.concatenate([pixels[0], pixels[: height // 2, 0], pixels[: height // 2, -1]])
    lighter = rim[rim.sum(axis=1) >= np.percentile(rim.sum(axis=1), 70)]
    backdrop = np.median(lighter, axis=0)
    backdrop += max(0, _DARKEST_BACKDROP - backdrop.mean())
    padded = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_REPLICATE)
    across, down = (
        np.maximum(np.maximum(start - at, at - (start + side - 1)), 0).astype(np.float32)
        for start, side, total in ((left, width, padded.shape[1]), (top, height, padded.shape[0]))
        for at in [np.arange(total)]
    )
    faded = np.minimum(np.hypot(across, down[:, None]) / np.float32(_FADE * geometry.span(eyes)), 1)
    plain = np.full_like(padded, np.clip(backdrop, 0, 255).astype(np.uint8))
    return cv2.blendLinear(padded, plain, 1 - faded, faded), np.array([left, top], float)
