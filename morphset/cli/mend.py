"""The `mend` command."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import progress, say
from morphset.cli.options import BonaFideOption, ColumnsOption, MorphsOption, NewFolder, PeopleOption, ProbesOption


def mend(
    source: Annotated[Path, typer.Argument(metavar="DIR|TABLE", help="Someone else's morph set.")],
    out: NewFolder,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    bona_fide: BonaFideOption = None,
    people: PeopleOption = None,
    columns: ColumnsOption = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Copy someone else's morph set, with one framing, size, capture step and encoder for both classes."""
    from morphset.api.mend import mend

    with progress() as report:
        result = mend(
            source,
            out,
            morphs=morphs,
            probes=probes,
            bona_fide=bona_fide,
            people=people,
            columns=columns,
            seed=seed,
            report=report,
            tell=say,
        )
    for cause in result.skipped:
        say(f"Skipped {cause}")
    for when, audit in (("before", result.before), ("after", result.after)):
        say(f"Faults {when}: {len(audit.findings)}.")
        for finding in audit.findings:
            say(f"- {finding.text}")
    say(f"Wrote {result.table}, with audit-before.html and audit-after.html beside it.")
