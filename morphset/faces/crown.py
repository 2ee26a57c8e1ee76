"""Finding the top of the head, with its hair or covering, against a plain backdrop."""

from typing import NamedTuple

import cv2
import numpy as np

from morphset.support import geometry
from morphset.support.arrays import RGB, Points

_UNIT = 20
_HIGHEST = 3.6
_LOWEST = 1.2
"""In distances between the eyes, above them."""
_MARGIN = 0.1
_HALF_WIDTH = 2.0
_CONTRAST = 24
"""Levels by which the head differs from the backdrop beside it."""


class Crown(NamedTuple):
    """In distances between the eyes, above them."""

    height: float
    """As far as the photo shows the head."""
    headroom: float
    """What a frame needs to hold it with a margin, but no more than the photo has."""


def find_crown(image: RGB, eyes: Points) -> Crown | None:
    """None if the head cannot be told from what is behind it."""
    height, width = round((_HIGHEST - _LOWEST) * _UNIT), round(2 * _HALF_WIDTH * _UNIT)
    between_eyes = np.array([_HALF_WIDTH, _HIGHEST]) * _UNIT
    matrix = geometry.between(eyes, between_eyes + np.array([[-0.5, 0], [0.5, 0]]) * _UNIT)
    view = geometry.cut_out_part(image, matrix, (width, height)).astype(np.float32)
    photo_top = geometry.apply(matrix, np.array([[eyes[:, 0].mean(), 0]]))[0, 1]
    first_row = int(np.clip(np.ceil(photo_top), 0, height - 2))
    view = view[first_row:]

    # Each row of the backdrop is taken to shade evenly from its left end to its right.
    ends = [view[:, :3].mean(axis=1, keepdims=True), view[:, -3:].mean(axis=1, keepdims=True)]
    left, right = (np.where(np.abs(end - end[0]).max(axis=2, keepdims=True) < _CONTRAST, end, end[0]) for end in ends)
    backdrop = left + (right - left) * np.linspace(0, 1, width)[:, None]
    differs = (np.abs(view - backdrop).max(axis=2) > _CONTRAST).astype(np.uint8)
    _, parts = cv2.connectedComponents(cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)))
    at_forehead = parts[-1, width // 2 - _UNIT : width // 2 + _UNIT]
    head = np.isin(parts, at_forehead[at_forehead > 0])
    if not head.any() or head[0].mean() > 0.6:
        return None
    top = _HIGHEST - (first_row + int(head.any(axis=1).argmax()) - 0.5) / _UNIT
    return Crown(round(top, 2), round(min(top + _MARGIN, _HIGHEST - float(photo_top) / _UNIT), 2))
