"""The matchers that a dataset was built with, found again from the dataset alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from morphset.faces.matchers import BUILT_IN, get_matcher, matcher_name
from morphset.faces.matchers.own.locations import find_again
from morphset.faces.matchers.own.matcher import absent_matcher, own_key
from morphset.faces.matchers.own.settings import MatcherSettings, OwnMatchers
from morphset.manifests.folder import INFO, PRIVATE, DatasetFolder
from morphset.manifests.records import Threshold
from morphset.support.errors import MorphsetError
from morphset.support.settings import parse


class _StoredRecipe(BaseModel):
    matchers: OwnMatchers = {}


def stored_matchers(root: Path, recipe: Mapping[str, Any], run_code: bool = False) -> dict[str, MatcherSettings]:
    """The user's own matchers in a stored recipe. Nothing that the recipe names is run; see `own.locations`."""
    stored = parse(_StoredRecipe, {"matchers": recipe.get("matchers", {})}, str(root / INFO)).matchers
    return {name: find_again(name, settings, root / PRIVATE, run_code) for name, settings in stored.items()}


def labelling_keys(dataset: DatasetFolder, run_code: bool = False) -> dict[str, str]:
    """For each labelling matcher that makes embeddings: its name in thresholds and scores, and its key in caches.

    `get_matcher(key)` can always score embeddings. It can make new ones if it `can_embed`. For a function or a
    plug-in that takes `run_code`, which is for commands that the user aims at their own dataset.
    """
    own = stored_matchers(dataset.root, dataset.info.recipe, run_code)
    keys = {}
    for name in dataset.info.thresholds:
        if name not in own:
            keys[name] = name
        elif not own[name].scores:
            keys[name] = own_key(name, own[name])
    return keys


def key_of(name: str, dataset: DatasetFolder | None) -> str:
    """The key of a matcher that the user has asked for by name, ready to embed."""
    own = stored_matchers(dataset.root, dataset.info.recipe, run_code=True) if dataset is not None else {}
    name = matcher_name(name, own)
    if name not in own:
        return get_matcher(name).name
    if own[name].scores:
        raise MorphsetError(f"The matcher {name} gives only scores, and this needs embeddings.")
    if not own[name].at_hand:
        raise absent_matcher(name)
    return own_key(name, own[name])


def london_thresholds() -> dict[str, Threshold]:
    """The built-in matchers' thresholds, for a set that has none of its own."""
    thresholds = {}
    for name in BUILT_IN:
        matcher = get_matcher(name)
        assert matcher.london_threshold is not None
        thresholds[name] = Threshold(
            value=matcher.london_threshold, is_similarity=matcher.is_similarity, source="london"
        )
    return thresholds
