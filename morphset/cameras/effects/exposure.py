"""The camera's automatic exposure misses, and its sensor runs out of range in the highlights."""

import numpy as np

from morphset.support.arrays import Array

_KNEE = 0.7


def expose(light: Array, stops: float) -> Array:
    """Each stop doubles the light. Above a knee the response bends, so that it nears white and never passes it."""
    light = light * np.float32(2**stops)
    excess = np.maximum(light - np.float32(_KNEE), np.float32(0))
    return light - excess * excess / (excess + np.float32(1 - _KNEE))
