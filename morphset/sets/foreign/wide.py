"""A table with a row for each presentation and a column for each modality, turned into one with a row an image."""

from dataclasses import replace
from pathlib import PurePosixPath

from morphset.manifests.inputs.tables import Table, is_missing
from morphset.sets.attacks.modalities import MODALITY, SAMPLE, SAMPLE_COLUMNS, USUAL_MODALITIES
from morphset.support.files import IMAGE_SUFFIXES

_OF_ANY_IMAGE = {"path", "file", "filename", "name", "image", "img"}
_ROWS_TRIED = 20


def image_columns(table: Table) -> dict[str, str]:
    """For each modality, its column. Empty unless several columns hold images, and one names a usual modality."""
    if MODALITY in table.columns:
        return {}
    columns = [column for column in table.columns if column != "probe" and _holds_images(table, column)]
    by_modality = {_modality_in(column): column for column in columns}
    if len(by_modality) < max(2, len(columns)) or USUAL_MODALITIES.isdisjoint(map(_words_of, columns)):
        return {}
    return by_modality


def with_a_row_an_image(table: Table, by_modality: dict[str, str]) -> Table:
    sample_column = next((name for name in SAMPLE_COLUMNS if name in table.columns), None)
    others = [column for column in table.columns if column not in (*by_modality.values(), sample_column)]
    rows = []
    for number, row in table.rows:
        images = {modality: row[column] for modality, column in by_modality.items() if not is_missing(row[column])}
        if not images:
            raise table.error(number, "it names no image")
        shared = {column: row[column] for column in others}
        shared[SAMPLE] = row[sample_column] if sample_column else next(iter(images.values())).replace("\\", "/")
        rows += [(number, shared | {"path": path, MODALITY: modality}) for modality, path in images.items()]
    headers = table.headers | {"path": " and ".join(map(table.header, by_modality.values()))}
    return replace(table, columns=["path", *others, MODALITY, SAMPLE], rows=rows, headers=headers)


def _holds_images(table: Table, column: str) -> bool:
    cells = [row[column] for _, row in table.rows[:_ROWS_TRIED] if not is_missing(row[column])]
    return bool(cells) and all(PurePosixPath(cell).suffix.lower() in IMAGE_SUFFIXES for cell in cells)


def _words_of(column: str) -> str:
    return "_".join(word for word in column.split("_") if word not in _OF_ANY_IMAGE)


def _modality_in(column: str) -> str:
    """Beside `depth` and `ir`, a column `image` holds the colour images."""
    return _words_of(column) or "rgb"
