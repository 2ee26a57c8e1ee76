"""Several score files for several protocols: which file holds which, and what each is called."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morphset.evaluation.score_files.reading import Fit, ScoreFile
from morphset.evaluation.scores import Direction, Scores
from morphset.manifests.inputs.columns import Columns
from morphset.manifests.inputs.tables import count_of, require_named_columns
from morphset.sets.benchmark import Benchmark
from morphset.sets.naming import distinct_names
from morphset.support.errors import MorphsetError, some_of


class GivenFile(NamedTuple):
    path: Path
    name: str | None = None
    """Of its detector. Files with one name hold that detector's scores for different lists."""


@dataclass
class Matched:
    scores: list[list[Scores]]
    """For each benchmark."""
    reading: list[str] = field(default_factory=list)
    refused: dict[str, MorphsetError] = field(default_factory=dict)
    """By the file's path, why it gave no scores."""


def match_files(
    files: Sequence[GivenFile],
    benchmarks: Sequence[Benchmark],
    columns: Columns,
    high_means: Direction | None = None,
    lenient: bool = False,
    other_splits: Callable[[], Iterable[Benchmark]] = list,
) -> Matched:
    """A file may hold one protocol or several, and rows for `other_splits`. One bad file does not stop the rest."""
    matched = Matched([[] for _ in benchmarks])
    found: list[dict[GivenFile, Scores]] = [{} for _ in benchmarks]
    others = cache(lambda: list(other_splits()))
    tables = []
    read_alike: dict[str, list[ScoreFile]] = {}
    for given in dict.fromkeys(files):
        try:
            file = ScoreFile(given.path, benchmarks, columns, high_means, others)
            tables.append(file.table)
            held = _protocols_held(file.fits)
            in_protocols = {number for index in held for number in file.fits[index].row_numbers}
            in_other_splits = file.rows_of_other_splits() if len(in_protocols) < len(file.table.rows) else set()
            own = {index: file.scores(file.fits[index], lenient, in_protocols | in_other_splits) for index in held}
        except MorphsetError as error:
            matched.refused[str(given.path)] = error
            continue
        read_alike.setdefault(file.reading.replace(given.path.name, "", 1), []).append(file)
        if unused := len(in_other_splits - in_protocols):
            matched.reading.append(f"Not used in {given.path.name}: {count_of(unused, 'row')} for other splits.")
        for index, scores in own.items():
            found[index][given] = scores
    matched.reading[:0] = [_reading_of(*files) for files in read_alike.values()]
    if tables and len(tables) == len(set(files)):
        require_named_columns(columns, tables)
    for index, by_file in enumerate(found):
        matched.scores[index] = [replace(by_file[file], detector=name) for file, name in names_of(by_file).items()]
    return matched


def _reading_of(first: ScoreFile, *alike: ScoreFile) -> str:
    others = some_of([file.path.name for file in alike], most=3)
    return f"{first.reading} The same holds for {others}." if alike else first.reading


def names_of(files: Iterable[GivenFile]) -> dict[GivenFile, str]:
    """For files that hold the same list: the user's name for each, or else one from its path."""
    files = list(files)
    from_paths = distinct_names([file.path for file in files if not file.name])
    names = {file: file.name or from_paths[file.path] for file in files}
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise MorphsetError(f"Two score files for the same tasks are called {twice[0]!r}; give each a name of its own.")
    return names


def _protocols_held(fits: Sequence[Fit]) -> list[int]:
    """Those that the file has all tasks of, and any other that is needed to explain its rows.

    Protocols share their bona fide tasks, so having some tasks of a protocol does not mean holding it. Nor does a file
    with a row for each image hold a multimodal list, whose tasks it would answer several times.
    """
    held = [index for index, fit in enumerate(fits) if fit.is_whole and not fit.duplicate]
    explained = {number for index in held for number in fits[index].row_numbers}
    by_rows = np.argsort([-len(fit.rows) for fit in fits], kind="stable").tolist()
    for index in by_rows:
        if not held or fits[index].row_numbers - explained:
            held.append(index)
            explained |= fits[index].row_numbers
    return held
