"""A face matcher's embedding as a feature."""

from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from morphset.detectors.baselines.features.face import AnalysedImage
from morphset.detectors.baselines.features.store import Feature
from morphset.faces.matchers import get_matcher, matcher_name
from morphset.faces.matchers.own.locations import find
from morphset.faces.matchers.own.matcher import own_key
from morphset.faces.matchers.own.settings import OwnMatchers
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.matchers import key_of
from morphset.measurements.store import measured_embedding
from morphset.support.arrays import Array
from morphset.support.documents import read_toml
from morphset.support.errors import MorphsetError
from morphset.support.seeds import digest
from morphset.support.settings import parse

DEFAULT_MATCHER = "sface"
"""Like the paper's ArcFace, it was trained with a margin on the angle between identities."""


def embedding_feature(key: str) -> Feature:
    return Feature(f"embeddings-1-{digest(key)[:12]}", partial(_embedding, key), partial(measured_embedding, key))


def find_matcher(name: str, recipe: Path | None) -> str:
    if recipe is None:
        return key_of(name, None)
    if recipe.is_dir():
        return key_of(name, DatasetFolder.open(recipe))
    own = matchers_of_recipe(recipe)
    name = matcher_name(name, own)
    if name not in own:
        return key_of(name, None)
    if own[name].scores:
        raise MorphsetError(f"The matcher {name} gives only scores, and this needs embeddings.")
    return own_key(name, find(name, own[name]))


def matchers_of_recipe(recipe: Path) -> OwnMatchers:
    return parse(_MatchersOfRecipe, read_toml(recipe), str(recipe), recipe.parent).matchers


class _MatchersOfRecipe(BaseModel):
    matchers: OwnMatchers = {}


def _embedding(key: str, image: AnalysedImage) -> Array:
    return np.asarray(get_matcher(key).embed(image.pixels, image.landmarks.detection), np.float32)
