"""An ONNX file or a saved baseline as a function of images, which is how a worker runs it."""

import inspect
import math
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PIL import Image

from morphset.detectors.base import Attempt
from morphset.detectors.baselines.base import Baseline
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.detectors.baselines.saved import is_saved_baseline, load_baseline
from morphset.detectors.onnx_file import OnnxDetector
from morphset.faces.decode import PhotoRejected, read_image
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError


def as_function(path: Path, photo: Path) -> Callable[..., float]:
    """It is tried on `photo`, since loading our face finder must not count against an attempt's time."""
    score: Callable[..., float]
    if is_saved_baseline(path):
        baseline = load_baseline(path)
        score, count = _of_baseline(baseline), 1 + baseline.needs_probe
    else:
        score = OnnxDetector.open(path)
        count = len(score.sizes)
    with suppress(PhotoRejected):
        score(*[read_image(photo)] * count)

    def function(*images: RGB) -> float:
        return score(*images)

    # By its signature the worker knows whether to give it the probe.
    parameters = [inspect.Parameter(f"image{number}", inspect.Parameter.POSITIONAL_ONLY) for number in range(count)]
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return function


def _of_baseline(baseline: Baseline) -> Callable[..., float]:
    def score(*images: RGB) -> float:
        with tempfile.TemporaryDirectory() as scratch, FeatureStore(workers=1, cached=False) as features:
            files = [Path(scratch, f"{number}.ppm") for number in range(len(images))]
            for image, file in zip(images, files, strict=True):
                Image.fromarray(image).save(file)
            attempt = Attempt(files[0], files[-1] if baseline.needs_probe else None)
            (value,) = baseline.score([attempt], features).tolist()
            if math.isnan(value):
                raise MorphsetError(features.why_failed(attempt))
        return value

    return score
