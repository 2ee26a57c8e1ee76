"""The `import` command."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, progress, say
from morphset.cli.options import ColumnsOption, say_reading
from morphset.support.errors import MorphsetError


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
