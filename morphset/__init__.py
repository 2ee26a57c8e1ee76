"""Turn a set of portraits into a face-morphing benchmark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from morphset.support.errors import MorphsetError
from morphset.support.native import missing_library
from morphset.support.privacy import switch_off_telemetry

if TYPE_CHECKING:
    from morphset.api.audit import audit
    from morphset.api.mend import mend
    from morphset.api.protocols import protocols
    from morphset.faces.face import Face
    from morphset.pipelines.build.build import build
    from morphset.pipelines.dataset import Dataset
    from morphset.pipelines.recipe import Recipe
    from morphset.pipelines.single_image import morph, portrait
    from morphset.pipelines.training.stream import MorphStream
    from morphset.sets.open import open_set

__version__ = "0.2.0"
__all__ = [
    "Dataset",
    "Face",
    "MorphStream",
    "MorphsetError",
    "Recipe",
    "audit",
    "build",
    "mend",
    "morph",
    "open_set",
    "portrait",
    "protocols",
]

switch_off_telemetry()

# Loaded on first use, so that `import morphset` and `morphset --help` stay instant.
_HOMES = {
    "Dataset": "pipelines.dataset",
    "Face": "faces.face",
    "MorphStream": "pipelines.training.stream",
    "Recipe": "pipelines.recipe",
    "audit": "api.audit",
    "build": "pipelines.build.build",
    "mend": "api.mend",
    "morph": "pipelines.single_image",
    "open_set": "sets.open",
    "portrait": "pipelines.single_image",
    "protocols": "api.protocols",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'morphset' has no attribute {name!r}")
    try:
        return getattr(import_module(f"morphset.{_HOMES[name]}"), name)
    except ImportError as error:
        raise missing_library(error) from error
