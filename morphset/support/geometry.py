"""Similarity transforms, as 2 x 3 matrices.

To find one, points are taken as complex numbers: multiplying by `turn` rotates and scales them, and adding shifts them.
"""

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
    source_start, source_end = (complex(x, y) for x, y in source.tolist())
    target_start, target_end = (complex(x, y) for x, y in target.tolist())
    turn = (target_end - target_start) / (source_end - source_start)
    return _matrix(turn, shift=target_start - turn * source_start)


def fit(source: Points, target: Points) -> Array:
    """The least-squares similarity between two sets of points."""
    before = _as_complex(source)
    after = _as_complex(target)
    centred = before - before.mean()
    turn = np.vdot(centred, after) / np.vdot(centred, centred)
    return _matrix(turn, shift=after.mean() - turn * before.mean())


def _as_complex(points: Points) -> Array:
    return points[:, 0].astype(float) + 1j * points[:, 1]


def _matrix(turn: complex, shift: complex) -> Array:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def scale_of(matrix: Array) -> float:
    return math.hypot(matrix[0, 0], matrix[1, 0])


def span(pair: Points) -> float:
    return math.dist(*pair[:2].tolist())


def tilt(pair: Points) -> float:
    """Degrees from the horizontal of the line through two points."""
    dx, dy = pair[1] - pair[0]
    return math.degrees(math.atan2(dy, dx))


def reduce(image: RGB, factor: int) -> RGB:
    """Average blocks of pixels. A point p moves to `reduced_points(p, factor)`."""
    if factor == 1:
        return image
    height = max(1, image.shape[0] // factor)
    width = max(1, image.shape[1] // factor)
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


def cut_out_part(image: RGB, matrix: Array, size: Size) -> RGB:
    """As `cut_out`, but quicker where the result shows a small part of the image, since it reduces only that."""
    width, height = size
    corners = apply(invert(matrix), np.array([[-1, -1], [width, -1], [-1, height], [width, height]]))
    last = np.array(image.shape[1::-1]) - 1
    left, top = start = np.clip(corners.min(axis=0), 0, last).astype(int)
    right, bottom = np.clip(corners.max(axis=0), 0, last).astype(int)
    moved = np.column_stack([matrix[:, :2], apply(matrix, start)])
    return cut_out(image[top : bottom + 1, left : right + 1], moved, size)


def shrink(image: RGB, size: Size) -> RGB:
    """A thumbnail in which each pixel is the mean of 16 samples. It takes the same time for a photo of any size."""
    sampled = cv2.resize(image, (4 * size[0], 4 * size[1]), interpolation=cv2.INTER_NEAREST_EXACT)
    return reduce(sampled, 4)
