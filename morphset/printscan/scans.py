"""Finding a printed page in a scan, and cutting out its photos."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from morphset.faces.decode import MAX_PIXELS, PhotoRejected, count_pages, decode, read_bytes
from morphset.printscan.effects.sheet import MM_PER_INCH
from morphset.printscan.layout import BIT_MM, MARK_MM, MARKS, PAPERS, Paper, read_code
from morphset.rendering.frame import PRINT_MM
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Size

_SEARCH_SIDE = 2400
_LEAST_DPI = 140
_MOST_MISFIT_MM = 0.6


class NotPlaced(PhotoRejected):
    def __init__(self, detail: str) -> None:
        super().__init__("not_placed", detail)


@dataclass(frozen=True)
class Page:
    scan: RGB
    paper: Paper
    code: str
    matrix: Array
    """From millimetres on the page to pixels of the scan."""

    @property
    def dpi(self) -> int:
        return round(geometry.scale_of(self.matrix) * MM_PER_INCH)

    def photo(self, slot: int, size: Size) -> RGB:
        """One photo, resampled once to `size`."""
        (x, y), (across, down) = self.paper.slots[slot], np.divide(PRINT_MM, size)
        to_scan = self.matrix @ np.array([[across, 0, x + across / 2], [0, down, y + down / 2], [0, 0, 1]])
        corners = geometry.apply(to_scan, np.array([[0, 0], [size[0], 0], [0, size[1]], size]))
        if (corners < 0).any() or (corners > self.scan.shape[1::-1]).any():
            raise NotPlaced(f"photo {slot + 1} is cut off by the edge of the scan")
        start = np.maximum(corners.min(axis=0) - 8, 0).astype(int)
        end = (corners.max(axis=0) + 8).astype(int)
        factor = max(1, int(geometry.scale_of(to_scan) + 0.4))
        part = geometry.reduce(self.scan[start[1] : end[1], start[0] : end[0]], factor)
        to_part = np.column_stack([to_scan[:, :2] / factor, geometry.reduced_points(to_scan[:, 2] - start, factor)])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(part, to_part, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def scans_in(path: Path) -> Iterator[Callable[[], RGB]]:
    """A loader for each page of an image file or a PDF, so that one bad page does not lose the others."""
    import pypdfium2

    data = read_bytes(path)
    if not data.startswith(b"%PDF"):
        yield from (partial(decode, data, page) for page in range(count_pages(data)))
        return
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise PhotoRejected("unreadable", f"the PDF cannot be opened ({error})") from error

    def render(index: int) -> RGB:
        try:
            page = document[index]
            area = math.prod(page.get_size())
            pictures = list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
            scale = 600 / 72
            if len(pictures) == 1:  # a scanner's PDF: the picture's own resolution loses nothing and invents nothing
                left, bottom, right, top = pictures[0].get_bounds()
                scale = math.sqrt(math.prod(pictures[0].get_px_size()) / max((right - left) * (top - bottom), 1))
            bitmap = page.render(scale=min(scale, math.sqrt(MAX_PIXELS / area)), rev_byteorder=True)
        except (pypdfium2.PdfiumError, ValueError, ZeroDivisionError) as error:
            raise PhotoRejected("unreadable", f"the page cannot be drawn ({error})") from error
        return np.array(bitmap.to_numpy()[..., :3])

    with document:
        yield from (partial(render, index) for index in range(len(document)))


def place(scan: RGB) -> Page:
    """Three of the four marks are enough."""
    factor = math.ceil(max(scan.shape[:2]) / _SEARCH_SIDE)
    grey = cv2.GaussianBlur(cv2.cvtColor(geometry.reduce(scan, factor), cv2.COLOR_RGB2GRAY), (0, 0), 0.8)
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    settings.adaptiveThreshWinSizeMax, settings.adaptiveThreshWinSizeStep = 63, 20
    outlines, ids, _ = cv2.aruco.ArucoDetector(MARKS, settings).detectMarkers(grey)
    found = list(zip([] if ids is None else ids.ravel().tolist(), outlines, strict=True))
    paper = max(PAPERS.values(), key=lambda paper: sum(number in paper.marks for number, _ in found))
    marks = [(number, outline) for number, outline in found if number in paper.marks]
    if len(marks) > len(dict(marks)):
        raise NotPlaced("it shows several pages; scan one at a time")
    if len(marks) < 3:
        raise NotPlaced(f"only {len(marks)} of the 4 registration marks were found")
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * MARK_MM
    on_paper = np.concatenate([square + paper.marks[number] for number, _ in marks])
    seen = np.concatenate([outline.reshape(4, 2) for _, outline in marks])
    small = np.linalg.lstsq(np.column_stack([on_paper, np.ones(len(seen))]), seen, rcond=None)[0].T
    if np.abs(geometry.apply(small, on_paper) - seen).max() > _MOST_MISFIT_MM * geometry.scale_of(small):
        raise NotPlaced("the page is bent, or was photographed at an angle")
    matrix = small * factor
    matrix[:, 2] += (factor - 1) / 2
    page = Page(scan, paper, _code(grey, paper, small), matrix)
    if page.dpi < _LEAST_DPI:
        raise NotPlaced(f"it was scanned at {page.dpi} dpi; use 300 to 1200")
    return page


def _code(grey: Array, paper: Paper, matrix: Array) -> str:
    side = max(1, round(BIT_MM / 2 * geometry.scale_of(matrix)))
    centres = geometry.apply(matrix, np.array(paper.bits) + BIT_MM / 2)
    levels = np.array([cv2.getRectSubPix(grey, (side, side), tuple(centre)).mean() for centre in centres])
    code = read_code((levels < (levels.min() + levels.max()) / 2).astype(np.uint8))
    if code is None:
        raise NotPlaced("its page code cannot be read")
    return code
