"""What the site tells visitors of morphset's baselines, whose names no entry may take."""

import unicodedata
from collections.abc import Iterable

LINE_TO_BEAT = "matcher"
EXPLANATIONS = {
    "matcher": "The face matcher's own score between the photo and the live capture. It learns nothing, and every "
    "gate has it already, so a differential detector is of use only if it does better.",
    "prnu": "Looks at the camera's sensor noise, which blending two photos disturbs.",
    "sse": "An ensemble of classifiers on the photo's texture, in several colour channels and at several scales.",
    "deep": "A pretrained neural network that has gone on to learn from morphs and bona fide photos.",
    "mblbp": "A support vector machine on local binary patterns, which describe the face's fine texture.",
    "bsif": "A support vector machine on the difference in texture between the photo and the live capture.",
    "dfr": "A support vector machine on the difference between a face matcher's embeddings of the two images.",
    "wl": "A support vector machine on how the facial landmarks of the two images differ.",
    "dr": "Compares the two faces' shape and reflectance, once their lighting has been taken out.",
    "fade": "Subtracts the live capture from the photo, and asks whether another person's face is left.",
    "fusion": "A weighted sum of the scores of several other baselines.",
}


def explanation(name: str) -> str:
    """`dfr:dlib` is a variant of `dfr`."""
    return EXPLANATIONS.get(name.partition(":")[0].lower(), "A detector that the host has installed and run.")


def is_baseline_name(name: str, further: Iterable[str]) -> bool:
    plain = _plain(name)
    return _plain(name.partition(":")[0]) in EXPLANATIONS or any(plain == _plain(taken) for taken in further)


def _plain(name: str) -> str:
    """Letter case, width, spaces and invisible characters do not make another name."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter) not in ("Cf", "Zs"))
