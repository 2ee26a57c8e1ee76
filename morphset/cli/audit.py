"""The command that audits a dataset, a foreign set or a table of people."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.api.outputs import refuse_overwriting
from morphset.cli.display import JsonOption, progress, say
from morphset.cli.options import ColumnsOption, say_reading
from morphset.support.errors import MorphsetError


def audit(
    source: Annotated[Path, typer.Argument(metavar="DIR|TABLE", help="A dataset, a subjects table or a morph set.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The HTML page.")] = Path("report.html"),
    json_file: JsonOption = None,
    datasheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the Markdown datasheet.")] = None,
    morphs: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of morphs; DIR is then the bona fide images.")
    ] = None,
    probes: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="A folder of probes. Repeatable.")] = None,
    columns: ColumnsOption = None,
    target: Annotated[list[str] | None, typer.Option(help="Wanted shares, as gender:female=0.5,male=0.5.")] = None,
    age_bands: Annotated[str, typer.Option(help="The age at which each band starts.")] = "18,36,56,76",
    images: Annotated[bool, typer.Option(help="Show faces and ids.")] = True,
    estimate: Annotated[bool, typer.Option("--estimate", help="Add deepface's guesses of the attributes.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a fault.")] = False,
) -> None:
    """Report demographics, attack strength by group, shortcuts and integrity."""
    from morphset.evaluation.audit.run import Options, run_audit
    from morphset.evaluation.audit.sources import gather
    from morphset.evaluation.audit.targets import read_targets
    from morphset.support.files import write_private

    refuse_overwriting([out, json_file, datasheet], [source])
    options = Options(read_targets(target or []), _band_starts(age_bands), images, estimate)
    with progress() as report:
        material = gather(source, morphs or [], report, columns=columns, probes=probes or [], announce=say_reading)
        outputs = run_audit(material, options, report)
    for path, text in ((out, outputs.html), (json_file, outputs.json), (datasheet, outputs.datasheet)):
        if path:
            write_private(path, text)
    result = outputs.audit
    for finding in result.findings:
        say(f"- {finding.text} {finding.advice}")
    say(f"{result.people:,} people. Faults: {len(result.findings)}. Notes: {len(result.notes)}. Wrote {out}")
    if strict and result.findings:
        raise typer.Exit(1)


def _band_starts(given: str) -> tuple[int, ...]:
    starts = given.replace(",", " ").split()
    if not starts or not all(start.isdecimal() and len(start) <= 3 for start in starts):
        raise MorphsetError(f"Write the age bands as whole years, such as 18,36,56, not {given!r}")
    return tuple(sorted(set(map(int, starts))))
