"""Ink spreads in the paper, which softens dots and darkens the middle tones."""

from morphset.printscan.effects.sheet import Sheet
from morphset.support.arrays import Array
from morphset.support.compiled import kernel


def spread(sheet: Sheet, sigma_mm: float, gain: float) -> Sheet:
    """`gain` is the coverage that is added at a tone of one half."""
    light = sheet.blurred(sigma_mm)
    _darken(light.reshape(-1), 4 * gain)
    return sheet._replace(light=light)


@kernel
def _darken(light: Array, factor: float) -> None:
    for i in range(len(light)):
        light[i] -= factor * light[i] * (1 - light[i])
