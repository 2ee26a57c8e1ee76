"""What surrounds a face, as a thumbnail that is aligned by the eyes, and how alike two surrounds are."""

import cv2
import numpy as np

from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

_WIDTH, _HEIGHT = 22, 28
_EYE_DISTANCE = 6
_BETWEEN_EYES = np.array([10.5, 12.0])
_OVERSAMPLING = 4
_FEWEST_PIXELS = 20

_ROWS, _COLUMNS = np.mgrid[:_HEIGHT, :_WIDTH]
_ACROSS = ((_COLUMNS - _BETWEEN_EYES[0]) / _EYE_DISTANCE).ravel()
_DOWN = ((_ROWS - _BETWEEN_EYES[1]) / _EYE_DISTANCE).ravel()
_OUTSIDE_FACE = (_ACROSS / 1.2) ** 2 + ((_DOWN - 0.4) / 1.6) ** 2 > 1
_HAIR = _OUTSIDE_FACE & (_DOWN < 0.8)
_CLOTHES = _OUTSIDE_FACE & (_DOWN > 1.5)


def thumbnail(image: RGB, eyes: Points) -> bytes:
    """RGB, and a fourth channel that is 1 where the image reaches."""
    half = np.array([_EYE_DISTANCE / 2, 0])
    target = np.array([_BETWEEN_EYES - half, _BETWEEN_EYES + half])
    to_large = geometry.between(eyes, (target + 0.5) * _OVERSAMPLING - 0.5)
    large = geometry.cut_out(image, to_large, (_WIDTH * _OVERSAMPLING, _HEIGHT * _OVERSAMPLING))
    colours = cv2.resize(large, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    places = geometry.apply(geometry.between(target, eyes), np.column_stack([_COLUMNS.ravel(), _ROWS.ravel()]))
    reached = ((places >= 0) & (places < image.shape[1::-1])).all(axis=1)
    return np.column_stack([colours, reached]).astype(np.uint8).tobytes()


def surround_traits(document: bytes, probe: bytes) -> dict[str, float]:
    """How two thumbnails differ with the face blanked. A part that either image lacks is left out."""
    first, second = (np.frombuffer(data, np.uint8).reshape(-1, 4).astype(np.float32) for data in (document, probe))
    in_both = (first[:, 3] > 0) & (second[:, 3] > 0)
    traits = {}
    for name, part in (("surround", _OUTSIDE_FACE), ("hair and backdrop", _HAIR), ("clothes", _CLOTHES)):
        shown = part & in_both
        if shown.sum() >= _FEWEST_PIXELS:
            traits[name] = float(np.abs(first[shown, :3] - second[shown, :3]).mean())
    if "surround" in traits:
        shown = _OUTSIDE_FACE & in_both
        traits["surround pattern"] = 1 - _correlation(first[shown, :3], second[shown, :3])
        traits["surround colour"] = float(np.abs((first[shown, :3] - second[shown, :3]).mean(axis=0)).mean())
    return traits


def _correlation(first: Array, second: Array) -> float:
    """Exposure and white balance hardly change it."""
    first = first - first.mean(axis=0)
    second = second - second.mean(axis=0)
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))
