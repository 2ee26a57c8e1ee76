"""From a matcher's name or key to the matcher."""

from collections.abc import Iterable
from functools import cache

from morphset.faces.detect import Detection, locate_quickly
from morphset.faces.matchers.base import Embeddings, Matcher
from morphset.faces.matchers.built_in import Dlib, SFace
from morphset.faces.matchers.deepface_models import DEEPFACE_PREFIX, DeepFace
from morphset.faces.matchers.own.matcher import KEY_SEPARATOR, AbsentMatcher, OwnKey
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError, unknown

BUILT_IN = ("dlib", "sface")


def matcher_name(given: str, own: Iterable[str] = ()) -> str:
    """The name in its standard spelling. `own` are the names of the user's matchers."""
    name = given.strip().lower()
    choices = [*BUILT_IN, *own]
    if name in choices:
        return name
    if name.startswith(DEEPFACE_PREFIX):
        return DEEPFACE_PREFIX + given.strip()[len(DEEPFACE_PREFIX) :]
    raise MorphsetError(unknown("matcher", given, [*choices, "deepface:<model>"]))


def get_matcher(key: str) -> Matcher:
    """A user's matcher can embed only if its key is an `OwnKey`. As plain text, the key never loads anything."""
    if isinstance(key, OwnKey):
        return key.matcher()
    if KEY_SEPARATOR in key:
        return AbsentMatcher(key)
    return _shipped(matcher_name(key))


@cache
def _shipped(name: str) -> Matcher:
    if name == "dlib":
        return Dlib()
    if name == "sface":
        return SFace()
    return DeepFace(name.removeprefix(DEEPFACE_PREFIX))


def embed_image(image: RGB, names: Iterable[str], detection: Detection | None = None) -> Embeddings:
    detection = detection or locate_quickly(image)
    return {str(key): get_matcher(key).embed(image, detection) for key in names}
