"""The traveller moves while the shutter is open."""

import math

import cv2
import numpy as np

from morphset.support.arrays import Array

_MOMENTS = 33


def smear(light: Array, length: float, angle: float) -> Array:
    """The mean over a straight path of `length` pixels, at `angle` degrees from the horizontal."""
    reach = math.ceil(length / 2)
    steps = np.arange(-reach, reach + 1)
    path = np.linspace(-length / 2, length / 2, _MOMENTS)[:, None]
    # At each moment the point lies between pixels, and is shared among the nearest four.
    across = np.maximum(1 - np.abs(steps - path * math.cos(math.radians(angle))), 0)
    down = np.maximum(1 - np.abs(steps - path * math.sin(math.radians(angle))), 0)
    trail = (down.T @ across / _MOMENTS).astype(np.float32)
    return cv2.filter2D(light, -1, trail, borderType=cv2.BORDER_REPLICATE)
