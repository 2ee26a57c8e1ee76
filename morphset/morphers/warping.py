"""The methods that need nothing but landmarks."""

import numpy as np

from morphset.faces import regions
from morphset.faces.face import Face
from morphset.morphers.base import Morpher, Request, WarpingMorpher
from morphset.rendering.blend import Blend
from morphset.support.arrays import Points
from morphset.support.errors import MorphsetError


class LandmarkMorpher(WarpingMorpher):
    """MediaPipe's dense mesh, or the templates that both faces were opened with."""

    def points(self, holder: Face, hidden: Face) -> tuple[Points, Points]:
        a, b = holder.template, hidden.template
        if a is None and b is None:
            return holder.landmarks.mesh[: regions.FACE_POINTS], hidden.landmarks.mesh[: regions.FACE_POINTS]
        if a is None or b is None or len(a) != len(b):
            count_a = 0 if a is None else len(a)
            count_b = 0 if b is None else len(b)
            raise MorphsetError(f"both faces need templates with the same points; these have {count_a} and {count_b}")
        return a, b


class OpenCVMorpher(WarpingMorpher):
    """The classic morph: Delaunay triangles on dlib's 68 points."""

    def points(self, holder: Face, hidden: Face) -> tuple[Points, Points]:
        return holder.landmarks.points68, hidden.landmarks.points68


class AverageMorpher(Morpher):
    """The mean of the two photos with their eyes aligned, and no warp."""

    symmetric = True
    easy = True

    def blend(self, holder: Face, hidden: Face, request: Request) -> Blend:
        field = np.zeros((*request.frame.grid, 2), np.float32)
        return Blend(request.frame, holder, hidden, field, shape=request.shape, texture=request.texture)
