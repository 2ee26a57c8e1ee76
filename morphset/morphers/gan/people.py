"""People who do not exist: a frontal, neutral, adult enrolment photo each, and probes from other sittings."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch

from morphset.faces.decode import PhotoRejected
from morphset.faces.face import Landmarks
from morphset.faces.matchers import BUILT_IN, Embeddings, embed_image, get_matcher
from morphset.morphers.gan.appearance import appearance
from morphset.morphers.gan.generator import Generator, constant
from morphset.morphers.gan.inversion import centre_and_spread
from morphset.support.arrays import RGB, Array

STEERING = Path(__file__).with_name("steering.json")
"""A linear model of `appearance` and of some labels in W, written by scripts/fit_steering.py."""
_TRUNCATION = 0.8
_PASSPORT = {
    **{"yaw": 0.0, "pitch": 0.0, "smile": 0.87, "open_mouth": -0.01, "open_eyes": 0.15},
    **{"side_light": 0.0, "backdrop": 0.68, "clutter": 0.04},
}
_AT_MOST = {"youth": 0.05, "hat": -0.02, "glasses": -3.5}
_TOLERANCE = {"yaw": 4.0, "pitch": 4.0, "open_mouth": 0.04}
_TOO_FAR = {"youth": 0.25, "hat": 0.1, "glasses": -2.6}
"""Draws that steering would not mend."""
_REFUSED = {"glasses": -2.6, "clutter": 0.06}
_SAME = {"dlib": 0.4, "sface": 0.6}
"""A probe must match its enrolment photo with room to spare."""
_PROBE_TRIES = 6


@cache
def _model() -> tuple[list[str], Array, Array, Array]:
    fitted = json.loads(STEERING.read_bytes())
    intercepts, weights, directions = (
        np.array([own[part] for own in fitted.values()]) for part in ("intercept", "weights", "direction")
    )
    return list(fitted), intercepts, weights, np.linalg.solve(directions @ weights.T, directions)


def _predicted(style: Array) -> dict[str, float]:
    names, intercepts, weights, _ = _model()
    return dict(zip(names, intercepts + weights @ style, strict=True))


def _changed(style: Array, changes: dict[str, float]) -> Array:
    """The likeliest style that differs by `changes`, and in nothing else that is modelled."""
    names, _, _, steering = _model()
    return style + np.array([changes.get(name, 0.0) for name in names]) @ steering


def random_style(network: Generator, rng: np.random.Generator) -> Array:
    centre = centre_and_spread(network)[0]
    style = network.styles(constant(rng.standard_normal((1, 512), np.float32)))[0]
    return (centre + _TRUNCATION * (style - centre)).cpu().numpy()


def _photograph(network: Generator, style: Array, rng: np.random.Generator) -> tuple[RGB, Landmarks]:
    # The last slots hold colour casts, which a passport photo should not have.
    own = constant(np.interp(np.linspace(0, 1, network.slots), [0.55, 0.75], [0.9, 0.35]))[:, None]
    image = network.draw(torch.lerp(centre_and_spread(network)[0], constant(style), own), rng, tall=True)
    return image, Landmarks.find(image)


def _embedded(image: RGB, marks: Landmarks) -> Embeddings:
    return embed_image(image, BUILT_IN, marks.detection)


def enrol(network: Generator, rng: np.random.Generator) -> tuple[Array, RGB, Embeddings] | None:
    """A style with its photo, or None if this draw does not make a passport photo."""
    style = random_style(network, rng)
    now = _predicted(style)
    if any(now[name] > most for name, most in _TOO_FAR.items()):
        return None
    changes = {name: value - now[name] for name, value in _PASSPORT.items()}
    changes |= {name: min(most - now[name], 0) for name, most in _AT_MOST.items()}
    changes["complexion"] = -rng.exponential(0.15)  # the generator's training set has few dark-skinned people
    for _ in range(3):
        style = _changed(style, changes)
        try:
            image, marks = _photograph(network, style, rng)
        except PhotoRejected:
            return None
        seen = appearance(image, marks)
        if any(seen[name] > most for name, most in _REFUSED.items()):
            return None
        changes = {name: -seen[name] for name in _TOLERANCE}
        if all(abs(changes[name]) <= most for name, most in _TOLERANCE.items()):
            return style, image, _embedded(image, marks)
    return None


def probes(network: Generator, style: Array, enrolled: Embeddings, rng: np.random.Generator) -> Iterator[RGB]:
    """Photos that differ in expression, pose and light and still match. Ends if several in a row do not."""
    failures = 0
    while failures < _PROBE_TRIES:
        smile, side, lit = rng.uniform(0.08, 0.28), rng.choice([-1, 1]), rng.choice([-1, 1])
        changes = {
            "yaw": side * rng.uniform(4, 12),
            "pitch": rng.uniform(-6, 6),
            "smile": smile,
            "open_mouth": smile / 3,
        }
        changes |= {"side_light": lit * rng.uniform(0.04, 0.12), "backdrop": rng.uniform(-0.2, 0)}
        changes["complexion"] = rng.uniform(-0.08, 0.08)
        failures += 1
        try:
            image, marks = _photograph(network, _changed(style, changes), rng)
        except PhotoRejected:
            continue
        dlib, sface = (get_matcher(n).score(seen, enrolled[n]) for n, seen in _embedded(image, marks).items())
        if dlib < _SAME["dlib"] and sface > _SAME["sface"]:
            failures = 0
            yield image
