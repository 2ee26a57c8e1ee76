"""Errors that the user can act on. The command line prints them as one line, with no traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec


class MorphsetError(ValueError):
    """The message names the cause and, where there is one, the fix."""


def unknown(what: str, given: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices."""
    names = list(choices)
    close = get_close_matches(str(given).lower(), names, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {what} {given!r}{hint}; choose from: {', '.join(names)}"


def some_of(items: Sequence[str], separator: str = ", ", most: int = 5) -> str:
    """The first few of many items, and how many more there are."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(items[:most]) + more


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Stop with the install command unless the extra's modules are there. Imports nothing."""
    if any(find_spec(module) is None for module in modules):
        raise MorphsetError(
            f'{purpose} needs the "{extra}" extra. In your morphset checkout, run: pip install ".[{extra}]"'
        )
