"""Pulling a morph's latent towards both identities."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from morphset.faces.face import Face
from morphset.morphers.gan.generator import Generator, centre_and_spread, one_thread
from morphset.morphers.gan.losses import feature_distance, identity
from morphset.morphers.gan.target import Target

_FACE = slice(48, 248), slice(44, 212)
_STEPS = 15
_RATE = 0.05
_PIXELS = 2.5
_LOOKS = 0.5
_PRIOR = 0.3
"""These three weigh parts of the loss against the identities."""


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

    def loss(image: Tensor) -> Tensor:
        embedding = identity()(image, points)
        imbalance = ((embedding - wanted) @ (a.embedding - b.embedding)).square()
        moved = (weight * (image - before).square()).mean()
        staying = _PIXELS * moved + _LOOKS * feature_distance(image, features, weight)
        return 1 - embedding @ wanted + imbalance + staying / weight.mean()

    return _descend(generator, start, loss)


def _descend(generator: Generator, start: Tensor, loss: Callable[[Tensor], Tensor]) -> Tensor:
    _, spread = centre_and_spread(generator)
    offset = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.Adam([offset], _RATE, betas=(0.8, 0.95))
    for step in range(_STEPS):
        easing = min((step + 1) / 2, 1) * math.sin(min(1 - step / _STEPS, 0.5) * math.pi)
        optimiser.param_groups[0]["lr"] = _RATE * easing
        optimiser.zero_grad()
        image = generator.preview(start + offset * spread, _FACE)
        (loss(image) + _PRIOR * offset.square().mean()).backward()
        optimiser.step()
    return (start + offset * spread).detach()
