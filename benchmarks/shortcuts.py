"""Do global pixel statistics tell headline morphs from bona fide images, with and without the capture step?

Usage: python -m benchmarks.shortcuts [DATASET ...]. Without a dataset it morphs London's pairs itself, and also
measures the step's cost, its size, and the morphs' strength and sharpness. A dataset whose images have had no capture
step is measured with one applied, and as it is.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import morphset
from benchmarks import pixel_statistics
from benchmarks.common import accepted, auc, face, pairs, seconds_each, show, use_one_core
from morphset.cameras.capture import capture, draw_capture
from morphset.faces.decode import read_image
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.steps import CaptureStep
from morphset.measurements.traits import sharpness
from morphset.rendering.frame import DEFAULT_SIZE, frame_for
from morphset.support.arrays import RGB, Array
from morphset.support.seeds import generator

REGIONS = {"mid-face": (-0.7, 0.2, 0.7, 0.8), "whole face": (-1.0, -0.7, 1.0, 1.6), "whole image": (-9, -9, 9, 9)}
"""Left, top, right and bottom, in inter-eye distances from between the eyes."""


class Example(NamedTuple):
    image: RGB
    is_morph: bool
    pair: str
    """People who were morphed together stay in one fold."""


def crop(image: RGB, region: str) -> RGB:
    frame = frame_for((image.shape[1], image.shape[0]))
    edges = np.tile(frame.eyes.mean(axis=0), 2) + frame.eye_distance * np.array(REGIONS[region])
    left, top, right, bottom = np.maximum(edges, 0).astype(int)
    return image[top:bottom, left:right]


def captured(image: RGB, holder: str, name: str) -> RGB:
    return capture(image, draw_capture(generator("noise", name), camera=generator("camera", holder)))


def london(with_capture: bool) -> Iterator[Example]:
    for a, b in pairs():
        for holder, hidden in ((a, b), (b, a)):
            images = {"bona fide": morphset.portrait(face(holder))}
            for method in ("landmark", "opencv"):
                for alpha in (0.3, 0.5):
                    images[f"{method} {alpha}"] = morphset.morph(face(holder), face(hidden), alpha, method)
            for name, image in images.items():
                shown = captured(image, holder, f"{holder} {name}") if with_capture else image
                yield Example(shown, name != "bona fide", a)


def stored(dataset: morphset.Dataset, add_capture: bool, medium: str = "digital") -> Iterator[Example]:
    records = [r for r in dataset if r.medium == medium and is_headline(r, dataset.info.easy_methods)]
    pair_of = {person: min(r.subjects) for r in records if r.kind == "morph" for person in r.subjects}
    for record in records:
        image = read_image(dataset.file(record))
        shown = captured(image, record.holder, record.id) if add_capture else image
        yield Example(shown, record.kind == "morph", pair_of.get(record.holder, record.holder))


def linear_auc(values: Array, is_morph: Array, groups: Sequence[str]) -> float:
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    scores = cross_val_predict(model, values, is_morph, groups=groups, cv=GroupKFold(5), method="decision_function")
    return roc_auc_score(is_morph, scores)


def rows_for(title: str, examples: Iterator[Example], regions: Sequence[str]) -> Iterator[list[object]]:
    batteries = {"tuned on": pixel_statistics.TUNED_ON, "held back": pixel_statistics.HELD_BACK}
    measured: dict[tuple[str, str], list[dict[str, float]]] = {}
    labels, groups = [], []
    for example in examples:
        labels.append(example.is_morph)
        groups.append(example.pair)
        for region in regions:
            for battery, families in batteries.items():
                statistics = pixel_statistics.measure(crop(example.image, region), families)
                measured.setdefault((region, battery), []).append(statistics)
    is_morph = np.array(labels)
    for (region, battery), rows in measured.items():
        values = np.array([list(row.values()) for row in rows])
        singles = {name: auc(values[is_morph, i], values[~is_morph, i]) for i, name in enumerate(rows[0])}
        best = max(singles, key=singles.__getitem__)
        linear = linear_auc(values, is_morph, groups)
        yield [title, region, f"{len(singles)}, {battery}", f"{singles[best]:.2f} ({best})", f"{linear:.2f}"]


def side_effects() -> list[list[str]]:
    plain = [morphset.morph(face(a), face(b)) for a, b in pairs()]
    after = [captured(image, a, a) for image, (a, _) in zip(plain, pairs(), strict=True)]
    eyes = frame_for(DEFAULT_SIZE).eyes
    passes = [np.mean(list(map(accepted, images, pairs()))) for images in (plain, after)]
    sharp = [np.median([sharpness(image, eyes) for image in images]) for images in (plain, after)]
    psnr = list(map(cv2.PSNR, plain, after))
    small = [(morphset.portrait(face(a), 256), draw_capture(generator(a))) for a, _ in pairs()]
    morphs = seconds_each(lambda a, b: morphset.morph(face(a), face(b), size=256), pairs())
    step = seconds_each(capture, small)
    return [
        ["Morphs that pass as both people", f"{passes[0]:.1%} without, {passes[1]:.1%} with"],
        ["Median mid-face sharpness", f"{sharp[0]:.0f} without, {sharp[1]:.0f} with"],
        ["PSNR against the image without it", f"{np.median(psnr):.1f} dB, at least {min(psnr):.1f}"],
        ["Time at 256 x 256", f"{step * 1e3:.2f} ms, {step / morphs:.0%} of a morph's"],
    ]


def main(datasets: Sequence[str] = ()) -> None:
    use_one_core()
    header = ["Images", "Region", "Statistics", "Best single AUC", "Linear model on other people"]
    for root in datasets:
        dataset, name = morphset.Dataset.open(root), Path(root).name
        lacks_capture = not any(record.step(CaptureStep) for record in dataset)
        rows = list(rows_for(name, stored(dataset, add_capture=lacks_capture), list(REGIONS)))
        if lacks_capture:
            rows += rows_for(f"{name}, no capture step", stored(dataset, add_capture=False), ["mid-face"])
        if any(record.medium == "field" for record in dataset):
            rows += rows_for(f"{name}, field", stored(dataset, add_capture=False, medium="field"), ["mid-face"])
        show("Shortcuts", header, rows)
    if datasets:
        return
    before = rows_for("London, no capture step", london(with_capture=False), ["mid-face"])
    show("Shortcuts", header, [*before, *rows_for("London", london(with_capture=True), list(REGIONS))])
    show("The capture step", ["Measure", "Result"], side_effects())


if __name__ == "__main__":
    main(sys.argv[1:])
