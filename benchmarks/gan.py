"""GAN morphs on one core, against version 0.1.0: time, identity as dlib judges it, and skin tone.

It takes 18 minutes, and needs the repository's history.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

import morphset
from benchmarks.common import LONDON, accepted, auc, face, pairs, probe, show, subjects, use_one_core
from morphset.faces.matchers import embed_image, get_matcher
from morphset.measurements.traits import sharpness
from morphset.morphers.base import Request
from morphset.morphers.gan.generator import constant, device, fast_precision
from morphset.morphers.gan.mobile_stylegan import default_generator
from morphset.morphers.registry import get_morpher
from morphset.pipelines.single_image import finish
from morphset.rendering.frame import DEFAULT_SIZE, frame_for
from morphset.support.arrays import RGB

FRAME = frame_for(DEFAULT_SIZE)
_PATCHES = [50, 280, 214, 434, 9]
_BASELINE = "983de28"
_TIMED_MORPHS = """
import pathlib, sys, time, cv2, morphset
cv2.setNumThreads(1)
store, *photos = map(pathlib.Path, sys.argv[1:])
for pair in zip(photos[::2], photos[1::2]):
    start = time.process_time()
    morphset.morph(*map(morphset.Face.open, pair), 0.5, "gan", store=store)
    print(time.process_time() - start)
"""


def distance(image: RGB, *people: str) -> float:
    seen = embed_image(image, ["dlib"])["dlib"]
    return max(get_matcher("dlib").score(seen, probe(who)["dlib"]) for who in people)


def skin_error(image: RGB, subject: str) -> float:
    """The mean over five patches: both cheeks, both sides of the jaw, and between the brows."""
    colours = []
    for own in (morphset.Face.from_image(image), face(subject)):
        side = round(own.landmarks.eye_distance / 6)
        patches = (cv2.getRectSubPix(own.pixels, (side, side), tuple(at)) for at in own.landmarks.mesh[_PATCHES])
        colours.append(rgb2lab(np.array([[np.median(patch, axis=(0, 1)) for patch in patches]]) / 255))
    return float(deltaE_ciede2000(*colours).mean())


def baseline_source(folder: Path) -> Path:
    command = ["git", "archive", _BASELINE, "morphset"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def seconds_a_morph(source: Path, store: Path, among: list[tuple[str, str]]) -> float:
    """From two photos that were never seen, with the package in `source`. The latents stay in `store`."""
    photos = [LONDON.resolve() / subjects()[name].with_role("enrolment")[0].path for pair in among for name in pair]
    command = [sys.executable, "-c", _TIMED_MORPHS, store, *photos]
    environment = {**os.environ, "PYTHONPATH": str(source), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.run(command, cwd=source, env=environment, stdout=subprocess.PIPE, check=True).stdout
    _loading_the_models, *times = map(float, printed.split())
    return float(np.mean(times))


def inversion_quality(store: Path, names: list[str]) -> dict[str, str]:
    gan = get_morpher("gan")
    distances, errors = [], defaultdict(list)
    for name in names:
        own = face(name)
        raw = default_generator().draw(constant(gan.latent(own, store)), np.random.default_rng(0))
        distances.append(distance(raw, name))
        mended = finish(gan.blend(own, own, Request(FRAME, 0, 0, store=store)), False)
        both = skin_error(raw, name), skin_error(mended, name)
        errors["everyone"].append(both)
        errors[subjects()[name].attributes["ethnicity"]].append(both)
    measures = {"dlib distance of an inversion": f"{np.mean(distances):.3f}"}
    for group, own_errors in sorted(errors.items()):
        generated, after_curves = np.mean(own_errors, axis=0)
        measures[f"Skin error, {group} ({len(own_errors)})"] = f"{generated:.2f}, mended {after_curves:.2f}"
    return measures


def morph_quality(store: Path, method: str, retouch: bool, among: list[tuple[str, str]]) -> list[str]:
    start = time.process_time()
    images = [morphset.morph(face(a), face(b), 0.5, method, retouch, store=store) for a, b in among]
    seconds = (time.process_time() - start) / len(among)
    made = list(zip(images, among, strict=True))
    worse = np.mean([distance(image, *pair) for image, pair in made])
    passed = np.mean([accepted(*one) for one in made])
    genuine = [sharpness(morphset.portrait(face(name)), FRAME.eyes) for pair in among for name in pair]
    sharp = [sharpness(image, FRAME.eyes) for image in images]
    title = f"{method}, {'retouched' if retouch else 'unretouched'}"
    return [title, f"{seconds:.2f} s", f"{worse:.3f}", f"{passed:.0%}", f"{auc(sharp, genuine):.2f}"]


def main(scratch: Path) -> None:
    use_one_core()
    first = pairs()[:12]
    dark = [pair for pair in pairs()[12:] if subjects()[pair[0]].attributes["ethnicity"] == "black"][:2]
    old_store, store = scratch / "old latents", scratch / "latents"
    seconds = seconds_a_morph(Path(morphset.__file__).parents[1], store, first + dark)
    old_seconds = seconds_a_morph(baseline_source(scratch / "old"), old_store, first + dark)
    names = [name for pair in first + dark for name in pair]
    old, new = inversion_quality(old_store, names), inversion_quality(store, names)
    speed = f"{seconds:.1f} s, {old_seconds / seconds:.2f} times as fast"
    rows = [["A morph of two new faces", f"{old_seconds:.1f} s", speed], *([key, old[key], new[key]] for key in new)]
    show(f"GAN on {device()} in {fast_precision()}", ["Measure", "0.1.0", "Now"], rows)
    header = ["", "Time", "dlib distance", "Accepted", "Sharpness AUC"]
    kinds = [("gan", False), ("gan", True), ("gan-refined", False), ("landmark", False)]
    show("Morphs of stored latents", header, [morph_quality(store, *kind, first) for kind in kinds])
    show("The same from 0.1.0's latents", header, [morph_quality(old_store, *kind, first) for kind in kinds[:2]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
