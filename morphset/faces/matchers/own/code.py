"""A matcher written in Python: a function in a file or a module, or a plug-in's entry point."""

import importlib
import sys
from collections.abc import Callable
from functools import reduce
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from morphset.faces.matchers.own.settings import MatcherSettings
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import sha256_bytes

GROUP = "morphset.matchers"


def plugins() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=GROUP)}


def load_function(settings: MatcherSettings) -> Callable[[RGB], Any]:
    """A class is made once, with no arguments, and then called like a function."""
    place, name = _place_and_name(settings)
    try:
        module = _run_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
        found: Any = reduce(getattr, name.split("."), module)
        function = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise MorphsetError(f"{place}:{name} could not be loaded ({type(error).__name__}: {error})") from error
    if not callable(function):
        raise MorphsetError(f"{place}:{name} is not a function")
    return function


def code_files(settings: MatcherSettings) -> list[Path]:
    """The file that defines the function, and the weights that the recipe lists."""
    place, _ = _place_and_name(settings)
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


def _place_and_name(settings: MatcherSettings) -> tuple[str, str]:
    if settings.plugin:
        entry = _entry(settings.plugin)
        return entry.module, entry.attr or ""
    place, _, name = str(settings.function).rpartition(":")
    return place, name


def _file_of_module(module: str) -> Path:
    try:
        spec = find_spec(module)
    except Exception as error:  # it imports the packages above the module
        raise MorphsetError(f"The module {module} could not be found ({type(error).__name__}: {error})") from error
    if spec is None or not spec.has_location:
        raise MorphsetError(f"There is no module {module}; install it, or name its file as in mine.py:embed")
    return Path(str(spec.origin))


def _run_file(path: Path) -> ModuleType:
    """From the source, not from cached bytecode, so that what runs is what was hashed."""
    source = path.read_bytes()
    module = ModuleType(f"_morphset_matcher_{sha256_bytes(source)[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import the files beside it
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
    return module
