"""A photo as the losses see it: in the generator's framing, with its features and its identity."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from torch import Tensor

from morphset.faces import regions
from morphset.faces.face import Face
from morphset.morphers.gan.alignment import ffhq_matrix
from morphset.morphers.gan.generator import PREVIEW, Window, constant
from morphset.morphers.gan.losses import identity, looks
from morphset.support import geometry
from morphset.support.arrays import Points


@dataclass(frozen=True)
class Target:
    image: Tensor
    weight: Tensor
    """Highest on the face, low on hair and background, which retouching takes from the photo anyway."""
    points: Points
    mesh: Points
    embedding: Tensor

    @classmethod
    def of(cls, face: Face) -> "Target":
        matrix = ffhq_matrix(face.landmarks.points68, PREVIEW)
        double = 2 * PREVIEW
        crop = geometry.cut_out(face.pixels, ffhq_matrix(face.landmarks.points68, double), (double, double))
        image = constant(geometry.reduce(crop, 2).transpose(2, 0, 1)[None] / 127.5 - 1)
        oval = np.zeros((PREVIEW, PREVIEW), np.float32)
        mesh = geometry.apply(matrix, face.landmarks.mesh)
        cv2.fillPoly(oval, [mesh[regions.OVAL].astype(np.int32)], 1.0)
        weight = cv2.GaussianBlur(cv2.dilate(oval, np.ones((13, 13))), (0, 0), 5) + 0.1
        points = geometry.apply(matrix, face.landmarks.detection.points)
        return cls(image, constant(weight[None, None] / weight.mean()), points, mesh, identity()(image, points))

    def within(self, window: Window) -> "Target":
        rows, columns = window
        corner = np.array([columns.start, rows.start])
        image, weight = self.image[..., rows, columns], self.weight[..., rows, columns]
        return Target(image, weight, self.points - corner, self.mesh - corner, self.embedding)

    @cached_property
    def features(self) -> list[Tensor]:
        return looks()(self.image)
