"""Measuring a portrait against the limits for passport photos."""

import numpy as np

from morphset.faces import regions
from morphset.support import geometry
from morphset.support.arrays import Points, Size

MOST_PITCH = 10.0
"""The limit of 5 degrees, and 5 for the estimate: from the front, a short nose looks like a raised chin."""
LIMITS = {
    "centre_x": (0.45, 0.55),
    "centre_y": (0.30, 0.50),
    "head_width": (0.50, 0.75),
    "head_length": (0.60, 0.90),
    "yaw": (-5.0, 5.0),
    "pitch": (-5.0, 5.0),
    "roll": (-8.0, 8.0),
    "eye_distance": (90.0, np.inf),
}
"""BSI TR-03121-3. Positions and head sizes are shares of the image; angles are in degrees."""


def measure(mesh: Points, yaw: float, pitch: float, size: Size) -> dict[str, float]:
    """The quantities in `LIMITS`. Landmarks give no crown, so the eyes are taken to halve the head."""
    eyes = regions.eye_centres(mesh)
    x, y = eyes.mean(axis=0)
    values = {
        "centre_x": (x + 0.5) / size[0],
        "centre_y": (y + 0.5) / size[1],
        "head_width": geometry.span(mesh[regions.EARS]) / size[0],
        "head_length": 2 * (mesh[regions.CHIN, 1] - y) / size[1],
        "yaw": yaw,
        "pitch": pitch,
        "roll": geometry.tilt(eyes),
        "eye_distance": geometry.span(eyes),
    }
    # Adding zero turns -0.0 into 0.0.
    return {name: round(float(value), 3) + 0.0 for name, value in values.items()}


def failures(measured: dict[str, float]) -> list[str]:
    return [name for name, (low, high) in LIMITS.items() if not low <= measured[name] <= high]
