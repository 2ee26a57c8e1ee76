"""What `deep` learns from each kind of training morph, tested on people and a camera that it has not seen.

Usage: python -m benchmarks.training FOLDER [--samples N] [--people N] [--runs NAME ...]

FOLDER keeps the synthetic people, the test images and the networks, so that a stopped run goes on. It holds faces.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np

import morphset
from benchmarks.common import LONDON, show, use_one_core
from benchmarks.training_tests import CANADA, WORKING_SIZE, TestImages, UboInput, ubo_morph_of
from morphset.detectors.deep.training import DEFAULT_SAMPLES, STREAM, Schedule, train_on_streams
from morphset.detectors.onnx_file import OnnxDetector
from morphset.evaluation.metrics.curves import curve_of
from morphset.faces.decode import read_image
from morphset.manifests.inputs.tables import to_csv
from morphset.pipelines.single_image import finish
from morphset.pipelines.synthesis import synthesise
from morphset.rendering.blend import Blend

RUNS = {
    "both": "morphset: London and synthetic people",
    "london": "morphset: London",
    "synthetic": "morphset: synthetic people",
    "ubo": "ubo-morph: London",
}


class UboStream(morphset.MorphStream):
    """The same people, pairs, cameras and prints, with ubo-morph's morphs in place of ours.

    Each ordered pair is morphed once, at the alpha of its first draw, since ubo-morph is too slow to do more.
    Bona fide images take the same way through a document's frame.
    """

    def __init__(self, *arguments, **settings) -> None:
        super().__init__(*arguments, **settings)
        self._whole = self._groups[0].faces.whole
        self._input = cache(lambda sha256: UboInput.of(morphset.portrait(self._whole(sha256), WORKING_SIZE)))
        self._made: dict[tuple[str, str], morphset.Face] = {}

    def _morph(self, shot, hidden, method, alpha, rng):
        pair = (shot.face.sha256, hidden.sha256)
        if pair not in self._made:
            self._made[pair] = self._cut(ubo_morph_of(self._input(pair[0]), self._input(pair[1]), alpha))
        return finish(Blend.of_one(self._made[pair], shot.frame), retouch=False)

    def _bona_fide(self, shot):
        alone = (shot.face.sha256, shot.face.sha256)
        if alone not in self._made:
            self._made[alone] = self._cut(np.ascontiguousarray(self._input(alone[0]).bgr[..., ::-1]))
        return finish(Blend.of_one(self._made[alone], shot.frame), retouch=False)

    def _cut(self, image) -> morphset.Face:
        return morphset.Face.from_image(image).reduced(self.frame.eye_distance, self._groups[0].faces.reach)


def synthetic_table(folder: Path, people: int) -> Path:
    """One in eight is in dev, and none is kept for a test."""
    synthesise(folder, people, probes=0, workers=1)
    rows = [("subject", "path", "split")]
    for number, photo in enumerate(sorted(folder.glob("enrolment/*.jpg"))):
        rows.append((photo.stem, f"enrolment/{photo.name}", "train" if number % 8 else "dev"))
    (folder / "synthetic.csv").write_text(to_csv(rows), encoding="utf-8")
    return folder / "synthetic.csv"


def trained(run: str, london: Path, folder: Path, samples: int, people: int) -> Path:
    out = folder / f"{run}-{samples}.onnx"
    if not out.exists():
        sources = [] if run == "synthetic" else [london]
        if run in ("both", "synthetic"):
            sources.append(synthetic_table(folder / "synthetic", people))
        stream = UboStream if run == "ubo" else morphset.MorphStream
        start = time.process_time()
        train = stream(sources, workers=1, **STREAM)
        schedule = Schedule(samples, workers=1, tell=print)
        dev = stream(sources, split="dev", length=schedule.dev_pairs, workers=1, **STREAM)
        train_on_streams(train, dev, out, schedule)
        print(f"{out.name}: {(time.process_time() - start) / 60:.1f} minutes of processor time", flush=True)
    return out


def error_rates(network: Path, london: TestImages, canada: TestImages) -> list[str]:
    detector = OnnxDetector.open(network)
    score = cache(lambda path: detector(read_image(path)))

    def scores(groups: list[TestImages], kind: str, printed: bool = False) -> np.ndarray:
        return np.array([score(path) for group in groups for path in group.get(kind, printed)])

    def eer(groups: list[TestImages], kind: str, printed: bool = False) -> str:
        bona_fide, morphs = scores(groups, "bona_fide", printed), scores(groups, kind, printed)
        is_morph = np.arange(len(bona_fide) + len(morphs)) >= len(bona_fide)
        return f"{curve_of(np.concatenate([bona_fide, morphs]), is_morph).eer:.1%}"

    threshold = detector.description.threshold
    apcer = np.mean(scores([london, canada], "ubo") < threshold)
    bpcer = np.mean(scores([london, canada], "bona_fide") >= threshold)
    return [
        eer([london], "ubo"),
        eer([canada], "ubo"),
        eer([london, canada], "ubo"),
        f"{apcer:.0%}, {bpcer:.0%}",
        eer([london], "morphset"),
        eer([canada], "morphset"),
        eer([london], "gan"),
        eer([london], "ubo", printed=True),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=DEFAULT_SAMPLES)
    parser.add_argument("--people", type=int, default=180, help="how many synthetic people")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--london", type=Path, default=LONDON / "subjects.csv", help="or a dataset built from it")
    parser.add_argument("--canada", type=Path, default=CANADA / "subjects.csv")
    given = parser.parse_args()
    use_one_core()
    given.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    london = TestImages(morphset.MorphStream(given.london, split="test", **STREAM).people[0], given.folder / "london")
    canada = TestImages(morphset.MorphStream(given.canada, split="all", **STREAM).people[0], given.folder / "canada")
    rows = []
    for run in given.runs:
        network = trained(run, given.london, given.folder, given.samples, given.people)
        rows.append([RUNS[run], *error_rates(network, london, canada)])
    header = [
        "Trained on",
        "ubo-morph, London",
        "ubo-morph, Canada",
        "ubo-morph, pooled",
        "APCER, BPCER at the file's threshold",
        "morphset, London",
        "morphset, Canada",
        "GAN, London",
        "ubo-morph printed, London",
    ]
    show(f"EER after {given.samples:,} samples", header, rows)


if __name__ == "__main__":
    main()
