"""From what a user gave to a detector. Nothing of a user's file or command is run yet."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from morphset.detectors.base import Detector
from morphset.detectors.baselines.registry import is_detector_name, known_detectors
from morphset.detectors.baselines.saved import is_saved_baseline
from morphset.detectors.kinds.baselines import NamedBaseline, SavedBaseline
from morphset.detectors.kinds.in_python import PythonFunction, PythonLearner
from morphset.detectors.kinds.programs import Command, FunctionByName, OnnxFile, find_command
from morphset.detectors.onnx_file import is_onnx_file
from morphset.detectors.sandbox.homes import ENTRY, Upload
from morphset.support.errors import MorphsetError, unknown
from morphset.support.user_code import names_code

_OTHER_KINDS = ("a trained file", "model.onnx", "file.py:function", "or a command")


def load_detector(
    given: Any, name: str | None = None, *, folder: Path | None = None, keep_alive: bool = False
) -> Detector:
    """`given` is a baseline's name, a file, a command, a function, or an object with `score` and perhaps `fit`.

    `folder` is the one that the sandbox shows it. With `keep_alive`, a command is started once for all attempts.
    """
    if isinstance(given, Detector):
        return given
    if isinstance(given, str | os.PathLike):
        detector = _from_text(os.path.expanduser(given), isinstance(given, str), folder, keep_alive)  # noqa: PTH111
    else:
        detector = _from_object(given)
    detector.name = name or detector.name
    return detector


def load_entry(folder: Path, start: str | Sequence[str]) -> Detector:
    """An upload, which starts in its folder: by the words of a command, or as `file.py:function`."""
    if isinstance(start, str):
        return FunctionByName(f"{ENTRY}/{start}", Upload(folder))
    return Command(list(start), Upload(folder))


def _from_text(given: str, may_be_words: bool, folder: Path | None, keep_alive: bool) -> Detector:
    if may_be_words and is_detector_name(given):
        return NamedBaseline(given)
    if is_saved_baseline(Path(given)):
        return SavedBaseline(Path(given))
    if is_onnx_file(given):
        return OnnxFile(Path(given))
    if names_code(given):
        return FunctionByName.of_user(given, folder)
    if words := find_command(given, may_be_words):
        return Command.of_user(given, words, folder, keep_alive)
    if os.path.isfile(given):  # noqa: PTH113 (a long command is no path, and makes Path raise)
        raise MorphsetError(
            f"{given} is neither a detector that `morphset.train()` saved, nor a file that ends in .onnx, nor a "
            "program. Name a Python function as file.py:function."
        )
    if Path(given).suffix and len(given.split()) == 1:
        raise MorphsetError(f"There is no file {given}")
    raise MorphsetError(unknown("detector", given, [*known_detectors(), *_OTHER_KINDS]))


def _from_object(given: Any) -> Detector:
    if isinstance(given, type):
        raise MorphsetError(f"{given.__name__} is a class; give an object of it, as in {given.__name__}().")
    scores = callable(getattr(given, "score", None))
    if scores and callable(getattr(given, "fit", None)):
        return PythonLearner(given)
    if scores:
        return PythonFunction(given.score, type(given).__name__)
    if callable(given):
        return PythonFunction(given, getattr(given, "__name__", type(given).__name__))
    raise MorphsetError(
        f"A detector is a name, a file, a command, a function, or an object with `fit` and `score`, not {given!r}."
    )
