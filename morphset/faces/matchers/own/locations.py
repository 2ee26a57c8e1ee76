"""Finding a user's matcher: from their own recipe, or again from a dataset's stored one.

A stored recipe may be someone else's, so no path in it is ever opened as code. It gives only a fingerprint, and code
is run only from where this user's own recipe had the same fingerprint. The user's cache keeps that place.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from morphset.faces.matchers.own.matcher import fingerprint, model_hash
from morphset.faces.matchers.own.settings import MatcherSettings
from morphset.faces.models import model_folder
from morphset.support.documents import read_json
from morphset.support.errors import MorphsetError
from morphset.support.files import user_cache, write_atomic


def find(name: str, settings: MatcherSettings) -> MatcherSettings:
    """For a recipe that the user gave: the settings with absolute paths and the model's hash, ready to be loaded."""
    settings = _with_absolute_paths(settings)
    if settings.scores:
        return settings.found_with_hash(None)
    try:
        sha256 = model_hash(settings)
    except MorphsetError as error:
        raise MorphsetError(f"matchers.{name}: {error}") from error
    if settings.sha256 not in (None, sha256):
        raise MorphsetError(f"matchers.{name}: the model's SHA-256 is {sha256}, not the recipe's {settings.sha256}")
    return settings.found_with_hash(sha256)


def remember(matchers: Mapping[str, MatcherSettings], private_folder: Path) -> None:
    """Note where the models are, in the user's cache and in the dataset's private folder."""
    for name, settings in matchers.items():
        if settings.at_hand:
            for folder in (user_cache(), private_folder):
                with suppress(OSError):  # a read-only home costs only the later use without the recipe
                    write_atomic(_note_path(folder, name, settings), json.dumps(settings.model_dump()))


def find_again(name: str, stored: MatcherSettings, private_folder: Path, run_code: bool) -> MatcherSettings:
    """For a dataset's stored recipe. The result is `at_hand` only if the very same model was found."""
    if stored.scores:
        noted = _noted(private_folder, name, stored)
        return stored.model_copy(update={"scores": noted.scores}).found_with_hash(None) if noted else stored
    if not stored.onnx and not run_code:
        return stored
    for candidate in _candidates(name, stored, private_folder):
        with suppress(MorphsetError, OSError):
            if model_hash(candidate) == stored.sha256:
                return candidate.found_with_hash(stored.sha256)
    return stored


def _candidates(name: str, stored: MatcherSettings, private_folder: Path) -> Iterator[MatcherSettings]:
    if own := _noted(user_cache(), name, stored):
        yield own.model_copy(update={"threshold": stored.threshold})
    if stored.onnx:  # a network is data, but one that comes inside someone else's dataset is still not loaded
        noted = _noted(private_folder, name, stored)
        dataset = private_folder.resolve().parent
        paths = [Path(str(noted.onnx))] if noted else []
        for path in (*paths, model_folder() / Path(stored.onnx).name):
            if "\0" not in str(path) and not path.resolve().is_relative_to(dataset):
                yield stored.model_copy(update={"onnx": str(path)})


def _note_path(folder: Path, name: str, settings: MatcherSettings) -> Path:
    return folder / f"matcher-{name}-{fingerprint(settings)}.json"


def _noted(folder: Path, name: str, stored: MatcherSettings) -> MatcherSettings | None:
    try:
        noted = MatcherSettings.model_validate(read_json(_note_path(folder, name, stored), 1 << 20))
    except (ValueError, OSError):
        return None
    return noted if fingerprint(noted) == fingerprint(stored) else None


def _with_absolute_paths(settings: MatcherSettings) -> MatcherSettings:
    def absolute(path: str) -> str:
        return str(Path(path).expanduser().absolute())

    changes: dict[str, object] = {"files": [absolute(path) for path in settings.files]}
    if settings.onnx:
        changes["onnx"] = absolute(settings.onnx)
    if settings.scores:
        changes["scores"] = absolute(settings.scores)
    place, _, name = (settings.function or "").rpartition(":")
    if place.endswith(".py"):
        changes["function"] = f"{absolute(place)}:{name}"
    return settings.model_copy(update=changes)
