"""Commands that look at a dataset."""

import os
from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import JsonOption, progress, refuse_overwriting, say
from morphset.support.errors import MorphsetError

_MOST_SHOWN = 50


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A dataset or a sealed release.")],
    quick: Annotated[bool, typer.Option("--quick", help="Do not read the images.")] = False,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="Check a release's truth with its key.")] = None,
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="Check a truth that the host revealed.")] = None,
) -> None:
    """Check hashes, references, splits, protocols, imports and handouts."""
    from morphset.manifests.sharing.release import is_release, release_problems

    problems = release_problems(folder, key, truth) if is_release(folder) else _dataset_problems(folder, quick)
    for problem in problems[:_MOST_SHOWN]:
        say(problem)
    if problems:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        raise MorphsetError(f"{folder} has {count}.")
    say(f"{folder} is sound.")


def _dataset_problems(folder: Path, quick: bool) -> list[str]:
    from morphset.manifests.sharing.journal import read_journal
    from morphset.pipelines.dataset import Dataset
    from morphset.support.folders import is_open_to_others

    dataset = Dataset.open(folder)
    if os.name == "posix" and is_open_to_others(dataset.root):
        say(f"Other users of this machine can read the faces and labels. To keep them private: chmod 700 {folder}")
    for advice in dict.fromkeys(handout.advice for handout in read_journal(dataset) if handout.reissue):
        say(f"{advice} (it shows someone who has withdrawn)")
    return dataset.verify(read_images=not quick)


def audit(
    source: Annotated[Path, typer.Argument(metavar="DIR|TABLE", help="A dataset, a subjects table or a morph set.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The HTML page.")] = Path("report.html"),
    json_file: JsonOption = None,
    datasheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the Markdown datasheet.")] = None,
    morphs: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of morphs; DIR is then the bona fide images.")
    ] = None,
    target: Annotated[list[str] | None, typer.Option(help="Wanted shares, as gender:female=0.5,male=0.5.")] = None,
    age_bands: Annotated[str, typer.Option(help="The age at which each band starts.")] = "18,36,56,76",
    images: Annotated[bool, typer.Option(help="Show faces and ids.")] = True,
    estimate: Annotated[bool, typer.Option("--estimate", help="Add deepface's guesses of the attributes.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a fault.")] = False,
) -> None:
    """Report demographics, attack strength by group, shortcuts and integrity."""
    from morphset.evaluation.audit.demographics import read_targets
    from morphset.evaluation.audit.run import Options, gather, run_audit
    from morphset.support.files import write_private

    refuse_overwriting([out, json_file, datasheet], [source])
    starts = age_bands.replace(",", " ").split()
    if not starts or not all(map(str.isdecimal, starts)):
        raise MorphsetError(f"Write the age bands as whole years, such as 18,36,56, not {age_bands!r}")
    options = Options(read_targets(target or []), tuple(sorted(set(map(int, starts)))), images, estimate)
    with progress() as report:
        outputs = run_audit(gather(source, morphs or [], report), options, report)
    for path, text in ((out, outputs.html), (json_file, outputs.json), (datasheet, outputs.datasheet)):
        if path:
            write_private(path, text)
    result = outputs.audit
    for finding in result.findings:
        say(f"- {finding.text} {finding.advice}")
    say(f"{result.people:,} people. Faults: {len(result.findings)}. Notes: {len(result.notes)}. Wrote {out}")
    if strict and result.findings:
        raise typer.Exit(1)
