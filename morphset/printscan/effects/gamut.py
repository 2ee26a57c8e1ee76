"""Inks reach fewer colours than a screen, and every printer has its own tone curve."""

import cv2
import numpy as np

from morphset.support.arrays import RGB

_LUMA = np.array([0.299, 0.587, 0.114])


def limit(image: RGB, saturation: float, gamma: float, cast: float) -> RGB:
    """A positive `cast` is warm: it lightens red and darkens blue."""
    duller = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) * _LUMA)
    curves = np.linspace(0, 1, 256)[:, None] ** (gamma * (1 + cast * np.array([-1, 0, 1])))
    return cv2.LUT(duller, np.rint(255 * curves).astype(np.uint8)[None])
