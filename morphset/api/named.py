"""Detectors and score files, with the names that their user gives them for tables and legends."""

import os
import re
import shutil
from collections.abc import Mapping
from typing import Any, TypeAlias

from morphset.support.errors import MorphsetError

Given: TypeAlias = Any
"""One, a list, or a mapping from names. In a list, a text may have the form `NAME=SPEC`."""
_NAME_AND_SPEC = re.compile(r"([^=/\\{}\s][^=/\\{}]*)=(.+)", re.DOTALL)


def named(given: Given) -> list[tuple[str | None, Any]]:
    """(name, what was given), each once."""
    if isinstance(given, Mapping):
        pairs: list[tuple[str | None, Any]] = [(str(name).strip(), one) for name, one in given.items()]
        if any(not name for name, _ in pairs):
            raise MorphsetError("A detector's name must not be empty.")
        return pairs
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    pairs = []
    for one in listed:
        pair = _split(one) if isinstance(one, str) else (None, one)
        if pair not in pairs:
            pairs.append(pair)
    return pairs


def _split(text: str) -> tuple[str | None, str]:
    """A file's name may hold an equals sign, and so may the arguments of a command."""
    found = _NAME_AND_SPEC.fullmatch(text)
    if found is None or os.path.exists(text):  # noqa: PTH110 (a long command is no path, and makes Path raise)
        return None, text
    first, *others = found[1].split()
    if others and shutil.which(first):
        return None, text
    return found[1].strip(), found[2].strip()
