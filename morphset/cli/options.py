"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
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
MorphsOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="The morphs that go with a folder of bona fide images. Repeatable."),
]
ProbesOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="The probes that go with a folder of bona fide images. Repeatable."),
]
BonaFideOption = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="A table's label of bona fide images; all others are attacks. Repeatable."),
]
PeopleOption = Annotated[
    str | None, typer.Option(metavar="REGEX", help="What a person's id looks like in the names of files or folders.")
]
NewFolder = Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder.")]
Splits = Annotated[list[str] | None, typer.Option("--split", help="Only this split. Repeatable.")]
Methods = Annotated[list[str] | None, typer.Option("--method", help="Only morphs of this method. Repeatable.")]
Quality = Annotated[str | None, typer.Option(help="Only morphs of this quality.")]
Ids = Annotated[Path | None, typer.Option(metavar="FILE", help="Only the records whose ids are in this file.")]
InHouse = Annotated[
    bool, typer.Option("--in-house", help="The images stay in the lab, so include people whose publish is no.")
]
Protocols = Annotated[
    list[str] | None, typer.Option("--protocol", metavar="NAME", help="Of a table, such as casia-surf. Repeatable.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one a core.")]
Device = Annotated[
    str | None,
    typer.Option(help="Where the GAN computes: auto, cpu, cuda or cuda:N. Default: MORPHSET_DEVICE, or else auto."),
]


def say_held_back(count: int) -> None:
    if count:
        say(f"Held back {count:,} images, which show someone who has not agreed to publication.")


def say_reading(lines: Iterable[str]) -> None:
    """Say how the input was read. Call it before any long work, so that a wrong reading can be stopped."""
    for line in lines:
        say(line)
