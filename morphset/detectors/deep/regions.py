"""The network for morphs: a ridge regression for each view and region of the face, and the mean of their answers.

One regression over the whole face learns a few dozen people by heart. A region that must answer alone does so less.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphset.detectors.deep.efficientnet import EfficientNet
from morphset.detectors.deep.network import FrozenNetwork
from morphset.detectors.deep.views import VIEWS, views_of

_GRID_SIDE = 14
_ROWS = range(3, 13)
_COLUMNS = 9
"""A face crop is 14 x 14 cells. These rows, from the forehead to the chin, and this many middle columns are used."""
_BANDS = 8
_RINGS = 3
"""A region is a band from top to bottom, at one distance from the face's midline, on both sides of it."""
_REGIONS = _BANDS * _RINGS
_CRUDE_WEIGHT = 0.5
"""More would take a soft camera's bona fide photos for crude morphs."""
_STEEPNESS = 10.0
"""Spreads the scores over 0 to 1."""

Sums = dict[str, Tensor]


def middle_of(crops: Tensor) -> Tensor:
    """The cells that are used of n face crops, whose side is a multiple of 224."""
    cell = int(crops.shape[1]) // _GRID_SIDE
    margin = (_GRID_SIDE - _COLUMNS) * cell // 2
    return crops[:, _ROWS.start * cell : _ROWS.stop * cell, margin:-margin]


def region_features(backbone: EfficientNet, middles: Tensor) -> Tensor:
    """n x regions x channels."""
    maps = backbone(middles)
    cells = torch.cat([functional.avg_pool2d(one, int(one.shape[3]) // _COLUMNS) for one in maps], dim=1)
    return _POOLING.to(cells.device) @ cells.flatten(2).transpose(1, 2)


class RegionRegression(nn.Module):
    """From n x regions x channels to n x outputs. It answers 0 until it is solved.

    `shrinkage` is added to each channel's variance of 1. It stays as samples grow, since they show the same people.
    """

    def __init__(self, channels: int, outputs: int = 1, shrinkage: float = 0.2, regions: int = _REGIONS) -> None:
        super().__init__()
        self.shrinkage = shrinkage
        self.weights = nn.Buffer(torch.zeros(regions, channels, outputs))
        self.offset = nn.Buffer(torch.zeros(outputs))

    def forward(self, features: Tensor) -> Tensor:
        return features.flatten(1) @ self.weights.flatten(0, 1) + self.offset

    def add_to(self, sums: Sums, features: Tensor, targets: Tensor) -> None:
        """The sums are all that `solve` needs, so memory does not grow with the samples."""
        if not sums:
            regions, channels, _ = self.weights.shape
            sums["origin"] = features.mean(0)  # sums about it lose less to rounding
            sums["count"] = features.new_zeros(())
            sums["x"] = features.new_zeros(regions, channels)
            sums["y"] = torch.zeros_like(self.offset)
            sums["xx"] = features.new_zeros(regions, channels, channels)
            sums["xy"] = torch.zeros_like(self.weights)
        x = (features - sums["origin"]).permute(1, 2, 0).contiguous()
        sums["count"] += len(features)
        sums["x"] += x.sum(2)
        sums["y"] += targets.sum(0)
        sums["xx"].baddbmm_(x, x.transpose(1, 2))
        sums["xy"] += x @ targets

    def solve(self, sums: Sums) -> None:
        count = sums["count"]
        means, mean_target = sums["x"] / count, sums["y"] / count
        for region, mean in enumerate(means):
            covariance = sums["xx"][region] / count - mean.outer(mean)
            covariance.diagonal().add_(self.shrinkage * (covariance.diagonal() + 1e-6))
            with_targets = sums["xy"][region] / count - mean.outer(mean_target)
            self.weights[region] = torch.cholesky_solve(with_targets, torch.linalg.cholesky(covariance)) / len(means)
        self.offset.copy_(mean_target - (means + sums["origin"]).flatten() @ self.weights.flatten(0, 1))


class MorphNetwork(FrozenNetwork):
    """n face crops to n scores from 0 to 1.

    A well-made morph shows in small ways in each region. A crude one shows as blur all over the face, but sharp skin
    proves nothing, since retouching restores it. So the regression for crude morphs can only raise a score.
    """

    def __init__(self) -> None:
        super().__init__(EfficientNet(depths=("2.1", "3.1", "4.1")))
        channels = sum(self.backbone.channels)
        self.well_made = RegionRegression(channels, shrinkage=0.3, regions=VIEWS * _REGIONS)
        self.crude = RegionRegression(channels, shrinkage=0.1, regions=VIEWS)

    def forward(self, crops: Tensor) -> Tensor:
        return self.score(self.features(crops))

    def features(self, *images: Tensor) -> Tensor:
        return torch.cat([region_features(self.backbone, view) for view in views_of(middle_of(*images))], dim=1)

    def score(self, features: Tensor) -> Tensor:
        evidence = self.well_made(features) + _CRUDE_WEIGHT * self.crude(_of_whole_face(features)).relu()
        return (_STEEPNESS * evidence[:, 0]).sigmoid()

    def observe(self, features: Tensor, labels: Tensor, well_made: Tensor, crude: Tensor) -> None:
        targets = labels[:, None] - 0.5
        if well_made.any():
            self.well_made.add_to(self.seen.setdefault("well_made", {}), features[well_made], targets[well_made])
        if crude.any():
            self.crude.add_to(self.seen.setdefault("crude", {}), _of_whole_face(features[crude]), targets[crude])

    def solve(self) -> None:
        for name, sums in self.seen.items():
            getattr(self, name).solve(sums)


def _of_whole_face(features: Tensor) -> Tensor:
    """n x views x channels."""
    return features.reshape(-1, VIEWS, _REGIONS, int(features.shape[2])).mean(2)


def _regions_of_cells() -> Tensor:
    """regions x cells: each row takes the mean of one region's cells."""
    band = torch.arange(len(_ROWS)) * _BANDS // len(_ROWS)
    ring = (2 * torch.arange(_COLUMNS) - (_COLUMNS - 1)).abs() * _RINGS // _COLUMNS
    members = functional.one_hot((band[:, None] * _RINGS + ring).flatten()).T.float()
    return members / members.sum(1, keepdim=True)


_POOLING = _regions_of_cells()
