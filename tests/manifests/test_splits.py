from collections import Counter

import numpy as np
import pytest

from morphset.manifests.inputs.subjects import Subject, read_subjects
from morphset.manifests.records import SPLITS
from morphset.manifests.splits import deal, stated_splits
from morphset.support.errors import MorphsetError

SHARES = np.array([0.5, 0.2, 0.3])


def pairs_with(column, sizes, seed):
    """Pairs who agree in the column, in gender and in ethnicity."""
    rng, units = np.random.default_rng(seed), []
    for value, count in sizes.items():
        for number in range(count):
            shared = {column: value, "gender": rng.choice(["f", "m"]), "ethnicity": rng.choice(list("aaabc"))}
            units.append(
                [Subject(f"{value}/{number}{side}", [], {**shared, "age": str(rng.integers(18, 70))}) for side in "ab"]
            )
    return units


@pytest.mark.parametrize("seed", range(20))
def test_every_site_with_three_pairs_is_in_every_split(seed):
    sizes = {"north": 30, "south": 10, "east": 4, "west": 3}
    units = pairs_with("site", sizes, seed)
    splits = deal(units, [None] * len(units), SHARES, seed)
    dealt = Counter((unit[0].site, split) for unit, split in zip(units, splits, strict=True))
    for site, count in sizes.items():
        for split, share in zip(SPLITS, SHARES, strict=True):
            assert dealt[site, split] >= 1
            assert abs(dealt[site, split] - share * count) <= 1.5


@pytest.mark.parametrize("seed", range(5))
def test_any_column_can_be_balanced(seed):
    units = pairs_with("glasses", {"yes": 10, "no": 40}, seed)
    splits = deal(units, [None] * len(units), SHARES, seed, balance=["glasses"])
    wearers = Counter(
        split for unit, split in zip(units, splits, strict=True) if unit[0].attributes["glasses"] == "yes"
    )
    assert wearers == {"train": 5, "dev": 2, "test": 3}


def stated_in(folder, rows):
    (folder / "t.csv").write_text("subject,path,split\n" + rows, "utf-8")
    return stated_splits(read_subjects(folder / "t.csv").subjects)


def test_stated_splits_are_read_in_their_usual_spellings(tmp_path):
    rows = "1,a.jpg,Training\n1,b.jpg,train\n2,c.jpg,val\n3,d.jpg,\n3,e.jpg,TEST\n4,f.jpg,\n"
    assert stated_in(tmp_path, rows) == {"1": "train", "2": "dev", "3": "test"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,a.jpg,train\n1,b.jpg,test\n", "row 3: the split is test here but train"),
        ("1,a.jpg,2\n", "unknown split '2'"),
    ],
)
def test_a_split_that_cannot_be_honoured_is_refused(rows, cause, tmp_path):
    with pytest.raises(MorphsetError, match=cause):
        stated_in(tmp_path, rows)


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
