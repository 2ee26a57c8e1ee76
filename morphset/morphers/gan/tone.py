"""Mending a generator's drift in skin tone, which is worst on dark skin."""

from dataclasses import replace

import cv2
import numpy as np

from morphset.faces.face import Face


def match_tone(made: Face, holder: Face, hidden: Face, share: float) -> Face:
    """Bend each channel's curve so that the skin has the two people's colour, and white stays white."""
    wanted = (1 - share) * holder.skin + share * hidden.skin
    have, want = (np.log(np.clip(colour, 5, 250) / 255) for colour in (made.skin, wanted))
    curves = np.rint(255 * np.linspace(0, 1, 256)[:, None] ** (want / have)).astype(np.uint8)[None]
    sketch = np.dstack([cv2.LUT(np.ascontiguousarray(made.sketch[..., :3]), curves), made.sketch[..., 3:]])
    return replace(made, pixels=cv2.LUT(made.pixels, curves), sketch=sketch)
