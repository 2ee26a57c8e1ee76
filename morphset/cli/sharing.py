"""Commands that take images out of a dataset, or bring them back."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, progress, say, table
from morphset.support.errors import MorphsetError

NewFolder = Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder.")]
Splits = Annotated[list[str] | None, typer.Option("--split", help="Only this split. Repeatable.")]
Methods = Annotated[list[str] | None, typer.Option("--method", help="Only morphs of this method. Repeatable.")]
Quality = Annotated[str | None, typer.Option(help="Only morphs of this quality.")]
Ids = Annotated[Path | None, typer.Option(metavar="FILE", help="Only the records whose ids are in this file.")]
_FEWEST_TO_RANK = 100
"""Tasks of each class. With these, the 95% interval of an error rate of 10% is still 6 points to either side."""
_USES = {"public": "a public test", "hosted": "a hosted test", "open": "open", "work": "for your printer or editors"}


def seal(
    dataset: DatasetArgument,
    out: NewFolder,
    key: Annotated[Path, typer.Option(metavar="FILE", help="An age key; a new one is written if it does not exist.")],
    hosted: Annotated[
        bool, typer.Option("--hosted", help="Keep every image, for a release that stays with you.")
    ] = False,
    task: Annotated[str | None, typer.Option(help="Only smad or only dmad, with all the people.")] = None,
) -> None:
    """Write a release of the test split with its answers encrypted."""
    from morphset.manifests.folder import DatasetFolder
    from morphset.manifests.sharing.seal import seal as make

    sealed = make(DatasetFolder.open(dataset), out, key, hosted, task and task.lower().replace("-", ""))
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


def _list_sizes(classes: dict[str, Counter[str]], hosted: bool) -> None:
    """The class sizes are secret, so they are shown to the host and not written into the release."""

    def one_error(tasks: int) -> str:
        return f"{100 / tasks:.3g}%" if tasks else "-"

    rows: list[list[object]] = [["list", "morph tasks", "bona fide tasks", "finest APCER", "finest BPCER"]]
    for name, count in sorted(classes.items()):
        rows.append(
            [name, count["morph"], count["bona_fide"], one_error(count["morph"]), one_error(count["bona_fide"])]
        )
    table(rows)
    fewest = min(min(count["morph"], count["bona_fide"]) for count in classes.values())
    if not hosted and fewest < _FEWEST_TO_RANK:
        say(
            f"With under {_FEWEST_TO_RANK} tasks of a class, chance decides the order of detectors. "
            "To rank them, seal the whole test split with --hosted, and run them yourself."
        )


def handouts(
    dataset: DatasetArgument,
    retire: Annotated[
        bool, typer.Option("--retire", help="End every sealed test so far, so that its people can be exported.")
    ] = False,
    destroyed: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Forget a handout of which no copy exists anywhere.")
    ] = None,
) -> None:
    """List the releases, exports and sheets that have left a dataset."""
    from morphset.manifests.folder import DatasetFolder
    from morphset.manifests.lock import reopened_locked
    from morphset.manifests.sharing.journal import forget_destroyed, read_journal, retire_releases

    opened = DatasetFolder.open(dataset)
    if retire or destroyed:
        with reopened_locked(opened) as opened:
            if destroyed:
                forget_destroyed(opened, destroyed)
            if retire:
                retire_releases(opened)
    journal = read_journal(opened)
    if not journal:
        say(f"Nothing has left {dataset}.")
        return
    rows = [[h.kind, _USES[h.use], h.path, "shows someone who has withdrawn" if h.reissue else ""] for h in journal]
    table([["what", "use", "where", ""], *rows])


def export(
    dataset: DatasetArgument,
    out: NewFolder,
    form: Annotated[str, typer.Option("--format", help="huggingface, croissant, revelio, smdd or editing.")],
    test_labels: Annotated[
        bool, typer.Option("--test-labels", help="Include the test split, with its labels.")
    ] = False,
    easy: Annotated[bool, typer.Option("--easy", help="Include unretouched and average morphs.")] = False,
    splits: Annotated[
        list[str] | None, typer.Option("--split", help="train, dev, test or all. Repeatable. Default: train and dev.")
    ] = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
) -> None:
    """Copy a dataset into another tool's format, or its morphs for manual retouching."""
    from morphset.manifests.sharing import exports

    if form.strip().lower() == "editing":
        from morphset.pipelines.dataset import Dataset
        from morphset.pipelines.round_trips.editing import export_for_editing
        from morphset.pipelines.round_trips.selection import Selection

        opened = Dataset.open(dataset)
        default = () if ids else exports.OPEN_SPLITS
        count = export_for_editing(opened, Selection(splits or default, methods or (), quality, ids).of(opened), out)
        say(f"Wrote {count} morphs to {out}. Keep each id in its file's name for `morphset import`.")
        return
    if methods or quality or ids:
        raise MorphsetError("--method, --quality and --ids go with --format editing.")
    from morphset.manifests.folder import DatasetFolder

    count = exports.export(DatasetFolder.open(dataset), out, form, test_labels, easy, splits or ())
    if not splits and not test_labels:
        say(f"Wrote {count} images of train and dev to {out}. The test split goes only with --split test.")
        return
    say(f"Wrote {count} images to {out}.")
    if not test_labels and "test" in exports.chosen_splits(splits or (), ()):
        say("The test images have no labels, but their backgrounds tell, so this split can no longer be sealed.")


def sheets(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The PDF.")],
    paper: Annotated[str, typer.Option(help="a4, letter or 10x15.")] = "a4",
    splits: Splits = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
) -> None:
    """Lay images out at 35 x 45 mm for a real printer."""
    from morphset.pipelines.dataset import Dataset
    from morphset.pipelines.round_trips.paper import write_sheets
    from morphset.pipelines.round_trips.selection import Selection

    opened = Dataset.open(dataset)
    records = Selection(splits or (), methods or (), quality, ids).of(opened)
    with progress() as report:
        pages = write_sheets(opened, records, out, paper, report)
    say(f"Wrote {len(records)} photos on {pages} pages to {out}. Print at 100%; scan at 300 to 1200 dpi.")


def import_(
    dataset: DatasetArgument,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Scans of sheets or edited morphs: files or folders.")
    ] = None,
    printer: Annotated[str | None, typer.Option(metavar="NAME", help="For scans.")] = None,
    scanner: Annotated[str | None, typer.Option(metavar="NAME", help="For scans.")] = None,
    editor: Annotated[str | None, typer.Option(metavar="CODE", help="For edited morphs.")] = None,
    forget_missing: Annotated[
        bool, typer.Option("--forget-missing", help="Take imports whose files are lost off the manifest.")
    ] = False,
) -> None:
    """Add scanned sheets or manually retouched morphs."""
    from morphset.pipelines.round_trips.editing import import_edits
    from morphset.pipelines.round_trips.importing import forget_missing_imports
    from morphset.pipelines.round_trips.paper import import_scans

    if forget_missing:
        say(f"Forgot {forget_missing_imports(dataset)} imported images whose files are lost.")
        if not files:
            return
    if not files:
        raise MorphsetError("Name the files or folders to import.")
    with progress() as report:
        if editor and not (printer or scanner):
            result = import_edits(dataset, files, editor, report)
        elif printer and scanner and not editor:
            result = import_scans(dataset, files, printer, scanner, report)
        else:
            raise MorphsetError("Give --printer and --scanner for scans, or --editor for edited morphs.")
    for cause in result.skipped:
        say(f"Skipped {cause}")
    say(f"Added {result.added} images; {result.already_there} were there already.")
    if not (result.added or result.already_there):
        raise MorphsetError("Nothing could be imported.")
