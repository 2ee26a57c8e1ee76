"""The camera meters on the face and misses a little, and its sensor runs out of range in the highlights."""

import numpy as np

from morphset.cameras.effects.scene import LUMINANCE
from morphset.support.arrays import Array

_KNEE = 0.7
_WELL_EXPOSED = (0.12, 0.45)
"""The luminances of skin, in linear light, that the camera leaves alone."""


def metered(skin: Array) -> float:
    """The stops by which the camera corrects a very dark or very bright face: half of the way to a well exposed one."""
    luminance = max(float(skin @ LUMINANCE), 0.005)
    return float(np.log2(np.clip(luminance, *_WELL_EXPOSED) / luminance)) / 2


def expose(light: Array, stops: float) -> Array:
    """Each stop doubles the light. Above a knee the response bends, so that it nears white and never passes it."""
    light = light * np.float32(2**stops)
    excess = np.maximum(light - np.float32(_KNEE), np.float32(0))
    return light - excess * excess / (excess + np.float32(1 - _KNEE))
