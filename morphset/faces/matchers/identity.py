"""Whether two photos plainly show one person, or plainly two. Both built-in matchers must agree."""

import numpy as np

from morphset.faces.matchers.base import Embeddings
from morphset.faces.matchers.built_in import Dlib, SFace
from morphset.faces.matchers.registry import get_matcher
from morphset.support.arrays import Array, similar_pairs

_SAME_PERSON = {"dlib": 0.45, "sface": 0.6}
"""London's closest look-alikes reach 0.455 and 0.51."""
_SOMEONE_ELSE = {"dlib": 0.6, "sface": 0.28}
"""Far from a match, so that a merely hard probe is not taken for a stranger."""


def same_person_pairs(images: list[Embeddings]) -> Array:
    """n x 2 indices of images that both built-in matchers put in their genuine range: far stricter than a match."""
    dlib = np.array([image["dlib"] for image in images])
    sface = np.array([image["sface"] for image in images])
    close = similar_pairs(sface, _SAME_PERSON["sface"])
    distances = np.linalg.norm(dlib[close[:, 0]] - dlib[close[:, 1]], axis=1)
    return close[distances < _SAME_PERSON["dlib"]]


def plainly_differ(one: Embeddings, other: Embeddings) -> bool:
    distance, similarity = _scores(one, other)
    return distance > _SOMEONE_ELSE["dlib"] and similarity < _SOMEONE_ELSE["sface"]


def match_together(one: Embeddings, other: Embeddings) -> bool:
    """Whether the two matchers' margins over their thresholds add up to a match. Their scores spread about alike."""
    distance, similarity = _scores(one, other)
    return (Dlib.london_threshold - distance) + (similarity - SFace.london_threshold) > 0


def _scores(one: Embeddings, other: Embeddings) -> tuple[float, float]:
    distance = get_matcher("dlib").score(one["dlib"], other["dlib"])
    similarity = get_matcher("sface").score(one["sface"], other["sface"])
    return distance, similarity
