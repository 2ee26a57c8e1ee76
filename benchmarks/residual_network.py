"""A small network on the face's finest detail: the kind of detector that learns one camera's noise."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import nn

from morphset.faces.detect import locate
from morphset.support.arrays import RGB, Array

_SIDE = 288
_PATCH = 48
_BATCH = 64
_STEPS = 1200


def face_of(image: RGB) -> RGB:
    """A square from the brows to the mouth of a default build's image. It is not resampled."""
    x, y = locate(image).eyes.mean(axis=0).astype(int)
    top, left = y - _SIDE // 4, x - _SIDE // 2
    return np.ascontiguousarray(image[top : top + _SIDE, left : left + _SIDE])


def _residual(image: RGB) -> torch.Tensor:
    face = face_of(image).astype(np.float32)
    detail = np.clip(face - cv2.GaussianBlur(face, (0, 0), 1.0), -12, 12) / 4
    return torch.from_numpy(detail).permute(2, 0, 1).half()


class ResidualNetwork:
    """Five convolutions on patches. An image's score is the mean over its patches."""

    def fit(self, images: Sequence[RGB], labels: Array) -> None:
        torch.manual_seed(0)
        rng = np.random.default_rng(0)
        layers: list[nn.Module] = []
        for before, after, stride in ((3, 16, 1), (16, 16, 2), (16, 32, 1), (32, 32, 2), (32, 32, 1)):
            layers += [nn.Conv2d(before, after, 3, stride), nn.BatchNorm2d(after), nn.ReLU()]
        self.network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 1))
        optimiser = torch.optim.AdamW(self.network.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=_STEPS)
        faces = [_residual(image) for image in images]
        for _ in range(_STEPS):
            chosen = np.concatenate([rng.choice(np.flatnonzero(side), _BATCH // 2) for side in (labels, ~labels)])
            corners = rng.integers(_SIDE - _PATCH, size=(_BATCH, 2))
            patches = [faces[n][:, y : y + _PATCH, x : x + _PATCH] for n, (y, x) in zip(chosen, corners, strict=True)]
            logits = self.network(torch.stack(patches).float())[:, 0]
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(labels[chosen]).float()).backward()
            optimiser.step()
            schedule.step()
        self.network.eval()

    def score(self, image: RGB) -> float:
        patches = _residual(image).float().unfold(1, _PATCH, _PATCH).unfold(2, _PATCH, _PATCH)
        with torch.no_grad():
            return float(self.network(patches.flatten(1, 2).transpose(0, 1)).mean())
