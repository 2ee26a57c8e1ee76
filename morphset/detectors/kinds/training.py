"""The record of what a detector has learnt from."""

from collections.abc import Iterable

from morphset.detectors.base import TrainedOn, benchmark_files
from morphset.measurements.cache import sha256_of_image
from morphset.sets.benchmark import Benchmark


def describe_training(train: Benchmark, dev: Benchmark | None = None, parts: Iterable[TrainedOn] = ()) -> TrainedOn:
    """`parts` are the records of ready detectors that it holds."""
    images, photos = set(), set()
    for trials in filter(None, (train, dev)):
        images |= set(map(sha256_of_image, benchmark_files(trials)))
        people = {person for trial in trials.tasks for person in trial.people}
        photos |= {photo for person in people for photo in trials.photos.get(person, ())}
    for part in parts:
        images.update(part.images)
        photos.update(part.photos)
    return TrainedOn(
        source=train.title,
        protocol=train.protocol,
        set_sha256=train.sha256,
        images=sorted(images),
        photos=sorted(photos),
    )
