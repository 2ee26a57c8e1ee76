"""Blur, and the traces of heavy compression."""

import cv2
import numpy as np

from morphset.measurements.photo_checks.view import UNIT, View
from morphset.support.arrays import Array

_FINE = 1.0
_COARSE = 2.0
"""Two further blurs, in pixels of the view. The first quietens noise and halftone dots."""
_DIRECTIONS = [(0, 1), (1, 0), (1, 1), (1, -1)]
_BLOCK = 8


def sharpness(view: View) -> float:
    """By what factor more blur flattens the detail around the eyes. A photo that is blurred already loses little.

    As a ratio, it depends neither on exposure nor on skin tone. The worst of four directions counts, since movement
    blurs along one.
    """
    eyes = view.grey[UNIT // 4 : UNIT * 7 // 8, UNIT // 6 : -UNIT // 6].astype(np.float32)
    fine = cv2.GaussianBlur(eyes, (0, 0), _FINE)
    coarse = cv2.GaussianBlur(eyes, (0, 0), _COARSE)
    return min(_curvature(fine, *step) / _curvature(coarse, *step) for step in _DIRECTIONS)


def _curvature(plane: Array, down: int, across: int) -> float:
    height, width = plane.shape
    ahead = plane[1 + down : height - 1 + down, 1 + across : width - 1 + across]
    behind = plane[1 - down : height - 1 - down, 1 - across : width - 1 - across]
    return cv2.norm(ahead + behind - 2 * plane[1:-1, 1:-1]) + 1e-3


def blockiness(view: View) -> float:
    """How much larger the steps are at the borders of JPEG's blocks than inside them, wherever the grid starts."""
    corners = view.eyes.mean(axis=0) + view.eye_distance * np.array([[-0.7, 0.1], [0.7, 0.9]])
    (left, top), (right, bottom) = np.clip(corners, 0, view.image.shape[1::-1]).astype(int)
    patch = view.image[top:bottom, left:right]
    if min(patch.shape[:2]) <= _BLOCK:
        return 0.0
    grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
    return min(_grid_strength(grey), _grid_strength(cv2.transpose(grey)))


def _grid_strength(grey: Array) -> float:
    steps = cv2.reduce(cv2.absdiff(grey[:, 1:], grey[:, :-1]), 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()
    by_phase = np.sort(steps[: len(steps) // _BLOCK * _BLOCK].reshape(-1, _BLOCK).mean(axis=0))
    inside = by_phase[_BLOCK // 2]
    return float((by_phase[-1] - inside) / (inside + 0.5))


def banding(view: View) -> float:
    """The share of the skin that lies in spikes of its histogram, where smooth shading gives none.

    Compression leaves only a few levels, and still shows in this way after the photo was resized or turned.
    """
    counts = view.skin_levels[1:-1]
    smooth = np.convolve(counts, np.ones(9) / 9, "same")
    return float(np.maximum(counts - smooth, 0).sum() / max(view.skin_levels.sum(), 1))
