"""A user's model as a matcher, and the key that stands for it in caches and worker processes."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from morphset.faces.detect import Detection
from morphset.faces.matchers.base import Matcher, unit_length
from morphset.faces.matchers.crops import ARCFACE_SIDE, five_point_crop
from morphset.faces.matchers.own.code import code_files, code_reference, plugin_version
from morphset.faces.matchers.own.onnx_file import OnnxMatcher
from morphset.faces.matchers.own.settings import MatcherSettings
from morphset.faces.networks.reading import model_files
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, sha256_file
from morphset.support.seeds import digest
from morphset.support.user_code import load_function

KEY_SEPARATOR = "@"
_loaded: dict[str, "OwnMatcher"] = {}


def model_hash(settings: MatcherSettings) -> str:
    """The SHA-256 of the model's file, or of the hashes of all its files."""
    files = model_files(Path(settings.onnx)) if settings.onnx else code_files(settings)
    for file in files:
        if not file.is_file():
            raise MorphsetError(f"There is no file {file}")
    hashes = [sha256_file(file) for file in files]
    if version := plugin_version(settings):
        hashes.append(version)
    return hashes[0] if len(hashes) == 1 else sha256_bytes(" ".join(hashes).encode())


def fingerprint(settings: MatcherSettings) -> str:
    """Changes with whatever changes an embedding: the model's files, and how the crop is handed to it."""
    entry = settings.function.rpartition(":")[2] if settings.function else settings.plugin
    feeding = [settings.size, settings.colour, settings.mean, settings.std, settings.output]
    return digest(settings.kind, settings.sha256, entry, feeding)[:16]


def own_key(name: str, settings: MatcherSettings) -> str:
    """`<name>@<fingerprint>`. It is an `OwnKey` if the model is at hand, and plain text if not."""
    text = f"{name}{KEY_SEPARATOR}{fingerprint(settings)}"
    return OwnKey(text, settings) if settings.at_hand else text


class OwnKey(str):
    """A key that also knows where its model is. It is pickled with that, so a worker process can load the model."""

    settings: MatcherSettings

    def __new__(cls, text: str, settings: MatcherSettings) -> Self:
        key = super().__new__(cls, text)
        key.settings = settings
        return key

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnKey, (str(self), self.settings)

    def matcher(self) -> "OwnMatcher":
        """Each process loads a model once."""
        if self not in _loaded or _loaded[self].settings != self.settings:
            _loaded[str(self)] = OwnMatcher(self.partition(KEY_SEPARATOR)[0], self.settings)
        return _loaded[self]


class OwnMatcher(Matcher):
    """Aligned RGB crop in, vector out; compared by cosine."""

    def __init__(self, name: str, settings: MatcherSettings) -> None:
        self.name = name
        self.settings = settings
        self._length: int | None = None

    @cached_property
    def _model(self) -> Callable[[RGB], Any]:
        if model_hash(self.settings) != self.settings.sha256:
            raise MorphsetError(f"The files of the matcher {self.name} changed during the run; start it again.")
        return OnnxMatcher(self.settings) if self.settings.onnx else load_function(code_reference(self.settings))

    @property
    def side(self) -> int:
        return self._model.side if isinstance(self._model, OnnxMatcher) else self.settings.size or ARCFACE_SIDE

    def embed(self, image: RGB, detection: Detection) -> Array:
        return self.embed_crop(five_point_crop(image, detection, self.side))

    def embed_crop(self, crop: RGB) -> Array:
        model = self._model
        try:
            result = model(crop)
            vector = np.asarray(result.detach().cpu() if hasattr(result, "detach") else result, np.float64).squeeze()
        except (Exception, SystemExit) as error:  # the user's code may raise anything
            raise MorphsetError(f"The matcher {self.name} failed ({type(error).__name__}: {error})") from error
        if vector.ndim != 1 or len(vector) < 2:
            raise MorphsetError(f"The matcher {self.name} must give one vector, not the shape {vector.shape}")
        if not np.isfinite(vector).all() or not vector.any():
            raise MorphsetError(f"The matcher {self.name} gave a vector that is all zeros, or holds NaN or infinity")
        if self._length not in (None, len(vector)):
            raise MorphsetError(f"The matcher {self.name} gave vectors of {self._length} and of {len(vector)} numbers")
        self._length = len(vector)
        return unit_length(vector).astype(np.float32)


class AbsentMatcher(Matcher):
    """A user's matcher of which only the key is known."""

    can_embed = False

    def __init__(self, key: str) -> None:
        self.name = key.partition(KEY_SEPARATOR)[0]

    def embed(self, image: RGB, detection: Detection) -> Array:
        raise absent_matcher(self.name)


def absent_matcher(name: str) -> MorphsetError:
    return MorphsetError(
        f"The matcher {name} is not at hand: its file has moved or changed, or it is code that you have not "
        "built with here. Run `morphset.build()` on the dataset, with a `recipe=` that names it."
    )
