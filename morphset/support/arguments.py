"""Checking the arguments of the public functions, which no command line has parsed."""

from collections.abc import Sequence
from numbers import Integral

from morphset.support.errors import MorphsetError


def as_names(given: str | Sequence[str] | None) -> list[str]:
    """One name stands for a list of one."""
    return [given] if isinstance(given, str) else list(given or ())


def require_count(keyword: str, value: object, least: int, most: int | None = None) -> None:
    if not isinstance(value, Integral) or int(value) < least or (most is not None and int(value) > most):
        limits = f"from {least} up" if most is None else f"from {least} to {most:,}"
        raise MorphsetError(f"`{keyword}=` must be a whole number {limits}, not {value!r}")
