"""What the effects pass along."""

from typing import NamedTuple

import cv2

from morphset.support.arrays import Array

MM_PER_INCH = 25.4


class Sheet(NamedTuple):
    light: Array
    """rows x columns x 3 float32, from 0 (full ink) to 1. An effect may write into it."""
    per_mm: float

    def blurred(self, sigma_mm: float) -> Array:
        sigma = sigma_mm * self.per_mm
        taps = 2 * int(3 * sigma + 0.5) + 1
        return cv2.GaussianBlur(self.light, (taps, taps), sigma) if taps > 1 else self.light
