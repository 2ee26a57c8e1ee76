"""A table's release as a curious entrant sees it, and as its host does."""

import json
import os
import shutil
import time
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import morphset
from morphset import MorphsetError
from morphset.sets.release import open_table_truth, release_problems
from morphset.sharing.seal import seal
from morphset.support.files import sha256_bytes
from tests.attack_tables import dfw_rows, evaluated, noise, surf_rows
from tests.custody.kills import killed_after
from tests.evaluation.made_up import command
from tests.helpers import copy_of, read_rows, save, write_rows


class Host:
    def __init__(self, folder, rows):
        self.folder = folder
        self.rows = rows
        self.table = write_rows(folder / "table.csv", rows)
        self.key = folder / "key"
        for number, row in enumerate(rows[1:]):
            save(noise(number), folder / row[0])

    def seal(self, name, **options):
        morphset.seal(self.table, self.folder / name, self.key, **options)
        return self.folder / name

    def truth(self, name):
        return open_table_truth(self.folder / name, self.key)

    def originals(self, name):
        return set(self.truth(name).originals.values())

    def keep_rows(self, wanted):
        write_rows(self.table, [self.rows[0], *filter(wanted, self.rows[1:])])


@pytest.fixture
def surf(tmp_path):
    return Host(tmp_path, surf_rows(5))


@pytest.fixture
def morphs(tmp_path):
    rows = [("path", "label", "subject", "subject_b")]
    rows += [(f"photos/{n}.png", "bona fide", f"p{n}", "") for n in range(12)]
    rows += [(f"morphs/{n}_{n + 1}.png", "morph", f"p{n}", f"p{n + 1}") for n in range(11)]
    return Host(tmp_path, rows)


@pytest.fixture
def leaky(tmp_path):
    """Its attacks differ from its live images in name, order, time, type, size, channels and metadata."""
    rows = [("path", "label", "species")]
    rows += [(f"live/{n}.png", "live", "") for n in range(20)]
    rows += [(f"spoof/{n}.JPG", "spoof", "latex") for n in range(20)]
    host = Host(tmp_path, rows)
    for number in range(20):
        path = save(noise(number, (30, 20))[..., 0], tmp_path / f"spoof/{number}.JPG", comment=b"latex", dpi=(9, 9))
        os.utime(path, (1e9, 1e9))
    return host


def test_the_files_of_both_classes_differ_in_their_pixels_alone(leaky):
    files = sorted(leaky.seal("release").glob("images/*"))
    images = [Image.open(path) for path in files]
    assert len(files) == 40
    assert len({(path.suffix, path.stat().st_size, path.stat().st_mtime_ns) for path in files}) == 1
    assert {(image.format, image.mode, image.size, len(image.info)) for image in images} == {
        ("PNG", "RGB", (12, 16), 0)
    }


def test_change_times_follow_the_random_names(leaky, monkeypatch):
    set_times = os.utime

    def slowly(path, times):  # so that no two files fall in one tick of the clock
        time.sleep(0.01)
        set_times(path, times)

    monkeypatch.setattr(os, "utime", slowly)
    files = sorted(leaky.seal("release").glob("images/*"))
    assert files == sorted(files, key=lambda path: (path.stat().st_ctime_ns, path))


def test_nothing_public_names_a_class_or_follows_the_tables_order(leaky):
    release = leaky.seal("release")
    public = b" ".join(bytes(path.relative_to(release)) + path.read_bytes() for path in release.rglob("*.*"))
    assert [word for word in (b"latex", b"spoof", b"live/", b"bona_fide") if word in public] == []
    tasks = [row["task"] for row in read_rows(release / "protocols/pad.csv")]
    assert tasks == sorted(tasks)


def test_images_of_one_form_keep_their_pixels_and_depth_keeps_16_bits(surf):
    for number, row in enumerate(surf.rows[1:]):
        if row[4] == "Depth":
            save(noise(number)[..., 0].astype(np.uint16) * 7 + 300, surf.folder / row[0])
    release = surf.seal("release")
    for path, original in surf.truth("release").originals.items():
        assert np.array_equal(Image.open(release / path), Image.open(surf.folder / original))


def test_an_entrant_checks_the_form_and_the_host_scores_it(surf):
    release = surf.folder / "release"
    command("seal", surf.table, "-o", release, "--key", surf.key, "--protocol", "casia-surf")
    assert release_problems(release, surf.key) == []
    answers = [(trial.task, int(trial.is_attack)) for trial in surf.truth("release").protocols["casia-surf"]]
    scores = write_rows(surf.folder / "s.csv", [("task", "score"), *answers])
    assert "The form is right" in command("evaluate", release, "--scores", scores)
    result = evaluated(release, "--key", surf.key, "--scores", scores, "--protocol", "casia-surf-fusion")
    assert (result["morphs"], result["bona_fide"]) == (9, 3)
    assert result["detectors"][0]["rates"]["acer"]["value"] == 0


def test_a_multimodal_list_gives_each_task_its_images(surf):
    row = read_rows(surf.seal("release") / "protocols/pad-multimodal.csv")[0]
    originals = surf.truth("release").originals
    folders = [originals[row[column]].split("/")[2] for column in ("image", "image_2", "image_3")]
    assert folders == ["color", "depth", "ir"]


def test_a_presentation_that_lacks_a_modality_stays_out_of_a_public_release(surf):
    surf.keep_rows(lambda row: row[0] != "p0/1/ir/1.png")
    surf.seal("release")
    assert not [path for path in surf.originals("release") if path.startswith("p0/1/")]


def test_lists_of_different_species_are_sealed_together_only_for_a_host(surf):
    names = ["pad-unseen-species-attack-1", "pad-unseen-species-attack-2"]
    with pytest.raises(MorphsetError, match="which lists a task is in"):
        surf.seal("release", protocols=names)
    surf.seal("hosted", protocols=names, hosted=True)
    assert list(surf.truth("hosted").protocols) == names


def test_a_second_release_of_other_species_is_refused(surf):
    surf.seal("first")
    with pytest.raises(MorphsetError, match="does not hold casia-surf"):
        surf.seal("second", protocols=["casia-surf"])


def test_a_second_release_without_some_attacks_is_refused(surf):
    surf.seal("first")
    surf.keep_rows(lambda row: row[3] != "attack 1")
    with pytest.raises(MorphsetError, match="have changed since"):
        surf.seal("second")


def test_rows_that_were_added_stay_out_of_a_second_release(surf):
    surf.keep_rows(lambda row: row[3] != "attack 1")
    surf.seal("first")
    surf.keep_rows(lambda row: True)
    surf.seal("second")
    assert surf.originals("second") == surf.originals("first")


def test_a_second_release_leaves_out_whoever_has_gone_and_moves_nobody(surf):
    surf.seal("first", protocols=["casia-surf"])
    gone = min(surf.originals("first")).partition("/")[0]
    surf.keep_rows(lambda row: row[2] != gone)
    surf.seal("second", protocols=["casia-surf"])
    assert surf.originals("second") == {path for path in surf.originals("first") if not path.startswith(f"{gone}/")}


def test_another_table_of_the_same_files_finds_the_first_release(surf, tmp_path):
    surf.seal("first")
    (tmp_path / "other").mkdir()
    rows = [(tmp_path / row[0], *row[1:]) for row in surf.rows[1:] if row[3] != "attack 1"]
    surf.table = write_rows(tmp_path / "other/table.csv", [surf.rows[0], *rows])
    with pytest.raises(MorphsetError, match="have changed since"):
        surf.seal("second")


def test_the_journal_moves_with_the_set(morphs, tmp_path_factory, monkeypatch):
    morphs.seal("first")
    moved = Host(shutil.copytree(morphs.folder, tmp_path_factory.mktemp("moved") / "set"), morphs.rows)
    monkeypatch.setenv("MORPHSET_STATE", str(moved.folder / "another machine"))
    moved.seal("second")
    assert moved.originals("second") == morphs.originals("first")


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_copy_of_the_table_and_its_images_is_not_sealed_afresh(morphs, tmp_path_factory, saved_again):
    morphs.seal("first")
    copy = Host(tmp_path_factory.mktemp("copy"), morphs.rows)
    for path in copy.folder.glob("*/*.png") if saved_again else ():
        save(Image.open(path).copy(), path, compress_level=1)
    copy.seal("second")
    assert copy.originals("second") == morphs.originals("first")


def test_an_entry_of_format_2_is_reissued(morphs):
    def pixels(number):
        return sha256_bytes(noise(number).tobytes())

    tasks = [{"images": [pixels(2)], "people": [2], "is_attack": False}]
    tasks += [{"images": [pixels(12)], "people": [0, 1], "is_attack": True}]
    entry = {"id": "20250101-00", "path": "/data/release", "source": "/data/table.csv", "hosted": False, "places": []}
    entry |= {"people": [[pixels(0), pixels(12)], [pixels(1), pixels(12)], [pixels(2)]], "tasks": {"smad": tasks}}
    entry |= {"forms": {"images/": {"colours": "grey", "size": [6, 8]}}}
    (morphs.folder / ".morphset-handouts").mkdir()
    (morphs.folder / ".morphset-handouts/20250101-00.json").write_text(json.dumps(entry))
    release = morphs.seal("second")
    assert morphs.originals("second") == {"photos/2.png", "morphs/0_1.png"}
    assert {Image.open(path).size for path in release.glob("images/*")} == {(6, 8)}


def test_the_columns_on_consent_decide_what_a_release_holds(morphs):
    def answers(row):
        is_morph = row[1] == "morph"
        return ("" if is_morph else "N" if row[2] == "p3" else "TRUE"), ("no" if row[0] == "photos/8.png" else "Y")

    write_rows(morphs.table, [(*morphs.rows[0], "Publish", "consent"), *((*r, *answers(r)) for r in morphs.rows[1:])])
    unpublished = {"photos/3.png", "morphs/2_3.png", "morphs/3_4.png"}
    without_consent = {"photos/8.png", "morphs/7_8.png", "morphs/8_9.png"}
    assert morphset.seal(morphs.table, morphs.folder / "public", morphs.key).held_back == 3
    assert morphs.originals("public").isdisjoint(unpublished | without_consent)
    morphs.seal("hosted", hosted=True)
    assert morphs.originals("hosted") == {row[0] for row in morphs.rows[1:]} - without_consent


def test_a_destroyed_release_no_longer_binds(surf):
    release = surf.seal("first")
    with pytest.raises(MorphsetError, match="still there"):
        command("handouts", surf.table, "--destroyed", release)
    shutil.rmtree(release)
    assert "Nothing has left" in command("handouts", surf.table, "--destroyed", release)
    surf.seal("second", protocols=["casia-surf"])


def test_each_person_of_a_morph_set_stands_behind_one_image(morphs):
    morphs.seal("release")
    trials = morphs.truth("release").protocols["smad"]
    assert set(Counter(person for trial in trials for person in trial.people).values()) == {1}
    assert {trial.label for trial in trials} == {"morph", "bona_fide"}


def test_a_second_release_without_a_sealed_morph_is_refused(morphs):
    morphs.seal("first")
    sealed_morph = min(morphs.originals("first"))
    morphs.keep_rows(lambda row: row[0] != sealed_morph)
    with pytest.raises(MorphsetError, match="have changed since"):
        morphs.seal("second")


@pytest.mark.parametrize("changes", range(2, 34, 5))
def test_a_killed_seal_is_finished_by_running_it_again(morphs, changes):
    assert killed_after(changes, lambda: morphs.seal("release"))
    assert release_problems(morphs.seal("release"), morphs.key) == []


def test_a_missing_image_leaves_no_release_no_key_and_no_entry(surf):
    (surf.folder / "p4/6/ir/1.png").unlink()
    with pytest.raises(MorphsetError, match="p4/6/ir/1"):
        surf.seal("release")
    assert not (surf.folder / "release").exists()
    assert not surf.key.exists()
    assert morphset.handouts(surf.table) == []


def test_a_table_cannot_get_round_a_datasets_journal(dataset, tmp_path):
    copy = copy_of(dataset, tmp_path)
    seal(copy, tmp_path / "first", tmp_path / "key", hosted=True)
    rows = read_rows(copy.root / "protocols/smad-digital/test.csv")
    listed = [(copy.root / row["image"], row["label"]) for row in rows]
    table = write_rows(tmp_path / "table.csv", [("path", "label"), *listed])
    with pytest.raises(MorphsetError, match="Seal the dataset itself"):
        morphset.seal(table, tmp_path / "second", tmp_path / "key")


def test_a_dfw_release_hides_its_masks_and_is_scored_by_a_matrix(tmp_path):
    host = Host(tmp_path, dfw_rows(6))
    release = host.seal("release")
    assert len({path.read_text() for path in release.glob("protocols/*")}) == 1
    originals = host.truth("release").originals
    names = [originals[row["image"]] for row in read_rows(release / "protocols/overall.csv")]
    people = np.array([name if "_I_" in name else name.partition("/")[0] for name in names])
    np.save(tmp_path / "s.npy", people[:, None] == people)
    assert "The form is right" in command("evaluate", release, "--scores", tmp_path / "s.npy")
    results = evaluated(release, "--key", host.key, "--scores", tmp_path / "s.npy")["protocols"]
    assert [result["detectors"][0]["rates"]["gar_at_far_1"]["value"] for result in results] == [1, 1, 1]
