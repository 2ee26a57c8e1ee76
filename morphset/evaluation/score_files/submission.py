"""Checking the form of an entrant's score files against a release, without its key."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from morphset.evaluation.score_files.matching import GivenFile, match_files
from morphset.evaluation.verification.systems import read_system
from morphset.manifests.inputs.columns import Columns
from morphset.manifests.inputs.tables import count_of
from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError


@dataclass(frozen=True)
class FormCheck:
    """The files' form is right. It holds no rates."""

    reading: list[str]

    def text(self) -> str:
        return "\n".join([*self.reading, "The form is right. Error rates need `key=`, which the organisers hold."])


def check_form(
    release: TrialSet, protocols: Sequence[str], files: Sequence[GivenFile], columns: Columns, order: Path | None
) -> FormCheck:
    """Without `protocols`, each file is held against the lists that its tasks come from."""
    if release.kind == "verification":
        return FormCheck([_check_matrix(release, file.path, columns, order) for file in files])
    benchmarks = [Benchmark.as_listed(release, name, "test") for name in protocols or release.protocols]
    matched = match_files(files, benchmarks, columns)
    if matched.refused:
        raise MorphsetError("\n".join(map(str, matched.refused.values())))
    reading = list(matched.reading)
    for benchmark, found in zip(benchmarks, matched.scores, strict=True):
        for scores in found:
            tasks = count_of(len(benchmark.tasks), "task")
            failures = int(np.isnan(scores.values).sum())
            reading.append(
                f"{scores.detector} answers all {tasks} of {benchmark.protocol}; {failures} are marked as failed."
            )
    return FormCheck(reading)


def _check_matrix(release: TrialSet, file: Path, columns: Columns, order: Path | None) -> str:
    """Which pairs count is secret, so every pair of images needs a score."""
    images = [trial.image for trial in release.images()]
    layout = MaskMatrix(images, images, np.zeros((len(images), len(images)), np.uint8), people=[])
    system = read_system(file, file.stem, layout, columns, order)
    unanswered = np.isnan(system.scores)
    if missing := int(np.triu(unanswered & unanswered.T, 1).sum()):
        raise MorphsetError(f"{file} has no score for {missing:,} pairs of the release's {len(images):,} images.")
    return system.reading
