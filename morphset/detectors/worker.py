"""The program that loads a Python or ONNX detector in a process of its own, and answers one attempt at a time.

Every request and answer is a line of JSON. The pixels of an attempt's images follow its line.
It is started as a script and imports little, since the sandbox starts it again for every attempt.
"""

import json
import os
import pkgutil
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

_WARM_UP_PHOTO = Path(__file__).resolve().parents[1] / "sample/enrolment/s0001.jpg"


def main() -> None:
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    # What the detector prints goes to standard error, and it cannot read our requests by accident.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    setup = json.loads(requests.readline())
    sys.path[:] = setup["import_path"]
    try:
        detector = _load(setup["detector"], setup["differential"])
    except (Exception, SystemExit) as error:
        print(json.dumps({"error": _describe(error)}), file=answers)
        return
    print("{}", file=answers)
    while line := requests.readline():
        images = [_read_pixels(requests, shape) for shape in json.loads(line)]
        try:
            answer: dict[str, Any] = {"score": float(detector(*images))}
        except (Exception, SystemExit) as error:
            answer = {"error": _describe(error)}
        print(json.dumps(answer), file=answers)


def _load(name: str, differential: bool) -> Callable[..., float]:
    if name.lower().endswith(".onnx"):
        return _load_onnx(name, differential)
    where, _, function = name.rpartition(":")
    return runpy.run_path(where)[function] if where.endswith(".py") else pkgutil.resolve_name(name)


def _load_onnx(name: str, differential: bool) -> Callable[..., float]:
    from morphset.detectors.onnx_file import OnnxDetector
    from morphset.faces.decode import read_image

    detector = OnnxDetector(Path(name))
    # The first call loads and compiles our own face finder, which must not count against the time limit.
    photo = read_image(_WARM_UP_PHOTO)
    detector(photo, photo if differential else None)
    return lambda *images: detector(images[0], images[-1] if differential else None)


def _read_pixels(requests: BinaryIO, shape: list[int]) -> Any:
    import numpy as np

    height, width, channels = shape
    return np.frombuffer(requests.read(height * width * channels), np.uint8).reshape(shape).copy()


def _describe(error: BaseException) -> str:
    is_ours = type(error).__module__.startswith("morphset.")  # those messages are whole sentences
    return (str(error) if is_ours else f"{type(error).__name__}: {error}")[:1000]


if __name__ == "__main__":
    main()
