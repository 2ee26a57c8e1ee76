"""A detector's score file, matched to a protocol's tasks."""

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from morphset.evaluation.benchmark import Benchmark
from morphset.manifests.tables import MAX_BYTES, NoHeader, Table, one_of, parse_number, read_table, to_csv
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import read_text

_ALIASES = {
    "task": ("task_id", "id", "image", "image_id", "path", "image_path", "file", "file_name", "filename", "name"),
    "probe": ("probeimage", "probe_image", "probe_path", "probe_id"),
    "score": ("morph_score", "prediction"),
    "returncode": ("return_code",),
    "ismorph": ("is_morph",),
}
_decision = one_of({"1": ("1.0", "1,0", "true", "yes"), "0": ("0.0", "0,0", "false", "no")})


@dataclass(frozen=True)
class Scores:
    detector: str
    values: Array
    """For each task; NaN where the detector failed to process it."""
    decisions: Array | None = None
    remarks: list[str] = field(default_factory=list)

    def as_csv(self, benchmark: Benchmark) -> str:
        rows = (
            (task.task, "", 1) if np.isnan(value) else (task.task, value, 0)
            for task, value in zip(benchmark.tasks, self.values.tolist(), strict=True)
        )
        return to_csv([("task", "score", "return_code"), *rows])


def read_scores(path: Path, benchmark: Benchmark, lenient: bool = False) -> Scores:
    """With `lenient`, missing and NaN scores count as failures and unknown rows are passed over; all are named."""
    try:
        table = read_table(path, ("task", "score"), _ALIASES)
    except NoHeader:
        table = _without_header(path)
    places = {task.task: index for index, task in enumerate(benchmark.tasks)}
    values, decisions = np.full(len(places), np.nan), np.ones(len(places), bool)
    rows: dict[int, int] = {}
    faults: dict[str, list[str]] = {"duplicate": [], "unknown": [], "NaN or unreadable": []}
    for number, row in table.rows:
        name = "-".join(_stem(cell) for cell in (row["task"], row.get("probe")) if cell)
        index = places.get(name, places.get(_stem(row["task"])))
        if index is None:
            faults["unknown"].append(f"{name} (row {number})")
        elif rows.setdefault(index, number) != number:
            faults["duplicate"].append(f"{name} (rows {rows[index]} and {number})")
        elif (code := parse_number(row.get("returncode") or "0")) is None:
            raise table.error(number, f"the return code {row['returncode']!r} is not a number; 0 is success")
        elif code == 0:
            if (score := parse_number(row["score"])) is None:
                faults["NaN or unreadable"].append(f"{name} (row {number}: {row['score']!r})")
            elif (decision := _decision(row.get("ismorph", "1"))) is None:
                raise table.error(number, f"isMorph is {row['ismorph']!r}; write 1 or 0")
            else:
                values[index], decisions[index] = score, decision == "1"
    faults["missing"] = [name for name, index in places.items() if index not in rows]
    remarks = [f"{len(names)} {kind} scores: {some_of(names)}" for kind, names in faults.items() if names]
    if faults["duplicate"] or not rows or (remarks and not lenient):
        advice = "" if faults["duplicate"] or not rows else " --lenient counts missing and NaN scores as failures."
        raise MorphsetError(
            f"{path} does not fit {benchmark.protocol}/{benchmark.split}. {'; '.join(remarks)}.{advice}"
        )
    return Scores(path.stem, values, decisions if "ismorph" in table.columns else None, remarks)


def _stem(cell: str) -> str:
    return PureWindowsPath(cell).stem.lower()


def _without_header(path: Path) -> Table:
    """NIST's log is `image [probeImage] isMorph score returnCode`; two cells are a task and its score."""
    layouts = {
        2: ["task", "score"],
        4: ["task", "ismorph", "score", "returncode"],
        5: ["task", "probe", "ismorph", "score", "returncode"],
    }
    table = Table(path, [], [])
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1):
        cells = line.split() if len(line.split()) > 2 else line.replace(";" if ";" in line else ",", " ", 1).split()
        if cells and not table.columns:
            table.columns.extend(layouts.get(len(cells), []))
        if cells and len(cells) != len(table.columns):
            raise table.error(number, "give a header with the columns task and score, or NIST's log format")
        if cells:
            table.rows.append((number, dict(zip(table.columns, cells, strict=True))))
    return table
