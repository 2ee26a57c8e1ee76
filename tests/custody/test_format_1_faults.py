"""`verify` finds the states that version 0.1.0 could leave. Each is made here by changing its stored dataset."""

import json
import shutil
from pathlib import Path

import pytest

import morphset
from morphset.manifests.journal import read_journal
from morphset.pipelines.build.environment import library_versions
from morphset.pipelines.withdrawal import withdraw
from morphset.sets.release import open_truth
from morphset.sharing.seal import seal
from morphset.support.files import sha256_file
from tests.custody.lab import TINY
from tests.helpers import SAMPLE, build_here, public_files, save, table_of

STORED = Path(__file__).parents[1] / "fixtures/format-1"
EVERYONE = ["001", "002", "003", "004", "005"]


@pytest.fixture
def root(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    set_journal(tmp_path / "dataset", entry("sealed release", tmp_path / "release"))
    return tmp_path / "dataset"


def entry(kind, path, subjects=EVERYONE, reissue=False):
    return {"kind": kind, "path": str(path), "subjects": subjects, "draw": "00", "reissue": reissue}


def set_journal(root, *entries):
    (root / "handouts.json").write_text(json.dumps(entries))


def rewrite(root, name, change):
    """Change a stored file, and record its new hash as a command would have."""
    (root / name).write_text(change((root / name).read_text()))
    info = json.loads((root / "dataset.json").read_text())
    if name in info["files"]:
        info["files"][name] = sha256_file(root / name)
    (root / "dataset.json").write_text(json.dumps(info))


def problems(root):
    return "\n".join(morphset.Dataset.open(root).verify())


def test_a_folder_with_one_release_is_sound(root):
    assert problems(root) == ""


def test_an_export_beside_a_release(root):
    set_journal(root, entry("sealed release", root.parent / "release"), entry("export", root.parent / "smdd"))
    assert "gives its answers away" in problems(root)


def test_two_releases_with_other_pixels(root):
    second = shutil.copytree(root.parent / "release", root.parent / "second")
    listing = json.loads((second / "release.json").read_text())
    listing["files"][next(name for name in listing["files"] if name.startswith("images/"))] = "0" * 64
    (second / "release.json").write_text(json.dumps(listing))
    set_journal(root, entry("sealed release", root.parent / "release"), entry("sealed release", second))
    assert "in other images or tasks" in problems(root)


def test_images_that_the_recorded_versions_do_not_make(root):
    dataset = morphset.Dataset.open(root)
    last = [record for record in dataset if record.kind == "probe"][-1]
    save(dataset.image(last)[::-1], dataset.file(last))
    rewrite(root, "manifest.jsonl", lambda text: text.replace(last.sha256, sha256_file(dataset.file(last))))
    rewrite(root, "dataset.json", lambda text: json.dumps(json.loads(text) | {"versions": library_versions([])}))
    (root / ".morphset").mkdir()
    (root / ".morphset/source.json").write_text(json.dumps(str(root.parent)))
    for role in ("enrolment", "probe"):
        shutil.copytree(SAMPLE / role, root.parent / "p", dirs_exist_ok=True)
    assert f"record {last.id} was not made with the recorded library versions" in problems(root)


def test_exchanged_ids(root):
    def share_photos(text):
        ledger = json.loads(text)
        one, other = ledger["members"]["001"], ledger["members"]["002"]
        one["photos"] = other["photos"] = sorted(one["photos"] + other["photos"])
        return json.dumps(ledger)

    rewrite(root, "ledger.json", share_photos)
    assert "the face of 001 was filed under 002" in problems(root)


def test_an_import_whose_parent_has_other_pixels(root):
    def retouch_otherwise(text):
        lines = text.splitlines(keepends=True)
        return "".join(line if '"origin":"imported"' in line else line.replace('"align",', "") for line in lines)

    rewrite(root, "manifest.jsonl", retouch_otherwise)
    assert "was made from other pixels" in problems(root)


def test_a_withdrawal_that_was_never_recorded(root):
    rewrite(root, "ledger.json", lambda text: json.dumps(json.loads(text) | {"withdrawn": []}))
    set_journal(root, entry("sealed release", root.parent / "release", EVERYONE[1:], reissue=True))
    assert "withdraw them again" in problems(root)


def test_an_export_during_a_withdrawal(root):
    set_journal(root, entry("export", root.parent / "smdd", [*EVERYONE, "006"]))
    assert "during a withdrawal" in problems(root)


def test_an_export_that_failed_but_is_listed(root):
    (root.parent / "mount").mkdir()
    set_journal(root, entry("export", root.parent / "mount"))
    assert "its folder is empty" in problems(root)


@pytest.mark.parametrize("left", ["dataset/imported/0123456789abcdef.png", ".0123.morphset-partial/images/a.png"])
def test_faces_that_a_kill_left_are_found_and_a_withdrawal_removes_them(root, left):
    (root.parent / left).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(next(root.glob("images/test/morph/*.png")), root.parent / left)
    assert "cut short" in problems(root)
    withdraw(root, "003")
    assert not (root.parent / left).exists()
    assert problems(root) == ""


def test_its_release_is_reissued_with_the_same_images(root):
    key = root.parent / "release.key"
    before = open_truth(root.parent / "release", key).records
    withdraw(root, "001")
    seal(morphset.Dataset.open(root), root.parent / "again", key)
    after = open_truth(root.parent / "again", key).records
    assert {record.sha256 for record in after} <= {record.sha256 for record in before}
    documents = {record.sha256 for record in before if record.kind != "probe" and "001" not in record.subjects}
    assert {record.sha256 for record in after if record.kind != "probe"} == documents


def test_a_release_that_has_moved_is_not_drawn_again(root):
    shutil.rmtree(root.parent / "release")
    with pytest.raises(morphset.MorphsetError, match="Put a copy of it back"):
        seal(morphset.Dataset.open(root), root.parent / "again", root.parent / "release.key")


@pytest.mark.parametrize("withdraws", ["while it is away", "once it is back"])
def test_a_release_that_is_away_during_the_upgrade_can_still_be_reissued(root, withdraws):
    release, key = root.parent / "release", root.parent / "release.key"
    before = open_truth(release, key).records
    release.rename(root.parent / "away")
    quick = {name: TINY[name] for name in ("field", "printscan", "morphing", "retouch")} | {"gates": {"mode": "never"}}
    recipe = morphset.Dataset.open(root).info.recipe | quick | {"chip": {}}
    build_here(table_of(root.parent / "subjects.csv", range(1, 6)), root, recipe)
    assert {record.sha256 for record in morphset.Dataset.open(root)}.isdisjoint(
        record.sha256 for record in before if record.kind != "probe"
    )
    if withdraws == "while it is away":
        withdraw(root, "001")
    (root.parent / "away").rename(release)
    if withdraws == "once it is back":
        withdraw(root, "001")
    morphset.seal(root, root.parent / "again", key)
    after = open_truth(root.parent / "again", key).records
    documents = {record.sha256 for record in before if record.kind != "probe" and "001" not in record.subjects}
    assert {record.sha256 for record in after if record.kind != "probe"} == documents


def test_opening_writes_nothing_and_the_first_change_upgrades(root):
    root.chmod(0o755)
    before = public_files(root)
    assert morphset.verify(root).is_sound
    assert public_files(root) == before
    morphset.seal(root, root.parent / "hosted", root.parent / "release.key", hosted=True)
    shutil.rmtree(root.parent / "release")
    assert read_journal(morphset.Dataset.open(root))[0].tasks
    assert root.stat().st_mode & 0o077 == 0
