"""A Python function or a model file in a worker process, so that it can be ended at the time limit."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from morphset.detectors import worker
from morphset.detectors.base import Attempt
from morphset.detectors.runners.base import Runner
from morphset.detectors.sandbox.bubblewrap import Sandbox
from morphset.detectors.sandbox.limits import AttemptFailed, Limits
from morphset.detectors.sandbox.process import Process
from morphset.faces.decode import read_image

_FILE_LOADING_SECONDS = 300


class DetectorRaised(AttemptFailed):
    """It answered with an error of its own, and neither crashed nor hung."""


@dataclass(frozen=True)
class Setup:
    """What a worker loads: a `function` by its reference, or a model `file`."""

    import_path: list[str]
    function: str = ""
    file: str = ""
    copies: bool = False
    """It answers nothing itself, and forks a copy for each attempt."""

    @property
    def words(self) -> list[str]:
        return [sys.executable, "-P", str(Path(worker.__file__).resolve()), json.dumps(asdict(self))]


class WorkerRunner(Runner):
    """The process stays until it fails or is closed."""

    def __init__(self, setup: Setup, limits: Limits, sandbox: Sandbox | None) -> None:
        self._setup = setup
        self._limits = limits
        self._sandbox = sandbox
        self._process: Process | None = None

    def load(self) -> None:
        self._loaded()

    def score(self, attempt: Attempt) -> float:
        request = request_for(attempt)
        process = self._loaded()
        process.send(request)
        return score_in(self._read_answer(process, self._limits.seconds))

    def close(self) -> None:
        self._drop()

    def _drop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()
            self.log(process.take_log())

    def _start(self) -> Process:
        return self._sandbox.start(self._setup.words) if self._sandbox else Process(self._setup.words)

    def _loaded(self) -> Process:
        if self._process:
            return self._process
        process = self._process = self._start()
        answer = self._read_answer(process, _FILE_LOADING_SECONDS if self._setup.file else self._limits.loading_seconds)
        if "error" in answer:
            self._drop()
            raise AttemptFailed(str(answer["error"]))
        return process

    def _read_answer(
        self, process: Process, seconds: float, is_gone: Callable[[], bool] = lambda: False
    ) -> dict[str, Any]:
        try:
            answer = _parse(process.read_line(seconds, is_gone))
        except BaseException:
            self._drop()
            raise
        self.log(process.take_log())
        return answer


def request_for(attempt: Attempt) -> bytes:
    images = [read_image(file) for file in attempt.files]
    line = json.dumps({"shapes": [image.shape for image in images], "has_probe": attempt.probe is not None})
    return b"".join([line.encode(), b"\n", *(image.tobytes() for image in images)])


def score_in(answer: dict[str, Any]) -> float:
    if not isinstance(answer.get("score"), float):
        raise DetectorRaised(str(answer.get("error")))
    return answer["score"]


def _parse(line: str) -> dict[str, Any]:
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise AttemptFailed("it wrote into the channel that carries its answers")
    return answer
