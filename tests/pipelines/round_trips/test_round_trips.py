"""Through paper, through an editor, and out again by withdrawal."""

import shutil

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image

import morphset
from morphset.manifests.sharing.seal import seal
from morphset.pipelines.round_trips.editing import import_edits
from morphset.pipelines.round_trips.paper import import_scans, write_sheets
from morphset.printscan.layout import PAPERS
from morphset.printscan.profiles import draw_parameters
from morphset.printscan.simulate import scan
from morphset.support.files import user_cache
from tests.helpers import SMALL, build_here, difference, public_files, read_rows, run, save, table_of


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trips")
    return build_here(table_of(folder / "t.csv", range(1, 13)), folder / "out", SMALL), folder / "t.csv"


@pytest.fixture
def built(original, tmp_path):
    return morphset.Dataset.open(shutil.copytree(original[0].root, tmp_path / "out"))


def documents(dataset, split="test"):
    return [
        r
        for r in dataset
        if r.split == split and r.medium == "digital" and (r.retouch == "auto" or r.kind == "bona_fide")
    ]


def through_paper(pdf, page, profile, dpi, degrees):
    """A page through the simulator, lying askew on a scanner with a grey lid."""
    sheet = pypdfium2.PdfDocument(pdf)[page]
    printed = np.array(sheet.render(scale=400 / 72).to_pil().convert("RGB"))
    drawn = draw_parameters(profile, np.random.default_rng(page)) | {"dpi": min(dpi, 600)}
    image = Image.fromarray(scan(printed, drawn, sheet.get_width() / 72 * 25.4, np.random.default_rng(page)))
    image = image.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=(190,) * 3)
    return image.resize((image.width * 2, image.height * 2)) if dpi == 1200 else image


def likeness(dataset, record):
    a, b = (cv2.GaussianBlur(dataset.image(r), (0, 0), 2)[10:-10, 10:-10, 1].ravel() for r in (record, record.parent))
    return np.corrcoef(a, b)[0, 1]


@pytest.mark.parametrize("paper", PAPERS)
def test_photos_are_35_by_45_mm_and_nothing_shows_their_class(built, paper, tmp_path):
    write_sheets(built, documents(built), tmp_path / "s.pdf", paper)
    page = pypdfium2.PdfDocument(tmp_path / "s.pdf")[0]
    boxes = np.array([item.get_bounds() for item in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]) / 72 * 25.4
    assert np.allclose(boxes[:, 2:] - boxes[:, :2], (35, 45), atol=0.01) and len(boxes) >= 4
    assert np.allclose(np.array(page.get_size()) / 72 * 25.4, (PAPERS[paper].width, PAPERS[paper].height))
    data = (tmp_path / "s.pdf").read_bytes()
    assert not [word for word in ("morph", "bona", *built.by_id) if word.encode() in data]


def test_scans_come_back_in_any_form_once_and_outlive_later_builds(built, original, tmp_path):
    chosen, pdf, scans = documents(built, "train"), tmp_path / "s.pdf", tmp_path / "scans"
    assert write_sheets(built, chosen, pdf, "10x15") == 3
    save(through_paper(pdf, 2, "laser", 600, 183), scans / "a.tif")
    save(through_paper(pdf, 0, "inkjet", 300, -4), scans / "b.pdf", resolution=300)
    save(through_paper(pdf, 1, "photo-lab", 1200, 90), scans / "c.JPG")
    save(np.full((900, 700, 3), 250, np.uint8), scans / "blank.png")
    printed = run("import", built.root, scans, "--printer", "Office Laser", "--scanner", "v600")
    assert "Added 12 images" in printed and "blank.png, page 1: only 0 of the 4 registration marks" in printed

    after = morphset.Dataset.open(built.root)
    added = [record for record in after if record.origin == "imported"]
    assert sorted(record.parent for record in added) == sorted(record.id for record in chosen) and after.verify() == []
    assert {(r.printer, r.scanner, r.medium) for r in added} == {("office-laser", "v600", "printscan")}
    assert min(likeness(after, record) for record in added) > 0.98
    assert all(abs(r.geometry["centre_x"] - 0.5) < 0.01 and r.scores != after.by_id[r.parent].scores for r in added)
    assert len(read_rows(after.root / "protocols/smad-printscan-unseen-printer-photo-lab/train.csv")) == 12

    files = public_files(after.root)
    assert import_scans(after.root, [scans / "a.tif"], "office laser", "V600").already_there == 4
    assert public_files(build_here(original[1], after.root).root) == files
    rebuilt = build_here(
        table_of(tmp_path / "t.csv", range(3, 13)),
        after.root,
        SMALL | {"morphing": {"methods": "average", "alphas": 0.5}},
    )
    assert {record.id for record in added} < rebuilt.by_id.keys() and rebuilt.verify() == []


def test_an_a4_page_and_a_page_of_another_dataset(built, original, tmp_path):
    write_sheets(built, documents(built), tmp_path / "s.pdf")
    page = save(through_paper(tmp_path / "s.pdf", 0, "photo-lab", 300, 2), tmp_path / "page.png", compress_level=1)
    assert import_scans(built.root, [page], "lab", "flatbed").added == len(documents(built))
    other = shutil.copytree(original[0].root, tmp_path / "other")
    assert "is not from this dataset" in import_scans(other, [page], "lab", "flatbed").skipped[0]


def edit(path, target):
    return save(cv2.circle(np.array(Image.open(path)), (150, 330), 2, (90, 50, 40), -1), target)


def test_edits_go_through_the_remaining_steps(built, original, tmp_path):
    run("export", built.root, "--format", "editing", "--split", "test", "-o", tmp_path / "work")
    same_size, enlarged, untouched, misnamed = sorted((tmp_path / "work").iterdir())
    edited = edit(same_size, tmp_path / f"done/{same_size.stem}_final.png")
    save(Image.open(enlarged).resize((826, 1062)), tmp_path / f"done/Copy of {enlarged.stem}.jpg")
    shutil.copy(untouched, tmp_path / "done")
    save(built.image(documents(built, "train")[0]), tmp_path / "done" / misnamed.name)
    result = import_edits(built.root, [tmp_path / "done"], "PM01")
    assert (result.added, len(result.skipped)) == (2, 2)

    after = morphset.Dataset.open(built.root)
    manual = [record for record in after if record.retouch == "manual"]
    assert sorted((r.medium, r.editor) for r in manual) == [("digital", "pm01")] * 2 + [("printscan", "pm01")] * 2
    assert all(record.quality in ("high", "low") for record in manual) and after.verify() == []
    kept, reframed = (next(r for r in manual if r.parent == path.stem) for path in (same_size, enlarged))
    assert (
        np.array_equal(after.image(kept), Image.open(edited))
        and difference(after.image(reframed), after.image(enlarged.stem)) < 6
    )
    printed = next(record for record in manual if record.parent == kept.id)
    assert after.remake(printed) == after.file(printed).read_bytes()
    files = public_files(after.root)
    assert import_edits(built.root, [edited], "pm01").already_there == 1
    assert public_files(build_here(original[1], after.root).root) == files


def test_a_withdrawal_leaves_no_trace_and_moves_nobody(built, original, tmp_path):
    morph = next(record for record in documents(built) if record.kind == "morph")
    gone, partner = morph.subjects
    photos = built.ledger.members[gone].photos
    import_edits(built.root, [edit(built.file(morph), tmp_path / f"{morph.id}.png")], "pm01")
    write_sheets(built, documents(built), tmp_path / "s.pdf")
    seal(morphset.Dataset.open(built.root), tmp_path / "release", tmp_path / "key", hosted=True)
    for source in (built.root, original[1]):
        morphset.MorphStream(source, 64, split="all")
    (built.root / "latents").mkdir()
    (built.root / f"latents/{photos[0]}.mobilestylegan.npy").touch()
    theirs = [record.id for record in morphset.Dataset.open(built.root) if gone in record.subjects]

    files = public_files(built.root)
    assert f"{len(theirs)} images" in run("withdraw", built.root, gone, input="n\n", check=False)
    assert public_files(built.root) == files
    assert f"Reissue the sealed release: {tmp_path / 'release'}" in run("withdraw", built.root, gone, input="y\n")

    after = morphset.Dataset.open(built.root)
    traces = [*photos, *theirs, f'"{gone}"', f"{gone},"]
    for path in [*after.root.rglob("*"), *user_cache().rglob("*")]:
        text = (
            path.read_text() if path.suffix in (".json", ".jsonl", ".csv") and user_cache() not in path.parents else ""
        )
        assert not [t for t in traces if t in path.name or (t in text and t != f"{gone},") or f"\n{t}" in text], path
    assert after.verify() == [] and (partner, "unpaired") in [(r.subject, r.reason) for r in after.rejects]
    assert {s.id: s.split for s in after.subjects.values()} == {
        s.id: s.split for s in built.subjects.values() if s.id != gone
    }

    files = public_files(after.root)
    (tmp_path / "t.csv").write_text(original[1].read_text().replace(f"\n{gone},", "\nnew-id,"))
    for table in (original[1], tmp_path / "t.csv"):
        assert public_files(build_here(table, after.root).root) == files
