"""Loading a user's Python code: a matcher, a detector or a demorpher, named as `file.py:name` or `module:name`."""

import importlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import reduce
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

from morphset.support.errors import MorphsetError

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):[A-Za-z_][\w.]*")


def names_code(given: str) -> bool:
    return _REFERENCE.fullmatch(given) is not None


def import_folder(reference: str) -> Path:
    """Where the code finds its sibling modules: beside its file, or for a module in the current folder."""
    place = reference.rpartition(":")[0]
    return Path(place).absolute().parent if place.endswith(".py") else Path.cwd()


def load_code(reference: str) -> Any:
    """What the reference names. A class is made once, with no arguments."""
    place, _, name = reference.rpartition(":")
    try:
        module = _run_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
        found: Any = reduce(getattr, name.split("."), module)
        return found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise MorphsetError(f"{reference} could not be loaded ({describe(error)})") from error


def load_function(reference: str) -> Callable[..., Any]:
    function = load_code(reference)
    if not callable(function):
        raise MorphsetError(f"{reference} is not a function")
    return function


def takes(function: Callable[..., Any], count: int) -> bool:
    """Whether it can be called with so many arguments. A compiled function that does not say is trusted to."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:
        pass
    return True


def describe(error: BaseException) -> str:
    """Our own messages are whole sentences. Anyone else's need their type."""
    return str(error) if isinstance(error, MorphsetError) else f"{type(error).__name__}: {error}"


def _run_file(path: Path) -> ModuleType:
    """From the source, not from cached bytecode, so that what runs is what was hashed."""
    source = path.read_bytes()
    module = ModuleType(f"_morphset_user_{sha256(source).hexdigest()[:12]}")
    module.__file__ = str(path.absolute())
    sys.modules[module.__name__] = module
    if str(path.absolute().parent) not in sys.path:
        sys.path.append(str(path.absolute().parent))
    exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
    return module
