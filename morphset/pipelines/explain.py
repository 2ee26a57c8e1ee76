"""One picture of a morph's stages."""

from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from morphset.faces.face import Face
from morphset.morphers.field import triangulate
from morphset.pipelines.single_image import finish
from morphset.postprocess.retouch.steps import retouch
from morphset.rendering.blend import OTHER, Blend
from morphset.rendering.frame import Frame
from morphset.rendering.render import render
from morphset.support import geometry
from morphset.support.arrays import RGB, Array

_WIDTH = 400
_CAPTION = 34
_COLUMNS = 4
_WHITE = (255, 255, 255)
_INK = (30, 30, 30)


def explain(blend: Blend, hidden: Face, steps: Collection[str]) -> RGB:
    tiles = [tile(image, caption) for caption, image in stages(blend, hidden, steps).items()]
    rows = [np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)]
    return np.vstack(rows)


def stages(blend: Blend, hidden: Face, steps: Collection[str]) -> dict[str, RGB]:
    """The image of each stage, by its caption."""
    aligned, mix = retouch(blend, steps)
    other = "generated face" if blend.generated else "hidden identity, warped"
    return {
        "holder": _with_mesh(blend.holder, blend.frame),
        "hidden identity": _with_mesh(hidden, blend.frame),
        "holder, warped": render(aligned, aligned.holder_only()),
        other: finish(replace(aligned, texture=1.0), retouch=False),
        "blended": finish(blend, retouch=False),
        "weight of the other's detail": _heat_map(mix[..., OTHER], blend.frame),
        "spliced": finish(blend, retouch=["hair"]),
        "retouched": finish(blend, steps),
    }


def _with_mesh(face: Face, frame: Frame) -> RGB:
    image = finish(Blend.of_one(face, frame), retouch=False)
    landmarks = face.landmarks.mesh if face.template is None else face.template
    points = geometry.apply(frame.place(face), landmarks)
    triangles = list(np.rint(points[triangulate(points)]).astype(np.int32))
    lined = cv2.polylines(image.copy(), triangles, isClosed=True, color=_WHITE, thickness=1, lineType=cv2.LINE_AA)
    return cv2.addWeighted(image, 0.6, lined, 0.4, 0)


def _heat_map(weights: Array, frame: Frame) -> RGB:
    width, height = frame.size
    nodes = (weights / max(weights.max(), 1e-6) * 255).astype(np.uint8)
    pixels = cv2.resize(nodes, None, fx=frame.cell, fy=frame.cell)[:height, :width]
    return cv2.cvtColor(cv2.applyColorMap(pixels, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)


def tile(image: RGB, caption: str) -> RGB:
    small = cv2.resize(image, (_WIDTH, round(_WIDTH * image.shape[0] / image.shape[1])), interpolation=cv2.INTER_AREA)
    framed = cv2.copyMakeBorder(small, _CAPTION, 4, 4, 4, cv2.BORDER_CONSTANT, value=_WHITE)
    return cv2.putText(framed, caption, (6, _CAPTION - 10), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _INK, 1, cv2.LINE_AA)
