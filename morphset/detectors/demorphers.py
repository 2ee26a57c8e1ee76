"""Running a reference-free demorpher: a Python function, an ONNX file or a command. It is shown the morph alone."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from morphset.detectors.base import log_to_terminal
from morphset.detectors.onnx_file import DescribedNetwork, is_onnx_file
from morphset.detectors.runners.commands import random_name, split_command
from morphset.detectors.sandbox.limits import AttemptFailed
from morphset.detectors.sandbox.process import Process
from morphset.faces.decode import PhotoRejected, read_image
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError, unknown
from morphset.support.progress import Report, silent
from morphset.support.user_code import describe, import_folder, load_function, names_code

Demorph = Callable[[Path], Sequence[RGB]]
"""From a morph's file to two images. The demorpher's own faults raise AttemptFailed."""
_PLACEHOLDERS = ("{image}", "{first}", "{second}")


def load_demorpher(name: str | Callable[[RGB], Any], seconds: float = 60) -> Demorph:
    """`seconds` limits each run of a command."""
    if callable(name):
        return _of_function(name)
    if is_onnx_file(name):
        return _of_function(_OnnxDemorpher.open(Path(name)).demorph)
    if names_code(name):
        sys.path.insert(0, str(import_folder(name)))
        return _of_function(load_function(name))
    return _Command(name, seconds)


def run_demorpher(demorph: Demorph, morphs: dict[str, Path], folder: Path, report: Report = silent) -> dict[str, str]:
    """Writes `<task>_1.png` and `<task>_2.png`. Returns the cause for each task that failed."""
    failed = {}
    for done, (task, morph) in enumerate(morphs.items(), 1):
        try:
            outputs = demorph(morph)
        except AttemptFailed as failure:
            failed[task] = str(failure)[:200]
        else:
            for number, output in enumerate(outputs, 1):
                Image.fromarray(output).save(folder / f"{task}_{number}.png", compress_level=1)
        report("Demorphing", done, len(morphs))
    if len(failed) == len(morphs):
        raise MorphsetError(f"The demorpher failed on every morph: {next(iter(failed.values()))}")
    return failed


def _of_function(function: Callable[[RGB], Any]) -> Demorph:
    def demorph(morph: Path) -> list[RGB]:
        image = read_image(morph)
        try:
            outputs = [np.asarray(output) for output in function(image)]
        except (Exception, SystemExit) as error:
            raise AttemptFailed(describe(error)) from error
        if len(outputs) != 2:
            raise AttemptFailed(f"it gave {len(outputs)} values, not two images")
        return [_as_image(output) for output in outputs]

    return demorph


def _as_image(values: Array) -> RGB:
    if values.ndim != 3 or values.shape[2] != 3 or not values.size:
        raise AttemptFailed(f"an output has the shape {values.shape}, not height x width x 3")
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    if values.dtype.kind != "f" or not -0.25 <= values.mean() <= 1.25:
        raise AttemptFailed("an output is neither uint8 nor floats from 0 to 1")
    return (values.clip(0, 1) * 255).round().astype(np.uint8)


class _OnnxDemorpher(DescribedNetwork):
    """It is fed as a detector is, but a face crop by default. Its outputs are on the scale of its input."""

    def __init__(self, model: Any, name: str) -> None:
        super().__init__(model, name)
        if len(self.sizes) > 1:
            raise MorphsetError(f"{name} has two inputs or more; a reference-free demorpher takes the morph alone.")
        if "crop" not in self.description.model_fields_set and self.sizes[0]:
            self.description = self.description.model_copy(update={"crop": "face"})

    def demorph(self, image: RGB) -> list[Array]:
        names = [output.name for output in self.network.outputs]
        images = []
        for output in self.network.run([self.framed(image, self.sizes[0])], names):
            if self.network.inputs[0].channels_first:
                output = np.moveaxis(output, -3, -1)
            # One output may hold both images, one after the other or as six channels.
            for stacked in output.reshape(-1, *output.shape[-3:]):
                images += np.split(stacked, max(1, stacked.shape[-1] // 3), axis=-1)
        return [self._as_pixels(values) for values in images]

    def _as_pixels(self, values: Array) -> Array:
        if values.dtype != np.uint8:
            values = values * self.description.std + self.description.mean
        return values[..., ::-1] if self.description.colours == "bgr" else values


class _Command:
    """It is shown a copy under a random name, and writes two images."""

    def __init__(self, command: str, seconds: float) -> None:
        self._seconds = seconds
        self._words = split_command(command)
        if not self._words or not shutil.which(self._words[0]):
            raise MorphsetError(unknown("demorpher", command, ["model.onnx", "file.py:function", "or a command"]))
        absent = [placeholder for placeholder in _PLACEHOLDERS if placeholder not in command]
        if len(absent) == len(_PLACEHOLDERS):
            self._words += _PLACEHOLDERS
        elif absent:
            raise MorphsetError(f"The command needs {' and '.join(absent)} too, or no placeholder at all.")

    def __call__(self, morph: Path) -> list[RGB]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            copy = shutil.copyfile(morph, Path(scratch, random_name(morph)))
            outputs = [Path(scratch, "first.png"), Path(scratch, "second.png")]
            words = self._words
            for placeholder, path in zip(_PLACEHOLDERS, [copy, *outputs], strict=True):
                words = [word.replace(placeholder, str(path)) for word in words]
            with Process(words) as process:
                try:
                    process.read_to_end(self._seconds)
                finally:
                    log_to_terminal(process.take_log())
            try:
                return [read_image(path) for path in outputs]
            except PhotoRejected as error:
                raise AttemptFailed(f"an output {error.detail}") from error
