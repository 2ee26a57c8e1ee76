import json
from collections import Counter

import pytest

import morphset
from morphset.manifests.steps import FieldStep
from morphset.support.files import sha256_file
from tests.helpers import copy_of, read_rows, run


def listed(dataset, name):
    by_path = {record.path: record for record in dataset}
    rows = read_rows(dataset.root / f"protocols/{name}.csv")
    return [(by_path[row["image"]], by_path.get(row.get("probe"))) for row in rows]


def test_headline_lists_hold_the_retouched_warping_morphs(dataset):
    def kinds(name):
        return {(record.method, record.retouch, record.medium) for record, _ in listed(dataset, f"{name}/test")}

    genuine = (None, "none", "digital")
    assert kinds("smad-digital") == {genuine, ("landmark", "auto", "digital"), ("opencv", "auto", "digital")}
    assert kinds("smad-digital-unretouched") == {
        genuine,
        ("landmark", "none", "digital"),
        ("opencv", "none", "digital"),
    }
    assert kinds("smad-digital-average") == {genuine, ("average", "none", "digital"), ("average", "auto", "digital")}
    assert {medium for *_, medium in kinds("dmad-digital-to-printscan")} == {"printscan"}


def test_the_field_lists_come_first_and_hold_every_digital_document(dataset):
    assert morphset.open_set(dataset.root).default_protocols()[:2] == ["smad-field", "dmad-field"]
    for split in ("train", "dev", "test"):
        parents = [record.parent for record, _ in listed(dataset, f"smad-field/{split}")]
        assert sorted(parents) == sorted(record.id for record, _ in listed(dataset, f"smad-digital/{split}"))


def test_the_tests_cameras_are_of_kinds_that_train_and_dev_never_show(dataset):
    def kinds(*splits):
        return {record.field_camera for split in splits for record, _ in listed(dataset, f"dmad-field/{split}")}

    assert len(kinds("test")) > 1
    assert kinds("test").isdisjoint(kinds("train", "dev"))


def test_a_holders_field_images_share_one_camera_and_not_its_noise(dataset):
    images = [record for record in dataset if record.medium == "field"]
    assert len({(record.holder, str(record.step(FieldStep).drawn)) for record in images}) == len(dataset.subjects)
    assert len({record.step(FieldStep).seed for record in images}) == len(images)
    assert dataset.remake(images[-1]) == dataset.file(images[-1]).read_bytes()


@pytest.mark.parametrize(
    ("name", "media"),
    [
        ("smad-digital-to-field/train", {"digital"}),
        ("smad-digital-to-field/test", {"field"}),
        ("smad-both/test", {"digital", "printscan"}),
    ],
)
def test_the_media_of_a_list(dataset, name, media):
    assert {record.medium for record, _ in listed(dataset, name)} == media


def test_dmad_follows_sotamds_rule(dataset):
    met = {}
    for record, probe in listed(dataset, "dmad-printscan/test"):
        met.setdefault(record.id, (record, []))[1].append(probe.subjects[0])
    assert {record.alpha for record, _ in met.values()} == {None, 0.3, 0.5}
    for record, people in met.values():
        presenters = [record.hidden] if record.alpha == 0.3 else record.subjects
        assert Counter(people) == dict.fromkeys(presenters, dataset.recipe.gates.captures)


@pytest.mark.parametrize(
    ("field", "value", "other"), [("method", "opencv", "landmark"), ("printer", "ferrara", "photo-lab")]
)
def test_unseen_attacks_are_unseen(dataset, field, value, other):
    for split, expected in (("train", other), ("test", value)):
        records = [record for record, _ in listed(dataset, f"smad-printscan-unseen-{field}-{value}/{split}")]
        assert {getattr(record, field) for record in records} - {None} == {expected}
        assert {record.kind for record in records} == {"morph", "bona_fide"}


def test_tiers_part_the_morph_attempts(dataset):
    def attempts(name):
        exists = (dataset.root / f"protocols/{name}/train.csv").exists()
        return [(r.id, p.id) for r, p in (listed(dataset, f"{name}/train") if exists else []) if r.kind == "morph"]

    tiers = [attempts(f"dmad-digital-{tier}") for tier in ("easy", "medium", "hard")]
    assert sorted(attempt for tier in tiers for attempt in tier) == sorted(attempts("dmad-digital"))
    assert sum(map(bool, tiers)) > 1


def test_demorphing_scenarios(dataset):
    def pairs(name):
        return {frozenset(record.subjects) for record, _ in listed(dataset, name)}

    for scenario, known in (("demorph-seen", 2), ("demorph-one-seen", 1), ("demorph-unseen", 0)):
        train, test = pairs(f"{scenario}/train"), pairs(f"{scenario}/test")
        assert test
        assert not train & test
        assert {len(pair & frozenset().union(*train)) for pair in test} == {known}


def test_mask_matrix(dataset):
    by_path = {record.path: record for record in dataset}
    for row in read_rows(dataset.root / "protocols/verification/test.csv"):
        kind = by_path[row.pop("image")].kind
        assert Counter(row.values()) == ({"4": 4, "0": 8} if kind == "morph" else {"1": 2, "3": 2, "2": 8})


def rewrite(dataset, name, change):
    """Change a file and its recorded hash, as a careless tool would."""
    path = dataset.root / name
    path.write_text(change(path.read_text("utf-8")), "utf-8")
    info = json.loads((dataset.root / "dataset.json").read_text())
    info["files"][name] = sha256_file(path)
    (dataset.root / "dataset.json").write_text(json.dumps(info))
    return "\n".join(morphset.Dataset.open(dataset.root).verify(read_images=False))


def test_a_built_dataset_is_sound(dataset):
    assert dataset.verify() == []


def test_verify_finds_a_wrong_label(dataset, tmp_path):
    def mislabel(text):
        return text.replace(",morph\n", ",bona_fide\n", 1)

    problems = rewrite(copy_of(dataset, tmp_path), "protocols/smad-digital/dev.csv", mislabel)
    assert "the label should be morph" in problems


def test_verify_finds_a_morph_of_the_wrong_kind(dataset, tmp_path):
    easy = next(r for r in dataset if r.method == "average" and r.split == "train" and r.medium == "digital")
    row = f"x,{easy.path},morph\n"
    assert "not of the kind" in rewrite(
        copy_of(dataset, tmp_path), "protocols/smad-digital/train.csv", lambda t: t + row
    )


def test_verify_finds_a_training_image_in_a_test_list(dataset, tmp_path):
    row = f"x,{dataset.records[0].path},bona_fide\n"
    problems = rewrite(copy_of(dataset, tmp_path), "protocols/smad-digital/test.csv", lambda text: text + row)
    assert "outside the test split" in problems


def test_verify_finds_a_record_in_another_split_than_its_subject(dataset, tmp_path):
    def move(text):
        return text.replace('"split":"train"', '"split":"test"', 1)

    first = dataset.records[0]
    problems = rewrite(copy_of(dataset, tmp_path), "manifest.jsonl", move)
    assert f"record {first.id} is in the test split, but subject {first.holder} is in train" in problems


def test_the_verify_command_names_changed_and_missing_images(dataset, tmp_path):
    copy = copy_of(dataset, tmp_path)
    changed, missing = dataset.records[1:3]
    copy.file(changed).write_bytes(b"changed")
    copy.file(missing).unlink()
    printed = run("verify", copy.root, check=False)
    assert f"{changed.path} has changed" in printed
    assert f"{missing.path} is missing" in printed
