"""Writing a synthetic population as photos and a subjects table.

Workers draw numbered candidates, and these are judged in the order of their numbers. So the people depend only
on the seed, not on the workers or on interruptions, and a larger population starts with the smaller one.
"""

import io
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from morphset.faces.decode import PhotoRejected, decode
from morphset.faces.matchers import BUILT_IN, Embeddings, embed_image, get_matcher
from morphset.manifests.inputs.tables import to_csv
from morphset.manifests.lock import holding
from morphset.measurements.photo_checks.checking import check_image
from morphset.morphers.gan.devices import bounded_workers
from morphset.morphers.registry import get_morpher
from morphset.pipelines.execution.runner import Runner, in_process
from morphset.pipelines.execution.workers import Pool, all_cores
from morphset.postprocess.encoding import jpeg
from morphset.support import geometry
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.progress import Report, silent
from morphset.support.seeds import generator

_STATE = ".morphset-synth"
_QUALITY = 88
_MOST_MATCHING = 0.008
"""The share of pairs of enrolment photos that either matcher may accept. Real look-alikes match too."""
_SAME_PERSON = {"dlib": 0.455, "sface": 0.595}
"""A little short of where a build takes two ids for one person."""
_CANDIDATES_A_WORKER = 8
_MOST_FAILURES = 500


@dataclass(frozen=True)
class Candidate:
    photos: list[bytes]
    """JPEG files: the enrolment photo, then the probes. Empty if the drawing failed."""
    embeddings: Embeddings
    """For each matcher, one row a photo."""


class Likeness:
    """The people accepted so far, and the rule for one more: what holds among real people must still hold."""

    def __init__(self) -> None:
        self.people = 0
        self.matching_pairs = 0
        self._photos = {name: np.zeros((0, 128), np.float32) for name in BUILT_IN}
        self._is_enrolment = np.zeros(0, bool)

    def admit(self, embeddings: Embeddings) -> bool:
        """Add a person, unless they are someone who is already here, or too many pairs would then match."""
        distances = get_matcher("dlib").score_all(embeddings["dlib"], self._photos["dlib"])
        similarities = get_matcher("sface").score_all(embeddings["sface"], self._photos["sface"])
        if np.any((distances < _SAME_PERSON["dlib"]) & (similarities > _SAME_PERSON["sface"])):
            return False
        by_dlib = distances[0] < get_matcher("dlib").london_threshold
        by_sface = similarities[0] > get_matcher("sface").london_threshold
        matching_pairs = self.matching_pairs + int(np.sum((by_dlib | by_sface) & self._is_enrolment))
        if matching_pairs > _MOST_MATCHING * self.people * (self.people + 1) / 2:
            return False
        self.people += 1
        self.matching_pairs = matching_pairs
        self._photos = {name: np.concatenate([self._photos[name], embeddings[name]]) for name in BUILT_IN}
        self._is_enrolment = np.concatenate([self._is_enrolment, np.arange(len(distances)) == 0])
        return True


class Population:
    """The output folder. A person counts as made once their embeddings are stored, which is done last."""

    def __init__(self, folder: Path, probes: int) -> None:
        self.folder = folder
        self.probes = probes
        self.likeness = Likeness()
        self.next_candidate = 0
        while self._person_file(len(self) + 1).exists():
            stored = _read_arrays(self._person_file(len(self) + 1))
            photos = [folder / path for path in self._photo_paths(len(self) + 1)]
            if not all(path.exists() for path in photos) or not self.likeness.admit(stored):
                break  # this person is drawn again
            self.next_candidate = int(stored["candidate"]) + 1

    def __len__(self) -> int:
        return self.likeness.people

    def consider(self, candidate: Candidate) -> bool:
        number = self.next_candidate
        self.next_candidate += 1
        if not candidate.photos or not self.likeness.admit(candidate.embeddings):
            return False
        for path, data in zip(self._photo_paths(len(self)), candidate.photos, strict=True):
            write_atomic(self.folder / path, data)
        _write_arrays(self._person_file(len(self)), {"candidate": np.array(number), **candidate.embeddings})
        return True

    def write_table(self) -> None:
        """Gender, age and ethnicity are not known, so they stay empty."""
        rows = [("subject", "path", "role", "gender", "age", "ethnicity")]
        for number in range(1, len(self) + 1):
            for path in self._photo_paths(number):
                role = path.partition("/")[0]
                rows.append((f"s{number:04d}", path, role, "", "", ""))
        write_atomic(self.folder / "subjects.csv", to_csv(rows))

    def _photo_paths(self, number: int) -> list[str]:
        probes = [f"probe/s{number:04d}_{which}.jpg" for which in range(1, self.probes + 1)]
        return [f"enrolment/s{number:04d}.jpg", *probes]

    def _person_file(self, number: int) -> Path:
        return self.folder / _STATE / "people" / f"{number}.npz"


def synthesise(
    target: Path,
    subjects: int,
    probes: int = 2,
    seed: int = 0,
    report: Report = silent,
    workers: int | None = None,
) -> Likeness:
    """Make a new folder of people, or go on with one that the same seed and probes began."""
    get_morpher("gan")
    workers = bounded_workers(min(workers or all_cores(), subjects))
    with _claimed(target, {"seed": seed, "probes": probes}), Pool(workers) as pool:
        population = Population(target, probes)
        if len(population) > subjects:
            raise MorphsetError(f"{target} already has {len(population)} people; choose a new folder for {subjects}.")
        runner: Runner = pool if workers > 1 else in_process
        try:
            _grow(population, subjects, seed, runner, workers, report)
        finally:
            population.write_table()
    shutil.rmtree(target / _STATE / "candidates", ignore_errors=True)
    return population.likeness


def _grow(population: Population, subjects: int, seed: int, runner: Runner, workers: int, report: Report) -> None:
    failures = 0
    report("Drawing people", len(population), subjects)
    while len(population) < subjects:
        count = min(workers * _CANDIDATES_A_WORKER, max(workers, subjects - len(population)))
        numbers = range(population.next_candidate, population.next_candidate + count)
        for candidate in _candidates(population.folder, seed, population.probes, numbers, runner):
            failures = 0 if population.consider(candidate) else failures + 1
            report("Drawing people", len(population), subjects)
            if len(population) == subjects:
                return
        population.write_table()
        if failures > _MOST_FAILURES:
            raise MorphsetError(f"The generator finds no new faces. {population.folder} has {len(population)} people.")


@contextmanager
def _claimed(target: Path, settings: dict[str, int]) -> Iterator[None]:
    state = target / _STATE
    if target.exists() and not state.is_dir() and (not target.is_dir() or any(target.iterdir())):
        raise MorphsetError(f"{target} already exists and is not empty; choose a new folder.")
    state.mkdir(parents=True, exist_ok=True)
    with holding(state / "lock", f"Another `morphset.synth()` is writing to {target}"):
        settings_file = state / "settings.json"
        if not settings_file.exists():
            write_atomic(settings_file, json.dumps(settings))
        begun = json.loads(settings_file.read_bytes())
        if begun != settings:
            raise MorphsetError(
                f"{target} was begun with `seed={begun['seed']}` and `probes={begun['probes']}`. "
                "Give those to go on with it, or choose a new folder."
            )
        yield


def _candidates(target: Path, seed: int, probes: int, numbers: range, runner: Runner) -> Iterator[Candidate]:
    """In the order of their numbers, each as soon as it is there."""
    folder = target / _STATE / "candidates"
    waiting = list(numbers)
    for _ in runner("Drawing people", partial(_draw_to_file, folder, seed, probes), list(numbers)):
        while waiting and (folder / f"{waiting[0]}.npz").exists():
            path = folder / f"{waiting.pop(0)}.npz"
            arrays = _read_arrays(path)
            photos = [data.tobytes() for name, data in arrays.items() if name.startswith("photo")]
            yield Candidate(photos, {name: arrays[name] for name in BUILT_IN if name in arrays})
            path.unlink()


def _draw_to_file(folder: Path, seed: int, probes: int, number: int) -> None:
    path = folder / f"{number}.npz"
    if not path.exists():
        candidate = draw_candidate(generator(seed, "person", number), probes)
        photos = {f"photo{index}": np.frombuffer(data, np.uint8) for index, data in enumerate(candidate.photos)}
        _write_arrays(path, photos | candidate.embeddings)


def draw_candidate(rng: np.random.Generator, probes: int) -> Candidate:
    """The embeddings are those of the saved files, which is what a build will see."""
    from morphset.morphers.gan import people
    from morphset.morphers.gan.mobile_stylegan import default_generator

    style, portrait = people.enrol(default_generator(), rng)
    photos = [jpeg(portrait, _QUALITY)]
    enrolment = decode(photos[0])
    if check_image(enrolment).verdict == "fail":  # a build would leave this person out
        return Candidate([], {})
    try:
        seen = [embed_image(enrolment, BUILT_IN)]
        for _ in range(probes):
            probe = people.draw_probe(default_generator(), style, seen[0], rng)
            if probe is None:
                return Candidate([], {})
            photos.append(jpeg(geometry.reduce(probe, 2), _QUALITY))
            seen.append(embed_image(decode(photos[-1]), BUILT_IN))
    except PhotoRejected:
        return Candidate([], {})
    return Candidate(photos, {name: np.array([photo[name] for photo in seen]) for name in BUILT_IN})


def _write_arrays(path: Path, arrays: dict[str, Array]) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    write_atomic(path, buffer.getvalue())


def _read_arrays(path: Path) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(path.read_bytes())))
