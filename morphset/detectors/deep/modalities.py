"""The network for presentation attacks: CASIA-SURF's multi-scale squeeze-and-excitation fusion.

Each modality has a branch. At three depths, every branch's channels are weighed by gates of its own and then joined.
The paper trains a ResNet for each branch, where these share one frozen network. The gates are the same all over an
image, so the maps can be pooled first.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphset.detectors.deep.efficientnet import EfficientNet
from morphset.detectors.deep.network import FrozenNetwork, descend

_SQUEEZE = 16
_JOINED = 32
_STEPS = 300
_BATCH = 32


class Fusion(nn.Module):
    """At one depth: n x modalities x channels to n joined features."""

    def __init__(self, modalities: int, channels: int) -> None:
        super().__init__()
        narrow = channels // _SQUEEZE
        self.gates = nn.ModuleList(
            nn.Sequential(nn.Linear(channels, narrow), nn.ReLU(), nn.Linear(narrow, channels), nn.Sigmoid())
            for _ in range(modalities)
        )
        self.join = nn.Linear(modalities * channels, _JOINED)

    def forward(self, x: Tensor) -> Tensor:
        weighed = [x[:, branch] * gates(x[:, branch]) for branch, gates in enumerate(self.gates)]
        return self.join(torch.cat(weighed, dim=1)).relu()


class ModalityNetwork(FrozenNetwork):
    """A batch of whole images for each modality, to n scores from 0 to 1."""

    def __init__(self, modalities: int, seed: int) -> None:
        super().__init__(EfficientNet())
        widths = self.backbone.channels
        self.seed = seed
        self.mean = nn.Buffer(torch.zeros(modalities, sum(widths)))
        self.spread = nn.Buffer(torch.ones(modalities, sum(widths)))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.fusions = nn.ModuleList(Fusion(modalities, channels) for channels in widths)
            self.last = nn.Linear(len(widths) * _JOINED, 1)

    def forward(self, *images: Tensor) -> Tensor:
        return self._logits(self.features(*images))[:, 0].sigmoid()

    def features(self, *images: Tensor) -> Tensor:
        """n x modalities x channels."""
        branches = [torch.cat([one.mean((2, 3)) for one in self.backbone(batch)], dim=1) for batch in images]
        return torch.stack(branches, dim=1)

    def observe(self, features: Tensor, labels: Tensor, well_made: Tensor, crude: Tensor) -> None:
        self.seen[str(len(self.seen))] = torch.cat([features.flatten(1), labels[:, None]], dim=1)

    def solve(self) -> None:
        rows = torch.cat(list(self.seen.values()))
        features, targets = rows[:, :-1].unflatten(1, self.mean.shape), rows[:, -1:]
        self.mean.copy_(features.mean(0))
        self.spread.copy_(features.std(0) + 1e-3)
        batches = torch.randint(len(rows), (_STEPS, _BATCH), generator=torch.Generator().manual_seed(self.seed))

        def loss_at(step: int) -> Tensor:
            chosen = batches[step]
            return functional.binary_cross_entropy_with_logits(self._logits(features[chosen]), targets[chosen])

        descend(self, loss_at, _STEPS, learning_rate=1e-3)

    def _logits(self, features: Tensor) -> Tensor:
        depths = ((features - self.mean) / self.spread).split(self.backbone.channels, dim=2)
        return self.last(torch.cat([fusion(x) for fusion, x in zip(self.fusions, depths, strict=True)], dim=1))
