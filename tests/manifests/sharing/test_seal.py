"""A release as a curious participant sees it, and as its host does."""

import json
from collections import Counter

import numpy as np
import pyrage
import pytest

from morphset.faces.decode import read_image
from morphset.manifests.sharing.release import open_truth, read_key, release_problems
from morphset.manifests.sharing.seal import seal
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, sha256_file
from tests.helpers import copy_of, read_rows, run


@pytest.fixture(scope="module")
def sealed(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sealed")
    copy = copy_of(dataset, folder)
    printed = run("seal", copy.root, "-o", folder / "release", "--key", folder / "key")
    return copy, folder / "release", folder / "key", printed


def test_nothing_public_names_a_class_a_person_or_the_seed(sealed):
    dataset, release, _, _ = sealed
    files = [path for path in release.rglob("*") if path.is_file()]
    public = " ".join(
        [
            *map(str, (f.relative_to(release) for f in files)),
            *(f.read_text() for f in files if f.suffix in (".csv", ".json")),
        ]
    )
    secrets = ["bona", "landmark", "opencv", "alpha", "seed", "label", *dataset.subjects, *dataset.by_id]
    assert [word for word in secrets if word in public] == []
    assert len({path.stat().st_mtime_ns for path in [release, *release.rglob("*")]}) == 1
    names = sorted(release.glob("images/*"))
    assert names == sorted(names, key=lambda path: (path.stat().st_ctime_ns, path))


def test_images_are_unchanged_and_cannot_be_grouped(sealed):
    dataset, release, key, printed = sealed
    truth = open_truth(release, key)
    assert all(sha256_file(release / r.path) == dataset.by_id[r.id].sha256 for r in truth.records)
    documents = [record for record in truth.records if record.kind != "probe"]
    uses = Counter((source, record.kind) for record in documents for source in record.sources)
    assert set(uses.values()) == {2} and len({source for source, _ in uses}) == len(uses)
    assert {kind for _, kind in uses} == {"morph", "bona_fide"}
    backdrops = [read_image(path)[:60].astype(float) for path in release.glob("images/*.png")]
    assert sum(np.abs(a - b).mean() < 1 for a in backdrops for b in backdrops) == len(backdrops)
    tasks = read_rows(release / "protocols/dmad-digital.csv")
    assert len({row["image"] for row in tasks}) == len({row["probe"] for row in tasks}) == len(tasks)
    single = {row["image"] for row in read_rows(release / "protocols/smad-digital.csv")}
    assert len(single) + len(tasks) == len(backdrops) and single.isdisjoint(row["image"] for row in tasks)
    assert (
        f"{sum(r.split == 'test' for r in dataset) - len(truth.records)} of the test split's images were left out"
        in printed
    )


def test_sealing_again_gives_other_names_and_hosted_keeps_all(sealed, tmp_path):
    dataset, release, key, _ = sealed
    repeated = seal(dataset, tmp_path / "again", key).release
    assert {r.id for r in open_truth(tmp_path / "again", key).records} == {
        r.id for r in open_truth(release, key).records
    }
    assert seal(dataset, tmp_path / "single", key, task="smad").release.protocols == repeated.protocols[2:]
    again = seal(dataset, tmp_path / "hosted", key, hosted=True)
    assert again.left_out == 0 and not again.new_key
    assert not {p.name for p in release.glob("images/*")} & {p.name for p in tmp_path.glob("hosted/images/*")}
    full = read_rows(dataset.root / "protocols/dmad-digital/test.csv")
    assert len(read_rows(tmp_path / "hosted/protocols/dmad-digital.csv")) == len(full)


def test_the_key_is_private_and_stays_outside(sealed, tmp_path):
    dataset, release, key, _ = sealed
    assert key.stat().st_mode & 0o777 == 0o600
    with pytest.raises(MorphsetError, match="outside the release"):
        seal(dataset, tmp_path / "new", tmp_path / "new/../new/key")
    with pytest.raises(MorphsetError, match="not empty"):
        seal(dataset, release, tmp_path / "key")
    assert not list(tmp_path.iterdir())
    (tmp_path / "wrong").write_text(str(pyrage.x25519.Identity.generate()))
    with pytest.raises(MorphsetError, match="does not open"):
        open_truth(release, tmp_path / "wrong")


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
    command = ["evaluate", release, "--protocol", "smad-digital", "--scores", tmp_path / "s.csv"]
    assert "need --key" in run(*command, check=False)
    run(*command, "--key", key, "--json", tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["detectors"][0]["rates"]["eer"]["value"] == 0
