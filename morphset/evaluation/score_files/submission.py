"""Checking the form of an entrant's score files against a release, without its key."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from morphset.evaluation.score_files.matching import Matched, match_files
from morphset.manifests.inputs.columns import Columns, GivenColumns
from morphset.manifests.inputs.tables import count_of
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set


def check_submissions(
    release: Path, protocols: Sequence[str], files: Sequence[Path], columns: GivenColumns = None
) -> Matched:
    """Without `protocols`, each file is held against the lists that its tasks come from."""
    source = open_set(release)
    benchmarks = [Benchmark.as_listed(source, name, "test") for name in protocols or source.protocols]
    matched = match_files(files, benchmarks, Columns.parse(columns))
    for benchmark, found in zip(benchmarks, matched.scores, strict=True):
        for scores in found:
            tasks = count_of(len(benchmark.tasks), "task")
            failures = int(np.isnan(scores.values).sum())
            matched.reading.append(
                f"{scores.detector} answers all {tasks} of {benchmark.protocol}; {failures} are marked as failed."
            )
    return matched
