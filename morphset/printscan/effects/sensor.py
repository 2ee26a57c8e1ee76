"""The sensor's noise: some in the dark, and more with more light."""

import numpy as np

from morphset.printscan.effects.noise import normal
from morphset.printscan.effects.sheet import Sheet
from morphset.support.arrays import Array
from morphset.support.compiled import kernel


def expose(sheet: Sheet, deviation: float, rng: np.random.Generator) -> Sheet:
    """`deviation` holds at middle grey."""
    _expose(sheet.light.reshape(-1), np.float32(deviation), rng.integers(1 << 32))
    return sheet


@kernel
def _expose(light: Array, deviation: float, seed: int) -> None:
    for i in range(len(light)):
        light[i] += deviation * np.sqrt(np.float32(0.5) + abs(light[i])) * normal(seed, i)
