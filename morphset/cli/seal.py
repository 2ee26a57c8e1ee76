"""The `seal` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import progress, say, table
from morphset.cli.options import (
    BonaFideOption,
    ColumnsOption,
    MorphsOption,
    NewFolder,
    PeopleOption,
    ProbesOption,
    Protocols,
)

_FEWEST_TO_RANK = 100
"""Tasks of each class. With these, the 95% interval of an error rate of 10% is still 6 points to either side."""


def seal(
    source: Annotated[Path, typer.Argument(metavar="DIR|TABLE|FOLDER", help="A dataset, or someone else's set.")],
    out: NewFolder,
    key: Annotated[Path, typer.Option(metavar="FILE", help="An age key; a new one is written if it does not exist.")],
    hosted: Annotated[
        bool, typer.Option("--hosted", help="Keep every image, for a release that stays with you.")
    ] = False,
    task: Annotated[str | None, typer.Option(help="Only smad or only dmad, with all the people.")] = None,
    protocols: Protocols = None,
    split: Annotated[str | None, typer.Option(help="The part of a table to seal. Default: its test.")] = None,
    keep_sizes: Annotated[
        bool, typer.Option("--keep-sizes", help="Do not bring a table's images to one size.")
    ] = False,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    bona_fide: BonaFideOption = None,
    people: PeopleOption = None,
) -> None:
    """Write a release of the test split with its answers encrypted."""
    with progress() as report:
        sealed = morphset.seal(
            source,
            out,
            key,
            hosted=hosted,
            task=task,
            protocols=protocols or (),
            split=split,
            keep_sizes=keep_sizes,
            columns=columns,
            morphs=morphs,
            probes=probes,
            bona_fide=bona_fide,
            people=people,
            report=report,
            tell=say,
        )
    say(f"Sealed {sealed.images} images in {out}. Commitment: {sealed.release.commitment}")
    if sealed.release.table != "verification":
        _list_sizes(sealed.classes, hosted, "attack" if sealed.release.table == "attacks" else "morph")
    for note in sealed.notes:
        say(note)
    if sealed.new_key:
        say(f"Wrote a new key to {key}. Without it the answers cannot be read.")


def _list_sizes(classes: dict[str, Counter[str]], hosted: bool, attack: str) -> None:
    """The class sizes are secret, so they are shown to the host and not written into the release."""

    def one_error(tasks: int) -> str:
        return f"{100 / tasks:.3g}%" if tasks else "-"

    rows: list[list[object]] = [["list", f"{attack} tasks", "bona fide tasks", "finest APCER", "finest BPCER"]]
    for name, count in sorted(classes.items()):
        rows.append([name, count[attack], count["bona_fide"], one_error(count[attack]), one_error(count["bona_fide"])])
    table(rows)
    fewest = min(min(count[attack], count["bona_fide"]) for count in classes.values())
    if not hosted and fewest < _FEWEST_TO_RANK:
        say(
            f"With under {_FEWEST_TO_RANK} tasks of a class, chance decides the order of detectors. "
            "To rank them, seal the whole test split with --hosted, and run them yourself."
        )
