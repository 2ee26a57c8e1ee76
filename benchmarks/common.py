"""What the benchmarks share: the London set, timing on one core, and printing."""

import csv
import os
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import morphset
from morphset.faces.decode import read_image
from morphset.faces.matchers import BUILT_IN, Embeddings, embed_image, get_matcher
from morphset.faces.models import model_path
from morphset.manifests.inputs.subjects import Subject, read_subjects
from morphset.support.arrays import RGB

LONDON = Path(os.environ.get("MORPHSET_LONDON") or Path(__file__).parents[2] / "shared/data/london")


def use_one_core() -> None:
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)


@cache
def subjects() -> dict[str, Subject]:
    return {subject.id: subject for subject in read_subjects(LONDON / "subjects.csv").subjects}


@cache
def pairs() -> list[tuple[str, str]]:
    with (LONDON / "pairs.csv").open() as file:
        return [(row["subject_a"], row["subject_b"]) for row in csv.DictReader(file)]


@cache
def face(subject: str) -> morphset.Face:
    return morphset.Face.open(LONDON / subjects()[subject].with_role("enrolment")[0].path)


@cache
def probe(subject: str) -> Embeddings:
    return embed_image(read_image(LONDON / subjects()[subject].with_role("probe")[0].path), BUILT_IN)


def accepted(image: RGB, people: Iterable[str]) -> bool:
    """By both matchers as each person, at London's thresholds for a false-match rate of 0.1%."""
    seen = embed_image(np.ascontiguousarray(image), BUILT_IN)
    dlib = get_matcher("dlib")
    sface = get_matcher("sface")
    return all(
        dlib.score(seen["dlib"], probe(who)["dlib"]) < dlib.london_threshold
        and sface.score(seen["sface"], probe(who)["sface"]) > sface.london_threshold
        for who in people
    )


def auc(morphs: Sequence[float], bona_fide: Sequence[float]) -> float:
    """In whichever direction separates better."""
    value = roc_auc_score([1] * len(morphs) + [0] * len(bona_fide), [*morphs, *bona_fide])
    return max(value, 1 - value)


def seconds_each(work: Callable[..., object], cases: Sequence[tuple], rounds: int = 3) -> float:
    """Processor time for one case, in the best of some rounds."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        for case in cases:
            work(*case)
        times.append((time.process_time() - start) / len(cases))
    return min(times)


def ubo_morpher(size: tuple[int, int], among: Sequence[tuple[str, str]]) -> Callable[[str, str], RGB]:
    """ubo-morph with its landmarks found beforehand, on portraits that give its output the pixel count of `size`."""
    import ubo_morph

    extractor = ubo_morph.DlibLandmarkExtractor(model_path("dlib-68"))
    settings = {"warping_factor": 0.5, "blending_factor": 0.5, "automatic_retouching": True}

    def prepared(scale: float, names: Iterable[str]) -> Callable[[str, str], RGB]:
        inputs = round(1000 * scale), round(1300 * scale)
        images = {name: np.ascontiguousarray(morphset.portrait(face(name), inputs)[..., ::-1]) for name in names}
        marks = {name: extractor.extract(image) for name, image in images.items()}

        def morph(a: str, b: str) -> RGB:
            bgr = ubo_morph.morph_with_landmarks(images[a], images[b], marks[a], marks[b], **settings)
            return bgr[..., ::-1]

        return morph

    # It picks its own output size from the inter-eye distance, so one trial finds the scale to feed it.
    holder, hidden = among[0]
    trial = prepared(1, [holder, hidden])(holder, hidden)
    scale = (size[0] * size[1] * 3 / trial.size) ** 0.5
    return prepared(scale, {name for pair in among for name in pair})


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
