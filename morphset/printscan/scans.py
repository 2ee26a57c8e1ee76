"""Finding a printed page in a scan, and cutting out its photos."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from morphset.faces.decode import PhotoRejected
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
        return _dpi(self.matrix)

    def photo(self, slot: int, size: Size) -> RGB:
        """One photo, resampled once to `size`."""
        x, y = self.paper.slots[slot]
        across, down = np.divide(PRINT_MM, size)  # millimetres a pixel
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


def place(scan: RGB) -> Page:
    """Three of the four marks are enough."""
    factor = math.ceil(max(scan.shape[:2]) / _SEARCH_SIDE)
    grey = cv2.GaussianBlur(cv2.cvtColor(geometry.reduce(scan, factor), cv2.COLOR_RGB2GRAY), (0, 0), 0.8)
    paper, marks = _find_marks(grey)
    to_reduced = _fit_page(paper, marks)
    to_scan = to_reduced * factor
    to_scan[:, 2] += (factor - 1) / 2
    dpi = _dpi(to_scan)
    if dpi < _LEAST_DPI:
        raise NotPlaced(f"it was scanned at {dpi} dpi, which is too coarse; use 300 to 1200")
    return Page(scan, paper, _code(grey, paper, to_reduced), to_scan)


def _dpi(matrix: Array) -> int:
    return round(geometry.scale_of(matrix) * MM_PER_INCH)


def _find_marks(grey: Array) -> tuple[Paper, dict[int, Array]]:
    """The paper size that most of the marks belong to, and the four corners of each of those marks."""
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    settings.adaptiveThreshWinSizeMax = 63
    settings.adaptiveThreshWinSizeStep = 20
    outlines, ids, _ = cv2.aruco.ArucoDetector(MARKS, settings).detectMarkers(grey)
    numbers = [] if ids is None else ids.ravel().tolist()
    paper = max(PAPERS.values(), key=lambda paper: sum(number in paper.marks for number in numbers))
    marks = {}
    for number, outline in zip(numbers, outlines, strict=True):
        if number in marks:
            raise NotPlaced("it shows several pages; scan one at a time")
        if number in paper.marks:
            marks[number] = outline.reshape(4, 2)
    if len(marks) < 3:
        raise NotPlaced(f"only {len(marks)} of the 4 registration marks were found")
    return paper, marks


def _fit_page(paper: Paper, marks: dict[int, Array]) -> Array:
    """The affine map from millimetres on the page to the pixels in which the marks were found."""
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * MARK_MM
    on_paper = np.concatenate([square + paper.marks[number] for number in marks])
    seen = np.concatenate(list(marks.values()))
    matrix = np.linalg.lstsq(np.column_stack([on_paper, np.ones(len(seen))]), seen, rcond=None)[0].T
    if np.abs(geometry.apply(matrix, on_paper) - seen).max() > _MOST_MISFIT_MM * geometry.scale_of(matrix):
        raise NotPlaced("the page is bent, or was photographed at an angle")
    return matrix


def _code(grey: Array, paper: Paper, matrix: Array) -> str:
    side = max(1, round(BIT_MM / 2 * geometry.scale_of(matrix)))
    centres = geometry.apply(matrix, np.array(paper.bits) + BIT_MM / 2)
    levels = np.array([cv2.getRectSubPix(grey, (side, side), tuple(centre)).mean() for centre in centres])
    code = read_code((levels < (levels.min() + levels.max()) / 2).astype(np.uint8))
    if code is None:
        raise NotPlaced("its page code cannot be read")
    return code
