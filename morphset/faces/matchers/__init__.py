"""Face matchers: an embedding for each image, and a score for two embeddings.

A matcher goes by its *key*: `dlib`, `sface`, `deepface:<model>`, or `<name>@<fingerprint>` for a user's own.
"""

from morphset.faces.matchers.base import Embeddings, Matcher
from morphset.faces.matchers.crops import FIVE_POINTS, dlib_chip, five_point_crop
from morphset.faces.matchers.deepface_models import load_deepface
from morphset.faces.matchers.identity import same_person_pairs
from morphset.faces.matchers.registry import BUILT_IN, embed_image, get_matcher, matcher_name

__all__ = [
    "BUILT_IN",
    "FIVE_POINTS",
    "Embeddings",
    "Matcher",
    "dlib_chip",
    "embed_image",
    "five_point_crop",
    "get_matcher",
    "load_deepface",
    "matcher_name",
    "same_person_pairs",
]
