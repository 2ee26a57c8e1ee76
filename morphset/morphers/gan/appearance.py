"""What can be measured of a generated face, to steer the generator by."""

import cv2
import numpy as np

from morphset.faces import regions
from morphset.faces.face import Landmarks
from morphset.support import geometry
from morphset.support.arrays import RGB

_EYES = np.array([[96.0, 120.0], [160.0, 120.0]])


def appearance(image: RGB, marks: Landmarks) -> dict[str, float]:
    """Lengths are in inter-eye distances."""
    matrix = geometry.between(regions.eye_centres(marks.mesh), _EYES)
    mesh = geometry.apply(matrix, marks.mesh) / geometry.span(_EYES)
    grey = np.log(cv2.cvtColor(geometry.cut_out(image, matrix, (256, 256)), cv2.COLOR_RGB2GRAY) + 10.0)
    corners = cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA)[1:9, [0, 15]].reshape(-1, 3) / 255
    values = {
        "yaw": marks.yaw,
        "pitch": marks.pitch,
        "smile": (mesh[[0, 17], 1].mean() - mesh[[61, 291], 1].mean()) + geometry.span(mesh[[61, 291]]),
        "open_mouth": geometry.span(mesh[[13, 14]]),
        "open_eyes": (geometry.span(mesh[[159, 145]]) + geometry.span(mesh[[386, 374]])) / 2,
        "side_light": grey[135:165, 80:105].mean() - grey[135:165, 151:176].mean(),
        "complexion": grey[135:165, 80:176].mean(),
        "glasses": np.log(np.abs(np.diff(grey[106:130, 122:134].mean(axis=1))).max() + 0.01),
        "backdrop": corners.mean(),
        "clutter": corners.std(axis=0).mean(),
    }
    return {name: float(value) for name, value in values.items()}
