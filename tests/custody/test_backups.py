"""An older or a second copy of a dataset knows what the state folder knows."""

import json
import shutil

import pytest

import morphset
from morphset import MorphsetError
from morphset.sets.release import open_truth
from morphset.support.seeds import digest
from tests.custody.lab import OTHER_RETOUCHING, TINY, photos_of
from tests.evaluation.made_up import command


@pytest.fixture(params=["restored", "second copy"])
def go_back(request, lab):
    backup = lab.back_up("backup")
    if request.param == "restored":
        return lambda: lab.restore(backup)
    return lambda: setattr(lab, "root", backup)


def test_nothing_is_read_from_a_copy_that_holds_someone_who_withdrew(lab, go_back):
    lab.withdraw(1)
    lab.withdraw(2)
    go_back()
    readers = [
        lambda: morphset.open_set(lab.root),
        lambda: morphset.open_set(lab.root / "images/test"),
        lambda: morphset.MorphStream(lab.root),
        lambda: morphset.import_files(lab.root, lab.write_table(), editor="pm01"),
        lambda: morphset.seal(lab.root, lab.folder / "release", lab.key),
        lambda: command("verify", lab.root),
        lambda: command("audit", lab.root),
        lambda: command("export", lab.root, "--format", "smdd", "-o", lab.folder / "export"),
        lab.build,
    ]
    for read in readers:
        with pytest.raises(MorphsetError, match="still holds 001, 002, who withdrew"):
            read()
    lab.withdraw(1)
    with pytest.raises(MorphsetError, match="still holds 002, who"):
        morphset.open_set(lab.root)
    lab.withdraw(2)
    assert morphset.verify(lab.root).is_sound
    assert lab.traces_of(photos_of(1) | photos_of(2)) == []


def test_a_copy_remembers_a_seal_and_reissues_it(lab, go_back):
    lab.seal("first")
    go_back()
    with pytest.raises(MorphsetError, match="gives its answers away"):
        lab.export("answers", "test")
    lab.seal("second")
    assert lab.released_tasks("second") == lab.released_tasks("first")


def test_a_copy_keeps_the_images_for_a_reissue_before_it_is_rebuilt(lab):
    backup = lab.back_up("backup")
    lab.seal("first")
    leaving = next(r for r in open_truth(lab.folder / "first", lab.key).records if r.kind == "bona_fide")
    lab.restore(backup)
    lab.build(OTHER_RETOUCHING)
    lab.withdraw(int(leaving.holder))
    lab.seal("second")
    assert lab.released_tasks("second") == {task for task in lab.released_tasks("first") if task[1] != leaving.sha256}


def test_a_backup_does_not_bring_back_a_test_that_was_retired_or_destroyed(lab):
    lab.seal("trial", hosted=True)
    lab.seal("real")
    backup = lab.back_up("backup")
    shutil.rmtree(lab.folder / "trial")
    morphset.handouts(lab.root, destroyed=lab.folder / "trial", retire=True)
    lab.restore(backup)
    assert [(handout.path.name, handout.use) for handout in morphset.handouts(lab.root)] == [("real", "open")]


def test_a_copy_does_not_publish_someone_who_has_since_refused(lab, go_back):
    private = lab.people_in("test")[0]
    lab.refusals = {"publish": {private}}
    lab.build()
    lab.table.unlink()
    go_back()
    assert lab.seal("release").held_back > 0
    assert lab.ids[private] not in [subject.id for subject in open_truth(lab.folder / "release", lab.key).subjects]


def test_a_new_build_of_the_same_photos_is_a_copy_and_one_with_another_seed_is_not(lab):
    lab.ids = {person: lab.ids[person] for person in lab.people_in("test")}
    first, second, *others = lab.ids
    lab.withdraw(first)
    lab.ids = {person: lab.ids[person] for person in (first, second, *others[:2])}
    lab.ids[first], lab.ids[second] = lab.ids[second], lab.ids[first]
    recipe = TINY | {"gates": {"mode": "never"}, "splits": {"train": 0, "dev": 0, "test": 1}}
    lab.root = lab.folder / "again"
    assert set(lab.build(recipe).subjects) == set(lab.ids.values()) - {lab.ids[first]}
    lab.root = lab.folder / "other"
    assert set(lab.build(recipe | {"seed": 5}).subjects) == set(lab.ids.values())
    assert lab.withdraw(second).other_datasets == [lab.folder / "again", lab.folder / "out"]


def test_a_seal_that_only_the_dataset_itself_knew_binds_its_backup(lab):
    """Format 2 noted a dataset's path in the state folder, but not its handouts."""
    backup = lab.back_up("backup")
    lab.seal("release")
    shutil.rmtree(lab.folder / "state")
    (lab.folder / "state/datasets").mkdir(parents=True)
    note = {"path": str(lab.root), "withdrawn": []}
    (lab.folder / f"state/datasets/{digest(str(lab.root))}.json").write_text(json.dumps(note))
    lab.root = backup
    with pytest.raises(MorphsetError, match="gives its answers away"):
        lab.export("answers", "test")
