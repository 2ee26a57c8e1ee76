"""Mending a generator's drift in skin tone, which is worst on dark skin."""

from dataclasses import replace

import cv2
import numpy as np

from morphset.faces.face import Face
from morphset.faces.sketch import Layer
from morphset.support.arrays import Array


def match_tone(made: Face, holder: Face, hidden: Face, share: float) -> Face:
    """Bend each channel's curve so that the skin has the two people's colour, and white stays white."""
    wanted = (1 - share) * _tone(holder) + share * _tone(hidden)
    gamma = np.log(np.clip(wanted, 5, 250) / 255) / np.log(np.clip(_tone(made), 5, 250) / 255)
    curves = np.rint(255 * np.linspace(0, 1, 256)[:, None] ** gamma).astype(np.uint8)[None]
    sketch = np.dstack([cv2.LUT(np.ascontiguousarray(made.sketch[..., :3]), curves), made.sketch[..., 3:]])
    return replace(made, pixels=cv2.LUT(made.pixels, curves), sketch=sketch)


def _tone(face: Face) -> Array:
    """The median over the bare face. A mean would count the highlights, which a generator leaves out."""
    bare = face.sketch[..., [Layer.OVAL, Layer.BARE]].min(axis=2) > 200
    return np.median(face.sketch[bare, :3], axis=0) if bare.any() else face.skin
