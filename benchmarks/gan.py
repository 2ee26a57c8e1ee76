"""GAN inversion and morphs on one core: time, identity as dlib judges it, and skin tone. Takes 15 minutes."""

import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

import morphset
from benchmarks.common import accepted, auc, face, pairs, probe, show, subjects, use_one_core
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


def main(store: Path) -> None:
    use_one_core()
    gan, first = get_morpher("gan"), pairs()[:12]
    dark = [pair for pair in pairs()[12:] if subjects()[pair[0]].attributes["ethnicity"] == "black"][:2]
    times, distances, errors = [], [], defaultdict(list)
    for name in (name for pair in first + dark for name in pair):
        own, start = face(name), time.process_time()
        latent = gan.latent(own, store)
        times.append(time.process_time() - start)
        raw = default_generator().draw(constant(latent), np.random.default_rng(0))
        distances.append(distance(raw, name))
        mended = finish(gan.blend(own, own, Request(FRAME, 0, 0, store=store)), False)
        errors[subjects()[name].attributes["ethnicity"]].append((skin_error(raw, name), skin_error(mended, name)))
    rows = [["inversion", f"{np.mean(times):.1f} s", f"{np.mean(distances):.3f}", "", ""]]
    genuine = [sharpness(morphset.portrait(face(name)), FRAME.eyes) for pair in first for name in pair]
    for method, retouch in (("gan", False), ("gan", True), ("gan-refined", False), ("landmark", False)):
        start = time.process_time()
        images = [morphset.morph(face(a), face(b), 0.5, method, retouch, store=store) for a, b in first]
        seconds = (time.process_time() - start) / len(first)
        made = list(zip(images, first, strict=True))
        worse = np.mean([distance(image, *pair) for image, pair in made])
        passed = np.mean([accepted(*one) for one in made])
        sharp = [sharpness(image, FRAME.eyes) for image in images]
        title = f"{method}, {'retouched' if retouch else 'unretouched'}"
        rows.append([title, f"{seconds:.2f} s", f"{worse:.3f}", f"{passed:.0%}", f"{auc(sharp, genuine):.2f}"])
    show(f"GAN on {device()} in {fast_precision()}", ["", "Time", "dlib distance", "Accepted", "Sharpness AUC"], rows)
    by_group = ([name, len(own), *(f"{x:.1f}" for x in np.mean(own, axis=0))] for name, own in sorted(errors.items()))
    show("Skin colour error (CIEDE2000)", ["Ethnicity", "People", "As generated", "Mended"], by_group)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
