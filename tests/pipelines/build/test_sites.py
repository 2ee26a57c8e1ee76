"""Several tables, each a site."""

import pytest

from morphset import MorphsetError
from morphset.manifests.protocols.specs import ProtocolSpec
from morphset.pipelines.build.forecast import forecast
from morphset.pipelines.build.preparation import prepare
from tests.helpers import SMALL, build_here, photo, probe, read_rows, write_rows

DIGITAL = SMALL | {"printscan": {"profiles": []}, "retouch": {"keep_unretouched": False}}


def site_table(path, numbers):
    """The ids are 1, 2, 3 and so on at every site."""
    rows = [(place, file) for place, n in enumerate(numbers, 1) for file in (photo(n), probe(n))]
    return write_rows(path, [("subject", "path"), *rows])


@pytest.fixture(scope="module")
def two_sites(tmp_path_factory):
    """Person 1 came to both."""
    folder = tmp_path_factory.mktemp("sites")
    north = site_table(folder / "north.csv", [1, 2, 3, 4])
    south = site_table(folder / "south.csv", [5, 6, 7, 8])
    with south.open("a", encoding="utf-8") as table:
        table.write(f"9,{probe(1, 2)}\n")
    recipe = DIGITAL | {"splits": {"train": 0.5, "dev": 0, "test": 0.5}, "intake": {"most_yaw": 30}}
    return build_here([north, south], folder / "out", recipe)


def test_colliding_ids_are_different_people(two_sites):
    assert two_sites.subjects["north/1"].site == "north"
    assert two_sites.subjects["south/1"].site == "south"
    assert len(two_sites.subjects) == 9


def test_one_person_at_two_sites_is_found_and_kept_in_one_split(two_sites):
    assert two_sites.ledger.duplicate_ids == [["north/1", "south/9"]]
    assert two_sites.subjects["north/1"].split == two_sites.subjects["south/9"].split


def test_pairs_stay_within_a_site_and_each_site_is_in_each_split(two_sites):
    morphs = {(*record.sites, record.split) for record in two_sites if record.kind == "morph"}
    assert morphs == {(site, site, split) for site in ("north", "south") for split in ("train", "test")}


@pytest.mark.parametrize("task", ["smad", "dmad"])
@pytest.mark.parametrize(("part", "site"), [("train", "north"), ("test", "south")])
def test_a_held_out_site_is_only_tested_on(two_sites, task, part, site):
    rows = read_rows(two_sites.root / f"protocols/{task}-digital-unseen-site-south/{part}.csv")
    people = {name for row in rows for name in two_sites.by_path[row["image"]].subjects}
    assert {two_sites.subjects[name].site for name in people} == {site}
    assert {row["label"] for row in rows} == {"morph", "bona_fide"}


def test_it_is_sound_and_can_be_made_again(two_sites):
    assert two_sites.verify() == []
    morph = next(record for record in two_sites if record.kind == "morph")
    assert two_sites.remake(morph) == two_sites.file(morph).read_bytes()


def test_sites_with_the_same_slug_get_different_protocols():
    names = {ProtocolSpec("smad", "digital", held_out_site=site).name for site in ("東京", "大阪", "a b", "a/b")}
    assert len(names) == 4


def test_a_dry_run_refuses_sites_of_one_person_each(tmp_path):
    tables = [site_table(tmp_path / "north.csv", [1]), site_table(tmp_path / "south.csv", [2])]
    with pytest.raises(MorphsetError, match="No two of the 2 usable subjects can be paired"):
        forecast(prepare(tables, tmp_path / "out", DIGITAL), workers=1)
