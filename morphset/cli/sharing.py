"""Commands that take images out of a dataset, or bring them back."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, progress, say, table
from morphset.cli.options import ColumnsOption, say_reading
from morphset.cli.results import MorphsOption, ProbesOption
from morphset.support.errors import MorphsetError

NewFolder = Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder.")]
Splits = Annotated[list[str] | None, typer.Option("--split", help="Only this split. Repeatable.")]
Methods = Annotated[list[str] | None, typer.Option("--method", help="Only morphs of this method. Repeatable.")]
Quality = Annotated[str | None, typer.Option(help="Only morphs of this quality.")]
Ids = Annotated[Path | None, typer.Option(metavar="FILE", help="Only the records whose ids are in this file.")]
Protocols = Annotated[
    list[str] | None, typer.Option("--protocol", metavar="NAME", help="Of a table, such as casia-surf. Repeatable.")
]
_FEWEST_TO_RANK = 100
"""Tasks of each class. With these, the 95% interval of an error rate of 10% is still 6 points to either side."""
_USES = {"public": "a public test", "hosted": "a hosted test", "open": "open", "work": "for your printer or editors"}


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
    from morphset.sets.lists import open_lists
    from morphset.sharing.tables.seal import seal_table

    protocols = protocols or ([task] if task else [])
    lists = open_lists(source.expanduser(), protocols, columns, morphs or (), probes or ())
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


def handouts(
    dataset: Annotated[Path, typer.Argument(metavar="DIR|TABLE", help="A dataset, or a set that you have sealed.")],
    retire: Annotated[
        bool, typer.Option("--retire", help="End every sealed test so far, so that its people can be exported.")
    ] = False,
    destroyed: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Forget a handout of which no copy exists anywhere.")
    ] = None,
) -> None:
    """List the releases, exports and sheets that have left a dataset."""
    from morphset.manifests.folder import DatasetFolder, read_info
    from morphset.manifests.lock import reopened_locked
    from morphset.sharing.journal import forget_destroyed, read_journal, retire_releases

    if dataset.exists() and not read_info(dataset):
        _handouts_of_table(dataset, retire, destroyed)
        return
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
    rows = [["what", "use", "where", ""]]
    for handout in journal:
        remark = "shows someone who has withdrawn" if handout.reissue else ""
        rows.append([handout.kind, _USES[handout.use], handout.path, remark])
    table(rows)


def _handouts_of_table(source: Path, retire: bool, destroyed: Path | None) -> None:
    from morphset.sharing.tables.journal import TableJournal

    if retire:
        raise MorphsetError(f"--retire frees a dataset's people for exports, and {source} is no dataset.")
    journal = TableJournal(source)
    if destroyed:
        journal.forget_destroyed(destroyed)
    rows = [["sealed release", _USES["hosted" if one.hosted else "public"], one.path] for one in journal.entries()]
    if rows:
        table([["what", "use", "where"], *rows])
    else:
        say(f"No release has been sealed from {source}.")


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
    medium: Annotated[
        str | None, typer.Option(help="digital, printscan or both. Default: digital for smdd and revelio, else both.")
    ] = None,
    creator: Annotated[str | None, typer.Option(metavar="NAME", help="For croissant: who made the dataset.")] = None,
    url: Annotated[str | None, typer.Option(help="For croissant: the dataset's web page.")] = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
) -> None:
    """Copy a dataset into another tool's format, or its morphs for manual retouching."""
    from morphset.sharing import exports

    form = form.strip().lower()
    if (creator or url) and form != "croissant":
        raise MorphsetError("--creator and --url go with --format croissant.")
    if form == "editing":
        if medium and exports.chosen_media(medium) != ["digital"]:
            raise MorphsetError("Only digital morphs can be edited; leave out --medium.")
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

    credits = exports.Credits(creator, url)
    count = exports.export(DatasetFolder.open(dataset), out, form, test_labels, easy, splits or (), medium, credits)
    if splits or test_labels:
        say(f"Wrote {count} images to {out}.")
    else:
        say(f"Wrote {count} images of train and dev to {out}. The test split goes only with --split test.")
    if not medium and exports.FORMATS[form].default_medium == "digital":
        say("These lists have no column for the medium, so they hold the digital images. --medium chooses others.")
    if not test_labels and "test" in exports.chosen_splits(splits or (), ()):
        say("The test images have no labels, but their backgrounds tell, so this split can no longer be sealed.")
        protocol = "dmad-MEDIUM-exported" if form == "revelio" else "smad-MEDIUM"
        say(f"Scores under their new names come back with: morphset evaluate {dataset} --protocol {protocol} --scores")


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
        list[Path] | None,
        typer.Argument(help="Scans of sheets, edited morphs or another tool's morphs: files, folders or a table."),
    ] = None,
    printer: Annotated[str | None, typer.Option(metavar="NAME", help="For scans.")] = None,
    scanner: Annotated[str | None, typer.Option(metavar="NAME", help="For scans.")] = None,
    editor: Annotated[str | None, typer.Option(metavar="CODE", help="For edited morphs.")] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="For another tool's morphs.")] = None,
    alpha: Annotated[
        float | None, typer.Option(help="The hidden identity's share, where a morph's name gives none. Default: 0.5.")
    ] = None,
    unretouched: Annotated[
        bool, typer.Option("--unretouched", help="The tool does not retouch: list its morphs with the easy ones.")
    ] = False,
    columns: ColumnsOption = None,
    forget_missing: Annotated[
        bool, typer.Option("--forget-missing", help="Take imports whose files are lost off the manifest.")
    ] = False,
) -> None:
    """Add scanned sheets, manually retouched morphs, or another tool's morphs."""
    from morphset.pipelines.round_trips.editing import import_edits
    from morphset.pipelines.round_trips.foreign_morphs import import_morphs, shortcuts_of
    from morphset.pipelines.round_trips.importing import forget_missing_imports
    from morphset.pipelines.round_trips.paper import import_scans

    if not method and (alpha is not None or unretouched or columns):
        raise MorphsetError("--alpha, --unretouched and --columns go with --method.")
    if forget_missing:
        say(f"Forgot {forget_missing_imports(dataset)} imported images whose files are lost.")
        if not files:
            return
    if not files:
        raise MorphsetError("Name the files or folders to import.")
    with progress() as report:
        if method and not (editor or printer or scanner):
            result = import_morphs(
                dataset, files, method, report, alpha=alpha, retouched=not unretouched, columns=columns
            )
        elif editor and not (method or printer or scanner):
            result = import_edits(dataset, files, editor, report)
        elif printer and scanner and not (method or editor):
            result = import_scans(dataset, files, printer, scanner, report)
        else:
            raise MorphsetError(
                "Give --printer and --scanner for scans, --editor for edited morphs, or --method for another tool's."
            )
    say_reading(result.notes)
    for cause in result.skipped:
        say(f"Skipped {cause}")
    say(f"Added {result.added} images; {result.already_there} were there already.")
    if not (result.added or result.already_there):
        raise MorphsetError("Nothing could be imported.")
    if method:
        for finding in shortcuts_of(dataset, method) or [
            "The audit flags no shortcut for this method; audit.html has its figures."
        ]:
            say(finding)
