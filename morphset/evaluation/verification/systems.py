"""A system's score for each cell of a mask matrix: read from a file."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from morphset.evaluation.score_files.names import TaskNames
from morphset.manifests.inputs.columns import GivenColumns, standard_name
from morphset.manifests.inputs.tables import MAX_BYTES, NoHeader, Table, clean, is_missing, parse_number, read_table
from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.sets.trial import Trial
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import read_text, require_size

PAIR_COLUMNS = {
    "image": ("image_a", "image_1", "image1", "path_a", "path_1", "path1", "reference", "document", "path"),
    "probe": ("image_b", "image_2", "image2", "path_b", "path_2", "path2", "probe_path"),
    "score": ("similarity", "distance"),
    "returncode": ("return_code",),
}
FAILED = np.inf
"""In place of the score of a comparison that the system could not make. NaN is one that it does not mention."""
_MOST_BYTES = 4 << 30
_WIDEST_LIST = 1000


@dataclass(frozen=True)
class System:
    name: str
    scores: Array
    """[row, column]."""
    is_similarity: bool | None
    """None if nothing says whether a high score means the same person."""
    reading: str = ""
    order_is_assumed: bool = False
    """It is a bare matrix, and nobody has said which image each row is."""


def read_system(
    path: Path, name: str, matrix: MaskMatrix, columns: GivenColumns = None, order: Path | None = None
) -> System:
    """A list of pairs, a matrix that names its images, or a bare matrix.

    `order` lists the images of a bare matrix, one a line. Without it, they are taken in the set's order.
    """
    require_size(path, _MOST_BYTES)
    if path.suffix.lower() == ".npy":
        return _of_bare_matrix(path, name, _read_array(path), matrix, order)
    if path.suffix.lower() == ".xlsx" or len(next(_lines(path), [])) < _WIDEST_LIST:
        try:
            table = read_table(path, ("image", "probe", "score"), PAIR_COLUMNS, columns)
        except NoHeader:
            pass
        else:
            is_similarity = {"similarity": True, "distance": False}.get(standard_name(table.header("score")))
            return System(name, _from_pairs(table, matrix), is_similarity, table.reading(used=PAIR_COLUMNS))
    return _read_text_matrix(path, name, matrix, order)


class _Places:
    """Finds an image's row or column by another program's spelling of its path."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._names = TaskNames([Trial(path, path) for path in paths], names_are_unique=False)
        self._found: dict[str, list[int]] = {}

    def of(self, name: str) -> int | None:
        if name not in self._found:
            self._found[name] = self._names.find(name)
        if len(self._found[name]) > 1:
            raise MorphsetError(f"{name} could be any of {len(self._found[name])} images; give more of its path.")
        return self._found[name][0] if self._found[name] else None


def _from_pairs(table: Table, matrix: MaskMatrix) -> Array:
    rows = _Places(matrix.rows)
    columns = _Places(matrix.columns)
    scores = np.full(matrix.codes.shape, np.nan, np.float32)
    for number, cells in table.rows:
        row = rows.of(cells["image"])
        column = columns.of(cells["probe"])
        if row is None or column is None:
            row = rows.of(cells["probe"])
            column = columns.of(cells["image"])
        if row is None or column is None:
            continue
        if not np.isnan(scores[row, column]):
            raise table.error(number, f"{cells['image']} and {cells['probe']} have been compared before")
        score = parse_number(cells["score"])
        if parse_number(cells.get("returncode", "")):
            scores[row, column] = FAILED
        elif score is not None:
            scores[row, column] = score
        elif not is_missing(cells["score"]):
            raise table.error(number, f"the score {cells['score']!r} is not a number")
    return scores


def _read_array(path: Path) -> Array:
    try:
        return np.array(np.load(path, mmap_mode="r", allow_pickle=False), np.float32)
    except (ValueError, TypeError, EOFError, AttributeError) as error:
        raise MorphsetError(f"{path} is not a NumPy array of numbers: {error}") from error


def _of_bare_matrix(path: Path, name: str, scores: Array, matrix: MaskMatrix, order: Path | None) -> System:
    if order is None:
        _require_shape(path, scores.shape, matrix.codes.shape)
        return System(name, scores, None, f"Read {path.name} as a matrix in the set's order.", order_is_assumed=True)
    listed = [clean(line) for line in read_text(order, MAX_BYTES).splitlines() if line.strip()]
    rows = _places_in(listed, matrix.rows, order)
    columns = _places_in(listed, matrix.columns, order)
    if scores.shape != (len(listed), len(listed)):  # documents in the rows, and probes in the columns
        _require_shape(path, scores.shape, matrix.codes.shape)
        rows, columns = rows.argsort().argsort(), columns.argsort().argsort()
    return System(
        name, scores[np.ix_(rows, columns)], None, f"Read {path.name} as a matrix in the order of {order.name}."
    )


def _places_in(listed: Sequence[str], paths: Sequence[str], order: Path) -> Array:
    """For each of the set's paths, its place in the user's list."""
    known = _Places(paths)
    places = np.full(len(paths), -1)
    for place, name in enumerate(listed):
        if (own := known.of(name)) is not None:
            if places[own] >= 0:
                raise MorphsetError(f"{order} lists {paths[own]} twice.")
            places[own] = place
    if absent := [path for path, place in zip(paths, places, strict=True) if place < 0]:
        raise MorphsetError(f"{order} must list every image, one a line, and lacks {some_of(absent)}.")
    return places


def _require_shape(path: Path, shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        raise MorphsetError(
            f"{path} holds {' x '.join(map(str, shape))} numbers, but the protocol compares {wanted[0]:,} x "
            f"{wanted[1]:,} images. A list of pairs needs the columns image, probe and score."
        )


def _lines(path: Path) -> Iterator[list[str]]:
    """Line by line, since a matrix of DFW's size is too large for `read_table`."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        first_line = file.readline()
        separator = next((sign for sign in "\t;," if sign in first_line), " ")
        file.seek(0)
        try:
            lines = (line.rstrip() for line in file if line.strip())
            yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
        except csv.Error as error:
            raise MorphsetError(f"{path} cannot be read as a matrix: {error}") from error


def _numbers(cells: list[str]) -> Array:
    try:
        return np.array(cells, np.float32)
    except ValueError:  # empty cells, or decimal commas
        return np.array([parse_number(cell.strip()) for cell in cells], np.float32)


def _read_text_matrix(path: Path, name: str, matrix: MaskMatrix, order: Path | None) -> System:
    lines = _lines(path)
    header = next(lines, [])
    rows = _Places(matrix.rows)
    columns = _Places(matrix.columns)
    is_bare = all(is_missing(cell) or parse_number(cell) is not None for cell in header)
    if is_bare:
        numbers = [_numbers(header), *map(_numbers, lines)]
        if len({len(row) for row in numbers}) > 1:
            raise MorphsetError(f"{path} is no matrix: its rows differ in length.")
        return _of_bare_matrix(path, name, np.array(numbers), matrix, order)
    places = [columns.of(clean(cell)) for cell in header[1:]]
    known = [at for at, place in enumerate(places) if place is not None]
    if not known:
        raise MorphsetError(
            f"{path} is no list of pairs with the columns image, probe and score (see `columns=`), "
            "and no matrix whose first row names the protocol's images."
        )
    targets = np.array([places[at] for at in known])
    scores = np.full(matrix.codes.shape, np.nan, np.float32)
    for number, cells in enumerate(lines, 2):
        if len(cells) > len(header):
            raise MorphsetError(f"{path}, row {number}: it has more cells than the first row")
        if (row_place := rows.of(clean(cells[0]))) is not None:
            padded = cells[1:] + [""] * (len(header) - len(cells))
            scores[row_place, targets] = _numbers(padded)[known]
    return System(name, scores, None, f"Read {path.name} as a matrix that names its images.")
