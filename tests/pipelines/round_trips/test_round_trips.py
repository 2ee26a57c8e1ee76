"""Through paper, through an editor, and out again by withdrawal."""

import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image

import morphset
from morphset.pipelines.round_trips.editing import import_edits
from morphset.pipelines.round_trips.paper import import_scans, write_sheets
from morphset.printscan.layout import PAPERS
from morphset.printscan.profiles import draw_parameters
from morphset.printscan.simulate import scan
from morphset.sharing.seal import seal
from morphset.support.files import user_cache
from tests.evaluation.made_up import command
from tests.helpers import SMALL, build_here, copy_of, difference, public_files, read_rows, run, save, table_of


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
def test_photos_are_35_by_45_mm(built, paper, tmp_path):
    write_sheets(built, documents(built), tmp_path / "s.pdf", paper)
    page = pypdfium2.PdfDocument(tmp_path / "s.pdf")[0]
    boxes = np.array([item.get_bounds() for item in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]) / 72 * 25.4
    assert len(boxes) >= 4
    assert np.allclose(boxes[:, 2:] - boxes[:, :2], (35, 45), atol=0.01)
    assert np.allclose(np.array(page.get_size()) / 72 * 25.4, (PAPERS[paper].width, PAPERS[paper].height))


def test_nothing_on_a_sheet_shows_a_class(built, tmp_path):
    write_sheets(built, documents(built), tmp_path / "s.pdf")
    data = (tmp_path / "s.pdf").read_bytes()
    assert not [word for word in ("morph", "bona", *built.by_id) if word.encode() in data]


@pytest.fixture(scope="module")
def scanned(original, tmp_path_factory):
    """The dataset after three pages have come back in three forms, the folder of scans, and what was printed."""
    folder = tmp_path_factory.mktemp("scanned")
    dataset = copy_of(original[0], folder)
    pdf, scans = folder / "s.pdf", folder / "scans"
    assert write_sheets(dataset, documents(dataset, "train"), pdf, "10x15") == 3
    save(through_paper(pdf, 2, "laser", 600, 183), scans / "a.tif")
    save(through_paper(pdf, 0, "inkjet", 300, -4), scans / "b.pdf", resolution=300)
    save(through_paper(pdf, 1, "photo-lab", 1200, 90), scans / "c.JPG")
    save(np.full((900, 700, 3), 250, np.uint8), scans / "blank.png")
    printed = command("import", dataset.root, scans, "--printer", "Office Laser", "--scanner", "v600")
    return morphset.Dataset.open(dataset.root), scans, printed


def imports_in(dataset):
    return [record for record in dataset if record.origin == "imported"]


def test_every_printed_photo_comes_back_as_a_scan(scanned, original):
    dataset, _, _ = scanned
    scans = imports_in(dataset)
    assert sorted(scan.parent for scan in scans) == sorted(record.id for record in documents(original[0], "train"))
    assert {(scan.printer, scan.scanner, scan.medium) for scan in scans} == {("office-laser", "v600", "printscan")}
    assert dataset.verify() == []


def test_a_page_without_marks_is_named(scanned):
    assert "blank.png, page 1: only 0 of the 4 registration marks" in scanned[2]


def test_a_scan_lies_where_its_photo_did(scanned):
    dataset, _, _ = scanned
    for record in imports_in(dataset):
        assert likeness(dataset, record) > 0.98
        assert record.geometry["centre_x"] == pytest.approx(0.5, abs=0.01)


def test_scans_are_labelled_anew_and_listed(scanned):
    dataset, _, _ = scanned
    assert all(scan.scores != dataset.by_id[scan.parent].scores for scan in imports_in(dataset))
    assert len(read_rows(dataset.root / "protocols/smad-printscan-unseen-printer-photo-lab/train.csv")) == 12


def test_a_scan_comes_back_once(scanned, tmp_path):
    dataset, scans, _ = scanned
    copy = copy_of(dataset, tmp_path)
    assert import_scans(copy.root, [scans / "a.tif"], "office laser", "V600").already_there == 4
    assert public_files(copy.root) == public_files(dataset.root)


def test_the_same_build_again_changes_no_scan(scanned, original, tmp_path):
    dataset, _, _ = scanned
    assert public_files(build_here(original[1], copy_of(dataset, tmp_path).root).root) == public_files(dataset.root)


def test_scans_outlive_another_table_and_recipe(scanned, tmp_path):
    dataset, _, _ = scanned
    recipe = SMALL | {"morphing": {"methods": "average", "alphas": 0.5}}
    rebuilt = build_here(table_of(tmp_path / "t.csv", range(3, 13)), copy_of(dataset, tmp_path).root, recipe)
    assert {scan.id for scan in imports_in(dataset)} < rebuilt.by_id.keys()
    assert rebuilt.verify() == []


def test_an_a4_page_and_a_page_of_another_dataset(built, original, tmp_path):
    write_sheets(built, documents(built), tmp_path / "s.pdf")
    page = save(through_paper(tmp_path / "s.pdf", 0, "photo-lab", 300, 2), tmp_path / "page.png", compress_level=1)
    assert import_scans(built.root, [page], "lab", "flatbed").added == len(documents(built))
    other = shutil.copytree(original[0].root, tmp_path / "other")
    assert "is not from this dataset" in import_scans(other, [page], "lab", "flatbed").skipped[0]


def edit(path, target):
    return save(cv2.circle(np.array(Image.open(path)), (150, 330), 2, (90, 50, 40), -1), target)


@pytest.fixture(scope="module")
def edited(original, tmp_path_factory):
    """The dataset after four files have come back, the result of that import, and the two true edits by their ids."""
    folder = tmp_path_factory.mktemp("edited")
    dataset = copy_of(original[0], folder)
    command("export", dataset.root, "--format", "editing", "--split", "test", "-o", folder / "work")
    same_size, enlarged, untouched, misnamed = sorted((folder / "work").glob("*.png"))
    edits = {
        same_size.stem: edit(same_size, folder / f"done/{same_size.stem}_final.png"),
        enlarged.stem: save(Image.open(enlarged).resize((826, 1062)), folder / f"done/Copy of {enlarged.stem}.jpg"),
    }
    shutil.copy(untouched, folder / "done")
    save(dataset.image(documents(dataset, "train")[0]), folder / "done" / misnamed.name)
    result = import_edits(dataset.root, [folder / "done"], "PM01")
    return morphset.Dataset.open(dataset.root), result, edits


def edit_of(dataset, morph_id):
    return next(record for record in imports_in(dataset) if record.parent == morph_id)


def test_an_untouched_and_a_misnamed_file_are_skipped(edited):
    _, result, _ = edited
    assert (result.added, len(result.skipped)) == (2, 2)


def test_the_editor_is_asked_for_the_bona_fide_images_too(edited):
    assert "No bona fide image has come back from pm01" in edited[1].notes[0]


def test_edits_are_printed_and_labelled(edited):
    dataset, _, _ = edited
    manual = [record for record in dataset if record.retouch == "manual"]
    assert sorted(record.medium for record in manual) == ["digital", "digital", "printscan", "printscan"]
    assert {record.editor for record in manual} == {"pm01"}
    assert {record.quality for record in manual} <= {"high", "low"}
    assert dataset.verify() == []


def test_an_edit_keeps_the_editors_work_and_comes_back_into_the_frame(edited):
    dataset, _, edits = edited
    same_size, enlarged = edits
    stored = dataset.image(edit_of(dataset, same_size))
    assert difference(stored, Image.open(edits[same_size])) < 3
    assert stored[330, 150].tolist() == pytest.approx([90, 50, 40], abs=25)
    assert difference(dataset.image(edit_of(dataset, enlarged)), dataset.image(enlarged)) < 6


def test_the_print_of_an_edit_can_be_made_again(edited):
    dataset, _, _ = edited
    printed = next(record for record in dataset if record.retouch == "manual" and record.medium == "printscan")
    assert dataset.remake(printed) == dataset.file(printed).read_bytes()


def test_an_edit_comes_back_once_and_outlives_a_build(edited, original, tmp_path):
    dataset, _, edits = edited
    copy = copy_of(dataset, tmp_path)
    assert import_edits(copy.root, list(edits.values()), "pm01").already_there == 2
    assert public_files(build_here(original[1], copy.root).root) == public_files(dataset.root)


@pytest.fixture(scope="module")
def withdrawn(original, tmp_path_factory):
    """A person has been edited, printed, sealed, streamed and inverted. They decline once, and then withdraw."""
    folder = tmp_path_factory.mktemp("withdrawn")
    dataset = copy_of(original[0], folder)
    morph = next(record for record in documents(dataset) if record.kind == "morph")
    photos = dataset.ledger.members[morph.holder].photos
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHSET_STATE", str(folder / "state"))
        import_edits(dataset.root, [edit(dataset.file(morph), folder / f"{morph.id}.png")], "pm01")
        write_sheets(dataset, documents(dataset), folder / "s.pdf")
        seal(morphset.Dataset.open(dataset.root), folder / "release", folder / "key", hosted=True)
        for source in (dataset.root, original[1]):
            morphset.MorphStream(source, 64, split="all")
        (dataset.root / "latents").mkdir()
        (dataset.root / f"latents/{photos[0]}.mobilestylegan.npy").touch()
        theirs = [record.id for record in morphset.Dataset.open(dataset.root) if morph.holder in record.subjects]
        files = public_files(dataset.root)
        question = run("withdraw", dataset.root, morph.holder, input="n\n", check=False)
        unchanged = public_files(dataset.root) == files
        answer = run("withdraw", dataset.root, morph.holder, input="y\n")
    return SimpleNamespace(
        dataset=morphset.Dataset.open(dataset.root),
        person=morph.holder,
        partner=morph.hidden,
        photos=photos,
        images=theirs,
        cached=[path.name for path in user_cache().rglob("*")],
        question=question,
        unchanged_by_a_no=unchanged,
        answer=answer,
        release=folder / "release",
    )


def test_a_withdrawal_asks_first(withdrawn):
    assert f"{len(withdrawn.images)} images" in withdrawn.question
    assert withdrawn.unchanged_by_a_no


def test_a_withdrawal_names_what_must_be_reissued(withdrawn):
    assert f"Reissue the sealed release: {withdrawn.release}" in withdrawn.answer


def test_a_withdrawal_leaves_no_trace(withdrawn):
    paths = list(withdrawn.dataset.root.rglob("*"))
    names = [*(path.name for path in paths), *withdrawn.cached]
    texts = [path.read_text() for path in paths if path.suffix in (".json", ".jsonl", ".csv")]
    everything = "\n".join(names + texts)
    traces = [*withdrawn.photos, *withdrawn.images, f'"{withdrawn.person}"', f"\n{withdrawn.person},"]
    assert [trace for trace in traces if trace in everything] == []
    assert withdrawn.dataset.verify() == []


def test_a_withdrawal_moves_nobody(withdrawn, original):
    splits = {name: subject.split for name, subject in original[0].subjects.items() if name != withdrawn.person}
    assert {name: subject.split for name, subject in withdrawn.dataset.subjects.items()} == splits
    assert (withdrawn.partner, "unpaired") in [(one.subject, one.reason) for one in withdrawn.dataset.rejects]


@pytest.mark.parametrize("new_id", [None, "new-id"])
def test_no_later_build_brings_the_person_back(withdrawn, original, new_id, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(original[1].read_text().replace(f"\n{withdrawn.person},", f"\n{new_id or withdrawn.person},"))
    rebuilt = build_here(table, copy_of(withdrawn.dataset, tmp_path).root)
    assert public_files(rebuilt.root) == public_files(withdrawn.dataset.root)
