"""The words by which labels and folders name a class."""

import re

from morphset.manifests.inputs.tables import one_of
from morphset.sets.foreign.entries import BONA_FIDE, MORPH, PROBE

SURELY_BONA_FIDE = {"bonafide", "bonafides", "bf", "genuine", "genuines", "authentic", "pristine"}
PERHAPS_BONA_FIDE = {"real", "original", "originals", "raw"}
"""These may also name a version of a whole set."""
ATTACKS = {"morph", "morphs", "morphed", "morphing", "attack", "attacks", "fake", "spoof"}
MORPHERS = {"opencv", "facemorpher", "webmorph", "amsl", "ubo", "lma", "stylegan", "mipgan", "mordiff"}
"""Tools after which public sets name their folders."""
OF_MORPHS = {"morph", "morphs", "morphed", "morphing", *MORPHERS}
LIVE = "live"
PROBES = {"probe", "probes", "gate", "gates"}

class_of_label = one_of(
    {
        BONA_FIDE: ("bona_fides", LIVE, "non_morph", *SURELY_BONA_FIDE, *PERHAPS_BONA_FIDE),
        MORPH: tuple(ATTACKS),
        PROBE: tuple(PROBES),
    }
)


def words_in(name: str) -> set[str]:
    """`Lab_BonaFide-2` has the words `lab` and `bonafide`. So has `lab_non_morphed`."""
    name = re.sub(r"(?i)bona.?fides?|(?<![a-z])(non?|not|un).?(morph|attack)[a-z]*", " bonafide ", name)
    whole = re.findall(r"[^\W\d_]+", name)
    camel_case = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return {word.casefold() for word in whole + camel_case}


def names_morphs(words: set[str]) -> bool:
    return bool(words & (ATTACKS | MORPHERS))
