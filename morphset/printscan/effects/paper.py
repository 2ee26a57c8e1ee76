"""Paper is not white, ink is not black, and fibres make both uneven."""

import cv2
import numpy as np

from morphset.printscan.effects.sheet import Sheet
from morphset.support.arrays import Array
from morphset.support.compiled import kernel

_KEPT = 0.86
"""The share of white noise's deviation that cubic interpolation leaves."""


def print_on(
    sheet: Sheet, black: float, white: float, grain: float, grain_mm: float, rng: np.random.Generator
) -> Sheet:
    """`grain` is the deviation of the paper's brightness, and `grain_mm` the size of its specks."""
    height, width = sheet.light.shape[:2]
    specks = [max(2, round(side / sheet.per_mm / grain_mm)) for side in (height, width)]
    fibres = rng.standard_normal(specks, np.float32) * np.float32(grain / _KEPT) + 1
    _print_on(sheet.light, cv2.resize(fibres, (width, height), interpolation=cv2.INTER_CUBIC), black, white - black)
    return sheet


@kernel
def _print_on(light: Array, fibres: Array, black: float, span: float) -> None:
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            for channel in range(3):
                light[y, x, channel] = (np.float32(black) + np.float32(span) * light[y, x, channel]) * fibres[y, x]
