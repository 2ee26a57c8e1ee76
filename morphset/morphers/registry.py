"""Morphers by name: the built-in ones, and those that packages add under `morphset.morphers`."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from morphset.morphers.base import Morpher
from morphset.support.errors import MorphsetError, unknown

GROUP = "morphset.morphers"
_BUILT_IN = {
    "landmark": "morphset.morphers.warping:LandmarkMorpher",
    "opencv": "morphset.morphers.warping:OpenCVMorpher",
    "average": "morphset.morphers.warping:AverageMorpher",
    "gan": "morphset.morphers.gan.morpher:GanMorpher",
    "gan-refined": "morphset.morphers.gan.morpher:RefinedGanMorpher",
}


def method_name(given: str) -> str:
    """The name in its standard spelling."""
    name = given.strip().lower()
    if name not in _BUILT_IN and name not in _entries():
        raise MorphsetError(unknown("method", given, _entries()))
    return name


@cache
def get_morpher(given: str) -> Morpher:
    """A morpher checks for its optional dependencies when it is built, so call this before work starts."""
    name = method_name(given)
    entry = EntryPoint(name, _BUILT_IN[name], GROUP) if name in _BUILT_IN else _entries()[name]
    morpher = entry.load()()
    if not isinstance(morpher, Morpher):
        raise MorphsetError(f"the method {name} ({entry.value}) is not a morphset.morphers.base.Morpher")
    if entry.dist:
        morpher.package = f"{entry.dist.name} {entry.dist.version}"
    return morpher


def _entries() -> dict[str, EntryPoint]:
    """A plug-in cannot take the name of a built-in method."""
    built_in = {name: EntryPoint(name, target, GROUP) for name, target in _BUILT_IN.items()}
    plug_ins = {entry.name.lower(): entry for entry in entry_points(group=GROUP) if entry.name.lower() not in built_in}
    return built_in | plug_ins
