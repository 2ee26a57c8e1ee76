import json
import re
from pathlib import Path

import pytest

import morphset
from morphset import MorphsetError
from morphset.pipelines.withdrawal import withdraw
from morphset.sharing.exports import FORMATS, Credits, export
from morphset.support.files import sha256_file
from tests.attack_tables import evaluated
from tests.helpers import copy_of, read_rows, write_rows


@pytest.fixture(scope="module")
def copy(dataset, tmp_path_factory):
    return copy_of(dataset, tmp_path_factory.mktemp("exports"))


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_datasets_loads_the_imagefolder(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    export(copy, tmp_path / "hf", "huggingface", splits=["all"])
    by_its_card = datasets.load_dataset(str(tmp_path / "hf"), cache_dir=str(tmp_path / "cache"))
    loaded = datasets.load_dataset("imagefolder", data_dir=str(tmp_path / "hf"), cache_dir=str(tmp_path / "cache"))
    assert (by_its_card.num_rows, by_its_card.column_names) == (loaded.num_rows, loaded.column_names)
    assert set(loaded) == {"train", "validation", "test"}
    headline = [read_rows(copy.root / f"protocols/smad-{name}/train.csv") for name in ("field", "digital", "printscan")]
    assert len(loaded["train"]) == sum(map(len, headline))
    assert loaded["train"][0]["image"].size == (413, 531)
    assert loaded["train"][0]["probe"].size in {record.output_size for record in copy if record.gate}
    assert set(loaded["train"]["label"]) == {"morph", "bona_fide"}
    assert set(loaded["test"]["label"]) == {""}


@pytest.fixture(scope="module")
def croissant(copy, tmp_path_factory):
    import mlcroissant

    folder = tmp_path_factory.mktemp("croissant")
    export(copy, folder, "croissant", splits=["dev"], attributes=["Sex"])
    return mlcroissant.Dataset(folder / "croissant.json")


def test_mlcroissant_finds_no_fault_and_misses_nothing(croissant):
    assert not croissant.metadata.ctx.issues.errors
    assert not croissant.metadata.ctx.issues.warnings
    assert "biometric" in str(croissant.metadata.personal_sensitive_information)


def test_croissant_joins_each_image_to_its_label(copy, croissant):
    pictures = list(croissant.records("pictures"))
    assert len(pictures) == 3 * len(read_rows(copy.root / "protocols/smad-field/dev.csv"))
    for picture in pictures:
        record = copy.by_id[Path(picture["pictures/file_name"].decode()).stem]
        assert picture["pictures/label"].decode() == record.kind
        assert picture["pictures/holder_gender"].decode() == copy.subjects[record.holder].attributes["gender"]
        assert picture["pictures/image"].size == record.output_size


def test_croissant_takes_a_creator_and_an_address(copy, tmp_path):
    export(copy, tmp_path / "c", "croissant", splits=["dev"], credits=Credits("A lab", "https://example.org/set"))
    described = json.loads((tmp_path / "c/croissant.json").read_text())
    assert (described["creator"]["name"], described["url"]) == ("A lab", "https://example.org/set")


@pytest.mark.parametrize(
    ("name", "kind", "presenter"), [("bonafide", "bona_fide", 0), ("accomplice", "morph", 0), ("criminal", "morph", 1)]
)
def test_revelios_lists_pair_each_image_with_the_right_person(copy, name, kind, presenter, tmp_path):
    export(copy, tmp_path / "r", "revelio", splits=["dev"])
    folder = tmp_path / "r/validation"
    lines = (folder / f"{name}.txt").read_text().splitlines()
    assert lines
    for line in lines:
        suspect, probe = (copy.by_id[(folder / path).resolve(strict=True).stem] for path in line.split())
        assert (suspect.kind, suspect.medium) == (kind, "digital")
        assert probe.holder == suspect.subjects[presenter]


def test_revelio_gets_its_loader_and_keeps_our_splits(copy, tmp_path):
    import yaml

    export(copy, tmp_path / 'a "b": c', "revelio")
    train, dev = yaml.safe_load((tmp_path / 'a "b": c/datasets.yaml').read_text())["datasets"]
    assert (train["split"], dev["split"]) == ({"train": 1, "val": 0, "test": 0}, {"train": 0, "val": 1, "test": 0})
    assert dev["loader"]["name"] == "DifferentialMorphDBLoader"
    assert all((Path(dev["path"]) / name).is_file() for name in dev["loader"]["args"].values())


@pytest.mark.parametrize(("medium", "protocol"), [(None, "digital"), ("Print-Scan", "printscan"), ("both", "both")])
def test_smdds_list_holds_one_medium_and_opens_from_any_folder(copy, medium, protocol, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(copy, Path("s"), "smdd", splits=["dev"], medium=medium)
    monkeypatch.chdir(tmp_path.parent)
    rows = read_rows(tmp_path / "s/dev.csv")
    exported = {Path(row["image_path"]).resolve(strict=True).stem: row["label"] for row in rows}
    labels = {"morph": "attack", "bona_fide": "bonafide"}
    listed = read_rows(copy.root / f"protocols/smad-{protocol}/dev.csv")
    assert exported == {row["task"]: labels[row["label"]] for row in listed}


def test_smdd_gets_no_empty_label_to_take_for_an_attack(copy, tmp_path):
    export(copy, tmp_path / "s", "smdd", splits=["test"])
    assert [list(read_rows(path)[0]) for path in tmp_path.glob("s/*.csv")] == [["image_path"]]


def is_morph(dataset, path):
    return next(record.kind for record in dataset if record.sha256 == sha256_file(path)) == "morph"


def eer(result):
    return result["detectors"][0]["rates"]["eer"]["value"]


@pytest.mark.parametrize("test_labels", [True, False])
def test_smdds_scores_come_back(copy, test_labels, tmp_path):
    export(copy, tmp_path / "s", "smdd", test_labels, splits=["test"])
    paths = [Path(row["image_path"]) for row in read_rows(next(tmp_path.glob("s/*.csv")))]
    rows = [(path, "x", number / 1000 - is_morph(copy, path)) for number, path in enumerate(paths)]
    scores = write_rows(tmp_path / "test_results.csv", [("image_path", "label", "prediction_score"), *rows])
    assert eer(evaluated(copy.root, "--scores", scores, "--high-is-bona-fide")) == 0


def test_scores_for_unlabelled_pairs_come_back(copy, tmp_path):
    export(copy, tmp_path / "r", "revelio", splits=["test"])
    pairs = [line.split() for line in (tmp_path / "r/test/unlabelled.txt").read_text().splitlines()]
    rows = [(image, probe, int(is_morph(copy, tmp_path / "r/test" / image))) for image, probe in pairs]
    scores = write_rows(tmp_path / "s.csv", [("image", "probe", "score"), *rows])
    assert eer(evaluated(copy.root, "--protocol", "dmad-digital-exported", "--scores", scores)) == 0


def test_revelios_two_files_of_bare_scores_are_evaluated(tmp_path):
    (tmp_path / "scores").mkdir()
    (tmp_path / "scores/bona_fide.txt").write_text("0.10000\n0.20000\n0.30000\n0.70000\n")
    (tmp_path / "scores/morphed.txt").write_text("0.25000\n0.60000\n0.80000\n0.90000\n")
    assert eer(evaluated(tmp_path / "scores")) == 0.25


def test_after_a_withdrawal_nothing_leads_from_an_exports_name_to_the_person(dataset, tmp_path):
    own = copy_of(dataset, tmp_path)
    export(own, tmp_path / "s", "smdd", splits=["test"])
    paths = list(tmp_path.glob("s/test/images/*"))
    assert not [path for path in paths if path.stem in (own.root / "handouts.json").read_text()]
    withdraw(own.root, next(record.holder for record in own if record.split == "test"))
    scores = write_rows(tmp_path / "s.csv", [("image", "score"), *((path, n) for n, path in enumerate(paths))])
    with pytest.raises(MorphsetError, match="unknown scores"):
        evaluated(own.root, "--protocol", "smad-digital", "--scores", scores)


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
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["README.md", "train", "train.csv"]


@pytest.mark.parametrize("form", [*FORMATS, "editing"])
def test_every_export_states_its_terms_and_limits(copy, form, tmp_path):
    told = []
    morphset.export(copy, tmp_path / "out", form, splits="dev", tell=told.append)
    card = (tmp_path / "out/README.md").read_text("utf-8")
    for words in ("**Licence:** CC0-1.0", "**Consent:** nobody real", "**Sources:** Not stated", "biometric data"):
        assert words in card
    assert form == "editing" or "states no sources" in " ".join(told)


@pytest.mark.parametrize(
    ("stated", "on_the_hub"), [("CC BY-NC 4.0", "cc-by-nc-4.0"), ("", "unknown"), ("Ours:\n--- <b>`x`</b>", "other")]
)
def test_the_hub_reads_the_card_and_a_users_words_stay_text(dataset, stated, on_the_hub, tmp_path):
    from huggingface_hub import DatasetCard
    from markdown_it import MarkdownIt

    own = copy_of(dataset, tmp_path)
    info = json.loads((own.root / "dataset.json").read_text())
    info["recipe"]["about"] |= {"name": "a: b\n---\n<i>", "licence": stated}
    (own.root / "dataset.json").write_text(json.dumps(info))
    morphset.export(own, tmp_path / "hf", "huggingface", splits="dev")
    card = DatasetCard.load(tmp_path / "hf/README.md")
    assert (card.data.license, card.data.pretty_name) == (on_the_hub, "a: b\n---\n<i>")
    assert not re.search("<[bi]>", MarkdownIt().render(card.text))


def test_further_columns_leave_only_when_asked_for_and_never_without_labels(copy, tmp_path):
    def rows(name, **options):
        morphset.export(copy, tmp_path / name, "huggingface", **options)
        return [json.loads(line) for line in next(tmp_path.glob(f"{name}/*/metadata.jsonl")).read_text().splitlines()]

    assert not [key for key in rows("plain", splits="dev")[0] if "gender" in key or "site" in key]
    for row in rows("asked", splits="dev", attributes="age", real_ids=True):
        assert row["holder_age"] == copy.subjects[row["holder"]].attributes["age"]
        assert bool(row["hidden_age"]) == (row["label"] == "morph")
    assert {row["hidden_age"] for row in rows("blind", splits="test", attributes="age")} == {""}
    with pytest.raises(MorphsetError, match="unknown attribute 'height'"):
        rows("absent", attributes="height")


@pytest.mark.parametrize(("form", "test_labels"), [("smdd", False), ("smdd", True), ("revelio", False)])
def test_an_export_that_held_people_back_has_a_protocol_of_its_own(dataset, form, test_labels, tmp_path):
    own = copy_of(dataset, tmp_path)
    private = next(record.holder for record in own if record.split == "test")
    people = [json.loads(line) for line in (own.root / "subjects.jsonl").read_text().splitlines()]
    for person in people:
        person["attributes"]["publish"] = "N" if person["id"] == private else "Y"
    (own.root / "subjects.jsonl").write_text("\n".join(map(json.dumps, people)))
    exported = morphset.export(own, tmp_path / "e", form, splits="test", test_labels=test_labels, medium="digital")
    protocol = re.search(r'protocols="(.*)"', " ".join(exported.notes))[1].replace("MEDIUM", "digital")
    data = morphset.open_set(own.root)
    images = [sha256_file(data.file(trial.image)) for trial in data.trials(protocol, "test")]
    assert exported.held_back
    assert sorted(images) == sorted(map(sha256_file, tmp_path.glob("e/test/images/*")))
