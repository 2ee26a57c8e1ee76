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
from morphset.rendering.render import render
from morphset.support import geometry
from morphset.support.arrays import RGB

_WIDTH, _CAPTION, _COLUMNS = 400, 34, 4


def explain(blend: Blend, hidden: Face, steps: Collection[str]) -> RGB:
    frame = blend.frame
    aligned, mix = retouch(blend, steps)
    nodes = (mix[..., OTHER] / max(mix[..., OTHER].max(), 1e-6) * 255).astype(np.uint8)
    share = cv2.resize(nodes, None, fx=frame.cell, fy=frame.cell)[: frame.size[1], : frame.size[0]]
    panels = {
        "holder": _with_mesh(blend.holder, blend),
        "hidden identity": _with_mesh(hidden, blend),
        "holder, warped": render(aligned, aligned.holder_only()),
        "generated face" if blend.generated else "hidden identity, warped": finish(
            replace(aligned, texture=1.0), False
        ),
        "blended": finish(blend, False),
        "weight of the other's detail": cv2.applyColorMap(share, cv2.COLORMAP_VIRIDIS)[..., ::-1],
        "spliced": finish(blend, ["hair"]),
        "retouched": render(aligned, mix),
    }
    tiles = [tile(image, caption) for caption, image in panels.items()]
    return np.vstack([np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)])


def _with_mesh(face: Face, blend: Blend) -> RGB:
    image = finish(Blend.of_one(face, blend.frame), False)
    points = geometry.apply(blend.frame.place(face), face.landmarks.mesh if face.template is None else face.template)
    lines = cv2.polylines(
        image.copy(), list(np.rint(points[triangulate(points)]).astype(np.int32)), True, (255,) * 3, 1, cv2.LINE_AA
    )
    return cv2.addWeighted(image, 0.6, lines, 0.4, 0)


def tile(image: RGB, caption: str) -> RGB:
    small = cv2.resize(image, (_WIDTH, round(_WIDTH * image.shape[0] / image.shape[1])), interpolation=cv2.INTER_AREA)
    framed = cv2.copyMakeBorder(small, _CAPTION, 4, 4, 4, cv2.BORDER_CONSTANT, value=(255,) * 3)
    return cv2.putText(framed, caption, (6, _CAPTION - 10), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (30,) * 3, 1, cv2.LINE_AA)
