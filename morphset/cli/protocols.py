"""The `protocols` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import say, table
from morphset.cli.options import BonaFideOption, ColumnsOption, MorphsOption, PeopleOption, ProbesOption, Protocols


def protocols(
    source: Annotated[Path, typer.Argument(metavar="TABLE|FOLDER", help="A set that someone else made.")],
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="DIR", help="Write them to a new folder.")] = None,
    names: Protocols = None,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    bona_fide: BonaFideOption = None,
    people: PeopleOption = None,
) -> None:
    """List the protocols of a table of attacks, or write their task lists and mask matrices."""
    lists = morphset.protocols(
        source,
        out,
        protocols=names or (),
        columns=columns,
        morphs=morphs,
        probes=probes,
        bona_fide=bona_fide,
        people=people,
        tell=say,
    )
    if out is None:
        sizes: dict[str, list[str]] = {}
        for one in lists:
            sizes.setdefault(one.protocol, []).append(f"{one.split} {one.size:,}")
        table([["protocol", "tasks"], *([name, ", ".join(own)] for name, own in sizes.items())])
