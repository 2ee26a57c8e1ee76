"""The framing of the FFHQ data set, on which face generators are trained."""

import numpy as np

from morphset.support import geometry
from morphset.support.arrays import Array, Points


def ffhq_matrix(points68: Points, side: int) -> Array:
    """The similarity from a photo to its FFHQ square of `side` pixels."""
    left = points68[36:42].mean(axis=0)
    right = points68[42:48].mean(axis=0)
    middle, across = (left + right) / 2, right - left
    down = (points68[48] + points68[54]) / 2 - middle
    axis = across + np.array([down[1], -down[0]])
    axis *= max(2.0 * np.hypot(*across), 1.8 * np.hypot(*down)) / np.hypot(*axis)
    centre = middle + 0.1 * down
    edges = np.array([[-0.5, (side - 1) / 2], [side - 0.5, (side - 1) / 2]])
    return geometry.between(np.array([centre - axis, centre + axis]), edges)
