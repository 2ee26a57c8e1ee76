import pytest

from morphset.manifests.inputs.subjects import Photo, Subject
from morphset.manifests.protocols.detection import Task
from morphset.manifests.records import SPLITS
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.readers.records import Describer
from morphset.support.errors import MorphsetError


@pytest.fixture(scope="module")
def source(dataset):
    return open_set(dataset.root)


def test_a_protocol_is_found_however_it_is_spelled(dataset):
    assert Benchmark.open(dataset.root, "S-MAD digital").protocol == "smad-digital"


def test_an_unknown_protocol_gets_the_choices(dataset):
    with pytest.raises(MorphsetError, match="did you mean 'smad-digital'"):
        Benchmark.open(dataset.root, "smad-digitl")


@pytest.mark.parametrize("protocol", ["smad-digital", "dmad-printscan"])
def test_all_is_the_three_splits_together(source, protocol):
    joined = [trial for split in SPLITS for trial in source.trials(protocol, split)]
    assert sorted(source.trials(protocol, "all"), key=lambda t: t.task) == sorted(joined, key=lambda t: t.task)


def test_all_keeps_what_a_protocol_trains_on_apart_from_what_it_tests_on(source):
    protocol = "smad-digital-unseen-method-opencv"
    assert {trial.species for trial in source.trials(protocol, "all")} == {"", "opencv"}
    assert {trial.species for trial in source.training_pool(protocol)} == {"", "landmark"}


def test_a_trial_has_the_columns_of_its_holder_its_photo_and_its_probe(dataset, source):
    trial = next(trial for trial in source.trials("dmad-digital", "test") if trial.is_attack)
    morph, probe = dataset.by_path[trial.image], dataset.by_path[trial.probe]
    photos = [Photo("", "enrolment", sha256=morph.sources[0], attributes={"glasses": "no"})]
    probes = [Photo("", "probe", sha256=probe.sources[0], attributes={"glasses": "yes"})]
    subjects = [
        Subject(morph.holder, photos, {"traits": "moles; freckles", "age": "40", "method": "post"}),
        Subject("other", probes),
    ]
    attributes = Describer(dataset.records, subjects).trial(Task("", trial.image, trial.probe, "morph")).attributes
    assert attributes["traits"] == ("moles", "freckles")
    assert attributes["age"] == ("36-55",)
    assert attributes["gender"] == ("missing",)
    assert (attributes["glasses"], attributes["probe_glasses"]) == (("no",), ("yes",))
    assert (attributes["method"], attributes["table_method"]) == ((morph.method,), ("post",))
