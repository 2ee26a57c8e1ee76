import json
from collections import Counter

import numpy as np
import pytest

import morphset
from morphset.manifests.splits import deal
from morphset.manifests.subjects import Subject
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


def test_dmad_follows_sotamds_rule(dataset):
    met = {}
    for record, probe in listed(dataset, "dmad-printscan/test"):
        met.setdefault(record.id, (record, []))[1].append(probe.subjects[0])
    assert {record.alpha for record, _ in met.values()} == {None, 0.3, 0.5}
    for record, people in met.values():
        assert Counter(people) == dict.fromkeys(record.subjects[1:] if record.alpha == 0.3 else record.subjects, 2)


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
        assert test and not train & test
        assert {len(pair & frozenset().union(*train)) for pair in test} == {known}


def test_mask_matrix(dataset):
    by_path = {record.path: record for record in dataset}
    for row in read_rows(dataset.root / "protocols/verification/test.csv"):
        kind = by_path[row.pop("image")].kind
        assert Counter(row.values()) == ({"4": 4, "0": 8} if kind == "morph" else {"1": 2, "3": 2, "2": 8})


def rewrite(dataset, name, change):
    """Change a file and its recorded hash, as a careless tool would."""
    path = dataset.root / name
    path.write_text(change(path.read_text()))
    info = json.loads((dataset.root / "dataset.json").read_text())
    info["files"][name] = sha256_file(path)
    (dataset.root / "dataset.json").write_text(json.dumps(info))
    return "\n".join(morphset.Dataset.open(dataset.root).verify())


def test_verify_names_each_fault(dataset, tmp_path):
    assert dataset.verify() == []
    copy, first = copy_of(dataset, tmp_path), dataset.records[0]
    assert "the label should be morph" in rewrite(
        copy, "protocols/smad-digital/dev.csv", lambda t: t.replace(",morph\n", ",bona_fide\n", 1)
    )
    easy = next(r for r in dataset if r.method == "average" and r.split == "train" and r.medium == "digital")
    assert "not of the kind" in rewrite(copy, "protocols/smad-digital/train.csv", lambda t: f"{t}x,{easy.path},morph\n")
    leak = f"x,{first.path},bona_fide\n"
    assert "outside the test split" in rewrite(copy, "protocols/smad-digital/test.csv", lambda text: text + leak)
    moved = rewrite(copy, "manifest.jsonl", lambda text: text.replace('"split":"train"', '"split":"test"', 1))
    assert f"record {first.id} is in the test split, but subject {first.subjects[0]} is in train" in moved
    copy.file(dataset.records[1]).write_bytes(b"changed")
    copy.file(dataset.records[2]).unlink()
    printed = run("verify", copy.root, check=False)
    assert f"{dataset.records[1].path} has changed" in printed and f"{dataset.records[2].path} is missing" in printed


def test_splits_are_balanced_and_fixed_units_stay():
    rng = np.random.default_rng(0)
    groups = [(rng.choice(["f", "m"]), rng.choice(["a", "b", "c"], p=[0.8, 0.15, 0.05])) for _ in range(200)]
    units = [
        [
            Subject(f"{i}{side}", attributes={"gender": g, "ethnicity": e, "age": str(rng.integers(20, 70))})
            for side in "ab"
        ]
        for i, (g, e) in enumerate(groups)
    ]
    splits = deal(units, ["test"] * 10 + [None] * 190, np.array([0.5, 0.2, 0.3]), seed=0)
    assert splits[:10] == ["test"] * 10
    for value in "fmabc":
        own = Counter(split for split, group in zip(splits, groups, strict=True) if value in group)
        assert [own["train"], own["dev"], own["test"]] == pytest.approx(
            np.array([0.5, 0.2, 0.3]) * own.total(), abs=1.1
        )
