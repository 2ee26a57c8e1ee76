"""A recipe's `[matchers.<name>]` tables."""

import inspect
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from morphset.support.settings import Settings, as_list, folded

PerChannel = Annotated[
    tuple[float, float, float],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value, value)),
]
Kind = Literal["onnx", "function", "plugin", "scores"]
_KINDS: tuple[Kind, ...] = ("onnx", "function", "plugin", "scores")
_ARCFACE_SCALE = (127.5, 127.5, 127.5)
_ONLY_FOR = {
    "size": ("onnx", "function", "plugin"),
    "colour": ("onnx",),
    "mean": ("onnx",),
    "std": ("onnx",),
    "output": ("onnx",),
    "files": ("function", "plugin"),
    "distance": ("scores",),
}
_RESERVED = ("dlib", "sface")


class MatcherSettings(Settings):
    onnx: str | None = None
    function: str | None = None
    """`file.py:name` or `module:name`."""
    plugin: str | None = None
    scores: str | None = None
    """A table of scores, for a matcher that morphset cannot call."""

    size: Annotated[int, Field(ge=16, le=1024)] | None = None
    """The side of the aligned crop. By default the ONNX file's own, or else 112."""
    colour: Annotated[Literal["rgb", "bgr"], folded] = "rgb"
    mean: PerChannel = _ARCFACE_SCALE
    std: PerChannel = _ARCFACE_SCALE
    """The network gets (pixel - mean) / std, for pixels from 0 to 255, with the channels in `colour`'s order."""
    output: str | None = None
    files: Annotated[list[str], as_list] = []
    """Weights that the code loads. They count towards its hash."""
    distance: bool = False
    """Whether a low score means a match."""
    threshold: float | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$"), folded] | None = None
    """Of the model's files. A build fills it in."""

    _at_hand: bool = PrivateAttr(default=False)

    @field_validator("function", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        """Worker processes get the function by its name."""
        if not callable(given):
            return given
        if not inspect.isfunction(given) or given.__module__ == "__main__" or "<" in given.__qualname__:
            raise ValueError("worker processes must import it; define it at the top of a module other than the script")
        return f"{inspect.getfile(given)}:{given.__qualname__}"

    @field_validator("onnx", "scores", "function", "files", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return [str(one) if isinstance(one, Path) else one for one in given]
        return str(given) if isinstance(given, Path) else given

    @field_validator("onnx", "scores")
    @classmethod
    def _file_beside_recipe(cls, path: str | None, info: ValidationInfo) -> str | None:
        return path and _beside_recipe(path, info)

    @field_validator("files")
    @classmethod
    def _files_beside_recipe(cls, paths: list[str], info: ValidationInfo) -> list[str]:
        return [_beside_recipe(path, info) for path in paths]

    @field_validator("function")
    @classmethod
    def _code_beside_recipe(cls, given: str | None, info: ValidationInfo) -> str | None:
        if given is None:
            return None
        place, _, name = given.rpartition(":")
        if not place or not all(part.isidentifier() for part in name.split(".")):
            raise ValueError(f"write it as file.py:function or module:function, not {given!r}")
        as_file = _beside_recipe(place if place.endswith(".py") else f"{place}.py", info)
        if place.endswith(".py") or (_recipe_folder(info) and Path(as_file).is_file()):
            return f"{as_file}:{name}"
        return given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            raise ValueError(f"give exactly one of: {', '.join(_KINDS)}")
        for key, kinds in _ONLY_FOR.items():
            if self.kind not in kinds and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} goes with {' or '.join(kinds)}, not with {self.kind}")
        if 0 in self.std:
            raise ValueError("std must not be 0")
        if self.kind != "scores" and self.threshold is not None and not -1 <= self.threshold <= 1:
            raise ValueError(f"threshold is a cosine, from -1 to 1, not {self.threshold:g}")
        return self

    @field_serializer("onnx", "scores", "function", when_used="json-unless-none")
    def _without_folder(self, path: str) -> str:
        """A dataset is the same on every machine, so its recipe holds no paths of this one."""
        return Path(path).name

    @field_serializer("files", when_used="json")
    def _without_folders(self, paths: list[str]) -> list[str]:
        return [Path(path).name for path in paths]

    @property
    def kind(self) -> Kind:
        return next(kind for kind in _KINDS if getattr(self, kind))

    @property
    def at_hand(self) -> bool:
        """Whether the model may be loaded from these settings. It is never true of settings that were just read."""
        return self._at_hand

    def found_with_hash(self, sha256: str | None) -> Self:
        found = self.model_copy(update={"sha256": sha256})
        found._at_hand = True
        return found


def _recipe_folder(info: ValidationInfo) -> Path | None:
    return (info.context or {}).get("folder")


def _beside_recipe(path: str, info: ValidationInfo) -> str:
    folder = _recipe_folder(info)
    if folder is None:
        return path
    return str(folder.absolute() / Path(path.replace("\\", "/")).expanduser())


def _standard_names(tables: Any) -> Any:
    if not isinstance(tables, dict):
        return tables
    named = {str(name).strip().lower(): table for name, table in tables.items()}
    if len(named) < len(tables):
        raise ValueError("a matcher is given twice, in different spellings")
    for name in named:
        if name in _RESERVED:
            raise ValueError(f"{name} is built in; give your matcher another name")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise ValueError(f"name the matcher {name!r} anew, with up to 40 letters, digits, - and _")
    return named


OwnMatchers = Annotated[dict[str, MatcherSettings], BeforeValidator(_standard_names)]
"""The type of a recipe's `matchers`."""
