"""A score file, held against the tasks of one protocol."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from morphset.evaluation.metrics.curves import curve_of
from morphset.evaluation.score_files.layouts import (
    ALIASES,
    OF_ATTACK,
    OF_BONA_FIDE,
    image_columns,
    read_score_table,
    score_header,
)
from morphset.evaluation.score_files.names import TaskNames
from morphset.evaluation.scores import Direction, Scores
from morphset.manifests.inputs.columns import Columns, GivenColumns
from morphset.manifests.inputs.tables import Table, one_of, parse_number
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, some_of

SCORE_COLUMNS = ("task", "probe", "score", "decision", "returncode", "return_code")
"""The names in `columns` that are meant for score files."""
_UNREADABLE = "NaN or unreadable"
_decision = one_of(
    {
        "attack": ("1", "1.0", "1,0", "true", "yes", "morph"),
        "bona_fide": ("0", "0.0", "0,0", "false", "no", "bonafide"),
    }
)


@dataclass
class Fit:
    """How the rows of a file meet the tasks of a protocol."""

    benchmark: Benchmark
    rows: dict[int, tuple[int, dict[str, str]]] = field(default_factory=dict)
    """By the task's place in the protocol."""
    unknown: dict[int, str] = field(default_factory=dict)
    """By row number."""
    duplicate: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    contradictory: dict[int, str] = field(default_factory=dict)
    """By row number, the rows whose columns name two tasks."""

    @property
    def missing(self) -> list[str]:
        return [task.task for index, task in enumerate(self.benchmark.tasks) if index not in self.rows]

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == len(self.benchmark.tasks)

    @cached_property
    def row_numbers(self) -> set[int]:
        return {number for number, _ in self.rows.values()}


class ScoreFile:
    def __init__(
        self,
        path: Path,
        benchmarks: Sequence[Benchmark],
        columns: GivenColumns = None,
        high_means: Direction | None = None,
        other_splits: Callable[[], Sequence[Benchmark]] = list,
    ) -> None:
        """`benchmarks` are the lists that it may hold scores for. `other_splits` is only asked where rows fit none."""
        self.path = path
        self._other_splits = other_splits
        names = [_names_in(one) for one in benchmarks]

        def knows(cell: str) -> bool:
            return any(own.knows(cell) for own in names) or any(own.knows(cell) for own in self._other_names)

        self.table, self._layout = read_score_table(path, Columns.parse(columns), knows)
        self.high_means = _direction_in_header(self.table) or high_means
        self.fits = [self._fit(one, own) for one, own in zip(benchmarks, names, strict=True)]
        self._require_graded_scores()

    @cached_property
    def _other_names(self) -> list[TaskNames]:
        return [_names_in(one) for one in self._other_splits()]

    def rows_of_other_splits(self) -> set[int]:
        fits = (self._fit(one, own) for one, own in zip(self._other_splits(), self._other_names, strict=True))
        return {number for fit in fits for number in fit.row_numbers}

    @property
    def reading(self) -> str:
        line = self.table.reading(used=[*ALIASES, *image_columns(self.table)])
        if self._layout:
            line += f" It has no header, and is laid out as {self._layout.name}."
        return f"{line} A high score means {'bona fide' if self.high_means == 'bona_fide' else 'attack'}."

    def _fit(self, benchmark: Benchmark, names: TaskNames) -> Fit:
        fit = Fit(benchmark)
        further = [
            column
            for column in dict.fromkeys([*image_columns(self.table), "probe"])
            if column in self.table.columns and column != "task"
        ]
        for number, row in self.table.rows:
            name = f"{row['task']} with {row['probe']}" if row.get("probe") else row["task"]
            found = names.find(row["task"], row.get("probe", ""))
            if not found:
                fit.unknown[number] = name
            elif len(found) > 1:
                fit.ambiguous.append(f"{name} (row {number}) could be {benchmark.tasks[found[0]].task} or another")
            elif further and (strays := [row[one] for one in further if names.is_of_another_task(row[one], found[0])]):
                fit.contradictory[number] = f"row {number} names {row['task']}, and {strays[0]} of another task"
            elif found[0] in fit.rows:
                fit.duplicate.append(f"{name} (rows {fit.rows[found[0]][0]} and {number})")
            else:
                fit.rows[found[0]] = number, row
        return fit

    def _require_graded_scores(self) -> None:
        """A column of two values is more likely the truth or the decisions, unless it is plainly all that there is."""
        table = self.table
        values = _numbers_in(table, "score")
        if len(values) != 2 or len(table.rows) <= 2 or "score" in table.given:
            return
        others = [name for name in table.columns if name not in ALIASES and len(_numbers_in(table, name)) > 2]
        is_called_score = score_header(table).endswith("score")
        if others or (values <= {-1, 0, 1} and not is_called_score):
            choices = " or ".join(self._naming("score", name) for name in (*others, "score"))
            low, high = sorted(values)
            raise MorphsetError(
                f"{self.path}: the column {table.header('score')!r} has only two values, {low:g} and {high:g}, "
                f"so it may hold labels or decisions. Say which column is the score, with {choices}"
            )

    def _naming(self, meaning: str, column: str) -> str:
        """What to give as `columns`. Without a header row, the task's column must be named too."""
        task = f"task={self.table.header('task')}," if self._layout else ""
        return f'`columns="{task}{meaning}={self.table.header(column)}"`'

    def scores(self, fit: Fit, lenient: bool = False, used_elsewhere: Collection[int] = ()) -> Scores:
        """With `lenient`, missing and NaN scores count as failures and unknown rows are passed over; all are named.

        The rows numbered in `used_elsewhere` belong to another list of tasks, and so are not unknown.
        """
        benchmark = fit.benchmark
        values, unreadable = self._values(fit)
        contradictory = [cause for row, cause in fit.contradictory.items() if row not in used_elsewhere]
        faults = {
            "duplicate": fit.duplicate,
            "ambiguous": fit.ambiguous,
            "contradictory": contradictory,
            "unknown": [f"{name} (row {row})" for row, name in fit.unknown.items() if row not in used_elsewhere],
            _UNREADABLE: unreadable,
            "missing": fit.missing,
        }
        remarks = [f"{len(names)} {kind} scores: {some_of(names)}" for kind, names in faults.items() if names]
        hopeless = bool(fit.duplicate or fit.ambiguous or contradictory or not fit.rows)
        if hopeless or (remarks and not lenient):
            advice = "" if hopeless else " `lenient=True` counts missing and NaN scores as failures."
            where = f"{benchmark.protocol}/{benchmark.split}"
            raise MorphsetError(f"{self.path} does not fit {where}. {'; '.join(remarks)}.{advice}")
        scores = Scores(self.path.stem, values, remarks=remarks).meaning(self.high_means)
        if benchmark.sealed:  # how an entrant's file is read must not depend on the answers
            decisions = self._decisions(fit, scores)
            is_own = "decision" in self.table.given or "returncode" in self.table.columns
            return replace(scores, decisions=decisions if is_own else None)
        self._require_direction(scores, benchmark)
        return self._with_decisions(fit, scores)

    def _values(self, fit: Fit) -> tuple[Array, list[str]]:
        values = np.full(len(fit.benchmark.tasks), np.nan)
        unreadable = []
        for index, (number, row) in fit.rows.items():
            code = parse_number(row.get("returncode") or "0")
            if code is None:
                raise self.table.error(number, f"the return code {row['returncode']!r} is not a number; 0 is success")
            if code != 0:
                continue
            if (score := parse_number(row["score"])) is None:
                unreadable.append(f"{row['task']} (row {number}: {row['score']!r})")
            else:
                values[index] = score
        return values, unreadable

    def _require_direction(self, scores: Scores, benchmark: Benchmark) -> None:
        """Our own formats and NIST's define the direction. Other tools differ, so a reversed result needs a word."""
        is_bob = "claimed_id" in self.table.columns
        is_foreign = is_bob or not (self._layout or score_header(self.table) in ("score", "prediction"))
        if self.high_means is not None or not is_foreign:
            return
        answered = ~np.isnan(scores.values)
        curve = curve_of(scores.values[answered], benchmark.morph[answered])
        if curve and curve.auc < 0.5:
            what = self._layout.name if self._layout else f"the column {self.table.header('score')!r}"
            raise MorphsetError(
                f"{self.path}: {what} does not say what a high score means, and the bona fide tasks score higher "
                f"(AUC {1 - curve.auc:.2f}). Give the direction, with "
                "`high_is_bona_fide=True` or `high_is_bona_fide=False`."
            )

    def _decisions(self, fit: Fit, scores: Scores) -> Array | None:
        if "decision" not in self.table.columns:
            return None
        decisions = np.ones(len(scores.values), bool)
        for index, (number, row) in fit.rows.items():
            if np.isnan(scores.values[index]):
                continue
            if (decision := _decision(row["decision"])) is None:
                raise self.table.error(number, f"{self.table.header('decision')} is {row['decision']!r}; write 1 or 0")
            decisions[index] = decision == "attack"
        return decisions

    def _with_decisions(self, fit: Fit, scores: Scores) -> Scores:
        """A column such as `is_morph` holds the detector's decisions in NIST's log, and the truth in other files."""
        decisions = self._decisions(fit, scores)
        if decisions is None or "decision" in self.table.given:
            return replace(scores, decisions=decisions)
        answered = ~np.isnan(scores.values)
        called = decisions[answered]
        values = scores.values[answered]
        is_truth = np.array_equal(called, fit.benchmark.morph[answered])
        follows_scores = values[called].min(initial=np.inf) >= values[~called].max(initial=-np.inf)
        is_log = "returncode" in self.table.columns
        header = self.table.header("decision")
        if is_truth and not (is_log and follows_scores):
            remark = f"The column {header!r} repeats the truth, so it was not taken as the detector's decisions."
            return replace(scores, remarks=[*scores.remarks, remark])
        if is_log or follows_scores:
            return replace(scores, decisions=decisions)
        raise MorphsetError(
            f"{self.path}: the column {header!r} is neither the truth nor a threshold on the scores. "
            f'Give `columns="decision={header}"` if it holds the decisions of the detector, '
            'or `columns="decision="` if not.'
        )


def read_scores(
    path: Path,
    benchmark: Benchmark,
    lenient: bool = False,
    columns: GivenColumns = None,
    high_means: Direction | None = None,
) -> Scores:
    """One file for one protocol."""
    file = ScoreFile(path, [benchmark], columns, high_means)
    return file.scores(file.fits[0], lenient)


def _names_in(benchmark: Benchmark) -> TaskNames:
    return TaskNames(benchmark.tasks, benchmark.origin != "foreign", benchmark.other_names)


def _direction_in_header(table: Table) -> Direction | None:
    if score_header(table) in OF_BONA_FIDE:
        return "bona_fide"
    return "attack" if score_header(table) in OF_ATTACK else None


def _numbers_in(table: Table, column: str) -> set[float]:
    """Up to three of them, from the rows that did not fail."""
    numbers: set[float] = set()
    for _, row in table.rows:
        if not parse_number(row.get("returncode", "")) and (number := parse_number(row[column])) is not None:
            numbers.add(number)
        if len(numbers) > 2:
            break
    return numbers
