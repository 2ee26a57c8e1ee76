import re

import pytest

from morphset.manifests.sharing.exports import FORMATS, export
from morphset.support.files import sha256_file
from tests.helpers import copy_of, read_rows


@pytest.fixture(scope="module")
def copy(dataset, tmp_path_factory):
    return copy_of(dataset, tmp_path_factory.mktemp("exports"))


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_datasets_loads_the_imagefolder(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    export(copy, tmp_path / "hf", "huggingface", splits=["all"])
    loaded = datasets.load_dataset("imagefolder", data_dir=str(tmp_path / "hf"), cache_dir=str(tmp_path / "cache"))
    assert set(loaded) == {"train", "validation", "test"}
    assert len(loaded["train"]) == len(read_rows(copy.root / "protocols/smad-both/train.csv"))
    assert loaded["train"][0]["image"].size == loaded["train"][0]["probe"].size == (413, 531)
    assert (set(loaded["train"]["label"]), set(loaded["test"]["label"])) == ({"morph", "bona_fide"}, {""})


def test_mlcroissant_validates_and_reads(copy, tmp_path):
    import mlcroissant

    count = export(copy, tmp_path / "c", "croissant", test_labels=True)
    described = mlcroissant.Dataset(tmp_path / "c/croissant.json")
    assert not described.metadata.ctx.issues.errors
    assert "biometric" in str(described.metadata.personal_sensitive_information)
    records = list(described.records("records"))
    assert len(records) == count and {record["records/label"] for record in records} == {b"morph", b"bona_fide"}
    assert next(iter(described.records("pictures")))["pictures/image"].size == (413, 531)


def test_revelio_and_smdd(copy, tmp_path):
    export(copy, tmp_path / "r", "revelio")
    lines = {path.stem: path.read_text().splitlines() for path in (tmp_path / "r/train").glob("*.txt")}
    for name, line in ((name, line) for name, own in lines.items() for line in own):
        suspect, probe = (
            copy.by_id[(tmp_path / "r/train" / part).resolve(strict=True).stem] for part in line.split(" ")
        )
        assert probe.subjects[0] == suspect.subjects[name == "criminal"] and (suspect.kind == "morph") == (
            name != "bonafide"
        )
    assert set(lines) == {"bonafide", "criminal", "accomplice"} and all(lines.values())
    export(copy, tmp_path / "s", "smdd")
    assert {row["label"] for row in read_rows(tmp_path / "s/train.csv")} == {"bonafide", "attack"}


@pytest.mark.parametrize("form", FORMATS)
def test_no_test_image_leaves_by_default(copy, form, tmp_path):
    export(copy, tmp_path / "out", form)
    by_hash = {record.sha256: record for record in copy}
    exported = [by_hash.get(sha256_file(path)) for path in files_in(tmp_path / "out")]
    assert {record.split for record in exported if record} == {"train", "dev"}


@pytest.mark.parametrize("form", FORMATS)
def test_unlabelled_test_rows_are_alike_for_both_classes(copy, form, tmp_path):
    """With the random names masked, every line that names a morph must also occur for a bona fide image."""
    export(copy, tmp_path / "out", form, splits=["test"])
    by_hash = {record.sha256: record for record in copy}
    images = {path.stem: by_hash[sha256_file(path)] for path in tmp_path.glob("out/test/images/*")}
    assert images.keys().isdisjoint(copy.by_id)
    lists = [path for path in files_in(tmp_path / "out") if path.suffix in (".csv", ".jsonl", ".txt")]
    lines = [f"{path.name}: {line}" for path in lists for line in path.read_text().splitlines()]
    shapes = {"morph": set(), "bona_fide": set()}
    for name, record in images.items():
        shapes[record.kind].add(tuple(re.sub("[0-9a-f]{16}", "", line) for line in lines if name in line))
    assert shapes["morph"] == shapes["bona_fide"]
    assert () not in shapes["morph"]


def test_one_split_can_be_exported(copy, tmp_path):
    export(copy, tmp_path / "out", "smdd", splits=["Train"])
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["train", "train.csv"]
