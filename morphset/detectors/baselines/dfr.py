"""Deep face representations: the difference between a matcher's embeddings of the image and the probe, and an SVM."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from morphset.detectors.baselines.base import FeatureDetector
from morphset.detectors.baselines.classifiers import Classifier, State, Svm
from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Attempt, Feature, FeatureStore
from morphset.faces.matchers import get_matcher, matcher_name
from morphset.faces.matchers.own.locations import find
from morphset.faces.matchers.own.matcher import KEY_SEPARATOR, own_key
from morphset.faces.matchers.own.settings import OwnMatchers
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.matchers import key_of
from morphset.support.arrays import Array
from morphset.support.documents import read_toml
from morphset.support.errors import MorphsetError
from morphset.support.seeds import digest
from morphset.support.settings import parse

_DEFAULT_MATCHER = "sface"
"""Like the paper's ArcFace, it was trained with a margin on the angle between identities."""


class Dfr(FeatureDetector):
    """`dfr:NAME` uses another matcher. A saved file holds its name and fingerprint, and never where its code is."""

    needs_probe = True
    has_variants = True
    _learnt_with = ""
    """The matcher's key: its name, and for a user's own also the fingerprint of its model."""

    def new_classifier(self) -> Classifier:
        return Svm("rbf", scale_each_column=False)

    def vectors(self, attempts: Sequence[Attempt], features: FeatureStore) -> list[Array | None]:
        key = self._key(features.recipe)
        feature = Feature(f"dfr-{self.version}-{digest(key)[:12]}", partial(_embedding, key))
        return features.differences(feature, attempts)

    def state(self) -> State:
        return super().state() | {"matcher": np.array(self._learnt_with)}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._learnt_with = str(state["matcher"])

    def _key(self, recipe: Path | None) -> str:
        name = self.variant or _DEFAULT_MATCHER
        if KEY_SEPARATOR in self._learnt_with and recipe is None:
            raise MorphsetError(
                f"This detector uses your matcher {name}. Tell `detect` which recipe or dataset defines it with "
                "--recipe, or run `evaluate` on a dataset that was built with it."
            )
        key = _find_matcher(name, recipe)
        if self._learnt_with not in ("", key):
            raise MorphsetError(f"This detector learnt with another model than the matcher {name} has now.")
        self._learnt_with = str(key)
        return key


def _find_matcher(name: str, recipe: Path | None) -> str:
    if recipe is None:
        return key_of(name, None)
    if recipe.is_dir():
        return key_of(name, DatasetFolder.open(recipe))
    own = parse(_MatchersOfRecipe, read_toml(recipe), str(recipe), recipe.parent).matchers
    name = matcher_name(name, own)
    if name not in own:
        return key_of(name, None)
    if own[name].scores:
        raise MorphsetError(f"The matcher {name} gives only scores, and dfr needs embeddings.")
    return own_key(name, find(name, own[name]))


class _MatchersOfRecipe(BaseModel):
    matchers: OwnMatchers = {}


def _embedding(key: str, image: AnalysedImage) -> Array:
    return np.asarray(get_matcher(key).embed(image.pixels, image.landmarks.detection), np.float32)
