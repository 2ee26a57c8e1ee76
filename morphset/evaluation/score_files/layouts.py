"""A score file as a table with our names for its columns, whether or not it has a header row."""

import csv
import itertools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from morphset.evaluation.score_files.names import is_image_name
from morphset.manifests.inputs.cells import readings
from morphset.manifests.inputs.columns import Columns, standard_name
from morphset.manifests.inputs.tables import NoHeader, Table, clean, is_missing, parse_number, read_table
from morphset.support.errors import MorphsetError

OF_ATTACK = ("morph_score", "attack_score", "spoof_score")
OF_BONA_FIDE = ("bona_fide_score", "bonafide_score", "live_score", "liveness_score", "liveness")
"""Headers of a score column that say what a high score means."""
ALIASES = {
    "task": (
        *("task_id", "id", "image", "image_id", "path", "image_path"),
        *("file", "file_name", "filename", "name", "test_label"),
    ),
    "probe": ("probeimage", "probe_image", "probe_path", "probe_id"),
    "score": (*OF_ATTACK, *OF_BONA_FIDE, "prediction_score", "prediction"),
    "returncode": ("return_code",),
    "decision": ("ismorph", "is_morph"),
}
_ROWS_TRIED = 50


@dataclass(frozen=True)
class Layout:
    """Of a file with no header row."""

    name: str
    columns: tuple[str, ...]


_LAYOUTS = (
    Layout("a list of tasks and scores", ("task", "score")),
    Layout("a list of images, probes and scores", ("task", "probe", "score")),
    Layout("NIST's log", ("task", "decision", "score", "returncode")),
    Layout("NIST's log", ("task", "probe", "decision", "score", "returncode")),
    Layout("bob's four-column format", ("claimed_id", "real_id", "task", "score")),
    Layout("bob's five-column format", ("claimed_id", "model", "real_id", "task", "score")),
)
Knows = Callable[[str], bool]
"""Whether a cell names a task."""


def read_score_table(path: Path, columns: Columns, knows: Knows) -> tuple[Table, Layout | None]:
    try:
        table = read_table(path, ("task", "score"), ALIASES, columns, one_of_several=True)
    except NoHeader as error:
        with suppress(NoHeader):
            table = read_table(path, ("score",), ALIASES, columns, one_of_several=True)
            if first := next(iter(image_columns(table)), None):
                return _with_task_in(first, table), None
        return _without_header(path, knows, error)
    table.require_one_reading(ALIASES, ["score"])
    return _with_best_task_column(table, knows), None


def image_columns(table: Table) -> list[str]:
    """Those whose first cells name images, such as one for each modality."""
    top = [row for _, row in table.rows[:_ROWS_TRIED]]
    return [column for column in table.columns if top and all(is_image_name(row[column]) for row in top)]


def _with_task_in(column: str, table: Table) -> Table:
    table.require_one_reading(ALIASES, ["score"])
    rows = [(number, row | {"task": row[column]}) for number, row in table.rows]
    columns = ["task" if name == column else name for name in table.columns]
    return replace(table, columns=columns, rows=rows, headers=table.headers | {"task": table.header(column)})


def _with_best_task_column(table: Table, knows: Knows) -> Table:
    """Beside `image`, a column `id` may only number the rows."""

    def names_tasks(column: str) -> bool:
        return any(knows(row[column]) for _, row in table.rows[:_ROWS_TRIED])

    if "task" in table.given or names_tasks("task"):
        return table
    better = next((name for name in ALIASES["task"] if name in table.columns and names_tasks(name)), None)
    if better is None:
        return table
    rows = [(number, row | {"task": row[better], better: row["task"]}) for number, row in table.rows]
    headers = table.headers | {"task": table.header(better), better: table.header("task")}
    return replace(table, rows=rows, headers=headers)


def _without_header(path: Path, knows: Knows, no_header: NoHeader) -> tuple[Table, Layout]:
    """The layout is the one that has the tasks' names and the scores in the right places."""
    has_bob_labels = False
    for reading in readings(path):
        lines = ((number, [clean(cell) for cell in cells]) for number, cells in enumerate(reading, 1))
        rows = ((number, cells) for number, cells in lines if any(cells) and not cells[0].startswith("#"))
        try:
            first = list(itertools.islice(rows, _ROWS_TRIED))
        except csv.Error:
            continue
        top = [cells for _, cells in first]
        if layout := next((layout for layout in (*_of_images(top), *_LAYOUTS) if _fits(layout, top, knows)), None):
            return _table_in(path, layout, itertools.chain(first, rows)), layout
        has_bob_labels |= bool(top) and all(len(cells) == 2 and cells[0] in ("1", "-1") for cells in top)
    if has_bob_labels:
        raise MorphsetError(
            f"{path} is in bob's two-column format, which names no tasks. Write the columns task and score."
        )
    if any(parse_number(cell) is not None for cell in no_header.found):
        raise MorphsetError(f"{no_header} Read without a header, its first rows name no task of the protocol.")
    raise no_header


def _of_images(top: list[list[str]]) -> list[Layout]:
    """The layout with a score after three images or more, as of a presentation's modalities, if the rows start so."""
    count = len(list(itertools.takewhile(is_image_name, top[0]))) if top else 0
    further = [f"image_{number}" for number in range(2, count + 1)]
    return [Layout("a list of several images and a score", ("task", *further, "score"))] if count > 2 else []


def _trimmed(cells: list[str], width: int) -> list[str]:
    """Without the empty cells that a separator at the end of a line leaves."""
    return cells if any(cells[width:]) else cells[:width]


def _fits(layout: Layout, top: list[list[str]], knows: Knows) -> bool:
    width = len(layout.columns)
    if not top or len(_trimmed(top[0], width)) != width:
        return False
    rows = [dict(zip(layout.columns, cells, strict=False)) for cells in top if len(cells) >= width]
    is_header = parse_number(rows[0]["score"]) is None and not is_missing(rows[0]["score"])
    if is_header and not knows(rows[0]["task"]):
        return False
    for column in {"decision", "returncode"}.intersection(layout.columns):
        if any(is_image_name(row[column]) for row in rows):
            return False
    if "probe" in layout.columns and all(parse_number(row["probe"]) is not None for row in rows):
        return False
    return any(knows(row["task"]) for row in rows)


def _table_in(path: Path, layout: Layout, rows: "itertools.chain[tuple[int, list[str]]]") -> Table:
    width = len(layout.columns)
    table = Table(path, list(layout.columns), [], {name: str(place) for place, name in enumerate(layout.columns, 1)})
    number = 0
    try:
        for number, cells in rows:
            if len(_trimmed(cells, width)) != width:
                raise table.error(number, f"it has {len(cells)} cells, but {layout.name} has {width}")
            table.rows.append((number, dict(zip(layout.columns, cells, strict=False))))
    except csv.Error as error:
        raise table.error(number + 1, f"a quotation mark is not closed, or a cell is too long ({error})") from error
    return table


def score_header(table: Table) -> str:
    return standard_name(table.header("score"))
