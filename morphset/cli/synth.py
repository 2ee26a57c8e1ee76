"""The `synth` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import progress, say
from morphset.cli.options import Device


def synth(
    subjects: Annotated[int, typer.Option(min=1, max=5000, help="How many people.")],
    out: Annotated[
        Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder, or one of `synth` to go on with.")
    ] = Path("synthetic"),
    probes: Annotated[int, typer.Option(min=0, max=20, help="Probes a person.")] = 2,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")] = None,
    device: Device = None,
) -> None:
    """Write photos of people who do not exist, with their subjects table. Needs the gan extra."""
    with progress() as report:
        made = morphset.synth(subjects, out, probes=probes, seed=seed, workers=workers, device=device, report=report)
    pairs = subjects * (subjects - 1) // 2
    say(f"Wrote {subjects} people. Of their {pairs:,} pairs, {made.matching_pairs:,} match by dlib or SFace.")
    say(f"Next: morphset build {made.table} -o out")
