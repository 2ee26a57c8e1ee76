"""Finding the latent of a photo, and pulling a morph's latent towards both identities."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from morphset.faces import regions
from morphset.faces.face import Face
from morphset.morphers.gan.alignment import ffhq_matrix
from morphset.morphers.gan.generator import PREVIEW, WHOLE, Generator, Window, constant, one_thread
from morphset.morphers.gan.losses import identity, looks
from morphset.support import geometry
from morphset.support.arrays import Array, Points
from morphset.support.seeds import generator as seeded

_FACE = slice(48, 248), slice(44, 212)
_PLAN = [WHOLE] * 3 + [_FACE] * 24
"""The window of each step. Drawing the face alone takes half the time."""
_REFINING_PLAN = [_FACE] * 15
_RATE = 0.1
_PIXELS = 2.5
_LOOKS = 1.0
_IDENTITY = 0.5
_PRIOR = 0.3
"""These four weigh the parts of the loss."""


@cache
@one_thread
def centre_and_spread(generator: Generator) -> tuple[Tensor, Tensor]:
    """The mean of W, and how far faces lie from it in each coordinate."""
    styles = generator.styles(constant(seeded("W").standard_normal((4096, 512), np.float32)))
    return styles.mean(0), styles.var(0).mean().sqrt()


@dataclass(frozen=True)
class Target:
    image: Tensor
    weight: Tensor
    """Highest on the face, low on hair and background, which retouching takes from the photo anyway."""
    points: Points
    embedding: Tensor

    @classmethod
    def of(cls, face: Face) -> "Target":
        matrix = ffhq_matrix(face.landmarks.points68, PREVIEW)
        double = 2 * PREVIEW
        crop = geometry.cut_out(face.pixels, ffhq_matrix(face.landmarks.points68, double), (double, double))
        image = constant(geometry.reduce(crop, 2).transpose(2, 0, 1)[None] / 127.5 - 1)
        oval = np.zeros((PREVIEW, PREVIEW), np.float32)
        cv2.fillPoly(oval, [geometry.apply(matrix, face.landmarks.mesh[regions.OVAL]).astype(np.int32)], 1.0)
        weight = cv2.GaussianBlur(cv2.dilate(oval, np.ones((13, 13))), (0, 0), 5) + 0.1
        points = geometry.apply(matrix, face.landmarks.detection.points)
        return cls(image, constant(weight[None, None] / weight.mean()), points, identity()(image, points))

    def within(self, window: Window) -> "Target":
        rows, columns = window
        points = self.points - (columns.start, rows.start)
        return Target(self.image[..., rows, columns], self.weight[..., rows, columns], points, self.embedding)

    @cached_property
    def features(self) -> list[Tensor]:
        return looks()(self.image)


@one_thread
def invert(generator: Generator, face: Face) -> Array:
    whole = Target.of(face)
    face_alone = whole.within(_FACE)
    # An error shows by its ratio to the skin's own level, or dark skin would be left to drift.
    level = (whole.weight * (whole.image + 1)).mean().clamp(min=0.4)

    def loss(image: Tensor, window: Window) -> Tensor:
        target = whole if window == WHOLE else face_alone
        pixels = (target.weight * ((image - target.image) / level).square()).mean()
        likeness = identity()(image, target.points) @ target.embedding
        unlike = _feature_distance(image, target.features, target.weight)
        return (_PIXELS * pixels + _LOOKS * unlike) / target.weight.mean() + _IDENTITY * (1 - likeness)

    centre, _ = centre_and_spread(generator)
    start = centre.expand(generator.slots, -1)
    return _descend(generator, start, loss, _PLAN, _RATE).cpu().numpy()


@one_thread
def refine(generator: Generator, start: Tensor, holder: Face, hidden: Face, alpha: float) -> Tensor:
    """As in MIPGAN: match both identities by their shares, keep the two in balance, and resemble both."""
    a = Target.of(holder).within(_FACE)
    b = Target.of(hidden).within(_FACE)
    points = a.points + alpha * (b.points - a.points)
    weight = torch.lerp(a.weight, b.weight, alpha)
    wanted = functional.normalize(torch.lerp(a.embedding, b.embedding, alpha), dim=0)
    features = [torch.lerp(x, y, alpha) for x, y in zip(a.features, b.features, strict=True)]
    with torch.no_grad():
        before = generator.preview(start, _FACE)

    def loss(image: Tensor, _: Window) -> Tensor:
        embedding = identity()(image, points)
        imbalance = ((embedding - wanted) @ (a.embedding - b.embedding)).square()
        moved = (weight * (image - before).square()).mean()
        staying = _PIXELS * moved + _LOOKS / 2 * _feature_distance(image, features, weight)
        return 1 - embedding @ wanted + imbalance + staying / weight.mean()

    return _descend(generator, start, loss, _REFINING_PLAN, _RATE / 2)


def _feature_distance(image: Tensor, wanted: list[Tensor], weight: Tensor) -> Tensor:
    """The weighted distance between the image's features and the wanted ones, summed over the network's stages."""
    distances = []
    for have, want in zip(looks()(image), wanted, strict=True):
        error = (have - want).square().sum(1, keepdim=True)
        distances.append((error * functional.adaptive_avg_pool2d(weight, (error.shape[2], error.shape[3]))).mean())
    return torch.stack(distances).sum()


def _descend(
    generator: Generator, start: Tensor, loss: Callable[[Tensor, Window], Tensor], plan: list[Window], rate: float
) -> Tensor:
    _, spread = centre_and_spread(generator)
    offset = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.Adam([offset], rate, betas=(0.8, 0.95))
    for step, window in enumerate(plan):
        easing = min((step + 1) / 2, 1) * math.sin(min(1 - step / len(plan), 0.5) * math.pi)
        optimiser.param_groups[0]["lr"] = rate * easing
        optimiser.zero_grad()
        image = generator.preview(start + offset * spread, window)
        (loss(image, window) + _PRIOR * offset.square().mean()).backward()
        optimiser.step()
    return (start + offset * spread).detach()
