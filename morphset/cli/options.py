"""Options that several commands share."""

from collections.abc import Iterable
from typing import Annotated

import typer

from morphset.cli.display import say

ColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--columns",
        metavar="NAME=HEADER,...",
        help="Which column of a table is what, as in subject=face_id,gender=sex_self. Repeatable.",
    ),
]
"""Pass its value to `manifests.columns.Columns.parse`."""


def say_reading(lines: Iterable[str]) -> None:
    """Say how the input was read. Call it before any long work, so that a wrong reading can be stopped."""
    for line in lines:
        say(line)
