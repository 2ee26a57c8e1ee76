"""The `import` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import DatasetArgument, progress, say
from morphset.cli.options import ColumnsOption
from morphset.cli.removing import YesOption, confirm_removal, say_images


def import_(
    dataset: DatasetArgument,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Scans, edited morphs, another tool's morphs or decisions: files, folders or a table."),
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
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back the images of this --editor, --scanner or --method.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Add scanned sheets, retouched morphs, another tool's morphs or a review's decisions; or take images back."""
    run = partial(
        morphset.import_files,
        dataset,
        files,
        printer=printer,
        scanner=scanner,
        editor=editor,
        method=method,
        alpha=alpha,
        unretouched=unretouched,
        columns=columns,
        forget_missing=forget_missing,
        undo=undo,
        tell=say,
    )
    if undo:
        plan = run(yes=False)
        say(f"This removes from {dataset}:")
        say_images(plan.removed)
        for note in plan.notes:
            say(note)
        confirm_removal(yes)
    with progress() as report:
        result = run(report=report)
    if undo:
        say(f"Took back {len(result.removed)} images.")
    if forget_missing:
        say(f"Forgot {len(result.removed)} imported images whose files are lost.")
    if files:
        say(f"Added {result.added} {result.what}; {result.already_there} were there already.")
    if files and method:
        for line in result.shortcuts or ["The audit flags no shortcut for this method; audit.html has its figures."]:
            say(line)
