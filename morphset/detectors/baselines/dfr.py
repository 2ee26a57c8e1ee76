"""Deep face representations: the difference between a matcher's embeddings of the image and the probe, and an SVM."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, State, Svm
from morphset.detectors.baselines.features.embeddings import DEFAULT_MATCHER, embedding_feature, find_matcher
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.faces.matchers.own.matcher import KEY_SEPARATOR
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError


class Dfr(FeatureDetector):
    """`dfr:NAME` uses another matcher. A saved file holds its name and fingerprint, and never where its code is."""

    needs_probe = True
    has_variants = True
    _learnt_with = ""
    """The matcher's key: its name, and for a user's own also the fingerprint of its model."""

    def new_classifier(self) -> Classifier:
        return Svm("rbf", scale_each_column=False)

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        return features.differences(embedding_feature(self._key(features.recipe)), attempts)

    def state(self) -> State:
        return super().state() | {"matcher": np.array(self._learnt_with)}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._learnt_with = str(state["matcher"])

    def _key(self, recipe: Path | None) -> str:
        name = self.variant or DEFAULT_MATCHER
        if KEY_SEPARATOR in self._learnt_with and recipe is None:
            raise MorphsetError(
                f"This detector uses your matcher {name}. Tell `morphset.detect()` which recipe or dataset defines "
                "it with `recipe=`, or evaluate it on a dataset that was built with it."
            )
        key = find_matcher(name, recipe)
        if self._learnt_with not in ("", key):
            raise MorphsetError(f"This detector learnt with another model than the matcher {name} has now.")
        self._learnt_with = str(key)
        return key
