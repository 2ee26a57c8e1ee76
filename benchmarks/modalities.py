"""`deep` on a generated set of colour, depth and infrared images, in which each attack shows in one modality alone.

Usage: python -m benchmarks.modalities
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np

import morphset
from benchmarks.common import show, use_one_core
from morphset.detectors.onnx_file import OnnxDetector
from morphset.detectors.worker import SAMPLE
from morphset.evaluation.metrics.curves import curve_of
from morphset.faces.decode import read_image
from morphset.manifests.inputs.tables import to_csv

MODALITIES = ("rgb", "depth", "ir")
SPECIES = ("", "screen", "flat", "cold")
_SIDE = 128
_SAMPLES = 400


def presentation(photo: np.ndarray, species: str, strength: float, rng: np.random.Generator) -> list[np.ndarray]:
    """A screen has stripes in colour, a flat attack less relief in depth, and a cold one less infrared contrast."""
    y, x = np.mgrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j] + rng.uniform(-0.1, 0.1, (2, 1, 1))
    head = np.sqrt(np.clip(1 - (x / rng.uniform(0.6, 0.8)) ** 2 - (y / 0.95) ** 2, 0, 1))
    relief = head + 0.4 * np.exp(-(x**2 + (y - 0.1) ** 2) / 0.02)
    grey = photo.mean(axis=2)
    stripes = 12 * strength * (species == "screen") * np.sin(rng.uniform(50, 90) * (y + rng.uniform(-0.3, 0.3) * x))
    images = [
        photo * rng.uniform(0.8, 1.1) + stripes[..., None],
        (head > 0) * (100 + rng.uniform(80, 100) * (relief - 0.5) * (1 - strength * (species == "flat"))),
        110 + rng.uniform(0.8, 1) * (grey - grey.mean()) * (1 - strength * (species == "cold")),
    ]
    return [(image + rng.normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8) for image in images]


def write_set(folder: Path, people: int, takes: int, weakest: float = 0.8) -> Path:
    """The table of a set of the demo's synthetic people, of whom half are in train and up to a third in test."""
    rng = np.random.default_rng(0)
    rows = [("image", "label", "subject", "species", "modality", "split", "sample")]
    for person, file in enumerate(sorted((SAMPLE / "enrolment").glob("*.jpg"))[:people]):
        photo = cv2.resize(read_image(file), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        split = ("train", "train", "train", "dev", "test", "test")[person % 6]
        for take, species in enumerate(["", "", *SPECIES] * takes):
            images = presentation(photo[..., ::-1], species, rng.uniform(weakest, 0.9), rng)
            for modality, image in zip(MODALITIES, images, strict=True):
                name = f"{person}-{take}-{modality}.png"
                cv2.imwrite(str(folder / name), image)
                label = "attack" if species else "bona fide"
                rows.append((name, label, f"p{person}", species, modality, split, f"{person}-{take}"))
    (folder / "table.csv").write_text(to_csv(rows), encoding="utf-8")
    return folder / "table.csv"


def main() -> None:
    use_one_core()
    with tempfile.TemporaryDirectory() as scratch:
        table = write_set(Path(scratch), people=16, takes=4, weakest=0.2)
        data = morphset.open_set(table)
        trials = data.trials("pad-multimodal", "test")
        images = [[read_image(data.file(path)) for path in trial.paths] for trial in trials]

        def trained(ending: str) -> OnnxDetector:
            file = Path(scratch, f"{ending}.onnx")
            morphset.train(table, "deep", file, protocol=f"pad-{ending}", samples=_SAMPLES, workers=1)
            return OnnxDetector.open(file)

        scores = {}
        for place, modality in enumerate(MODALITIES):
            branch = trained(modality)
            scores[modality] = np.array([branch(own[place]) for own in images])
        scores["The mean of those scores"] = np.mean(list(scores.values()), axis=0)
        joined = trained("multimodal")
        scores["Joined by squeeze-and-excitation"] = np.array([joined(*own) for own in images])
    species = np.array([trial.species for trial in trials])
    parts = [np.isin(species, ["", one]) for one in SPECIES[1:]] + [np.full(len(trials), True)]
    rows = [
        [name, *(f"{curve_of(values[part], species[part] != '').eer:.1%}" for part in parts)]
        for name, values in scores.items()
    ]
    show(f"EER on {len(trials)} presentations", ["", *SPECIES[1:], "All"], rows)


if __name__ == "__main__":
    main()
