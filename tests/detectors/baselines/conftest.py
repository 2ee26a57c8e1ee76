from functools import cache

import cv2
import numpy as np
import pytest

import morphset
from morphset.detectors.baselines.features.store import FeatureStore
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from tests.helpers import face, probe, save

SIZE = (413, 531)
PEOPLE = {"train": range(1, 9), "test": range(9, 17)}


def partner_of(number):
    return number + 1 if number % 2 else number - 1


def with_noise(image, number, sigma=3.0):
    noise = np.random.default_rng(number).normal(0, sigma, (*image.shape[:2], 1))
    return np.clip(np.rint(image + noise), 0, 255).astype(np.uint8)


def picture(cue, number):
    """A bona fide portrait, or an attack that differs from it in one respect."""
    holder, hidden = face(number), face(partner_of(number))
    portrait = morphset.portrait(holder, SIZE)
    if cue == "noise":  # the mean of two sensors' noise
        return with_noise(portrait, number, sigma=3 / np.sqrt(2))
    if cue == "texture":
        return cv2.GaussianBlur(with_noise(portrait, number), (0, 0), 1.0)
    if cue == "shape":
        return with_noise(morphset.morph(holder, hidden, shape=1.0, texture=0.0, retouch=False, size=SIZE), number)
    if cue == "surface":  # another shape and another skin
        return with_noise(morphset.morph(holder, hidden, alpha=1.0, retouch=False, size=SIZE), number)
    if cue == "identity":
        return with_noise(morphset.morph(holder, hidden, size=SIZE), number)
    return with_noise(portrait, number)


@pytest.fixture(scope="session")
def trials(tmp_path_factory):
    """trials(cue, split, differential): eight synthetic people, each bona fide and under the attack `cue`."""
    root = tmp_path_factory.mktemp("cues")

    @cache
    def file_of(cue, number):
        return save(picture(cue, number), root / f"{cue}-{number}.png", compress_level=1).name

    def make(cue, split, differential=False):
        tasks = []
        for number in PEOPLE[split]:
            probes = [str(probe(number, 1)), str(probe(number, 2))] if differential else [""]
            for live in probes:
                bona_fide, attack = file_of("bona-fide", number), file_of(cue, number)
                pair = (str(number), str(partner_of(number)))
                tasks.append(Trial(bona_fide + live, bona_fide, live, "bona_fide", people=pair[:1]))
                tasks.append(Trial(attack + live, attack, live, "morph", people=pair))
        return Benchmark(root, cue, split, tasks)

    return make


@pytest.fixture(scope="session")
def features():
    with FeatureStore(workers=1) as store:
        yield store


@pytest.fixture(scope="session")
def no_face(tmp_path_factory):
    return save(np.full((120, 100, 3), 128, np.uint8), tmp_path_factory.mktemp("blank") / "wall.png")
