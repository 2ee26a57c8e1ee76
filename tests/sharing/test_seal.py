"""A release as a curious participant sees it, and as its host does."""

import json
from collections import Counter
from itertools import combinations

import numpy as np
import pyrage
import pytest

from morphset.faces.decode import read_image
from morphset.sets.release import open_truth, read_key, release_problems
from morphset.sharing.seal import seal
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, sha256_file
from tests.evaluation.made_up import command
from tests.helpers import copy_of, read_rows


@pytest.fixture(scope="module")
def sealed(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sealed")
    copy = copy_of(dataset, folder)
    printed = command("seal", copy.root, "-o", folder / "release", "--key", folder / "key")
    return copy, folder / "release", folder / "key", printed


def files_in(release):
    return [path for path in release.rglob("*") if path.is_file()]


def documents_in(release, key):
    return [record for record in open_truth(release, key).records if record.kind != "probe"]


def test_nothing_public_names_a_class_a_person_or_the_seed(sealed):
    dataset, release, _, _ = sealed
    names = [str(path.relative_to(release)) for path in files_in(release)]
    texts = [path.read_text() for path in files_in(release) if path.suffix in (".csv", ".json")]
    public = " ".join(names + texts)
    secrets = ["bona", "landmark", "opencv", "alpha", "seed", "label", *dataset.subjects, *dataset.by_id]
    assert [word for word in secrets if word in public] == []


def test_file_times_tell_nothing(sealed):
    _, release, _, _ = sealed
    assert len({path.stat().st_mtime_ns for path in [release, *release.rglob("*")]}) == 1
    names = sorted(release.glob("images/*"))
    assert names == sorted(names, key=lambda path: (path.stat().st_ctime_ns, path))


def test_a_datasets_release_keeps_the_first_format(sealed):
    stored = json.loads((sealed[1] / "release.json").read_text())
    assert list(stored) == ["tool", "format", "hosted", "protocols", "commitment", "files", "about"]
    assert stored["format"] == 1


def test_images_are_unchanged(sealed):
    dataset, release, key, _ = sealed
    for record in open_truth(release, key).records:
        assert sha256_file(release / record.path) == dataset.by_id[record.id].sha256


def test_each_person_stands_behind_one_document_in_each_medium(sealed):
    _, release, key, _ = sealed
    uses = Counter((source, record.medium) for record in documents_in(release, key) for source in record.sources)
    assert set(uses.values()) == {1}
    assert {record.kind for record in documents_in(release, key)} == {"morph", "bona_fide"}


def test_no_two_images_share_a_backdrop(sealed):
    backdrops = [read_image(path)[:60].astype(float) for path in sealed[1].glob("images/*.png")]
    assert min(np.abs(one - other).mean() for one, other in combinations(backdrops, 2)) > 3


def test_each_image_is_in_one_task_with_a_probe_of_its_own(sealed):
    _, release, _, _ = sealed
    differential = read_rows(release / "protocols/dmad-digital.csv")
    tasks = read_rows(release / "protocols/smad-digital.csv") + differential
    assert sorted(release / row["image"] for row in tasks) == sorted(release.glob("images/*.png"))
    assert len({row["probe"] for row in differential}) == len(differential)


def test_the_host_is_told_what_was_left_out(sealed):
    dataset, release, key, printed = sealed
    left_out = sum(record.split == "test" for record in dataset) - len(open_truth(release, key).records)
    assert f"{left_out} of the test split's images were left out" in printed


def test_sealing_again_gives_the_same_images_other_names(sealed, tmp_path):
    dataset, release, key, _ = sealed
    assert not seal(dataset, tmp_path / "again", key).new_key
    first, again = documents_in(release, key), documents_in(tmp_path / "again", key)
    assert {record.id for record in again} == {record.id for record in first}
    assert {record.path for record in again}.isdisjoint(record.path for record in first)


def test_one_task_can_be_sealed_alone(sealed, tmp_path):
    dataset, _, key, _ = sealed
    assert seal(dataset, tmp_path / "single", key, task="smad").release.protocols == [
        "smad-digital",
        "smad-field",
        "smad-printscan",
    ]


def test_a_hosted_release_keeps_everything(sealed, tmp_path):
    dataset, _, key, _ = sealed
    assert seal(dataset, tmp_path / "hosted", key, hosted=True).images == sum(
        record.split == "test" and record.purpose != "demorph-truth" for record in dataset
    )
    full = read_rows(dataset.root / "protocols/dmad-digital/test.csv")
    assert len(read_rows(tmp_path / "hosted/protocols/dmad-digital.csv")) == len(full)


def test_only_its_owner_can_read_the_key(sealed):
    assert sealed[2].stat().st_mode & 0o777 == 0o600


def test_the_key_stays_outside_the_release(sealed, tmp_path):
    with pytest.raises(MorphsetError, match="outside the release"):
        seal(sealed[0], tmp_path / "new", tmp_path / "new/../new/key")
    assert not list(tmp_path.iterdir())


def test_a_full_folder_is_refused_before_a_key_is_made(sealed, tmp_path):
    dataset, release, _, _ = sealed
    with pytest.raises(MorphsetError, match="not empty"):
        seal(dataset, release, tmp_path / "key")
    assert not list(tmp_path.iterdir())


def test_another_key_does_not_open_it(sealed, tmp_path):
    (tmp_path / "wrong").write_text(str(pyrage.x25519.Identity.generate()))
    with pytest.raises(MorphsetError, match="does not open"):
        open_truth(sealed[1], tmp_path / "wrong")


def test_anyone_can_check_a_revealed_truth(sealed, tmp_path):
    _, release, key, _ = sealed
    plain = pyrage.decrypt((release / "truth.age").read_bytes(), [read_key(key)])
    assert sha256_bytes(plain) == json.loads((release / "release.json").read_text())["commitment"]
    (tmp_path / "truth.json").write_bytes(plain)
    assert release_problems(release, revealed=tmp_path / "truth.json") == []
    (tmp_path / "truth.json").write_bytes(plain.replace(b'"bona_fide"', b'"morph"', 1))
    assert "not the truth" in release_problems(release, revealed=tmp_path / "truth.json")[0]


def test_the_host_scores_a_participants_file(sealed, tmp_path):
    _, release, key, _ = sealed
    answers = {task.task: task.label == "morph" for task in open_truth(release, key).protocols["smad-digital"]}
    rows = read_rows(release / "protocols/smad-digital.csv")
    (tmp_path / "s.csv").write_text("image,score\n" + "".join(f"{r['image']},{answers[r['task']]:d}\n" for r in rows))
    arguments = ["evaluate", release, "--protocol", "smad-digital", "--scores", tmp_path / "s.csv"]
    assert "The form is right" in command(*arguments)
    command(*arguments, "--key", key, "--json", tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["detectors"][0]["rates"]["eer"]["value"] == 0
