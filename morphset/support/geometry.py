"""Similarity transforms, as 2 x 3 matrices."""

import math

import cv2
import numpy as np

from morphset.support.arrays import RGB, Array, Points, Size


def apply(matrix: Array, points: Points) -> Points:
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: Array) -> Array:
    return cv2.invertAffineTransform(matrix)


def between(source: Points, target: Points) -> Array:
    """The similarity that takes two points onto two others."""
    (a, b), (c, d) = ([complex(x, y) for x, y in pair.tolist()] for pair in (source, target))
    turn = (d - c) / (b - a)
    return _matrix(turn, c - turn * a)


def fit(source: Points, target: Points) -> Array:
    """The least-squares similarity between two sets of points."""
    s, t = (points[:, 0].astype(float) + 1j * points[:, 1] for points in (source, target))
    centred = s - s.mean()
    turn = np.vdot(centred, t) / np.vdot(centred, centred)
    return _matrix(turn, t.mean() - turn * s.mean())


def _matrix(turn: complex, shift: complex) -> Array:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def scale_of(matrix: Array) -> float:
    return math.hypot(matrix[0, 0], matrix[1, 0])


def span(pair: Points) -> float:
    return math.dist(pair[0], pair[1])


def tilt(pair: Points) -> float:
    """Degrees from the horizontal of the line through two points."""
    dx, dy = pair[1] - pair[0]
    return math.degrees(math.atan2(dy, dx))


def reduce(image: RGB, factor: int) -> RGB:
    """Average blocks of pixels. A point p moves to `reduced_points(p, factor)`."""
    if factor == 1:
        return image
    height, width = (max(1, side // factor) for side in image.shape[:2])
    whole = image[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def reduced_points(points: Points, factor: int) -> Points:
    return (points + 0.5) / factor - 0.5


def cut_out(image: RGB, matrix: Array, size: Size) -> RGB:
    """The image under a similarity, without aliasing when it shrinks. For analysis, not for output."""
    factor = max(1, int(1 / scale_of(matrix)))
    shifted = matrix[:, 2] + matrix[:, :2].sum(axis=1) * (factor - 1) / 2
    adjusted = np.column_stack([matrix[:, :2] * factor, shifted])
    return cv2.warpAffine(reduce(image, factor), adjusted, size, borderMode=cv2.BORDER_REPLICATE)
