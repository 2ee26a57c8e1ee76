"""The program that loads a Python function, an ONNX file or a saved baseline, and answers attempts.

Its argument is a `Setup` as JSON. A request is a line of JSON, which the pixels of its images follow, and an answer
is a line of JSON. It is started as a script, and imports little.
"""

import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

SAMPLE = Path(__file__).resolve().parents[1] / "sample"
REQUEST = "/attempt/request"
"""Where a copy finds its one request."""


def main() -> None:
    setup = json.loads(sys.argv.pop())
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    # What the detector prints goes to standard error, and it cannot read our requests by accident.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path[:] = setup["import_path"]
    try:
        detector = _load_file(Path(setup["file"])) if setup["file"] else _load_function(setup["function"])
    except (Exception, SystemExit) as error:
        print(_as_error(error), file=answers)
        return
    print("{}", file=answers)
    if setup["copies"]:
        _serve_copies(detector, answers)
    while line := requests.readline():
        print(_answer(detector, line, requests), file=answers)


def call_detector(function: Callable[..., Any], images: Sequence[Any], has_probe: bool) -> float:
    """A single-image detector is not given the probe."""
    from morphset.support.user_code import takes

    ignores_probe = has_probe and not takes(function, len(images))
    return float(function(*(images[:-1] if ignores_probe else images)))


def _serve_copies(detector: Callable[..., Any], answers: IO[str]) -> None:
    """Leave a stopped copy of this process, stop, and do so again when woken. `runners/copies.py` is the other side."""
    import numpy  # noqa: F401 (or each copy would import it)

    while True:
        sys.stderr.flush()
        # The copy is forked twice, so that this process is not its parent and never learns how it ended.
        if (child := os.fork()) == 0:
            try:
                if os.fork() == 0:
                    os.kill(os.getpid(), signal.SIGSTOP)
                    with Path(REQUEST).open("rb") as request:
                        answer = _answer(detector, request.readline(), request)
                    sys.stderr.flush()
                    print(answer, file=answers)
                    signal.pause()  # to end now would look like a crash to whoever has not yet read the answer
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        os.kill(os.getpid(), signal.SIGSTOP)


def _answer(detector: Callable[..., Any], line: bytes, pixels: IO[bytes]) -> str:
    import numpy as np

    request = json.loads(line)
    images = [
        np.frombuffer(pixels.read(height * width * channels), np.uint8).reshape(height, width, channels).copy()
        for height, width, channels in request["shapes"]
    ]
    try:
        return json.dumps({"score": call_detector(detector, images, request["has_probe"])})
    except (Exception, SystemExit) as error:
        return _as_error(error)


def _load_function(reference: str) -> Callable[..., Any]:
    from morphset.support.errors import MorphsetError
    from morphset.support.user_code import load_code

    found = load_code(reference)
    function = getattr(found, "score", found)
    if not callable(function):
        raise MorphsetError(f"{reference} is not a function")
    return function


def _load_file(path: Path) -> Callable[..., Any]:
    from morphset.detectors.model_files import as_function

    return as_function(path, SAMPLE / "enrolment/s0001.jpg")


def _as_error(error: BaseException) -> str:
    from morphset.support.user_code import describe

    return json.dumps({"error": describe(error)[:1000]})


if __name__ == "__main__":
    main()
