"""Specks on the print and on the glass."""

import numpy as np

from morphset.printscan.effects.sheet import Sheet
from morphset.support.arrays import Array

_RADIUS_MM = (0.03, 0.09)


def sprinkle(sheet: Sheet, per_cm2: float, rng: np.random.Generator) -> Sheet:
    height, width = sheet.light.shape[:2]
    for _ in range(rng.poisson(per_cm2 * height * width / sheet.per_mm**2 / 100)):
        y, x = rng.uniform(0, (height - 1, width - 1))
        radius = rng.uniform(*_RADIUS_MM) * sheet.per_mm
        tone = rng.choice([0.15, 0.9])
        rows = _pixels_near(y, 3 * radius, height)
        columns = _pixels_near(x, 3 * radius, width)
        cover = 0.8 * np.exp(-((rows[:, None] - y) ** 2 + (columns - x) ** 2) / radius**2)
        patch = sheet.light[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        patch += cover[..., None] * (tone - patch)
    return sheet


def _pixels_near(centre: float, reach: float, side: int) -> Array:
    return np.arange(max(0, int(centre - reach)), min(side, int(centre + reach) + 2))
