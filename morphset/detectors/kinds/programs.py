"""Detectors that run in a process of their own, and on a release in the sandbox."""

import os
import shutil
import sys
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

import psutil

from morphset.detectors.base import Attempt, Detector, DetectorRejected, Outcomes, Run
from morphset.detectors.onnx_file import MAX_BYTES, description_of, trained_on_of
from morphset.detectors.runners.base import Runner, run_attempts
from morphset.detectors.runners.commands import CommandRunner, KeptCommandRunner, split_command
from morphset.detectors.runners.copies import CopyingRunner
from morphset.detectors.runners.workers import Setup, WorkerRunner
from morphset.detectors.sandbox.bubblewrap import Sandbox
from morphset.detectors.sandbox.homes import ENTRY, Home, OneFile, UsersCommand, UsersFunction
from morphset.detectors.sandbox.limits import MB, AttemptFailed, Limits
from morphset.detectors.trial_run import trial_run
from morphset.faces.networks.converted import true_inputs
from morphset.faces.networks.reading import read_model
from morphset.pipelines.execution.workers import all_cores
from morphset.support.errors import MorphsetError
from morphset.support.user_code import import_folder

_ATTEMPTS_FOR_A_CORE = 8
"""For fewer, starting the detector once more takes longer than it saves."""


class Program(Detector):
    """`home` is what the sandbox shows it."""

    shares_cores = False
    """Several may run at once even outside the sandbox. Of a user's code we do not know that."""

    def __init__(self, name: str, home: Home) -> None:
        self.name = name
        self.home = home

    @abstractmethod
    def runner(self, sandbox: Sandbox | None, limits: Limits) -> Runner:
        """One for each core. It starts nothing yet."""

    def run(self, attempts: Sequence[Attempt], run: Run) -> Outcomes:
        options = run.options
        count = _runners_for(len(attempts), run) if run.secrets or self.shares_cores else 1
        sandbox = self.home.sandbox(run.secrets, options.limits) if run.secrets else None
        runners = [self.runner(sandbox, options.limits) for _ in range(count)]
        with closing(runners[0]) as first:
            first.log = options.trial_log or options.log
            try:
                self._load(first)
                if sandbox:
                    trial_run(first, attempts, options.trial_log)
            except DetectorRejected as error:
                if not sandbox or not self.home.hint:
                    raise
                raise DetectorRejected(f"{error}\n{self.home.hint}") from error
            for runner in runners:
                runner.log = options.log
            yield from run_attempts(runners, attempts)

    def _load(self, runner: Runner) -> None:
        try:
            runner.load()
        except AttemptFailed as failure:
            raise DetectorRejected(f"The detector cannot be loaded: {failure}") from failure


class Command(Program):
    def __init__(self, words: list[str], home: Home, keep_alive: bool = False) -> None:
        super().__init__(" ".join(words), home)
        self.needs_probe = any("{probe}" in word for word in words)
        self._words = words
        self._keep_alive = keep_alive

    @classmethod
    def of_user(cls, given: str, words: list[str], folder: Path | None, keep_alive: bool) -> Self:
        command = cls(words, UsersCommand(words, folder), keep_alive)
        command.name = given
        return command

    def runner(self, sandbox: Sandbox | None, limits: Limits) -> Runner:
        if self._keep_alive and sandbox:
            raise MorphsetError(
                "On a release a detector may keep nothing between attempts; `keep_alive=True` needs `trust=True`."
            )
        if self._keep_alive:
            return KeptCommandRunner(self._words, limits)
        return CommandRunner(self._words, limits, sandbox)


class FunctionByName(Program):
    """`file.py:function` or `module:function`."""

    def __init__(self, reference: str, home: Home) -> None:
        super().__init__(reference, home)
        self._setup = Setup(function=reference, import_path=[str(import_folder(reference)), *_our_import_path()])

    @classmethod
    def of_user(cls, reference: str, folder: Path | None) -> Self:
        place = reference.rpartition(":")[0]
        if place.endswith(".py") and not Path(place).is_file():
            raise MorphsetError(f"There is no file {place}")
        return cls(reference, UsersFunction(reference, folder))

    def runner(self, sandbox: Sandbox | None, limits: Limits) -> Runner:
        return CopyingRunner(self._setup, limits, sandbox) if sandbox else WorkerRunner(self._setup, limits, None)


class ModelFile(Program):
    """An ONNX file or a saved baseline. Neither has a memory, so one process serves many attempts."""

    shares_cores = True

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(name, OneFile(path))
        self.path = path

    def runner(self, sandbox: Sandbox | None, limits: Limits) -> Runner:
        file = f"{ENTRY}/{self.path.name}" if sandbox else str(self.path)
        return WorkerRunner(Setup(file=file, import_path=_our_import_path()), limits, sandbox)


class OnnxFile(ModelFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, str(path))
        model = read_model(path, MAX_BYTES)
        description = description_of(model, str(path))
        self.needs_probe = len(true_inputs(model)) > 1
        self.ignores_probe = len(true_inputs(model)) == 1
        self.threshold = description.threshold
        self.trained_on = trained_on_of(description)


def find_command(given: str, may_be_words: bool) -> list[str] | None:
    """None unless it starts with a program that is there. A Python or shell script alone gets its interpreter."""
    words = split_command(given) if may_be_words and not os.path.isfile(given) else [given]  # noqa: PTH113
    if words and shutil.which(words[0]):
        return words
    if not words or not os.path.isfile(words[0]):  # noqa: PTH113 (a long word makes Path raise)
        return None
    if os.access(words[0], os.X_OK):
        return [str(Path(words[0]).absolute()), *words[1:]]
    interpreter = {".py": sys.executable, ".sh": "sh"}.get(Path(words[0]).suffix)
    return [interpreter, *words] if interpreter else None


def _our_import_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in sys.path]


def _runners_for(attempts: int, run: Run) -> int:
    """No more than the memory holds, should each use all that it may."""
    if run.options.workers:
        return min(run.options.workers, attempts)
    in_memory = psutil.virtual_memory().total // (run.options.limits.memory_mb * MB)
    return max(1, min(all_cores(), in_memory, attempts // _ATTEMPTS_FOR_A_CORE))
