"""A function or an object of the program that calls us. It is that program's own code, and runs in its process."""

import copy
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from morphset.detectors.base import Attempt, Detector, Outcomes, Run, attempts_of, require_files
from morphset.detectors.kinds.training import describe_training
from morphset.detectors.runners.base import Runner, run_attempts
from morphset.detectors.sandbox.limits import AttemptFailed
from morphset.detectors.worker import call_detector
from morphset.faces.decode import read_image
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, silent
from morphset.support.user_code import describe, takes


class PythonFunction(Detector):
    """It is called with the RGB image, any further images, and the probe if it takes one."""

    def __init__(self, function: Callable[..., float], name: str) -> None:
        self.name = name
        self.needs_probe = takes(function, 2) and not takes(function, 1)
        self._function = function

    def run(self, attempts: Sequence[Attempt], run: Run) -> Outcomes:
        return run_attempts([_FunctionRunner(self._function)], attempts)


class PythonLearner(PythonFunction):
    """An object with `fit(images, labels)` and `score(image)`. `fit` may also take `probes` and `more_images`."""

    learns = True
    pretrained = False

    def __init__(self, learner: Any) -> None:
        super().__init__(learner.score, type(learner).__name__)
        self._learner = learner

    def fit(self, train: Benchmark, dev: Benchmark | None = None, report: Report = silent) -> Detector:
        self.require_probes(train)
        require_files(train)
        attempts = attempts_of(train)
        parameters = inspect.signature(self._learner.fit).parameters
        further: dict[str, Any] = {}
        if "probes" in parameters and train.differential:
            further["probes"] = Images([attempt.probe for attempt in attempts if attempt.probe])
        if "more_images" in parameters:
            further["more_images"] = [
                Images(files) for files in zip(*(attempt.more_images for attempt in attempts), strict=True)
            ]
        try:
            learner = copy.deepcopy(self._learner)  # so that nothing passes from one fold to the next
            learner.fit(Images([attempt.image for attempt in attempts]), train.morph.copy(), **further)
        except Exception as error:  # the user's code may raise anything
            raise MorphsetError(f"{self.name} failed to learn: {describe(error)}") from error
        trained = PythonFunction(learner.score, self.name)
        trained.pretrained = False
        trained.trained_on = describe_training(train)
        return trained


class Images(Sequence[Any]):
    """RGB images that are decoded when they are asked for, since all of them may not fit in memory."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, place: Any) -> Any:
        return Images(self.paths[place]) if isinstance(place, slice) else read_image(self.paths[place])


class _FunctionRunner(Runner):
    def __init__(self, function: Callable[..., float]) -> None:
        self._function = function

    def score(self, attempt: Attempt) -> float:
        images = [read_image(file) for file in attempt.files]
        try:
            return call_detector(self._function, images, has_probe=attempt.probe is not None)
        except (Exception, SystemExit) as error:
            raise AttemptFailed(describe(error)) from error
