"""Batches of patches for training. Batch i depends only on the stream and on i, so a run can resume anywhere."""

from dataclasses import dataclass

import numpy as np

from morphset.detectors.deep.patches import random_patches
from morphset.pipelines.training.stream import MorphStream
from morphset.support.arrays import Array

PAIRS = 4
IMAGES = 2 * PAIRS
_PATCHES_AN_IMAGE = 2


@dataclass(frozen=True)
class Batches:
    """Each morph comes with its holder's own image from the same camera, so that only the morph tells them apart."""

    stream: MorphStream

    def __getitem__(self, step: int) -> tuple[Array, Array]:
        """The patches and their labels."""
        rng = np.random.default_rng([self.stream.mixture.seed, step])
        patches: list[Array] = []
        for index in range(step * PAIRS, (step + 1) * PAIRS):
            bona_fide, morph = self.stream.matched_pair(index)
            patches.extend(random_patches([bona_fide.image, morph.image], _PATCHES_AN_IMAGE, rng))
        return np.concatenate(patches), np.tile(np.array([0, 1], np.float32), len(patches))
