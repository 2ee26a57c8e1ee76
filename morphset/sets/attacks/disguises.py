"""The three protocols of Disguised Faces in the Wild (DFW), as mask matrices."""

from collections.abc import Sequence

import numpy as np

from morphset.manifests.protocols.mask_matrix import GENUINE, IMPOSTOR, LOOKALIKE, MaskMatrix
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError

PROTOCOLS = ("impersonation", "obfuscation", "overall")
NORMAL, VALIDATION, DISGUISE, IMPERSONATOR = ROLES = ("normal", "validation", "disguise", "impersonator")
MOST_IMAGES = 12_000
"""In one split. A matrix grows with the square of them; DFW's test set has 7,771."""


def protocol_named(given: str) -> str | None:
    name = given.strip().lower().removeprefix("dfw-")
    return name if name in PROTOCOLS else None


def mask_matrix(images: Sequence[Trial], protocol: str) -> MaskMatrix:
    """Every image against every other. An impersonator meets only the person whom they imitate."""
    if len(images) > MOST_IMAGES:
        raise MorphsetError(f"{len(images):,} images are over the limit of {MOST_IMAGES:,} for a mask matrix.")
    people = [image.people[0] for image in images]
    numbers = np.unique(people, return_inverse=True)[1]
    roles = np.array([image.species for image in images])
    same_person = numbers[:, None] == numbers
    is_own = roles != IMPERSONATOR
    is_plain = is_own & (roles != DISGUISE)
    both_own = is_own[:, None] & is_own
    both_plain = is_plain[:, None] & is_plain
    codes = np.zeros(same_person.shape, np.uint8)
    if protocol in ("impersonation", "overall"):
        codes[same_person & both_plain] = GENUINE
        codes[same_person & (is_own[:, None] != is_own)] = LOOKALIKE
    if protocol in ("obfuscation", "overall"):
        codes[same_person & both_own & ~both_plain] = GENUINE
        codes[~same_person & both_own] = IMPOSTOR
    np.fill_diagonal(codes, 0)
    paths = [image.image for image in images]
    return MaskMatrix(paths, paths, codes, [(name,) for name in people])
