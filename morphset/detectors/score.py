"""The one way to run a detector on a protocol. It also decides on the sandbox."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from morphset.detectors.base import (
    Attempt,
    Detector,
    Failure,
    Outcome,
    Run,
    RunOptions,
    attempts_of,
    benchmark_files,
    require_files,
)
from morphset.detectors.sandbox.secrets import Secrets
from morphset.evaluation.scores import Scores
from morphset.faces.decode import PhotoRejected, read_image
from morphset.manifests.journal import handouts_folder
from morphset.measurements.cache import sha256_of_image
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError
from morphset.support.files import user_cache
from morphset.support.progress import Report, silent

_DEFAULTS = RunOptions()


def score(detector: Detector, test: Benchmark, options: RunOptions = _DEFAULTS, report: Report = silent) -> Scores:
    """On a release, whatever comes from a file or a command runs in the sandbox, unless it is trusted."""
    detector = ready(detector)
    results = outcomes(detector, test, options, report)
    values = [outcome.value for outcome in results]
    times = [outcome.seconds for outcome in results if outcome.seconds is not None]
    causes = Counter(value.cause for value in values if isinstance(value, Failure))
    remarks = [*detector.remarks, *_overlap_with_training(detector, test)]
    if len(values) > 1 and len(set(values)) == 1 and not causes:
        remarks.append(f"gave every task the score {values[0]:g}, as a detector may that has not found its weights")
    numbers = np.array([np.nan if isinstance(value, Failure) else value for value in values], float)
    return Scores(
        detector.name,
        numbers,
        remarks=remarks,
        causes=dict(causes.most_common()),
        seconds=float(np.median(times)) if times else None,
        over_limit=sum(isinstance(value, Failure) and value.over_limit for value in values),
    )


def outcomes(
    detector: Detector, test: Benchmark, options: RunOptions = _DEFAULTS, report: Report = silent
) -> list[Outcome]:
    """One for each task. They are attempted in random order, since the lists are sorted by class."""
    detector = ready(detector)
    detector.require_probes(test)
    require_files(test)
    known = _read_outcomes(options.resume)
    found = {place: known[trial.task] for place, trial in enumerate(test.tasks) if trial.task in known}
    waiting = [place for place in np.random.default_rng().permutation(len(test.tasks)).tolist() if place not in found]
    if waiting:
        attempts = attempts_of(test)
        results = detector.run([attempts[place] for place in waiting], _settle(test, options, report))
        with closing(results), _appending(options.resume) as journal:
            for number, outcome in results:
                found[waiting[number]] = outcome
                if journal:
                    print(_as_line(test.tasks[waiting[number]].task, outcome), file=journal, flush=True)
                report(f"Running {detector.name[:30]}", len(found), len(test.tasks))
    return [found[place] for place in range(len(test.tasks))]


def score_photos(
    detector: Detector, attempts: Sequence[Attempt], options: RunOptions = _DEFAULTS, report: Report = silent
) -> list[float | Failure]:
    """For photos of anyone, in no set. Nobody would know to erase what a cache kept of them, so none is used."""
    values: dict[Attempt, float | Failure] = {}
    for attempt in attempts:
        if failure := _unreadable(attempt.image):
            values[attempt] = failure
    readable = [attempt for attempt in dict.fromkeys(attempts) if attempt not in values]
    if readable:
        with closing(ready(detector).run(readable, Run(options, cached=False, report=report))) as results:
            for done, (place, outcome) in enumerate(results, 1):
                values[readable[place]] = outcome.value
                report(f"Running {detector.name[:30]}", done, len(readable))
    return [values[attempt] for attempt in attempts]


def _unreadable(image: Path) -> Failure | None:
    try:
        read_image(image)
    except PhotoRejected as error:
        return Failure(error.detail)
    return None


def ready(detector: Detector) -> Detector:
    usable = detector.without_training()
    if usable is None:
        raise MorphsetError(
            f"{detector.name} has to learn first. Name a set to learn from with `train=`, "
            "or give the file that `morphset.train()` wrote."
        )
    return usable


def _settle(test: Benchmark, options: RunOptions, report: Report) -> Run:
    if test.origin == "dataset" and options.recipe is None:
        options = replace(options, recipe=test.root)
    if test.origin != "release" or options.trust:
        return Run(options, report=report)
    images = benchmark_files(test)
    names = {trial.task for trial in test.tasks} | {image.stem for image in images}
    return Run(
        options, Secrets([test.root, user_cache(), handouts_folder(), *options.secrets], names, images), report=report
    )


def _overlap_with_training(detector: Detector, test: Benchmark) -> list[str]:
    learnt = set(detector.trained_on.images)
    if not learnt:
        return []
    seen = learnt & {sha256_of_image(test.file(image)) for image in {trial.image for trial in test.tasks}}
    return [f"learnt from {len(seen)} of the images that it is tested on, so its rates are too good"] if seen else []


@contextmanager
def _appending(path: Path | None) -> Iterator[IO[str] | None]:
    if path is None:
        yield None
        return
    path.touch(mode=0o600)
    with path.open("a", encoding="utf-8") as file:
        print(file=file)  # ends a line that a crash has cut short
        yield file


def _as_line(task: str, outcome: Outcome) -> str:
    value = outcome.value
    return json.dumps([task, vars(value) if isinstance(value, Failure) else value, outcome.seconds])


def _read_outcomes(path: Path | None) -> dict[str, Outcome]:
    known = {}
    for line in path.read_bytes().splitlines() if path and path.exists() else []:
        with suppress(ValueError):
            task, value, seconds = json.loads(line)
            known[task] = Outcome(Failure(**value) if isinstance(value, dict) else value, seconds)
    return known
