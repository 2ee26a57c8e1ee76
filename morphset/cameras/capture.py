"""The capture step: what a camera adds to every picture, drawn alike for both classes and too faint to see."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from morphset.support.arrays import RGB


def draw_capture(rng: np.random.Generator) -> dict[str, Any]:
    """All that one capture depends on, as JSON values for a record."""
    return {"seed": int(rng.integers(1 << 48)), "noise": round(rng.uniform(0.7, 1.1), 3)}


def capture(image: RGB, drawn: Mapping[str, Any]) -> RGB:
    noise = np.random.default_rng(drawn["seed"]).standard_normal(image.shape, np.float32)
    return np.clip(image + noise * drawn["noise"] + 0.5, 0, 255).astype(np.uint8)
