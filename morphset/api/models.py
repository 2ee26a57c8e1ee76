"""`morphset.models`."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from morphset.faces.models import MODELS, WITHOUT_GAN, State, model_folder, model_named, model_path, state_of
from morphset.support.arguments import as_names


@dataclass(frozen=True)
class ModelFile:
    name: str
    path: Path
    state: State
    needed_by: str
    licence: str


def models(names: str | Sequence[str] = (), *, fetch: bool = False) -> list[ModelFile]:
    """The named model files, or all. `fetch` first downloads those named, or all that this install can use."""
    chosen = {name: model_named(name) for name in as_names(names)}
    if fetch:
        for name in chosen or (MODELS if find_spec("torch") else WITHOUT_GAN):
            model_path(name)
    return [
        ModelFile(name, model_folder() / model.file, state_of(model), model.extra or "all builds", model.licence)
        for name, model in (chosen or MODELS).items()
    ]
