"""What surrounds a face, as a thumbnail that is aligned by the eyes, and how alike two surrounds are."""

from collections.abc import Sequence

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


def surround_traits(documents: Sequence[bytes], probes: Sequence[bytes]) -> dict[str, Array]:
    """How each document's thumbnail differs from its probe's with the face blanked. NaN where either lacks the part."""
    first, second = _outside_face(documents), _outside_face(probes)
    in_both = first[:, 3] * second[:, 3]
    first, second = first[:, :3], second[:, :3]
    difference = first - second
    distance = np.abs(difference).mean(axis=1, keepdims=True)
    return {
        "surround": _mean(distance, in_both)[:, 0],
        "hair and backdrop": _mean(distance, in_both * _HAIR[_OUTSIDE_FACE])[:, 0],
        "clothes": _mean(distance, in_both * _CLOTHES[_OUTSIDE_FACE])[:, 0],
        "surround pattern": 1 - _correlation(first, second, in_both),
        "surround colour": np.abs(_mean(difference, in_both)).mean(axis=1),
    }


def _outside_face(thumbnails: Sequence[bytes]) -> Array:
    """images x channels x pixels. An image without a face reaches nowhere."""
    blank = bytes(_HEIGHT * _WIDTH * 4)
    pixels = np.frombuffer(b"".join(data or blank for data in thumbnails), np.uint8).reshape(len(thumbnails), -1, 4)
    return np.ascontiguousarray(pixels[:, _OUTSIDE_FACE].swapaxes(1, 2), np.float32)


def _mean(values: Array, shown: Array) -> Array:
    """For each image and channel, over the pixels that are shown."""
    count = shown.sum(axis=1, keepdims=True)
    return (values * shown[:, None]).sum(axis=2) / np.where(count >= _FEWEST_PIXELS, count, np.nan)


def _correlation(first: Array, second: Array, shown: Array) -> Array:
    """Exposure and white balance hardly change it."""
    first = first - _mean(first, shown)[..., None]
    second = second - _mean(second, shown)[..., None]
    spreads = _mean(first * first, shown).sum(axis=1) * _mean(second * second, shown).sum(axis=1)
    return _mean(first * second, shown).sum(axis=1) / (np.sqrt(spreads) + 1e-6)
