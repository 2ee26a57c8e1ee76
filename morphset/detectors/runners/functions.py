"""Detectors that are Python functions or ONNX files."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from morphset.detectors import worker
from morphset.detectors.runners.base import Log, Runner
from morphset.detectors.sandbox.bubblewrap import Sandbox
from morphset.detectors.sandbox.limits import AttemptFailed, Limits
from morphset.detectors.sandbox.process import Process
from morphset.faces.decode import read_image
from morphset.support.errors import MorphsetError

WORKER = Path(worker.__file__).resolve()
_ONNX_LOADING_SECONDS = 300


class CannotLoad(MorphsetError):
    """The detector failed before it was shown any image."""


def is_onnx(name: str) -> bool:
    return name.lower().endswith(".onnx")


def home_folder(name: str) -> Path:
    """Where `file.py:function` or `module:function` finds its sibling modules."""
    where = name.rpartition(":")[0]
    return Path(where).absolute().parent if where.endswith(".py") else Path.cwd()


class WorkerRunner(Runner):
    """The detector runs in a process of its own, so that it can be ended at the time limit."""

    def __init__(self, name: str, differential: bool, limits: Limits, sandbox: Sandbox | None, log: Log) -> None:
        self._name = name
        self._differential = differential
        self._limits = limits
        self._sandbox = sandbox
        self._log = log
        # A function could remember earlier attempts. An ONNX graph has no memory, so its process may stay.
        self._new_for_each_attempt = sandbox is not None and not is_onnx(name)
        self._process: Process | None = None
        try:
            self._load()
        except AttemptFailed as failure:
            raise CannotLoad(f"The detector {name} cannot be loaded: {failure}") from failure

    def score(self, files: list[Path]) -> float:
        images = [read_image(file) for file in files]
        process = self._process or self._load()
        shapes = json.dumps([image.shape for image in images]).encode()
        process.send(b"".join([shapes, b"\n", *(image.tobytes() for image in images)]))
        answer = self._read_answer(process, self._limits.seconds)
        if self._new_for_each_attempt:
            self.close()
        if not isinstance(answer.get("score"), float):
            raise AttemptFailed(str(answer.get("error")))
        return answer["score"]

    def close(self) -> None:
        if self._process:
            self._process.stop()
            self._log(self._process.take_log())
            self._process = None

    def _load(self) -> Process:
        words = [sys.executable, "-P", str(WORKER)]
        process = self._process = self._sandbox.start(words) if self._sandbox else Process(words)
        import_path = [str(Path(entry).absolute()) for entry in sys.path]
        if not is_onnx(self._name):
            import_path.insert(0, str(home_folder(self._name)))
        setup = {"detector": self._name, "import_path": import_path, "differential": self._differential}
        process.send(json.dumps(setup).encode() + b"\n")
        seconds = _ONNX_LOADING_SECONDS if is_onnx(self._name) else self._limits.loading_seconds
        answer = self._read_answer(process, seconds)
        if "error" in answer:
            self.close()
            raise AttemptFailed(str(answer["error"]))
        return process

    def _read_answer(self, process: Process, seconds: float) -> dict[str, Any]:
        try:
            answer = _parse(process.read_line(seconds))
        except BaseException:
            self.close()
            raise
        self._log(process.take_log())
        return answer


class CallableRunner(Runner):
    """A function object of the program that calls us. It is that program's own code, and runs in its process."""

    def __init__(self, function: Callable[..., float]) -> None:
        self._function = function

    def score(self, files: list[Path]) -> float:
        images = [read_image(file) for file in files]
        try:
            return float(self._function(*images))
        except (Exception, SystemExit) as error:
            raise AttemptFailed(f"{type(error).__name__}: {error}") from error


def _parse(line: str) -> dict[str, Any]:
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise AttemptFailed("it wrote into the channel that carries its answers")
    return answer
