"""Where the network looks: small patches around the eyes, nose and mouth, which is where two faces fail to meet."""

import cv2
import numpy as np

from morphset.rendering.frame import Framing, frame_for
from morphset.support.arrays import RGB, Array

CROP = 384
FRAMING: Framing = "face"
SIDE = 96
_CENTRES = np.array([(-0.5, -0.1), (0.5, -0.1), (0.0, 0.55), (0.0, 1.1), (-0.5, 0.6), (0.5, 0.6), (0.0, -0.1)])
"""From between the eyes, in inter-eye distances: both eyes, the nose, the mouth, both cheeks, the bridge."""
_SHARES = np.array([3, 3, 2, 2, 1, 1, 1]) / 13
"""How often training looks at each."""
_JITTER = 0.12
_STRETCH = 0.12
"""How far a patch may be turned, sheared and stretched, which makes a few people harder to learn by heart."""
_FRAME = frame_for((CROP, CROP), FRAMING)


def corners(centres: Array = _CENTRES) -> list[list[int]]:
    """The (left, top) of each patch in the crop."""
    pixels = _FRAME.eyes.mean(axis=0) + centres * _FRAME.eye_distance - SIDE / 2
    return np.clip(np.rint(pixels), 0, CROP - SIDE).astype(int).tolist()


def random_patches(images: list[RGB], count: int, rng: np.random.Generator) -> Array:
    """count x images x SIDE x SIDE x 3. Each image is cut at the same places, and mirrored alike."""
    chosen = rng.choice(len(_CENTRES), count, replace=False, p=_SHARES)
    patches = []
    for left, top in corners(_CENTRES[chosen] + rng.uniform(-_JITTER, _JITTER, (count, 2))):
        if rng.random() < 0.5:
            cut = np.stack([image[top : top + SIDE, left : left + SIDE] for image in images])
        else:
            cut = _distorted(images, left, top, rng)
        patches.append(cut[:, :, ::-1] if rng.random() < 0.5 else cut)
    return np.stack(patches)


def _distorted(images: list[RGB], left: int, top: int, rng: np.random.Generator) -> Array:
    linear = np.eye(2) + rng.uniform(-_STRETCH, _STRETCH, (2, 2))
    middle = np.full(2, SIDE / 2)
    to_image = np.column_stack([linear, middle + np.array([left, top]) - linear @ middle])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.stack([cv2.warpAffine(image, to_image, (SIDE, SIDE), flags=flags) for image in images])
