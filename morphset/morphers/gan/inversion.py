"""Finding the latent of a photo."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from morphset.faces.face import Face
from morphset.morphers.gan.generator import WHOLE, Generator, centre_and_spread, constant, one_thread
from morphset.morphers.gan.losses import feature_distance, identity
from morphset.morphers.gan.start import features_of, predict_style
from morphset.morphers.gan.target import Target
from morphset.support.arrays import Array

FACE = slice(48, 248), slice(40, 216)
"""Every step but the first draws only this window, which takes half the time."""
_STEPS = 15
_RATE = 0.06
_MOMENTUM = 0.6
_COLOUR_RATE = 0.5
"""The later slots set colours, and move at this share of the rate."""
_PIXELS = 4.0
_LOOKS = 0.8
_IDENTITY = 0.5
_PRIOR = 0.1
"""These four weigh the parts of the loss."""


@one_thread
def invert(generator: Generator, face: Face) -> Array:
    whole = Target.of(face)
    face_alone = whole.within(FACE)
    # An error shows by its ratio to the skin's own level, or dark skin would be left to drift.
    level = (whole.weight * (whole.image + 1)).mean().clamp(min=0.4)
    centre, spread = centre_and_spread(generator)
    predicted = constant(predict_style(features_of(whole, face_alone)))
    # The last slots set the camera's colour cast and grain, which the mean gives better than the prediction does.
    start = torch.lerp(centre, predicted, generator.by_slot(depths=[0.7, 0.8], values=[1, 0]))
    units = spread * generator.by_slot(depths=[0.5, 0.73], values=[1, _COLOUR_RATE])
    offset = torch.zeros_like(start, requires_grad=True)
    momentum = torch.zeros_like(offset)
    draft_error = constant(0.0)
    for step in range(_STEPS):
        window, target = (FACE, face_alone) if step else (WHOLE, whole)
        latent = start + offset * units
        image = generator.draft(latent, window)
        if step == _STEPS // 2:  # the later steps are small, so the draft stays off by about as much
            with torch.no_grad():
                draft_error = generator.preview(latent, window) - image
        loss = _loss(image + draft_error, target, level) + _PRIOR * offset.square().mean()
        momentum = _MOMENTUM * momentum + torch.autograd.grad(loss, offset)[0]
        with torch.no_grad():
            offset -= _rate_at(step) * _orthogonalised(momentum)
    return (start + offset * units).detach().cpu().numpy()


def _loss(image: Tensor, target: Target, level: Tensor) -> Tensor:
    pixels = (target.weight * ((image - target.image) / level).square()).mean()
    unlike = feature_distance(image, target.features, target.weight)
    likeness = identity()(image, target.points) @ target.embedding
    return (_PIXELS * pixels + _LOOKS * unlike) / target.weight.mean() + _IDENTITY * (1 - likeness)


def _rate_at(step: int) -> float:
    """Half at first, in full up to 40% of the steps, and then easing off."""
    left = min((1 - step / _STEPS) / 0.6, 1)
    return _RATE * min((step + 1) / 2, 1) * math.sin(left * math.pi / 2)


def _orthogonalised(momentum: Tensor) -> Tensor:
    """As in the Muon optimiser, every direction among the slots gets the same length. The mean square is 1."""
    left, _, right = torch.linalg.svd(functional.normalize(momentum, dim=1), full_matrices=False)
    return left @ right * math.sqrt(momentum.shape[1])
