"""Stand-ins: synthetic people who lend a traveller their hair, ears and neck."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from morphset.faces import regions
from morphset.faces.face import Face
from morphset.faces.matchers import get_matcher
from morphset.support.arrays import RGB, Array, Points

FOLDER = Path(__file__).with_name("stand_in_files")
SIZE = (448, 560)
EYES = np.array([[167.5, 252.0], [279.5, 252.0]])
DEPTH_RANGE = (-1.6, 0.9)
"""The depths, in inter-eye distances, that the levels 0 and 255 of the depth layer stand for."""
_MIDDLE = [10, 168, 4, 2, 0, 17, regions.CHIN]
_LEFT = [*regions.OVAL[:18:-1], 33, 133, 70, 105, 107, 129, 61]
_RIGHT = [*regions.OVAL[1:18], 263, 362, 300, 334, 336, 358, 291]
ANCHORS = [*_MIDDLE, *_LEFT, *_RIGHT]
"""The points of the mesh by which a stand-in is fitted to a face."""
MIRRORED = [ANCHORS.index(point) for point in (*_MIDDLE, *_RIGHT, *_LEFT)]
"""For each anchor, the index of its mirror image."""
CHOICES = 8
"""A traveller gets one of this many stand-ins, those most like them, so that the hair suits the face."""
BLEMISHED = ("03", "06", "08", "21", "32")
"""These leave a band on the forehead, stripes on a cheek or a blue scalp. Only stored records still use them."""
_LONG_HAIR_FROM = 0.59
"""On the way from the short-haired stand-ins' mean face to the long-haired ones'. Short hair suits anybody."""

_embeddings: WeakKeyDictionary[Face, Array] = WeakKeyDictionary()


@dataclass(frozen=True)
class StandIn:
    name: str
    long_hair: bool
    anchors: Points
    embedding: Array

    @cached_property
    def pixels(self) -> RGB:
        return self._read(".jpg")

    @cached_property
    def layers(self) -> Array:
        """At half the size of `pixels`: what the person covers, what is skin, and the depth."""
        return self._read(".png")

    def _read(self, suffix: str) -> Array:
        data = (FOLDER / self.name).with_suffix(suffix).read_bytes()
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)


@cache
def stand_ins() -> list[StandIn]:
    index = json.loads((FOLDER / "index.json").read_bytes())
    return [
        StandIn(name, entry["long_hair"], np.array(entry["anchors"]), np.array(entry["dlib"]))
        for name, entry in index.items()
    ]


def named(name: str) -> StandIn:
    return next(stand_in for stand_in in stand_ins() if stand_in.name == name)


def choose(embedding: Array, rng: np.random.Generator, gender: str | None = None) -> str:
    """The name of a stand-in for the face with this dlib embedding."""
    names = [stand_in.name for stand_in in suitable(embedding, gender) if stand_in.name not in BLEMISHED]
    return names[rng.integers(len(names))]


def embedding_of(face: Face) -> Array:
    if face not in _embeddings:
        _embeddings[face] = get_matcher("dlib").embed(face.pixels, face.landmarks.detection)
    return _embeddings[face]


def suitable(embedding: Array, gender: str | None = None) -> list[StandIn]:
    """The stand-ins whose hair goes with a face. The person's own hair has no say, or it would tell again.

    The long-haired stand-ins are women and the others men. The face decides only if `gender` is neither.
    """
    long = [stand_in for stand_in in stand_ins() if stand_in.long_hair]
    short = [stand_in for stand_in in stand_ins() if not stand_in.long_hair]
    mean_long = np.mean([stand_in.embedding for stand_in in long], axis=0)
    mean_short = np.mean([stand_in.embedding for stand_in in short], axis=0)
    axis = mean_long - mean_short
    by_face = long if (embedding - mean_short) @ axis / (axis @ axis) > _LONG_HAIR_FROM else short
    group = {"female": long, "male": short}.get(gender or "", by_face)
    nearest = sorted(group, key=lambda stand_in: float(np.linalg.norm(stand_in.embedding - embedding)))
    # In the order of their names, so that rounding in the embedding seldom changes the choice.
    return sorted(nearest[:CHOICES], key=lambda stand_in: stand_in.name)
