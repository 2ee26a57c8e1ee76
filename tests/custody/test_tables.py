"""A table and a dataset share one journal, which knows images by their content."""

import json
import shutil

import pytest

import morphset
from morphset import MorphsetError
from morphset.faces.decode import read_image
from morphset.manifests.journal import place_of
from morphset.sets.release import open_table_truth
from morphset.support.files import sha256_file
from tests.custody.lab import OTHER_RETOUCHING, photos_of
from tests.evaluation.made_up import command
from tests.helpers import save

COPIES = {
    "where they lie": None,
    "copied": shutil.copyfile,
    "saved again": lambda file, copy: save(read_image(file), copy),
    "as JPEG": lambda file, copy: save(read_image(file), copy.with_suffix(".jpg"), quality=90),
}


def people_in(lab, name):
    trials = open_table_truth(lab.folder / name, lab.key).protocols["smad"]
    return sorted(person for trial in trials for person in trial.people)


@pytest.mark.parametrize("copy", COPIES)
def test_the_seal_of_a_table_is_in_the_journal_of_its_images(lab, copy, monkeypatch):
    lab.seal_table(lab.table_of_test("set", COPIES[copy]), "release")
    monkeypatch.setenv("MORPHSET_STATE", str(lab.folder / "another machine"))
    assert [handout.path for handout in morphset.handouts(lab.root)] == [lab.folder / "release"]
    assert lab.export("training") > 0
    with pytest.raises(MorphsetError, match="gives its answers away"):
        lab.export("answers", "test")
    with pytest.raises(MorphsetError, match="in other images or tasks"):
        lab.seal("second")


def test_a_dataset_that_was_out_of_reach_learns_of_the_seal(lab):
    table = lab.table_of_test("set", shutil.copyfile, people=False)
    away = lab.folder / "far/away"
    shutil.move(lab.root, away)
    lab.seal_table(table, "release", hosted=True)
    shutil.move(away, lab.root)
    lab.build(OTHER_RETOUCHING)
    with pytest.raises(MorphsetError, match="gives its answers away"):
        lab.export("answers", "test")


def test_a_table_of_exported_images_is_no_blind_test(lab):
    lab.export("answers", "test")
    with pytest.raises(MorphsetError, match="no blind test"):
        lab.seal_table(lab.table_of_test("set", shutil.copyfile), "release", hosted=True)


def test_a_table_that_names_nobody_takes_its_people_from_the_dataset(lab):
    lab.seal_table(lab.table_of_test("set", people=False), "release")
    by_file = {str(lab.dataset.file(record)): record for record in lab.dataset}
    originals = open_table_truth(lab.folder / "release", lab.key).originals.values()
    shown = [name for path in originals for name in by_file[path].subjects]
    assert len(shown) == len(set(shown)) == len(lab.people_in("test"))


def test_a_withdrawal_reaches_a_tables_release(lab):
    table = lab.table_of_test("set", COPIES["saved again"])
    lab.seal_table(table, "first")
    trials = open_table_truth(lab.folder / "first", lab.key).protocols["smad"]
    leaving = next(trial.people[0] for trial in trials if not trial.is_attack)
    assert [handout.path for handout in lab.withdraw(int(leaving)).handouts] == [str(lab.folder / "first")]
    assert lab.traces_of(photos_of(int(leaving))) == []
    lab.seal_table(table, "second")
    assert people_in(lab, "second") == [name for name in people_in(lab, "first") if name != leaving]


def test_a_withdrawal_clears_features_and_names_detectors_that_came_through_a_table(lab, monkeypatch):
    monkeypatch.setenv("MORPHSET_CACHE", str(lab.folder / "cache"))
    morphset.train(lab.table_of_test("set", shutil.copyfile), "prnu", lab.folder / "prnu.npz", workers=1)
    leaving = lab.people_in("test")[0]
    theirs = [record.sha256 for record in lab.dataset if lab.ids[leaving] in record.subjects]

    def cached():
        return [path for sha256 in theirs for path in lab.folder.glob(f"cache/**/*{sha256}*")]

    assert cached()
    assert morphset.withdraw(lab.root, lab.ids[lab.people_in("train")[0]], yes=False).trained_files == []
    lab.build(OTHER_RETOUCHING)
    assert str(lab.folder / "prnu.npz") in command("withdraw", lab.root, lab.ids[leaving], "--yes")
    assert cached() == []


def test_retiring_a_tables_test_frees_the_dataset(lab):
    table = lab.table_of_test("set")
    lab.seal_table(table, "release")
    assert [handout.use for handout in morphset.handouts(table, retire=True)] == ["open"]
    assert lab.export("answers", "test") > 0


def test_a_table_that_format_2_sealed_binds_the_dataset(lab):
    places = [place_of(lab.dataset.file(record)) for record in lab.dataset if record.split == "test"]
    entry = {"id": "20250101-00", "path": "/data/release", "source": "/data/table.csv", "hosted": False}
    entry |= {"places": places, "people": [], "tasks": {}, "forms": {}}
    (lab.folder / "state/tables").mkdir(parents=True)
    (lab.folder / "state/tables/20250101-00.json").write_text(json.dumps(entry))
    with pytest.raises(MorphsetError, match="gives its answers away"):
        lab.export("answers", "test")


def test_a_face_that_may_not_be_published_serves_only_in_a_hosted_release(lab):
    private = lab.people_in("test")[0]
    lab.refusals = {"publish": {private}}
    lab.build()
    theirs = {record.sha256 for record in lab.dataset if lab.ids[private] in record.subjects}
    table = lab.table_of_test("set", shutil.copyfile)
    other_machine = lab.copy_to(lab.folder / "other")

    def shown(release):
        return theirs & {sha256_file(path) for path in release.path.rglob("*.*")}

    public = other_machine.seal("public")
    assert (shown(public), public.held_back) == (set(), len(theirs))
    assert f"Held back {len(theirs)} images" in " ".join(public.notes)
    assert shown(other_machine.seal("hosted", hosted=True)) == theirs
    shutil.rmtree(lab.folder / "other")
    assert lab.seal_table(table, "of the table").held_back == 3  # their photo, and the morph for either holder
    assert lab.ids[private] not in people_in(lab, "of the table")
