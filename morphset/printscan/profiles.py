"""Printer and scanner profiles. The ranges come from textbooks; none is calibrated on a real device."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, field_validator

from morphset.support.errors import MorphsetError, unknown
from morphset.support.settings import Settings, as_list, as_range, folded

FERRARA = "ferrara"


def _within(least: float, most: float) -> AfterValidator:
    def check(ends: tuple[float, float]) -> tuple[float, float]:
        if not least <= ends[0] <= ends[1] <= most:
            raise ValueError(f"give a number or [low, high], from {least} to {most}")
        return ends

    return AfterValidator(check)


Range = Annotated[tuple[float, float], as_range]


class Profile(Settings):
    """Each image draws every range once. The defaults are a photo lab's print."""

    saturation: Annotated[Range, _within(0, 1.5)] = (0.88, 1.0)
    gamma: Annotated[Range, _within(0.3, 3)] = (0.92, 1.08)
    cast: Annotated[Range, _within(-0.2, 0.2)] = (-0.02, 0.02)
    ink_black: Annotated[Range, _within(0, 0.5)] = (0.03, 0.07)
    paper_white: Annotated[Range, _within(0.5, 1)] = (0.95, 0.99)
    halftone: Annotated[Literal["none", "screen", "diffusion"], folded] = "none"
    screen_lpi: Annotated[Range, _within(40, 200)] = (133.0, 150.0)
    dot_gain: Annotated[Range, _within(0, 0.25)] = (0.0, 0.0)
    spread_mm: Annotated[Range, _within(0, 0.3)] = (0.02, 0.035)
    grain: Annotated[Range, _within(0, 0.2)] = (0.004, 0.008)
    grain_mm: Annotated[Range, _within(0.04, 1)] = (0.07, 0.11)
    skew_degrees: Annotated[Range, _within(-5, 5)] = (-0.5, 0.5)
    offset_x_mm: Annotated[Range, _within(-2, 2)] = (-0.2, 0.2)
    offset_y_mm: Annotated[Range, _within(-2, 2)] = (-0.2, 0.2)
    optics_mm: Annotated[Range, _within(0, 0.3)] = (0.02, 0.035)
    dpi: Annotated[list[Literal[300, 600]], as_list] = [300, 600]
    noise: Annotated[Range, _within(0, 0.1)] = (0.004, 0.01)
    sharpening: Annotated[Range, _within(0, 3)] = (0.2, 0.7)
    sharpening_mm: Annotated[Range, _within(0.02, 0.5)] = (0.06, 0.09)
    dust_per_cm2: Annotated[Range, _within(0, 20)] = (0.0, 0.3)

    @field_validator("dpi")
    @classmethod
    def _not_empty(cls, values: list[int]) -> list[int]:
        if not values:
            raise ValueError("give 300, 600 or both")
        return values

    def draw(self, rng: np.random.Generator) -> dict[str, Any]:
        drawn: dict[str, Any] = {}
        for name, value in self:
            if isinstance(value, tuple):
                drawn[name] = round(float(rng.uniform(*value)), 4)
            elif isinstance(value, list):
                drawn[name] = value[rng.integers(len(value))]
            else:
                drawn[name] = value
        return drawn


BUILT_IN = {
    "photo-lab": Profile(),
    "inkjet": Profile(
        saturation=(0.82, 0.95),
        ink_black=(0.05, 0.1),
        halftone="diffusion",
        dot_gain=(0.02, 0.06),
        spread_mm=(0.025, 0.04),
        grain=(0.006, 0.014),
    ),
    "laser": Profile(
        saturation=(0.8, 0.92),
        ink_black=(0.07, 0.12),
        paper_white=(0.93, 0.97),
        halftone="screen",
        dot_gain=(0.02, 0.06),
        spread_mm=(0.025, 0.035),
        grain=(0.01, 0.02),
        grain_mm=(0.1, 0.18),
        optics_mm=(0.035, 0.05),
        sharpening=(0.0, 0.3),
    ),
}


def draw_parameters(name: str, rng: np.random.Generator, custom: dict[str, Profile] | None = None) -> dict[str, Any]:
    """All that `print_and_scan` needs, as it is recorded."""
    profiles = BUILT_IN | (custom or {})
    if name != FERRARA and name not in profiles:
        raise MorphsetError(unknown("print-scan profile", name, [FERRARA, *profiles]))
    drawn = {} if name == FERRARA else profiles[name].draw(rng)
    return {"profile": name, "seed": int(rng.integers(1 << 48)), **drawn}
