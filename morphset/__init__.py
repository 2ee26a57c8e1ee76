"""Turn a set of portraits into a face-morphing benchmark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from morphset.support.errors import MorphsetError
from morphset.support.native import missing_library
from morphset.support.privacy import switch_off_telemetry

if TYPE_CHECKING:
    from morphset.api.audit import audit
    from morphset.api.build import build
    from morphset.api.check import check
    from morphset.api.comparisons import comparisons
    from morphset.api.demo import demo
    from morphset.api.demorphing import demorphing
    from morphset.api.detect import detect
    from morphset.api.evaluate import evaluate
    from morphset.api.export import export
    from morphset.api.handouts import handouts
    from morphset.api.import_files import import_files
    from morphset.api.mend import mend
    from morphset.api.models import models
    from morphset.api.morph import morph
    from morphset.api.portrait import portrait
    from morphset.api.protocols import protocols
    from morphset.api.review import review
    from morphset.api.seal import seal
    from morphset.api.sheets import sheets
    from morphset.api.synth import synth
    from morphset.api.train import train
    from morphset.api.verify import verify
    from morphset.api.vulnerability import vulnerability
    from morphset.api.withdraw import withdraw
    from morphset.faces.face import Face
    from morphset.pipelines.dataset import Dataset
    from morphset.pipelines.recipe import Recipe
    from morphset.pipelines.training.stream import MorphStream
    from morphset.sets.open import open_set

__version__ = "0.3.0"
__all__ = [
    "Dataset",
    "Face",
    "MorphStream",
    "MorphsetError",
    "Recipe",
    "audit",
    "build",
    "check",
    "comparisons",
    "demo",
    "demorphing",
    "detect",
    "evaluate",
    "export",
    "handouts",
    "import_files",
    "mend",
    "models",
    "morph",
    "open_set",
    "portrait",
    "protocols",
    "review",
    "seal",
    "sheets",
    "synth",
    "train",
    "verify",
    "vulnerability",
    "withdraw",
]

switch_off_telemetry()

# Loaded on first use, so that `import morphset` and `morphset --help` stay instant.
_HOMES = {
    "Dataset": "pipelines.dataset",
    "Face": "faces.face",
    "MorphStream": "pipelines.training.stream",
    "Recipe": "pipelines.recipe",
    "audit": "api.audit",
    "build": "api.build",
    "check": "api.check",
    "comparisons": "api.comparisons",
    "demo": "api.demo",
    "demorphing": "api.demorphing",
    "detect": "api.detect",
    "evaluate": "api.evaluate",
    "export": "api.export",
    "handouts": "api.handouts",
    "import_files": "api.import_files",
    "mend": "api.mend",
    "models": "api.models",
    "morph": "api.morph",
    "open_set": "sets.open",
    "portrait": "api.portrait",
    "protocols": "api.protocols",
    "review": "api.review",
    "seal": "api.seal",
    "sheets": "api.sheets",
    "synth": "api.synth",
    "train": "api.train",
    "verify": "api.verify",
    "vulnerability": "api.vulnerability",
    "withdraw": "api.withdraw",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'morphset' has no attribute {name!r}")
    try:
        return getattr(import_module(f"morphset.{_HOMES[name]}"), name)
    except ImportError as error:
        raise missing_library(error) from error
