"""Scans as scanners save them keep their own resolution."""

import io

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

from morphset.faces.decode import PhotoRejected
from morphset.printscan.scan_files import MAX_PAGES, scanned_pages
from morphset.support.errors import MorphsetError

SIDE = 144
"""Of a page of two inches, in points."""


def put(document, page, image, left, bottom, width, height):
    picture = pdfium.PdfImage.new(document)
    picture.set_bitmap(pdfium.PdfBitmap.from_pil(image))
    picture.set_matrix(pdfium.PdfMatrix().scale(width, height).translate(left, bottom))
    page.insert_obj(picture)
    page.gen_content()


def in_tiles(dpi, across, down):
    document = pdfium.PdfDocument.new()
    page = document.new_page(SIDE, SIDE)
    width, height = SIDE / across, SIDE / down
    for column in range(across):
        for row in range(down):
            tile = Image.new("RGB", (2 * dpi // across, 2 * dpi // down), "red")
            put(document, page, tile, column * width, row * height, width, height)
    return document


def with_a_fine_logo(dpi):
    document = in_tiles(dpi, 1, 1)
    put(document, document[0], Image.new("RGB", (300, 300)), 0, 0, 18, 18)
    return document


def shrunk_in_a_form(dpi):
    """As a page is after it was printed to a PDF, or fitted to another paper size."""
    document = pdfium.PdfDocument.new()
    form = in_tiles(dpi // 2, 1, 2).page_as_xobject(0, document).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.5, 0.5))
    page = document.new_page(SIDE, SIDE)
    page.insert_obj(form)
    page.gen_content()
    return document


def under_a_fine_text_layer(dpi):
    Image.new("1", (1200, 1200), 1).save(text := io.BytesIO(), "PDF", resolution=600)
    document = in_tiles(dpi, 1, 1)
    page = document[0]
    page.insert_obj(pdfium.PdfDocument(text.getvalue()).page_as_xobject(0, document).as_pageobject())
    page.gen_content()
    return document


LAYOUTS = {
    "one picture": lambda dpi: in_tiles(dpi, 1, 1),
    "strips": lambda dpi: in_tiles(dpi, 1, 20),
    "tiles": lambda dpi: in_tiles(dpi, 4, 4),
    "logo": with_a_fine_logo,
    "form": shrunk_in_a_form,
    "text layer": under_a_fine_text_layer,
}


def only_page(path):
    (page,) = [load() for _, load in scanned_pages([path])]
    return page


@pytest.mark.parametrize("dpi", [100, 300])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_pdf_is_drawn_at_the_resolution_of_its_scan(layout, dpi, tmp_path):
    LAYOUTS[layout](dpi).save(tmp_path / "scan.pdf")
    assert len(only_page(tmp_path / "scan.pdf")) == pytest.approx(2 * dpi, abs=1)


@pytest.mark.parametrize("before", [b"\r\n", b"\xef\xbb\xbf", b"Content-Type: application/pdf\r\n\r\n"])
def test_bytes_before_the_header_do_not_matter(before, tmp_path):
    in_tiles(100, 1, 1).save(clean := tmp_path / "clean.pdf")
    (tmp_path / "scan.pdf").write_bytes(before + clean.read_bytes())
    assert np.array_equal(only_page(tmp_path / "scan.pdf"), only_page(clean))


def test_an_image_that_mentions_a_pdf_is_an_image(tmp_path):
    Image.new("RGB", (9, 7)).save(tmp_path / "scan.jpg", comment="from %PDF-1.4")
    assert only_page(tmp_path / "scan.jpg").shape == (7, 9, 3)


def write_pages(path, count):
    first, *others = [Image.new("L", (8, 8), number % 256) for number in range(count)]
    first.save(path, save_all=True, append_images=others)
    return path


@pytest.mark.parametrize("name", ["long.pdf", "long.tif"])
def test_too_many_pages_are_refused_before_any_is_read(name, tmp_path):
    files = [write_pages(tmp_path / "short.tif", 1), write_pages(tmp_path / name, MAX_PAGES + 1)]
    with pytest.raises(MorphsetError, match=f"{name} is over the limit of 500 pages"):
        next(scanned_pages(files))


def test_progress_is_by_page_and_a_bad_file_loses_no_other(tmp_path):
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.4\n1 0 obj")
    files = [write_pages(tmp_path / "a.pdf", 2), tmp_path / "cut.pdf", write_pages(tmp_path / "b.tif", 2)]
    progress, outcomes = set(), []
    for _, load in scanned_pages(files, lambda stage, done, total: progress.add((done, total))):
        try:
            outcomes.append(load()[0, 0, 0])
        except PhotoRejected as error:
            outcomes.append(error.reason)
    assert outcomes == [0, 1, "unreadable", 0, 1]
    assert progress == {(done, 5) for done in range(6)}
