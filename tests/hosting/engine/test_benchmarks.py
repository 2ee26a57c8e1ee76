"""Adding a release to an engine, and replacing it after a withdrawal."""

import shutil

import pytest

from morphset.detectors.baselines.registry import BUILT_IN
from morphset.hosting.engine.benchmarks import add_benchmarks
from morphset.hosting.folders import EngineSettings, read_settings
from morphset.hosting.site.baselines import EXPLANATIONS
from morphset.support.errors import MorphsetError
from tests.hosting.helpers import OLD_HOST, new_engine


@pytest.fixture
def engine(tmp_path):
    return new_engine(tmp_path)


def held_by(engine):
    return {held.offer.name: held for held in read_settings(engine, EngineSettings).benchmarks}


def releases_of(engine):
    return {name: held.release for name, held in held_by(engine).items()}


def test_by_default_the_field_lists_come_first_and_each_differential_board_has_the_matcher(engine, sealed):
    offers = add_benchmarks(engine, sealed.release, sealed.key).offers
    assert [offer.name for offer in offers[:2]] == ["smad-field", "dmad-field"]
    assert [offer.baseline_names for offer in offers] == [["matcher"] * offer.differential for offer in offers]


def test_the_datasheet_tells_what_the_release_holds(engine, sealed):
    (offer,) = add_benchmarks(engine, sealed.release, sealed.key, ["dmad-printscan"]).offers
    sheet = offer.datasheet
    assert (sheet.licence, sheet.consent) == ("CC0-1.0", "nobody real")
    assert "landmark" in sheet.methods
    assert sheet.simulated_printers == ["ferrara", "photo-lab"]
    assert sheet.simulated_gates
    assert not sheet.real_probes


def test_a_differential_baseline_goes_only_on_boards_with_probes(engine, sealed):
    options = {"baselines": ["DFR"], "train": sealed.dataset}
    with pytest.raises(MorphsetError, match="dfr needs a probe"):
        add_benchmarks(engine, sealed.release, sealed.key, ["smad-digital"], **options)
    assert held_by(engine) == {}
    offers = add_benchmarks(engine, sealed.release, sealed.key, ["smad-digital", "dmad-digital"], **options).offers
    assert [offer.baseline_names for offer in offers] == [[], ["matcher", "dfr"]]


def test_a_later_baseline_joins_the_earlier_ones_and_asking_again_is_a_new_request(engine, sealed):
    def add(name, **options):
        added = add_benchmarks(engine, sealed.release, sealed.key, ["smad-digital"], baselines=[name], **options)
        return {baseline.name: baseline.request for baseline in added.offers[0].baselines}

    first = add("sse", train=sealed.dataset)
    second = add("prnu")
    assert second == first | {"prnu": second["prnu"]}
    assert add("sse")["sse"] != first["sse"]


def test_every_baseline_is_explained_to_visitors():
    assert set(EXPLANATIONS) == set(BUILT_IN)


@pytest.fixture
def two_sets(engine, sealed, tmp_path):
    """Another set has the headline name. The sample's release is there under a name and with another list."""
    first = shutil.copytree(sealed.release, tmp_path / "first")
    add_benchmarks(engine, OLD_HOST / "release", OLD_HOST / "release.key", ["smad-digital"])
    add_benchmarks(engine, first, sealed.key, ["smad-digital"], name="named")
    add_benchmarks(engine, first, sealed.key, ["dmad-both"])
    return first


@pytest.mark.parametrize("erased", [False, True])
def test_a_new_release_reaches_every_benchmark_of_the_old_one_and_no_other(engine, two_sets, resealed, erased):
    people = held_by(engine)["named"].offer.people
    if erased:
        shutil.rmtree(two_sets)
    added = add_benchmarks(engine, resealed.release, resealed.key, replace=True)
    expected = {"smad-digital": OLD_HOST / "release", "named": resealed.release, "dmad-both": resealed.release}
    assert releases_of(engine) == expected
    assert [offer.people for offer in added.offers] == [people - 1] * 2
    assert added.untouched == ["smad-digital"]
    add_benchmarks(engine, resealed.release, resealed.key, replace=True)
    assert releases_of(engine) == expected


def test_naming_one_benchmark_replaces_its_whole_release(engine, two_sets, resealed):
    add_benchmarks(engine, resealed.release, resealed.key, name="named", replace=True)
    assert releases_of(engine)["dmad-both"] == resealed.release


def test_a_replaced_release_cannot_come_back(engine, two_sets, sealed, resealed):
    add_benchmarks(engine, resealed.release, resealed.key, replace=True)
    with pytest.raises(MorphsetError, match="may show someone who has withdrawn"):
        add_benchmarks(engine, two_sets, sealed.key, ["smad-digital"], name="again", replace=True)


def test_a_benchmark_that_the_new_release_cannot_fill_leaves_the_old_one_all_the_same(engine, sealed):
    add_benchmarks(engine, sealed.release, sealed.key, ["smad-digital", "smad-printscan"])
    added = add_benchmarks(engine, OLD_HOST / "release", OLD_HOST / "release.key", replace=True)
    assert list(added.dropped) == ["smad-printscan"]
    assert releases_of(engine) == {"smad-digital": OLD_HOST / "release"}


def test_a_benchmark_is_not_replaced_by_accident(engine, two_sets, sealed, resealed):
    before = held_by(engine)
    with pytest.raises(MorphsetError, match="--replace puts"):
        add_benchmarks(engine, two_sets, sealed.key, ["smad-printscan"], name="named")
    with pytest.raises(MorphsetError, match="--replace --name smad-digital"):
        add_benchmarks(engine, resealed.release, resealed.key, ["smad-digital"], replace=True)
    assert held_by(engine) == before


def test_a_key_may_not_lie_in_the_sites_folder(engine, sealed):
    (engine.parent / "site").mkdir()
    key = engine.parent / "site/release.key"
    shutil.copy(sealed.key, key)
    with pytest.raises(MorphsetError, match="must hold no key"):
        add_benchmarks(engine, sealed.release, key)
