"""Pages of photos for a real printer. Nothing on a page tells a morph from a bona fide image."""

import io
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image
from reportlab import rl_config
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from morphset.printscan.layout import BIT_MM, MARK_MM, MARKS, Paper, code_bits
from morphset.rendering.frame import PRINT_MM
from morphset.support.arrays import RGB


def draw_pages(paper: Paper, pages: Iterable[tuple[str, list[RGB]]]) -> bytes:
    """A PDF from each page's code and photos, which are stored without loss."""
    rl_config.useA85 = False  # ASCII85, in pure Python, would take most of the time
    out = io.BytesIO()
    canvas = Canvas(out, (paper.width * mm, paper.height * mm), invariant=True)
    canvas.setViewerPreference("PrintScaling", "None")
    for code, photos in pages:
        _draw_marks_and_code(canvas, paper, code)
        width, height = PRINT_MM
        for (x, y), photo in zip(paper.slots, photos, strict=False):
            picture = ImageReader(Image.fromarray(photo))
            canvas.drawImage(picture, x * mm, (paper.height - y - height) * mm, width * mm, height * mm)
        canvas.setFont("Helvetica", 7)
        x, y = paper.caption
        canvas.drawCentredString(x * mm, (paper.height - y) * mm, f"Page {code}. Print at 100%.")
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def _draw_marks_and_code(canvas: Canvas, paper: Paper, code: str) -> None:
    squares = [(x, y, BIT_MM) for (x, y), bit in zip(paper.bits, code_bits(code), strict=True) if bit]
    for number, (x, y) in paper.marks.items():
        cells = cv2.aruco.generateImageMarker(MARKS, number, MARKS.markerSize + 2)
        side = MARK_MM / len(cells)
        squares += [(x + column * side, y + row * side, side) for row, column in np.argwhere(cells == 0)]
    outline = canvas.beginPath()  # one path, or hairlines show between the squares
    for x, y, side in squares:
        outline.rect(x * mm, (paper.height - y - side) * mm, side * mm, side * mm)
    canvas.drawPath(outline, stroke=0, fill=1, fillMode=1)
