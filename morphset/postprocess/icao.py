"""Measuring a portrait against the limits for passport photos."""

import numpy as np

from morphset.faces import regions
from morphset.faces.crown import Crown
from morphset.faces.landmarks import Pose, true_pitch
from morphset.support import geometry
from morphset.support.arrays import Points, Size

MOST_PITCH = 10.0
"""The limit of 5 degrees, and 5 for the estimate: from the front, a short nose looks like a raised chin."""
LIMITS = {
    "centre_x": (0.45, 0.55),
    "centre_y": (0.30, 0.50),
    "head_width": (0.50, 0.75),
    "head_length": (0.60, 0.90),
    "crown_y": (0.008, 1.0),
    "yaw": (-5.0, 5.0),
    "pitch": (-MOST_PITCH, MOST_PITCH),
    "roll": (-8.0, 8.0),
    "eye_distance": (90.0, np.inf),
}
"""BSI TR-03121-3. Positions and head sizes are shares of the image; angles are in degrees."""
_LEAST_EYE_DISTANCE_IN_SCANS = 120.0


def measure(mesh: Points, pose: Pose, size: Size, crown: Crown | None = None) -> dict[str, float]:
    """The quantities in `LIMITS`. Where no crown was found, the eyes are taken to halve the head."""
    eyes = regions.eye_centres(mesh)
    x, y = eyes.mean(axis=0)
    chin = mesh[regions.CHIN, 1]
    top = y - (crown.height * geometry.span(eyes) if crown else chin - y)
    values = {
        "centre_x": (x + 0.5) / size[0],
        "centre_y": (y + 0.5) / size[1],
        "head_width": geometry.span(mesh[regions.EARS]) / size[0],
        "head_length": (chin - top) / size[1],
        **({"crown_y": (top + 0.5) / size[1]} if crown else {}),
        "yaw": pose.yaw,
        "pitch": true_pitch(pose.pitch),
        "roll": geometry.tilt(eyes),
        "eye_distance": geometry.span(eyes),
    }
    # Adding zero turns -0.0 into 0.0.
    return {name: round(float(value), 3) + 0.0 for name, value in values.items()}


def failures(measured: dict[str, float], scanned: bool = False) -> list[str]:
    limits = LIMITS | ({"eye_distance": (_LEAST_EYE_DISTANCE_IN_SCANS, np.inf)} if scanned else {})
    return [name for name, (low, high) in limits.items() if name in measured and not low <= measured[name] <= high]
