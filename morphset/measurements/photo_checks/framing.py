"""Where the head is in the photo, and which way it points. Lengths are in distances between the eyes."""

import numpy as np

from morphset.faces import regions
from morphset.faces.landmarks import true_pitch
from morphset.measurements.photo_checks.view import View
from morphset.support import geometry


def yaw(view: View) -> float:
    return abs(view.pose.yaw)


def pitch(view: View) -> float:
    return true_pitch(view.pose.pitch)


def roll(view: View) -> float:
    return abs(geometry.tilt(view.eyes))


def eye_distance(view: View) -> float:
    """In pixels."""
    return view.eye_distance


def head_size(view: View) -> float:
    """As a share of the photo's height. The eyes halve the head, so hair adds nothing."""
    return float(2 * np.linalg.norm(view.mesh[regions.CHIN] - view.eyes.mean(axis=0)) / view.image.shape[0])


def margin(view: View) -> float:
    """Between the face and the nearest edge. It is negative where the face goes on beyond the photo."""
    outline = view.mesh[regions.OVAL]
    return float(min(outline.min(), (view.image.shape[1::-1] - outline).min()) / view.eye_distance)


def room_above(view: View) -> float:
    """From the eyes to the top edge. A skull reaches about 1.5 above them, and hair may be cut off."""
    return float(view.eyes[:, 1].mean() / view.eye_distance)
