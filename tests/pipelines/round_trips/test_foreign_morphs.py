"""Another tool's morphs, imported as a named method. A morph in another frame and size stands in for that tool's."""

import itertools

import numpy as np
import pytest

import morphset
from morphset import MorphsetError
from morphset.pipelines.round_trips.foreign_morphs import import_morphs
from morphset.pipelines.round_trips.morph_names import morph_files
from tests.custody.kills import killed_after
from tests.custody.lab import TINY, Lab, photos_of, without_audits
from tests.evaluation.made_up import command
from tests.helpers import face, photo, public_files, read_rows, save, write_rows

PRINTED = TINY | {"printscan": {"profiles": ["ferrara"]}, "chip": {"profile": "bsi-5.2.1", "format": "jpeg"}}


@pytest.fixture(scope="module", autouse=True)
def empty_audits():
    with without_audits():
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("foreign"))
    lab.build(PRINTED)
    return lab


@pytest.fixture
def lab(original, tmp_path):
    return original.copy_to(tmp_path)


@pytest.fixture(scope="module")
def pairs(original):
    """Those of the test split, by the numbers of the sample's people."""
    return [(int(pair.a), int(pair.b)) for pair in original.dataset.ledger.pairs if pair.split == "test"]


def made_elsewhere(lab, holder, hidden, name=None, alpha=0.5):
    pixels = morphset.morph(face(holder), face(hidden), alpha, "opencv", size=(400, 480))
    return save(pixels, lab.folder / "theirs" / (name or f"{lab.ids[holder]}_{lab.ids[hidden]}.png"))


def imported(lab, *paths, **options):
    return import_morphs(lab.root, paths, "Their Tool", **options)


@pytest.fixture(scope="module")
def with_import(original, pairs, tmp_path_factory):
    lab = original.copy_to(tmp_path_factory.mktemp("imported"))
    command("import", lab.root, made_elsewhere(lab, *pairs[0]).parent, "--method", "Their Tool")
    return lab


def test_it_is_framed_and_captured_as_the_holders_own_image_is(with_import, pairs):
    (morph,) = with_import.imports()
    (portrait,) = [r for r in with_import.documents_of(pairs[0][0], "bona_fide") if r.medium == "digital"]
    assert with_import.dataset.image(morph).shape == with_import.dataset.image(portrait).shape
    assert morph.geometry["centre_y"] == pytest.approx(portrait.geometry["centre_y"], abs=0.01)
    assert [step.name for step in morph.steps] == ["foreign_morph", "frame", "capture", "encode"]
    assert morph.steps[2].drawn["gain"] == portrait.steps[1].drawn["gain"]


def test_it_is_printed_labelled_and_listed(with_import):
    dataset = with_import.dataset
    theirs = [record for record in dataset if record.method == "their-tool"]
    assert [record.medium for record in theirs] == ["digital", "printscan"]
    assert {record.quality for record in theirs} <= {"high", "low"}
    assert dataset.remake(theirs[1]) == dataset.file(theirs[1]).read_bytes()
    for protocol in ("smad-digital", "dmad-digital-unseen-method-their-tool", "demorph-unseen"):
        assert theirs[0].path in [row["image"] for row in read_rows(dataset.root / f"protocols/{protocol}/test.csv")]
    assert dataset.verify() == []


def test_importing_or_building_again_changes_nothing(with_import, tmp_path):
    lab = with_import.copy_to(tmp_path)
    assert imported(lab, with_import.folder / "theirs").already_there == 1
    assert public_files(lab.build(PRINTED).root) == public_files(with_import.root)


def test_one_image_cannot_be_two_methods(with_import, tmp_path):
    result = import_morphs(with_import.copy_to(tmp_path).root, [with_import.folder / "theirs"], "another")
    assert "it is in the dataset as their-tool" in result.skipped[0]


def test_it_follows_its_people_to_new_ids(with_import, pairs, tmp_path):
    lab = with_import.copy_to(tmp_path)
    lab.exchange_ids(pairs[0][0], pairs[1][0])
    assert lab.build(PRINTED).verify() == []
    assert lab.imports()[0].subjects == [lab.ids[person] for person in pairs[0]]


def test_it_goes_with_either_of_its_people_and_cannot_come_back(with_import, pairs, tmp_path):
    lab = with_import.copy_to(tmp_path)
    lab.withdraw(pairs[0][1])
    assert imported(lab, with_import.folder / "theirs").added == 0
    assert list(lab.root.glob("imported/*")) == []
    assert lab.traces_of(photos_of(pairs[0][1])) == []


def test_ubo_morphs_names_give_the_people_and_the_alpha(lab, pairs):
    hidden, holder = pairs[0]
    name = f"M_{photo(holder).stem}_{photo(hidden).stem}_C05_B30_W30_PA05_PM00_F00.png"
    imported(lab, made_elsewhere(lab, holder, hidden, name, alpha=0.3))
    (morph,) = lab.imports()
    assert (morph.subjects, morph.alpha) == ([lab.ids[holder], lab.ids[hidden]], 0.3)


@pytest.mark.parametrize(("name", "alpha"), [("1-2_alpha0.3.jpg", 0.3), ("1_2_0.45.png", 0.45), ("10.2_3.png", None)])
def test_an_alpha_in_a_name(name, alpha, tmp_path):
    (tmp_path / name).touch()
    assert morph_files([tmp_path / name])[0][0].alpha == alpha


def test_a_table_names_the_people_where_the_files_do_not(lab, pairs):
    made_elsewhere(lab, *pairs[0], name="first.png")
    assert "does not name a pair" in imported(lab, lab.folder / "theirs").skipped[0]
    rows = [("path", "subject_a", "subject_b"), ("theirs\\first.png", *pairs[0])]  # a spreadsheet's ids, without zeros
    assert imported(lab, write_rows(lab.folder / "list.csv", rows), retouched=False).added == 1
    assert [record.retouch for record in lab.dataset if record.method == "their-tool"] == ["none"]


def test_a_file_that_shows_other_people_than_it_names_is_skipped(lab, pairs):
    name = "{:03d}_{:03d}.png".format(*pairs[1])
    assert "looks more like" in imported(lab, made_elsewhere(lab, *pairs[0], name=name)).skipped[0]


def test_a_photo_that_was_not_morphed_is_skipped(lab, pairs):
    assert "not a morph" in imported(lab, made_elsewhere(lab, *pairs[0], alpha=0)).skipped[0]


def test_a_file_without_a_face_is_skipped(lab, pairs):
    blank = save(np.zeros((99, 99, 3), np.uint8), lab.folder / "{:03d}_{:03d}.png".format(*pairs[0]))
    assert "no face" in imported(lab, blank).skipped[0]


def test_our_own_methods_names_are_taken(lab):
    with pytest.raises(MorphsetError, match="morphset's own methods"):
        import_morphs(lab.root, [], "OpenCV")


def test_a_killed_import_is_finished_by_running_it_again(with_import, original, tmp_path):
    theirs = with_import.folder / "theirs"
    for changes in itertools.chain(range(1, 6), range(8, 60, 17)):
        lab = original.copy_to(tmp_path / str(changes))
        assert killed_after(changes, lambda lab=lab: imported(lab, theirs))
        imported(lab, theirs)
        assert public_files(lab.root) == public_files(with_import.root)
