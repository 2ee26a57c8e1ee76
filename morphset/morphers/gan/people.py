"""People who do not exist: a frontal, neutral, adult enrolment photo each, and probes from other sittings."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch

from morphset.faces.decode import PhotoRejected
from morphset.faces.face import Landmarks
from morphset.faces.matchers import BUILT_IN, Embeddings, embed_image, get_matcher
from morphset.morphers.gan.appearance import appearance
from morphset.morphers.gan.generator import Generator, centre_and_spread, constant
from morphset.support.arrays import RGB, Array

STEERING = Path(__file__).with_name("steering.json")
"""A linear model of `appearance` and of some labels in W, written by scripts/fit_steering.py."""
_SPREAD = 1.15
"""How far people lie from the mean face, as a share of the generator's own spread. At 0.8, which gives the
cleanest pictures, SFace takes over a quarter of all pairs for one person."""
_PASSPORT = {
    "yaw": 0.0,
    "pitch": 0.0,
    "smile": 0.87,
    "open_mouth": -0.01,
    "open_eyes": 0.15,
    "side_light": 0.0,
    "backdrop": 0.68,
    "clutter": 0.04,
}
_AT_MOST = {"youth": 0.05, "hat": -0.02, "glasses": -3.5}
_TOLERANCE = {"yaw": 4.0, "pitch": 4.0, "open_mouth": 0.04}
_TOO_FAR = {"youth": 0.25, "hat": 0.05, "glasses": -2.8}
"""Draws that steering would not mend."""
_REFUSED = {"glasses": -2.6, "clutter": 0.06}
_MOST_BLOT = 60
"""How far a spot above the head may differ from the backdrop, in levels."""
_MOST_BURNT = 0.04
"""The share of the face that may be an overexposed orange."""
_LEAST_FACE_SCORE = 0.933
"""The face detector is less sure of a face that is melted, or hidden by hair."""
_PROBE_MATCH = {"dlib": 0.4, "sface": 0.6}
"""A probe must match its enrolment photo with room to spare."""
_PROBE_TRIES = 6


@dataclass(frozen=True)
class _Steering:
    """One row for each trait."""

    traits: list[str]
    intercepts: Array
    weights: Array
    directions: Array
    """Each changes its own trait by one unit, and no other trait."""

    def predict(self, style: Array) -> dict[str, float]:
        return dict(zip(self.traits, self.intercepts + self.weights @ style, strict=True))

    def change(self, style: Array, changes: dict[str, float]) -> Array:
        """The likeliest style that differs by `changes`, and in nothing else that is modelled."""
        return style + np.array([changes.get(trait, 0.0) for trait in self.traits]) @ self.directions


@cache
def _steering() -> _Steering:
    fitted = json.loads(STEERING.read_bytes())
    weights = np.array([trait["weights"] for trait in fitted.values()])
    directions = np.array([trait["direction"] for trait in fitted.values()])
    return _Steering(
        traits=list(fitted),
        intercepts=np.array([trait["intercept"] for trait in fitted.values()]),
        weights=weights,
        directions=np.linalg.solve(directions @ weights.T, directions),
    )


def random_style(network: Generator, rng: np.random.Generator, spread: float = 0.8) -> Array:
    centre, _ = centre_and_spread(network)
    style = network.styles(constant(rng.standard_normal((1, 512), np.float32)))[0]
    return (centre + spread * (style - centre)).cpu().numpy()


def passport_like_style(network: Generator, rng: np.random.Generator) -> Array:
    """An adult who is steered most of the way to a passport photo, without a look at the result."""
    style = random_style(network, rng, 1.0)
    predicted = _steering().predict(style)
    changes = {trait: 0.7 * (value - predicted[trait]) for trait, value in _PASSPORT.items()}
    changes |= {trait: min(_AT_MOST[trait] - predicted[trait], 0) for trait in ("youth", "hat")}
    changes["complexion"] = -rng.exponential(0.2)
    return _steering().change(style, changes)


def enrol(network: Generator, rng: np.random.Generator) -> tuple[Array, RGB]:
    """A style with its photo. People are drawn until one makes a passport photo."""
    while True:
        found = _steer_to_passport(network, random_style(network, rng, _SPREAD), rng)
        if found is not None:
            return found


def _steer_to_passport(network: Generator, style: Array, rng: np.random.Generator) -> tuple[Array, RGB] | None:
    predicted = _steering().predict(style)
    if any(predicted[trait] > most for trait, most in _TOO_FAR.items()):
        return None
    changes = {trait: value - predicted[trait] for trait, value in _PASSPORT.items()}
    changes |= {trait: min(most - predicted[trait], 0) for trait, most in _AT_MOST.items()}
    changes["complexion"] = -rng.exponential(0.15)  # the generator's training set has few dark-skinned people
    for _ in range(3):
        style = _steering().change(style, changes)
        try:
            image, marks = _photograph(network, style, rng)
        except PhotoRejected:
            return None
        seen = appearance(image, marks)
        if any(seen[trait] > most for trait, most in _REFUSED.items()) or _is_flawed(image, marks):
            return None
        if all(abs(seen[trait]) <= most for trait, most in _TOLERANCE.items()):
            return style, image
        changes = {trait: -seen[trait] for trait in _TOLERANCE}
    return None


def _photograph(network: Generator, style: Array, rng: np.random.Generator) -> tuple[RGB, Landmarks]:
    # The last slots hold colour casts, which a passport photo should not have.
    kept = network.by_slot(depths=[0.6, 0.8], values=[1.0, 0.35])
    centre, _ = centre_and_spread(network)
    image = network.draw(torch.lerp(centre, constant(style), kept), rng, tall=True)
    return image, Landmarks.find(image)


def _is_flawed(image: RGB, marks: Landmarks) -> bool:
    """The generator's commonest faults far from its mean: a broken face, a blot above the head, and burnt-out skin."""
    if marks.detection.score < _LEAST_FACE_SCORE:
        return True
    top = cv2.resize(image[: len(image) // 14], (24, 3), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    if np.abs(top - np.median(top, axis=0)).max() > _MOST_BLOT:
        return True
    columns, rows = np.clip(marks.mesh, 0, min(image.shape[:2]) - 1).astype(int).T
    red, _, blue = image[rows, columns].T
    return bool(np.mean((red > 240) & (blue < 110)) > _MOST_BURNT)


def draw_probe(network: Generator, style: Array, enrolled: Embeddings, rng: np.random.Generator) -> RGB | None:
    """A photo that differs in expression, pose and light and still matches. None if several tries do not."""
    for _ in range(_PROBE_TRIES):
        smile = rng.uniform(0.08, 0.28)
        changes = {
            "yaw": rng.choice([-1, 1]) * rng.uniform(4, 12),
            "pitch": rng.uniform(-6, 6),
            "smile": smile,
            "open_mouth": smile / 3,
            "side_light": rng.choice([-1, 1]) * rng.uniform(0.04, 0.12),
            "backdrop": rng.uniform(-0.2, 0),
            "complexion": rng.uniform(-0.08, 0.08),
        }
        try:
            image, marks = _photograph(network, _steering().change(style, changes), rng)
        except PhotoRejected:
            continue
        seen = embed_image(image, BUILT_IN, marks.detection)
        distance = get_matcher("dlib").score(seen["dlib"], enrolled["dlib"])
        similarity = get_matcher("sface").score(seen["sface"], enrolled["sface"])
        if distance < _PROBE_MATCH["dlib"] and similarity > _PROBE_MATCH["sface"]:
            return image
    return None
