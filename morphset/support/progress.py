"""How long work tells its caller where it is."""

from collections.abc import Callable

Report = Callable[[str, int, int], None]
"""Told a stage's name, the items done, and the items in all."""


def silent(stage: str, done: int, total: int) -> None:
    pass
