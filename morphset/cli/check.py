"""The `check` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import progress, say, table
from morphset.cli.options import ColumnsOption


def check(
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO|FOLDER|TABLE...")],
    out: Annotated[
        Path | None, typer.Option("-o", "--out", metavar="FILE", help="Also write every score as CSV.")
    ] = None,
    columns: ColumnsOption = None,
) -> None:
    """Say which photos would be accepted for a passport, and why not."""
    from morphset.manifests.verdicts import VERDICTS

    with progress() as report:
        checks = morphset.check(photos, out, columns=columns, report=report, tell=say)
    for photo in checks:
        if photo.reasons or len(checks) == 1:
            say(f"{photo.image}: {photo.verdict}")
        for reason in photo.reasons:
            say(f"  {reason}")
    if len(checks) > 1:
        rows = {"all photos": Counter(photo.verdict for photo in checks)}
        rows |= {f"enrolment, {group}": counts for group, counts in checks.by_group().items()}
        table([["", *VERDICTS], *([title, *(counts[name] for name in VERDICTS)] for title, counts in rows.items())])
    if out:
        say(f"Wrote {out}.")
