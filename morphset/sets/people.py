"""Keeping the people of a test out of the training. A person is known by their photos and face, not by their id."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.matchers import BUILT_IN, Embeddings, embed_image, same_person_pairs
from morphset.manifests.inputs.tables import count_of
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError, some_of
from morphset.support.progress import Report

_BY_CHANCE = 0.01
"""Between large sets, up to this share of the test's faces may match someone else's."""


@dataclass(frozen=True)
class _Portrait:
    person: str
    """Or the image's path, where the set does not say who it is."""
    path: Path


def without_test_people(
    train: Benchmark, train_source: TrialSet, test: Benchmark, test_source: TrialSet, report: Report
) -> tuple[Benchmark, str | None]:
    """The trials that are safe to learn from, and a note if any were left out."""
    learners = _people_in(train)
    tested = _people_in(test)
    is_one_set = train_source.path == test_source.path
    shared = learners & tested if is_one_set else set()
    if not is_one_set:
        known = test_source.photos()
        test_photos = {photo for name in tested for photo in known.get(name, ())}
        shared = {name for name, photos in train_source.photos().items() if name in learners and photos & test_photos}
    if not is_one_set or train.origin == "foreign":  # the build has searched our own splits for one face
        shared |= _same_faces(train, test, shared, report)
    if not shared:
        return train, None
    people = count_of(len(shared), "person", "people")
    found = f"The training set {train.title} shares {people} with the test ({some_of(sorted(shared))})"
    kept = [trial for trial in train.tasks if shared.isdisjoint((*trial.people, trial.image))]
    is_hidden_in_morphs = not all(trial.people for trial in kept)
    if is_hidden_in_morphs and len(shared) > _BY_CHANCE * len(list(_portraits(test))):
        raise MorphsetError(f"{found}, and does not say which morphs they are in. Train on other people.")
    if len({trial.is_attack for trial in kept}) < 2:
        raise MorphsetError(f"{found}, and has too little left without them. Train on other people, or use --folds.")
    dropped = count_of(len(train.tasks) - len(kept), "task")
    note = f"{found}. This overlap would flatter a detector, so training leaves out their {dropped}."
    if is_hidden_in_morphs:
        note += " The set does not say who is in its morphs, so those all stay."
    return train.with_tasks(kept), note


def _people_in(benchmark: Benchmark) -> set[str]:
    return {name for trial in benchmark.tasks for name in trial.people}


def _portraits(benchmark: Benchmark) -> Iterator[_Portrait]:
    """One true image of each person. Someone who is only in morphs is stood for by a probe, or else by a morph."""
    seen: set[str] = set()
    for trial in sorted(benchmark.tasks, key=lambda trial: trial.is_attack):
        names = set(trial.people) or {trial.image}
        if names <= seen or (trial.is_attack and not trial.people):
            continue
        seen |= names
        path = trial.probe if trial.is_attack and trial.probe else trial.image
        for person in trial.people or (trial.image,):
            yield _Portrait(person, benchmark.file(path))


def _same_faces(train: Benchmark, test: Benchmark, found: set[str], report: Report) -> set[str]:
    """The people of `train` with a face that is in `test`."""
    learners = [portrait for portrait in _portraits(train) if portrait.person not in found]
    if not learners:
        return set()
    portraits = [*learners, *_portraits(test)]
    faces: dict[int, Embeddings] = {}
    for index, portrait in enumerate(portraits):
        if not portrait.path.is_file():
            raise MorphsetError(f"There is no file {portrait.path}")
        if embeddings := _embeddings(portrait.path, portrait.path.stat().st_mtime_ns):
            faces[index] = embeddings
        report("Looking for people in both train and test", index + 1, len(portraits))
    places = list(faces)
    shared = set()
    for first, second in same_person_pairs(list(faces.values())).tolist() if faces else []:
        learner, other = sorted((places[first], places[second]))
        if learner < len(learners) <= other:
            shared.add(learners[learner].person)
    return shared


@lru_cache(maxsize=50_000)
def _embeddings(path: Path, _changed: int) -> Embeddings:
    """Empty if there is no face. A cross-database matrix asks for each image several times."""
    try:
        return embed_image(read_image(path), BUILT_IN)
    except PhotoRejected:
        return {}
