"""What has left the dataset is checked against what leaves next."""

import pytest
from typer.testing import CliRunner

import morphset
from morphset import MorphsetError
from morphset.api.outputs import refuse_overwriting
from morphset.cli.main import app
from morphset.manifests.journal import read_journal
from morphset.manifests.lock import locked
from morphset.sets.release import open_truth
from morphset.sharing.seal import seal
from tests.custody.lab import OTHER_RETOUCHING, photos_of


def printed_by(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False).output


@pytest.mark.parametrize("hosted", [False, True])
def test_a_sealed_test_split_cannot_be_exported(lab, hosted):
    lab.seal("release", hosted=hosted)
    assert lab.export("training") > 0
    with pytest.raises(MorphsetError, match="gives its answers away"):
        lab.export("test", "test")
    assert not (lab.folder / "test").exists()


@pytest.mark.parametrize("hosted", [False, True])
def test_an_exported_test_split_cannot_be_sealed(lab, hosted):
    lab.export("test", "test")
    with pytest.raises(MorphsetError, match="no blind test"):
        lab.seal("release", hosted=hosted)
    assert not lab.key.exists()


def test_a_public_tests_morphs_do_not_go_to_editors(lab):
    morph = lab.documents_of(lab.people_in("test")[0], "morph")[0]
    lab.seal("release")
    with pytest.raises(MorphsetError, match="gives its answers away"):
        lab.send_to_editor("work", morph)


def test_documents_of_one_task_are_not_released_for_the_other(lab):
    lab.seal("single", task="smad")
    with pytest.raises(MorphsetError, match="other task"):
        lab.seal("differential", task="dmad")
    lab.seal("both")
    assert lab.released_tasks("both") == lab.released_tasks("single")


def test_other_pixels_are_not_released_beside_the_first(lab):
    lab.seal("first")
    lab.build(OTHER_RETOUCHING)
    with pytest.raises(MorphsetError, match="have changed since"):
        lab.seal("second")
    lab.build()
    lab.seal("second")
    assert lab.released_tasks("second") == lab.released_tasks("first")


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_reissue_only_removes(lab, rebuilt):
    lab.seal("first")
    records = open_truth(lab.folder / "first", lab.key).records
    leaving = next(record for record in records if record.kind == "bona_fide")
    if rebuilt:
        lab.build(OTHER_RETOUCHING)
    lab.withdraw(int(leaving.subjects[0]))
    lab.seal("second")
    assert lab.released_tasks("second") == {task for task in lab.released_tasks("first") if task[1] != leaving.sha256}
    assert lab.traces_of(photos_of(int(leaving.subjects[0])) | {leaving.sha256}) == []


def test_a_retired_test_can_be_exported_and_never_sealed_again(lab):
    lab.seal("release")
    morphset.handouts(lab.root, retire=True)
    assert lab.export("test", "test") > 0
    with pytest.raises(MorphsetError, match="no blind test"):
        lab.seal("again", hosted=True)


def test_a_destroyed_release_binds_nothing(lab):
    lab.seal("trial", task="smad")
    with pytest.raises(MorphsetError, match="still there"):
        morphset.handouts(lab.root, destroyed=lab.folder / "trial")
    (lab.folder / "trial").rename(lab.folder / "bin")
    assert "Nothing has left" in printed_by("handouts", lab.root, "--destroyed", lab.folder / "trial")
    assert lab.seal("real", task="dmad").release.protocols == ["dmad-digital"]


def test_seal_says_how_little_a_small_release_can_resolve(lab):
    printed = printed_by("seal", lab.root, "-o", lab.folder / "release", "--key", lab.key, "--task", "smad")
    labels = [task.label for task in open_truth(lab.folder / "release", lab.key).protocols["smad-digital"]]
    morphs = labels.count("morph")
    row = next(line for line in printed.splitlines() if line.startswith("smad-digital"))
    assert row.split()[1:4] == [str(morphs), str(labels.count("bona_fide")), f"{100 / morphs:.3g}%"]
    assert "--hosted" in printed


def test_nothing_is_copied_while_another_command_works(lab):
    with locked(lab.root), pytest.raises(MorphsetError, match="already working"):
        lab.export("during")
    assert read_journal(lab.dataset) == []


def test_a_dataset_that_was_opened_before_a_withdrawal_does_not_hand_the_person_out(lab):
    stale = lab.dataset
    assert len(stale.records) > 0
    leaving = lab.people_in("test")[0]
    lab.withdraw(leaving)
    seal(stale, lab.folder / "release", lab.key, hosted=True)
    assert lab.ids[leaving] not in [subject.id for subject in open_truth(lab.folder / "release", lab.key).subjects]


@pytest.mark.parametrize(
    "output",
    ["release/truth.age", "release/results.json", "out/manifest.jsonl", "out/images/a.png", "out/Audit.html", "key"],
)
def test_no_output_replaces_what_a_dataset_or_release_owns(lab, output):
    lab.seal("release")
    (lab.folder / "link").symlink_to(lab.folder)
    for path in (lab.folder / output, lab.folder / "link" / output):
        with pytest.raises(MorphsetError, match="name a"):
            refuse_overwriting([path], [])
    refuse_overwriting([lab.root / "results.json"], [])


def test_a_key_may_not_lie_in_an_earlier_export(lab):
    lab.export("training")
    with pytest.raises(MorphsetError, match="must lie outside"):
        seal(lab.dataset, lab.folder / "release", lab.folder / "training/key")


def test_datasets_and_their_copies_are_private(first_build, lab):
    (lab.folder / "mine").mkdir(mode=0o700)
    inode = (lab.folder / "mine").stat().st_ino
    lab.export("mine")
    lab.seal("release", hosted=True)
    lab.print_and_scan("sheet", lab.documents_of(1, "bona_fide"))
    paths = [first_build.root, *(lab.folder / name for name in ("mine", "release", "key", "sheet.pdf"))]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
    assert (lab.folder / "mine").stat().st_ino == inode  # so it may be a mount point
