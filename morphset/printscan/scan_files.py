"""The pages of what a scanner saves: an image, a TIFF of several pages, or a PDF."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from morphset.faces.decode import MAX_PIXELS, PhotoRejected, count_pages, decode, open_image, read_bytes
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, silent

MAX_PAGES = 500
"""In one file. The largest PDF of sheets has a fifth of that."""
_PDF_HEADER_WITHIN = 1024
_POINTS_PER_INCH = 72
_DPI_OF_DRAWINGS = 600
_LEAST_SHARE = 0.1
"""Pictures that cover less of the page, such as a stamp or a logo, are not the scan."""

Loader = Callable[[], RGB]
"""Gives a page, or raises `PhotoRejected`, so that one bad page does not lose the others."""


def scanned_pages(files: Sequence[Path], report: Report = silent) -> Iterator[tuple[str, Loader]]:
    """Each page's place in words, and its loader. A file over the limit is refused before any page is read."""
    total = sum(_page_count(file) for file in files)
    done = 0
    for file in files:
        report("Reading pages", done, total)
        try:
            for number, load in enumerate(scans_in(file), 1):
                yield f"{file}, page {number}", load
                done += 1
                report("Reading pages", done, total)
        except PhotoRejected as error:
            yield str(file), partial(_fail, error)
            done += 1
    report("Reading pages", total, total)


def _page_count(file: Path) -> int:
    with suppress(PhotoRejected):
        return sum(1 for _ in scans_in(file))
    return 1


def _fail(error: PhotoRejected) -> RGB:
    raise error


def scans_in(path: Path) -> Iterator[Loader]:
    import pypdfium2

    data = read_bytes(path)
    if not _is_pdf(data):
        count = count_pages(data, MAX_PAGES + 1)
        _require_few_pages(path, count)
        yield from (partial(decode, data, page) for page in range(count))
        return
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise PhotoRejected("unreadable", f"the PDF cannot be opened ({error})") from error
    with document:
        _require_few_pages(path, len(document))
        yield from (partial(_render, document, index) for index in range(len(document)))


def _require_few_pages(path: Path, count: int) -> None:
    if count > MAX_PAGES:
        raise MorphsetError(f"{path} is over the limit of {MAX_PAGES} pages a file; split it into smaller files.")


def _is_pdf(data: bytes) -> bool:
    """Readers accept a PDF whose header comes after some other bytes. An image may quote one in its metadata."""
    if b"%PDF" not in data[:_PDF_HEADER_WITHIN]:
        return False
    with suppress(Exception), open_image(data):
        return False
    return True


def _render(document: Any, index: int) -> RGB:
    import pypdfium2

    try:
        page = document[index]
        area = math.prod(page.get_size())
        scale = min(_scale_of_scan(_pictures(page), area), math.sqrt(MAX_PIXELS / area))
        bitmap = page.render(scale=scale, rev_byteorder=True)
        pixels = np.array(bitmap.to_numpy()[..., :3])
        page.close()
    except (pypdfium2.PdfiumError, ValueError, ZeroDivisionError) as error:
        raise PhotoRejected("unreadable", f"the page cannot be drawn ({error})") from error
    return pixels


class _Picture(NamedTuple):
    scale: float
    """Pixels a point."""
    area: float
    """In square points."""
    black_and_white: bool


def _pictures(page: Any) -> list[_Picture]:
    import pypdfium2

    pictures = []
    for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        area, placed = 1.0, picture
        while placed is not None:  # a picture is a unit square, scaled by itself and by each form that holds it
            matrix = placed.get_matrix()
            area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
            placed = placed.container
        if area > 0:
            scale = math.sqrt(math.prod(picture.get_px_size()) / area)
            pictures.append(_Picture(scale, area, picture.get_metadata().bits_per_pixel == 1))
    return pictures


def _scale_of_scan(pictures: list[_Picture], page_area: float) -> float:
    """The scan's own pixels a point: drawing it so loses nothing, and claims no resolution that it lacks.

    Scanners cut a page into strips or tiles, or into a coarse layer for photos and a fine one for black text.
    """
    toned = [picture for picture in pictures if not picture.black_and_white] or pictures
    covered = 0.0
    for picture in sorted(toned, key=lambda picture: -picture.scale):
        covered += picture.area
        if covered >= _LEAST_SHARE * page_area:
            return picture.scale
    if toned:
        return max(toned, key=lambda picture: picture.area).scale
    return _DPI_OF_DRAWINGS / _POINTS_PER_INCH
