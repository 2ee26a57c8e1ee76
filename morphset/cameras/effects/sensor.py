"""The sensor's noise: photons arrive at random, and reading them out adds a little more."""

import cv2
import numpy as np

from morphset.support.arrays import Array

MIDDLE_GREY = 0.18
_READ_SHARE = 0.05
"""The share of the variance at middle grey that is there in the dark too."""
_COLOUR_SHARE = 0.6
"""The deviation of each channel's own noise, against that of the noise common to all three."""


def add_noise(light: Array, deviation: float, rng: np.random.Generator) -> Array:
    """`deviation` is a share of the light at middle grey. The variance grows in proportion to the light."""
    height, width = light.shape[:2]
    common = rng.standard_normal((height, width), np.float32)
    # A colour sensor has one red and one blue cell in four, so its colour noise is twice as coarse.
    coarse = rng.standard_normal((height // 2, width // 2, 3), np.float32)
    colour = cv2.resize(coarse * np.float32(_COLOUR_SHARE), (width, height), interpolation=cv2.INTER_NEAREST)
    noise = colour + cv2.merge([common] * 3)
    variance = light * np.float32((1 - _READ_SHARE) / MIDDLE_GREY) + np.float32(_READ_SHARE)
    scale = np.float32(deviation * MIDDLE_GREY / np.hypot(1, _COLOUR_SHARE))
    return light + noise * np.sqrt(np.maximum(variance, np.float32(0))) * scale
