"""Several score files for several protocols: which file holds which, and what each is called."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from morphset.evaluation.score_files.reading import Fit, ScoreFile
from morphset.evaluation.scores import Direction, Scores
from morphset.manifests.inputs.columns import Columns
from morphset.manifests.inputs.tables import count_of, require_named_columns
from morphset.sets.benchmark import Benchmark
from morphset.sets.naming import distinct_names
from morphset.support.errors import MorphsetError


@dataclass
class Matched:
    scores: list[list[Scores]]
    """For each benchmark."""
    reading: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """By the file's path, why it gave no scores."""


def match_files(
    paths: Sequence[Path],
    benchmarks: Sequence[Benchmark],
    columns: Columns,
    high_means: Direction | None = None,
    lenient: bool = False,
    other_splits: Sequence[Benchmark] = (),
) -> Matched:
    """A file may hold one protocol or several, and rows for `other_splits`. One bad file does not stop the rest."""
    matched = Matched([[] for _ in benchmarks])
    found: list[dict[Path, Scores]] = [{} for _ in benchmarks]
    tables = []
    for path in dict.fromkeys(paths):
        try:
            file = ScoreFile(path, [*benchmarks, *other_splits], columns, high_means)
            tables.append(file.table)
            held = _protocols_held(file.fits[: len(benchmarks)])
            in_protocols = {number for index in held for number in file.fits[index].row_numbers}
            in_other_splits = {number for fit in file.fits[len(benchmarks) :] for number in fit.row_numbers}
            own = {index: file.scores(file.fits[index], lenient, in_protocols | in_other_splits) for index in held}
        except MorphsetError as error:
            matched.refused[str(path)] = str(error)
            continue
        matched.reading.append(file.reading)
        if unused := len(in_other_splits - in_protocols):
            matched.reading.append(f"Not used in {path.name}: {count_of(unused, 'row')} for other splits.")
        for index, scores in own.items():
            found[index][path] = scores
    if len(tables) == len(set(paths)):
        require_named_columns(columns, tables)
    for index, by_path in enumerate(found):
        names = distinct_names(list(by_path))
        matched.scores[index] = [replace(scores, detector=names[path]) for path, scores in by_path.items()]
    return matched


def _protocols_held(fits: Sequence[Fit]) -> list[int]:
    """Those that the file has all tasks of, and any other that is needed to explain its rows.

    Protocols share their bona fide tasks, so having some tasks of a protocol does not mean holding it.
    """
    held = [index for index, fit in enumerate(fits) if not fit.missing]
    explained = {number for index in held for number in fits[index].row_numbers}
    by_rows = np.argsort([-len(fit.rows) for fit in fits], kind="stable").tolist()
    for index in by_rows:
        if not held or fits[index].row_numbers - explained:
            held.append(index)
            explained |= fits[index].row_numbers
    return held
