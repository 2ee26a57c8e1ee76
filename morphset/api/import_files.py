"""`morphset.import_files`."""

from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.inputs.columns import GivenColumns
from morphset.pipelines.review.deciding import import_decisions
from morphset.pipelines.review.decisions_file import TABLE_SUFFIXES
from morphset.pipelines.round_trips.editing import import_edits
from morphset.pipelines.round_trips.foreign_morphs import import_morphs, shortcuts_of
from morphset.pipelines.round_trips.importing import forget_missing_imports
from morphset.pipelines.round_trips.imports import Imported
from morphset.pipelines.round_trips.paper import import_scans
from morphset.pipelines.round_trips.undoing import plan_undoing, undo_import
from morphset.sets.open import GivenPath, GivenPaths, as_paths
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, Tell, quiet, silent


def import_files(
    dataset: GivenPath | DatasetFolder,
    files: GivenPaths = None,
    *,
    printer: str | None = None,
    scanner: str | None = None,
    editor: str | None = None,
    method: str | None = None,
    alpha: float | None = None,
    unretouched: bool = False,
    columns: GivenColumns = None,
    forget_missing: bool = False,
    undo: bool = False,
    yes: bool = True,
    report: Report = silent,
    tell: Tell = quiet,
) -> Imported:
    """Add scanned sheets, manually retouched morphs, another tool's morphs, or a review's decisions.

    `undo` takes back those of one editor, scanner or method instead, and with `yes=False` only says what would go.
    """
    root = dataset.root if isinstance(dataset, DatasetFolder) else Path(dataset).expanduser()
    paths = as_paths(files)
    given = {"printer": printer, "scanner": scanner, "editor": editor, "method": method}
    names = {what: name for what, name in given.items() if name}
    if (undo or not method) and (alpha is not None or unretouched or columns):
        raise MorphsetError("`alpha=`, `unretouched=True` and `columns=` go with the import of a `method=`.")
    if undo:
        if paths or forget_missing or not names:
            raise MorphsetError("`undo=True` takes no files, and needs an `editor=`, a `scanner=` or a `method=`.")
        return _undo(root, names, yes, report)
    forgotten = forget_missing_imports(root, report) if forget_missing else []
    if forget_missing and not paths:
        return Imported(removed=forgotten)
    if not paths:
        raise MorphsetError("Name the files or folders to import.")
    if method and len(names) == 1:
        result = import_morphs(root, paths, method, report, alpha=alpha, retouched=not unretouched, columns=columns)
    elif editor and len(names) == 1:
        result = import_edits(root, paths, editor, report)
    elif printer and scanner and len(names) == 2:
        result = import_scans(root, paths, printer, scanner, report)
    elif not names and all(path.suffix.lower() in TABLE_SUFFIXES for path in paths):
        result = import_decisions(root, paths, report)
    else:
        raise MorphsetError(
            "Give `printer=` and `scanner=` for scans, `editor=` for edited morphs, or `method=` for another tool's."
        )
    result.removed = forgotten
    for line in (*result.notes, *(f"Skipped {cause}" for cause in result.skipped)):
        tell(line)
    if not (result.added or result.already_there):
        raise MorphsetError("Nothing could be imported." + "".join(f" Skipped {one}" for one in result.skipped[:1]))
    if method:
        result.shortcuts = shortcuts_of(root, method)
    return result


def _undo(root: Path, names: dict[str, str], yes: bool, report: Report) -> Imported:
    if yes:
        plan = undo_import(root, names, report)
    else:
        dataset = DatasetFolder.open(root, to_finish=True)
        dataset.require_caught_up()
        plan = plan_undoing(dataset, names)
    notes = [
        f"Some are in {release.title}. It stays valid, but only a withdrawal can then reissue it."
        for release in plan.releases
    ]
    return Imported(removed=plan.records, notes=notes)
