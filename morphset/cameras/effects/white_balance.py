"""The camera misjudges the colour of the hall's mixed light."""

import cv2
import numpy as np

from morphset.cameras.effects.scene import LUMINANCE
from morphset.support.arrays import Array


def misbalance(light: Array, warmth: float, tint: float) -> Array:
    """`warmth` is in stops of red over blue, `tint` in stops of green over both. Grey keeps its luminance."""
    gains = 2.0 ** np.array([warmth / 2, tint, -warmth / 2])
    return cv2.transform(light, np.diag(gains / (gains @ LUMINANCE)))
