"""The test images of benchmarks/training.py, each with whether it is a morph."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import morphset
from morphset.detectors.deep.training import STREAM
from morphset.faces.models import model_path
from morphset.support.arrays import RGB

WORKING_SIZE = (856, 1100)
"""The portraits that ubo-morph is given. Their eyes are about as far apart as in the photos."""
_PARTNERS = 2


@cache
def _ubo_landmarker():
    import ubo_morph

    return ubo_morph.DlibLandmarkExtractor(model_path("dlib-68"))


@dataclass(frozen=True)
class UboInput:
    bgr: np.ndarray
    landmarks: object

    @classmethod
    def of(cls, portrait: RGB) -> "UboInput":
        bgr = np.ascontiguousarray(portrait[..., ::-1])
        return cls(bgr, _ubo_landmarker().extract(bgr, max_short_side=320))


def ubo_morph_of(a: UboInput, b: UboInput, alpha: float = 0.5) -> RGB:
    """With ubo-morph's own landmarks and its default retouching."""
    import ubo_morph

    bgr = ubo_morph.morph_with_landmarks(
        a.bgr, b.bgr, a.landmarks, b.landmarks, warping_factor=alpha, blending_factor=alpha
    )
    return np.ascontiguousarray(bgr[..., ::-1])


def listed_test(dataset: Path, protocol: str, split: str) -> dict[Path, bool]:
    data = morphset.open_set(dataset)
    return {data.file(trial.image): trial.is_attack for trial in data.trials(protocol, split)}


def ubo_test(dataset: Path, split: str, folder: Path) -> dict[Path, bool]:
    """Each person, and their morphs with two look-alikes. Both classes are found, framed and resampled alike."""
    if not (folder / "done").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (people,) = morphset.MorphStream(dataset, split=split, workers=1, **STREAM).people
        hashes = [subject.with_role("enrolment")[0].sha256 for subject in people.subjects]
        portraits = [morphset.portrait(people.store.open(people.paths[one], one), WORKING_SIZE) for one in hashes]
        inputs = [UboInput.of(portrait) for portrait in portraits]
        for holder, partners in enumerate(people.lookalikes(_PARTNERS)):
            _save_as_document(portraits[holder], folder / f"bona-fide-{holder}.png")
            for hidden in partners:
                _save_as_document(ubo_morph_of(inputs[holder], inputs[hidden]), folder / f"morph-{holder}-{hidden}.png")
        (folder / "done").touch()
    return {file: file.name.startswith("morph") for file in sorted(folder.glob("*.png"))}


def _save_as_document(image: RGB, file: Path) -> None:
    Image.fromarray(morphset.portrait(morphset.Face.from_image(image))).save(file, compress_level=0)
