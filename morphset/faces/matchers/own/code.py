"""A matcher written in Python: a function in a file or a module, or a plug-in's entry point."""

from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

from morphset.faces.matchers.own.settings import MatcherSettings
from morphset.support.errors import MorphsetError, unknown

GROUP = "morphset.matchers"


def plugins() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=GROUP)}


def code_reference(settings: MatcherSettings) -> str:
    if settings.plugin:
        entry = _entry(settings.plugin)
        return f"{entry.module}:{entry.attr or ''}"
    return str(settings.function)


def code_files(settings: MatcherSettings) -> list[Path]:
    """The file that defines the function, and the weights that the recipe lists."""
    place = code_reference(settings).rpartition(":")[0]
    return [Path(place) if place.endswith(".py") else _file_of_module(place), *map(Path, settings.files)]


def plugin_version(settings: MatcherSettings) -> str:
    """A plug-in's weights may change with its version while its code does not."""
    distribution = _entry(settings.plugin).dist if settings.plugin else None
    return distribution.version if distribution else ""


def _entry(name: str) -> EntryPoint:
    installed = plugins()
    if name.lower() not in installed:
        raise MorphsetError(unknown("matcher plug-in", name, installed or ["(none is installed)"]))
    return installed[name.lower()]


def _file_of_module(module: str) -> Path:
    try:
        spec = find_spec(module)
    except Exception as error:  # it imports the packages above the module
        raise MorphsetError(f"The module {module} could not be found ({type(error).__name__}: {error})") from error
    if spec is None or not spec.has_location:
        raise MorphsetError(f"There is no module {module}; install it, or name its file as in mine.py:embed")
    return Path(str(spec.origin))
