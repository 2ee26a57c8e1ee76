"""Whether a detector has learnt from the camera that it is tested on, which flatters it."""

from morphset.detectors.base import TrainedOn
from morphset.manifests.known_datasets import custody_of
from morphset.sets.benchmark import Benchmark

SAME_CAMERA = "learnt from the camera that it is tested on"


def learns_its_camera(train: Benchmark, test: Benchmark) -> bool:
    """Two sets are taken to share a camera if they are one, or if they hold some of the same photos."""
    if _has_other_cameras(test, train.split) or _are_at_other_sites(train, test):
        return False
    return train.sha256 == test.sha256 or _are_of_one_set(_photos_of(train), test)


def came_from_its_camera(trained_on: TrainedOn, test: Benchmark) -> bool:
    """The same for a detector that came ready, as far as its file says what it has learnt from."""
    if not (trained_on.set_sha256 or trained_on.photos) or _has_other_cameras(test, "train"):
        return False
    return trained_on.set_sha256 == test.sha256 or _are_of_one_set(set(trained_on.photos), test)


def _are_of_one_set(photos: set[str], test: Benchmark) -> bool:
    """A release holds none of the training photos, but the dataset that it was sealed from holds both."""
    tested = _photos_of(test)
    if not tested.isdisjoint(photos):
        return True
    if not test.sealed:
        return False
    return not set(custody_of(photos, test.root).holders).isdisjoint(custody_of(tested, test.root).holders)


def _has_other_cameras(test: Benchmark, trained_on_split: str) -> bool:
    """The `field` images of a test split come from kinds of camera that no other split has."""
    is_in_the_field = all(trial.attributes.get("medium") == ("field",) for trial in test.tasks)
    return is_in_the_field and (test.split, trained_on_split) == ("test", "train")


def _are_at_other_sites(train: Benchmark, test: Benchmark) -> bool:
    learnt, tested = ({trial.attributes.get("site") for trial in one.tasks} for one in (train, test))
    return learnt.isdisjoint(tested) and None not in learnt | tested


def _photos_of(benchmark: Benchmark) -> set[str]:
    """Of its whole set where that records them, and else of its own images."""
    return set().union(*(benchmark.photos or benchmark.people.photos).values())
