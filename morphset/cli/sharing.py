"""Commands that take images out of a dataset, or bring them back."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, progress, say
from morphset.support.errors import MorphsetError

NewFolder = Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder.")]
Splits = Annotated[list[str] | None, typer.Option("--split", help="Only this split. Repeatable.")]
Methods = Annotated[list[str] | None, typer.Option("--method", help="Only morphs of this method. Repeatable.")]
Quality = Annotated[str | None, typer.Option(help="Only morphs of this quality.")]
Ids = Annotated[Path | None, typer.Option(metavar="FILE", help="Only the records whose ids are in this file.")]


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
    if hosted:
        say("Do not hand this release out: its images can be grouped by background, which gives the classes away.")
    else:
        say(f"{sealed.left_out} of the test split's images were left out, so that no two documents can be linked.")
    if sealed.new_key:
        say(f"Wrote a new key to {key}. Without it the answers cannot be read.")


def export(
    dataset: DatasetArgument,
    out: NewFolder,
    form: Annotated[str, typer.Option("--format", help="huggingface, croissant, revelio, smdd or editing.")],
    test_labels: Annotated[bool, typer.Option("--test-labels", help="Include the test split's labels.")] = False,
    easy: Annotated[bool, typer.Option("--easy", help="Include unretouched and average morphs.")] = False,
    splits: Splits = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
) -> None:
    """Copy a dataset into another tool's format, or its morphs for manual retouching."""
    if form.strip().lower() == "editing":
        from morphset.pipelines.dataset import Dataset
        from morphset.pipelines.round_trips.editing import export_for_editing
        from morphset.pipelines.round_trips.selection import Selection

        opened = Dataset.open(dataset)
        count = export_for_editing(opened, Selection(splits or (), methods or (), quality, ids).of(opened), out)
        say(f"Wrote {count} morphs to {out}. Keep each id in its file's name for `morphset import`.")
        return
    if splits or methods or quality or ids:
        raise MorphsetError("--split, --method, --quality and --ids go with --format editing.")
    from morphset.manifests.folder import DatasetFolder
    from morphset.manifests.sharing import exports

    count = exports.export(DatasetFolder.open(dataset), out, form, test_labels, easy)
    say(f"Wrote {count} images to {out}, {'with' if test_labels else 'without'} the test split's labels.")
    if not test_labels:
        say("Test images can still be grouped by background; for a competition, use `morphset seal`.")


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
    files: Annotated[list[Path], typer.Argument(help="Scans of sheets or edited morphs: files or folders.")],
    printer: Annotated[str | None, typer.Option(metavar="NAME", help="For scans.")] = None,
    scanner: Annotated[str | None, typer.Option(metavar="NAME", help="For scans.")] = None,
    editor: Annotated[str | None, typer.Option(metavar="CODE", help="For edited morphs.")] = None,
) -> None:
    """Add scanned sheets or manually retouched morphs."""
    from morphset.pipelines.round_trips.editing import import_edits
    from morphset.pipelines.round_trips.paper import import_scans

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
