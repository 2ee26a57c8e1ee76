"""Running a detector on a protocol: a baseline, a Python callable, or a command."""

import os
import pkgutil
import re
import runpy
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from morphset.detectors.baselines import BASELINES, run_baseline
from morphset.evaluation.benchmark import Benchmark
from morphset.evaluation.scores import Scores
from morphset.faces.decode import read_image
from morphset.manifests.sharing.release import is_release
from morphset.manifests.tables import parse_number
from morphset.support.errors import MorphsetError, unknown
from morphset.support.progress import Report, silent

Detector = str | Callable[..., float]
_CALLABLE = re.compile(r"(.+\.py|[\w.]+):[A-Za-z_][\w.]*")
_PLACEHOLDER = re.compile(r"\{(image|probe)?\}")


def run_detector(
    detector: Detector, benchmark: Benchmark, train: Path | None = None, limit: float = 60, report: Report = silent
) -> Scores:
    """`train` is the dataset that a baseline learns from; `limit` is a command's seconds for one task."""
    if callable(detector):
        return _each_task(getattr(detector, "__name__", "detector"), partial(_call, detector), benchmark, report)
    if detector.strip().lower() in BASELINES:
        if train is None and is_release(benchmark.root):
            raise MorphsetError("A release has no train split; name the dataset to learn from with --train DIR.")
        lessons = Benchmark.open(train or benchmark.root, benchmark.protocol, "train")
        return run_baseline(detector.strip().lower(), lessons, benchmark, report)
    if _CALLABLE.fullmatch(detector):
        return _each_task(detector, partial(_call, _load(detector)), benchmark, report)
    return _each_task(detector, partial(_run, _template(detector, benchmark), limit), benchmark, report)


def _each_task(name: str, judge: Callable[[list[Path]], float], benchmark: Benchmark, report: Report) -> Scores:
    """In random order, since the lists are sorted by class."""
    values, causes = np.full(len(benchmark.tasks), np.nan), Counter[str]()
    for done, index in enumerate(np.random.default_rng().permutation(len(values)), 1):
        files = benchmark.files(benchmark.tasks[index])
        if absent := [file for file in files if not file.is_file()]:
            raise MorphsetError(f"{absent[0]} is missing; run `morphset verify`.")
        try:
            score = float(judge(files))
            if not np.isfinite(score):
                raise ValueError(f"the score is {score}")
            values[index] = score
        except (Exception, SystemExit) as error:  # whatever goes wrong in someone's detector is a failure to process
            causes[f"{type(error).__name__}: {error}"[:200]] += 1
        report(f"Running {name[:30]}", done, len(values))
    remarks = [f"{count} tasks failed with {cause}" for cause, count in causes.most_common(5)]
    return Scores(name, values, remarks=remarks)


def _call(function: Callable[..., float], files: list[Path]) -> float:
    return function(*map(read_image, files))


def _load(name: str) -> Any:
    where, _, function = name.rpartition(":")
    sys.path.append(str(Path(where).parent.absolute() if where.endswith(".py") else Path.cwd()))
    try:
        return runpy.run_path(where)[function] if where.endswith(".py") else pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise MorphsetError(f"The detector {name} cannot be loaded: {type(error).__name__}: {error}") from error


def _template(command: str, benchmark: Benchmark) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise MorphsetError(f"The detector command cannot be read: {error}") from error
    if not words or not shutil.which(words[0]):
        raise MorphsetError(unknown("detector", command, [*BASELINES, "module:function", "or a command"]))
    differential = bool(benchmark.tasks[0].probe)
    if "{probe}" in command and not differential:
        raise MorphsetError(f"{benchmark.protocol} has no probes, so the command cannot use {{probe}}")
    return words if _PLACEHOLDER.search(command) else [*words, "{image}", *["{probe}"] * differential]


def _run(template: list[str], limit: float, files: list[Path]) -> float:
    """The command sees fresh copies under random names, and prints its score last."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        copies = [str(shutil.copyfile(file, Path(scratch, secrets.token_hex(8) + file.suffix))) for file in files]
        words = [_PLACEHOLDER.sub(lambda found: copies[found[1] == "probe"], word) for word in template]
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, start_new_session=True)
        try:
            status = process.wait(limit)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"no answer in {limit:g} s") from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status:
            raise RuntimeError(f"exit status {status}")
        output.seek(max(0, output.seek(0, os.SEEK_END) - 1000))
        score = parse_number(["", *output.read().decode(errors="replace").split()][-1])
        if score is None:
            raise ValueError("the output does not end in a number")
        return score
