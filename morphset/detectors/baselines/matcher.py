"""The face matcher alone: the less an image looks like its probe, the more it looks like a morph."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import FixedBaseline
from morphset.detectors.baselines.features.embeddings import (
    DEFAULT_MATCHER,
    embedding_feature,
    find_matcher,
    matchers_of_recipe,
)
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.faces.matchers import Matcher, get_matcher
from morphset.manifests.folder import DatasetFolder
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError


class MatcherAlone(FixedBaseline):
    """Its own score, in the same order, but from 0 to 1 with 0.5 at the gate's threshold. `matcher:NAME` is another."""

    needs_probe = True
    has_variants = True

    def score(self, attempts: Sequence[Attempt], features: FeatureStore) -> Array:
        key = find_matcher(self.variant or DEFAULT_MATCHER, features.recipe)
        matcher = get_matcher(key)
        threshold = _threshold_of(matcher, features.recipe)
        pairs = features.of_both(embedding_feature(key), attempts)
        scores = np.array([np.nan if pair is None else matcher.score(*pair) for pair in pairs])
        if matcher.is_similarity:
            return np.interp(scores, (-1, threshold, 1), (1, 0.5, 0))
        return scores / (scores + threshold)


def accepted_by_gate(scores: Array) -> Array:
    """From the scores of `matcher`: which attempts its face matcher lets through. One that it fails on is not."""
    return scores < 0.5


def _threshold_of(matcher: Matcher, recipe: Path | None) -> float:
    """The one that labelled the dataset's morphs or that the recipe gives, or else the matcher's usual one."""
    threshold = matcher.london_threshold or matcher.maker_threshold()
    if recipe and recipe.is_dir():
        stored = DatasetFolder.open(recipe).info.thresholds.get(matcher.name)
        threshold = stored.value if stored else threshold
    elif recipe and (own := matchers_of_recipe(recipe).get(matcher.name)):
        threshold = own.threshold
    if threshold is None:
        raise MorphsetError(f"The matcher {matcher.name} has no threshold. Give it one in its recipe.")
    return threshold
