"""The `seal` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import progress, say, table
from morphset.cli.options import ColumnsOption, NewFolder, Protocols, say_reading
from morphset.cli.results import MorphsOption, ProbesOption
from morphset.support.errors import MorphsetError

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
) -> None:
    """Write a release of the test split with its answers encrypted."""
    from morphset.manifests.folder import read_info

    task = task and task.lower().replace("-", "")
    if read_info(source.expanduser()):
        if protocols or split or keep_sizes or columns or morphs or probes:
            raise MorphsetError(f"{source} is a dataset, whose release is chosen with --task and --hosted alone.")
        _seal_dataset(source, out, key, hosted, task)
        return
    from morphset.sets.open import open_set
    from morphset.sharing.tables.seal import seal_table

    protocols = protocols or ([task] if task else [])
    lists = open_set(source, None, columns, morphs, probes, protocols=protocols)
    if lists.sealed:
        raise MorphsetError(f"{source} is a sealed release already.")
    say_reading(lists.reading)
    with progress() as report:
        sealed = seal_table(lists, out, key, hosted, protocols, split or "", keep_sizes, report)
    say(f"Sealed {sealed.images} images in {out}. Commitment: {sealed.release.commitment}")
    if lists.kind != "verification":
        _list_sizes(sealed.classes, hosted, "attack" if lists.kind == "attacks" else "morph")
    for note in sealed.notes:
        say(note)
    if hosted:
        say("Do not hand this release out: its lists and images can be compared, which gives the classes away.")
    if sealed.new_key:
        say(f"Wrote a new key to {key}. Without it the answers cannot be read.")


def _seal_dataset(dataset: Path, out: Path, key: Path, hosted: bool, task: str | None) -> None:
    from morphset.manifests.folder import DatasetFolder
    from morphset.sharing.seal import seal as make

    sealed = make(DatasetFolder.open(dataset), out, key, hosted, task)
    say(f"Sealed {sealed.images} images in {out}. Commitment: {sealed.release.commitment}")
    _list_sizes(sealed.classes, hosted)
    if hosted:
        say("Do not hand this release out: its images can be grouped by background, which gives the classes away.")
    else:
        say(f"{sealed.left_out} of the test split's images were left out, so that no two documents can be linked.")
    if not hosted and (first := next((handout for handout in sealed.earlier if handout.use == "public"), None)):
        say(f"This reissues {first.path}: it has the same images in the same tasks, less anyone who has gone.")
    if any(handout.use == "work" for handout in sealed.earlier):
        say("Sheets and exports for editors have left this dataset. Whoever saw its test split there must not enter.")
    if sealed.new_key:
        say(f"Wrote a new key to {key}. Without it the answers cannot be read.")


def _list_sizes(classes: dict[str, Counter[str]], hosted: bool, attack: str = "morph") -> None:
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
