"""Whom a stream uses. A dataset is only a ledger here, wherever that is all that is asked of it."""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

import morphset
from morphset.manifests.ledger import Ledger, Member
from morphset.manifests.state import remember
from morphset.pipelines.build.forecast import forecast
from morphset.pipelines.build.preparation import prepare
from morphset.support.files import sha256_file
from morphset.support.seeds import digest
from tests.helpers import photo, write_rows


@pytest.fixture(scope="module")
def module_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("faces")


@pytest.fixture(autouse=True)
def own_cache(module_cache, monkeypatch):
    monkeypatch.setenv("MORPHSET_CACHE", str(module_cache))


def table(path, numbers, splits=None):
    rows = [(f"p{number}", photo(number), (splits or {}).get(number, "")) for number in numbers]
    return write_rows(path, [("subject", "path", "split"), *rows])


def dataset_with(root, splits=None, withdrawn=()):
    """Under other ids than the table's, since people are known by their photos."""
    ledger = Ledger()
    for number, split in (splits or {}).items():
        ledger.members[f"x{number}"] = Member(split=split, turn=0, photos=[sha256_file(photo(number))])
    for number in withdrawn:
        ledger.withdrawn.append(digest("photo", sha256_file(photo(number))))
    root.mkdir()
    shutil.copy(Path(__file__).parents[2] / "fixtures/format-1/dataset/dataset.json", root)
    (root / "ledger.json").write_text(ledger.model_dump_json(), encoding="utf-8")
    remember(root, 7, ledger)


def stream_of(source, **settings):
    return morphset.MorphStream(source, 64, workers=1, **settings)


def test_a_dataset_gives_its_train_split(dataset):
    in_train = {subject.id for subject in dataset.subjects.values() if subject.split == "train"}
    assert set(stream_of(dataset).subjects) == in_train


def test_a_table_gives_the_train_split_of_a_default_build(tmp_path):
    people = table(tmp_path / "people.csv", range(1, 11))
    planned = {
        record.subjects[0] for record in forecast(prepare(people, tmp_path / "out")).records if record.split == "train"
    }
    assert {name for sample in stream_of(people, length=100) for name in sample.subjects} == planned


def test_a_table_follows_the_datasets_of_its_photos(tmp_path, caplog):
    dataset_with(tmp_path / "one", {1: "train", 2: "train", 3: "train", 4: "test", 5: "dev"})
    dataset_with(tmp_path / "other", {1: "train", 3: "test"})
    assert stream_of(table(tmp_path / "people.csv", range(1, 6))).subjects == ["p1", "p2"]
    assert "left out 1 who are in train here and in another split elsewhere" in caplog.text


def test_someone_who_withdrew_is_neither_used_nor_cached(tmp_path, module_cache, caplog):
    dataset_with(tmp_path / "out", withdrawn=[16])
    assert stream_of(table(tmp_path / "people.csv", [1, 2, 16]), split="all").subjects == ["p1", "p2"]
    assert not list(module_cache.rglob(f"{sha256_file(photo(16))}*"))
    assert "left out 1 who withdrew" in caplog.text


def test_a_withdrawal_stops_a_running_stream_at_the_next_epoch(tmp_path):
    stream = stream_of(table(tmp_path / "people.csv", [1, 2, 3]), split="all")
    dataset_with(tmp_path / "out", withdrawn=[3])
    with pytest.raises(morphset.MorphsetError, match="has withdrawn"):
        stream.set_epoch(1)


def test_a_split_column_is_followed(tmp_path):
    people = table(tmp_path / "people.csv", range(1, 6), {1: "test", 2: "train", 3: "test", 4: "train", 5: "train"})
    assert stream_of(people).subjects == ["p2", "p4", "p5"]


def test_columns_can_be_named(tmp_path):
    people = write_rows(tmp_path / "people.csv", [("who", "where"), ("a", photo(1)), ("b", photo(2))])
    assert stream_of(people, split="all", columns="subject=who,path=where").subjects == ["a", "b"]


def test_sources_are_drawn_by_weight_and_never_mixed_in_a_morph(tmp_path):
    sources = [table(tmp_path / "north.csv", [1, 2]), table(tmp_path / "south.csv", [3, 4, 5, 6])]
    stream = stream_of(sources, split="all", weights=[3, 1], length=200)
    sites = Counter(tuple(name.split("/")[0] for name in sample.subjects) for sample in stream)
    assert set(sites) == {("north", "north"), ("south", "south")}
    assert sites["north", "north"] == pytest.approx(150, abs=20)


def test_one_source_cannot_train_on_the_test_people_of_another(tmp_path):
    north = table(tmp_path / "north.csv", [1, 2, 3], {1: "train", 2: "train", 3: "test"})
    south = table(tmp_path / "south.csv", [3, 4, 5], dict.fromkeys([3, 4, 5], "train"))
    assert stream_of([north, south]).subjects == ["north/p1", "north/p2", "south/p4", "south/p5"]


def test_an_unusable_photo_is_named(tmp_path, caplog):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in (1, 2):
        shutil.copy(photo(number), folder)
    (folder / "cut.jpg").write_bytes(b"no picture")
    assert len(stream_of(folder, split="all").subjects) == 2
    assert "cut.jpg" in caplog.text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_cached_faces_are_private(tmp_path, module_cache):
    stream_of(table(tmp_path / "people.csv", [1, 2]), split="all")
    assert (module_cache / "faces").stat().st_mode & 0o077 == 0
