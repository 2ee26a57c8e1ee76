"""`morphset.synth`."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from morphset.morphers.gan.devices import choose_device
from morphset.pipelines.synthesis import synthesise
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.arguments import require_count
from morphset.support.progress import Report, silent


@dataclass(frozen=True)
class SyntheticPeople:
    table: Path
    person_count: int
    matching_pairs: int
    """Pairs of them that dlib or SFace takes for one person."""


def synth(
    subjects: int,
    out: str | PathLike[str] = "synthetic",
    *,
    probes: int = 2,
    seed: int = 0,
    workers: int | None = None,
    device: str | None = None,
    report: Report = silent,
) -> SyntheticPeople:
    """Write photos of so many people who do not exist, with their subjects table, or go on with such a folder."""
    require_count("subjects", subjects, 1, 5000)
    require_count("probes", probes, 0, 20)
    require_count("seed", seed, 0)
    if workers is not None:
        require_count("workers", workers, 1)
    target = Path(out).expanduser()
    refuse_if_owned(target)
    choose_device(device)
    likeness = synthesise(target, subjects, probes=probes, seed=seed, report=report, workers=workers)
    return SyntheticPeople(target / "subjects.csv", likeness.people, likeness.matching_pairs)
