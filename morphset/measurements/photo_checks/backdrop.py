"""Whether the background is plain."""

import cv2
import numpy as np

from morphset.measurements.photo_checks.view import View
from morphset.support import geometry
from morphset.support.arrays import Array

_UNIT = 16
_REACH = np.array([[-2.6, -3.0], [2.6, 0.5]])
"""The part of the photo that is read, in distances between the eyes. It ends above the shoulders."""
_HAIR = np.array([2.3, 2.6])
"""The half-axes of the oval around the eyes that hair or a head covering may fill."""
_BAND = _UNIT // 4
_EDGE = 14
"""A change of this many levels within an eighth of the distance between the eyes is no shading."""
_OTHER_COLOUR = 45


def share_plain(view: View) -> float:
    """Of the rim of the photo around the head: what is smooth, and has the colour of most that is smooth.

    Only the rim is read, so that hair or a head covering of any size inside it does not count. A photo that shows
    too little beside the head is taken to be plain.
    """
    corners = view.eyes.mean(axis=0) + view.eye_distance * _REACH
    (left, top), (right, bottom) = np.clip(corners, 0, view.image.shape[1::-1]).astype(int)
    part = view.image[top:bottom, left:right]
    size = [round(side * _UNIT / view.eye_distance) for side in part.shape[1::-1]]
    if min(size) <= 2 * _BAND:
        return 1.0
    small = geometry.shrink(part, (size[0], size[1]))
    changes = _around(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))).max(axis=(1, 2))
    rows, columns = np.indices(small.shape[:2])
    from_eyes = (np.dstack([columns, rows]) + 0.5) / _UNIT - (view.eyes.mean(axis=0) - (left, top)) / view.eye_distance
    clear_of_hair = np.linalg.norm(_around(from_eyes).mean(axis=1) / _HAIR, axis=1) > 1
    if clear_of_hair.sum() < _UNIT:
        return 1.0
    smooth = clear_of_hair & (np.convolve(changes > _EDGE, np.ones(5), "same") == 0)
    if not smooth.any():
        return 0.0
    colours = _around(small).mean(axis=1)
    alike = np.abs(colours - np.median(colours[smooth], axis=0)).max(axis=1) < _OTHER_COLOUR
    return float((smooth & alike).sum() / clear_of_hair.sum())


def _around(image: Array) -> Array:
    """The rim as one strip: up the left side, along the top, and down the right."""
    return np.concatenate([image[::-1, :_BAND], image[:_BAND].swapaxes(0, 1), image[:, -_BAND:]])
