"""The `protocols` command."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import say, table
from morphset.cli.options import ColumnsOption, Protocols, say_reading
from morphset.cli.results import MorphsOption, ProbesOption


def protocols(
    source: Annotated[Path, typer.Argument(metavar="TABLE|FOLDER", help="A set that someone else made.")],
    out: Annotated[Path | None, typer.Option("-o", "--out", metavar="DIR", help="Write them to a new folder.")] = None,
    names: Protocols = None,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
) -> None:
    """List the protocols of a table of attacks, or write their task lists and mask matrices."""
    from morphset.sets.lists import open_lists, parts, write_lists

    lists = open_lists(source.expanduser(), names or (), columns, morphs or (), probes or ())
    say_reading(lists.reading)
    if out:
        from morphset.sharing.ownership import refuse_if_owned

        refuse_if_owned(out)
        count = write_lists(lists, names or (), out)
        say(f"Wrote {count} lists to {out}. They hold the answers, and their paths start from {lists.root}.")
        return
    sizes: dict[str, list[str]] = {}
    for name, split in parts(lists, names or ()):
        sizes.setdefault(name, []).append(f"{split} {len(lists.trials(name, split)):,}")
    counted = "images" if lists.kind == "verification" else "tasks"
    table([["protocol", counted], *([name, ", ".join(own)] for name, own in sizes.items())])
