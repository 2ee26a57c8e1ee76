"""The command that audits a dataset, a foreign set or a table of people."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import JsonOption, progress, say
from morphset.cli.options import BonaFideOption, ColumnsOption, MorphsOption, PeopleOption, ProbesOption


def audit(
    source: Annotated[Path, typer.Argument(metavar="DIR|TABLE", help="A dataset, a subjects table or a morph set.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The HTML page.")] = Path("report.html"),
    json_file: JsonOption = None,
    datasheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the Markdown datasheet.")] = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    bona_fide: BonaFideOption = None,
    people: PeopleOption = None,
    columns: ColumnsOption = None,
    target: Annotated[list[str] | None, typer.Option(help="Wanted shares, as gender:female=0.5,male=0.5.")] = None,
    age_bands: Annotated[str, typer.Option(help="The age at which each band starts.")] = "18,36,56,76",
    images: Annotated[bool, typer.Option(help="Show faces and ids.")] = True,
    estimate: Annotated[bool, typer.Option("--estimate", help="Add deepface's guesses of the attributes.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a fault.")] = False,
) -> None:
    """Report demographics, attack strength by group, shortcuts and integrity."""
    from morphset.api.audit import audit

    with progress() as report:
        result = audit(
            source,
            out,
            json=json_file,
            datasheet=datasheet,
            morphs=morphs,
            probes=probes,
            bona_fide=bona_fide,
            people=people,
            columns=columns,
            targets=target or (),
            age_bands=age_bands,
            images=images,
            estimate=estimate,
            report=report,
            tell=say,
        )
    for finding in result.findings:
        say(f"- {finding.text} {finding.advice}")
    say(f"{result.people:,} people. Faults: {len(result.findings)}. Notes: {len(result.notes)}. Wrote {out}")
    if strict and result.findings:
        raise typer.Exit(1)
