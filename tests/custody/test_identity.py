"""Splits, imports and withdrawals follow the photo, and an import belongs to the pixels that left."""

import json
import shutil

import pytest

from morphset import MorphsetError
from morphset.faces.decode import read_image
from morphset.manifests.known_datasets import custody_of
from morphset.manifests.steps import RetouchStep
from morphset.pipelines.build import environment
from morphset.pipelines.build.identity import changed_ids
from morphset.support.files import sha256_file
from tests.custody.lab import OTHER_RETOUCHING, photos_of
from tests.helpers import photo, pixels, public_files, save


@pytest.mark.parametrize("saved_again", [False, True])
def test_exchanged_ids_move_nobody_and_the_right_person_withdraws(lab, saved_again):
    one, other = lab.people_in("train")[0], lab.people_in("test")[0]
    before = lab.dataset.ledger
    printed = lab.documents_of(one, "bona_fide") + lab.documents_of(other, "bona_fide")
    lab.import_scan(lab.print_and_scan("sheet", printed))
    lab.exchange_ids(one, other)
    if saved_again:
        lab.enrolment |= {n: save(pixels(n), lab.folder / f"{n}.jpg", quality=90) for n in (one, other)}
    built = lab.build()
    assert built.verify() == []
    assert built.subjects[lab.ids[one]].split == "train"
    assert built.subjects[lab.ids[other]].split == "test"
    assert dict(changed_ids(before, built.ledger)) == {lab.ids[one]: lab.ids[other], lab.ids[other]: lab.ids[one]}
    lab.withdraw(one)
    assert [(r.subjects, r.sources) for r in lab.imports()] == [([lab.ids[other]], [sha256_file(photo(other))])]


def test_a_new_id_keeps_the_partner_and_the_pixels(lab):
    before = {record.sha256 for record in lab.dataset}
    lab.ids[1] = "renamed"
    assert {record.sha256 for record in lab.build()} == before


@pytest.mark.parametrize("face", [2, 12], ids=["a member's photo", "a stranger's photo"])
def test_an_id_that_shows_someone_else_stops_the_build(lab, face):
    before = public_files(lab.root)
    lab.enrolment[1] = photo(face)
    with pytest.raises(MorphsetError, match="now show someone else than in the dataset: 001"):
        lab.build()
    assert public_files(lab.root) == before


def test_the_id_of_someone_who_withdrew_can_pass_to_a_member(lab):
    lab.withdraw(1)
    lab.refusals = {"consent": {1}}
    lab.exchange_ids(1, 2)
    lab.build()
    built = lab.build()
    assert {photo.sha256 for photo in built.subjects["001"].photos} == photos_of(2)
    assert lab.traces_of(photos_of(1)) == []


def test_scans_belong_to_the_pixels_that_were_printed(lab):
    (old,) = lab.documents_of(1, "morph")
    lab.import_scan(lab.print_and_scan("old", [old]))
    assert old.id not in lab.build(OTHER_RETOUCHING).by_id
    (new,) = lab.documents_of(1, "morph")
    assert lab.import_scan(lab.print_and_scan("new", [new])).added == 1
    assert lab.import_scan(lab.folder / "old.bmp").already_there == 1
    assert {(r.parent, r.parent_sha256) for r in lab.imports()} == {(old.id, old.sha256), (new.id, new.sha256)}


def test_edits_belong_to_the_pixels_that_were_exported(lab):
    (old,) = lab.documents_of(1, "morph")
    file = lab.send_to_editor("work", old)
    lab.build(OTHER_RETOUCHING)
    saved_again = save(read_image(file), lab.folder / "again" / file.name)
    for untouched in (file, saved_again):
        assert "has not been edited" in lab.import_edit(untouched).skipped[0]
    assert lab.import_edit(lab.edit(file)).added == 1
    assert lab.imports()[0].step(RetouchStep) == old.step(RetouchStep)


def test_a_library_upgrade_makes_every_image_again(lab, monkeypatch):
    lab.import_scan(lab.print_and_scan("sheet", lab.documents_of(1, "bona_fide")))
    before = lab.dataset.by_id
    installed = environment._version
    monkeypatch.setattr(environment, "_version", lambda name: "99.0" if name == "numpy" else installed(name))
    built = lab.build()
    assert built.info.versions["numpy"] == "99.0"
    assert [record.origin for record in built if record.id in before] == ["imported"]
    assert lab.imports()[0].parent == lab.documents_of(1, "bona_fide")[0].id


def test_images_that_were_recorded_under_other_versions_are_made_again(lab):
    info = json.loads((lab.root / "dataset.json").read_text())
    info["versions"]["pillow"] = "1.0"
    (lab.root / "dataset.json").write_text(json.dumps(info))
    made = {record.path: (lab.root / record.path).stat().st_mtime_ns for record in lab.dataset}
    assert [r for r in lab.build() if (lab.root / r.path).stat().st_mtime_ns == made[r.path]] == []


def test_a_bare_table_learns_of_splits_and_withdrawals(lab, tmp_path_factory):
    leaving, staying = lab.people_in("test")[:2]
    lab.withdraw(leaving)
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "tables/subjects.csv"
    custody = custody_of(photos_of(leaving) | photos_of(staying), elsewhere)
    assert custody.withdrawn == photos_of(leaving)
    assert custody.splits == {photo: {"test"} for photo in photos_of(staying)}
    shutil.rmtree(lab.root)
    assert custody_of(photos_of(leaving), elsewhere).withdrawn == photos_of(leaving)


def test_a_dataset_beside_the_table_is_found_though_it_was_built_elsewhere(lab):
    assert custody_of(photos_of(1), lab.table).datasets == [lab.root]
