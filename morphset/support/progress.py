"""How long work tells its caller where it is."""

from collections.abc import Callable

Report = Callable[[str, int, int], None]
"""Told a stage's name, the items done, and the items in all."""
Tell = Callable[[str], None]
"""Told a sentence for the user as soon as it is known, such as how the input was read."""


def quiet(sentence: str) -> None:
    pass


def silent(stage: str, done: int, total: int) -> None:
    pass
