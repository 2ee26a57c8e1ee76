"""Batches of patches for training. Batch i depends only on the pairs and on i, so a run can resume anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from morphset.detectors.deep.patches import random_patches
from morphset.support.arrays import RGB, Array

PAIRS = 4
IMAGES = 2 * PAIRS
_PATCHES_AN_IMAGE = 2


class Pairs(Protocol):
    """Face crops to learn from: a bona fide one and an attack for each index."""

    @property
    def seed(self) -> int: ...

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Sequence[RGB]: ...

    def require_consent(self) -> None: ...


@dataclass(frozen=True)
class Batches:
    """Each morph comes with its holder's own image from the same camera, so that only the morph tells them apart."""

    pairs: Pairs

    def __getitem__(self, step: int) -> tuple[Array, Array]:
        """The patches and their labels."""
        rng = np.random.default_rng([self.pairs.seed, step])
        patches: list[Array] = []
        for index in range(step * PAIRS, (step + 1) * PAIRS):
            patches.extend(random_patches(list(self.pairs[index]), _PATCHES_AN_IMAGE, rng))
        return np.concatenate(patches), np.tile(np.array([0, 1], np.float32), len(patches))
