"""Running a detector on a protocol: a baseline, an ONNX file, a Python function, or a command."""

import re
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from morphset.detectors.baselines import BASELINES, is_baseline, run_baseline, trials_to_learn_from
from morphset.detectors.onnx_file import is_onnx_file
from morphset.detectors.runners.base import Runner, log_to_terminal, score_tasks
from morphset.detectors.runners.commands import CommandRunner, KeptCommandRunner, split_command
from morphset.detectors.runners.confinement import command_sandbox, worker_sandbox
from morphset.detectors.runners.functions import CallableRunner, CannotLoad, WorkerRunner, is_onnx
from morphset.detectors.sandbox.limits import Limits
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import user_cache
from morphset.support.progress import Report, silent

Detector = str | Callable[..., float]
_FUNCTION = re.compile(r"(.+\.py|[\w.]+):[A-Za-z_][\w.]*")
_SANDBOX_HINT = (
    "It ran in the sandbox, which has no network and shows only installed software and the detector's own files "
    "(docs/sandbox.md). If you trust the detector, --trust runs it as you."
)


def run_detector(
    detector: Detector,
    benchmark: Benchmark,
    train: Benchmark | Path | None = None,
    limit: float = 60,
    report: Report = silent,
    *,
    key: Path | None = None,
    trust: bool = False,
    keep_alive: bool = False,
    memory_mb: int = Limits.memory_mb,
) -> Scores:
    """`train` is the dataset that a baseline learns from, and `limit` the seconds for one attempt.

    On a release, a user's detector runs in the sandbox unless `trust` is set.
    """
    if callable(detector):
        return score_tasks(getattr(detector, "__name__", "detector"), CallableRunner(detector), benchmark, report)
    if is_baseline(detector):
        return run_baseline(detector, trials_to_learn_from(detector, benchmark, train), benchmark, report)
    secrets = None
    if benchmark.origin == "release" and not trust:
        train_root = train.root if isinstance(train, Benchmark) else train
        secrets = [path for path in (benchmark.root, key, train_root, user_cache()) if path]
    limits = Limits(seconds=limit, memory_mb=memory_mb)
    if _FUNCTION.fullmatch(detector) or is_onnx_file(detector):
        runner: Runner = _worker_runner(detector, benchmark, limits, secrets)
    else:
        runner = _command_runner(detector, benchmark, limits, secrets, keep_alive)
    with closing(runner):
        scores = score_tasks(detector, runner, benchmark, report)
    if secrets is not None and scores.remarks:
        scores.remarks.append(_SANDBOX_HINT)
    return scores


def _worker_runner(name: str, benchmark: Benchmark, limits: Limits, secrets: list[Path] | None) -> Runner:
    """`secrets` is None where there is to be no sandbox."""
    if is_onnx(name) and not Path(name).is_file():
        raise MorphsetError(f"There is no file {name}")
    if secrets is None:
        return WorkerRunner(name, benchmark.differential, limits, None, log_to_terminal)
    try:
        return WorkerRunner(
            name, benchmark.differential, limits, worker_sandbox(name, limits, secrets), log_to_terminal
        )
    except CannotLoad as error:
        raise CannotLoad(f"{error}\n{_SANDBOX_HINT}") from error


def _command_runner(
    command: str, benchmark: Benchmark, limits: Limits, secrets: list[Path] | None, keep_alive: bool
) -> Runner:
    words = split_command(command)
    if not words or not shutil.which(words[0]):
        raise MorphsetError(unknown("detector", command, [*BASELINES, "model.onnx", "module:function", "or a command"]))
    if "{probe}" in command and not benchmark.differential:
        raise MorphsetError(f"{benchmark.protocol} has no probes, so the command cannot use {{probe}}")
    if keep_alive and secrets is not None:
        raise MorphsetError("On a release a detector may keep nothing between attempts; --keep-alive needs --trust.")
    if keep_alive:
        return KeptCommandRunner(words, limits, log_to_terminal)
    if secrets is None:
        return CommandRunner(words, limits, None, log_to_terminal)
    sandbox, words = command_sandbox(words, limits, secrets)
    return CommandRunner(words, limits, sandbox, log_to_terminal)
