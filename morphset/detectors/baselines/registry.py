"""Detectors by name: the built-in ones, and those that packages add under `morphset.detectors`."""

from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from morphset.support.errors import MorphsetError, unknown

if TYPE_CHECKING:
    from morphset.detectors.baselines.base import Baseline

GROUP = "morphset.detectors"
BUILT_IN = {
    "prnu": "morphset.detectors.baselines.prnu:Prnu",
    "sse": "morphset.detectors.baselines.sse:ScaleSpaceEnsemble",
    "deep": "morphset.detectors.baselines.network:Network",
    "mblbp": "morphset.detectors.baselines.mblbp:choose_mblbp",
    "bsif": "morphset.detectors.baselines.bsif:Bsif",
    "dfr": "morphset.detectors.baselines.dfr:Dfr",
    "wl": "morphset.detectors.baselines.wl:WeightedLandmarks",
    "dr": "morphset.detectors.baselines.dr:DiffuseReflectance",
    "fade": "morphset.detectors.baselines.fade:choose_fade",
    "matcher": "morphset.detectors.baselines.matcher:MatcherAlone",
    "fusion": "morphset.detectors.baselines.fusion:Fusion",
}


def split_name(given: str) -> tuple[str, str]:
    """`DFR:dlib` is the detector `dfr` with the variant `dlib`."""
    name, _, variant = given.partition(":")
    return name.strip().lower(), variant.strip()


def known_detectors() -> dict[str, EntryPoint]:
    """A plug-in cannot take the name of a built-in detector."""
    built_in = {name: EntryPoint(name, target, GROUP) for name, target in BUILT_IN.items()}
    plug_ins = {entry.name.lower(): entry for entry in entry_points(group=GROUP) if entry.name.lower() not in BUILT_IN}
    return built_in | plug_ins


def is_detector_name(given: str) -> bool:
    name, variant = split_name(given)
    if name not in known_detectors():
        return False
    return not (variant and _is_users_module(name))


def _is_users_module(name: str) -> bool:
    """Then `fusion:score` is their function."""
    if name not in BUILT_IN:
        return False
    found = find_spec(name)
    return Path(f"{name}.py").is_file() or Path(name, "__init__.py").is_file() or bool(found and found.origin)


def new_baseline(given: str, differential: bool = False) -> "Baseline":
    """One that has not learnt yet. `differential` picks the form of a detector that has two, such as `mblbp`."""
    from morphset.detectors.baselines.base import Baseline

    name, variant = split_name(given)
    entries = known_detectors()
    if name not in entries:
        raise MorphsetError(unknown("detector", given, entries))
    entry = entries[name]
    try:
        factory = entry.load()
    except Exception as error:  # a plug-in may fail in any way
        raise MorphsetError(f"The detector {name} ({entry.value}) cannot be loaded: {error}") from error
    detector = factory(variant, differential)
    if not isinstance(detector, Baseline):
        raise MorphsetError(f"The detector {name} ({entry.value}) is not a morphset.detectors.baselines.base.Baseline")
    if variant and not detector.has_variants:
        raise MorphsetError(f"The detector {name} has no variant {variant!r}; write just {name}.")
    detector.name = f"{name}:{variant}" if variant else name
    return detector
